/* Where a port listens, as the operator wrote it. Names are resolved later, by whoever binds or connects. */
#ifndef SETTINGS_ADDRESS_H
#define SETTINGS_ADDRESS_H

#include "settings/problem.h"

#include <stdint.h>

enum {
    ADDRESS_NAME_SIZE = 256,
    ADDRESS_TEXT_SIZE = ADDRESS_NAME_SIZE + 32,
    ADDRESS_LIST_SIZE = 16,
};

enum address_kind {
    ADDRESS_OFF,
    ADDRESS_TCP,
    ADDRESS_UNIX,
};

struct address {
    enum address_kind kind;
    bool is_tls;
    uint16_t port;
    bool has_mode;
    uint16_t mode;                /* Of a socket's file. */
    int backlog;                  /* 0 for the most that the kernel allows. */
    char name[ADDRESS_NAME_SIZE]; /* A host without brackets, "*" for all addresses, or a socket's path. */
};

struct address_list {
    unsigned count;
    struct address items[ADDRESS_LIST_SIZE];
};

/* Reads `tcp://HOST:PORT`, `ssl://HOST:PORT`, `HOST:PORT` or `unix://PATH`, with Puma's parameters after `?`. */
bool address_parse(struct address *address, const char *text, struct problem *problem);

bool address_equals(const struct address *one, const struct address *other);
bool address_lists_equal(const struct address_list *one, const struct address_list *other);

/* Writes the URL that a client would use. */
const char *address_format(const struct address *address, char text[ADDRESS_TEXT_SIZE]);

/* Whether a host, without brackets or port, can only mean this machine. */
bool address_host_is_loopback(const char *host);

#endif
