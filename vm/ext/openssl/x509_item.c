/* What the X509 classes share: their encodings, and their integers, times and identifiers. */
#include <openssl/pem.h>

#include "vm/core/time/time.h"
#include "vm/ext/openssl/x509.h"

struct format {
    struct openssl_kind *kind;
    const ASN1_ITEM *item;
    const char *label;
};

enum {
    ITEM_CLASS_COUNT = 6 /* Name, Extension, Certificate, Request, CRL and Revoked. */
};

static struct format formats[ITEM_CLASS_COUNT];
static size_t format_count;

static const struct format *format_of(value object)
{
    for (size_t index = 0; index < format_count; index++) {
        if (is_native(object, &formats[index].kind->type))
            return &formats[index];
    }
    native_raise_mismatch(object, &formats[0].kind->type);
}

static void *parse(const struct format *format, const unsigned char *bytes, long length)
{
    return ASN1_item_d2i(NULL, &bytes, length, format->item);
}

static int refuse_password(char *buffer, int capacity, int writing, void *data)
{
    return -1;
}

static void *decode(const struct format *format, value input)
{
    void *item = parse(format, openssl_bytes(input), string_length(input));
    if (item || !format->label)
        return item;
    ERR_clear_error();
    BIO *stream = openssl_input(input);
    unsigned char *bytes;
    long length;
    if (PEM_bytes_read_bio(&bytes, &length, NULL, format->label, stream, refuse_password, NULL)) {
        item = parse(format, bytes, length);
        OPENSSL_free(bytes);
    }
    BIO_free(stream);
    return item;
}

static value item_initialize(value self, int argc, const value *argv)
{
    const struct format *format = format_of(self);
    if (argc == 0)
        return openssl_adopt(self, format->kind, ASN1_item_new(format->item));
    value input = is_kind_of(argv[0], class_io) ? CALL(argv[0], "read") : argv[0];
    return openssl_adopt(self, format->kind, decode(format, openssl_der_argument(input)));
}

static value item_initialize_copy(value self, int argc, const value *argv)
{
    const struct format *format = format_of(self);
    return openssl_adopt(self, format->kind, ASN1_item_dup(format->item, openssl_pointer(argv[0], format->kind)));
}

static value item_to_der(value self, int argc, const value *argv)
{
    const struct format *format = format_of(self);
    unsigned char *bytes = NULL;
    int length = ASN1_item_i2d(openssl_pointer(self, format->kind), &bytes, format->item);
    return openssl_bytes_take(bytes, length, format->kind->error);
}

static value item_to_pem(value self, int argc, const value *argv)
{
    const struct format *format = format_of(self);
    value der = item_to_der(self, 0, NULL);
    BIO *output = openssl_output();
    int status = PEM_write_bio(output, format->label, "", openssl_bytes(der), string_length(der));
    return openssl_output_take(output, status, format->kind->error);
}

static const struct builtin methods[] = {
    {"initialize", item_initialize, 0, 1, BUILTIN_PRIVATE},
    {"initialize_copy", item_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"to_der", item_to_der, 0, 0, 0},
    {0},
};

static const struct builtin pem_methods[] = {{"to_pem", item_to_pem, 0, 0, 0}, {"to_s", item_to_pem, 0, 0, 0}, {0}};

value openssl_x509_module(void)
{
    return module_define(openssl_module, "X509");
}

value openssl_item_define(struct openssl_kind *kind, const char *name, const ASN1_ITEM *item, const char *label)
{
    formats[format_count++] = (struct format){kind, item, label};
    value klass =
        openssl_kind_define(kind, openssl_x509_module(), name, string_to_text(message_format("%sError", name)));
    define_methods(klass, methods);
    if (label)
        define_methods(klass, pem_methods);
    return klass;
}

value openssl_item_print(int (*print)(BIO *output, void *item), void *item, value error)
{
    BIO *output = openssl_output();
    return openssl_output_take(output, print(output, item), error);
}

value openssl_integer_get(const ASN1_INTEGER *integer)
{
    return openssl_number_take(ASN1_INTEGER_to_BN(integer, NULL));
}

int openssl_integer_set(int (*set)(void *item, void *integer), void *item, value number)
{
    BIGNUM *parsed = openssl_number_parse(openssl_number_text(number));
    ASN1_INTEGER *integer = parsed ? BN_to_ASN1_INTEGER(parsed, NULL) : NULL;
    int status = integer && set(item, integer);
    ASN1_INTEGER_free(integer);
    BN_free(parsed);
    return status;
}

value openssl_time_get(const ASN1_TIME *time)
{
    struct tm parts;
    if (!time)
        return VALUE_NIL;
    if (!ASN1_TIME_to_tm(time, &parts)) {
        value module = constant_get(openssl_module, SYM("ASN1"), CONSTANT_OWN);
        openssl_raise(constant_get(module, SYM("ASN1Error"), CONSTANT_OWN), "invalid time");
    }
    return CALL(time_from_timespec((struct timespec){.tv_sec = timegm(&parts)}), "utc");
}

int openssl_time_set(int (*set)(void *item, void *time), void *item, value time)
{
    ASN1_TIME *converted = ASN1_TIME_set(NULL, time_to_timespec(time).tv_sec);
    int status = converted && set(item, converted);
    ASN1_TIME_free(converted);
    return status;
}

value openssl_object_name(const ASN1_OBJECT *object, bool is_long)
{
    int known = OBJ_obj2nid(object);
    if (known)
        return openssl_text(is_long ? OBJ_nid2ln(known) : OBJ_nid2sn(known));
    int length = OBJ_obj2txt(NULL, 0, object, 1);
    openssl_check(length >= 0, openssl_error, "OBJ_obj2txt");
    char *dotted = memset(scratch_bytes(length + 1), 0, length + 1);
    OBJ_obj2txt(dotted, length + 1, object, 1);
    return openssl_text(length > 0 ? dotted : "NULL");
}
