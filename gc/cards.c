/* Large vectors. One card stands for a kilobyte of slots, and is dirty while they may refer to young cells.
 *
 * A very large vector has cards from birth, since tracing it whole would not fit a minor collection. It is young in
 * that a minor collection frees it if nothing reaches it. Cards dirtied in bulk are first refined in slices: those that
 * turn out to hold no young cell are cleaned. */
#include <string.h>
#include <sys/mman.h>

#include "gc/heap.h"

enum {
    LARGEST_WITHOUT_CARDS = 128 << 10,
    SMALLEST_BULK = 16,
    CARDS_BETWEEN_CLOCK_READS = 8,
    /* What a dirty card adds to the next minor collection, as bytes of young cells. */
    CARD_WORK_BYTES = CARD_SIZE / 2,
};

size_t cards_count(const struct page *page)
{
    return (page_slot_size(page) + CARD_SIZE - 1) >> CARD_SHIFT;
}

static void dirty_range(struct page *page, size_t first, size_t end)
{
    if (end > page->written_cards)
        page->written_cards = (uint32_t)end;
    if (end - first < SMALLEST_BULK) {
        for (size_t card = first; card < end; card++) {
            if (!page_cards(page)[card])
                gc_expect_tracing(CARD_WORK_BYTES);
            page_cards(page)[card] = true;
        }
        return;
    }
    memset(page_cards(page) + first, true, end - first);
    gc_heap.bulk_bytes += (end - first) << CARD_SHIFT;
    if (!page->unrefined_end)
        pointer_stack_push(&gc_heap.unrefined, page);
    page->unrefined_first =
        page->unrefined_end && page->unrefined_first < first ? page->unrefined_first : (uint32_t)first;
    page->unrefined_end = page->unrefined_end > end ? page->unrefined_end : (uint32_t)end;
}

void cards_log_write(struct page *page, const char *start, size_t length)
{
    size_t offset = start ? (size_t)(start - page_start(page)) : 0;
    length = start ? length : page_slot_size(page);
    if (length == 0)
        return;
    dirty_range(page, offset >> CARD_SHIFT, ((offset + length - 1) >> CARD_SHIFT) + 1);
    if (!page->remembered)
        pointer_stack_push(&gc_heap.remembered, page_start(page));
    page->remembered = true;
}

void cards_refine(enum gc_reason reason, uint64_t length_ns)
{
    struct pause pause = pause_begin(GC_PAUSE_CARDS, reason);
    struct pointer_stack *pages = &gc_heap.unrefined;
    for (size_t done = 1; pages->count > 0; done++) {
        struct page *page = pages->items[pages->count - 1];
        size_t card = page->unrefined_first++;
        if (page_cards(page)[card])
            page_cards(page)[card] = mark_card_refers_to_young(page, card);
        if (page->unrefined_first == page->unrefined_end) {
            page->unrefined_end = 0;
            pages->count--;
        }
        if (done % CARDS_BETWEEN_CLOCK_READS == 0 && gc_now() - pause.record.started_ns > length_ns)
            break;
    }
    pause_end(pause);
}

size_t cards_unrefined_bytes(void)
{
    size_t cards = 0;
    for (size_t i = 0; i < gc_heap.unrefined.count; i++) {
        const struct page *page = gc_heap.unrefined.items[i];
        cards += page->unrefined_end - page->unrefined_first;
    }
    return cards << CARD_SHIFT;
}

void cards_stop_refining(void)
{
    while (gc_heap.unrefined.count > 0)
        ((struct page *)gc_heap.unrefined.items[--gc_heap.unrefined.count])->unrefined_end = 0;
}

void *gc_allocate_vector(size_t size, bool filled_without_barrier)
{
    /* The verifier finds a missing barrier only on a vector that needs one, so with it every large one has cards. */
    if (size <= (gc_settings.verify ? GC_LARGEST_SLOT : LARGEST_WITHOUT_CARDS)) {
        struct gc_cell *cell = gc_allocate(GC_SPACE_TRACED, size);
        cell->bits = GC_KIND_VECTOR;
        return cell;
    }
    struct page *page = allocate_large_page(GC_SPACE_TRACED, size, pace_before_vector(size));
    struct gc_cell *cell = (struct gc_cell *)page_start(page);
    cell->bits = GC_KIND_VECTOR | GC_BIT_LOG;
    page->has_cards = true;
    page->remembered = true;
    page->bits->marked = gc_is_marking();
    if (filled_without_barrier)
        cards_log_write(page, NULL, 0);
    gc_expect_tracing(page_slot_size(page) >> UNTRACED_WEIGHT_SHIFT);
    return cell;
}

/* Moving page table entries is some fifty times quicker than copying. It fails across two mappings, hence the halving.
 */
static void move_pages(char *target, char *source, size_t pages)
{
    size_t size = pages << GC_PAGE_SHIFT;
    if (mremap(source, size, size, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, target) != MAP_FAILED)
        return;
    if (pages == 1) {
        memcpy(target, source, size);
        return;
    }
    size_t half = (pages / 2) << GC_PAGE_SHIFT;
    move_pages(target, source, pages / 2);
    move_pages(target + half, source + half, pages - pages / 2);
}

static size_t least(size_t first, size_t second)
{
    return first < second ? first : second;
}

/* A run of bytes that starts on a page in both vectors. */
struct move {
    size_t from;
    size_t to;
    size_t size;
};

static void move_slots(char *target, char *source, struct move move)
{
    struct gc_cell headers[] = {*(struct gc_cell *)target, *(struct gc_cell *)source};
    *(struct gc_cell *)source = (struct gc_cell){0};
    size_t whole = move.size & ~(size_t)(GC_PAGE_SIZE - 1);
    memcpy(target + move.to + whole, source + move.from + whole, move.size - whole);
    if (whole > 0)
        move_pages(target + move.to, source + move.from, whole >> GC_PAGE_SHIFT);
    *(struct gc_cell *)target = headers[0];
    *(struct gc_cell *)source = headers[1];
}

static void move_cards(struct page *to, const struct page *from, struct move move)
{
    size_t skipped = move.from >> CARD_SHIFT;
    size_t first = move.to >> CARD_SHIFT;
    size_t end = least(from->written_cards, (move.from + move.size + CARD_SIZE - 1) >> CARD_SHIFT);
    if (end <= skipped)
        return;
    cards_log_write(to, page_start(to), 1);
    memcpy(page_cards(to) + first, page_cards(from) + skipped, end - skipped);
    if (to->written_cards < first + end - skipped)
        to->written_cards = (uint32_t)(first + end - skipped);
    size_t unrefined_first = from->unrefined_first > skipped ? from->unrefined_first : skipped;
    size_t unrefined_end = least(from->unrefined_end, end);
    if (unrefined_first < unrefined_end)
        dirty_range(to, first + unrefined_first - skipped, first + unrefined_end - skipped);
}

bool gc_move_vector(void *target, void *source, ptrdiff_t shift)
{
    struct page *to = page_of(target);
    struct page *from = page_of(source);
    struct move move = {.from = shift < 0 ? (size_t)-shift << GC_PAGE_SHIFT : 0,
                        .to = shift > 0 ? (size_t)shift << GC_PAGE_SHIFT : 0};
    if (!to->has_cards || !from->has_cards || from->sealed || move.from >= page_slot_size(from) ||
        move.to >= page_slot_size(to))
        return false;
    move.size = least(page_slot_size(from) - move.from, page_slot_size(to) - move.to);
    move_slots(target, source, move);
    move_cards(to, from, move);
    /* The marking may not have seen what the clean cards hold. */
    if (gc_age(target) < GC_OLD_AGE)
        to->bits->marked = 0;
    else if (gc_is_marking())
        pointer_stack_push(&gc_heap.grey, target);
    return true;
}
