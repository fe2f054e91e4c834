/* The collector, as extensions see it: marking, roots, barriers and control.
 *
 * A gem that is right on a CRuby that never compacts may keep a value without marking it, or a pointer to a string's
 * bytes. So before a compaction all of C's memory is searched, and whatever it might point into stays where it is. */
#include <errno.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "gc/range.h"
#include "vm/capi/internal.h"

enum {
    SEARCHED_AT_ONCE = 1 << 16
};

/* A larger mapping is a reservation, such as a sanitizer's shadow memory. */
#define LARGEST_SEARCHED ((size_t)1 << 36)

static bool is_prepared;
static value kept;

void capi_gc_prepare(void)
{
    is_prepared = true;
}

value capi_keep(value object)
{
    if (!kept) {
        gc_add_root(&kept);
        kept = hash_new_by_identity();
    }
    hash_add_member(kept, object);
    return object;
}

/* The system copies the memory, so a thread that unmaps some of it meanwhile causes no crash. */
static bool search_mapping(struct gc_visitor *visitor, char *start, const char *end)
{
    static char copy[SEARCHED_AT_ONCE] __attribute__((aligned(sizeof(value))));
    while (start < end) {
        size_t wanted = (size_t)smaller_of(end - start, sizeof copy);
        ssize_t length =
            process_vm_readv(getpid(), &(struct iovec){copy, wanted}, 1, &(struct iovec){start, wanted}, 1, 0);
        if (length < 0 && errno != EFAULT)
            return false;
        gc_visit_conservatively(visitor, copy, copy + (length > 0 ? length : 0));
        start += length > 0 ? length : getpagesize();
    }
    return true;
}

bool capi_pin(struct gc_visitor *visitor)
{
    /* The linker's names for the start and end of this program's zeroed variables, which the VM traces itself. */
    extern char __bss_start[], _end[]; /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
    FILE *mappings = is_prepared ? fopen("/proc/self/maps", "re") : NULL;
    if (!mappings)
        return !is_prepared;
    bool is_whole = true;
    char *start;
    char *end;
    char access[sizeof "rwxp"];
    while (is_whole && fscanf(mappings, "%p-%p %4s%*[^\n]", (void **)&start, (void **)&end, access) == 3) {
        if (strcmp(access, "rw-p") != 0 || gc_range_holds(start) || (size_t)(end - start) > LARGEST_SEARCHED)
            continue;
        start = start >= __bss_start && start < _end ? _end + -(uintptr_t)_end % sizeof(value) : start;
        is_whole = search_mapping(visitor, start, end);
    }
    fclose(mappings);
    return is_whole;
}

/* Marking */

CAPI void rb_gc_mark(value object)
{
    struct gc_visitor *visitor = foreign_visitor();
    if (visitor)
        gc_visit(visitor, &object);
}

CAPI void rb_gc_mark_movable(value object)
{
    rb_gc_mark(object);
}

CAPI value rb_gc_location(value object)
{
    return object;
}

CAPI void rb_gc_mark_locations(const value *start, const value *end)
{
    if (foreign_visitor() && start < end)
        gc_visit_conservatively(foreign_visitor(), start, end);
}

CAPI void rb_gc_mark_maybe(value word)
{
    rb_gc_mark_locations(&word, &word + 1);
}

/* Roots */

CAPI void rb_gc_register_mark_object(value object)
{
    if (is_heap(object) || is_symbol(object))
        capi_keep(object);
}

CAPI void rb_gc_register_address(value *address)
{
    foreign_add_root(address);
}

CAPI void rb_global_variable(value *address)
{
    foreign_add_root(address);
}

CAPI void rb_gc_unregister_address(value *address)
{
    foreign_remove_root(address);
}

/* Barriers. An array's items may be in another cell, which is then the one to tell. */

CAPI void rb_gc_writebarrier(value holder, value content)
{
    if (!is_array(holder))
        gc_barrier((void *)holder);
    else if (!(array_of(holder)->holder->flags & ARRAY_UNPROTECTED))
        gc_barrier(array_of(holder)->holder);
}

CAPI void rb_gc_writebarrier_unprotect(value object)
{
    if (has_type(object, TYPE_TYPED_DATA))
        foreign_unprotect(object);
    if (!is_array(object) || is_frozen(object))
        return;
    array_write_range(object, 0, 0);
    struct header *holder = array_of(object)->holder;
    if (!(holder->flags & ARRAY_UNPROTECTED)) {
        holder->flags |= ARRAY_UNPROTECTED;
        gc_unprotect(holder);
    }
}

/* Control */

CAPI void rb_gc(void)
{
    BUILTIN(capi_find_constant("GC"), "start");
}

CAPI value rb_gc_start(void)
{
    rb_gc();
    return VALUE_NIL;
}

CAPI value rb_gc_disable(void)
{
    return BUILTIN(capi_find_constant("GC"), "disable");
}

CAPI value rb_gc_enable(void)
{
    return BUILTIN(capi_find_constant("GC"), "enable");
}

CAPI size_t rb_gc_count(void)
{
    return gc_current_statistics()->minor_count + gc_current_statistics()->major_count;
}

CAPI size_t rb_gc_stat(value key_or_hash)
{
    value figure = BUILTIN(capi_find_constant("GC"), "stat", key_or_hash);
    return is_integer(figure) ? integer_low_bits(figure) : 0;
}

CAPI value rb_gc_latest_gc_info(value key_or_hash)
{
    return BUILTIN(capi_find_constant("GC"), "latest_gc_info", key_or_hash);
}

CAPI int rb_during_gc(void)
{
    return foreign_visitor() != NULL || finalizer_is_in_queued_call();
}

CAPI void rb_gc_adjust_memory_usage(ssize_t change)
{
    if (change > 0 && thread_holds_gvl())
        gc_account_external((size_t)change);
}

CAPI value rb_define_finalizer(value object, value finalizer)
{
    return BUILTIN(capi_find_constant("ObjectSpace"), "define_finalizer", object, finalizer);
}

CAPI value rb_undefine_finalizer(value object)
{
    return BUILTIN(capi_find_constant("ObjectSpace"), "undefine_finalizer", object);
}

CAPI void rb_gc_copy_finalizer(value target, value source)
{
    object_copy_finalizers(target, source);
}
