/* The core of ENV. Its Hash-like methods are in vm/lib/core/env.rb. */
#include <time.h>

#include "vm/core/file/file.h"
#include "vm/core/process/internal.h"
#include "vm/core/time/time.h"

/* The encoding that the process started with. */
static int locale;

static const char *checked_text(value object, const char *role)
{
    value string = convert_to_string(object);
    if (!encoding_is_ascii_compatible(string_encoding(string)))
        error_raise(error_argument, "bad environment variable %s: ASCII incompatible encoding: %s", role,
                    encoding_name(string_encoding(string)));
    if (memchr(string_bytes(string), 0, string_length(string)))
        error_raise(error_argument, "bad environment variable %s: contains null byte", role);
    return string_to_text(string);
}

static value frozen_string(const char *text)
{
    return object_freeze(file_system_string(text, locale));
}

static value environment_get(value self, int argc, const value *argv)
{
    const char *content = getenv(checked_text(argv[0], "name"));
    return content ? frozen_string(content) : VALUE_NIL;
}

static value environment_has(value self, int argc, const value *argv)
{
    return boolean(getenv(checked_text(argv[0], "name")));
}

static value environment_set(value self, int argc, const value *argv)
{
    const char *name = checked_text(argv[0], "name");
    if (is_nil(argv[1]))
        unsetenv(name);
    else if (setenv(name, checked_text(argv[1], "value"), true) < 0)
        error_raise_errno(errno, "setenv(%s)", name);
    if (strcmp(name, "TZ") == 0)
        time_follow_environment();
    return argv[1];
}

static value environment_to_hash(value self, int argc, const value *argv)
{
    /* Converting a string may run Ruby code, which may change the environment. */
    value entries = array_new(0);
    for (char **entry = environ; entry && *entry; entry++)
        array_push(entries, string_from_text(*entry));
    value hash = hash_new(array_length(entries));
    for (long i = 0; i < array_length(entries); i++) {
        const char *entry = string_to_text(array_at(entries, i));
        const char *equals = strchr(entry, '=');
        if (!equals)
            continue;
        value name = frozen_string(string_to_text(string_new(entry, equals - entry, ENCODING_BINARY)));
        hash_set(hash, name, frozen_string(equals + 1));
    }
    return hash;
}

static const struct builtin methods[] = {
    {"[]", environment_get, 1, 1, 0},
    {"[]=", environment_set, 2, 2, 0},
    {"store", environment_set, 2, 2, 0},
    {"include?", environment_has, 1, 1, 0},
    {"member?", environment_has, 1, 1, 0},
    {"key?", environment_has, 1, 1, 0},
    {"has_key?", environment_has, 1, 1, 0},
    {"to_hash", environment_to_hash, 0, 0, 0},
    {0},
};

void process_define_environment(void)
{
    locale = encoding_default_external();
    value environment = object_allocate_plain(class_object);
    module_include(singleton_class_of(environment), module_enumerable);
    define_singleton_methods(environment, methods);
    constant_define(class_object, "ENV", environment);
}
