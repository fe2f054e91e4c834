/* Everything that a builtin needs: the headers of the layers below, and the few helpers that all core classes share.
 * vm/data/value.h has the rules for holding values. */
#ifndef PRONG_VM_CORE_RUNTIME_H
#define PRONG_VM_CORE_RUNTIME_H

#include "vm/base/ascii.h"
#include "vm/base/clock.h"
#include "vm/base/keyed_hash.h"
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/encoding.h"
#include "vm/data/hash.h"
#include "vm/data/message.h"
#include "vm/data/number.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/interp/error.h"
#include "vm/interp/global.h"
#include "vm/interp/hash_code.h"
#include "vm/interp/method_table.h"
#include "vm/interp/range.h"
#include "vm/interp/warning.h"
#include "vm/thread/finalizer.h"
#include "vm/thread/mutex.h"
#include "vm/thread/thread.h"
#include "vm/thread/upcalls.h"

/* current_enumerator.c */

/* `size` is nil, a Proc to run with the receiver as self, or a C function's Proc. */
value enumerator_new(value receiver, value name, struct arguments arguments, value size);
/* An Enumerator over the running native method, for when it has no block. `size` may be NULL; it is called with the
 * same self and arguments. */
value enumerator_for_current_method(value self, int argc, const value *argv, native_function size);

/* For methods that collect into an Array, or yield when given nil. */
static inline void collect_or_yield(value collection, value item)
{
    if (is_nil(collection))
        yield_value(item);
    else
        array_push(collection, item);
}

/* copy.c */

void copy_define_methods(void);
value object_dup(value object);
/* Finishes a `dup` or `clone` that the class has allocated and filled in by itself. */
value copy_finish_dup(value copy, value source);
value copy_finish_clone(value copy, value source, value freeze);
/* The checks of Kernel#initialize_copy: it raises if the copy is frozen, or is of another class than its source. */
void copy_check_source(value copy, value source);
/* `clone`'s `freeze:`, after that many positional arguments: true, false or nil. */
value copy_freeze_option(int argc, const value *argv, int positional);

/* separators.c */

struct separators {
    value field; /* `$,` */
    value input; /* `$/` */
};

/* Array and String read these, and IO defines their global variables. */
struct separators *separators_current(void);

#endif
