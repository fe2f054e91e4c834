#include "tests/gc/embedder.h"

#include <string.h>

void *roots[ROOT_COUNT];
uintptr_t ambiguous_roots[ROOT_COUNT];
uintptr_t hidden_pointer;
size_t cleanup_count;

static void trace(void *cell, struct gc_visitor *visitor)
{
    gc_visit_many(visitor, (uintptr_t *)((struct node *)cell)->edges, NODE_EDGES);
}

static void trace_roots(struct gc_visitor *visitor)
{
    gc_visit_many(visitor, (uintptr_t *)roots, ROOT_COUNT);
    gc_visit_conservatively(visitor, ambiguous_roots, ambiguous_roots + ROOT_COUNT);
}

static void cleanup(void *cell)
{
    cleanup_count++;
}

static void moved(void *cell, void *old_address)
{
    struct node *node = cell;
    if (gc_is_vector(cell))
        return;
    assert_ptr_equal(node->self, old_address);
    node->self = node;
}

static bool pin(struct gc_visitor *visitor)
{
    gc_visit_conservatively(visitor, &hidden_pointer, &hidden_pointer + 1);
    return true;
}

int embedder_set_up(void **state)
{
    memset(roots, 0, sizeof roots);
    memset(ambiguous_roots, 0, sizeof ambiguous_roots);
    hidden_pointer = 0;
    cleanup_count = 0;
    gc_initialize(&(struct gc_embedder){
        .trace = trace, .trace_roots = trace_roots, .cleanup = cleanup, .moved = moved, .pin = pin});
    gc_settings.verify = true;
    return 0;
}

int embedder_tear_down(void **state)
{
    gc_destroy();
    return 0;
}

struct node *node_new_sized(uint32_t id, size_t size)
{
    struct node *node = gc_allocate(GC_SPACE_TRACED, size);
    node->cell.embedder_word = id;
    node->self = node;
    return node;
}

struct node *node_new(uint32_t id)
{
    return node_new_sized(id, sizeof(struct node));
}

void node_link(struct node *node, size_t edge, struct node *target)
{
    gc_barrier(node);
    node->edges[edge] = target;
}

struct test_vector *test_vector_new(size_t length)
{
    struct test_vector *vector = gc_allocate_vector(sizeof *vector + length * sizeof(struct node *), false);
    return vector;
}

void test_vector_store(struct test_vector *vector, size_t index, struct node *node)
{
    gc_barrier_range(vector, &vector->slots[index], sizeof(struct node *));
    vector->slots[index] = node;
}

void age_everything(void)
{
    for (int age = 0; age < GC_OLD_AGE; age++)
        gc_collect_minor();
}

void finish_major(void)
{
    while (gc_step())
        continue;
}

struct wanted {
    const char *name;
    uint64_t number;
};

static void pick(const char *name, uint64_t number, void *data)
{
    struct wanted *wanted = data;
    if (strcmp(name, wanted->name) == 0)
        wanted->number = number;
}

uint64_t statistic(const char *name)
{
    struct wanted wanted = {name, UINT64_MAX};
    gc_each_statistic(gc_current_statistics(), pick, &wanted);
    assert_int_not_equal(wanted.number, UINT64_MAX);
    return wanted.number;
}
