/* The OpenSSL module, its errors, and OpenSSL::Random. */
#include <openssl/err.h>
#include <openssl/objects.h>
#include <openssl/rand.h>

#include "vm/core/load/load.h"
#include "vm/ext/openssl/tls.h"

value openssl_module;
value openssl_error;
static value random_error;

/* Empties the queue into an Array. */
static value take_errors(void)
{
    value errors = array_new(0);
    const char *detail;
    int flags;
    for (unsigned long code; (code = ERR_get_error_all(NULL, NULL, NULL, &detail, &flags)) != 0;) {
        char text[256];
        ERR_error_string_n(code, text, sizeof text);
        bool has_detail = (flags & ERR_TXT_STRING) && *detail;
        array_push(errors, has_detail ? message_format("%s (%s)", text, detail) : string_from_text(text));
    }
    return errors;
}

void openssl_raise(value klass, const char *message)
{
    const char *detail;
    int flags = 0;
    unsigned long code = ERR_peek_last_error_data(&detail, &flags);
    const char *reason = code ? ERR_reason_error_string(code) : NULL;
    value text = message_format("%s%s%s", message ? message : "", message && reason ? ": " : "", reason ? reason : "");
    if (code && (flags & ERR_TXT_STRING) && *detail)
        text = message_format("%V (%s)", text, detail);
    if (string_length(text) == 0)
        text = string_from_text("OpenSSL refused the operation, and gave no reason");
    value exception = error_new(klass, text);
    field_set(exception, SYM("@errors"), take_errors());
    error_raise_exception(exception);
}

int openssl_length(value string)
{
    return convert_to_int(fixnum(string_length(string)));
}

value openssl_buffer(value length)
{
    int count = convert_to_int(length);
    if (count < 0)
        error_raise(error_argument, "negative string size (or size too big)");
    return string_new(NULL, count, ENCODING_BINARY);
}

static void collect_name(const OBJ_NAME *entry, void *names)
{
    sk_OPENSSL_CSTRING_push(names, entry->name);
}

value openssl_text(const char *text)
{
    return text ? string_new(text, (long)strlen(text), ENCODING_BINARY) : VALUE_NIL;
}

value openssl_algorithm_names(int type)
{
    OPENSSL_init_crypto(OPENSSL_INIT_ADD_ALL_CIPHERS | OPENSSL_INIT_ADD_ALL_DIGESTS, NULL);
    STACK_OF(OPENSSL_CSTRING) *collected = sk_OPENSSL_CSTRING_new_null();
    OBJ_NAME_do_all_sorted(type, collect_name, collected);
    value names = array_new(0);
    for (int index = 0; index < sk_OPENSSL_CSTRING_num(collected); index++)
        array_push(names, string_from_text(sk_OPENSSL_CSTRING_value(collected, index)));
    sk_OPENSSL_CSTRING_free(collected);
    return names;
}

static value openssl_fixed_length_secure_compare(value self, int argc, const value *argv)
{
    value left = convert_to_string(argv[0]);
    value right = convert_to_string(argv[1]);
    if (string_length(left) != string_length(right))
        error_raise(error_argument, "inputs must be of equal length");
    return boolean(CRYPTO_memcmp(string_bytes(left), string_bytes(right), string_length(left)) == 0);
}

static value openssl_fips_mode(value self, int argc, const value *argv)
{
    return boolean(EVP_default_properties_is_fips_enabled(NULL));
}

static value openssl_errors(value self, int argc, const value *argv)
{
    return take_errors();
}

static value random_bytes(value self, int argc, const value *argv)
{
    value bytes = openssl_buffer(argv[0]);
    openssl_check(RAND_bytes(openssl_bytes(bytes), openssl_length(bytes)), random_error, "RAND_bytes");
    return bytes;
}

static value random_seed(value self, int argc, const value *argv)
{
    value seed = convert_to_string(argv[0]);
    RAND_seed(string_bytes(seed), openssl_length(seed));
    return seed;
}

static value random_add(value self, int argc, const value *argv)
{
    double entropy = convert_to_double(argv[1]);
    value seed = convert_to_string(argv[0]);
    RAND_add(string_bytes(seed), openssl_length(seed), entropy);
    return self;
}

static value random_is_seeded(value self, int argc, const value *argv)
{
    return boolean(RAND_status());
}

static const struct builtin functions[] = {
    {"fixed_length_secure_compare", openssl_fixed_length_secure_compare, 2, 2, 0},
    {"fips_mode", openssl_fips_mode, 0, 0, 0},
    {"errors", openssl_errors, 0, 0, 0},
    {0},
};

static const struct builtin random_functions[] = {
    {"random_bytes", random_bytes, 1, 1, 0}, {"pseudo_bytes", random_bytes, 1, 1, 0}, {"seed", random_seed, 1, 1, 0},
    {"random_add", random_add, 2, 2, 0},     {"status?", random_is_seeded, 0, 0, 0},  {0},
};

static void define_text(const char *name, const char *text)
{
    constant_define(openssl_module, name, object_freeze(string_from_text(text)));
}

void openssl_initialize(void)
{
    feature_require(string_from_text("digest"));
    openssl_module = module_define(class_object, "OpenSSL");
    openssl_error = class_define(openssl_module, "OpenSSLError", error_standard);
    define_module_functions(openssl_module, functions);
    define_text("OPENSSL_VERSION", OPENSSL_VERSION_TEXT);
    define_text("OPENSSL_LIBRARY_VERSION", OpenSSL_version(OPENSSL_VERSION));
    constant_define(openssl_module, "OPENSSL_VERSION_NUMBER", fixnum(OPENSSL_VERSION_NUMBER));
    constant_define(openssl_module, "OPENSSL_FIPS", VALUE_TRUE);

    value random = module_define(openssl_module, "Random");
    random_error = class_define(random, "RandomError", openssl_error);
    define_module_functions(random, random_functions);

    openssl_cipher_initialize();
    openssl_digest_initialize();
    openssl_hmac_initialize();
    openssl_kdf_initialize();
    openssl_number_initialize();
    openssl_key_initialize();
    openssl_config_initialize();
    openssl_name_initialize();
    openssl_extension_initialize();
    openssl_certificate_initialize();
    openssl_crl_initialize();
    openssl_pkcs12_initialize();
    openssl_store_initialize();
    openssl_context_initialize();
    openssl_session_initialize();
    openssl_socket_initialize();
    openssl_constants_initialize();
    feature_require(string_from_text("openssl/native"));
}
