/* OpenSSL::X509::Name. */
#include "vm/ext/openssl/x509.h"

struct openssl_kind openssl_name = OPENSSL_KIND("X509::Name", X509_NAME_free, 512);

value openssl_name_get(const X509_NAME *name)
{
    return openssl_wrap(&openssl_name, X509_NAME_dup(name));
}

/* (oid, text, type, position, set) */
static int add_entry(X509_NAME *name, const value *argv)
{
    int type = convert_to_int(argv[2]);
    int position = convert_to_int(argv[3]);
    int set = convert_to_int(argv[4]);
    const char *field = string_to_text(argv[0]);
    value text = convert_to_string(argv[1]);
    return X509_NAME_add_entry_by_txt(name, field, type, openssl_bytes(text), openssl_length(text), position, set);
}

static value entries(const X509_NAME *name)
{
    value result = array_new(0);
    for (int index = 0; index < X509_NAME_entry_count(name); index++) {
        const X509_NAME_ENTRY *entry = X509_NAME_get_entry(name, index);
        const ASN1_STRING *data = X509_NAME_ENTRY_get_data(entry);
        value text = string_new((const char *)ASN1_STRING_get0_data(data), ASN1_STRING_length(data), ENCODING_BINARY);
        value field = openssl_object_name(X509_NAME_ENTRY_get_object(entry), false);
        array_push(result, ARRAY(field, text, fixnum(ASN1_STRING_type(data))));
    }
    return result;
}

static value describe(const X509_NAME *name, value flags)
{
    if (is_nil(flags)) {
        char *line = X509_NAME_oneline(name, NULL, 0);
        return openssl_bytes_take((unsigned char *)line, line ? (long)strlen(line) : 0, openssl_name.error);
    }
    unsigned long format = convert_to_long(flags);
    BIO *output = openssl_output();
    int status = X509_NAME_print_ex(output, name, 0, format);
    return openssl_output_take(output, format == XN_FLAG_COMPAT ? status : status >= 0, openssl_name.error);
}

static value compare(const X509_NAME *name, value other)
{
    if (!is_native(other, &openssl_name.type))
        return VALUE_NIL;
    int order = X509_NAME_cmp(name, openssl_pointer(other, &openssl_name));
    openssl_check(order >= -1, openssl_name.error, "X509_NAME_cmp");
    return fixnum(order);
}

OPENSSL_WRITER(name_add, openssl_name, add_entry(it, argv))
OPENSSL_READER(name_to_a, openssl_name, entries(it))
OPENSSL_READER(name_to_s, openssl_name, describe(it, argc > 0 ? argv[0] : VALUE_NIL))
OPENSSL_READER(name_compare, openssl_name, compare(it, argv[0]))
OPENSSL_READER(name_eql, openssl_name, boolean(compare(it, argv[0]) == fixnum(0)))
OPENSSL_READER(name_hash, openssl_name, integer_from_unsigned(X509_NAME_hash_ex(it, NULL, NULL, NULL)))
OPENSSL_READER(name_hash_old, openssl_name, integer_from_unsigned(X509_NAME_hash_old(it)))

static const struct builtin methods[] = {
    {"__add", name_add, 5, 5, BUILTIN_PRIVATE},
    {"to_a", name_to_a, 0, 0, 0},
    {"to_s", name_to_s, 0, 1, 0},
    {"cmp", name_compare, 1, 1, 0},
    {"<=>", name_compare, 1, 1, 0},
    {"eql?", name_eql, 1, 1, 0},
    {"hash", name_hash, 0, 0, 0},
    {"hash_old", name_hash_old, 0, 0, 0},
    {0},
};

static const struct openssl_constant constants[] = {
    {"COMPAT", XN_FLAG_COMPAT},
    {"RFC2253", XN_FLAG_RFC2253},
    {"ONELINE", XN_FLAG_ONELINE},
    {"MULTILINE", XN_FLAG_MULTILINE},
    {0},
};

void openssl_name_initialize(void)
{
    value klass = openssl_item_define(&openssl_name, "Name", ASN1_ITEM_rptr(X509_NAME), NULL);
    define_methods(klass, methods);
    openssl_define_constants(klass, constants);
}
