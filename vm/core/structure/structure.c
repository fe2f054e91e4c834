/* Struct and Data. Instances keep their members in their own cells; the class keeps the names in a hidden field. */
#include "vm/core/structure/structure.h"

#include "vm/core/array/array.h"
#include "vm/core/runtime.h"
#include "vm/core/string/string.h"

/* More than the classes of this kind that a request makes instances of. Prime, as serials go up in steps. */
enum {
    RECENT_LAYOUTS = 127
};

static struct struct_object *structure_of(value self)
{
    if (!has_type(self, TYPE_STRUCT))
        error_raise(error_type, "uninitialized struct");
    return (struct struct_object *)self;
}

static value inherited_field(value klass, value name)
{
    for (const struct module *module = module_of(klass); module; module = module->superclass) {
        value content = field_find((value)module, name);
        if (!is_undefined(content))
            return content;
    }
    error_raise(error_type, "uninitialized struct");
}

value structure_names(value klass)
{
    return inherited_field(klass, SYM("members"));
}

static value names_of(value self)
{
    return structure_names(class_of(self));
}

/* What making an instance must know of its class. None of it changes, or is on the heap. */
struct layout {
    uint64_t serial;
    size_t length;
    value keyword_init; /* Undefined for a Data. */
};

static const struct layout *layout_of(value klass)
{
    static struct layout recent[RECENT_LAYOUTS];
    struct layout *layout = &recent[module_of(klass)->serial % RECENT_LAYOUTS];
    if (UNLIKELY(layout->serial != module_of(klass)->serial)) {
        size_t length = (size_t)array_length(structure_names(klass));
        bool is_data = module_inherits(klass, class_data);
        value keyword_init = is_data ? VALUE_UNDEFINED : inherited_field(klass, SYM("keyword_init"));
        *layout = (struct layout){module_of(klass)->serial, length, keyword_init};
    }
    return layout;
}

value structure_allocate(value klass)
{
    size_t length = layout_of(klass)->length;
    bool is_long = length >= STRUCT_LONG;
    struct struct_object *object =
        object_cell_new(TYPE_STRUCT, shape_for_class(klass), sizeof *object + (length + is_long) * sizeof(value));
    object->object.header.extra = is_long ? STRUCT_LONG : (uint8_t)length;
    if (is_long)
        ((size_t *)((char *)object + gc_cell_size(object)))[-1] = length;
    for (size_t i = 0; i < length; i++)
        object->members[i] = VALUE_NIL;
    return (value)object;
}

static void define_accessor(value klass, value name, enum method_kind kind, long index)
{
    struct method *method = method_new(kind);
    method->body.member = (size_t)index;
    method_add(klass, name, method, VISIBILITY_PUBLIC);
}

static value class_members(value self, int argc, const value *argv)
{
    return array_copy(structure_names(self));
}

static value class_is_keyword_init(value self, int argc, const value *argv)
{
    return inherited_field(self, SYM("keyword_init"));
}

static value class_inspect(value self, int argc, const value *argv)
{
    value name = module_display_name(self);
    if (is_truthy(class_is_keyword_init(self, 0, NULL)))
        string_append_text(name, "(keyword_init: true)");
    return name;
}

static value data_class_new(value self, int argc, const value *argv);

value structure_checked_names(int argc, const value *argv, bool is_data)
{
    value seen = hash_new(argc);
    for (int i = 0; i < argc; i++) {
        value name = convert_to_symbol(argv[i]);
        if (is_data && symbol_length(name) > 0 && symbol_text(name)[symbol_length(name) - 1] == '=')
            error_raise(error_argument, "invalid data member: %V", name);
        if (!is_undefined(hash_find(seen, name)))
            error_raise(error_argument, "duplicate member: %V", name);
        hash_set(seen, name, VALUE_TRUE);
    }
    return object_freeze(hash_keys(seen));
}

void structure_set_names(value klass, value names)
{
    field_set(klass, SYM("members"), names);
    field_set(klass, SYM("keyword_init"), VALUE_NIL);
    class_set_allocator(klass, structure_allocate);
}

void structure_define_methods(value klass)
{
    static const struct builtin struct_rows[] = {
        {"members", class_members, 0, 0, 0},
        {"keyword_init?", class_is_keyword_init, 0, 0, 0},
        {"inspect", class_inspect, 0, 0, 0},
        {0},
    };
    static const struct builtin data_rows[] = {
        {"members", class_members, 0, 0, 0},
        {"new", data_class_new, 0, ANY_COUNT, 0},
        {"[]", data_class_new, 0, ANY_COUNT, BUILTIN_LEAF},
        {0},
    };
    value names = structure_names(klass);
    bool is_data = module_inherits(klass, class_data);
    define_singleton_methods(klass, is_data ? data_rows : struct_rows);
    if (is_data) {
        method_undefine(singleton_class_of(klass), SYM("define"));
    } else {
        method_add(singleton_class_of(klass), SYM("new"), method_new(METHOD_NEW), VISIBILITY_PUBLIC);
        method_add(singleton_class_of(klass), SYM("[]"), method_new(METHOD_NEW), VISIBILITY_PUBLIC);
    }
    for (long i = 0; i < array_length(names); i++) {
        define_accessor(klass, array_at(names, i), METHOD_MEMBER_READER, i);
        if (!is_data)
            define_accessor(klass,
                            symbol_from_string(string_plus(symbol_name(array_at(names, i)), string_from_text("="))),
                            METHOD_MEMBER_WRITER, i);
    }
}

static value finish_class(value superclass, value klass)
{
    structure_define_methods(klass);
    CALL(superclass, "inherited", klass);
    if (block_given())
        block_module_exec(current_block(), klass, ARGUMENTS(klass));
    return klass;
}

static void name_class(value outer, value name, value klass)
{
    name = convert_to_string(name);
    if (is_truthy(CALL(outer, "const_defined?", name, VALUE_FALSE))) {
        warn_always("redefining constant %V::%V", outer, name);
        constant_remove(outer, convert_to_symbol(name));
    }
    constant_set(outer, convert_to_symbol(name), klass);
}

static value struct_define(value self, int argc, const value *argv)
{
    value keyword_init;
    keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("keyword_init")}, &keyword_init);
    keyword_init = is_undefined(keyword_init) || is_nil(keyword_init) ? VALUE_NIL : boolean(is_truthy(keyword_init));
    bool has_name = argc > 0 && !is_symbol(argv[0]);
    value names = structure_checked_names(argc - has_name, argv + has_name, false);
    value klass = class_new(self);
    if (has_name && !is_nil(argv[0]))
        name_class(self, argv[0], klass);
    structure_set_names(klass, names);
    field_set(klass, SYM("keyword_init"), keyword_init);
    return finish_class(self, klass);
}

static value data_define(value self, int argc, const value *argv)
{
    value names = structure_checked_names(argc, argv, true);
    value klass = class_new(self);
    structure_set_names(klass, names);
    return finish_class(self, klass);
}

/* -1 when a name is no member's, or an index is out of range. */
static long find_member(value self, value key)
{
    long length = (long)struct_length(structure_of(self));
    if (!is_symbol(key) && !is_string(key)) {
        long index = convert_to_long(key);
        return index < -length || index >= length ? -1 : index < 0 ? index + length : index;
    }
    value name = is_symbol(key) ? key : symbol_find(key);
    value names = names_of(self);
    for (long i = 0; i < length; i++) {
        if (array_at(names, i) == name)
            return i;
    }
    return -1;
}

/* A Data's members have no indexes. */
static value member_key(value self, value key)
{
    if (is_symbol(key) || !is_kind_of(self, class_data))
        return key;
    value name = try_convert_to_string(key);
    return is_nil(name) ? convert_to_symbol(key) : name;
}

long structure_member_index(value self, value key)
{
    key = is_symbol(key) || is_string(key) ? key : integer_from_long(convert_to_long(key));
    long index = find_member(self, key);
    if (index < 0 && !is_integer(key))
        error_raise_name(error_name, self, key, "no member '%V' in struct", key);
    if (index < 0)
        error_raise(error_index, "offset %V too %s for struct(size:%zu)", key,
                    convert_to_long(key) < 0 ? "small" : "large", struct_length(structure_of(self)));
    return index;
}

static void set_member(value self, long index, value content)
{
    STORE(self, structure_of(self)->members[index], content);
}

/* The usual case of keywords: every member, in order. Returns false, having set nothing, in any other. */
static bool assign_in_order(value self, value keywords)
{
    value names = names_of(self);
    value key, content;
    if (hash_size(keywords) != array_length(names))
        return false;
    for (long cursor = 0, index = 0; hash_next(keywords, &cursor, &key, &content); index++) {
        if (key != array_at(names, index))
            return false;
    }
    for (long cursor = 0, index = 0; hash_next(keywords, &cursor, &key, &content); index++)
        set_member(self, index, content);
    return true;
}

/* Returns the keys that name no member. `assigned`, unless NULL, gets true for each member that is set. */
static value assign_keywords(value self, value keywords, bool *assigned)
{
    value unknown = array_new(0);
    value key, content;
    for (long cursor = 0; hash_next(keywords, &cursor, &key, &content);) {
        key = member_key(self, key);
        long index = find_member(self, key);
        if (index < 0)
            array_push(unknown, key);
        else
            set_member(self, index, content);
        if (index >= 0 && assigned)
            assigned[index] = true;
    }
    return unknown;
}

static value struct_initialize(value self, int argc, const value *argv)
{
    long length = (long)struct_length(structure_of(self));
    object_check_frozen(self);
    value keyword_init = argc > 0 ? layout_of(class_of(self))->keyword_init : VALUE_FALSE;
    bool by_keywords = is_nil(keyword_init) ? argc == 1 && keywords_given() : is_truthy(keyword_init);
    if (by_keywords && (argc != 1 || !is_hash(argv[0])))
        error_raise_arity(argc, 0, 0);
    if (!by_keywords && argc > length)
        error_raise(error_argument, "struct size differs");
    if (by_keywords && assign_in_order(self, argv[0]))
        return VALUE_NIL;
    for (long i = 0; i < length; i++)
        set_member(self, i, i < argc && !by_keywords ? argv[i] : VALUE_NIL);
    value unknown = by_keywords ? assign_keywords(self, argv[0], NULL) : VALUE_NIL;
    if (by_keywords && array_length(unknown) > 0)
        error_raise(error_argument, "unknown keywords: %V", array_join(unknown, string_from_text(", ")));
    return VALUE_NIL;
}

static _Noreturn void raise_keywords(const char *adjective, value keys)
{
    value list = value_inspect(keys);
    error_raise(error_argument, "%s keyword%s: %V", adjective, array_length(keys) > 1 ? "s" : "",
                string_byte_slice(list, 1, string_length(list) - 2));
}

static value data_initialize(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    if (argc > 1 || (argc == 1 && !is_hash(argv[0])))
        error_raise_arity(argc, 0, 0);
    value keywords = argc > 0 ? argv[0] : hash_new(0);
    if (assign_in_order(self, keywords)) {
        object_freeze(self);
        return VALUE_NIL;
    }
    value names = names_of(self);
    bool *assigned = memset(scratch_bytes((size_t)array_length(names)), 0, (size_t)array_length(names));
    value unknown = assign_keywords(self, keywords, assigned);
    value missing = array_new(0);
    for (long i = 0; i < array_length(names); i++) {
        if (!assigned[i])
            array_push(missing, array_at(names, i));
    }
    if (array_length(missing) > 0 && (array_length(unknown) == 0 || hash_size(keywords) < array_length(names)))
        raise_keywords("missing", missing);
    object_freeze(self);
    if (array_length(unknown) > 0)
        raise_keywords("unknown", unknown);
    return VALUE_NIL;
}

static value data_class_new(value self, int argc, const value *argv)
{
    value object = object_allocate(self);
    value names = names_of(object);
    value keywords = keywords_given() && argc == 1 ? argv[0] : VALUE_NIL;
    if (is_nil(keywords) && argc > array_length(names))
        error_raise_arity(argc, array_length(names) > 0 ? 0 : (int)array_length(names), (int)array_length(names));
    if (is_nil(keywords) && argc == array_length(names) && method_is_builtin(object, SYM("initialize"))) {
        for (int i = 0; i < argc; i++)
            set_member(object, i, argv[i]);
        return object_freeze(object);
    }
    if (is_nil(keywords)) {
        keywords = hash_new(argc);
        for (int i = 0; i < argc; i++)
            hash_set(keywords, array_at(names, i), argv[i]);
    }
    call_method(object, SYM("initialize"), (struct arguments){1, &keywords, true, current_block()});
    return object;
}

static value initialize_copy(value self, int argc, const value *argv)
{
    if (self == argv[0])
        return self;
    copy_check_source(self, argv[0]);
    for (size_t i = 0; i < struct_length(structure_of(self)); i++)
        set_member(self, (long)i, structure_of(argv[0])->members[i]);
    return is_kind_of(self, class_data) ? object_freeze(self) : self;
}

static value get(value self, int argc, const value *argv)
{
    return structure_of(self)->members[structure_member_index(self, argv[0])];
}

static value set(value self, int argc, const value *argv)
{
    long index = structure_member_index(self, argv[0]);
    object_check_frozen(self);
    set_member(self, index, argv[1]);
    return argv[1];
}

static value dig(value self, int argc, const value *argv)
{
    long index = find_member(self, argv[0]);
    return index < 0 ? VALUE_NIL : array_dig_into(structure_of(self)->members[index], argc - 1, argv + 1);
}

static value to_a(value self, int argc, const value *argv)
{
    return array_from_values((long)struct_length(structure_of(self)), structure_of(self)->members);
}

static value members(value self, int argc, const value *argv)
{
    return array_copy(names_of(self));
}

static value size(value self, int argc, const value *argv)
{
    return fixnum((long)struct_length(structure_of(self)));
}

static value to_hash(value self)
{
    value names = names_of(self);
    value hash = hash_new(array_length(names));
    for (long i = 0; i < array_length(names); i++)
        hash_set(hash, array_at(names, i), structure_of(self)->members[i]);
    return hash;
}

static value to_h(value self, int argc, const value *argv)
{
    return block_given() ? call_method(to_hash(self), SYM("to_h"), forwarded_arguments(0, NULL)) : to_hash(self);
}

static value deconstruct_keys(value self, int argc, const value *argv)
{
    if (is_nil(argv[0]))
        return to_hash(self);
    if (!is_array(argv[0]))
        error_raise(error_type, "wrong argument type %T (expected Array or nil)", argv[0]);
    value hash = hash_new(0);
    for (long i = 0; i < array_length(argv[0]) && array_length(argv[0]) <= (long)struct_length(structure_of(self));
         i++) {
        value key = member_key(self, array_at(argv[0], i));
        long index = find_member(self, key);
        if (index < 0)
            break;
        hash_set(hash, key, structure_of(self)->members[index]);
    }
    return hash;
}

static value data_with(value self, int argc, const value *argv)
{
    value changes = keywords_take(&argc, argv);
    arguments_check_count(argc, 0, 0);
    if (is_nil(changes))
        return self;
    value keywords = to_hash(self);
    hash_update(keywords, changes);
    value copy = object_allocate(class_of(self));
    call_method(copy, SYM("initialize"), (struct arguments){1, &keywords, true, NO_BLOCK});
    return copy;
}

typedef bool (*equivalence)(value left, value right);

static value compare_members(value left, value right, void *data, bool recursive)
{
    for (size_t i = 0; !recursive && i < struct_length(structure_of(left)); i++) {
        if (!(*(equivalence *)data)(structure_of(left)->members[i], structure_of(right)->members[i]))
            return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

static value compare(value self, value other, value name, equivalence same)
{
    if (self == other || class_of(self) != class_of(other))
        return boolean(self == other);
    return recursion_guard(name, self, other, compare_members, &same);
}

static value equal(value self, int argc, const value *argv)
{
    return compare(self, argv[0], SYM("=="), values_equal);
}

static value eql(value self, int argc, const value *argv)
{
    return compare(self, argv[0], SYM("eql?"), values_eql);
}

static uint64_t combine_members(value self)
{
    uint64_t code = object_identity_hash(class_of(self));
    for (size_t i = 0; i < struct_length(structure_of(self)); i++)
        code = keyed_hash_combine(code, hash_code_of(structure_of(self)->members[i]));
    return code;
}

static value hash(value self, int argc, const value *argv)
{
    return hash_code_to_integer(hash_code_of_container(self, combine_members));
}

static value describe(value self, value other, void *data, bool recursive)
{
    value text = string_from_text(is_kind_of(self, class_data) ? "#<data " : "#<struct ");
    value class_name = module_display_name(class_of(self));
    bool is_named = string_bytes(class_name)[0] != '#';
    if (is_named || recursive)
        string_append(text, class_name);
    for (size_t i = 0; !recursive && i < struct_length(structure_of(self)); i++) {
        value name = array_at(names_of(self), (long)i);
        value literal = symbol_inspect(name);
        bool is_plain = (size_t)string_length(literal) == symbol_length(name) + 1 &&
                        !strpbrk(symbol_text(name), "@$?!=+-*/%<>&|^~[`");
        string_append_text(text, i > 0 ? ", " : is_named ? " " : "");
        string_append(text, is_plain ? symbol_name(name) : literal);
        string_append_text(text, "=");
        string_append(text, value_inspect(structure_of(self)->members[i]));
    }
    string_append_text(text, recursive ? ":...>" : ">");
    return text;
}

static value inspect(value self, int argc, const value *argv)
{
    return recursion_guard(SYM("inspect"), self, VALUE_UNDEFINED, describe, NULL);
}

static const struct builtin shared_methods[] = {
    {"initialize_copy", initialize_copy, 1, 1, 0},
    {"==", equal, 1, 1, 0},
    {"eql?", eql, 1, 1, 0},
    {"hash", hash, 0, 0, 0},
    {"inspect", inspect, 0, 0, 0},
    {"to_s", inspect, 0, 0, 0},
    {"members", members, 0, 0, 0},
    {"to_h", to_h, 0, 0, 0},
    {"deconstruct", to_a, 0, 0, BUILTIN_LEAF},
    {"deconstruct_keys", deconstruct_keys, 1, 1, 0},
    {0},
};

static const struct builtin struct_methods[] = {
    {"initialize", struct_initialize, 0, ANY_COUNT, 0},
    {"[]", get, 1, 1, BUILTIN_LEAF},
    {"[]=", set, 2, 2, 0},
    {"dig", dig, 1, ANY_COUNT, 0},
    {"to_a", to_a, 0, 0, BUILTIN_LEAF},
    {"values", to_a, 0, 0, 0},
    {"size", size, 0, 0, BUILTIN_LEAF},
    {"length", size, 0, 0, BUILTIN_LEAF},
    {0},
};

static const struct builtin data_methods[] = {
    {"initialize", data_initialize, 0, ANY_COUNT, 0},
    {"with", data_with, 0, ANY_COUNT, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"struct_get", get, 1, 1, BUILTIN_LEAF},
    {"struct_values", to_a, 0, 0, 0},
    {"struct_members", members, 0, 0, 0},
    {0},
};

void structure_initialize(void)
{
    module_include(class_struct, module_enumerable);
    class_set_allocator(class_struct, NULL);
    class_set_allocator(class_data, NULL);
    define_singleton_methods(class_struct, (const struct builtin[]){{"new", struct_define, 0, ANY_COUNT, 0}, {0}});
    define_singleton_methods(class_data, (const struct builtin[]){{"define", data_define, 0, ANY_COUNT, 0}, {0}});
    method_undefine(singleton_class_of(class_data), SYM("new"));
    define_methods(class_struct, shared_methods);
    define_methods(class_struct, struct_methods);
    define_methods(class_data, shared_methods);
    define_methods(class_data, data_methods);
    define_primitives(primitives);
}
