/* Naming compiled code for perf, which reads lines of "start size name" from /tmp/perf-PID.map. */
#include "vm/data/string.h"
#include "vm/thread/upcalls.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "vm/jit/x86/assembler.h"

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
    fprintf(map, "%lx %x ruby:(stubs)\n", (unsigned long)jit_region, STUBS_SIZE);
    fflush(map);
}

static void write_text(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        fputc((unsigned char)text[i] < ' ' ? '?' : text[i], map);
}

void perf_map_add(const struct unit *unit)
{
    const struct code *code = unit->code;
    if (!map)
        return;
    fprintf(map, "%lx %x ruby:%s", (unsigned long)unit->start, unit->size, code->block_depth ? "block in " : "");
    write_text(symbol_text(code->name), symbol_length(code->name));
    fputc(' ', map);
    write_text(string_bytes(code->path), (size_t)string_length(code->path));
    fprintf(map, ":%d\n", unit->is_method_entry ? code->first_line : code_line_at(code, unit->entry->offset));
    fflush(map);
}

void jit_note_fork(void)
{
    if (!map)
        return;
    fclose(map);
    perf_map_start();
    const struct unit *unit;
    for (size_t i = 0; (unit = memory_unit_at(i)); i++) {
        if (unit->is_valid && gc_is_live(unit->code))
            perf_map_add(unit);
    }
}
