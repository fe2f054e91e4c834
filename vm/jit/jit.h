/* The JIT, as the rest of the VM sees it. docs/jit.md explains it. Everything here needs the GVL.
 *
 * - Across a call that can run Ruby code, compiled code keeps its whole state in the VM's frames, as the interpreter
 *   does. So unwinding, bindings and backtraces need to know nothing of it.
 * - Across a leaf call it does not. Whatever looks at the frames from C calls frames_settle first. */
#ifndef PRONG_VM_JIT_JIT_H
#define PRONG_VM_JIT_JIT_H

#include "vm/interp/frame.h"

enum jit_mode {
    JIT_ON,
    JIT_OFF,
    JIT_STRESS, /* For tests: compiles at the first call, and exits for no reason. */
};

/* How a code is run. These are kept apart from the codes, so that counting unshares few pages. */
struct heat {
    const void *entry; /* For calls from compiled code. */
    int32_t countdown; /* Until the code is warm. */
    bool is_compiled;
    bool is_exposed; /* A Binding can reach its locals. */
    union {
        struct jit_record *record;
        struct heat *next_free;
    };
};

enum {
    JIT_CALL_WEIGHT = 16, /* What a call takes off a countdown. A turn of a loop takes 1. */
    /* The bytes at a compiled entry that fill in the frame, which the interpreter's calls skip. */
    JIT_FRAME_SETUP_LENGTH = 40,
};

void jit_configure(enum jit_mode mode, bool writes_perf_map);
struct heat *jit_heat_new(void);
void jit_release_code(struct code *code);
/* Gives back the compiler's working memory. */
void jit_trim(void);

/* Runs machine code in the current frame. Returns the frame's result, having popped it, or undefined when the
 * interpreter must go on with the current frame, which may be a deeper one. */
extern value (*jit_run)(struct frame *frame, const void *entry);
/* Of a frame that is about to start, and whose code is warm but not compiled: may start to profile it. */
const void *jit_warm(struct frame *frame);
/* Called before each instruction of a profiled frame. Returns machine code to go on with, or NULL. */
const void *jit_observe(struct frame *frame, const uint16_t *pc);

/* The machine code for a frame that is about to start, or NULL. */
static inline const void *jit_entry(struct frame *frame)
{
    struct heat *heat = frame->environment.code->heat;
    if (heat->is_compiled)
        return (const char *)heat->entry + JIT_FRAME_SETUP_LENGTH;
    if (heat->countdown <= 0)
        return jit_warm(frame);
    heat->countdown -= JIT_CALL_WEIGHT;
    return NULL;
}

/* What compiled code may have assumed. Call these after the change. */
void jit_note_method(struct module *module, value name);
void jit_note_ancestors(struct module *module);
void jit_note_constant(value name);
void jit_note_class_variables(void);
/* Their numbers are about to be used again. */
void jit_note_dead_shapes(void);
/* The locals of this environment and of those around it can now be reached by name. */
void jit_note_binding(const struct environment *environment);
void jit_discard_all(void);
/* While it is suspended nothing compiled runs, so every allocation has its frames. */
void jit_suspend(bool suspended);
/* In a forked child. */
void jit_note_fork(void);

#endif
