/* An extension that keeps values in each of the ways that real ones do. */
#include <stdlib.h>
#include <time.h>

#include "support/abi.h"

void rb_define_alloc_func(VALUE klass, VALUE (*allocator)(VALUE klass));
VALUE rb_data_typed_object_zalloc(VALUE klass, size_t size, const struct abi_data_type *type);
VALUE rb_data_object_zalloc(VALUE klass, size_t size, void (*mark)(void *data), void (*free)(void *data));
void *rb_check_typeddata(VALUE object, const struct abi_data_type *type);
void rb_gc_mark(VALUE object);
void rb_gc_writebarrier(VALUE holder, VALUE content);
void rb_gc_writebarrier_unprotect(VALUE object);
void rb_gc_register_address(VALUE *address);

enum {
    CLAIMED_SIZE = 12345
};

struct box {
    VALUE content;
    VALUE unmarked;    /* Something else keeps it alive. */
    const char *bytes; /* Of a String that something else keeps alive. */
};

static long freed_count;
static VALUE registered;

static void mark(void *box)
{
    rb_gc_mark(((struct box *)box)->content);
}

static void release(void *box)
{
    freed_count++;
    free(box);
}

static size_t size(const void *box)
{
    return CLAIMED_SIZE;
}

static const struct abi_data_type plain_type = {.name = "box", .mark = mark, .free = release, .size = size};
static const struct abi_data_type barrier_type = {
    .name = "box with a barrier", .mark = mark, .free = release, .parent = &plain_type, .flags = ABI_TYPE_HAS_BARRIER};

static VALUE allocate_plain(VALUE klass)
{
    return rb_data_typed_object_zalloc(klass, sizeof(struct box), &plain_type);
}

static VALUE allocate_with_barrier(VALUE klass)
{
    return rb_data_typed_object_zalloc(klass, sizeof(struct box), &barrier_type);
}

static VALUE allocate_untyped(VALUE klass)
{
    return rb_data_object_zalloc(klass, sizeof(struct box), mark, release);
}

static struct box *box_of(VALUE self)
{
    return DATA_PTR(self);
}

static VALUE get(VALUE self)
{
    return box_of(self)->content;
}

static VALUE put(VALUE self, VALUE content)
{
    return box_of(self)->content = content;
}

/* As RB_OBJ_WRITE does it: a symbol is taken for an immediate. */
static VALUE put_with_barrier(VALUE self, VALUE content)
{
    put(self, content);
    if (content && content % sizeof(VALUE) == 0)
        rb_gc_writebarrier(self, content);
    return content;
}

static VALUE remember(VALUE self, VALUE object, VALUE string)
{
    box_of(self)->unmarked = object;
    box_of(self)->bytes = RSTRING_PTR(string);
    return self;
}

static VALUE remembered_object(VALUE self)
{
    return box_of(self)->unmarked;
}

static VALUE remembers_bytes_of(VALUE self, VALUE string)
{
    return box_of(self)->bytes == RSTRING_PTR(string) ? ABI_TRUE : ABI_FALSE;
}

static VALUE unwrap(VALUE self, VALUE object)
{
    return ((struct box *)rb_check_typeddata(object, &plain_type))->content;
}

static VALUE freed(VALUE self)
{
    return INT2FIX(freed_count);
}

static VALUE swap_registered(VALUE self, VALUE object)
{
    VALUE before = registered;
    registered = object;
    return before;
}

/* As RARRAY_PTR allows: the items are written at any later time, with no barrier. */
static VALUE unprotect(VALUE self, VALUE array)
{
    rb_gc_writebarrier_unprotect(array);
    return array;
}

static VALUE poke(VALUE self, VALUE array, VALUE index, VALUE item)
{
    return abi_array_items(array)[FIX2LONG(index)] = item;
}

static VALUE type_number(VALUE self, VALUE object)
{
    return INT2FIX(((struct abi_basic *)object)->flags & ABI_TYPE_MASK);
}

static VALUE class_word(VALUE self, VALUE object)
{
    return ((struct abi_basic *)object)->klass;
}

static VALUE is_terminated(VALUE self, VALUE string)
{
    return RSTRING_PTR(string)[RSTRING_LEN(string)] == '\0' ? ABI_TRUE : ABI_FALSE;
}

static VALUE subtract(VALUE self, VALUE first, VALUE second, VALUE third)
{
    return INT2FIX(FIX2LONG(first) - FIX2LONG(second) - FIX2LONG(third));
}

static VALUE seventh(VALUE self, VALUE a, VALUE b, VALUE c, VALUE d, VALUE e, VALUE f, VALUE g)
{
    return g;
}

static VALUE last(int argc, VALUE *argv, VALUE self)
{
    return argc > 0 ? argv[argc - 1] : self;
}

static VALUE listed(VALUE self, VALUE arguments)
{
    return arguments;
}

static VALUE send_to(VALUE self, VALUE receiver)
{
    return rb_funcallv(receiver, rb_intern("call"), 0, NULL);
}

/* Keeps the GVL for that many milliseconds. */
static VALUE hog(VALUE self, VALUE milliseconds)
{
    const long nanoseconds_each = 1000000;
    struct timespec left = {.tv_nsec = FIX2LONG(milliseconds) * nanoseconds_each};
    while (nanosleep(&left, &left) != 0)
        continue;
    return self;
}

static VALUE crash(VALUE self)
{
    abort();
}

static void define_box(VALUE module, const char *name, VALUE (*allocator)(VALUE), VALUE (*writer)(VALUE, VALUE))
{
    VALUE klass = rb_define_class_under(module, name, rb_cObject);
    rb_define_alloc_func(klass, allocator);
    rb_define_method(klass, "get", get, 0);
    rb_define_method(klass, "put", writer, 1);
    rb_define_method(klass, "remember", remember, 2);
    rb_define_method(klass, "remembered_object", remembered_object, 0);
    rb_define_method(klass, "remembers_bytes_of?", remembers_bytes_of, 1);
}

void Init_boxes(void)
{
    VALUE module = rb_define_module("Boxes");
    define_box(module, "Plain", allocate_plain, put);
    define_box(module, "WithBarrier", allocate_with_barrier, put_with_barrier);
    define_box(module, "Untyped", allocate_untyped, put);
    rb_gc_register_address(&registered);
    rb_define_module_function(module, "unwrap", unwrap, 1);
    rb_define_module_function(module, "freed", freed, 0);
    rb_define_module_function(module, "swap_registered", swap_registered, 1);
    rb_define_module_function(module, "unprotect", unprotect, 1);
    rb_define_module_function(module, "poke", poke, 3);
    rb_define_module_function(module, "type_number", type_number, 1);
    rb_define_module_function(module, "class_word", class_word, 1);
    rb_define_module_function(module, "terminated?", is_terminated, 1);
    rb_define_module_function(module, "subtract", subtract, 3);
    rb_define_module_function(module, "seventh", seventh, 7);
    rb_define_module_function(module, "last", last, -1);
    rb_define_module_function(module, "listed", listed, -2);
    rb_define_module_function(module, "send_to", send_to, 1);
    rb_define_module_function(module, "hog", hog, 1);
    rb_define_module_function(module, "crash", crash, 0);
}
