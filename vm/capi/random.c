/* Random numbers, from the default generator, a Random, or any object that has the method in question. */
#include "vm/core/numeric/random.h"

#include "vm/capi/internal.h"
#include "vm/core/numeric/numeric.h"

CAPI value rb_random_bytes(value generator, long count)
{
    if (random_twister(generator))
        return BUILTIN(generator, "bytes", integer_from_long(count));
    return call_public(generator, SYM("bytes"), ARGUMENTS(integer_from_long(count)));
}

CAPI unsigned rb_random_int32(value generator)
{
    struct twister *twister = random_twister(generator);
    if (twister)
        return twister_next(twister);
    uint32_t word;
    value bytes = string_argument(rb_random_bytes(generator, sizeof word));
    if (string_length(bytes) != sizeof word)
        error_raise(error_range, "random data too %s", string_length(bytes) < (long)sizeof word ? "short" : "long");
    memcpy(&word, string_bytes(bytes), sizeof word);
    return word;
}

CAPI double rb_int_pair_to_real(uint32_t high, uint32_t low, int excludes_one)
{
    if (excludes_one)
        return (double)((uint64_t)(high >> 5) << 26 | low >> 6) * 0x1p-53;
    unsigned __int128 bits = (uint64_t)high << 32 | low;
    return (double)(uint64_t)(bits * ((1UL << 53) | 1) >> 64) * 0x1p-53;
}

CAPI double rb_random_real(value generator)
{
    if (random_twister(generator)) {
        uint32_t high = rb_random_int32(generator);
        return rb_int_pair_to_real(high, rb_random_int32(generator), true);
    }
    double real = convert_to_double(call_public(generator, SYM("rand"), ARGUMENTS()));
    if (real < 0 || real >= 1)
        error_raise(error_range, "random number too %s %f", real < 0 ? "small" : "big", real);
    return real;
}

CAPI unsigned long rb_random_ulong_limited(value generator, unsigned long maximum)
{
    if (maximum < ULONG_MAX)
        return random_below(generator, maximum + 1);
    unsigned long high = rb_random_int32(generator);
    return high << 32 | rb_random_int32(generator);
}

CAPI unsigned rb_genrand_int32(void)
{
    return rb_random_int32(VALUE_NIL);
}

CAPI double rb_genrand_real(void)
{
    return rb_random_real(VALUE_NIL);
}

CAPI unsigned long rb_genrand_ulong_limited(unsigned long maximum)
{
    return rb_random_ulong_limited(VALUE_NIL, maximum);
}

CAPI void rb_reset_random_seed(void)
{
    random_reseed_default();
}
