/* Pattern matching. A pattern falls through when it matches, and otherwise jumps. */
#include "vm/compile/compiler.h"
#include "vm/data/array.h"
#include "vm/interp/support.h"

enum {
    NO_REGISTER = -1
};

struct match {
    int subject;
    struct label *mismatch;
    /* Gets the reason for a mismatch, where the error has to give one. */
    int reason;
    /* Keeps the subject's `deconstruct` from one clause to the next: nil until asked, false if it has none. */
    int deconstructed;
};

static void compile_pattern(struct builder *builder, const pm_node_t *node, struct match match);

static struct match match_part(struct match match, int subject)
{
    match.subject = subject;
    match.deconstructed = NO_REGISTER;
    return match;
}

static void emit_mismatch(struct builder *builder, struct match match, enum mismatch kind, int first, int second)
{
    if (match.reason != NO_REGISTER) {
        int run = register_run(builder, 3);
        emit_value(builder, fixnum(kind), run);
        emit_move(builder, first, run + 1);
        emit_move(builder, second, run + 2);
        emit(builder, OP_new_array, run, 3, match.reason);
        builder->next_register = run;
    }
    emit_jump(builder, match.mismatch);
}

/* A mismatch unless the register `passed` is truthy. */
static void require(struct builder *builder, struct match match, int passed, enum mismatch kind, int first, int second)
{
    if (match.reason == NO_REGISTER) {
        emit(builder, OP_jump_unless, passed, match.mismatch);
        return;
    }
    struct label matched = {0};
    emit(builder, OP_jump_if, passed, &matched);
    emit_mismatch(builder, match, kind, first, second);
    label_bind(builder, &matched);
}

static int load(struct builder *builder, value constant)
{
    int reg = register_new(builder);
    emit_value(builder, constant, reg);
    return reg;
}

/* Into a new temporary. `argument` may be NO_REGISTER. */
static int call_into_new(struct builder *builder, int receiver, value name, int argument)
{
    int result = register_new(builder);
    emit_call(builder, (struct site){.name = name}, receiver, argument != NO_REGISTER, &argument, result);
    return result;
}

static void match_value(struct builder *builder, const pm_node_t *node, struct match match)
{
    int pattern = compile_temporary(builder, node);
    int passed = register_new(builder);
    emit_call(builder, (struct site){.name = SYM("==="), .flags = CALL_SELF}, pattern, 1, &match.subject, passed);
    require(builder, match, passed, MISMATCH_VALUE, pattern, match.subject);
}

static int deconstruct(struct builder *builder, struct match match)
{
    struct label known = {0};
    int array = match.deconstructed;
    if (array == NO_REGISTER) {
        array = register_new(builder);
    } else {
        struct label ask = {0};
        emit(builder, OP_jump_if_nil, array, &ask);
        emit_jump(builder, &known);
        label_bind(builder, &ask);
    }
    int responds = call_into_new(builder, match.subject, SYM("respond_to?"), load(builder, SYM("deconstruct")));
    emit_value(builder, VALUE_FALSE, array);
    emit(builder, OP_jump_unless, responds, &known);
    emit(builder, OP_support, SUPPORT_CHECK_DECONSTRUCT,
         call_into_new(builder, match.subject, SYM("deconstruct"), NO_REGISTER), 1, array);
    label_bind(builder, &known);
    require(builder, match, array, MISMATCH_DECONSTRUCT, match.subject, match.subject);
    return array;
}

/* Returns the register with the length. */
static int require_length(struct builder *builder, struct match match, int array, size_t count, bool at_least)
{
    int length = call_into_new(builder, array, SYM("length"), NO_REGISTER);
    int expected = load(builder, fixnum((long)count));
    int passed = call_into_new(builder, length, at_least ? SYM(">=") : SYM("=="), expected);
    require(builder, match, passed, at_least ? MISMATCH_MINIMUM_LENGTH : MISMATCH_LENGTH, array, expected);
    return length;
}

/* Matches elements from index `start` on, which is added to the register `origin` if there is one. */
static void match_elements(struct builder *builder, const pm_node_list_t *patterns, struct match match, int array,
                           int origin, long start)
{
    int mark = builder->next_register;
    for (size_t i = 0; i < patterns->size; i++) {
        int index = load(builder, fixnum(start + (long)i));
        if (origin != NO_REGISTER)
            index = call_into_new(builder, origin, SYM("+"), index);
        compile_pattern(builder, patterns->nodes[i],
                        match_part(match, call_into_new(builder, array, SYM("[]"), index)));
        builder->next_register = mark;
    }
}

/* The variable of `*rest`, or NULL. */
static const pm_node_t *rest_variable(const pm_node_t *rest)
{
    return rest && PM_NODE_TYPE_P(rest, PM_SPLAT_NODE) ? AS(splat, rest)->expression : NULL;
}

static void bind_between(struct builder *builder, const pm_node_t *variable, int array, int before, int after)
{
    int run = register_run(builder, 3);
    emit_move(builder, array, run);
    emit_move(builder, before, run + 1);
    emit_move(builder, after, run + 2);
    emit(builder, OP_support, SUPPORT_ARRAY_BETWEEN, run, 3, run);
    compile_store(builder, variable, run);
}

static void match_array(struct builder *builder, const pm_array_pattern_node_t *node, struct match match)
{
    long leading = (long)node->requireds.size;
    long trailing = (long)node->posts.size;
    if (node->constant)
        match_value(builder, node->constant, match);
    int array = deconstruct(builder, match);
    int length = require_length(builder, match, array, leading + trailing, node->rest);
    match_elements(builder, &node->requireds, match, array, NO_REGISTER, 0);
    if (rest_variable(node->rest)) {
        int before = load(builder, fixnum(leading));
        bind_between(builder, rest_variable(node->rest), array, before, load(builder, fixnum(trailing)));
    }
    match_elements(builder, &node->posts, match, array, length, -trailing);
}

static void match_find(struct builder *builder, const pm_find_pattern_node_t *node, struct match match)
{
    struct label attempt = {0};
    struct label advance = {0};
    struct label found = {0};
    if (node->constant)
        match_value(builder, node->constant, match);
    int array = deconstruct(builder, match);
    int length = require_length(builder, match, array, node->requireds.size, true);
    int width = load(builder, fixnum((long)node->requireds.size));
    int last = call_into_new(builder, length, SYM("-"), width);
    int index = load(builder, fixnum(0));
    label_bind(builder, &attempt);
    require(builder, match, call_into_new(builder, index, SYM("<="), last), MISMATCH_FIND, array, array);
    match_elements(builder, &node->requireds, (struct match){.mismatch = &advance, .reason = NO_REGISTER}, array, index,
                   0);
    emit_jump(builder, &found);
    label_bind(builder, &advance);
    emit(builder, OP_add_integer, builder_add_named_site(builder, SYM("+"), 0), index, 1, index);
    emit_jump(builder, &attempt);
    label_bind(builder, &found);
    if (rest_variable(NODE(node->left))) {
        int after = call_into_new(builder, length, SYM("-"), index);
        bind_between(builder, rest_variable(NODE(node->left)), array, load(builder, fixnum(0)), after);
    }
    if (rest_variable(node->right)) {
        int before = call_into_new(builder, index, SYM("+"), width);
        bind_between(builder, rest_variable(node->right), array, before, load(builder, fixnum(0)));
    }
}

/* The argument of deconstruct_keys: the keys that the pattern needs, or nil for all. */
static int load_wanted_keys(struct builder *builder, const pm_hash_pattern_node_t *node, bool wants_rest)
{
    if (wants_rest || (node->elements.size == 0 && !node->rest))
        return load(builder, VALUE_NIL);
    value keys = array_new((long)node->elements.size);
    for (size_t i = 0; i < node->elements.size; i++)
        array_push(keys, literal_constant(builder, AS(assoc, node->elements.nodes[i])->key));
    int reg = load(builder, object_freeze(keys));
    emit(builder, OP_splat, reg, true, reg);
    return reg;
}

static void match_pairs(struct builder *builder, const pm_node_list_t *pairs, struct match match, int hash,
                        value reader)
{
    int mark = builder->next_register;
    for (size_t i = 0; i < pairs->size; i++) {
        const pm_assoc_node_t *pair = AS(assoc, pairs->nodes[i]);
        int key = compile_temporary(builder, pair->key);
        require(builder, match, call_into_new(builder, hash, SYM("key?"), key), MISMATCH_KEY, hash, key);
        compile_pattern(builder, pair->value, match_part(match, call_into_new(builder, hash, reader, key)));
        builder->next_register = mark;
    }
}

static void match_hash(struct builder *builder, const pm_hash_pattern_node_t *node, struct match match)
{
    bool rejects_rest = node->rest && PM_NODE_TYPE_P(node->rest, PM_NO_KEYWORDS_PARAMETER_NODE);
    const pm_node_t *rest = node->rest && !rejects_rest ? AS(assoc_splat, node->rest)->value : NULL;
    if (node->constant)
        match_value(builder, node->constant, match);
    int responds = call_into_new(builder, match.subject, SYM("respond_to?"), load(builder, SYM("deconstruct_keys")));
    require(builder, match, responds, MISMATCH_DECONSTRUCT_KEYS, match.subject, match.subject);
    int hash = call_into_new(builder, match.subject, SYM("deconstruct_keys"), load_wanted_keys(builder, node, rest));
    emit(builder, OP_support, SUPPORT_CHECK_KEYS, hash, 1, hash);
    if (rest || rejects_rest)
        emit(builder, OP_support, SUPPORT_COPY_HASH, hash, 1, hash);
    match_pairs(builder, &node->elements, match, hash, rest || rejects_rest ? SYM("delete") : SYM("[]"));
    if (rest)
        compile_store(builder, rest, hash);
    else if (rejects_rest || (node->elements.size == 0 && !node->rest))
        require(builder, match, call_into_new(builder, hash, SYM("empty?"), NO_REGISTER),
                node->elements.size ? MISMATCH_REST_NOT_EMPTY : MISMATCH_NOT_EMPTY, hash, hash);
}

static void match_either(struct builder *builder, const pm_alternation_pattern_node_t *node, struct match match)
{
    struct label second = {0};
    struct label matched = {0};
    compile_pattern(builder, node->left, (struct match){match.subject, &second, NO_REGISTER, match.deconstructed});
    emit_jump(builder, &matched);
    label_bind(builder, &second);
    compile_pattern(builder, node->right, match);
    label_bind(builder, &matched);
}

static void match_guarded(struct builder *builder, const pm_statements_node_t *pattern, const pm_node_t *guard,
                          bool sense, struct match match)
{
    struct label passed = {0};
    compile_pattern(builder, NODE(pattern), match);
    compile_branch(builder, guard, sense, &passed);
    emit_mismatch(builder, match, MISMATCH_GUARD, match.subject, match.subject);
    label_bind(builder, &passed);
}

static void compile_pattern(struct builder *builder, const pm_node_t *node, struct match match)
{
    int mark = builder->next_register;
    stack_check();
    node = node_unwrap(node);
    switch (PM_NODE_TYPE(node)) {
    case PM_LOCAL_VARIABLE_TARGET_NODE:
        compile_store(builder, node, match.subject);
        break;
    case PM_CAPTURE_PATTERN_NODE:
        compile_pattern(builder, AS(capture_pattern, node)->value, match);
        compile_store(builder, NODE(AS(capture_pattern, node)->target), match.subject);
        break;
    case PM_ARRAY_PATTERN_NODE:
        match_array(builder, AS(array_pattern, node), match);
        break;
    case PM_FIND_PATTERN_NODE:
        match_find(builder, AS(find_pattern, node), match);
        break;
    case PM_HASH_PATTERN_NODE:
        match_hash(builder, AS(hash_pattern, node), match);
        break;
    case PM_ALTERNATION_PATTERN_NODE:
        match_either(builder, AS(alternation_pattern, node), match);
        break;
    case PM_IF_NODE:
        match_guarded(builder, AS(if, node)->statements, AS(if, node)->predicate, true, match);
        break;
    case PM_UNLESS_NODE:
        match_guarded(builder, AS(unless, node)->statements, AS(unless, node)->predicate, false, match);
        break;
    case PM_PINNED_VARIABLE_NODE:
        match_value(builder, AS(pinned_variable, node)->variable, match);
        break;
    case PM_PINNED_EXPRESSION_NODE:
        match_value(builder, AS(pinned_expression, node)->expression, match);
        break;
    default:
        match_value(builder, node, match);
    }
    builder->next_register = mark;
}

void compile_match_predicate(struct builder *builder, const pm_match_predicate_node_t *node, struct label *mismatch)
{
    int subject = compile_temporary(builder, node->value);
    compile_pattern(builder, node->pattern, (struct match){subject, mismatch, NO_REGISTER, NO_REGISTER});
}

void compile_match_required(struct builder *builder, const pm_match_required_node_t *node, int destination)
{
    struct label mismatch = {0};
    struct label matched = {0};
    int subject = compile_temporary(builder, node->value);
    int reason = register_new(builder);
    compile_pattern(builder, node->pattern, (struct match){subject, &mismatch, reason, NO_REGISTER});
    emit_jump(builder, &matched);
    label_bind(builder, &mismatch);
    emit(builder, OP_support, SUPPORT_RAISE_NO_MATCH, subject, 2, reason);
    label_bind(builder, &matched);
    emit_value(builder, VALUE_NIL, destination);
}

void compile_case_match(struct builder *builder, const pm_case_match_node_t *node, int destination)
{
    struct label done = {0};
    bool is_lone = node->conditions.size == 1 && !node->else_clause;
    int subject = compile_temporary(builder, node->predicate);
    int reason = load(builder, VALUE_NIL);
    int deconstructed = load(builder, VALUE_NIL);
    for (size_t i = 0; i < node->conditions.size; i++) {
        const pm_in_node_t *clause = AS(in, node->conditions.nodes[i]);
        struct label next = {0};
        builder->position = clause->base.location.start;
        compile_pattern(builder, clause->pattern,
                        (struct match){subject, &next, is_lone ? reason : NO_REGISTER, deconstructed});
        compile_into(builder, NODE(clause->statements), destination);
        if (destination != RETURNED)
            emit_jump(builder, &done);
        label_bind(builder, &next);
    }
    builder->position = node->base.location.start;
    if (!node->else_clause)
        emit(builder, OP_support, SUPPORT_RAISE_NO_MATCH, subject, 2, reason);
    compile_into(builder, NODE(node->else_clause), destination);
    label_bind(builder, &done);
}
