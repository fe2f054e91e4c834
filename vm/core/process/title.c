/* The process's title. */
#include <sys/prctl.h>

#include "vm/core/process/process.h"

static char *room;
static size_t room_size;

void process_make_room_for_title(int argc, char **argv)
{
    room = argv[0];
    for (int i = 0; i < argc && argv[i] == room + room_size; i++) {
        char *copy = strdup(argv[i]);
        if (!copy)
            return;
        room_size += strlen(copy) + 1;
        argv[i] = copy;
    }
}

void process_set_title(value title)
{
    const char *text = string_to_text(title);
    /* This is the short name, which `top` shows. */
    prctl(PR_SET_NAME, text);
    if (room_size > 0)
        strncpy(room, text, room_size - 1);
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
