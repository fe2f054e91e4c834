/* Whatever can be assigned to. Ruby evaluates a target's receiver and indexes first, then the value, then stores. */
#ifndef PRONG_VM_COMPILE_TARGETS_H
#define PRONG_VM_COMPILE_TARGETS_H

#include "vm/compile/compiler.h"

struct target {
    enum target_kind {
        TARGET_NONE, /* A bare `*`. */
        TARGET_LOCAL,
        TARGET_FIELD,
        TARGET_CLASS_VARIABLE,
        TARGET_GLOBAL,
        TARGET_CONSTANT,
        TARGET_CONSTANT_IN,
        TARGET_CALL, /* An attribute or an index. */
        TARGET_MULTIPLE,
    } kind;
    value name; /* For a call, the writer's. */
    struct local local;

    /* Of a call, or the module of a constant. */
    const pm_node_t *receiver_node;
    pm_node_t *const *index_nodes;
    size_t index_count;
    value reader;
    bool is_safe; /* `&.` */
    const uint8_t *position;
    /* Set by target_prepare. */
    int receiver;
    struct argument_run indexes;

    /* Of a multiple target: those before the rest, the rest if there is one, and those after it. */
    struct target *parts;
    int leading;
    bool has_rest;
    int trailing;
};

/* For a node that is only a target, as in a multiple assignment, `rescue =>`, `for` and patterns. */
struct target target_from_node(struct builder *builder, const pm_node_t *node);
struct target target_variable(struct builder *builder, enum target_kind kind, pm_constant_id_t name);
struct target target_local(struct builder *builder, pm_constant_id_t name, uint32_t depth);
struct target target_constant_in(struct builder *builder, const pm_node_t *parent, pm_constant_id_t name);
struct target target_attribute(const pm_node_t *node, const pm_node_t *receiver, value reader, value writer);
struct target target_index(const pm_node_t *node, const pm_node_t *receiver, const pm_arguments_node_t *indexes);
struct target target_multiple(struct builder *builder, const pm_node_list_t *lefts, const pm_node_t *rest,
                              const pm_node_list_t *rights);

/* Evaluates receivers and indexes into registers that outlast `later`. */
void target_prepare(struct builder *builder, struct target *target, const pm_node_t *later);
void target_load(struct builder *builder, const struct target *target, int destination);
/* Leaves the source as it is, unless that is a local among the targets. */
void target_store(struct builder *builder, const struct target *target, int source);

#endif
