/* The class Prong::Map. The readers that are built on `each` are in vm/lib/core/map.rb. */
#include "vm/core/map/internal.h"

static value class_map;

static void clean_up(void *native)
{
    item_release_later(((struct map *)native)->trie.root);
}

static void release_trie(struct map *map)
{
    item_release(map->trie.root);
    map->trie = (struct trie){0};
}

static size_t measure(const void *native)
{
    return ((const struct map *)native)->trie.bytes;
}

const struct native_type map_type = {.name = "Prong::Map", .cleanup = clean_up, .external_size = measure};

static value map_allocate(value klass)
{
    return (value)native_new(klass, &map_type, sizeof(struct map));
}

static struct map *map_of(value object)
{
    return native_get(object, &map_type);
}

static struct map *share(value klass, const struct trie *trie)
{
    struct map *map = map_of(map_allocate(klass));
    map->trie = *trie;
    item_retain(trie->root);
    return map;
}

value map_new_snapshot(const struct trie *trie)
{
    return object_freeze((value)share(class_map, trie));
}

static void check_storable(value object)
{
    if (item_can_hold(object))
        return;
    if (is_native(object, &map_type))
        error_raise(error_type, "a Prong::Map can hold another only if that is frozen: store its snapshot");
    error_raise(error_type, "a Prong::Map holds strings, symbols, numbers, nil, booleans and frozen maps, not %T",
                object);
}

static const struct slot *find(value self, value key)
{
    check_storable(key);
    return trie_find(&map_of(self)->trie, key);
}

static value map_get(value self, int argc, const value *argv)
{
    const struct slot *slot = find(self, argv[0]);
    return slot ? item_to_value(slot->content) : VALUE_NIL;
}

static value map_has_key(value self, int argc, const value *argv)
{
    return boolean(find(self, argv[0]) != NULL);
}

static value map_fetch(value self, int argc, const value *argv)
{
    if (argc > 1 && block_given())
        warn_always("block supersedes default value argument");
    const struct slot *slot = find(self, argv[0]);
    if (slot)
        return item_to_value(slot->content);
    if (block_given())
        return yield_value(argv[0]);
    if (argc > 1)
        return argv[1];
    value error = error_new(error_key, message_format("key not found: %I", argv[0]));
    field_set(error, SYM("receiver"), self);
    field_set(error, SYM("key"), argv[0]);
    error_raise_exception(error);
}

static value map_store(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    check_storable(argv[0]);
    check_storable(argv[1]);
    trie_store(map_of(self), argv[0], argv[1]);
    return argv[1];
}

static value map_delete(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    const struct slot *slot = find(self, argv[0]);
    if (!slot)
        return block_given() ? yield_value(argv[0]) : VALUE_NIL;
    value content = item_to_value(slot->content);
    trie_remove(map_of(self), argv[0]);
    return content;
}

static value map_assoc(value self, int argc, const value *argv)
{
    check_storable(argv[0]);
    check_storable(argv[1]);
    struct map *result = share(class_of(self), &map_of(self)->trie);
    trie_store(result, argv[0], argv[1]);
    return object_freeze((value)result);
}

static value map_dissoc(value self, int argc, const value *argv)
{
    struct map *result = share(class_of(self), &map_of(self)->trie);
    if (find(self, argv[0]))
        trie_remove(result, argv[0]);
    return object_freeze((value)result);
}

static value map_snapshot(value self, int argc, const value *argv)
{
    return is_frozen(self) ? self : object_freeze((value)share(class_of(self), &map_of(self)->trie));
}

static value replace_trie(value self, struct trie trie)
{
    object_check_frozen(self);
    item_retain(trie.root);
    release_trie(map_of(self));
    map_of(self)->trie = trie;
    return self;
}

static value map_replace(value self, int argc, const value *argv)
{
    return replace_trie(self, map_of(argv[0])->trie);
}

static value map_clear(value self, int argc, const value *argv)
{
    return replace_trie(self, (struct trie){0});
}

static value map_size(value self, int argc, const value *argv)
{
    return fixnum((long)map_of(self)->trie.size);
}

static value map_is_empty(value self, int argc, const value *argv)
{
    return boolean(map_of(self)->trie.size == 0);
}

struct iteration {
    struct map *snapshot;
    bool (*step)(const struct slot *slot, void *data);
};

static value run_iteration(void *data)
{
    const struct iteration *iteration = data;
    return boolean(trie_each(&iteration->snapshot->trie, iteration->step, NULL));
}

static value end_iteration(void *data)
{
    release_trie(((struct iteration *)data)->snapshot);
    return VALUE_NIL;
}

/* The block may change the map, so it sees a snapshot. That is an object, for the sake of a fiber that never ends. */
static value iterate(value self, bool (*step)(const struct slot *slot, void *data))
{
    if (!block_given())
        return enumerator_for_current_method(self, 0, NULL, map_size);
    error_ensure(run_iteration, end_iteration, &(struct iteration){share(VALUE_NIL, &map_of(self)->trie), step});
    return self;
}

static bool yield_pair(const struct slot *slot, void *data)
{
    value pair[] = {item_to_value(slot->key), item_to_value(slot->content)};
    yield_value(array_from_values(2, pair));
    return true;
}

static bool yield_key(const struct slot *slot, void *data)
{
    yield_value(item_to_value(slot->key));
    return true;
}

static bool yield_content(const struct slot *slot, void *data)
{
    yield_value(item_to_value(slot->content));
    return true;
}

static value map_each(value self, int argc, const value *argv)
{
    return iterate(self, yield_pair);
}

static value map_each_key(value self, int argc, const value *argv)
{
    return iterate(self, yield_key);
}

static value map_each_value(value self, int argc, const value *argv)
{
    return iterate(self, yield_content);
}

static value map_is_eql(value self, int argc, const value *argv)
{
    return boolean(is_native(argv[0], &map_type) && trie_equal(&map_of(self)->trie, &map_of(argv[0])->trie));
}

static value map_hash(value self, int argc, const value *argv)
{
    return hash_code_to_integer(trie_code(&map_of(self)->trie));
}

static value map_stat(value self, int argc, const value *argv)
{
    const struct map *map = map_of(self);
    const value pairs[] = {
        SYM("nodes"),
        integer_from_unsigned(map->trie.nodes),
        SYM("bytes"),
        integer_from_unsigned(map->trie.bytes),
        SYM("in_place_updates"),
        integer_from_unsigned(map->in_place_updates),
        SYM("copied_nodes"),
        integer_from_unsigned(map->copied_nodes),
    };
    return hash_from_pairs(COUNT_OF(pairs), pairs);
}

static const struct builtin methods[] = {
    {"initialize_copy", map_replace, 1, 1, BUILTIN_PRIVATE},
    {"[]", map_get, 1, 1, 0},
    {"fetch", map_fetch, 1, 2, 0},
    {"key?", map_has_key, 1, 1, 0},
    {"has_key?", map_has_key, 1, 1, 0},
    {"include?", map_has_key, 1, 1, 0},
    {"member?", map_has_key, 1, 1, 0},
    {"[]=", map_store, 2, 2, 0},
    {"store", map_store, 2, 2, 0},
    {"delete", map_delete, 1, 1, 0},
    {"replace", map_replace, 1, 1, 0},
    {"clear", map_clear, 0, 0, 0},
    {"assoc", map_assoc, 2, 2, 0},
    {"dissoc", map_dissoc, 1, 1, 0},
    {"snapshot", map_snapshot, 0, 0, 0},
    {"size", map_size, 0, 0, 0},
    {"length", map_size, 0, 0, 0},
    {"empty?", map_is_empty, 0, 0, 0},
    {"each", map_each, 0, 0, 0},
    {"each_pair", map_each, 0, 0, 0},
    {"each_key", map_each_key, 0, 0, 0},
    {"each_value", map_each_value, 0, 0, 0},
    {"eql?", map_is_eql, 1, 1, 0},
    {"hash", map_hash, 0, 0, 0},
    {"stat", map_stat, 0, 0, 0},
    {0},
};

/* Called by map.rb, so that a program that uses no map pays nothing at its start. */
static value define_map(value self, int argc, const value *argv)
{
    class_map = class_define(module_define(class_object, "Prong"), "Map", class_object);
    class_set_allocator(class_map, map_allocate);
    define_methods(class_map, methods);
    return class_map;
}

void map_initialize(void)
{
    module_define(class_object, "Prong");
    define_primitives((const struct builtin[]){{"map_define", define_map, 0, 0, 0}, {0}});
}
