/* The memory of maps: allocating parts, counting their bytes, and freeing dead ones a slice at a time. */
#include "vm/core/map/internal.h"
#include "vm/object/internal.h"

enum {
    /* Bytes just freed pay for as many new ones, so a cache that only turns over brings on no collection. The limit
     * keeps one large release from hiding the garbage that follows it. */
    LARGEST_CREDIT = 1 << 20,
    SLICES_PER_PAUSE_TARGET = 4,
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
    free(part);
}

static void free_dead_node(void)
{
    struct node *node = dead_nodes;
    dead_nodes = node->part.next_dead;
    for (uint32_t i = 0; i < node->part.slot_count; i++) {
        item_release_later(node->slots[i].key);
        item_release_later(node->slots[i].content);
    }
    vm_statistics->counters.map_nodes -= node->part.kind == PART_BRANCH;
    count_freed(node_size(node->part.slot_count));
    free(node);
}

bool map_has_garbage(void)
{
    return dead_nodes != NULL;
}

/* The dead nodes are a stack, so those above `last` are the ones that died since it was on top. */
static void free_slice_down_to(const struct node *last)
{
    if (dead_nodes != last)
        free_dead_node();
    if (dead_nodes == last)
        return;
    uint64_t deadline = clock_now() + gc_settings.pause_target_ns / SLICES_PER_PAUSE_TARGET;
    while (dead_nodes != last && clock_now() < deadline)
        free_dead_node();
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
        free_dead_node();
}

static void *allocate(size_t size)
{
    /* Freeing keeps up with allocation, however rarely the collector runs. */
    if (dead_nodes)
        free_dead_node();
    void *memory = malloc(size);
    if (!memory)
        vm_embedder.out_of_memory();
    count_allocated(size);
    return memory;
}

struct blob *blob_new(enum part_kind kind, const void *bytes, size_t length, int encoding)
{
    struct blob *blob = allocate(sizeof *blob + length);
    *blob = (struct blob){{.references = 1, .kind = kind, .encoding = (uint8_t)encoding}, length};
    memcpy(blob->bytes, bytes, length);
    return blob;
}

struct node *node_new(enum part_kind kind, uint32_t slot_count)
{
    struct node *node = allocate(node_size(slot_count));
    node->part = (struct part){.references = 1, .slot_count = slot_count, .kind = kind};
    memset(node->slots, 0, slot_count * sizeof(struct slot));
    vm_statistics->counters.map_nodes += kind == PART_BRANCH;
    return node;
}

struct node *node_insert_slot(struct node *node, uint32_t index)
{
    struct node *larger = realloc(node, node_size(node->part.slot_count + 1));
    if (!larger)
        vm_embedder.out_of_memory();
    count_allocated(sizeof(struct slot));
    memmove(&larger->slots[index + 1], &larger->slots[index],
            (larger->part.slot_count++ - index) * sizeof(struct slot));
    larger->slots[index] = (struct slot){0};
    return larger;
}

struct node *node_remove_slot(struct node *node, uint32_t index)
{
    memmove(&node->slots[index], &node->slots[index + 1], (--node->part.slot_count - index) * sizeof(struct slot));
    count_freed(sizeof(struct slot));
    struct node *smaller = realloc(node, node_size(node->part.slot_count));
    return smaller ? smaller : node;
}
