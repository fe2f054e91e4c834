#include "server/admin/token.h"

#include "server/http/syntax.h"
#include "server/log/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static const char VARIABLE[] = "PRONG_ADMIN_TOKEN";

enum {
    GENERATED_BYTES = 32,
    BYTE_ORDER_MARK_SIZE = 3,
};

/* A generated token goes to the first of these that can be written. A container's user often has no home. */
enum place {
    PLACE_OWN,
    PLACE_TEMPORARY,
};

static unsigned char digest[SHA256_DIGEST_LENGTH];
static char from_environment[TOKEN_SIZE];
static char generated_path[PATH_MAX];

static const char *variable(const char *name)
{
    const char *text = getenv(name);
    return text != NULL && *text != '\0' ? text : NULL;
}

static bool accept_token(char token[TOKEN_SIZE], struct slice text, const char *source, struct problem *problem)
{
    if (text.length > BYTE_ORDER_MARK_SIZE && memcmp(text.bytes, "\uFEFF", BYTE_ORDER_MARK_SIZE) == 0) {
        slice_take(&text, BYTE_ORDER_MARK_SIZE);
    }
    while (text.length > 0 && strchr(" \t\r\n", text.bytes[text.length - 1]) != NULL) {
        text.length--;
    }
    if (text.length == 0 || text.length >= TOKEN_SIZE - 1 || !http_is_all(text, HTTP_TARGET)) {
        return problem_set(problem, "%s must hold one word of 1 to %d bytes", source, TOKEN_SIZE - 2);
    }
    memmove(token, text.bytes, text.length);
    token[text.length] = '\0';
    return true;
}

/* Not through stdio, whose freed buffer would keep a copy for the application to inherit. */
static bool read_file(char token[TOKEN_SIZE], const char *path, struct problem *problem)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file >= 0 ? read(file, token, TOKEN_SIZE) : -1;
    if (length < 0) {
        problem_set(problem, "cannot read the token from %s: %s", path, strerror(errno));
    }
    close(file);
    return length >= 0 && accept_token(token, (struct slice){token, (size_t)length}, path, problem);
}

/* Returns whether it is in the temporary folder, which all users share. */
static bool name_folder(char folder[PATH_MAX / 2], enum place place)
{
    const char *runtime = variable("RUNTIME_DIRECTORY");
    const char *home = variable("HOME");
    const char *temporary = variable("TMPDIR");
    const struct passwd *account = runtime == NULL && home == NULL ? getpwuid(getuid()) : NULL;
    if (place == PLACE_TEMPORARY || (runtime == NULL && home == NULL && account == NULL)) {
        snprintf(folder, PATH_MAX / 2, "%s/prong-%u", temporary != NULL ? temporary : P_tmpdir, geteuid());
        return true;
    }
    if (runtime != NULL) {
        /* systemd joins several with colons. */
        snprintf(folder, PATH_MAX / 2, "%.*s", (int)strcspn(runtime, ":"), runtime);
    } else {
        snprintf(folder, PATH_MAX / 2, "%s/.local/state/prong", home != NULL ? home : account->pw_dir);
    }
    return false;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool is_ours_alone(const char *folder)
{
    struct stat status;
    if (lstat(folder, &status) != 0) {
        return false;
    }
    errno = EPERM;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/* Two applications may both call their socket admin.sock. */
static unsigned hash_place(const char *socket)
{
    char path[PATH_MAX];
    const char *place = realpath(socket, path) != NULL ? path : socket;
    return (unsigned)crc32(0, (const unsigned char *)place, (unsigned)strlen(place));
}

static bool locate(char path[PATH_MAX], enum place place, const struct address *address, bool creates)
{
    char folder[PATH_MAX / 2];
    bool is_shared = name_folder(folder, place);
    if (address->kind == ADDRESS_UNIX) {
        snprintf(path, PATH_MAX, "%s/admin-%s-%08x.token", folder, basename(address->name), hash_place(address->name));
    } else {
        snprintf(path, PATH_MAX, "%s/admin-%u.token", folder, address->port);
    }
    if (creates) {
        make_folders(path);
    }
    return !is_shared || is_ours_alone(folder);
}

bool token_find(const struct settings *settings, char token[TOKEN_SIZE], struct problem *problem)
{
    char path[PATH_MAX];
    if (from_environment[0] != '\0') {
        return accept_token(token, slice_of(from_environment), "$PRONG_ADMIN_TOKEN", problem);
    }
    if (settings->admin_token_file[0] != '\0') {
        return read_file(token, settings->admin_token_file, problem);
    }
    problem_set(problem, "there is no token to be found; set $%s or admin.token_file", VARIABLE);
    struct problem ignored;
    return (locate(path, PLACE_OWN, &settings->admin, false) && read_file(token, path, problem)) ||
           (locate(path, PLACE_TEMPORARY, &settings->admin, false) && read_file(token, path, &ignored));
}

static bool store(const char *token, enum place place, const struct address *address)
{
    if (!locate(generated_path, place, address, true)) {
        return false;
    }
    /* Always a new file, so that neither a link nor an old file's mode can expose it. */
    unlink(generated_path);
    int file = open(generated_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) {
        return false;
    }
    bool written = write(file, token, strlen(token)) == (ssize_t)strlen(token);
    close(file);
    if (!written) {
        unlink(generated_path);
    }
    return written;
}

static bool generate(char token[TOKEN_SIZE], const struct address *address, struct problem *problem)
{
    unsigned char random[GENERATED_BYTES];
    if (getentropy(random, sizeof random) != 0) {
        return problem_set(problem, "cannot generate a token: %s", strerror(errno));
    }
    OPENSSL_buf2hexstr_ex(token, TOKEN_SIZE, NULL, random, sizeof random, '\0');
    explicit_bzero(random, sizeof random);
    if (!store(token, PLACE_OWN, address) && !store(token, PLACE_TEMPORARY, address)) {
        log_line("cannot write the admin token to %s: %s; what needs it is refused, unless $%s or admin.token_file "
                 "gives one",
                 generated_path, strerror(errno), VARIABLE);
        generated_path[0] = '\0';
    }
    return true;
}

bool token_establish(const struct settings *settings, const struct address *bound, struct problem *problem)
{
    char token[TOKEN_SIZE];
    bool given = from_environment[0] != '\0' || settings->admin_token_file[0] != '\0';
    bool established = given ? token_find(settings, token, problem) : generate(token, bound, problem);
    if (established && SHA256((const unsigned char *)token, strlen(token), digest) == NULL) {
        established = problem_set(problem, "OpenSSL cannot compute SHA-256");
    }
    explicit_bzero(token, sizeof token);
    explicit_bzero(from_environment, sizeof from_environment);
    return established;
}

void token_take_from_environment(void)
{
    char *given = getenv(VARIABLE);
    if (given != NULL) {
        strncpy(from_environment, given, TOKEN_SIZE - 1);
        /* Unsetting alone would leave it in /proc/self/environ. */
        explicit_bzero(given, strlen(given));
        unsetenv(VARIABLE);
    }
}

const char *token_generated_path(void)
{
    return generated_path[0] != '\0' ? generated_path : NULL;
}

void token_remove_generated(void)
{
    if (token_generated_path() != NULL) {
        unlink(generated_path);
    }
}

/* Comparing digests takes the same time whatever the guess, and whatever its length. */
bool token_matches(struct slice offered)
{
    unsigned char candidate[SHA256_DIGEST_LENGTH];
    return SHA256((const unsigned char *)offered.bytes, offered.length, candidate) != NULL &&
           CRYPTO_memcmp(candidate, digest, sizeof digest) == 0;
}

void token_forget(void)
{
    explicit_bzero(digest, sizeof digest);
    explicit_bzero(from_environment, sizeof from_environment);
}
