#include "vm/thread/context.h"

#include <stdint.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#endif

#ifdef __x86_64__

enum {
    SAVED_REGISTERS = 6
};

void context_swap_stacks(void **from, void *to);

__asm__(".pushsection .text\n"
        ".type context_swap_stacks, @function\n"
        "context_swap_stacks:\n"
        "    pushq %rbp\n"
        "    pushq %rbx\n"
        "    pushq %r12\n"
        "    pushq %r13\n"
        "    pushq %r14\n"
        "    pushq %r15\n"
        "    movq %rsp, (%rdi)\n"
        "    movq %rsi, %rsp\n"
        "    popq %r15\n"
        "    popq %r14\n"
        "    popq %r13\n"
        "    popq %r12\n"
        "    popq %rbx\n"
        "    popq %rbp\n"
        "    ret\n"
        ".size context_swap_stacks, .-context_swap_stacks\n"
        ".popsection\n");

static void prepare(struct context *context, void (*entry)(void))
{
    uintptr_t *top = (uintptr_t *)((const char *)context->stack_bottom + context->stack_size);
    *--top = 0; /* The return address of `entry`, which also gives it the alignment that a call would. */
    *--top = (uintptr_t)entry;
    for (int i = 0; i < SAVED_REGISTERS; i++)
        *--top = 0;
    context->stack_pointer = top;
}

static void swap(struct context *from, const struct context *to)
{
    context_swap_stacks(&from->stack_pointer, to->stack_pointer);
}

#else

static void prepare(struct context *context, void (*entry)(void))
{
    getcontext(&context->machine);
    context->machine.uc_stack = (stack_t){.ss_sp = (void *)context->stack_bottom, .ss_size = context->stack_size};
    context->machine.uc_link = NULL;
    makecontext(&context->machine, entry, 0);
    context->stack_pointer = (char *)context->stack_bottom + context->stack_size;
}

__attribute__((noinline)) static void swap(struct context *from, const struct context *to)
{
    void *marker = NULL;
    from->stack_pointer = &marker;
    swapcontext(&from->machine, &to->machine);
}

#endif

void context_create(struct context *context, void (*entry)(void))
{
#ifdef __SANITIZE_ADDRESS__
    /* The stack may be that of a fiber that never returned from its frames. */
    __asan_unpoison_memory_region(context->stack_bottom, context->stack_size);
#endif
    prepare(context, entry);
}

void context_arrive(void)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(NULL, NULL, NULL);
#endif
}

void context_switch(struct context *from, struct context *to)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(NULL, to->stack_bottom, to->stack_size);
#endif
    swap(from, to);
    context_arrive();
}
