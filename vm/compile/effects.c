/* What evaluating an expression might change, which decides whether an earlier operand has to be copied. */
#include "vm/compile/compiler.h"

enum {
    /* Deeper expressions count as changing anything: a copy is cheap, and the search stays linear overall. */
    DEEPEST_INSPECTED = 4,
};

bool effects_are_absent(const pm_node_t *node)
{
    node = node_unwrap(node);
    if (!node)
        return true;
    switch (PM_NODE_TYPE(node)) {
    case PM_NIL_NODE:
    case PM_TRUE_NODE:
    case PM_FALSE_NODE:
    case PM_SELF_NODE:
    case PM_INTEGER_NODE:
    case PM_FLOAT_NODE:
    case PM_SYMBOL_NODE:
    case PM_STRING_NODE:
    case PM_REGULAR_EXPRESSION_NODE:
    case PM_LOCAL_VARIABLE_READ_NODE:
    case PM_IT_LOCAL_VARIABLE_READ_NODE:
    case PM_INSTANCE_VARIABLE_READ_NODE:
    case PM_CLASS_VARIABLE_READ_NODE:
    case PM_BLOCK_NODE:
    case PM_LAMBDA_NODE:
        return true;
    case PM_BLOCK_ARGUMENT_NODE:
        return effects_are_absent(AS(block_argument, node)->expression);
    default:
        return false;
    }
}

static bool may_take_binding(value name)
{
    return name == SYM("binding") || name == SYM("eval") || name == SYM("instance_eval") || name == SYM("class_eval") ||
           name == SYM("module_eval") || name == SYM("send") || name == SYM("__send__");
}

static bool find_capture(const pm_node_t *node, void *data)
{
    struct builder *builder = data;
    stack_check();
    switch (PM_NODE_TYPE(node)) {
    case PM_CALL_NODE:
        if (may_take_binding(name_of(builder, AS(call, node)->name)))
            builder->capture = CAPTURE_POSSIBLE;
        break;
    case PM_BLOCK_NODE:
    case PM_LAMBDA_NODE:
    case PM_FOR_NODE:
        builder->capture = CAPTURE_POSSIBLE;
        break;
    default:
        break;
    }
    return builder->capture == CAPTURE_NONE;
}

/* Whether a block or a binding can reach the locals, in which case any call may change them. */
static bool locals_are_captured(struct builder *builder)
{
    if (builder->code->kind == CODE_EVAL)
        return true;
    if (builder->capture == CAPTURE_UNKNOWN) {
        builder->capture = CAPTURE_NONE;
        if (builder->parameters)
            pm_visit_node(builder->parameters, find_capture, builder);
        if (builder->body)
            pm_visit_node(builder->body, find_capture, builder);
    }
    return builder->capture == CAPTURE_POSSIBLE;
}

static bool may_change_locals(struct builder *builder, const pm_node_t *node, int depth)
{
    if (effects_are_absent(node))
        return false;
    if (depth > DEEPEST_INSPECTED)
        return true;
    node = node_unwrap(node);
    switch (PM_NODE_TYPE(node)) {
    case PM_ARGUMENTS_NODE: {
        const pm_node_list_t *arguments = &AS(arguments, node)->arguments;
        for (size_t i = 0; i < arguments->size; i++) {
            if (may_change_locals(builder, arguments->nodes[i], depth))
                return true;
        }
        return false;
    }
    case PM_CALL_NODE:
        return AS(call, node)->block || may_change_locals(builder, AS(call, node)->receiver, depth + 1) ||
               may_change_locals(builder, NODE(AS(call, node)->arguments), depth + 1) || locals_are_captured(builder);
    case PM_CONSTANT_READ_NODE:
        return locals_are_captured(builder);
    default:
        return true;
    }
}

bool effects_may_change_locals(struct builder *builder, const pm_node_t *node)
{
    return may_change_locals(builder, node, 0);
}
