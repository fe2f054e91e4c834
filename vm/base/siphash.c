/* SipHash-1-3, from Aumasson and Bernstein's "SipHash: a fast short-input PRF": one round for each word of the message,
 * and three to finish. OpenSSL has it too, but only behind a context that takes longer to set up than a key to hash. */
#include "vm/base/siphash.h"

struct sip_state {
    uint64_t v0, v1, v2, v3;
};

/* Little-endian, as the algorithm requires and as every supported processor is. */
static inline uint64_t load(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

static inline uint64_t rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static inline void sip_round(struct sip_state *state)
{
    state->v0 += state->v1;
    state->v2 += state->v3;
    state->v1 = rotate(state->v1, 13) ^ state->v0;
    state->v3 = rotate(state->v3, 16) ^ state->v2;
    state->v0 = rotate(state->v0, 32) + state->v3;
    state->v2 += state->v1;
    state->v1 = rotate(state->v1, 17) ^ state->v2;
    state->v3 = rotate(state->v3, 21) ^ state->v0;
    state->v2 = rotate(state->v2, 32);
}

static inline void absorb(struct sip_state *state, uint64_t word)
{
    state->v3 ^= word;
    sip_round(state);
    state->v0 ^= word;
}

/* The bytes after the last whole word. Loads that overlap spare a loop over them. */
static inline uint64_t load_tail(const uint8_t *bytes, size_t length)
{
    if (length >= 8)
        return load(bytes + length - 8, 8) >> 8 >> (56 - length % 8 * 8);
    if (length >= 4)
        return load(bytes, 4) | load(bytes + length - 4, 4) << (length - 4) * 8;
    if (length == 0)
        return 0;
    return bytes[0] | (uint64_t)bytes[length / 2] << length / 2 * 8 | (uint64_t)bytes[length - 1] << (length - 1) * 8;
}

uint64_t siphash13(const void *data, size_t length, const uint64_t key[2])
{
    const uint8_t *bytes = data;
    /* The constants spell "somepseudorandomlygeneratedbytes". */
    struct sip_state state = {key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d, key[0] ^ 0x6c7967656e657261,
                              key[1] ^ 0x7465646279746573};
    for (size_t offset = 0; offset + 8 <= length; offset += 8)
        absorb(&state, load(bytes + offset, 8));
    absorb(&state, (uint64_t)length << 56 | load_tail(bytes, length));
    state.v2 ^= 0xff;
    sip_round(&state);
    sip_round(&state);
    sip_round(&state);
    return state.v0 ^ state.v1 ^ state.v2 ^ state.v3;
}
