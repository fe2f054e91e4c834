/* The annex holds what few objects have and none has room for: an id, and the fields of a String, Array or Hash.
 * An annexed object never moves, and its entry goes when it is cleaned up.
 *
 * It has a hash table of its own, in which neighbouring objects and consecutive ids share cache lines. A word_table
 * scatters them, and made it three times as slow to give ids to many objects. */
#include "vm/data/annex.h"
#include "gc/range.h"
#include "vm/data/internal.h"
#include "vm/data/number.h"

enum {
    BUCKET_LIMIT = 1 << 26,
    ENTRIES_IN_BLOCK = 256,
    ID_STEP = 8, /* Keeps ids apart from those of fixnums, which are odd. */
};

struct annex {
    value object;
    value id;
    struct vector *fields;
    bool death_is_watched;
    struct annex *next_by_object;
    struct annex *next_by_id;
};

struct bucket {
    struct annex *by_object;
    struct annex *by_id;
};

/* Linear hashing: the table grows by one bucket at a time, in place, so that no insertion rehashes it all. */
static struct bucket *buckets;
static struct gc_range bucket_range;
static size_t bucket_count;
static size_t bucket_mask;
static size_t annex_count;
static long last_id = ID_STEP;

static struct bucket *bucket_for(value key)
{
    /* Neighbouring cells, and consecutive ids, get neighbouring buckets: they tend to be made and to die together. */
    size_t index = (key / GC_GRANULE + ((key >> GC_PAGE_SHIFT) * 0x9e3779b97f4a7c15 >> 32)) & bucket_mask;
    return &buckets[index < bucket_count ? index : index & (bucket_mask >> 1)];
}

static void link_by_object(struct annex *annex)
{
    annex->next_by_object = bucket_for(annex->object)->by_object;
    bucket_for(annex->object)->by_object = annex;
}

static void link_by_id(struct annex *annex)
{
    annex->next_by_id = bucket_for(annex->id)->by_id;
    bucket_for(annex->id)->by_id = annex;
}

static void grow(void)
{
    if (!buckets)
        buckets = gc_range_claim(&bucket_range, BUCKET_LIMIT * sizeof *buckets);
    if (!gc_range_extend(&bucket_range, (bucket_count + 1) * sizeof *buckets))
        error_raise_no_memory();
    if (bucket_count == 0) {
        bucket_count = 1;
        return;
    }
    if (bucket_count > bucket_mask)
        bucket_mask = bucket_mask * 2 + 1;
    struct bucket *shared = &buckets[bucket_count++ & (bucket_mask >> 1)];
    struct bucket members = *shared;
    *shared = (struct bucket){0};
    for (struct annex *annex = members.by_object, *next; annex; annex = next) {
        next = annex->next_by_object;
        link_by_object(annex);
    }
    for (struct annex *annex = members.by_id, *next; annex; annex = next) {
        next = annex->next_by_id;
        link_by_id(annex);
    }
}

/* Entries come from blocks that are kept for reuse. Freeing a million one by one would leave malloc a list that it
 * sorts at some later allocation, in stalls of milliseconds. */
static struct annex *free_entries;

static void release_entry(struct annex *annex)
{
    *annex = (struct annex){.next_by_object = free_entries};
    free_entries = annex;
}

static struct annex *take_entry(void)
{
    if (!free_entries) {
        struct annex *block = memory_allocate(ENTRIES_IN_BLOCK * sizeof *block);
        for (size_t i = ENTRIES_IN_BLOCK; i > 0; i--)
            release_entry(&block[i - 1]);
    }
    struct annex *annex = free_entries;
    free_entries = annex->next_by_object;
    return annex;
}

static struct annex **find(value object)
{
    struct annex **link = &bucket_for(object)->by_object;
    while ((*link)->object != object)
        link = &(*link)->next_by_object;
    return link;
}

static struct annex *annex_of(value object)
{
    if (header_of(object)->flags & FLAG_ANNEXED)
        return *find(object);
    if (annex_count == bucket_count && bucket_count < BUCKET_LIMIT)
        grow();
    struct annex *annex = take_entry();
    annex->object = object;
    link_by_object(annex);
    annex_count++;
    header_of(object)->flags |= FLAG_ANNEXED;
    gc_fix((void *)object);
    gc_request_cleanup((void *)object);
    return annex;
}

struct vector **annex_fields(value object)
{
    return &annex_of(object)->fields;
}

void annex_forget(value object)
{
    struct annex **link = find(object);
    struct annex *annex = *link;
    *link = annex->next_by_object;
    if (annex->id) {
        link = &bucket_for(annex->id)->by_id;
        while (*link != annex)
            link = &(*link)->next_by_id;
        *link = annex->next_by_id;
    }
    if (annex->death_is_watched)
        finalizer_note_death(annex->id);
    annex_count--;
    release_entry(annex);
}

value object_id(value object)
{
    if (is_fixnum(object))
        return integer_from_long((long)object);
    if (!is_heap(object))
        return integer_from_unsigned(is_nil(object) ? ID_STEP : object);
    struct annex *annex = annex_of(object);
    if (!annex->id) {
        last_id += ID_STEP;
        annex->id = fixnum(last_id);
        link_by_id(annex);
    }
    return annex->id;
}

value annex_existing_id(value object)
{
    return header_of(object)->flags & FLAG_ANNEXED ? (*find(object))->id : 0;
}

value annex_watch_death(value object)
{
    annex_of(object)->death_is_watched = true;
    return object_id(object);
}

value object_find_by_id(value id)
{
    for (const struct annex *annex = buckets ? bucket_for(id)->by_id : NULL; annex; annex = annex->next_by_id) {
        if (annex->id == id)
            return gc_is_live((void *)annex->object) ? annex->object : VALUE_UNDEFINED;
    }
    return VALUE_UNDEFINED;
}
