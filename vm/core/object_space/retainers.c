/* Why a class's instances are alive. A breadth-first search from the roots gives each cell a shortest path, and paths
 * that read the same are one: they form a tree of steps, in which indexes and keys are left out and recursion is
 * folded, so that a million links of a list make one path. */
#include <search.h>

#include "vm/core/object_space/internal.h"
#include "vm/core/runtime.h"

enum {
    /* Enough to find a leak, and few enough to read. The rest are only counted. */
    PATHS_SHOWN = 20,
    DEEPEST_PATH = 48,
};

/* What tells two steps apart. All words, so that it compares as bytes. */
struct step_key {
    struct step *parent;
    uintptr_t kind;
    value name;         /* A public symbol, HIDDEN_NAME or 0. Of a hash's value with any other key, the key's class. */
    value module;       /* The target if that is a module, */
    value klass;        /* else its class, */
    const char *nature; /* else the kind of internal cell that it is. */
};

#define HIDDEN_NAME VALUE_UNDEFINED

struct step {
    struct step_key key;
    struct step *folded_into;
    struct step *latest_child; /* Neighbours are mostly alike, so this saves most searches of the tree. */
    unsigned depth;
    bool repeats;
    value first_index;
    uint64_t instances;
    uint64_t bytes;
};

struct arrival {
    void *cell;
    struct step *step;
};

struct search {
    struct hold_visitor visitor;
    const char *class_name;
    struct cell_table seen;
    struct pile queue;
    size_t next_in_queue;
    struct pile endings;
    void *step_tree;
    struct step start;
    struct step *from;
    bool class_exists;
    bool failed;
};

static bool is_wanted_class(const struct search *search, value klass)
{
    value name = module_of(klass)->name;
    return is_string(name) && (size_t)string_length(name) == strlen(search->class_name) &&
           memcmp(string_bytes(name), search->class_name, (size_t)string_length(name)) == 0;
}

static value name_in_key(struct hold hold)
{
    if (is_symbol(hold.name) && !symbol_is_dynamic(hold.name))
        return hold.name;
    if (hold.kind == HOLD_HASH_VALUE)
        return is_heap(hold.name) && !cell_is_visible((void *)hold.name) ? 0 : class_of(hold.name);
    return is_symbol(hold.name) ? HIDDEN_NAME : 0;
}

static struct step_key key_for(struct step *parent, void *cell, struct hold hold)
{
    struct step_key key = {.parent = parent, .kind = hold.kind, .name = name_in_key(hold)};
    if (!cell_is_visible(cell))
        key.nature = cell_kind_name(cell);
    else if (is_module((value)cell) && (hold.kind == HOLD_CONSTANT || hold.kind == HOLD_VM))
        key.module = (value)cell;
    else
        key.klass = class_of((value)cell);
    return key;
}

static int compare_keys(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct step_key));
}

/* The earlier step that this one repeats: the one just before, or the same variable of the same class. Arrays and
 * hashes are too much alike for a repetition further back to mean anything. */
static struct step *find_repeated(struct step_key key)
{
    const struct step *holder = key.parent;
    bool is_variable = key.kind <= HOLD_CLOSURE_VARIABLE;
    for (struct step *earlier = key.parent; earlier->depth > 0; earlier = earlier->key.parent) {
        key.parent = earlier->key.parent;
        bool is_alike = earlier == holder || (is_variable && key.parent->key.klass == holder->key.klass);
        if (is_alike && compare_keys(&key, &earlier->key) == 0)
            return earlier;
    }
    return NULL;
}

static struct step *add_step(struct search *search, struct step_key key, struct hold hold)
{
    struct step *step = malloc(sizeof *step);
    if (!step)
        return NULL;
    *step = (struct step){key, find_repeated(key), .depth = key.parent->depth + 1, .first_index = hold.name};
    if (step->folded_into)
        step->folded_into->repeats = true;
    if (tsearch(step, &search->step_tree, compare_keys))
        return step;
    free(step);
    return NULL;
}

static struct step *step_to(struct search *search, void *cell, struct hold hold, bool is_wanted)
{
    struct step *parent = search->from;
    if (parent->depth >= DEEPEST_PATH && !is_wanted)
        return parent;
    struct step_key key = key_for(parent->depth > DEEPEST_PATH ? parent->key.parent : parent, cell, hold);
    struct step *step = parent->latest_child;
    if (!step || compare_keys(&key, step) != 0) {
        struct step **found = tfind(&key, &search->step_tree, compare_keys);
        step = found ? *found : add_step(search, key, hold);
    }
    parent->latest_child = step;
    return step && step->folded_into ? step->folded_into : step;
}

static void count_instance(struct search *search, struct step *step, void *cell)
{
    if (step->instances++ == 0) {
        struct step **ending = pile_add(&search->endings, sizeof(struct step *));
        search->failed |= !ending;
        if (ending)
            *ending = step;
    }
    step->bytes += object_space_memory_size((value)cell);
}

static void arrive(struct hold_visitor *visitor, void *cell, struct hold hold)
{
    struct search *search = (struct search *)visitor;
    /* A buffer that a stack points into is left for its owner, which can say more. */
    if (hold.kind == HOLD_STACK && cell_is_buffer(cell))
        return;
    bool *seen = cell_table_claim(&search->seen, cell, sizeof *seen);
    search->failed |= !seen;
    if (search->failed || *seen)
        return;
    *seen = true;
    if (cell_is_buffer(cell)) {
        gc_trace_cell(cell, &visitor->visitor);
        return;
    }
    search->class_exists |= is_class((value)cell) && is_wanted_class(search, (value)cell);
    bool is_wanted = cell_is_visible(cell) && is_wanted_class(search, class_of((value)cell));
    struct step *step = step_to(search, cell, hold, is_wanted);
    struct arrival *arrival = step ? pile_add(&search->queue, sizeof *arrival) : NULL;
    search->failed |= !arrival;
    if (arrival)
        *arrival = (struct arrival){cell, step};
    if (arrival && is_wanted)
        count_instance(search, step, cell);
}

static struct arrival arrival_at(const struct search *search, size_t index)
{
    return ((struct arrival *)search->queue.items)[index];
}

/* Every module that constants lead to is a root, so that nesting in namespaces makes no path longer. */
static void start_from_modules(struct search *search)
{
    arrive(&search->visitor, (void *)class_object, (struct hold){HOLD_CONSTANT, SYM("Object")});
    for (size_t i = 0; i < search->queue.count; i++) {
        const struct module *module = arrival_at(search, i).cell;
        SYMBOL_TABLE_EACH (&module->constants, entry) {
            value content = ((struct constant *)entry->content)->content;
            /* An anonymous module in a constant has been given that name, so the step needs only the module. */
            if (is_module(content))
                arrive(&search->visitor, (void *)content, (struct hold){HOLD_CONSTANT, 0});
        }
    }
}

static void spread(struct search *search, size_t end)
{
    while (search->next_in_queue < search->queue.count && search->next_in_queue < end && !search->failed) {
        struct arrival arrival = arrival_at(search, search->next_in_queue++);
        search->from = arrival.step;
        holds_of_cell(arrival.cell, &search->visitor);
    }
    search->from = &search->start;
}

/* What a module holds directly is as near as a global, and either says more than a stack that is passing through. The
 * VM's own roots are the last resort. */
static void find_paths(struct search *search)
{
    start_from_modules(search);
    spread(search, search->queue.count);
    holds_of_globals(&search->visitor);
    holds_of_threads(&search->visitor);
    spread(search, SIZE_MAX);
    holds_of_vm(&search->visitor);
    spread(search, SIZE_MAX);
}

static void write_module(struct writer *writer, const char *before, value module)
{
    writer_raw(writer, before);
    module_describe(writer, module_of(module));
    writer_raw(writer, "\"");
}

static void write_name(struct writer *writer, const struct step *step)
{
    value name = step->key.name;
    if (step->key.kind == HOLD_ARRAY_INDEX)
        writer_number(writer, ", \"first_index\":", (uint64_t)fixnum_value(step->first_index));
    else if (is_symbol(name))
        writer_string(writer, ", \"name\":", symbol_text(name), symbol_length(name));
    else if (name == HIDDEN_NAME)
        writer_text(writer, ", \"name\":", "(named at run time)");
    else if (name)
        write_module(writer, ", \"key_class\":\"", name);
    else if (step->key.module && step->key.kind == HOLD_CONSTANT)
        write_module(writer, ", \"name\":\"", step->key.module);
}

static void write_steps(struct writer *writer, const struct step *step)
{
    static const char *const kinds[] = {
        [HOLD_CONSTANT] = "constant",
        [HOLD_GLOBAL] = "global",
        [HOLD_CLASS_VARIABLE] = "class variable",
        [HOLD_FIELD] = "instance variable",
        [HOLD_MEMBER] = "struct member",
        [HOLD_CLOSURE_VARIABLE] = "closure variable",
        [HOLD_LOCAL_VARIABLE] = "local variable",
        [HOLD_THREAD_LOCALS] = "thread locals",
        [HOLD_HASH_KEY] = "hash key",
        [HOLD_HASH_VALUE] = "hash value",
        [HOLD_ARRAY_INDEX] = "array index",
        [HOLD_METHOD] = "method",
        [HOLD_CLASS] = "class",
        [HOLD_STACK] = "stack",
        [HOLD_THREAD] = "thread",
        [HOLD_VM] = "vm",
        [HOLD_INTERNAL] = "internal",
    };
    if (step->depth > 1)
        write_steps(writer, step->key.parent);
    if (step->depth > DEEPEST_PATH)
        writer_raw(writer, ",\n  {\"via\":\"steps left out\"}");
    writer_text(writer, step->depth > 1 ? ",\n  {\"via\":" : "\n  {\"via\":", kinds[step->key.kind]);
    write_name(writer, step);
    if (step->key.nature)
        writer_text(writer, ", \"internal\":", step->key.nature);
    else
        write_module(writer, ", \"class\":\"", step->key.module ? class_of(step->key.module) : step->key.klass);
    if (step->key.module && step->key.kind != HOLD_CONSTANT)
        write_module(writer, ", \"module\":\"", step->key.module);
    writer_raw(writer, step->repeats ? ", \"repeats\":true}" : "}");
}

static int commonest_first(const void *left, const void *right)
{
    const struct step *first = *(struct step *const *)left;
    const struct step *second = *(struct step *const *)right;
    return (first->instances < second->instances) - (first->instances > second->instances);
}

static void write_paths(struct writer *writer, const struct search *search)
{
    struct step **endings = search->endings.items;
    size_t count = search->endings.count;
    uint64_t instances = 0;
    for (size_t i = 0; i < count; i++)
        instances += endings[i]->instances;
    if (count > 0)
        qsort(endings, count, sizeof(struct step *), commonest_first);
    writer_text(writer, "{\"class\":", search->class_name);
    writer_number(writer, ", \"instances\":", instances);
    writer_number(writer, ", \"paths_left_out\":", count > PATHS_SHOWN ? count - PATHS_SHOWN : 0);
    writer_raw(writer, ", \"paths\":[");
    for (size_t i = 0; i < count && i < PATHS_SHOWN; i++) {
        writer_number(writer, i > 0 ? ",\n{\"instances\":" : "\n{\"instances\":", endings[i]->instances);
        writer_number(writer, ", \"size_bytes\":", endings[i]->bytes);
        writer_raw(writer, ", \"steps\":[");
        write_steps(writer, endings[i]);
        writer_raw(writer, "]}");
    }
    writer_raw(writer, "]}\n");
}

bool retainers_write(FILE *output, const char *class_name)
{
    struct search search = {.visitor.visit = arrive, .class_name = class_name, .from = &search.start};
    struct writer writer = {.output = output};
    find_paths(&search);
    if (search.failed)
        writer_raw(&writer, "{\"error\":\"there is too little memory for the search\"}\n");
    else if (!search.class_exists)
        writer_raw(&writer, "{\"error\":\"no class has that name; give all of it, as in Rack::Request\"}\n");
    else
        write_paths(&writer, &search);
    cell_table_free(&search.seen);
    tdestroy(search.step_tree, free);
    free(search.queue.items);
    free(search.endings.items);
    return writer_finish(&writer);
}
