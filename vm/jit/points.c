/* Side exits and cold paths, and the tables that describe the interpreter's state at each. */
#include "vm/interp/execution.h"
#include "vm/jit/codegen.h"

static struct cold_path *cold_paths;
static struct ir_list exits; /* struct snapshot * */

void points_begin(void)
{
    cold_paths = NULL;
    exits = (struct ir_list){0};
}

struct cold_path *points_defer(const struct node *node, void (*emit)(struct cold_path *path))
{
    struct cold_path *path = ir_allocate(sizeof *path);
    *path = (struct cold_path){cold_paths, emit, node, .live_registers = codegen_live_registers()};
    cold_paths = path;
    return path;
}

struct label *points_exit_label(const struct node *node)
{
    if (!node->snapshot->exit.last_use)
        *(struct snapshot **)ir_list_add(&exits, sizeof(struct snapshot *)) = node->snapshot;
    return &node->snapshot->exit;
}

static uint32_t constant_index(value constant)
{
    const value *known = (const value *)ir_graph.constants.items;
    for (uint32_t i = ir_graph.constants.count; i-- > 0;) {
        if (known[i] == constant)
            return i;
    }
    *(value *)ir_list_add(&ir_graph.constants, sizeof constant) = constant;
    return ir_graph.constants.count - 1;
}

static struct slot_source source_of(const struct snapshot_entry *entry)
{
    const struct node *node = entry->node;
    if (ir_is_constant(node)) {
        return (struct slot_source){entry->slot, entry->is_shape ? SOURCE_SHAPE : SOURCE_CONSTANT,
                                    constant_index((value)node->immediate)};
    }
    if (node->operation == IR_FRAMES)
        return (struct slot_source){entry->slot, SOURCE_HANDLE,
                                    (BLOCK_HANDLE_TAG - node->immediate) / sizeof(struct frame)};
    return (struct slot_source){entry->slot, node->is_double ? SOURCE_UNBOXED : SOURCE_TAGGED, node->location};
}

struct deopt_point *points_add(const struct snapshot *snapshot)
{
    struct deopt_point *point = ir_list_add(&ir_graph.points, sizeof *point);
    *point = snapshot->point;
    point->position = jit_backend()->position();
    point->first_source = ir_graph.sources.count;
    for (unsigned i = 0; i < point->source_count; i++) {
        struct slot_source source = source_of(&snapshot->entries[i]);
        *(struct slot_source *)ir_list_add(&ir_graph.sources, sizeof source) = source;
    }
    return point;
}

uint64_t points_registers_of(const struct snapshot *snapshot)
{
    uint64_t registers = 0;
    for (unsigned i = 0; i < snapshot->point.source_count; i++) {
        const struct node *node = snapshot->entries[i].node;
        registers |= !ir_is_fixed(node) && node->location < FIRST_SPILL ? (uint64_t)1 << node->location : 0;
    }
    return registers;
}

void points_emit_deferred(void)
{
    const struct backend *backend = jit_backend();
    for (struct cold_path *path = cold_paths; path; path = path->next) {
        backend->bind(&path->start);
        path->emit(path);
        backend->jump(&path->back);
    }
    for (uint32_t i = 0; i < exits.count; i++) {
        struct snapshot *snapshot = ((struct snapshot **)exits.items)[i];
        if (snapshot->exit.position)
            continue;
        backend->bind(&snapshot->exit);
        backend->emit_exit();
        points_add(snapshot);
    }
}
