/* Sends each node to the function that compiles it, with a destination that this function can cope with. */
#include "vm/compile/compiler.h"
#include "vm/interp/support.h"

const pm_node_t *node_unwrap(const pm_node_t *node)
{
    while (node) {
        if (PM_NODE_TYPE_P(node, PM_PARENTHESES_NODE))
            node = AS(parentheses, node)->body;
        else if (PM_NODE_TYPE_P(node, PM_STATEMENTS_NODE) && AS(statements, node)->body.size == 1)
            node = AS(statements, node)->body.nodes[0];
        else if (PM_NODE_TYPE_P(node, PM_IMPLICIT_NODE))
            node = AS(implicit, node)->value;
        else if (PM_NODE_TYPE_P(node, PM_ELSE_NODE))
            node = NODE(AS(else, node)->statements);
        else
            break;
    }
    return node;
}

static void compile_statements(struct builder *builder, const pm_node_list_t *body, int destination)
{
    for (size_t i = 0; i + 1 < body->size; i++)
        compile_into(builder, body->nodes[i], DISCARDED);
    compile_into(builder, body->size ? body->nodes[body->size - 1] : NULL, destination);
}

/* `/(?<name>.)/ =~ text` */
static void compile_match_write(struct builder *builder, const pm_match_write_node_t *node, int destination)
{
    compile_into(builder, NODE(node->call), destination);
    int first = register_run(builder, 2);
    for (size_t i = 0; i < node->targets.size; i++) {
        const pm_node_t *target = node->targets.nodes[i];
        emit(builder, OP_get_global, builder_add_named_site(builder, SYM("$~"), 0), first);
        emit_value(builder, name_of(builder, AS(local_variable_target, target)->name), first + 1);
        emit(builder, OP_support, SUPPORT_NAMED_GROUP, first, 2, first);
        compile_store(builder, target, first);
    }
}

/* These only hand their destination on to other nodes, or never produce a value. */
static bool takes_any_destination(const pm_node_t *node)
{
    switch (PM_NODE_TYPE(node)) {
    case PM_STATEMENTS_NODE:
    case PM_IF_NODE:
    case PM_UNLESS_NODE:
    case PM_CASE_NODE:
    case PM_CASE_MATCH_NODE:
    case PM_RETURN_NODE:
    case PM_BREAK_NODE:
    case PM_NEXT_NODE:
    case PM_REDO_NODE:
    case PM_RETRY_NODE:
        return true;
    default:
        return false;
    }
}

/* These may write a partial result to their destination, which therefore cannot be a local. */
static bool writes_early(const pm_node_t *node)
{
    switch (PM_NODE_TYPE(node)) {
    case PM_AND_NODE:
    case PM_OR_NODE:
    case PM_BEGIN_NODE:
    case PM_RESCUE_MODIFIER_NODE:
    case PM_WHILE_NODE:
    case PM_UNTIL_NODE:
    case PM_MATCH_WRITE_NODE:
        return true;
    case PM_CALL_NODE:
        return PM_NODE_FLAG_P(node, PM_CALL_NODE_FLAGS_ATTRIBUTE_WRITE);
    default:
        return node_is_assignment(node);
    }
}

static void dispatch(struct builder *builder, const pm_node_t *node, int destination)
{
    switch (PM_NODE_TYPE(node)) {
    case PM_STATEMENTS_NODE:
        compile_statements(builder, &AS(statements, node)->body, destination);
        break;
    case PM_CALL_NODE:
        compile_call(builder, AS(call, node), destination);
        break;
    case PM_SUPER_NODE:
    case PM_FORWARDING_SUPER_NODE:
        compile_super(builder, node, destination);
        break;
    case PM_YIELD_NODE:
        compile_yield(builder, AS(yield, node), destination);
        break;
    case PM_SELF_NODE:
    case PM_LOCAL_VARIABLE_READ_NODE:
    case PM_IT_LOCAL_VARIABLE_READ_NODE:
    case PM_INSTANCE_VARIABLE_READ_NODE:
    case PM_CLASS_VARIABLE_READ_NODE:
    case PM_GLOBAL_VARIABLE_READ_NODE:
    case PM_BACK_REFERENCE_READ_NODE:
    case PM_NUMBERED_REFERENCE_READ_NODE:
    case PM_CONSTANT_READ_NODE:
    case PM_CONSTANT_PATH_NODE:
        compile_variable(builder, node, destination);
        break;
    case PM_IF_NODE:
    case PM_UNLESS_NODE:
        compile_conditional(builder, node, destination);
        break;
    case PM_AND_NODE:
    case PM_OR_NODE:
        compile_logical(builder, node, destination);
        break;
    case PM_FLIP_FLOP_NODE:
    case PM_MATCH_PREDICATE_NODE:
        compile_truth(builder, node, destination);
        break;
    case PM_CASE_NODE:
        compile_case(builder, AS(case, node), destination);
        break;
    case PM_CASE_MATCH_NODE:
        compile_case_match(builder, AS(case_match, node), destination);
        break;
    case PM_MATCH_REQUIRED_NODE:
        compile_match_required(builder, AS(match_required, node), destination);
        break;
    case PM_MATCH_WRITE_NODE:
        compile_match_write(builder, AS(match_write, node), destination);
        break;
    case PM_WHILE_NODE:
    case PM_UNTIL_NODE:
        compile_loop(builder, node, destination);
        break;
    case PM_FOR_NODE:
        compile_for(builder, AS(for, node), destination);
        break;
    case PM_RETURN_NODE:
    case PM_BREAK_NODE:
    case PM_NEXT_NODE:
    case PM_REDO_NODE:
    case PM_RETRY_NODE:
        compile_jump(builder, node);
        break;
    case PM_BEGIN_NODE:
        compile_begin(builder, AS(begin, node), destination);
        break;
    case PM_RESCUE_MODIFIER_NODE:
        compile_rescue_modifier(builder, AS(rescue_modifier, node), destination);
        break;
    case PM_DEFINED_NODE:
        compile_defined(builder, AS(defined, node)->value, destination);
        break;
    case PM_DEF_NODE:
    case PM_CLASS_NODE:
    case PM_MODULE_NODE:
    case PM_SINGLETON_CLASS_NODE:
    case PM_LAMBDA_NODE:
    case PM_ALIAS_METHOD_NODE:
    case PM_ALIAS_GLOBAL_VARIABLE_NODE:
    case PM_UNDEF_NODE:
    case PM_PRE_EXECUTION_NODE:
    case PM_POST_EXECUTION_NODE:
        compile_definition(builder, node, destination);
        break;
    default:
        if (node_is_assignment(node))
            compile_assignment(builder, node, destination);
        else
            compile_literal(builder, node, destination);
    }
}

void compile_into(struct builder *builder, const pm_node_t *node, int destination)
{
    const uint8_t *position = builder->position;
    int mark = builder->next_register;
    stack_check();
    node = node_unwrap(node);
    if (!node) {
        emit_value(builder, VALUE_NIL, destination);
    } else {
        builder->position = node->location.start;
        if (destination == RETURNED && !takes_any_destination(node))
            emit(builder, OP_leave, compile_operand(builder, node));
        else if (is_local_register(builder, destination) && writes_early(node))
            emit_move(builder, compile_temporary(builder, node), destination);
        else
            dispatch(builder, node, destination);
    }
    builder->next_register = mark;
    builder->position = position;
}

int compile_temporary(struct builder *builder, const pm_node_t *node)
{
    int reg = register_new(builder);
    compile_into(builder, node, reg);
    return reg;
}

int compile_operand(struct builder *builder, const pm_node_t *node)
{
    node = node_unwrap(node);
    switch (node ? PM_NODE_TYPE(node) : PM_NIL_NODE) {
    case PM_SELF_NODE:
        return SELF_REGISTER;
    case PM_LOCAL_VARIABLE_READ_NODE:
        return local_operand(builder, local_from_read(builder, node));
    case PM_LOCAL_VARIABLE_WRITE_NODE: {
        const pm_local_variable_write_node_t *write = AS(local_variable_write, node);
        struct local local = local_find(builder, write->name, write->depth);
        if (local.depth > 0)
            break;
        compile_into(builder, node, DISCARDED);
        return local.index;
    }
    default:
        break;
    }
    return compile_temporary(builder, node);
}

int compile_operand_before(struct builder *builder, const pm_node_t *node, const pm_node_t *later)
{
    int reg = compile_operand(builder, node);
    if (reg == SELF_REGISTER || !is_local_register(builder, reg) || !effects_may_change_locals(builder, later))
        return reg;
    int copy = register_new(builder);
    emit_move(builder, reg, copy);
    return copy;
}
