/* ObjectSpace::WeakMap and WeakKeyMap. What yields or formats is in lib/core/weak_map.rb. */
#include "vm/core/object_space/weak_table.h"
#include "vm/core/runtime.h"

static struct weak_table *table_of(value self)
{
    return native_get(self, &weak_table_type);
}

static value content_or_undefined(value self, value key)
{
    long row = weak_table_find(table_of(self), key);
    return row < 0 ? VALUE_UNDEFINED : weak_table_content(table_of(self), row);
}

static value get(value self, int argc, const value *argv)
{
    value content = content_or_undefined(self, argv[0]);
    return is_undefined(content) ? VALUE_NIL : content;
}

static value has_key(value self, int argc, const value *argv)
{
    return boolean(!is_undefined(content_or_undefined(self, argv[0])));
}

static value get_key(value self, int argc, const value *argv)
{
    long row = weak_table_find(table_of(self), argv[0]);
    value key = row < 0 ? VALUE_UNDEFINED : weak_table_key(table_of(self), row);
    return is_undefined(key) ? VALUE_NIL : key;
}

static value set(value self, int argc, const value *argv)
{
    weak_table_set(table_of(self), argv[0], argv[1]);
    return argv[1];
}

static value set_collectable(value self, int argc, const value *argv)
{
    if (!is_heap(argv[0]) || has_type(argv[0], TYPE_FLOAT) || has_type(argv[0], TYPE_BIGNUM))
        error_raise(error_argument, "WeakKeyMap keys must be garbage collectable");
    return set(self, argc, argv);
}

static value delete_key(value self, int argc, const value *argv)
{
    struct weak_table *table = table_of(self);
    long row = weak_table_find(table, argv[0]);
    value content = row < 0 ? VALUE_UNDEFINED : weak_table_content(table, row);
    if (row >= 0)
        weak_table_remove(table, row);
    if (!is_undefined(content))
        return content;
    return block_given() ? yield_value(argv[0]) : VALUE_NIL;
}

static value clear(value self, int argc, const value *argv)
{
    weak_table_clear(table_of(self));
    return self;
}

static value size(value self, int argc, const value *argv)
{
    weak_table_prune(table_of(self));
    return fixnum(table_of(self)->count);
}

static value live_entries(value self, bool with_keys, bool with_contents)
{
    const struct weak_table *table = table_of(self);
    value list = array_new(0);
    for (long row = 0; row < table->count; row++) {
        value entry[] = {weak_table_key(table, row), weak_table_content(table, row)};
        if (!is_undefined(entry[0]) && !is_undefined(entry[1]))
            array_append_values(list, with_keys + with_contents, entry + !with_keys);
    }
    return list;
}

static value keys(value self, int argc, const value *argv)
{
    return live_entries(self, true, false);
}

static value contents(value self, int argc, const value *argv)
{
    return live_entries(self, false, true);
}

static value keys_and_contents(value self, int argc, const value *argv)
{
    return live_entries(self, true, true);
}

static value allocate_by_identity(value klass)
{
    return (value)weak_table_new(klass, true);
}

static value allocate_by_equality(value klass)
{
    return (value)weak_table_new(klass, false);
}

static const struct builtin weak_map_methods[] = {
    {"[]", get, 1, 1, 0},    {"[]=", set, 2, 2, 0},         {"key?", has_key, 1, 1, 0}, {"delete", delete_key, 1, 1, 0},
    {"keys", keys, 0, 0, 0}, {"values", contents, 0, 0, 0}, {"size", size, 0, 0, 0},    {0},
};

static const struct builtin weak_key_map_methods[] = {
    {"[]", get, 1, 1, 0},
    {"[]=", set_collectable, 2, 2, 0},
    {"key?", has_key, 1, 1, 0},
    {"getkey", get_key, 1, 1, 0},
    {"delete", delete_key, 1, 1, 0},
    {"clear", clear, 0, 0, 0},
    {0},
};

static value define_classes(value self, int argc, const value *argv)
{
    class_set_allocator(argv[0], allocate_by_identity);
    define_methods(argv[0], weak_map_methods);
    class_set_allocator(argv[1], allocate_by_equality);
    define_methods(argv[1], weak_key_map_methods);
    return VALUE_NIL;
}

static const struct builtin primitives[] = {
    {"weak_map_define", define_classes, 2, 2, 0},
    {"weak_map_entries", keys_and_contents, 0, 0, 0},
    {"weak_map_size", size, 0, 0, 0},
    {0},
};

void weak_maps_define(void)
{
    define_primitives(primitives);
}
