/* What OpenSSL::BN cannot leave to Integer, and the table of object identifiers for OpenSSL::ASN1. */
#include "vm/core/numeric/numeric.h"
#include "vm/ext/openssl/key.h"

static value number_class;
static value number_error;

const char *openssl_number_text(value number)
{
    if (!is_integer(number) && !is_kind_of(number, number_class))
        error_raise(error_type, "Cannot convert into OpenSSL::BN");
    return string_to_text(integer_to_string(convert_to_integer(number), 16));
}

BIGNUM *openssl_number_parse(const char *text)
{
    BIGNUM *number = NULL;
    BN_hex2bn(&number, text);
    return number;
}

value openssl_number_take(BIGNUM *number)
{
    char *text = number ? BN_bn2hex(number) : NULL;
    BN_clear_free(number);
    openssl_check(text != NULL, number_error, NULL);
    value integer = integer_parse(text, (long)strlen(text), 16, false);
    OPENSSL_clear_free(text, strlen(text));
    return object_new(number_class, 1, &integer);
}

enum {
    MOST_OPERANDS = 3
};

/* The operation gives a result, which it makes, or NULL. */
static value compute(BIGNUM *(*operation)(BIGNUM **operands, BN_CTX *context), int argc, const value *argv)
{
    const char *texts[MOST_OPERANDS] = {0};
    BIGNUM *operands[MOST_OPERANDS] = {0};
    for (int index = 0; index < argc; index++)
        texts[index] = openssl_number_text(argv[index]);
    BN_CTX *context = BN_CTX_new();
    bool ready = context != NULL;
    for (int index = 0; index < argc; index++)
        ready &= (operands[index] = openssl_number_parse(texts[index])) != NULL;
    BIGNUM *result = ready ? operation(operands, context) : NULL;
    for (int index = 0; index < argc; index++)
        BN_clear_free(operands[index]);
    BN_CTX_free(context);
    return openssl_number_take(result);
}

static BIGNUM *inverse(BIGNUM **operands, BN_CTX *context)
{
    return BN_mod_inverse(NULL, operands[0], operands[1], context);
}

static BIGNUM *square_root(BIGNUM **operands, BN_CTX *context)
{
    return BN_mod_sqrt(NULL, operands[0], operands[1], context);
}

/* In constant time where the modulus allows it, since the exponent is often a secret. */
static BIGNUM *power(BIGNUM **operands, BN_CTX *context)
{
    if (BN_is_odd(operands[2]))
        BN_set_flags(operands[1], BN_FLG_CONSTTIME);
    return BN_mod_exp(operands[0], operands[0], operands[1], operands[2], context) ? BN_dup(operands[0]) : NULL;
}

static BIGNUM *primality(BIGNUM **operands, BN_CTX *context)
{
    int result = BN_check_prime(operands[0], context, NULL);
    return result < 0 ? NULL : openssl_number_parse(result ? "1" : "0");
}

static BIGNUM *random_below_limit(BIGNUM **operands, BN_CTX *context)
{
    BIGNUM *result = BN_new();
    if (result && BN_rand_range(result, operands[0]))
        return result;
    BN_free(result);
    return NULL;
}

static value number_mod_inverse(value self, int argc, const value *argv)
{
    return compute(inverse, 2, (value[]){self, argv[0]});
}

static value number_mod_sqrt(value self, int argc, const value *argv)
{
    return compute(square_root, 2, (value[]){self, argv[0]});
}

static value number_mod_exp(value self, int argc, const value *argv)
{
    return compute(power, 3, (value[]){self, argv[0], argv[1]});
}

static value number_is_prime(value self, int argc, const value *argv)
{
    return CALL(compute(primality, 1, &self), "one?");
}

static value number_rand_range(value self, int argc, const value *argv)
{
    return compute(random_below_limit, 1, argv);
}

static value take_if(BIGNUM *number, bool succeeded)
{
    if (!succeeded)
        BN_free(number);
    return openssl_number_take(succeeded ? number : NULL);
}

static value number_rand(value self, int argc, const value *argv)
{
    int bits = convert_to_int(argv[0]);
    int top = argc > 1 ? convert_to_int(argv[1]) : BN_RAND_TOP_ONE;
    BIGNUM *result = BN_new();
    return take_if(result, result && BN_rand(result, bits, top, argc > 2 && is_truthy(argv[2])));
}

static value poll_body(value subject, void *data)
{
    thread_poll();
    return VALUE_NIL;
}

static int poll_between_candidates(int stage, int count, BN_GENCB *callback)
{
    return !is_undefined(openssl_callback(poll_body, NULL));
}

static value number_generate_prime(value self, int argc, const value *argv)
{
    int bits = convert_to_int(argv[0]);
    const char *modulus_text = argc > 2 && !is_nil(argv[2]) ? openssl_number_text(argv[2]) : NULL;
    const char *remainder_text = argc > 3 && !is_nil(argv[3]) ? openssl_number_text(argv[3]) : NULL;
    BIGNUM *modulus = modulus_text ? openssl_number_parse(modulus_text) : NULL;
    BIGNUM *remainder = remainder_text ? openssl_number_parse(remainder_text) : NULL;
    BIGNUM *result = BN_new();
    BN_GENCB *progress = BN_GENCB_new();
    struct openssl_call call;
    openssl_call_begin(&call, self);
    if (progress)
        BN_GENCB_set(progress, poll_between_candidates, NULL);
    bool safe = argc < 2 || argv[1] != VALUE_FALSE;
    if (result && !BN_generate_prime_ex(result, bits, safe, modulus, remainder, progress)) {
        BN_free(result);
        result = NULL;
    }
    BN_GENCB_free(progress);
    BN_free(modulus);
    BN_free(remainder);
    openssl_call_end(&call);
    return openssl_number_take(result);
}

/* [dotted, short name, long name, content octets], or nil. The argument is a name, dotted numbers, or whole DER. */
static value identifier_describe(value self, int argc, const value *argv)
{
    value input = convert_to_string(argv[0]);
    const unsigned char *bytes = openssl_bytes(input);
    ASN1_OBJECT *object = is_truthy(argv[1]) ? d2i_ASN1_OBJECT(NULL, &bytes, string_length(input))
                                             : OBJ_txt2obj(string_to_text(input), 0);
    int length = object ? OBJ_obj2txt(NULL, 0, object, 1) : 0;
    value result = VALUE_NIL;
    if (length > 0) {
        char *dotted = scratch_bytes(length + 1);
        OBJ_obj2txt(dotted, length + 1, object, 1);
        int known = OBJ_obj2nid(object);
        result = ARRAY(openssl_text(dotted), openssl_text(known ? OBJ_nid2sn(known) : NULL),
                       openssl_text(known ? OBJ_nid2ln(known) : NULL),
                       string_new((const char *)OBJ_get0_data(object), (long)OBJ_length(object), ENCODING_BINARY));
    }
    ASN1_OBJECT_free(object);
    ERR_clear_error();
    return result;
}

static value identifier_register(value self, int argc, const value *argv)
{
    int known = OBJ_create(string_to_text(argv[0]), string_to_text(argv[1]), string_to_text(argv[2]));
    openssl_check(known, argv[3], NULL);
    return VALUE_TRUE;
}

static const struct builtin methods[] = {
    {"mod_inverse", number_mod_inverse, 1, 1, 0},  {"mod_sqrt", number_mod_sqrt, 1, 1, 0},
    {"mod_exp", number_mod_exp, 2, 2, 0},          {"prime?", number_is_prime, 0, 1, 0},
    {"prime_fasttest?", number_is_prime, 0, 2, 0}, {0},
};

static const struct builtin singleton_methods[] = {
    {"rand", number_rand, 1, 3, 0},
    {"pseudo_rand", number_rand, 1, 3, 0},
    {"rand_range", number_rand_range, 1, 1, 0},
    {"pseudo_rand_range", number_rand_range, 1, 1, 0},
    {"generate_prime", number_generate_prime, 1, 4, 0},
    {0},
};

static const struct builtin identifier_functions[] = {
    {"__describe_identifier", identifier_describe, 2, 2, 0},
    {"__register_identifier", identifier_register, 4, 4, 0},
    {0},
};

void openssl_number_initialize(void)
{
    number_class = class_define(openssl_module, "BN", class_object);
    number_error = class_define(openssl_module, "BNError", openssl_error);
    define_methods(number_class, methods);
    define_singleton_methods(number_class, singleton_methods);
    define_singleton_methods(openssl_module, identifier_functions);
}
