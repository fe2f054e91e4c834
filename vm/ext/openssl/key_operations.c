/* Signing, verifying, encrypting and deriving with an OpenSSL::PKey. */
#include "vm/ext/openssl/key.h"

static value optional(int argc, const value *argv, int index)
{
    return index < argc ? argv[index] : VALUE_NIL;
}

/* Room for any result of the key's. */
static value result_buffer(EVP_PKEY *key)
{
    int size = EVP_PKEY_get_size(key);
    openssl_check(size, openssl_key.error, "this key has no such operation");
    return string_new(NULL, size, ENCODING_BINARY);
}

static value finish(value result, size_t length, bool succeeded)
{
    openssl_check(succeeded, openssl_key.error, NULL);
    string_set_length(result, (long)length);
    return result;
}

static value verdict(int status)
{
    openssl_check(status >= 0, openssl_key.error, NULL);
    ERR_clear_error();
    return boolean(status == 1);
}

/* NULL on failure. */
static EVP_MD_CTX *begin_digest(__typeof__(EVP_DigestSignInit) *start, EVP_PKEY *key, const EVP_MD *digest,
                                value options)
{
    EVP_PKEY_CTX *settings;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    if (context && start(context, &settings, digest, NULL, key) > 0 && openssl_key_configure(settings, options)) {
        /* Spares the copy of the context that would let it go on afterwards. */
        EVP_MD_CTX_set_flags(context, EVP_MD_CTX_FLAG_FINALISE);
        return context;
    }
    EVP_MD_CTX_free(context);
    return NULL;
}

static value key_sign(value self, int argc, const value *argv)
{
    EVP_PKEY *key = openssl_pointer(self, &openssl_key);
    if (call_if_responds(self, SYM("private?"), ARGUMENTS()) == VALUE_FALSE)
        error_raise(error_argument, "private key is needed");
    const EVP_MD *digest = openssl_key_digest(argv[0]);
    value options = openssl_key_options(optional(argc, argv, 2));
    value data = convert_to_string(argv[1]);
    EVP_MD_CTX *context = begin_digest(EVP_DigestSignInit, key, digest, options);
    size_t length = 0;
    bool done = context && EVP_DigestSign(context, NULL, &length, openssl_bytes(data), string_length(data)) > 0;
    value result = string_new(NULL, done ? (long)length : 0, ENCODING_BINARY);
    done =
        done && EVP_DigestSign(context, openssl_bytes(result), &length, openssl_bytes(data), string_length(data)) > 0;
    EVP_MD_CTX_free(context);
    return finish(result, length, done);
}

static value key_verify(value self, int argc, const value *argv)
{
    EVP_PKEY *key = openssl_pointer(self, &openssl_key);
    const EVP_MD *digest = openssl_key_digest(argv[0]);
    value options = openssl_key_options(optional(argc, argv, 3));
    value signature = convert_to_string(argv[1]);
    value data = convert_to_string(argv[2]);
    EVP_MD_CTX *context = begin_digest(EVP_DigestVerifyInit, key, digest, options);
    int status = context ? EVP_DigestVerify(context, openssl_bytes(signature), string_length(signature),
                                            openssl_bytes(data), string_length(data))
                         : -1;
    EVP_MD_CTX_free(context);
    return verdict(status);
}

/* NULL on failure. */
static EVP_PKEY_CTX *begin(int (*start)(EVP_PKEY_CTX *context), EVP_PKEY *key, const EVP_MD *digest, value options)
{
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(NULL, key, NULL);
    if (context && start(context) > 0 && (!digest || EVP_PKEY_CTX_set_signature_md(context, digest) > 0) &&
        openssl_key_configure(context, options))
        return context;
    EVP_PKEY_CTX_free(context);
    return NULL;
}

struct transformation {
    int (*start)(EVP_PKEY_CTX *context);
    __typeof__(EVP_PKEY_sign) *run;
};

/* The arguments are the input and the options. */
static value transform(value self, struct transformation how, const EVP_MD *digest, int argc, const value *argv)
{
    EVP_PKEY *key = openssl_pointer(self, &openssl_key);
    value options = openssl_key_options(optional(argc, argv, 1));
    value data = convert_to_string(argv[0]);
    EVP_PKEY_CTX *context = begin(how.start, key, digest, options);
    size_t length = 0;
    bool done = context && how.run(context, NULL, &length, openssl_bytes(data), string_length(data)) > 0;
    value result = string_new(NULL, done ? (long)length : 0, ENCODING_BINARY);
    done = done && how.run(context, openssl_bytes(result), &length, openssl_bytes(data), string_length(data)) > 0;
    EVP_PKEY_CTX_free(context);
    return finish(result, length, done);
}

static value key_sign_raw(value self, int argc, const value *argv)
{
    struct transformation how = {EVP_PKEY_sign_init, EVP_PKEY_sign};
    return transform(self, how, openssl_key_digest(argv[0]), argc - 1, argv + 1);
}

static value key_verify_recover(value self, int argc, const value *argv)
{
    struct transformation how = {EVP_PKEY_verify_recover_init, EVP_PKEY_verify_recover};
    return transform(self, how, openssl_key_digest(argv[0]), argc - 1, argv + 1);
}

static value key_encrypt(value self, int argc, const value *argv)
{
    return transform(self, (struct transformation){EVP_PKEY_encrypt_init, EVP_PKEY_encrypt}, NULL, argc, argv);
}

static value key_decrypt(value self, int argc, const value *argv)
{
    return transform(self, (struct transformation){EVP_PKEY_decrypt_init, EVP_PKEY_decrypt}, NULL, argc, argv);
}

static value key_verify_raw(value self, int argc, const value *argv)
{
    EVP_PKEY *key = openssl_pointer(self, &openssl_key);
    const EVP_MD *digest = openssl_key_digest(argv[0]);
    value options = openssl_key_options(optional(argc, argv, 3));
    value signature = convert_to_string(argv[1]);
    value data = convert_to_string(argv[2]);
    EVP_PKEY_CTX *context = begin(EVP_PKEY_verify_init, key, digest, options);
    int status = context ? EVP_PKEY_verify(context, openssl_bytes(signature), string_length(signature),
                                           openssl_bytes(data), string_length(data))
                         : -1;
    EVP_PKEY_CTX_free(context);
    return verdict(status);
}

static value key_derive(value self, int argc, const value *argv)
{
    EVP_PKEY *key = openssl_pointer(self, &openssl_key);
    EVP_PKEY *peer = openssl_pointer(argv[0], &openssl_key);
    value result = result_buffer(key);
    size_t length = string_length(result);
    EVP_PKEY_CTX *context = begin(EVP_PKEY_derive_init, key, NULL, array_new(0));
    bool done = context && EVP_PKEY_derive_set_peer(context, peer) > 0 &&
                EVP_PKEY_derive(context, openssl_bytes(result), &length) > 0;
    EVP_PKEY_CTX_free(context);
    return finish(result, length, done);
}

static const struct builtin methods[] = {
    {"sign", key_sign, 2, 3, 0},
    {"verify", key_verify, 3, 4, 0},
    {"sign_raw", key_sign_raw, 2, 3, 0},
    {"verify_raw", key_verify_raw, 3, 4, 0},
    {"verify_recover", key_verify_recover, 2, 3, 0},
    {"encrypt", key_encrypt, 1, 2, 0},
    {"decrypt", key_decrypt, 1, 2, 0},
    {"derive", key_derive, 1, 1, 0},
    {0},
};

void openssl_key_define_operations(void)
{
    define_methods(openssl_key.klass, methods);
}
