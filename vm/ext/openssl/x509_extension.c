/* OpenSSL::X509::Extension and ExtensionFactory. */
#include "vm/ext/openssl/x509.h"

struct openssl_kind openssl_extension = OPENSSL_KIND("X509::Extension", X509_EXTENSION_free, 256);

value openssl_extensions_get(const STACK_OF(X509_EXTENSION) * extensions)
{
    value result = array_new(0);
    for (int index = 0; index < sk_X509_EXTENSION_num(extensions); index++)
        array_push(result,
                   openssl_wrap(&openssl_extension, X509_EXTENSION_dup(sk_X509_EXTENSION_value(extensions, index))));
    return result;
}

static int set_identifier(X509_EXTENSION *extension, const char *text)
{
    ASN1_OBJECT *object = OBJ_txt2obj(text, 0);
    int status = object && X509_EXTENSION_set_object(extension, object);
    ASN1_OBJECT_free(object);
    return status;
}

static int set_content(X509_EXTENSION *extension, value der)
{
    return ASN1_OCTET_STRING_set(X509_EXTENSION_get_data(extension), openssl_bytes(der), openssl_length(der));
}

static value content(X509_EXTENSION *extension)
{
    const ASN1_STRING *data = X509_EXTENSION_get_data(extension);
    return string_new((const char *)ASN1_STRING_get0_data(data), ASN1_STRING_length(data), ENCODING_BINARY);
}

static int print(BIO *output, void *extension)
{
    return X509V3_EXT_print(output, extension, 0, 0) || ASN1_STRING_print(output, X509_EXTENSION_get_data(extension));
}

OPENSSL_READER(extension_oid, openssl_extension, openssl_object_name(X509_EXTENSION_get_object(it), false))
OPENSSL_WRITER(extension_set_oid, openssl_extension, set_identifier(it, string_to_text(argv[0])))
OPENSSL_READER(extension_value, openssl_extension, openssl_item_print(print, it, openssl_extension.error))
OPENSSL_READER(extension_value_der, openssl_extension, content(it))
OPENSSL_WRITER(extension_set_value, openssl_extension, set_content(it, openssl_der_argument(argv[0])))
OPENSSL_READER(extension_is_critical, openssl_extension, boolean(X509_EXTENSION_get_critical(it)))
OPENSSL_WRITER(extension_set_critical, openssl_extension, X509_EXTENSION_set_critical(it, is_truthy(argv[0])))

static void *optional_pointer(value factory, value field, const struct openssl_kind *kind)
{
    value object = field_get(factory, field);
    return is_nil(object) ? NULL : openssl_pointer(object, kind);
}

static value factory_create(value self, int argc, const value *argv)
{
    const char *name = string_to_text(argv[0]);
    const char *prefix = argc > 2 && is_truthy(argv[2]) ? "critical," : "";
    const char *text = string_to_text(message_format("%s%s", prefix, string_to_text(argv[1])));
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, optional_pointer(self, SYM("@issuer_certificate"), &openssl_certificate),
                   optional_pointer(self, SYM("@subject_certificate"), &openssl_certificate),
                   optional_pointer(self, SYM("@subject_request"), &openssl_request),
                   optional_pointer(self, SYM("@crl"), &openssl_crl), 0);
    /* Some extensions insist on a configuration, even if they look nothing up in it. */
    CONF *given = optional_pointer(self, SYM("@config"), &openssl_config);
    CONF *configuration = given ? given : NCONF_new(NULL);
    if (configuration)
        X509V3_set_nconf(&context, configuration);
    int known = OBJ_ln2nid(name);
    X509_EXTENSION *extension = X509V3_EXT_nconf(configuration, &context, known ? OBJ_nid2sn(known) : name, text);
    if (!given)
        NCONF_free(configuration);
    if (!extension)
        openssl_raise(openssl_extension.error, string_to_text(message_format("%s = %s", name, text)));
    ERR_clear_error();
    return openssl_wrap(&openssl_extension, extension);
}

static const struct builtin methods[] = {
    {"oid", extension_oid, 0, 0, 0},
    {"oid=", extension_set_oid, 1, 1, 0},
    {"value", extension_value, 0, 0, 0},
    {"value_der", extension_value_der, 0, 0, 0},
    {"value=", extension_set_value, 1, 1, 0},
    {"critical?", extension_is_critical, 0, 0, 0},
    {"critical=", extension_set_critical, 1, 1, 0},
    {0},
};

static const struct builtin factory_methods[] = {{"create_ext", factory_create, 2, 3, 0}, {0}};

void openssl_extension_initialize(void)
{
    define_methods(openssl_item_define(&openssl_extension, "Extension", ASN1_ITEM_rptr(X509_EXTENSION), NULL), methods);
    define_methods(class_define(openssl_x509_module(), "ExtensionFactory", class_object), factory_methods);
}
