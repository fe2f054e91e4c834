/* Switching between native stacks: a few instructions on x86-64, and ucontext elsewhere. */
#ifndef PRONG_VM_THREAD_CONTEXT_H
#define PRONG_VM_THREAD_CONTEXT_H

#include <stddef.h>

#ifndef __x86_64__
#include <ucontext.h>
#endif

struct context {
    /* Everything that the suspended code holds is in this struct, or on its stack from here up. */
    void *stack_pointer;
    const void *stack_bottom;
    size_t stack_size;
#ifndef __x86_64__
    ucontext_t machine;
#endif
};

/* The first switch to it calls `entry`, which must call context_arrive first and never return. */
void context_create(struct context *context, void (*entry)(void));
void context_arrive(void);
void context_switch(struct context *from, struct context *to);

#endif
