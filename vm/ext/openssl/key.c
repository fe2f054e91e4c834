/* OpenSSL::PKey: making, reading, writing and describing keys. */
#include "vm/ext/openssl/key.h"

#include <openssl/decoder.h>
#include <openssl/encoder.h>
#include <openssl/provider.h>

struct openssl_kind openssl_key = OPENSSL_KIND("PKey::PKey", EVP_PKEY_free, 2048);

static struct {
    const char *name;
    value klass;
} families[] = {{"RSA", 0}, {"DSA", 0}, {"DH", 0}, {"EC", 0}};

value openssl_key_wrap(EVP_PKEY *key)
{
    value klass = openssl_key.klass;
    for (size_t index = 0; key && index < COUNT_OF(families); index++) {
        if (EVP_PKEY_is_a(key, families[index].name))
            klass = families[index].klass;
    }
    return openssl_adopt(object_allocate(klass), &openssl_key, key);
}

value openssl_key_options(value options)
{
    value texts = array_new(0);
    value name;
    value setting;
    if (!is_nil(options) && !is_hash(options))
        error_raise(error_type, "wrong argument type %T (expected Hash)", options);
    for (long cursor = 0; !is_nil(options) && hash_next(options, &cursor, &name, &setting);) {
        array_push(texts, string_from_text(string_to_text(value_to_s(name))));
        array_push(texts, string_from_text(string_to_text(value_to_s(setting))));
    }
    return texts;
}

bool openssl_key_configure(EVP_PKEY_CTX *context, value options)
{
    for (long index = 0; index < array_length(options); index += 2) {
        const char *name = string_to_text(array_at(options, index));
        const char *setting = string_to_text(array_at(options, index + 1));
        if (EVP_PKEY_CTX_ctrl_str(context, name, setting) <= 0) {
            ERR_raise_data(ERR_LIB_EVP, EVP_R_COMMAND_NOT_SUPPORTED, "option \"%s\", \"%s\"", name, setting);
            return false;
        }
    }
    return true;
}

const EVP_MD *openssl_key_digest(value digest)
{
    return is_nil(digest) ? NULL : openssl_digest_algorithm(digest);
}

struct password {
    value text;
    bool was_wanted;
};

static int give_password(char *buffer, int capacity, int writing, void *data)
{
    struct password *password = data;
    password->was_wanted = true;
    if (is_nil(password->text) || string_length(password->text) > capacity)
        return -1;
    memcpy(buffer, string_bytes(password->text), string_length(password->text));
    return (int)string_length(password->text);
}

/* Where every decoder leaves its key. */
static EVP_PKEY *decoded;
/* Making a decoder takes over a millisecond, twenty times as long as using it, so the address of each is kept. */
static value decoders;

static OSSL_DECODER_CTX *decoder_for(const char *format, const char *family, int part)
{
    value name = message_format("%s %s %d", format, family ? family : "", part);
    value known = hash_find(decoders, name);
    if (!is_undefined(known))
        return (OSSL_DECODER_CTX *)fixnum_value(known);
    OSSL_DECODER_CTX *decoder = OSSL_DECODER_CTX_new_for_pkey(&decoded, format, NULL, family, part, NULL, NULL);
    openssl_check(decoder != NULL, openssl_key.error, "OSSL_DECODER_CTX_new_for_pkey");
    hash_set(decoders, name, fixnum((long)decoder));
    return decoder;
}

/* PEM may hold other things before the key, so it goes on for as long as the input is being consumed. */
static EVP_PKEY *decode_as(value input, bool is_pem, const char *family, int part, struct password *password)
{
    OSSL_DECODER_CTX *decoder = decoder_for(is_pem ? "PEM" : "DER", family, part);
    BIO *stream = openssl_input(input);
    decoded = NULL;
    OSSL_DECODER_CTX_set_pem_password_cb(decoder, give_password, password);
    for (size_t left = SIZE_MAX; BIO_ctrl_pending(stream) > 0 && BIO_ctrl_pending(stream) < left;) {
        left = BIO_ctrl_pending(stream);
        if (OSSL_DECODER_from_bio(decoder, stream) || !is_pem)
            break;
    }
    BIO_free(stream);
    ERR_clear_error();
    return decoded;
}

/* (input, family or nil, password or nil): the key, false if a password was wanted and did not help, or nil. */
static value key_decode(value self, int argc, const value *argv)
{
    static const int parts[] = {EVP_PKEY_KEYPAIR, EVP_PKEY_KEY_PARAMETERS, EVP_PKEY_PUBLIC_KEY};
    const char *family = is_nil(argv[1]) ? NULL : string_to_text(argv[1]);
    struct password password = {is_nil(argv[2]) ? VALUE_NIL : convert_to_string(argv[2]), false};
    value input = convert_to_string(argv[0]);
    bool may_be_der = string_length(input) > 0 && openssl_bytes(input)[0] == (V_ASN1_SEQUENCE | V_ASN1_CONSTRUCTED);
    bool is_pem = memmem(string_bytes(input), string_length(input), "-----BEGIN ", strlen("-----BEGIN "));
    for (size_t index = 0; index < COUNT_OF(parts) && !password.was_wanted; index++) {
        EVP_PKEY *key = may_be_der || !is_pem ? decode_as(input, false, family, parts[index], &password) : NULL;
        if (!key && is_pem)
            key = decode_as(input, true, family, parts[index], &password);
        if (key)
            return openssl_key_wrap(key);
    }
    return password.was_wanted ? VALUE_FALSE : VALUE_NIL;
}

/* (:private, :public or :parameters, "DER" or "PEM", structure, cipher's name or nil, password or nil) */
static value key_encode(value self, int argc, const value *argv)
{
    EVP_PKEY *key = openssl_pointer(self, &openssl_key);
    int part = argv[0] == SYM("private")  ? EVP_PKEY_KEYPAIR
               : argv[0] == SYM("public") ? EVP_PKEY_PUBLIC_KEY
                                          : EVP_PKEY_KEY_PARAMETERS;
    const char *format = string_to_text(argv[1]);
    const char *structure = string_to_text(argv[2]);
    const char *cipher = is_nil(argv[3]) ? NULL : string_to_text(argv[3]);
    struct password password = {cipher ? convert_to_string(argv[4]) : VALUE_NIL, false};
    BIO *output = openssl_output();
    OSSL_ENCODER_CTX *encoder = OSSL_ENCODER_CTX_new_for_pkey(key, part, format, structure, NULL);
    bool done = encoder && (!cipher || OSSL_ENCODER_CTX_set_cipher(encoder, cipher, NULL)) &&
                OSSL_ENCODER_CTX_set_pem_password_cb(encoder, give_password, &password) &&
                OSSL_ENCODER_to_bio(encoder, output);
    OSSL_ENCODER_CTX_free(encoder);
    return openssl_output_take(output, done, openssl_key.error);
}

/* Kept, because making an encoder is as slow as making a decoder, and RSA#public_key goes through this. */
static value key_public_to_der(value self, int argc, const value *argv)
{
    if (is_nil(field_get(self, SYM("public")))) {
        value how[] = {SYM("public"), string_from_text("DER"), string_from_text("SubjectPublicKeyInfo"), VALUE_NIL,
                       VALUE_NIL};
        field_set_unchecked(self, SYM("public"), key_encode(self, COUNT_OF(how), how));
    }
    return string_copy(field_get(self, SYM("public")));
}

static value report_progress(value block, void *context)
{
    if (block != NO_BLOCK) {
        value stage = fixnum(EVP_PKEY_CTX_get_keygen_info(context, 0));
        block_call(block, ARGUMENTS(stage, fixnum(EVP_PKEY_CTX_get_keygen_info(context, 1))));
    }
    thread_poll();
    return VALUE_NIL;
}

/* Called for every candidate prime, so a long generation shares the GVL and can be interrupted. */
static int on_progress(EVP_PKEY_CTX *context)
{
    return !is_undefined(openssl_callback(report_progress, context));
}

static value generate(int (*start)(EVP_PKEY_CTX *context), int argc, const value *argv)
{
    value options = openssl_key_options(argc > 1 ? argv[1] : VALUE_NIL);
    EVP_PKEY_CTX *context;
    if (is_native(argv[0], &openssl_key.type)) {
        context = EVP_PKEY_CTX_new_from_pkey(NULL, openssl_pointer(argv[0], &openssl_key), NULL);
    } else if (!(context = EVP_PKEY_CTX_new_from_name(NULL, string_to_text(argv[0]), NULL))) {
        ERR_clear_error();
        error_raise(openssl_key.error, "algorithm %V not found", argv[0]);
    }
    EVP_PKEY *key = NULL;
    bool ready = context && start(context) > 0 && openssl_key_configure(context, options);
    struct openssl_call call;
    openssl_call_begin(&call, current_block());
    if (ready) {
        EVP_PKEY_CTX_set_cb(context, on_progress);
        EVP_PKEY_generate(context, &key);
    }
    EVP_PKEY_CTX_free(context);
    if (call.thrown)
        EVP_PKEY_free(key);
    openssl_call_end(&call);
    return openssl_key_wrap(key);
}

static value key_generate(value self, int argc, const value *argv)
{
    return generate(EVP_PKEY_keygen_init, argc, argv);
}

static value key_generate_parameters(value self, int argc, const value *argv)
{
    return generate(EVP_PKEY_paramgen_init, argc, argv);
}

static value from_raw(__typeof__(EVP_PKEY_new_raw_public_key_ex) *make, const value *argv)
{
    const char *name = string_to_text(is_symbol(argv[0]) ? value_to_s(argv[0]) : argv[0]);
    value bytes = convert_to_string(argv[1]);
    return openssl_key_wrap(make(NULL, name, NULL, openssl_bytes(bytes), string_length(bytes)));
}

static value key_from_raw_private(value self, int argc, const value *argv)
{
    return from_raw(EVP_PKEY_new_raw_private_key_ex, argv);
}

static value key_from_raw_public(value self, int argc, const value *argv)
{
    return from_raw(EVP_PKEY_new_raw_public_key_ex, argv);
}

static value to_raw(__typeof__(EVP_PKEY_get_raw_public_key) *get, EVP_PKEY *key)
{
    size_t length;
    openssl_check(get(key, NULL, &length), openssl_key.error, "this key has no such raw form");
    value bytes = string_new(NULL, (long)length, ENCODING_BINARY);
    openssl_check(get(key, openssl_bytes(bytes), &length), openssl_key.error, "this key has no such raw form");
    return bytes;
}

/* Keys never change, so a copy shares the original. */
static value key_initialize_copy(value self, int argc, const value *argv)
{
    EVP_PKEY *key = openssl_pointer(argv[0], &openssl_key);
    EVP_PKEY_up_ref(key);
    return openssl_adopt(self, &openssl_key, key);
}

static value number_parameter(EVP_PKEY *key, const char *name)
{
    BIGNUM *number = NULL;
    bool found = EVP_PKEY_get_bn_param(key, name, &number);
    if (!found)
        BN_free(number);
    ERR_clear_error();
    return found ? openssl_number_take(number) : VALUE_NIL;
}

static value octets_parameter(EVP_PKEY *key, const char *name)
{
    size_t length = 0;
    value bytes = VALUE_NIL;
    if (EVP_PKEY_get_octet_string_param(key, name, NULL, 0, &length) && length > 0) {
        bytes = string_new(NULL, (long)length, ENCODING_BINARY);
        EVP_PKEY_get_octet_string_param(key, name, openssl_bytes(bytes), length, &length);
    }
    ERR_clear_error();
    return bytes;
}

static value describe(EVP_PKEY *key)
{
    BIO *output = openssl_output();
    bool done = EVP_PKEY_print_private(output, key, 0, NULL) > 0 ||
                (BIO_reset(output) > 0 && EVP_PKEY_print_public(output, key, 0, NULL) > 0) ||
                (BIO_reset(output) > 0 && EVP_PKEY_print_params(output, key, 0, NULL) > 0);
    return openssl_output_take(output, done, openssl_key.error);
}

static value compare(EVP_PKEY *key, EVP_PKEY *other)
{
    if (EVP_PKEY_get_id(key) != EVP_PKEY_get_id(other))
        error_raise(error_type, "cannot match different PKey types");
    int result = EVP_PKEY_eq(key, other);
    openssl_check(result >= 0, openssl_key.error, "EVP_PKEY_eq");
    return boolean(result);
}

/* Raises unless the part is sound. */
static value check(EVP_PKEY *key, value part)
{
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(NULL, key, NULL);
    int status = !context                 ? 0
                 : part == SYM("private") ? EVP_PKEY_check(context)
                 : part == SYM("public")  ? EVP_PKEY_public_check(context)
                                          : EVP_PKEY_param_check(context);
    EVP_PKEY_CTX_free(context);
    openssl_check(status, openssl_key.error, "invalid key");
    return VALUE_TRUE;
}

static value summary(EVP_PKEY *key)
{
    const OSSL_PROVIDER *provider = EVP_PKEY_get0_provider(key);
    const char *name = EVP_PKEY_get0_type_name(key);
    int known = EVP_PKEY_get_id(key);
    return message_format("oid=%s type_name=%s provider=%s", OBJ_nid2sn(known > 0 ? known : NID_undef),
                          name ? name : "none", provider ? OSSL_PROVIDER_get0_name(provider) : "none");
}

static value identifier(EVP_PKEY *key)
{
    int known = EVP_PKEY_get_id(key);
    openssl_check(known, openssl_key.error, "this key's type has no object identifier");
    return openssl_text(OBJ_nid2sn(known));
}

OPENSSL_READER(key_raw_private, openssl_key, to_raw(EVP_PKEY_get_raw_private_key, it))
OPENSSL_READER(key_raw_public, openssl_key, to_raw(EVP_PKEY_get_raw_public_key, it))
OPENSSL_READER(key_number, openssl_key, number_parameter(it, string_to_text(argv[0])))
OPENSSL_READER(key_octets, openssl_key, octets_parameter(it, string_to_text(argv[0])))
OPENSSL_READER(key_to_text, openssl_key, describe(it))
OPENSSL_READER(key_compare, openssl_key, compare(it, openssl_pointer(argv[0], &openssl_key)))
OPENSSL_READER(key_check, openssl_key, check(it, argv[0]))
OPENSSL_READER(key_oid, openssl_key, identifier(it))
OPENSSL_READER(key_summary, openssl_key, summary(it))

static const struct builtin methods[] = {
    {"initialize_copy", key_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"public_to_der", key_public_to_der, 0, 0, 0},
    {"raw_private_key", key_raw_private, 0, 0, 0},
    {"raw_public_key", key_raw_public, 0, 0, 0},
    {"to_text", key_to_text, 0, 0, 0},
    {"compare?", key_compare, 1, 1, 0},
    {"oid", key_oid, 0, 0, 0},
    {"__summary", key_summary, 0, 0, BUILTIN_PRIVATE},
    {"__encode", key_encode, 5, 5, BUILTIN_PRIVATE},
    {"__number", key_number, 1, 1, BUILTIN_PRIVATE},
    {"__octets", key_octets, 1, 1, BUILTIN_PRIVATE},
    {"__check", key_check, 1, 1, BUILTIN_PRIVATE},
    {0},
};

static const struct builtin functions[] = {
    {"generate_key", key_generate, 1, 2, 0},
    {"generate_parameters", key_generate_parameters, 1, 2, 0},
    {"new_raw_private_key", key_from_raw_private, 2, 2, 0},
    {"new_raw_public_key", key_from_raw_public, 2, 2, 0},
    {"__decode", key_decode, 3, 3, 0},
    {0},
};

void openssl_key_initialize(void)
{
    value module = module_define(openssl_module, "PKey");
    define_methods(openssl_kind_define(&openssl_key, module, "PKey", "PKeyError"), methods);
    define_module_functions(module, functions);
    gc_add_root(&decoders);
    decoders = hash_new(0);
    for (size_t index = 0; index < COUNT_OF(families); index++)
        families[index].klass = class_define(module, families[index].name, openssl_key.klass);
    openssl_key_define_operations();
    openssl_curve_initialize(constant_get(module, SYM("EC"), CONSTANT_OWN));
}
