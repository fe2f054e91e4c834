/* Getting pages from the system, and giving them back. */
#include "gc/heap.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* 64 GiB, all that gc_compress can reach. Addresses cost nothing until they are used. A limit on the address space
 * halves this until it fits. */
#define LARGEST_HEAP ((size_t)GC_GRANULE << 32)
/* Pages are made writable in steps of this many, to save system calls. */
#define COMMIT_STEP ((size_t)64)
#define NO_PAGE SIZE_MAX

char *gc_heap_base;
size_t *gc_page_cell_sizes;
static void *reservation;
static size_t committed_pages;

/* The heap itself is charged to the process as it becomes writable, so that the system refuses a cell larger than its
 * memory, rather than killing the process that fills it. */
static void *map(size_t size, int protection)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (protection == PROT_NONE ? 0 : MAP_NORESERVE);
    void *memory = mmap(NULL, size, protection, flags, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static size_t tables_size(void)
{
    return gc_heap.page_limit * (sizeof(struct page) + sizeof(size_t)) + 2 * (gc_heap.page_limit / 8) +
           (gc_heap.page_limit << (GC_PAGE_SHIFT - CARD_SHIFT));
}

void pages_reserve(void)
{
    size_t size = LARGEST_HEAP;
    while (!(reservation = map(size + GC_PAGE_SIZE, PROT_NONE))) {
        size /= 2;
        if (size < COMMIT_STEP * GC_PAGE_SIZE)
            gc_abort("cannot reserve addresses for the heap");
    }
    /* A huge page would be copied whole at a child's first write. */
    madvise(reservation, size, MADV_NOHUGEPAGE);
    gc_heap_base = (char *)reservation + (-(uintptr_t)reservation & (GC_PAGE_SIZE - 1));
    gc_heap.page_limit = size >> GC_PAGE_SHIFT;
    committed_pages = 0;

    gc_heap.pages = map(tables_size(), PROT_READ | PROT_WRITE);
    if (!gc_heap.pages)
        gc_abort("cannot reserve addresses for the page tables");
    madvise(gc_heap.pages, tables_size(), MADV_NOHUGEPAGE);
    gc_page_cell_sizes = (size_t *)(gc_heap.pages + gc_heap.page_limit);
    gc_heap.free_pages = (uint64_t *)(gc_page_cell_sizes + gc_heap.page_limit);
    gc_heap.resident_pages = gc_heap.free_pages + gc_heap.page_limit / 64;
    gc_heap.cards = (uint8_t *)(gc_heap.resident_pages + gc_heap.page_limit / 64);
}

void pages_unmap(void)
{
    for (size_t i = 0; i < gc_heap.pages_touched; i++)
        free(gc_heap.pages[i].bits);
    munmap(gc_heap.pages, tables_size());
    munmap(reservation, (gc_heap.page_limit + 1) << GC_PAGE_SHIFT);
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

static size_t extend_heap(size_t span)
{
    size_t first = gc_heap.pages_touched;
    if (span > gc_heap.page_limit - first)
        return NO_PAGE;
    if (first + span > committed_pages) {
        size_t wanted = (first + span + COMMIT_STEP - 1) / COMMIT_STEP * COMMIT_STEP;
        char *start = gc_heap_base + (committed_pages << GC_PAGE_SHIFT);
        if (mprotect(start, (wanted - committed_pages) << GC_PAGE_SHIFT, PROT_READ | PROT_WRITE) != 0)
            return NO_PAGE;
        committed_pages = wanted;
    }
    gc_heap.pages_touched += span;
    return first;
}

static size_t find_pages(size_t span, enum zeroing zeroing)
{
    const uint64_t *excluded = zeroing == ZERO_BY_FAULTS ? gc_heap.resident_pages : NULL;
    size_t first = NO_PAGE;
    if (!excluded && gc_heap.statistics->empty_pages >= span)
        first = find_span(gc_heap.resident_pages, NULL, span);
    if (first == NO_PAGE)
        first = find_span(gc_heap.free_pages, excluded, span);
    return first == NO_PAGE ? extend_heap(span) : first;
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
