/* The walk over the basic blocks that has the back end assemble each node. It leaves out blocks that would be only a
 * jump, and jumps to the block that follows. */
#include "vm/jit/codegen.h"

#include "vm/interp/execution.h"

static uint64_t live_registers;

uint64_t codegen_live_registers(void)
{
    return live_registers;
}

size_t codegen_stack_needed(void)
{
    /* The frame beyond the deepest is for a callee, which writes it before it makes its own check. */
    return (ir_graph.slot_count + STACK_SLACK) * sizeof(value) + (ir_graph.deepest_frame + 1) * sizeof(struct frame);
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

struct label *codegen_label_of(struct block *block)
{
    block = destination_of(block);
    return block->is_skipped ? points_exit_label(block->last) : &block->label;
}

static void emit_jump(struct block *target, const struct block *following)
{
    if (destination_of(target) != following)
        jit_backend()->jump(codegen_label_of(target));
}

/* `following` is the block whose code comes next. */
static void emit_end(const struct block *block, const struct block *following)
{
    const struct backend *backend = jit_backend();
    const struct node *node = block->last;
    if (node->operation == IR_JUMP) {
        struct move moves[node->input_count + 1];
        moves_perform(moves, list_moves(block, moves), backend->spare_word);
        emit_jump(block->targets[0], following);
    } else if (node->operation == IR_BRANCH) {
        bool outcome = destination_of(block->targets[0]) != following;
        backend->emit_test(node, outcome, codegen_label_of(block->targets[!outcome]));
        emit_jump(block->targets[outcome], following);
    } else if (node->operation == IR_EXIT) {
        backend->jump(points_exit_label(node));
    } else {
        backend->emit_node(node);
    }
}

/* `ends` has, for each register, the end of the live range of the latest value in it. */
static void emit_node(const struct backend *backend, const struct node *node, uint32_t *ends)
{
    bool may_call = node->operation >= IR_BOX && node->operation != IR_STORE && node->operation != IR_GUARD;
    if (may_call) {
        live_registers = 0;
        for (uint64_t set = backend->word_registers | backend->double_registers; set; set &= set - 1)
            live_registers |= ends[__builtin_ctzll(set)] > node->start ? set & -set : 0;
    }
    if (node->operation == IR_GUARD)
        backend->emit_test(node, false, points_exit_label(node));
    else if (node->operation != IR_PHI)
        backend->emit_node(node);
    if (node->location < FIRST_SPILL)
        ends[node->location] = node->end;
}

static void emit_blocks(const struct backend *backend)
{
    uint32_t ends[FIRST_SPILL] = {0};
    for (struct block *block = ir_graph.first->next; block; block = block->next)
        block->is_skipped = block->first->operation == IR_EXIT || is_empty(block);
    for (struct block *block = ir_graph.first; block; block = block->next) {
        if (!block->is_skipped)
            backend->bind(&block->label);
        for (const struct node *node = block->first; node != block->last; node = node->next) {
            if (node->is_needed)
                emit_node(backend, node, ends);
        }
        if (block->is_skipped)
            continue;
        const struct block *following = block->next;
        while (following && following->is_skipped)
            following = following->next;
        emit_end(block, following);
    }
}

void codegen_function(struct compiled_function *compiled)
{
    const struct backend *backend = jit_backend();
    live_registers = 0;
    points_begin();
    backend->begin(compiled);
    emit_blocks(backend);
    points_emit_deferred();
    backend->finish();
    compiled->size = backend->position();
}
