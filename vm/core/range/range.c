/* The class Range: initialising one, its identity and its text. */
#include "vm/core/range/range.h"

#include "vm/core/range/internal.h"
#include "vm/core/runtime.h"

static value fill(value self, value begin, value end, bool exclusive)
{
    object_check_frozen(self);
    if (!is_nil(range_of(self)->exclusive))
        error_raise_name(error_name, self, SYM("initialize"), "'initialize' called twice");
    STORE(self, range_of(self)->begin, begin);
    STORE(self, range_of(self)->end, end);
    range_of(self)->exclusive = boolean(exclusive);
    return self;
}

static value range_initialize_method(value self, int argc, const value *argv)
{
    range_check_ends(argv[0], argv[1]);
    fill(self, argv[0], argv[1], argc > 2 && is_truthy(argv[2]));
    return class_of(self) == class_range ? object_freeze(self) : self;
}

static value range_initialize_copy(value self, int argc, const value *argv)
{
    if (!is_range(argv[0]))
        error_raise(error_type, "initialize_copy should take same class object");
    return fill(self, range_begin(argv[0]), range_end(argv[0]), range_is_exclusive(argv[0]));
}

static value range_begin_method(value self, int argc, const value *argv)
{
    return range_begin(self);
}

static value range_end_method(value self, int argc, const value *argv)
{
    return range_end(self);
}

static value range_excludes_end(value self, int argc, const value *argv)
{
    return boolean(range_is_exclusive(self));
}

static value ends_match(value self, value other, void *data, bool recursive)
{
    bool (*same)(value, value) = *(bool *)data ? values_eql : values_equal;
    return boolean(recursive ||
                   (same(range_begin(self), range_begin(other)) && same(range_end(self), range_end(other))));
}

static value compare_ranges(value self, value other, bool strictly)
{
    if (self == other)
        return VALUE_TRUE;
    if (!is_range(other) || range_is_exclusive(self) != range_is_exclusive(other))
        return VALUE_FALSE;
    if (!is_heap(range_begin(self)) && !is_heap(range_end(self)))
        return ends_match(self, other, &strictly, false);
    return recursion_guard(strictly ? SYM("eql?") : SYM("=="), self, other, ends_match, &strictly);
}

static value range_equal(value self, int argc, const value *argv)
{
    return compare_ranges(self, argv[0], false);
}

static value range_eql(value self, int argc, const value *argv)
{
    return compare_ranges(self, argv[0], true);
}

static value range_hash(value self, int argc, const value *argv)
{
    uint64_t begin = hash_code_of(range_begin(self)) + range_is_exclusive(self);
    return hash_code_to_integer(keyed_hash_combine(begin, hash_code_of(range_end(self))));
}

static value join_ends(value self, value begin, value end)
{
    value text = string_copy(begin);
    string_append(text, string_new("...", range_is_exclusive(self) ? 3 : 2, ENCODING_US_ASCII));
    string_append(text, end);
    return text;
}

static value range_to_s(value self, int argc, const value *argv)
{
    value begin = value_to_s(range_begin(self));
    return join_ends(self, begin, value_to_s(range_end(self)));
}

static value inspect_ends(value self, value unused, void *data, bool recursive)
{
    if (recursive)
        return string_from_text(range_is_exclusive(self) ? "(... ... ...)" : "(... .. ...)");
    value (*show_begin)(value) = is_nil(range_begin(self)) && !is_nil(range_end(self)) ? value_to_s : value_inspect;
    value (*show_end)(value) = is_nil(range_end(self)) && !is_nil(range_begin(self)) ? value_to_s : value_inspect;
    value begin = show_begin(range_begin(self));
    return join_ends(self, begin, show_end(range_end(self)));
}

static value range_inspect(value self, int argc, const value *argv)
{
    return recursion_guard(SYM("inspect"), self, VALUE_UNDEFINED, inspect_ends, NULL);
}

static const struct builtin methods[] = {
    {"initialize", range_initialize_method, 2, 3, BUILTIN_PRIVATE},
    {"initialize_copy", range_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"begin", range_begin_method, 0, 0, BUILTIN_LEAF},
    {"end", range_end_method, 0, 0, BUILTIN_LEAF},
    {"exclude_end?", range_excludes_end, 0, 0, BUILTIN_LEAF},
    {"==", range_equal, 1, 1, 0},
    {"eql?", range_eql, 1, 1, 0},
    {"hash", range_hash, 0, 0, 0},
    {"to_s", range_to_s, 0, 0, 0},
    {"inspect", range_inspect, 0, 0, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"range_begin", range_begin_method, 0, 0, BUILTIN_LEAF},
    {"range_end", range_end_method, 0, 0, BUILTIN_LEAF},
    {"range_is_exclusive", range_excludes_end, 0, 0, BUILTIN_LEAF},
    {0},
};

void range_initialize(void)
{
    class_set_allocator(class_range, range_allocate);
    module_include(class_range, module_enumerable);
    define_methods(class_range, methods);
    define_primitives(primitives);
    range_bounds_initialize();
    range_iteration_initialize();
    range_search_initialize();
    range_step_initialize();
}
