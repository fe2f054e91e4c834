/* The memory of maps: allocating parts, counting their bytes, and freeing dead ones a slice at a time. */
#include "vm/base/statistics.h"
#include "vm/core/map/internal.h"

enum {
    /* Bytes just freed pay for as many new ones, so a cache that only turns over brings on no collection. The limit
     * keeps one large release from hiding the garbage that follows it. */
    LARGEST_CREDIT = 1 << 20,
    SLICES_PER_PAUSE_TARGET = 4,
    STEPS_PER_ALLOCATION = 4, /* Freeing a node takes two, and a copied one has references to drop. */
};

/* Nodes that nothing refers to, and that still hold their references. */
static struct node *dead_nodes;
static size_t credit;

static void count_allocated(size_t bytes)
{
    size_t paid = bytes < credit ? bytes : credit;
    credit -= paid;
    vm_statistics->counters.map_bytes += bytes;
    if (bytes > paid)
        gc_account_external(bytes - paid);
}

static void count_freed(size_t bytes)
{
    credit = credit + bytes < LARGEST_CREDIT ? credit + bytes : LARGEST_CREDIT;
    vm_statistics->counters.map_bytes -= bytes;
}

void item_release_later(item word)
{
    struct part *part = (struct part *)word;
    if (!item_is_part(word) || --part->references > 0)
        return;
    if (part->kind >= PART_BRANCH) {
        part->next_dead = dead_nodes;
        dead_nodes = node_of(word);
        return;
    }
    count_freed(item_bytes(word));
    slab_free(part, item_bytes(word));
}

/* Releases the first part that the top dead node still holds, or else the node, so it unmaps at most one slab. */
static void free_step(void)
{
    struct node *node = dead_nodes;
    for (item *word = (item *)node->slots; word < (item *)(node->slots + node->part.slot_count); word++) {
        if (item_is_part(*word)) {
            item_release_later(*word);
            *word = 0;
            return;
        }
    }
    dead_nodes = node->part.next_dead;
    vm_statistics->counters.map_nodes -= node->part.kind == PART_BRANCH;
    count_freed(node_size(node->part.slot_count));
    slab_free(node, node_size(node->part.slot_count));
}

bool map_has_garbage(void)
{
    return dead_nodes != NULL;
}

/* The dead nodes are a stack, so those above `last` are the ones that died since it was on top. */
static void free_slice_down_to(const struct node *last)
{
    if (dead_nodes == last)
        return;
    uint64_t deadline = clock_now() + gc_settings.pause_target_ns / SLICES_PER_PAUSE_TARGET;
    do
        free_step();
    while (dead_nodes != last && clock_now() < deadline);
}

void item_release(item word)
{
    const struct node *last = dead_nodes;
    item_release_later(word);
    free_slice_down_to(last);
}

void map_free_slice(void)
{
    free_slice_down_to(NULL);
}

void map_free_all_garbage(void)
{
    while (dead_nodes)
        free_step();
}

static void *allocate(size_t size)
{
    /* Freeing keeps up with allocation, however rarely the collector runs. */
    for (int step = 0; step < STEPS_PER_ALLOCATION && dead_nodes; step++)
        free_step();
    void *memory = slab_allocate(size);
    if (!memory)
        error_raise_no_memory();
    count_allocated(size);
    return memory;
}

struct blob *map_blob_new(enum part_kind kind, const void *bytes, size_t length, int encoding)
{
    struct blob *blob = allocate(sizeof *blob + length);
    *blob = (struct blob){{.references = 1, .kind = kind, .encoding = (uint8_t)encoding}, length};
    memcpy(blob->bytes, bytes, length);
    return blob;
}

struct node *map_node_new(enum part_kind kind, uint32_t slot_count)
{
    struct node *node = allocate(node_size(slot_count));
    node->part = (struct part){.references = 1, .slot_count = slot_count, .kind = kind};
    memset(node->slots, 0, slot_count * sizeof(struct slot));
    vm_statistics->counters.map_nodes += kind == PART_BRANCH;
    return node;
}

struct node *map_node_insert_slot(struct node *node, uint32_t index)
{
    struct node *larger = slab_resize(node, node_size(node->part.slot_count), node_size(node->part.slot_count + 1));
    if (!larger)
        error_raise_no_memory();
    count_allocated(sizeof(struct slot));
    memmove(&larger->slots[index + 1], &larger->slots[index],
            (larger->part.slot_count++ - index) * sizeof(struct slot));
    larger->slots[index] = (struct slot){0};
    return larger;
}

struct node *map_node_remove_slot(struct node *node, uint32_t index)
{
    memmove(&node->slots[index], &node->slots[index + 1], (--node->part.slot_count - index) * sizeof(struct slot));
    count_freed(sizeof(struct slot));
    struct node *smaller = slab_resize(node, node_size(node->part.slot_count + 1), node_size(node->part.slot_count));
    return smaller ? smaller : node;
}
