/* Prints the table of settings for people: in `--help`, and as docs/settings.md. */
#include "settings/table.h"

static const char INTRODUCTION[] =
    "# Settings\n"
    "\n"
    "<!-- Generated from settings/table.c by `prong settings > docs/settings.md`. -->\n"
    "\n"
    "A flag beats the environment, which beats the file, which beats the default.\n"
    "\n"
    "| Source | Example | A list |\n"
    "|---|---|---|\n"
    "| Flag | `--set limit.body=10MiB` | `-b URL -b URL` |\n"
    "| Environment | `PRONG_LIMIT_BODY=10MiB` | `PRONG_BIND=URL,URL` |\n"
    "| The file named by `-c` | `limit.body = 10MiB` | `bind = {\"URL\", \"URL\"}` |\n"
    "\n"
    "Sizes take `B`, `KiB`, `MiB`, `GiB` or `TiB`, and are bytes without a unit. Durations take `us`, `ms`, `s`, `m`\n"
    "or `h`, and are seconds without one. An unknown key or a bad value is an error that names its source.\n"
    "Relative paths start from the directory in which the server is started.\n"
    "\n"
    "| In the file, of which `conf/prong.conf` is an example | |\n"
    "|---|---|\n"
    "| Comments | From `#` or `//` to the end of the line, or between `/*` and `*/` |\n"
    "| Quotes | Needed around a value with a space or any of `#=,*+(){}`. They close on the same line. |\n"
    "| `${NAME}`, `${NAME:-DEFAULT}` | A variable of the environment: alone, or between double quotes |\n"
    "| A list | Is set once; `+=` adds to it |\n"
    "\n"
    "| After `?` in an address, joined by `&` | |\n"
    "|---|---|\n"
    "| `umask=0117` or `mode=0660` | Who may open a Unix socket. By default, for `bind`, whoever can reach its folder. "
    "|\n"
    "| `backlog=1024` | Connections that may wait to be accepted. By default, `net.core.somaxconn`. |\n"
    "\n"
    "A reload reads every source again. `bind`, `user`, `group`, `pidfile` and the `log` and `admin` settings need a\n"
    "restart, and the log names any that has changed.\n"
    "`prong-ruby` reads the `gc` and `gvl` settings, from the environment.\n"
    "\n"
    "| Setting | Default | Meaning |\n"
    "|---|---|---|\n";

static void print_default(FILE *stream, const struct setting *setting, const char *quote)
{
    if (setting->conventional != NULL) {
        fprintf(stream, "%s$%s%s, else ", quote, setting->conventional, quote);
    }
    if (setting->computed != NULL) {
        fprintf(stream, "%s%s", setting->computed, setting->initial != NULL ? ", else " : "");
    }
    if (setting->initial != NULL) {
        fprintf(stream, "%s%s%s", quote, setting->initial, quote);
    } else if (setting->computed == NULL) {
        fputs("none", stream);
    }
}

void settings_print_help(FILE *stream)
{
    for (const struct setting *setting = settings_table; setting->key != NULL; setting++) {
        fprintf(stream, "  %s (", setting->key);
        print_default(stream, setting, "");
        fprintf(stream, ")\n      %s\n", setting->meaning);
    }
}

void settings_print_reference(FILE *stream)
{
    fputs(INTRODUCTION, stream);
    for (const struct setting *setting = settings_table; setting->key != NULL; setting++) {
        fprintf(stream, "| `%s` | ", setting->key);
        print_default(stream, setting, "`");
        fprintf(stream, " | %s |\n", setting->meaning);
    }
}
