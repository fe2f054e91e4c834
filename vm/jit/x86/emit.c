/* A function's prologue and its ways out, and the nodes that touch memory. */
#include "vm/jit/x86/emit.h"

#include "gc/fast_path.h"
#include "vm/interp/layout.h"

static uint32_t stack_size; /* Of the function being assembled, below its return address. */

static struct operand place_of(const struct node *node, unsigned base_input)
{
    const struct node *index = node->input_count > base_input + 1 ? node->inputs[base_input + 1] : NULL;
    return x86_in_memory(node->inputs[base_input], index, (unsigned)node->immediate, node->displacement);
}

static void emit_load(const struct node *node)
{
    unsigned target = x86_target(node);
    unsigned encoding = node->variant == 1 ? X86_LOAD_BYTE : node->variant == 4 ? X86_LOAD : X86_LOAD | X86_WIDE;
    x86(encoding, target, place_of(node, 0));
    x86_finish(node, target);
}

static void emit_store(const struct node *node)
{
    const struct node *content = node->inputs[0];
    struct operand place = place_of(node, 1);
    if (node->variant == sizeof(value))
        x86_store(place, content);
    else if (node->variant == 1)
        x86(X86_STORE_BYTE | X86_LOW_BYTES, x86_in_register(content, RAX), place);
    else if (x86_is_immediate(content))
        x86_with(X86_STORE_IMMEDIATE, 0, place, (int32_t)content->immediate, 4);
    else
        x86(X86_STORE, x86_in_register(content, RAX), place);
}

static void barrier_slowly(struct cold_path *path)
{
    /* A large vector wants every write logged, so this path is common for one. Storing a number needs no logging. */
    x86_test_bits(x86_operand_of(path->node->inputs[0], RAX), NUMBER_TAG_MASK);
    x86_jump_if(X86_IS_NOT_EQUAL, &path->back);
    x86(X86_ADDRESS | X86_WIDE, RCX, place_of(path->node, 2));
    x86_load(RAX, path->node->inputs[1]);
    x86_emit_preserving_call(path, callout_log_write);
}

static void emit_barrier(const struct node *node)
{
    struct cold_path *path = points_defer(node, barrier_slowly);
    x86_test_memory(x86_in_memory(node->inputs[1], NULL, 1, GC_BARRIER_OFFSET), GC_BARRIER_MASK);
    x86_jump_if(X86_IS_NOT_EQUAL, &path->start);
    x86_bind(&path->back);
}

static void allocate_slowly(struct cold_path *path)
{
    path->live_registers |= points_registers_of(path->node->snapshot);
    x86_set(RAX, path->node->immediate);
    x86_emit_preserving_call(path, callout_allocate);
    points_add(path->node->snapshot);
    x86_move(direct(x86_target(path->node)), direct(RAX));
}

static void emit_allocation(const struct node *node)
{
    struct cold_path *path = points_defer(node, allocate_slowly);
    struct gc_bump_allocation bump = gc_bump_allocation((size_t)node->immediate);
    unsigned target = x86_target(node);
    x86_move(direct(target), absolute(bump.cursor));
    x86(X86_COMPARE | X86_WIDE, target, absolute(bump.limit));
    x86_jump_if(X86_IS_EQUAL, &path->start);
    x86(X86_ADDRESS | X86_WIDE, RCX, at(target, (intptr_t)bump.step));
    x86_move(absolute(bump.cursor), direct(RCX));
    x86_bind(&path->back);
    x86_finish(node, target);
}

static void poll_slowly(struct cold_path *path)
{
    x86_emit_exit();
    points_add(path->node->snapshot);
}

static void emit_poll(const struct node *node)
{
    struct cold_path *path = points_defer(node, poll_slowly);
    x86_arithmetic(X86_COMPARE, absolute(&thread_poll_word), 0);
    x86_jump_if(X86_IS_NOT_EQUAL, &path->start);
    x86_bind(&path->back);
}

static void adjust_stack(unsigned encoding)
{
    x86_arithmetic(encoding | X86_WIDE, direct(RSP), (int32_t)stack_size);
}

static void emit_return(const struct node *node)
{
    x86_load(RAX, node->inputs[0]);
    x86(X86_ADDRESS | X86_WIDE, RCX, at(FRAMES_REGISTER, sizeof(struct frame)));
    x86_move(absolute(&current_frame), direct(RCX));
    adjust_stack(X86_ADD);
    struct cell_bits unusual = layout_frame_flags(FRAME_FLAGS_TO_FINISH);
    x86_test_memory(at(FRAMES_REGISTER, unusual.offset), unusual.mask);
    x86_jump_out_if(X86_IS_NOT_EQUAL, x86_stub(STUB_FINISH_FRAME));
    x86_return();
}

/* Each entry of the table is the distance from its own end to its block. */
static void emit_switch(const struct node *node)
{
    struct label table = {0};
    unsigned index = x86_in_register(node->inputs[0], RAX);
    x86_address_of(RCX, &table);
    x86(X86_ADDRESS | X86_WIDE, RCX, (struct operand){true, RCX, (uint8_t)index, sizeof(int32_t), sizeof(int32_t)});
    x86(X86_LOAD_SIGNED | X86_WIDE, RAX, at(RCX, -(intptr_t)sizeof(int32_t)));
    x86(X86_ADD | X86_WIDE, RAX, direct(RCX));
    x86(X86_INDIRECT, X86_JUMP, direct(RAX));
    x86_bind(&table);
    for (int32_t i = 0; i < node->displacement; i++)
        x86_distance_to(codegen_label_of(((struct block **)node->immediate)[i]));
}

static void emit_continue(const struct node *node)
{
    x86_load(RAX, node->inputs[0]);
    adjust_stack(X86_ADD);
    x86(X86_INDIRECT, X86_JUMP, direct(RAX));
}

void x86_emit_node(const struct node *node)
{
    static void (*const emitters[])(const struct node *) = {
        [IR_LOAD] = emit_load,           [IR_ARITHMETIC... IR_BOX] = x86_emit_number,
        [IR_BOOLEAN] = x86_emit_boolean, [IR_STORE] = emit_store,
        [IR_BARRIER] = emit_barrier,     [IR_ALLOCATE] = emit_allocation,
        [IR_POLL] = emit_poll,           [IR_LEAF_CALL] = x86_emit_leaf_call,
        [IR_CALL] = x86_emit_c_call,     [IR_CALL_CODE] = x86_emit_code_call,
        [IR_RETURN] = emit_return,       [IR_CONTINUE] = emit_continue,
        [IR_SWITCH] = emit_switch,
    };
    emitters[node->operation](node);
}

void x86_emit_prologue(struct compiled_function *compiled)
{
    /* With the return address it makes a multiple of 16, as C functions expect. */
    stack_size = compiled->stack_size = (ir_graph.spill_count | 1) * (uint32_t)sizeof(value);
    x86_begin();
    x86_forget_pushed();
    if (compiled->is_method_entry) {
        x86_set_wide(RCX, (intptr_t)compiled->code);
        x86_store_frame();
        x86_move(absolute(&current_frame), direct(FRAMES_REGISTER));
        compiled->frame_setup_length = (uint8_t)x86_position();
    }
    /* A frame that is already running may still fit in the interpreter, which inlines nothing. */
    const void *no_room = x86_stub(compiled->is_method_entry ? STUB_STACK_OVERFLOW : STUB_DECLINE);
    x86(X86_ADDRESS | X86_WIDE, RAX, at(SLOTS_REGISTER, (intptr_t)codegen_stack_needed()));
    x86(X86_COMPARE | X86_WIDE, RAX, direct(FRAMES_REGISTER));
    x86_jump_out_if(X86_IS_ABOVE, no_room);
    if (ir_graph.makes_calls) {
        x86(X86_COMPARE | X86_WIDE, RSP, absolute(&running.native_stack_limit));
        x86_jump_out_if(X86_IS_BELOW, no_room);
    }
    adjust_stack(X86_SUBTRACT);
}
