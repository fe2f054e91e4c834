/* Which sockets the child of the server's fork gives up. They are opened as a C library would open them. */
#include "server/base/descriptors.h"
#include "server/worker/open_files.h"
#include "server/worker/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

/* With the least backlog. Binding a Unix socket to no name gives it an abstract one. */
static int open_listener(int family)
{
    int listener = socket(family, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = (sa_family_t)family, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = family == AF_UNIX ? sizeof(sa_family_t) : sizeof address;
    assert_return_code(bind(listener, (struct sockaddr *)&address, length), errno);
    assert_return_code(listen(listener, 0), errno);
    return listener;
}

static int dial(int listener, int type)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    getsockname(listener, (struct sockaddr *)&address, &length);
    int client = socket(address.ss_family, type, 0);
    assert_true(connect(client, (struct sockaddr *)&address, length) == 0 || errno == EINPROGRESS);
    return client;
}

static bool holds_in_child(bool (*check)(int descriptor), int descriptor)
{
    pid_t child = fork();
    if (child == 0) {
        sockets_sever();
        open_files_unshare();
        _exit(check(descriptor) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}

static bool is_ended(int descriptor)
{
    char byte;
    return sockets_was_severed(descriptor) && recv(descriptor, &byte, 1, MSG_DONTWAIT) == 0 &&
           send(descriptor, "x", 1, MSG_NOSIGNAL) < 0 && errno == EPIPE;
}

static bool is_kept(int descriptor)
{
    return !sockets_was_severed(descriptor);
}

static void both_ends_of_a_connection_end_in_the_child_alone(void **state)
{
    const int families[] = {AF_INET, AF_UNIX};
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        int listener = open_listener(families[i]);
        int client = dial(listener, SOCK_STREAM);
        int accepted = accept(listener, NULL, NULL);
        char byte;
        assert_int_equal(write(accepted, "a", 1), 1);
        assert_true(holds_in_child(is_ended, client));
        assert_true(holds_in_child(is_ended, accepted));
        assert_true(holds_in_child(is_kept, listener));
        assert_int_equal(read(client, &byte, 1), 1);
        assert_int_equal(write(client, "b", 1), 1);
        assert_int_equal(read(accepted, &byte, 1), 1);
    }
}

static void a_socket_that_is_still_connecting_ends(void **state)
{
    int listener = open_listener(AF_INET);
    dial(listener, SOCK_STREAM);
    /* The backlog is full, so this one gets no answer. */
    assert_true(holds_in_child(is_ended, dial(listener, SOCK_STREAM | SOCK_NONBLOCK)));
}

static bool has_both_flags(int descriptor)
{
    return is_ended(descriptor) && fcntl(descriptor, F_GETFD) == FD_CLOEXEC && fcntl(descriptor, F_GETFL) & O_NONBLOCK;
}

static bool has_neither_flag(int descriptor)
{
    return is_ended(descriptor) && fcntl(descriptor, F_GETFD) == 0 && !(fcntl(descriptor, F_GETFL) & O_NONBLOCK);
}

static void the_flags_stay(void **state)
{
    assert_true(holds_in_child(has_neither_flag, dial(open_listener(AF_INET), SOCK_STREAM)));
    assert_true(
        holds_in_child(has_both_flags, dial(open_listener(AF_INET), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)));
}

static void pairs_datagrams_standard_streams_and_shared_sockets_stay(void **state)
{
    int pair[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    assert_true(holds_in_child(is_kept, pair[0]));
    assert_true(holds_in_child(is_kept, dial(open_listener(AF_INET), SOCK_DGRAM)));
    assert_true(holds_in_child(is_kept, socket(AF_INET, SOCK_STREAM, 0)));

    int shared = dial(open_listener(AF_INET), SOCK_STREAM);
    descriptor_set_mark(shared, DESCRIPTOR_SHARED);
    assert_true(holds_in_child(is_kept, dup(shared)));

    int journal = dial(open_listener(AF_UNIX), SOCK_STREAM);
    dup2(journal, STDIN_FILENO);
    assert_true(holds_in_child(is_kept, journal));
}

enum {
    TAG = 0xabcdef
};

static bool reports_the_end_once(int epoll)
{
    struct epoll_event event;
    return epoll_wait(epoll, &event, 1, 0) == 1 && event.events & EPOLLHUP && event.data.u64 == TAG &&
           epoll_wait(epoll, &event, 1, 0) == 0;
}

static void the_child_gets_an_epoll_instance_of_its_own(void **state)
{
    int listener = open_listener(AF_UNIX);
    int client = dial(listener, SOCK_STREAM);
    int epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.u64 = TAG};
    epoll_ctl(epoll, EPOLL_CTL_ADD, client, &event);
    assert_int_equal(write(accept(listener, NULL, NULL), "a", 1), 1);
    assert_true(holds_in_child(reports_the_end_once, epoll));
    assert_int_equal(epoll_wait(epoll, &event, 1, 0), 1);
    assert_int_equal(event.events, EPOLLIN);
}

static void clients_are_known_by_the_port_that_accepted_them(void **state)
{
    const int listeners[] = {open_listener(AF_INET), open_listener(AF_UNIX)};
    sockets_note_listeners(listeners, 2);
    for (size_t i = 0; i < 2; i++) {
        assert_false(sockets_is_on_our_port(dial(listeners[i], SOCK_STREAM)));
        assert_true(sockets_is_on_our_port(accept(listeners[i], NULL, NULL)));
        assert_true(sockets_is_on_our_port(listeners[i]));
    }
    assert_false(sockets_is_on_our_port(open_listener(AF_INET)));
    assert_false(sockets_is_on_our_port(open_listener(AF_UNIX)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ends_of_a_connection_end_in_the_child_alone),
        cmocka_unit_test(a_socket_that_is_still_connecting_ends),
        cmocka_unit_test(the_flags_stay),
        cmocka_unit_test(pairs_datagrams_standard_streams_and_shared_sockets_stay),
        cmocka_unit_test(the_child_gets_an_epoll_instance_of_its_own),
        cmocka_unit_test(clients_are_known_by_the_port_that_accepted_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
