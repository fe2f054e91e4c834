/* Side tables, so that a report writes to no cell and a record costs a cell no room.
 *
 * These are arrays indexed by address, and not hash tables. A report notes every cell of the heap, mostly in one byte,
 * where a word_table would take at least 24. */
#include "vm/core/object_space/object_space.h"

enum {
    ENTRIES_PER_PAGE = GC_PAGE_SIZE / GC_GRANULE,
};

static size_t granule_of(const void *cell)
{
    return (size_t)((const char *)cell - gc_heap_base) / GC_GRANULE;
}

void *cell_table_find(const struct cell_table *table, const void *cell, size_t entry_size)
{
    size_t page = granule_of(cell) / ENTRIES_PER_PAGE;
    if (page >= table->page_count || !table->pages[page])
        return NULL;
    return table->pages[page] + granule_of(cell) % ENTRIES_PER_PAGE * entry_size;
}

void *cell_table_claim(struct cell_table *table, const void *cell, size_t entry_size)
{
    size_t page = granule_of(cell) / ENTRIES_PER_PAGE;
    if (page >= table->page_count) {
        size_t count = page * 2 + 1;
        char **pages = reallocarray(table->pages, count, sizeof *pages);
        if (!pages)
            return NULL;
        memset(pages + table->page_count, 0, (count - table->page_count) * sizeof *pages);
        *table = (struct cell_table){pages, count};
    }
    if (!table->pages[page])
        table->pages[page] = calloc(ENTRIES_PER_PAGE, entry_size);
    return cell_table_find(table, cell, entry_size);
}

void cell_table_free(struct cell_table *table)
{
    for (size_t page = 0; page < table->page_count; page++)
        free(table->pages[page]);
    free(table->pages);
    *table = (struct cell_table){0};
}
