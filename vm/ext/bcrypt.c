/* The native half of the bcrypt gem, over libxcrypt. */
#include <crypt.h>

#include "vm/core/runtime.h"

struct hashing {
    const char *secret;
    const char *setting;
    struct crypt_data *state;
    const char *result;
};

/* libxcrypt knows other methods, which the gem must not fall into. */
static bool names_bcrypt(const char *setting)
{
    return strncmp(setting, "$2", 2) == 0;
}

static value text_or_nil(const char *text)
{
    return text ? string_new(text, (long)strlen(text), ENCODING_BINARY) : VALUE_NIL;
}

static value engine_salt(value self, int argc, const value *argv)
{
    unsigned long cost = convert_to_long(argv[1]);
    const char *prefix = string_to_text(argv[0]);
    value random = convert_to_string(argv[2]);
    int length = convert_to_int(fixnum(string_length(random)));
    char salt[CRYPT_GENSALT_OUTPUT_SIZE];
    if (!names_bcrypt(prefix))
        return VALUE_NIL;
    return text_or_nil(crypt_gensalt_rn(prefix, cost, string_bytes(random), length, salt, sizeof salt));
}

static void run_hashing(void *data)
{
    struct hashing *hashing = data;
    hashing->result = crypt_rn(hashing->secret, hashing->setting, hashing->state, sizeof *hashing->state);
}

static value engine_crypt(value self, int argc, const value *argv)
{
    if (is_nil(argv[0]) || is_nil(argv[1]))
        return VALUE_NIL;
    /* Frozen copies, because other threads run meanwhile. */
    struct hashing hashing = {
        .secret = string_to_text(string_frozen(convert_to_string(argv[0]))),
        .setting = string_to_text(string_frozen(convert_to_string(argv[1]))),
        .state = memset(scratch_bytes(sizeof(struct crypt_data)), 0, sizeof(struct crypt_data)),
    };
    if (!names_bcrypt(hashing.setting))
        return VALUE_NIL;
    thread_without_gvl_uninterrupted(run_hashing, &hashing);
    return text_or_nil(hashing.result);
}

static const struct builtin functions[] = {
    {"__bc_salt", engine_salt, 3, 3, 0},
    {"__bc_crypt", engine_crypt, 2, 2, 0},
    {0},
};

void bcrypt_initialize(void)
{
    define_singleton_methods(class_define(module_define(class_object, "BCrypt"), "Engine", class_object), functions);
}
