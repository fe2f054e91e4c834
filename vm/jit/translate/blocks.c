/* `yield` and Proc#call. A literal block whose owner is in the unit is known; any other is found as the code runs. */
#include "vm/jit/translate/builder.h"

static struct node *load_word(struct node *base, size_t offset)
{
    return node_load(base, offset, sizeof(value));
}

static void require_count(struct node *code, unsigned count)
{
    require((struct test){TEST_BYTE_BITS, .displacement = offsetof(struct code, yielded_counts),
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
    frames_before_call(call->base, call->base + call->count + 1);
    struct node *result =
        frames_call(IR_CALL_CODE, NULL, 5, (struct node *[]){header, ir_word(0), outer, call->block, code});
    result->displacement = (int32_t)call->base;
    produce(slot_of(result, MAY_ANYTHING));
}

static void yield_to_literal(const struct invocation *call, struct node *handle)
{
    struct node *owner = node_arithmetic(ARITHMETIC_SUBTRACT, handle, ir_word(1));
    struct node *code = load_word(owner, offsetof(struct frame, block_code));
    require_count(code, call->count);
    call_code(call, code, owner, load_word(load_word(owner, offsetof(struct environment, locals)), 0), NULL);
}

static struct node *require_proc_code(struct node *proc)
{
    struct node *code = load_word(proc, offsetof(struct proc, code));
    require(test_compare(code, IS_NOT_EQUAL, ir_word(0)), EXIT_argument_type);
    return code;
}

static void call_proc(const struct invocation *call, struct node *proc, struct node *code, struct node *flags)
{
    call_code(call, code, load_word(proc, offsetof(struct proc, environment)),
              load_word(proc, offsetof(struct proc, self)), flags);
}

static void yield_to_proc(const struct invocation *call, struct node *proc)
{
    require((struct test){TEST_TYPE, .immediate = TYPE_PROC, .left = proc}, EXIT_argument_type);
    require(test_not(test_flags(proc, PROC_LAMBDA)), EXIT_argument_type);
    struct node *code = require_proc_code(proc);
    require_count(code, call->count);
    call_proc(call, proc, code, NULL);
}

static void yield_to_unknown(const struct invocation *call, struct node *block)
{
    uint8_t types = builder.frame->seen->argument_types & (MAY_FIXNUM | MAY_HEAP);
    if (builder.frame->seen->argument_types & MAY_SYMBOL) {
        struct state *other = state_split((struct test){TEST_SYMBOL, .left = block});
        if (!megamorphic_yield(call, block))
            translate_by_step();
        merge_at(builder.frame->next_offset);
        state_resume(other);
    }
    struct test is_literal = {TEST_BITS, .immediate = 1, .left = block};
    if (!types || call->count >= CHAR_BIT || call->site->keyword_count) {
        translate_by_step();
    } else if (types == MAY_FIXNUM) {
        require(is_literal, EXIT_argument_type);
        yield_to_literal(call, block);
    } else {
        if (types & MAY_FIXNUM) {
            struct state *other = state_split(is_literal);
            yield_to_literal(call, block);
            merge_at(builder.frame->next_offset);
            state_resume(other);
        }
        yield_to_proc(call, block);
    }
}

void translate_yield(void)
{
    struct invocation call = {current_site(), operand_slot(3), builder.frame->pc[4], .block = ir_word(NO_BLOCK)};
    if ((call.site->flags & (CALL_SPLAT | CALL_KEYWORD_HASH)) && !splat_expand(&call)) {
        translate_by_step();
        return;
    }
    struct node *block = variable_method_block();
    if (!ir_is_fixed(block)) {
        yield_to_unknown(&call, block);
        return;
    }
    if (block->operation == IR_FRAMES) {
        const struct inlined *owner = frame_at(frame_depth_of(block));
        *slot_at(call.base) = slot_copy(owner->layout.base);
        call.outer = owner;
        if (inline_or_call(&call, (struct frame_layout){.code = owner->literal_block}, false))
            return;
    } else if (is_symbol((value)block->immediate) && megamorphic_yield(&call, block)) {
        return;
    }
    translate_by_step();
}

void block_invoke_proc(const struct invocation *call)
{
    enum {
        LAMBDA_SHIFT = FRAME_FLAGS_SHIFT + 1
    };
    _Static_assert(PROC_LAMBDA << 1 == FRAME_LAMBDA, "a Proc's flag must shift into a frame's");
    if (call->count >= CHAR_BIT) {
        translate_by_step();
        return;
    }
    struct node *proc = slot_tagged(call->base);
    struct node *code = require_proc_code(proc);
    require((struct test){TEST_WORD, .displacement = offsetof(struct code, simple_arity), .immediate = call->count,
                          .left = code},
            EXIT_argument_type);
    if (call->count == 1)
        require_count(code, 1);
    struct node *lambda =
        node_arithmetic(ARITHMETIC_AND, node_load(proc, FIELD_OF(header, flags)), ir_word(PROC_LAMBDA));
    call_proc(call, proc, code, node_arithmetic(ARITHMETIC_SHIFT_LEFT, lambda, ir_word(LAMBDA_SHIFT)));
}
