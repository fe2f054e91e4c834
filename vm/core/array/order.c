/* Sorting, and the least and greatest items.
 *
 * The sort is a stable merge of words in scratch memory: fixnums themselves, or else positions in a private array of
 * keys. No answer of a comparison can take it out of bounds, and one that raises leaves nothing half done. */
#include "vm/core/array/array.h"
#include "vm/core/array/internal.h"
#include "vm/thread/long_loop.h"

/* Up to this many words, insertion beats merging. */
enum {
    LONGEST_INSERTION = 6
};

struct ordering {
    const value *keys; /* NULL when the words compare as numbers. */
    value block;
    bool all_strings;
};

static int compare(value left, value right, value block)
{
    if (block != NO_BLOCK)
        return comparison_result(block_call(block, ARGUMENTS(left, right)), left, right);
    return values_compare(left, right);
}

static inline bool is_after(const struct ordering *ordering, long first, long second)
{
    if (!ordering->keys)
        return first > second;
    value left = ordering->keys[first];
    value right = ordering->keys[second];
    if (ordering->all_strings)
        return string_compare(left, right) > 0;
    if (ordering->block == NO_BLOCK) {
        if (is_fixnum(left & right))
            return (long)left > (long)right;
        if (is_flonum(left) && is_flonum(right))
            return flonum_value(left) > flonum_value(right);
    }
    return compare(left, right, ordering->block) > 0;
}

static void insertion_sort(const struct ordering *ordering, long *words, long count)
{
    for (long i = 1; i < count; i++) {
        long word = words[i];
        long place = i;
        for (; place > 0 && is_after(ordering, words[place - 1], word); place--)
            words[place] = words[place - 1];
        words[place] = word;
    }
}

/* Merges `spare`, which has the first half, with the second half of `words`. */
static inline __attribute__((always_inline)) void merge(const struct ordering *ordering, long *words, long count,
                                                        const long *spare)
{
    long half = count / 2;
    long left = 0;
    long right = half;
    while (left < half && right < count) {
        long_loop_poll(count);
        bool takes_right = is_after(ordering, spare[left], words[right]);
        words[left + right - half] = takes_right ? words[right] : spare[left];
        right += takes_right;
        left += !takes_right;
    }
    for (; left < half; left++)
        words[left + right - half] = spare[left];
}

/* `spare` has room for half of the words. */
static void merge_sort(const struct ordering *ordering, long *words, long count, long *spare)
{
    if (count <= LONGEST_INSERTION) {
        insertion_sort(ordering, words, count);
        return;
    }
    long half = count / 2;
    merge_sort(ordering, words, half, spare);
    merge_sort(ordering, words + half, count - half, spare);
    long_loop_poll(count);
    if (!is_after(ordering, words[half - 1], words[half]))
        return;
    memcpy(spare, words, (size_t)half * sizeof *words);
    /* With the ordering in sight, the compiler makes a loop for plain words that has no branch to mispredict. */
    if (ordering->keys)
        merge(ordering, words, count, spare);
    else
        merge(&(const struct ordering){0}, words, count, spare);
}

static bool all_have_shape(value array, uint32_t shape)
{
    for (long i = 0; i < array_length(array); long_loop_poll(++i)) {
        value item = array_items(array)[i];
        if (shape == SHAPE_INTEGER ? !is_fixnum(item) : shape_of(item) != shape)
            return false;
    }
    return array_length(array) > 0 && method_is_builtin(array_at(array, 0), SYM("<=>"));
}

/* Puts a small Integer key above its position in each word, so that the words compare as the keys do. */
static bool pack_small_keys(value keys, long *words)
{
    for (long i = 0; i < array_length(keys); long_loop_poll(++i)) {
        long key = fixnum_value(array_items(keys)[i]);
        if (key != (int32_t)key)
            return false;
        words[i] = key * ((long)UINT32_MAX + 1) + i;
    }
    return true;
}

static value sort_by_keys(value items, value keys, value block)
{
    long count = array_length(items);
    long *words = scratch_bytes((size_t)(count + count / 2 + 1) * sizeof *words);
    bool all_fixnums = block == NO_BLOCK && all_have_shape(keys, SHAPE_INTEGER);
    bool by_themselves = all_fixnums && items == keys;
    bool is_packed = all_fixnums && !by_themselves && pack_small_keys(keys, words);
    struct ordering ordering = {
        .keys = by_themselves || is_packed ? NULL : array_items(keys),
        .block = block,
        .all_strings = block == NO_BLOCK && all_have_shape(keys, SHAPE_STRING),
    };
    for (long i = 0; i < count && !is_packed; long_loop_poll(++i))
        words[i] = by_themselves ? (long)array_items(keys)[i] : i;
    merge_sort(&ordering, words, count, words + count);
    value result = array_new(count);
    for (long i = 0; i < count; i++)
        array_of(result)->items[i] = by_themselves ? (value)words[i] : array_items(items)[(uint32_t)words[i]];
    array_of(result)->length = count;
    return result;
}

value array_sorted_by_keys(value items, value keys)
{
    return sort_by_keys(items, keys, NO_BLOCK);
}

/* A new Array of the items in order of <=>, or of the block's results. */
static value array_sorted(value array, value block)
{
    array = long_loop_snapshot_items(array);
    value items = array_from_values(array_length(array), array_items(array));
    long count = array_length(items);
    if (count < 2)
        return items;
    if (block != NO_BLOCK || !all_have_shape(items, SHAPE_INTEGER))
        return sort_by_keys(items, items, block);
    /* Fixnums are in the order of their words, so the copy itself is sorted. */
    long *spare = scratch_bytes((size_t)(count / 2 + 1) * sizeof *spare);
    merge_sort(&(struct ordering){.block = NO_BLOCK}, (long *)array_of(items)->items, count, spare);
    return items;
}

static value array_sort(value self, int argc, const value *argv)
{
    return array_sorted(self, current_block());
}

static value array_sort_in_place(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    array_replace(self, array_sorted(self, current_block()));
    return self;
}

static value array_sort_by_in_place(value self, int argc, const value *argv)
{
    if (!block_given())
        return array_enumerator(self);
    object_check_frozen(self);
    if (array_length(self) < 2)
        return self;
    value items = array_new(array_length(self));
    value keys = array_new(array_length(self));
    for (long i = 0; i < array_length(self); i++) {
        array_push(items, array_at(self, i));
        array_push(keys, yield_value(array_at(self, i)));
    }
    array_replace(self, array_sorted_by_keys(items, keys));
    return self;
}

/* `sign` is -1 for the least and 1 for the greatest. */
static inline __attribute__((always_inline)) value extreme(value array, int sign)
{
    value block = current_block();
    value best = array_at(array, 0);
    long i = 1;
    for (; block == NO_BLOCK && i < array_length(array) && is_fixnum(array_items(array)[i] & best); i++) {
        long item = (long)array_items(array)[i];
        if (UNLIKELY(sign < 0 ? item < (long)best : item > (long)best))
            best = (value)item;
    }
    for (; i < array_length(array); i++) {
        value item = array_items(array)[i];
        if (block == NO_BLOCK && is_float(item) && is_float(best)) {
            double held = float_value(best);
            if (__builtin_isnan(held) || float_value(item) * sign > held * sign)
                best = item;
        } else if (compare(item, best, block) * sign > 0) {
            best = item;
        }
    }
    return best;
}

static value best_first(value candidates, long count, int sign)
{
    value sorted = array_sorted(candidates, current_block());
    long length = array_length(sorted);
    value best = array_new(smaller_of(count, length));
    for (long i = 0; i < count && i < length; i++)
        array_push(best, array_at(sorted, sign < 0 ? i : length - 1 - i));
    return best;
}

/* Keeps a short list of candidates, so that few of many take about one comparison for each item. */
static value extremes(value array, int argc, const value *argv, int sign)
{
    if (is_nil(argv[0]))
        return sign < 0 ? extreme(array, -1) : extreme(array, 1);
    long count = convert_to_long(argv[0]);
    if (count < 0)
        error_raise(error_argument, "negative size (%ld)", count);
    value candidates = array_new(0);
    value worst_kept = VALUE_UNDEFINED;
    for (long i = 0; count > 0 && i < array_length(array); i++) {
        value item = array_items(array)[i];
        if (is_undefined(worst_kept) || compare(item, worst_kept, current_block()) * sign > 0)
            array_push(candidates, item);
        if (array_length(candidates) / 2 > count) {
            candidates = best_first(candidates, count, sign);
            worst_kept = array_at(candidates, count - 1);
        }
    }
    return best_first(candidates, count, sign);
}

static value array_min(value self, int argc, const value *argv)
{
    return argc == 0 ? extreme(self, -1) : extremes(self, argc, argv, -1);
}

static value array_max(value self, int argc, const value *argv)
{
    return argc == 0 ? extreme(self, 1) : extremes(self, argc, argv, 1);
}

static value array_minmax(value self, int argc, const value *argv)
{
    if (block_given())
        return call_super(forwarded_arguments(0, NULL));
    value least = extreme(self, -1);
    value greatest = extreme(self, 1);
    return ARRAY(least, greatest);
}

static const struct builtin methods[] = {
    {"sort", array_sort, 0, 0, 0},
    {"sort!", array_sort_in_place, 0, 0, 0},
    {"sort_by!", array_sort_by_in_place, 0, 0, 0},
    {"min", array_min, 0, 1, 0},
    {"max", array_max, 0, 1, 0},
    {"minmax", array_minmax, 0, 0, 0},
    {0},
};

void array_order_define(void)
{
    define_methods(class_array, methods);
}
