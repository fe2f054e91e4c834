/* The class Hash: making one, its default and its way of comparing, and adding and removing single entries. */
#include "vm/core/hash/hash.h"

#include "vm/core/hash/internal.h"

static void set_default_proc(value hash, value proc)
{
    if (header_of(proc)->flags & PROC_LAMBDA) {
        int arity = block_arity(proc);
        if (arity != 2 && (arity >= 0 || arity < -3))
            error_raise(error_type, "default_proc takes two arguments (2 for %d)", arity < 0 ? -arity - 1 : arity);
    }
    hash_set_fallback(hash, proc, true);
}

static value hash_construct(value self, int argc, const value *argv)
{
    value capacity;
    keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("capacity")}, &capacity);
    arguments_check_count(argc, 0, block_given() ? 0 : 1);
    object_check_frozen(self);
    if (!is_undefined(capacity))
        hash_reserve(hash_of(self), convert_to_long(capacity));
    if (block_given())
        set_default_proc(self, block_to_proc(current_block()));
    else
        hash_set_fallback(self, argc > 0 ? argv[0] : VALUE_NIL, false);
    return self;
}

static value hash_replace_method(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    value source = convert_to_hash(argv[0]);
    if (source == self)
        return self;
    hash_check_not_iterating(self, "can't replace hash during iteration");
    hash_replace(self, source);
    return self;
}

static value hash_default(value self, int argc, const value *argv)
{
    value fallback = hash_of(self)->fallback;
    if (!hash_has(self, HASH_DEFAULT_PROC))
        return fallback;
    return argc == 0 ? VALUE_NIL : block_call(fallback, ARGUMENTS(self, argv[0]));
}

value hash_default_for(value hash, value key)
{
    /* While no method of that name changes, a plain Hash has the one that it was last seen to have. */
    static uint64_t version_when_builtin = UINT64_MAX;
    uint32_t version = symbol_entry_of(SYM("default"))->method_version;
    bool is_plain = header_of(hash)->shape == SHAPE_HASH;
    if (UNLIKELY(!is_plain || version != version_when_builtin)) {
        const struct method *method = method_find(dispatch_class_of(hash), SYM("default"));
        if (!method || method->kind != METHOD_NATIVE || method->body.function != hash_default)
            return CALL(hash, "default", key);
        version_when_builtin = is_plain ? version : version_when_builtin;
    }
    return hash_default(hash, 1, &key);
}

static value hash_set_default(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    hash_set_fallback(self, argv[0], false);
    return argv[0];
}

static value hash_default_proc(value self, int argc, const value *argv)
{
    return hash_has(self, HASH_DEFAULT_PROC) ? hash_of(self)->fallback : VALUE_NIL;
}

static value hash_set_default_proc(value self, int argc, const value *argv)
{
    if (is_nil(argv[0]))
        return hash_set_default(self, argc, argv);
    object_check_frozen(self);
    value proc = try_convert_to_class(argv[0], class_proc, SYM("to_proc"));
    if (!is_proc(proc))
        error_raise(error_type, "wrong default_proc type %T (expected Proc/nil)", argv[0]);
    set_default_proc(self, proc);
    return argv[0];
}

static value hash_compare_by_identity(value self, int argc, const value *argv)
{
    if (hash_has(self, HASH_BY_IDENTITY))
        return self;
    hash_check_not_iterating(self, "compare_by_identity during iteration");
    hash_recode(self, true);
    return self;
}

static value hash_compares_by_identity(value self, int argc, const value *argv)
{
    return boolean(hash_has(self, HASH_BY_IDENTITY));
}

static value hash_rehash(value self, int argc, const value *argv)
{
    hash_check_not_iterating(self, "rehash during iteration");
    hash_recode(self, hash_has(self, HASH_BY_IDENTITY));
    return self;
}

static value hash_store(value self, int argc, const value *argv)
{
    hash_set(self, argv[0], argv[1]);
    return argv[1];
}

static value hash_delete_method(value self, int argc, const value *argv)
{
    /* A smaller table costs little to walk, and is likely to be filled again. */
    const uint32_t smallest_worth_shrinking = 1024;
    value content = hash_delete(self, argv[0]);
    if (UNLIKELY(hash_of(self)->capacity >= smallest_worth_shrinking))
        hash_shrink(hash_of(self));
    if (!is_undefined(content))
        return content;
    return leaf_block_given() ? yield_value(argv[0]) : VALUE_NIL;
}

static value hash_shift(value self, int argc, const value *argv)
{
    value key, content;
    long cursor = 0;
    object_check_frozen(self);
    if (!hash_next(self, &cursor, &key, &content))
        return VALUE_NIL;
    hash_remove_at(hash_of(self), cursor - 1);
    return ARRAY(key, content);
}

static value hash_clear_method(value self, int argc, const value *argv)
{
    hash_clear(self);
    return self;
}

static value hash_length(value self, int argc, const value *argv)
{
    return fixnum(hash_size(self));
}

static value hash_is_empty(value self, int argc, const value *argv)
{
    return boolean(hash_size(self) == 0);
}

static value hash_itself(value self, int argc, const value *argv)
{
    return self;
}

static value hash_freeze(value self, int argc, const value *argv)
{
    return object_freeze(self);
}

static void add_pairs(value hash, value pairs)
{
    for (long i = 0; i < array_length(pairs); i++) {
        value item = array_at(pairs, i);
        value pair = try_convert_to_array(item);
        if (is_nil(pair))
            error_raise(error_argument, "wrong element type %K at %ld (expected array)", item, i);
        if (array_length(pair) < 1 || array_length(pair) > 2)
            error_raise(error_argument, "invalid number of elements (%ld for 1..2)", array_length(pair));
        hash_set(hash, array_at(pair, 0), array_at(pair, 1));
    }
}

static value hash_of_arguments(value self, int argc, const value *argv)
{
    value hash = hash_allocate(self);
    value source = argc == 1 ? try_convert_to_hash(argv[0]) : VALUE_NIL;
    if (!is_nil(source)) {
        hash_update(hash, source);
        return hash;
    }
    source = argc == 1 ? try_convert_to_array(argv[0]) : VALUE_NIL;
    if (!is_nil(source)) {
        add_pairs(hash, source);
        return hash;
    }
    if (argc % 2 != 0)
        error_raise(error_argument, "odd number of arguments for Hash");
    for (int i = 0; i < argc; i += 2)
        hash_set(hash, argv[i], argv[i + 1]);
    return hash;
}

static value hash_try_convert(value self, int argc, const value *argv)
{
    return try_convert_to_hash(argv[0]);
}

static value require_hash(value object)
{
    if (!is_hash(object))
        error_raise(error_type, "wrong argument type %K (expected Hash)", object);
    return object;
}

static value hash_is_ruby2_keywords(value self, int argc, const value *argv)
{
    return boolean(hash_has(require_hash(argv[0]), HASH_RUBY2_KEYWORDS));
}

static value hash_as_ruby2_keywords(value self, int argc, const value *argv)
{
    value copy = hash_allocate(class_of(require_hash(argv[0])));
    hash_replace(copy, argv[0]);
    field_copy_all(copy, argv[0]);
    hash_set_flag(copy, HASH_RUBY2_KEYWORDS, true);
    return copy;
}

static const struct builtin methods[] = {
    {"initialize", hash_construct, 0, 2, BUILTIN_PRIVATE},
    {"initialize_copy", hash_replace_method, 1, 1, BUILTIN_PRIVATE},
    {"replace", hash_replace_method, 1, 1, 0},
    {"default", hash_default, 0, 1, 0},
    {"default=", hash_set_default, 1, 1, 0},
    {"default_proc", hash_default_proc, 0, 0, BUILTIN_LEAF},
    {"default_proc=", hash_set_default_proc, 1, 1, 0},
    {"compare_by_identity", hash_compare_by_identity, 0, 0, 0},
    {"compare_by_identity?", hash_compares_by_identity, 0, 0, BUILTIN_LEAF},
    {"rehash", hash_rehash, 0, 0, 0},
    {"[]=", hash_store, 2, 2, BUILTIN_LEAF},
    {"store", hash_store, 2, 2, BUILTIN_LEAF},
    {"delete", hash_delete_method, 1, 1, BUILTIN_LEAF},
    {"shift", hash_shift, 0, 0, BUILTIN_LEAF},
    {"clear", hash_clear_method, 0, 0, BUILTIN_LEAF},
    {"length", hash_length, 0, 0, BUILTIN_LEAF},
    {"size", hash_length, 0, 0, BUILTIN_LEAF},
    {"empty?", hash_is_empty, 0, 0, BUILTIN_LEAF},
    {"to_hash", hash_itself, 0, 0, BUILTIN_LEAF},
    {"deconstruct_keys", hash_itself, 1, 1, BUILTIN_LEAF},
    {"freeze", hash_freeze, 0, 0, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"[]", hash_of_arguments, 0, ANY_COUNT, BUILTIN_LEAF},
    {"try_convert", hash_try_convert, 1, 1, 0},
    {"ruby2_keywords_hash?", hash_is_ruby2_keywords, 1, 1, 0},
    {"ruby2_keywords_hash", hash_as_ruby2_keywords, 1, 1, 0},
    {0},
};

void hash_initialize(void)
{
    class_set_allocator(class_hash, hash_allocate);
    module_include(class_hash, module_enumerable);
    define_methods(class_hash, methods);
    hash_comparison_define();
    hash_filter_define();
    hash_inspect_define();
    hash_iteration_define();
    hash_lookup_define();
    hash_set_define();
    hash_transform_define();
    define_singleton_methods(class_hash, singleton_methods);
}
