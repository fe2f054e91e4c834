/* Array and hash literals, and the lists of arguments that are built like them. */
#include "vm/compile/compiler.h"
#include "vm/data/array.h"
#include "vm/data/hash.h"
#include "vm/interp/support.h"

enum {
    /* From this many constant elements on, copying a prebuilt collection beats loading each. */
    SHORTEST_PREBUILT_ARRAY = 4,
    SHORTEST_PREBUILT_HASH = 2,
};

int compile_splatted(struct builder *builder, const pm_node_t *node)
{
    const pm_node_t *operand = NULL;
    if (PM_NODE_TYPE_P(node, PM_SPLAT_NODE))
        operand = AS(splat, node)->expression;
    else if (PM_NODE_TYPE_P(node, PM_ASSOC_SPLAT_NODE))
        operand = AS(assoc_splat, node)->value;
    if (operand)
        return compile_operand(builder, operand);
    value name = PM_NODE_TYPE_P(node, PM_ASSOC_SPLAT_NODE) ? SYM("**") : SYM("*");
    return local_operand(builder, local_find_anonymous(builder, name));
}

static bool is_splat(const pm_node_t *node)
{
    return PM_NODE_TYPE_P(node, PM_SPLAT_NODE) || PM_NODE_TYPE_P(node, PM_FORWARDING_ARGUMENTS_NODE);
}

/* `[**options]` has no element if the hash is empty. */
static bool may_vanish(const pm_node_t *node)
{
    if (!PM_NODE_TYPE_P(node, PM_KEYWORD_HASH_NODE))
        return false;
    const pm_node_list_t *elements = &AS(keyword_hash, node)->elements;
    for (size_t i = 0; i < elements->size; i++) {
        if (PM_NODE_TYPE_P(elements->nodes[i], PM_ASSOC_NODE))
            return false;
    }
    return true;
}

static value constant_array(struct builder *builder, pm_node_t *const *elements, size_t count, bool freezes_strings)
{
    value array = array_new((long)count);
    for (size_t i = 0; i < count; i++) {
        bool is_frozen_here = freezes_strings && PM_NODE_TYPE_P(elements[i], PM_STRING_NODE);
        value element = is_frozen_here ? literal_string(builder, elements[i]) : literal_constant(builder, elements[i]);
        if (is_undefined(element))
            return VALUE_NIL;
        array_push(array, element);
    }
    return object_freeze(array);
}

value literal_frozen_array(struct builder *builder, const pm_node_list_t *elements)
{
    return constant_array(builder, elements->nodes, elements->size, true);
}

static value prebuild_array(struct builder *builder, pm_node_t *const *elements, size_t count)
{
    if (count < SHORTEST_PREBUILT_ARRAY || !PM_NODE_FLAG_P(elements[0], PM_NODE_FLAG_STATIC_LITERAL))
        return VALUE_NIL;
    return constant_array(builder, elements, count, false);
}

/* Evaluates plain elements into new temporaries, and returns how many. */
static int compile_element_run(struct builder *builder, pm_node_t *const *elements, size_t count)
{
    size_t taken = 0;
    while (taken < count && taken < LONGEST_RUN && !is_splat(elements[taken]) && !may_vanish(elements[taken]))
        compile_temporary(builder, elements[taken++]);
    return (int)taken;
}

static void append_unless_empty(struct builder *builder, const pm_node_t *node, int array)
{
    struct label done = {0};
    int hash = compile_temporary(builder, node);
    int empty = register_new(builder);
    emit_call(builder, (struct site){.name = SYM("empty?")}, hash, 0, NULL, empty);
    emit(builder, OP_jump_if, empty, &done);
    emit(builder, OP_array_append, hash, 1, array);
    label_bind(builder, &done);
}

static void append_elements(struct builder *builder, pm_node_t *const *elements, size_t count, int array)
{
    int first = builder->next_register;
    for (size_t i = 0; i < count; builder->next_register = first) {
        if (is_splat(elements[i])) {
            emit(builder, OP_array_concat, compile_splatted(builder, elements[i++]), array);
        } else if (may_vanish(elements[i])) {
            append_unless_empty(builder, elements[i++], array);
        } else {
            int taken = compile_element_run(builder, elements + i, count - i);
            emit(builder, OP_array_append, first, taken, array);
            i += taken;
        }
    }
}

void compile_list(struct builder *builder, pm_node_t *const *elements, size_t count, int destination)
{
    int mark = builder->next_register;
    int array = destination < 0 || is_local_register(builder, destination) ? register_new(builder) : destination;
    int first = builder->next_register;
    value prebuilt = prebuild_array(builder, elements, count);
    size_t taken = count;
    if (!is_nil(prebuilt)) {
        emit_value(builder, prebuilt, array);
        emit(builder, OP_splat, array, true, array);
    } else if (count > 0 && is_splat(elements[0])) {
        emit(builder, OP_splat, compile_splatted(builder, elements[0]), true, array);
        taken = 1;
    } else {
        taken = compile_element_run(builder, elements, count);
        if (taken == count && destination >= 0)
            array = destination;
        emit(builder, OP_new_array, first, (int)taken, array);
    }
    builder->next_register = first;
    if (taken < count)
        append_elements(builder, elements + taken, count - taken, array);
    emit_move(builder, array, destination);
    builder->next_register = mark;
}

static value prebuild_hash(struct builder *builder, const pm_node_list_t *elements)
{
    if (elements->size < SHORTEST_PREBUILT_HASH)
        return VALUE_NIL;
    for (size_t i = 0; i < elements->size; i++) {
        if (!PM_NODE_FLAG_P(elements->nodes[i], PM_NODE_FLAG_STATIC_LITERAL))
            return VALUE_NIL;
    }
    value hash = hash_new((long)elements->size);
    for (size_t i = 0; i < elements->size; i++) {
        value key = literal_constant(builder, AS(assoc, elements->nodes[i])->key);
        value content = literal_constant(builder, AS(assoc, elements->nodes[i])->value);
        if (is_undefined(key) || is_undefined(content))
            return VALUE_NIL;
        hash_set(hash, key, content);
    }
    return object_freeze(hash);
}

/* Evaluates plain pairs into new temporaries, and returns how many pairs. */
static int compile_pair_run(struct builder *builder, const pm_node_list_t *elements, size_t start)
{
    int taken = 0;
    for (size_t i = start; i < elements->size && taken < LONGEST_RUN / 2; i++, taken++) {
        if (!PM_NODE_TYPE_P(elements->nodes[i], PM_ASSOC_NODE))
            break;
        compile_temporary(builder, AS(assoc, elements->nodes[i])->key);
        compile_temporary(builder, AS(assoc, elements->nodes[i])->value);
    }
    return taken;
}

static void append_pairs(struct builder *builder, const pm_node_list_t *elements, size_t start, int hash)
{
    int first = builder->next_register;
    for (size_t i = start; i < elements->size; builder->next_register = first) {
        int taken = compile_pair_run(builder, elements, i);
        if (taken > 0)
            emit(builder, OP_hash_append, first, taken * 2, hash);
        else
            emit(builder, OP_hash_merge, compile_splatted(builder, elements->nodes[i]), hash);
        i += taken > 0 ? taken : 1;
    }
}

void compile_pairs(struct builder *builder, const pm_node_list_t *elements, int destination)
{
    int mark = builder->next_register;
    int hash = destination < 0 || is_local_register(builder, destination) ? register_new(builder) : destination;
    int first = builder->next_register;
    value prebuilt = prebuild_hash(builder, elements);
    if (!is_nil(prebuilt)) {
        emit_value(builder, prebuilt, hash);
        emit(builder, OP_support, SUPPORT_COPY_HASH, hash, 1, hash);
    } else {
        int taken = compile_pair_run(builder, elements, 0);
        if ((size_t)taken == elements->size && destination >= 0)
            hash = destination;
        emit(builder, OP_new_hash, first, taken * 2, hash);
        builder->next_register = first;
        append_pairs(builder, elements, taken, hash);
    }
    emit_move(builder, hash, destination);
    builder->next_register = mark;
}
