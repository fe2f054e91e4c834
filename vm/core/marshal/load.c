/* Marshal.load. A count in the data is never trusted with an allocation before its items have been read. */
#include <math.h>

#include "vm/core/marshal/marshal.h"
#include "vm/core/numeric/numeric.h"
#include "vm/core/regexp/regexp.h"
#include "vm/data/hash_layout.h"
#include "vm/thread/long_loop.h"

enum {
    LARGEST_RESERVATION = 1024, /* Items. */
    LARGEST_READ = 1 << 20,     /* Bytes asked of an IO at once. */
};

struct loader {
    value io; /* Or nil. */
    const char *start;
    const char *at;
    const char *end;
    value symbols;
    value objects;
    value callback;   /* Or nil. */
    value unfinished; /* With a callback, the numbers of the objects still being read. */
    bool freezes;
};

/* What the prefixes said of the next object. */
struct wrapping {
    bool has_fields; /* Until they are read. */
    bool by_identity;
    value subclass; /* Or false. */
    value modules;  /* Or false. */
    long number;    /* Or -1. */
};

static value read_object(struct loader *loader);

/* Bytes and numbers */

static _Noreturn void raise_too_short(void)
{
    error_raise(error_argument, "marshal data too short");
}

static int read_byte_slowly(struct loader *loader)
{
    if (is_nil(loader->io))
        raise_too_short();
    value byte = CALL(loader->io, "getbyte");
    if (is_nil(byte))
        error_raise(error_end_of_file, "end of file reached");
    return convert_to_int(byte) & 0xff;
}

static inline int read_byte(struct loader *loader)
{
    return LIKELY(loader->at < loader->end) ? (uint8_t)*loader->at++ : read_byte_slowly(loader);
}

static long read_number(struct loader *loader)
{
    int first = (int8_t)read_byte(loader);
    if (abs(first) >= MARSHAL_SMALL_BIAS)
        return first > 0 ? first - MARSHAL_SMALL_BIAS : first + MARSHAL_SMALL_BIAS;
    long number = first < 0 ? -(1L << (8 * -first)) : 0;
    for (int i = 0; i < abs(first); i++)
        number |= (long)read_byte(loader) << (8 * i);
    return number;
}

static long read_count(struct loader *loader)
{
    long count = read_number(loader);
    if (count < 0)
        error_raise(error_argument, "negative size in marshal data");
    return count;
}

static value read_exactly(struct loader *loader, long length)
{
    if (is_nil(loader->io)) {
        if (length > loader->end - loader->at)
            raise_too_short();
        loader->at += length;
        return string_new(loader->at - length, length, ENCODING_BINARY);
    }
    value bytes = string_new("", 0, ENCODING_BINARY);
    while (string_length(bytes) < length) {
        long wanted = length - string_length(bytes) < LARGEST_READ ? length - string_length(bytes) : LARGEST_READ;
        value piece = CALL(loader->io, "read", fixnum(wanted));
        if (is_nil(piece) || string_length(piece = convert_to_string(piece)) != wanted)
            raise_too_short();
        string_append_bytes(bytes, string_bytes(piece), wanted);
    }
    return bytes;
}

static value read_bytes(struct loader *loader)
{
    return read_exactly(loader, read_count(loader));
}

static value read_bignum(struct loader *loader)
{
    bool is_negative = read_byte(loader) == '-';
    value bytes = read_exactly(loader, 2 * read_count(loader));
    size_t count = string_length(bytes) / 4 + 1;
    uint32_t *words = memset(scratch_bytes(count * sizeof *words), 0, count * sizeof *words);
    for (long i = 0; i < string_length(bytes); i++)
        words[i / 4] |= (uint32_t)(uint8_t)string_bytes(bytes)[i] << (8 * (i % 4));
    return integer_from_words(words, count, is_negative);
}

static value read_float(struct loader *loader)
{
    value text = read_bytes(loader);
    const char *bytes = string_bytes(text);
    long length = string_length(text);
    if (length == 3 && memcmp(bytes, "nan", 3) == 0)
        return float_new(NAN);
    if ((length == 3 && memcmp(bytes, "inf", 3) == 0) || (length == 4 && memcmp(bytes, "-inf", 4) == 0))
        return float_new(length == 3 ? INFINITY : -INFINITY);
    return float_parse(bytes, length, false);
}

/* Symbols and fields */

static value read_symbol(struct loader *loader);

/* -1 if the field is not one that gives an encoding. */
static int encoding_from_field(value name, value content)
{
    if (name == SYM("E"))
        return is_truthy(content) ? ENCODING_UTF_8 : ENCODING_US_ASCII;
    if (name != SYM("encoding"))
        return -1;
    content = convert_to_string(content);
    int encoding = encoding_find(string_bytes(content), string_length(content));
    if (encoding < 0)
        error_raise(error_argument, "encoding %I is not registered", content);
    return encoding;
}

static void set_bare_field(value object, value name, value content)
{
    value variable = marshal_form_variable(marshal_form_of(class_of(object)), name);
    if (!is_nil(variable))
        field_set(object, variable, content);
}

static void set_range_field(struct range *range, value name, value content)
{
    if (name == SYM("begin"))
        STORE(range, range->begin, content);
    else if (name == SYM("end"))
        STORE(range, range->end, content);
    else if (name == SYM("excl"))
        range->exclusive = boolean(is_truthy(content));
}

/* Builtins trust their hidden fields, so the data sets only those that are known to be plain. */
static void set_field(value object, value name, value content, bool allows_hidden)
{
    int encoding = encoding_from_field(name, content);
    if (encoding >= 0 && !is_string(object))
        error_raise(error_argument, "%T is not enc_capable", object);
    if (encoding >= 0)
        string_set_encoding(object, encoding);
    else if (name == SYM("K") && is_hash(object))
        hash_set_flag(object, HASH_RUBY2_KEYWORDS, true);
    else if (has_type(object, TYPE_OBJECT) && is_kind_of(object, class_exception))
        marshal_set_exception_field(object, name, content);
    else if (symbol_text(name)[0] == '@' || allows_hidden)
        field_set(object, name, content);
    else if (is_range(object))
        set_range_field(range_of(object), name, content);
    else
        set_bare_field(object, name, content);
}

static void read_fields(struct loader *loader, value object, bool allows_hidden)
{
    for (long count = read_count(loader); count > 0; count--) {
        value name = read_symbol(loader);
        set_field(object, name, read_object(loader), allows_hidden);
    }
}

/* Reads the fields onto the string that stands for the object so far. */
static void read_fields_early(struct loader *loader, struct wrapping *wrapping, value string, bool allows_hidden)
{
    if (wrapping->has_fields)
        read_fields(loader, string, allows_hidden);
    wrapping->has_fields = false;
}

static value read_new_symbol(struct loader *loader, struct wrapping *wrapping)
{
    long number = array_length(loader->symbols);
    value name = read_bytes(loader);
    array_push(loader->symbols, VALUE_NIL);
    stack_check();
    read_fields_early(loader, wrapping, name, false);
    value symbol = string_code_range(name) == CODE_RANGE_BROKEN ? CALL(name, "to_sym") : symbol_from_string(name);
    array_store(loader->symbols, number, symbol);
    return symbol;
}

static value read_symbol_link(struct loader *loader)
{
    value symbol = array_at(loader->symbols, read_number(loader));
    if (is_nil(symbol))
        error_raise(error_argument, "bad symbol");
    return symbol;
}

static value read_symbol(struct loader *loader)
{
    int tag = read_byte(loader);
    if (tag == TAG_SYMBOL_LINK)
        return read_symbol_link(loader);
    struct wrapping wrapping = {.has_fields = tag == TAG_FIELDS};
    tag = wrapping.has_fields ? read_byte(loader) : tag;
    if (tag != TAG_SYMBOL)
        error_raise(error_argument, "dump format error for symbol(0x%x)", tag);
    return read_new_symbol(loader, &wrapping);
}

/* Classes */

static value module_of_kind(value path, enum marshal_tag kind)
{
    value module = marshal_module_at_path(path);
    if (kind != TAG_CLASS_OR_MODULE && is_class(module) != (kind == TAG_CLASS))
        error_raise(error_argument, "%V does not refer to %s", path, kind == TAG_CLASS ? "class" : "module");
    return module;
}

static value read_class_name(struct loader *loader)
{
    return module_of_kind(symbol_name(read_symbol(loader)), TAG_CLASS);
}

/* Gives the object its number; or, with nil, holds the number for it. */
static value enter(struct loader *loader, struct wrapping *wrapping, value object)
{
    if (wrapping->number >= 0) {
        array_store(loader->objects, wrapping->number, object);
        return object;
    }
    wrapping->number = array_length(loader->objects);
    array_push(loader->objects, object);
    if (!is_nil(loader->callback))
        hash_set(loader->unfinished, fixnum(wrapping->number), VALUE_TRUE);
    return object;
}

static value read_module(struct loader *loader, struct wrapping *wrapping, enum marshal_tag kind)
{
    value path = read_bytes(loader);
    enter(loader, wrapping, VALUE_NIL);
    read_fields_early(loader, wrapping, path, false);
    return enter(loader, wrapping, module_of_kind(path, kind));
}

/* An instance of the subclass that a prefix named, or false if none did. */
static value allocate_subclass(struct wrapping *wrapping, value base)
{
    value subclass = wrapping->subclass;
    if (subclass && !module_inherits(subclass, base))
        error_raise(error_argument, "dump format error (user class)");
    wrapping->subclass = VALUE_FALSE;
    return subclass ? object_allocate(subclass) : VALUE_FALSE;
}

static void extend(struct wrapping *wrapping, value object)
{
    while (wrapping->modules && array_length(wrapping->modules) > 0)
        module_include(singleton_class_of(object), array_pop(wrapping->modules));
}

/* Containers */

static value read_string(struct loader *loader, struct wrapping *wrapping)
{
    value string = allocate_subclass(wrapping, class_string);
    value bytes = read_bytes(loader);
    if (string)
        string_replace(string, bytes);
    return enter(loader, wrapping, string ? string : bytes);
}

static value read_regexp(struct loader *loader, struct wrapping *wrapping)
{
    value regexp = allocate_subclass(wrapping, class_regexp);
    regexp = enter(loader, wrapping, regexp ? regexp : regexp_allocate(class_regexp));
    value source = read_bytes(loader);
    int options = read_byte(loader);
    read_fields_early(loader, wrapping, source, false);
    regexp_set_pattern(regexp, source, options);
    field_copy_all(regexp, source);
    return regexp;
}

static value read_array(struct loader *loader, struct wrapping *wrapping)
{
    value array = allocate_subclass(wrapping, class_array);
    long count = read_count(loader);
    array =
        enter(loader, wrapping, array ? array : array_new(count < LARGEST_RESERVATION ? count : LARGEST_RESERVATION));
    for (; count > 0; count--)
        array_push(array, read_object(loader));
    return array;
}

static value read_hash(struct loader *loader, struct wrapping *wrapping, bool has_default)
{
    value hash = allocate_subclass(wrapping, class_hash);
    long count = read_count(loader);
    hash = enter(loader, wrapping, hash ? hash : hash_new(count < LARGEST_RESERVATION ? count : LARGEST_RESERVATION));
    hash_set_flag(hash, HASH_BY_IDENTITY, wrapping->by_identity);
    wrapping->by_identity = false;
    for (; count > 0; count--) {
        value key = read_object(loader);
        hash_set(hash, key, read_object(loader));
    }
    if (has_default) {
        STORE(hash, hash_of(hash)->fallback, read_object(loader));
        hash_set_flag(hash, HASH_DEFAULT_PROC, false);
    }
    return hash;
}

static value read_struct(struct loader *loader, struct wrapping *wrapping)
{
    enter(loader, wrapping, VALUE_NIL);
    value klass = read_class_name(loader);
    value object = enter(loader, wrapping, object_allocate(klass));
    if (!has_type(object, TYPE_STRUCT))
        error_raise(error_type, "class %V not a struct", klass);
    struct struct_object *contents = (struct struct_object *)object;
    value names = marshal_struct_members(object);
    if (read_number(loader) != (long)struct_length(contents))
        error_raise(error_type, "struct %V not compatible (struct size differs)", klass);
    for (long i = 0; i < (long)struct_length(contents); i++) {
        value name = read_symbol(loader);
        if (name != array_at(names, i))
            error_raise(error_type, "struct %V not compatible (%I for %I)", klass, name, array_at(names, i));
        STORE(contents, contents->members[i], read_object(loader));
    }
    return object;
}

static void check_range(value range)
{
    const struct range *ends = range_of(range);
    if (is_nil(ends->exclusive))
        error_raise(error_argument, "dump format error (range)");
    if (!is_nil(ends->begin) && !is_nil(ends->end) && is_nil(CALL(ends->begin, "<=>", ends->end)))
        error_raise(error_argument, "bad value for range");
}

static value read_plain(struct loader *loader, struct wrapping *wrapping)
{
    enter(loader, wrapping, VALUE_NIL);
    value object = enter(loader, wrapping, object_allocate(read_class_name(loader)));
    if (!is_plain_object(object) && !is_range(object))
        error_raise(error_argument, "dump format error");
    read_fields(loader, object, false);
    if (is_range(object))
        check_range(object);
    return object;
}

/* Objects that load themselves */

static value read_dumped_bytes(struct loader *loader, struct wrapping *wrapping)
{
    value path = read_symbol(loader);
    /* CRuby words a NameError's message only when asked, and dumps it in a class that Prong has no need of. */
    value klass = path == SYM("NameError::message") ? VALUE_NIL : module_of_kind(symbol_name(path), TAG_CLASS);
    if (!is_nil(klass) && !responds_to(klass, SYM("_load"), true))
        error_raise(error_type, "class %V needs to have method '_load'", klass);
    value bytes = read_bytes(loader);
    read_fields_early(loader, wrapping, bytes, true);
    return enter(loader, wrapping, is_nil(klass) ? bytes : CALL(klass, "_load", bytes));
}

static value read_dumped_object(struct loader *loader, struct wrapping *wrapping, value method)
{
    value klass = read_class_name(loader);
    value object = enter(loader, wrapping, object_allocate(klass));
    if (method == SYM("_load_data") && (header_of(object)->type & TYPE_NUMBER_MASK) != TYPE_UNTYPED_DATA)
        error_raise(error_argument, "dump format error");
    extend(wrapping, object);
    if (!responds_to(object, method, true))
        error_raise(error_type, "instance of %V needs to have method '%V'", klass, method);
    call_method(object, method, ARGUMENTS(read_object(loader)));
    return object;
}

/* Any object */

static value read_body(struct loader *loader, struct wrapping *wrapping, int tag)
{
    switch (tag) {
    case TAG_NIL:
        return VALUE_NIL;
    case TAG_TRUE:
    case TAG_FALSE:
        return boolean(tag == TAG_TRUE);
    case TAG_FIXNUM:
        return fixnum(read_number(loader));
    case TAG_SYMBOL:
        return read_new_symbol(loader, wrapping);
    case TAG_BIGNUM:
        return enter(loader, wrapping, read_bignum(loader));
    case TAG_FLOAT:
        return enter(loader, wrapping, read_float(loader));
    case TAG_STRING:
        return read_string(loader, wrapping);
    case TAG_REGEXP:
        return read_regexp(loader, wrapping);
    case TAG_ARRAY:
        return read_array(loader, wrapping);
    case TAG_HASH:
    case TAG_HASH_WITH_DEFAULT:
        return read_hash(loader, wrapping, tag == TAG_HASH_WITH_DEFAULT);
    case TAG_STRUCT:
        return read_struct(loader, wrapping);
    case TAG_OBJECT:
        return read_plain(loader, wrapping);
    case TAG_CLASS:
    case TAG_MODULE:
    case TAG_CLASS_OR_MODULE:
        return read_module(loader, wrapping, tag);
    case TAG_DUMPED_BYTES:
        return read_dumped_bytes(loader, wrapping);
    case TAG_DUMPED_OBJECT:
    case TAG_DUMPED_DATA:
        return read_dumped_object(loader, wrapping, tag == TAG_DUMPED_DATA ? SYM("_load_data") : SYM("marshal_load"));
    default:
        error_raise(error_argument, "dump format error(0x%x)", tag);
    }
}

/* Returns the tag after them. */
static int read_prefixes(struct loader *loader, struct wrapping *wrapping, int tag)
{
    for (;; tag = read_byte(loader)) {
        if (tag == TAG_FIELDS) {
            wrapping->has_fields = true;
        } else if (tag == TAG_EXTENDED) {
            wrapping->modules = wrapping->modules ? wrapping->modules : array_new(1);
            array_push(wrapping->modules, module_of_kind(symbol_name(read_symbol(loader)), TAG_MODULE));
        } else if (tag == TAG_SUBCLASS) {
            value klass = read_class_name(loader);
            wrapping->by_identity |= klass == class_hash;
            wrapping->subclass = klass == class_hash ? wrapping->subclass : klass;
        } else {
            return tag;
        }
    }
}

static value freeze_if_due(struct loader *loader, struct wrapping *wrapping, value object)
{
    if (wrapping->number < 0 || !is_heap(object) || is_module(object))
        return object;
    if (loader->freezes && shape_of(object) == SHAPE_STRING && !(header_of(object)->flags & FLAG_ANNEXED))
        return enter(loader, wrapping,
                     string_intern(string_bytes(object), string_length(object), string_encoding(object)));
    bool is_always_frozen =
        has_type(object, TYPE_STRUCT) ? is_kind_of(object, class_data) : shape_of(object) == SHAPE_RANGE;
    return loader->freezes || is_always_frozen ? object_freeze(object) : object;
}

static value report(const struct loader *loader, value object)
{
    return is_nil(loader->callback) ? object : CALL(loader->callback, "call", object);
}

static value read_link(struct loader *loader)
{
    long number = read_number(loader);
    if (number < 0 || number >= array_length(loader->objects))
        error_raise(error_argument, "dump format error (unlinked)");
    value object = array_at(loader->objects, number);
    bool is_finished = is_nil(loader->callback) || is_undefined(hash_find(loader->unfinished, fixnum(number)));
    return is_finished ? report(loader, object) : object;
}

static value read_object(struct loader *loader)
{
    long_loop_poll(loader->at - loader->start);
    int tag = read_byte(loader);
    if (tag == TAG_LINK || tag == TAG_SYMBOL_LINK)
        return tag == TAG_LINK ? read_link(loader) : read_symbol_link(loader);
    stack_check();
    struct wrapping wrapping = {.number = -1};
    value object = read_body(loader, &wrapping, read_prefixes(loader, &wrapping, tag));
    if (wrapping.subclass || wrapping.by_identity)
        error_raise(error_argument, "dump format error (user class)");
    if (wrapping.has_fields)
        read_fields(loader, object, false);
    extend(&wrapping, object);
    if (!is_nil(loader->callback))
        hash_delete(loader->unfinished, fixnum(wrapping.number));
    return report(loader, freeze_if_due(loader, &wrapping, object));
}

static void open_source(struct loader *loader, value source)
{
    value string = try_convert_to_string(source);
    if (!is_nil(string)) {
        string = string_frozen(string);
        loader->start = loader->at = string_bytes(string);
        loader->end = loader->start + string_length(string);
        return;
    }
    if (!responds_to(source, SYM("getbyte"), false) || !responds_to(source, SYM("read"), false))
        error_raise(error_type, "instance of IO needed");
    call_if_responds(source, SYM("binmode"), ARGUMENTS());
    loader->io = source;
}

value marshal_load(value self, int argc, const value *argv)
{
    value freeze;
    keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("freeze")}, &freeze);
    arguments_check_count(argc, 1, 2);
    struct loader loader = {
        .io = VALUE_NIL,
        .symbols = array_new(0),
        .objects = array_new(0),
        .callback = argc > 1 ? argv[1] : VALUE_NIL,
        .unfinished = argc > 1 ? hash_new(0) : VALUE_NIL,
        .freezes = !is_undefined(freeze) && is_truthy(freeze),
    };
    open_source(&loader, argv[0]);
    int major = read_byte(&loader);
    int minor = read_byte(&loader);
    if (major != MARSHAL_MAJOR_VERSION || minor > MARSHAL_MINOR_VERSION)
        error_raise(error_type,
                    "incompatible marshal file format (can't be read)\n\tformat version %d.%d required; %d.%d given",
                    MARSHAL_MAJOR_VERSION, MARSHAL_MINOR_VERSION, major, minor);
    return read_object(&loader);
}
