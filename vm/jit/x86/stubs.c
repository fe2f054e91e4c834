/* The machine code that all compiled functions share.
 *
 * A compiled function is called with the callee's frame and registers in FRAMES_REGISTER and SLOTS_REGISTER, the
 * frame's header in RAX, its method in RDI, its outer environment in RSI, its block in RDX and, for a block, its
 * bytecode body in RCX. */
#include "vm/interp/interpreter.h"
#include "vm/jit/x86/emit.h"

static const void *stubs[STUB_COUNT];

const void *x86_stub(enum stub stub)
{
    return stubs[stub];
}

static const void *here(void)
{
    return jit_backend()->region + x86_position();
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

void x86_store_frame(void)
{
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, header)), direct(RAX));
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, locals)), direct(SLOTS_REGISTER));
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, code)), direct(RCX));
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, outer)), direct(RSI));
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, method)), direct(RDI));
    x86_move(at(FRAMES_REGISTER, offsetof(struct environment, block)), direct(RDX));
}

/* jit_run, which enters machine code from C. Returns the address to which the compiled function returns. */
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
    x86(X86_ADDRESS | X86_WIDE, RDX, at(RSP, (STUB_FRAME_WORDS + 1) * sizeof(value))); /* The anchor. */
    x86(X86_INDIRECT, X86_CALL, direct(RAX));
}

static void restore_and_return(uint32_t registers)
{
    transfer(registers & ~KEPT_BY_C, false);
    adjust_stack(STUB_FRAME_WORDS);
    x86_return();
}

/* Returned in RAX and RDX. */
struct departure {
    uintptr_t stack_size; /* What to take off the native stack to leave the function, or 0 to go on in it. */
    struct frame *root;
};

static struct departure take_exit(value result, uintptr_t unused, const uintptr_t *anchor)
{
    struct stop stop;
    if (!deoptimize_at(anchor, result, &stop))
        return (struct departure){0};
    const uintptr_t *stack_pointer = anchor - 1 - STUB_FRAME_WORDS;
    return (struct departure){(uintptr_t)stop.machine.spills - (uintptr_t)stack_pointer + stop.compiled->stack_size,
                              stop.root};
}

/* If jit_run called the function, the stub returns to the interpreter that called that. If other machine code did, that
 * expects a result, so a nested run of the interpreter finishes the root frame. */
static void assemble_exit(const void *run_return)
{
    struct label leaves = {0};
    struct label declines = {0};
    x86(X86_ADDRESS | X86_WIDE, RDX, absolute(take_exit));
    save_and_call_rdx(WORD_REGISTERS | DOUBLE_REGISTERS);
    x86(X86_TEST | X86_WIDE, RAX, direct(RAX));
    x86_jump_if(X86_IS_NOT_EQUAL, &leaves);
    restore_and_return(WORD_REGISTERS | DOUBLE_REGISTERS);

    x86_bind(&leaves);
    x86(X86_ADD | X86_WIDE, RSP, direct(RAX));
    x86_move(direct(FRAMES_REGISTER), direct(RDX));
    x86_move(direct(SLOTS_REGISTER), at(RDX, offsetof(struct environment, locals)));
    stubs[STUB_DECLINE] = here();
    x86(X86_ADDRESS | X86_WIDE, RAX, absolute(run_return));
    x86(X86_COMPARE | X86_WIDE, RAX, at(RSP, 0));
    x86_jump_if(X86_IS_EQUAL, &declines);
    return_through(callout_interpret_rest);

    x86_bind(&declines);
    x86_set(RAX, FRAME_IS_READY);
    x86_return();
}

static void assemble_preserving(enum stub stub, uint32_t registers)
{
    stubs[stub] = here();
    save_and_call_rdx(registers);
    restore_and_return(registers);
}

const void *x86_assemble_stubs(void)
{
    x86_begin();
    x86_store_frame();
    return_through(callout_interpret_call);

    const void *run = here();
    const void *run_return = assemble_run();
    stubs[STUB_EXIT] = here();
    assemble_exit(run_return);
    assemble_preserving(STUB_PRESERVE_WORDS, WORD_REGISTERS);
    assemble_preserving(STUB_PRESERVE_ALL, WORD_REGISTERS | DOUBLE_REGISTERS);

    stubs[STUB_FINISH_FRAME] = here();
    x86_move(direct(RSI), direct(RAX));
    return_through(callout_finish_frame);
    stubs[STUB_STACK_OVERFLOW] = here();
    return_through(callout_overflow_stack);
    return run;
}
