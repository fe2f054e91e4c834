#include "tests/fuzz/http_transcript.h"

#include <stdlib.h>
#include <sys/param.h>

const struct settings_limits http_transcript_limits = {.head = 320, .target = 64, .headers = 8, .body = 128};

static void note(struct buffer *transcript, const char *label, const struct http_request *request,
                 struct http_span span)
{
    buffer_append_text(transcript, label);
    buffer_append(transcript, http_request_text(request, span));
}

static void note_head(struct buffer *transcript, const struct http_request *request)
{
    note(transcript, "", request, request->method);
    note(transcript, " ", request, request->path);
    note(transcript, "?", request, request->query);
    note(transcript, " @", request, request->host);
    note(transcript, ":", request, request->port);
    buffer_append_text(transcript, request->is_http_1_0 ? " 1.0" : " 1.1");
    buffer_append_text(transcript, http_request_keeps_alive(request) ? " keep " : " close ");
    for (size_t i = 0; i < http_request_header_count(request); i++) {
        note(transcript, "{", request, http_request_headers(request)[i].name);
        note(transcript, "=", request, http_request_headers(request)[i].value);
        buffer_append_text(transcript, "}");
    }
    buffer_append_text(transcript, " <");
}

static bool feed(struct http_parser *parser, struct slice input, struct buffer *transcript)
{
    for (;;) {
        switch (http_parser_next(parser, &input)) {
        case HTTP_EVENT_MORE:
            return true;
        case HTTP_EVENT_HEAD:
            note_head(transcript, &parser->request);
            break;
        case HTTP_EVENT_BODY:
            buffer_append(transcript, parser->piece);
            break;
        case HTTP_EVENT_END:
            buffer_append_text(transcript, ">;");
            http_parser_reset(parser);
            break;
        case HTTP_EVENT_REFUSED:
            buffer_append_number(transcript, (uint64_t)parser->refusal->status, 10);
            return false;
        }
    }
}

struct buffer http_transcript(const struct settings_limits *limits, struct slice stream, size_t first, size_t step)
{
    struct buffer transcript = {0};
    struct http_parser parser;
    http_parser_init(&parser, limits);
    bool going = true;
    for (size_t length = first; going && stream.length > 0; length = step) {
        /* A copy of the exact size, so that the sanitizer sees a read past it, or a pointer kept into it. */
        struct slice piece = slice_take(&stream, MIN(length, stream.length));
        char *copy = malloc(MAX(piece.length, 1));
        going = feed(&parser, (struct slice){memcpy(copy, piece.bytes, piece.length), piece.length}, &transcript);
        free(copy);
    }
    http_parser_free(&parser);
    return transcript;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice stream = {(const char *)data, size};
    struct buffer whole = http_transcript(&http_transcript_limits, stream, size, size);
    const size_t steps[] = {1, 7, size / 2 + 1};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        struct buffer split = http_transcript(&http_transcript_limits, stream, steps[i], steps[i]);
        if (buffer_length(&split) != buffer_length(&whole) ||
            memcmp(buffer_contents(&split).bytes, buffer_contents(&whole).bytes, buffer_length(&whole)) != 0) {
            abort();
        }
        buffer_free(&split);
    }
    buffer_free(&whole);
    return 0;
}
