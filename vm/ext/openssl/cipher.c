/* OpenSSL::Cipher. */
#include <openssl/objects.h>

#include "vm/ext/openssl/openssl.h"

struct cipher {
    struct native native;
    EVP_CIPHER_CTX *context;
    bool ready;
    bool has_key;
    int iv_length;
    int tag_length; /* 0 until it is chosen. */
};

enum {
    DEFAULT_TAG_LENGTH = 16,
    KEEP_DIRECTION = -1,
};

static value cipher_error;
static value tag_error;

static void cleanup(void *native)
{
    EVP_CIPHER_CTX_free(((struct cipher *)native)->context);
}

static const struct native_type cipher_type = {.name = "OpenSSL::Cipher", .cleanup = cleanup};

static value allocate(value klass)
{
    struct cipher *cipher = native_new(klass, &cipher_type, sizeof *cipher);
    cipher->context = EVP_CIPHER_CTX_new();
    openssl_check(cipher->context != NULL, cipher_error, "EVP_CIPHER_CTX_new");
    return (value)cipher;
}

static struct cipher *cipher_of(value object)
{
    struct cipher *cipher = native_get(object, &cipher_type);
    if (!cipher->ready)
        error_raise(error_runtime, "Cipher not initialized!");
    return cipher;
}

static bool is_authenticated(const struct cipher *cipher)
{
    return EVP_CIPHER_get_flags(EVP_CIPHER_CTX_get0_cipher(cipher->context)) & EVP_CIPH_FLAG_AEAD_CIPHER;
}

static struct cipher *authenticated_cipher_of(value object)
{
    if (!is_authenticated(cipher_of(object)))
        error_raise(cipher_error, "AEAD not supported by this cipher");
    return cipher_of(object);
}

static value cipher_initialize(value self, int argc, const value *argv)
{
    const char *name = string_to_text(argv[0]);
    struct cipher *cipher = native_get(self, &cipher_type);
    if (cipher->ready)
        error_raise(error_runtime, "Cipher already initialized!");
    const EVP_CIPHER *legacy = EVP_get_cipherbyname(name);
    EVP_CIPHER *algorithm = EVP_CIPHER_fetch(NULL, legacy ? EVP_CIPHER_get0_name(legacy) : name, NULL);
    if (!algorithm)
        openssl_raise(cipher_error, string_to_text(message_format("unsupported cipher algorithm: %s", name)));
    cipher->ready = EVP_CipherInit_ex2(cipher->context, algorithm, NULL, NULL, KEEP_DIRECTION, NULL) > 0;
    cipher->iv_length = EVP_CIPHER_get_iv_length(algorithm);
    EVP_CIPHER_free(algorithm);
    openssl_check(cipher->ready, cipher_error, "EVP_CipherInit_ex");
    return self;
}

static value cipher_initialize_copy(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    struct cipher *cipher = native_get(self, &cipher_type);
    struct cipher *source = cipher_of(argv[0]);
    if (cipher == source)
        return self;
    cipher->ready = EVP_CIPHER_CTX_copy(cipher->context, source->context) > 0;
    openssl_check(cipher->ready, cipher_error, "EVP_CIPHER_CTX_copy");
    cipher->has_key = source->has_key;
    cipher->iv_length = source->iv_length;
    cipher->tag_length = source->tag_length;
    return self;
}

static void configure(struct cipher *cipher, const unsigned char *key, const unsigned char *iv, int direction)
{
    openssl_check(EVP_CipherInit_ex2(cipher->context, NULL, key, iv, direction, NULL), cipher_error, NULL);
}

static value choose_direction(value self, int direction)
{
    configure(cipher_of(self), NULL, NULL, direction);
    cipher_of(self)->has_key = false;
    return self;
}

static value cipher_encrypt(value self, int argc, const value *argv)
{
    return choose_direction(self, 1);
}

static value cipher_decrypt(value self, int argc, const value *argv)
{
    return choose_direction(self, 0);
}

static value cipher_reset(value self, int argc, const value *argv)
{
    configure(cipher_of(self), NULL, NULL, KEEP_DIRECTION);
    return self;
}

static value cipher_set_key(value self, int argc, const value *argv)
{
    value key = convert_to_string(argv[0]);
    struct cipher *cipher = cipher_of(self);
    if (string_length(key) != EVP_CIPHER_CTX_get_key_length(cipher->context))
        error_raise(error_argument, "key must be %d bytes", EVP_CIPHER_CTX_get_key_length(cipher->context));
    configure(cipher, openssl_bytes(key), NULL, KEEP_DIRECTION);
    cipher->has_key = true;
    return key;
}

static value cipher_set_iv(value self, int argc, const value *argv)
{
    value iv = convert_to_string(argv[0]);
    struct cipher *cipher = cipher_of(self);
    if (string_length(iv) != cipher->iv_length)
        error_raise(error_argument, "iv must be %d bytes", cipher->iv_length);
    configure(cipher, NULL, openssl_bytes(iv), KEEP_DIRECTION);
    return iv;
}

static value cipher_derive_key_and_iv(value self, int argc, const value *argv)
{
    const int default_iterations = 2048;
    const EVP_MD *digest = openssl_digest_algorithm(argc > 3 && !is_nil(argv[3]) ? argv[3] : string_from_text("MD5"));
    int iterations = argc > 2 && !is_nil(argv[2]) ? convert_to_int(argv[2]) : default_iterations;
    value password = convert_to_string(argv[0]);
    value salt = argc > 1 && !is_nil(argv[1]) ? convert_to_string(argv[1]) : VALUE_NIL;
    if (!is_nil(salt) && string_length(salt) != PKCS5_SALT_LEN)
        error_raise(cipher_error, "salt must be an 8-octet string");
    if (iterations <= 0)
        error_raise(error_argument, "iterations must be a positive integer");
    struct cipher *cipher = cipher_of(self);
    const EVP_CIPHER *algorithm = EVP_CIPHER_CTX_get0_cipher(cipher->context);
    if (cipher->iv_length != EVP_CIPHER_get_iv_length(algorithm) ||
        EVP_CIPHER_CTX_get_key_length(cipher->context) > EVP_CIPHER_get_key_length(algorithm))
        error_raise(cipher_error, "pkcs5_keyivgen needs the cipher's default key and iv lengths");
    unsigned char key[EVP_MAX_KEY_LENGTH];
    unsigned char iv[EVP_MAX_IV_LENGTH];
    openssl_check(EVP_BytesToKey(algorithm, digest, is_nil(salt) ? NULL : openssl_bytes(salt), openssl_bytes(password),
                                 openssl_length(password), iterations, key, iv),
                  cipher_error, "EVP_BytesToKey");
    configure(cipher, key, iv, KEEP_DIRECTION);
    cipher->has_key = true;
    OPENSSL_cleanse(key, sizeof key);
    return VALUE_NIL;
}

static struct cipher *keyed_cipher_of(value object)
{
    if (!cipher_of(object)->has_key)
        error_raise(cipher_error, "key not set");
    return cipher_of(object);
}

static value cipher_update(value self, int argc, const value *argv)
{
    value buffer = argc > 1 && !is_nil(argv[1]) ? convert_to_string(argv[1]) : VALUE_NIL;
    value data = convert_to_string(argv[0]);
    struct cipher *cipher = keyed_cipher_of(self);
    value output = openssl_buffer(fixnum(string_length(data) + EVP_MAX_BLOCK_LENGTH));
    int length = 0;
    openssl_check(
        EVP_CipherUpdate(cipher->context, openssl_bytes(output), &length, openssl_bytes(data), openssl_length(data)),
        cipher_error, NULL);
    string_set_length(output, length);
    if (is_nil(buffer))
        return output;
    string_set_encoding(output, string_encoding(buffer));
    string_replace(buffer, output);
    return buffer;
}

static value cipher_final(value self, int argc, const value *argv)
{
    struct cipher *cipher = keyed_cipher_of(self);
    unsigned char block[EVP_MAX_BLOCK_LENGTH];
    int length = 0;
    if (EVP_CipherFinal_ex(cipher->context, block, &length) > 0)
        return string_new((char *)block, length, ENCODING_BINARY);
    if (is_authenticated(cipher) && !EVP_CIPHER_CTX_is_encrypting(cipher->context))
        openssl_raise(tag_error, "AEAD authentication tag verification failed");
    openssl_raise(cipher_error, "cipher final failed");
}

static value cipher_set_auth_data(value self, int argc, const value *argv)
{
    value data = convert_to_string(argv[0]);
    int length;
    openssl_check(EVP_CipherUpdate(authenticated_cipher_of(self)->context, NULL, &length, openssl_bytes(data),
                                   openssl_length(data)),
                  cipher_error, "couldn't set additional authenticated data");
    return data;
}

static void control(value self, int request, int length, void *bytes, const char *failure)
{
    openssl_check(length >= 0 &&
                      EVP_CIPHER_CTX_ctrl(authenticated_cipher_of(self)->context, request, length, bytes) > 0,
                  cipher_error, failure);
}

static value cipher_auth_tag(value self, int argc, const value *argv)
{
    int chosen = cipher_of(self)->tag_length;
    value tag = openssl_buffer(argc > 0 && !is_nil(argv[0]) ? argv[0] : fixnum(chosen ? chosen : DEFAULT_TAG_LENGTH));
    control(self, EVP_CTRL_AEAD_GET_TAG, openssl_length(tag), string_bytes(tag),
            "retrieving the authentication tag failed");
    return tag;
}

static value cipher_set_auth_tag(value self, int argc, const value *argv)
{
    value tag = convert_to_string(argv[0]);
    control(self, EVP_CTRL_AEAD_SET_TAG, openssl_length(tag), string_bytes(tag), "unable to set AEAD tag");
    return tag;
}

static value cipher_set_auth_tag_length(value self, int argc, const value *argv)
{
    int length = convert_to_int(argv[0]);
    control(self, EVP_CTRL_AEAD_SET_TAG, length, NULL, "unable to set authentication tag length");
    cipher_of(self)->tag_length = length;
    return argv[0];
}

static value cipher_set_iv_length(value self, int argc, const value *argv)
{
    int length = convert_to_int(argv[0]);
    control(self, EVP_CTRL_AEAD_SET_IVLEN, length, NULL, "unable to set IV length");
    cipher_of(self)->iv_length = length;
    return argv[0];
}

static value cipher_set_ccm_data_length(value self, int argc, const value *argv)
{
    int total = convert_to_int(argv[0]);
    int length;
    if (EVP_CIPHER_CTX_get_mode(cipher_of(self)->context) != EVP_CIPH_CCM_MODE)
        error_raise(cipher_error, "the cipher is not in CCM mode");
    openssl_check(EVP_CipherUpdate(cipher_of(self)->context, NULL, &length, NULL, total), cipher_error, NULL);
    return argv[0];
}

static value cipher_set_key_length(value self, int argc, const value *argv)
{
    int length = convert_to_int(argv[0]);
    openssl_check(EVP_CIPHER_CTX_set_key_length(cipher_of(self)->context, length), cipher_error, NULL);
    return argv[0];
}

static value cipher_set_padding(value self, int argc, const value *argv)
{
    int padding = convert_to_int(argv[0]);
    openssl_check(EVP_CIPHER_CTX_set_padding(cipher_of(self)->context, padding), cipher_error, NULL);
    return argv[0];
}

static value cipher_key_length(value self, int argc, const value *argv)
{
    return fixnum(EVP_CIPHER_CTX_get_key_length(cipher_of(self)->context));
}

static value cipher_iv_length(value self, int argc, const value *argv)
{
    return fixnum(cipher_of(self)->iv_length);
}

static value cipher_block_size(value self, int argc, const value *argv)
{
    return fixnum(EVP_CIPHER_CTX_get_block_size(cipher_of(self)->context));
}

static value cipher_is_authenticated(value self, int argc, const value *argv)
{
    return boolean(is_authenticated(cipher_of(self)));
}

static value cipher_name(value self, int argc, const value *argv)
{
    const EVP_CIPHER *algorithm = EVP_CIPHER_CTX_get0_cipher(cipher_of(self)->context);
    int type = EVP_CIPHER_get_nid(algorithm);
    return openssl_text(type == NID_undef ? EVP_CIPHER_get0_name(algorithm) : OBJ_nid2sn(type));
}

static value cipher_class_ciphers(value self, int argc, const value *argv)
{
    return openssl_algorithm_names(OBJ_NAME_TYPE_CIPHER_METH);
}

static const struct builtin methods[] = {
    {"initialize", cipher_initialize, 1, 1, BUILTIN_PRIVATE},
    {"initialize_copy", cipher_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"encrypt", cipher_encrypt, 0, 0, 0},
    {"decrypt", cipher_decrypt, 0, 0, 0},
    {"reset", cipher_reset, 0, 0, 0},
    {"key=", cipher_set_key, 1, 1, 0},
    {"iv=", cipher_set_iv, 1, 1, 0},
    {"pkcs5_keyivgen", cipher_derive_key_and_iv, 1, 4, 0},
    {"update", cipher_update, 1, 2, 0},
    {"final", cipher_final, 0, 0, 0},
    {"auth_data=", cipher_set_auth_data, 1, 1, 0},
    {"auth_tag", cipher_auth_tag, 0, 1, 0},
    {"auth_tag=", cipher_set_auth_tag, 1, 1, 0},
    {"auth_tag_len=", cipher_set_auth_tag_length, 1, 1, 0},
    {"iv_len=", cipher_set_iv_length, 1, 1, 0},
    {"ccm_data_len=", cipher_set_ccm_data_length, 1, 1, 0},
    {"key_len=", cipher_set_key_length, 1, 1, 0},
    {"padding=", cipher_set_padding, 1, 1, 0},
    {"key_len", cipher_key_length, 0, 0, 0},
    {"iv_len", cipher_iv_length, 0, 0, 0},
    {"block_size", cipher_block_size, 0, 0, 0},
    {"authenticated?", cipher_is_authenticated, 0, 0, 0},
    {"name", cipher_name, 0, 0, 0},
    {0},
};

static const struct builtin singleton_methods[] = {{"ciphers", cipher_class_ciphers, 0, 0, 0}, {0}};

void openssl_cipher_initialize(void)
{
    value klass = class_define(openssl_module, "Cipher", class_object);
    cipher_error = class_define(klass, "CipherError", openssl_error);
    tag_error = class_define(klass, "AuthTagError", cipher_error);
    class_set_allocator(klass, allocate);
    define_methods(klass, methods);
    define_singleton_methods(klass, singleton_methods);
}
