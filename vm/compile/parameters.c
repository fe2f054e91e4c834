/* Lays out the parameters of a method or block, and compiles what runs before its body. */
#include "vm/compile/compiler.h"

/* NULL if there are none, or only implicit ones. */
static const pm_parameters_node_t *explicit_parameters(const pm_node_t *node)
{
    if (node && PM_NODE_TYPE_P(node, PM_BLOCK_PARAMETERS_NODE))
        return AS(block_parameters, node)->parameters;
    return node && PM_NODE_TYPE_P(node, PM_PARAMETERS_NODE) ? AS(parameters, node) : NULL;
}

static void declare_required(struct builder *builder, const pm_node_list_t *nodes)
{
    for (size_t i = 0; i < nodes->size; i++) {
        if (PM_NODE_TYPE_P(nodes->nodes[i], PM_REQUIRED_PARAMETER_NODE))
            local_declare(builder, AS(required_parameter, nodes->nodes[i])->name);
        else
            builder_add_local(builder, 0);
    }
}

static bool declare_named_or(struct builder *builder, pm_constant_id_t name, value anonymous)
{
    if (name)
        local_declare(builder, name);
    else
        builder_add_local(builder, anonymous);
    return true;
}

static void declare_keywords(struct builder *builder, const pm_node_list_t *nodes)
{
    struct parameters *parameters = &builder->code->parameters;
    for (size_t i = 0; i < nodes->size; i++) {
        if (PM_NODE_TYPE_P(nodes->nodes[i], PM_REQUIRED_KEYWORD_PARAMETER_NODE)) {
            local_declare(builder, AS(required_keyword_parameter, nodes->nodes[i])->name);
            parameters->required_keywords++;
        }
    }
    for (size_t i = 0; i < nodes->size; i++) {
        if (PM_NODE_TYPE_P(nodes->nodes[i], PM_OPTIONAL_KEYWORD_PARAMETER_NODE)) {
            local_declare(builder, AS(optional_keyword_parameter, nodes->nodes[i])->name);
            parameters->optional_keywords++;
        }
    }
}

static bool is_a(const pm_node_t *node, enum pm_node_type type)
{
    return node && PM_NODE_TYPE_P(node, type);
}

static void declare_explicit(struct builder *builder, const pm_parameters_node_t *node)
{
    struct parameters *parameters = &builder->code->parameters;
    bool forwards = is_a(node->keyword_rest, PM_FORWARDING_PARAMETER_NODE);
    parameters->required = node->requireds.size;
    parameters->optional = node->optionals.size;
    parameters->post = node->posts.size;
    parameters->trailing_comma = is_a(node->rest, PM_IMPLICIT_REST_NODE);
    parameters->rejects_keywords = is_a(node->keyword_rest, PM_NO_KEYWORDS_PARAMETER_NODE);
    parameters->forwards_all = forwards;
    parameters->ruby2_keywords = forwards;
    declare_required(builder, &node->requireds);
    for (size_t i = 0; i < node->optionals.size; i++)
        local_declare(builder, AS(optional_parameter, node->optionals.nodes[i])->name);
    if (forwards || is_a(node->rest, PM_REST_PARAMETER_NODE))
        parameters->has_rest = declare_named_or(builder, forwards ? 0 : AS(rest_parameter, node->rest)->name, SYM("*"));
    declare_required(builder, &node->posts);
    declare_keywords(builder, &node->keywords);
    if (is_a(node->keyword_rest, PM_KEYWORD_REST_PARAMETER_NODE))
        parameters->has_keyword_rest =
            declare_named_or(builder, AS(keyword_rest_parameter, node->keyword_rest)->name, SYM("**"));
    if (forwards || node->block)
        parameters->has_block = declare_named_or(builder, forwards ? 0 : node->block->name, SYM("&"));
}

static void declare_numbered(struct builder *builder, int count)
{
    for (int number = 1; number <= count; number++) {
        const uint8_t name[] = {'_', '0' + number};
        local_declare(builder, pm_constant_pool_find(&builder->compiler->parser.constant_pool, name, sizeof name));
    }
    builder->code->parameters.required = count;
}

void parameters_declare(struct builder *builder)
{
    const pm_node_t *node = builder->parameters;
    if (explicit_parameters(node)) {
        declare_explicit(builder, explicit_parameters(node));
    } else if (is_a(node, PM_NUMBERED_PARAMETERS_NODE)) {
        declare_numbered(builder, AS(numbered_parameters, node)->maximum);
    } else if (is_a(node, PM_IT_PARAMETERS_NODE)) {
        /* No variable can have this name, but a Binding can find it. */
        builder_add_local(builder, SYM("<it>"));
        builder->code->parameters.required = 1;
    }
}

/* `variable` is the parameter, unless that repeats the name of an earlier one, such as `_`. */
static void compile_default(struct builder *builder, const pm_node_t *expression, int parameter, int variable)
{
    struct label given = {0};
    emit(builder, OP_jump_if_given, parameter, &given);
    compile_into(builder, expression, variable);
    label_bind(builder, &given);
}

static void compile_destructuring(struct builder *builder, const pm_node_list_t *nodes, int first)
{
    for (size_t i = 0; i < nodes->size; i++) {
        if (PM_NODE_TYPE_P(nodes->nodes[i], PM_MULTI_TARGET_NODE))
            compile_store(builder, nodes->nodes[i], first + (int)i);
    }
}

void parameters_compile(struct builder *builder)
{
    const pm_parameters_node_t *node = explicit_parameters(builder->parameters);
    if (!node)
        return;
    const struct parameters *parameters = &builder->code->parameters;
    int first_optional = 1 + parameters->required;
    int first_post = first_optional + parameters->optional + parameters->has_rest;
    int keyword = first_post + parameters->post + parameters->required_keywords;
    for (int i = 0; i < parameters->optional; i++) {
        const pm_optional_parameter_node_t *optional = AS(optional_parameter, node->optionals.nodes[i]);
        compile_default(builder, optional->value, first_optional + i, local_find(builder, optional->name, 0).index);
    }
    for (size_t i = 0; i < node->keywords.size; i++) {
        if (!PM_NODE_TYPE_P(node->keywords.nodes[i], PM_OPTIONAL_KEYWORD_PARAMETER_NODE))
            continue;
        compile_default(builder, AS(optional_keyword_parameter, node->keywords.nodes[i])->value, keyword, keyword);
        keyword++;
    }
    compile_destructuring(builder, &node->requireds, 1);
    compile_destructuring(builder, &node->posts, first_post);
}
