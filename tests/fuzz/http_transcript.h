/* Runs the HTTP parser over a stream and writes down all that it reports, so that two runs can be compared. */
#ifndef TESTS_FUZZ_HTTP_TRANSCRIPT_H
#define TESTS_FUZZ_HTTP_TRANSCRIPT_H

#include "server/http/parser.h"

/* Small, so that short inputs reach every one. */
extern const struct settings_limits http_transcript_limits;

/*
 * Feeds `first` bytes, then `step` at a time. The result is for the caller to free, and reads like
 *     GET /path?query @host:port 1.1 keep {Name=value} <body>;400
 * with a semicolon after each whole request, and the status of a refusal at the end.
 */
struct buffer http_transcript(const struct settings_limits *limits, struct slice stream, size_t first, size_t step);

/* libFuzzer's entry point. It aborts if the way the input is split changes the outcome. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
