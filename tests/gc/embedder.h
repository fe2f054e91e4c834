/* A small embedder for testing the collector alone. Its only roots are the two arrays below, so a test that keeps a
 * cell across an allocation puts it there. */
#ifndef PRONG_TESTS_GC_EMBEDDER_H
#define PRONG_TESTS_GC_EMBEDDER_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "gc/gc.h"

enum {
    NODE_EDGES = 3,
    ROOT_COUNT = 64,
};

struct node {
    struct gc_cell cell; /* embedder_word is its id. */
    struct node *edges[NODE_EDGES];
    struct node *self; /* A pointer into itself, for `moved` to repair. */
};

struct test_vector {
    struct gc_cell cell;
    struct node *slots[];
};

extern void *roots[ROOT_COUNT];
extern uintptr_t ambiguous_roots[ROOT_COUNT];
/* No root, but a compaction leaves what it points into where it is. */
extern uintptr_t hidden_pointer;
extern size_t cleanup_count;

int embedder_set_up(void **state);
int embedder_tear_down(void **state);
/* `size` is at least that of a node. */
struct node *node_new_sized(uint32_t id, size_t size);
struct node *node_new(uint32_t id);
void node_link(struct node *node, size_t edge, struct node *target);
struct test_vector *test_vector_new(size_t length);
void test_vector_store(struct test_vector *vector, size_t index, struct node *node);
void age_everything(void);
void finish_major(void);
uint64_t statistic(const char *name);

#define GC_TEST(name) cmocka_unit_test_setup_teardown(name, embedder_set_up, embedder_tear_down)

#endif
