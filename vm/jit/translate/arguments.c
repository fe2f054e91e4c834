/* Matching a call's arguments to the parameters of a known bytecode body, at compile time. Whatever would
 * raise, or needs a conversion, is left to call_bind. */
#include "vm/jit/translate/builder.h"

enum {
    MOST_ARGUMENTS = 24
};

_Static_assert(MOST_ARGUMENTS + 1 <= LAYOUT_LONGEST_NEW_ARRAY, "a rest parameter must fit in one cell");

static bool takes_keywords(const struct parameters *parameters)
{
    return parameters->required_keywords || parameters->optional_keywords || parameters->has_keyword_rest;
}

static const value *given_keywords(const struct invocation *call)
{
    return ir_builder.frame->layout.code->literals + call->site->first_keyword;
}

static const value *declared_keywords(const struct code *code)
{
    const struct parameters *parameters = &code->parameters;
    return code->local_names + 1 + parameters->required + parameters->optional + parameters->has_rest +
           parameters->post;
}

static int find_name(const value *names, int count, value name)
{
    while (--count >= 0 && names[count] != name)
        continue;
    return count;
}

static bool keywords_fit(const struct invocation *call, const struct code *code)
{
    const struct parameters *parameters = &code->parameters;
    int given = call->site->keyword_count;
    if (!takes_keywords(parameters))
        return given == 0 || (!parameters->rejects_keywords && !parameters->ruby2_keywords && !code->spreads_argument);
    for (int i = 0; i < parameters->required_keywords; i++) {
        if (find_name(given_keywords(call), given, declared_keywords(code)[i]) < 0)
            return false;
    }
    for (int i = 0; i < given && !parameters->has_keyword_rest; i++) {
        int declared = parameters->required_keywords + parameters->optional_keywords;
        if (find_name(declared_keywords(code), declared, given_keywords(call)[i]) < 0)
            return false;
    }
    return true;
}

/* If the callee takes no keywords, they arrive as a Hash, which is one more positional argument. */
static unsigned positional_count(const struct invocation *call, const struct code *code)
{
    unsigned keywords = call->site->keyword_count;
    return call->count - keywords + (keywords > 0 && !takes_keywords(&code->parameters));
}

bool translate_can_bind(const struct invocation *call, const struct code *code, bool is_strict)
{
    const struct parameters *parameters = &code->parameters;
    unsigned count = positional_count(call, code);
    unsigned minimum = parameters->required + parameters->post;
    if (call->count > MOST_ARGUMENTS || parameters_register_count(parameters) > MOST_PARAMETERS ||
        call->base + parameters_register_count(parameters) + CALL_ROOM >= ir_builder.slot_capacity)
        return false;
    if (is_strict)
        return count >= minimum && (parameters->has_rest || count <= minimum + parameters->optional) &&
               keywords_fit(call, code);
    if (call->site->keyword_count || (count > 1 && code->packs_arguments))
        return false;
    return count == 1 && code->spreads_argument ? code->simple_arity >= 0 : keywords_fit(call, code);
}

/* The keywords that are not among the `declared` ones. */
static struct slot gather_keywords(const struct invocation *call, const value *declared, int declared_count)
{
    struct node *inputs[2 * MOST_ARGUMENTS + 1] = {ir_word(0)};
    unsigned first = call->base + 1 + call->skipped + call->count - call->site->keyword_count;
    unsigned count = 0;
    for (unsigned i = 0; i < call->site->keyword_count; i++) {
        if (find_name(declared, declared_count, given_keywords(call)[i]) >= 0)
            continue;
        inputs[++count] = ir_reference((const void *)given_keywords(call)[i]);
        inputs[++count] = slot_tagged(first + i);
    }
    return translate_new_hash(count, inputs);
}

static struct slot *bind_keywords(const struct invocation *call, const struct code *code, struct slot *parameter)
{
    int declared = code->parameters.required_keywords + code->parameters.optional_keywords;
    unsigned first = call->base + 1 + call->skipped + call->count - call->site->keyword_count;
    for (int i = 0; i < declared; i++) {
        int index = find_name(given_keywords(call), call->site->keyword_count, declared_keywords(code)[i]);
        *parameter++ = index < 0 ? slot_constant(VALUE_UNDEFINED) : slot_copy(first + (unsigned)index);
    }
    if (code->parameters.has_keyword_rest)
        *parameter++ = gather_keywords(call, declared_keywords(code), declared);
    return parameter;
}

/* The positional arguments, of which the last may be made of the keywords. */
struct positionals {
    const struct invocation *call;
    unsigned count;
    unsigned taken;
    struct slot hash;
};

static struct slot take(struct positionals *positionals)
{
    const struct invocation *call = positionals->call;
    unsigned index = positionals->taken++;
    if (index >= positionals->count)
        return slot_constant(VALUE_NIL);
    if (index + 1 == positionals->count && positionals->hash.types)
        return positionals->hash;
    return slot_copy(call->base + 1 + call->skipped + index);
}

static struct slot take_rest(struct positionals *positionals, unsigned count)
{
    struct slot items[MOST_ARGUMENTS + 1];
    const struct invocation *call = positionals->call;
    for (unsigned i = 0; i < count; i++) {
        if (positionals->taken < call->count)
            slot_tagged(call->base + 1 + call->skipped + positionals->taken);
        items[i] = take(positionals);
    }
    return translate_new_array(count, items);
}

static struct slot block_parameter(struct node *block)
{
    if (ir_is_fixed(block))
        return slot_constant(ir_is_constant(block) && block->immediate == NO_BLOCK ? VALUE_NIL : VALUE_UNDEFINED);
    /* The parameter is nil without a block, and undefined until its Proc is needed. One bit of the boolean makes
     * either. */
    struct node *given = slot_of_test(node_test_compare(block, IS_NOT_EQUAL, ir_word(NO_BLOCK))).tagged;
    struct node *bit = node_arithmetic(ARITHMETIC_AND, given, ir_word(VALUE_TRUE & ~VALUE_NIL));
    _Static_assert(((VALUE_TRUE & ~VALUE_NIL) << 1 | VALUE_NIL) == VALUE_UNDEFINED, "the special values have changed");
    return slot_of(
        node_arithmetic(ARITHMETIC_OR, node_arithmetic(ARITHMETIC_SHIFT_LEFT, bit, ir_word(1)), ir_word(VALUE_NIL)),
        MAY_NIL | MAY_UNDEFINED);
}

void translate_bind(const struct invocation *call, const struct code *code, bool is_strict, struct slot *bound)
{
    const struct parameters *parameters = &code->parameters;
    struct positionals positionals = {call, .count = positional_count(call, code)};
    if (!is_strict && positionals.count == 1 && code->spreads_argument) {
        translate_spread(call->base + 1, parameters->required, IS_GREATER_OR_EQUAL, bound);
        return;
    }
    if (call->site->keyword_count && !takes_keywords(parameters))
        positionals.hash = gather_keywords(call, NULL, 0);

    unsigned mandatory = parameters->required + parameters->post;
    unsigned spare = positionals.count > mandatory ? positionals.count - mandatory : 0;
    unsigned optional = spare < parameters->optional ? spare : parameters->optional;
    struct slot *parameter = bound;
    for (unsigned i = 0; i < parameters->required + parameters->optional; i++, parameter++)
        *parameter = i < parameters->required + optional ? take(&positionals) : slot_constant(VALUE_UNDEFINED);
    if (parameters->has_rest)
        *parameter++ = take_rest(&positionals, spare - optional);
    for (unsigned i = 0; i < parameters->post; i++, parameter++)
        *parameter = take(&positionals);
    parameter = bind_keywords(call, code, parameter);
    if (parameters->has_block)
        *parameter = block_parameter(call->block);
}
