/* From a call's arguments to the parameters of a bytecode body. */
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/hash.h"
#include "vm/data/message.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

/* The keywords of a call, taken off its arguments. */
struct keywords {
    int count;
    const value *names;
    const value *values;
    value hash; /* In place of the three above, or nil. */
};

static value *arguments_of(const struct call *call)
{
    return call->frame->environment.locals + 1;
}

static void spread(struct call *call, value array, long limit)
{
    long length = array_length(array) < limit ? array_length(array) : limit;
    frame_resize(call->frame, (size_t)(call->count + length) + 2);
    memcpy(arguments_of(call) + call->count, array_items(array), (size_t)length * sizeof(value));
    call->count += (int)length;
}

struct call call_begin(const struct site *site, value *base, int count, value block)
{
    const value *literals = current_frame->environment.code->literals;
    struct call call = {.frame = frame_push(base, (size_t)count + 1, block), .count = count};
    if (site->keyword_count) {
        call.keyword_count = site->keyword_count;
        call.keyword_names = literals + site->first_keyword;
        return call;
    }
    value hash = site->flags & CALL_KEYWORD_HASH ? base[call.count--] : VALUE_NIL;
    if (site->flags & CALL_SPLAT) {
        value array = base[call.count--];
        spread(&call, array, LONG_MAX);
        value last = array_at(array, array_length(array) - 1);
        if (is_nil(hash) && is_hash(last) && (header_of(last)->flags & HASH_RUBY2_KEYWORDS))
            hash = base[call.count--];
    }
    if (!is_nil(hash) && hash_size(hash) > 0) {
        base[++call.count] = hash;
        call.has_keyword_hash = true;
    }
    return call;
}

static value copy_keywords(value hash)
{
    value copy = hash_copy(hash);
    header_of(copy)->flags &= ~HASH_RUBY2_KEYWORDS;
    return copy;
}

void call_gather_keywords(struct call *call)
{
    value *arguments = arguments_of(call);
    if (call->keyword_count) {
        value hash = hash_new(call->keyword_count);
        call->count -= call->keyword_count;
        for (int i = 0; i < call->keyword_count; i++)
            hash_set(hash, call->keyword_names[i], arguments[call->count + i]);
        arguments[call->count++] = hash;
        call->keyword_count = 0;
        call->has_keyword_hash = true;
    } else if (call->has_keyword_hash && !call->owns_keyword_hash) {
        arguments[call->count - 1] = copy_keywords(arguments[call->count - 1]);
    }
    call->owns_keyword_hash = true;
}

static unsigned first_keyword_register(const struct parameters *parameters)
{
    return 1U + parameters->required + parameters->optional + parameters->has_rest + parameters->post;
}

static value list_keywords(const char *adjective, value names)
{
    value message = message_format("%s keyword%s: ", adjective, array_length(names) > 1 ? "s" : "");
    for (long i = 0; i < array_length(names); i++)
        string_append(message, message_format(i > 0 ? ", %I" : "%I", array_at(names, i)));
    return message;
}

static _Noreturn void raise_arity(const struct code *code, int given, bool keywords_given)
{
    const struct parameters *parameters = &code->parameters;
    int minimum = parameters->required + parameters->post;
    int maximum = parameters->has_rest ? ANY_COUNT : minimum + parameters->optional;
    if (parameters->required_keywords == 0 || keywords_given)
        error_raise_arity(given, minimum, maximum);
    value range = maximum == minimum ? string_from_text("") : message_format(maximum < 0 ? "+" : "..%d", maximum);
    value names =
        array_from_values(parameters->required_keywords, code->local_names + first_keyword_register(parameters));
    error_raise(error_argument, "wrong number of arguments (given %d, expected %d%V; required keyword%s: %V)", given,
                minimum, range, array_length(names) > 1 ? "s" : "", message_list(names, ", "));
}

static void bind_positionals(struct call *call, const struct parameters *parameters)
{
    value *arguments = arguments_of(call);
    int mandatory = parameters->required + parameters->post;
    while (call->count < mandatory)
        arguments[call->count++] = VALUE_NIL;
    int spare = call->count - mandatory;
    int optional = spare < parameters->optional ? spare : parameters->optional;
    int taken = parameters->required + optional;
    int rest_count = parameters->has_rest ? spare - optional : 0;
    value rest = parameters->has_rest ? array_from_values(rest_count, arguments + taken) : VALUE_NIL;

    int rest_index = parameters->required + parameters->optional;
    if (parameters->post > 0)
        memmove(arguments + rest_index + parameters->has_rest, arguments + taken + rest_count,
                parameters->post * sizeof(value));
    for (int i = taken; i < rest_index; i++)
        arguments[i] = VALUE_UNDEFINED;
    if (parameters->has_rest)
        arguments[rest_index] = rest;
}

static value find_keyword(const struct keywords *keywords, value name)
{
    for (int i = 0; i < keywords->count; i++) {
        if (keywords->names[i] == name)
            return keywords->values[i];
    }
    return is_nil(keywords->hash) ? VALUE_UNDEFINED : hash_find(keywords->hash, name);
}

static value other_keywords(const struct keywords *keywords, const value *declared, int declared_count)
{
    value others = is_nil(keywords->hash) ? hash_new(keywords->count) : copy_keywords(keywords->hash);
    for (int i = 0; i < keywords->count; i++)
        hash_set(others, keywords->names[i], keywords->values[i]);
    for (int i = 0; i < declared_count; i++)
        hash_delete(others, declared[i]);
    return others;
}

static void bind_keywords(const struct keywords *keywords, const struct code *code, value *locals)
{
    const struct parameters *parameters = &code->parameters;
    const value *names = code->local_names + first_keyword_register(parameters);
    value *targets = locals + first_keyword_register(parameters);
    int count = parameters->required_keywords + parameters->optional_keywords;
    long unused = is_nil(keywords->hash) ? keywords->count : hash_size(keywords->hash);
    value missing = VALUE_NIL;
    for (int i = 0; i < count; i++) {
        targets[i] = find_keyword(keywords, names[i]);
        if (!is_undefined(targets[i])) {
            unused--;
        } else if (i < parameters->required_keywords) {
            missing = is_nil(missing) ? array_new(1) : missing;
            array_push(missing, names[i]);
        }
    }
    if (!is_nil(missing))
        error_raise_exception(error_new(error_argument, list_keywords("missing", missing)));
    if (parameters->has_keyword_rest)
        targets[count] = unused > 0 ? other_keywords(keywords, names, count) : hash_new(0);
    else if (unused > 0)
        error_raise_exception(
            error_new(error_argument, list_keywords("unknown", hash_keys(other_keywords(keywords, names, count)))));
}

static void spread_lone_argument(struct call *call, const struct parameters *parameters)
{
    value array = try_convert_to_array(arguments_of(call)[0]);
    if (is_nil(array))
        return;
    call->count = 0;
    spread(call, array, parameters->has_rest ? LONG_MAX : (long)first_keyword_register(parameters));
}

static void bind_positionals_checked(struct call *call, const struct code *code, bool strict, bool keywords_given)
{
    const struct parameters *parameters = &code->parameters;
    int minimum = parameters->required + parameters->post;
    if (strict) {
        if (call->count < minimum || (!parameters->has_rest && call->count > minimum + parameters->optional))
            raise_arity(code, call->count, keywords_given);
    } else if (call->count == 1 && code->spreads_argument && !keywords_given) {
        spread_lone_argument(call, parameters);
    } else if (call->count > 1 && code->packs_arguments) {
        value packed = array_from_values(call->count, arguments_of(call));
        arguments_of(call)[0] = packed;
        call->count = 1;
    }
    if (call->frame->environment.header.shape < code->register_count)
        frame_resize(call->frame, code->register_count);
    bind_positionals(call, parameters);
}

static void bind_with_keywords(struct call *call, const struct code *code, bool strict)
{
    value values[call->keyword_count + 1];
    struct keywords keywords = {call->keyword_count, call->keyword_names, values, VALUE_NIL};
    call->count -= call->keyword_count;
    for (int i = 0; i < keywords.count; i++)
        values[i] = arguments_of(call)[call->count + i];
    if (call->has_keyword_hash)
        keywords.hash = arguments_of(call)[--call->count];
    bind_positionals_checked(call, code, strict, keywords.count > 0 || call->has_keyword_hash);
    bind_keywords(&keywords, code, call->frame->environment.locals);
}

static void pass_keywords_positionally(struct call *call, const struct parameters *parameters)
{
    if (parameters->rejects_keywords)
        error_raise(error_argument, "no keywords accepted");
    call_gather_keywords(call);
    if (parameters->ruby2_keywords)
        header_of(arguments_of(call)[call->count - 1])->flags |= HASH_RUBY2_KEYWORDS;
}

/* Returns the last parameter's register. */
__attribute__((noinline)) static unsigned rearrange(struct call *call, const struct code *code, bool strict)
{
    struct environment *environment = &call->frame->environment;
    const struct parameters *parameters = &code->parameters;
    if (parameters->required_keywords || parameters->optional_keywords || parameters->has_keyword_rest) {
        bind_with_keywords(call, code, strict);
    } else {
        if (call->keyword_count || call->has_keyword_hash)
            pass_keywords_positionally(call, parameters);
        bind_positionals_checked(call, code, strict, false);
    }
    unsigned last_parameter = parameters_register_count(parameters);
    if (parameters->has_block)
        environment->locals[last_parameter] = environment->block == NO_BLOCK ? VALUE_NIL : VALUE_UNDEFINED;
    return last_parameter;
}

void call_bind(struct call *call, struct code *code, bool strict)
{
    struct environment *environment = &call->frame->environment;
    environment->code = code;
    environment->header.extra = FRAME_BINDING;
    call->frame->pc = code->instructions;

    unsigned last_parameter = (unsigned)call->count;
    bool is_in_place = code->simple_arity == call->count && !call->keyword_count && !call->has_keyword_hash &&
                       (strict || call->count != 1 || !code->spreads_argument);
    if (LIKELY(is_in_place))
        frame_resize(call->frame, code->register_count);
    else
        last_parameter = rearrange(call, code, strict);
    for (unsigned i = last_parameter + 1; i < code->local_count; i++)
        environment->locals[i] = VALUE_NIL;
    environment->header.shape = code->register_count;
    environment->header.extra = call->frame_flags;
}

int call_pad(const struct code *code, value *base, int count, value block)
{
    const struct parameters *parameters = &code->parameters;
    struct frame *caller = current_frame;
    frame_push(base, code->register_count, block);
    while (count < parameters->required + parameters->optional)
        base[++count] = VALUE_UNDEFINED;
    if (parameters->has_rest)
        base[++count] = array_new(0);
    for (int i = 0; i < parameters->optional_keywords; i++)
        base[++count] = VALUE_UNDEFINED;
    if (parameters->has_keyword_rest)
        base[++count] = hash_new(0);
    if (parameters->has_block)
        base[++count] = block == NO_BLOCK ? VALUE_NIL : VALUE_UNDEFINED;
    current_frame = caller;
    return count;
}

void keywords_extract(value keywords, int count, const value *names, value *results)
{
    long unused = is_nil(keywords) ? 0 : hash_size(keywords);
    for (int i = 0; i < count; i++) {
        results[i] = is_nil(keywords) ? VALUE_UNDEFINED : hash_find(keywords, names[i]);
        unused -= !is_undefined(results[i]);
    }
    if (unused == 0)
        return;
    value others = other_keywords(&(struct keywords){.hash = keywords}, names, count);
    error_raise_exception(error_new(error_argument, list_keywords("unknown", hash_keys(others))));
}

void arguments_check_count(int argc, int minimum, int maximum)
{
    if (argc < minimum || (maximum != ANY_COUNT && argc > maximum))
        error_raise_arity(argc, minimum, maximum);
}
