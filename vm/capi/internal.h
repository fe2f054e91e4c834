/* What the files of the C API share. Each exported function has CRuby's name and signature, and is a thin call into the
 * rest of the VM.
 *
 * - A VALUE is a `value`, and every object has CRuby's public layout, so nothing is converted on the way in or out.
 * - Start a definition's line with CAPI, and scripts/exports finds it there. Its name must be in exports.list.
 * - An extension expects the builtin behaviour whatever the program has redefined, so use BUILTIN where the VM has no C
 *   function for the job, and CALL only where CRuby calls the method too.
 * - An extension may write a string's bytes, encoding and code range without telling the VM. So a string that is made
 * for it is unshared, and its code range is left unknown. */
#ifndef PRONG_VM_CAPI_INTERNAL_H
#define PRONG_VM_CAPI_INTERNAL_H

#include <stdarg.h>

#include "vm/capi/capi.h"
#include "vm/core/runtime.h"
#include "vm/data/foreign.h"

#define CAPI __attribute__((visibility("default")))

/* A symbol's number. One that has been given out as an ID is never collected. */
typedef uintptr_t ID;

static inline value symbol_of_id(ID id)
{
    return symbol_at(id);
}

static inline ID id_of_symbol(value symbol)
{
    symbol_make_permanent(symbol);
    return symbol_index(symbol);
}

/* The `kw_splat` argument of the functions whose names end in _kw. */
enum keyword_mode {
    NO_KEYWORDS,
    PASS_KEYWORDS,
    PASS_CALLED_KEYWORDS = 3,
};

/* rb_block_call_func_t: the body of a block or a Proc that an extension wrote in C. */
typedef value (*block_function)(value first, value data, int argc, const value *argv, value block);

/* call.c */

struct arguments capi_arguments(int argc, const value *argv, enum keyword_mode mode, value block);
/* Calls the method that the VM defined, whatever has been put in its place. */
value capi_call_builtin(value receiver, value name, struct arguments arguments);
/* BUILTIN(receiver, "name", arguments...) */
#define BUILTIN(receiver, name, ...) capi_call_builtin(receiver, SYM(name), ARGUMENTS(__VA_ARGS__))

/* block.c */

/* A Proc that runs the function as part of the running C method: it has that method's self, block and `super`. */
value capi_proc_new(block_function function, value data);

/* What rb_iterate has left for the next call, or NO_BLOCK. */
extern _Thread_local value capi_passed_block;

static inline value capi_take_passed_block(void)
{
    value block = capi_passed_block;
    capi_passed_block = NO_BLOCK;
    return block;
}

/* format.c: printf with PRIsVALUE, as a new String in that encoding. */
value capi_format(int encoding, const char *format, va_list arguments);

/* In a variadic function: declares `message`, and formats the arguments into it. */
#define CAPI_FORMAT_MESSAGE(message, encoding, format) \
    va_list message##_arguments; \
    va_start(message##_arguments, format); \
    value message = capi_format(encoding, format, message##_arguments); \
    va_end(message##_arguments)

/* gc.c */

/* Keeps the value alive for good, and returns it. */
value capi_keep(value object);

/* classes.c */

/* "A::B", from Object. */
value capi_find_constant(const char *path);

/* object.c: Check_Type. `type` is one of CRuby's T_ numbers, which are the low five bits of ours. */
void capi_check_type(value object, int type);

/* Each runs once, before the first extension is loaded, to set up its file. */
void capi_gc_prepare(void);
void capi_classes_prepare(void);
void capi_globals_prepare(void);

#endif
