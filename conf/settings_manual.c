/* Prints the table of settings for people: in `--help`, and as docs/settings.md. */
#include "conf/settings_table.h"

static const char INTRODUCTION[] =
    "# Settings\n"
    "\n"
    "<!-- Generated from conf/settings_table.c by `prong settings > docs/settings.md`. -->\n"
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
    "or `h`, and are seconds without one. In the file, `#` starts a comment and a value with spaces needs quotes;\n"
    "`conf/prong.conf` is an example. An unknown key or a bad value is an error that names its source.\n"
    "Relative paths start from the directory in which the server is started.\n"
    "\n"
    "A reload reads every source again. `bind`, `user`, `group`, `pidfile`, `log` and the `admin` settings need a "
    "restart.\n"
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
