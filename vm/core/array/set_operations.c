/* Arrays as sets, whose members are told apart by eql?. */
#include "vm/core/array/internal.h"
#include "vm/thread/long_loop.h"

/* Up to this length, searching an array beats building a Hash of it. */
enum {
    LONGEST_SEARCHED = 16,
    /* Room for this many distinct items saves the first steps of growth, and wastes little if there are few. */
    LARGEST_FIRST_TABLE = 4096,
};

static bool includes_eql(value array, value item)
{
    for (long i = 0; i < array_length(array); i++) {
        value member = array_items(array)[i];
        if (member == item || ((is_heap(item) || is_flonum(item)) && values_eql(item, member)))
            return true;
    }
    return false;
}

/* The array itself, or a Hash of its items: whichever answers that many questions sooner. */
static value members_of(value array, long questions)
{
    if (array_length(array) <= LONGEST_SEARCHED || questions <= LONGEST_SEARCHED / 4)
        return array;
    value members = hash_new(array_length(array));
    for (long i = 0; i < array_length(array); long_loop_poll(++i))
        hash_add_member(members, array_items(array)[i]);
    return members;
}

static bool is_member(value members, value item)
{
    return is_array(members) ? includes_eql(members, item) : !is_undefined(hash_find(members, item));
}

static value select_by_membership(value array, value other, bool wanted)
{
    value members = members_of(other, array_length(array));
    value result = array_new(0);
    for (long i = 0; i < array_length(array); long_loop_poll(++i)) {
        value item = array_items(array)[i];
        if (is_member(members, item) == wanted)
            array_push(result, item);
    }
    return result;
}

static value distinct(value array, value block, bool by_hashing)
{
    value result = array_new(0);
    value seen = by_hashing ? hash_new(smaller_of(array_length(array), LARGEST_FIRST_TABLE)) : VALUE_NIL;
    for (long i = 0; i < array_length(array); long_loop_poll(++i)) {
        value item = array_items(array)[i];
        value key = block == NO_BLOCK ? item : yield_value(item);
        if (by_hashing ? hash_add_member(seen, key) : !includes_eql(result, key))
            array_push(result, item);
    }
    return result;
}

static value without_duplicates(value array)
{
    return distinct(array, NO_BLOCK, array_length(array) > LONGEST_SEARCHED);
}

static void steady_both(value *array, value *other)
{
    if (array_length(*array) > LONG_LOOP_THRESHOLD || array_length(*other) > LONG_LOOP_THRESHOLD) {
        *array = long_loop_copy_items(*array);
        *other = long_loop_copy_items(*other);
    }
}

/* Folds the operands into the receiver. With polls, all of them would have to be copied at the start, short ones too,
 * so that is done only in the usual case of one operand. */
static value combine(value self, int argc, const value *argv, value (*step)(value array, value other))
{
    if (argc > 1)
        long_loop_hold();
    value result = argc == 0 ? array_copy(self) : self;
    for (int i = 0; i < argc; i++) {
        value other = convert_to_array(argv[i]);
        steady_both(&result, &other);
        result = step(result, other);
    }
    return result;
}

static value subtract(value array, value other)
{
    return select_by_membership(array, other, false);
}

static value array_difference(value self, int argc, const value *argv)
{
    return combine(self, argc, argv, subtract);
}

/* Each member is crossed off as it is found, which drops the duplicates too. */
static value intersect(value array, value other)
{
    value members = members_of(other, array_length(array));
    if (is_array(members))
        return without_duplicates(select_by_membership(array, other, true));
    value result = array_new(0);
    for (long i = 0; i < array_length(array); long_loop_poll(++i)) {
        value item = array_items(array)[i];
        if (!is_undefined(hash_delete(members, item)))
            array_push(result, item);
    }
    return result;
}

static value array_intersection(value self, int argc, const value *argv)
{
    return combine(self, argc, argv, intersect);
}

static value array_union(value self, int argc, const value *argv)
{
    value all = array_copy(self);
    for (int i = 0; i < argc; i++)
        array_append_array(all, convert_to_array(argv[i]));
    return without_duplicates(long_loop_snapshot_items(all));
}

static value array_intersects(value self, int argc, const value *argv)
{
    value other = convert_to_array(argv[0]);
    steady_both(&self, &other);
    bool swaps = array_length(other) > LONGEST_SEARCHED && array_length(other) > array_length(self);
    value asked = swaps ? other : self;
    value members = members_of(swaps ? self : other, array_length(asked));
    for (long i = 0; i < array_length(asked); long_loop_poll(++i)) {
        if (is_member(members, array_items(asked)[i]))
            return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

static value array_uniq(value self, int argc, const value *argv)
{
    if (array_length(self) < 2)
        return array_copy(self);
    return distinct(block_given() ? self : long_loop_snapshot_items(self), current_block(), true);
}

static value array_uniq_in_place(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    value result = array_uniq(self, 0, NULL);
    if (array_length(result) == array_length(self))
        return VALUE_NIL;
    array_replace(self, result);
    return self;
}

static const struct builtin methods[] = {
    {"-", array_difference, 1, 1, 0},
    {"difference", array_difference, 0, ANY_COUNT, 0},
    {"&", array_intersection, 1, 1, 0},
    {"intersection", array_intersection, 0, ANY_COUNT, 0},
    {"|", array_union, 1, 1, 0},
    {"union", array_union, 0, ANY_COUNT, 0},
    {"intersect?", array_intersects, 1, 1, 0},
    {"uniq", array_uniq, 0, 0, 0},
    {"uniq!", array_uniq_in_place, 0, 0, 0},
    {0},
};

void array_set_operations_define(void)
{
    define_methods(class_array, methods);
}
