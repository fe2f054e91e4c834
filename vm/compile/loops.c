/* `while`, `until` and `for`, and the jumps: `break`, `next`, `redo`, `retry` and `return`. */
#include "vm/compile/compiler.h"
#include "vm/data/message.h"
#include "vm/interp/warning.h"

void compile_loop(struct builder *builder, const pm_node_t *node, int destination)
{
    bool is_while = PM_NODE_TYPE_P(node, PM_WHILE_NODE);
    struct label test = {0};
    struct label body = {0};
    struct label finished = {0};
    struct label done = {0};
    struct region loop = {
        .kind = REGION_LOOP, .reg = destination, .on_break = &done, .on_next = &test, .on_redo = &body};
    region_enter(builder, &loop);
    if (PM_NODE_FLAG_P(node, PM_LOOP_FLAGS_BEGIN_MODIFIER))
        emit_jump(builder, &body);
    label_bind(builder, &test);
    compile_branch(builder, is_while ? AS(while, node)->predicate : AS(until, node)->predicate, !is_while, &finished);
    label_bind(builder, &body);
    compile_into(builder, NODE(is_while ? AS(while, node)->statements : AS(until, node)->statements), DISCARDED);
    emit_jump(builder, &test);
    region_leave(builder, &loop);
    label_bind(builder, &finished);
    emit_value(builder, VALUE_NIL, destination);
    label_bind(builder, &done);
}

void compile_for(struct builder *builder, const pm_for_node_t *node, int destination)
{
    int base = compile_temporary(builder, node->collection);
    int block = compile_for_body(builder, node);
    emit(builder, OP_call_block, builder_add_named_site(builder, SYM("each"), 0), base, base, 0, block,
         destination == DISCARDED ? base : destination);
}

static struct region *enclosing_loop(const struct builder *builder)
{
    struct region *region = builder->region;
    while (region && region->kind != REGION_LOOP)
        region = region->outer;
    return region;
}

static bool is_one_value(const pm_arguments_node_t *arguments)
{
    return !arguments ||
           (arguments->arguments.size == 1 && !PM_NODE_TYPE_P(arguments->arguments.nodes[0], PM_SPLAT_NODE));
}

static void compile_carried(struct builder *builder, const pm_arguments_node_t *arguments, int destination)
{
    if (is_one_value(arguments))
        compile_into(builder, arguments ? arguments->arguments.nodes[0] : NULL, destination);
    else
        compile_list(builder, arguments->arguments.nodes, arguments->arguments.size, destination);
}

static void compile_leave(struct builder *builder, const pm_arguments_node_t *arguments)
{
    if (!regions_have_ensure(builder, NULL)) {
        compile_carried(builder, arguments, RETURNED);
        return;
    }
    int result = register_new(builder);
    compile_carried(builder, arguments, result);
    regions_exit(builder, NULL, NULL, result);
}

static void compile_throw(struct builder *builder, enum opcode opcode, const pm_arguments_node_t *arguments)
{
    int result = register_new(builder);
    compile_carried(builder, arguments, result);
    emit(builder, opcode, result);
}

static void require_block(struct builder *builder, const char *complaint)
{
    if (builder->code->kind != CODE_BLOCK)
        diagnostics_raise(builder, complaint);
}

static void compile_break(struct builder *builder, const pm_arguments_node_t *arguments)
{
    struct region *loop = enclosing_loop(builder);
    if (loop) {
        compile_carried(builder, arguments, loop->reg);
        regions_exit(builder, loop, loop->on_break, 0);
        return;
    }
    require_block(builder, "Invalid break");
    if (builder->is_lambda)
        compile_leave(builder, arguments);
    else
        compile_throw(builder, OP_throw_break, arguments);
}

static void compile_next(struct builder *builder, const pm_arguments_node_t *arguments)
{
    struct region *loop = enclosing_loop(builder);
    if (loop) {
        compile_carried(builder, arguments, DISCARDED);
        regions_exit(builder, loop, loop->on_next, 0);
        return;
    }
    require_block(builder, "Invalid next");
    compile_leave(builder, arguments);
}

static void compile_redo(struct builder *builder)
{
    struct region *loop = enclosing_loop(builder);
    if (!loop)
        require_block(builder, "Invalid redo");
    regions_exit(builder, loop, loop ? loop->on_redo : &builder->body_start, 0);
}

static void compile_retry(struct builder *builder)
{
    struct region *region = builder->region;
    while (region && !region->on_retry)
        region = region->outer;
    if (!region)
        diagnostics_raise(builder, "Invalid retry");
    regions_exit(builder, region, region->on_retry, 0);
}

static void compile_return(struct builder *builder, const pm_arguments_node_t *arguments)
{
    enum code_kind kind = builder->code->kind;
    bool is_script = kind == CODE_TOP || (kind == CODE_EVAL && builder->compiler->request->main_script);
    if (is_script && arguments && !is_nil(warning_switches()->verbose))
        warning_emit(message_format("%V: warning: argument of top-level return is ignored\n", builder->code->path),
                     VALUE_NIL);
    if (is_script || kind == CODE_METHOD || builder->is_lambda)
        compile_leave(builder, arguments);
    else
        compile_throw(builder, OP_throw_return, arguments);
}

void compile_jump(struct builder *builder, const pm_node_t *node)
{
    switch (PM_NODE_TYPE(node)) {
    case PM_BREAK_NODE:
        compile_break(builder, AS(break, node)->arguments);
        break;
    case PM_NEXT_NODE:
        compile_next(builder, AS(next, node)->arguments);
        break;
    case PM_REDO_NODE:
        compile_redo(builder);
        break;
    case PM_RETRY_NODE:
        compile_retry(builder);
        break;
    default:
        compile_return(builder, AS(return, node)->arguments);
    }
}
