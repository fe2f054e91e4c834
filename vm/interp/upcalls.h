/* The calls that the interpreter makes to the layers above it, which define them. */
#ifndef PRONG_VM_INTERP_UPCALLS_H
#define PRONG_VM_INTERP_UPCALLS_H

#include <stdatomic.h>

#include "vm/interp/code.h"

struct environment;
struct frame;

/* Polling */

/* Non-zero when the thread that holds the GVL should call thread_handle_poll. */
extern atomic_uint thread_poll_word;
void thread_handle_poll(void);
/* The same, but it puts everything off while a builtin runs that must appear atomic: see vm/thread/atomic.c. */
void thread_handle_poll_unless_atomic(void);

/* Lets other threads, signal handlers and finalizers run, and may raise. Long loops in C call it now and then. */
static inline void thread_poll(void)
{
    if (UNLIKELY(atomic_load_explicit(&thread_poll_word, memory_order_relaxed)))
        thread_handle_poll();
}

static inline void thread_poll_unless_atomic(void)
{
    if (UNLIKELY(atomic_load_explicit(&thread_poll_word, memory_order_relaxed)))
        thread_handle_poll_unless_atomic();
}

/* The JIT */

struct heat *jit_heat_new(void);
void jit_release_code(struct code *code);
/* For a frame that is about to start, whose bytecode has run often but is not compiled. The JIT may start to profile
 * it. Returns machine code to run, or NULL. */
const void *jit_warm(struct frame *frame);
/* Called before each instruction of a profiled frame. Returns machine code to go on with, or NULL. */
const void *jit_observe(struct frame *frame, const uint16_t *pc);
/* Runs machine code in the current frame. Returns the frame's result, having popped it, or undefined when the
 * interpreter must go on with the current frame, which may be a deeper one. */
extern value (*jit_run)(struct frame *frame, const void *entry);
/* Writes the frames that compiled code left out for a leaf call. If that call may still return, its machine code is
 * also discarded. Discarding allocates, so a caller that is about to raise NoMemoryError passes false. */
void frames_settle_deferred(bool may_return);
/* Call these after changing something that compiled code may have assumed. */
void jit_note_method(struct module *module, value name);
void jit_note_constant(value name);
void jit_note_dead_shapes(void);                              /* Their numbers are about to be used again. */
void jit_note_binding(const struct environment *environment); /* Its locals can now be reached by name. */
void jit_discard_all(void);

/* Core classes that the language's syntax uses */

enum regexp_options {
    REGEXP_IGNORE_CASE = 1,
    REGEXP_EXTENDED = 2,
    REGEXP_MULTILINE = 4,
    REGEXP_FIXED_ENCODING = 16,
    REGEXP_NO_ENCODING = 32,
};

/* A frozen Regexp, as for a literal. With REGEXP_FIXED_ENCODING the source has the wanted encoding. */
value regexp_new_literal(value source, int options);
/* The group's text or nil; `match` may be nil. -1 is the text before, -2 after, -3 the last group that matched. */
value match_group(value match, int group);
/* The number of the group that a name or a possibly negative Integer refers to; IndexError for an unknown name. */
int match_group_number(value match, value reference);
/* The string itself if it can join the results of other `inspect`s; else a copy with escapes in place of non-ASCII. */
value string_escape_foreign(value string);
void at_exit_register(value proc);

#endif
