/* MemoryView: one extension lends the memory of its objects to another, with a description of the items in it. */
#include "vm/capi/internal.h"

/* rb_memory_view_item_component_t */
struct component {
    char format; /* A directive of Array#pack. */
    bool has_native_size;
    bool is_little_endian;
    size_t offset;
    size_t size;
    size_t repeat;
};

/* rb_memory_view_t */
struct view {
    value object;
    void *data;
    ssize_t byte_size;
    bool is_read_only;
    const char *format; /* NULL for plain bytes. */
    ssize_t item_size;
    struct component *components;
    size_t component_count;
    ssize_t dimensions;
    const ssize_t *shape;
    const ssize_t *strides;
    const ssize_t *sub_offsets;
    void *private_data;
    const struct lender *lender;
};

/* rb_memory_view_entry_t */
struct lender {
    bool (*get)(value object, struct view *view, int flags);
    bool (*release)(value object, struct view *view);
    bool (*is_available)(value object);
};

/* Lending */

static const struct lender *own_lender(value klass)
{
    value address = field_get(klass, SYM("memory_view"));
    return is_nil(address) ? NULL : (const struct lender *)fixnum_value(address);
}

CAPI bool rb_memory_view_register(value klass, const struct lender *lender)
{
    capi_check_type(klass, TYPE_CLASS);
    if (own_lender(klass)) {
        warn_always("Duplicated registration of memory view to %V", klass);
        return false;
    }
    field_set(klass, SYM("memory_view"), fixnum((long)lender));
    return true;
}

static const struct lender *available_lender(value object)
{
    for (const struct module *klass = dispatch_class_of(object); klass; klass = klass->superclass) {
        const struct lender *lender = own_lender((value)klass);
        if (lender)
            return lender->is_available(object) ? lender : NULL;
    }
    return NULL;
}

CAPI bool rb_memory_view_available_p(value object)
{
    return available_lender(object) != NULL;
}

/* An object stays alive for as long as any view of it is out. */
static void count_loan(value object, long change)
{
    static value loans;
    if (!loans)
        loans = capi_keep(hash_new_by_identity());
    value before = hash_find(loans, object);
    long count = change + (is_undefined(before) ? 0 : fixnum_value(before));
    if (count > 0)
        hash_set(loans, object, fixnum(count));
    else
        hash_delete(loans, object);
}

CAPI bool rb_memory_view_get(value object, struct view *view, int flags)
{
    const struct lender *lender = available_lender(object);
    if (!lender || !lender->get(object, view, flags))
        return false;
    view->lender = lender;
    count_loan(view->object, 1);
    return true;
}

CAPI bool rb_memory_view_release(struct view *view)
{
    if (!view->lender || !view->lender->release(view->object, view))
        return false;
    count_loan(view->object, -1);
    view->object = VALUE_NIL;
    free(view->components);
    view->components = NULL;
    return true;
}

CAPI bool rb_memory_view_init_as_byte_array(struct view *view, value object, void *data, ssize_t size, bool read_only)
{
    *view = (struct view){
        .object = object, .data = data, .byte_size = size, .is_read_only = read_only, .item_size = 1, .dimensions = 1};
    return true;
}

/* Layout */

static bool is_contiguous(const struct view *view, bool is_row_major)
{
    ssize_t stride = view->item_size;
    for (ssize_t i = 0; view->strides && i < view->dimensions; i++) {
        ssize_t dimension = is_row_major ? view->dimensions - 1 - i : i;
        if (view->strides[dimension] != stride)
            return false;
        stride *= view->shape[dimension];
    }
    return true;
}

CAPI bool rb_memory_view_is_row_major_contiguous(const struct view *view)
{
    return is_contiguous(view, true);
}

CAPI bool rb_memory_view_is_column_major_contiguous(const struct view *view)
{
    return is_contiguous(view, false);
}

CAPI void rb_memory_view_fill_contiguous_strides(ssize_t dimensions, ssize_t item_size, const ssize_t *shape,
                                                 bool is_row_major, ssize_t *strides)
{
    for (ssize_t i = 0; i < dimensions; i++) {
        ssize_t dimension = is_row_major ? dimensions - 1 - i : i;
        strides[dimension] = item_size;
        item_size *= shape[dimension];
    }
}

CAPI void *rb_memory_view_get_item_pointer(struct view *view, const ssize_t *indexes)
{
    char *item = view->data;
    if (view->dimensions == 1)
        return item + indexes[0] * (view->strides ? view->strides[0] : view->item_size);
    if (!view->strides) {
        ssize_t index = 0;
        for (ssize_t i = 0; i < view->dimensions; i++)
            index = index * view->shape[i] + indexes[i];
        return item + index * view->item_size;
    }
    for (ssize_t i = 0; i < view->dimensions; i++)
        item += indexes[i] * view->strides[i] + (view->sub_offsets ? view->sub_offsets[i] : 0);
    return item;
}

/* Formats */

static bool takes_modifiers(char format)
{
    return strchr("sSiIlLqQjJ", format);
}

/* 0 for a directive that a view may not use. */
static size_t size_of(char format, bool has_native_size)
{
    if (strchr("lL", format) && has_native_size)
        return sizeof(long);
    if (strchr("xcC", format))
        return 1;
    return strchr("sSnv", format) ? 2 : strchr("iIlLNVfeg", format) ? 4 : strchr("qQjJdEG", format) ? 8 : 0;
}

/* Reads one directive, and returns what follows it; NULL if it is wrong. */
static const char *parse_component(const char *text, struct component *component)
{
    char format = *text++;
    *component = (struct component){.format = format, .is_little_endian = !strchr("nNgG", format), .repeat = 1};
    for (; *text && strchr("_!<>", *text); text++) {
        if (!takes_modifiers(format))
            return NULL;
        if (*text == '<' || *text == '>')
            component->is_little_endian = *text == '<';
        else
            component->has_native_size = true;
    }
    if (is_ascii_digit(*text))
        component->repeat = strtoul(text, (char **)&text, 10);
    component->size = size_of(format, component->has_native_size);
    return component->size && component->repeat <= INT_MAX ? text : NULL;
}

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* Returns an item's size, or -1. A leading "|" asks for the padding of a C struct. */
CAPI ssize_t rb_memory_view_parse_item_format(const char *format, struct component **components, size_t *count,
                                              const char **error)
{
    if (!format)
        return 1;
    bool is_aligned = *format == '|';
    struct component *parsed = memory_allocate_zeroed(strlen(format) + 1, sizeof *parsed);
    size_t used = 0;
    size_t size = 0;
    size_t widest = 1;
    for (const char *text = format + is_aligned; *(text += strspn(text, " \t\n\v\f\r"));) {
        struct component *component = &parsed[used];
        const char *rest = parse_component(text, component);
        if (!rest) {
            if (error)
                *error = text;
            free(parsed);
            return -1;
        }
        size_t alignment = is_aligned ? component->size : 1;
        widest = alignment > widest ? alignment : widest;
        component->offset = round_up(size, alignment);
        size = component->offset + component->size * component->repeat;
        used += component->format != 'x';
        text = rest;
    }
    if (components && count) {
        *components = parsed;
        *count = used;
    } else {
        free(parsed);
    }
    return (ssize_t)round_up(size, widest);
}

CAPI ssize_t rb_memory_view_item_size_from_format(const char *format, const char **error)
{
    return rb_memory_view_parse_item_format(format, NULL, NULL, error);
}

CAPI value rb_memory_view_extract_item_members(const char *item, const struct component *components, size_t count)
{
    if (!item || !components || count == 0)
        return VALUE_NIL;
    value members = array_new(0);
    for (const struct component *part = components; part < components + count; part++) {
        const char *order = !takes_modifiers(part->format) ? "" : part->is_little_endian ? "<" : ">";
        value directive = message_format("%c%s%s*", part->format, part->has_native_size ? "!" : "", order);
        value bytes = string_new(item + part->offset, (long)(part->size * part->repeat), ENCODING_BINARY);
        array_append_array(members, BUILTIN(bytes, "unpack", directive));
    }
    return members;
}

CAPI void rb_memory_view_prepare_item_desc(struct view *view)
{
    const char *error;
    if (!view->components &&
        rb_memory_view_parse_item_format(view->format, &view->components, &view->component_count, &error) < 0)
        error_raise(error_runtime, "Unable to parse item format at %ld in \"%s\"", error - view->format, view->format);
}

CAPI value rb_memory_view_get_item(struct view *view, const ssize_t *indexes)
{
    const char *item = rb_memory_view_get_item_pointer(view, indexes);
    if (!view->format)
        return fixnum((unsigned char)*item);
    rb_memory_view_prepare_item_desc(view);
    return rb_memory_view_extract_item_members(item, view->components, view->component_count);
}
