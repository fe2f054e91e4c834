#include "vm/compile/targets.h"

struct target target_variable(struct builder *builder, enum target_kind kind, pm_constant_id_t name)
{
    return (struct target){.kind = kind, .name = name_of(builder, name)};
}

struct target target_local(struct builder *builder, pm_constant_id_t name, uint32_t depth)
{
    return (struct target){.kind = TARGET_LOCAL, .local = local_find(builder, name, depth)};
}

struct target target_constant_in(struct builder *builder, const pm_node_t *parent, pm_constant_id_t name)
{
    return (struct target){.kind = TARGET_CONSTANT_IN, .name = name_of(builder, name), .receiver_node = parent};
}

struct target target_attribute(const pm_node_t *node, const pm_node_t *receiver, value reader, value writer)
{
    return (struct target){
        .kind = TARGET_CALL,
        .name = writer,
        .reader = reader,
        .receiver_node = receiver,
        .is_safe = PM_NODE_FLAG_P(node, PM_CALL_NODE_FLAGS_SAFE_NAVIGATION),
        .position = node->location.start,
    };
}

struct target target_index(const pm_node_t *node, const pm_node_t *receiver, const pm_arguments_node_t *indexes)
{
    struct target target = target_attribute(node, receiver, SYM("[]"), SYM("[]="));
    if (indexes) {
        target.index_nodes = indexes->arguments.nodes;
        target.index_count = indexes->arguments.size;
    }
    return target;
}

struct target target_multiple(struct builder *builder, const pm_node_list_t *lefts, const pm_node_t *rest,
                              const pm_node_list_t *rights)
{
    struct target target = {
        .kind = TARGET_MULTIPLE,
        .leading = (int)lefts->size,
        .has_rest = rest && !PM_NODE_TYPE_P(rest, PM_IMPLICIT_REST_NODE),
        .trailing = (int)rights->size,
    };
    target.parts = compiler_allocate(builder->compiler, (lefts->size + 1 + rights->size) * sizeof target);
    struct target *part = target.parts;
    for (size_t i = 0; i < lefts->size; i++)
        *part++ = target_from_node(builder, lefts->nodes[i]);
    if (target.has_rest)
        *part++ = target_from_node(builder, rest);
    for (size_t i = 0; i < rights->size; i++)
        *part++ = target_from_node(builder, rights->nodes[i]);
    return target;
}

struct target target_from_node(struct builder *builder, const pm_node_t *node)
{
    stack_check();
    if (!node)
        return (struct target){.kind = TARGET_NONE};
    switch (PM_NODE_TYPE(node)) {
    case PM_LOCAL_VARIABLE_TARGET_NODE:
        return target_local(builder, AS(local_variable_target, node)->name, AS(local_variable_target, node)->depth);
    case PM_REQUIRED_PARAMETER_NODE:
        return target_local(builder, AS(required_parameter, node)->name, 0);
    case PM_INSTANCE_VARIABLE_TARGET_NODE:
        return target_variable(builder, TARGET_FIELD, AS(instance_variable_target, node)->name);
    case PM_CLASS_VARIABLE_TARGET_NODE:
        return target_variable(builder, TARGET_CLASS_VARIABLE, AS(class_variable_target, node)->name);
    case PM_GLOBAL_VARIABLE_TARGET_NODE:
        return target_variable(builder, TARGET_GLOBAL, AS(global_variable_target, node)->name);
    case PM_CONSTANT_TARGET_NODE:
        return target_variable(builder, TARGET_CONSTANT, AS(constant_target, node)->name);
    case PM_CONSTANT_PATH_TARGET_NODE:
        return target_constant_in(builder, AS(constant_path_target, node)->parent,
                                  AS(constant_path_target, node)->name);
    case PM_CALL_TARGET_NODE:
        return target_attribute(node, AS(call_target, node)->receiver, 0,
                                name_of(builder, AS(call_target, node)->name));
    case PM_INDEX_TARGET_NODE:
        return target_index(node, AS(index_target, node)->receiver, AS(index_target, node)->arguments);
    case PM_SPLAT_NODE:
        return target_from_node(builder, AS(splat, node)->expression);
    case PM_MULTI_TARGET_NODE:
        return target_multiple(builder, &AS(multi_target, node)->lefts, AS(multi_target, node)->rest,
                               &AS(multi_target, node)->rights);
    default:
        diagnostics_raise(builder, "this cannot be assigned to");
    }
}

static int part_count(const struct target *target)
{
    return target->leading + target->has_rest + target->trailing;
}

static void prepare_call(struct builder *builder, struct target *target, const pm_node_t *later)
{
    if (target->index_count == 0) {
        target->receiver = compile_operand_before(builder, target->receiver_node, later);
        return;
    }
    const pm_node_t *index = target->index_nodes[0];
    if (target->index_count == 1 && !PM_NODE_TYPE_P(index, PM_SPLAT_NODE)) {
        bool index_first = effects_may_change_locals(builder, index);
        target->receiver = compile_operand_before(builder, target->receiver_node, index_first ? index : later);
        target->indexes = (struct argument_run){.first = compile_operand_before(builder, index, later), .count = 1};
        return;
    }
    target->receiver = compile_temporary(builder, target->receiver_node);
    target->indexes = compile_arguments(builder, target->index_nodes, target->index_count, later);
}

void target_prepare(struct builder *builder, struct target *target, const pm_node_t *later)
{
    if (target->kind == TARGET_CONSTANT_IN)
        target->receiver = compile_constant_owner(builder, target->receiver_node, later);
    else if (target->kind == TARGET_CALL)
        prepare_call(builder, target, later);
    for (int i = 0; i < part_count(target); i++)
        target_prepare(builder, &target->parts[i], later);
}

/* Calls the reader if `source` is DISCARDED, and otherwise the writer. */
static void emit_access(struct builder *builder, const struct target *target, int source, int destination)
{
    int arguments[LONGEST_RUN + 2];
    int count = target->indexes.count;
    struct site site = target->indexes.site;
    site.name = source == DISCARDED ? target->reader : target->name;
    if (PM_NODE_TYPE_P(target->receiver_node, PM_SELF_NODE))
        site.flags |= CALL_SELF;
    for (int i = 0; i < count; i++)
        arguments[i] = target->indexes.first + i;
    if (source != DISCARDED && (site.flags & CALL_SPLAT)) {
        int extended = register_new(builder);
        emit(builder, OP_splat, arguments[count - 1], true, extended);
        emit(builder, OP_array_append, source, 1, extended);
        arguments[count - 1] = extended;
    } else if (source != DISCARDED) {
        arguments[count++] = source;
    }
    builder->position = target->position;
    emit_call(builder, site, target->receiver, count, arguments, destination);
}

void target_load(struct builder *builder, const struct target *target, int destination)
{
    static const enum opcode readers[] = {
        [TARGET_FIELD] = OP_get_field,
        [TARGET_CLASS_VARIABLE] = OP_get_class_variable,
        [TARGET_GLOBAL] = OP_get_global,
        [TARGET_CONSTANT] = OP_get_constant,
    };
    if (target->kind == TARGET_LOCAL)
        local_load(builder, target->local, destination);
    else if (target->kind == TARGET_CALL)
        emit_access(builder, target, DISCARDED, destination);
    else if (target->kind == TARGET_CONSTANT_IN)
        emit(builder, OP_get_constant_in, builder_add_named_site(builder, target->name, 0), target->receiver,
             destination);
    else
        emit(builder, readers[target->kind], builder_add_named_site(builder, target->name, 0), destination);
}

/* Whether the parts are locals of this frame in consecutive registers, as they are for `a, b = pair`. */
static bool parts_are_a_run(const struct target *target)
{
    for (int i = 0; i < part_count(target); i++) {
        const struct target *part = &target->parts[i];
        if (part->kind != TARGET_LOCAL || part->local.depth > 0 || part->local.index != target->parts->local.index + i)
            return false;
    }
    return true;
}

static void store_multiple(struct builder *builder, const struct target *target, int source)
{
    bool direct = parts_are_a_run(target);
    int first = direct ? target->parts->local.index : register_run(builder, part_count(target));
    emit(builder, OP_destructure, source, target->leading, target->has_rest, target->trailing, first);
    for (int i = 0; !direct && i < part_count(target); i++)
        target_store(builder, &target->parts[i], first + i);
}

static void store_by_call(struct builder *builder, const struct target *target, int source)
{
    struct label done = {0};
    if (target->is_safe)
        emit(builder, OP_jump_if_nil, target->receiver, &done);
    emit_access(builder, target, source, DISCARDED);
    label_bind(builder, &done);
}

void target_store(struct builder *builder, const struct target *target, int source)
{
    int mark = builder->next_register;
    switch (target->kind) {
    case TARGET_NONE:
        break;
    case TARGET_LOCAL:
        local_store(builder, target->local, source);
        break;
    case TARGET_FIELD:
        emit(builder, OP_set_field, builder_add_named_site(builder, target->name, 0), source);
        break;
    case TARGET_CLASS_VARIABLE:
        emit(builder, OP_set_class_variable, builder_add_named_site(builder, target->name, 0), source);
        break;
    case TARGET_GLOBAL:
        emit(builder, OP_set_global, builder_add_named_site(builder, target->name, 0), source);
        break;
    case TARGET_CONSTANT:
        emit(builder, OP_set_constant, builder_add_literal(builder, target->name), source);
        break;
    case TARGET_CONSTANT_IN:
        emit(builder, OP_set_constant_in, builder_add_literal(builder, target->name), target->receiver, source);
        break;
    case TARGET_CALL:
        store_by_call(builder, target, source);
        break;
    case TARGET_MULTIPLE:
        store_multiple(builder, target, source);
        break;
    }
    builder->next_register = mark;
}
