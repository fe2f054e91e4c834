/* Making Procs out of blocks, symbols and C functions. */
#include "vm/data/core_classes.h"
#include "vm/interp/assumption.h"
#include "vm/interp/call.h"
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

enum {
    SYMBOL_PROC_CACHE_SIZE = 127
};

static struct proc *allocate(uint32_t shape)
{
    static const struct native_type type = {.name = "proc"};
    struct proc *proc = object_cell_new(TYPE_PROC, shape, sizeof *proc);
    proc->type = &type;
    return proc;
}

value proc_new(struct code *code, struct frame *frame, unsigned flags)
{
    struct environment *environment = frame_escape(frame);
    struct proc *proc = allocate(SHAPE_PROC);
    proc->object.header.flags |= flags;
    proc->code = code;
    proc->environment = environment;
    proc->self = frame->environment.locals[0];
    return (value)proc;
}

value proc_new_native(proc_function function, value data, int minimum_arguments, int maximum_arguments)
{
    struct proc *proc = allocate(SHAPE_PROC);
    proc->function = function;
    proc->self = data;
    proc->minimum_arguments = (int16_t)minimum_arguments;
    proc->maximum_arguments = (int16_t)maximum_arguments;
    return (value)proc;
}

value proc_copy(value proc, value klass)
{
    struct proc *copy = allocate(shape_for_class(klass));
    struct object fresh = copy->object;
    *copy = *proc_of(proc);
    fresh.header.flags |= copy->object.header.flags & (PROC_LAMBDA | PROC_FROM_METHOD);
    copy->object = fresh;
    return (value)copy;
}

static value call_symbol(value symbol, struct arguments arguments)
{
    return block_call(symbol, arguments);
}

value proc_symbol(const struct proc *proc)
{
    return !proc->code && proc->function == call_symbol ? proc->self : 0;
}

value proc_from_symbol(value symbol)
{
    static struct vector *recent;
    if (!recent) {
        gc_add_root(&recent);
        recent = vector_new(SYMBOL_PROC_CACHE_SIZE);
    }
    size_t index = symbol_index(symbol) % SYMBOL_PROC_CACHE_SIZE;
    if (recent->slots[index] && proc_of(recent->slots[index])->self == symbol)
        return recent->slots[index];
    value proc = proc_new_native(call_symbol, symbol, 1, ANY_COUNT);
    header_of(proc)->flags |= PROC_LAMBDA;
    STORE(recent, recent->slots[index], proc);
    return proc;
}

value block_to_proc(value block)
{
    if (!is_fixnum(block))
        return block == NO_BLOCK ? VALUE_NIL : is_symbol(block) ? proc_from_symbol(block) : block;
    struct frame *owner = block_owner(block);
    if (!owner->block_proc)
        owner->block_proc = proc_new(owner->block_code, owner, 0);
    return owner->block_proc;
}

bool block_is_literal(value block)
{
    const struct frame *caller = current_frame + 1;
    if (!is_fixnum(block))
        return false;
    /* A block parameter is passed on as its handle, which then belongs to a frame further out. */
    return block_owner(block) == caller && frame_offset(caller) == caller->block_code->resume_offset;
}

value block_from_object(value object)
{
    if (is_nil(object))
        return NO_BLOCK;
    if (is_proc(object) || (is_symbol(object) && assumption_holds(ASSUME_SYMBOL_TO_PROC)))
        return object;
    const struct frame *caller = frame_find_caller();
    struct method *method = method_find_in_scope(caller ? caller->environment.code->scope : NULL,
                                                 dispatch_class_of(object), SYM("to_proc"));
    value proc =
        method ? call_resolved(method, object, ARGUMENTS()) : call_if_responds(object, SYM("to_proc"), ARGUMENTS());
    if (is_undefined(proc))
        error_raise(error_type, "no implicit conversion of %K into Proc", object);
    if (!is_proc(proc))
        error_raise(error_type, "can't convert %T to Proc (%T#to_proc gives %T)", object, object, proc);
    return proc;
}

int block_arity(value block)
{
    if (is_fixnum(block))
        return code_arity(block_owner(block)->block_code, false);
    const struct proc *proc = proc_of(block_to_proc(block));
    if (proc->code)
        return code_arity(proc->code, proc->object.header.flags & PROC_LAMBDA);
    return proc->minimum_arguments == proc->maximum_arguments ? proc->minimum_arguments : -proc->minimum_arguments - 1;
}
