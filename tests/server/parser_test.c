/* The request parser. Every stream is fed whole, cut in two at every byte, and one byte at a time. */
#include "tests/fuzz/http_transcript.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define HOST "Host: h\r\n"
#define GET "GET / HTTP/1.1\r\n" HOST
#define POST "POST / HTTP/1.1\r\n" HOST
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"
#define GET_HEAD "GET /? @h: 1.1 keep {Host=h}"
#define CHUNKED_HEAD "POST /? @h: 1.1 keep {Host=h}{Transfer-Encoding=chunked} <"
#define TEN "0123456789"
#define SIXTY TEN TEN TEN TEN TEN TEN

/* A macro, so that a stream may hold a NUL. */
#define EXPECT(stream, expected) expect((struct slice){stream, sizeof(stream) - 1}, expected)

static void expect_split(struct slice stream, size_t first, size_t step, const char *expected)
{
    struct buffer transcript = http_transcript(&http_transcript_limits, stream, first, step);
    struct slice got = buffer_contents(&transcript);
    if (!slice_equals(got, expected)) {
        fail_msg("%s\ncut after %zu, then every %zu:\n%.*s\nexpected:\n%s", stream.bytes, first, step, (int)got.length,
                 got.bytes, expected);
    }
    buffer_free(&transcript);
}

static void expect(struct slice stream, const char *expected)
{
    for (size_t first = 0; first <= stream.length; first++) {
        expect_split(stream, first, stream.length, expected);
    }
    expect_split(stream, 1, 1, expected);
}

static void reads_every_form_of_target(void **state)
{
    EXPECT("GET /a;b?c=[]|\xC3\xA9?#frag HTTP/1.1\r\n" HOST "\r\n",
           "GET /a;b?c=[]|\xC3\xA9? @h: 1.1 keep {Host=h} <>;");
    EXPECT("GET hTTp://there:81/p?q=1 HTTP/1.1\r\n" HOST "\r\n", "GET /p?q=1 @there:81 1.1 keep {Host=h} <>;");
    EXPECT("GET https://there?a/b HTTP/1.1\r\n" HOST "\r\n", "GET ?a/b @there: 1.1 keep {Host=h} <>;");
    EXPECT("OPTIONS * HTTP/1.1\r\n" HOST "\r\n", "OPTIONS *? @h: 1.1 keep {Host=h} <>;");
    EXPECT("CONNECT there:443 HTTP/1.1\r\n" HOST "\r\n", "CONNECT there:443? @there:443 1.1 keep {Host=h} <>;");
    EXPECT("PROPFIND //x HTTP/1.1\r\nHost: [::1]:80\r\n\r\n", "PROPFIND //x? @[::1]:80 1.1 keep {Host=[::1]:80} <>;");
    EXPECT("GET / HTTP/1.1\r\nHost:\r\n\r\n", "GET /? @: 1.1 keep {Host=} <>;");
}

static void decides_whether_the_connection_lasts(void **state)
{
    EXPECT("GET / HTTP/1.0\r\n\r\n", "GET /? @: 1.0 close  <>;");
    EXPECT("GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n", "GET /? @: 1.0 keep {Connection=Keep-Alive} <>;");
    EXPECT(GET "Connection: a , CLOSE\r\n\r\n", "GET /? @h: 1.1 close {Host=h}{Connection=a , CLOSE} <>;");
    EXPECT(GET "Connection: closer\r\n\r\n", GET_HEAD "{Connection=closer} <>;");
}

static void trims_values_and_keeps_their_bytes(void **state)
{
    EXPECT(GET "A:\t x\t\xFF \r\nB:\r\n\r\n", GET_HEAD "{A=x\t\xFF}{B=} <>;");
}

static void consumes_bodies_before_the_next_request(void **state)
{
    EXPECT(GET "Content-Length: 18\r\n\r\nGET / HTTP/1.0\r\n\r\n\r\n" GET "\r\n",
           GET_HEAD "{Content-Length=18} <GET / HTTP/1.0\r\n\r\n>;" GET_HEAD " <>;");
    EXPECT(GET "Content-Length: 1\r\nContent-Length: 01\r\n\r\nx",
           GET_HEAD "{Content-Length=1}{Content-Length=01} <x>;");
    EXPECT(CHUNKED "3;a=\"b;c\"\r\nabc\r\n00A \t;x\r\n" TEN "\r\n0;last\r\nHost: evil\r\nSum: 1\r\n\r\n" GET "\r\n",
           CHUNKED_HEAD "abc" TEN ">;" GET_HEAD " <>;");
}

static void refuses_malformed_request_lines(void **state)
{
    static const char *const LINES[] = {
        "GET",
        "GET /",
        "GET  / HTTP/1.1",
        "GET / HTTP/1.1 ",
        " GET / HTTP/1.1",
        "GET / http/1.1",
        "GET / HTTP/1",
        "GET / HTTP/1.11",
        "GET /a b HTTP/1.1",
        "GET\t/ HTTP/1.1",
        "GET a HTTP/1.1",
        "GET * HTTP/1.1",
        "GET ?a HTTP/1.1",
        "GET /\r HTTP/1.1",
        "GET /\x7F HTTP/1.1",
        "G(T / HTTP/1.1",
        "GET  HTTP/1.1",
        "GET ftp://h/ HTTP/1.1",
        "GET http:// HTTP/1.1",
        "GET http:/ HTTP/1.1",
        "GET http://u@h/ HTTP/1.1",
        "CONNECT /a HTTP/1.1",
        "CONNECT h HTTP/1.1",
        "\x16\x03\x01",
    };
    for (size_t i = 0; i < sizeof LINES / sizeof *LINES; i++) {
        char stream[128];
        snprintf(stream, sizeof stream, "%s\r\n" HOST "\r\n", LINES[i]);
        expect(slice_of(stream), "400");
    }
    EXPECT("\x16", "400");
    EXPECT("PRI * HTTP/2.0\r\n", "505");
}

static void refuses_ambiguous_headers(void **state)
{
    static const char *const HEADERS[] = {
        "Content-Length: 3\r\nTransfer-Encoding: chunked",
        "Transfer-Encoding: chunked\r\nContent-Length: 0",
        "Content-Length: 3\r\nContent-Length: 4",
        "Content-Length: +3",
        "Content-Length: -1",
        "Content-Length: 3, 3",
        "Content-Length: 0x3",
        "Content-Length:",
        "Content-Length : 3",
        "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked",
        "Transfer-Encoding: chunked, gzip",
        "Transfer-Encoding: chunked, chunked",
        "Transfer-Encoding: xchunked",
        "Transfer-Encoding: \vchunked",
        "Transfer-Encoding:",
        "A: b\r\n folded",
        "A: b\r\n\tfolded: c",
        "A: b\rB: c",
        "A: b\nB: c",
        "A: b\r\n\n",
        ": nameless",
        "no colon",
        "Host: h",
    };
    for (size_t i = 0; i < sizeof HEADERS / sizeof *HEADERS; i++) {
        char stream[256];
        snprintf(stream, sizeof stream, POST "%s\r\n\r\n", HEADERS[i]);
        expect(slice_of(stream), "400");
    }
    EXPECT(GET "A: b\0c\r\n\r\n", "400");
    EXPECT("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n", "400");
    EXPECT(POST "Transfer-Encoding: gzip, chunked\r\n\r\n", "501");
    EXPECT(POST "Expect: miracles\r\n\r\n", "417");
}

static void refuses_a_bad_host(void **state)
{
    static const char *const HOSTS[] = {"a b", "a/b",  "a@b", "a,b",    "a:b", "a:1:2",
                                        ":80", "[::1", "[x]", "[::1]x", "[]"};
    for (size_t i = 0; i < sizeof HOSTS / sizeof *HOSTS; i++) {
        char stream[128];
        snprintf(stream, sizeof stream, "GET / HTTP/1.1\r\nHost: %s\r\n\r\n", HOSTS[i]);
        expect(slice_of(stream), "400");
    }
    EXPECT("GET / HTTP/1.1\r\n\r\n", "400");
    EXPECT("GET http://h/ HTTP/1.1\r\n\r\n", "400");
}

static void refuses_malformed_chunks(void **state)
{
    static const char *const SIZES[] = {"", "+1", "-1", "0x1", " 1", "1 ", "1 x", "g", "1;a\rb", "1;a\nb", "1\n"};
    for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) {
        char stream[256];
        snprintf(stream, sizeof stream, CHUNKED "%s\r\nx\r\n0\r\n\r\n", SIZES[i]);
        expect(slice_of(stream), CHUNKED_HEAD "400");
    }
    EXPECT(CHUNKED "1\r\nxy\r\n", CHUNKED_HEAD "x400");
    EXPECT(CHUNKED "1\r\nx\n0\r\n\r\n", CHUNKED_HEAD "x400");
    EXPECT(CHUNKED "0\r\nGET / HTTP/1.1\r\n\r\n", CHUNKED_HEAD "400");
}

static void accepts_each_limit_and_refuses_one_more(void **state)
{
    EXPECT("GET /" SIXTY "abc HTTP/1.0\r\n\r\n", "GET /" SIXTY "abc? @: 1.0 close  <>;");
    EXPECT("GET /" SIXTY "abcd HTTP/1.0\r\n", "414");
    EXPECT(GET "A:\r\nA:\r\nA:\r\nA:\r\nA:\r\nA:\r\nA:\r\n\r\n", GET_HEAD "{A=}{A=}{A=}{A=}{A=}{A=}{A=} <>;");
    EXPECT(GET "A:\r\nA:\r\nA:\r\nA:\r\nA:\r\nA:\r\nA:\r\nA:\r\n", "431");
#define FILLER SIXTY SIXTY SIXTY SIXTY TEN TEN TEN TEN "012345678"
    EXPECT(GET "A:" FILLER "\r\n\r\n", GET_HEAD "{A=" FILLER "} <>;");
    EXPECT(GET "A:" FILLER "x\r\n\r\n", "431");
    EXPECT(GET "Content-Length: 128\r\n\r\n", GET_HEAD "{Content-Length=128} <");
    EXPECT(GET "Content-Length: 129\r\n\r\n", "413");
    EXPECT(GET "Content-Length: 18446744073709551617\r\n\r\n", "413");
    EXPECT(CHUNKED "1\r\nx\r\n7f\r\n", CHUNKED_HEAD "x");
    EXPECT(CHUNKED "1\r\nx\r\n80\r\n", CHUNKED_HEAD "x413");
    EXPECT(CHUNKED "10000000000000001\r\n", CHUNKED_HEAD "413");
}

static void refuses_endless_lines_without_waiting_for_their_end(void **state)
{
    EXPECT("GET /" SIXTY SIXTY SIXTY, "414");
    EXPECT(GET "A: " FILLER TEN, "431");
    EXPECT(CHUNKED "0\r\nA: " FILLER, CHUNKED_HEAD "431");
    char stream[8192] = CHUNKED "1;";
    memset(stream + strlen(stream), 'x', sizeof stream - strlen(stream) - 1);
    expect_split(slice_of(stream), 1, 100, CHUNKED_HEAD "400");
    for (size_t i = 0; i < 400; i++) {
        stream[i] = "\r\n"[i % 2];
    }
    expect_split((struct slice){stream, 400}, 1, 1, "431");
}

/* The harness aborts on a fault. Each input is replayed as it is, and with each byte changed to a delicate one. */
static void replays_the_fuzzing_corpus(void **state)
{
    glob_t corpus;
    assert_int_equal(glob("tests/fuzz/http_corpus/*", 0, NULL, &corpus), 0);
    for (size_t i = 0; i < corpus.gl_pathc; i++) {
        uint8_t data[1024];
        FILE *file = fopen(corpus.gl_pathv[i], "rb");
        assert_non_null(file);
        size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        assert_int_equal(LLVMFuzzerTestOneInput(data, size), 0);
        for (size_t position = 0; position < size; position++) {
            static const char DELICATE[] = "\r\n :;,[f\xFF";
            uint8_t original = data[position];
            for (size_t k = 0; k < sizeof DELICATE; k++) {
                data[position] = (uint8_t)DELICATE[k];
                LLVMFuzzerTestOneInput(data, size);
            }
            data[position] = original;
        }
    }
    globfree(&corpus);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_form_of_target),
        cmocka_unit_test(decides_whether_the_connection_lasts),
        cmocka_unit_test(trims_values_and_keeps_their_bytes),
        cmocka_unit_test(consumes_bodies_before_the_next_request),
        cmocka_unit_test(refuses_malformed_request_lines),
        cmocka_unit_test(refuses_ambiguous_headers),
        cmocka_unit_test(refuses_a_bad_host),
        cmocka_unit_test(refuses_malformed_chunks),
        cmocka_unit_test(accepts_each_limit_and_refuses_one_more),
        cmocka_unit_test(refuses_endless_lines_without_waiting_for_their_end),
        cmocka_unit_test(replays_the_fuzzing_corpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
