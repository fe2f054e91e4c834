/* Encoding x86-64 instructions, and the JIT's use of the registers.
 *
 * Code is assembled into one buffer as if it stood at the start of the region, and moved by x86_copy. The region
 * is part of the executable's image, so the VM's functions and variables are all within a 32-bit displacement. */
#ifndef PRONG_VM_JIT_X86_ASSEMBLER_H
#define PRONG_VM_JIT_X86_ASSEMBLER_H

#include "vm/jit/ir.h"

enum machine_register {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R11 = 11,
    R12,
    R15 = 15,
    XMM0,
    XMM1,
    REGISTER_COUNT = XMM0 + 16,
    NO_REGISTER = 0xff,
    /* These two hold the addresses of the root frame and of slot 0. A compiled function preserves them, and may change
     * any other register. RAX, RCX, RDX, XMM0 and XMM1 are scratch registers, which the allocator never hands out. */
    FRAMES_REGISTER = RBX,
    SLOTS_REGISTER = RBP,
};

/* Sets of registers, by bit. */
#define WORD_REGISTERS 0x0000ffc0U
#define DOUBLE_REGISTERS 0xfffc0000U
#define KEPT_BY_C 0x0000f000U

enum {
    REGION_SIZE = 64 << 20, /* Some thirty thousand methods. When it is full, the rest are interpreted. */
    CALL_LENGTH = 5,
};

/* The processor's condition codes. The lowest bit negates. */
enum x86_condition {
    X86_IS_OVERFLOW = 0,
    X86_IS_BELOW = 2,
    X86_IS_ABOVE_OR_EQUAL,
    X86_IS_EQUAL,
    X86_IS_NOT_EQUAL,
    X86_IS_BELOW_OR_EQUAL,
    X86_IS_ABOVE,
    X86_IS_UNORDERED = 10,
    X86_IS_LESS = 12,
    X86_IS_GREATER_OR_EQUAL,
    X86_IS_LESS_OR_EQUAL,
    X86_IS_GREATER,
};

/* The low bytes are the opcode's, and the third is a prefix. */
enum encoding {
    X86_ADD = 0x03,
    X86_OR = 0x0b,
    X86_AND = 0x23,
    X86_SUBTRACT = 0x2b,
    X86_XOR = 0x33,
    X86_COMPARE = 0x3b,
    X86_LOAD_SIGNED = 0x63,
    X86_MULTIPLY_IMMEDIATE = 0x69,
    X86_BYTE_IMMEDIATE = 0x80,
    X86_TEST = 0x85,
    X86_STORE_BYTE = 0x88,
    X86_STORE = 0x89,
    X86_LOAD = 0x8b,
    X86_ADDRESS = 0x8d,
    X86_SHIFT_IMMEDIATE = 0xc1,
    X86_STORE_BYTE_IMMEDIATE = 0xc6,
    X86_STORE_IMMEDIATE = 0xc7,
    X86_SHIFT = 0xd3,
    X86_TEST_BYTE_IMMEDIATE = 0xf6,
    X86_UNARY = 0xf7,
    X86_INDIRECT = 0xff,
    X86_MULTIPLY = 0x0faf,
    X86_LOAD_BYTE = 0x0fb6,
    X86_COPY_DOUBLE = 0x0f28,
    X86_AND_DOUBLE = 0x0f54,
    X86_XOR_DOUBLE = 0x0f57,
    X86_COMPARE_DOUBLE = 0x660f2e,
    X86_WORD_TO_DOUBLE = 0x660f6e,
    X86_DOUBLE_TO_WORD = 0x660f7e,
    X86_LOAD_DOUBLE = 0xf20f10,
    X86_STORE_DOUBLE = 0xf20f11,
    X86_CONVERT_TO_DOUBLE = 0xf20f2a,
    X86_TRUNCATE_DOUBLE = 0xf20f2c,
    X86_SQUARE_ROOT = 0xf20f51,
    X86_ADD_DOUBLE = 0xf20f58,
    X86_MULTIPLY_DOUBLE = 0xf20f59,
    X86_SUBTRACT_DOUBLE = 0xf20f5c,
    X86_DIVIDE_DOUBLE = 0xf20f5e,
    X86_WIDE = 1 << 24,      /* 64-bit operands. */
    X86_LOW_BYTES = 1 << 25, /* Its registers are bytes. */
};

/* What stands in place of a register in the instructions that share an opcode. */
enum extension {
    X86_ROTATE_LEFT = 0,
    X86_ROTATE_RIGHT = 1,
    X86_SHIFT_LEFT = 4,
    X86_SHIFT_RIGHT = 7,
    X86_CALL = 2,
    X86_JUMP = 4,
    X86_PUSH = 6,
    X86_DIVIDE = 7,
    X86_COMPARE_BYTE = 7,
};

/* A register, memory at base + index * scale + displacement, or with no base an absolute address. */
struct operand {
    bool is_memory;
    uint8_t base;
    uint8_t index;
    uint8_t scale;
    intptr_t displacement;
};

static inline struct operand direct(unsigned number)
{
    return (struct operand){false, (uint8_t)number, NO_REGISTER, 1, 0};
}

static inline struct operand at(unsigned base, intptr_t displacement)
{
    return (struct operand){true, (uint8_t)base, NO_REGISTER, 1, displacement};
}

static inline struct operand absolute(const volatile void *address)
{
    return at(NO_REGISTER, (intptr_t)address);
}

static inline bool fits_32_bits(int64_t number)
{
    return number == (int32_t)number;
}

void x86_begin(void);
uint32_t x86_position(void);
/* Whether `absolute` can name the address. */
bool x86_reaches(intptr_t address);
/* Writes the code to its place in the region, which must be writable. */
void x86_copy(uint8_t *destination);

void x86(unsigned encoding, unsigned number, struct operand operand);
/* The same, followed by an immediate of 1 or 4 bytes. */
void x86_with(unsigned encoding, unsigned number, struct operand operand, int32_t immediate, unsigned size);
/* `encoding` is one from X86_ADD to X86_COMPARE. */
void x86_arithmetic(unsigned encoding, struct operand target, int32_t immediate);
void x86_test_bits(struct operand operand, int32_t bits);
/* Tests a mask against the 32 bits in memory. It reads only one byte if that has all of the mask. */
void x86_test_memory(struct operand place, uint32_t mask);
/* Leaves the flags as they are. */
void x86_set(unsigned number, int64_t immediate);
/* Ten bytes, whatever the number. */
void x86_set_wide(unsigned number, int64_t immediate);
/* Between registers of one class, or between one and memory. */
void x86_move(struct operand target, struct operand source);
void x86_push(unsigned number);
void x86_pop(unsigned number);
void x86_sign_extend_rax(void);
void x86_return(void);
void x86_trap(void);
void x86_call(const void *function);
void x86_jump_out(const void *address);
void x86_jump_out_if(enum x86_condition condition, const void *address);
void x86_jump(struct label *label);
void x86_jump_if(enum x86_condition condition, struct label *label);
void x86_address_of(unsigned number, struct label *label);
/* Four bytes of data. */
void x86_distance_to(struct label *label);
void x86_bind(struct label *label);
/* Overwrites the bytes at `place` with a call. */
void x86_patch_call(uint8_t *place, const void *function);

#endif
