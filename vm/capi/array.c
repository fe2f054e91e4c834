/* Arrays. */
#include "vm/core/array/array.h"

#include "vm/capi/internal.h"
#include "vm/capi/range.h"

enum {
    LONGEST_WITH_BARRIER = 4096
};

void rb_gc_writebarrier(value holder, value content);
void rb_gc_writebarrier_unprotect(value object);

/* Making one */

CAPI value rb_ary_new(void)
{
    return array_new(0);
}

CAPI value rb_ary_new_capa(long capacity)
{
    if (capacity < 0)
        error_raise(error_argument, "negative array size (or size too big)");
    return array_new(capacity);
}

CAPI value rb_ary_hidden_new(long capacity)
{
    value array = rb_ary_new_capa(capacity);
    array_of(array)->klass = 0;
    return array;
}

CAPI value rb_ary_new_from_values(long count, const value *values)
{
    return count > 0 && values ? array_from_values(count, values) : rb_ary_new_capa(count);
}

CAPI value rb_ary_new_from_args(long count, ...)
{
    value array = rb_ary_new_capa(count);
    va_list arguments;
    va_start(arguments, count);
    for (long i = 0; i < count; i++)
        array_push(array, va_arg(arguments, value));
    va_end(arguments);
    return array;
}

CAPI value rb_assoc_new(value first, value second)
{
    return ARRAY(first, second);
}

CAPI value rb_ary_dup(value array)
{
    return array_copy(array);
}

CAPI value rb_ary_resurrect(value array)
{
    return array_copy(array);
}

CAPI value rb_ary_subseq(value array, long start, long count)
{
    if (start < 0 || count < 0 || start > array_length(array))
        return VALUE_NIL;
    return array_slice(array, start, smaller_of(count, array_length(array) - start));
}

CAPI value rb_ary_plus(value left, value right)
{
    return BUILTIN(left, "+", right);
}

CAPI value rb_check_array_type(value object)
{
    return try_convert_to_array(object);
}

CAPI value rb_ary_to_ary(value object)
{
    value array = try_convert_to_array(object);
    return is_nil(array) ? ARRAY(object) : array;
}

CAPI value rb_Array(value object)
{
    return is_array(object) ? object : BUILTIN(main_object, "Array", object);
}

/* Reading */

CAPI value rb_ary_entry(value array, long index)
{
    return array_at(array, index < 0 ? index + array_length(array) : index);
}

CAPI value rb_ary_aref(int argc, const value *argv, value array)
{
    return capi_call_builtin(array, SYM("[]"), (struct arguments){.count = argc, .values = argv});
}

CAPI value rb_ary_includes(value array, value item)
{
    return boolean(array_includes(array, item));
}

CAPI value rb_ary_assoc(value array, value key)
{
    return BUILTIN(array, "assoc", key);
}

CAPI value rb_ary_rassoc(value array, value content)
{
    return BUILTIN(array, "rassoc", content);
}

CAPI value rb_ary_cmp(value left, value right)
{
    return BUILTIN(left, "<=>", right);
}

CAPI value rb_ary_join(value array, value separator)
{
    return array_join(array, is_nil(separator) ? separator : string_argument(separator));
}

CAPI value rb_ary_to_s(value array)
{
    return BUILTIN(array, "inspect");
}

CAPI value rb_ary_each(value array)
{
    return capi_call_builtin(array, SYM("each"), (struct arguments){.block = current_block()});
}

CAPI value rb_ary_sort(value array)
{
    return capi_call_builtin(array, SYM("sort"), (struct arguments){.block = current_block()});
}

CAPI value rb_ary_shared_with_p(value left, value right)
{
    return boolean(left != right && array_items(left) == array_items(right) &&
                   array_length(left) == array_length(right));
}

CAPI value rb_get_values_at(value object, long length, int argc, const value *argv, value (*get)(value, long))
{
    value items = array_new(argc);
    for (int i = 0; i < argc; i++) {
        long start, count;
        if (is_fixnum(argv[i]) || !is_truthy(rb_range_beg_len(argv[i], &start, &count, length, RANGE_UNCLIPPED))) {
            array_push(items, get(object, convert_to_long(argv[i])));
            continue;
        }
        for (long index = start; index < start + count; index++)
            array_push(items, index < length ? get(object, index) : VALUE_NIL);
    }
    return items;
}

/* Changing */

CAPI value rb_ary_push(value array, value item)
{
    array_push(array, item);
    return array;
}

CAPI value rb_ary_unshift(value array, value item)
{
    array_unshift(array, item);
    return array;
}

CAPI value rb_ary_cat(value array, const value *values, long count)
{
    array_append_values(array, count, values);
    return array;
}

CAPI value rb_ary_concat(value array, value other)
{
    array_append_array(array, convert_to_array(other));
    return array;
}

CAPI value rb_ary_replace(value array, value other)
{
    object_check_frozen(array);
    array_replace(array, convert_to_array(other));
    return array;
}

CAPI value rb_ary_clear(value array)
{
    array_clear(array);
    return array;
}

CAPI value rb_ary_resize(value array, long length)
{
    if (length < 0 || length > ARRAY_LONGEST)
        error_raise(error_index, "index %ld too big", length);
    array_resize(array, length);
    return array;
}

CAPI void rb_ary_store(value array, long index, value item)
{
    array_store(array, index, item);
}

CAPI value rb_ary_pop(value array)
{
    return array_pop(array);
}

CAPI value rb_ary_shift(value array)
{
    return array_shift(array);
}

CAPI value rb_ary_delete_at(value array, long index)
{
    return array_delete_at(array, index);
}

CAPI value rb_ary_delete(value array, value item)
{
    return capi_call_builtin(array, SYM("delete"), (struct arguments){1, &item, false, current_block()});
}

CAPI value rb_ary_reverse(value array)
{
    return BUILTIN(array, "reverse!");
}

/* Gives nil when there is nothing to do. */
CAPI value rb_ary_rotate(value array, long count)
{
    long length = array_length(array);
    BUILTIN(array, "rotate!", integer_from_long(count));
    return length > 1 && count % length != 0 ? array : VALUE_NIL;
}

CAPI value rb_ary_sort_bang(value array)
{
    return capi_call_builtin(array, SYM("sort!"), (struct arguments){.block = current_block()});
}

CAPI value rb_ary_freeze(value array)
{
    return object_freeze(array);
}

/* The collector frees the items. */
CAPI void rb_ary_free(value array)
{
}

/* The items in place */

CAPI void rb_ary_modify(value array)
{
    array_write_range(array, 0, 0);
}

/* RARRAY_ASET writes through the pointer, and may do so to an array that CRuby would not have shared. */
CAPI value *rb_ary_ptr_use_start(value array)
{
    return is_frozen(array) ? array_of(array)->items : array_write_range(array, 0, 0);
}

/* An extension's own barrier skips symbols, which are collected here. Nothing says which item was written, so a long
 * array does without barriers: one for the whole of it at each write would take quadratic time. */
CAPI void rb_ary_ptr_use_end(value array)
{
    if (array_length(array) > LONGEST_WITH_BARRIER)
        rb_gc_writebarrier_unprotect(array);
    else if (!is_frozen(array))
        rb_gc_writebarrier(array, VALUE_NIL);
}
