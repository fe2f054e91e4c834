/* Finalizers, which run at a poll point once their object has died. */
#ifndef PRONG_VM_THREAD_FINALIZER_H
#define PRONG_VM_THREAD_FINALIZER_H

#include "vm/data/value.h"

void finalizers_initialize(void);

/* Once the object has died, `finalizer` is called with its id at a poll point; at the latest, at exit. */
void object_add_finalizer(value object, value finalizer);
void object_remove_finalizers(value object);
void object_copy_finalizers(value target, value source);

/* Runs the finalizers of the objects that have died. */
void object_run_finalizers(void);
/* The same, but what is left at the deadline waits for a later poll. */
void finalizers_run_until(uint64_t deadline);
void finalizers_run_at_exit(void);

/* Before forking: the finalizers defined so far will run at this process's exit, and not at a child's. */
void finalizers_mark_inherited(void);
/* After a fork whose child takes over the heap: they will not run at this process's exit either. */
void finalizers_bequeath(void);

/* Whether what was sealed is another process's to finalize. */
bool finalizers_are_inherited(void);

/* The calls of finalizer_queue_call are made at poll points too. C code that never polls calls this now and then. */
void finalizers_keep_up(void);
bool finalizer_is_in_queued_call(void);

#endif
