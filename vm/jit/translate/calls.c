/* Calls of methods: finding what a site will call, and calling each kind of method. */
#include "vm/data/core_classes.h"
#include "vm/interp/assumption.h"
#include "vm/interp/method_table.h"
#include "vm/interp/reflection.h"
#include "vm/jit/translate/builder.h"

enum {
    MOST_DIRECT_ARGUMENTS = 3,
    MOST_LEAF_ARGUMENTS = 8
};

struct method *translate_find_method(uint32_t kind, value name)
{
    struct method *method = method_find_in_scope(ir_builder.frame->layout.code->scope, slot_class_of_kind(kind), name);
    ir_depend(DEPENDS_ON_METHOD, name, kind);
    return method;
}

static struct method *find_for_site(uint32_t kind, const struct site *site)
{
    ir_depend(DEPENDS_ON_METHOD, site->name, kind);
    return method_find_for_site(ir_builder.frame->layout.code->scope, slot_class_of_kind(kind), site);
}

static bool has_block(const struct invocation *call)
{
    return !ir_is_constant(call->block) || call->block->immediate != NO_BLOCK;
}

static void call_as_leaf(const struct invocation *call, native_function function, const struct method *method)
{
    struct node *inputs[MOST_LEAF_ARGUMENTS + 1];
    for (unsigned i = 0; i <= call->count; i++)
        inputs[i] = slot_tagged(call->base + i);
    struct node *result = node_call_leaf_builtin(function, call->count + 1, inputs);
    result->snapshot->point.native_method = method ? gc_compress(method) : 0;
    slot_produce(slot_of(result, MAY_ANYTHING));
}

static bool may_be_leaf(const struct invocation *call, unsigned traits)
{
    return (traits & BUILTIN_LEAF) && !ir_builder.frame->seen->needs_frames && call->count <= MOST_LEAF_ARGUMENTS &&
           !has_block(call);
}

static struct node *arguments_address(const struct invocation *call)
{
    return ir_address(IR_SLOTS, (intptr_t)((call->base + 1) * sizeof(value)));
}

static struct node *call_builtin(const struct invocation *call, native_function function)
{
    return node_call(IR_CALL, function, 3,
                     (struct node *[]){slot_tagged(call->base), ir_word(call->count), arguments_address(call)});
}

static struct node *call_foreign(const struct method *method, unsigned count, struct node *const *inputs)
{
    struct node *result = node_call(IR_CALL, method->foreign, count, inputs);
    result->variant = true;
    return result;
}

/* An extension's function is called without its adapter, where its arguments fit in registers. */
static struct node *call_body(const struct invocation *call, const struct method *method)
{
    if (method->foreign && method->foreign_arity == FOREIGN_ARITY_VECTOR)
        return call_foreign(method, 3,
                            (struct node *[]){ir_word(call->count), arguments_address(call), slot_tagged(call->base)});
    if (!method->foreign || method->foreign_arity < 0 || call->count > MOST_DIRECT_ARGUMENTS)
        return call_builtin(call, method->body.function);
    struct node *inputs[MOST_DIRECT_ARGUMENTS + 1];
    for (unsigned i = 0; i <= call->count; i++)
        inputs[i] = slot_tagged(call->base + i);
    return call_foreign(method, call->count + 1, inputs);
}

/* Unless it can be a leaf call, a builtin gets a frame of its own, as it does in the interpreter. */
static void call_native(const struct invocation *call, struct method *method)
{
    if (may_be_leaf(call, method->effects)) {
        call_as_leaf(call, method->body.function, method);
        return;
    }
    int depth = ir_builder.frame->layout.depth;
    struct node *frame = node_frame_address(depth + 1);
    struct node *current = ir_word((intptr_t)&current_frame);
    state_prepare_call(call->base, call->base + call->count + 1);
    node_store(frame, 0, sizeof(value), ir_word((intptr_t)layout_native_frame_header(call->count + 1)));
    node_store(frame, offsetof(struct environment, locals), sizeof(value),
               ir_address(IR_SLOTS, (intptr_t)(call->base * sizeof(value))));
    node_store(frame, offsetof(struct environment, code), sizeof(value), ir_word(0));
    node_store(frame, offsetof(struct environment, method), sizeof(value), ir_word((intptr_t)method));
    node_store(frame, FIELD_OF(environment, block), call->block);
    node_store(current, 0, sizeof(value), frame);
    struct node *result = call_body(call, method);
    result->snapshot->point.has_native_frame = true;
    node_store(current, 0, sizeof(value), node_frame_address(depth));
    slot_produce(slot_of(result, MAY_ANYTHING));
}

/* Class#new, of a class whose instances are plain objects. */
static bool construct(const struct invocation *call)
{
    const struct module *metaclass = slot_class_of_kind(call->kind);
    if (!module_has(metaclass, MODULE_SINGLETON) || !is_class(metaclass->attached) || call->frame_flags)
        return false;
    const struct module *klass = module_of(metaclass->attached);
    uint32_t shape = klass->instance_shape;
    if (!shape || (klass->allocator != object_allocate_plain && klass->allocator != object_allocate_opaque))
        return false;
    struct method *initialize = method_find(slot_class_of_kind(shape), SYM("initialize"));
    ir_depend(DEPENDS_ON_METHOD, SYM("initialize"), shape);
    bool does_nothing = initialize && initialize->builtin && (value)initialize->owner == class_basic_object;
    if (does_nothing ? call->count > 0
                     : !initialize || initialize->kind != METHOD_BYTECODE ||
                           !translate_can_bind(call, initialize->body.code, true))
        return false;

    struct invocation construction = *call;
    construction.kind = shape;
    construction.frame_flags = FRAME_CONSTRUCTOR;
    if (does_nothing)
        slot_produce(translate_new_object(shape));
    else
        translate_inline_or_call(&construction, (struct frame_layout){initialize->body.code, .method = initialize},
                                 true);
    return true;
}

static bool invoke_proc_method(const struct invocation *call, struct method *method)
{
    const struct proc *proc = proc_of(method->body.proc);
    if (!proc->code)
        return false;
    struct frame_layout callee = {proc->code, method, proc->environment, .flags = FRAME_LAMBDA};
    return translate_inline_or_call(call, callee, true);
}

/* `send`, where the name is known. */
static bool invoke_named(const struct invocation *call)
{
    value name;
    if (call->count <= call->site->keyword_count || !slot_is_constant(call->base + 1, &name) || !is_symbol(name))
        return false;
    struct method *method = translate_find_method(call->kind, name);
    if (!method || method->kind != METHOD_BYTECODE)
        return false;
    struct invocation shifted = *call;
    shifted.skipped = 1;
    shifted.count--;
    return translate_inline_or_call(&shifted, (struct frame_layout){method->body.code, .method = method}, true);
}

static bool invoke_builtin(const struct invocation *call, struct method *method)
{
    switch (method->kind) {
    case METHOD_NATIVE:
        if (has_block(call) || !intrinsic_translate(call, method))
            call_native(call, method);
        return true;
    case METHOD_FIELD_READER:
        translate_field_read(call->base, call->kind, method->body.field);
        return true;
    case METHOD_FIELD_WRITER:
        if (!translate_field_write(call->base, call->kind, method->body.field, call->base + 1))
            return false;
        slot_produce(slot_copy(call->base + 1));
        return true;
    case METHOD_MEMBER_READER:
    case METHOD_MEMBER_WRITER:
        translate_member(call->base, method->body.member, method->kind == METHOD_MEMBER_WRITER);
        return true;
    case METHOD_PROC_CALL:
        translate_proc_call(call);
        return true;
    default:
        return false;
    }
}

static bool invoke(const struct invocation *call, struct method *method)
{
    switch (method->kind) {
    case METHOD_BYTECODE:
        return translate_inline_or_call(call, (struct frame_layout){method->body.code, .method = method}, true);
    case METHOD_PROC:
        return invoke_proc_method(call, method);
    case METHOD_NEW:
        return construct(call);
    case METHOD_SEND:
        return invoke_named(call) || megamorphic_send(call);
    default:
        return !call->site->keyword_count && (int)call->count >= method->minimum_arguments &&
               call->count <= (unsigned)method->maximum_arguments && invoke_builtin(call, method);
    }
}

static bool is_callable(const struct method *method, const struct site *site)
{
    if (method->visibility == VISIBILITY_PUBLIC || (site->flags & (CALL_SELF | CALL_VARIABLE)))
        return true;
    uint32_t own_kind = slot_kind(ir_builder.frame->layout.base);
    return method->visibility == VISIBILITY_PROTECTED && own_kind &&
           module_inherits((value)slot_class_of_kind(own_kind), (value)method->owner);
}

/* Translates the call for one kind of receiver, or with 0 for a megamorphic site. */
static void translate_case(uint32_t kind, const void *data)
{
    struct invocation call = *(const struct invocation *)data;
    call.kind = kind;
    struct method *method = kind ? find_for_site(kind, call.site) : NULL;
    if (kind ? !method || !is_callable(method, call.site) || !invoke(&call, method) : !megamorphic_call(&call))
        translate_by_step();
}

/* For `super`: the method that the current body belongs to when self is of that kind, or NULL if that is unknown. */
static const struct method *own_method(uint32_t kind)
{
    const struct inlined *frame = ir_builder.frame;
    while (frame->outer)
        frame = frame->outer;
    if (frame->layout.code->kind != CODE_METHOD || frame->caller)
        return frame->layout.code->kind == CODE_METHOD ? frame->layout.method : NULL;
    const struct method *live = ir_builder.live_root->environment.method;
    const struct method *method = live ? method_find(slot_class_of_kind(kind), live->name) : NULL;
    while (method && (method->kind != METHOD_BYTECODE || method->body.code != frame->layout.code))
        method = method_find_super(method, slot_class_of_kind(kind));
    if (method) {
        struct node *running = node_load(node_frame_address(0), offsetof(struct environment, method), sizeof(value));
        guard_that(node_test_compare(running, IS_EQUAL, ir_reference(method)), EXIT_receiver);
    }
    return method;
}

static void translate_super_case(uint32_t kind, const void *data)
{
    struct invocation call = *(const struct invocation *)data;
    call.kind = kind;
    const struct method *own = kind ? own_method(kind) : NULL;
    struct method *method = own ? method_find_super(own, slot_class_of_kind(kind)) : NULL;
    if (method)
        ir_depend(DEPENDS_ON_METHOD, own->original_name, kind);
    if (!method || !invoke(&call, method))
        translate_by_step();
}

/* The block for `&operand`, or NULL if it needs a call to `to_proc`. */
static struct node *passed_block(unsigned operand)
{
    uint8_t types = slot_at(operand)->types;
    types = slot_kind(operand) ? types : types & ir_builder.frame->seen->argument_types;
    if (((const struct call_cache *)current_cache())->passes_handle)
        return slot_tagged(operand);
    if (types == MAY_NIL) {
        guard_kind(operand, SHAPE_NIL, EXIT_argument_type);
        return ir_word(NO_BLOCK);
    }
    if (types == MAY_SYMBOL && assumption_holds(ASSUME_SYMBOL_TO_PROC))
        guard_kind(operand, SHAPE_SYMBOL, EXIT_argument_type);
    else if (types == MAY_HEAP)
        guard_kind(operand, SHAPE_PROC, EXIT_argument_type);
    else
        return NULL;
    return slot_tagged(operand);
}

/* `position` is that of the operand which would name the block. */
static struct node *block_operand(enum opcode opcode, unsigned position)
{
    struct inlined *frame = ir_builder.frame;
    if (opcode == OP_call_pass || opcode == OP_super_pass)
        return passed_block(operand_slot(position));
    if (opcode == OP_call || opcode == OP_super)
        return opcode == OP_call ? ir_word(NO_BLOCK) : translate_method_block();
    frame->literal_block = frame->layout.code->children[operand_word(frame->pc + position)];
    return node_frame_handle(frame->layout.depth);
}

static void dispatch_call_site(struct invocation *call)
{
    value receiver;
    /* A module's own class never changes, and only its fields depend on the rest of its shape. */
    if (slot_is_constant(call->base, &receiver) && is_module(receiver) &&
        module_has(dispatch_class_of(receiver), MODULE_SINGLETON)) {
        const struct method *method = find_for_site(shape_of(receiver), call->site);
        if (method && method->kind != METHOD_FIELD_READER && method->kind != METHOD_FIELD_WRITER) {
            translate_case(shape_of(receiver), call);
            return;
        }
    }
    guard_dispatch(call->base, translate_case, call);
}

static bool translate_explicit_call(enum opcode opcode)
{
    bool is_super = opcode >= OP_super;
    unsigned position = is_super ? 3 : 4;
    struct invocation call = {current_site(), operand_slot(position), .count = ir_builder.frame->pc[position + 1]};
    call.block = block_operand(opcode, position + 2);
    if (!call.block)
        return false;
    unsigned receiver = is_super ? ir_builder.frame->layout.base : operand_slot(3);
    if ((call.site->flags & (CALL_SPLAT | CALL_KEYWORD_HASH)) && !splat_expand(&call))
        return false;
    if (receiver != call.base)
        *slot_at(call.base) = slot_copy(receiver);
    if (is_super)
        guard_dispatch(call.base, translate_super_case, &call);
    else
        dispatch_call_site(&call);
    return true;
}

static bool translate_operator(enum opcode opcode)
{
    const uint16_t *pc = ir_builder.frame->pc;
    struct invocation call = {current_site(), slot_top(ir_builder.frame), .count = 1, .block = ir_word(NO_BLOCK)};
    if (opcode == OP_index_string)
        return translate_index_by_string();
    *slot_at(call.base) = slot_copy(operand_slot(3));
    if (opcode == OP_add_integer || opcode == OP_subtract_integer)
        *slot_at(call.base + 1) = slot_constant(fixnum((int32_t)operand_word(pc + 4)));
    else if (opcode >= OP_negate && opcode <= OP_test_empty)
        call.count = 0;
    else
        *slot_at(call.base + 1) = slot_copy(operand_slot(4));
    if (opcode == OP_index_set)
        *slot_at(call.base + ++call.count) = slot_copy(operand_slot(5));
    if (opcode == OP_negate && slot_at(call.base)->types == MAY_BOOLEAN && assumption_holds(ASSUME_NEGATE))
        slot_produce(slot_of_test(node_test_not(slot_test_truthy(call.base))));
    else
        dispatch_call_site(&call);
    return true;
}

static bool translate_primitive(void)
{
    const struct builtin *row = primitive_find(current_site()->name);
    struct invocation call = {current_site(), operand_slot(3), ir_builder.frame->pc[4], .block = ir_word(NO_BLOCK)};
    if (!row)
        return false;
    *slot_at(call.base) = slot_copy(ir_builder.frame->layout.base);
    if (may_be_leaf(&call, row->traits)) {
        call_as_leaf(&call, row->function, NULL);
        return true;
    }
    state_prepare_call(call.base, call.base + call.count + 1);
    slot_produce(slot_of(call_builtin(&call, row->function), MAY_ANYTHING));
    return true;
}

bool translate_call(enum opcode opcode)
{
    if (opcode >= OP_call && opcode <= OP_super_pass)
        return translate_explicit_call(opcode);
    if ((opcode >= OP_add && opcode <= OP_test_empty) || opcode >= OP_less_branch)
        return translate_operator(opcode);
    if (opcode == OP_yield)
        translate_yield();
    return opcode == OP_yield || (opcode == OP_primitive && translate_primitive());
}
