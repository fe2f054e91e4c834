/* The machine code that all units share.
 *
 * A unit is called with the callee's frame and registers in FRAMES_REGISTER and SLOTS_REGISTER, the frame's header in
 * RAX, its method in RDI, its outer environment in RSI, its block in RDX and, for a block, its code in RCX. */
#include "vm/interp/interpreter.h"
#include "vm/jit/x86/emit.h"

struct stubs stubs;
value (*jit_run)(struct frame *frame, const void *entry);

static const void *here(void)
{
    return jit_region + assembler_position();
}

static void adjust_stack(int32_t words)
{
    x86(X86_ADDRESS | X86_WIDE, RSP, at(RSP, words * (intptr_t)sizeof(value)));
}

/* Leaves with the result of a C function of the frame. */
static void return_through(const void *function)
{
    x86_move(direct(RDI), direct(FRAMES_REGISTER));
    x86_jump_out(function);
}

void stubs_store_frame(void)
{
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, header)), direct(RAX));
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, locals)), direct(SLOTS_REGISTER));
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, code)), direct(RCX));
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, outer)), direct(RSI));
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, method)), direct(RDI));
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, block)), direct(RDX));
}

/* Returns the address to which the unit returns. */
static const void *assemble_run(void)
{
    static const uint8_t kept[] = {RBX, RBP, R12, R12 + 1, R12 + 2, R15, RAX};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        x86_push(kept[i]);
    x86_move(direct(FRAMES_REGISTER), direct(RDI));
    x86_move(direct(SLOTS_REGISTER), at(RDI, offsetof(struct environment, locals)));
    x86(X86_INDIRECT, X86_CALL, direct(RSI));
    const void *return_address = here();
    /* The last was pushed only to align the stack. */
    x86_pop(RCX);
    for (size_t i = COUNT_OF(kept) - 1; i-- > 0;)
        x86_pop(kept[i]);
    x86_return();
    return return_address;
}

static void transfer(uint32_t registers, bool saves)
{
    for (; registers; registers &= registers - 1) {
        unsigned number = (unsigned)__builtin_ctz(registers);
        struct operand place = at(RSP, (intptr_t)(number * sizeof(value)));
        x86_move(saves ? place : direct(number), saves ? direct(number) : place);
    }
}

static void save_and_call_rdx(uint32_t registers)
{
    adjust_stack(-STUB_FRAME_WORDS);
    transfer(registers, true);
    x86_move(direct(RDI), direct(RAX));
    x86_move(direct(RSI), direct(RCX));
    x86_move(direct(RAX), direct(RDX));
    x86_move(direct(RDX), direct(RSP));
    x86(X86_INDIRECT, X86_CALL, direct(RAX));
}

static void restore_and_return(uint32_t registers)
{
    transfer(registers & ~KEPT_BY_C, false);
    adjust_stack(STUB_FRAME_WORDS);
    x86_return();
}

static value interpret_rest(struct frame *root)
{
    return interpret(root, NULL);
}

/* The interpreter takes over where the unit was called from it. Otherwise a new run of it finishes the root frame. */
static void assemble_exit(const void *run_return)
{
    struct label leaves = {0};
    struct label declines = {0};
    x86(X86_ADDRESS | X86_WIDE, RDX, absolute(exit_take));
    save_and_call_rdx(WORD_REGISTERS | DOUBLE_REGISTERS);
    x86(X86_TEST | X86_WIDE, RAX, direct(RAX));
    x86_jump_if(IS_NOT_EQUAL, &leaves);
    restore_and_return(WORD_REGISTERS | DOUBLE_REGISTERS);

    x86_bind(&leaves);
    x86(X86_ADD | X86_WIDE, RSP, direct(RAX));
    x86_move(direct(FRAMES_REGISTER), direct(RDX));
    x86_move(direct(SLOTS_REGISTER), at(RDX, offsetof(struct environment, locals)));
    stubs.decline = here();
    x86(X86_ADDRESS | X86_WIDE, RAX, absolute(run_return));
    x86(X86_COMPARE | X86_WIDE, RAX, at(RSP, 0));
    x86_jump_if(IS_EQUAL, &declines);
    return_through(interpret_rest);

    x86_bind(&declines);
    x86_set(RAX, FRAME_IS_READY);
    x86_return();
}

static value finish_frame(struct frame *frame, value result)
{
    if (frame_has(frame, FRAME_ESCAPED))
        frame_close(frame);
    return frame_has(frame, FRAME_CONSTRUCTOR) ? frame->environment.locals[0] : result;
}

static _Noreturn void overflow_stack(struct frame *frame)
{
    current_frame = frame + 1;
    error_raise_stack_overflow();
}

static void assemble_stubs(void)
{
    stubs_store_frame();
    return_through(control_interpret_call);

    jit_run = (value(*)(struct frame *, const void *))here();
    const void *run_return = assemble_run();
    stubs.exit = here();
    assemble_exit(run_return);

    for (size_t i = 0; i < COUNT_OF(stubs.preserving); i++) {
        uint32_t registers = WORD_REGISTERS | (i ? DOUBLE_REGISTERS : 0);
        stubs.preserving[i] = here();
        save_and_call_rdx(registers);
        restore_and_return(registers);
    }

    stubs.finish_frame = here();
    x86_move(direct(RSI), direct(RAX));
    return_through(finish_frame);
    stubs.stack_overflow = here();
    return_through(overflow_stack);
}

bool stubs_install(void)
{
    assembler_begin();
    assemble_stubs();
    if (!memory_protect(jit_region, STUBS_SIZE, true))
        return false;
    assembler_copy(jit_region);
    return memory_protect(jit_region, STUBS_SIZE, false);
}
