#include "vm/core/numeric/twister.h"

/* The constants are those of the algorithm's definition. */

static uint32_t diffuse(uint32_t word, uint32_t multiplier)
{
    return (word ^ (word >> 30)) * multiplier;
}

void twister_seed_with_word(struct twister *twister, uint32_t word)
{
    uint32_t *state = twister->state;
    twister->unread = 0;
    state[0] = word;
    for (uint32_t index = 1; index < TWISTER_WORDS; index++)
        state[index] = diffuse(state[index - 1], 1812433253) + index;
}

static uint32_t advance(uint32_t *state, uint32_t index)
{
    if (index + 1 < TWISTER_WORDS)
        return index + 1;
    state[0] = state[index];
    return 1;
}

void twister_seed_with_key(struct twister *twister, const uint32_t *key, size_t length)
{
    uint32_t *state = twister->state;
    twister_seed_with_word(twister, 19650218);
    uint32_t index = 1;
    for (size_t step = 0; step < length || step < TWISTER_WORDS; step++) {
        uint32_t position = step % length;
        state[index] = (state[index] ^ diffuse(state[index - 1], 1664525)) + key[position] + position;
        index = advance(state, index);
    }
    for (int step = 1; step < TWISTER_WORDS; step++) {
        state[index] = (state[index] ^ diffuse(state[index - 1], 1566083941)) - index;
        index = advance(state, index);
    }
    state[0] = 0x80000000;
}

static void twist(uint32_t *state)
{
    uint32_t following = 1;
    uint32_t distant = 397;
    for (uint32_t index = 0; index < TWISTER_WORDS; index++) {
        uint32_t joined = (state[index] & 0x80000000) | (state[following] & 0x7fffffff);
        state[index] = state[distant] ^ (joined >> 1) ^ (-(joined & 1) & 0x9908b0df);
        following = following + 1 == TWISTER_WORDS ? 0 : following + 1;
        distant = distant + 1 == TWISTER_WORDS ? 0 : distant + 1;
    }
}

uint32_t twister_next(struct twister *twister)
{
    if (twister->unread == 0) {
        twist(twister->state);
        twister->unread = TWISTER_WORDS;
    }
    uint32_t word = twister->state[TWISTER_WORDS - twister->unread--];
    word ^= word >> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return word ^ (word >> 18);
}
