#include "server/http/body.h"

#include "server/log/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Forms and API calls stay in memory, and a thousand uploads at once still cost little of it. */
enum {
    LARGEST_IN_MEMORY = 128 * 1024
};

static const struct http_refusal SPOOL_FULL = {413, "the bodies on disk would be larger than limit.spool"};
static const struct http_refusal NO_STORAGE = {507, "the body cannot be stored"};

void http_body_init(struct http_body *body)
{
    *body = (struct http_body){.file = -1};
}

const struct http_refusal *http_body_expect(const struct http_spool *spool, uint64_t length)
{
    return length > LARGEST_IN_MEMORY && *spool->server_bytes + length > spool->limit ? &SPOOL_FULL : NULL;
}

static bool open_file(struct http_body *body, const struct http_spool *spool)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/prong-body-XXXXXX", spool->folder);
    body->file = mkostemp(path, O_CLOEXEC);
    return body->file >= 0 && unlink(path) == 0;
}

static bool write_at(int file, struct slice piece, uint64_t offset)
{
    while (piece.length > 0) {
        ssize_t written = pwrite(file, piece.bytes, piece.length, (off_t)offset);
        if (written < 0) {
            return false;
        }
        offset += slice_take(&piece, (size_t)written).length;
    }
    return true;
}

static bool move_to_file(struct http_body *body, const struct http_spool *spool)
{
    bool moved = open_file(body, spool) && write_at(body->file, buffer_contents(&body->memory), 0);
    buffer_free(&body->memory);
    return moved;
}

const struct http_refusal *http_body_append(struct http_body *body, const struct http_spool *spool, struct slice piece)
{
    uint64_t offset = body->length;
    body->length += piece.length;
    if (body->length <= LARGEST_IN_MEMORY) {
        buffer_append(&body->memory, piece);
        return body->memory.failed ? &NO_STORAGE : NULL;
    }
    uint64_t charge = body->length - body->charged;
    body->charged = body->length;
    uint64_t total = atomic_fetch_add(spool->server_bytes, charge) + charge;
    *spool->process_bytes += charge;
    if (total > spool->limit) {
        return &SPOOL_FULL;
    }
    if ((body->file < 0 && !move_to_file(body, spool)) || !write_at(body->file, piece, offset)) {
        log_sparingly("cannot store a request's body in %s: %s", spool->folder, strerror(errno));
        return &NO_STORAGE;
    }
    return NULL;
}

void http_body_clear(struct http_body *body, const struct http_spool *spool)
{
    if (body->length == 0) {
        return;
    }
    if (body->charged > 0) {
        *spool->process_bytes -= body->charged;
        *spool->server_bytes -= body->charged;
    }
    if (body->file >= 0) {
        close(body->file);
    }
    buffer_free(&body->memory);
    http_body_init(body);
}

struct http_spool http_spool_new(uint64_t limit, _Atomic uint64_t *server_bytes, _Atomic uint64_t *process_bytes)
{
    const char *folder = getenv("TMPDIR");
    return (struct http_spool){strdup(folder != NULL && *folder != '\0' ? folder : P_tmpdir), limit, server_bytes,
                               process_bytes};
}
