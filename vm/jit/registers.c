/* Register allocation, by linear scan over the live ranges. A value has one location for all its life, so that every
 * side exit from an instruction can share one description. When registers run out, the value that is used least goes to
 * the stack. Calls need no care: nothing lives across one, and a leaf call saves what is live. */
#include "vm/jit/backend.h"

enum {
    LOOP_WEIGHT_SHIFT = 3, /* A loop is assumed to iterate eight times. */
    DEEPEST_WEIGHED_LOOP = 5,
};

static struct node **nodes; /* In order. A node's position is its index. */
static uint32_t node_count;
static struct ir_list loops; /* Their headers, in order. */

static void list_nodes(void)
{
    nodes = ir_allocate(ir_graph.node_count * sizeof(struct node *));
    node_count = 0;
    loops = (struct ir_list){0};
    for (struct block *block = ir_graph.first; block; block = block->next) {
        block->start = node_count;
        block->is_reached = true;
        for (struct node *node = block->first; node; node = node->next) {
            /* A block's phis all begin at once. */
            node->start = node->operation == IR_PHI ? block->start : node_count;
            node->end = node_count;
            node->is_needed = node->operation >= IR_STORE || node->snapshot;
            nodes[node_count++] = node;
        }
        if (block->last->operation == IR_JUMP) {
            block->last->immediate = (intptr_t)block->targets[0];
            if (block->targets[0]->is_reached)
                block->targets[0]->loop_end = node_count - 1;
        }
    }
    for (struct block *block = ir_graph.first; block; block = block->next) {
        if (block->loop_end)
            *(struct block **)ir_list_add(&loops, sizeof block) = block;
    }
}

static void use(struct node *input, uint32_t position)
{
    input->is_needed = true;
    input->end = input->end > position ? input->end : position;
}

static void use_inputs(const struct node *node, uint32_t position)
{
    const struct node *phi = node->operation == IR_JUMP ? ((struct block *)node->immediate)->first : NULL;
    for (unsigned i = 0; i < node->input_count; i++) {
        if (!phi || phi->is_needed)
            use(node->inputs[i], position);
        phi = phi ? phi->next : NULL;
    }
    for (unsigned i = 0; node->snapshot && i < node->snapshot->point.source_count; i++)
        use(node->snapshot->entries[i].node, position);
}

/* One backward walk finds each value's last use, and so also the dead code. A loop's phis are all kept, which saves a
 * second walk; the loop's poll needs nearly all of them anyway. */
static void find_ranges(void)
{
    for (uint32_t i = 0; i < loops.count; i++) {
        for (struct node *phi = ((struct block **)loops.items)[i]->first; phi->operation == IR_PHI; phi = phi->next)
            phi->is_needed = true;
    }
    for (uint32_t position = node_count; position-- > 0;) {
        if (nodes[position]->is_needed)
            use_inputs(nodes[position], position);
    }
}

/* A value that is made before a loop and used inside it must last through every iteration. */
static void extend_over_loops(struct node *node)
{
    for (uint32_t i = 0; i < loops.count; i++) {
        const struct block *header = ((struct block **)loops.items)[i];
        if (header->start > node->end)
            break;
        if (node->start < header->start && node->end < header->loop_end)
            node->end = header->loop_end;
    }
}

/* Estimates what spilling each value would cost: its uses, counted more the deeper they are in loops. */
static void weigh(void)
{
    int8_t *changes = ir_allocate(node_count + 1);
    for (uint32_t i = 0; i < loops.count; i++) {
        changes[((struct block **)loops.items)[i]->start]++;
        changes[((struct block **)loops.items)[i]->loop_end + 1]--;
    }
    int depth = 0;
    for (uint32_t position = 0; position < node_count; position++) {
        struct node *node = nodes[position];
        depth += changes[position];
        uint32_t weight = 1U << (LOOP_WEIGHT_SHIFT * (depth < DEEPEST_WEIGHED_LOOP ? depth : DEEPEST_WEIGHED_LOOP));
        node->weight += weight;
        for (unsigned i = 0; node->is_needed && i < node->input_count; i++)
            node->inputs[i]->weight += weight;
    }
}

static bool has_value(const struct node *node)
{
    switch (node->operation) {
    case IR_STORE:
    case IR_BARRIER:
    case IR_GUARD:
    case IR_POLL:
        return false;
    default:
        return node->is_needed && node->operation < IR_JUMP;
    }
}

/* Takes the first stack word that is free for all of the range. `spill_ends` has the end of each word's last range. */
static void spill(struct node *node, struct ir_list *spill_ends)
{
    uint32_t index = 0;
    while (index < spill_ends->count && ((uint32_t *)spill_ends->items)[index] >= node->start)
        index++;
    if (index == spill_ends->count)
        ir_list_add(spill_ends, sizeof(uint32_t));
    ((uint32_t *)spill_ends->items)[index] = node->end;
    node->location = (uint16_t)(FIRST_SPILL + index);
}

static bool is_cheaper_to_spill(const struct node *node, const struct node *other)
{
    return (uint64_t)node->weight * (other->end - other->start + 1) <
           (uint64_t)other->weight * (node->end - node->start + 1);
}

/* If the first input dies here, the result takes its register. That saves a move where instructions work in place. */
static const struct node *reusable_input(const struct node *node)
{
    bool works_in_place =
        node->operation == IR_ARITHMETIC || node->operation == IR_DOUBLE_ARITHMETIC || node->operation == IR_LOAD;
    const struct node *input = works_in_place && !node->snapshot ? node->inputs[0] : NULL;
    if (!input || ir_is_fixed(input) || input->end != node->start || input->location >= FIRST_SPILL)
        return NULL;
    return input;
}

/* `holders` has the latest node to be given each register. */
static void assign(struct node *node, struct node **holders, struct ir_list *spill_ends)
{
    const struct node *input = reusable_input(node);
    if (input) {
        node->location = input->location;
        holders[node->location] = node;
        return;
    }
    const struct backend *backend = jit_backend();
    struct node *victim = node;
    for (uint64_t set = node->is_double ? backend->double_registers : backend->word_registers; set; set &= set - 1) {
        unsigned number = (unsigned)__builtin_ctzll(set);
        if (!holders[number] || holders[number]->end < node->start) {
            node->location = (uint16_t)number;
            holders[number] = node;
            return;
        }
        if (is_cheaper_to_spill(holders[number], victim))
            victim = holders[number];
    }
    if (victim != node) {
        node->location = victim->location;
        holders[node->location] = node;
    }
    spill(victim, spill_ends);
}

void registers_allocate(void)
{
    list_nodes();
    find_ranges();
    weigh();
    struct node *holders[FIRST_SPILL] = {0};
    struct ir_list spill_ends = {0};
    for (uint32_t position = 0; position < node_count; position++) {
        struct node *node = nodes[position];
        node->location = NO_LOCATION;
        if (!has_value(node))
            continue;
        extend_over_loops(node);
        assign(node, holders, &spill_ends);
    }
    ir_graph.spill_count = spill_ends.count;
}
