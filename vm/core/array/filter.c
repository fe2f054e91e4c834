/* Removing the items that meet a condition. */
#include "vm/core/array/internal.h"

/* The items before `kept` stay, and those from there to `seen` are to go. */
struct filter {
    value array;
    bool keeps_accepted;
    long kept;
    long seen;
};

static value run_filter(void *data)
{
    struct filter *filter = data;
    for (; filter->seen < array_length(filter->array); filter->seen++) {
        value item = array_at(filter->array, filter->seen);
        if (is_truthy(yield_value(item)) != filter->keeps_accepted)
            continue;
        if (filter->kept != filter->seen)
            array_store(filter->array, filter->kept, item);
        filter->kept++;
    }
    return VALUE_NIL;
}

static value close_gap(void *data)
{
    struct filter *filter = data;
    if (filter->kept < filter->seen && filter->kept < array_length(filter->array))
        array_splice(filter->array, filter->kept, filter->seen - filter->kept, 0, NULL);
    return VALUE_NIL;
}

static value filter_in_place(value array, bool keeps_accepted, value if_unchanged)
{
    if (!block_given())
        return array_enumerator(array);
    object_check_frozen(array);
    struct filter filter = {.array = array, .keeps_accepted = keeps_accepted};
    error_ensure(run_filter, close_gap, &filter);
    return filter.kept == filter.seen ? if_unchanged : array;
}

static value array_select_in_place(value self, int argc, const value *argv)
{
    return filter_in_place(self, true, VALUE_NIL);
}

static value array_keep_if(value self, int argc, const value *argv)
{
    return filter_in_place(self, true, self);
}

static value array_reject_in_place(value self, int argc, const value *argv)
{
    return filter_in_place(self, false, VALUE_NIL);
}

static value array_delete_if(value self, int argc, const value *argv)
{
    return filter_in_place(self, false, self);
}

static value array_delete(value self, int argc, const value *argv)
{
    value found = VALUE_UNDEFINED;
    long kept = 0;
    for (long i = 0; i < array_length(self); i++) {
        value item = array_at(self, i);
        if (array_items_equal(item, argv[0])) {
            found = item;
            continue;
        }
        if (kept != i)
            array_store(self, kept, item);
        kept++;
    }
    if (is_undefined(found))
        return block_given() ? yield_value(argv[0]) : VALUE_NIL;
    array_resize(self, smaller_of(kept, array_length(self)));
    return found;
}

static value array_compact_in_place(value self, int argc, const value *argv)
{
    long length = array_length(self);
    value *items = array_write_range(self, 0, length);
    long kept = 0;
    for (long i = 0; i < length; i++) {
        if (!is_nil(items[i]))
            items[kept++] = items[i];
    }
    array_resize(self, kept);
    return kept == length ? VALUE_NIL : self;
}

static value array_compact(value self, int argc, const value *argv)
{
    value result = array_from_values(array_length(self), array_items(self));
    array_compact_in_place(result, 0, NULL);
    return result;
}

static const struct builtin methods[] = {
    {"select!", array_select_in_place, 0, 0, 0},
    {"filter!", array_select_in_place, 0, 0, 0},
    {"keep_if", array_keep_if, 0, 0, 0},
    {"reject!", array_reject_in_place, 0, 0, 0},
    {"delete_if", array_delete_if, 0, 0, 0},
    {"delete", array_delete, 1, 1, 0},
    {"compact", array_compact, 0, 0, BUILTIN_LEAF},
    {"compact!", array_compact_in_place, 0, 0, BUILTIN_LEAF},
    {0},
};

void array_filter_define(void)
{
    define_methods(class_array, methods);
}
