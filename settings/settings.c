/* Layers the sources of settings, and checks the result as a whole. */
#include "settings/processors.h"
#include "settings/table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Deployment tools write an empty variable to mean "not set". */
static const char *variable(const char *name)
{
    const char *value = name != NULL ? getenv(name) : NULL;
    return value != NULL && *value != '\0' ? value : NULL;
}

static bool assign_variable(struct settings *settings, const struct setting *setting, const char *name,
                            const char *value, struct problem *problem)
{
    setting_clear_list(settings, setting);
    if (setting->type != SETTING_ADDRESS_LIST) {
        return setting_assign(settings, setting, value, problem) || problem_prefix(problem, "$%s", name);
    }
    char items[strlen(value) + 1];
    memcpy(items, value, sizeof items);
    char *rest = NULL;
    for (char *item = strtok_r(items, ", ", &rest); item != NULL; item = strtok_r(NULL, ", ", &rest)) {
        if (!setting_assign(settings, setting, item, problem)) {
            return problem_prefix(problem, "$%s", name);
        }
    }
    return true;
}

static bool is_runtime(const struct setting *setting)
{
    return setting->offset - offsetof(struct settings, runtime) < sizeof(struct settings_runtime);
}

/* For a variable that holds only part of a setting's text. */
static bool assign_affixed(struct settings *settings, const char *key, const char *before, const char *name,
                           const char *after, struct problem *problem)
{
    const char *value = variable(name);
    if (value == NULL) {
        return true;
    }
    char text[SETTINGS_TEXT_SIZE];
    snprintf(text, sizeof text, "%s%s%s", before, value, after);
    return assign_variable(settings, setting_find(key), name, text, problem);
}

/* Each beats those before it, as on Puma. */
static bool name_environment(struct settings *settings, struct problem *problem)
{
    return assign_affixed(settings, "environment", "", "RAILS_ENV", "", problem) &&
           assign_affixed(settings, "environment", "", "RACK_ENV", "", problem) &&
           assign_affixed(settings, "environment", "", "APP_ENV", "", problem);
}

static bool apply_defaults(struct settings *settings, bool runtime_only, struct problem *problem)
{
    memset(settings, 0, sizeof *settings);
    unsigned processors = runtime_only ? 1 : processors_usable();
    settings->workers = MIN(processors, SETTINGS_MAX_WORKERS);
    for (const struct setting *setting = settings_table; setting->key != NULL; setting++) {
        if (runtime_only && !is_runtime(setting)) {
            continue;
        }
        if (setting->initial != NULL && !setting_assign(settings, setting, setting->initial, problem)) {
            return false;
        }
        const char *value = variable(setting->conventional);
        /* Puma's users write WEB_CONCURRENCY=auto for what is our default. */
        if (value != NULL && strcmp(value, "auto") != 0 &&
            !assign_variable(settings, setting, setting->conventional, value, problem)) {
            return false;
        }
    }
    return assign_affixed(settings, "gvl.quantum", "", "RUBY_THREAD_TIMESLICE", "ms", problem) &&
           (runtime_only ||
            (assign_affixed(settings, "bind", "*:", "PORT", "", problem) && name_environment(settings, problem)));
}

static bool apply_environment(struct settings *settings, bool runtime_only, struct problem *problem)
{
    for (const struct setting *setting = settings_table; setting->key != NULL; setting++) {
        char name[64];
        snprintf(name, sizeof name, "PRONG_%s", setting->key);
        for (char *letter = name; *letter != '\0'; letter++) {
            *letter = (char)(*letter == '.' ? '_' : toupper(*letter));
        }
        const char *value = runtime_only && !is_runtime(setting) ? NULL : variable(name);
        if (value != NULL && !assign_variable(settings, setting, name, value, problem)) {
            return false;
        }
    }
    return true;
}

static bool apply_flags(struct settings *settings, const struct settings_sources *sources, struct problem *problem)
{
    for (size_t i = 0; i < sources->flag_count; i++) {
        const struct settings_assignment *flag = &sources->flags[i];
        const struct setting *setting = setting_find(flag->key);
        if (setting == NULL) {
            return problem_set(problem, "--set: no such setting \"%s\"; `prong --help` lists them", flag->key);
        }
        setting_clear_list(settings, setting);
    }
    for (size_t i = 0; i < sources->flag_count; i++) {
        const struct settings_assignment *flag = &sources->flags[i];
        if (!setting_assign(settings, setting_find(flag->key), flag->value, problem)) {
            return problem_prefix(problem, "on the command line");
        }
    }
    return true;
}

static bool check(const struct settings *settings, struct problem *problem)
{
    if (settings->bind.count == 0) {
        return problem_set(problem, "bind: needs at least one address");
    }
    if (settings->admin.kind == ADDRESS_TCP && !address_host_is_loopback(settings->admin.name) &&
        !settings->admin.is_tls && !settings->admin_allow_plain) {
        return problem_set(problem,
                           "admin: %s is not a loopback address, so the token would cross the network unencrypted; "
                           "use ssl://, or set admin.allow_plain to accept that",
                           settings->admin.name);
    }
    return true;
}

bool settings_load(struct settings *settings, const struct settings_sources *sources, struct problem *problem)
{
    return apply_defaults(settings, false, problem) &&
           (sources->file == NULL || settings_read_file(settings, sources->file, problem)) &&
           apply_environment(settings, false, problem) && apply_flags(settings, sources, problem) &&
           check(settings, problem);
}

bool settings_load_runtime(struct settings_runtime *runtime, struct problem *problem)
{
    struct settings settings;
    bool loaded = apply_defaults(&settings, true, problem) && apply_environment(&settings, true, problem);
    *runtime = settings.runtime;
    return loaded;
}
