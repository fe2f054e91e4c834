/* From nodes to the places where their values are. */
#include "vm/jit/x86/emit.h"

static uint32_t pushed_words; /* Below the spilled values, while a leaf call is being set up. */

void x86_note_pushed(int words)
{
    pushed_words += (uint32_t)words;
}

void x86_forget_pushed(void)
{
    pushed_words = 0;
}

struct operand x86_location(unsigned location)
{
    if (location < FIRST_SPILL)
        return direct(location);
    return at(RSP, (intptr_t)((location - FIRST_SPILL + pushed_words) * sizeof(value)));
}

static struct operand fixed_address(const struct node *node, intptr_t offset)
{
    return at(node->operation == IR_FRAMES ? FRAMES_REGISTER : SLOTS_REGISTER, node->immediate + offset);
}

void x86_load(unsigned number, const struct node *node)
{
    if (!ir_is_fixed(node)) {
        x86_move(direct(number), x86_location(node->location));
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

unsigned x86_in_register(const struct node *node, unsigned scratch)
{
    if (!ir_is_fixed(node) && node->location < FIRST_SPILL)
        return node->location;
    x86_load(scratch, node);
    return scratch;
}

struct operand x86_operand_of(const struct node *node, unsigned scratch)
{
    return ir_is_fixed(node) ? direct(x86_in_register(node, scratch)) : x86_location(node->location);
}

bool x86_is_immediate(const struct node *node)
{
    return ir_is_constant(node) && fits_32_bits(node->immediate);
}

void x86_store(struct operand target, const struct node *node)
{
    if (!target.is_memory)
        x86_load(target.base, node);
    else if (x86_is_immediate(node))
        x86_with(X86_STORE_IMMEDIATE | X86_WIDE, 0, target, (int32_t)node->immediate, 4);
    else
        x86_move(target, direct(x86_in_register(node, RAX)));
}

struct operand x86_in_memory(const struct node *base, const struct node *index, unsigned scale, int32_t offset)
{
    if (!index && ir_is_constant(base) && x86_reaches(base->immediate))
        return at(NO_REGISTER, base->immediate + offset);
    bool is_in_frame = ir_is_fixed(base) && !ir_is_constant(base);
    struct operand place = is_in_frame ? fixed_address(base, offset) : at(x86_in_register(base, RCX), offset);
    if (index && x86_is_immediate(index) && fits_32_bits(place.displacement + index->immediate * scale)) {
        place.displacement += index->immediate * scale;
    } else if (index) {
        place.index = (uint8_t)x86_in_register(index, RDX);
        place.scale = (uint8_t)scale;
    }
    return place;
}

unsigned x86_target(const struct node *node)
{
    if (node->location < FIRST_SPILL)
        return node->location;
    return node->is_double ? XMM0 : RAX;
}

void x86_finish(const struct node *node, unsigned number)
{
    x86_move(x86_location(node->location), direct(number));
}
