/* A fiber's stacks: one mapping with a guard page, the native stack and then the VM stack. */
#include <sys/mman.h>

#include "vm/data/core_classes.h"
#include "vm/thread/internal.h"

enum {
    GUARD_SIZE = 64 << 10,
    /* A call takes some 150 bytes of VM stack, so a thread can go about as deep as on CRuby. */
    THREAD_VM_STACK_SIZE = 2 << 20,
    FIBER_VM_STACK_SIZE = 512 << 10,
    FIBER_NATIVE_STACK_SIZE = 2 << 20,
    /* What a builtin, a library or a collection may use below the last stack_check. */
    NATIVE_STACK_MARGIN = 256 << 10,
    /* Stacks kept for the next fibers. Past that they are unmapped a few at a time, since each takes a system call. */
    POOL_SIZE = 64,
    TRIMMED_AT_ONCE = 8,
    /* A suspended fiber's stacks take about as long to trace as this many bytes of cells, and more for each frame. */
    SHALLOW_STACK_WORK_BYTES = 1024,
    FRAME_WORK_BYTES = 128,
    /* The native stack grows down, and the VM stack up, from this far into one page, which is all that a shallow
     * fiber then needs for both. */
    NATIVE_SHARE_OF_PAGE = 2560,
};

/* Linked through the top word of each, which has been touched already. */
static char *pool;
static size_t pooled;

static size_t mapping_size(const struct fiber_stacks *stacks)
{
    return GUARD_SIZE + stacks->native_size + stacks->vm_size;
}

static char **next_in_pool(char *mapping)
{
    return (char **)(mapping + GUARD_SIZE + FIBER_NATIVE_STACK_SIZE + FIBER_VM_STACK_SIZE) - 1;
}

static char *take_from_pool(void)
{
    char *mapping = pool;
    pool = *next_in_pool(mapping);
    pooled--;
    return mapping;
}

bool fiber_stacks_trim(void)
{
    for (int i = 0; i < TRIMMED_AT_ONCE && pooled > POOL_SIZE; i++)
        munmap(take_from_pool(), GUARD_SIZE + FIBER_NATIVE_STACK_SIZE + FIBER_VM_STACK_SIZE);
    return pooled > POOL_SIZE;
}

static char *map_stacks(size_t size)
{
    char *mapping =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    madvise(mapping, size, MADV_NOHUGEPAGE);
    if (mprotect(mapping, GUARD_SIZE, PROT_NONE) == 0)
        return mapping;
    munmap(mapping, size);
    return NULL;
}

struct fiber_stacks fiber_stacks_acquire(bool for_thread)
{
    struct fiber_stacks stacks = {NULL, for_thread ? 0 : FIBER_NATIVE_STACK_SIZE,
                                  for_thread ? THREAD_VM_STACK_SIZE : FIBER_VM_STACK_SIZE};
    stacks.mapping = !for_thread && pooled > 0 ? take_from_pool() : map_stacks(mapping_size(&stacks));
    if (!stacks.mapping) {
        gc_collect_major(true);
        stacks.mapping = !for_thread && pooled > 0 ? take_from_pool() : map_stacks(mapping_size(&stacks));
    }
    if (!stacks.mapping)
        error_raise(for_thread ? error_thread : error_fiber, "can't allocate a stack: out of memory or of mappings");
    /* The few pages that every fiber touches, so that abandoned ones bring on a collection. */
    gc_account_external(GUARD_SIZE / 4);
    return stacks;
}

void fiber_stacks_release(struct fiber_stacks *stacks)
{
    if (!stacks->mapping)
        return;
    if (stacks->native_size > 0) {
        *next_in_pool(stacks->mapping) = pool;
        pool = stacks->mapping;
        if (++pooled > POOL_SIZE)
            thread_request_gc_poll();
    } else {
        munmap(stacks->mapping, mapping_size(stacks));
    }
    stacks->mapping = NULL;
}

void fiber_prepare(struct fiber *fiber, const char *native_bottom, const char *native_top)
{
    char *vm_stack = fiber->stacks.mapping + GUARD_SIZE + fiber->stacks.native_size + NATIVE_SHARE_OF_PAGE;
    if (!native_top) {
        native_bottom = fiber->stacks.mapping + GUARD_SIZE;
        native_top = vm_stack;
    }
    fiber->native_top = native_top;
    fiber->context.stack_bottom = native_bottom;
    fiber->context.stack_size = (size_t)(native_top - native_bottom);
    fiber->execution = (struct execution){
        .fiber = (value)fiber,
        .native_stack_limit = (char *)native_bottom + NATIVE_STACK_MARGIN,
        .root_code = is_proc(fiber->proc) ? proc_of(fiber->proc)->code : NULL,
    };
    /* There is always a frame, for calls from C to go above. */
    fiber->frames_end = (struct frame *)(fiber->stacks.mapping + mapping_size(&fiber->stacks));
    fiber->frame = fiber->frames_end - 1;
    *fiber->frame = (struct frame){.environment = {.header.shape = 1, .locals = (value *)vm_stack}};
    fiber->frame->environment.locals[0] = main_object;
}

void fiber_save(struct fiber *fiber)
{
    fiber->execution = running;
    fiber->frame = current_frame;
}

void fiber_leave(struct fiber *fiber)
{
    fiber_save(fiber);
    /* Its stacks were roots, and are now edges. */
    uint64_t collections = vm_statistics->gc.minor_count + vm_statistics->gc.major_count;
    if (fiber->left_after_collections != collections)
        gc_expect_tracing(SHALLOW_STACK_WORK_BYTES + (size_t)(frames_end - current_frame) * FRAME_WORK_BYTES);
    fiber->left_after_collections = collections;
    gc_barrier(fiber);
}

void fiber_restore(const struct fiber *fiber)
{
    running = fiber->execution;
    current_frame = fiber->frame;
    frames_end = fiber->frames_end;
}

void fiber_trace_stacks(const struct fiber *fiber, struct gc_visitor *visitor)
{
    if (!fiber->frame)
        return;
    frames_trace(fiber->frame, fiber->frames_end, visitor);
    gc_visit_conservatively(visitor, &fiber->execution.errinfo, &fiber->execution.errinfo + 1);
    gc_visit_conservatively(visitor, &fiber->context, &fiber->context + 1);
    gc_visit_conservatively(visitor, fiber->context.stack_pointer, fiber->native_top);
}
