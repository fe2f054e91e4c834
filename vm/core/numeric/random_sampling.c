/* Uniform numbers from a source of random bits. Words are used in CRuby's order, so a seed gives the same numbers. */
#include <errno.h>

#include "vm/core/numeric/numeric.h"
#include "vm/core/numeric/random.h"

struct source {
    struct twister *twister; /* NULL when the bits come from the object's `bytes`. */
    value object;
};

static struct source source_of(value generator)
{
    struct twister *twister = random_twister(generator);
    if (!twister && !responds_to(generator, SYM("bytes"), true))
        twister = random_twister(VALUE_NIL);
    return (struct source){twister, generator};
}

static uint32_t next_word(struct source source)
{
    if (LIKELY(source.twister))
        return twister_next(source.twister);
    uint32_t word;
    value bytes = convert_to_string(CALL(source.object, "bytes", fixnum(sizeof word)));
    if (string_length(bytes) != sizeof word)
        error_raise(error_range, "random data too %s", string_length(bytes) < (long)sizeof word ? "short" : "long");
    memcpy(&word, string_bytes(bytes), sizeof word);
    return word;
}

/* From 0 up to but excluding 1. */
static double draw_fraction(struct source source)
{
    uint64_t high = next_word(source) >> 5;
    return (double)(high << 26 | next_word(source) >> 6) * 0x1p-53;
}

static double draw_fraction_including_one(struct source source)
{
    uint64_t high = next_word(source);
    unsigned __int128 bits = high << 32 | next_word(source);
    return (double)(uint64_t)(bits * ((1UL << 53) | 1) >> 64) * 0x1p-53;
}

/* Draws as many bits as the maximum has, from the top down, and starts again as soon as it is exceeded. */
static uint64_t draw_up_to(struct source source, uint64_t maximum)
{
    if (maximum == 0)
        return 0;
    uint64_t mask = UINT64_MAX >> __builtin_clzl(maximum);
    for (;;) {
        uint64_t number = mask >> 32 ? ((uint64_t)next_word(source) << 32) & mask : 0;
        if (number > maximum)
            continue;
        number |= next_word(source) & mask;
        if (number <= maximum)
            return number;
    }
}

static bool try_draw_words(struct source source, value maximum, uint32_t *words, long count)
{
    bool on_boundary = true;
    for (long index = count - 1; index >= 0; index--) {
        uint32_t bound = integer_word(maximum, index);
        words[index] = next_word(source) & (index == count - 1 ? UINT32_MAX >> __builtin_clz(bound) : UINT32_MAX);
        if (on_boundary && words[index] > bound)
            return false;
        on_boundary = on_boundary && words[index] == bound;
    }
    return true;
}

/* nil for a negative maximum. */
static value draw_integer(struct source source, value maximum)
{
    if (integer_sign(maximum) < 0)
        return VALUE_NIL;
    if (is_fixnum(maximum))
        return fixnum((long)draw_up_to(source, fixnum_value(maximum)));
    long count = (integer_magnitude_bits(maximum) + 31) / 32;
    uint32_t *words = scratch_bytes(count * sizeof *words);
    while (!try_draw_words(source, maximum, words, count))
        continue;
    return integer_from_words(words, count, false);
}

static _Noreturn void raise_unbounded(void)
{
    error_raise_errno(EDOM, NULL);
}

static _Noreturn void raise_invalid(value limit)
{
    error_raise(error_argument, "invalid argument - %V", limit);
}

static double finite_double(value number)
{
    double real = convert_to_double(number);
    if (!isfinite(real))
        raise_unbounded();
    return real;
}

static value draw_real_in_range(struct source source, const struct range *range, value width)
{
    double span = convert_to_double(width);
    bool exclusive = is_truthy(range->exclusive);
    if (isnan(span))
        raise_unbounded();
    if (isinf(span)) {
        double low = finite_double(range->begin) / 2;
        double high = finite_double(range->end) / 2;
        double fraction = exclusive ? draw_fraction(source) : draw_fraction_including_one(source);
        return span < 0 ? VALUE_NIL : float_new((fraction - 0.5) * (high - low) * 2 + (high + low));
    }
    if (span < 0 || (span == 0 && exclusive))
        return VALUE_NIL;
    double offset = span == 0 ? 0 : span * (exclusive ? draw_fraction(source) : draw_fraction_including_one(source));
    return CALL(range->begin, "+", float_new(offset));
}

/* nil for an empty range. */
static value draw_in_range(struct source source, value limit)
{
    const struct range *range = range_of(limit);
    if (is_nil(range->begin) || is_nil(range->end))
        raise_unbounded();
    value width = call_if_responds(range->end, SYM("-"), ARGUMENTS(range->begin));
    if (is_undefined(width))
        raise_invalid(limit);
    value count = is_float(width) ? VALUE_NIL : try_convert_to_integer(width);
    if (is_nil(count))
        return draw_real_in_range(source, range, width);
    value offset = draw_integer(source, is_truthy(range->exclusive) ? integer_subtract(count, fixnum(1)) : count);
    if (is_nil(offset))
        return VALUE_NIL;
    return is_integer(range->begin) ? integer_add(range->begin, offset) : CALL(range->begin, "+", offset);
}

/* nil when the limit admits no number. */
static value draw(struct source source, value limit)
{
    if (is_nil(limit))
        return VALUE_NIL;
    if (is_range(limit))
        return draw_in_range(source, limit);
    if (!is_float(limit))
        return draw_integer(source, integer_subtract(convert_to_integer(limit), fixnum(1)));
    double maximum = finite_double(limit);
    return maximum < 0 ? VALUE_NIL : float_new((maximum == 0 ? 1 : maximum) * draw_fraction(source));
}

uint64_t random_below(value generator, uint64_t limit)
{
    if (limit <= 1)
        return 0;
    struct twister *twister = random_twister(generator);
    if (twister)
        return draw_up_to((struct source){twister, generator}, limit - 1);
    long number = convert_to_long(
        convert_to_integer(call_public(generator, SYM("rand"), ARGUMENTS(integer_from_unsigned(limit)))));
    if (number < 0 || (uint64_t)number >= limit)
        error_raise(error_range, "random number too %s %ld", number < 0 ? "small" : "big", number);
    return number;
}

static value random_rand(value self, int argc, const value *argv)
{
    if (argc == 0)
        return float_new(draw_fraction(source_of(self)));
    value number = draw(source_of(self), argv[0]);
    if (is_nil(number))
        raise_invalid(argv[0]);
    return number;
}

static value formatter_random_number(value self, int argc, const value *argv)
{
    value limit = argc > 0 ? argv[0] : VALUE_NIL;
    if (!is_nil(limit) && !is_range(limit) && !responds_to(limit, SYM("to_int"), true))
        raise_invalid(limit);
    value number = draw(source_of(self), limit);
    return is_nil(number) ? float_new(draw_fraction(source_of(self))) : number;
}

static value kernel_rand(value self, int argc, const value *argv)
{
    struct source source = source_of(VALUE_NIL);
    if (argc > 0 && is_range(argv[0]))
        return draw_in_range(source, argv[0]);
    value limit = argc > 0 && is_truthy(argv[0]) ? integer_absolute(convert_to_integer(argv[0])) : fixnum(0);
    return limit == fixnum(0) ? float_new(draw_fraction(source)) : draw(source, limit);
}

static const struct builtin methods[] = {{"rand", random_rand, 0, 1, 0}, {0}};
static const struct builtin functions[] = {{"rand", kernel_rand, 0, 1, 0}, {0}};

static const struct builtin formatter_methods[] = {
    {"random_number", formatter_random_number, 0, 1, 0},
    {"rand", formatter_random_number, 0, 1, 0},
    {0},
};

void random_sampling_initialize(value random_class, value formatter)
{
    define_methods(random_class, methods);
    define_singleton_methods(random_class, methods);
    define_methods(formatter, formatter_methods);
    define_module_functions(module_kernel, functions);
}
