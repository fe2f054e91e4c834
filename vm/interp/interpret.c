/* The interpreter's loop. Its whole state is the frame, the program counter and the registers. Each instruction does
 * its common case here and leaves the rest to a function.
 *
 * While an instruction runs, `pc` is at its opcode. SAVE puts the address of the next one in the frame, and must come
 * before anything that can raise, call or switch threads. */

/* These passes would hoist work out of single instructions into the dispatch that they all share. */
#ifndef __clang__
#pragma GCC optimize("no-gcse", "no-tree-pre", "no-code-hoisting", "no-crossjumping", "no-tree-vectorize")
#endif

#include "vm/data/core_classes.h"
#include "vm/data/hash_layout.h"
#include "vm/data/lookup.h"
#include "vm/interp/assumption.h"
#include "vm/interp/call.h"
#include "vm/interp/fast_path.h"
#include "vm/interp/global.h"
#include "vm/interp/internal.h"
#include "vm/interp/interpreter.h"
#include "vm/interp/method_table.h"
#include "vm/interp/range.h"
#include "vm/interp/support.h"

#define LENGTH_OF(name, operands) \
    static const size_t length_##name __attribute__((unused)) = INSTRUCTION_LENGTH(operands);
INSTRUCTIONS(LENGTH_OF)

/* Operands, by their position in 16-bit units after the opcode. */
#define REGISTER(position) registers[pc[position]]
#define WORD(position) operand_word(pc + (position))
#define CACHE(type) ((struct type *)(cache_arena + WORD(1)))
#define LITERAL(position) frame->environment.code->literals[WORD(position)]
#define CHILD(position) frame->environment.code->children[WORD(position)]

#define DISPATCH() goto *table[*pc]
#define CHOOSE_TABLE() (table = frame_has(frame, FRAME_PROFILED) ? profiling_table : dispatch_table)
#define SAVE(name) (frame->pc = pc + length_##name)
#define NEXT(name) \
    do { \
        pc += length_##name; \
        DISPATCH(); \
    } while (0)
/* Sets the destination, which is the last operand, and goes on. */
#define PRODUCE(name, expression) \
    do { \
        value produced = (expression); \
        REGISTER(length_##name - 1) = produced; \
        NEXT(name); \
    } while (0)
#define SAVE_AND_PRODUCE(name, expression) \
    do { \
        SAVE(name); \
        PRODUCE(name, expression); \
    } while (0)
/* Goes on, or jumps by the operand at `position`. */
#define BRANCH(name, condition, position) \
    do { \
        if (condition) { \
            pc += length_##name + (int32_t)WORD(position); \
            DISPATCH(); \
        } \
        NEXT(name); \
    } while (0)

/* A call's result. */
#define ANSWER(expression) \
    do { \
        value answer = (expression); \
        REGISTER(-1) = answer; \
        DISPATCH(); \
    } while (0)
#define ACT_IF_CACHED(receiver, index) \
    do { \
        entry = &cache->entries[index]; \
        action = cache->actions[index]; \
        if (LIKELY(entry->shape == shape_of(receiver))) { \
            if (action == ACTION_code) \
                goto act_code; \
            goto act; \
        } \
    } while (0)
#define CALL_WITH_OPERANDS(name) \
    do { \
        cache = CACHE(call_cache); \
        result = REGISTER(3); \
        base = &REGISTER(4); \
        base[0] = result; \
        count = pc[5]; \
        pc += length_##name; \
        ACT_IF_CACHED(result, 0); \
        goto call_second_entry; \
    } while (0)
/* The first `count` parameters are in place. */
#define ENTER_CODE() \
    do { \
        frame = push_code_frame( \
            frame, base, count, \
            (struct environment){ \
                .header.extra = flags, .code = code, .outer = outer, .method = method, .block = block}); \
        registers = base; \
        pc = code->instructions; \
        if (UNLIKELY(code->heat->countdown <= 0)) \
            goto begin; \
        code->heat->countdown -= JIT_CALL_WEIGHT; \
        table = dispatch_table; \
        thread_poll_unless_atomic(); \
        DISPATCH(); \
    } while (0)

#define OPERATOR(name, expression, slow) \
    op_##name : SAVE(name); \
    result = (expression); \
    if (UNLIKELY(is_undefined(result))) \
        goto slow; \
    PRODUCE(name, result)

/* Also does the conditional jump that follows it. */
#define COMPARISON(name) \
    OPERATOR(name, fast_##name(REGISTER(3), REGISTER(4)), call_binary); \
    op_##name##_branch : result = fast_##name(REGISTER(3), REGISTER(4)); \
    if (UNLIKELY(is_undefined(result))) \
        goto call_binary; \
    REGISTER(5) = result; \
    pc += length_##name; \
    BRANCH(jump_if, (result != VALUE_FALSE) == (*pc == OP_jump_if), 2)

enum {
    LOCALS_ALWAYS_CLEARED = 4
};

static const void *dispatch_table[OPCODE_COUNT];
static const void *const *slow_paths;

void interpreter_disable_fast_path(enum opcode opcode)
{
    dispatch_table[opcode] = slow_paths[opcode];
}

void interpreter_initialize(void)
{
    interpret(NULL, NULL);
}

value interpreter_begin(struct frame *frame)
{
    const void *machine_code = jit_entry(frame);
    value result = machine_code ? jit_run(frame, machine_code) : FRAME_IS_READY;
    return result == FRAME_IS_READY ? interpret(frame, NULL) : result;
}

void interpreter_step(const uint16_t *pc)
{
    struct frame *frame = current_frame;
    value result = interpret(frame - 1, pc);
    if (result != FRAME_IS_READY)
        frame->environment.locals[frame->pc[-1]] = result;
}

FAST_PATH struct environment *outer_environment(struct frame *frame, unsigned depth)
{
    struct environment *environment = &frame->environment;
    for (; depth > 0; depth--)
        environment = environment->outer;
    return environment;
}

FAST_PATH value method_block(const struct frame *frame)
{
    const struct environment *environment = &frame->environment;
    while (UNLIKELY(environment->outer))
        environment = environment->outer;
    return environment->block;
}

FAST_PATH value literal_block(struct frame *frame, struct code *code)
{
    frame->block_code = code;
    frame->block_proc = VALUE_FALSE;
    return block_handle_of(frame);
}

FAST_PATH struct frame *push_code_frame(struct frame *caller, value *base, int count, struct environment wanted)
{
    struct frame *frame = caller - 1;
    struct code *code = wanted.code;
    if (UNLIKELY(!frame_fits(frame, base, code->register_count)))
        error_raise_stack_overflow();
    memcpy(&frame->environment.header, &code->frame_header, sizeof code->frame_header);
    if (wanted.header.extra)
        frame->environment.header.extra = wanted.header.extra;
    frame->environment.locals = base;
    frame->environment.code = code;
    frame->environment.outer = wanted.outer;
    frame->environment.method = wanted.method;
    frame->environment.block = wanted.block;
    frame->pc = code->instructions;
    /* Most frames have few other locals, and STACK_SLACK makes room to clear these without asking how many. */
    value *local = base + count + 1;
    for (size_t i = 0; i < LOCALS_ALWAYS_CLEARED; i++)
        *local++ = VALUE_NIL;
    for (const value *end = base + code->local_count; UNLIKELY(local < end); local++)
        *local = VALUE_NIL;
    current_frame = frame;
    return frame;
}

/* The `initialize` of the class in `base`, if its instances are plain objects; else NULL. Only a class that can be
 * instantiated has an instance shape. An operator's arguments, as when `[]` is an alias of `new`, are above the frame,
 * where a collection would miss them. */
FAST_PATH struct method *plain_initializer(const struct frame *frame, const value *base)
{
    struct module *klass = module_of(base[0]);
    bool is_plain = base < frame_top(frame) && klass->instance_shape && klass->allocator == object_allocate_plain;
    return is_plain ? method_find(klass, SYM("initialize")) : NULL;
}

FAST_PATH value fast_allocate(value klass)
{
    uint32_t shape = module_of(klass)->instance_shape;
    return (value)object_cell_new(TYPE_OBJECT, shape, plain_object_size(shape));
}

FAST_PATH value passed_block(value operand, const struct call_cache *cache)
{
    return cache->passes_handle ? operand : block_from_object(operand);
}

static value block_parameter_handle(struct environment *environment, unsigned index)
{
    value parameter = environment->locals[index];
    return is_undefined(parameter) ? environment->block : block_from_object(parameter);
}

static value peek_block_parameter(struct environment *environment, unsigned index)
{
    if (is_fixnum(environment->block) && assumption_holds(ASSUME_PROC_CALL))
        return environment->locals[index];
    return environment_block_parameter(environment, index);
}

/* A Hash that compares by identity must get a string of its own. */
FAST_PATH value fast_index_string(value receiver, value key)
{
    bool by_value = has_shape(receiver, SHAPE_HASH) && !(header_of(receiver)->flags & HASH_BY_IDENTITY);
    value found = by_value ? hash_find(receiver, key) : VALUE_UNDEFINED;
    if (by_value && is_undefined(found) && !(header_of(receiver)->flags & HASH_DEFAULT_PROC))
        return hash_get(receiver, key);
    return found;
}

FAST_PATH bool fast_set_field(value self, const struct field_cache *cache, value content)
{
    if (shape_of(self) != cache->shape || (header_of(self)->flags & FLAG_FROZEN))
        return false;
    const struct vector *overflow = ((struct object *)self)->overflow;
    if (UNLIKELY(cache->place < 0) && (!overflow || (size_t)~cache->place >= vector_capacity(overflow)))
        return false;
    void *holder;
    value *slot = fast_field_slot(self, cache->place, &holder);
    STORE(holder, *slot, content);
    if (cache->next_shape != cache->shape)
        header_of(self)->shape = cache->next_shape;
    return true;
}

static native_function find_primitive(struct frame *frame, struct variable_cache *cache)
{
    const struct builtin *row = primitive_find(site_of(frame, cache)->name);
    if (!row)
        error_raise(error_not_implemented, "unknown primitive %V", site_of(frame, cache)->name);
    cache->primitive = row->function;
    cache->guard = true;
    return cache->primitive;
}

static void append_pairs(value hash, unsigned count, const value *keys_and_values)
{
    for (unsigned i = 0; i < count; i += 2)
        hash_set(hash, keys_and_values[i], keys_and_values[i + 1]);
}

static void concatenate(value array, value source)
{
    value items = operation_splat(source, false);
    array_append_values(array, array_length(items), array_items(items));
}

/* One function, so that the state stays in machine registers and each instruction jumps straight to the next. */
/* NOLINTNEXTLINE(readability-function-size) */
value interpret(struct frame *last, const uint16_t *step)
{
#define LABEL_ADDRESS(name, operands) &&op_##name,
    static const void *const labels[OPCODE_COUNT] = {INSTRUCTIONS(LABEL_ADDRESS)};
    static const void *const ordinary_calls[OPCODE_COUNT] = {
        [OP_add... OP_index] = &&call_binary,
        [OP_index_set] = &&call_index_set,
        [OP_add_integer... OP_subtract_integer] = &&call_with_integer,
        [OP_index_string] = &&call_with_string,
        [OP_negate... OP_test_empty] = &&call_unary,
        [OP_test_block] = &&call_on_self,
        [OP_less_branch... OP_not_equal_branch] = &&call_binary,
    };
    static const void *const profiling_table[OPCODE_COUNT] = {[0 ... OPCODE_COUNT - 1] = &&observe};
    static const void *const stepping_table[OPCODE_COUNT] = {[0 ... OPCODE_COUNT - 1] = &&stop};
    if (UNLIKELY(!slow_paths)) {
        memcpy(dispatch_table, labels, sizeof labels);
        slow_paths = ordinary_calls;
        return VALUE_NIL;
    }

    struct frame *frame;
    value *registers;
    const uint16_t *pc;
    const void *const *table;
    const void *machine_code;

    /* The state of a call that is being made. */
    struct call_cache *cache;
    const struct call_entry *entry;
    enum call_action action;
    struct method *method;
    struct code *code;
    struct environment *outer;
    value *base;
    int count;
    value block;
    uint8_t flags;
    value result;

    if (step) {
        frame = current_frame;
        registers = frame->environment.locals;
        pc = step;
        table = stepping_table;
        goto *dispatch_table[*pc];
    }
resume:
    frame = current_frame;
    registers = frame->environment.locals;
    pc = frame->pc;
    CHOOSE_TABLE();
    DISPATCH();
stop:
    return FRAME_IS_READY;

    /* To and from machine code */
begin:
    frame = current_frame;
    machine_code = jit_entry(frame);
    if (!machine_code) {
        thread_poll_unless_atomic();
        goto resume;
    }
    result = jit_run(frame, machine_code);
    if (result == FRAME_IS_READY)
        goto resume;
    goto returned;
observe:
    machine_code = jit_observe(frame, pc);
    if (machine_code) {
        frame->pc = pc;
        result = jit_run(frame, machine_code);
        if (result != FRAME_IS_READY)
            goto returned;
        /* Where it has not got past this instruction, trying it again would be for ever. */
        if (current_frame != frame || frame->pc != pc)
            goto resume;
    }
    goto *dispatch_table[*pc];

    /* Loading */
op_move:
    PRODUCE(move, REGISTER(1));
op_load_immediate:
    memcpy(&result, pc + 1, sizeof result);
    PRODUCE(load_immediate, result);
op_load_literal:
    PRODUCE(load_literal, LITERAL(1));
op_load_string:
    SAVE_AND_PRODUCE(load_string, operation_copy_string(LITERAL(1), pc[3]));
op_load_object_class:
    PRODUCE(load_object_class, class_object);
op_once_get:
    if (!is_undefined(LITERAL(1)))
        REGISTER(5) = LITERAL(1);
    BRANCH(once_get, !is_undefined(LITERAL(1)), 3);
op_once_set:
    STORE(frame->environment.code, LITERAL(1), REGISTER(3));
    NEXT(once_set);

    /* Variables */
op_get_outer:
    PRODUCE(get_outer, outer_environment((struct frame *)frame->environment.outer, pc[1] - 1U)->locals[pc[2]]);
op_set_outer:
    outer = outer_environment((struct frame *)frame->environment.outer, pc[1] - 1U);
    STORE(outer, outer->locals[pc[2]], REGISTER(3));
    NEXT(set_outer);
op_get_block_parameter:
    SAVE_AND_PRODUCE(get_block_parameter, environment_block_parameter(outer_environment(frame, pc[1]), pc[2]));
op_pass_block_parameter:
    SAVE_AND_PRODUCE(pass_block_parameter, block_parameter_handle(outer_environment(frame, pc[1]), pc[2]));
op_peek_block_parameter:
    SAVE_AND_PRODUCE(peek_block_parameter, peek_block_parameter(outer_environment(frame, pc[1]), pc[2]));
op_get_field : {
    struct field_cache *field = CACHE(field_cache);
    void *holder;
    if (UNLIKELY(shape_of(registers[0]) != field->shape))
        SAVE_AND_PRODUCE(get_field, variable_get_field(frame, field));
    if (UNLIKELY(field->place < 0) && field->place == PLACE_ABSENT)
        PRODUCE(get_field, VALUE_NIL);
    PRODUCE(get_field, *fast_field_slot(registers[0], field->place, &holder));
}
op_set_field:
    if (UNLIKELY(!fast_set_field(registers[0], CACHE(field_cache), REGISTER(3)))) {
        SAVE(set_field);
        variable_set_field(frame, CACHE(field_cache), REGISTER(3));
    }
    NEXT(set_field);
op_test_field:
    if (LIKELY(shape_of(registers[0]) == CACHE(field_cache)->shape))
        PRODUCE(test_field, boolean(CACHE(field_cache)->place != PLACE_ABSENT));
    SAVE_AND_PRODUCE(test_field, boolean(variable_has_field(frame, CACHE(field_cache))));
op_get_class_variable:
    if (LIKELY(CACHE(variable_cache)->guard == class_variable_state))
        PRODUCE(get_class_variable, CACHE(variable_cache)->class_variable->content);
    SAVE_AND_PRODUCE(get_class_variable, variable_get_class_variable(frame, CACHE(variable_cache)));
op_set_class_variable : {
    struct variable_cache *site = CACHE(variable_cache);
    struct class_variable *variable = site->class_variable;
    if (LIKELY(site->guard == class_variable_state && !(variable->owner->object.header.flags & FLAG_FROZEN))) {
        STORE(variable->owner, variable->content, REGISTER(3));
    } else {
        SAVE(set_class_variable);
        variable_set_class_variable(frame, site, REGISTER(3));
    }
    NEXT(set_class_variable);
}
op_get_global:
    SAVE_AND_PRODUCE(get_global, global_read(variable_find_global(frame, CACHE(variable_cache)),
                                             site_of(frame, CACHE(variable_cache))->name));
op_set_global:
    SAVE(set_global);
    global_write(variable_find_global(frame, CACHE(variable_cache)), site_of(frame, CACHE(variable_cache))->name,
                 REGISTER(3));
    NEXT(set_global);
op_get_match_group:
    SAVE_AND_PRODUCE(get_match_group, match_group(frame_last_match(), (int32_t)WORD(1)));
op_get_constant:
    result = CACHE(variable_cache)->constant;
    if (LIKELY(!is_undefined(result)))
        PRODUCE(get_constant, result);
    SAVE_AND_PRODUCE(get_constant, variable_get_constant(frame, CACHE(variable_cache)));
op_get_constant_in:
    if (LIKELY(is_module(REGISTER(3)) && module_of(REGISTER(3))->serial == CACHE(variable_cache)->guard))
        PRODUCE(get_constant_in, CACHE(variable_cache)->constant);
    SAVE_AND_PRODUCE(get_constant_in, variable_get_constant_in(frame, CACHE(variable_cache), REGISTER(3)));
op_set_constant:
    SAVE(set_constant);
    constant_set((value)frame->environment.code->scope->module, LITERAL(1), REGISTER(3));
    NEXT(set_constant);
op_set_constant_in:
    SAVE(set_constant_in);
    variable_set_constant_in(REGISTER(3), LITERAL(1), REGISTER(4));
    NEXT(set_constant_in);

    /* Control */
op_loop:
    if (table == dispatch_table && UNLIKELY(--frame->environment.code->heat->countdown < 0)) {
        SAVE(loop);
        frame->environment.code->heat->countdown = 0;
        jit_warm(frame);
        CHOOSE_TABLE();
    }
    if (UNLIKELY(atomic_load_explicit(&thread_poll_word, memory_order_relaxed))) {
        SAVE(loop);
        thread_handle_poll_unless_atomic();
    }
    BRANCH(loop, true, 1);
op_jump:
    BRANCH(jump, true, 1);
op_jump_if:
    BRANCH(jump_if, is_truthy(REGISTER(1)), 2);
op_jump_unless:
    BRANCH(jump_unless, !is_truthy(REGISTER(1)), 2);
op_jump_if_nil:
    BRANCH(jump_if_nil, is_nil(REGISTER(1)), 2);
op_jump_if_given:
    if (!is_undefined(REGISTER(1)))
        BRANCH(jump_if_given, true, 2);
    REGISTER(1) = VALUE_NIL;
    NEXT(jump_if_given);
op_jump_table:
    SAVE(jump_table);
    result = operation_jump_table(LITERAL(2), REGISTER(1));
    if (!is_fixnum(result))
        BRANCH(jump_table, is_nil(result), 4);
    pc = frame->environment.code->instructions + fixnum_value(result);
    DISPATCH();
op_leave:
    result = REGISTER(1);
    flags = frame->environment.header.extra;
    if (UNLIKELY(flags & (FRAME_ESCAPED | FRAME_CONSTRUCTOR))) {
        if (flags & FRAME_ESCAPED)
            frame_close(frame);
        if (flags & FRAME_CONSTRUCTOR)
            result = registers[0];
    }
    current_frame = frame + 1;
returned:
    if (UNLIKELY(frame == last))
        return result;
    frame++;
    registers = frame->environment.locals;
    pc = frame->pc;
    CHOOSE_TABLE();
    REGISTER(-1) = result;
    DISPATCH();
op_throw_break:
    SAVE(throw_break);
    unwind_break(frame, REGISTER(1));
op_throw_return:
    SAVE(throw_return);
    unwind_return(frame, REGISTER(1));
op_rethrow:
    SAVE(rethrow);
    error_rethrow(REGISTER(1));

    /* Calls */
op_call_pass:
    SAVE(call_pass);
    block = passed_block(REGISTER(6), CACHE(call_cache));
    CALL_WITH_OPERANDS(call_pass);
op_call_block:
    SAVE(call_block);
    block = literal_block(frame, CHILD(6));
    CALL_WITH_OPERANDS(call_block);
op_call:
    SAVE(call);
    block = NO_BLOCK;
    CALL_WITH_OPERANDS(call);
call:
    cache = CACHE(call_cache);
    pc = frame->pc;
    ACT_IF_CACHED(base[0], 0);
call_second_entry:
    ACT_IF_CACHED(base[0], 1);
    if (cache->is_shared) {
        const struct shared_call *shared = shared_call_for(cache, shape_of(base[0]));
        action = shared->action;
        if (LIKELY(shared_call_matches(shared, cache, shape_of(base[0])))) {
            entry = &shared->entry;
            goto act;
        }
    }
    method = NULL;
    if (!dispatch_fill(frame, cache, base, count))
        goto call_generally;
    ACT_IF_CACHED(base[0], 0);
    goto call_second_entry;

    /* From here `pc` is at the next instruction, so the destination is just before it. */
act:
    /* Not a computed goto: the compiler would then keep a call's state alive through every instruction. */
    switch (action) {
#define GO_TO_ACTION(name) \
    case ACTION_##name: \
        goto act_##name;
        CALL_ACTIONS(GO_TO_ACTION)
    }
    __builtin_unreachable();
act_padded_code:
    count = call_pad((struct code *)entry->target, base, count, block);
act_code:
    code = (struct code *)entry->target;
    method = gc_expand(entry->method);
    outer = NULL;
    flags = 0;
    ENTER_CODE();
act_proc_method:
    method = gc_expand(entry->method);
    code = proc_of(method->body.proc)->code;
    outer = proc_of(method->body.proc)->environment;
    flags = FRAME_LAMBDA;
    goto enter_code;
act_native:
    ANSWER(fast_native_call(frame, entry, base, count, block));
act_read_field : {
    void *holder;
    ANSWER(*fast_field_slot(base[0], (int32_t)entry->target, &holder));
}
act_write_field : {
    if (UNLIKELY(header_of(base[0])->flags & FLAG_FROZEN))
        goto act_general;
    void *holder;
    value *slot = fast_field_slot(base[0], (int32_t)entry->target, &holder);
    STORE(holder, *slot, base[1]);
    ANSWER(base[1]);
}
act_read_member:
    ANSWER(((struct struct_object *)base[0])->members[entry->target]);
act_write_member:
    if (UNLIKELY(header_of(base[0])->flags & FLAG_FROZEN))
        goto act_general;
    STORE(base[0], ((struct struct_object *)base[0])->members[entry->target], base[1]);
    ANSWER(base[1]);
act_constant:
    ANSWER(entry->target);
act_identical:
    ANSWER(boolean(base[0] == base[1]));
act_kind_of:
    if (UNLIKELY(!is_module(base[1])))
        goto act_native;
    ANSWER(boolean(is_kind_of(base[0], base[1])));
act_has_instance:
    ANSWER(boolean(is_kind_of(base[1], base[0])));
act_call_proc:
    code = proc_of(base[0])->code;
    if (!code || code->simple_arity != count || (count == 1 && code->spreads_argument))
        goto act_general;
    outer = proc_of(base[0])->environment;
    method = NULL;
    flags = header_of(base[0])->flags & PROC_LAMBDA ? FRAME_LAMBDA : 0;
    base[0] = proc_of(base[0])->self;
    goto enter_code;
act_new:
    method = plain_initializer(frame, base);
    if (method && method->kind == METHOD_BYTECODE && call_can_pad(method->body.code, count)) {
        base[0] = fast_allocate(base[0]);
        code = method->body.code;
        count = code->simple_arity < 0 ? call_pad(code, base, count, block) : count;
        outer = NULL;
        flags = FRAME_CONSTRUCTOR;
        goto enter_code;
    }
    if (method && count == 0 && method->builtin && (value)method->owner == class_basic_object)
        ANSWER(fast_allocate(base[0]));
act_general:
    method = gc_expand(entry->method);
call_generally:
    result = dispatch_call(frame, cache, method, base, count, block);
after_general_call:
    if (result == FRAME_IS_READY)
        goto begin;
    ANSWER(result);

enter_code:
    ENTER_CODE();

op_super_pass:
    SAVE(super_pass);
    block = passed_block(REGISTER(5), CACHE(call_cache));
    goto call_super;
op_super_block:
    SAVE(super_block);
    block = literal_block(frame, CHILD(5));
    goto call_super;
op_super:
    SAVE(super);
    block = method_block(frame);
call_super:
    cache = CACHE(call_cache);
    base = &REGISTER(3);
    base[0] = registers[0];
    count = pc[4];
    pc = frame->pc;
    if (LIKELY(cache->entries[1].method == gc_compress(environment_method(&frame->environment))))
        ACT_IF_CACHED(base[0], 0);
    method = dispatch_find_super(frame, cache, count);
    if (LIKELY(method))
        goto call_generally;
    result = dispatch_super(frame, cache, base, count, block);
    goto after_general_call;

op_yield:
    SAVE(yield);
    cache = CACHE(call_cache);
    base = &REGISTER(3);
    count = pc[4];
    block = method_block(frame);
    if (LIKELY(is_fixnum(block))) {
        code = block_owner(block)->block_code;
        outer = &block_owner(block)->environment;
        base[0] = outer->locals[0];
    } else if (is_heap(block) && proc_of(block)->code && !(header_of(block)->flags & PROC_LAMBDA)) {
        code = proc_of(block)->code;
        outer = proc_of(block)->environment;
        base[0] = proc_of(block)->self;
    } else {
        goto yield_generally;
    }
    if (UNLIKELY(code->simple_arity < 0 || !cache->is_plain))
        goto yield_generally;
    if (code->spreads_argument && count == 1) {
        if (!is_array(base[1]) || !frame_fits(frame - 1, base, code->register_count))
            goto yield_generally;
        value array = base[1];
        for (count = 0; count < code->simple_arity; count++)
            base[count + 1] = array_at(array, count);
    }
    if (count > code->simple_arity) {
        if (code->packs_arguments)
            goto yield_generally;
        count = code->simple_arity;
    }
    method = NULL;
    block = NO_BLOCK;
    flags = 0;
    ENTER_CODE();
yield_generally:
    pc = frame->pc;
    result = dispatch_yield(frame, cache, base, count, block);
    goto after_general_call;

op_primitive : {
    struct variable_cache *site = CACHE(variable_cache);
    SAVE(primitive);
    native_function primitive = LIKELY(site->guard) ? site->primitive : find_primitive(frame, site);
    PRODUCE(primitive, primitive(registers[0], pc[4], &REGISTER(3) + 1));
}
op_support:
    SAVE_AND_PRODUCE(support, support_functions[pc[1]](registers[0], pc[3], &REGISTER(2)));

    /* Operators */
    OPERATOR(add, fast_add(REGISTER(3), REGISTER(4)), call_binary);
    OPERATOR(subtract, fast_subtract(REGISTER(3), REGISTER(4)), call_binary);
    OPERATOR(multiply, fast_multiply(REGISTER(3), REGISTER(4)), call_binary);
    OPERATOR(divide, fast_divide(REGISTER(3), REGISTER(4)), call_binary);
    OPERATOR(modulo, fast_modulo(REGISTER(3), REGISTER(4)), call_binary);
    OPERATOR(bit_and, fast_bit_and(REGISTER(3), REGISTER(4)), call_binary);
    OPERATOR(bit_or, fast_bit_or(REGISTER(3), REGISTER(4)), call_binary);
    OPERATOR(shift_left, fast_shift_left(REGISTER(3), REGISTER(4)), call_binary);
    OPERATOR(shift_right, fast_shift_right(REGISTER(3), REGISTER(4)), call_binary);
    OPERATOR(case_equal, fast_equal(REGISTER(3), REGISTER(4)), call_binary);
    OPERATOR(index, fast_index(REGISTER(3), REGISTER(4)), call_binary);
    OPERATOR(index_set, fast_index_set(REGISTER(3), REGISTER(4), REGISTER(5)), call_index_set);
    OPERATOR(add_integer, fast_add(REGISTER(3), fixnum((int32_t)WORD(4))), call_with_integer);
    OPERATOR(subtract_integer, fast_subtract(REGISTER(3), fixnum((int32_t)WORD(4))), call_with_integer);
    OPERATOR(index_string, fast_index_string(REGISTER(3), LITERAL(4)), call_with_string);
    OPERATOR(negate, fast_negate(REGISTER(3)), call_unary);
    OPERATOR(test_nil, fast_test_nil(REGISTER(3)), call_unary);
    OPERATOR(length, fast_length(REGISTER(3)), call_unary);
    OPERATOR(test_empty, fast_test_empty(REGISTER(3)), call_unary);
    COMPARISON(less);
    COMPARISON(less_equal);
    COMPARISON(greater);
    COMPARISON(greater_equal);
    COMPARISON(equal);
    COMPARISON(not_equal);
op_test_block:
    PRODUCE(test_block, boolean(method_block(frame) != NO_BLOCK));
op_array_length:
    PRODUCE(array_length, fixnum(array_length(registers[0])));
op_array_at:
    PRODUCE(array_at, array_at(registers[0], fixnum_value(REGISTER(1))));

    /* An operator's ordinary call goes above the frame's registers, where STACK_SLACK keeps room for it. */
call_index_set:
    SAVE(index_set);
    base = frame_top(frame);
    base[1] = REGISTER(4);
    base[2] = REGISTER(5);
    count = 2;
    goto call_operator;
call_with_integer:
    SAVE(add_integer);
    result = fixnum((int32_t)WORD(4));
    goto call_with_result;
call_with_string:
    SAVE(index_string);
    result = string_copy(LITERAL(4));
    goto call_with_result;
call_binary:
    SAVE(add);
    result = REGISTER(4);
call_with_result:
    base = frame_top(frame);
    base[1] = result;
    count = 1;
    goto call_operator;
call_on_self:
    SAVE(test_block);
    base = frame_top(frame);
    base[0] = registers[0];
    count = 0;
    block = NO_BLOCK;
    goto call;
call_unary:
    SAVE(negate);
    base = frame_top(frame);
    count = 0;
call_operator:
    base[0] = REGISTER(3);
    block = NO_BLOCK;
    goto call;

    /* Building values */
op_new_array:
    SAVE_AND_PRODUCE(new_array, array_from_values(pc[2], &REGISTER(1)));
op_array_append:
    SAVE(array_append);
    array_append_values(REGISTER(3), pc[2], &REGISTER(1));
    NEXT(array_append);
op_splat:
    SAVE_AND_PRODUCE(splat, operation_splat(REGISTER(1), pc[2]));
op_array_concat:
    SAVE(array_concat);
    concatenate(REGISTER(2), REGISTER(1));
    NEXT(array_concat);
op_new_hash:
    SAVE_AND_PRODUCE(new_hash, hash_from_pairs(pc[2], &REGISTER(1)));
op_hash_append:
    SAVE(hash_append);
    append_pairs(REGISTER(3), pc[2], &REGISTER(1));
    NEXT(hash_append);
op_to_hash:
    SAVE_AND_PRODUCE(to_hash, operation_to_hash(REGISTER(1)));
op_hash_merge:
    SAVE(hash_merge);
    result = operation_to_hash(REGISTER(1));
    hash_update(REGISTER(2), result);
    NEXT(hash_merge);
op_new_range:
    SAVE_AND_PRODUCE(new_range, range_new(REGISTER(1), REGISTER(2), pc[3]));
op_to_string:
    if (is_string(REGISTER(3)))
        PRODUCE(to_string, REGISTER(3));
    SAVE_AND_PRODUCE(to_string, dispatch_to_string(frame, REGISTER(3)));
op_interpolate:
    SAVE_AND_PRODUCE(interpolate, string_interpolate(pc[2], &REGISTER(1)));
op_new_regexp:
    SAVE_AND_PRODUCE(new_regexp, operation_new_regexp(pc[2], &REGISTER(1), pc[3]));
op_new_lambda:
    SAVE_AND_PRODUCE(new_lambda, proc_new(CHILD(1), frame, PROC_LAMBDA));
op_destructure:
    SAVE(destructure);
    operation_destructure(REGISTER(1), pc[2], pc[3], pc[4], &REGISTER(5));
    NEXT(destructure);

    /* Definitions */
op_define_method:
    SAVE_AND_PRODUCE(define_method, definition_method(frame, CHILD(1)));
op_define_singleton_method:
    SAVE_AND_PRODUCE(define_singleton_method, definition_singleton_method(frame, REGISTER(1), CHILD(2)));
op_open_class:
    SAVE(open_class);
    definition_push_body(frame, definition_open_class(frame, LITERAL(1), REGISTER(3), REGISTER(4), pc[5]), CHILD(6));
    goto resume;
op_open_module:
    SAVE(open_module);
    definition_push_body(frame, definition_open_module(frame, LITERAL(1), REGISTER(3), pc[4]), CHILD(5));
    goto resume;
op_open_singleton_class:
    SAVE(open_singleton_class);
    definition_push_body(frame, singleton_class_expose(REGISTER(1)), CHILD(2));
    goto resume;
op_alias_method:
    SAVE(alias_method);
    method_alias(environment_definee(&frame->environment), REGISTER(1), REGISTER(2));
    NEXT(alias_method);
op_alias_global:
    SAVE(alias_global);
    global_alias(LITERAL(1), LITERAL(3));
    NEXT(alias_global);
op_undefine_method:
    SAVE(undefine_method);
    method_undefine(environment_definee(&frame->environment), REGISTER(1));
    NEXT(undefine_method);

    /* Tests */
op_defined:
    SAVE_AND_PRODUCE(defined, boolean(variable_is_defined(frame, pc[1], LITERAL(2), REGISTER(4))));
op_match:
    SAVE_AND_PRODUCE(match, boolean(operation_match(pc[1], REGISTER(2), REGISTER(3))));
}
