/* Thread::Mutex, as a lock for builtins. Locking may let other threads run, and may raise. */
#ifndef PRONG_VM_THREAD_MUTEX_H
#define PRONG_VM_THREAD_MUTEX_H

#include "vm/data/value.h"

value mutex_new(void);
void mutex_lock(value mutex);
bool mutex_try_lock(value mutex);
void mutex_unlock(value mutex);
bool mutex_is_locked(value mutex);
bool mutex_is_owned(value mutex);

#endif
