/* The names of hosts, services and interfaces. */
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netpacket/packet.h>
#include <pthread.h>

#include "vm/ext/socket/socket.h"

static value binary_string(const char *text)
{
    return string_new(text, (long)strlen(text), ENCODING_BINARY);
}

/* The C library's resolver has locks that a child of fork would find held for ever, so a fork waits for lookups. */
static pthread_rwlock_t lookups = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void before_fork(void)
{
    pthread_rwlock_wrlock(&lookups);
}

static void after_fork_in_parent(void)
{
    pthread_rwlock_unlock(&lookups);
}

static void after_fork_in_child(void)
{
    lookups = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

static const char *text_or_null(value string)
{
    return is_nil(string) ? NULL : string_to_text(string_copy(convert_to_string(string)));
}

struct forward_lookup {
    const char *host;
    const char *service;
    struct addrinfo hints;
    struct addrinfo *results;
    int failure;
};

static void run_forward_lookup(void *data)
{
    struct forward_lookup *lookup = data;
    pthread_rwlock_rdlock(&lookups);
    lookup->failure = getaddrinfo(lookup->host, lookup->service, &lookup->hints, &lookup->results);
    pthread_rwlock_unlock(&lookups);
}

/* resolve(host, service, family, type, protocol, flags): an EAI_ code, or rows of [address, family, type, protocol,
 * canonical name]. */
static value socket_resolve(value self, int argc, const value *argv)
{
    struct forward_lookup lookup = {.host = text_or_null(argv[0]), .service = text_or_null(argv[1])};
    lookup.hints = (struct addrinfo){.ai_family = convert_to_int(argv[2]),
                                     .ai_socktype = convert_to_int(argv[3]),
                                     .ai_protocol = convert_to_int(argv[4]),
                                     .ai_flags = convert_to_int(argv[5])};
    if (lookup.hints.ai_flags & AI_NUMERICHOST)
        run_forward_lookup(&lookup);
    else
        thread_without_gvl_uninterrupted(run_forward_lookup, &lookup);
    if (lookup.failure)
        return fixnum(lookup.failure);
    value rows = array_new(0);
    for (struct addrinfo *each = lookup.results; each; each = each->ai_next) {
        value name = each->ai_canonname ? object_freeze(binary_string(each->ai_canonname)) : VALUE_NIL;
        array_push(rows, ARRAY(socket_bytes(each->ai_addr, each->ai_addrlen), fixnum(each->ai_family),
                               fixnum(each->ai_socktype), fixnum(each->ai_protocol), name));
    }
    freeaddrinfo(lookup.results);
    return rows;
}

struct reverse_lookup {
    struct sockaddr_storage address;
    socklen_t length;
    int flags;
    int failure;
    char host[NI_MAXHOST];
    char service[NI_MAXSERV];
};

static void run_reverse_lookup(void *data)
{
    struct reverse_lookup *lookup = data;
    pthread_rwlock_rdlock(&lookups);
    lookup->failure = getnameinfo((void *)&lookup->address, lookup->length, lookup->host, sizeof lookup->host,
                                  lookup->service, sizeof lookup->service, lookup->flags);
    pthread_rwlock_unlock(&lookups);
}

/* describe(address, flags): an EAI_ code, or [host, service]. */
static value socket_describe(value self, int argc, const value *argv)
{
    struct reverse_lookup lookup = {.flags = convert_to_int(argv[1])};
    value address = convert_to_string(argv[0]);
    if ((size_t)string_length(address) > sizeof lookup.address)
        error_raise(error_type, "sockaddr length too big");
    lookup.length = string_length(address);
    memcpy(&lookup.address, string_bytes(address), lookup.length);
    if (lookup.flags & NI_NUMERICHOST)
        run_reverse_lookup(&lookup);
    else
        thread_without_gvl_uninterrupted(run_reverse_lookup, &lookup);
    return lookup.failure ? fixnum(lookup.failure) : ARRAY(binary_string(lookup.host), binary_string(lookup.service));
}

static value socket_lookup_error(value self, int argc, const value *argv)
{
    return string_from_text(gai_strerror(convert_to_int(argv[0])));
}

static value socket_host_name(value self, int argc, const value *argv)
{
    char name[HOST_NAME_MAX + 1];
    if (gethostname(name, sizeof name) < 0)
        error_raise_errno(errno, "gethostname(3)");
    return binary_string(name);
}

static value socket_service_port(value self, int argc, const value *argv)
{
    struct servent *entry = getservbyname(string_to_text(argv[0]), string_to_text(argv[1]));
    return entry ? fixnum(ntohs(entry->s_port)) : VALUE_NIL;
}

static value socket_service_name(value self, int argc, const value *argv)
{
    struct servent *entry = getservbyport(htons(convert_to_int(argv[0])), string_to_text(argv[1]));
    return entry ? binary_string(entry->s_name) : VALUE_NIL;
}

static value interface_address(const struct sockaddr *address)
{
    if (!address)
        return VALUE_NIL;
    size_t length = address->sa_family == AF_INET     ? sizeof(struct sockaddr_in)
                    : address->sa_family == AF_INET6  ? sizeof(struct sockaddr_in6)
                    : address->sa_family == AF_PACKET ? sizeof(struct sockaddr_ll)
                                                      : sizeof address->sa_family;
    return socket_bytes(address, length);
}

/* Rows of [name, index, flags, address, mask, broadcast or destination address]. */
static value socket_interfaces(value self, int argc, const value *argv)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) < 0)
        error_raise_errno(errno, "getifaddrs");
    value rows = array_new(0);
    for (struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        array_push(rows, ARRAY(binary_string(each->ifa_name), fixnum(if_nametoindex(each->ifa_name)),
                               fixnum(each->ifa_flags), interface_address(each->ifa_addr),
                               interface_address(each->ifa_netmask), interface_address(each->ifa_broadaddr)));
    }
    freeifaddrs(interfaces);
    return rows;
}

static const struct builtin functions[] = {
    {"resolve", socket_resolve, 6, 6, 0},           {"describe", socket_describe, 2, 2, 0},
    {"lookup_error", socket_lookup_error, 1, 1, 0}, {"host_name", socket_host_name, 0, 0, 0},
    {"service_port", socket_service_port, 2, 2, 0}, {"service_name", socket_service_name, 2, 2, 0},
    {"interfaces", socket_interfaces, 0, 0, 0},     {0},
};

void socket_define_names(value native)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    define_singleton_methods(native, functions);
}
