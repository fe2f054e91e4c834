/* How responses are framed, and the buffer that holds them. */
#include "server/http/response.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define OK "HTTP/1.1 200 OK\r\ndate: D\r\n"

static const struct http_request GET = {0};
static const struct http_request HEAD = {.is_head = true};
static const struct http_request OLD = {.is_http_1_0 = true, .asks_keep_alive = true};

static struct buffer output;
static struct http_response response;

static bool header(const char *name, const char *value)
{
    return http_response_header(&response, slice_of(name), slice_of(value));
}

static void begin(const struct http_request *request, int status)
{
    buffer_clear(&output);
    http_response_begin(&response, &output, request, status);
    header("date", "D");
}

/* Sends "ab", "" and "c" as the body. */
static bool expect_output(uint64_t length, const char *expected)
{
    http_response_end_head(&response, length);
    http_response_body(&response, slice_of("ab"));
    http_response_body(&response, slice_of(""));
    http_response_body(&response, slice_of("c"));
    bool truthful = http_response_end(&response);
    buffer_append(&output, (struct slice){"", 1});
    assert_string_equal(output.bytes, expected);
    return truthful;
}

static void finds_a_control_character_anywhere_in_a_value(void **state)
{
    char value[50];
    for (size_t length = 1; length <= sizeof value; length++) {
        for (size_t place = 0; place < length; place++) {
            for (const char *byte = "\t\x80\n\x1f\x7f"; *byte != 0; byte++) {
                memset(value, 'v', length);
                value[place] = *byte;
                begin(&GET, 200);
                assert_int_equal(http_response_header(&response, slice_of("name"), (struct slice){value, length}),
                                 *byte == '\t' || *byte == '\x80');
            }
        }
    }
}

static void frames_by_length_chunks_or_closing(void **state)
{
    begin(&GET, 200);
    expect_output(3, OK "content-length: 3\r\n\r\nabc");
    assert_true(response.keep_alive);
    begin(&GET, 200);
    expect_output(HTTP_LENGTH_UNKNOWN, OK "transfer-encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n");
    begin(&OLD, 200);
    expect_output(3, OK "content-length: 3\r\nconnection: keep-alive\r\n\r\nabc");
    begin(&OLD, 200);
    expect_output(HTTP_LENGTH_UNKNOWN, OK "connection: close\r\n\r\nabc");
    assert_false(response.keep_alive);
}

static void sends_no_body_and_invents_no_length_where_there_is_none(void **state)
{
    begin(&HEAD, 200);
    expect_output(HTTP_LENGTH_UNKNOWN, OK "\r\n");
    begin(&HEAD, 200);
    expect_output(3, OK "content-length: 3\r\n\r\n");
    begin(&HEAD, 200);
    header("Content-Length", "99");
    assert_true(expect_output(0, OK "content-length: 99\r\n\r\n"));
    begin(&GET, 204);
    header("content-length", "3");
    expect_output(3, "HTTP/1.1 204 No Content\r\ndate: D\r\n\r\n");
    begin(&GET, 304);
    expect_output(HTTP_LENGTH_UNKNOWN, "HTTP/1.1 304 Not Modified\r\ndate: D\r\n\r\n");
    assert_true(response.keep_alive);
}

static void closes_when_the_declared_length_is_wrong(void **state)
{
    begin(&GET, 200);
    header("content-length", "2");
    assert_false(expect_output(HTTP_LENGTH_UNKNOWN, OK "content-length: 2\r\n\r\nab"));
    assert_false(response.keep_alive);
    begin(&GET, 200);
    header("content-length", "4");
    assert_false(expect_output(3, OK "content-length: 4\r\nconnection: close\r\n\r\nabc"));
}

static void never_sends_two_framings(void **state)
{
    begin(&GET, 200);
    header("content-length", "3");
    header("transfer-encoding", "chunked");
    expect_output(3, OK "transfer-encoding: chunked\r\nconnection: close\r\n\r\nabc");
}

static void leaves_out_headers_that_could_break_the_head(void **state)
{
    begin(&GET, 200);
    assert_false(header("a", "b\rc: d"));
    assert_false(header("a", "b\nc: d"));
    assert_false(http_response_header(&response, slice_of("a"), (struct slice){"b\0", 2}));
    assert_false(header("a: b\r\nc", "d"));
    assert_false(header("", "d"));
    assert_false(header("content-length", "-1"));
    assert_true(header("content-length", "3"));
    assert_false(header("content-length", "4"));
    assert_true(header("Connection", "Close"));
    expect_output(3, OK "content-length: 3\r\nconnection: close\r\n\r\nabc");
}

static void dates_a_response_and_names_any_status(void **state)
{
    buffer_clear(&output);
    http_response_error(&output, &GET, 799, NULL);
    struct slice rest = buffer_contents(&output);
    assert_true(slice_equals(slice_split(&rest, '\n'), "HTTP/1.1 799 \r"));
    const char *date = memmem(rest.bytes, rest.length, "date: ", strlen("date: "));
    assert_non_null(date);
    assert_memory_equal(date + strlen("date: Sun, 06 Nov 1994 08:49:37"), " GMT\r\n", strlen(" GMT\r\n"));
}

static void a_buffer_is_a_queue_of_bounded_size(void **state)
{
    struct buffer queue = {0};
    char written = 0;
    char read = 0;
    for (size_t round = 0; round < 5000; round++) {
        for (size_t i = 0; i < round % 37; i++, written++) {
            buffer_append(&queue, (struct slice){&written, 1});
        }
        for (; buffer_length(&queue) > round % 101; read++) {
            assert_int_equal(buffer_contents(&queue).bytes[0], read);
            buffer_consume(&queue, 1);
        }
    }
    assert_in_range(queue.capacity, 1, 1024);
    buffer_free(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_a_control_character_anywhere_in_a_value),
        cmocka_unit_test(frames_by_length_chunks_or_closing),
        cmocka_unit_test(sends_no_body_and_invents_no_length_where_there_is_none),
        cmocka_unit_test(closes_when_the_declared_length_is_wrong),
        cmocka_unit_test(never_sends_two_framings),
        cmocka_unit_test(leaves_out_headers_that_could_break_the_head),
        cmocka_unit_test(dates_a_response_and_names_any_status),
        cmocka_unit_test(a_buffer_is_a_queue_of_bounded_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
