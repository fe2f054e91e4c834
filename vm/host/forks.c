/* Preparing the heap to be shared, forking, and what a child gives up. */
#include "vm/base/malloc_sharing.h"
#include "vm/core/io/io.h"
#include "vm/core/map/map.h"
#include "vm/core/process/process.h"
#include "vm/host/internal.h"
#include "vm/jit/jit.h"

static void fill_lazy_fields(void *cell, void *data)
{
    if (((struct header *)cell)->type == TYPE_STRING && !gc_is_sealed(cell))
        string_prepare_for_sharing((value)cell);
}

void vm_seal(void)
{
    gc_collect_major(true);
    object_run_finalizers();
    finalizers_mark_inherited();
    gc_each_cell(fill_lazy_fields, NULL);
    jit_trim();
    gc_seal();
    symbols_make_all_permanent();
    map_free_all_garbage();
    malloc_sharing_seal();
}

int vm_fork(void)
{
    value result = CALL(module_process, "_fork");
    return is_fixnum(result) ? (int)fixnum_value(result) : -1;
}

void vm_bequeath_finalizers(void)
{
    finalizers_bequeath();
}

void vm_set_after_fork(void (*hook)(void))
{
    process_set_after_fork(hook);
}

void vm_drop_input(bool (*is_chosen)(int descriptor))
{
    io_drop_input(is_chosen);
}

void vm_restore_signal(int number)
{
    signal_restore(number);
}
