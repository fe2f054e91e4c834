/* Each of the collector's mechanisms, on a heap small enough to reason about. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/gc/embedder.h"

static void every_size_gets_a_zeroed_aligned_cell_that_fits(void **state)
{
    for (size_t size = sizeof(struct node); size < (size_t)3 * GC_PAGE_SIZE; size += size / 16 + 1) {
        for (int round = 0; round < 2; round++) {
            unsigned char *cell = gc_allocate(GC_SPACE_TRACED, size);
            assert_int_equal((uintptr_t)cell % GC_GRANULE, 0);
            assert_int_equal(gc_cell_size(cell), gc_rounded_size(size));
            assert_in_range(gc_cell_size(cell), size, size + size / 8 + GC_GRANULE);
            assert_int_equal(cell[0] | memcmp(cell, cell + 1, gc_cell_size(cell) - 1), 0);
            memset(cell + sizeof(struct node), 0xff, gc_cell_size(cell) - sizeof(struct node));
            gc_collect_minor();
        }
    }
}

static void a_cell_is_old_after_three_collections(void **state)
{
    roots[0] = node_new(1);
    for (unsigned age = 0; age < GC_OLD_AGE + 2; age++) {
        assert_int_equal(gc_age(roots[0]), age < GC_OLD_AGE ? age : GC_OLD_AGE);
        if (age % 2)
            gc_collect_major(true);
        else
            gc_collect_minor();
    }
    assert_int_equal(statistic("old_objects"), 1);
}

static void only_a_major_collection_frees_old_cells(void **state)
{
    roots[0] = node_new(1);
    gc_request_cleanup(roots[0]);
    gc_request_cleanup(node_new(2));
    age_everything();
    assert_int_equal(cleanup_count, 1);
    roots[0] = NULL;
    age_everything();
    assert_int_equal(cleanup_count, 1);
    gc_collect_major(true);
    assert_int_equal(cleanup_count, 2);
    assert_int_equal(statistic("heap_live_slots"), 0);
}

static void an_old_cell_is_remembered_until_its_child_is_old(void **state)
{
    roots[0] = node_new(1);
    age_everything();
    struct node *child = node_new(2);
    node_link(roots[0], 0, child);
    for (int age = 1; age <= GC_OLD_AGE; age++) {
        gc_collect_minor();
        assert_int_equal(child->cell.embedder_word, 2);
        assert_int_equal(statistic("remembered_objects"), age < GC_OLD_AGE);
    }
}

static void a_cell_promoted_with_a_young_child_is_remembered(void **state)
{
    roots[0] = node_new(1);
    gc_collect_minor();
    gc_collect_minor();
    struct node *child = node_new(2);
    node_link(roots[0], 0, child);
    age_everything();
    assert_true(gc_is_live(child));
}

static size_t verify_quietly(void)
{
    int saved = dup(STDERR_FILENO);
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDERR_FILENO);
    size_t faults = gc_verify();
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(nowhere);
    return faults;
}

static void the_verifier_finds_a_missing_barrier(void **state)
{
    struct node *old = roots[0] = node_new(1);
    struct test_vector *vector = roots[1] = test_vector_new(10000);
    age_everything();
    old->edges[0] = node_new(2);
    assert_int_equal(verify_quietly(), 1);
    gc_barrier(old);
    assert_int_equal(verify_quietly(), 0);

    test_vector_store(vector, 0, node_new(3));
    vector->slots[9000] = node_new(4);
    assert_int_equal(verify_quietly(), 1);
}

static void the_verifier_finds_a_black_cell_that_hides_a_white_one(void **state)
{
    struct node *black = roots[0] = node_new(1);
    struct node *white = roots[1] = node_new(2);
    age_everything();
    roots[1] = NULL;
    gc_start_major();
    gc_step();
    black->edges[0] = white;
    assert_int_equal(verify_quietly(), 1);
}

static void marking_sees_what_is_moved_behind_it(void **state)
{
    enum {
        LENGTH = 20000
    };
    struct node *last = roots[0] = node_new(0);
    roots[1] = node_new(1);
    for (uint32_t id = 0; id < LENGTH; id++) {
        struct node *head = node_new(id);
        head->edges[0] = roots[0];
        roots[0] = head;
    }
    node_link(last, 0, node_new(7));
    node_link(last, 1, node_new(8));
    age_everything();
    gc_start_major();
    assert_true(gc_step() && gc_is_marking());

    /* One goes into a black cell and one into a root, and the only white path to them is cut. */
    node_link(roots[1], 0, last->edges[0]);
    roots[2] = last->edges[1];
    last->edges[0] = last->edges[1] = NULL;
    finish_major();
    assert_int_equal(((struct node *)roots[1])->edges[0]->cell.embedder_word, 7);
    assert_int_equal(((struct node *)roots[2])->cell.embedder_word, 8);
}

static void a_large_vector_is_marked_in_pieces(void **state)
{
    struct test_vector *vector = roots[0] = test_vector_new(1000000);
    test_vector_store(vector, 999999, node_new(5));
    age_everything();
    gc_start_major();
    int slices = 0;
    while (gc_step() && gc_is_marking())
        slices++;
    assert_true(slices > 10);
    finish_major();
    assert_int_equal(vector->slots[999999]->cell.embedder_word, 5);
}

static void sweeping_is_lazy_and_the_dead_stay_dead(void **state)
{
    struct node *doomed = roots[0] = node_new(1);
    roots[1] = node_new(2);
    gc_request_cleanup(doomed);
    age_everything();
    roots[0] = NULL;
    gc_collect_major(false);
    assert_int_equal(cleanup_count, 0);
    assert_false(gc_is_live(doomed));
    ambiguous_roots[0] = (uintptr_t)doomed;
    gc_collect_minor();
    finish_major();
    assert_int_equal(cleanup_count, 1);
}

static void an_ambiguous_word_keeps_and_pins_what_it_points_into(void **state)
{
    struct node *small = node_new(1);
    struct node *large = node_new_sized(2, (size_t)3 * GC_PAGE_SIZE);
    ambiguous_roots[0] = (uintptr_t)small + 13;
    ambiguous_roots[1] = (uintptr_t)large + (size_t)2 * GC_PAGE_SIZE + 1;
    ambiguous_roots[2] = (uintptr_t)small + 1000;
    ambiguous_roots[3] = UINTPTR_MAX;
    struct node *movable = roots[0] = node_new(3);
    struct node *fixed = roots[1] = node_new(4);
    gc_fix(fixed);
    gc_set_stress(1, GC_STRESS_COMPACT);
    node_new(5);
    assert_int_equal(small->cell.embedder_word, 1);
    assert_int_equal(large->cell.embedder_word, 2);
    assert_ptr_equal(roots[1], fixed);
    assert_ptr_not_equal(roots[0], movable);
    assert_ptr_equal(((struct node *)roots[0])->self, roots[0]);
}

static size_t pinned_count;

static void count_pinned(struct gc_visitor *visitor, void *cell)
{
    pinned_count++;
}

static void an_ambiguous_word_never_finds_a_slot_that_is_yet_to_be_used(void **state)
{
    for (enum gc_space space = 0; space < GC_SPACES; space++) {
        char *cell = gc_allocate(space, GC_GRANULE);
        const char *words[] = {cell, cell + GC_GRANULE};
        pinned_count = 0;
        gc_visit_conservatively(&(struct gc_visitor){.pinned = count_pinned}, words, words + 2);
        assert_int_equal(pinned_count, 1);
    }
}

static void fill_sparsely(size_t length, size_t step)
{
    roots[0] = test_vector_new(length);
    for (size_t i = 0; i < length; i++) {
        struct node *node = node_new((uint32_t)i);
        test_vector_store(roots[0], i, node);
    }
    for (size_t i = 0; i < length; i++) {
        if (i % step)
            test_vector_store(roots[0], i, NULL);
    }
}

static void compaction_empties_sparse_pages(void **state)
{
    fill_sparsely(50000, 10);
    gc_collect_major(true);
    uint64_t before = statistic("heap_eden_pages");
    gc_compact(false);
    assert_true(statistic("heap_eden_pages") < before / 3);
    for (size_t i = 0; i < 50000; i += 10)
        assert_int_equal(((struct test_vector *)roots[0])->slots[i]->cell.embedder_word, i);
}

static void protect_page_of(void *cell, int protection)
{
    assert_int_equal(mprotect((void *)((uintptr_t)cell & ~(uintptr_t)(GC_PAGE_SIZE - 1)), GC_PAGE_SIZE, protection), 0);
}

static void no_collection_writes_to_a_sealed_page(void **state)
{
    fill_sparsely(1000, 2);
    gc_seal();
    struct node *sealed = ((struct test_vector *)roots[0])->slots[0];
    assert_true(gc_is_sealed(sealed) && gc_age(sealed) == GC_OLD_AGE);
    protect_page_of(sealed, PROT_READ);
    protect_page_of(roots[0], PROT_READ);
    for (uint32_t id = 0; id < 5000; id++)
        roots[1] = node_new(id);
    gc_fix(sealed);
    gc_start_major();
    finish_major();
    gc_compact(false);
    assert_false(gc_is_sealed(roots[1]));
}

static void a_written_sealed_cell_is_a_root_of_every_major_collection(void **state)
{
    roots[0] = node_new(1);
    roots[1] = node_new(2);
    gc_request_cleanup(roots[1]);
    gc_seal();
    struct node *child = node_new(3);
    node_link(roots[0], 0, child);
    roots[1] = NULL;
    for (int round = 0; round < 3; round++) {
        age_everything();
        gc_start_major();
        finish_major();
    }
    assert_true(gc_is_live(child));
    assert_int_equal(statistic("dirty_sealed_objects"), 1);
    assert_int_equal(cleanup_count, 0);
    gc_collect_major(true);
    assert_int_equal(cleanup_count, 1);
}

static void sealed_garbage_is_freed_unasked_in_time(void **state)
{
    gc_settings.verify = false;
    fill_sparsely(50000, 1);
    gc_seal();
    roots[0] = NULL;
    gc_settings.sealed_trace_interval_ns = 0;
    for (uint32_t id = 0; id < 10000000 && statistic("heap_sealed_pages") > 0; id += 1000) {
        for (int i = 0; i < 1000; i++)
            roots[1] = node_new(id);
    }
    assert_int_equal(statistic("heap_sealed_pages"), 0);
    assert_int_equal(statistic("sealed_bytes"), 0);
}

static void cards_dirtied_in_bulk_keep_their_young_cells(void **state)
{
    struct test_vector *vector = roots[0] = test_vector_new(100000);
    struct node *node = node_new(9);
    vector->slots[77777] = node;
    gc_barrier(vector);
    while (gc_use_idle_time(true))
        continue;
    gc_poll();
    age_everything();
    assert_int_equal(vector->slots[77777]->cell.embedder_word, 9);
}

static void a_moved_vector_keeps_its_cells_while_marking(void **state)
{
    enum {
        LENGTH = 50000
    };
    fill_sparsely(LENGTH, 1000);
    age_everything();
    gc_start_major();
    struct node *young = node_new(LENGTH);
    test_vector_store(roots[0], LENGTH - 1, young);
    struct test_vector *larger = test_vector_new((size_t)2 * LENGTH);
    assert_true(gc_move_vector(larger, roots[0], 0));
    roots[0] = larger;
    finish_major();
    for (size_t i = 0; i < LENGTH; i += 1000)
        assert_int_equal(larger->slots[i]->cell.embedder_word, i);
    assert_int_equal(larger->slots[LENGTH - 1]->cell.embedder_word, LENGTH);
}

static void resting_frees_a_burst_and_returns_every_empty_page(void **state)
{
    gc_settings.verify = false;
    fill_sparsely(200000, 1);
    age_everything();
    finish_major();
    gc_start_major();
    finish_major();
    roots[0] = test_vector_new(400000);
    gc_collect_minor();
    roots[0] = NULL;
    while (gc_use_idle_time(true))
        continue;
    assert_int_equal(statistic("heap_bytes"), 0);
    const struct gc_statistics *figures = gc_current_statistics();
    assert_int_equal(figures->recent_pauses[(figures->pause_count - 1) % GC_RECENT_PAUSES].reason, GC_REASON_IDLE);
}

static void churn_needs_no_major_collection_and_no_more_pages(void **state)
{
    gc_settings.verify = false;
    uint64_t pages = 0;
    for (uint32_t id = 0; id < 3000000; id++) {
        roots[id % 16] = node_new(id);
        if (id == 300000)
            pages = statistic("heap_allocated_pages");
    }
    assert_int_equal(statistic("major_gc_count"), 0);
    assert_true(statistic("heap_allocated_pages") <= pages + 1);
    assert_int_equal(statistic("total_allocated_objects"), 3000000);
}

static void old_garbage_is_collected_unasked_and_pages_go_back(void **state)
{
    gc_settings.verify = false;
    roots[0] = test_vector_new(20000);
    for (uint32_t id = 0; id < 300000; id++) {
        struct node *node = node_new_sized(id, 1024);
        test_vector_store(roots[0], id % 20000, node);
    }
    assert_true(statistic("major_gc_count") > 0);
    assert_true(statistic("heap_bytes") < (uint64_t)3 * 20000 * 1024);
    roots[0] = NULL;
    gc_collect_major(true);
    assert_true(statistic("heap_bytes") <= 8 << 20);
}

static unsigned share_old_after_one_collection(void)
{
    enum {
        LENGTH = 4000
    };
    gc_settings.disabled = true;
    struct test_vector *batch = roots[1] = test_vector_new(LENGTH);
    for (uint32_t id = 0; id < LENGTH; id++)
        test_vector_store(batch, id, node_new(id));
    gc_settings.disabled = false;
    for (uint64_t count = statistic("count"); statistic("count") == count;)
        node_new(0);
    unsigned old = 0;
    for (size_t i = 0; i < LENGTH; i++)
        old += gc_age(batch->slots[i]) == GC_OLD_AGE;
    return old * 100 / LENGTH;
}

static void promotion_is_early_only_while_survivors_go_on_surviving(void **state)
{
    gc_settings.verify = false;
    assert_int_equal(share_old_after_one_collection(), 0);
    for (uint32_t id = 0; id < 500000; id++) {
        struct node *node = node_new(id);
        node_link(node, 0, roots[0]);
        roots[0] = node;
    }
    assert_in_range(share_old_after_one_collection(), 80, 99);
    assert_int_equal(gc_verify(), 0);

    roots[2] = node_new(1);
    gc_collect_major(true);
    assert_int_equal(gc_age(roots[2]), 1);

    /* Now each cell lives for a fraction of a collection. */
    struct test_vector *recent = roots[0] = test_vector_new(1000);
    for (uint32_t id = 0; id < 1000000; id++)
        test_vector_store(recent, id % 1000, node_new(id));
    assert_int_equal(share_old_after_one_collection(), 0);
}

static void the_pages_of_a_large_cell_are_forgotten_with_it(void **state)
{
    enum {
        LENGTH = 100000
    };
    for (uint32_t round = 0; round < 3; round++) {
        struct test_vector *vector = roots[0] = test_vector_new(LENGTH >> round);
        size_t last = (LENGTH >> round) - 1;
        test_vector_store(vector, last, node_new(round));
        ambiguous_roots[0] = (uintptr_t)&vector->slots[last];
        roots[0] = NULL;
        age_everything();
        gc_start_major();
        finish_major();
        assert_int_equal(vector->slots[last]->cell.embedder_word, round);
        ambiguous_roots[0] = 0;
        gc_collect_major(true);
        ambiguous_roots[0] = (uintptr_t)&vector->slots[last];
        gc_collect_major(true);
        assert_int_equal(statistic("heap_live_slots"), 0);
    }
}

/* Each is kept until `kept` more have been made. Returns the most memory that was ever resident, in vectors. */
static size_t stream_vectors(size_t kept, bool with_references)
{
    enum {
        LENGTH = 100000,
        ROUNDS = 400,
    };
    gc_settings.verify = false;
    roots[0] = test_vector_new(LENGTH);
    for (size_t i = 0; i < LENGTH; i += 10)
        test_vector_store(roots[0], i, node_new(1));
    uint64_t most = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        struct test_vector *vector = roots[1 + round % kept] = test_vector_new(LENGTH);
        assert_null(vector->slots[LENGTH - 10]);
        if (with_references) {
            memcpy(vector->slots, ((struct test_vector *)roots[0])->slots, LENGTH * sizeof(uintptr_t));
            gc_barrier(vector);
        } else {
            memset(vector->slots, 1, LENGTH * sizeof(uintptr_t));
        }
        most = statistic("heap_bytes") > most ? statistic("heap_bytes") : most;
    }
    return most / (LENGTH * sizeof(uintptr_t));
}

static void a_stream_of_large_vectors_needs_no_major_collection_and_reuses_its_pages(void **state)
{
    assert_in_range(stream_vectors(1, true), 2, 12);
    assert_int_equal(statistic("major_gc_count"), 0);
    assert_true(statistic("old_bytes") < 2 << 20);
}

static void major_collections_keep_up_with_large_vectors_that_grow_old(void **state)
{
    assert_in_range(stream_vectors(12, true), 12, 150);
}

static void major_collections_keep_up_with_large_vectors_of_numbers(void **state)
{
    assert_in_range(stream_vectors(12, false), 12, 200);
}

static void large_cells_of_any_size_fill_the_gaps_and_never_overlap(void **state)
{
    gc_settings.verify = false;
    unsigned seed = 1;
    for (size_t round = 0; round < 3000; round++) {
        size_t size = ((size_t)rand_r(&seed) % (round % 8 ? 6 : 150) + 1) * GC_PAGE_SIZE;
        char *cell = gc_allocate(GC_SPACE_LEAF, size);
        *(struct gc_cell *)cell = (struct gc_cell){0};
        for (size_t i = 0; i < ROOT_COUNT; i++) {
            const char *other = roots[i];
            assert_true(!other || other >= cell + size || other + gc_cell_size(other) <= cell);
        }
        roots[rand_r(&seed) % ROOT_COUNT] = cell;
        assert_true(cell < gc_heap_base + (400 << 20));
    }
}

static void an_unprotected_cell_needs_no_barrier(void **state)
{
    struct node *holder = roots[0] = node_new(1);
    gc_unprotect(holder);
    for (uint32_t round = 0; round < 12; round++) {
        if (round == 4)
            gc_seal();
        if (round == 8)
            gc_collect_major(true);
        holder->edges[0] = node_new(round);
        gc_request_cleanup(holder->edges[0]);
        gc_collect_minor();
        assert_int_equal(holder->edges[0]->cell.embedder_word, round);
        assert_true(cleanup_count <= round);
    }
}

static void a_dead_cycle_of_unprotected_cells_is_freed(void **state)
{
    for (size_t i = 0; i < 2; i++) {
        roots[i] = node_new(1);
        gc_unprotect(roots[i]);
        gc_request_cleanup(roots[i]);
    }
    ((struct node *)roots[0])->edges[0] = roots[1];
    ((struct node *)roots[1])->edges[0] = roots[0];
    age_everything();
    roots[0] = roots[1] = NULL;
    gc_collect_major(true);
    assert_int_equal(cleanup_count, 2);
}

static void sealing_moves_nothing_that_the_embedder_pins(void **state)
{
    for (size_t i = 0; i < ROOT_COUNT; i++) {
        roots[i] = node_new(1);
        for (size_t j = 0; j < 500; j++)
            node_new(0);
    }
    void *before[ROOT_COUNT];
    memcpy(before, roots, sizeof before);
    hidden_pointer = (uintptr_t)roots[ROOT_COUNT - 1] + sizeof(struct gc_cell);
    gc_seal();
    assert_ptr_equal(roots[ROOT_COUNT - 1], before[ROOT_COUNT - 1]);
    assert_ptr_not_equal(roots[ROOT_COUNT - 2], before[ROOT_COUNT - 2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GC_TEST(every_size_gets_a_zeroed_aligned_cell_that_fits),
        GC_TEST(a_cell_is_old_after_three_collections),
        GC_TEST(only_a_major_collection_frees_old_cells),
        GC_TEST(an_old_cell_is_remembered_until_its_child_is_old),
        GC_TEST(a_cell_promoted_with_a_young_child_is_remembered),
        GC_TEST(an_unprotected_cell_needs_no_barrier),
        GC_TEST(a_dead_cycle_of_unprotected_cells_is_freed),
        GC_TEST(sealing_moves_nothing_that_the_embedder_pins),
        GC_TEST(the_verifier_finds_a_missing_barrier),
        GC_TEST(the_verifier_finds_a_black_cell_that_hides_a_white_one),
        GC_TEST(marking_sees_what_is_moved_behind_it),
        GC_TEST(a_large_vector_is_marked_in_pieces),
        GC_TEST(sweeping_is_lazy_and_the_dead_stay_dead),
        GC_TEST(an_ambiguous_word_keeps_and_pins_what_it_points_into),
        GC_TEST(an_ambiguous_word_never_finds_a_slot_that_is_yet_to_be_used),
        GC_TEST(compaction_empties_sparse_pages),
        GC_TEST(no_collection_writes_to_a_sealed_page),
        GC_TEST(a_written_sealed_cell_is_a_root_of_every_major_collection),
        GC_TEST(sealed_garbage_is_freed_unasked_in_time),
        GC_TEST(cards_dirtied_in_bulk_keep_their_young_cells),
        GC_TEST(a_moved_vector_keeps_its_cells_while_marking),
        GC_TEST(resting_frees_a_burst_and_returns_every_empty_page),
        GC_TEST(churn_needs_no_major_collection_and_no_more_pages),
        GC_TEST(old_garbage_is_collected_unasked_and_pages_go_back),
        GC_TEST(promotion_is_early_only_while_survivors_go_on_surviving),
        GC_TEST(the_pages_of_a_large_cell_are_forgotten_with_it),
        GC_TEST(a_stream_of_large_vectors_needs_no_major_collection_and_reuses_its_pages),
        GC_TEST(major_collections_keep_up_with_large_vectors_that_grow_old),
        GC_TEST(major_collections_keep_up_with_large_vectors_of_numbers),
        GC_TEST(large_cells_of_any_size_fill_the_gaps_and_never_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
