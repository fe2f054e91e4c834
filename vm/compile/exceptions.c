/* `rescue` and `ensure`, and the handler table. Entering them costs no instruction. An ensure body is compiled once
 * for unwinding and once for each way of leaving normally; those copies are cut out of the ranges that they leave.
 * A range is added when it closes, which lists inner ones first. */
#include "vm/compile/compiler.h"
#include "vm/data/core_classes.h"

static void end_range(struct builder *builder, struct region *region)
{
    static const enum handler_kind kinds[] = {
        [REGION_PROTECTED] = HANDLER_RESCUE,
        [REGION_ENSURED] = HANDLER_ENSURE,
        [REGION_HANDLING] = HANDLER_ACTIVE,
    };
    uint32_t end = builder->code->instruction_length;
    if (region->kind == REGION_LOOP || region->start == end)
        return;
    struct handler handler = {kinds[region->kind], region->start, end, region->last_handler, region->reg};
    int index = builder_add_handler(builder, handler);
    if (region->kind != REGION_HANDLING)
        region->last_handler = index + 1;
}

void region_enter(struct builder *builder, struct region *region)
{
    region->outer = builder->region;
    region->start = builder->code->instruction_length;
    builder->region = region;
}

void region_leave(struct builder *builder, struct region *region)
{
    end_range(builder, region);
    builder->region = region->outer;
}

void region_bind_handler(struct builder *builder, struct region *region)
{
    for (uint32_t link = region->last_handler; link;) {
        struct handler *handler = &builder->code->handlers[link - 1];
        link = handler->target;
        handler->target = builder->code->instruction_length;
    }
    builder->reachable = true;
}

bool regions_have_ensure(const struct builder *builder, const struct region *until)
{
    for (const struct region *region = builder->region; region != until; region = region->outer) {
        if (region->kind == REGION_ENSURED)
            return true;
    }
    return false;
}

void regions_exit(struct builder *builder, struct region *until, struct label *target, int result)
{
    struct region *innermost = builder->region;
    while (regions_have_ensure(builder, until)) {
        struct region *region = builder->region;
        region_leave(builder, region);
        if (region->kind == REGION_ENSURED)
            compile_into(builder, region->ensure_body, DISCARDED);
    }
    if (target)
        emit_jump(builder, target);
    else
        emit(builder, OP_leave, result);
    for (struct region *region = innermost; region != builder->region; region = region->outer)
        region->start = builder->code->instruction_length;
    builder->region = innermost;
}

/* `test` is NULL for StandardError. */
static void compile_rescue_test(struct builder *builder, const pm_node_t *test, int exception, bool sense,
                                struct label *target)
{
    int result = register_new(builder);
    if (test)
        compile_into(builder, test, result);
    else
        emit_value(builder, error_standard, result);
    bool is_splat = test && PM_NODE_TYPE_P(test, PM_SPLAT_NODE);
    emit(builder, OP_match, MATCH_RESCUE | (is_splat ? MATCH_SPLAT : 0), result, exception, result);
    emit(builder, sense ? OP_jump_if : OP_jump_unless, result, target);
    builder->next_register = result;
}

static void compile_clause(struct builder *builder, const pm_rescue_node_t *clause, int exception, int destination,
                           struct label *done)
{
    const pm_node_list_t *tests = &clause->exceptions;
    struct label matched = {0};
    struct label next = {0};
    builder->position = clause->base.location.start;
    for (size_t i = 0; i + 1 < tests->size; i++)
        compile_rescue_test(builder, tests->nodes[i], exception, true, &matched);
    compile_rescue_test(builder, tests->size ? tests->nodes[tests->size - 1] : NULL, exception, false, &next);
    label_bind(builder, &matched);
    if (clause->reference)
        compile_store(builder, clause->reference, exception);
    compile_into(builder, NODE(clause->statements), destination);
    emit_jump(builder, done);
    label_bind(builder, &next);
}

static void compile_rescue(struct builder *builder, const pm_node_t *body, const pm_rescue_node_t *clauses,
                           const pm_node_t *otherwise, int destination)
{
    struct label retry = {0};
    struct label done = {0};
    int exception = register_new(builder);
    struct region protected = {.kind = REGION_PROTECTED, .reg = exception};
    struct region handling = {.kind = REGION_HANDLING, .reg = exception, .on_retry = &retry};
    label_bind(builder, &retry);
    region_enter(builder, &protected);
    compile_into(builder, body, otherwise ? DISCARDED : destination);
    region_leave(builder, &protected);
    if (otherwise)
        compile_into(builder, otherwise, destination);
    emit_jump(builder, &done);

    region_bind_handler(builder, &protected);
    region_enter(builder, &handling);
    for (const pm_rescue_node_t *clause = clauses; clause; clause = clause->subsequent)
        compile_clause(builder, clause, exception, destination, &done);
    region_leave(builder, &handling);
    emit(builder, OP_rethrow, exception);
    label_bind(builder, &done);
}

void compile_rescue_modifier(struct builder *builder, const pm_rescue_modifier_node_t *node, int destination)
{
    /* A clause's statements are only ever compiled as a node, so any expression can stand there. */
    pm_rescue_node_t clause = {.base.location = node->keyword_loc,
                               .statements = (pm_statements_node_t *)node->rescue_expression};
    compile_rescue(builder, node->expression, &clause, NULL, destination);
}

static void compile_unensured(struct builder *builder, const pm_begin_node_t *node, int destination)
{
    if (node->rescue_clause)
        compile_rescue(builder, NODE(node->statements), node->rescue_clause, NODE(node->else_clause), destination);
    else
        compile_into(builder, NODE(node->statements), destination);
}

void compile_begin(struct builder *builder, const pm_begin_node_t *node, int destination)
{
    const pm_node_t *cleanup = node->ensure_clause ? NODE(node->ensure_clause->statements) : NULL;
    if (!cleanup) {
        compile_unensured(builder, node, destination);
        return;
    }
    struct label done = {0};
    int thrown = register_new(builder);
    struct region ensured = {.kind = REGION_ENSURED, .reg = thrown, .ensure_body = cleanup};
    struct region handling = {.kind = REGION_HANDLING, .reg = thrown};
    region_enter(builder, &ensured);
    compile_unensured(builder, node, destination);
    region_leave(builder, &ensured);
    compile_into(builder, cleanup, DISCARDED);
    emit_jump(builder, &done);

    region_bind_handler(builder, &ensured);
    region_enter(builder, &handling);
    compile_into(builder, cleanup, DISCARDED);
    region_leave(builder, &handling);
    emit(builder, OP_rethrow, thrown);
    label_bind(builder, &done);
}
