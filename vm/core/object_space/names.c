/* What the reports on the heap call types and modules. */
#include "vm/core/object_space/internal.h"
#include "vm/data/foreign.h"
#include "vm/data/string.h"
#include "vm/interp/frame.h"

#define NAME_DUMP_TYPE(name) #name,
static const char *const dump_type_names[] = {DUMP_TYPES(NAME_DUMP_TYPE)};

const char *dump_type_name(enum dump_type type)
{
    return dump_type_names[type];
}

enum dump_type dump_type_of(const void *cell)
{
    static const enum dump_type types[UINT8_MAX + 1] = {
        [TYPE_OBJECT] = DUMP_OBJECT,     [TYPE_CLASS] = DUMP_CLASS,        [TYPE_MODULE] = DUMP_MODULE,
        [TYPE_FLOAT] = DUMP_FLOAT,       [TYPE_STRING] = DUMP_STRING,      [TYPE_REGEXP] = DUMP_REGEXP,
        [TYPE_ARRAY] = DUMP_ARRAY,       [TYPE_HASH] = DUMP_HASH,          [TYPE_STRUCT] = DUMP_STRUCT,
        [TYPE_RANGE] = DUMP_STRUCT,      [TYPE_BIGNUM] = DUMP_BIGNUM,      [TYPE_IO] = DUMP_FILE,
        [TYPE_UNTYPED_DATA] = DUMP_DATA, [TYPE_TYPED_DATA] = DUMP_DATA,    [TYPE_NATIVE] = DUMP_DATA,
        [TYPE_PROC] = DUMP_DATA,         [TYPE_MATCH] = DUMP_MATCH,        [TYPE_COMPLEX] = DUMP_COMPLEX,
        [TYPE_RATIONAL] = DUMP_RATIONAL, [TYPE_OPAQUE_OBJECT] = DUMP_DATA,
    };
    uint8_t type = header_of((value)cell)->type;
    return type_is_internal(type) ? DUMP_IMEMO : types[type];
}

const char *cell_kind_name(const void *cell)
{
    static const char *const names[] = {
        [TYPE_UNTYPED_DATA] = "data", [TYPE_VECTOR] = "vector",
        [TYPE_BYTES] = "bytes",       [TYPE_CODE] = "iseq",
        [TYPE_METHOD] = "ment",       [TYPE_ENVIRONMENT] = "env",
        [TYPE_SCOPE] = "cref",        [TYPE_IMPLICIT_VARIABLES] = "svar",
        [TYPE_JUMP] = "throw_data",   [TYPE_OPAQUE_OBJECT] = "data",
    };
    uint8_t type = header_of((value)cell)->type;
    if (type == TYPE_TYPED_DATA)
        return ((const struct typed_data *)cell)->type->name;
    if (type == TYPE_PROC)
        return proc_of((value)cell)->type->name;
    return is_any_native((value)cell) ? ((const struct native *)cell)->type->name : names[type];
}

bool module_name_is_public(const struct module *module)
{
    if (!is_string(module->name) || !module_has(module, MODULE_PERMANENT_NAME))
        return false;
    const char *end = string_bytes(module->name) + string_length(module->name);
    for (const char *part = string_bytes(module->name); part < end;) {
        const char *colon = memchr(part, ':', (size_t)(end - part));
        value symbol = symbol_find_bytes(part, (size_t)((colon ? colon : end) - part), string_encoding(module->name));
        if (is_undefined(symbol) || symbol_is_dynamic(symbol))
            return false;
        part = colon ? colon + strlen("::") : end;
    }
    return true;
}

void module_describe(struct writer *writer, const struct module *module)
{
    if (module_name_is_public(module)) {
        writer_escaped(writer, string_bytes(module->name), (size_t)string_length(module->name));
        return;
    }
    if (module_has(module, MODULE_SINGLETON)) {
        writer_raw(writer, "(singleton class)");
        return;
    }
    const struct module *ancestor = module->superclass;
    while (ancestor && !module_name_is_public(ancestor))
        ancestor = ancestor->superclass;
    writer_raw(writer, is_string(module->name) ? "(named at run time)" : "(anonymous)");
    if (ancestor) {
        writer_raw(writer, " < ");
        module_describe(writer, ancestor);
    }
}
