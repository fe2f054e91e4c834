/* A request's body: in memory while it is small, then in a file that has no name, so that no crash leaves it behind. */
#ifndef SERVER_HTTP_BODY_H
#define SERVER_HTTP_BODY_H

#include "server/http/request.h"

#include <stdatomic.h>

/* The disk that bodies may use. The counters are in shared memory, so that a dead worker's share can be returned. */
struct http_spool {
    const char *folder;
    uint64_t limit;
    _Atomic uint64_t *server_bytes;
    _Atomic uint64_t *process_bytes;
};

/* A spool in $TMPDIR, as that is now. */
struct http_spool http_spool_new(uint64_t limit, _Atomic uint64_t *server_bytes, _Atomic uint64_t *process_bytes);

struct http_body {
    struct buffer memory;
    int file; /* -1 while the body is in memory. Its offset stays at the start. */
    uint64_t length;
    uint64_t charged; /* What it counts against the spool. */
};

void http_body_init(struct http_body *body);

/* Refuses a declared length that the spool could not take now, before the client sends it. */
const struct http_refusal *http_body_expect(const struct http_spool *spool, uint64_t length);
const struct http_refusal *http_body_append(struct http_body *body, const struct http_spool *spool, struct slice piece);

/* Releases everything. The body is then empty, and can be used again. */
void http_body_clear(struct http_body *body, const struct http_spool *spool);

#endif
