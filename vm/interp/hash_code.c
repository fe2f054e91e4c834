/* Hash codes. Only the low 63 bits of one count, so that it survives the trip through a `hash` method's fixnum. */
#include "vm/interp/hash_code.h"

#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/hash.h"
#include "vm/data/number.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/interp/error.h"

/* Arrays of plain data nested this deep are hashed without a guard against cycles. */
enum {
    UNGUARDED_DEPTH = 3
};

static inline uint64_t significant(uint64_t code)
{
    return (uint64_t)fixnum_value(hash_code_to_integer(code));
}

static uint64_t code_by_method(value key)
{
    const struct method *method = method_find(dispatch_class_of(key), SYM("hash"));
    if (method && method->builtin && (value)method->owner == module_kernel)
        return object_identity_hash(key);
    if (method && method->builtin && (value)method->owner == class_string)
        return string_hash(key);
    value code = convert_to_integer(CALL(key, "hash"));
    return is_fixnum(code) ? (uint64_t)fixnum_value(code) : bignum_hash(code);
}

static uint64_t full_code(value key)
{
    if (!is_heap(key))
        return keyed_hash_word(key);
    switch (header_of(key)->shape) {
    case SHAPE_STRING:
        return string_hash(key);
    case SHAPE_ARRAY:
        return hash_code_of_array(key);
    case SHAPE_INTEGER:
        return bignum_hash(key);
    case SHAPE_FLOAT:
        if (float_value(key) == 0)
            return keyed_hash_word(float_new(0));
        return keyed_hash_bytes(&((struct boxed_float *)key)->number, sizeof(double));
    default:
        return code_by_method(key);
    }
}

uint64_t hash_code_of(value key)
{
    return significant(full_code(key));
}

struct container_hashing {
    value container;
    uint64_t (*compute)(value container);
};

static value compute_unless_cyclic(value container, value other, void *data, bool recursive)
{
    const struct container_hashing *hashing = data;
    if (recursive)
        error_throw(SYM("cycle in hash"), hash_code_to_integer(0));
    stack_check();
    return hash_code_to_integer(hashing->compute(container));
}

static value guard_container(void *data)
{
    const struct container_hashing *hashing = data;
    return recursion_guard(SYM("hash"), hashing->container, VALUE_UNDEFINED, compute_unless_cyclic, data);
}

/* A cycle abandons the outermost container, because `a = [a]` and `[a]` are eql? and so need the same code. */
static value enter_container(value marker, value other, void *data, bool nested)
{
    return nested ? guard_container(data) : error_catch(SYM("cycle in hash"), guard_container, data);
}

uint64_t hash_code_of_container(value container, uint64_t (*compute)(value container))
{
    struct container_hashing hashing = {container, compute};
    value code = recursion_guard(SYM("cycle in hash"), class_hash, VALUE_UNDEFINED, enter_container, &hashing);
    return (uint64_t)fixnum_value(code);
}

static uint64_t combine_items(value array)
{
    uint64_t code = (uint64_t)array_length(array);
    for (long i = 0; i < array_length(array); i++)
        code = keyed_hash_combine(code, hash_code_of(array_items(array)[i]));
    return code;
}

static bool is_plain_data(value array, int depth)
{
    for (long i = 0; i < array_length(array); i++) {
        value item = array_items(array)[i];
        if (!is_heap(item) || header_of(item)->shape == SHAPE_STRING ||
            (is_module(item) && method_is_builtin(item, SYM("hash"))))
            continue;
        if (header_of(item)->shape != SHAPE_ARRAY || depth == 0 || !is_plain_data(item, depth - 1))
            return false;
    }
    return true;
}

uint64_t hash_code_of_array(value array)
{
    return is_plain_data(array, UNGUARDED_DEPTH) ? combine_items(array) : hash_code_of_container(array, combine_items);
}
