/* Compiled functions, and the tables that lead from one back to the interpreter. A compiled function is the machine
 * code for one entry point of a bytecode body, with whatever is inlined in it.
 *
 * - Its root frame is that body's frame. An inlined call's depth is its distance from the root.
 * - A slot is a bytecode register, numbered from the root frame's first, so inlined calls have higher slots.
 * - Like an inline cache, it keeps no object alive. Each cell that it names is either reached from a name that it
 *   depends on, or used only behind a guard that a live object of the cell's class has passed.
 * - Once invalidated it is never entered again. But calls may still return to it, so its memory is freed only with its
 *   bytecode body. */
#ifndef PRONG_VM_JIT_COMPILED_H
#define PRONG_VM_JIT_COMPILED_H

#include "vm/base/statistics.h"
#include "vm/jit/profile.h"

enum exit_reason {
#define DECLARE_REASON(unused, name) EXIT_##name,
    JIT_EXIT_REASONS(DECLARE_REASON, )
#undef DECLARE_REASON
};

/* What it takes to build the interpreter's frame for an inlined call. The root has one too, for its `code`. */
struct frame_layout {
    struct code *code;
    struct method *method;
    struct environment *environment; /* Its outer environment, where `outer_depth` is NO_DEPTH. */
    struct code *caller_block;       /* The literal block of the call that made it. */
    value block;                     /* Its block, where `block_depth` is NO_DEPTH. */
    uint32_t caller_offset;          /* Just past that call. */
    uint16_t caller;                 /* An index among the compiled function's frames. */
    uint16_t base;                   /* Its first slot. */
    int8_t depth;
    int8_t outer_depth; /* Of the frame that is its outer environment. */
    int8_t block_depth; /* Of the frame that owns its block. */
    uint8_t flags;
};

enum {
    NO_DEPTH = -1,
    /* A location says where a value is. One below this is a machine register, numbered as the back end likes. From
     * here on they are the words of the native stack to which values are spilled. A set of registers fits 64 bits. */
    FIRST_SPILL = 64,
    NO_LOCATION = UINT16_MAX,
};

/* Where to find the content of a slot that has not been written to the VM's stack. */
struct slot_source {
    uint32_t slot : 12;
    uint32_t kind : 3;
    uint32_t index : 17;
};

enum source_kind {
    SOURCE_TAGGED,   /* The index is the location of a value. */
    SOURCE_UNBOXED,  /* The index is the location of a double. */
    SOURCE_CONSTANT, /* The index is among the compiled function's constants. */
    SOURCE_HANDLE,   /* The content is a literal block's handle, and the index is the depth of the block's owner. */
    SOURCE_SHAPE,    /* No content. The code after a poll assumes that the slot's kind is still this constant. */
};

enum point_kind {
    POINT_EXIT, /* A side exit. */
    POINT_POLL,
    POINT_ALLOCATION,
    POINT_BOXING, /* It has no sources, and so cannot build its frames. */
    /* These may be returned to after an invalidation, which therefore patches them. */
    POINT_LEAF,
    POINT_CALL,
};

/* A deoptimization point: a place where machine code calls out, and the interpreter's state there. */
struct deopt_point {
    uint64_t backend_data; /* For the back end, to find the registers and the spilled values. */
    uint32_t position;     /* In the machine code, of the place to which the call returns. */
    uint32_t offset;       /* In the bytecode, of the instruction. */
    uint32_t first_source;
    uint32_t native_method; /* The builtin that a leaf call runs without a frame, compressed; or 0. */
    uint16_t source_count;
    uint16_t frame; /* The innermost one's index. */
    uint8_t reason;
    uint8_t built_depth; /* Frames down to this depth are in memory already. */
    uint8_t exits;       /* How often it has been taken. */
    uint8_t kind : 3;
    bool is_at_entry : 1; /* A poll that comes before the instruction, and not as part of it. */
    bool has_result : 1;
    bool has_native_frame : 1;
};

/* An assumption that has no guard. Whatever breaks it invalidates the compiled function. */
struct dependency {
    struct list_node node;
    struct compiled_function *compiled;
    uint32_t shape; /* One that is guarded for, or in whose class a method was looked up. */
};

struct compiled_function {
    struct compiled_function *next; /* Of the same bytecode body. */
    struct code *code;
    uint8_t *start;
    uint32_t size;
    struct entry_point *entry;
    uint32_t stack_size; /* For the back end: the bytes that it takes on the native stack. */
    uint32_t exits;
    bool is_valid;
    bool is_method_entry;       /* It starts at the first instruction, and calls enter it. */
    uint8_t frame_setup_length; /* The first bytes of such a one fill in the frame. The interpreter skips them. */
    uint32_t point_count;
    uint32_t frame_count;
    uint32_t dependency_count;
    struct deopt_point *points; /* Ascending by position. */
    struct slot_source *sources;
    struct frame_layout *frames;
    value *constants;
    struct dependency *dependencies;
};

/* recompile.c */
/* Counts a side exit, and invalidates the function once it has taken too many. */
void recompile_note_exit(struct compiled_function *compiled, struct deopt_point *point);
void recompile_invalidate(struct compiled_function *compiled);
/* Under stress, compiled code counts this down, and takes a side exit at zero. */
int32_t *recompile_stress_countdown(void);

/* dependency.c */
enum dependency_kind {
    DEPENDS_ON_METHOD,
    DEPENDS_ON_CONSTANT,
    DEPENDS_ON_SHAPE, /* That its number is not given to another shape. */
    DEPENDENCY_KINDS
};

/* The name for what has none: a class's ancestors among the methods, all class variables among the constants, and any
 * shape. */
value dependency_wildcard(void);
/* False when there is no memory for it. */
bool dependency_add(struct dependency *dependency, enum dependency_kind kind, value name);
/* Whether the constant has changed too often to be worth depending on. */
bool dependency_is_unsteady(value constant_name);
void dependency_remove_all(struct compiled_function *compiled);

/* region.c */
/* Gives the function its `start`, or returns false when the region is full. */
bool region_place(struct compiled_function *compiled);
void region_release(const struct compiled_function *compiled);
struct compiled_function *region_find(const void *address);
/* In order of address; NULL past the last. */
struct compiled_function *region_function_at(size_t index);
/* Makes part of the region either writable or executable. False when the system refuses. */
bool region_protect(const uint8_t *start, size_t size, bool writable);

/* perf_map.c */
void perf_map_start(void);
void perf_map_add(const struct compiled_function *compiled);

#endif
