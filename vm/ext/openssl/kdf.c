/* OpenSSL::KDF. Key derivation is slow by design, so it runs without the GVL, on frozen copies of its inputs. */
#include <openssl/core_names.h>
#include <openssl/kdf.h>

#include "vm/core/array/array.h"
#include "vm/core/string/string.h"
#include "vm/ext/openssl/openssl.h"

struct derivation {
    const char *algorithm;
    const OSSL_PARAM *parameters;
    unsigned char *output;
    size_t length;
    bool succeeded;
};

static value kdf_error;

static void run(void *data)
{
    struct derivation *derivation = data;
    EVP_KDF *algorithm = EVP_KDF_fetch(NULL, derivation->algorithm, NULL);
    EVP_KDF_CTX *context = EVP_KDF_CTX_new(algorithm);
    derivation->succeeded = EVP_KDF_derive(context, derivation->output, derivation->length, derivation->parameters) > 0;
    EVP_KDF_CTX_free(context);
    EVP_KDF_free(algorithm);
}

/* `label` names the operation in an error, as the gem does. */
static value derive(const char *algorithm, const char *label, const OSSL_PARAM *parameters, value length)
{
    value key = openssl_buffer(length);
    if (string_length(key) == 0)
        return key;
    struct derivation derivation = {algorithm, parameters, openssl_bytes(key), string_length(key), false};
    thread_without_gvl_uninterrupted(run, &derivation);
    openssl_check(derivation.succeeded, kdf_error, label);
    return key;
}

static void require_keywords(int argc, const value *argv, int count, const value *names, value *results)
{
    value keywords = keywords_take(&argc, argv);
    arguments_check_count(argc, 1, 1);
    keywords_extract(keywords, count, names, results);
    value missing = array_new(0);
    for (int index = 0; index < count; index++) {
        if (is_undefined(results[index]))
            array_push(missing, symbol_inspect(names[index]));
    }
    if (array_length(missing) > 0)
        error_raise(error_argument, "missing keyword%s: %V", array_length(missing) > 1 ? "s" : "",
                    array_join(missing, string_from_text(", ")));
}

static OSSL_PARAM bytes_parameter(const char *name, value string)
{
    string = string_frozen(convert_to_string(string));
    return OSSL_PARAM_construct_octet_string(name, string_bytes(string), string_length(string));
}

static OSSL_PARAM digest_parameter(value digest)
{
    char *name = (char *)EVP_MD_get0_name(openssl_digest_algorithm(digest));
    return OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, name, 0);
}

static value kdf_pbkdf2_hmac(value self, int argc, const value *argv)
{
    value given[4];
    require_keywords(argc, argv, 4, (value[]){SYM("salt"), SYM("iterations"), SYM("length"), SYM("hash")}, given);
    int iterations = convert_to_int(given[1]);
    if (iterations < 0)
        iterations = 0;
    OSSL_PARAM parameters[] = {
        bytes_parameter(OSSL_KDF_PARAM_PASSWORD, argv[0]),
        bytes_parameter(OSSL_KDF_PARAM_SALT, given[0]),
        OSSL_PARAM_construct_int(OSSL_KDF_PARAM_ITER, &iterations),
        digest_parameter(given[3]),
        OSSL_PARAM_END,
    };
    return derive(OSSL_KDF_NAME_PBKDF2, "PKCS5_PBKDF2_HMAC", parameters, given[2]);
}

static value kdf_scrypt(value self, int argc, const value *argv)
{
    value given[5];
    require_keywords(argc, argv, 5, (value[]){SYM("salt"), SYM("N"), SYM("r"), SYM("p"), SYM("length")}, given);
    long costs[] = {convert_to_long(given[1]), convert_to_long(given[2]), convert_to_long(given[3]), LONG_MAX};
    OSSL_PARAM parameters[] = {
        bytes_parameter(OSSL_KDF_PARAM_PASSWORD, argv[0]),
        bytes_parameter(OSSL_KDF_PARAM_SALT, given[0]),
        OSSL_PARAM_construct_long(OSSL_KDF_PARAM_SCRYPT_N, &costs[0]),
        OSSL_PARAM_construct_long(OSSL_KDF_PARAM_SCRYPT_R, &costs[1]),
        OSSL_PARAM_construct_long(OSSL_KDF_PARAM_SCRYPT_P, &costs[2]),
        OSSL_PARAM_construct_long(OSSL_KDF_PARAM_SCRYPT_MAXMEM, &costs[3]),
        OSSL_PARAM_END,
    };
    return derive(OSSL_KDF_NAME_SCRYPT, "EVP_PBE_scrypt", parameters, given[4]);
}

static value kdf_hkdf(value self, int argc, const value *argv)
{
    value given[4];
    require_keywords(argc, argv, 4, (value[]){SYM("salt"), SYM("info"), SYM("length"), SYM("hash")}, given);
    OSSL_PARAM parameters[] = {
        bytes_parameter(OSSL_KDF_PARAM_KEY, argv[0]),
        bytes_parameter(OSSL_KDF_PARAM_SALT, given[0]),
        bytes_parameter(OSSL_KDF_PARAM_INFO, given[1]),
        digest_parameter(given[3]),
        OSSL_PARAM_END,
    };
    return derive(OSSL_KDF_NAME_HKDF, "EVP_PKEY_derive", parameters, given[2]);
}

static const struct builtin functions[] = {
    {"pbkdf2_hmac", kdf_pbkdf2_hmac, 0, 2, 0},
    {"scrypt", kdf_scrypt, 0, 2, 0},
    {"hkdf", kdf_hkdf, 0, 2, 0},
    {0},
};

void openssl_kdf_initialize(void)
{
    value kdf = module_define(openssl_module, "KDF");
    kdf_error = class_define(kdf, "KDFError", openssl_error);
    define_module_functions(kdf, functions);
}
