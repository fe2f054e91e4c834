/* What the JIT keeps: profiles, compiled units, and the tables that lead from a unit back to the interpreter.
 *
 * Like an inline cache, a unit keeps nothing alive. Each cell that it names is either reached from a name that it
 * depends on, or used only behind a guard that some object of the cell's class has passed. An invalid unit never runs
 * again, but calls may still return to it, so its memory is freed only with its code. */
#ifndef PRONG_VM_JIT_UNIT_H
#define PRONG_VM_JIT_UNIT_H

#include "vm/base/statistics.h"
#include "vm/jit/jit.h"

/* Sets of what a value may be. */
enum {
    MAY_FIXNUM = 1 << 0,
    MAY_FLOAT = 1 << 1,
    MAY_NIL = 1 << 2,
    MAY_TRUE = 1 << 3,
    MAY_FALSE = 1 << 4,
    MAY_SYMBOL = 1 << 5,
    MAY_HEAP = 1 << 6, /* Other than a Float. */
    MAY_UNDEFINED = 1 << 7,
    MAY_BOOLEAN = MAY_TRUE | MAY_FALSE,
    MAY_FALSY = MAY_NIL | MAY_FALSE,
    MAY_ANYTHING = 0xff,
};

/* A receiver's kind is its shape, except that a big integer differs from a small one by this bit. */
enum {
    KIND_BIG = 1 << 30
};

uint8_t profile_types_of(value v);
uint32_t profile_kind_of(value v);

/* What was seen at one instruction. It takes one word for each 16-bit unit of the instruction. */
struct observation {
    uint8_t argument_types; /* Of a call's first argument, or of its block where that matters more. */
    uint8_t splat_length;   /* One more than it has always been, 0 at first, or UINT8_MAX. */
    uint8_t failures;       /* How badly speculating here has gone. */
    bool was_run : 1;
    bool is_megamorphic : 1;
    bool is_entry : 1;     /* It has an entry_point. */
    bool is_continued : 1; /* A unit ran out of room here. */
    bool needs_frames : 1; /* A leaf call did. */
    bool keeps_guards : 1; /* The loop that starts here cannot have its guards hoisted. */
    uint32_t kinds[];      /* Of its receivers, until a zero or the instruction's end. */
};

enum {
    FAILURES_TO_GIVE_UP = 2 /* From this many on, an instruction has a slow path in place of its exits. */
};

/* A place at which a code's machine code begins: its start, a loop, or where another unit ran out of room. */
struct entry_point {
    const uint8_t *start; /* NULL while there is no valid unit for it. */
    struct entry_point *next;
    struct loop_hint *hints; /* Of a compilation that has been postponed. */
    uint32_t offset;
    uint8_t passes;
    uint16_t visits;  /* Since it last had a unit. */
    uint8_t setbacks; /* Units that had to be given up. */
};

struct jit_record {
    struct entry_point method_entry; /* The others are listed after it. */
    struct observation *observations;
    struct unit *units;
    struct flow *flow; /* Of a long code. One allocation. */
};

/* These two make what is not there, and give NULL only when there is no memory for it. */
struct jit_record *profile_record(struct code *code);
struct entry_point *profile_entry_point(const struct code *code, uint32_t offset);
void profile_observe(struct observation *seen, const struct frame *frame, const uint16_t *pc);
unsigned profile_kind_count(const struct observation *seen, enum opcode opcode);

static inline struct observation *profile_at(const struct code *code, uint32_t offset)
{
    return code->heat->record->observations + offset;
}

enum exit_reason {
#define DECLARE_REASON(unused, name) EXIT_##name,
    JIT_EXIT_REASONS(DECLARE_REASON, )
#undef DECLARE_REASON
};

/* A frame that a unit may have to build: its root, or a call inlined in it. */
struct frame_layout {
    struct code *code;
    struct method *method;
    struct environment *environment; /* Its outer one, where that is on the heap. */
    struct code *caller_block;       /* The literal block of the call that made it. */
    value block;                     /* Where `block_depth` is NO_DEPTH. */
    uint32_t caller_offset;          /* Just past that call. */
    uint16_t caller;                 /* An index among the unit's frames. */
    uint16_t base;                   /* Its first slot. The root's registers are the slots from 0. */
    int8_t depth;
    int8_t outer_depth; /* Of the frame that is its outer environment. */
    int8_t block_depth; /* Of the frame that owns its block. */
    uint8_t flags;
};

enum {
    NO_DEPTH = -1,
    FIRST_SPILL = 32, /* A location is a machine register's number, or this and the index of a word of stack. */
};

/* Where the content of a slot is. */
struct slot_source {
    uint32_t slot : 12;
    uint32_t kind : 3;
    uint32_t index : 17;
};

enum source_kind {
    SOURCE_TAGGED,   /* The index is a location. */
    SOURCE_UNBOXED,  /* The same, of a double. */
    SOURCE_CONSTANT, /* The index is among the unit's constants. */
    SOURCE_HANDLE,   /* The index is the depth of the block's owner. */
    SOURCE_SHAPE,    /* No content: the slot's value is taken to keep the shape that is this constant. */
};

enum point_kind {
    POINT_EXIT,
    POINT_POLL,
    POINT_ALLOCATION,
    POINT_BOXING, /* It has no sources, and so cannot build its frames. */
    /* From here on, those that invalidation overwrites. */
    POINT_LEAF,
    POINT_CALL,
};

/* A return address in a unit, and the interpreter's state there. */
struct point {
    uint32_t position;
    uint32_t offset; /* Of the instruction. */
    uint32_t first_source;
    uint32_t saved_registers; /* Of a leaf call: those that it has pushed, by bit. */
    uint16_t source_count;
    uint16_t frame;
    uint8_t kind;
    uint8_t reason;
    uint8_t built_depth;      /* Frames down to this one are in memory. */
    uint8_t pushed_arguments; /* Of a leaf call. */
    uint8_t exits;
    bool is_at_entry : 1; /* Of a poll: it comes before the instruction. */
    bool has_result : 1;
    bool has_native_frame : 1;
    uint32_t native_method; /* Of a leaf call, compressed, or 0. */
};

struct dependency {
    struct list_node node;
    struct unit *unit;
    uint32_t shape; /* One that is guarded for, or in whose class a method was looked up. */
};

struct unit {
    struct unit *next; /* Of the same code. */
    struct code *code;
    uint8_t *start;
    uint32_t size;
    struct entry_point *entry;
    uint32_t stack_size; /* Below its return address. */
    uint32_t exits;
    bool is_valid;
    bool is_method_entry;
    uint32_t point_count;
    uint32_t frame_count;
    uint32_t dependency_count;
    struct point *points; /* Ascending by position. */
    struct slot_source *sources;
    struct frame_layout *frames;
    value *constants;
    struct dependency *dependencies;
};

/* control.c */
extern enum jit_mode jit_mode;
/* Under stress, compiled code counts this down, and exits at zero. */
extern int32_t jit_exit_countdown;
void control_note_exit(struct unit *unit, struct point *point);
void control_invalidate(struct unit *unit);
/* Takes the frame that compiled code has filled in for a code that is not compiled. */
value control_interpret_call(struct frame *frame);

/* dependency.c */
enum dependency_kind {
    DEPENDS_ON_METHOD,
    DEPENDS_ON_CONSTANT,
    DEPENDS_ON_SHAPE, /* That its number is not given to another. */
    DEPENDENCY_KINDS
};

/* What stands for a class's ancestors among the methods, for all class variables among the constants, and for
 * the name of a shape. */
value dependency_wildcard(void);
/* False when there is no memory for it. */
bool dependency_add(struct dependency *dependency, enum dependency_kind kind, value name);
/* Whether it has changed too often to be worth depending on. */
bool dependency_is_unsteady(value constant_name);
void dependencies_remove(struct unit *unit);

/* memory.c */
extern uint8_t jit_region[];
/* Gives the unit its `start`, or returns false when the region is full. */
bool memory_place_unit(struct unit *unit);
void memory_release_unit(const struct unit *unit);
struct unit *memory_find_unit(const void *address);
/* In order of address; NULL past the last. */
struct unit *memory_unit_at(size_t index);
/* Part of the region is either writable or executable. False when the system refuses. */
bool memory_protect(const uint8_t *start, size_t size, bool writable);

/* perf_map.c */
void perf_map_start(void);
void perf_map_add(const struct unit *unit);

/* exit.c: what the stubs call. `registers` is where they saved those, by number, below their return address. */
struct departure {
    uintptr_t stack_size; /* What to take off the native stack to leave the unit, or 0 to go on in it. */
    struct frame *root;
};

struct departure exit_take(uintptr_t result, uintptr_t unused, const uintptr_t *registers);
void *exit_allocate(size_t size, uintptr_t unused, const uintptr_t *registers);
value exit_box(uint64_t bits, uintptr_t unused, const uintptr_t *registers);

enum compilation {
    COMPILATION_FAILED,
    COMPILATION_POSTPONED, /* It has had its share of time for now. */
    COMPILATION_DONE,
};

/* compile.c: gives the entry its unit. `frame` is running the code. With `prunes`, code that has never run becomes an
 * exit. */
enum compilation compile_unit(const struct frame *frame, struct entry_point *entry, bool prunes);

/* translate/: makes the graph, and starts no pass after the deadline. */
enum compilation translate_unit(struct unit *unit, const struct frame *frame, bool prunes, uint64_t deadline);
void loops_forget_hints(struct entry_point *entry);

#endif
