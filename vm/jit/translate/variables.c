/* Outer locals, blocks as parameters, constants, class variables and globals. */
#include "vm/data/lookup.h"
#include "vm/interp/assumption.h"
#include "vm/interp/global.h"
#include "vm/jit/translate/builder.h"

/* An environment is either a frame that is being translated, or somewhere in memory. */
struct place {
    const struct inlined *frame;
    struct node *environment;
};

static struct node *load_outer(struct node *environment)
{
    return node_load(environment, offsetof(struct environment, outer), sizeof(value));
}

static struct place place_at(unsigned depth)
{
    const struct inlined *frame = ir_builder.frame;
    for (; depth > 0 && frame->outer; depth--)
        frame = frame->outer;
    if (depth == 0)
        return (struct place){frame, NULL};
    struct node *environment =
        frame->caller ? ir_word((intptr_t)frame->layout.environment) : load_outer(node_frame_address(0));
    while (--depth > 0)
        environment = load_outer(environment);
    return (struct place){NULL, environment};
}

static struct node *locals_of(struct place place)
{
    return node_load(place.environment, offsetof(struct environment, locals), sizeof(value));
}

static struct slot read_local(struct place place, unsigned index)
{
    if (place.frame)
        return slot_copy(place.frame->layout.base + index);
    return slot_of(node_load(locals_of(place), index * sizeof(value), sizeof(value)), MAY_ANYTHING);
}

static void write_local(struct place place, unsigned index, unsigned content)
{
    if (place.frame)
        *slot_at(place.frame->layout.base + index) = slot_copy(content);
    else
        node_write(place.environment, locals_of(place), index * sizeof(value), NULL, content);
}

static struct node *block_of(struct place place)
{
    if (place.frame && place.frame->block)
        return place.frame->block;
    return node_load(place.frame ? node_frame_address(place.frame->layout.depth) : place.environment,
                     FIELD_OF(environment, block));
}

/* A bytecode body always runs inside the same number of environments, so the running frame's can be counted. */
struct node *translate_method_block(void)
{
    unsigned depth = 0;
    const struct inlined *frame = ir_builder.frame;
    for (; frame->outer; frame = frame->outer)
        depth++;
    const struct environment *outer =
        frame->caller ? frame->layout.environment : ir_builder.live_root->environment.outer;
    for (; outer; outer = outer->outer)
        depth++;
    return block_of(place_at(depth));
}

/* Where the test holds, the instruction gives `result`. Returns whether there is a path on which it does not. */
static bool produce_if(struct test test, struct slot result)
{
    int outcome = ir_decide(&test);
    if (outcome == false)
        return true;
    struct state *rest = outcome == true ? NULL : state_split(test);
    slot_produce(result);
    if (!rest)
        return false;
    merge_at(ir_builder.frame->next_offset);
    state_resume(rest);
    return true;
}

static struct slot slot_of_block(struct node *block)
{
    return slot_of(block, ir_is_constant(block) ? profile_types_of((value)block->immediate) : MAY_ANYTHING);
}

/* The parameter may have been made a Proc unseen, by a call. Its block then still stands for that Proc. */
static void translate_block_parameter(enum opcode opcode)
{
    struct place place = place_at(ir_builder.frame->pc[1]);
    unsigned index = ir_builder.frame->pc[2];
    struct slot parameter = read_local(place, index);
    if (!parameter.tagged) {
        translate_by_step();
        return;
    }
    struct test is_unmade = node_test_compare(parameter.tagged, IS_EQUAL, ir_word(VALUE_UNDEFINED));
    bool goes_on = true;
    if (opcode == OP_pass_block_parameter) {
        goes_on =
            produce_if(is_unmade, slot_of_block(block_of(place))) &&
            produce_if(node_test_compare(parameter.tagged, IS_EQUAL, ir_word(VALUE_NIL)), slot_constant(NO_BLOCK));
    } else if (opcode == OP_peek_block_parameter && assumption_holds(ASSUME_PROC_CALL)) {
        struct node *block = block_of(place);
        goes_on = produce_if((struct test){TEST_BITS, .immediate = BLOCK_HANDLE_TAG, .left = block}, parameter);
    }
    if (goes_on && opcode != OP_pass_block_parameter)
        goes_on = produce_if(node_test_not(is_unmade), parameter);
    if (!goes_on)
        return;
    translate_by_step();
    if (place.frame && opcode != OP_pass_block_parameter)
        *slot_at(place.frame->layout.base + index) = (struct slot){.types = MAY_ANYTHING, .is_stored = true};
}

static void translate_constant(bool is_scoped)
{
    struct variable_cache *cache = current_cache();
    value module = VALUE_UNDEFINED;
    bool is_for_module = is_scoped && slot_is_constant(operand_slot(3), &module) && is_module(module) &&
                         module_of(module)->serial == cache->guard;
    if (!is_undefined(cache->constant) && (is_for_module || !is_scoped) &&
        !dependency_is_unsteady(current_site()->name)) {
        ir_depend(DEPENDS_ON_CONSTANT, current_site()->name, SHAPE_NONE);
        slot_produce(slot_constant(cache->constant));
        return;
    }
    if (!is_scoped) {
        struct node *cached = node_load(ir_word((intptr_t)cache), FIELD_OF(variable_cache, constant));
        produce_if(node_test_compare(cached, IS_NOT_EQUAL, ir_word(VALUE_UNDEFINED)), slot_of(cached, MAY_ANYTHING));
    }
    translate_by_step();
}

static bool translate_class_variable(bool writes)
{
    const struct variable_cache *cache = current_cache();
    if (cache->guard != class_variable_state || dependency_is_unsteady(dependency_wildcard()))
        return false;
    ir_depend(DEPENDS_ON_CONSTANT, dependency_wildcard(), SHAPE_NONE);
    struct node *owner = ir_reference(cache->class_variable->owner);
    struct node *variable = ir_word((intptr_t)cache->class_variable);
    if (writes) {
        guard_that(node_test_not(node_test_bits(owner, LAYOUT_FROZEN)), EXIT_frozen);
        node_write(owner, variable, offsetof(struct class_variable, content), NULL, operand_slot(3));
    } else {
        slot_produce(slot_of(node_load(variable, FIELD_OF(class_variable, content)), MAY_ANYTHING));
    }
    return true;
}

static bool translate_global(bool writes)
{
    value *storage = global_plain_storage(current_site()->name, writes);
    if (!storage)
        return false;
    ir_depend(DEPENDS_ON_CONSTANT, current_site()->name, SHAPE_NONE);
    if (writes) {
        node_store(ir_word((intptr_t)storage), 0, sizeof(value), slot_tagged(operand_slot(3)));
    } else {
        slot_produce(slot_of(node_load(ir_word((intptr_t)storage), 0, sizeof(value)), MAY_ANYTHING));
    }
    return true;
}

bool translate_variable(enum opcode opcode)
{
    const uint16_t *pc = ir_builder.frame->pc;
    switch (opcode) {
    case OP_get_outer:
        slot_produce(read_local(place_at(pc[1]), pc[2]));
        return true;
    case OP_set_outer:
        write_local(place_at(pc[1]), pc[2], operand_slot(3));
        return true;
    case OP_get_block_parameter:
    case OP_pass_block_parameter:
    case OP_peek_block_parameter:
        translate_block_parameter(opcode);
        return true;
    case OP_test_block:
    case OP_defined:
        if (opcode == OP_defined ? pc[1] != DEFINED_YIELD : !assumption_holds(ASSUME_BLOCK_GIVEN))
            return false;
        slot_produce(slot_of_test(node_test_compare(translate_method_block(), IS_NOT_EQUAL, ir_word(NO_BLOCK))));
        return true;
    case OP_get_constant:
    case OP_get_constant_in:
        translate_constant(opcode == OP_get_constant_in);
        return true;
    case OP_get_class_variable:
    case OP_set_class_variable:
        return translate_class_variable(opcode == OP_set_class_variable);
    case OP_get_global:
    case OP_set_global:
        return translate_global(opcode == OP_set_global);
    default:
        return false;
    }
}
