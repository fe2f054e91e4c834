/* The process's title, which `ps` reads from where the kernel put the arguments and, after them, the environment. */
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "vm/core/process/internal.h"
#include "vm/core/process/process.h"

static char *room;
static size_t room_size;
/* A title that fits in the arguments' place leaves /proc/PID/environ as it is. */
static size_t overwritten_size;

/* Each string that lies further on is replaced by a copy, and its place joins the room. */
static bool move_out(char **strings)
{
    for (; *strings && (uintptr_t)*strings >= (uintptr_t)room + room_size; strings++) {
        char *copy = strdup(*strings);
        if (!copy)
            return false;
        room_size = (uintptr_t)*strings - (uintptr_t)room + strlen(copy) + 1;
        *strings = copy;
    }
    return !*strings;
}

void process_make_room_for_title(int argc, char **argv)
{
    room = argv[0];
    bool has_moved_arguments = argc > 0 && move_out(argv);
    overwritten_size = room_size;
    if (has_moved_arguments && environ == argv + argc + 1)
        move_out(environ);
}

void process_set_title_text(const char *title)
{
    if (room_size == 0)
        return;
    size_t length = MIN(strlen(title), room_size - 1);
    overwritten_size = MAX(overwritten_size, length + 1);
    memset(room, 0, overwritten_size);
    memcpy(room, title, length);
}

void process_set_title(value title)
{
    const char *text = string_to_text(title);
    /* This is the short name, which `top` shows. */
    prctl(PR_SET_NAME, text);
    process_set_title_text(text);
}

static value process_set_title_method(value self, int argc, const value *argv)
{
    process_set_title(argv[0]);
    return argv[0];
}

static const struct builtin functions[] = {
    {"setproctitle", process_set_title_method, 1, 1, 0},
    {0},
};

void process_define_title(void)
{
    define_module_functions(module_process, functions);
}
