/* Whatever has a bytecode body of its own: programs, methods, class bodies and blocks. Also `alias` and `undef`. */
#include "vm/compile/compiler.h"
#include "vm/data/message.h"
#include "vm/data/string.h"
#include "vm/interp/support.h"

static void builder_start(struct builder *builder, struct compiler *compiler, enum code_kind kind, value name,
                          const uint8_t *position)
{
    const struct compile_request *request = compiler->request;
    struct code *code = code_new(kind);
    code->builtin = request->builtin;
    code->is_atomic = request->is_atomic;
    code->name = name;
    code->path = request->path;
    code->real_path = request->real_path;
    code->first_line = compiler_line(compiler, position);
    code->source_encoding = compiler->encoding;
    gc_barrier(code);
    *builder = (struct builder){
        .compiler = compiler,
        .code = code,
        .serial = ++compiler->builder_count,
        .reachable = true,
        .position = position,
    };
    builder_add_local(builder, 0);
}

static void builder_start_block(struct builder *builder, struct builder *parent, const uint8_t *position)
{
    builder_start(builder, parent->compiler, CODE_BLOCK, parent->code->name, position);
    builder->parent = parent;
    builder->code->block_depth = parent->code->block_depth + 1;
}

/* The parser lists the named parameters among the locals too. */
static void declare_locals(struct builder *builder, const pm_constant_id_list_t *locals)
{
    parameters_declare(builder);
    for (size_t i = 0; i < locals->size; i++) {
        if (builder->compiler->identifiers[locals->ids[i]].serial != builder->serial)
            local_declare(builder, locals->ids[i]);
    }
    if (builder->compiler->has_flip_flops && !builder->parent)
        flip_flops_declare(builder);
}

static struct code *finish_body(struct builder *builder)
{
    label_bind(builder, &builder->body_start);
    compile_into(builder, builder->body, RETURNED);
    return builder_finish(builder);
}

static struct code *compile_scope(struct builder *builder, const pm_constant_id_list_t *locals,
                                  const pm_node_t *parameters, const pm_node_t *body)
{
    builder->parameters = parameters;
    builder->body = body;
    declare_locals(builder, locals);
    parameters_compile(builder);
    return finish_body(builder);
}

static void compile_begin_blocks(struct builder *builder, const pm_statements_node_t *statements)
{
    for (size_t i = 0; statements && i < statements->body.size; i++) {
        const pm_node_t *node = statements->body.nodes[i];
        if (PM_NODE_TYPE_P(node, PM_PRE_EXECUTION_NODE)) {
            compile_begin_blocks(builder, AS(pre_execution, node)->statements);
            compile_into(builder, NODE(AS(pre_execution, node)->statements), DISCARDED);
        }
    }
}

struct code *compile_program(struct compiler *compiler)
{
    const struct compile_request *request = compiler->request;
    const pm_program_node_t *program = AS(program, compiler->tree);
    const struct code *outer = request->outer ? request->outer->code : NULL;
    value name = outer && outer->name ? outer->name : symbol_intern(request->label ? request->label : "<main>");
    struct builder builder;
    builder_start(&builder, compiler, request->outer ? CODE_EVAL : CODE_TOP, name, compiler->parser.start);
    builder.code->block_depth = outer ? outer->block_depth : 0;
    builder.body = NODE(program->statements);
    declare_locals(&builder, &program->locals);
    compile_begin_blocks(&builder, program->statements);
    return finish_body(&builder);
}

int compile_block(struct builder *builder, const pm_block_node_t *node)
{
    struct builder block;
    builder_start_block(&block, builder, node->base.location.start);
    return builder_add_child(builder, compile_scope(&block, &node->locals, node->parameters, node->body));
}

int compile_for_body(struct builder *builder, const pm_for_node_t *node)
{
    struct builder block;
    builder_start_block(&block, builder, node->base.location.start);
    block.shares_locals = true;
    block.body = NODE(node->statements);
    int yielded = builder_add_local(&block, 0);
    bool is_splat = PM_NODE_TYPE_P(node->index, PM_SPLAT_NODE);
    if (is_splat || PM_NODE_TYPE_P(node->index, PM_MULTI_TARGET_NODE)) {
        block.code->parameters.has_rest = true;
        emit(&block, OP_support, SUPPORT_FOR_VALUES, yielded, 1, yielded);
    } else {
        block.code->parameters.required = 1;
    }
    if (is_splat)
        emit(&block, OP_destructure, yielded, 0, true, 0, yielded);
    compile_store(&block, node->index, yielded);
    return builder_add_child(builder, finish_body(&block));
}

static void compile_lambda(struct builder *builder, const pm_lambda_node_t *node, int destination)
{
    struct builder block;
    builder_start_block(&block, builder, node->base.location.start);
    block.is_lambda = true;
    int child = builder_add_child(builder, compile_scope(&block, &node->locals, node->parameters, node->body));
    emit(builder, OP_new_lambda, child, destination);
}

/* END registers its block only the first time that it is reached. */
static void compile_end_block(struct builder *builder, const pm_post_execution_node_t *node)
{
    struct builder block;
    struct label done = {0};
    builder_start_block(&block, builder, node->base.location.start);
    block.shares_locals = true;
    block.body = NODE(node->statements);
    int child = builder_add_child(builder, finish_body(&block));
    int registered = builder_add_literal(builder, VALUE_UNDEFINED);
    int proc = register_new(builder);
    emit(builder, OP_once_get, registered, &done, proc);
    emit(builder, OP_new_lambda, child, proc);
    emit(builder, OP_support, SUPPORT_AT_EXIT, proc, 1, proc);
    emit(builder, OP_once_set, registered, proc);
    label_bind(builder, &done);
}

static void compile_def(struct builder *builder, const pm_def_node_t *node, int destination)
{
    int receiver = node->receiver ? compile_operand(builder, node->receiver) : 0;
    struct builder method;
    builder_start(&method, builder->compiler, CODE_METHOD, name_of(builder, node->name), node->base.location.start);
    int child = builder_add_child(builder, compile_scope(&method, &node->locals, NODE(node->parameters), node->body));
    if (node->receiver)
        emit(builder, OP_define_singleton_method, receiver, child, destination);
    else
        emit(builder, OP_define_method, child, destination);
}

static int compile_module_body(struct builder *builder, value label, const pm_constant_id_list_t *locals,
                               const pm_node_t *body)
{
    struct builder module;
    value name = symbol_intern_bytes(string_bytes(label), string_length(label), string_encoding(label));
    builder_start(&module, builder->compiler, CODE_CLASS, name, builder->position);
    return builder_add_child(builder, compile_scope(&module, locals, NULL, body));
}

static void compile_class(struct builder *builder, const pm_class_node_t *node, int destination)
{
    value name = name_of(builder, node->name);
    bool scoped = PM_NODE_TYPE_P(node->constant_path, PM_CONSTANT_PATH_NODE);
    int outer =
        scoped ? compile_constant_owner(builder, AS(constant_path, node->constant_path)->parent, node->superclass) : 0;
    int superclass = node->superclass ? compile_operand(builder, node->superclass) : 0;
    int body = compile_module_body(builder, message_format("<class:%V>", symbol_name(name)), &node->locals, node->body);
    int flags = (scoped ? OPEN_SCOPED : 0) | (node->superclass ? OPEN_HAS_SUPERCLASS : 0);
    emit(builder, OP_open_class, builder_add_literal(builder, name), outer, superclass, flags, body, destination);
}

static void compile_module(struct builder *builder, const pm_module_node_t *node, int destination)
{
    value name = name_of(builder, node->name);
    bool scoped = PM_NODE_TYPE_P(node->constant_path, PM_CONSTANT_PATH_NODE);
    int outer = scoped ? compile_constant_owner(builder, AS(constant_path, node->constant_path)->parent, NULL) : 0;
    int body =
        compile_module_body(builder, message_format("<module:%V>", symbol_name(name)), &node->locals, node->body);
    emit(builder, OP_open_module, builder_add_literal(builder, name), outer, scoped ? OPEN_SCOPED : 0, body,
         destination);
}

static void compile_singleton_class(struct builder *builder, const pm_singleton_class_node_t *node, int destination)
{
    int object = compile_operand(builder, node->expression);
    int body = compile_module_body(builder, string_from_text("singleton class"), &node->locals, node->body);
    emit(builder, OP_open_singleton_class, object, body, destination);
}

static void compile_alias(struct builder *builder, const pm_alias_method_node_t *node)
{
    int new_name = compile_temporary(builder, node->new_name);
    int old_name = compile_temporary(builder, node->old_name);
    emit(builder, OP_alias_method, new_name, old_name);
}

static int global_name_literal(struct builder *builder, const pm_node_t *node)
{
    const pm_location_t *text = &node->location;
    value name = symbol_intern_bytes((const char *)text->start, text->end - text->start, builder->compiler->encoding);
    return builder_add_literal(builder, name);
}

static void compile_undef(struct builder *builder, const pm_node_list_t *names)
{
    int name = register_new(builder);
    for (size_t i = 0; i < names->size; i++) {
        compile_into(builder, names->nodes[i], name);
        emit(builder, OP_undefine_method, name);
    }
}

void compile_definition(struct builder *builder, const pm_node_t *node, int destination)
{
    switch (PM_NODE_TYPE(node)) {
    case PM_DEF_NODE:
        compile_def(builder, AS(def, node), register_for(builder, destination));
        return;
    case PM_CLASS_NODE:
        compile_class(builder, AS(class, node), register_for(builder, destination));
        return;
    case PM_MODULE_NODE:
        compile_module(builder, AS(module, node), register_for(builder, destination));
        return;
    case PM_SINGLETON_CLASS_NODE:
        compile_singleton_class(builder, AS(singleton_class, node), register_for(builder, destination));
        return;
    case PM_LAMBDA_NODE:
        compile_lambda(builder, AS(lambda, node), register_for(builder, destination));
        return;
    case PM_ALIAS_METHOD_NODE:
        compile_alias(builder, AS(alias_method, node));
        break;
    case PM_ALIAS_GLOBAL_VARIABLE_NODE:
        emit(builder, OP_alias_global, global_name_literal(builder, AS(alias_global_variable, node)->new_name),
             global_name_literal(builder, AS(alias_global_variable, node)->old_name));
        break;
    case PM_UNDEF_NODE:
        compile_undef(builder, &AS(undef, node)->names);
        break;
    case PM_POST_EXECUTION_NODE:
        compile_end_block(builder, AS(post_execution, node));
        break;
    default:
        /* BEGIN, which compile_program has put first. */
        break;
    }
    emit_value(builder, VALUE_NIL, destination);
}
