/* Where an array's items live, and how that place grows at either end. */
#include "vm/data/array.h"

#include "vm/data/core_classes.h"

enum {
    /* The most that fit a cell of the inline allocator. */
    LARGEST_EMBEDDED = (GC_LARGEST_INLINE - sizeof(struct array)) / sizeof(value),
    /* Spare slots on top of the proportional growth, so that short arrays and queues seldom move. */
    EXTRA_ROOM = 7,
    /* A shorter slice is copied: that costs less than making its source copy itself at the next write. */
    SHORTEST_SHARED = 64,
    PAGE_SLOTS = GC_PAGE_SIZE / sizeof(value),
    /* From this length on, a page of spare slots is little. */
    SHORTEST_MOVED = 4 * PAGE_SLOTS,
};

static inline bool is_embedded(const struct array *array)
{
    return array->holder == &array->header;
}

static inline bool is_shared(const struct array *array)
{
    return array->header.flags & ARRAY_SHARED;
}

static inline bool is_writable(const struct array *array)
{
    return !(array->header.flags & (FLAG_FROZEN | ARRAY_SHARED));
}

static inline long room_after(const struct array *array)
{
    const struct vector *vector = (const struct vector *)array->holder;
    const value *end = is_embedded(array) ? (const value *)((const char *)array + gc_cell_size(array))
                                          : vector->slots + vector_capacity(vector);
    return end - array->items - array->length;
}

static inline long room_before(const struct array *array)
{
    return is_embedded(array) ? 0 : array->items - ((const struct vector *)array->holder)->slots;
}

static inline void move_values(value *target, const value *source, long count)
{
    if (count > 0)
        memmove(target, source, (size_t)count * sizeof(value));
}

static inline void note_writes(struct array *array, long start, long count)
{
    if (count > 0)
        gc_barrier_range(array->holder, array->items + start, (size_t)count * sizeof(value));
}

static inline void forget_slots(struct array *array, long start, long count)
{
    if (!is_shared(array) && count > 0)
        memset(array->items + start, 0, (size_t)count * sizeof(value));
}

static inline struct array *new_embedded(uint32_t shape, long capacity)
{
    struct array *array = object_cell_new(TYPE_ARRAY, shape, sizeof *array + (size_t)capacity * sizeof(value));
    array->items = array->embedded;
    array->holder = &array->header;
    return array;
}

static void move_into(struct array *array, struct vector *vector, long before)
{
    long shift = before - room_before(array);
    /* The cards go with the pages, and those of an unprotected vector do not show its writes. */
    bool moves_pages = !is_shared(array) && !is_embedded(array) && shift % PAGE_SLOTS == 0 &&
                       !(array->holder->flags & ARRAY_UNPROTECTED);
    if (!moves_pages || !gc_move_vector(vector, array->holder, shift / PAGE_SLOTS)) {
        move_values(vector->slots + before, array->items, array->length);
        gc_barrier_range(vector, vector->slots + before, (size_t)array->length * sizeof(value));
    }
    STORE(array, array->holder, &vector->header);
    array->items = vector->slots + before;
    array->header.flags &= ~ARRAY_SHARED;
}

/* Moves the items to a vector of their own, with at least that many free slots on each side. */
static void relocate(struct array *array, long before, long after)
{
    /* Whole pages can move without being copied. */
    if (array->length >= SHORTEST_MOVED && !is_shared(array))
        before += (room_before(array) - before) & (PAGE_SLOTS - 1);
    move_into(array, vector_new_empty((size_t)before + (size_t)array->length + (size_t)after), before);
}

static long growth_for(const struct array *array, long extra)
{
    if (extra > ARRAY_LONGEST - array->length)
        error_raise(error_argument, "array size too big");
    return array->length + EXTRA_ROOM;
}

static __attribute__((noinline)) void grow_at_end(struct array *array, long extra)
{
    object_check_frozen((value)array);
    long growth = growth_for(array, extra);
    relocate(array, 0, extra > growth ? extra : growth);
}

static inline void reserve(struct array *array, long extra)
{
    if (UNLIKELY(!is_writable(array) || room_after(array) < extra))
        grow_at_end(array, extra);
}

/* Leaves `count` new slots at the front for the caller to fill. */
static void open_front(struct array *array, long count)
{
    if (is_embedded(array) && room_after(array) >= count) {
        move_values(array->items + count, array->items, array->length);
    } else {
        if (is_shared(array) || room_before(array) < count) {
            /* Both ends get room, or alternating unshift and push would move everything each time. A slice that is
             * changed for the first time is seldom changed much. */
            long growth = growth_for(array, count);
            growth = is_shared(array) ? EXTRA_ROOM : growth;
            relocate(array, count + growth, growth / 2);
        }
        array->items -= count;
    }
    array->length += count;
}

value array_allocate(value klass)
{
    return (value)new_embedded(shape_for_class(klass), ARRAY_EMPTY_CAPACITY);
}

value array_new(long capacity)
{
    if (LIKELY(capacity <= LARGEST_EMBEDDED))
        return (value)new_embedded(SHAPE_ARRAY, capacity > 0 ? capacity : ARRAY_EMPTY_CAPACITY);
    if (capacity > ARRAY_LONGEST)
        error_raise(error_argument, "array size too big");
    struct array *array = new_embedded(SHAPE_ARRAY, 0);
    /* The caller may fill it with no barrier. */
    move_into(array, vector_new((size_t)capacity), 0);
    return (value)array;
}

value array_from_values(long count, const value *values)
{
    if (count <= ARRAY_EMPTY_CAPACITY) {
        struct array *array = new_embedded(SHAPE_ARRAY, count > 0 ? count : ARRAY_EMPTY_CAPACITY);
        /* Unrolled, or the compiler would call memmove. */
#pragma GCC unroll 4
        for (long i = 0; i < ARRAY_EMPTY_CAPACITY; i++) {
            if (i < count)
                array->embedded[i] = values[i];
        }
        array->length = count;
        return (value)array;
    }
    struct array *array = array_of(array_new(count));
    move_values(array->items, values, count);
    array->length = count;
    return (value)array;
}

static void share(struct array *target, struct array *source, long start, long count)
{
    if (is_writable(source))
        source->header.flags |= ARRAY_SHARED;
    STORE(target, target->holder, source->holder);
    target->items = source->items + start;
    target->length = count;
    target->header.flags |= ARRAY_SHARED;
}

value array_slice(value array, long start, long count)
{
    if (count < SHORTEST_SHARED || is_embedded(array_of(array)))
        return array_from_values(count, array_items(array) + start);
    struct array *slice = new_embedded(SHAPE_ARRAY, 0);
    share(slice, array_of(array), start, count);
    return (value)slice;
}

value array_copy(value array)
{
    return array_slice(array, 0, array_length(array));
}

void array_replace(value array, value source)
{
    object_check_frozen(array);
    if (array == source)
        return;
    if (array_length(source) >= SHORTEST_SHARED && !is_embedded(array_of(source))) {
        share(array_of(array), array_of(source), 0, array_length(source));
        return;
    }
    array_clear(array);
    array_append_array(array, source);
}

/* Checks that the array may be changed, and unshares its items. */
static void array_modify(value array)
{
    if (LIKELY(is_writable(array_of(array))))
        return;
    object_check_frozen(array);
    relocate(array_of(array), 0, 0);
}

value *array_write_range(value array, long start, long count)
{
    array_modify(array);
    note_writes(array_of(array), start, count);
    return array_of(array)->items + start;
}

void array_fill_range(value array, long start, long count, value item)
{
    /* A number, nil or a boolean is nothing for the collector to look at. */
    value *items = array_write_range(array, start, is_heap(item) || is_symbol(item) ? count : 0);
    long filled = 0;
    /* In groups, which the compiler turns into vector stores. */
    for (; filled + 4 <= count; filled += 4)
        items[filled] = items[filled + 1] = items[filled + 2] = items[filled + 3] = item;
    for (; filled < count; filled++)
        items[filled] = item;
}

void array_reserve(value array, long extra)
{
    reserve(array_of(array), extra);
}

void array_push(value self, value item)
{
    struct array *array = array_of(self);
    reserve(array, 1);
    STORE(array->holder, array->items[array->length], item);
    array->length++;
}

void array_append_values(value self, long count, const value *values)
{
    struct array *array = array_of(self);
    /* Growing may move the pages from under the array's own items. */
    size_t own_index = ((uintptr_t)values - (uintptr_t)array->items) / sizeof(value);
    reserve(array, count);
    if (own_index < (size_t)array->length)
        values = array->items + own_index;
    move_values(array->items + array->length, values, count);
    note_writes(array, array->length, count);
    array->length += count;
}

void array_unshift(value self, value item)
{
    struct array *array = array_of(self);
    object_check_frozen(self);
    open_front(array, 1);
    STORE(array->holder, array->items[0], item);
}

void array_resize(value self, long length)
{
    struct array *array = array_of(self);
    object_check_frozen(self);
    if (length <= array->length) {
        forget_slots(array, length, array->length - length);
    } else {
        reserve(array, length - array->length);
        for (long i = array->length; i < length; i++)
            array->items[i] = VALUE_NIL;
    }
    array->length = length;
}

void array_drop_front(value self, long count)
{
    struct array *array = array_of(self);
    object_check_frozen(self);
    array->length -= count;
    if (is_embedded(array)) {
        move_values(array->items, array->items + count, array->length);
    } else {
        forget_slots(array, 0, count);
        array->items += count;
    }
}

void array_store(value self, long index, value item)
{
    struct array *array = array_of(self);
    if (index == array->length) {
        array_push(self, item);
        return;
    }
    if (index < -array->length)
        error_raise(error_index, "index %ld too small for array; minimum: -%ld", index, array->length);
    if (index >= ARRAY_LONGEST)
        error_raise(error_index, "index %ld too big", index);
    if (index < 0)
        index += array->length;
    if (index >= array->length)
        array_resize(self, index + 1);
    *array_write_range(self, index, 1) = item;
}

value array_pop(value self)
{
    struct array *array = array_of(self);
    object_check_frozen(self);
    if (array->length == 0)
        return VALUE_NIL;
    value item = array->items[--array->length];
    forget_slots(array, array->length, 1);
    return item;
}

value array_shift(value array)
{
    value item = array_at(array, 0);
    array_drop_front(array, array_length(array) > 0);
    return item;
}

/* Turns `removed` slots at `start` into `count` slots, by moving whichever side of them is shorter. */
static void resize_gap(struct array *array, long start, long removed, long count)
{
    long tail = array->length - start - removed;
    long change = count - removed;
    if (start < tail && change > 0) {
        open_front(array, change);
        move_values(array->items, array->items + change, start);
        note_writes(array, 0, start);
    } else if (start < tail) {
        if (start > 0) {
            value *target = array_write_range((value)array, -change, start);
            move_values(target, target + change, start);
        }
        array_drop_front((value)array, -change);
    } else {
        if (change > 0)
            array_resize((value)array, array->length + change);
        if (tail > 0) {
            value *target = array_write_range((value)array, start + count, tail);
            move_values(target, target - change, tail);
        }
        array_resize((value)array, start + count + tail);
    }
}

void array_splice(value self, long start, long removed, long count, const value *values)
{
    struct array *array = array_of(self);
    object_check_frozen(self);
    if (start > ARRAY_LONGEST - count)
        error_raise(error_index, "index %ld too big", start + count);
    if (count > 0 && values < array->items + array->length && values + count > array->items)
        values = array_items(array_from_values(count, values));
    if (start > array->length)
        array_resize(self, start);
    removed = smaller_of(removed, array->length - start);
    if (count != removed)
        resize_gap(array, start, removed, count);
    if (count > 0) {
        value *target = array_write_range(self, start, count);
        move_values(target, values, count);
    }
}

value array_delete_at(value array, long index)
{
    if (index < 0)
        index += array_length(array);
    if (index < 0 || index >= array_length(array))
        return VALUE_NIL;
    value item = array_items(array)[index];
    array_splice(array, index, 1, 0, NULL);
    return item;
}

void array_clear(value self)
{
    struct array *array = array_of(self);
    object_check_frozen(self);
    array->holder = &array->header;
    array->items = array->embedded;
    array->length = 0;
    array->header.flags &= ~ARRAY_SHARED;
}
