/* `=`, `||=`, `&&=`, `+=` and its kin, and multiple assignment. */
#include "vm/compile/targets.h"
#include "vm/data/array.h"
#include "vm/interp/call.h"
#include "vm/interp/support.h"

/* The parser has a node type for each pair of a target and an operation. This is any of them. */
struct assignment {
    enum {
        ASSIGN_PLAIN,
        ASSIGN_OR,
        ASSIGN_AND,
        ASSIGN_OPERATOR,
    } operation;
    struct target target;
    const pm_node_t *value;
    pm_constant_id_t method;
    const pm_node_t *sharing; /* The node that a shareable_constant_value comment put around it, or NULL. */
};

/* The node's prefix in both cases, and its target in terms of `write`, which is the node. */
#define VARIABLE_TARGETS(X) \
    X(LOCAL_VARIABLE, local_variable, target_local(builder, write->name, write->depth)) \
    X(INSTANCE_VARIABLE, instance_variable, target_variable(builder, TARGET_FIELD, write->name)) \
    X(CLASS_VARIABLE, class_variable, target_variable(builder, TARGET_CLASS_VARIABLE, write->name)) \
    X(GLOBAL_VARIABLE, global_variable, target_variable(builder, TARGET_GLOBAL, write->name)) \
    X(CONSTANT, constant, target_variable(builder, TARGET_CONSTANT, write->name)) \
    X(CONSTANT_PATH, constant_path, target_constant_in(builder, write->target->parent, write->target->name))

/* A plain assignment to these is a call node. */
#define CALL_TARGETS(X) \
    X(CALL, call, \
      target_attribute(node, write->receiver, name_of(builder, write->read_name), \
                       name_of(builder, write->write_name))) \
    X(INDEX, index, target_index(node, write->receiver, write->arguments))

#define PLAIN_LABEL(KIND, kind, target) case PM_##KIND##_WRITE_NODE:
#define COMPOUND_LABELS(KIND, kind, target) \
    case PM_##KIND##_OR_WRITE_NODE: \
    case PM_##KIND##_AND_WRITE_NODE: \
    case PM_##KIND##_OPERATOR_WRITE_NODE:

bool node_is_assignment(const pm_node_t *node)
{
    switch (PM_NODE_TYPE(node)) {
        VARIABLE_TARGETS(PLAIN_LABEL)
        VARIABLE_TARGETS(COMPOUND_LABELS)
        CALL_TARGETS(COMPOUND_LABELS)
    case PM_MULTI_WRITE_NODE:
    case PM_SHAREABLE_CONSTANT_NODE:
        return true;
    default:
        return false;
    }
}

#define DESCRIBE(TYPE, type, operation, target, method) \
    case PM_##TYPE##_NODE: { \
        const pm_##type##_node_t *write = AS(type, node); \
        return (struct assignment){operation, target, write->value, method, NULL}; \
    }
#define DESCRIBE_PLAIN(KIND, kind, target) DESCRIBE(KIND##_WRITE, kind##_write, ASSIGN_PLAIN, target, 0)
#define DESCRIBE_COMPOUND(KIND, kind, target) \
    DESCRIBE(KIND##_OR_WRITE, kind##_or_write, ASSIGN_OR, target, 0) \
    DESCRIBE(KIND##_AND_WRITE, kind##_and_write, ASSIGN_AND, target, 0) \
    DESCRIBE(KIND##_OPERATOR_WRITE, kind##_operator_write, ASSIGN_OPERATOR, target, write->binary_operator)

static struct assignment describe_call(struct builder *builder, const pm_call_node_t *node)
{
    const pm_node_list_t *arguments = &node->arguments->arguments;
    struct target target = target_attribute(NODE(node), node->receiver, 0, name_of(builder, node->name));
    target.index_nodes = arguments->nodes;
    target.index_count = arguments->size - 1;
    target.position = builder->position;
    return (struct assignment){ASSIGN_PLAIN, target, arguments->nodes[arguments->size - 1], 0, NULL};
}

static struct assignment describe(struct builder *builder, const pm_node_t *node)
{
    switch (PM_NODE_TYPE(node)) {
        VARIABLE_TARGETS(DESCRIBE_PLAIN)
        VARIABLE_TARGETS(DESCRIBE_COMPOUND)
        CALL_TARGETS(DESCRIBE_COMPOUND)
    case PM_SHAREABLE_CONSTANT_NODE: {
        struct assignment assignment = describe(builder, AS(shareable_constant, node)->write);
        assignment.sharing = assignment.operation == ASSIGN_OPERATOR ? NULL : node;
        return assignment;
    }
    default:
        return describe_call(builder, AS(call, node));
    }
}

/* The target's own register, if a value can be computed straight into it. Otherwise DISCARDED. */
static int own_register(const struct target *target)
{
    const struct local *local = &target->local;
    return target->kind == TARGET_LOCAL && local->depth == 0 && !local->is_block_parameter ? local->index : DISCARDED;
}

/* Which parts of a value are literals: nil for none, or else an Array with the same for each item, key and content. */
static value literal_parts(const pm_node_t *node)
{
    stack_check();
    node = node_unwrap(node);
    if (node && PM_NODE_TYPE_P(node, PM_RANGE_NODE))
        return ARRAY(literal_parts(AS(range, node)->left), literal_parts(AS(range, node)->right));
    const pm_node_list_t *items = &(pm_node_list_t){0};
    if (node && PM_NODE_TYPE_P(node, PM_ARRAY_NODE))
        items = &AS(array, node)->elements;
    else if (node && PM_NODE_TYPE_P(node, PM_HASH_NODE))
        items = &AS(hash, node)->elements;
    else if (!node || !(PM_NODE_TYPE_P(node, PM_STRING_NODE) || PM_NODE_TYPE_P(node, PM_INTERPOLATED_STRING_NODE) ||
                        PM_NODE_TYPE_P(node, PM_SOURCE_FILE_NODE)))
        return VALUE_NIL;
    value parts = array_new(0);
    for (size_t i = 0; i < items->size; i++) {
        const pm_node_t *item = items->nodes[i];
        if (PM_NODE_TYPE_P(item, PM_ASSOC_NODE))
            array_push(parts, literal_parts(AS(assoc, item)->key));
        array_push(parts, literal_parts(PM_NODE_TYPE_P(item, PM_ASSOC_NODE) ? AS(assoc, item)->value : item));
    }
    return parts;
}

/* Under a shareable_constant_value comment, `source` is a temporary, and gets what is stored. */
static void store(struct builder *builder, const struct assignment *assignment, int source)
{
    if (assignment->sharing) {
        int first = register_run(builder, 3);
        emit_move(builder, source, first);
        if (PM_NODE_FLAG_P(assignment->sharing, PM_SHAREABLE_CONSTANT_NODE_FLAGS_LITERAL)) {
            emit_value(builder, literal_parts(assignment->value), first + 1);
            emit_value(builder, assignment->target.name, first + 2);
            emit(builder, OP_support, SUPPORT_SHARE_LITERAL, first, 3, source);
        } else {
            bool copies = PM_NODE_FLAG_P(assignment->sharing, PM_SHAREABLE_CONSTANT_NODE_FLAGS_EXPERIMENTAL_COPY);
            emit_value(builder, boolean(copies), first + 1);
            emit(builder, OP_support, SUPPORT_SHARE, first, 2, source);
        }
    }
    target_store(builder, &assignment->target, source);
}

static void assign_plain(struct builder *builder, const struct assignment *assignment, int destination)
{
    int source = own_register(&assignment->target);
    if (source != DISCARDED) {
        compile_into(builder, assignment->value, source);
        emit_move(builder, source, destination);
    } else if (destination == DISCARDED && !assignment->sharing) {
        target_store(builder, &assignment->target, compile_operand(builder, assignment->value));
    } else {
        source = register_for(builder, destination);
        compile_into(builder, assignment->value, source);
        store(builder, assignment, source);
    }
}

/* `||=` does not read what is not defined, which would raise or warn. It gets nil, or jumps. */
static void load_if_defined(struct builder *builder, const struct target *target, int current, struct label *undefined)
{
    static const enum defined_kind kinds[] = {
        [TARGET_GLOBAL] = DEFINED_GLOBAL,
        [TARGET_CONSTANT] = DEFINED_CONSTANT,
        [TARGET_CONSTANT_IN] = DEFINED_CONSTANT_IN,
    };
    if (target->kind == TARGET_CLASS_VARIABLE) {
        emit(builder, OP_get_class_variable, builder_add_named_site(builder, target->name, SITE_NIL_IF_UNDEFINED),
             current);
        return;
    }
    if (target->kind >= TARGET_GLOBAL && target->kind <= TARGET_CONSTANT_IN) {
        emit(builder, OP_defined, kinds[target->kind], builder_add_literal(builder, target->name), target->receiver,
             current);
        emit(builder, OP_jump_unless, current, undefined);
    }
    target_load(builder, target, current);
}

static void assign_conditionally(struct builder *builder, const struct assignment *assignment, int destination)
{
    struct label assign = {0};
    struct label done = {0};
    int current = own_register(&assignment->target);
    if (current == DISCARDED) {
        current = register_for(builder, destination);
        if (assignment->operation == ASSIGN_OR)
            load_if_defined(builder, &assignment->target, current, &assign);
        else
            target_load(builder, &assignment->target, current);
    }
    emit(builder, assignment->operation == ASSIGN_OR ? OP_jump_if : OP_jump_unless, current, &done);
    label_bind(builder, &assign);
    compile_into(builder, assignment->value, current);
    store(builder, assignment, current);
    label_bind(builder, &done);
    emit_move(builder, current, destination);
}

static void assign_by_operator(struct builder *builder, const struct assignment *assignment, int destination)
{
    int result = own_register(&assignment->target);
    int current = result;
    if (result == DISCARDED || effects_may_change_locals(builder, assignment->value)) {
        current = register_for(builder, destination);
        target_load(builder, &assignment->target, current);
    }
    if (result == DISCARDED)
        result = current;
    struct site site = {.name = name_of(builder, assignment->method)};
    compile_binary_call(builder, site, current, assignment->value, result);
    target_store(builder, &assignment->target, result);
    emit_move(builder, result, destination);
}

/* `a, b = b, a` needs no Array when its value is not used. */
static bool assigns_in_pairs(const struct target *target, const pm_node_t *source)
{
    return PM_NODE_TYPE_P(source, PM_ARRAY_NODE) && !PM_NODE_FLAG_P(source, PM_ARRAY_NODE_FLAGS_CONTAINS_SPLAT) &&
           !target->has_rest && target->trailing == 0 && AS(array, source)->elements.size == (size_t)target->leading &&
           !PM_NODE_TYPE_P(AS(array, source)->elements.nodes[target->leading - 1], PM_KEYWORD_HASH_NODE);
}

static void assign_multiple(struct builder *builder, const pm_multi_write_node_t *node, int destination)
{
    struct target target = target_multiple(builder, &node->lefts, node->rest, &node->rights);
    target_prepare(builder, &target, NODE(node));
    if (destination == DISCARDED && assigns_in_pairs(&target, node->value)) {
        int first = builder->next_register;
        for (int i = 0; i < target.leading; i++)
            compile_temporary(builder, AS(array, node->value)->elements.nodes[i]);
        for (int i = 0; i < target.leading; i++)
            target_store(builder, &target.parts[i], first + i);
        return;
    }
    int source = register_for(builder, destination);
    compile_into(builder, node->value, source);
    target_store(builder, &target, source);
}

void compile_assignment(struct builder *builder, const pm_node_t *node, int destination)
{
    if (PM_NODE_TYPE_P(node, PM_MULTI_WRITE_NODE)) {
        assign_multiple(builder, AS(multi_write, node), destination);
        return;
    }
    struct assignment assignment = describe(builder, node);
    struct label done = {0};
    target_prepare(builder, &assignment.target, assignment.value);
    if (assignment.target.is_safe) {
        emit_value(builder, VALUE_NIL, destination);
        emit(builder, OP_jump_if_nil, assignment.target.receiver, &done);
        assignment.target.is_safe = false;
    }
    if (assignment.operation == ASSIGN_PLAIN)
        assign_plain(builder, &assignment, destination);
    else if (assignment.operation == ASSIGN_OPERATOR)
        assign_by_operator(builder, &assignment, destination);
    else
        assign_conditionally(builder, &assignment, destination);
    label_bind(builder, &done);
}

void compile_store(struct builder *builder, const pm_node_t *node, int source)
{
    int mark = builder->next_register;
    struct target target = target_from_node(builder, node);
    target_prepare(builder, &target, node);
    target_store(builder, &target, source);
    builder->next_register = mark;
}
