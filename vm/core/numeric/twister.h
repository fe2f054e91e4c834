/* The Mersenne Twister MT19937 of Matsumoto and Nishimura, seeded as CRuby seeds it. Not for secrets. */
#ifndef PRONG_VM_CORE_NUMERIC_TWISTER_H
#define PRONG_VM_CORE_NUMERIC_TWISTER_H

#include <stddef.h>
#include <stdint.h>

enum {
    TWISTER_WORDS = 624
};

struct twister {
    uint32_t state[TWISTER_WORDS];
    uint32_t unread; /* How many words at the end of the state have not been used. */
};

void twister_seed_with_word(struct twister *twister, uint32_t word);
void twister_seed_with_key(struct twister *twister, const uint32_t *key, size_t length);
uint32_t twister_next(struct twister *twister);

#endif
