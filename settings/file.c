/* Reads a settings file through libconfuse. Each value is assigned as it is parsed, while its line is known. */
#include "settings/table.h"
#include "settings/text.h"

#include <confuse.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Far more than any settings file: a larger one was named by mistake. */
enum {
    LARGEST_FILE = 1024 * 1024
};

/* libconfuse's callbacks carry no context. */
static struct {
    struct settings *settings;
    struct problem *problem;
    const char *path;
    bool *is_filled; /* For each row of the table. */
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
    bool *is_filled = &reading.is_filled[setting - settings_table];
    if (setting_is_list(setting) && cfg_opt_size(option) <= 1) {
        /* In Puma's file a second `bind` adds to the first. Here it would replace it. */
        if (*is_filled) {
            cfg_error(parser, "%s is set twice; write one list, as in %s = {A, B}", setting->key, setting->key);
            return CFG_FAIL;
        }
        *is_filled = true;
        setting_clear_list(reading.settings, setting);
    }
    if (!setting_assign(reading.settings, setting, text, &cause)) {
        cfg_error(parser, "%s", cause.text);
        return CFG_FAIL;
    }
    *(const char **)result = text;
    return CFG_SUCCESS;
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
    bool is_filled[count + 1];
    reading.is_filled = memset(is_filled, false, sizeof is_filled);

    problem_set(reading.problem, "%s: cannot be parsed", reading.path);
    cfg_t *parser = cfg_init(options, CFGF_NONE);
    if (parser == NULL) {
        return false;
    }
    cfg_set_error_function(parser, on_error);
    int outcome = cfg_parse_buf(parser, text);
    /* An empty list has no value to call back with. */
    for (unsigned i = 0; i < count; i++) {
        cfg_opt_t *option = cfg_getnopt(parser, i);
        if ((option->flags & CFGF_MODIFIED) != 0 && cfg_opt_size(option) == 0) {
            setting_clear_list(reading.settings, &settings_table[i]);
        }
    }
    cfg_free(parser);
    reading.is_filled = NULL;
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
    if (!read_text(text, path, problem) || !settings_text_prepare(text, path, problem)) {
        return false;
    }
    reading.settings = settings;
    reading.problem = problem;
    reading.path = path;
    return parse(text);
}
