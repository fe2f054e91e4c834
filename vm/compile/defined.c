/* `defined?`. It evaluates receivers and nothing else, each once, and an exception in one means "not defined". */
#include "vm/compile/compiler.h"
#include "vm/data/string.h"

static const char *check(struct builder *builder, const pm_node_t *node, struct label *undefined);

static void check_at_run_time(struct builder *builder, enum defined_kind kind, value name, int subject,
                              struct label *undefined)
{
    int result = register_new(builder);
    emit(builder, OP_defined, kind, builder_add_literal(builder, name), subject, result);
    emit(builder, OP_jump_unless, result, undefined);
    builder->next_register = result;
}

static void check_name(struct builder *builder, enum defined_kind kind, pm_constant_id_t name, struct label *undefined)
{
    check_at_run_time(builder, kind, name_of(builder, name), SELF_REGISTER, undefined);
}

static void check_field(struct builder *builder, pm_constant_id_t name, struct label *undefined)
{
    int result = register_new(builder);
    emit(builder, OP_test_field, builder_add_named_site(builder, name_of(builder, name), 0), result);
    emit(builder, OP_jump_unless, result, undefined);
    builder->next_register = result;
}

static void check_all(struct builder *builder, const pm_node_list_t *nodes, struct label *undefined)
{
    int mark = builder->next_register;
    for (size_t i = 0; i < nodes->size; i++) {
        check(builder, nodes->nodes[i], undefined);
        builder->next_register = mark;
    }
}

static bool has_literal_block(const pm_call_node_t *node)
{
    return node->block && PM_NODE_TYPE_P(node->block, PM_BLOCK_NODE);
}

static int check_and_evaluate(struct builder *builder, const pm_node_t *node, struct label *undefined);

/* Returns the receiver's register. */
static int check_call(struct builder *builder, const pm_call_node_t *node, struct label *undefined)
{
    if (node->arguments)
        check_all(builder, &node->arguments->arguments, undefined);
    int receiver = node->receiver ? check_and_evaluate(builder, node->receiver, undefined) : SELF_REGISTER;
    check_at_run_time(builder, node->receiver ? DEFINED_METHOD : DEFINED_SELF_METHOD, name_of(builder, node->name),
                      receiver, undefined);
    return receiver;
}

/* Returns the module's register. */
static int check_constant_path(struct builder *builder, const pm_constant_path_node_t *node, struct label *undefined)
{
    int owner = node->parent ? check_and_evaluate(builder, node->parent, undefined)
                             : compile_constant_owner(builder, NULL, NULL);
    check_at_run_time(builder, DEFINED_CONSTANT_IN, name_of(builder, node->name), owner, undefined);
    return owner;
}

/* Into the topmost temporary. */
static int check_and_evaluate(struct builder *builder, const pm_node_t *node, struct label *undefined)
{
    int result = builder->next_register;
    stack_check();
    if (PM_NODE_TYPE_P(node, PM_CALL_NODE) && AS(call, node)->receiver && !has_literal_block(AS(call, node))) {
        struct label skipped = {0};
        check_call(builder, AS(call, node), undefined);
        if (PM_NODE_FLAG_P(node, PM_CALL_NODE_FLAGS_SAFE_NAVIGATION))
            emit(builder, OP_jump_if_nil, result, &skipped);
        compile_call_on(builder, AS(call, node), result, result);
        label_bind(builder, &skipped);
    } else if (PM_NODE_TYPE_P(node, PM_CONSTANT_PATH_NODE)) {
        check_constant_path(builder, AS(constant_path, node), undefined);
        int site = builder_add_named_site(builder, name_of(builder, AS(constant_path, node)->name), 0);
        emit(builder, OP_get_constant_in, site, result, result);
    } else {
        check(builder, node, undefined);
        builder->next_register = result;
        compile_temporary(builder, node);
    }
    builder->next_register = result + 1;
    return result;
}

static const char *check_begin(struct builder *builder, const pm_begin_node_t *node, struct label *undefined)
{
    if (node->rescue_clause || node->else_clause || node->ensure_clause)
        return "expression";
    return check(builder, NODE(node->statements), undefined);
}

/* For the nodes that are expressions if their parts are defined. */
static void check_parts(struct builder *builder, const pm_node_t *node, struct label *undefined)
{
    switch (PM_NODE_TYPE(node)) {
    case PM_ARRAY_NODE:
        check_all(builder, &AS(array, node)->elements, undefined);
        break;
    case PM_HASH_NODE:
        check_all(builder, &AS(hash, node)->elements, undefined);
        break;
    case PM_KEYWORD_HASH_NODE:
        check_all(builder, &AS(keyword_hash, node)->elements, undefined);
        break;
    case PM_ASSOC_NODE:
        check(builder, AS(assoc, node)->key, undefined);
        check(builder, AS(assoc, node)->value, undefined);
        break;
    case PM_ASSOC_SPLAT_NODE:
        check(builder, AS(assoc_splat, node)->value, undefined);
        break;
    case PM_SPLAT_NODE:
        check(builder, AS(splat, node)->expression, undefined);
        break;
    default:
        break;
    }
}

/* Jumps if the node is not defined, and returns what it is otherwise. */
static const char *check(struct builder *builder, const pm_node_t *node, struct label *undefined)
{
    stack_check();
    node = node_unwrap(node);
    switch (node ? PM_NODE_TYPE(node) : PM_NIL_NODE) {
    case PM_NIL_NODE:
        return "nil";
    case PM_SELF_NODE:
        return "self";
    case PM_TRUE_NODE:
        return "true";
    case PM_FALSE_NODE:
        return "false";
    case PM_LOCAL_VARIABLE_READ_NODE:
    case PM_IT_LOCAL_VARIABLE_READ_NODE:
        return "local-variable";
    case PM_INSTANCE_VARIABLE_READ_NODE:
        check_field(builder, AS(instance_variable_read, node)->name, undefined);
        return "instance-variable";
    case PM_CLASS_VARIABLE_READ_NODE:
        check_name(builder, DEFINED_CLASS_VARIABLE, AS(class_variable_read, node)->name, undefined);
        return "class variable";
    case PM_GLOBAL_VARIABLE_READ_NODE:
        check_name(builder, DEFINED_GLOBAL, AS(global_variable_read, node)->name, undefined);
        return "global-variable";
    case PM_BACK_REFERENCE_READ_NODE:
    case PM_NUMBERED_REFERENCE_READ_NODE:
        compile_branch(builder, node, false, undefined);
        return "global-variable";
    case PM_CONSTANT_READ_NODE:
        check_name(builder, DEFINED_CONSTANT, AS(constant_read, node)->name, undefined);
        return "constant";
    case PM_CONSTANT_PATH_NODE:
        check_constant_path(builder, AS(constant_path, node), undefined);
        return "constant";
    case PM_CALL_NODE:
        if (has_literal_block(AS(call, node)))
            return "expression";
        check_call(builder, AS(call, node), undefined);
        return "method";
    case PM_MATCH_WRITE_NODE:
        return "method";
    case PM_YIELD_NODE:
        check_at_run_time(builder, DEFINED_YIELD, VALUE_NIL, SELF_REGISTER, undefined);
        return "yield";
    case PM_SUPER_NODE:
    case PM_FORWARDING_SUPER_NODE:
        check_at_run_time(builder, DEFINED_SUPER, VALUE_NIL, SELF_REGISTER, undefined);
        return "super";
    case PM_BEGIN_NODE:
        return check_begin(builder, AS(begin, node), undefined);
    default:
        check_parts(builder, node, undefined);
        return node_is_assignment(node) ? "assignment" : "expression";
    }
}

const char *compile_defined_test(struct builder *builder, const pm_node_t *node, struct label *undefined)
{
    const pm_node_t *inner = node_unwrap(node);
    if (inner && PM_NODE_TYPE_P(inner, PM_INSTANCE_VARIABLE_READ_NODE))
        return check(builder, inner, undefined);
    struct label passed = {0};
    struct region protected = {.kind = REGION_PROTECTED, .reg = register_new(builder)};
    region_enter(builder, &protected);
    const char *answer = check(builder, node, undefined);
    region_leave(builder, &protected);
    emit_jump(builder, &passed);
    region_bind_handler(builder, &protected);
    emit_jump(builder, undefined);
    label_bind(builder, &passed);
    return answer;
}

void compile_defined(struct builder *builder, const pm_node_t *node, int destination)
{
    if (destination == DISCARDED)
        return;
    struct label undefined = {0};
    struct label done = {0};
    const char *answer = compile_defined_test(builder, node, &undefined);
    emit_value(builder, string_intern(answer, (long)strlen(answer), ENCODING_US_ASCII), destination);
    emit_jump(builder, &done);
    label_bind(builder, &undefined);
    emit_value(builder, VALUE_NIL, destination);
    label_bind(builder, &done);
}
