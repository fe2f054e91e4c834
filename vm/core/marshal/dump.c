/* Marshal.dump. */
#include <math.h>
#include <stdio.h>

#include "vm/core/marshal/marshal.h"
#include "vm/core/regexp/regexp.h"
#include "vm/data/encoding.h"
#include "vm/data/hash_layout.h"

enum {
    FIXNUM_BITS = 31,   /* As on the 32-bit machines for which the format was made. */
    PIECE_SIZE = 65536, /* Of the writes to an IO. */
    LOWEST_PLAIN_POINT = -3,
    NO_ENCODING = ENCODING_BINARY,
};

struct dumper {
    value output;
    value io; /* Or nil. */
    value symbols;
    value objects; /* To their numbers, by identity. */
    long object_count;
    long depth_left;      /* Negative for no limit. */
    value encoding_names; /* So that a repeat is a link. */
    value named_class;    /* The latest class whose path was checked, and that path's Symbol. */
    value class_symbol;
    value formed_class; /* The latest class whose form was looked up, and that form. */
    const struct marshal_form *form;
};

static void write_object(struct dumper *dumper, value object);

static void write_byte(struct dumper *dumper, int byte)
{
    string_append_bytes(dumper->output, &(char){(char)byte}, 1);
}

static void write_number(struct dumper *dumper, long number)
{
    if (number > INT32_MAX || number < INT32_MIN)
        error_raise(error_argument, "long too big to dump");
    if (number >= -MARSHAL_LARGEST_SMALL - 1 && number <= MARSHAL_LARGEST_SMALL) {
        write_byte(dumper, (int)(number == 0  ? 0
                                 : number > 0 ? number + MARSHAL_SMALL_BIAS
                                              : number - MARSHAL_SMALL_BIAS));
        return;
    }
    char bytes[1 + sizeof(int32_t)];
    int count = 0;
    for (; number != 0 && number != -1; number >>= 8)
        bytes[++count] = (char)number;
    bytes[0] = (char)(number ? -count : count);
    string_append_bytes(dumper->output, bytes, 1 + count);
}

static void write_bytes(struct dumper *dumper, const char *bytes, long length)
{
    write_number(dumper, length);
    string_append_bytes(dumper->output, bytes, length);
}

static void write_text(struct dumper *dumper, value string)
{
    write_bytes(dumper, string_bytes(string), string_length(string));
}

static void remember(struct dumper *dumper, value object)
{
    hash_set(dumper->objects, object, fixnum(dumper->object_count++));
}

static bool write_link(struct dumper *dumper, enum marshal_tag tag, value table, value object)
{
    value number = hash_find(table, object);
    if (is_undefined(number))
        return false;
    write_byte(dumper, tag);
    write_number(dumper, fixnum_value(number));
    return true;
}

/* Symbols, encodings and fields */

static void write_symbol(struct dumper *dumper, value symbol);

static void write_encoding(struct dumper *dumper, int encoding)
{
    if (encoding == ENCODING_UTF_8 || encoding == ENCODING_US_ASCII) {
        write_symbol(dumper, SYM("E"));
        write_byte(dumper, encoding == ENCODING_UTF_8 ? TAG_TRUE : TAG_FALSE);
        return;
    }
    const char *name = encoding_name(encoding);
    if (is_nil(array_at(dumper->encoding_names, encoding)))
        array_store(dumper->encoding_names, encoding, string_new(name, (long)strlen(name), NO_ENCODING));
    write_symbol(dumper, SYM("encoding"));
    dumper->depth_left += dumper->depth_left >= 0;
    write_object(dumper, array_at(dumper->encoding_names, encoding));
    dumper->depth_left -= dumper->depth_left >= 0;
}

/* A name needs its encoding only if it is not ASCII. */
static int encoding_of_name(value name)
{
    return string_code_range(name) == CODE_RANGE_ASCII ? NO_ENCODING : string_encoding(name);
}

static void write_symbol(struct dumper *dumper, value symbol)
{
    if (write_link(dumper, TAG_SYMBOL_LINK, dumper->symbols, symbol))
        return;
    int encoding = encoding_of_name(symbol_name(symbol));
    hash_set(dumper->symbols, symbol, fixnum(hash_size(dumper->symbols)));
    if (encoding != NO_ENCODING)
        write_byte(dumper, TAG_FIELDS);
    write_byte(dumper, TAG_SYMBOL);
    write_text(dumper, symbol_name(symbol));
    if (encoding != NO_ENCODING) {
        write_number(dumper, 1);
        write_encoding(dumper, encoding);
    }
}

/* What is written after an object: an encoding, then names and contents in turn. */
struct fields {
    int encoding;
    value pairs; /* Or nil. */
};

static void add_field(struct fields *fields, value name, value content)
{
    fields->pairs = is_nil(fields->pairs) ? array_new(0) : fields->pairs;
    array_append_values(fields->pairs, 2, (value[]){name, content});
}

static void add_own_fields(struct fields *fields, value object, bool include_hidden)
{
    if (shape_of(object) < SHAPE_FIRST_DYNAMIC && !(header_of(object)->flags & FLAG_ANNEXED) && !is_range(object))
        return;
    value names = field_names(object, include_hidden);
    for (long i = 0; i < array_length(names); i++)
        add_field(fields, array_at(names, i), field_get(object, array_at(names, i)));
}

static long field_count(const struct fields *fields)
{
    return (fields->encoding != NO_ENCODING) + (is_nil(fields->pairs) ? 0 : array_length(fields->pairs) / 2);
}

static void write_fields(struct dumper *dumper, const struct fields *fields)
{
    write_number(dumper, field_count(fields));
    if (fields->encoding != NO_ENCODING)
        write_encoding(dumper, fields->encoding);
    for (long i = 0; !is_nil(fields->pairs) && i < array_length(fields->pairs); i += 2) {
        write_symbol(dumper, array_at(fields->pairs, i));
        write_object(dumper, array_at(fields->pairs, i + 1));
    }
}

static void announce_fields(struct dumper *dumper, const struct fields *fields)
{
    if (field_count(fields) > 0)
        write_byte(dumper, TAG_FIELDS);
}

static void write_announced_fields(struct dumper *dumper, const struct fields *fields)
{
    if (field_count(fields) > 0)
        write_fields(dumper, fields);
}

/* Classes */

static value path_of(value module, const char *kind)
{
    if (!module_has(module_of(module), MODULE_PERMANENT_NAME) || is_nil(module_of(module)->name))
        error_raise(error_type, "can't dump anonymous %s %V", kind, module_display_name(module));
    value path = module_of(module)->name;
    if (marshal_module_at_path(path) != module)
        error_raise(error_type, "%V can't be referred to", path);
    return path;
}

static void write_class_name(struct dumper *dumper, value klass)
{
    if (klass != dumper->named_class) {
        dumper->class_symbol = symbol_from_string(path_of(klass, "class"));
        dumper->named_class = klass;
    }
    write_symbol(dumper, dumper->class_symbol);
}

static bool has_own_methods(const struct module *module)
{
    SYMBOL_TABLE_EACH (&module->methods, entry)
        return true;
    return false;
}

static void write_extensions(struct dumper *dumper, value object)
{
    struct module *klass = dispatch_class_of(object);
    if (!module_has(klass, MODULE_SINGLETON))
        return;
    if (has_own_methods(klass) || array_length(field_names((value)klass, false)) > 0)
        error_raise(error_type, "singleton can't be dumped");
    for (const struct ancestor *ancestor = klass->ancestors; ancestor; ancestor = ancestor->next_in_host) {
        if (ancestor != klass->own) {
            write_byte(dumper, TAG_EXTENDED);
            write_class_name(dumper, (value)ancestor->module);
        }
    }
}

static void write_class_of(struct dumper *dumper, enum marshal_tag tag, value object)
{
    write_byte(dumper, tag);
    write_class_name(dumper, class_of(object));
}

static void write_module(struct dumper *dumper, value module)
{
    if (is_singleton_class(module))
        error_raise(error_type, "singleton class can't be dumped");
    value path = path_of(module, is_class(module) ? "class" : "module");
    struct fields fields = {encoding_of_name(path), VALUE_NIL};
    announce_fields(dumper, &fields);
    write_byte(dumper, is_class(module) ? TAG_CLASS : TAG_MODULE);
    write_text(dumper, path);
    write_announced_fields(dumper, &fields);
}

/* Numbers */

static void write_bignum(struct dumper *dumper, value integer)
{
    long halves = (integer_magnitude_bits(integer) + 15) / 16;
    write_byte(dumper, TAG_BIGNUM);
    write_byte(dumper, integer_sign(integer) < 0 ? '-' : '+');
    write_number(dumper, halves);
    for (long i = 0; i < 2 * halves; i++)
        write_byte(dumper, (int)(integer_word(integer, i / 4) >> (8 * (i % 4)) & 0xff));
}

static void write_fixnum(struct dumper *dumper, value integer)
{
    long excess = fixnum_value(integer) >> (FIXNUM_BITS - 1);
    if (excess == 0 || excess == -1) {
        write_byte(dumper, TAG_FIXNUM);
        write_number(dumper, fixnum_value(integer));
    } else {
        dumper->object_count++;
        write_bignum(dumper, integer);
    }
}

/* The significant digits of Float#to_s, and the place of the point among them. */
static int shortest_digits(double magnitude, char *digits, int *point)
{
    const char *text = string_to_text(float_to_string(magnitude));
    int count = 0;
    *point = (int)strcspn(text, ".");
    for (; *text && *text != 'e'; text++) {
        if (*text == '0' && count == 0)
            --*point;
        else if (*text != '.')
            digits[count++] = *text;
    }
    *point += *text ? (int)strtol(text + 1, NULL, 10) : 0;
    while (digits[count - 1] == '0')
        count--;
    return count;
}

static char *format_magnitude(char *out, double magnitude)
{
    char digits[32];
    int point;
    if (magnitude == 0 || isinf(magnitude))
        return stpcpy(out, magnitude == 0 ? "0" : "inf");
    int count = shortest_digits(magnitude, digits, &point);
    bool has_exponent = point < LOWEST_PLAIN_POINT || point > count;
    if (!has_exponent && point <= 0)
        return mempcpy(mempcpy(out, "0.000", 2 - point), digits, count);
    int whole = has_exponent ? 1 : point;
    out = mempcpy(out, digits, whole);
    if (count > whole)
        out = mempcpy(stpcpy(out, "."), digits + whole, count - whole);
    return has_exponent ? out + sprintf(out, "e%d", point - 1) : out;
}

static void write_float(struct dumper *dumper, double number)
{
    char text[48] = "-";
    char *end = isnan(number) ? stpcpy(text, "nan") : format_magnitude(text + !!signbit(number), fabs(number));
    write_byte(dumper, TAG_FLOAT);
    write_bytes(dumper, text, end - text);
}

/* Containers */

static void write_array(struct dumper *dumper, value array)
{
    long length = array_length(array);
    write_byte(dumper, TAG_ARRAY);
    write_number(dumper, length);
    for (long i = 0; i < length; i++) {
        write_object(dumper, array_at(array, i));
        if (array_length(array) != length)
            error_raise(error_runtime, "array modified during dump");
    }
}

static void write_hash(struct dumper *dumper, value hash)
{
    if (hash_has(hash, HASH_DEFAULT_PROC))
        error_raise(error_type, "can't dump hash with default proc");
    if (hash_has(hash, HASH_BY_IDENTITY)) {
        write_byte(dumper, TAG_SUBCLASS);
        write_symbol(dumper, SYM("Hash"));
    }
    value fallback = hash_of(hash)->fallback;
    value key;
    value content;
    long left = hash_size(hash);
    write_byte(dumper, is_nil(fallback) ? TAG_HASH : TAG_HASH_WITH_DEFAULT);
    write_number(dumper, left);
    for (long cursor = 0; left >= 0 && hash_next(hash, &cursor, &key, &content); left--) {
        write_object(dumper, key);
        write_object(dumper, content);
    }
    if (left != 0)
        error_raise(error_runtime, "hash modified during dump");
    if (!is_nil(fallback))
        write_object(dumper, fallback);
}

static void write_struct(struct dumper *dumper, value object)
{
    value names = marshal_struct_members(object);
    struct fields members = {NO_ENCODING, VALUE_NIL};
    const struct struct_object *contents = (struct struct_object *)object;
    for (long i = 0; i < (long)struct_length(contents); i++)
        add_field(&members, convert_to_symbol(array_at(names, i)), contents->members[i]);
    write_class_of(dumper, TAG_STRUCT, object);
    write_fields(dumper, &members);
}

static void write_subclass(struct dumper *dumper, value object, value base)
{
    if (class_of(object) != base)
        write_class_of(dumper, TAG_SUBCLASS, object);
}

static void write_builtin_body(struct dumper *dumper, value object)
{
    if (is_string(object)) {
        write_subclass(dumper, object, class_string);
        write_byte(dumper, TAG_STRING);
        write_text(dumper, object);
    } else if (is_array(object)) {
        write_subclass(dumper, object, class_array);
        write_array(dumper, object);
    } else if (is_hash(object)) {
        write_subclass(dumper, object, class_hash);
        write_hash(dumper, object);
    } else if (is_regexp(object)) {
        write_subclass(dumper, object, class_regexp);
        write_byte(dumper, TAG_REGEXP);
        write_text(dumper, regexp_get(object)->source);
        write_byte(dumper, regexp_get(object)->options);
    } else if (has_type(object, TYPE_STRUCT)) {
        write_struct(dumper, object);
    } else if (responds_to(object, SYM("_dump_data"), true)) {
        value data = CALL(object, "_dump_data");
        write_class_of(dumper, TAG_DUMPED_DATA, object);
        write_object(dumper, data);
    } else if (is_kind_of(object, class_io) || is_kind_of(object, class_match_data)) {
        error_raise(error_type, is_kind_of(object, class_io) ? "can't dump IO" : "can't dump MatchData");
    } else {
        error_raise(error_type, "no _dump_data is defined for class %T", object);
    }
}

static void write_builtin(struct dumper *dumper, value object)
{
    struct fields fields = {NO_ENCODING, VALUE_NIL};
    if (is_string(object) || is_regexp(object))
        fields.encoding = is_string(object) ? string_encoding(object) : regexp_get(object)->encoding;
    if (is_hash(object) && hash_has(object, HASH_RUBY2_KEYWORDS))
        add_field(&fields, SYM("K"), VALUE_TRUE);
    add_own_fields(&fields, object, false);
    announce_fields(dumper, &fields);
    write_extensions(dumper, object);
    write_builtin_body(dumper, object);
    write_announced_fields(dumper, &fields);
}

/* `inner` stands for the object's state. Its own instance variables follow the object, as a builtin's do. */
static void write_wrapped(struct dumper *dumper, value object, const struct fields *inner, const struct fields *own)
{
    announce_fields(dumper, own);
    write_extensions(dumper, object);
    write_class_of(dumper, TAG_OBJECT, object);
    write_fields(dumper, inner);
    write_announced_fields(dumper, own);
}

static void add_range_fields(struct fields *fields, value range)
{
    add_field(fields, SYM("excl"), range_of(range)->exclusive);
    add_field(fields, SYM("begin"), range_of(range)->begin);
    add_field(fields, SYM("end"), range_of(range)->end);
}

static void add_set_fields(struct fields *inner, struct fields *own, value set)
{
    value names = field_names(set, false);
    for (long i = 0; i < array_length(names); i++) {
        value content = field_get(set, array_at(names, i));
        bool is_table = array_at(names, i) == SYM("@hash");
        if (is_table && is_hash(content)) {
            content = hash_copy(content);
            hash_of(content)->fallback = VALUE_FALSE;
            hash_set_flag(content, HASH_DEFAULT_PROC, false);
        }
        add_field(is_table ? inner : own, array_at(names, i), content);
    }
}

static void add_bare_fields(struct fields *fields, const struct marshal_form *form, value object)
{
    for (size_t i = 0; i < COUNT_OF(form->variables) && form->variables[i]; i++) {
        value content = field_find(object, symbol_intern(form->variables[i]));
        if (!is_undefined(content))
            add_field(fields, symbol_intern(form->variables[i] + 1), content);
    }
    value names = field_names(object, false);
    for (long i = 0; i < array_length(names); i++) {
        if (is_nil(marshal_form_variable(form, symbol_intern(symbol_text(array_at(names, i)) + 1))))
            add_field(fields, array_at(names, i), field_get(object, array_at(names, i)));
    }
}

static void write_plain(struct dumper *dumper, value object)
{
    struct fields inner = {NO_ENCODING, VALUE_NIL};
    struct fields own = {NO_ENCODING, VALUE_NIL};
    if (class_of(object) != dumper->formed_class) {
        dumper->formed_class = class_of(object);
        dumper->form = marshal_form_of(dumper->formed_class);
    }
    if (is_range(object)) {
        add_range_fields(&inner, object);
        add_own_fields(&own, object, false);
    } else if (is_kind_of(object, class_exception)) {
        inner.pairs = marshal_exception_fields(object);
    } else if (dumper->form->kind == FORM_PLAIN) {
        add_own_fields(&inner, object, false);
    } else if (dumper->form->kind == FORM_SET) {
        add_set_fields(&inner, &own, object);
    } else if (dumper->form->kind == FORM_BARE_FIELDS) {
        add_bare_fields(&inner, dumper->form, object);
    } else {
        error_raise(error_type, "no _dump_data is defined for class %T", object);
    }
    write_wrapped(dumper, object, &inner, &own);
}

/* Objects that dump themselves */

static void write_dumped_object(struct dumper *dumper, value object)
{
    remember(dumper, object);
    value data = CALL(object, "marshal_dump");
    if (is_heap(data) && class_of(data) == class_of(object))
        error_raise(error_runtime, "%T#marshal_dump returned same class instance", object);
    write_class_of(dumper, TAG_DUMPED_OBJECT, object);
    write_object(dumper, data);
}

static void write_dumped_bytes(struct dumper *dumper, value object)
{
    value bytes = CALL(object, "_dump", fixnum(dumper->depth_left));
    if (!is_string(bytes))
        error_raise(error_type, "_dump() must return string");
    struct fields fields = {string_encoding(bytes), VALUE_NIL};
    add_own_fields(&fields, bytes, true);
    announce_fields(dumper, &fields);
    write_class_of(dumper, TAG_DUMPED_BYTES, object);
    write_text(dumper, bytes);
    write_announced_fields(dumper, &fields);
    remember(dumper, object);
}

static bool write_if_custom(struct dumper *dumper, value object)
{
    if (responds_to(object, SYM("marshal_dump"), true))
        write_dumped_object(dumper, object);
    else if (responds_to(object, SYM("_dump"), true))
        write_dumped_bytes(dumper, object);
    else
        return false;
    return true;
}

static void write_numbered(struct dumper *dumper, value object)
{
    if (write_link(dumper, TAG_LINK, dumper->objects, object) || (!is_float(object) && write_if_custom(dumper, object)))
        return;
    remember(dumper, object);
    if (is_float(object))
        write_float(dumper, float_value(object));
    else if (is_bignum(object))
        write_bignum(dumper, object);
    else if (is_module(object))
        write_module(dumper, object);
    else if (is_plain_object(object) || is_range(object))
        write_plain(dumper, object);
    else
        write_builtin(dumper, object);
}

static void flush(struct dumper *dumper)
{
    CALL(dumper->io, "write", dumper->output);
    dumper->output = string_new("", 0, ENCODING_BINARY);
}

static void write_object(struct dumper *dumper, value object)
{
    if (dumper->depth_left == 0)
        error_raise(error_argument, "exceed depth limit");
    if (is_fixnum(object)) {
        write_fixnum(dumper, object);
    } else if (is_symbol(object)) {
        write_symbol(dumper, object);
    } else if (!is_truthy(object) || object == VALUE_TRUE) {
        write_byte(dumper, is_nil(object) ? TAG_NIL : object == VALUE_TRUE ? TAG_TRUE : TAG_FALSE);
    } else {
        long depth_left = dumper->depth_left;
        stack_check();
        dumper->depth_left -= depth_left > 0;
        write_numbered(dumper, object);
        dumper->depth_left = depth_left;
    }
    if (!is_nil(dumper->io) && string_length(dumper->output) >= PIECE_SIZE)
        flush(dumper);
}

value marshal_dump(value self, int argc, const value *argv)
{
    bool has_io = argc == 3 || (argc == 2 && !is_fixnum(argv[1]));
    value limit = argc == 2 + has_io ? argv[argc - 1] : VALUE_NIL;
    struct dumper dumper = {
        .output = string_new((char[]){MARSHAL_MAJOR_VERSION, MARSHAL_MINOR_VERSION}, 2, ENCODING_BINARY),
        .io = has_io ? argv[1] : VALUE_NIL,
        .symbols = hash_new_by_identity(),
        .objects = hash_new_by_identity(),
        .depth_left = is_nil(limit) ? -1 : convert_to_int(limit),
        .encoding_names = array_new(0),
    };
    if (has_io && !responds_to(dumper.io, SYM("write"), false))
        error_raise(error_type, "instance of IO needed");
    if (has_io)
        call_if_responds(dumper.io, SYM("binmode"), ARGUMENTS());
    write_object(&dumper, argv[0]);
    if (has_io)
        flush(&dumper);
    return has_io ? dumper.io : dumper.output;
}
