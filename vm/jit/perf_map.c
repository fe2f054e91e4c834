/* Naming compiled code for perf, which reads lines of "start size name" from /tmp/perf-PID.map. */
#include "vm/data/string.h"
#include "vm/thread/upcalls.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "vm/jit/backend.h"

static FILE *map;

/* Anyone can write to /tmp, so the file is always a new one. */
void perf_map_start(void)
{
    char path[sizeof "/tmp/perf-.map" + 3 * sizeof(pid_t)];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    map = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!map) {
        fprintf(stderr, "warning: cannot create %s: %s\n", path, strerror(errno));
        return;
    }
    fprintf(map, "%lx %zx ruby:(stubs)\n", (unsigned long)jit_backend()->region, jit_backend()->stubs_size);
    fflush(map);
}

static void write_text(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        fputc((unsigned char)text[i] < ' ' ? '?' : text[i], map);
}

void perf_map_add(const struct compiled_function *compiled)
{
    const struct code *code = compiled->code;
    if (!map)
        return;
    fprintf(map, "%lx %x ruby:%s", (unsigned long)compiled->start, compiled->size,
            code->block_depth ? "block in " : "");
    write_text(symbol_text(code->name), symbol_length(code->name));
    fputc(' ', map);
    write_text(string_bytes(code->path), (size_t)string_length(code->path));
    fprintf(map, ":%d\n", compiled->is_method_entry ? code->first_line : code_line_at(code, compiled->entry->offset));
    fflush(map);
}

void jit_note_fork(void)
{
    if (!map)
        return;
    fclose(map);
    perf_map_start();
    const struct compiled_function *compiled;
    for (size_t i = 0; (compiled = region_function_at(i)); i++) {
        if (compiled->is_valid && gc_is_live(compiled->code))
            perf_map_add(compiled);
    }
}
