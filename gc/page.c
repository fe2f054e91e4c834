/* Getting pages from the system, and giving them back. */
#include "gc/heap.h"
#include "gc/range.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* 64 GiB, all that gc_compress can reach. */
#define LARGEST_HEAP ((size_t)GC_GRANULE << 32)
/* Pages are mapped in steps of this many, to save system calls. It is one word of each bitmap. */
#define MAPPING_STEP ((size_t)64)
/* Under a limit the heap leaves this much, so that the collector and whoever handles the error can still call malloc.
 */
#define HEADROOM ((size_t)32 << 20)
#define NO_PAGE SIZE_MAX

enum part {
    PART_DESCRIPTORS,
    PART_CELL_SIZES,
    PART_FREE_BITS,
    PART_RESIDENT_BITS,
    PART_CARDS,
    PART_CELLS,
    PART_COUNT
};

static const size_t BYTES_PER_STEP[PART_COUNT] = {
    [PART_DESCRIPTORS] = MAPPING_STEP * sizeof(struct page),
    [PART_CELL_SIZES] = MAPPING_STEP * sizeof(size_t),
    [PART_FREE_BITS] = MAPPING_STEP / 8,
    [PART_RESIDENT_BITS] = MAPPING_STEP / 8,
    [PART_CARDS] = MAPPING_STEP << (GC_PAGE_SHIFT - CARD_SHIFT),
    [PART_CELLS] = MAPPING_STEP << GC_PAGE_SHIFT,
};

char *gc_heap_base;
size_t *gc_page_cell_sizes;
static struct gc_range parts[PART_COUNT];
static size_t mapped_pages;
/* From then on the heap unmaps its free end, so that a limit on addresses leaves room for stacks and malloc. */
static bool was_refused;

static size_t part_size(enum part part, size_t pages)
{
    return (pages + MAPPING_STEP - 1) / MAPPING_STEP * BYTES_PER_STEP[part];
}

void pages_reserve(void)
{
    gc_heap.page_limit = LARGEST_HEAP >> GC_PAGE_SHIFT;
    mapped_pages = 0;
    was_refused = false;
    for (enum part part = 0; part < PART_COUNT; part++)
        gc_range_claim(&parts[part], part_size(part, gc_heap.page_limit));
    gc_heap.pages = (struct page *)parts[PART_DESCRIPTORS].start;
    gc_page_cell_sizes = (size_t *)parts[PART_CELL_SIZES].start;
    gc_heap.free_pages = (uint64_t *)parts[PART_FREE_BITS].start;
    gc_heap.resident_pages = (uint64_t *)parts[PART_RESIDENT_BITS].start;
    gc_heap.cards = (uint8_t *)parts[PART_CARDS].start;
    gc_heap_base = parts[PART_CELLS].start;
}

void pages_unmap(void)
{
    for (size_t i = 0; i < gc_heap.pages_touched; i++)
        free(gc_heap.pages[i].bits);
    for (size_t part = PART_COUNT; part > 0; part--)
        gc_range_release(&parts[part - 1]);
}

static bool has_headroom(void)
{
    void *probe = mmap(NULL, HEADROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return probe != MAP_FAILED && munmap(probe, HEADROOM) == 0;
}

static void unmap_pages_from(size_t first)
{
    gc_range_shrink(&parts[PART_CELLS], part_size(PART_CELLS, first));
    mapped_pages = parts[PART_CELLS].mapped >> GC_PAGE_SHIFT;
}

static bool map_pages_up_to(size_t end)
{
    if (end <= mapped_pages)
        return true;
    bool is_mapped = true;
    for (enum part part = 0; part < PART_COUNT && is_mapped; part++)
        is_mapped = gc_range_extend(&parts[part], part_size(part, end));
    is_mapped = is_mapped && has_headroom();
    was_refused |= !is_mapped;
    unmap_pages_from(is_mapped ? end : mapped_pages);
    return is_mapped;
}

static bool bit_at(const uint64_t *bitmap, size_t index)
{
    return bitmap[index / 64] >> (index % 64) & 1;
}

static void set_bit(uint64_t *bitmap, size_t index, bool on)
{
    uint64_t mask = (uint64_t)1 << (index % 64);
    bitmap[index / 64] = on ? bitmap[index / 64] | mask : bitmap[index / 64] & ~mask;
}

/* The bits of `word` at which `span` set bits start. */
static uint64_t run_starts(uint64_t word, size_t span)
{
    for (size_t covered = 1; covered < span && word;) {
        size_t step = covered < span - covered ? covered : span - covered;
        word &= word >> step;
        covered += step;
    }
    return word;
}

/* The lowest run of free pages in `bitmap`, without those in `excluded` unless that is NULL. */
static size_t find_span(const uint64_t *bitmap, const uint64_t *excluded, size_t span)
{
    size_t end = (gc_heap.pages_touched + 63) / 64;
    while (gc_heap.first_free_word < end && gc_heap.free_pages[gc_heap.first_free_word] == 0)
        gc_heap.first_free_word++;
    size_t run = 0;
    for (size_t i = gc_heap.first_free_word; i < end; i++) {
        uint64_t word = excluded ? bitmap[i] & ~excluded[i] : bitmap[i];
        if (run + (word == UINT64_MAX ? 64 : (size_t)__builtin_ctzll(~word)) >= span)
            return i * 64 - run;
        uint64_t starts = span < 64 ? run_starts(word, span) : 0;
        if (starts)
            return i * 64 + (size_t)__builtin_ctzll(starts);
        run = word == UINT64_MAX ? run + 64 : (size_t)__builtin_clzll(~word);
    }
    return NO_PAGE;
}

static size_t find_pages(size_t span, enum zeroing zeroing)
{
    const uint64_t *excluded = zeroing == ZERO_BY_FAULTS ? gc_heap.resident_pages : NULL;
    size_t first = NO_PAGE;
    if (!excluded && gc_heap.statistics->empty_pages >= span)
        first = find_span(gc_heap.resident_pages, NULL, span);
    if (first == NO_PAGE)
        first = find_span(gc_heap.free_pages, excluded, span);
    first = first == NO_PAGE ? gc_heap.pages_touched : first;
    if (span > gc_heap.page_limit - first || !map_pages_up_to(first + span))
        return NO_PAGE;
    if (first + span > gc_heap.pages_touched)
        gc_heap.pages_touched = first + span;
    return first;
}

static void take_pages(size_t first, size_t span, size_t bytes_to_zero)
{
    for (size_t i = 0; i < span; i++) {
        size_t offset = i << GC_PAGE_SHIFT;
        if (bit_at(gc_heap.resident_pages, first + i)) {
            gc_heap.statistics->empty_pages--;
            if (offset < bytes_to_zero)
                memset(page_start(&gc_heap.pages[first + i]), 0,
                       bytes_to_zero - offset < GC_PAGE_SIZE ? bytes_to_zero - offset : GC_PAGE_SIZE);
        }
        set_bit(gc_heap.resident_pages, first + i, false);
        set_bit(gc_heap.free_pages, first + i, false);
        gc_page_cell_sizes[first + i] = i;
    }
}

struct page *page_acquire(enum gc_space space, unsigned size_class, size_t slot_size, enum zeroing zeroing)
{
    bool large = size_class == LARGE_CLASS;
    size_t span = (slot_size + GC_PAGE_SIZE - 1) >> GC_PAGE_SHIFT;
    size_t slot_count = large ? 1 : GC_PAGE_SIZE / slot_size;
    struct slot_bits *bits = calloc((slot_count + 63) / 64, sizeof *bits);
    size_t first = bits ? find_pages(span, zeroing) : NO_PAGE;
    if (first == NO_PAGE) {
        free(bits);
        return NULL;
    }
    take_pages(first, span, zeroing == ZERO_NOTHING ? 0 : slot_size);

    struct page *page = &gc_heap.pages[first];
    *page = (struct page){
        .bits = bits,
        .reciprocal = large ? 0 : (uint32_t)((((uint64_t)1 << 32) + slot_size - 1) / slot_size),
        .state = PAGE_IN_USE,
        .space = (uint8_t)space,
        .size_class = (uint8_t)size_class,
        .slot_count = (uint16_t)slot_count,
        .span = (uint32_t)span,
        .sweep_epoch = gc_heap.sweep_epoch,
    };
    gc_page_cell_sizes[first] = slot_size;
    page_statistics(page)->pages += span;
    page_statistics(page)->slots += slot_count;
    gc_heap.statistics->total_allocated_pages += span;
    return page;
}

void pages_populate(char *start, size_t size)
{
    madvise(start, size, MADV_POPULATE_WRITE);
}

void page_release(struct page *page)
{
    size_t first = (size_t)(page - gc_heap.pages);
    size_t span = page->span;
    page_set_available(page, false);
    page_statistics(page)->pages -= span;
    page_statistics(page)->slots -= page->slot_count;
    gc_heap.statistics->total_freed_pages += span;
    gc_heap.statistics->empty_pages += span;
    if (page->sealed)
        gc_heap.statistics->sealed_pages -= span;
    free(page->bits);
    memset(page_cards(page), false, page->written_cards);
    *page = (struct page){0};
    if (first / 64 < gc_heap.first_free_word)
        gc_heap.first_free_word = first / 64;
    for (size_t i = first; i < first + span; i++) {
        set_bit(gc_heap.free_pages, i, true);
        set_bit(gc_heap.resident_pages, i, true);
    }
}

static void unmap_free_end(void)
{
    size_t words = mapped_pages / 64;
    while (words > 0 && gc_heap.resident_pages[words - 1] == 0) {
        size_t first = (words - 1) * 64;
        size_t touched = gc_heap.pages_touched > first ? gc_heap.pages_touched - first : 0;
        if (gc_heap.free_pages[words - 1] != (touched < 64 ? ((uint64_t)1 << touched) - 1 : UINT64_MAX))
            break;
        words--;
    }
    unmap_pages_from(words * 64);
}

void pages_trim(size_t reserve, size_t limit)
{
    uint64_t *resident = &gc_heap.statistics->empty_pages;
    size_t end = gc_heap.pages_touched;
    while (end > 0 && limit > 0 && *resident > reserve) {
        if (end % 64 == 0 && gc_heap.resident_pages[end / 64 - 1] == 0) {
            end -= 64;
            continue;
        }
        size_t first = end;
        while (first > 0 && limit > 0 && *resident > reserve && bit_at(gc_heap.resident_pages, first - 1)) {
            set_bit(gc_heap.resident_pages, --first, false);
            --*resident;
            limit--;
        }
        if (first < end)
            madvise(page_start(&gc_heap.pages[first]), (end - first) << GC_PAGE_SHIFT, MADV_DONTNEED);
        end = first < end ? first : end - 1;
    }
    if (was_refused)
        unmap_free_end();
}

void page_set_available(struct page *page, bool available)
{
    if (page->available == available)
        return;
    struct page **head = &gc_heap.available[page->space][page->size_class];
    page->available = available;
    if (available) {
        page->previous_available = NULL;
        page->next_available = *head;
        if (*head)
            (*head)->previous_available = page;
        *head = page;
        return;
    }
    *(page->previous_available ? &page->previous_available->next_available : head) = page->next_available;
    if (page->next_available)
        page->next_available->previous_available = page->previous_available;
}

void page_note_young(struct page *page)
{
    if (page->has_young)
        return;
    page->has_young = true;
    pointer_stack_push(&gc_heap.young_pages, page);
}

size_t page_used_slots(const struct page *page)
{
    size_t used = 0;
    for (size_t group = 0; group < page_group_count(page); group++)
        used += count_bits(page->bits[group].allocated);
    return used;
}
