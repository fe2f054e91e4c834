/* Ractors. There is only the main one, so a key of its local storage holds the content itself. */
#include "vm/capi/thread.h"

enum {
    SHAREABLE_WHEN_FROZEN = 1 << 8, /* A flag of a foreign_type. */
};

/* struct rb_ractor_local_storage_type */
struct storage_type {
    foreign_callback mark;
    foreign_callback free;
};

struct key {
    value content; /* Undefined until it is set. For a pointer, the object that marks what it leads to. */
    void *pointer;
    const struct storage_type *type;
};

CAPI const struct storage_type rb_ractor_local_storage_type_free = {NULL, free};

static void mark_pointer(void *data)
{
    const struct key *key = data;
    if (key->pointer)
        key->type->mark(key->pointer);
}

CAPI struct key *rb_ractor_local_storage_value_newkey(void)
{
    struct key *key = memory_allocate_zeroed(1, sizeof *key);
    key->content = VALUE_UNDEFINED;
    foreign_add_root(&key->content);
    return key;
}

CAPI bool rb_ractor_local_storage_value_lookup(const struct key *key, value *content)
{
    if (is_undefined(key->content))
        return false;
    *content = key->content;
    return true;
}

CAPI value rb_ractor_local_storage_value(const struct key *key)
{
    return is_undefined(key->content) ? VALUE_NIL : key->content;
}

CAPI void rb_ractor_local_storage_value_set(struct key *key, value content)
{
    key->content = content;
}

CAPI struct key *rb_ractor_local_storage_ptr_newkey(const struct storage_type *type)
{
    struct key *key = rb_ractor_local_storage_value_newkey();
    key->type = type;
    if (type && type->mark)
        key->content = foreign_new_untyped(0, key, mark_pointer, NULL);
    return key;
}

CAPI void *rb_ractor_local_storage_ptr(const struct key *key)
{
    return key->pointer;
}

CAPI void rb_ractor_local_storage_ptr_set(struct key *key, void *pointer)
{
    key->pointer = pointer;
}

/* Sharing */

/* ractor_refuses(object): whether it wraps an extension's struct that freezing does not make safe to share. */
static value ractor_refuses(value self, int argc, const value *argv)
{
    if (has_type(argv[0], TYPE_TYPED_DATA))
        return boolean(!(((struct typed_data *)argv[0])->type->flags & SHAREABLE_WHEN_FROZEN));
    return boolean(is_foreign(argv[0]));
}

void capi_ractor_initialize(void)
{
    define_primitives((const struct builtin[]){{"ractor_refuses", ractor_refuses, 1, 1, 0}, {0}});
}

/* The standard streams */

CAPI value rb_ractor_stdin(void)
{
    return global_get(SYM("$stdin"));
}

CAPI void rb_ractor_stdin_set(value stream)
{
    global_set(SYM("$stdin"), stream);
}

CAPI value rb_ractor_stdout(void)
{
    return global_get(SYM("$stdout"));
}

CAPI void rb_ractor_stdout_set(value stream)
{
    global_set(SYM("$stdout"), stream);
}

CAPI value rb_ractor_stderr(void)
{
    return global_get(SYM("$stderr"));
}

CAPI void rb_ractor_stderr_set(value stream)
{
    global_set(SYM("$stderr"), stream);
}
