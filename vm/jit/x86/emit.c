/* Assembling a graph: its entry, its blocks, and the nodes that touch memory. */
#include "vm/jit/x86/emit.h"
#include "vm/interp/execution.h"

struct emitter emitter;

static struct operand place_of(const struct node *node, unsigned base_input)
{
    const struct node *index = node->input_count > base_input + 1 ? node->inputs[base_input + 1] : NULL;
    return operand_in_memory(node->inputs[base_input], index, (unsigned)node->immediate, node->displacement);
}

static void emit_load(const struct node *node)
{
    unsigned target = operand_target(node);
    unsigned encoding = node->variant == 1 ? X86_LOAD_BYTE : node->variant == 4 ? X86_LOAD : X86_LOAD | X86_WIDE;
    x86(encoding, target, place_of(node, 0));
    operand_finish(node, target);
}

static void emit_store(const struct node *node)
{
    const struct node *content = node->inputs[0];
    struct operand place = place_of(node, 1);
    if (node->variant == sizeof(value))
        operand_store(place, content);
    else if (node->variant == 1)
        x86(X86_STORE_BYTE | X86_LOW_BYTES, operand_in_register(content, RAX), place);
    else if (operand_is_immediate(content))
        x86_with(X86_STORE_IMMEDIATE, 0, place, (int32_t)content->immediate, 4);
    else
        x86(X86_STORE, operand_in_register(content, RAX), place);
}

static void log_write(void *cell, const void *slot)
{
    gc_log_write(cell, slot, sizeof(value));
}

static void barrier_slowly(struct cold_path *path)
{
    /* A large vector asks about every write, and a number is no reference. */
    x86_test_bits(operand_of(path->node->inputs[0], RAX), 3);
    x86_jump_if(IS_NOT_EQUAL, &path->back);
    x86(X86_ADDRESS | X86_WIDE, RCX, place_of(path->node, 2));
    operand_load(RAX, path->node->inputs[1]);
    emit_preserving_call(path, log_write);
}

static void emit_barrier(const struct node *node)
{
    struct cold_path *path = points_defer(node, barrier_slowly);
    x86_test_bits(operand_in_memory(node->inputs[1], NULL, 1, offsetof(struct header, gc_bits)), GC_BIT_LOG);
    x86_jump_if(IS_NOT_EQUAL, &path->start);
    x86_bind(&path->back);
}

static void allocate_slowly(struct cold_path *path)
{
    path->live_registers |= emit_registers_of(path->node->snapshot);
    x86_set(RAX, path->node->immediate);
    emit_preserving_call(path, exit_allocate);
    points_add(path->node->snapshot);
    x86_move(direct(operand_target(path->node)), direct(RAX));
}

static void emit_allocation(const struct node *node)
{
    struct cold_path *path = points_defer(node, allocate_slowly);
    size_t granules = ((size_t)node->immediate + GC_GRANULE - 1) / GC_GRANULE;
    struct gc_allocator *allocator = &gc_allocators[GC_SPACE_TRACED][granules - 1];
    unsigned target = operand_target(node);
    x86_move(direct(target), absolute(&allocator->cursor));
    x86(X86_COMPARE | X86_WIDE, target, absolute(&allocator->limit));
    x86_jump_if(IS_EQUAL, &path->start);
    x86(X86_ADDRESS | X86_WIDE, RCX, at(target, (intptr_t)(granules * GC_GRANULE)));
    x86_move(absolute(&allocator->cursor), direct(RCX));
    x86_bind(&path->back);
    operand_finish(node, target);
}

static void poll_slowly(struct cold_path *path)
{
    x86_call(stubs.exit);
    points_add(path->node->snapshot);
}

static void emit_poll(const struct node *node)
{
    struct cold_path *path = points_defer(node, poll_slowly);
    x86_arithmetic(X86_COMPARE, absolute(&thread_poll_word), 0);
    x86_jump_if(IS_NOT_EQUAL, &path->start);
    x86_bind(&path->back);
}

static void adjust_stack(unsigned encoding)
{
    x86_arithmetic(encoding | X86_WIDE, direct(RSP), (int32_t)emitter.unit->stack_size);
}

static void emit_return(const struct node *node)
{
    operand_load(RAX, node->inputs[0]);
    x86(X86_ADDRESS | X86_WIDE, RCX, at(FRAMES_REGISTER, sizeof(struct frame)));
    x86_move(absolute(&current_frame), direct(RCX));
    adjust_stack(X86_ADD);
    x86_test_bits(at(FRAMES_REGISTER, offsetof(struct header, extra)), FRAME_ESCAPED | FRAME_CONSTRUCTOR);
    x86_jump_out_if(IS_NOT_EQUAL, stubs.finish_frame);
    x86_return();
}

/* What a jump has to move into its target's phis. */
static unsigned list_moves(const struct block *block, struct move *moves)
{
    const struct node *phi = block->targets[0]->first;
    unsigned count = 0;
    for (unsigned i = 0; i < block->last->input_count; i++, phi = phi->next) {
        const struct node *input = block->last->inputs[i];
        if (phi->is_needed && (ir_is_fixed(input) || input->location != phi->location))
            moves[count++] = (struct move){phi->location, input};
    }
    return count;
}

/* Whether it only passes on to a later block. */
static bool is_empty(const struct block *block)
{
    if (block->last->operation != IR_JUMP || block->targets[0]->start <= block->start || block->loop_end)
        return false;
    for (const struct node *node = block->first; node != block->last; node = node->next) {
        if (node->is_needed && node->operation != IR_PHI)
            return false;
    }
    struct move moves[block->last->input_count + 1];
    return list_moves(block, moves) == 0;
}

static struct block *destination_of(struct block *block)
{
    while (block->is_skipped && block->last->operation == IR_JUMP)
        block = block->targets[0];
    return block;
}

static struct label *label_of(struct block *block)
{
    block = destination_of(block);
    return block->is_skipped ? points_exit_label(block->last) : &block->label;
}

static void emit_jump(struct block *target, const struct block *following)
{
    if (destination_of(target) != following)
        x86_jump(label_of(target));
}

/* Each entry of the table is the distance from its own end to its block. */
static void emit_switch(const struct node *node)
{
    struct label table = {0};
    unsigned index = operand_in_register(node->inputs[0], RAX);
    x86_address_of(RCX, &table);
    x86(X86_ADDRESS | X86_WIDE, RCX, (struct operand){true, RCX, (uint8_t)index, sizeof(int32_t), sizeof(int32_t)});
    x86(X86_LOAD_SIGNED | X86_WIDE, RAX, at(RCX, -(intptr_t)sizeof(int32_t)));
    x86(X86_ADD | X86_WIDE, RAX, direct(RCX));
    x86(X86_INDIRECT, X86_JUMP, direct(RAX));
    x86_bind(&table);
    for (int32_t i = 0; i < node->displacement; i++)
        x86_distance_to(label_of(((struct block **)node->immediate)[i]));
}

static void emit_end(const struct block *block, const struct block *following)
{
    const struct node *node = block->last;
    if (node->operation == IR_JUMP) {
        struct move moves[node->input_count + 1];
        operands_move(moves, list_moves(block, moves), RCX);
        emit_jump(block->targets[0], following);
    } else if (node->operation == IR_BRANCH) {
        bool outcome = destination_of(block->targets[0]) != following;
        emit_test(node, outcome, label_of(block->targets[!outcome]));
        emit_jump(block->targets[outcome], following);
    } else if (node->operation == IR_EXIT) {
        x86_jump(points_exit_label(node));
    } else if (node->operation == IR_CONTINUE) {
        operand_load(RAX, node->inputs[0]);
        adjust_stack(X86_ADD);
        x86(X86_INDIRECT, X86_JUMP, direct(RAX));
    } else if (node->operation == IR_SWITCH) {
        emit_switch(node);
    } else {
        emit_return(node);
    }
}

static void emit_node(const struct node *node)
{
    static void (*const emitters[IR_JUMP])(const struct node *) = {
        [IR_LOAD] = emit_load,       [IR_ARITHMETIC... IR_BOX] = emit_number,
        [IR_BOOLEAN] = emit_boolean, [IR_STORE] = emit_store,
        [IR_BARRIER] = emit_barrier, [IR_ALLOCATE] = emit_allocation,
        [IR_POLL] = emit_poll,       [IR_LEAF_CALL] = emit_leaf_call,
        [IR_CALL] = emit_c_call,     [IR_CALL_CODE] = emit_code_call,
    };
    if (node->operation == IR_GUARD)
        emit_test(node, false, points_exit_label(node));
    else if (node->operation != IR_PHI)
        emitters[node->operation](node);
}

static uint32_t live_registers(const uint32_t *ends, uint32_t position)
{
    uint32_t live = 0;
    for (unsigned number = 0; number < FIRST_SPILL; number++)
        live |= (uint32_t)(ends[number] > position) << number;
    return live;
}

static void emit_blocks(void)
{
    uint32_t ends[FIRST_SPILL] = {0};
    for (struct block *block = graph.first->next; block; block = block->next)
        block->is_skipped = block->first->operation == IR_EXIT || is_empty(block);
    for (struct block *block = graph.first; block; block = block->next) {
        if (!block->is_skipped)
            x86_bind(&block->label);
        for (const struct node *node = block->first; node != block->last; node = node->next) {
            if (!node->is_needed)
                continue;
            if (node->operation >= IR_BOX && node->operation != IR_STORE && node->operation != IR_GUARD)
                emitter.live_registers = live_registers(ends, node->start);
            emit_node(node);
            if (node->location < FIRST_SPILL)
                ends[node->location] = node->end;
        }
        if (block->is_skipped)
            continue;
        const struct block *following = block->next;
        while (following && following->is_skipped)
            following = following->next;
        emit_end(block, following);
    }
}

static void emit_entry(const struct unit *unit)
{
    if (unit->is_method_entry) {
        x86_set_wide(RCX, (intptr_t)unit->code);
        stubs_store_frame();
        x86_move(absolute(&current_frame), direct(FRAMES_REGISTER));
        if (assembler_position() != JIT_FRAME_SETUP_LENGTH)
            vm_panic("a compiled frame's set-up takes %u bytes", assembler_position());
    }
    /* A callee writes its frame before it checks for itself. */
    size_t needed = (graph.slot_count + STACK_SLACK) * sizeof(value) + (graph.deepest_frame + 1) * sizeof(struct frame);
    const void *no_room = unit->is_method_entry ? stubs.stack_overflow : stubs.decline;
    x86(X86_ADDRESS | X86_WIDE, RAX, at(SLOTS_REGISTER, (intptr_t)needed));
    x86(X86_COMPARE | X86_WIDE, RAX, direct(FRAMES_REGISTER));
    x86_jump_out_if(IS_ABOVE, no_room);
    if (graph.makes_calls) {
        x86(X86_COMPARE | X86_WIDE, RSP, absolute(&running.native_stack_limit));
        x86_jump_out_if(IS_BELOW, no_room);
    }
    adjust_stack(X86_SUBTRACT);
}

void emit_unit(struct unit *unit)
{
    emitter = (struct emitter){.unit = unit};
    /* With the return address, a multiple of 16. */
    unit->stack_size = (graph.spill_count | 1) * (uint32_t)sizeof(value);
    assembler_begin();
    emit_entry(unit);
    emit_blocks();
    points_emit_deferred();
    unit->size = assembler_position();
}
