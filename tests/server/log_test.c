/* The log: users' text stays on its line, and lines that cannot be written are counted. */
#include "server/log/log.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static int terminal;
static int ends[2];

static void capture(void)
{
    assert_int_equal(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
}

static const char *captured(void)
{
    static char text[16384];
    log_flush();
    dup2(terminal, STDERR_FILENO);
    close(ends[1]);
    ssize_t length = read(ends[0], text, sizeof text - 1);
    close(ends[0]);
    assert_true(length > 0);
    text[length] = '\0';
    return text;
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text != '\0'; text++) {
        count += *text == '\n';
    }
    return count;
}

static void escapes_control_characters_and_cuts_long_lines(void **state)
{
    char newlines[8192] = "";
    memset(newlines, '\n', sizeof newlines - 1);
    capture();
    log_line("a%sb", "\r\n\x1B");
    log_line("%s", newlines);
    const char *text = captured();
    assert_non_null(strstr(text, "]: a\\x0D\\x0A\\x1Bb\n"));
    assert_int_equal(count_lines(text), 2);
}

static void counts_the_lines_that_a_full_disk_refused(void **state)
{
    int full = open("/dev/full", O_WRONLY);
    dup2(full, STDERR_FILENO);
    close(full);
    for (int i = 0; i < 3; i++) {
        log_line("lost");
    }
    log_flush();
    capture();
    log_line("kept");
    const char *text = captured();
    assert_non_null(strstr(text, "]: 3 lines of this log were dropped\n"));
    assert_int_equal(count_lines(text), 2);
}

static void thins_out_a_flood(void **state)
{
    capture();
    for (int i = 0; i < 200; i++) {
        log_sparingly("flood");
    }
    assert_in_range(count_lines(captured()), 1, 199);
}

static void json_stays_json_whatever_the_bytes(void **state)
{
    char quotes[8192] = "";
    memset(quotes, '"', sizeof quotes - 1);
    log_set_format("json");
    capture();
    log_line("\"\\\n\xC3\xA9\xC2\x9B\xFF");
    log_line("%s", quotes);
    const char *text = captured();
    log_set_format("text");
    assert_non_null(strstr(text, ",\"message\":\"\\\"\\\\\\u000A\xC3\xA9\\u009B\\uFFFD\"}\n"));
    assert_non_null(strstr(text, "\\\"...\"}\n"));
}

int main(void)
{
    terminal = dup(STDERR_FILENO);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_control_characters_and_cuts_long_lines),
        cmocka_unit_test(counts_the_lines_that_a_full_disk_refused),
        cmocka_unit_test(json_stays_json_whatever_the_bytes),
        cmocka_unit_test(thins_out_a_flood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
