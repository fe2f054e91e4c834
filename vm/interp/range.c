/* Making a Range, which compares its ends, and using one as indexes. */
#include "vm/interp/range.h"

#include "vm/data/core_classes.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"

value range_allocate(value klass)
{
    struct range *range = object_cell_new(TYPE_RANGE, shape_for_class(klass), sizeof *range);
    range->begin = VALUE_NIL;
    range->end = VALUE_NIL;
    range->exclusive = VALUE_NIL;
    return (value)range;
}

void range_check_ends(value begin, value end)
{
    if (!is_fixnum(begin & end) && !is_nil(begin) && !is_nil(end) && is_nil(CALL(begin, "<=>", end)))
        error_raise(error_argument, "bad value for range");
}

value range_new(value begin, value end, bool exclusive)
{
    range_check_ends(begin, end);
    struct range *range = object_cell_new(TYPE_RANGE, SHAPE_RANGE, sizeof *range);
    range->object.header.flags |= FLAG_FROZEN;
    range->begin = begin;
    range->end = end;
    range->exclusive = boolean(exclusive);
    return (value)range;
}

/* Gives the start and the exclusive end, with negative indexes counted from `length`. */
static void read_indexes(value range, long length, long *start, long *end)
{
    *start = is_nil(range_begin(range)) ? 0 : convert_to_long(range_begin(range));
    *end = is_nil(range_end(range)) ? length : convert_to_long(range_end(range));
    if (*start < 0)
        *start += length;
    if (*end < 0)
        *end += length;
    if (!is_nil(range_end(range)) && !range_is_exclusive(range) && *end < LONG_MAX)
        ++*end;
}

bool range_resolve(value range, long length, long *start, long *count)
{
    long end;
    read_indexes(range, length, start, &end);
    if (*start < 0 || *start > length)
        return false;
    *count = end > *start ? (end < length ? end : length) - *start : 0;
    return true;
}

void range_resolve_unclipped(value range, long length, long *start, long *count)
{
    long end;
    read_indexes(range, length, start, &end);
    if (*start < 0)
        error_raise(error_range, "%I out of range", range);
    *count = end > *start ? end - *start : 0;
}
