#include "vm/jit/x86/assembler.h"

#include "vm/jit/backend.h"

enum {
    LARGEST_FUNCTION = 1 << 20,
    LONGEST_INSTRUCTION = 16,
    /* Half of what a displacement spans, so that it holds from anywhere in the region. */
    REACH = 1 << 30,
};

static uint8_t buffer[LARGEST_FUNCTION];
static uint32_t position;
static struct ir_list relocations; /* Where there are displacements that lead out of the code. */

void x86_begin(void)
{
    position = 0;
    relocations = (struct ir_list){0};
}

uint32_t x86_position(void)
{
    return position;
}

bool x86_reaches(intptr_t address)
{
    return labs(address - (intptr_t)jit_backend()->region) < REACH;
}

static void adjust(uint8_t *place, int32_t amount)
{
    int32_t word;
    memcpy(&word, place, sizeof word);
    word += amount;
    memcpy(place, &word, sizeof word);
}

void x86_copy(uint8_t *destination)
{
    for (uint32_t i = 0; i < relocations.count; i++)
        adjust(buffer + ((uint32_t *)relocations.items)[i], (int32_t)(jit_backend()->region - destination));
    memcpy(destination, buffer, position);
}

static void put(unsigned byte)
{
    buffer[position++] = (uint8_t)byte;
}

/* A number is always written as eight bytes, and then cut to size. */
static void make_room(void)
{
    if (position + LONGEST_INSTRUCTION + sizeof(int64_t) > LARGEST_FUNCTION)
        ir_abandon();
}

static void put_first(unsigned byte)
{
    make_room();
    put(byte);
}

static void put_number(int64_t number, unsigned size)
{
    memcpy(buffer + position, &number, sizeof number);
    position += size;
}

static void put_relative(intptr_t address, unsigned bytes_after)
{
    *(uint32_t *)ir_list_add(&relocations, sizeof position) = position;
    put_number(address - (intptr_t)jit_backend()->region - (position + 4 + bytes_after), 4);
}

static bool fits_8_bits(int64_t number)
{
    return number == (int8_t)number;
}

static unsigned high_bit(unsigned number)
{
    return number == NO_REGISTER ? 0 : (number >> 3) & 1;
}

/* The ModRM byte, and any SIB byte and displacement. As a base there, RBP can mean "relative to the next instruction",
 * and RSP means "see the SIB byte". */
static void put_memory(unsigned field, struct operand operand, unsigned bytes_after)
{
    if (operand.base == NO_REGISTER) {
        put(field | RBP);
        put_relative(operand.displacement, bytes_after);
        return;
    }
    unsigned base = operand.base & 7;
    unsigned size = operand.displacement == 0 && base != RBP ? 0 : fits_8_bits(operand.displacement) ? 1 : 4;
    unsigned mode = size == 4 ? 0x80 : size << 6;
    if (operand.index == NO_REGISTER && base != RSP) {
        put(mode | field | base);
    } else {
        put(mode | field | RSP);
        put((unsigned)__builtin_ctz(operand.scale) << 6 |
            (operand.index == NO_REGISTER ? RSP : operand.index & 7) << 3 | base);
    }
    put_number(operand.displacement, size);
}

void x86_with(unsigned encoding, unsigned number, struct operand operand, int32_t immediate, unsigned size)
{
    unsigned extension =
        (encoding & X86_WIDE ? 8 : 0) | high_bit(number) << 2 | high_bit(operand.index) << 1 | high_bit(operand.base);
    make_room();
    if (encoding & 0xff0000)
        put(encoding >> 16);
    if (extension || (encoding & X86_LOW_BYTES))
        put(0x40 | extension);
    if (encoding & 0xff00)
        put(encoding >> 8);
    put(encoding);
    if (operand.is_memory)
        put_memory((number & 7) << 3, operand, size);
    else
        put(0xc0 | (number & 7) << 3 | (operand.base & 7));
    put_number(immediate, size);
}

void x86(unsigned encoding, unsigned number, struct operand operand)
{
    x86_with(encoding, number, operand, 0, 0);
}

void x86_arithmetic(unsigned encoding, struct operand target, int32_t immediate)
{
    bool is_short = fits_8_bits(immediate);
    x86_with((encoding & X86_WIDE) | (is_short ? 0x83 : 0x81), (encoding >> 3) & 7, target, immediate,
             is_short ? 1 : 4);
}

void x86_test_bits(struct operand operand, int32_t bits)
{
    if (bits == (uint8_t)bits)
        x86_with(X86_TEST_BYTE_IMMEDIATE | (operand.is_memory ? 0 : X86_LOW_BYTES), 0, operand, bits, 1);
    else
        x86_with(X86_UNARY | X86_WIDE, 0, operand, bits, 4);
}

void x86_test_memory(struct operand place, uint32_t mask)
{
    unsigned skipped = (unsigned)__builtin_ctz(mask) / CHAR_BIT;
    if (mask >> (skipped * CHAR_BIT) > UINT8_MAX) {
        x86_with(X86_UNARY, 0, place, (int32_t)mask, 4);
        return;
    }
    place.displacement += skipped;
    x86_test_bits(place, (int32_t)(mask >> (skipped * CHAR_BIT)));
}

static void put_with_register(unsigned opcode, unsigned number)
{
    if (high_bit(number))
        put_first(0x41);
    put_first(opcode | (number & 7));
}

void x86_set_wide(unsigned number, int64_t immediate)
{
    put_first(0x48 | high_bit(number));
    put(0xb8 | (number & 7));
    put_number(immediate, sizeof immediate);
}

void x86_set(unsigned number, int64_t immediate)
{
    if (immediate == (uint32_t)immediate) {
        put_with_register(0xb8, number);
        put_number(immediate, 4);
    } else if (fits_32_bits(immediate)) {
        x86_with(X86_STORE_IMMEDIATE | X86_WIDE, 0, direct(number), (int32_t)immediate, 4);
    } else {
        x86_set_wide(number, immediate);
    }
}

void x86_move(struct operand target, struct operand source)
{
    if (target.is_memory)
        x86(source.base >= XMM0 ? X86_STORE_DOUBLE : X86_STORE | X86_WIDE, source.base, target);
    else if (source.is_memory)
        x86(target.base >= XMM0 ? X86_LOAD_DOUBLE : X86_LOAD | X86_WIDE, target.base, source);
    else if (target.base != source.base)
        x86(target.base >= XMM0 ? X86_COPY_DOUBLE : X86_LOAD | X86_WIDE, target.base, source);
}

void x86_push(unsigned number)
{
    put_with_register(0x50, number);
}

void x86_pop(unsigned number)
{
    put_with_register(0x58, number);
}

void x86_sign_extend_rax(void)
{
    put_first(0x48);
    put(0x99);
}

void x86_return(void)
{
    put_first(0xc3);
}

void x86_trap(void)
{
    put_first(0xcc);
}

void x86_call(const void *function)
{
    put_first(0xe8);
    put_relative((intptr_t)function, 0);
}

void x86_jump_out(const void *address)
{
    put_first(0xe9);
    put_relative((intptr_t)address, 0);
}

void x86_jump_out_if(enum x86_condition condition, const void *address)
{
    put_first(0x0f);
    put(0x80 | condition);
    put_relative((intptr_t)address, 0);
}

/* The uses of an unbound label are a list, linked through their displacements. */
void x86_distance_to(struct label *label)
{
    make_room();
    if (label->position) {
        put_number((int64_t)label->position - (position + 4), 4);
        return;
    }
    put_number(label->last_use, 4);
    label->last_use = position;
}

static bool put_short_jump(unsigned opcode, const struct label *label)
{
    int64_t distance = (int64_t)label->position - (position + 2);
    if (!label->position || !fits_8_bits(distance))
        return false;
    put_first(opcode);
    put_number(distance, 1);
    return true;
}

void x86_jump(struct label *label)
{
    if (put_short_jump(0xeb, label))
        return;
    put_first(0xe9);
    x86_distance_to(label);
}

void x86_jump_if(enum x86_condition condition, struct label *label)
{
    if (put_short_jump(0x70 | condition, label))
        return;
    put_first(0x0f);
    put(0x80 | condition);
    x86_distance_to(label);
}

void x86_address_of(unsigned number, struct label *label)
{
    put_first(0x48 | high_bit(number) << 2);
    put(X86_ADDRESS);
    put((number & 7) << 3 | RBP);
    x86_distance_to(label);
}

void x86_bind(struct label *label)
{
    label->position = position;
    while (label->last_use) {
        uint32_t end = label->last_use;
        uint32_t distance = position - end;
        memcpy(&label->last_use, buffer + end - 4, 4);
        memcpy(buffer + end - 4, &distance, 4);
    }
}

void x86_patch_call(uint8_t *place, const void *function)
{
    int32_t distance = (int32_t)((const uint8_t *)function - (place + CALL_LENGTH));
    place[0] = 0xe8;
    memcpy(place + 1, &distance, sizeof distance);
}
