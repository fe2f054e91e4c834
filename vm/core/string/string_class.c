/* The class String: creation, concatenation, single bytes, encodings as labels, and conversions. */
#include <crypt.h>
#include <errno.h>

#include "vm/core/numeric/numeric.h"
#include "vm/core/string/internal.h"
#include "vm/core/string/string.h"
#include "vm/data/string_lock.h"
#include "vm/thread/long_loop.h"

static value method_initialize(value self, int argc, const value *argv)
{
    value keywords = keywords_take(&argc, argv);
    arguments_check_count(argc, 0, 1);
    if (argc == 1)
        string_replace(self, string_argument(argv[0]));
    if (is_nil(keywords))
        return self;
    value options[2];
    keywords_extract(keywords, 2, (value[]){SYM("encoding"), SYM("capacity")}, options);
    string_check_mutable(self);
    if (!is_undefined(options[1]) && !is_nil(options[1])) {
        long capacity = convert_to_long(options[1]);
        string_reserve(self, capacity > string_length(self) ? capacity - string_length(self) : 0);
    }
    if (!is_undefined(options[0]) && !is_nil(options[0]))
        string_set_encoding(self, encoding_from_value(options[0]));
    return self;
}

static value method_try_convert(value self, int argc, const value *argv)
{
    return try_convert_to_string(argv[0]);
}

static value method_replace(value self, int argc, const value *argv)
{
    string_check_mutable(self);
    string_replace(self, string_argument(argv[0]));
    return self;
}

static value method_clear(value self, int argc, const value *argv)
{
    string_check_mutable(self);
    string_keep(self, 0, 0);
    return self;
}

/* A String of no subclass, with no singleton class or instance variables. */
static bool is_bare(value string)
{
    return header_of(string)->shape == SHAPE_STRING && !(header_of(string)->flags & FLAG_ANNEXED);
}

static value method_dup(value self, int argc, const value *argv)
{
    return is_bare(self) ? string_copy(self) : object_dup(self);
}

static value method_freeze(value self, int argc, const value *argv)
{
    if (is_frozen(self))
        return self;
    header_of(self)->flags &= ~STRING_CHILLED;
    return object_freeze(self);
}

static value method_unary_plus(value self, int argc, const value *argv)
{
    return is_frozen(self) || string_is_chilled(self) ? method_dup(self, 0, NULL) : self;
}

static value method_unary_minus(value self, int argc, const value *argv)
{
    if (string_has(self, STRING_INTERNED))
        return self;
    if (is_bare(self) || (class_of(self) == class_string && array_length(field_names(self, false)) == 0))
        return string_intern(string_bytes(self), string_length(self), string_encoding(self));
    return is_frozen(self) ? self : object_freeze(object_dup(self));
}

static value method_to_s(value self, int argc, const value *argv)
{
    return header_of(self)->shape == SHAPE_STRING || class_of(self) == class_string ? self : string_copy(self);
}

static value method_length(value self, int argc, const value *argv)
{
    return fixnum(string_character_count(self));
}

static value method_bytesize(value self, int argc, const value *argv)
{
    return fixnum(string_length(self));
}

static value method_empty_p(value self, int argc, const value *argv)
{
    return boolean(string_length(self) == 0);
}

/* Concatenation */

static value method_plus(value self, int argc, const value *argv)
{
    return string_plus(self, string_argument(argv[0]));
}

static value method_times(value self, int argc, const value *argv)
{
    long times = convert_to_long(argv[0]);
    long total;
    if (times < 0)
        error_raise(error_argument, "negative argument");
    if (__builtin_mul_overflow(times, string_length(self), &total))
        error_raise(error_argument, "argument too big");
    value result = string_new(NULL, total, string_encoding(self));
    char *bytes = string_bytes(result);
    long filled = smaller_of(total, string_length(self));
    memcpy(bytes, string_bytes(self), filled);
    if (total > 0 && !string_is_broken(self))
        string_set_code_range(result, code_range_of(self));
    /* Doubles up to the size of a piece, and then repeats that. */
    for (long unit = filled; filled < total; long_loop_poll(filled)) {
        memcpy(bytes + filled, bytes, smaller_of(unit, total - filled));
        filled += unit;
        unit = unit < LONG_LOOP_PIECE ? filled : unit;
    }
    return result;
}

static void append_object(value string, value object)
{
    if (LIKELY(!is_integer(object))) {
        string_append(string, string_argument(object));
        return;
    }
    if (!is_fixnum(object))
        error_raise(error_range, "bignum out of char range");
    if (fixnum_value(object) < 0 || fixnum_value(object) > UINT32_MAX)
        error_raise(error_range, "%ld out of char range", fixnum_value(object));
    string_append_codepoint(string, fixnum_value(object));
}

static value method_append(value self, int argc, const value *argv)
{
    append_object(self, argv[0]);
    return self;
}

/* The arguments are joined first, since the receiver may be among them. */
static value method_concat(value self, int argc, const value *argv)
{
    string_check_mutable(self);
    if (argc == 1)
        return method_append(self, argc, argv);
    value joined = string_with_capacity(0, string_encoding(self));
    for (int i = 0; i < argc; i++)
        append_object(joined, argv[i]);
    string_append(self, joined);
    return self;
}

static value method_append_as_bytes(value self, int argc, const value *argv)
{
    string_check_mutable(self);
    for (int i = 0; i < argc; i++) {
        if (!is_string(argv[i]) && !is_integer(argv[i]))
            error_raise(error_type, "wrong argument type %T (expected String or Integer)", argv[i]);
    }
    long own_length = string_length(self);
    for (int i = 0; i < argc; i++) {
        if (is_string(argv[i]))
            string_append_bytes(self, string_bytes(argv[i]), argv[i] == self ? own_length : string_length(argv[i]));
        else
            string_append_bytes(self, &(char){(char)integer_low_bits(argv[i])}, 1);
    }
    return self;
}

/* Bytes */

static value method_getbyte(value self, int argc, const value *argv)
{
    long index = convert_to_long(argv[0]);
    if (index < 0)
        index += string_length(self);
    return index >= 0 && index < string_length(self) ? fixnum((uint8_t)string_bytes(self)[index]) : VALUE_NIL;
}

static value method_setbyte(value self, int argc, const value *argv)
{
    long index = convert_to_long(argv[0]);
    uint8_t byte = is_fixnum(argv[1]) ? (uint64_t)fixnum_value(argv[1]) : integer_low_bits(convert_to_integer(argv[1]));
    if (index < -string_length(self) || index >= string_length(self))
        error_raise(error_index, "index %ld out of string", index);
    bool stays_ascii = byte < 0x80 && string_known_code_range(self) == CODE_RANGE_ASCII;
    if (UNLIKELY(header_of(self)->flags & (FLAG_FROZEN | STRING_CHILLED | STRING_SHARED)))
        string_modify(self);
    string_bytes(self)[index < 0 ? index + string_length(self) : index] = (char)byte;
    string_set_code_range(self, stays_ascii ? CODE_RANGE_ASCII : CODE_RANGE_UNKNOWN);
    return argv[1];
}

static value method_sum(value self, int argc, const value *argv)
{
    int bits = argc > 0 ? convert_to_int(argv[0]) : 16;
    uint64_t sum = 0;
    for (long i = 0; i < string_length(self); i++)
        sum += (uint8_t)string_bytes(self)[i];
    return integer_from_unsigned(bits > 0 && bits < 64 ? sum & (((uint64_t)1 << bits) - 1) : sum);
}

/* Encodings */

static value method_encoding(value self, int argc, const value *argv)
{
    return encoding_object(string_encoding(self));
}

static value method_force_encoding(value self, int argc, const value *argv)
{
    string_check_mutable(self);
    int encoding = encoding_from_value(argv[0]);
    string_check_mutable(self);
    string_set_encoding(self, encoding);
    return self;
}

static value method_b(value self, int argc, const value *argv)
{
    value copy = string_copy(self);
    string_set_encoding(copy, ENCODING_BINARY);
    return copy;
}

static value method_valid_encoding_p(value self, int argc, const value *argv)
{
    return boolean(!string_is_broken(self));
}

static value method_ascii_only_p(value self, int argc, const value *argv)
{
    return boolean(string_is_ascii(self));
}

/* Conversions */

static value method_ord(value self, int argc, const value *argv)
{
    if (string_length(self) == 0)
        error_raise(error_argument, "empty string");
    const char *cursor = string_bytes(self);
    return fixnum(encoding_next_codepoint(string_encoding(self), &cursor, string_end(self)));
}

static value method_chr(value self, int argc, const value *argv)
{
    return string_byte_slice(self, 0, string_offset_of_character(self, 1));
}

value string_to_symbol(value string)
{
    /* CRuby does not check US-ASCII, nor an encoding that is not compatible with it. */
    int encoding = string_encoding(string);
    if (string_is_broken(string) && encoding != ENCODING_US_ASCII && encoding_is_ascii_compatible(encoding))
        error_raise(error_encoding, "invalid symbol in encoding %s :%I", encoding_name(encoding), string);
    return symbol_from_string(string);
}

static value method_to_sym(value self, int argc, const value *argv)
{
    return string_to_symbol(self);
}

void string_require_ascii_compatible(value string)
{
    if (!encoding_is_ascii_compatible(string_encoding(string)))
        error_raise(error_encoding_compatibility, "ASCII incompatible encoding: %s",
                    encoding_name(string_encoding(string)));
}

static value parse_integer(value string, int base)
{
    string_require_ascii_compatible(string);
    return integer_parse(string_bytes(string), string_length(string), base, false);
}

static value method_to_i(value self, int argc, const value *argv)
{
    int base = argc > 0 ? convert_to_int(argv[0]) : 10;
    if (base < 0 || base == 1 || base > 36)
        error_raise(error_argument, "invalid radix %d", base);
    return parse_integer(self, base);
}

static value method_hex(value self, int argc, const value *argv)
{
    return parse_integer(self, 16);
}

/* Octal, unless a prefix names another base. */
static value method_oct(value self, int argc, const value *argv)
{
    const char *cursor = string_bytes(self);
    const char *end = string_end(self);
    while (cursor < end && is_ascii_space(*cursor))
        cursor++;
    if (cursor < end && (*cursor == '+' || *cursor == '-'))
        cursor++;
    return parse_integer(self, cursor < end && *cursor == '0' ? 0 : 8);
}

static value method_to_f(value self, int argc, const value *argv)
{
    string_require_ascii_compatible(self);
    return float_parse(string_bytes(self), string_length(self), false);
}

static value method_crypt(value self, int argc, const value *argv)
{
    value salt = string_argument(argv[0]);
    if (encoding_unit(string_encoding(self)) > 1 || encoding_unit(string_encoding(salt)) > 1)
        error_raise(error_argument, "wide char encoding: %s", encoding_name(string_encoding(self)));
    if (string_length(salt) < 2 || !string_bytes(salt)[0] || !string_bytes(salt)[1])
        error_raise(error_argument, "salt too short (need >=2 bytes)");
    struct crypt_data *state = memset(scratch_bytes(sizeof *state), 0, sizeof *state);
    const char *setting =
        string_to_text(string_byte_slice(salt, 0, (long)strnlen(string_bytes(salt), string_length(salt))));
    /* Not crypt_r: ASan has its own, for which the linker would drop the library that it calls. */
    const char *hashed = crypt_rn(string_to_text(self), setting, state, sizeof *state);
    if (!hashed)
        error_raise_errno(errno, "crypt");
    return string_new(hashed, (long)strlen(hashed), ENCODING_BINARY);
}

static const struct builtin methods[] = {
    {"initialize", method_initialize, 0, 2, BUILTIN_PRIVATE},
    {"initialize_copy", method_replace, 1, 1, BUILTIN_PRIVATE},
    {"replace", method_replace, 1, 1, BUILTIN_LEAF},
    {"clear", method_clear, 0, 0, BUILTIN_LEAF},
    {"dup", method_dup, 0, 0, BUILTIN_LEAF},
    {"freeze", method_freeze, 0, 0, 0},
    {"+@", method_unary_plus, 0, 0, BUILTIN_LEAF},
    {"-@", method_unary_minus, 0, 0, BUILTIN_LEAF},
    {"dedup", method_unary_minus, 0, 0, 0},
    {"to_s", method_to_s, 0, 0, BUILTIN_LEAF},
    {"to_str", method_to_s, 0, 0, BUILTIN_LEAF},
    {"length", method_length, 0, 0, BUILTIN_LEAF},
    {"size", method_length, 0, 0, BUILTIN_LEAF},
    {"bytesize", method_bytesize, 0, 0, BUILTIN_LEAF},
    {"empty?", method_empty_p, 0, 0, BUILTIN_LEAF},
    {"+", method_plus, 1, 1, BUILTIN_LEAF},
    {"*", method_times, 1, 1, BUILTIN_LEAF},
    {"<<", method_append, 1, 1, BUILTIN_LEAF},
    {"concat", method_concat, 0, ANY_COUNT, BUILTIN_LEAF},
    {"append_as_bytes", method_append_as_bytes, 0, ANY_COUNT, BUILTIN_LEAF},
    {"getbyte", method_getbyte, 1, 1, BUILTIN_LEAF},
    {"setbyte", method_setbyte, 2, 2, BUILTIN_LEAF},
    {"sum", method_sum, 0, 1, 0},
    {"encoding", method_encoding, 0, 0, BUILTIN_LEAF},
    {"force_encoding", method_force_encoding, 1, 1, BUILTIN_LEAF},
    {"b", method_b, 0, 0, BUILTIN_LEAF},
    {"valid_encoding?", method_valid_encoding_p, 0, 0, BUILTIN_LEAF},
    {"ascii_only?", method_ascii_only_p, 0, 0, BUILTIN_LEAF},
    {"ord", method_ord, 0, 0, BUILTIN_LEAF},
    {"chr", method_chr, 0, 0, BUILTIN_LEAF},
    {"to_sym", method_to_sym, 0, 0, BUILTIN_LEAF},
    {"intern", method_to_sym, 0, 0, BUILTIN_LEAF},
    {"to_i", method_to_i, 0, 1, BUILTIN_LEAF},
    {"hex", method_hex, 0, 0, BUILTIN_LEAF},
    {"oct", method_oct, 0, 0, 0},
    {"to_f", method_to_f, 0, 0, BUILTIN_LEAF},
    {"crypt", method_crypt, 1, 1, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"try_convert", method_try_convert, 1, 1, 0},
    {0},
};

void string_class_define(void)
{
    class_set_allocator(class_string, string_allocate);
    module_include(class_string, module_comparable);
    define_methods(class_string, methods);
    define_singleton_methods(class_string, singleton_methods);
}

void string_initialize(void)
{
#define DEFINE_STRING_PART(name) name##_define();
    STRING_PARTS(DEFINE_STRING_PART)
#undef DEFINE_STRING_PART
}
