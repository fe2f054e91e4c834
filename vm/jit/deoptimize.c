/* Deoptimization: rebuilding the interpreter's frames from the state of machine code. It happens at a side exit, at a
 * poll, in a leaf call that turns out to need its frames, and on returning to an invalidated function. */
#include "vm/data/number.h"
#include "vm/interp/execution.h"
#include "vm/jit/callouts.h"

/* The anchor while frames are half rebuilt. */
static const uintptr_t rebuilding;

static struct stop find_stop(const uintptr_t *anchor, uintptr_t *scratch)
{
    const struct backend *backend = jit_backend();
    const uint8_t *address = backend->return_address(anchor);
    struct compiled_function *compiled = region_find(address - 1);
    /* An invalid function can only have called out from a patch, which was written at the point's position. */
    uint32_t position = (uint32_t)(address - compiled->start) - (compiled->is_valid ? 0 : backend->patch_length);
    struct deopt_point *point = compiled->points;
    for (uint32_t count = compiled->point_count; count > 1; count -= count / 2)
        point += point[count / 2].position <= position ? count / 2 : 0;
    if (point->position != position)
        vm_panic("compiled code at %p has no description", (const void *)address);
    /* Frames grow downwards, and the current one is the deepest that has been built. */
    return (struct stop){compiled, point, current_frame + point->built_depth, backend->locate(anchor, point, scratch)};
}

static value read_source(const struct stop *stop, struct slot_source source)
{
    if (source.kind == SOURCE_CONSTANT || source.kind == SOURCE_SHAPE)
        return stop->compiled->constants[source.index];
    if (source.kind == SOURCE_HANDLE)
        return block_handle_of(stop->root - source.index);
    value word = source.index < FIRST_SPILL ? stop->machine.registers[source.index]
                                            : stop->machine.spills[source.index - FIRST_SPILL];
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
    caller->pc = stop->compiled->frames[layout->caller].code->instructions + layout->caller_offset;
    if (layout->caller_block) {
        caller->block_code = layout->caller_block;
        caller->block_proc = VALUE_FALSE;
    }
}

/* Writes the missing slots and frames, and makes the innermost frame the current one, at the start of its instruction.
 */
static void restore(const struct stop *stop)
{
    const struct deopt_point *point = stop->point;
    const struct slot_source *sources = stop->compiled->sources + point->first_source;
    value contents[point->source_count + 1];
    /* Boxing a float may collect, which must not trust the frames yet. If it finds no memory, nothing can raise. */
    frames_deferred = &rebuilding;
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

    const struct frame_layout *innermost = &stop->compiled->frames[point->frame];
    for (const struct frame_layout *layout = innermost; layout->depth > point->built_depth;
         layout = &stop->compiled->frames[layout->caller])
        build_frame(stop, layout);
    current_frame = stop->root - innermost->depth;
    current_frame->pc = innermost->code->instructions + point->offset;
}

static void step_past_instruction(void)
{
    current_frame->pc += instruction_length(*current_frame->pc);
}

/* Lets other threads and interrupts run. Returns whether the machine code can go on, which it can only if they have
 * changed no slot and no shape that it relies on. */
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
    if (!stop->compiled->is_valid || memcmp(before, slots, sizeof before) != 0)
        return false;
    const struct slot_source *sources = stop->compiled->sources + stop->point->first_source;
    for (unsigned i = 0; i < stop->point->source_count; i++) {
        if (sources[i].kind == SOURCE_SHAPE &&
            fixnum(profile_kind_of(slots[sources[i].slot])) != read_source(stop, sources[i]))
            return false;
    }
    current_frame = stop->root - stop->point->built_depth;
    return true;
}

/* A call has returned to an invalidated function. The frames are in memory, and only lack the result. */
static void finish_call(struct stop *stop, value result)
{
    const struct deopt_point *point = stop->point;
    current_frame += point->has_native_frame || point->native_method;
    stop->root = current_frame + stop->compiled->frames[point->frame].depth;
    if (point->has_result)
        current_frame->environment.locals[current_frame->pc[-1]] = result;
    vm_statistics->counters.jit_exits_invalidated++;
}

bool deoptimize_at(const uintptr_t *anchor, value result, struct stop *stop)
{
    uintptr_t scratch[FIRST_SPILL];
    *stop = find_stop(anchor, scratch);
    if (stop->point->kind >= POINT_LEAF) {
        finish_call(stop, result);
    } else {
        restore(stop);
        if (stop->point->kind == POINT_POLL && take_poll(stop))
            return false;
        recompile_note_exit(stop->compiled, stop->point);
    }
    stop->machine.registers = NULL;
    /* Profile what the interpreter does next, since that is what the machine code lacked. */
    for (struct frame *frame = current_frame; frame <= stop->root; frame++)
        frame->environment.header.extra |= FRAME_PROFILED;
    return true;
}

/* A leaf call is about to raise, run Ruby code or look at the frames. Builds them as an ordinary call would have. */
void frames_settle_deferred(bool may_return)
{
    uintptr_t scratch[FIRST_SPILL];
    struct stop stop = frames_deferred == &rebuilding ? (struct stop){0} : find_stop(frames_deferred, scratch);
    if (!stop.point || stop.point->kind == POINT_BOXING)
        vm_panic("out of memory");
    restore(&stop);
    step_past_instruction();
    if (may_return)
        recompile_note_exit(stop.compiled, stop.point);
    if (stop.point->native_method) {
        struct frame *frame = frame_push(frame_top(current_frame), 1, NO_BLOCK);
        frame->environment.method = gc_expand(stop.point->native_method);
        frame->environment.locals[0] = VALUE_NIL;
    }
}
