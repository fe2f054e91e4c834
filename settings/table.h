/* The table of settings, and what its readers share. Private to settings/ and its tests. */
#ifndef SETTINGS_TABLE_H
#define SETTINGS_TABLE_H

#include "settings/settings.h"

enum setting_type {
    SETTING_TEXT,
    SETTING_BOOLEAN,
    SETTING_COUNT,
    SETTING_SIZE,
    SETTING_DURATION,
    SETTING_ADDRESS,
    SETTING_ADDRESS_LIST,
    SETTING_COUNT_LIST,
    SETTING_PATH_LIST,
};

struct setting {
    const char *key;
    enum setting_type type;
    size_t offset;
    const char *initial; /* The default, as an operator would write it. NULL leaves the field zero. */
    const char *meaning;
    uint64_t least;
    uint64_t most;            /* Zero for no bound of its own. */
    const char *choices[2];   /* If set, the only texts allowed. */
    const char *conventional; /* A variable that other servers read, and that replaces the default. */
    const char *computed;     /* Describes a default that settings.c works out. */
};

/* Ends with a row whose key is NULL. */
extern const struct setting settings_table[];

const struct setting *setting_find(const char *key);

bool setting_is_list(const struct setting *setting);

/* A list gains an item; any other setting is replaced. */
bool setting_assign(struct settings *settings, const struct setting *setting, const char *text,
                    struct problem *problem);
void setting_clear_list(struct settings *settings, const struct setting *setting);

bool settings_read_file(struct settings *settings, const char *path, struct problem *problem);

#endif
