/* Parallel moves, as into a basic block's phis or a call's argument registers. A move waits until no other still has to
 * read its destination. */
#include "vm/jit/codegen.h"

static bool reads(const struct move *move, unsigned location)
{
    return !ir_is_fixed(move->node) && move->node->location == location;
}

static bool is_still_read(const struct move *moves, unsigned count, unsigned index)
{
    for (unsigned i = 0; i < count; i++) {
        if (i != index && reads(&moves[i], moves[index].location))
            return true;
    }
    return false;
}

/* Every move that is left is part of a cycle. One source goes to a spare register. */
static void break_cycle(struct move *move, unsigned spare)
{
    struct node *copy = ir_allocate(sizeof *copy);
    copy->operation = IR_PHI;
    copy->is_double = move->node->is_double;
    copy->location = (uint16_t)(copy->is_double ? jit_backend()->spare_double : spare);
    jit_backend()->move(copy->location, move->node);
    move->node = copy;
}

void moves_perform(struct move *moves, unsigned count, unsigned spare)
{
    while (count > 0) {
        unsigned count_before = count;
        for (unsigned i = count; i-- > 0;) {
            bool is_in_place = reads(&moves[i], moves[i].location);
            if (!is_in_place && is_still_read(moves, count, i))
                continue;
            if (!is_in_place)
                jit_backend()->move(moves[i].location, moves[i].node);
            moves[i] = moves[--count];
        }
        if (count == count_before)
            break_cycle(&moves[0], spare);
    }
}
