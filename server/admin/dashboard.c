/* The dashboard: one page, which the assembler puts together from the files in dashboard/. */
#include "server/admin/endpoint.h"
#include "server/base/monotonic.h"

extern const char dashboard_page[];
__asm__(".pushsection .rodata\n"
        "dashboard_page:\n"
        ".incbin \"server/admin/dashboard/page.html\"\n"
        ".ascii \"<style>\"\n"
        ".incbin \"server/admin/dashboard/style.css\"\n"
        ".ascii \"</style><script>\"\n"
        ".incbin \"server/admin/dashboard/charts.js\"\n"
        ".incbin \"server/admin/dashboard/panels.js\"\n"
        ".asciz \"</script>\"\n"
        ".popsection");

static const char POLICY[] = "default-src 'none'; connect-src 'self'; script-src 'unsafe-inline'; "
                             "style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";

void dashboard_answer(const struct endpoint_call *call)
{
    struct http_response response;
    answer_begin(&response, call->connection, 200);
    http_response_header(&response, slice_of("content-security-policy"), slice_of(POLICY));
    http_response_complete(&response, "text/html; charset=utf-8", slice_of(dashboard_page));
    http_connection_finish(call->connection, response.keep_alive ? HTTP_ENDING_KEEP_ALIVE : HTTP_ENDING_CLOSE,
                           monotonic_now());
}
