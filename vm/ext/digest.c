/* The native half of digest. Digest::Instance builds everything on `update`, `finish` and `reset`, which any class may
 * supply; Digest::Base supplies them from OpenSSL, or from an extension's algorithm. */

#include <openssl/evp.h>

#include "vm/core/load/load.h"
#include "vm/core/runtime.h"
#include "vm/ext/digest_plugin.h"

static value hexadecimal_of(value bytes)
{
    bytes = string_argument(bytes);
    value text = string_new(NULL, string_length(bytes) * 2, ENCODING_US_ASCII);
    for (long i = 0; i < string_length(bytes); i++) {
        uint8_t byte = string_bytes(bytes)[i];
        string_bytes(text)[2 * i] = "0123456789abcdef"[byte >> 4];
        string_bytes(text)[2 * i + 1] = "0123456789abcdef"[byte & 0xf];
    }
    return text;
}

static value digest_hexencode(value self, int argc, const value *argv)
{
    return hexadecimal_of(argv[0]);
}

/* Digest::Instance */

static value module_instance;

#define DEFINE_ABSTRACT(name) \
    static value abstract_##name(value self, int argc, const value *argv) \
    { \
        error_raise(error_runtime, "%T does not implement " #name "()", self); \
    }
DEFINE_ABSTRACT(update)
DEFINE_ABSTRACT(finish)
DEFINE_ABSTRACT(reset)
DEFINE_ABSTRACT(block_length)

static value instance_new(value self, int argc, const value *argv)
{
    return CALL(object_dup(self), "reset");
}

static value instance_digest_bang(value self, int argc, const value *argv)
{
    value digest = CALL(self, "finish");
    CALL(self, "reset");
    return digest;
}

static value instance_digest(value self, int argc, const value *argv)
{
    if (argc == 0)
        return CALL(CALL(self, "clone"), "finish");
    CALL(self, "reset");
    CALL(self, "update", argv[0]);
    return instance_digest_bang(self, 0, NULL);
}

static value instance_hexdigest(value self, int argc, const value *argv)
{
    return hexadecimal_of(instance_digest(self, argc, argv));
}

static value instance_hexdigest_bang(value self, int argc, const value *argv)
{
    return hexadecimal_of(instance_digest_bang(self, 0, NULL));
}

static value instance_to_s(value self, int argc, const value *argv)
{
    return CALL(self, "hexdigest");
}

static value instance_inspect(value self, int argc, const value *argv)
{
    return message_format("#<%T: %V>", self, instance_hexdigest(self, 0, NULL));
}

static value instance_equal(value self, int argc, const value *argv)
{
    if (is_kind_of(argv[0], module_instance))
        return boolean(values_equal(instance_digest(self, 0, NULL), instance_digest(argv[0], 0, NULL)));
    value text = try_convert_to_string(argv[0]);
    return boolean(!is_nil(text) && values_equal(instance_to_s(self, 0, NULL), text));
}

static value instance_digest_length(value self, int argc, const value *argv)
{
    return fixnum(string_length(string_argument(instance_digest(self, 0, NULL))));
}

static value instance_length(value self, int argc, const value *argv)
{
    return CALL(self, "digest_length");
}

/* Digest::Class */

static value class_digest(value self, int argc, const value *argv)
{
    if (argc == 0)
        error_raise(error_argument, "no data given");
    value data = string_argument(argv[0]);
    return CALL(object_new(self, argc - 1, argv + 1), "digest", data);
}

static value class_hexdigest(value self, int argc, const value *argv)
{
    return hexadecimal_of(call_method(self, SYM("digest"), forwarded_arguments(argc, argv)));
}

/* Digest::Base */

enum algorithm {
    ALGORITHM_MD5,
    ALGORITHM_RMD160,
    ALGORITHM_SHA1,
    ALGORITHM_SHA256,
    ALGORITHM_SHA384,
    ALGORITHM_SHA512,
    ALGORITHM_COUNT,
};

/* What OpenSSL allocates for a context, roughly, so that the collector knows. */
enum {
    CONTEXT_SIZE = 300
};

static const char *const algorithm_names[] = {"MD5", "RMD160", "SHA1", "SHA256", "SHA384", "SHA512"};
static value algorithm_classes[ALGORITHM_COUNT];
static EVP_MD *algorithms[ALGORITHM_COUNT];
static value class_base;

struct digester {
    struct native native;
    EVP_MD_CTX *context;
    const EVP_MD *algorithm;
    bool started; /* Starting costs as much as a short digest, so it waits for the first use. */
    /* An extension's algorithm has these in place of the three above. */
    const struct digest_plugin *plugin;
    void *plugin_state;
};

static void free_digester(void *native)
{
    EVP_MD_CTX_free(((struct digester *)native)->context);
    free(((struct digester *)native)->plugin_state);
}

static const struct native_type digester_type = {.name = "Digest::Base", .cleanup = free_digester};

static void check(bool succeeded)
{
    if (!succeeded)
        error_raise(error_runtime, "OpenSSL could not compute the digest");
}

/* Fetched at first use, since that loads OpenSSL's providers. NULL for a class that is not one of ours. */
static const EVP_MD *algorithm_of(value klass)
{
    for (int i = 0; i < ALGORITHM_COUNT; i++) {
        if (!algorithm_classes[i] || !module_inherits(klass, algorithm_classes[i]))
            continue;
        if (!algorithms[i])
            algorithms[i] = EVP_MD_fetch(NULL, algorithm_names[i], NULL);
        if (!algorithms[i])
            error_raise(error_not_implemented, "this system's OpenSSL does not provide %s", algorithm_names[i]);
        return algorithms[i];
    }
    return NULL;
}

static void start_plugin(const struct digester *digester)
{
    if (digester->plugin->start(digester->plugin_state) != 1)
        error_raise(error_runtime, "Digest initialization failed");
}

static value allocate_for_plugin(value klass)
{
    if (klass == class_base)
        error_raise(error_not_implemented, "Digest::Base is an abstract class");
    const struct digest_plugin *plugin = digest_plugin_of(klass);
    if (!plugin)
        error_raise(error_runtime, "Digest::Base cannot be directly inherited in Ruby");
    struct digester *digester = native_new(klass, &digester_type, sizeof *digester);
    digester->plugin = plugin;
    digester->plugin_state = memory_allocate_zeroed(1, plugin->state_size);
    start_plugin(digester);
    return (value)digester;
}

static value allocate_digester(value klass)
{
    const EVP_MD *algorithm = algorithm_of(klass);
    if (!algorithm)
        return allocate_for_plugin(klass);
    struct digester *digester = native_new(klass, &digester_type, sizeof *digester);
    digester->algorithm = algorithm;
    digester->context = EVP_MD_CTX_new();
    check(digester->context);
    gc_account_external(CONTEXT_SIZE);
    return (value)digester;
}

static struct digester *digester_of(value self)
{
    return native_get(self, &digester_type);
}

static EVP_MD_CTX *started_context(value self)
{
    struct digester *digester = digester_of(self);
    if (!digester->started)
        check(EVP_DigestInit_ex2(digester->context, digester->algorithm, NULL));
    digester->started = true;
    return digester->context;
}

static value base_initialize_copy(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    const struct digest_plugin *plugin = digester_of(self)->plugin;
    if (digester_of(self)->algorithm != digester_of(argv[0])->algorithm || plugin != digester_of(argv[0])->plugin)
        error_raise(error_type, "different algorithms");
    if (plugin)
        memmove(digester_of(self)->plugin_state, digester_of(argv[0])->plugin_state, plugin->state_size);
    else if (self != argv[0])
        check(EVP_MD_CTX_copy_ex(digester_of(self)->context, started_context(argv[0])));
    digester_of(self)->started = digester_of(argv[0])->started;
    return self;
}

static value base_reset(value self, int argc, const value *argv)
{
    digester_of(self)->started = false;
    if (digester_of(self)->plugin)
        start_plugin(digester_of(self));
    return self;
}

static value base_update(value self, int argc, const value *argv)
{
    value text = string_argument(argv[0]);
    const struct digester *digester = digester_of(self);
    if (digester->plugin)
        digester->plugin->update(digester->plugin_state, string_bytes(text), (size_t)string_length(text));
    else
        check(EVP_DigestUpdate(started_context(self), string_bytes(text), string_length(text)));
    return self;
}

static value finish_plugin(const struct digester *digester)
{
    value digest = string_new(NULL, (long)digester->plugin->digest_length, ENCODING_BINARY);
    digester->plugin->finish(digester->plugin_state, string_bytes(digest));
    start_plugin(digester);
    return digest;
}

static value base_finish(value self, int argc, const value *argv)
{
    if (digester_of(self)->plugin)
        return finish_plugin(digester_of(self));
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    check(EVP_DigestFinal_ex(started_context(self), digest, &length));
    base_reset(self, 0, NULL);
    return string_new((char *)digest, length, ENCODING_BINARY);
}

static value base_digest_length(value self, int argc, const value *argv)
{
    const struct digester *digester = digester_of(self);
    return fixnum(digester->plugin ? (long)digester->plugin->digest_length : EVP_MD_get_size(digester->algorithm));
}

static value base_block_length(value self, int argc, const value *argv)
{
    const struct digester *digester = digester_of(self);
    return fixnum(digester->plugin ? (long)digester->plugin->block_length : EVP_MD_get_block_size(digester->algorithm));
}

static const struct builtin module_functions[] = {
    {"hexencode", digest_hexencode, 1, 1, 0},
    {0},
};

static const struct builtin instance_methods[] = {
    {"update", abstract_update, 1, 1, 0},
    {"<<", abstract_update, 1, 1, 0},
    {"finish", abstract_finish, 0, 0, BUILTIN_PRIVATE},
    {"reset", abstract_reset, 0, 0, 0},
    {"block_length", abstract_block_length, 0, 0, 0},
    {"new", instance_new, 0, 0, 0},
    {"digest", instance_digest, 0, 1, 0},
    {"digest!", instance_digest_bang, 0, 0, 0},
    {"hexdigest", instance_hexdigest, 0, 1, 0},
    {"hexdigest!", instance_hexdigest_bang, 0, 0, 0},
    {"to_s", instance_to_s, 0, 0, 0},
    {"inspect", instance_inspect, 0, 0, 0},
    {"==", instance_equal, 1, 1, 0},
    {"digest_length", instance_digest_length, 0, 0, 0},
    {"length", instance_length, 0, 0, 0},
    {"size", instance_length, 0, 0, 0},
    {0},
};

static const struct builtin class_methods[] = {
    {"digest", class_digest, 0, ANY_COUNT, 0},
    {"hexdigest", class_hexdigest, 0, ANY_COUNT, 0},
    {0},
};

static const struct builtin base_methods[] = {
    {"initialize_copy", base_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"reset", base_reset, 0, 0, 0},
    {"update", base_update, 1, 1, 0},
    {"<<", base_update, 1, 1, 0},
    {"finish", base_finish, 0, 0, BUILTIN_PRIVATE},
    {"digest_length", base_digest_length, 0, 0, 0},
    {"block_length", base_block_length, 0, 0, 0},
    {0},
};

void digest_initialize(void)
{
    value digest = module_define(class_object, "Digest");
    define_module_functions(digest, module_functions);
    module_instance = module_define(digest, "Instance");
    define_methods(module_instance, instance_methods);
    value klass = class_define(digest, "Class", class_object);
    module_include(klass, module_instance);
    define_singleton_methods(klass, class_methods);
    class_base = class_define(digest, "Base", klass);
    class_set_allocator(class_base, allocate_digester);
    define_methods(class_base, base_methods);
}

static void define_algorithms(enum algorithm first, enum algorithm last)
{
    feature_require(string_from_text("digest"));
    feature_require(string_from_text("digest.so"));
    for (enum algorithm i = first; i <= last; i++)
        algorithm_classes[i] = class_define(module_define(class_object, "Digest"), algorithm_names[i], class_base);
}

void digest_md5_initialize(void)
{
    define_algorithms(ALGORITHM_MD5, ALGORITHM_MD5);
}

void digest_rmd160_initialize(void)
{
    define_algorithms(ALGORITHM_RMD160, ALGORITHM_RMD160);
}

void digest_sha1_initialize(void)
{
    define_algorithms(ALGORITHM_SHA1, ALGORITHM_SHA1);
}

void digest_sha2_initialize(void)
{
    define_algorithms(ALGORITHM_SHA256, ALGORITHM_SHA512);
}
