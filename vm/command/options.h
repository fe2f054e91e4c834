/* The command line of prong-ruby, and RUBYOPT. They are read before the VM boots, so there are no values here. The
 * texts and lists last for the life of the process. */
#ifndef PRONG_VM_COMMAND_OPTIONS_H
#define PRONG_VM_COMMAND_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

struct option_list {
    const char **items;
    size_t count;
};

struct options {
    struct option_list lines;       /* -e */
    struct option_list directories; /* -I */
    struct option_list libraries;   /* -r */
    struct option_list categories;  /* -W:name and -W:no-name */
    const char *encodings;          /* EXTERNAL[:INTERNAL] */
    int warning_level;              /* 0 to 2, or -1 when it was not given. */
    long backtrace_limit;
    unsigned line_loop; /* enum line_loop */
    bool debug;
    bool check_syntax;
    bool search_path;
    bool print_version;
    bool version_only;
    bool needs_script; /* With -v or --verbose, standard input is not read. */
    bool disable_gems;
    bool disable_did_you_mean;
    bool disable_rubyopt;
    int frozen_string_literal; /* 1, -1, or 0 for the default. */
    char **rest;               /* The script and its arguments. Ends with NULL. */
};

/* Exits with a message on a bad option. */
void options_parse(struct options *options, char **arguments);

#endif
