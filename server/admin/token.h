/* The admin token. The supervisor keeps only its digest, and its children not even that. It is never logged. */
#ifndef SERVER_ADMIN_TOKEN_H
#define SERVER_ADMIN_TOKEN_H

#include "server/base/slice.h"
#include "settings/settings.h"

enum {
    TOKEN_SIZE = 512
};

/* First of all: wipes it from the environment, which the application will inherit, and keeps it for what follows. */
void token_take_from_environment(void);

/* For a client: from the environment, admin.token_file, or the file generated for the admin address. */
bool token_find(const struct settings *settings, char token[TOKEN_SIZE], struct problem *problem);

/* For the server: takes the token that was given, or else generates one for the address that was bound. */
bool token_establish(const struct settings *settings, const struct address *bound, struct problem *problem);

/* The generated file, or NULL if the token was given or could not be written. */
const char *token_generated_path(void);
void token_remove_generated(void);

bool token_matches(struct slice offered);
void token_forget(void);

#endif
