/* Exits and cold paths, and the tables that describe the interpreter's state at each. */
#include "vm/jit/x86/emit.h"

struct cold_path *points_defer(const struct node *node, void (*emit)(struct cold_path *path))
{
    struct cold_path *path = ir_allocate(sizeof *path);
    *path = (struct cold_path){emitter.cold_paths, emit, node, .live_registers = emitter.live_registers};
    emitter.cold_paths = path;
    return path;
}

struct label *points_exit_label(const struct node *node)
{
    if (!node->snapshot->exit.last_use)
        *(struct snapshot **)ir_list_add(&emitter.exits, sizeof(struct snapshot *)) = node->snapshot;
    return &node->snapshot->exit;
}

static uint32_t constant_index(value constant)
{
    const value *known = (const value *)graph.constants.items;
    for (uint32_t i = graph.constants.count; i-- > 0;) {
        if (known[i] == constant)
            return i;
    }
    *(value *)ir_list_add(&graph.constants, sizeof constant) = constant;
    return graph.constants.count - 1;
}

static struct slot_source source_of(const struct snapshot_entry *entry)
{
    const struct node *node = entry->node;
    if (ir_is_constant(node)) {
        return (struct slot_source){entry->slot, entry->is_shape ? SOURCE_SHAPE : SOURCE_CONSTANT,
                                    constant_index((value)node->immediate)};
    }
    if (node->operation == IR_FRAMES)
        return (struct slot_source){entry->slot, SOURCE_HANDLE, (1 - node->immediate) / sizeof(struct frame)};
    return (struct slot_source){entry->slot, node->is_double ? SOURCE_UNBOXED : SOURCE_TAGGED, node->location};
}

struct point *points_add(const struct snapshot *snapshot)
{
    struct point *point = ir_list_add(&emitter.points, sizeof *point);
    *point = snapshot->point;
    point->position = assembler_position();
    point->first_source = emitter.sources.count;
    for (unsigned i = 0; i < point->source_count; i++) {
        struct slot_source source = source_of(&snapshot->entries[i]);
        *(struct slot_source *)ir_list_add(&emitter.sources, sizeof source) = source;
    }
    return point;
}

void points_emit_deferred(void)
{
    for (struct cold_path *path = emitter.cold_paths; path; path = path->next) {
        x86_bind(&path->start);
        path->emit(path);
        x86_jump(&path->back);
    }
    for (uint32_t i = 0; i < emitter.exits.count; i++) {
        struct snapshot *snapshot = ((struct snapshot **)emitter.exits.items)[i];
        if (snapshot->exit.position)
            continue;
        x86_bind(&snapshot->exit);
        x86_call(stubs.exit);
        points_add(snapshot);
    }
    /* Room for a call at the last return address. */
    for (unsigned i = 0; i < CALL_LENGTH; i++)
        x86_trap();
}
