/* From nodes to the places where their values are. */
#include "vm/jit/x86/emit.h"

struct operand operand_at_location(unsigned location)
{
    if (location < FIRST_SPILL)
        return direct(location);
    return at(RSP, (intptr_t)((location - FIRST_SPILL + emitter.pushed_words) * sizeof(value)));
}

static struct operand fixed_address(const struct node *node, intptr_t offset)
{
    return at(node->operation == IR_FRAMES ? FRAMES_REGISTER : SLOTS_REGISTER, node->immediate + offset);
}

void operand_load(unsigned number, const struct node *node)
{
    if (!ir_is_fixed(node)) {
        x86_move(direct(number), operand_at_location(node->location));
    } else if (!ir_is_constant(node)) {
        x86(X86_ADDRESS | X86_WIDE, number, fixed_address(node, 0));
    } else if (number < XMM0) {
        x86_set(number, node->immediate);
    } else if (node->immediate == 0) {
        x86(X86_XOR_DOUBLE, number, direct(number));
    } else {
        x86_set(RAX, node->immediate);
        x86(X86_WORD_TO_DOUBLE | X86_WIDE, number, direct(RAX));
    }
}

unsigned operand_in_register(const struct node *node, unsigned scratch)
{
    if (!ir_is_fixed(node) && node->location < FIRST_SPILL)
        return node->location;
    operand_load(scratch, node);
    return scratch;
}

struct operand operand_of(const struct node *node, unsigned scratch)
{
    return ir_is_fixed(node) ? direct(operand_in_register(node, scratch)) : operand_at_location(node->location);
}

bool operand_is_immediate(const struct node *node)
{
    return ir_is_constant(node) && fits_32_bits(node->immediate);
}

void operand_store(struct operand target, const struct node *node)
{
    if (!target.is_memory)
        operand_load(target.base, node);
    else if (operand_is_immediate(node))
        x86_with(X86_STORE_IMMEDIATE | X86_WIDE, 0, target, (int32_t)node->immediate, 4);
    else
        x86_move(target, direct(operand_in_register(node, RAX)));
}

struct operand operand_in_memory(const struct node *base, const struct node *index, unsigned scale, int32_t offset)
{
    if (!index && ir_is_constant(base) && assembler_reaches(base->immediate))
        return at(NO_REGISTER, base->immediate + offset);
    bool is_in_frame = ir_is_fixed(base) && !ir_is_constant(base);
    struct operand place = is_in_frame ? fixed_address(base, offset) : at(operand_in_register(base, RCX), offset);
    if (index && operand_is_immediate(index) && fits_32_bits(place.displacement + index->immediate * scale)) {
        place.displacement += index->immediate * scale;
    } else if (index) {
        place.index = (uint8_t)operand_in_register(index, RDX);
        place.scale = (uint8_t)scale;
    }
    return place;
}

unsigned operand_target(const struct node *node)
{
    if (node->location < FIRST_SPILL)
        return node->location;
    return node->is_double ? XMM0 : RAX;
}

void operand_finish(const struct node *node, unsigned number)
{
    x86_move(operand_at_location(node->location), direct(number));
}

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
    copy->location = (uint16_t)(copy->is_double ? XMM0 : spare);
    operand_load(copy->location, move->node);
    move->node = copy;
}

void operands_move(struct move *moves, unsigned count, unsigned spare)
{
    while (count > 0) {
        unsigned count_before = count;
        for (unsigned i = count; i-- > 0;) {
            bool is_in_place = reads(&moves[i], moves[i].location);
            if (!is_in_place && is_still_read(moves, count, i))
                continue;
            if (!is_in_place)
                operand_store(operand_at_location(moves[i].location), moves[i].node);
            moves[i] = moves[--count];
        }
        if (count == count_before)
            break_cycle(&moves[0], spare);
    }
}
