/* Early promotion. While a program builds or replaces a large structure, nearly every cell that survives one minor
 * collection survives three, and tracing it three times is waste. The collections that allocation brings on then
 * promote at the first survival. One group of slots in sixteen goes on ageing, and shows when that has ceased to be so.
 */
#include "gc/heap.h"

enum {
    GROUPS_PER_SAMPLE = 16,
    /* The decision is made afresh after this many minor collections: enough for the sample to hold thousands. */
    MINORS_PER_DECISION = 16,
    /* With fewer first survivors in an average collection, tracing them again costs next to nothing. */
    FEWEST_SURVIVORS = 128,
    /* Of the first survivors, at most one in so many may die before the next collection. */
    SURVIVORS_PER_DEATH = 8,
};

void tenure_before_minor(enum gc_reason reason)
{
    struct tenure *tenure = &gc_heap.tenure;
    if (reason == GC_REASON_REQUEST)
        *tenure = (struct tenure){0};
    /* Stress does it in turns, since it leaves a missing barrier no time to go unnoticed. */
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

void tenure_after_minor(struct survivors survivors)
{
    struct tenure *tenure = &gc_heap.tenure;
    tenure->candidates += tenure->latest_first_survivors;
    tenure->second_survivors += survivors.second;
    tenure->latest_first_survivors = survivors.first;
    if (++tenure->minors < MINORS_PER_DECISION)
        return;
    size_t estimate = tenure->candidates * (tenure->is_early ? GROUPS_PER_SAMPLE : 1);
    bool is_early = estimate >= (size_t)FEWEST_SURVIVORS * MINORS_PER_DECISION &&
                    tenure->second_survivors >= tenure->candidates - tenure->candidates / SURVIVORS_PER_DEATH;
    *tenure = (struct tenure){.is_early = is_early, .latest_first_survivors = survivors.first};
}
