/* Seeded random mutation of a graph, under every stress mode, compared with a model that has no collector. */
#include <stdlib.h>
#include <string.h>

#include "tests/gc/embedder.h"

enum {
    STEPS = 6000,
    VECTOR_LENGTH = 9000, /* Large enough for cards, and for a page to be moved. */
    VECTOR_ROOT = ROOT_COUNT - 1,
    NODE_ROOTS = 16,
    STEPS_PER_VECTOR = 40,
};

static struct model {
    uint32_t edges[STEPS + 1][NODE_EDGES];
    uint32_t roots[NODE_ROOTS];
    uint32_t vector[VECTOR_LENGTH];
    bool seen[STEPS + 1];
    size_t created;
    size_t reached;
    unsigned seed;
} model;

static size_t below(size_t limit)
{
    return (size_t)rand_r(&model.seed) % limit;
}

static uint32_t id_of(const struct node *node)
{
    return node ? node->cell.embedder_word : 0;
}

static struct test_vector *vector(void)
{
    return roots[VECTOR_ROOT];
}

static struct node *pick_node(void)
{
    struct node *node = below(3) ? roots[below(NODE_ROOTS)] : vector()->slots[below(VECTOR_LENGTH)];
    for (size_t hops = below(4); node && hops > 0; hops--) {
        struct node *next = node->edges[below(NODE_EDGES)];
        node = next ? next : node;
    }
    return node;
}

static void store_somewhere(struct node *node)
{
    struct node *holder = below(3) ? pick_node() : NULL;
    if (holder) {
        size_t edge = below(NODE_EDGES);
        node_link(holder, edge, node);
        model.edges[id_of(holder)][edge] = id_of(node);
    } else if (below(2)) {
        size_t index = below(VECTOR_LENGTH);
        test_vector_store(vector(), index, node);
        model.vector[index] = id_of(node);
    } else {
        size_t index = below(NODE_ROOTS);
        roots[index] = node;
        model.roots[index] = id_of(node);
    }
}

static void replace_vector(void)
{
    struct test_vector *fresh = test_vector_new(VECTOR_LENGTH);
    if (below(2) || !gc_move_vector(fresh, vector(), 0)) {
        memcpy(fresh->slots, vector()->slots, VECTOR_LENGTH * sizeof(uintptr_t));
        gc_barrier(fresh);
    }
    roots[VECTOR_ROOT] = fresh;
}

static void compare(const struct node *node, uint32_t id)
{
    assert_int_equal(id_of(node), id);
    if (!node || model.seen[id])
        return;
    assert_ptr_equal(node->self, node);
    model.seen[id] = true;
    model.reached++;
    for (size_t edge = 0; edge < NODE_EDGES; edge++)
        compare(node->edges[edge], model.edges[id][edge]);
}

static void compare_everything(void)
{
    memset(model.seen, 0, sizeof model.seen);
    model.reached = 0;
    for (size_t i = 0; i < NODE_ROOTS; i++)
        compare(roots[i], model.roots[i]);
    for (size_t i = 0; i < VECTOR_LENGTH; i++)
        compare(vector()->slots[i], model.vector[i]);
}

static void mutate(unsigned seed, unsigned interval, enum gc_stress_mode mode, size_t steps)
{
    model = (struct model){.seed = seed};
    roots[VECTOR_ROOT] = test_vector_new(VECTOR_LENGTH);
    gc_set_stress(interval, mode);
    for (size_t step = 1; step <= steps; step++) {
        struct node *node = below(2) ? pick_node() : NULL;
        if (!node && below(8)) {
            node = node_new_sized((uint32_t)++model.created, sizeof *node + below(4) * below(200));
            gc_request_cleanup(node);
        }
        store_somewhere(node);
        if (below(STEPS_PER_VECTOR) == 0)
            replace_vector();
        if (step == steps / 2 || step == steps / 4 * 3)
            gc_seal();
        if (step % 200 == 0)
            compare_everything();
    }
    gc_collect_major(true);
    compare_everything();
    assert_int_equal(cleanup_count, model.created - model.reached);
    assert_int_equal(statistic("heap_live_slots"), model.reached + 1);
}

static void with_a_minor_collection_at_every_allocation(void **state)
{
    mutate(1, 1, GC_STRESS_MINOR, STEPS / 3);
}

static void with_a_major_collection_at_every_allocation(void **state)
{
    mutate(2, 1, GC_STRESS_MAJOR, STEPS / 3);
}

static void with_everything_moving_at_every_allocation(void **state)
{
    mutate(3, 1, GC_STRESS_COMPACT, STEPS / 6);
}

static void with_marking_always_under_way(void **state)
{
    mutate(4, 3, GC_STRESS_INCREMENTAL, STEPS);
}

static void with_all_kinds_in_turn(void **state)
{
    mutate(5, 5, GC_STRESS_MIXED, STEPS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GC_TEST(with_a_minor_collection_at_every_allocation),
        GC_TEST(with_a_major_collection_at_every_allocation),
        GC_TEST(with_everything_moving_at_every_allocation),
        GC_TEST(with_marking_always_under_way),
        GC_TEST(with_all_kinds_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
