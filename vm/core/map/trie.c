/* The trie. Each level takes five bits of a key's code, and a branch has slots only for the places in use. Below the
 * last bit, a branch is a plain list of keys with equal codes. */
#include "vm/base/statistics.h"
#include "vm/core/map/internal.h"

enum {
    LEVEL_BITS = 5,
    CODE_BITS = 64,
    DEEPEST = (CODE_BITS + LEVEL_BITS - 1) / LEVEL_BITS,
};

/* Where in a branch a key is, or would go. */
struct place {
    uint32_t index;
    uint32_t bit; /* 0 in a list. */
    bool is_taken;
};

static uint32_t bit_for(uint64_t code, unsigned depth)
{
    return depth < DEEPEST ? 1U << (code >> (depth * LEVEL_BITS) & ((1 << LEVEL_BITS) - 1)) : 0;
}

static inline struct place place_in(const struct node *node, unsigned depth, uint64_t code, value key)
{
    uint32_t bit = bit_for(code, depth);
    if (bit)
        return (struct place){(uint32_t)__builtin_popcount(node->part.bitmap & (bit - 1)), bit,
                              node->part.bitmap & bit};
    uint32_t index = 0;
    while (index < node->part.slot_count && !item_matches(node->slots[index].key, key))
        index++;
    return (struct place){index, 0, index < node->part.slot_count};
}

const struct slot *trie_find(const struct trie *trie, value key)
{
    uint64_t code = item_code_of_value(key);
    const struct node *node = node_of(trie->root);
    for (unsigned depth = 0; node; depth++) {
        struct place place = place_in(node, depth, code, key);
        if (!place.is_taken)
            break;
        const struct slot *slot = &node->slots[place.index];
        if (slot->key != CHILD_KEY)
            return item_matches(slot->key, key) ? slot : NULL;
        node = node_of(slot->content);
    }
    return NULL;
}

/* The branch at `link`, copied first if something else refers to it. */
static struct node *own_branch(struct map *map, item *link)
{
    struct node *shared = node_of(*link);
    if (shared->part.references == 1)
        return shared;
    struct node *copy = map_node_new(PART_BRANCH, shared->part.slot_count);
    copy->part.bitmap = shared->part.bitmap;
    for (uint32_t i = 0; i < shared->part.slot_count; i++)
        copy->slots[i] = (struct slot){item_retain(shared->slots[i].key), item_retain(shared->slots[i].content)};
    item_release(*link);
    *link = (item)copy;
    map->copied_nodes++;
    vm_statistics->counters.map_copied_nodes++;
    return copy;
}

static struct node *add_branch(struct trie *trie, uint32_t slot_count)
{
    struct node *node = map_node_new(PART_BRANCH, slot_count);
    trie->nodes++;
    trie->bytes += node_size(slot_count);
    return node;
}

/* Moves an entry into a branch of its own at `depth`, to make room for a key that shares its place. */
static void push_down(struct trie *trie, struct slot *slot, unsigned depth)
{
    uint32_t bit = bit_for(item_code(slot->key), depth);
    struct node *child = add_branch(trie, 1);
    child->part.bitmap = bit;
    child->slots[0] = *slot;
    *slot = (struct slot){CHILD_KEY, (item)child};
}

static void insert_entry(struct trie *trie, item *link, struct place place, value key, value content)
{
    struct slot entry = {item_from_value(key), item_from_value(content)};
    struct node *node = map_node_insert_slot(node_of(*link), place.index);
    *link = (item)node;
    node->part.bitmap |= place.bit;
    node->slots[place.index] = entry;
    trie->size++;
    trie->bytes += sizeof entry + item_bytes(entry.key) + item_bytes(entry.content);
}

static void replace_content(struct trie *trie, struct slot *slot, value content)
{
    item stored = item_from_value(content);
    trie->bytes += item_bytes(stored) - item_bytes(slot->content);
    item_release(slot->content);
    slot->content = stored;
}

static void finish_update(struct map *map, uint64_t copied_before)
{
    bool was_in_place = map->copied_nodes == copied_before;
    map->in_place_updates += was_in_place;
    vm_statistics->counters.map_in_place_updates += was_in_place;
}

void trie_store(struct map *map, value key, value content)
{
    struct trie *trie = &map->trie;
    uint64_t code = item_code_of_value(key);
    uint64_t copied_before = map->copied_nodes;
    if (!trie->root)
        trie->root = (item)add_branch(trie, 0);
    item *link = &trie->root;
    for (unsigned depth = 0;; depth++) {
        struct node *node = own_branch(map, link);
        struct place place = place_in(node, depth, code, key);
        if (!place.is_taken) {
            insert_entry(trie, link, place, key, content);
            break;
        }
        struct slot *slot = &node->slots[place.index];
        if (slot->key != CHILD_KEY && item_matches(slot->key, key)) {
            replace_content(trie, slot, content);
            break;
        }
        if (slot->key != CHILD_KEY)
            push_down(trie, slot, depth + 1);
        link = &slot->content;
    }
    finish_update(map, copied_before);
}

static void drop_branch(struct trie *trie, struct node *node)
{
    trie->nodes--;
    trie->bytes -= node_size(node->part.slot_count);
    item_release((item)node);
}

static void remove_below(struct map *map, item *link, unsigned depth, uint64_t code, value key)
{
    struct trie *trie = &map->trie;
    struct node *node = own_branch(map, link);
    struct place place = place_in(node, depth, code, key);
    struct slot *slot = &node->slots[place.index];
    if (slot->key != CHILD_KEY) {
        trie->size--;
        trie->bytes -= sizeof *slot + item_bytes(slot->key) + item_bytes(slot->content);
        item_release(slot->key);
        item_release(slot->content);
        node->part.bitmap &= ~place.bit;
        *link = (item)map_node_remove_slot(node, place.index);
        return;
    }
    remove_below(map, &slot->content, depth + 1, code, key);
    /* A lone entry moves back up, so that a trie's shape depends only on its keys. */
    struct node *child = node_of(slot->content);
    if (child->part.slot_count == 1 && child->slots->key != CHILD_KEY) {
        *slot = (struct slot){item_retain(child->slots->key), item_retain(child->slots->content)};
        drop_branch(trie, child);
    }
}

void trie_remove(struct map *map, value key)
{
    uint64_t copied_before = map->copied_nodes;
    remove_below(map, &map->trie.root, 0, item_code_of_value(key), key);
    if (map->trie.size == 0) {
        item_release(map->trie.root);
        map->trie = (struct trie){0};
    }
    finish_update(map, copied_before);
}

static bool each_below(const struct node *node, bool (*callback)(const struct slot *slot, void *data), void *data)
{
    for (const struct slot *slot = node->slots; slot < node->slots + node->part.slot_count; slot++) {
        if (!(slot->key == CHILD_KEY ? each_below(node_of(slot->content), callback, data) : callback(slot, data)))
            return false;
    }
    return true;
}

bool trie_each(const struct trie *trie, bool (*callback)(const struct slot *slot, void *data), void *data)
{
    stack_check();
    return !trie->root || each_below(node_of(trie->root), callback, data);
}

static bool is_also_in(const struct slot *slot, void *other)
{
    const struct slot *found = trie_find(other, item_to_value(slot->key));
    return found && (found->content == slot->content || item_matches(found->content, item_to_value(slot->content)));
}

bool trie_equal(const struct trie *left, const struct trie *right)
{
    return left->root == right->root || (left->size == right->size && trie_each(left, is_also_in, (void *)right));
}

static bool add_code(const struct slot *slot, void *sum)
{
    *(uint64_t *)sum += keyed_hash_combine(item_code(slot->key), item_code(slot->content));
    return true;
}

uint64_t trie_code(const struct trie *trie)
{
    uint64_t sum = 0;
    trie_each(trie, add_code, &sum);
    return keyed_hash_combine(sum, trie->size);
}
