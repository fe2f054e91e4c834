/* The three kinds of call: to a leaf, to any C function, and to Ruby code. */
#include "vm/interp/call.h"
#include "vm/jit/x86/emit.h"

static const uint8_t c_arguments[] = {RDI, RSI, RDX, RCX};

void x86_emit_exit(void)
{
    x86_call(x86_stub(STUB_EXIT));
}

void x86_emit_preserving_call(const struct cold_path *path, const void *function)
{
    x86(X86_ADDRESS | X86_WIDE, RDX, absolute(function));
    x86_call(x86_stub(path->live_registers & DOUBLE_REGISTERS ? STUB_PRESERVE_ALL : STUB_PRESERVE_WORDS));
}

static void pass_arguments(const struct node *node, const uint8_t *registers, unsigned count)
{
    struct move moves[count + 1];
    for (unsigned i = 0; i < count; i++)
        moves[i] = (struct move){registers[i], node->inputs[i]};
    moves_perform(moves, count, R11);
}

static void adjust_stack(int words)
{
    if (words != 0)
        x86(X86_ADDRESS | X86_WIDE, RSP, at(RSP, words * (intptr_t)sizeof(value)));
    x86_note_pushed(-words);
}

static void push(unsigned number)
{
    if (number < XMM0) {
        x86_push(number);
        x86_note_pushed(1);
    } else {
        adjust_stack(-1);
        x86_move(at(RSP, 0), direct(number));
    }
}

static void pop(unsigned number)
{
    if (number < XMM0) {
        x86_pop(number);
        x86_note_pushed(-1);
    } else {
        x86_move(direct(number), at(RSP, 0));
        adjust_stack(1);
    }
}

/* From the stack pointer up: any array of arguments, any padding, and the saved registers in ascending order. A
 * register that C preserves is saved too if the snapshot names it, since deoptimization could not find it otherwise. */
void x86_emit_leaf_call(const struct node *node)
{
    bool takes_array = node->variant;
    uint32_t saved = (uint32_t)((codegen_live_registers() & ~KEPT_BY_C) | points_registers_of(node->snapshot));
    unsigned array_length = takes_array ? node->input_count - 1U : 0;
    unsigned pushed = array_length + (((unsigned)__builtin_popcount(saved) + array_length) & 1);
    for (unsigned number = REGISTER_COUNT; number-- > 0;) {
        if (saved & 1U << number)
            push(number);
    }
    if (pushed > array_length)
        push(RAX);
    for (unsigned i = array_length; i > 0; i--)
        push(x86_in_register(node->inputs[i], RAX));
    pass_arguments(node, c_arguments, takes_array ? 1 : node->input_count);
    if (takes_array) {
        x86_set(RSI, array_length);
        x86_move(direct(RDX), direct(RSP));
    }
    x86_move(absolute(&frames_deferred), direct(RSP));
    x86_call((const void *)node->immediate);
    points_add(node->snapshot)->backend_data = saved | (uint64_t)pushed << PUSHED_ARGUMENTS_SHIFT;

    x86_with(X86_STORE_IMMEDIATE | X86_WIDE, 0, absolute(&frames_deferred), 0, 4);
    adjust_stack((int)pushed);
    for (; saved; saved &= saved - 1)
        pop((unsigned)__builtin_ctz(saved));
    x86_finish(node, RAX);
}

static void finish_foreign_call(struct cold_path *path)
{
    x86_move(direct(RDI), direct(RAX));
    x86_call(call_finish_foreign);
    points_add(path->node->snapshot);
}

void x86_emit_c_call(const struct node *node)
{
    pass_arguments(node, c_arguments, node->input_count);
    if (x86_reaches(node->immediate)) {
        x86_call((const void *)node->immediate);
    } else {
        x86_set(RAX, node->immediate);
        x86(X86_INDIRECT, X86_CALL, direct(RAX));
    }
    points_add(node->snapshot);
    if (node->variant) {
        struct cold_path *path = points_defer(node, finish_foreign_call);
        x86_arithmetic(X86_COMPARE, absolute(&thread_poll_word), 0);
        x86_jump_if(X86_IS_NOT_EQUAL, &path->start);
        x86_bind(&path->back);
    }
    x86_finish(node, RAX);
}

/* Points the frame and slot registers at the callee's, or with -1 back at the root's. */
static void shift_frames(const struct node *node, intptr_t direction)
{
    intptr_t depth = node->snapshot->point.built_depth + 1;
    x86(X86_ADDRESS | X86_WIDE, FRAMES_REGISTER,
        at(FRAMES_REGISTER, -direction * depth * (intptr_t)sizeof(struct frame)));
    x86(X86_ADDRESS | X86_WIDE, SLOTS_REGISTER,
        at(SLOTS_REGISTER, direction * node->displacement * (intptr_t)sizeof(value)));
}

void x86_emit_code_call(const struct node *node)
{
    static const uint8_t registers[] = {RAX, RDI, RSI, RDX, RCX};
    const struct heat *heat = (const struct heat *)node->immediate;
    pass_arguments(node, registers, node->input_count);
    shift_frames(node, 1);
    if (!heat)
        x86_move(direct(R11), at(RCX, offsetof(struct code, heat)));
    x86(X86_INDIRECT, X86_CALL, heat ? absolute(&heat->entry) : at(R11, offsetof(struct heat, entry)));
    points_add(node->snapshot);
    shift_frames(node, -1);
    x86_finish(node, RAX);
}
