/* OpenSSL::PKey::EC::Group, and the arithmetic of its points, which cross from Ruby as octet strings. */
#include <openssl/ec.h>

#include "vm/ext/openssl/key.h"

static struct openssl_kind group = OPENSSL_KIND("PKey::EC::Group", EC_GROUP_free, 1024);
static value point_error;

static value group_from_name(value self, int argc, const value *argv)
{
    const char *name = string_to_text(argv[0]);
    int known = OBJ_sn2nid(name) ? OBJ_sn2nid(name) : EC_curve_nist2nid(name);
    if (!known)
        error_raise(group.error, "unknown curve name (%s)", name);
    return openssl_adopt(self, &group, EC_GROUP_new_by_curve_name(known));
}

static value group_from_key(value self, int argc, const value *argv)
{
    OSSL_PARAM *parameters = NULL;
    EVP_PKEY_todata(openssl_pointer(argv[0], &openssl_key), EVP_PKEY_KEY_PARAMETERS, &parameters);
    EC_GROUP *curve = parameters ? EC_GROUP_new_from_params(parameters, NULL, NULL) : NULL;
    OSSL_PARAM_free(parameters);
    return openssl_adopt(self, &group, curve);
}

static value group_initialize_copy(value self, int argc, const value *argv)
{
    return openssl_adopt(self, &group, EC_GROUP_dup(openssl_pointer(argv[0], &group)));
}

/* Making a group takes as long as a signature, and the jwt gem asks for one each time. */
static value key_group(value self, int argc, const value *argv)
{
    value known = field_get(self, SYM("group"));
    if (is_nil(known)) {
        known = group_from_key(object_allocate(group.klass), 1, &self);
        field_set_unchecked(self, SYM("group"), known);
    }
    return group_initialize_copy(object_allocate(group.klass), 1, &known);
}

static value encode_group(const EC_GROUP *curve)
{
    unsigned char *bytes = NULL;
    int length = i2d_ECPKParameters(curve, &bytes);
    return openssl_bytes_take(bytes, length, group.error);
}

static value encode_point(const EC_GROUP *curve, const EC_POINT *point, int form)
{
    unsigned char *bytes = NULL;
    size_t length = point ? EC_POINT_point2buf(curve, point, form, &bytes, NULL) : 0;
    return openssl_bytes_take(bytes, (long)length, point_error);
}

/* NULL unless it is on the curve. */
static EC_POINT *decode_point(const EC_GROUP *curve, value octets)
{
    EC_POINT *point = EC_POINT_new(curve);
    if (point && EC_POINT_oct2point(curve, point, openssl_bytes(octets), string_length(octets), NULL))
        return point;
    EC_POINT_free(point);
    return NULL;
}

static value take_point(const EC_GROUP *curve, EC_POINT *point, bool is_valid, int form)
{
    unsigned char *bytes = NULL;
    size_t length = is_valid ? EC_POINT_point2buf(curve, point, form, &bytes, NULL) : 0;
    EC_POINT_free(point);
    return openssl_bytes_take(bytes, (long)length, point_error);
}

static value convert(const EC_GROUP *curve, value octets, int form)
{
    EC_POINT *point = decode_point(curve, octets);
    return take_point(curve, point, point != NULL, form);
}

static value add(const EC_GROUP *curve, value left, value right)
{
    EC_POINT *sum = decode_point(curve, left);
    EC_POINT *other = decode_point(curve, right);
    bool done = sum && other && EC_POINT_add(curve, sum, sum, other, NULL);
    EC_POINT_free(other);
    return take_point(curve, sum, done, POINT_CONVERSION_UNCOMPRESSED);
}

static value multiply(const EC_GROUP *curve, const char *text, value octets)
{
    BIGNUM *factor = openssl_number_parse(text);
    EC_POINT *point = decode_point(curve, octets);
    EC_POINT *product = EC_POINT_new(curve);
    bool done = factor && point && product && EC_POINT_mul(curve, product, NULL, point, factor, NULL);
    BN_clear_free(factor);
    EC_POINT_free(point);
    return take_point(curve, product, done, POINT_CONVERSION_UNCOMPRESSED);
}

static value curve_name(const EC_GROUP *curve)
{
    int known = EC_GROUP_get_curve_name(curve);
    return openssl_text(known ? OBJ_nid2sn(known) : NULL);
}

static value seed(const EC_GROUP *curve)
{
    long length = (long)EC_GROUP_get_seed_len(curve);
    return length ? string_new((const char *)EC_GROUP_get0_seed(curve), length, ENCODING_BINARY) : VALUE_NIL;
}

OPENSSL_READER(group_equals, group,
               boolean(is_native(argv[0], &group.type) && !EC_GROUP_cmp(it, openssl_pointer(argv[0], &group), NULL)))
OPENSSL_READER(group_curve_name, group, curve_name(it))
OPENSSL_READER(group_degree, group, fixnum(EC_GROUP_get_degree(it)))
OPENSSL_READER(group_order, group, openssl_number_take(BN_dup(EC_GROUP_get0_order(it))))
OPENSSL_READER(group_cofactor, group, openssl_number_take(BN_dup(EC_GROUP_get0_cofactor(it))))
OPENSSL_READER(group_seed, group, seed(it))
OPENSSL_READER(group_to_der, group, encode_group(it))
OPENSSL_READER(group_flag, group, fixnum(EC_GROUP_get_asn1_flag(it)))
OPENSSL_WRITER(group_set_flag, group, (EC_GROUP_set_asn1_flag(it, convert_to_int(argv[0])), true))
OPENSSL_READER(group_form, group, fixnum(EC_GROUP_get_point_conversion_form(it)))
OPENSSL_WRITER(group_set_form, group, (EC_GROUP_set_point_conversion_form(it, convert_to_int(argv[0])), true))
OPENSSL_READER(group_generator, group, encode_point(it, EC_GROUP_get0_generator(it), POINT_CONVERSION_UNCOMPRESSED))
OPENSSL_READER(group_convert, group, convert(it, convert_to_string(argv[0]), convert_to_int(argv[1])))
OPENSSL_READER(group_add, group, add(it, convert_to_string(argv[0]), convert_to_string(argv[1])))
OPENSSL_READER(group_multiply, group, multiply(it, openssl_number_text(argv[1]), convert_to_string(argv[0])))

static value builtin_curves(value self, int argc, const value *argv)
{
    size_t count = EC_get_builtin_curves(NULL, 0);
    EC_builtin_curve *curves = scratch_bytes(count * sizeof *curves);
    EC_get_builtin_curves(curves, count);
    value result = array_new((long)count);
    for (size_t index = 0; index < count; index++)
        array_push(result, ARRAY(openssl_text(OBJ_nid2sn(curves[index].nid)), openssl_text(curves[index].comment)));
    return result;
}

static const struct builtin group_methods[] = {
    {"__from_name", group_from_name, 1, 1, BUILTIN_PRIVATE},
    {"__from_key", group_from_key, 1, 1, BUILTIN_PRIVATE},
    {"initialize_copy", group_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"==", group_equals, 1, 1, 0},
    {"eql?", group_equals, 1, 1, 0},
    {"curve_name", group_curve_name, 0, 0, 0},
    {"degree", group_degree, 0, 0, 0},
    {"order", group_order, 0, 0, 0},
    {"cofactor", group_cofactor, 0, 0, 0},
    {"seed", group_seed, 0, 0, 0},
    {"to_der", group_to_der, 0, 0, 0},
    {"asn1_flag", group_flag, 0, 0, 0},
    {"asn1_flag=", group_set_flag, 1, 1, 0},
    {"__form", group_form, 0, 0, BUILTIN_PRIVATE},
    {"__set_form", group_set_form, 1, 1, BUILTIN_PRIVATE},
    {"__generator", group_generator, 0, 0, BUILTIN_PRIVATE},
    {"__convert", group_convert, 2, 2, 0},
    {"__add", group_add, 2, 2, 0},
    {"__multiply", group_multiply, 2, 2, 0},
    {0},
};

static const struct builtin key_methods[] = {{"group", key_group, 0, 0, 0}, {0}};
static const struct builtin key_functions[] = {{"builtin_curves", builtin_curves, 0, 0, 0}, {0}};

static const struct openssl_constant constants[] = {
    {"NAMED_CURVE", OPENSSL_EC_NAMED_CURVE}, {"EXPLICIT_CURVE", OPENSSL_EC_EXPLICIT_CURVE}, {0}};

void openssl_curve_initialize(value key_class)
{
    define_methods(openssl_kind_define(&group, key_class, "Group", NULL), group_methods);
    group.error = class_define(group.klass, "Error", openssl_error);
    point_error = class_define(class_define(key_class, "Point", class_object), "Error", openssl_error);
    define_methods(key_class, key_methods);
    define_singleton_methods(key_class, key_functions);
    openssl_define_constants(key_class, constants);
}
