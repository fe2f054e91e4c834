/* Hash functions: each step folds the two halves of a 128-bit product, both of whose factors hold a secret. */
#include "vm/base/keyed_hash.h"
#include <sys/random.h>

static uint64_t secrets[4];

void keyed_hash_choose_key(void)
{
    if (getrandom(secrets, sizeof secrets, 0) != sizeof secrets)
        vm_panic("getrandom: %m");
}

static inline uint64_t fold(uint64_t left, uint64_t right)
{
    unsigned __int128 product = (unsigned __int128)left * right;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t load(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

uint64_t keyed_hash_combine(uint64_t first, uint64_t second)
{
    /* An odd constant with evenly mixed bits, 2^64 over the golden ratio, spreads whatever the secrets gave. */
    return fold(fold(first ^ secrets[0], second ^ secrets[1]) ^ secrets[2], 0x9e3779b97f4a7c15);
}

uint64_t keyed_hash_word(uint64_t word)
{
    return keyed_hash_combine(word, 0);
}

uint64_t keyed_hash_bytes(const void *data, size_t length)
{
    const uint8_t *bytes = data;
    uint64_t state = fold(secrets[3] ^ length, secrets[2] | 1);
    uint64_t first = 0;
    uint64_t last = 0;
    if (length >= 8) {
        const uint8_t *end = bytes + length;
        for (; end - bytes > 16; bytes += 16)
            state = fold(load(bytes, 8) ^ secrets[0], load(bytes + 8, 8) ^ state);
        first = load(length >= 16 ? end - 16 : bytes, 8);
        last = load(end - 8, 8);
    } else if (length >= 4) {
        first = load(bytes, 4);
        last = load(bytes + length - 4, 4);
    } else if (length > 0) {
        first = (uint64_t)bytes[0] << 16 | (uint64_t)bytes[length / 2] << 8 | bytes[length - 1];
    }
    return keyed_hash_combine(first, last ^ state);
}
