/* `prong dump`. A file gets its name only once the dump is whole, and only its owner can read it. */
#include "server/admin/client.h"
#include "server/base/monotonic.h"
#include "server/http/syntax.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Often enough to look alive. */
static const uint64_t PROGRESS_INTERVAL_NS = 100 * MILLISECOND_NS;
static const double MEBIBYTE = 1024 * 1024;

struct download {
    FILE *output;
    bool shows_progress;
    uint64_t bytes;
    uint64_t started;
    uint64_t shown;
};

static void show_progress(const struct download *download, const char *ending)
{
    fprintf(stderr, "%s%.1f MiB in %.1f s%s", download->shows_progress ? "\r" : "", (double)download->bytes / MEBIBYTE,
            monotonic_seconds(monotonic_now() - download->started), ending);
}

static bool save_part(struct slice part, void *data, struct problem *problem)
{
    struct download *download = data;
    download->bytes += part.length;
    uint64_t now = monotonic_now();
    if (download->shows_progress && now - download->shown >= PROGRESS_INTERVAL_NS) {
        download->shown = now;
        show_progress(download, "");
    }
    return fwrite(part.bytes, 1, part.length, download->output) == part.length ||
           problem_set(problem, "cannot write the dump: %s", strerror(errno));
}

/* Closes the output. */
static bool download_to(FILE *output, const struct settings *settings, struct client_request request,
                        struct problem *problem)
{
    struct download download = {.output = output,
                                .shows_progress = isatty(STDERR_FILENO) && !isatty(fileno(output)),
                                .started = monotonic_now()};
    request.data = &download;
    bool is_whole = client_stream(settings, &request, problem);
    if (fclose(output) != 0 && is_whole) {
        is_whole = problem_set(problem, "cannot write the dump: %s", strerror(errno));
    }
    if (download.bytes > 0) {
        show_progress(&download, "\n");
    }
    return is_whole;
}

static bool download_to_file(const char *path, const struct settings *settings, struct client_request request,
                             struct problem *problem)
{
    /* Renaming over a device or a pipe would replace it. */
    struct stat status;
    bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    char partial[PATH_MAX];
    snprintf(partial, sizeof partial, "%s.XXXXXX", path);
    int file = is_special ? -1 : mkstemp(partial);
    FILE *output = is_special ? fopen(path, "w") : file >= 0 ? fdopen(file, "w") : NULL;
    bool is_saved = output != NULL ? download_to(output, settings, request, problem)
                                   : problem_set(problem, "cannot write %s: %s", path, strerror(errno));
    if (is_saved && file >= 0 && rename(partial, path) != 0) {
        return problem_set(problem, "cannot rename %s to %s: %s", partial, path, strerror(errno));
    }
    if (!is_saved && file >= 0) {
        unlink(partial);
    }
    return is_saved;
}

bool client_dump(const struct settings *settings, const char *path, const char *worker, bool with_values,
                 struct problem *problem)
{
    uint64_t index = 0;
    if (worker != NULL && !http_parse_number(slice_of(worker), 10, &index)) {
        return problem_set(problem, "--worker takes a worker's index, not %s", worker);
    }
    char target[sizeof "/objectspace/dump?values=0&worker=18446744073709551615"];
    snprintf(target, sizeof target, "/objectspace/dump?values=%d&worker=%" PRIu64, with_values, index);
    struct client_request request = {.method = "GET", .target = target, .consume = save_part};
    if (path == NULL) {
        return download_to(stdout, settings, request, problem);
    }
    const char *extension = strrchr(path, '.');
    request.wants_gzip = extension != NULL && strcmp(extension, ".gz") == 0;
    return download_to_file(path, settings, request, problem);
}
