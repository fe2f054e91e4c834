/* OpenSSL::Digest. */
#include <openssl/objects.h>

#include "vm/ext/openssl/openssl.h"

struct digest {
    struct native native;
    EVP_MD_CTX *context;
    const EVP_MD *algorithm;
};

static value digest_error;
/* Fetching an algorithm takes longer than hashing a cookie, so the address of each is kept by name. */
static value algorithms;

static void cleanup(void *native)
{
    EVP_MD_CTX_free(((struct digest *)native)->context);
}

static const struct native_type digest_type = {.name = "OpenSSL::Digest", .cleanup = cleanup};

static value allocate(value klass)
{
    return (value)native_new(klass, &digest_type, sizeof(struct digest));
}

static struct digest *digest_of(value object)
{
    struct digest *digest = native_get(object, &digest_type);
    if (!digest->algorithm)
        error_raise(error_runtime, "Digest CTX wasn't initialized!");
    return digest;
}

const EVP_MD *openssl_digest_algorithm(value digest)
{
    if (is_native(digest, &digest_type))
        return digest_of(digest)->algorithm;
    value name = convert_to_string(digest);
    value known = hash_find(algorithms, name);
    if (!is_undefined(known))
        return (const EVP_MD *)fixnum_value(known);
    const char *text = string_to_text(name);
    const EVP_MD *legacy = EVP_get_digestbyname(text);
    EVP_MD *algorithm = EVP_MD_fetch(NULL, legacy ? EVP_MD_get0_name(legacy) : text, NULL);
    if (!algorithm)
        openssl_raise(digest_error, string_to_text(message_format("unsupported digest algorithm: %s", text)));
    hash_set(algorithms, name, fixnum((long)algorithm));
    return algorithm;
}

static void start(value self, const EVP_MD *algorithm)
{
    struct digest *digest = native_get(self, &digest_type);
    if (!digest->context)
        digest->context = EVP_MD_CTX_new();
    digest->algorithm = NULL;
    openssl_check(digest->context && EVP_DigestInit_ex2(digest->context, algorithm, NULL), digest_error,
                  "Digest initialization failed");
    digest->algorithm = algorithm;
}

static value digest_update(value self, int argc, const value *argv)
{
    value text = convert_to_string(argv[0]);
    openssl_check(EVP_DigestUpdate(digest_of(self)->context, string_bytes(text), string_length(text)), digest_error,
                  "EVP_DigestUpdate");
    return self;
}

static value digest_initialize(value self, int argc, const value *argv)
{
    start(self, openssl_digest_algorithm(argv[0]));
    return argc > 1 && !is_nil(argv[1]) ? digest_update(self, 1, argv + 1) : self;
}

static value digest_initialize_copy(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    if (self == argv[0])
        return self;
    start(self, digest_of(argv[0])->algorithm);
    openssl_check(EVP_MD_CTX_copy_ex(digest_of(self)->context, digest_of(argv[0])->context), digest_error, NULL);
    return self;
}

static value digest_reset(value self, int argc, const value *argv)
{
    start(self, digest_of(self)->algorithm);
    return self;
}

static value digest_length(value self, int argc, const value *argv)
{
    return fixnum(EVP_MD_get_size(digest_of(self)->algorithm));
}

static value digest_finish(value self, int argc, const value *argv)
{
    value result = openssl_buffer(digest_length(self, 0, NULL));
    openssl_check(EVP_DigestFinal_ex(digest_of(self)->context, openssl_bytes(result), NULL), digest_error,
                  "EVP_DigestFinal_ex");
    return result;
}

static value digest_block_length(value self, int argc, const value *argv)
{
    return fixnum(EVP_MD_get_block_size(digest_of(self)->algorithm));
}

static value digest_name(value self, int argc, const value *argv)
{
    const EVP_MD *algorithm = digest_of(self)->algorithm;
    int type = EVP_MD_get_type(algorithm);
    return openssl_text(type == NID_undef ? EVP_MD_get0_name(algorithm) : OBJ_nid2sn(type));
}

static const struct builtin methods[] = {
    {"initialize", digest_initialize, 1, 2, BUILTIN_PRIVATE},
    {"initialize_copy", digest_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"update", digest_update, 1, 1, 0},
    {"<<", digest_update, 1, 1, 0},
    {"reset", digest_reset, 0, 0, 0},
    {"finish", digest_finish, 0, 0, BUILTIN_PRIVATE},
    {"digest_length", digest_length, 0, 0, 0},
    {"block_length", digest_block_length, 0, 0, 0},
    {"name", digest_name, 0, 0, 0},
    {0},
};

static value digest_class_digests(value self, int argc, const value *argv)
{
    return openssl_algorithm_names(OBJ_NAME_TYPE_MD_METH);
}

static const struct builtin singleton_methods[] = {{"digests", digest_class_digests, 0, 0, 0}, {0}};

void openssl_digest_initialize(void)
{
    value base = constant_get(constant_get(class_object, SYM("Digest"), CONSTANT_OWN), SYM("Class"), CONSTANT_OWN);
    value klass = class_define(openssl_module, "Digest", base);
    digest_error = class_define(klass, "DigestError", openssl_error);
    gc_add_root(&algorithms);
    algorithms = hash_new(0);
    class_set_allocator(klass, allocate);
    define_methods(klass, methods);
    define_singleton_methods(klass, singleton_methods);
}
