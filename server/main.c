/* The `prong` command: reads the command line, and runs one command. */
#include "config.h"
#include "server/admin/client.h"
#include "server/admin/token.h"
#include "server/supervisor/supervisor.h"
#include "server/worker/mold.h"
#include "settings/settings.h"
#include "vm/vm.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2,
    OPTION_ADMIN = 256,
    OPTION_DAEMON,
    OPTION_PIDFILE,
    OPTION_LOG,
    OPTION_SET,
    OPTION_WORKER,
    OPTION_VALUES,
};

static const char USAGE[] =
    "Usage: prong COMMAND [OPTION...]\n"
    "\n"
    "Commands:\n"
    "  serve [config.ru]  Serve a Rack application\n"
    "  check [config.ru]  Validate the settings and load the application, without listening\n"
    "  stats              Print a running server's figures\n"
    "  top                Watch its workers\n"
    "  dump [FILE]        Save a worker's heap dump; with gzip if FILE ends in .gz\n"
    "  reload             Reload a running server, and wait for the outcome\n"
    "  refork             Fork its workers anew from a warm one, and wait for the outcome\n"
    "  stop               Stop a running server, and wait until it has drained\n"
    "  settings           Print the reference page of the settings\n"
    "\n"
    "Options:\n"
    "  -c, --config FILE      Read settings from a file\n"
    "  -b, --bind URL         tcp://HOST:PORT, ssl://HOST:PORT or unix://PATH; may be repeated\n"
    "  -w, --workers N        Worker processes\n"
    "  -t, --threads N        Requests that one worker runs at a time\n"
    "  -e, --environment ENV  RACK_ENV\n"
    "      --admin ADDRESS    HOST:PORT, ssl://HOST:PORT, unix://PATH or off\n"
    "      --daemon           Detach, and return once the server is ready; needs --log\n"
    "      --pidfile FILE     Write and lock a pid file\n"
    "      --log FILE         Log to a file\n"
    "      --set KEY=VALUE    Any setting\n"
    "      --worker N         For dump: the worker's index\n"
    "      --values           For dump: include the contents of strings\n"
    "  -h, --help             Print this\n"
    "  -v, --version          Print the version\n"
    "\n"
    "Settings, with their defaults. In the environment, a.b is PRONG_A_B.\n";

/* An option that is not handled by name below sets the setting that has its long name. */
static const struct option OPTIONS[] = {
    {"config", required_argument, NULL, 'c'},
    {"bind", required_argument, NULL, 'b'},
    {"workers", required_argument, NULL, 'w'},
    {"threads", required_argument, NULL, 't'},
    {"environment", required_argument, NULL, 'e'},
    {"admin", required_argument, NULL, OPTION_ADMIN},
    {"daemon", no_argument, NULL, OPTION_DAEMON},
    {"pidfile", required_argument, NULL, OPTION_PIDFILE},
    {"log", required_argument, NULL, OPTION_LOG},
    {"set", required_argument, NULL, OPTION_SET},
    {"worker", required_argument, NULL, OPTION_WORKER},
    {"values", no_argument, NULL, OPTION_VALUES},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

struct command_line {
    char *const *words; /* In the order in which they were typed. */
    struct settings_sources sources;
    struct settings_assignment *flags;
    bool detach;
    const char *dump_path;
    const char *dump_worker;
    bool dump_values;
};

static _Noreturn void refuse(const char *complaint, const char *subject)
{
    if (complaint != NULL) {
        fprintf(stderr, "prong: %s%s\n", complaint, subject);
    }
    fputs("Try `prong --help`.\n", stderr);
    exit(EXIT_USAGE);
}

static int fail(const struct problem *problem)
{
    fprintf(stderr, "prong: %s\n", problem->text);
    return EXIT_FAILURE;
}

static void add_flag(struct command_line *line, const char *key, const char *text)
{
    line->flags[line->sources.flag_count++] = (struct settings_assignment){key, text};
}

static void read_assignment(struct command_line *line, const char *assignment)
{
    const char *equals = strchr(assignment, '=');
    if (equals == NULL) {
        refuse("--set takes KEY=VALUE, not ", assignment);
    }
    add_flag(line, strndup(assignment, (size_t)(equals - assignment)), equals + 1);
}

static void read_option(struct command_line *line, int code)
{
    const struct option *option = OPTIONS;
    while (option->name != NULL && option->val != code) {
        option++;
    }
    if (option->name == NULL) {
        refuse(NULL, NULL);
    } else if (code == 'h') {
        fputs(USAGE, stdout);
        settings_print_help(stdout);
        exit(EXIT_SUCCESS);
    } else if (code == 'v') {
        puts("prong " PACKAGE_VERSION);
        exit(EXIT_SUCCESS);
    } else if (code == 'c') {
        line->sources.file = optarg;
    } else if (code == OPTION_DAEMON) {
        line->detach = true;
    } else if (code == OPTION_WORKER) {
        line->dump_worker = optarg;
    } else if (code == OPTION_VALUES) {
        line->dump_values = true;
    } else if (code == OPTION_SET) {
        read_assignment(line, optarg);
    } else {
        add_flag(line, option->name, optarg);
    }
}

static int serve(const struct command_line *line)
{
    char title[PATH_MAX] = "prong: supervisor (";
    for (char *const *word = line->words; *word != NULL; word++) {
        size_t length = strlen(title);
        snprintf(title + length, sizeof title - length, "%s%c", *word, word[1] != NULL ? ' ' : ')');
    }
    vm_set_title(title);
    return supervisor_run(&line->sources, line->detach);
}

static int check(const struct command_line *line)
{
    static struct release release;
    struct problem problem;
    token_forget();
    if (!release_resolve(&release, &line->sources, &problem)) {
        return fail(&problem);
    }
    mold_check(&release);
}

static int call_admin(const struct command_line *line, const char *method, const char *path)
{
    static struct settings settings;
    struct problem problem;
    bool succeeded =
        settings_load(&settings, &line->sources, &problem) && client_call(&settings, method, path, &problem);
    return succeeded ? EXIT_SUCCESS : fail(&problem);
}

static int stats(const struct command_line *line)
{
    return call_admin(line, "GET", "/stats");
}

static int top(const struct command_line *line)
{
    static struct settings settings;
    struct problem problem;
    bool succeeded = settings_load(&settings, &line->sources, &problem) && client_top(&settings, &problem);
    return succeeded ? EXIT_SUCCESS : fail(&problem);
}

static int dump(const struct command_line *line)
{
    static struct settings settings;
    struct problem problem;
    bool succeeded = settings_load(&settings, &line->sources, &problem) &&
                     client_dump(&settings, line->dump_path, line->dump_worker, line->dump_values, &problem);
    return succeeded ? EXIT_SUCCESS : fail(&problem);
}

static int reload(const struct command_line *line)
{
    return call_admin(line, "POST", "/reload");
}

static int refork(const struct command_line *line)
{
    return call_admin(line, "POST", "/refork");
}

static int stop(const struct command_line *line)
{
    return call_admin(line, "POST", "/stop");
}

static int print_settings(const struct command_line *line)
{
    settings_print_reference(stdout);
    return EXIT_SUCCESS;
}

static const struct command {
    const char *name;
    bool takes_rackup;
    int (*run)(const struct command_line *line);
} COMMANDS[] = {
    {"serve", true, serve},    {"check", true, check}, {"stats", false, stats},
    {"top", false, top},       {"dump", false, dump},  {"reload", false, reload},
    {"refork", false, refork}, {"stop", false, stop},  {"settings", false, print_settings},
};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++) {
        if (strcmp(COMMANDS[i].name, name) == 0) {
            return &COMMANDS[i];
        }
    }
    refuse("no such command: ", name);
}

/* Otherwise a socket could get the number of standard error, and receive the log. */
static void open_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) {
            exit(EXIT_FAILURE);
        }
    }
}

int main(int argc, char **argv)
{
    open_standard_descriptors();
    token_take_from_environment();
    vm_prepare_process(argc, argv);
    struct settings_assignment flags[argc + 1];
    char *words[argc + 1];
    memcpy(words, argv, sizeof words);
    struct command_line line = {.words = words, .sources.flags = flags, .flags = flags};
    int code;
    while ((code = getopt_long(argc, argv, "c:b:w:t:e:hv", OPTIONS, NULL)) != -1) {
        read_option(&line, code);
    }
    if (optind == argc) {
        refuse("a command is needed, such as: ", "prong serve config.ru");
    }
    const struct command *command = find_command(argv[optind++]);
    if (command->takes_rackup && optind < argc) {
        add_flag(&line, "rackup", argv[optind++]);
    }
    if (command->run == dump && optind < argc) {
        line.dump_path = argv[optind++];
    }
    if (command->run != dump && (line.dump_worker != NULL || line.dump_values)) {
        refuse("--worker and --values are only for: ", "prong dump");
    }
    if (optind < argc) {
        refuse("unexpected argument: ", argv[optind]);
    }
    return command->run(&line);
}
