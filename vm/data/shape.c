/* The tree of shapes. A class's roots, one for each inline capacity, are siblings of its `root_shape`. */
#include "vm/data/shape.h"

#include "gc/range.h"
#include "vm/base/cache_size.h"
#include "vm/data/internal.h"

enum {
    SHAPE_LIMIT = 1 << 25,
    /* An inline cache may still hold a dead shape's id. Finding those takes a walk of all the caches, so ids are
     * reused only in batches of this many. */
    RECYCLING_BATCH = 16384,
    /* Past this many fields a shape gets a table, rather than a walk up its parents. */
    LONGEST_WALK = 16,
    MOST_KNOWN_FIELDS = 1 << 15,
    /* Names that come from data, in any order, would make shapes without end. These three are far above what a class
     * needs for names that are written in its code. They also bound every walk of the tree. */
    MOST_SHAPES_OF_A_CLASS = 16384,
    MOST_CHILDREN = 128,
    MOST_FIELDS = 512,
};

struct shape *shapes;
static struct gc_range shape_range;
static uint32_t shapes_used = SHAPE_FIRST_DYNAMIC;
/* Both lists are linked through next_sibling. */
static uint32_t free_shapes;
static uint32_t dead_shapes;
static size_t dead_count;

/* Recent lookups. A symbol's number can be used again only if no shape has it, so "absent" stays true. */
static struct known_field {
    uint32_t shape;
    uint32_t symbol;
    int32_t index;
} known_fields[MOST_KNOWN_FIELDS];
static struct cache_size known_size = {FIRST_CACHE_MASK, 0};

#define NUMBER_TAGS(first) first, SHAPE_INTEGER, SHAPE_FLOAT, SHAPE_INTEGER

const uint8_t immediate_shapes[64] = {
    NUMBER_TAGS(SHAPE_FALSE), NUMBER_TAGS(SHAPE_NIL),  NUMBER_TAGS(0), NUMBER_TAGS(SHAPE_SYMBOL),
    NUMBER_TAGS(0),           NUMBER_TAGS(SHAPE_TRUE), NUMBER_TAGS(0), NUMBER_TAGS(0),
    NUMBER_TAGS(0),           NUMBER_TAGS(SHAPE_NIL),  NUMBER_TAGS(0), NUMBER_TAGS(0),
    NUMBER_TAGS(0),           NUMBER_TAGS(0),          NUMBER_TAGS(0), NUMBER_TAGS(0),
};

void shapes_initialize(void)
{
    shapes = gc_range_claim(&shape_range, SHAPE_LIMIT * sizeof *shapes);
    if (!gc_range_extend(&shape_range, shapes_used * sizeof *shapes))
        vm_panic("no memory for shapes: %m");
}

static uint32_t shape_new(struct shape shape)
{
    if (!free_shapes && dead_count >= RECYCLING_BATCH) {
        caches_forget_dead_shapes();
        memset(known_fields, 0, (known_size.mask + 1) * sizeof *known_fields);
        free_shapes = dead_shapes;
        dead_shapes = 0;
        dead_count = 0;
    }
    uint32_t id = free_shapes;
    if (id) {
        free_shapes = shapes[id].next_sibling;
    } else {
        if (!gc_range_extend(&shape_range, (shapes_used + 1) * sizeof *shapes))
            error_raise_no_memory();
        id = shapes_used++;
        vm_statistics->counters.next_shape_id = shapes_used;
    }
    shapes[id] = shape;
    return id;
}

void shape_set_fixed_root(struct module *klass, enum fixed_shape shape)
{
    shapes[shape] = (struct shape){.klass = klass};
    klass->root_shape = shape;
}

static uint32_t find_root(struct module *klass, uint32_t inline_capacity, bool is_annexed)
{
    if (!klass->root_shape)
        klass->root_shape = shape_new((struct shape){.klass = klass});
    uint32_t id = klass->root_shape;
    while (shapes[id].inline_capacity != inline_capacity || shapes[id].is_annexed != is_annexed) {
        if (!shapes[id].next_sibling)
            shapes[id].next_sibling =
                shape_new((struct shape){.klass = klass, .inline_capacity = inline_capacity, .is_annexed = is_annexed});
        id = shapes[id].next_sibling;
    }
    return id;
}

uint32_t shape_root(struct module *klass, uint32_t inline_capacity)
{
    return find_root(klass, inline_capacity, false);
}

uint32_t shape_annexed_root(struct module *klass)
{
    return find_root(klass, 0, true);
}

uint32_t shape_root_like(uint32_t model, struct module *klass)
{
    return find_root(klass, shapes[model].inline_capacity, shapes[model].is_annexed);
}

uint32_t shape_for_class(value klass)
{
    return LIKELY(module_of(klass)->root_shape) ? module_of(klass)->root_shape : shape_root(module_of(klass), 0);
}

static value table_name(void)
{
    return SYM("field table");
}

static uint32_t find_child(uint32_t id, value name, int *siblings)
{
    uint32_t child = shapes[id].first_child;
    for (*siblings = 0; child && shapes[child].name != name; ++*siblings)
        child = shapes[child].next_sibling;
    return child;
}

static uint32_t add_child(uint32_t id, value name)
{
    struct shape *parent = &shapes[id];
    symbol_make_permanent(name);
    uint32_t child = shape_new((struct shape){
        .klass = parent->klass,
        .name = name,
        .parent = id,
        .next_sibling = parent->first_child,
        .field_count = parent->field_count + 1,
        .inline_capacity = parent->inline_capacity,
        .is_annexed = parent->is_annexed,
        .has_table = name == table_name(),
    });
    parent->first_child = child;
    /* The table moves down with a growing object, so that adding n fields takes time and memory in n. */
    shapes[child].index = parent->index;
    parent->index = NULL;
    if (shapes[child].index)
        symbol_table_set(shapes[child].index, name, shapes[child].field_count);
    return child;
}

static uint32_t child_past_limits(uint32_t id, value name)
{
    uint32_t child = find_child(id, name, &(int){0});
    return child ? child : add_child(id, name);
}

uint32_t shape_transition(uint32_t id, value name)
{
    int siblings;
    uint32_t child = find_child(id, name, &siblings);
    if (LIKELY(child))
        return child;
    struct shape *root = &shapes[shapes[id].klass->root_shape];
    if (shapes[id].has_table || shapes[id].field_count >= MOST_FIELDS || siblings >= MOST_CHILDREN ||
        root->shapes_made == MOST_SHAPES_OF_A_CLASS)
        return 0;
    root->shapes_made++;
    return add_child(id, name);
}

uint32_t shape_with_table(uint32_t id)
{
    return child_past_limits(id, table_name());
}

static int32_t search_field(uint32_t id, value name)
{
    struct shape *shape = &shapes[id];
    if (shape->field_count > LONGEST_WALK && !shape->index && !shape->first_child) {
        shape->index = memory_allocate_zeroed(1, sizeof *shape->index);
        for (const struct shape *field = shape; field->name; field = &shapes[field->parent])
            symbol_table_set(shape->index, field->name, field->field_count);
    }
    if (shape->index)
        return (int32_t)symbol_table_get(shape->index, name) - 1;
    while (shape->name && shape->name != name)
        shape = &shapes[shape->parent];
    return (int32_t)shape->field_count - 1;
}

int32_t shape_find_field(uint32_t id, value name)
{
    uint32_t symbol = symbol_index(name);
    struct known_field *known = &known_fields[cache_index(&known_size, symbol, id)];
    if (UNLIKELY(known->shape != id || known->symbol != symbol)) {
        if (known->shape)
            cache_note_eviction(&known_size, MOST_KNOWN_FIELDS);
        *known = (struct known_field){id, symbol, search_field(id, name)};
    }
    return known->index;
}

bool shape_settles_field(uint32_t id, value name)
{
    return !shapes[id].has_table || shape_find_field(id, name) != FIELD_ABSENT;
}

const value *shape_field_names(uint32_t id)
{
    value *names = scratch_bytes(shapes[id].field_count * sizeof *names);
    for (uint32_t i = shapes[id].field_count; i > 0; i--, id = shapes[id].parent)
        names[i - 1] = shapes[id].name;
    return names;
}

uint32_t shape_rebuild(uint32_t id, struct module *klass)
{
    uint32_t count = shapes[id].field_count;
    uint32_t rebuilt = shape_root_like(id, klass);
    if (count == 0)
        return rebuilt;
    const value *names = shape_field_names(id);
    for (uint32_t i = 0; i < count; i++)
        rebuilt = child_past_limits(rebuilt, names[i]);
    return rebuilt;
}

uint32_t shape_without(uint32_t id, value omitted)
{
    if (shapes[id].name == omitted)
        return shapes[id].parent;
    uint32_t smaller = shape_without(shapes[id].parent, omitted);
    if (!smaller)
        return 0;
    return shapes[id].has_table ? shape_with_table(smaller) : shape_transition(smaller, shapes[id].name);
}

void shapes_release(struct module *klass)
{
    uint32_t id = klass->root_shape;
    while (id) {
        struct shape *shape = &shapes[id];
        uint32_t child = shape->first_child;
        if (child) {
            shape->first_child = 0;
            id = child;
            continue;
        }
        uint32_t next = shape->next_sibling ? shape->next_sibling : shape->parent;
        if (shape->index)
            symbol_table_free(shape->index);
        free(shape->index);
        *shape = (struct shape){.next_sibling = dead_shapes};
        dead_shapes = id;
        dead_count++;
        id = next;
    }
}
