/* Finding and counting items. */
#include "vm/core/array/internal.h"

static value array_include(value self, int argc, const value *argv)
{
    return boolean(array_includes(self, argv[0]));
}

static void warn_of_unused_block(int argc)
{
    if (argc > 0 && block_given())
        warn_always("given block not used");
}

/* By == with the argument if there is one, else by the block. */
static bool is_wanted(value item, int argc, const value *argv)
{
    return argc > 0 ? array_items_equal(item, argv[0]) : is_truthy(yield_value(item));
}

static value primitive_index_of(value self, int argc, const value *argv)
{
    warn_of_unused_block(argc);
    long index = array_index_of(self, argv[0]);
    return index < 0 ? VALUE_NIL : fixnum(index);
}

static value array_rindex(value self, int argc, const value *argv)
{
    if (argc == 0 && !block_given())
        return enumerator_for_current_method(self, 0, NULL, NULL);
    warn_of_unused_block(argc);
    for (long i = array_length(self) - 1; i >= 0; i = smaller_of(i, array_length(self)) - 1) {
        if (is_wanted(array_items(self)[i], argc, argv))
            return fixnum(i);
    }
    return VALUE_NIL;
}

static value array_rfind(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, argc, argv, NULL);
    for (long i = array_length(self) - 1; i >= 0; i = smaller_of(i, array_length(self)) - 1) {
        value item = array_items(self)[i];
        if (is_truthy(yield_value(item)))
            return item;
    }
    return argc == 0 || is_nil(argv[0]) ? VALUE_NIL : CALL(argv[0], "call");
}

static value primitive_count_of(value self, int argc, const value *argv)
{
    warn_of_unused_block(argc);
    long count = 0;
    for (long i = 0; i < array_length(self); i++)
        count += array_items_equal(array_items(self)[i], argv[0]);
    return fixnum(count);
}

/* Counts up to `limit` the items whose test, by the pattern, the block or their truth, comes out as `outcome`. */
static long count_outcomes(value array, value pattern, bool outcome, long limit)
{
    long count = 0;
    warn_of_unused_block(!is_undefined(pattern));
    for (long i = 0; i < array_length(array) && count < limit; i++) {
        value item = array_items(array)[i];
        if (!is_undefined(pattern))
            count += values_case_equal(pattern, item) == outcome;
        else
            count += is_truthy(block_given() ? yield_value(item) : item) == outcome;
    }
    return count;
}

static value array_one(value self, int argc, const value *argv)
{
    return boolean(count_outcomes(self, argc > 0 ? argv[0] : VALUE_UNDEFINED, true, 2) == 1);
}

/* Takes the outcome, whether there is no pattern, and the pattern. */
static value primitive_has_outcome(value self, int argc, const value *argv)
{
    return boolean(count_outcomes(self, is_truthy(argv[1]) ? VALUE_UNDEFINED : argv[2], is_truthy(argv[0]), 1) > 0);
}

static value primitive_unsized_enumerator(value self, int argc, const value *argv)
{
    return enumerator_for_current_method(self, is_nil(argv[0]) ? 0 : 1, argv, NULL);
}

static value find_pair(value array, long position, value wanted)
{
    for (long i = 0; i < array_length(array); i++) {
        value pair = try_convert_to_array(array_items(array)[i]);
        if (!is_nil(pair) && array_length(pair) > position && array_items_equal(array_at(pair, position), wanted))
            return pair;
    }
    return VALUE_NIL;
}

static value array_assoc(value self, int argc, const value *argv)
{
    return find_pair(self, 0, argv[0]);
}

static value array_rassoc(value self, int argc, const value *argv)
{
    return find_pair(self, 1, argv[0]);
}

static value array_bsearch_index(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, 0, NULL, NULL);
    value found = VALUE_NIL;
    long low = 0;
    long high = array_length(self);
    while (low < high) {
        long middle = low + (high - low) / 2;
        value verdict = yield_value(array_at(self, middle));
        int direction = is_truthy(verdict) ? -1 : 1;
        if (verdict == VALUE_TRUE)
            found = fixnum(middle);
        else if (is_kind_of(verdict, class_numeric))
            direction = values_compare(verdict, fixnum(0));
        else if (is_truthy(verdict))
            error_raise(error_type, "wrong argument type %T (must be numeric, true, false or nil)", verdict);
        if (direction == 0)
            return fixnum(middle);
        if (direction < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return found;
}

static value array_bsearch(value self, int argc, const value *argv)
{
    value index = array_bsearch_index(self, 0, NULL);
    return is_fixnum(index) ? array_at(self, fixnum_value(index)) : index;
}

static const struct builtin methods[] = {
    {"include?", array_include, 1, 1, BUILTIN_LEAF},
    {"rindex", array_rindex, 0, 1, 0},
    {"rfind", array_rfind, 0, 1, 0},
    {"one?", array_one, 0, 1, 0},
    {"assoc", array_assoc, 1, 1, 0},
    {"rassoc", array_rassoc, 1, 1, 0},
    {"bsearch", array_bsearch, 0, 0, 0},
    {"bsearch_index", array_bsearch_index, 0, 0, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"array_index_of", primitive_index_of, 1, 1, BUILTIN_LEAF},
    {"array_count_of", primitive_count_of, 1, 1, 0},
    {"array_has_outcome", primitive_has_outcome, 3, 3, 0},
    {"array_unsized_enumerator", primitive_unsized_enumerator, 1, 1, 0},
    {0},
};

void array_search_define(void)
{
    define_methods(class_array, methods);
    define_primitives(primitives);
}
