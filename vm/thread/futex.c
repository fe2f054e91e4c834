/* Sleeping on a word. */
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "vm/base/clock.h"
#include "vm/thread/gvl.h"

void futex_wait(atomic_uint *word, unsigned expected, uint64_t deadline)
{
    struct timespec until = {(time_t)(deadline / NANOSECONDS_PER_SECOND), (long)(deadline % NANOSECONDS_PER_SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == NO_DEADLINE ? NULL : &until, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

void futex_wake(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}
