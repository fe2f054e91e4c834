/* The functions of the `support` instruction. */
#include "vm/interp/support.h"

#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/hash.h"
#include "vm/data/message.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/interp/error.h"

static value copy_hash(value self, int argc, const value *argv)
{
    return hash_copy(argv[0]);
}

static value intern(value self, int argc, const value *argv)
{
    return convert_to_symbol(argv[0]);
}

static value named_group(value self, int argc, const value *argv)
{
    return is_nil(argv[0]) ? VALUE_NIL : match_group(argv[0], match_group_number(argv[0], argv[1]));
}

static value at_exit(value self, int argc, const value *argv)
{
    at_exit_register(argv[0]);
    return VALUE_NIL;
}

static value for_values(value self, int argc, const value *argv)
{
    return array_length(argv[0]) == 1 ? array_at(argv[0], 0) : argv[0];
}

static value check_deconstruct(value self, int argc, const value *argv)
{
    if (!is_array(argv[0]))
        error_raise(error_type, "deconstruct must return Array");
    return argv[0];
}

static value check_keys(value self, int argc, const value *argv)
{
    if (!is_hash(argv[0]))
        error_raise(error_type, "deconstruct_keys must return Hash");
    return argv[0];
}

static value array_between(value self, int argc, const value *argv)
{
    long start = fixnum_value(argv[1]);
    long count = array_length(argv[0]) - start - fixnum_value(argv[2]);
    /* An earlier part of the pattern may have shortened the array. */
    return count > 0 ? array_slice(argv[0], start, count) : array_new(0);
}

static value describe_mismatch(enum mismatch kind, value first, value second)
{
    switch (kind) {
    case MISMATCH_VALUE:
        return message_format("%I === %I does not return true", first, second);
    case MISMATCH_LENGTH:
    case MISMATCH_MINIMUM_LENGTH:
        return message_format("%I length mismatch (given %ld, expected %I%s)", first, array_length(first), second,
                              kind == MISMATCH_LENGTH ? "" : "+");
    case MISMATCH_DECONSTRUCT:
        return message_format("%I does not respond to #deconstruct", first);
    case MISMATCH_DECONSTRUCT_KEYS:
        return message_format("%I does not respond to #deconstruct_keys", first);
    case MISMATCH_FIND:
        return message_format("%I does not match to find pattern", first);
    case MISMATCH_KEY:
        return message_format("key not found: %I", second);
    case MISMATCH_NOT_EMPTY:
        return message_format("%I is not empty", first);
    case MISMATCH_REST_NOT_EMPTY:
        return message_format("rest of %I is not empty", first);
    case MISMATCH_GUARD:
        break;
    }
    return message_format("guard clause does not return true");
}

static value raise_no_match(value self, int argc, const value *argv)
{
    value subject = argv[0];
    value reason = argv[1];
    if (is_nil(reason))
        error_raise(error_no_matching_pattern, "%I", subject);
    enum mismatch kind = fixnum_value(array_at(reason, 0));
    value detail = describe_mismatch(kind, array_at(reason, 1), array_at(reason, 2));
    if (kind != MISMATCH_KEY)
        error_raise(error_no_matching_pattern, "%I: %V", subject, detail);
    value exception = error_new(error_no_matching_pattern_key, message_format("%I: %V", subject, detail));
    field_set(exception, SYM("matchee"), array_at(reason, 1));
    field_set(exception, SYM("key"), array_at(reason, 2));
    error_raise_exception(exception);
}

static value ractor_class(void)
{
    return constant_get(class_object, SYM("Ractor"), CONSTANT_OWN);
}

static value share(value self, int argc, const value *argv)
{
    value options = hash_new(1);
    hash_set(options, SYM("copy"), argv[1]);
    return call_method(ractor_class(), SYM("make_shareable"),
                       (struct arguments){.count = 2, .values = (value[]){argv[0], options}, .keywords = true});
}

/* A splat or a repeated key moves the items, and then none of them counts as a literal. */
static void freeze_literals(value object, value parts)
{
    if (is_nil(parts))
        return;
    stack_check();
    object_freeze(object);
    value items = is_hash(object) ? CALL(object, "flatten") : object;
    if (is_range(object))
        items = ARRAY(range_of(object)->begin, range_of(object)->end);
    for (long i = 0; is_array(items) && array_length(items) == array_length(parts) && i < array_length(parts); i++)
        freeze_literals(array_at(items, i), array_at(parts, i));
}

static value share_literal(value self, int argc, const value *argv)
{
    freeze_literals(argv[0], argv[1]);
    if (!is_truthy(CALL(ractor_class(), "shareable?", argv[0])))
        error_raise(constant_get(ractor_class(), SYM("IsolationError"), CONSTANT_OWN),
                    "cannot assign unshareable object to %V", argv[2]);
    return argv[0];
}

const native_function support_functions[] = {
    [SUPPORT_COPY_HASH] = copy_hash,           [SUPPORT_INTERN] = intern,
    [SUPPORT_NAMED_GROUP] = named_group,       [SUPPORT_AT_EXIT] = at_exit,
    [SUPPORT_FOR_VALUES] = for_values,         [SUPPORT_CHECK_DECONSTRUCT] = check_deconstruct,
    [SUPPORT_CHECK_KEYS] = check_keys,         [SUPPORT_ARRAY_BETWEEN] = array_between,
    [SUPPORT_RAISE_NO_MATCH] = raise_no_match, [SUPPORT_SHARE] = share,
    [SUPPORT_SHARE_LITERAL] = share_literal,
};
