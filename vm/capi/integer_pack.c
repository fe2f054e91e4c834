/* Integers as arrays of words, in any size and order, and the sizes of their magnitudes. */
#include "vm/capi/internal.h"

enum packing_flags {
    HIGH_WORD_FIRST = 0x01,
    LOW_WORD_FIRST = 0x02,
    HIGH_BYTE_FIRST = 0x10,
    LOW_BYTE_FIRST = 0x20,
    NATIVE_BYTE_ORDER = 0x40,
    TWOS_COMPLEMENT = 0x80,
    NEGATIVE = 0x200,
};

struct packing {
    size_t word_count;
    size_t word_size;
    size_t word_bits; /* Those above are unused. */
    int flags;
};

static struct packing checked_packing(size_t word_count, size_t word_size, size_t unused_bits, int flags)
{
    int word_order = flags & (HIGH_WORD_FIRST | LOW_WORD_FIRST);
    if (word_count > 1 && __builtin_popcount(word_order) != 1)
        error_raise(error_argument, "unexpected word order");
    if (__builtin_popcount(flags & (HIGH_BYTE_FIRST | LOW_BYTE_FIRST | NATIVE_BYTE_ORDER)) != 1)
        error_raise(error_argument, "unexpected byte order");
    if (word_size == 0)
        error_raise(error_argument, "invalid wordsize: 0");
    if (unused_bits / CHAR_BIT >= word_size)
        error_raise(error_argument, "too big nails: %zu", unused_bits);
    if (word_count > LONG_MAX / CHAR_BIT / word_size)
        error_raise(error_argument, "too big numwords * wordsize: %zu * %zu", word_count, word_size);
    if ((flags & NATIVE_BYTE_ORDER) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        flags |= HIGH_BYTE_FIRST;
    return (struct packing){word_count, word_size, word_size * CHAR_BIT - unused_bits, flags};
}

/* Where a byte is. Both indexes count from the least significant. */
static size_t byte_offset(struct packing packing, size_t word, size_t byte)
{
    word = packing.flags & HIGH_WORD_FIRST ? packing.word_count - 1 - word : word;
    return word * packing.word_size + (packing.flags & HIGH_BYTE_FIRST ? packing.word_size - 1 - byte : byte);
}

/* The bits of that byte of a word that are in use. */
static unsigned byte_mask(struct packing packing, size_t byte)
{
    long bits = (long)packing.word_bits - (long)byte * CHAR_BIT;
    return bits <= 0 ? 0 : (1U << smaller_of(bits, CHAR_BIT)) - 1;
}

/* Returns the sign, doubled if the number does not fit. */
CAPI int rb_integer_pack(value number, void *words, size_t word_count, size_t word_size, size_t unused_bits, int flags)
{
    struct packing packing = checked_packing(word_count, word_size, unused_bits, flags);
    value integer = convert_to_integer(number);
    int sign = integer_sign(integer);
    /* The two's complement of -n is n - 1 with its bits inverted. */
    bool inverts = sign < 0 && (flags & TWOS_COMPLEMENT);
    integer = inverts ? integer_add(integer, fixnum(1)) : integer;
    for (size_t word = 0; word < word_count; word++) {
        for (size_t byte = 0; byte < word_size; byte++) {
            long bit = (long)(word * packing.word_bits + byte * CHAR_BIT);
            uint64_t pair = integer_word(integer, bit / 32);
            if (bit % 32 > 32 - CHAR_BIT)
                pair |= (uint64_t)integer_word(integer, bit / 32 + 1) << 32;
            ((uint8_t *)words)[byte_offset(packing, word, byte)] =
                ((inverts ? ~pair : pair) >> bit % 32) & byte_mask(packing, byte);
        }
    }
    return (size_t)integer_magnitude_bits(integer) > word_count * packing.word_bits ? 2 * sign : sign;
}

CAPI value rb_integer_unpack(const void *words, size_t word_count, size_t word_size, size_t unused_bits, int flags)
{
    struct packing packing = checked_packing(word_count, word_size, unused_bits, flags);
    size_t width = word_count * packing.word_bits;
    size_t count = width / 32 + 2;
    uint32_t *magnitude = memset(scratch_bytes(count * sizeof *magnitude), 0, count * sizeof *magnitude);
    for (size_t word = 0; word < word_count; word++) {
        for (size_t byte = 0; byte * CHAR_BIT < packing.word_bits; byte++) {
            size_t bit = word * packing.word_bits + byte * CHAR_BIT;
            uint64_t bits = ((const uint8_t *)words)[byte_offset(packing, word, byte)] & byte_mask(packing, byte);
            magnitude[bit / 32] |= (uint32_t)(bits << bit % 32);
            magnitude[bit / 32 + 1] |= (uint32_t)(bits << bit % 32 >> 32);
        }
    }
    if (!(flags & TWOS_COMPLEMENT))
        return integer_from_words(magnitude, count, flags & NEGATIVE);
    value integer = integer_from_words(magnitude, count, false);
    bool is_negative = (flags & NEGATIVE) || (width > 0 && integer_bit(integer, width - 1));
    return is_negative ? integer_subtract(integer, integer_shift(fixnum(1), (long)width)) : integer;
}

CAPI void rb_big_pack(value number, unsigned long *words, long count)
{
    rb_integer_pack(number, words, (size_t)count, sizeof *words, 0,
                    LOW_WORD_FIRST | NATIVE_BYTE_ORDER | TWOS_COMPLEMENT);
}

CAPI value rb_big_unpack(const unsigned long *words, long count)
{
    return rb_integer_unpack(words, (size_t)count, sizeof *words, 0,
                             LOW_WORD_FIRST | NATIVE_BYTE_ORDER | TWOS_COMPLEMENT);
}

CAPI size_t rb_absint_numwords(value number, size_t word_bits, size_t *leading_zeros)
{
    if (word_bits == 0)
        return SIZE_MAX;
    size_t bits = (size_t)integer_magnitude_bits(convert_to_integer(number));
    size_t rest = bits % word_bits;
    if (leading_zeros)
        *leading_zeros = rest ? word_bits - rest : 0;
    return bits / word_bits + (rest != 0);
}

CAPI size_t rb_absint_size(value number, int *leading_zeros)
{
    size_t zeros;
    size_t size = rb_absint_numwords(number, CHAR_BIT, &zeros);
    if (leading_zeros)
        *leading_zeros = (int)zeros;
    return size;
}

CAPI int rb_absint_singlebit_p(value number)
{
    value magnitude = integer_absolute(convert_to_integer(number));
    return magnitude != fixnum(0) && integer_and(magnitude, integer_subtract(magnitude, fixnum(1))) == fixnum(0);
}
