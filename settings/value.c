/* Turns the text of one setting into its field. */
#include "settings/table.h"

#include <confuse.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    const char *suffix;
    uint64_t scale;
};

struct quantity {
    const char *description;
    const char *base_unit;
    struct unit units[8];
};

static const struct quantity COUNT = {"a whole number", "", {{"", 1}}};
static const struct quantity SIZE = {
    "a size, such as 512, 64KiB, 10MiB or 1GiB",
    " bytes",
    {{"", 1}, {"B", 1}, {"KiB", 1ULL << 10}, {"MiB", 1ULL << 20}, {"GiB", 1ULL << 30}, {"TiB", 1ULL << 40}},
};
static const struct quantity DURATION = {
    "a duration, such as 500us, 10ms, 30s, 5m or 1h",
    " ns",
    {{"", 1000000000}, {"us", 1000}, {"ms", 1000000}, {"s", 1000000000}, {"m", 60000000000}, {"h", 3600000000000}},
};

/* Leaves room to add a duration to the clock, or two sizes together, without overflow. */
static const uint64_t LARGEST_QUANTITY = 1ULL << 62;

static const struct unit *find_unit(const struct quantity *quantity, const char *suffix)
{
    for (const struct unit *unit = quantity->units; unit->suffix != NULL; unit++) {
        if (strcasecmp(unit->suffix, suffix) == 0) {
            return unit;
        }
    }
    return NULL;
}

static bool assign_quantity(uint64_t *field, const struct setting *setting, const struct quantity *quantity,
                            const char *text, struct problem *problem)
{
    size_t length = strspn(text, "0123456789");
    if (length > 0 && text[length] == '.' && quantity != &COUNT) {
        length += 1 + strspn(text + length + 1, "0123456789");
    }
    const struct unit *unit = find_unit(quantity, text + length + strspn(text + length, " "));
    if (length == 0 || unit == NULL) {
        return problem_set(problem, "\"%s\" is not %s", text, quantity->description);
    }
    double amount = strtod(text, NULL) * (double)unit->scale;
    uint64_t most = setting->most != 0 ? setting->most : LARGEST_QUANTITY;
    if (amount < (double)setting->least) {
        return problem_set(problem, "%s is less than %" PRIu64 "%s", text, setting->least, quantity->base_unit);
    }
    if (amount > (double)most) {
        return problem_set(problem, "%s is more than %" PRIu64 "%s", text, most, quantity->base_unit);
    }
    *field = (uint64_t)amount;
    return true;
}

static bool assign_text(char *field, const struct setting *setting, const char *text, struct problem *problem)
{
    if (setting->choices[0] != NULL && strcmp(text, setting->choices[0]) != 0 &&
        strcmp(text, setting->choices[1]) != 0) {
        return problem_set(problem, "expected %s or %s, not \"%s\"", setting->choices[0], setting->choices[1], text);
    }
    if (strlen(text) < setting->least || strlen(text) >= SETTINGS_TEXT_SIZE) {
        return problem_set(problem, "must have %" PRIu64 " to %d bytes", setting->least, SETTINGS_TEXT_SIZE - 1);
    }
    snprintf(field, SETTINGS_TEXT_SIZE, "%s", text);
    return true;
}

static bool assign_boolean(bool *field, const char *text, struct problem *problem)
{
    int truth = cfg_parse_boolean(text);
    if (truth < 0 && strcmp(text, "0") != 0 && strcmp(text, "1") != 0) {
        return problem_set(problem, "\"%s\" is neither true nor false", text);
    }
    *field = truth > 0 || strcmp(text, "1") == 0;
    return true;
}

static bool assign_address(struct address *field, const char *text, struct problem *problem)
{
    if (strcmp(text, "off") == 0) {
        memset(field, 0, sizeof *field);
        return true;
    }
    return address_parse(field, text, problem);
}

static bool add_address(struct address_list *list, const char *text, struct problem *problem)
{
    if (list->count == ADDRESS_LIST_SIZE) {
        return problem_set(problem, "takes at most %d addresses", ADDRESS_LIST_SIZE);
    }
    return address_parse(&list->items[list->count++], text, problem);
}

static bool add_count(void *field, const struct setting *setting, const char *text, struct problem *problem)
{
    struct settings_counts *list = field;
    if (list->count == SETTINGS_MOST_COUNTS) {
        return problem_set(problem, "takes at most %d counts", SETTINGS_MOST_COUNTS);
    }
    return assign_quantity(&list->items[list->count++], setting, &COUNT, text, problem);
}

static bool add_path(void *field, const struct setting *setting, const char *text, struct problem *problem)
{
    char *paths = field;
    size_t room = SETTINGS_TEXT_SIZE - strlen(paths);
    if (text[0] != '/') {
        return problem_set(problem, "\"%s\" does not start with /; write a comma or space in a path as %%2C or %%20",
                           text);
    }
    return (size_t)snprintf(paths + strlen(paths), room, "%s ", text) < room ||
           problem_set(problem, "takes at most %d bytes in all", SETTINGS_TEXT_SIZE - 1);
}

static bool add_each(void *field, const struct setting *setting, const char *text, struct problem *problem,
                     bool (*add)(void *field, const struct setting *setting, const char *text, struct problem *problem))
{
    char items[strlen(text) + 1];
    memcpy(items, text, sizeof items);
    char *rest = NULL;
    for (char *item = strtok_r(items, ", ", &rest); item != NULL; item = strtok_r(NULL, ", ", &rest)) {
        if (!add(field, setting, item, problem)) {
            return false;
        }
    }
    return true;
}

static bool assign_field(void *field, const struct setting *setting, const char *text, struct problem *problem)
{
    switch (setting->type) {
    case SETTING_TEXT:
        return assign_text(field, setting, text, problem);
    case SETTING_BOOLEAN:
        return assign_boolean(field, text, problem);
    case SETTING_COUNT:
        return assign_quantity(field, setting, &COUNT, text, problem);
    case SETTING_SIZE:
        return assign_quantity(field, setting, &SIZE, text, problem);
    case SETTING_DURATION:
        return assign_quantity(field, setting, &DURATION, text, problem);
    case SETTING_ADDRESS:
        return assign_address(field, text, problem);
    case SETTING_ADDRESS_LIST:
        return add_address(field, text, problem);
    case SETTING_COUNT_LIST:
        return add_each(field, setting, text, problem, add_count);
    case SETTING_PATH_LIST:
        return add_each(field, setting, text, problem, add_path);
    }
    abort();
}

bool setting_assign(struct settings *settings, const struct setting *setting, const char *text, struct problem *problem)
{
    return assign_field((char *)settings + setting->offset, setting, text, problem) ||
           problem_prefix(problem, "%s", setting->key);
}

/* Zero for what is no list. */
static size_t list_size(const struct setting *setting)
{
    switch (setting->type) {
    case SETTING_ADDRESS_LIST:
        return sizeof(struct address_list);
    case SETTING_COUNT_LIST:
        return sizeof(struct settings_counts);
    case SETTING_PATH_LIST:
        return SETTINGS_TEXT_SIZE;
    default:
        return 0;
    }
}

bool setting_is_list(const struct setting *setting)
{
    return list_size(setting) > 0;
}

void setting_clear_list(struct settings *settings, const struct setting *setting)
{
    memset((char *)settings + setting->offset, 0, list_size(setting));
}
