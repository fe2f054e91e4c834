/* Bytes go through SipHash-1-3. Words do not: each step folds the two halves of a 128-bit product, whose factors hold
 * secrets. SipHash would make a Hash with Integer or Symbol keys much slower (see docs/performance.md), and CRuby does
 * not use it for those either. */
#include "vm/base/keyed_hash.h"
#include "vm/base/siphash.h"
#include <sys/random.h>

/* The two share nothing, so that the codes of words say nothing about the key of strings. */
static struct {
    uint64_t for_bytes[2];
    uint64_t for_words[3];
} key;

void keyed_hash_choose_key(void)
{
    if (getrandom(&key, sizeof key, 0) != sizeof key)
        vm_panic("getrandom: %m");
}

static inline uint64_t fold(uint64_t left, uint64_t right)
{
    unsigned __int128 product = (unsigned __int128)left * right;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t keyed_hash_combine(uint64_t first, uint64_t second)
{
    const uint64_t *secrets = key.for_words;
    /* An odd constant with evenly mixed bits, 2^64 over the golden ratio, spreads whatever the secrets gave. */
    return fold(fold(first ^ secrets[0], second ^ secrets[1]) ^ secrets[2], 0x9e3779b97f4a7c15);
}

uint64_t keyed_hash_word(uint64_t word)
{
    return keyed_hash_combine(word, 0);
}

uint64_t keyed_hash_bytes(const void *bytes, size_t length)
{
    return siphash13(bytes, length, key.for_bytes);
}
