/* Starting another program. vm/lib/core/process_command.rb works out what to run and how; this carries it out.
 *
 * The child is made by vfork, whose cost does not grow with the heap. It shares this memory until it has called
 * execve, so all that it needs is prepared first, and it makes only system calls. */
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "vm/core/io/io.h"
#include "vm/core/process/internal.h"
#include "vm/core/process/process.h"

enum {
    /* What a shell exits with when it cannot run a command. */
    EXIT_NOT_RUN = 127,
};

struct redirection {
    int target;
    int source; /* -1 closes the target. */
    int parked; /* A copy of the source that no redirection overwrites. */
};

struct limit {
    int resource;
    struct rlimit amounts;
};

struct launch {
    const char *program;
    char **arguments; /* With a free slot in front, for running a script through the shell. */
    char **environment;
    const char *directory;
    struct redirection *redirections;
    long redirection_count;
    int first_free_descriptor;
    struct limit *limits;
    long limit_count;
    /* These four are -1 when they are not to change. */
    long process_group;
    long mask;
    long user;
    long group;
    bool closes_others;
    bool is_missing; /* The program is a bare name that is not on the PATH. */
    int failure;
    const char *failed_path;
};

static char **text_list(value strings)
{
    long count = array_length(strings);
    size_t size = (count + 2) * sizeof(char *);
    for (long i = 0; i < count; i++)
        size += strlen(string_to_text(array_at(strings, i))) + 1;
    char **list = (char **)scratch_bytes(size) + 1;
    char *text = (char *)(list + count + 1);
    for (long i = 0; i < count; i++) {
        list[i] = text;
        text = stpcpy(text, string_to_text(array_at(strings, i))) + 1;
    }
    list[count] = NULL;
    return list;
}

static long number_or_none(value number)
{
    return is_nil(number) ? -1 : convert_to_long(number);
}

static void prepare_redirections(struct launch *launch, value sources_by_target)
{
    launch->redirections = scratch_bytes((hash_size(sources_by_target) + 1) * sizeof(struct redirection));
    launch->first_free_descriptor = STDERR_FILENO + 1;
    value target;
    value source;
    for (long cursor = 0; hash_next(sources_by_target, &cursor, &target, &source);) {
        struct redirection redirection = {convert_to_int(target), (int)number_or_none(source), -1};
        launch->redirections[launch->redirection_count++] = redirection;
        if (redirection.source >= 0 && redirection.target >= launch->first_free_descriptor)
            launch->first_free_descriptor = redirection.target + 1;
    }
}

static void prepare_limits(struct launch *launch, value limits)
{
    launch->limit_count = array_length(limits);
    launch->limits = scratch_bytes((launch->limit_count + 1) * sizeof(struct limit));
    for (long i = 0; i < launch->limit_count; i++) {
        value row = array_at(limits, i);
        struct rlimit amounts = {integer_low_bits(array_at(row, 1)), integer_low_bits(array_at(row, 2))};
        launch->limits[i] = (struct limit){convert_to_int(array_at(row, 0)), amounts};
    }
}

static struct launch prepare(value plan)
{
    value directory = io_option(plan, SYM("chdir"));
    value environment = io_option(plan, SYM("environment"));
    struct launch launch = {
        .program = string_to_text(io_option(plan, SYM("program"))),
        .arguments = text_list(io_option(plan, SYM("arguments"))),
        .directory = is_nil(directory) ? NULL : string_to_text(directory),
        .process_group = number_or_none(io_option(plan, SYM("pgroup"))),
        .mask = number_or_none(io_option(plan, SYM("umask"))),
        .user = number_or_none(io_option(plan, SYM("uid"))),
        .group = number_or_none(io_option(plan, SYM("gid"))),
        .is_missing = is_truthy(io_option(plan, SYM("missing"))),
        .closes_others = is_truthy(io_option(plan, SYM("close_others"))),
    };
    prepare_redirections(&launch, io_option(plan, SYM("redirections")));
    prepare_limits(&launch, io_option(plan, SYM("limits")));
    io_flush_all();
    launch.environment = is_nil(environment) ? environ : text_list(environment);
    return launch;
}

static bool redirect(struct launch *launch)
{
    struct redirection *end = launch->redirections + launch->redirection_count;
    if (launch->closes_others && close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC) < 0)
        return false;
    for (struct redirection *each = launch->redirections; each < end; each++) {
        if (each->source >= 0 &&
            (each->parked = fcntl(each->source, F_DUPFD_CLOEXEC, launch->first_free_descriptor)) < 0)
            return false;
    }
    for (struct redirection *each = launch->redirections; each < end; each++) {
        if (each->source < 0)
            fcntl(each->target, F_SETFD, FD_CLOEXEC);
        else if (dup2(each->parked, each->target) < 0)
            return false;
    }
    /* Programs expect their standard streams to block, and Ruby's pipes do not. */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) & ~O_NONBLOCK);
    return true;
}

static bool set_attributes(const struct launch *launch)
{
    if (launch->process_group >= 0 && setpgid(0, (pid_t)launch->process_group) < 0)
        return false;
    for (long i = 0; i < launch->limit_count; i++) {
        if (setrlimit(launch->limits[i].resource, &launch->limits[i].amounts) < 0)
            return false;
    }
    if (launch->mask >= 0)
        umask(launch->mask);
    /* The C library's setgid and setuid would also change the parent's threads. */
    return (launch->group < 0 || syscall(SYS_setgid, launch->group) == 0) &&
           (launch->user < 0 || syscall(SYS_setuid, launch->user) == 0);
}

/* Returns only on failure. */
static void become(struct launch *launch)
{
    launch->failed_path = launch->program;
    if (launch->is_missing) {
        errno = ENOENT;
    } else if (launch->directory && chdir(launch->directory) < 0) {
        launch->failed_path = launch->directory;
    } else if (redirect(launch) && set_attributes(launch)) {
        execve(launch->program, launch->arguments, launch->environment);
        if (errno == ENOEXEC) {
            launch->arguments[-1] = "sh";
            launch->arguments[0] = (char *)launch->program;
            execve("/bin/sh", launch->arguments - 1, launch->environment);
        }
    }
    launch->failure = errno;
}

/* A handler of the parent's must not run on the memory that the two share. */
static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) < 0 || action.sa_handler == SIG_DFL)
            continue;
        if (action.sa_handler != SIG_IGN || number == SIGPIPE)
            sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static __attribute__((noinline)) int start_child(struct launch *launch)
{
    int pid = vfork();
    if (pid != 0)
        return pid;
    reset_signals();
    become(launch);
    _exit(EXIT_NOT_RUN);
}

static value process_spawn(value self, int argc, const value *argv)
{
    struct launch launch = prepare(argv[0]);
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int pid = start_child(&launch);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    io_forget_behaviours();
    process_check(pid);
    if (!launch.failure)
        return fixnum(pid);
    process_wait(pid, 0);
    error_raise_errno(launch.failure, "%s", launch.failed_path);
}

static value process_exec(value self, int argc, const value *argv)
{
    struct launch launch = prepare(argv[0]);
    /* A failed exec cannot undo its redirections, so the usual reason for one is ruled out first. */
    if (!launch.directory && access(launch.program, X_OK) < 0)
        error_raise_errno(errno, "%s", launch.program);
    become(&launch);
    io_forget_behaviours();
    error_raise_errno(launch.failure, "%s", launch.failed_path);
}

static const struct builtin primitives[] = {
    {"process_spawn", process_spawn, 1, 1, 0},
    {"process_exec", process_exec, 1, 1, 0},
    {0},
};

void process_define_spawn(void)
{
    define_primitives(primitives);
}
