/* From compiled code back to the interpreter's state: at an exit, at a poll, in a leaf call that needs its frames,
 * and on returning to a unit that has been invalidated. */
#include "vm/data/number.h"
#include "vm/interp/execution.h"
#include "vm/jit/x86/assembler.h"

/* A unit, stopped at a point. */
struct stop {
    struct unit *unit;
    struct point *point;
    struct frame *root;
    const uintptr_t *registers; /* By number. */
    const uintptr_t *spills;
};

static struct stop find_stop(const uintptr_t *return_slot)
{
    const uint8_t *address = (const uint8_t *)*return_slot;
    struct unit *unit = memory_find_unit(address - 1);
    /* In an invalid unit, only the calls that were written over its return addresses run. */
    uint32_t position = (uint32_t)(address - unit->start) - (unit->is_valid ? 0 : CALL_LENGTH);
    struct point *point = unit->points;
    for (uint32_t count = unit->point_count; count > 1; count -= count / 2)
        point += point[count / 2].position <= position ? count / 2 : 0;
    if (point->position != position)
        vm_panic("compiled code at %p has no description", (const void *)address);
    const uintptr_t *spills = return_slot + 1 + point->pushed_arguments + __builtin_popcount(point->saved_registers);
    return (struct stop){unit, point, current_frame + point->built_depth, return_slot - STUB_FRAME_WORDS, spills};
}

static value read_source(const struct stop *stop, struct slot_source source)
{
    if (source.kind == SOURCE_CONSTANT || source.kind == SOURCE_SHAPE)
        return stop->unit->constants[source.index];
    if (source.kind == SOURCE_HANDLE)
        return block_handle_of(stop->root - source.index);
    value word = source.index < FIRST_SPILL ? stop->registers[source.index] : stop->spills[source.index - FIRST_SPILL];
    double number;
    memcpy(&number, &word, sizeof number);
    return source.kind == SOURCE_UNBOXED ? float_new(number) : word;
}

static void build_frame(const struct stop *stop, const struct frame_layout *layout)
{
    struct frame *frame = stop->root - layout->depth;
    struct frame *caller = frame + 1;
    frame->environment = (struct environment){
        .header = {.shape = layout->code->register_count, .extra = layout->flags},
        .locals = stop->root->environment.locals + layout->base,
        .code = layout->code,
        .outer = layout->outer_depth == NO_DEPTH ? layout->environment : &stop->root[-layout->outer_depth].environment,
        .method = layout->method,
        .block = layout->block_depth == NO_DEPTH ? layout->block : block_handle_of(stop->root - layout->block_depth),
    };
    caller->pc = stop->unit->frames[layout->caller].code->instructions + layout->caller_offset;
    if (layout->caller_block) {
        caller->block_code = layout->caller_block;
        caller->block_proc = VALUE_FALSE;
    }
}

/* Makes the innermost frame the current one, at the start of its instruction. */
static void restore(const struct stop *stop)
{
    const struct point *point = stop->point;
    const struct slot_source *sources = stop->unit->sources + point->first_source;
    value contents[point->source_count + 1];
    /* Boxing may collect, and the frames are not whole yet. There is no way on if it finds no memory. */
    static const uintptr_t nowhere[2];
    frames_deferred = nowhere + 1;
    for (unsigned i = 0; i < point->source_count; i++) {
        /* Copies of one Float stay one object. */
        unsigned first = sources[i].kind == SOURCE_UNBOXED ? 0 : i;
        while (sources[first].kind != sources[i].kind || sources[first].index != sources[i].index)
            first++;
        contents[i] = first < i ? contents[first] : read_source(stop, sources[i]);
    }
    frames_deferred = NULL;
    for (unsigned i = 0; i < point->source_count; i++) {
        if (sources[i].kind != SOURCE_SHAPE)
            stop->root->environment.locals[sources[i].slot] = contents[i];
    }

    const struct frame_layout *innermost = &stop->unit->frames[point->frame];
    for (const struct frame_layout *layout = innermost; layout->depth > point->built_depth;
         layout = &stop->unit->frames[layout->caller])
        build_frame(stop, layout);
    current_frame = stop->root - innermost->depth;
    current_frame->pc = innermost->code->instructions + point->offset;
}

static void step_past_instruction(void)
{
    current_frame->pc += instruction_length(*current_frame->pc);
}

/* Returns whether the unit can go on as if nothing had happened. */
static bool take_poll(const struct stop *stop)
{
    struct frame *frame = current_frame;
    const uint16_t *pc = frame->pc;
    const value *slots = stop->root->environment.locals;
    size_t count = (size_t)(frame_top(frame) - slots);
    value before[count];
    memcpy(before, slots, sizeof before);
    if (!stop->point->is_at_entry)
        step_past_instruction();
    thread_handle_poll_unless_atomic();
    frame->pc = pc;
    if (!stop->unit->is_valid || memcmp(before, slots, sizeof before) != 0)
        return false;
    const struct slot_source *sources = stop->unit->sources + stop->point->first_source;
    for (unsigned i = 0; i < stop->point->source_count; i++) {
        if (sources[i].kind == SOURCE_SHAPE &&
            fixnum(profile_kind_of(slots[sources[i].slot])) != read_source(stop, sources[i]))
            return false;
    }
    current_frame = stop->root - stop->point->built_depth;
    return true;
}

static void finish_call(struct stop *stop, value result)
{
    const struct point *point = stop->point;
    current_frame += point->has_native_frame || point->native_method;
    stop->root = current_frame + stop->unit->frames[point->frame].depth;
    if (point->has_result)
        current_frame->environment.locals[current_frame->pc[-1]] = result;
    vm_statistics->counters.jit_exits_invalidated++;
}

struct departure exit_take(uintptr_t result, uintptr_t unused, const uintptr_t *registers)
{
    struct stop stop = find_stop(registers + STUB_FRAME_WORDS);
    if (stop.point->kind >= POINT_LEAF) {
        finish_call(&stop, result);
    } else {
        restore(&stop);
        if (stop.point->kind == POINT_POLL && take_poll(&stop))
            return (struct departure){0};
        control_note_exit(stop.unit, stop.point);
    }
    for (struct frame *frame = current_frame; frame <= stop.root; frame++)
        frame->environment.header.extra |= FRAME_PROFILED;
    return (struct departure){(uintptr_t)stop.spills - (uintptr_t)registers + stop.unit->stack_size, stop.root};
}

void *exit_allocate(size_t size, uintptr_t unused, const uintptr_t *registers)
{
    frames_deferred = registers + STUB_FRAME_WORDS + 1;
    void *cell = gc_allocate_slowly(GC_SPACE_TRACED, size);
    frames_deferred = NULL;
    return cell;
}

value exit_box(uint64_t bits, uintptr_t unused, const uintptr_t *registers)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    frames_deferred = registers + STUB_FRAME_WORDS + 1;
    value boxed = float_new(number);
    frames_deferred = NULL;
    return boxed;
}

void frames_settle_deferred(bool may_return)
{
    const uintptr_t *stack = frames_deferred;
    struct stop stop = stack[-1] ? find_stop(stack - 1) : (struct stop){0};
    if (!stop.point || stop.point->kind == POINT_BOXING)
        vm_panic("out of memory");
    uintptr_t registers[FIRST_SPILL];
    if (stop.point->kind == POINT_LEAF) {
        const uintptr_t *saved = stack + stop.point->pushed_arguments;
        for (uint32_t set = stop.point->saved_registers; set; set &= set - 1)
            registers[__builtin_ctz(set)] = *saved++;
        stop.registers = registers;
    }
    restore(&stop);
    step_past_instruction();
    if (may_return)
        control_note_exit(stop.unit, stop.point);
    if (stop.point->native_method) {
        struct frame *frame = frame_push(frame_top(current_frame), 1, NO_BLOCK);
        frame->environment.method = gc_expand(stop.point->native_method);
        frame->environment.locals[0] = VALUE_NIL;
    }
}
