/* The settings: their sources, their errors, and the pages made from their table. */
#include "settings/processors.h"
#include "settings/settings.h"

#include <ftw.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

#define FLAGS(...) \
    (const struct settings_assignment[]){__VA_ARGS__}, \
        sizeof((struct settings_assignment[]){__VA_ARGS__}) / sizeof(struct settings_assignment)

static const uint64_t SECOND = 1000000000;

static char folder[] = "/tmp/prong-settings-XXXXXX";
static struct settings settings;
static struct problem problem;

static const char *path_of(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static const char *write_file(const char *name, const char *text)
{
    /* Some file systems wait for the disk when a file is truncated and written again. */
    remove(path_of(name));
    FILE *file = fopen(path_of(name), "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return path_of(name);
}

static char *read_file(const char *path)
{
    static char text[32768];
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

static bool load(const char *text, const struct settings_assignment *flags, size_t count)
{
    struct settings_sources sources = {text != NULL ? write_file("prong.conf", text) : NULL, flags, count};
    return settings_load(&settings, &sources, &problem);
}

static void expect_problem(bool loaded, const char *part)
{
    assert_false(loaded);
    if (strstr(problem.text, part) == NULL) {
        fail_msg("\"%s\" does not say \"%s\"", problem.text, part);
    }
}

static void has_safe_defaults(void **state)
{
    assert_true(load(NULL, NULL, 0));
    assert_int_equal(settings.bind.count, 1);
    assert_string_equal(settings.bind.items[0].name, "127.0.0.1");
    assert_string_equal(settings.admin.name, "127.0.0.1");
    assert_string_equal(settings.environment, "production");
    assert_int_equal(settings.workers, processors_usable());
    assert_int_equal(settings.limit.head, 112 * 1024);
    assert_int_equal(settings.timeout.keep_alive, 95 * SECOND);
}

static void each_source_beats_the_one_before(void **state)
{
    setenv("RAILS_MAX_THREADS", "5", true);
    setenv("WEB_CONCURRENCY", "auto", true);
    setenv("RACK_ENV", "", true);
    setenv("PORT", "8000", true);
    assert_true(load(NULL, NULL, 0));
    assert_int_equal(settings.threads, 5);
    assert_string_equal(settings.bind.items[0].name, "*");
    assert_int_equal(settings.bind.items[0].port, 8000);

    const char *file = "threads = 6\nbind = {\"tcp://[::1]:1\", unix:///a}\n";
    assert_true(load(file, NULL, 0));
    assert_int_equal(settings.threads, 6);
    assert_int_equal(settings.bind.count, 2);
    assert_string_equal(settings.bind.items[0].name, "::1");
    assert_string_equal(settings.bind.items[1].name, "/a");

    setenv("PRONG_THREADS", "7", true);
    setenv("PRONG_BIND", "a:1, b:2,c:3", true);
    assert_true(load(file, NULL, 0));
    assert_int_equal(settings.threads, 7);
    assert_int_equal(settings.bind.count, 3);

    assert_true(load(file, FLAGS({"threads", "8"}, {"bind", "d:4"}, {"bind", "e:5"})));
    assert_int_equal(settings.threads, 8);
    assert_int_equal(settings.bind.count, 2);
    assert_int_equal(settings.bind.items[0].port, 4);
}

static void names_the_environment_as_puma_does(void **state)
{
    const char *variables[] = {"RAILS_ENV", "RACK_ENV", "APP_ENV"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        setenv(variables[i], variables[i], true);
        assert_true(load(NULL, NULL, 0));
        assert_string_equal(settings.environment, variables[i]);
    }
    assert_true(load("environment = staging", NULL, 0));
    assert_string_equal(settings.environment, "staging");
}

static void the_runtime_reads_only_its_own_settings(void **state)
{
    struct settings_runtime runtime;
    setenv("PORT", "none", true);
    setenv("WEB_CONCURRENCY", "0", true);
    setenv("PRONG_THREADS", "many", true);
    setenv("RUBY_THREAD_TIMESLICE", "10", true);
    setenv("PRONG_GVL_TICK", "1ms", true);
    assert_true(settings_load_runtime(&runtime, &problem));
    assert_int_equal(runtime.gvl_quantum, SECOND / 100);
    assert_int_equal(runtime.gvl_tick, SECOND / 1000);
    assert_int_equal(runtime.gc_pause_target, SECOND / 2000);
    setenv("PRONG_GC_PAUSE_TARGET", "0", true);
    expect_problem(settings_load_runtime(&runtime, &problem), "$PRONG_GC_PAUSE_TARGET");
}

static void reads_files_as_people_save_them(void **state)
{
    assert_true(load("\xEF\xBB\xBF# It's a comment\r\n\tlimit.body\t=\t1.5GiB # more\r\nlog = \"a #b\"\r\n"
                     "limit.target = '2 KiB'\r\ntimeout.head=250ms\r\ntimeout.drain = 2",
                     NULL, 0));
    assert_int_equal(settings.limit.body, 3ULL << 29);
    assert_int_equal(settings.limit.target, 2048);
    assert_string_equal(settings.log, "a #b");
    assert_int_equal(settings.timeout.head, SECOND / 4);
    assert_int_equal(settings.timeout.drain, 2 * SECOND);

    assert_true(load("# old\rthreads = 7\renvironment =\xC2\xA0staging\r", NULL, 0));
    assert_int_equal(settings.threads, 7);
    assert_string_equal(settings.environment, "staging");

    const char *lists[] = {"warmup = {/a, \"/b?c=d\"}\nrefork_after =\n  {50, 100}\n",
                           "warmup = \"/a,/b?c=d\"\nrefork_after = \"50, 100\"\n"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        assert_true(load(lists[i], NULL, 0));
        assert_string_equal(settings.warmup, "/a /b?c=d ");
        assert_int_equal(settings.refork_after.count, 2);
        assert_int_equal(settings.refork_after.items[1], 100);
    }
}

static void names_the_source_of_an_error(void **state)
{
    expect_problem(load("# one\n# two\nthreads = 2 # three\nthreds = 3\n", NULL, 0),
                   "prong.conf:4: no such option 'threds'");
    expect_problem(load("# one\r\n\r\nlimit.body = 1GB\r\n", NULL, 0),
                   "prong.conf:3: limit.body: \"1GB\" is not a size");
    expect_problem(load("threads 3\n", NULL, 0), "prong.conf:1: ");
    expect_problem(load("\nlog = # later\r\nthreads = 3\n", NULL, 0), "prong.conf:2: no value");
    expect_problem(load("refork_after = 50,100\n", NULL, 0), "needs quotes");
    expect_problem(load("refork_after = {50, 0}\n", NULL, 0), "prong.conf:1: refork_after: 0 is less than 1");
    expect_problem(load("warmup = up\n", NULL, 0), "prong.conf:1: warmup: \"up\" does not start with /");
    expect_problem(load(NULL, FLAGS({"nope", "1"})), "no such setting \"nope\"");
    expect_problem(settings_load(&settings, &(struct settings_sources){.file = folder}, &problem), "Is a directory");
    setenv("PRONG_TIMEOUT_HEAD", "soon", true);
    expect_problem(load(NULL, NULL, 0), "$PRONG_TIMEOUT_HEAD: timeout.head: \"soon\" is not a duration");
}

static void refuses_a_file_that_would_be_misread(void **state)
{
    static const char *const CASES[][2] = {
        {"/* old\nthreads = 5\n", ":1: this `/*` starts a comment that is not closed"},
        {"\n/* one\nthreads = 5\n/* two */\n", ":2: this `/*`"},
        {"warmup = /*\nthreads = 5\n", ":1: this `/*`"},
        {"threads = 5\n\"\nworkers = 2\n", ":2: this quote is not closed"},
        {"log = 'a\nthreads = 5\nuser = b'\n", ":1: this quote is not closed"},
        {"warmup = {/a/*, /b}\n", ":1: a value that holds `*` or `+` needs quotes"},
        {"log = a+\n", ":1: a value that holds"},
        {"log = \"${UNSET}/a\"\n", ":1: $UNSET is not set"},
        {"log = ${A\nthreads = 5\nwarmup = {/a}\n", ":1: this `${` is not closed"},
        {"log = \"a\\0b\"\n", ":1: between double quotes, write a backslash twice"},
        {"environment = staging;\n", ":1: a `;`"},
        {"environment = \u201Cstaging\u201D\n", ":1: write quotes as"},
        {"log = //a\nthreads = 5\n", ":1: no value"},
        {"bind = a:1\nbind = b:2\n", ":2: bind is set twice"},
        {"bind = {}\n", "bind: needs at least one address"},
        {"/* it's\n two lines */ // and\nthreds = 5\n", ":3: no such option"},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        expect_problem(load(CASES[i][0], NULL, 0), CASES[i][1]);
    }
}

static void reads_comments_variables_and_quotes(void **state)
{
    setenv("FOLDER", "/logs", true);
    assert_true(load("/* it's off:\nthreads = 9 */ threads\u200B= 5 // it's on\nlog = \"${FOLDER}/* \\\\\u00A0;\"\n"
                     "user = ${UNSET:-web}\nbind = tcp://a:1\nbind += \"*:2\"\nwarmup = {/a, /* b */ /c}\n",
                     NULL, 0));
    assert_int_equal(settings.threads, 5);
    assert_string_equal(settings.log, "/logs/* \\\u00A0;");
    assert_string_equal(settings.user, "web");
    assert_int_equal(settings.bind.count, 2);
    assert_string_equal(settings.warmup, "/a /c ");
}

static void no_text_drops_the_lines_after_it(void **state)
{
    static const char *const PIECES[] = {
        "/*", "*/", "//", "#",      "\"",     "'",  "${", "}", "{",  "\\", "\n", "\r", " ",   "log",
        "=",  "/a", "*",  "log = ", "warmup", "+=", ",",  "(", ":-", "$",  "/",  "\f", "A:-b"};
    unsigned seed = 1;
    int accepted = 0;
    for (int round = 0; round < 2000; round++) {
        char text[256];
        char *end = text;
        for (int count = 1 + rand_r(&seed) % 7; count > 0; count--) {
            end = stpcpy(end, PIECES[(size_t)rand_r(&seed) % (sizeof PIECES / sizeof *PIECES)]);
        }
        stpcpy(end, "\nthreads = 5\n");
        if (load(text, NULL, 0) && ++accepted && settings.threads != 5) {
            fail_msg("the last line was dropped from: %s", text);
        }
    }
    assert_true(accepted > 200);
}

static void refuses_bad_values(void **state)
{
    static const struct settings_assignment BAD[] = {
        {"threads", "0"},
        {"workers", "513"},
        {"workers", "-1"},
        {"workers", "1.5"},
        {"workers", ""},
        {"workers", "1e2"},
        {"timeout.head", "0"},
        {"limit.body", "99999999999TiB"},
        {"bind", "9292"},
        {"bind", "h:65536"},
        {"bind", "::1:80"},
        {"bind", "unix://"},
        {"bind", "ftp://h:443"},
        {"bind", "off"},
        {"bind", "h:"},
        {"admin.allow_plain", "maybe"},
        {"environment", ""},
        {"bind", "unix://a?umask=117"},
        {"bind", "unix://a?umask=08"},
        {"bind", "unix://a?mode=1777"},
        {"bind", "unix://a?umsak=0"},
        {"bind", "h:1?umask=0"},
        {"bind", "h:1?backlog=0"},
        {"bind", "unix://@a"},
    };
    for (size_t i = 0; i < sizeof BAD / sizeof *BAD; i++) {
        expect_problem(load(NULL, &BAD[i], 1), BAD[i].key);
    }
}

static void keeps_the_admin_port_on_loopback_unless_told(void **state)
{
    expect_problem(load(NULL, FLAGS({"admin", "0.0.0.0:9293"})), "admin.allow_plain");
    expect_problem(load(NULL, FLAGS({"admin", "127.0.0.1.example.org:9293"})), "admin.allow_plain");
    assert_true(load(NULL, FLAGS({"admin", "ssl://0.0.0.0:9293"})));
    expect_problem(load(NULL, FLAGS({"bind", "ssl://h:443?key=k&cert=c"})), "tls.certificate");
    assert_true(load(NULL, FLAGS({"admin", "0.0.0.0:9293"}, {"admin.allow_plain", "true"})));
    assert_true(load(NULL, FLAGS({"admin", "[::1]:9293"})));
    assert_true(load(NULL, FLAGS({"admin", "off"})));
    assert_int_equal(settings.admin.kind, ADDRESS_OFF);
}

static void takes_the_tightest_cgroup_quota(void **state)
{
    char membership[PATH_MAX];
    mkdir(path_of("pod"), 0700);
    mkdir(path_of("pod/app"), 0700);
    mkdir(path_of("cpu,cpuacct"), 0700);
    snprintf(membership, sizeof membership, "%s", write_file("cgroup", "0::/pod/app\n"));
    write_file("pod/app/cpu.max", "max 100000\n");
    assert_int_equal(processors_quota(membership, folder), UINT_MAX);
    write_file("pod/cpu.max", "150000 100000\n");
    assert_int_equal(processors_quota(membership, folder), 2);
    write_file("cpu.max", "50000 100000\n");
    assert_int_equal(processors_quota(membership, folder), 1);

    write_file("cgroup", "5:memory:/x\n4:cpu,cpuacct:/docker/abc\n");
    write_file("cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
    write_file("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    assert_int_equal(processors_quota(membership, folder), 3);
}

static void the_example_file_shows_the_defaults(void **state)
{
    static struct settings defaults;
    assert_true(load(NULL, NULL, 0));
    defaults = settings;
    char *text = read_file("conf/prong.conf");
    for (char *line = strstr(text, "\n# "); line != NULL; line = strstr(line + 1, "\n# ")) {
        line[1] = line[3] >= 'a' && line[3] <= 'z' ? ' ' : '#';
    }
    assert_true(load(text, NULL, 0));
    assert_memory_equal(&settings, &defaults, sizeof settings);
}

static void the_reference_page_is_current(void **state)
{
    char *page = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&page, &length);
    settings_print_reference(stream);
    fclose(stream);
    if (strcmp(page, read_file("docs/settings.md")) != 0) {
        fail_msg("%s", "run `build/prong settings > docs/settings.md`");
    }
    free(page);
}

static int clear_environment(void **state)
{
    return clearenv();
}

static int make_folder(void **state)
{
    return mkdtemp(folder) != NULL ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    return remove(path);
}

static int remove_folder(void **state)
{
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(has_safe_defaults, clear_environment),
        cmocka_unit_test_setup(each_source_beats_the_one_before, clear_environment),
        cmocka_unit_test_setup(names_the_environment_as_puma_does, clear_environment),
        cmocka_unit_test_setup(the_runtime_reads_only_its_own_settings, clear_environment),
        cmocka_unit_test_setup(reads_files_as_people_save_them, clear_environment),
        cmocka_unit_test_setup(names_the_source_of_an_error, clear_environment),
        cmocka_unit_test_setup(refuses_a_file_that_would_be_misread, clear_environment),
        cmocka_unit_test_setup(reads_comments_variables_and_quotes, clear_environment),
        cmocka_unit_test_setup(no_text_drops_the_lines_after_it, clear_environment),
        cmocka_unit_test_setup(refuses_bad_values, clear_environment),
        cmocka_unit_test_setup(keeps_the_admin_port_on_loopback_unless_told, clear_environment),
        cmocka_unit_test(takes_the_tightest_cgroup_quota),
        cmocka_unit_test_setup(the_example_file_shows_the_defaults, clear_environment),
        cmocka_unit_test(the_reference_page_is_current),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
