/* Array#shuffle and #sample. They draw numbers in CRuby's order, so that a seed gives the same result on both. */
#include "vm/core/array/internal.h"
#include "vm/core/numeric/numeric.h"
#include "vm/thread/long_loop.h"

/* Up to this many, a sample is drawn as ranks among the items not yet taken; beyond, by a partial shuffle. */
enum {
    LARGEST_RANKED_SAMPLE = 10
};

static value generator_option(int *argc, const value *argv)
{
    value generator;
    keywords_extract(keywords_take(argc, argv), 1, (value[]){SYM("random")}, &generator);
    if (is_nil(generator))
        CALL(generator, "rand");
    return is_undefined(generator) ? VALUE_NIL : generator;
}

static long draw(value generator, long limit)
{
    return limit <= 1 ? 0 : (long)random_below(generator, (uint64_t)limit);
}

static value shuffle(value self, int argc, const value *argv, bool is_private)
{
    value generator = generator_option(&argc, argv);
    arguments_check_count(argc, 0, 0);
    object_check_frozen(self);
    long length = array_length(self);
    for (long last = length - 1; last > 0; last--) {
        long chosen = draw(generator, last + 1);
        if (array_length(self) != length)
            error_raise(error_runtime, "modified during shuffle");
        value item = array_items(self)[chosen];
        array_store(self, chosen, array_items(self)[last]);
        array_store(self, last, item);
        long_loop_poll(is_private ? length : 0);
    }
    return self;
}

static value array_shuffle_in_place(value self, int argc, const value *argv)
{
    return shuffle(self, argc, argv, false);
}

static value array_shuffle(value self, int argc, const value *argv)
{
    return shuffle(array_from_values(array_length(self), array_items(self)), argc, argv, true);
}

static value sample_by_rank(value array, long count, value generator)
{
    long taken[LARGEST_RANKED_SAMPLE];
    long length = array_length(array);
    value result = array_new(count);
    for (long i = 0; i < count; i++) {
        long index = draw(generator, length - i);
        long place = 0;
        for (; place < i && index >= taken[place]; place++)
            index++;
        memmove(taken + place + 1, taken + place, (size_t)(i - place) * sizeof *taken);
        taken[place] = index;
        array_push(result, array_at(array, index));
    }
    return result;
}

static value position_now_at(value moved, long index)
{
    value position = hash_find(moved, fixnum(index));
    return is_undefined(position) ? fixnum(index) : position;
}

/* Only the positions that the shuffle moves are recorded, so the cost does not depend on the array's length. */
static value sample_by_shuffle(value array, long count, value generator)
{
    long length = array_length(array);
    value moved = hash_new(count);
    value result = array_new(count);
    for (long i = 0; i < count; i++) {
        long chosen = i + draw(generator, length - i);
        array_push(result, array_at(array, fixnum_value(position_now_at(moved, chosen))));
        hash_set(moved, fixnum(chosen), position_now_at(moved, i));
    }
    return result;
}

static value array_sample(value self, int argc, const value *argv)
{
    value generator = generator_option(&argc, argv);
    arguments_check_count(argc, 0, 1);
    if (argc == 0)
        return array_at(self, draw(generator, array_length(self)));
    long count = convert_to_long(argv[0]);
    if (count < 0)
        error_raise(error_argument, "negative sample number");
    count = smaller_of(count, array_length(self));
    if (count <= LARGEST_RANKED_SAMPLE)
        return sample_by_rank(self, count, generator);
    return sample_by_shuffle(self, count, generator);
}

static const struct builtin methods[] = {
    {"shuffle", array_shuffle, 0, 1, 0},
    {"shuffle!", array_shuffle_in_place, 0, 1, 0},
    {"sample", array_sample, 0, 2, 0},
    {0},
};

void array_random_define(void)
{
    define_methods(class_array, methods);
}
