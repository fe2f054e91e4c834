/* Prong::Map: a persistent hash trie of parts outside the heap, each with a count of the references to it.
 *
 * - An item is a word: an immediate that is never collected, or a pointer to a part. No part refers to a cell.
 * - A part is changed only while every count on the path to it is one, so there are no cycles.
 * - No function here runs Ruby code unless its callback does, so the GVL makes each operation atomic. */
#ifndef PRONG_VM_CORE_MAP_INTERNAL_H
#define PRONG_VM_CORE_MAP_INTERNAL_H

#include "vm/core/map/map.h"
#include "vm/core/runtime.h"

typedef uintptr_t item;

enum part_kind {
    /* These are a `struct blob`. */
    PART_STRING,
    PART_SYMBOL,
    PART_FLOAT,
    PART_BIGNUM,
    /* These are a `struct node`. */
    PART_BRANCH,
    PART_RATIONAL,
    PART_COMPLEX,
    PART_MAP,
};

struct part {
    union {
        struct {
            uint32_t references;
            uint32_t bitmap; /* Of a branch: which of its 32 places have a slot. */
        };
        struct node *next_dead;
    };
    uint32_t slot_count;
    uint8_t kind;
    uint8_t encoding;
};

struct blob {
    struct part part;
    size_t length;
    char bytes[];
};

/* In a branch, a slot with this key has another branch for its content. */
#define CHILD_KEY VALUE_UNDEFINED

struct slot {
    item key;
    item content;
};

struct node {
    struct part part;
    struct slot slots[];
};

/* The totals include what is shared with other tries. */
struct trie {
    item root; /* A branch, or 0 when empty. */
    size_t size;
    size_t nodes;
    size_t bytes;
};

struct map {
    struct native native;
    struct trie trie;
    uint64_t in_place_updates;
    uint64_t copied_nodes;
};

extern const struct native_type map_type;

static inline bool item_is_part(item word)
{
    return gc_is_reference(word);
}

static inline struct node *node_of(item word)
{
    return (struct node *)word;
}

static inline size_t node_size(size_t slot_count)
{
    return sizeof(struct node) + slot_count * sizeof(struct slot);
}

static inline item item_retain(item word)
{
    if (item_is_part(word))
        ((struct part *)word)->references++;
    return word;
}

/* slab.c. NULL means that memory has run out, and that nothing has changed. */
void *slab_allocate(size_t size);
void *slab_resize(void *block, size_t old_size, size_t size);
void slab_free(void *block, size_t size);

/* part.c. New parts have a count of one, and new slots are zero. */
struct blob *map_blob_new(enum part_kind kind, const void *bytes, size_t length, int encoding);
struct node *map_node_new(enum part_kind kind, uint32_t slot_count);
/* These two may move the node. */
struct node *map_node_insert_slot(struct node *node, uint32_t index);
struct node *map_node_remove_slot(struct node *node, uint32_t index);
/* Frees what nothing else refers to: at once, as far as one slice goes. */
void item_release(item word);
/* Leaves any node to a later slice, for a cleanup inside the collector's pause. */
void item_release_later(item word);

/* item.c */
bool item_can_hold(value object);
/* The rest take only objects that can be held. */
item item_from_value(value object);
value item_to_value(item word);
/* As eql?. */
bool item_matches(item word, value object);
uint64_t item_code_of_value(value object);
uint64_t item_code(item word);
size_t item_bytes(item word);

/* trie.c */
const struct slot *trie_find(const struct trie *trie, value key);
void trie_store(struct map *map, value key, value content);
/* The key must be there. */
void trie_remove(struct map *map, value key);
/* Stops, and returns false, when the callback does. The trie may not change meanwhile. */
bool trie_each(const struct trie *trie, bool (*callback)(const struct slot *slot, void *data), void *data);
/* Contents are compared by eql?. */
bool trie_equal(const struct trie *left, const struct trie *right);
uint64_t trie_code(const struct trie *trie);

/* map_class.c: a frozen map that shares the trie. */
value map_new_snapshot(const struct trie *trie);

#endif
