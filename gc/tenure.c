/* Early promotion, also called tenuring. A cell normally becomes old when it has survived three minor collections.
 * While a program builds or replaces a large structure, nearly every cell that survives one survives all three, and
 * tracing it three times is wasted work. So the collector promotes cells at their first survival while
 *
 *     second survivors >= 7/8 * first survivors
 *
 * where a first survivor has survived one minor collection, and a second survivor two. Promoted cells no longer show
 * whether that holds, so a sample of the slots goes on ageing normally. */
#include "gc/heap.h"

enum {
    /* One group of 64 slots in this many is in the sample. Tracing its survivors twice more adds only an eighth to
     * the cost of tracing every survivor once. */
    GROUPS_PER_SAMPLE = 16,
    /* The decision is made afresh after this many minor collections: enough for the sample to hold thousands. */
    MINORS_PER_DECISION = 16,
    /* With fewer first survivors than this in an average collection, tracing them again costs next to nothing, and
     * is not worth the risk of promoting garbage. */
    FEWEST_SURVIVORS = 128,
    /* At most one first survivor in this many may die before the next collection. Those that would have died become
     * old garbage, which only a major collection frees, so the bar is high. */
    SURVIVORS_PER_DEATH = 8,
};

/* While promotion is early, gives each new cell outside the sample the age of two, so that the collection about to
 * start promotes it if it survives. Vectors with cards are left out: mark.c has its own rules for their age. */
void tenure_before_minor(enum gc_reason reason)
{
    struct tenure *tenure = &gc_heap.tenure;
    /* A collection that the program asks for always ages cells by one, and restarts the count. */
    if (reason == GC_REASON_REQUEST)
        *tenure = (struct tenure){0};
    /* Under stress every other collection promotes early. A missing barrier matters only in an old cell, so this
     * exposes it sooner. */
    bool is_early = tenure->is_early || (reason == GC_REASON_STRESS && gc_heap.statistics->minor_count % 2 == 0);
    for (size_t i = 0; is_early && i < gc_heap.young_pages.count; i++) {
        struct page *page = gc_heap.young_pages.items[i];
        for (size_t group = 0; !page->has_cards && group < page_group_count(page); group++) {
            struct slot_bits *bits = &page->bits[group];
            if (((size_t)(page - gc_heap.pages) + group) % GROUPS_PER_SAMPLE != 0)
                bits->age_high |= bits->allocated & ~bits->age_low;
        }
    }
}

/* Adds one collection's survivors to the count, and decides afresh when enough have been counted. This collection's
 * second survivors are compared with the previous one's first survivors, which are the same cells. */
void tenure_after_minor(struct survivors survivors)
{
    struct tenure *tenure = &gc_heap.tenure;
    tenure->candidates += tenure->latest_first_survivors;
    tenure->second_survivors += survivors.second;
    tenure->latest_first_survivors = survivors.first;
    if (++tenure->minors < MINORS_PER_DECISION)
        return;
    /* While promotion is early only the sample is counted, so it is scaled up to the whole heap. */
    size_t estimate = tenure->candidates * (tenure->is_early ? GROUPS_PER_SAMPLE : 1);
    bool is_early = estimate >= (size_t)FEWEST_SURVIVORS * MINORS_PER_DECISION &&
                    tenure->second_survivors >= tenure->candidates - tenure->candidates / SURVIVORS_PER_DEATH;
    *tenure = (struct tenure){.is_early = is_early, .latest_first_survivors = survivors.first};
}
