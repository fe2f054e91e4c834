/* The x86-64 back end's table, and finding the values of a stopped function on its stack. */
#include "vm/jit/x86/emit.h"

enum {
    PAGE_SIZE_OF_X86 = 4096,
    STUBS_SIZE = PAGE_SIZE_OF_X86,
};

static _Alignas(PAGE_SIZE_OF_X86) uint8_t region[REGION_SIZE];

static void move(unsigned location, const struct node *node)
{
    x86_store(x86_location(location), node);
}

/* Leaves room for a patch at the last return address. */
static void finish(void)
{
    for (unsigned i = 0; i < CALL_LENGTH; i++)
        x86_trap();
}

static void patch(uint8_t *place)
{
    x86_patch_call(place, x86_stub(STUB_EXIT));
}

static const uint8_t *return_address(const uintptr_t *anchor)
{
    return (const uint8_t *)anchor[-1];
}

static struct machine_state locate(const uintptr_t *anchor, const struct deopt_point *point, uintptr_t *scratch)
{
    if (point->kind != POINT_LEAF)
        return (struct machine_state){anchor - 1 - STUB_FRAME_WORDS, anchor};
    const uintptr_t *saved = anchor + (point->backend_data >> PUSHED_ARGUMENTS_SHIFT);
    for (uint32_t set = (uint32_t)point->backend_data; set; set &= set - 1)
        scratch[__builtin_ctz(set)] = *saved++;
    return (struct machine_state){scratch, saved};
}

const struct backend *jit_backend(void)
{
    static const struct backend backend = {
        .region = region,
        .region_size = REGION_SIZE,
        .stubs_size = STUBS_SIZE,
        .word_registers = WORD_REGISTERS,
        .double_registers = DOUBLE_REGISTERS,
        .spare_word = RCX,
        .spare_double = XMM0,
        .assemble_stubs = x86_assemble_stubs,
        .begin = x86_emit_prologue,
        .position = x86_position,
        .bind = x86_bind,
        .jump = x86_jump,
        .move = move,
        .emit_node = x86_emit_node,
        .emit_test = x86_emit_test,
        .emit_exit = x86_emit_exit,
        .finish = finish,
        .copy = x86_copy,
        .patch = patch,
        .patch_length = CALL_LENGTH,
        .return_address = return_address,
        .locate = locate,
    };
    return &backend;
}
