#include "settings/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool parse_path(struct address *address, const char *path, struct problem *problem)
{
    const size_t longest = sizeof((struct sockaddr_un){0}).sun_path - 1;
    if (*path == '\0' || strlen(path) > longest) {
        return problem_set(problem, "a socket's path has 1 to %zu bytes", longest);
    }
    if (*path == '@') {
        return problem_set(problem, "abstract sockets are not supported; for a file of that name, write unix://./%s",
                           path);
    }
    address->kind = ADDRESS_UNIX;
    snprintf(address->name, sizeof address->name, "%s", path);
    return true;
}

static bool parse_host_and_port(struct address *address, const char *text, struct problem *problem)
{
    const char *colon = strrchr(text, ':');
    if (colon == NULL || colon == text) {
        return problem_set(problem, "\"%s\" is not HOST:PORT", text);
    }
    size_t digits = strspn(colon + 1, "0123456789");
    unsigned long port = strtoul(colon + 1, NULL, 10);
    if (digits == 0 || colon[1 + digits] != '\0' || port > UINT16_MAX) {
        return problem_set(problem, "\"%s\" is not a port from 0 to 65535", colon + 1);
    }
    size_t length = (size_t)(colon - text);
    if (text[0] == '[' && colon[-1] == ']') {
        text++;
        length -= 2;
    } else if (memchr(text, ':', length) != NULL) {
        return problem_set(problem, "an IPv6 address goes in brackets, as in [::1]:9292");
    }
    if (length == 0 || length >= sizeof address->name) {
        return problem_set(problem, "a host has 1 to %zu bytes", sizeof address->name - 1);
    }
    address->kind = ADDRESS_TCP;
    address->port = (uint16_t)port;
    memcpy(address->name, text, length);
    return true;
}

static bool parse_place(struct address *address, const char *text, struct problem *problem)
{
    const char *rest = after_prefix(text, "unix://");
    if (rest != NULL) {
        return parse_path(address, rest, problem);
    }
    address->is_tls = after_prefix(text, "ssl://") != NULL;
    rest = after_prefix(text, address->is_tls ? "ssl://" : "tcp://");
    if (rest == NULL && strstr(text, "://") != NULL) {
        return problem_set(problem, "\"%s\" is not supported: use tcp://HOST:PORT, ssl://HOST:PORT or unix://PATH",
                           text);
    }
    return parse_host_and_port(address, rest != NULL ? rest : text, problem);
}

static bool read_number(const char *text, int base, long most, long *number)
{
    char *end;
    *number = strtol(text, &end, base);
    return isdigit((unsigned char)*text) && *end == '\0' && *number <= most;
}

static bool parse_parameter(struct address *address, const char *parameter, struct problem *problem)
{
    const char *mask = address->kind == ADDRESS_UNIX ? after_prefix(parameter, "umask=") : NULL;
    const char *mode = address->kind == ADDRESS_UNIX ? after_prefix(parameter, "mode=") : NULL;
    const char *backlog = after_prefix(parameter, "backlog=");
    long number;
    if (mask != NULL || mode != NULL) {
        /* Puma reads a umask without the zero as decimal, which is hardly ever what was meant. */
        if (!read_number(mask != NULL ? mask : mode, 8, ACCESSPERMS, &number) || (mask != NULL && *mask != '0')) {
            return problem_set(problem, "%s: write an octal number, as in umask=0117 or mode=0660", parameter);
        }
        if (mode != NULL || !address->has_mode) {
            address->mode = (uint16_t)(mode != NULL ? number : ACCESSPERMS & ~number);
        }
        address->has_mode = true;
    } else if (backlog != NULL) {
        if (!read_number(backlog, 10, INT_MAX, &number) || number == 0) {
            return problem_set(problem, "%s: write a whole number above 0", parameter);
        }
        address->backlog = (int)number;
    } else if (strcmp(parameter, "low_latency") != 0 && strcmp(parameter, "low_latency=true") != 0) {
        return problem_set(problem, "\"%.*s\" is not supported: an address takes backlog, and unix:// umask or mode%s",
                           (int)strcspn(parameter, "="), parameter,
                           address->is_tls ? "; set tls.certificate and tls.key" : "");
    }
    return true;
}

bool address_parse(struct address *address, const char *text, struct problem *problem)
{
    memset(address, 0, sizeof *address);
    char copy[2 * ADDRESS_TEXT_SIZE];
    if ((size_t)snprintf(copy, sizeof copy, "%s", text) >= sizeof copy) {
        return problem_set(problem, "an address has at most %zu bytes", sizeof copy - 1);
    }
    char *parameters = copy;
    if (!parse_place(address, strsep(&parameters, "?"), problem)) {
        return false;
    }
    while (parameters != NULL) {
        if (!parse_parameter(address, strsep(&parameters, "&"), problem)) {
            return false;
        }
    }
    return true;
}

bool address_equals(const struct address *one, const struct address *other)
{
    return one->kind == other->kind && one->is_tls == other->is_tls && one->port == other->port &&
           one->has_mode == other->has_mode && one->mode == other->mode && one->backlog == other->backlog &&
           strcmp(one->name, other->name) == 0;
}

bool address_lists_equal(const struct address_list *one, const struct address_list *other)
{
    bool is_equal = one->count == other->count;
    for (unsigned i = 0; i < one->count && is_equal; i++) {
        is_equal = address_equals(&one->items[i], &other->items[i]);
    }
    return is_equal;
}

const char *address_format(const struct address *address, char text[ADDRESS_TEXT_SIZE])
{
    const char *scheme = address->is_tls ? "https" : "http";
    if (address->kind == ADDRESS_UNIX) {
        snprintf(text, ADDRESS_TEXT_SIZE, "unix://%s", address->name);
    } else if (strchr(address->name, ':') != NULL) {
        snprintf(text, ADDRESS_TEXT_SIZE, "%s://[%s]:%u", scheme, address->name, address->port);
    } else {
        const char *host = strcmp(address->name, "*") == 0 ? "0.0.0.0" : address->name;
        snprintf(text, ADDRESS_TEXT_SIZE, "%s://%s:%u", scheme, host, address->port);
    }
    return text;
}

bool address_host_is_loopback(const char *host)
{
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, host, &four) == 1) {
        return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    }
    if (inet_pton(AF_INET6, host, &six) == 1) {
        return IN6_IS_ADDR_LOOPBACK(&six);
    }
    return strcasecmp(host, "localhost") == 0;
}
