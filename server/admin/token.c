#include "server/admin/token.h"

#include "server/http/syntax.h"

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

static const char VARIABLE[] = "PRONG_ADMIN_TOKEN";

enum {
    GENERATED_BYTES = 32
};

static unsigned char digest[SHA256_DIGEST_LENGTH];
static char generated_path[PATH_MAX];

static const char *variable(const char *name)
{
    const char *text = getenv(name);
    return text != NULL && *text != '\0' ? text : NULL;
}

static bool accept_token(char token[TOKEN_SIZE], struct slice text, const char *source, struct problem *problem)
{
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

static bool locate(char path[PATH_MAX], const struct address *address, struct problem *problem)
{
    const char *runtime = variable("RUNTIME_DIRECTORY");
    const char *home = variable("HOME");
    const struct passwd *account = runtime == NULL && home == NULL ? getpwuid(getuid()) : NULL;
    int length;
    if (runtime != NULL) {
        /* systemd joins several with colons. */
        length = snprintf(path, PATH_MAX / 2, "%.*s", (int)strcspn(runtime, ":"), runtime);
    } else if (home != NULL || account != NULL) {
        length = snprintf(path, PATH_MAX / 2, "%s/.local/state/prong", home != NULL ? home : account->pw_dir);
    } else {
        return problem_set(problem, "there is no home folder for the token; set $%s or admin.token_file", VARIABLE);
    }
    if (length >= PATH_MAX / 2) {
        return problem_set(problem, "the name of the token's folder is too long");
    }
    if (address->kind == ADDRESS_UNIX) {
        snprintf(path + length, PATH_MAX / 2, "/admin-%s.token", basename(address->name));
    } else {
        snprintf(path + length, PATH_MAX / 2, "/admin-%u.token", address->port);
    }
    return true;
}

bool token_find(const struct settings *settings, char token[TOKEN_SIZE], struct problem *problem)
{
    char path[PATH_MAX];
    const char *given = variable(VARIABLE);
    if (given != NULL) {
        return accept_token(token, slice_of(given), "$PRONG_ADMIN_TOKEN", problem);
    }
    if (settings->admin_token_file[0] != '\0') {
        return read_file(token, settings->admin_token_file, problem);
    }
    return locate(path, &settings->admin, problem) && read_file(token, path, problem);
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool generate(char token[TOKEN_SIZE], const struct address *address, struct problem *problem)
{
    unsigned char random[GENERATED_BYTES];
    if (getentropy(random, sizeof random) != 0) {
        return problem_set(problem, "cannot generate a token: %s", strerror(errno));
    }
    OPENSSL_buf2hexstr_ex(token, TOKEN_SIZE, NULL, random, sizeof random, '\0');
    explicit_bzero(random, sizeof random);
    if (!locate(generated_path, address, problem)) {
        return false;
    }
    make_folders(generated_path);
    /* Always a new file, so that neither a link nor an old file's mode can expose it. */
    unlink(generated_path);
    int file = open(generated_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = file >= 0 && write(file, token, strlen(token)) == (ssize_t)strlen(token);
    if (!written) {
        problem_set(problem, "cannot write the token to %s: %s; set $%s or admin.token_file, or use --admin off",
                    generated_path, strerror(errno), VARIABLE);
    }
    close(file);
    return written;
}

bool token_establish(const struct settings *settings, const struct address *bound, struct problem *problem)
{
    char token[TOKEN_SIZE];
    bool given = variable(VARIABLE) != NULL || settings->admin_token_file[0] != '\0';
    bool established = given ? token_find(settings, token, problem) : generate(token, bound, problem);
    if (established && SHA256((const unsigned char *)token, strlen(token), digest) == NULL) {
        established = problem_set(problem, "OpenSSL cannot compute SHA-256");
    }
    explicit_bzero(token, sizeof token);
    return established;
}

void token_scrub_environment(void)
{
    char *given = getenv(VARIABLE);
    if (given != NULL) {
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
}
