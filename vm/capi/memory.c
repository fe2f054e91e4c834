/* malloc for extensions. They may call it with or without the GVL, and mix it with the C library's own functions. */
#include "vm/capi/internal.h"

static _Noreturn void raise_no_memory(void)
{
    if (!thread_holds_gvl())
        vm_panic("an extension ran out of memory without the GVL");
    error_raise_no_memory();
}

/* Counting it never collects by itself, so an extension's half-built struct is not traced here. */
static void *accounted(void *memory, size_t size)
{
    if (!memory)
        raise_no_memory();
    if (thread_holds_gvl())
        gc_account_external(size);
    return memory;
}

CAPI _Noreturn void rb_memerror(void)
{
    raise_no_memory();
}

CAPI _Noreturn void ruby_malloc_size_overflow(size_t count, size_t size)
{
    error_raise(error_argument, "malloc: possible integer overflow (%zu*%zu)", count, size);
}

CAPI _Noreturn void ruby_malloc_add_size_overflow(size_t first, size_t second)
{
    error_raise(error_argument, "malloc: possible integer overflow (%zu+%zu)", first, second);
}

static size_t product(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        error_raise(error_argument, "integer overflow: %zu * %zu > %zu", count, size, SIZE_MAX);
    return total;
}

CAPI void *ruby_xmalloc(size_t size)
{
    return accounted(malloc(size ? size : 1), size);
}

CAPI void *ruby_xmalloc2(size_t count, size_t size)
{
    return ruby_xmalloc(product(count, size));
}

CAPI void *ruby_xcalloc(size_t count, size_t size)
{
    size_t total = product(count, size);
    return accounted(calloc(total ? total : 1, 1), total);
}

CAPI void *ruby_xrealloc(void *memory, size_t size)
{
    /* Growth is usually geometric, so about half of it is new. */
    return accounted(realloc(memory, size ? size : 1), memory ? size / 2 : size);
}

CAPI void *ruby_xrealloc2(void *memory, size_t count, size_t size)
{
    return ruby_xrealloc(memory, product(count, size));
}

CAPI void ruby_xfree(void *memory)
{
    free(memory);
}

CAPI char *ruby_strdup(const char *text)
{
    return memcpy(ruby_xmalloc(strlen(text) + 1), text, strlen(text) + 1);
}

/* ALLOCV's memory, which may hold values. The extension keeps its owner on the stack, so a raise cannot leak it. */

struct temporary {
    size_t words;
    value contents[] __attribute__((aligned(GC_GRANULE)));
};

static void mark_temporary(void *data)
{
    const struct temporary *buffer = data;
    gc_visit_conservatively(foreign_visitor(), buffer->contents, buffer->contents + buffer->words);
}

static const struct foreign_type temporary_type = {.name = "temporary buffer", .mark = mark_temporary, .free = free};

CAPI void *rb_alloc_tmp_buffer_with_count(volatile value *owner, size_t size, size_t words)
{
    struct typed_data *holder = (struct typed_data *)(*owner = foreign_new_typed(0, NULL, &temporary_type));
    if (size > LONG_MAX)
        raise_no_memory();
    struct temporary *buffer = ruby_xmalloc(sizeof *buffer + size);
    buffer->words = size / sizeof(value);
    holder->data = buffer;
    return buffer->contents;
}

CAPI void *rb_alloc_tmp_buffer(volatile value *owner, long size)
{
    if (size < 0)
        error_raise(error_argument, "negative buffer size (or size too big)");
    return rb_alloc_tmp_buffer_with_count(owner, (size_t)size, 0);
}

CAPI void rb_free_tmp_buffer(volatile value *owner)
{
    struct typed_data *holder = (struct typed_data *)*owner;
    *owner = 0;
    if (holder) {
        free(holder->data);
        holder->data = NULL;
    }
}

CAPI void rb_mem_clear(value *values, long count)
{
    for (long i = 0; i < count; i++)
        values[i] = VALUE_NIL;
}
