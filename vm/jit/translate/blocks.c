/* `yield` and Proc#call. A literal block is known, and can be inlined, if the frame that owns it is being translated
 * too. Any other block is found at run time. */
#include "vm/jit/translate/builder.h"

static struct node *load_word(struct node *base, size_t offset)
{
    return node_load(base, offset, sizeof(value));
}

/* Guards that the block can take that many arguments as they stand, with no spreading or packing. */
static void guard_count(struct node *code, unsigned count)
{
    guard_that((struct test){TEST_MEMORY_BITS, .displacement = offsetof(struct code, yielded_counts),
                             .immediate = 1 << count, .left = code},
               EXIT_argument_type);
}

static void call_code(const struct invocation *call, struct node *code, struct node *outer, struct node *self,
                      struct node *flags)
{
    struct node *header = load_word(code, offsetof(struct code, frame_header));
    if (flags)
        header = node_arithmetic(ARITHMETIC_OR, header, flags);
    *slot_at(call->base) = slot_of(self, MAY_ANYTHING);
    state_prepare_call(call->base, call->base + call->count + 1);
    struct node *result =
        node_call(IR_CALL_CODE, NULL, 5, (struct node *[]){header, ir_word(0), outer, call->block, code});
    result->displacement = (int32_t)call->base;
    slot_produce(slot_of(result, MAY_ANYTHING));
}

static void yield_to_literal(const struct invocation *call, struct node *handle)
{
    struct node *owner = node_arithmetic(ARITHMETIC_SUBTRACT, handle, ir_word(BLOCK_HANDLE_TAG));
    struct node *code = load_word(owner, offsetof(struct frame, block_code));
    guard_count(code, call->count);
    call_code(call, code, owner, load_word(load_word(owner, offsetof(struct environment, locals)), 0), NULL);
}

static struct node *guard_proc_code(struct node *proc)
{
    struct node *code = load_word(proc, offsetof(struct proc, code));
    guard_that(node_test_compare(code, IS_NOT_EQUAL, ir_word(0)), EXIT_argument_type);
    return code;
}

static void call_proc(const struct invocation *call, struct node *proc, struct node *code, struct node *flags)
{
    call_code(call, code, load_word(proc, offsetof(struct proc, environment)),
              load_word(proc, offsetof(struct proc, self)), flags);
}

static void yield_to_proc(const struct invocation *call, struct node *proc)
{
    guard_that((struct test){TEST_TYPE, .immediate = TYPE_PROC, .left = proc}, EXIT_argument_type);
    guard_that(node_test_not(node_test_bits(proc, LAYOUT_PROC_LAMBDA)), EXIT_argument_type);
    struct node *code = guard_proc_code(proc);
    guard_count(code, call->count);
    call_proc(call, proc, code, NULL);
}

static void yield_to_unknown(const struct invocation *call, struct node *block)
{
    uint8_t types = ir_builder.frame->seen->argument_types & (MAY_FIXNUM | MAY_HEAP);
    if (ir_builder.frame->seen->argument_types & MAY_SYMBOL) {
        struct state *other = state_split((struct test){TEST_SYMBOL, .left = block});
        if (!megamorphic_yield(call, block))
            translate_by_step();
        merge_at(ir_builder.frame->next_offset);
        state_resume(other);
    }
    struct test is_literal = {TEST_BITS, .immediate = BLOCK_HANDLE_TAG, .left = block};
    if (!types || call->count >= CHAR_BIT || call->site->keyword_count) {
        translate_by_step();
    } else if (types == MAY_FIXNUM) {
        guard_that(is_literal, EXIT_argument_type);
        yield_to_literal(call, block);
    } else {
        if (types & MAY_FIXNUM) {
            struct state *other = state_split(is_literal);
            yield_to_literal(call, block);
            merge_at(ir_builder.frame->next_offset);
            state_resume(other);
        }
        yield_to_proc(call, block);
    }
}

void translate_yield(void)
{
    struct invocation call = {current_site(), operand_slot(3), ir_builder.frame->pc[4], .block = ir_word(NO_BLOCK)};
    if ((call.site->flags & (CALL_SPLAT | CALL_KEYWORD_HASH)) && !splat_expand(&call)) {
        translate_by_step();
        return;
    }
    struct node *block = translate_method_block();
    if (!ir_is_fixed(block)) {
        yield_to_unknown(&call, block);
        return;
    }
    if (block->operation == IR_FRAMES) {
        const struct inlined *owner = inlined_at(node_frame_depth(block));
        *slot_at(call.base) = slot_copy(owner->layout.base);
        call.outer = owner;
        if (translate_inline_or_call(&call, (struct frame_layout){.code = owner->literal_block}, false))
            return;
    } else if (is_symbol((value)block->immediate) && megamorphic_yield(&call, block)) {
        return;
    }
    translate_by_step();
}

void translate_proc_call(const struct invocation *call)
{
    if (call->count >= CHAR_BIT) {
        translate_by_step();
        return;
    }
    struct node *proc = slot_tagged(call->base);
    struct node *code = guard_proc_code(proc);
    guard_that((struct test){TEST_WORD, .displacement = offsetof(struct code, simple_arity), .immediate = call->count,
                             .left = code},
               EXIT_argument_type);
    if (call->count == 1)
        guard_count(code, 1);
    /* A lambda's frame is marked as one, by moving the Proc's flag to its place in the frame's header word. */
    call_proc(call, proc, code, node_load_bits(proc, LAYOUT_PROC_LAMBDA, layout_frame_flag_position(FRAME_LAMBDA)));
}
