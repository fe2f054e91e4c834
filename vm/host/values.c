/* A host's numbers, strings and arrays. */
#include "vm/host/internal.h"

void vm_keep(value *places, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gc_add_root(&places[i]);
}

value vm_nil(void)
{
    return VALUE_NIL;
}

bool vm_is_nil(value object)
{
    return is_nil(object);
}

value vm_boolean(bool truth)
{
    return boolean(truth);
}

value vm_integer(long number)
{
    return integer_from_long(number);
}

bool vm_read_integer(value object, long *number)
{
    *number = is_fixnum(object) ? fixnum_value(object) : 0;
    return is_fixnum(object);
}

int vm_to_int(value object)
{
    return convert_to_int(object);
}

value vm_text(const char *text)
{
    return string_from_text(text);
}

value vm_binary(const char *bytes, size_t length)
{
    return string_new(bytes, (long)length, ENCODING_BINARY);
}

value vm_interned(const char *bytes, size_t length)
{
    return string_intern(bytes, (long)length, ENCODING_UTF_8);
}

value vm_symbol(const char *text)
{
    return symbol_intern(text);
}

struct vm_bytes vm_string_bytes(value object)
{
    return host_bytes(object);
}

void vm_string_append(value string, const char *bytes, size_t length)
{
    string_append_bytes(string, bytes, (long)length);
}

value vm_to_string(value object)
{
    return convert_to_string(object);
}

value vm_to_s(value object)
{
    return is_string(object) ? object : value_to_s(object);
}

const char *vm_to_text(value string)
{
    return string_to_text(string);
}

char *vm_scratch(size_t size)
{
    return scratch_bytes(size);
}

value vm_array_new(void)
{
    return array_new(0);
}

void vm_array_push(value array, value item)
{
    array_push(array, item);
}

long vm_array_length(value object)
{
    return is_array(object) ? array_length(object) : -1;
}

value vm_array_at(value array, long index)
{
    return array_at(array, index);
}

bool vm_is_plain_array(value object)
{
    return shape_of(object) == SHAPE_ARRAY;
}

long vm_array_unpack(value object, value *items, long count)
{
    value array = is_array(object) ? object : try_convert_to_array(object);
    if (is_nil(array))
        return -1;
    long copied = 0;
    for (; copied < count && copied < array_length(array); copied++)
        items[copied] = array_at(array, copied);
    return copied;
}

long vm_array_measure_strings(value array, uint64_t *length)
{
    *length = 0;
    for (long i = 0; i < array_length(array); i++) {
        value item = array_at(array, i);
        if (is_string(item))
            *length += (uint64_t)string_length(item);
        else if (!is_nil(item))
            return i;
    }
    return -1;
}

value vm_array_snapshot_strings(value array)
{
    value copies = array_new(array_length(array));
    for (long i = 0; i < array_length(array); i++) {
        if (is_string(array_at(array, i)))
            array_push(copies, string_frozen(array_at(array, i)));
    }
    return copies;
}
