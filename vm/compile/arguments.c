/* Evaluates the arguments of a call into a run of registers. */
#include "vm/compile/compiler.h"

static bool is_spread(const pm_node_t *node)
{
    return PM_NODE_TYPE_P(node, PM_SPLAT_NODE) || PM_NODE_TYPE_P(node, PM_FORWARDING_ARGUMENTS_NODE);
}

/* Whether the keywords are distinct symbols, so that they can be passed without a Hash. */
static bool keywords_are_static(struct builder *builder, const pm_node_list_t *elements, value *names)
{
    if (elements->size > LONGEST_RUN)
        return false;
    for (size_t i = 0; i < elements->size; i++) {
        const pm_node_t *element = elements->nodes[i];
        if (!PM_NODE_TYPE_P(element, PM_ASSOC_NODE) || !PM_NODE_TYPE_P(AS(assoc, element)->key, PM_SYMBOL_NODE))
            return false;
        names[i] = literal_constant(builder, AS(assoc, element)->key);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (names[earlier] == names[i])
                return false;
        }
    }
    return true;
}

static void name_keywords(struct builder *builder, struct site *site, const value *names, size_t count)
{
    site->first_keyword = builder->code->literal_count;
    site->keyword_count = count;
    for (size_t i = 0; i < count; i++)
        builder_add_literal(builder, names[i]);
}

/* Not inlined, so that its array is not part of every level of a deeply nested call. */
__attribute__((noinline)) static bool try_naming_keywords(struct builder *builder, struct site *site,
                                                          const pm_node_list_t *elements)
{
    value names[LONGEST_RUN];
    if ((site->flags & CALL_SPLAT) || !keywords_are_static(builder, elements, names))
        return false;
    name_keywords(builder, site, names, elements->size);
    return true;
}

static void compile_keywords(struct builder *builder, struct site *site, const pm_node_list_t *elements,
                             const pm_node_t *block)
{
    if (try_naming_keywords(builder, site, elements)) {
        for (size_t i = 0; i < elements->size; i++)
            compile_temporary(builder, AS(assoc, elements->nodes[i])->value);
        return;
    }
    int hash = register_new(builder);
    if (elements->size == 1 && PM_NODE_TYPE_P(elements->nodes[0], PM_ASSOC_SPLAT_NODE) && effects_are_absent(block))
        emit(builder, OP_to_hash, compile_splatted(builder, elements->nodes[0]), hash);
    else
        compile_pairs(builder, elements, hash);
    builder->next_register = hash + 1;
    site->flags |= CALL_KEYWORD_HASH;
}

static bool keywords_have_effects(const pm_node_list_t *elements)
{
    for (size_t i = 0; elements && i < elements->size; i++) {
        const pm_node_t *element = elements->nodes[i];
        if (PM_NODE_TYPE_P(element, PM_ASSOC_SPLAT_NODE)
                ? !effects_are_absent(AS(assoc_splat, element)->value)
                : !effects_are_absent(AS(assoc, element)->key) || !effects_are_absent(AS(assoc, element)->value))
            return true;
    }
    return false;
}

struct argument_run compile_arguments(struct builder *builder, pm_node_t *const *nodes, size_t count,
                                      const pm_node_t *block)
{
    struct argument_run run = {.first = builder->next_register};
    const pm_node_list_t *keywords = NULL;
    if (count > 0 && PM_NODE_TYPE_P(nodes[count - 1], PM_KEYWORD_HASH_NODE))
        keywords = &AS(keyword_hash, nodes[--count])->elements;
    size_t plain = 0;
    while (plain < count && plain < LONGEST_RUN && !is_spread(nodes[plain]))
        compile_temporary(builder, nodes[plain++]);
    if (plain < count) {
        int array = register_new(builder);
        if (plain + 1 == count && is_spread(nodes[plain])) {
            /* What is evaluated after it might change the array. */
            bool copy = keywords_have_effects(keywords) || !effects_are_absent(block);
            emit(builder, OP_splat, compile_splatted(builder, nodes[plain]), copy, array);
        } else {
            compile_list(builder, nodes + plain, count - plain, array);
        }
        builder->next_register = array + 1;
        run.site.flags |= CALL_SPLAT;
    }
    if (keywords)
        compile_keywords(builder, &run.site, keywords, block);
    run.count = builder->next_register - run.first;
    return run;
}

/* Copies `count` of the method's registers into new temporaries, and steps past them. */
static int copy_parameters(struct builder *builder, struct local *parameter, int count)
{
    int first = register_run(builder, count);
    for (int i = 0; i < count; i++, parameter->index++)
        local_load(builder, *parameter, first + i);
    return first;
}

static void pass_rest(struct builder *builder, struct local *parameter, int post_count)
{
    int array = copy_parameters(builder, parameter, 1);
    emit(builder, OP_splat, array, post_count > 0, array);
    if (post_count > 0)
        emit(builder, OP_array_append, copy_parameters(builder, parameter, post_count), post_count, array);
    builder->next_register = array + 1;
}

static void pass_keyword_hash(struct builder *builder, const struct code *method, struct local parameter, int count)
{
    int hash = register_new(builder);
    if (method->parameters.has_keyword_rest) {
        local_load(builder, (struct local){.depth = parameter.depth, .index = parameter.index + count}, hash);
        emit(builder, OP_to_hash, hash, hash);
        if (count == 0)
            return;
        int rest = register_new(builder);
        emit_move(builder, hash, rest);
        emit(builder, OP_new_hash, rest, 0, hash);
        emit(builder, OP_hash_merge, rest, hash);
    } else {
        emit(builder, OP_new_hash, hash, 0, hash);
    }
    int first = builder->next_register;
    for (int i = 0; i < count; i++) {
        emit_value(builder, method->local_names[parameter.index], register_new(builder));
        copy_parameters(builder, &parameter, 1);
    }
    emit(builder, OP_hash_append, first, count * 2, hash);
    builder->next_register = hash + 1;
}

static bool may_precede_defaults(const struct builder *builder)
{
    while (builder->parent)
        builder = builder->parent;
    return !builder->body_start.bound || builder->code->kind == CODE_EVAL;
}

struct argument_run compile_implicit_arguments(struct builder *builder)
{
    struct argument_run run = {.first = builder->next_register, .site.flags = CALL_IMPLICIT_SUPER};
    struct local parameter = {.index = 1, .may_be_unset = may_precede_defaults(builder)};
    const struct code *method = builder_enclosing_method(builder, &parameter.depth);
    if (!method)
        return run;
    const struct parameters *parameters = &method->parameters;
    copy_parameters(builder, &parameter, parameters->required + parameters->optional);
    if (parameters->has_rest) {
        pass_rest(builder, &parameter, parameters->post);
        run.site.flags |= CALL_SPLAT;
    } else {
        copy_parameters(builder, &parameter, parameters->post);
    }
    int keyword_count = parameters->required_keywords + parameters->optional_keywords;
    if (parameters->has_keyword_rest || (keyword_count > 0 && parameters->has_rest)) {
        pass_keyword_hash(builder, method, parameter, keyword_count);
        run.site.flags |= CALL_KEYWORD_HASH;
    } else if (keyword_count > 0) {
        name_keywords(builder, &run.site, method->local_names + parameter.index, keyword_count);
        copy_parameters(builder, &parameter, keyword_count);
    }
    run.count = builder->next_register - run.first;
    return run;
}
