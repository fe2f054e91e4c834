/* Finding locals, and reading every kind of variable. */
#include "vm/compile/compiler.h"

/* The register of the first local of that name, or 0. */
static int index_in_code(const struct code *code, value name)
{
    for (int index = 1; index < code->local_count; index++) {
        if (code->local_names[index] == name)
            return index;
    }
    return 0;
}

static struct local local_in_code(const struct code *code, int depth, int index)
{
    const struct parameters *parameters = &code->parameters;
    return (struct local){.depth = depth,
                          .index = index,
                          .is_block_parameter =
                              parameters->has_block && index == (int)parameters_register_count(parameters)};
}

/* A repeated parameter such as `_` gets a register each time, and the name means the first. */
int local_declare(struct builder *builder, pm_constant_id_t id)
{
    int index = builder_add_local(builder, name_of(builder, id));
    struct identifier *identifier = &builder->compiler->identifiers[id];
    if (identifier->serial != builder->serial) {
        identifier->serial = builder->serial;
        identifier->index = index;
    }
    return index;
}

/* Searches `scope`, which is `depth` levels out, and then everything around it. */
static struct local find_by_name(struct builder *builder, const struct builder *scope, int depth, value name)
{
    for (;; scope = scope->parent, depth++) {
        int index = index_in_code(scope->code, name);
        if (index)
            return local_in_code(scope->code, depth, index);
        if (!scope->parent)
            break;
    }
    const struct environment *outer = scope->code->kind == CODE_EVAL ? builder->compiler->request->outer : NULL;
    for (depth++; outer && outer->code; outer = outer->outer, depth++) {
        int index = index_in_code(outer->code, name);
        if (!index)
            continue;
        struct local local = local_in_code(outer->code, depth, index);
        local.may_be_unset = is_undefined(outer->locals[index]);
        return local;
    }
    diagnostics_raise(builder, "this variable is not in scope");
}

struct local local_find(struct builder *builder, pm_constant_id_t id, uint32_t parser_depth)
{
    const struct builder *scope = builder;
    int depth = 0;
    for (; scope->parent && (scope->shares_locals || parser_depth > 0); scope = scope->parent, depth++) {
        if (!scope->shares_locals)
            parser_depth--;
    }
    struct identifier *identifier = &builder->compiler->identifiers[id];
    if (identifier->serial == scope->serial)
        return local_in_code(scope->code, depth, identifier->index);
    struct local local = find_by_name(builder, scope, depth, name_of(builder, id));
    if (local.depth == depth) {
        identifier->serial = scope->serial;
        identifier->index = local.index;
    }
    return local;
}

struct local local_from_read(struct builder *builder, const pm_node_t *node)
{
    return local_find(builder, AS(local_variable_read, node)->name, AS(local_variable_read, node)->depth);
}

struct local local_find_anonymous(struct builder *builder, value name)
{
    int depth;
    const struct code *method = builder_enclosing_method(builder, &depth);
    int index = method ? index_in_code(method, name) : 0;
    return index ? local_in_code(method, depth, index) : find_by_name(builder, builder, 0, name);
}

const struct code *builder_enclosing_method(const struct builder *builder, int *depth)
{
    for (*depth = 0; builder->parent; builder = builder->parent)
        ++*depth;
    const struct code *code = builder->code;
    const struct environment *outer = builder->compiler->request->outer;
    while (code && outer && (code->kind == CODE_EVAL || code->kind == CODE_BLOCK)) {
        code = outer->code;
        outer = outer->outer;
        ++*depth;
    }
    return code && code->kind == CODE_METHOD ? code : NULL;
}

void local_load(struct builder *builder, struct local local, int destination)
{
    if (destination == DISCARDED)
        return;
    if (local.is_block_parameter)
        emit(builder, OP_get_block_parameter, local.depth, local.index, destination);
    else if (local.depth > 0)
        emit(builder, OP_get_outer, local.depth, local.index, destination);
    else
        emit_move(builder, local.index, destination);
    if (local.may_be_unset && !local.is_block_parameter) {
        struct label next = {0};
        emit(builder, OP_jump_if_given, destination, &next);
        label_bind(builder, &next);
    }
}

int local_operand(struct builder *builder, struct local local)
{
    if (local.depth == 0 && !local.is_block_parameter)
        return local.index;
    int reg = register_new(builder);
    local_load(builder, local, reg);
    return reg;
}

void local_store(struct builder *builder, struct local local, int source)
{
    if (local.depth > 0)
        emit(builder, OP_set_outer, local.depth, local.index, source);
    else
        emit_move(builder, source, local.index);
}

/* `it` is the block's one parameter, which has no name. */
static struct local implicit_parameter(const struct builder *builder)
{
    struct local local = {.index = 1};
    for (; builder->shares_locals; builder = builder->parent)
        local.depth++;
    return local;
}

static int back_reference_group(value name)
{
    if (name == SYM("$&"))
        return 0;
    if (name == SYM("$`"))
        return -1;
    return name == SYM("$'") ? -2 : -3;
}

int compile_constant_owner(struct builder *builder, const pm_node_t *parent, const pm_node_t *later)
{
    if (parent)
        return compile_operand_before(builder, parent, later);
    int owner = register_new(builder);
    emit(builder, OP_load_object_class, owner);
    return owner;
}

static void emit_read(struct builder *builder, enum opcode opcode, pm_constant_id_t name, int destination)
{
    emit(builder, opcode, builder_add_named_site(builder, name_of(builder, name), 0),
         register_for(builder, destination));
}

static void compile_numbered_reference(struct builder *builder, uint32_t number, int destination)
{
    /* The parser gives 0 for a number that is too large. */
    if (number == 0 || number > INT32_MAX)
        emit_value(builder, VALUE_NIL, destination);
    else
        emit(builder, OP_get_match_group, (int)number, register_for(builder, destination));
}

static void compile_constant_path(struct builder *builder, const pm_constant_path_node_t *path, int destination)
{
    int owner = compile_constant_owner(builder, path->parent, NULL);
    int site = builder_add_named_site(builder, name_of(builder, path->name), 0);
    emit(builder, OP_get_constant_in, site, owner, register_for(builder, destination));
}

void compile_variable(struct builder *builder, const pm_node_t *node, int destination)
{
    switch (PM_NODE_TYPE(node)) {
    case PM_LOCAL_VARIABLE_READ_NODE:
        local_load(builder, local_from_read(builder, node), destination);
        break;
    case PM_IT_LOCAL_VARIABLE_READ_NODE:
        local_load(builder, implicit_parameter(builder), destination);
        break;
    case PM_INSTANCE_VARIABLE_READ_NODE:
        emit_read(builder, OP_get_field, AS(instance_variable_read, node)->name, destination);
        break;
    case PM_CLASS_VARIABLE_READ_NODE:
        emit_read(builder, OP_get_class_variable, AS(class_variable_read, node)->name, destination);
        break;
    case PM_GLOBAL_VARIABLE_READ_NODE:
        emit_read(builder, OP_get_global, AS(global_variable_read, node)->name, destination);
        break;
    case PM_CONSTANT_READ_NODE:
        emit_read(builder, OP_get_constant, AS(constant_read, node)->name, destination);
        break;
    case PM_CONSTANT_PATH_NODE:
        compile_constant_path(builder, AS(constant_path, node), destination);
        break;
    case PM_BACK_REFERENCE_READ_NODE:
        emit(builder, OP_get_match_group, back_reference_group(name_of(builder, AS(back_reference_read, node)->name)),
             register_for(builder, destination));
        break;
    case PM_NUMBERED_REFERENCE_READ_NODE:
        compile_numbered_reference(builder, AS(numbered_reference_read, node)->number, destination);
        break;
    default:
        emit_move(builder, SELF_REGISTER, destination);
    }
}
