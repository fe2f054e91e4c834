/* `if`, `&&`, `||`, flip-flops and `case ... when`. */
#include "vm/compile/compiler.h"
#include "vm/data/hash.h"

enum {
    /* With fewer tests than this, trying each is as quick as a lookup. */
    SMALLEST_JUMP_TABLE = 3,
};

struct flip_flop {
    const pm_node_t *node;
    int index;
    struct flip_flop *next;
};

static bool declare_flip_flop(const pm_node_t *node, void *data)
{
    struct builder *builder = data;
    stack_check();
    if (PM_NODE_TYPE_P(node, PM_FLIP_FLOP_NODE)) {
        struct flip_flop *flip_flop = compiler_allocate(builder->compiler, sizeof *flip_flop);
        *flip_flop = (struct flip_flop){node, builder_add_local(builder, 0), builder->flip_flops};
        builder->flip_flops = flip_flop;
    }
    return true;
}

/* The state belongs to the method, so that it lasts from one call of a block to the next. */
void flip_flops_declare(struct builder *builder)
{
    if (builder->parameters)
        pm_visit_node(builder->parameters, declare_flip_flop, builder);
    if (builder->body)
        pm_visit_node(builder->body, declare_flip_flop, builder);
}

static struct local flip_flop_state(const struct builder *builder, const pm_node_t *node)
{
    struct local state = {0};
    for (; builder->parent; builder = builder->parent)
        state.depth++;
    for (const struct flip_flop *flip_flop = builder->flip_flops; flip_flop; flip_flop = flip_flop->next) {
        if (flip_flop->node == node)
            state.index = flip_flop->index;
    }
    builder->compiler->has_flip_flops = true;
    return state;
}

static void set_flip_flop(struct builder *builder, struct local state, value setting)
{
    int reg = register_new(builder);
    emit_value(builder, setting, reg);
    local_store(builder, state, reg);
}

/* An Integer stands for the number of the last line read. */
static void branch_unless_bound(struct builder *builder, const pm_node_t *bound, struct label *target)
{
    if (!bound || !PM_NODE_TYPE_P(bound, PM_INTEGER_NODE)) {
        compile_branch(builder, bound, false, target);
        return;
    }
    int number = compile_temporary(builder, bound);
    int line = register_new(builder);
    emit(builder, OP_get_global, builder_add_named_site(builder, SYM("$."), 0), line);
    emit_call(builder, (struct site){.name = SYM("==")}, number, 1, &line, number);
    emit(builder, OP_jump_unless, number, target);
}

/* Falls through while it is on. */
static void compile_flip_flop(struct builder *builder, const pm_flip_flop_node_t *node, struct label *off)
{
    struct local state = flip_flop_state(builder, NODE(node));
    struct label test_end = {0};
    struct label on = {0};
    emit(builder, OP_jump_if, local_operand(builder, state), &test_end);
    branch_unless_bound(builder, node->left, off);
    set_flip_flop(builder, state, VALUE_TRUE);
    if (PM_NODE_FLAG_P(node, PM_RANGE_FLAGS_EXCLUDE_END))
        emit_jump(builder, &on);
    label_bind(builder, &test_end);
    branch_unless_bound(builder, node->right, &on);
    set_flip_flop(builder, state, VALUE_FALSE);
    label_bind(builder, &on);
}

/* For the nodes that fall through when true. */
static void branch_on_test(struct builder *builder, const pm_node_t *node, bool sense, struct label *target)
{
    struct label failed = {0};
    if (PM_NODE_TYPE_P(node, PM_FLIP_FLOP_NODE))
        compile_flip_flop(builder, AS(flip_flop, node), sense ? &failed : target);
    else if (PM_NODE_TYPE_P(node, PM_DEFINED_NODE))
        compile_defined_test(builder, AS(defined, node)->value, sense ? &failed : target);
    else
        compile_match_predicate(builder, AS(match_predicate, node), sense ? &failed : target);
    if (sense)
        emit_jump(builder, target);
    label_bind(builder, &failed);
}

/* `decisive` is the truth of the left side that settles the whole. */
static void branch_on_both(struct builder *builder, const pm_node_t *left, const pm_node_t *right, bool decisive,
                           bool sense, struct label *target)
{
    struct label settled = {0};
    compile_branch(builder, left, decisive, sense == decisive ? target : &settled);
    compile_branch(builder, right, sense, target);
    label_bind(builder, &settled);
}

void compile_branch(struct builder *builder, const pm_node_t *node, bool sense, struct label *target)
{
    int mark = builder->next_register;
    stack_check();
    node = node_unwrap(node);
    switch (node ? PM_NODE_TYPE(node) : PM_NIL_NODE) {
    case PM_NIL_NODE:
    case PM_FALSE_NODE:
        if (!sense)
            emit_jump(builder, target);
        break;
    case PM_TRUE_NODE:
    case PM_INTEGER_NODE:
    case PM_SYMBOL_NODE:
        if (sense)
            emit_jump(builder, target);
        break;
    case PM_AND_NODE:
        branch_on_both(builder, AS(and, node)->left, AS(and, node)->right, false, sense, target);
        break;
    case PM_OR_NODE:
        branch_on_both(builder, AS(or, node)->left, AS(or, node)->right, true, sense, target);
        break;
    case PM_DEFINED_NODE:
    case PM_FLIP_FLOP_NODE:
    case PM_MATCH_PREDICATE_NODE:
        branch_on_test(builder, node, sense, target);
        break;
    case PM_LOCAL_VARIABLE_READ_NODE: {
        struct local local = local_from_read(builder, node);
        /* Until its Proc is made, a block parameter is nil or undefined, which is truthy. */
        local.is_block_parameter &= local.may_be_unset;
        emit(builder, sense ? OP_jump_if : OP_jump_unless, local_operand(builder, local), target);
        break;
    }
    default:
        emit(builder, sense ? OP_jump_if : OP_jump_unless, compile_operand(builder, node), target);
    }
    builder->next_register = mark;
}

void compile_truth(struct builder *builder, const pm_node_t *node, int destination)
{
    struct label failed = {0};
    struct label done = {0};
    compile_branch(builder, node, false, &failed);
    emit_value(builder, VALUE_TRUE, destination);
    emit_jump(builder, &done);
    label_bind(builder, &failed);
    emit_value(builder, VALUE_FALSE, destination);
    label_bind(builder, &done);
}

void compile_conditional(struct builder *builder, const pm_node_t *node, int destination)
{
    bool is_if = PM_NODE_TYPE_P(node, PM_IF_NODE);
    const pm_node_t *predicate = is_if ? AS(if, node)->predicate : AS(unless, node)->predicate;
    const pm_node_t *first = NODE(is_if ? AS(if, node)->statements : AS(unless, node)->statements);
    const pm_node_t *second = is_if ? AS(if, node)->subsequent : NODE(AS(unless, node)->else_clause);
    struct label otherwise = {0};
    struct label done = {0};
    compile_branch(builder, predicate, !is_if, &otherwise);
    compile_into(builder, first, destination);
    if (destination != RETURNED && (second || destination != DISCARDED))
        emit_jump(builder, &done);
    label_bind(builder, &otherwise);
    compile_into(builder, second, destination);
    label_bind(builder, &done);
}

void compile_logical(struct builder *builder, const pm_node_t *node, int destination)
{
    bool is_or = PM_NODE_TYPE_P(node, PM_OR_NODE);
    const pm_node_t *left = is_or ? AS(or, node)->left : AS(and, node)->left;
    struct label done = {0};
    if (destination == DISCARDED) {
        compile_branch(builder, left, is_or, &done);
    } else {
        compile_into(builder, left, destination);
        emit(builder, is_or ? OP_jump_if : OP_jump_unless, destination, &done);
    }
    compile_into(builder, is_or ? AS(or, node)->right : AS(and, node)->right, destination);
    label_bind(builder, &done);
}

/* The key that a `when` test has in a jump table, or undefined. */
static value table_key(struct builder *builder, const pm_node_t *test)
{
    switch (PM_NODE_TYPE(test)) {
    case PM_INTEGER_NODE:
        return AS(integer, test)->value.values ? VALUE_UNDEFINED : literal_constant(builder, test);
    case PM_STRING_NODE:
        return literal_string(builder, test);
    case PM_SYMBOL_NODE:
    case PM_NIL_NODE:
    case PM_TRUE_NODE:
    case PM_FALSE_NODE:
        return literal_constant(builder, test);
    default:
        return VALUE_UNDEFINED;
    }
}

static bool suits_jump_table(struct builder *builder, const pm_node_list_t *clauses)
{
    size_t count = 0;
    for (size_t i = 0; i < clauses->size; i++) {
        const pm_node_list_t *tests = &AS(when, clauses->nodes[i])->conditions;
        for (size_t j = 0; j < tests->size; j++, count++) {
            if (is_undefined(table_key(builder, tests->nodes[j])))
                return false;
        }
    }
    return count >= SMALLEST_JUMP_TABLE;
}

static void add_to_jump_table(struct builder *builder, value table, const pm_node_list_t *tests)
{
    for (size_t i = 0; i < tests->size; i++) {
        value key = table_key(builder, tests->nodes[i]);
        if (is_undefined(hash_find(table, key)))
            hash_set(table, key, fixnum(builder->code->instruction_length));
    }
}

/* `subject` is DISCARDED if the `case` has none. */
static void compile_when_test(struct builder *builder, const pm_node_t *test, int subject, struct label *body)
{
    int mark = builder->next_register;
    builder->position = test->location.start;
    if (PM_NODE_TYPE_P(test, PM_SPLAT_NODE)) {
        int result = compile_temporary(builder, test);
        if (subject == DISCARDED)
            emit(builder, OP_match, MATCH_SPLAT | MATCH_TRUTHY, result, result, result);
        else
            emit(builder, OP_match, MATCH_SPLAT, result, subject, result);
        emit(builder, OP_jump_if, result, body);
    } else if (subject == DISCARDED) {
        compile_branch(builder, test, true, body);
    } else {
        int result = compile_temporary(builder, test);
        emit_call(builder, (struct site){.name = SYM("==="), .flags = CALL_SELF}, result, 1, &subject, result);
        emit(builder, OP_jump_if, result, body);
    }
    builder->next_register = mark;
}

void compile_case(struct builder *builder, const pm_case_node_t *node, int destination)
{
    const pm_node_list_t *clauses = &node->conditions;
    struct label *bodies = compiler_allocate(builder->compiler, clauses->size * sizeof *bodies);
    struct label otherwise = {0};
    struct label done = {0};
    int mark = builder->next_register;
    int subject = node->predicate ? compile_temporary(builder, node->predicate) : DISCARDED;
    value table = node->predicate && suits_jump_table(builder, clauses) ? hash_new(0) : VALUE_NIL;
    if (!is_nil(table))
        emit(builder, OP_jump_table, subject, builder_add_literal(builder, table), &otherwise);
    for (size_t i = 0; i < clauses->size; i++) {
        const pm_node_list_t *tests = &AS(when, clauses->nodes[i])->conditions;
        for (size_t j = 0; j < tests->size; j++)
            compile_when_test(builder, tests->nodes[j], subject, &bodies[i]);
    }
    builder->next_register = mark;
    label_bind(builder, &otherwise);
    compile_into(builder, NODE(node->else_clause), destination);
    for (size_t i = 0; i < clauses->size; i++) {
        if (destination != RETURNED)
            emit_jump(builder, &done);
        label_bind(builder, &bodies[i]);
        if (!is_nil(table))
            add_to_jump_table(builder, table, &AS(when, clauses->nodes[i])->conditions);
        compile_into(builder, NODE(AS(when, clauses->nodes[i])->statements), destination);
    }
    label_bind(builder, &done);
    if (!is_nil(table))
        object_freeze(table);
}
