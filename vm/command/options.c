#include "vm/command/options.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "vm/compile/compile.h"

static const char usage[] =
    "Usage: prong-ruby [options] [--] [script] [arguments]\n"
    "\n"
    "  -c                    Check the syntax, and run nothing\n"
    "  -C DIRECTORY          Change to the directory first\n"
    "  -d, --debug           Set $DEBUG\n"
    "  -e CODE               Run the code in place of a script; may be repeated\n"
    "  -E EXTERNAL[:INTERNAL], --encoding=...\n"
    "                        Set the default encodings\n"
    "  -I DIRECTORY          Put the directory on $LOAD_PATH; may be repeated\n"
    "  -n, -p                Run the program for each line of input, in $_; -p then prints it\n"
    "  -a, -l                With those, split each line into $F; chomp it, and end each print with a newline\n"
    "  -r LIBRARY            Require the library first; may be repeated\n"
    "  -S                    Look for the script in $RUBYPATH and $PATH\n"
    "  -U                    Set the default internal encoding to UTF-8\n"
    "  -v                    Print the version, and act as -w\n"
    "  -w, --verbose         Show all warnings\n"
    "  -W[LEVEL|:CATEGORY]   0 for no warnings, 1 for some, 2 for all; :deprecated, "
    ":no-experimental ...\n"
    "  --backtrace-limit=N   Show at most N frames of an uncaught exception\n"
    "  --enable=FEATURE,..., --disable=FEATURE,...\n"
    "                        gems, rubyopt, frozen-string-literal or all\n"
    "  --version             Print the version\n"
    "  -h, --help            Print this\n"
    "\n"
    "With no script, or with -, the program is read from standard input.\n";

struct parser {
    struct options *options;
    char **next;
    bool from_environment;
};

static _Noreturn __attribute__((format(printf, 1, 2))) void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("prong-ruby: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static void list_add(struct option_list *list, const char *item)
{
    list->items = reallocarray(list->items, list->count + 1, sizeof *list->items);
    if (!list->items)
        fail("out of memory");
    list->items[list->count++] = item;
}

/* The rest of the word if there is any, else the next word. */
static const char *take_argument(struct parser *parser, const char *attached, const char *option)
{
    if (*attached)
        return attached;
    if (!*parser->next)
        fail("missing argument for %s (RuntimeError)", option);
    return *parser->next++;
}

static bool is_feature(const char *text, size_t length, const char *name)
{
    for (size_t i = 0; i < length; i++) {
        if ((text[i] == '_' ? '-' : text[i]) != name[i])
            return false;
    }
    return length > 0;
}

static void set_feature(struct options *options, const char *text, size_t length, bool enabled)
{
    /* CRuby's parts that Prong does not have. Scripts turn them off, or on for speed alone. */
    static const char *const absent[] = {"error-highlight", "syntax-suggest", "jit", "yjit", "zjit"};
    bool all = length == strlen("all") && is_feature(text, length, "all");
    bool known = all;
    if (all || is_feature(text, length, "gems")) {
        options->disable_gems = !enabled;
        known = true;
    }
    if (all || is_feature(text, length, "did-you-mean")) {
        options->disable_did_you_mean = !enabled;
        known = true;
    }
    if (all || is_feature(text, length, "rubyopt")) {
        options->disable_rubyopt = !enabled;
        known = true;
    }
    if (all || is_feature(text, length, "frozen-string-literal")) {
        options->frozen_string_literal = enabled ? 1 : -1;
        known = true;
    }
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        known |= is_feature(text, length, absent[i]);
    if (!known)
        fprintf(stderr, "prong-ruby: warning: unknown argument for --%s: '%.*s'\n", enabled ? "enable" : "disable",
                (int)length, text);
}

static void set_features(struct options *options, const char *list, bool enabled)
{
    while (*list) {
        size_t length = strcspn(list, ", ");
        set_feature(options, list, length, enabled);
        list += length + strspn(list + length, ", ");
    }
}

/* The argument of `--name=X`, `--name-X` or `--name X`; NULL for another option. */
static const char *long_argument(struct parser *parser, const char *word, const char *name)
{
    size_t length = strlen(name);
    if (strncmp(word, name, length) != 0 || !strchr("=-", word[length]))
        return NULL;
    return word[length] ? word + length + 1 : take_argument(parser, "", name);
}

static long parse_limit(const char *text)
{
    char *end;
    long limit = strtol(text, &end, 10);
    if (*end || end == text || limit < -1)
        fail("wrong limit for backtrace length: %s (RuntimeError)", text);
    return limit;
}

static void set_warning_level(struct parser *parser, int level)
{
    /* The command line beats RUBYOPT, which is read after it. */
    if (!parser->from_environment || parser->options->warning_level < 0)
        parser->options->warning_level = level;
}

static _Noreturn void print_usage(void)
{
    fputs(usage, stdout);
    exit(EXIT_SUCCESS);
}

static void parse_long(struct parser *parser, const char *word)
{
    struct options *options = parser->options;
    const char *argument;
    if ((argument = long_argument(parser, word, "--disable"))) {
        set_features(options, argument, false);
    } else if ((argument = long_argument(parser, word, "--enable"))) {
        set_features(options, argument, true);
    } else if ((argument = long_argument(parser, word, "--encoding"))) {
        options->encodings = argument;
    } else if ((argument = long_argument(parser, word, "--backtrace-limit"))) {
        options->backtrace_limit = parse_limit(argument);
    } else if (strcmp(word, "--verbose") == 0) {
        set_warning_level(parser, 2);
        options->needs_script = !parser->from_environment;
    } else if (strcmp(word, "--debug") == 0) {
        options->debug = true;
    } else if (strcmp(word, "--version") == 0 && !parser->from_environment) {
        options->version_only = true;
    } else if (strcmp(word, "--help") == 0 && !parser->from_environment) {
        print_usage();
    } else if (strcmp(word, "--yjit") != 0 && strcmp(word, "--jit") != 0) {
        fail("invalid option %s  (-h will show valid options) (RuntimeError)", word);
    }
}

/* These three return what is left of the word. */
static const char *parse_warning_option(struct parser *parser, const char *rest)
{
    if (*rest == ':') {
        list_add(&parser->options->categories, rest + 1);
        return "";
    }
    bool has_level = *rest >= '0' && *rest <= '9';
    set_warning_level(parser, has_level && *rest < '2' ? *rest - '0' : 2);
    return rest + has_level;
}

static const char *parse_with_argument(struct parser *parser, char letter, const char *rest)
{
    struct options *options = parser->options;
    const char *argument = take_argument(parser, rest, (char[]){'-', letter, '\0'});
    if (letter == 'e')
        list_add(&options->lines, argument);
    else if (letter == 'I')
        list_add(&options->directories, argument);
    else if (letter == 'r')
        list_add(&options->libraries, argument);
    else if (letter == 'E')
        options->encodings = argument;
    else if (chdir(argument) != 0)
        fail("cannot change to %s: %s (fatal)", argument, strerror(errno));
    return "";
}

static const char *parse_short(struct parser *parser, char letter, const char *rest)
{
    struct options *options = parser->options;
    if (parser->from_environment && strchr("ecCShnpal", letter))
        fail("invalid switch in RUBYOPT: -%c (RuntimeError)", letter);
    if (strchr("eIrEC", letter))
        return parse_with_argument(parser, letter, rest);
    switch (letter) {
    case 'W':
        return parse_warning_option(parser, rest);
    case 'v':
        options->print_version = true;
        options->needs_script = !parser->from_environment;
        set_warning_level(parser, 2);
        break;
    case 'w':
        set_warning_level(parser, 2);
        break;
    case 'd':
        options->debug = true;
        break;
    case 'c':
        options->check_syntax = true;
        break;
    case 'S':
        options->search_path = true;
        break;
    case 'n':
        options->line_loop |= LINE_LOOP_READ;
        break;
    case 'p':
        options->line_loop |= LINE_LOOP_READ | LINE_LOOP_PRINT;
        break;
    case 'a':
        options->line_loop |= LINE_LOOP_SPLIT;
        break;
    case 'l':
        options->line_loop |= LINE_LOOP_CHOMP;
        break;
    case 'U':
        options->encodings = ":UTF-8";
        break;
    case 'h':
        print_usage();
    default:
        fail("invalid option -%c  (-h will show valid options) (RuntimeError)", letter);
    }
    return rest;
}

static void parse_words(struct parser *parser)
{
    while (*parser->next && (*parser->next)[0] == '-' && (*parser->next)[1]) {
        const char *word = *parser->next++;
        if (strcmp(word, "--") == 0)
            return;
        if (word[1] == '-') {
            parse_long(parser, word);
            continue;
        }
        for (const char *rest = word + 1; *rest;)
            rest = parse_short(parser, *rest, rest + 1);
    }
}

static void parse_environment(struct options *options)
{
    static struct option_list words;
    static char *text;
    const char *variable = getenv("RUBYOPT");
    if (!variable || options->disable_rubyopt)
        return;
    text = strdup(variable);
    for (char *rest = text, *word; rest && (word = strsep(&rest, " \t\n"));) {
        if (*word)
            list_add(&words, word);
    }
    list_add(&words, NULL);
    struct parser parser = {options, (char **)words.items, true};
    for (parse_words(&parser); *parser.next; parse_words(&parser)) {
        /* The dash is optional here. */
        for (const char *rest = *parser.next++; *rest;)
            rest = parse_short(&parser, *rest, rest + 1);
    }
}

void options_parse(struct options *options, char **arguments)
{
    *options = (struct options){.warning_level = -1, .backtrace_limit = -1};
    struct parser parser = {options, arguments, false};
    parse_words(&parser);
    options->rest = parser.next;
    parse_environment(options);
}
