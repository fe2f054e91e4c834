/* require, require_relative and load. */
#include "vm/base/library_path.h"
#include "vm/core/io/io.h"
#include "vm/core/load/internal.h"
#include "vm/core/load/load.h"

static const struct extension *native_libraries;
static void (*load_binary)(value path);

/* What a name given to `require` stands for. */
struct resolution {
    enum {
        FEATURE_MISSING,
        FEATURE_LOADED,
        FEATURE_RUBY,
        FEATURE_NATIVE,
        FEATURE_FOREIGN, /* A shared library, built for CRuby. */
    } kind;
    value feature;
    const struct extension *extension;
    value lock;
};

/* From each feature that is being loaded to [its Mutex, the number of threads that hold or await it]. */
static value loading;
/* The path of each binary that `require` has tried to load. */
static value required_binaries;

static value with_suffix(value name, const char *suffix)
{
    if (load_path_has_suffix(name, suffix))
        return name;
    value result = string_copy(name);
    string_append_text(result, suffix);
    return result;
}

static value normalized(value name)
{
    return load_path_is_explicit(name) ? load_path_expand(name) : name;
}

/* A gem's Ruby half may name its native half by a path below a folder of $LOAD_PATH. */
static const struct extension *find_extension(value library)
{
    for (const struct extension *extension = native_libraries; extension->name; extension++) {
        if (features_match(library, message_format("%s.so", extension->name)))
            return extension;
    }
    return NULL;
}

static struct resolution resolve_ruby(value file, bool skip_loaded)
{
    if (skip_loaded && features_include(file))
        return (struct resolution){.kind = FEATURE_LOADED};
    value path = load_path_find(file);
    return (struct resolution){.kind = is_nil(path) ? FEATURE_MISSING : FEATURE_RUBY, .feature = path};
}

/* The binary on $LOAD_PATH that takes the place of a built-in library, or nil. */
static value find_replacement(value library)
{
    value path = load_path_find(library);
    return is_nil(path) || gems_stand_in_for(path) ? VALUE_NIL : path;
}

static struct resolution resolve_library(value library, bool skip_loaded)
{
    if (skip_loaded && features_include(library))
        return (struct resolution){.kind = FEATURE_LOADED};
    const struct extension *extension = find_extension(library);
    if (extension && is_nil(find_replacement(library)))
        return (struct resolution){FEATURE_NATIVE, message_format("%s.so", extension->name), extension, VALUE_NIL};
    value path = load_path_find(library);
    return (struct resolution){.kind = is_nil(path) ? FEATURE_MISSING : FEATURE_FOREIGN, .feature = path};
}

static struct resolution resolve(value name, bool skip_loaded)
{
    value path = normalized(name);
    if (load_path_has_suffix(path, ".so"))
        return resolve_library(path, skip_loaded);
    if (skip_loaded && load_path_is_explicit(name) && features_include(with_suffix(name, ".rb")))
        return (struct resolution){.kind = FEATURE_LOADED};
    struct resolution resolution = resolve_ruby(with_suffix(path, ".rb"), skip_loaded);
    /* Prong has some libraries in Ruby that are binaries on CRuby. */
    bool is_replaced = resolution.kind == FEATURE_RUBY && load_path_is_own_file(resolution.feature) &&
                       !is_nil(find_replacement(with_suffix(path, ".so")));
    if ((resolution.kind == FEATURE_MISSING || is_replaced) && !load_path_has_suffix(path, ".rb"))
        resolution = resolve_library(with_suffix(path, ".so"), skip_loaded);
    if (resolution.kind == FEATURE_MISSING && skip_loaded && features_include(path))
        resolution.kind = FEATURE_LOADED;
    return resolution;
}

static bool was_loaded(const struct resolution *resolution)
{
    if (features_include(resolution->feature))
        return true;
    value real_path = resolution->kind == FEATURE_RUBY ? load_path_real(resolution->feature) : VALUE_NIL;
    return !is_nil(real_path) && features_include_real_path(real_path);
}

static value load_once_locked(void *data)
{
    struct resolution *resolution = data;
    mutex_lock(array_at(resolution->lock, 0));
    if (was_loaded(resolution))
        return VALUE_FALSE;
    if (resolution->kind == FEATURE_FOREIGN)
        array_push(required_binaries, resolution->feature);
    if (resolution->kind == FEATURE_NATIVE)
        resolution->extension->initialize();
    else if (resolution->kind == FEATURE_FOREIGN)
        load_binary(resolution->feature);
    else
        source_run_file(resolution->feature, VALUE_NIL);
    features_add(resolution->feature);
    return VALUE_TRUE;
}

static long count_users(value lock, long change)
{
    long users = fixnum_value(array_at(lock, 1)) + change;
    array_store(lock, 1, fixnum(users));
    return users;
}

static value release_lock(void *data)
{
    struct resolution *resolution = data;
    if (count_users(resolution->lock, -1) == 0)
        hash_delete(loading, resolution->feature);
    if (mutex_is_owned(array_at(resolution->lock, 0)))
        mutex_unlock(array_at(resolution->lock, 0));
    return VALUE_NIL;
}

static bool load_once(struct resolution *resolution)
{
    resolution->lock = hash_find(loading, resolution->feature);
    if (is_undefined(resolution->lock)) {
        resolution->lock = ARRAY(mutex_new(), fixnum(0));
        hash_set(loading, resolution->feature, resolution->lock);
    } else if (mutex_is_owned(array_at(resolution->lock, 0))) {
        warn_verbose("loading in progress, circular require considered harmful - %V", resolution->feature);
        return false;
    }
    count_users(resolution->lock, 1);
    return is_truthy(error_ensure(load_once_locked, release_lock, resolution));
}

/* A precompiled gem that fails to load its extension looks for it in a second place. The first error is the true one.
 */
static bool is_retry_of_extension(value name)
{
    value handled = error_current();
    value library = is_nil(handled) ? VALUE_NIL : field_get(handled, SYM("foreign_library"));
    return is_string(library) &&
           strcmp(basename(string_to_text(library)), basename(string_to_text(with_suffix(name, ".so")))) == 0;
}

static _Noreturn void raise_missing(value name)
{
    if (is_retry_of_extension(name))
        error_raise_exception(error_current());
    source_raise_load_error(name, message_format("cannot load such file -- %V", name));
}

bool feature_require(value name)
{
    name = string_frozen(convert_to_path(name));
    gems_prepare_for(name);
    struct resolution resolution = resolve(name, true);
    if (resolution.kind == FEATURE_MISSING
            ? gems_activate_for(name)
            : resolution.kind == FEATURE_RUBY && gems_activate_instead_of(name, resolution.feature))
        resolution = resolve(name, true);
    switch (resolution.kind) {
    case FEATURE_LOADED:
        return false;
    case FEATURE_MISSING:
        raise_missing(name);
    default:
        return load_once(&resolution);
    }
}

bool feature_is_provided(value name)
{
    value path = normalized(name);
    value file = load_path_has_suffix(path, ".so") ? path : with_suffix(path, ".rb");
    if (features_include(file))
        return true;
    value feature;
    value lock;
    for (long cursor = 0; hash_next(loading, &cursor, &feature, &lock);) {
        if (mutex_is_owned(array_at(lock, 0)) && features_match(feature, file))
            return true;
    }
    return features_include(with_suffix(path, ".so")) && is_nil(load_path_find(file));
}

value feature_path_of_code(const struct code *code)
{
    static const char anonymous[] = "(eval at ";
    if (is_string(code->real_path))
        return code->real_path;
    return strncmp(string_to_text(code->path), anonymous, sizeof anonymous - 1) == 0 ? VALUE_NIL : code->path;
}

static value kernel_require(value self, int argc, const value *argv)
{
    return boolean(feature_require(argv[0]));
}

static value kernel_require_relative(value self, int argc, const value *argv)
{
    struct frame *frame = frame_find_caller();
    value base = frame ? feature_path_of_code(frame->environment.code) : VALUE_NIL;
    if (is_nil(base))
        source_raise_load_error(VALUE_NIL, string_from_text("cannot infer basepath"));
    value name = convert_to_path(argv[0]);
    if (string_length(name) == 0 || string_bytes(name)[0] != '/')
        name = message_format("%V/../%V", base, name);
    return boolean(feature_require(load_path_expand(name)));
}

static value kernel_load(value self, int argc, const value *argv)
{
    value name = convert_to_path(argv[0]);
    value wrapper = argc > 1 && is_truthy(argv[1]) ? argv[1] : VALUE_NIL;
    if (!is_nil(wrapper) && (!is_module(wrapper) || is_class(wrapper)))
        wrapper = module_new(class_module);
    value path = load_path_find(name);
    if (is_nil(path) && !is_nil(load_path_find(load_path_expand(name))))
        path = name;
    if (is_nil(path))
        raise_missing(name);
    source_run_file(path, wrapper);
    return VALUE_TRUE;
}

static value resolve_feature_path(value self, int argc, const value *argv)
{
    struct resolution resolution = resolve(convert_to_path(argv[0]), false);
    if (resolution.kind == FEATURE_MISSING)
        return VALUE_NIL;
    return ARRAY(resolution.kind == FEATURE_RUBY ? SYM("rb") : SYM("so"), resolution.feature);
}

static const struct builtin kernel_functions[] = {
    {"require", kernel_require, 1, 1, 0},
    {"require_relative", kernel_require_relative, 1, 1, 0},
    {"load", kernel_load, 1, 2, 0},
    {0},
};

static const struct builtin load_path_methods[] = {
    {"resolve_feature_path", resolve_feature_path, 1, 1, 0},
    {0},
};

static value ruby_executable(value self, int argc, const value *argv)
{
    return string_from_text(library_path_ruby_executable());
}

static value specifications(value self, int argc, const value *argv)
{
    return string_from_text(library_path_specifications());
}

static value required_extensions(value self, int argc, const value *argv)
{
    return array_from_values(array_length(required_binaries), array_items(required_binaries));
}

static const struct builtin installation_methods[] = {
    {"required_extensions", required_extensions, 0, 0, 0},
    {"ruby_executable", ruby_executable, 0, 0, 0},
    {"specifications", specifications, 0, 0, 0},
    {0},
};

void load_set_extensions(const struct extension *list, void (*loader)(value path))
{
    load_binary = loader;
    native_libraries = list;
}

void load_initialize(void)
{
    gc_add_root(&loading);
    gc_add_root(&required_binaries);
    loading = hash_new(0);
    required_binaries = array_new(0);
    load_path_define();
    features_define();
    define_module_functions(module_kernel, kernel_functions);
    define_singleton_methods(load_path_array(), load_path_methods);
    define_singleton_methods(module_define(module_define(class_object, "Prong"), "Installation"), installation_methods);
}
