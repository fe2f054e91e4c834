/* The Psych module, and the few methods of its visitors that need the VM's help. */
#include "vm/ext/psych/psych.h"

#include "vm/core/load/load.h"

static value psych_libyaml_version(value self, int argc, const value *argv)
{
    int major, minor, patch;
    yaml_get_version(&major, &minor, &patch);
    return ARRAY(fixnum(major), fixnum(minor), fixnum(patch));
}

static value to_ruby_build_exception(value self, int argc, const value *argv)
{
    if (!is_class(argv[0]))
        error_raise(error_type, "wrong argument type %K (expected Class)", argv[0]);
    value exception = object_allocate(argv[0]);
    field_set(exception, SYM("message"), argv[1]);
    return exception;
}

static value class_loader_path_to_class(value self, int argc, const value *argv)
{
    value path = convert_to_string(argv[0]);
    const char *text = string_to_text(path);
    if (text[0] == '\0' || text[0] == '#')
        error_raise(error_argument, "can't retrieve anonymous class %V", path);
    value found = class_object;
    for (const char *cursor = text; *cursor;) {
        const char *separator = strstr(cursor, "::");
        long length = separator ? separator - cursor : (long)strlen(cursor);
        value name = symbol_find(string_new(cursor, length, string_encoding(path)));
        cursor += length + (separator ? 2 : 0);
        found = is_undefined(name) ? name : constant_find(found, name, CONSTANT_OWN);
        if (is_undefined(found))
            error_raise(error_argument, "undefined class/module %V",
                        string_new(text, cursor - text, string_encoding(path)));
        if (!is_module(found))
            error_raise(error_type, "%V does not refer to class/module", path);
    }
    return found;
}

static const struct builtin singleton_methods[] = {{"libyaml_version", psych_libyaml_version, 0, 0, 0}, {0}};
static const struct builtin to_ruby_methods[] = {{"build_exception", to_ruby_build_exception, 2, 2, BUILTIN_PRIVATE},
                                                 {0}};
static const struct builtin loader_methods[] = {{"path2class", class_loader_path_to_class, 1, 1, BUILTIN_PRIVATE}, {0}};

void psych_initialize(void)
{
    value psych = module_define(class_object, "Psych");
    value visitors = module_define(psych, "Visitors");
    value visitor = class_define(visitors, "Visitor", class_object);
    class_define(visitors, "YAMLTree", visitor);
    define_singleton_methods(psych, singleton_methods);
    define_methods(class_define(visitors, "ToRuby", visitor), to_ruby_methods);
    define_methods(class_define(psych, "ClassLoader", class_object), loader_methods);
    psych_parser_initialize(psych);
    psych_emitter_initialize(psych);
    feature_require(string_from_text("psych/syntax_error"));
}
