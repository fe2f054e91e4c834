/* What an extension built for CRuby 4.0 has compiled into it, written out so that the tests need no CRuby. The layouts
 * are not taken from the VM's headers, since they are what is being tested. tests/cruby/extensions.rb checks them
 * against CRuby's own. */
#ifndef PRONG_TESTS_RUBY_CAPI_SUPPORT_ABI_H
#define PRONG_TESTS_RUBY_CAPI_SUPPORT_ABI_H

#include <stddef.h>
#include <stdint.h>

enum {
    ABI_FALSE = 0,
    ABI_NIL = 4,
    ABI_TRUE = 0x14,
    ABI_TYPE_MASK = 0x1f,
    ABI_TYPED_DATA = 1 << 6,
    ABI_FROZEN = 1 << 11,
    ABI_STRING_HAS_POINTER = 1 << 13,
    ABI_ARRAY_IS_EMBEDDED = 1 << 13,
    ABI_CODE_RANGE_SHIFT = 20,
    ABI_ENCODING_SHIFT = 22,
    ABI_TYPE_HAS_BARRIER = 1 << 5,
};

struct abi_basic {
    uintptr_t flags;
    uintptr_t klass;
};

struct abi_string {
    struct abi_basic basic;
    long length;
    char *bytes;
};

struct abi_array {
    struct abi_basic basic;
    long length;
    long capacity;
    uintptr_t *items;
};

struct abi_data_type {
    const char *name;
    void (*mark)(void *data);
    void (*free)(void *data);
    size_t (*size)(const void *data);
    void (*compact)(void *data);
    void *reserved;
    const struct abi_data_type *parent;
    void *data;
    uintptr_t flags;
};

struct abi_typed_data {
    struct abi_basic basic;
    uintptr_t fields;
    const struct abi_data_type *type;
    void *data;
};

#ifndef RUBY_H
typedef uintptr_t VALUE;
typedef uintptr_t ID;

#define INT2FIX(number) ((VALUE)(long)(number) << 1 | 1)
#define FIX2LONG(number) ((long)(number) >> 1)
#define RSTRING_LEN(string) (((struct abi_string *)(string))->length)
#define DATA_PTR(object) (((struct abi_typed_data *)(object))->data)

static inline char *RSTRING_PTR(VALUE string)
{
    struct abi_string *fields = (struct abi_string *)string;
    return fields->basic.flags & ABI_STRING_HAS_POINTER ? fields->bytes : (char *)&fields->bytes;
}

static inline VALUE *abi_array_items(VALUE array)
{
    struct abi_array *fields = (struct abi_array *)array;
    return fields->basic.flags & ABI_ARRAY_IS_EMBEDDED ? (VALUE *)&fields->length : fields->items;
}

/* The functions that every test extension needs. Each declares the rest for itself. */
extern VALUE rb_cObject;
VALUE rb_define_module(const char *name);
VALUE rb_define_class_under(VALUE outer, const char *name, VALUE superclass);
void rb_define_method(VALUE module, const char *name, VALUE (*function)(), int arity);
void rb_define_module_function(VALUE module, const char *name, VALUE (*function)(), int arity);
ID rb_intern(const char *name);
VALUE rb_funcallv(VALUE receiver, ID name, int argc, const VALUE *argv);
#endif

#endif
