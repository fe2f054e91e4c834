/* Reads a settings file through libconfuse. Each value is assigned as it is parsed, while its line is known. */
#include "conf/settings_table.h"

#include <confuse.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Far more than any settings file: a larger one was named by mistake. */
enum {
    LARGEST_FILE = 1024 * 1024
};

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
static const char NO_BREAK_SPACE[] = "\xC2\xA0";

/* libconfuse's callbacks carry no context. */
static struct {
    struct settings *settings;
    struct problem *problem;
    const char *path;
} reading;

static void on_error(cfg_t *parser, const char *format, va_list arguments)
{
    vsnprintf(reading.problem->text, sizeof reading.problem->text, format, arguments);
    if (strstr(format, "unexpected token") != NULL) {
        struct problem cause = *reading.problem;
        problem_set(reading.problem, "%s; a value that holds a space, `,` or `=` needs quotes", cause.text);
    }
    problem_prefix(reading.problem, "%s:%d", reading.path, parser->line);
}

static int on_value(cfg_t *parser, cfg_opt_t *option, const char *text, void *result)
{
    const struct setting *setting = setting_find(cfg_opt_name(option));
    struct problem cause;
    if (cfg_opt_size(option) <= 1) {
        setting_clear_list(reading.settings, setting);
    }
    if (!setting_assign(reading.settings, setting, text, &cause)) {
        cfg_error(parser, "%s", cause.text);
        return CFG_FAIL;
    }
    *(const char **)result = text;
    return CFG_SUCCESS;
}

/* libconfuse 3.3 counts a comment as several lines, so every later error would name the wrong one. */
static void blank_comments(char *text)
{
    char quote = '\0';
    for (char *cursor = text; *cursor != '\0'; cursor++) {
        if (quote != '\0' && *cursor == '\\' && cursor[1] != '\0') {
            cursor++;
        } else if (*cursor == quote) {
            quote = '\0';
        } else if (quote == '\0' && (*cursor == '"' || *cursor == '\'')) {
            quote = *cursor;
        } else if (quote == '\0' && *cursor == '#') {
            memset(cursor, ' ', strcspn(cursor, "\n"));
        }
    }
}

/* With bare carriage returns the whole file would be its first comment. No-break spaces come from web pages. */
static void normalize_spaces(char *text)
{
    for (char *cursor = text; *cursor != '\0'; cursor++) {
        if (*cursor == '\r') {
            *cursor = cursor[1] == '\n' ? ' ' : '\n';
        } else if (strncmp(cursor, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0) {
            memset(cursor, ' ', strlen(NO_BREAK_SPACE));
        }
    }
}

/* libconfuse would take the next line's key for the value. */
static bool check_for_empty_values(const char *text, const char *path, struct problem *problem)
{
    int line = 1;
    for (const char *cursor = text; *cursor != '\0'; cursor++) {
        line += *cursor == '\n';
        if (*cursor != '=') {
            continue;
        }
        char on_line = cursor[1 + strspn(cursor + 1, " \t")];
        if ((on_line == '\n' || on_line == '\0') && cursor[1 + strspn(cursor + 1, " \t\n")] != '{') {
            return problem_set(problem, "%s:%d: no value after `=`; remove the line for the default", path, line);
        }
    }
    return true;
}

static bool parse(const char *text)
{
    size_t count = 0;
    while (settings_table[count].key != NULL) {
        count++;
    }
    cfg_opt_t options[count + 1];
    for (size_t i = 0; i < count; i++) {
        cfg_flag_t flags = CFGF_NODEFAULT | (setting_is_list(&settings_table[i]) ? CFGF_LIST : 0);
        options[i] = (cfg_opt_t)CFG_STR_CB(settings_table[i].key, NULL, flags, on_value);
    }
    options[count] = (cfg_opt_t)CFG_END();

    problem_set(reading.problem, "%s: cannot be parsed", reading.path);
    cfg_t *parser = cfg_init(options, CFGF_NONE);
    if (parser == NULL) {
        return false;
    }
    cfg_set_error_function(parser, on_error);
    int outcome = cfg_parse_buf(parser, text);
    cfg_free(parser);
    return outcome == CFG_SUCCESS;
}

static bool read_text(char *text, const char *path, struct problem *problem)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return problem_set(problem, "%s: %s", path, strerror(errno));
    }
    size_t length = fread(text, 1, LARGEST_FILE, file);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    text[length] = '\0';
    if (error != 0) {
        return problem_set(problem, "%s: %s", path, strerror(error));
    }
    if (length == LARGEST_FILE || strlen(text) != length) {
        return problem_set(problem, "%s: not a settings file, which is UTF-8 text of under 1 MiB", path);
    }
    return true;
}

bool settings_read_file(struct settings *settings, const char *path, struct problem *problem)
{
    static char text[LARGEST_FILE + 1];
    if (!read_text(text, path, problem)) {
        return false;
    }
    normalize_spaces(text);
    blank_comments(text);
    if (!check_for_empty_values(text, path, problem)) {
        return false;
    }
    reading.settings = settings;
    reading.problem = problem;
    reading.path = path;
    size_t mark = strlen(BYTE_ORDER_MARK);
    return parse(strncmp(text, BYTE_ORDER_MARK, mark) == 0 ? text + mark : text);
}
