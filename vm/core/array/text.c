/* Array#join and #inspect. */
#include "vm/core/array/array.h"
#include "vm/core/array/internal.h"
#include "vm/thread/long_loop.h"

/* What an item that is not yet a String is assumed to add. */
enum {
    GUESSED_ITEM_LENGTH = 8
};

struct joining {
    value result;
    value separator;
    bool started; /* The first piece gives the result its encoding. */
};

static void join_items(struct joining *joining, value array);

static void append_piece(struct joining *joining, value string)
{
    if (!joining->started)
        string_set_encoding(joining->result, string_encoding(string));
    joining->started = true;
    string_append(joining->result, string);
}

struct nested_join {
    struct joining *joining;
    value items;
};

static value join_nested(value object, value other, void *data, bool recursive)
{
    struct nested_join *nested = data;
    if (recursive)
        error_raise(error_argument, "recursive array join");
    stack_check();
    join_items(nested->joining, nested->items);
    return VALUE_NIL;
}

static void join_object(struct joining *joining, value item)
{
    value string = is_heap(item) && !is_array(item) ? try_convert_to_string(item) : VALUE_NIL;
    value items = is_heap(item) && is_nil(string) ? try_convert_to_array(item) : VALUE_NIL;
    if (!is_nil(items))
        recursion_guard(SYM("join"), item, VALUE_UNDEFINED, join_nested, &(struct nested_join){joining, items});
    else
        append_piece(joining, is_nil(string) ? value_to_s(item) : string);
}

static void join_items(struct joining *joining, value array)
{
    for (long i = 0; i < array_length(array); i++) {
        value item = array_items(array)[i];
        if (i > 0 && !is_nil(joining->separator))
            string_append(joining->result, joining->separator);
        if (is_string(item))
            append_piece(joining, item);
        else
            join_object(joining, item);
    }
}

value array_join(value array, value separator)
{
    if (array_length(array) == 0)
        return string_new("", 0, ENCODING_US_ASCII);
    long capacity = 0;
    if (!is_nil(separator)) {
        separator = convert_to_string(separator);
        capacity = string_length(separator) * array_length(array);
    }
    for (long i = 0; i < array_length(array); i++) {
        value item = array_items(array)[i];
        capacity += is_string(item) ? string_length(item) : GUESSED_ITEM_LENGTH;
    }
    struct joining joining = {string_with_capacity(capacity, ENCODING_US_ASCII), separator, false};
    join_items(&joining, array);
    return joining.result;
}

static value array_join_method(value self, int argc, const value *argv)
{
    if (argc > 0 && !is_nil(argv[0]))
        return array_join(self, argv[0]);
    value separator = separators_current()->field;
    if (!is_nil(separator))
        warn_deprecated("$, is set to non-nil value");
    return array_join(self, separator);
}

static value inspect_items(value array, value other, void *data, bool recursive)
{
    if (recursive)
        return string_new("[...]", 5, ENCODING_US_ASCII);
    value result = string_new("[", 1, ENCODING_US_ASCII);
    array = long_loop_snapshot_items(array);
    for (long i = 0; i < array_length(array); long_loop_poll(++i)) {
        value text = value_inspect(array_items(array)[i]);
        if (i > 0)
            string_append_text(result, ", ");
        else if (encoding_is_ascii_compatible(string_encoding(text)))
            string_set_encoding(result, string_encoding(text));
        string_append(result, text);
    }
    string_append_text(result, "]");
    return result;
}

static value array_inspect(value self, int argc, const value *argv)
{
    return recursion_guard(SYM("inspect"), self, VALUE_UNDEFINED, inspect_items, NULL);
}

static const struct builtin methods[] = {
    {"join", array_join_method, 0, 1, BUILTIN_LEAF},
    {"inspect", array_inspect, 0, 0, 0},
    {"to_s", array_inspect, 0, 0, 0},
    {0},
};

void array_text_define(void)
{
    define_methods(class_array, methods);
}
