/* Liveness analysis of the temporaries, and the other facts that can be read off a bytecode body. Locals are always
 * live, since a block or a Binding may read them. */
#include "vm/jit/translate/builder.h"

static bool has_destination(enum opcode opcode)
{
#define ENDS_IN_REGISTER(name, operands) (operands)[sizeof(operands) - 2] == 'r',
    static const bool ends_in_register[OPCODE_COUNT] = {INSTRUCTIONS(ENDS_IN_REGISTER)};
    switch (opcode) {
    case OP_once_get:
    case OP_once_set:
    case OP_set_outer:
    case OP_set_field:
    case OP_set_class_variable:
    case OP_set_global:
    case OP_set_constant:
    case OP_set_constant_in:
    case OP_leave:
    case OP_throw_break:
    case OP_throw_return:
    case OP_rethrow:
    case OP_array_append:
    case OP_array_concat:
    case OP_hash_append:
    case OP_hash_merge:
    case OP_alias_method:
    case OP_undefine_method:
        return false;
    default:
        return ends_in_register[opcode];
    }
}

unsigned flow_assigned(const uint16_t *pc, unsigned *count)
{
    *count = *pc == OP_destructure ? pc[2] + pc[3] + pc[4] : has_destination(*pc);
    return pc[instruction_length(*pc) - 1];
}

static uint64_t run_of(const struct code *code, unsigned first, unsigned count)
{
    uint64_t set = 0;
    for (unsigned index = first; index < first + count; index++)
        set |= index >= code->local_count ? set_member(index - code->local_count) : 0;
    return set;
}

static uint64_t read_by(const struct code *code, const uint16_t *pc)
{
    switch (*pc) {
    case OP_call:
    case OP_call_block:
        return run_of(code, pc[3], 1) | run_of(code, pc[4] + 1U, pc[5]);
    case OP_call_pass:
        return run_of(code, pc[3], 1) | run_of(code, pc[4] + 1U, pc[5]) | run_of(code, pc[6], 1);
    case OP_super:
    case OP_super_block:
    case OP_yield:
    case OP_primitive:
        return run_of(code, pc[3] + 1U, pc[4]);
    case OP_super_pass:
        return run_of(code, pc[3] + 1U, pc[4]) | run_of(code, pc[5], 1);
    case OP_new_array:
    case OP_new_hash:
    case OP_interpolate:
    case OP_new_regexp:
        return run_of(code, pc[1], pc[2]);
    case OP_array_append:
    case OP_hash_append:
        return run_of(code, pc[1], pc[2]) | run_of(code, pc[3], 1);
    case OP_support:
        return run_of(code, pc[2], pc[3]);
    case OP_once_get:
        return 0;
    default:
        break;
    }
    uint64_t set = 0;
    const uint16_t *operand = pc + 1;
    for (const char *kind = instruction_formats[*pc].operands; *kind; operand += operand_length(*kind++)) {
        if (*kind == 'r' && (kind[1] || !has_destination(*pc)))
            set |= run_of(code, *operand, 1);
    }
    return set;
}

struct step {
    uint64_t read;
    uint64_t assigned;
    uint32_t offset;
    uint32_t next;   /* 0 if it never goes on. */
    uint32_t target; /* NO_TARGET if it never jumps. */
};

#define NO_TARGET UINT32_MAX

static struct step describe(const struct code *code, uint32_t offset)
{
    const uint16_t *pc = code->instructions + offset;
    uint32_t next = offset + instruction_length(*pc);
    unsigned count;
    unsigned first = flow_assigned(pc, &count);
    struct step step = {read_by(code, pc), run_of(code, first, count), offset, next, NO_TARGET};
    if (*pc == OP_once_get)
        step.target = next + operand_word(pc + 3);
    else if (*pc >= OP_jump && *pc <= OP_jump_table)
        step.target = next + operand_word(code->instructions + next - 2);
    if (*pc == OP_jump || *pc == OP_loop || *pc == OP_leave || *pc == OP_rethrow || next == code->instruction_length)
        step.next = 0;
    return step;
}

static uint64_t live_in_handlers(const struct flow *flow, uint32_t offset)
{
    const struct code *code = flow->code;
    uint64_t set = 0;
    for (uint32_t i = 0; i < code->handler_count; i++) {
        const struct handler *handler = &code->handlers[i];
        uint64_t own = run_of(code, handler->reg, 1);
        if (handler->start <= offset && offset < handler->end)
            set |= handler->kind == HANDLER_ACTIVE ? own : flow->live[handler->target] & ~own;
    }
    return set;
}

/* The `when` tests that follow a jump table lead to all its targets, so the table needs no edges of its own. */
static bool propagate(struct flow *flow, const struct step *steps, unsigned count)
{
    bool has_changed = false;
    for (const struct step *step = steps + count; step-- > steps;) {
        uint64_t after =
            (step->next ? flow->live[step->next] : 0) | (step->target == NO_TARGET ? 0 : flow->live[step->target]);
        uint64_t in_handlers = live_in_handlers(flow, step->offset);
        uint64_t live = (after & ~step->assigned) | step->read | in_handlers;
        flow->handler_temporaries |= in_handlers;
        has_changed |= live != flow->live[step->offset];
        flow->live[step->offset] = live;
    }
    return has_changed;
}

static void scan_blocks(struct flow *flow, const struct code *parent, unsigned depth)
{
    for (uint32_t i = 0; i < parent->child_count; i++) {
        const struct code *child = parent->children[i];
        if (child->kind != CODE_BLOCK)
            continue;
        flow->has_blocks = true;
        const uint16_t *end = child->instructions + child->instruction_length;
        for (const uint16_t *pc = child->instructions; pc < end; pc += instruction_length(*pc)) {
            if (*pc == OP_set_outer && pc[1] == depth)
                flow->locals_of_blocks |= set_member(pc[2]);
            flow->yields |= *pc == OP_yield;
        }
        scan_blocks(flow, child, depth + 1);
    }
}

static bool enters_code(const uint16_t *pc)
{
    if (*pc < OP_call || *pc > OP_yield)
        return false;
    const struct call_cache *cache = (const struct call_cache *)(cache_arena + operand_word(pc + 1));
    return *pc != OP_call || cache->is_shared || cache->actions[0] < ACTION_native ||
           cache->actions[0] == ACTION_call_proc;
}

static struct flow *allocate_flow(const struct code *code)
{
    size_t live_size = (code->instruction_length + 1) * sizeof(uint64_t);
    size_t size = sizeof(struct flow) + live_size + code->instruction_length;
    struct flow *flow = code->instruction_length > LONG_BODY ? calloc(1, size) : ir_allocate_lasting(size);
    if (!flow)
        ir_abandon();
    *flow = (struct flow){NULL, code, (uint64_t *)(flow + 1), (bool *)(flow + 1) + live_size,
                          .yields = code->parameters.has_block};
    if (code->instruction_length > LONG_BODY) {
        code->heat->record->flow = flow;
    } else {
        flow->next = ir_builder.flows;
        ir_builder.flows = flow;
    }
    return flow;
}

const struct flow *flow_of(const struct code *code)
{
    if (code->heat->record->flow)
        return code->heat->record->flow;
    for (const struct flow *known = ir_builder.flows; known; known = known->next) {
        if (known->code == code)
            return known;
    }
    /* Each instruction takes two words or more. This comes first because a long body's flow is kept, and so must not be
     * abandoned half made. */
    struct step *steps = ir_allocate((code->instruction_length / 2 + 1) * sizeof *steps);
    struct flow *flow = allocate_flow(code);
    unsigned count = 0;
    bool is_cyclic = code->handler_count > 0;
    for (uint32_t offset = 0; offset < code->instruction_length;) {
        enum opcode opcode = code->instructions[offset];
        struct step *step = &steps[count++];
        *step = describe(code, offset);
        is_cyclic |= step->target <= offset;
        if (opcode == OP_loop)
            flow->is_loop_header[step->target] = true;
        flow->yields |= opcode == OP_yield || opcode == OP_super;
        flow->size += profile_at(code, offset)->was_run;
        flow->calls += profile_at(code, offset)->was_run && enters_code(code->instructions + offset);
        offset += instruction_length(opcode);
    }
    while (propagate(flow, steps, count) && is_cyclic)
        continue;
    scan_blocks(flow, code, 1);
    return flow;
}
