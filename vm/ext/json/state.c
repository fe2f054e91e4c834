/* JSON::Ext::Generator::State, and the `to_json` methods of the core classes. */
#include "vm/ext/json/json.h"

enum {
    DEFAULT_BUFFER_LENGTH = 1024
};

struct state {
    struct native native;
    struct json_generate_options options;
};

static const struct json_generate_options default_options = {
    .max_nesting = JSON_DEFAULT_MAX_NESTING,
    .buffer_length = DEFAULT_BUFFER_LENGTH,
};

static value class_state;
/* Object#to_json, as the gem defines it. */
static value default_to_json;

static void state_trace(void *native, struct gc_visitor *visitor)
{
    struct state *state = native;
    gc_visit_many(visitor, state->options.spacings, JSON_SPACINGS);
    gc_visit(visitor, &state->options.as_json);
}

static const struct native_type state_type = {.name = "JSON::State", .trace = state_trace};

static struct json_generate_options *options_of(value self)
{
    return &((struct state *)native_get(self, &state_type))->options;
}

static value set_options(value self, const struct json_generate_options *options)
{
    object_check_frozen(self);
    *options_of(self) = *options;
    gc_barrier((void *)self);
    return self;
}

static value state_allocate(value klass)
{
    return set_options((value)native_new(klass, &state_type, sizeof(struct state)), &default_options);
}

/* The caller's State is never written to, so threads can share it and an exception cannot leave it deep. */
value json_state_for(const struct json_generation *generation, value reusable, long depth)
{
    value state = reusable;
    if (is_nil(state)) {
        state = state_allocate(is_nil(generation->state) ? class_state : class_of(generation->state));
        if (!is_nil(generation->state))
            field_copy_all(state, generation->state);
    }
    set_options(state, &generation->options);
    options_of(state)->depth = depth;
    return state;
}

/* Options */

/* JSON_SPACINGS for any other name. */
static enum json_spacing spacing_named(value name)
{
    const value names[JSON_SPACINGS] = {SYM("indent"), SYM("space"), SYM("space_before"), SYM("object_nl"),
                                        SYM("array_nl")};
    enum json_spacing spacing = 0;
    while (spacing < JSON_SPACINGS && names[spacing] != name)
        spacing++;
    return spacing;
}

static value spacing_from(value setting)
{
    if (is_truthy(setting) && !is_string(setting))
        error_raise(error_type, "wrong argument type %K (expected String)", setting);
    return is_truthy(setting) && string_length(setting) > 0 ? string_frozen(setting) : VALUE_FALSE;
}

static long depth_from(value setting)
{
    long depth = convert_to_int(setting);
    if (depth < 0 && json_is_since("2.19.0"))
        error_raise(error_argument, "depth must be >= 0 (got %ld)", depth);
    return depth;
}

static void set_option(struct json_generate_options *options, value name, value setting)
{
    bool is_on = is_truthy(setting);
    if (spacing_named(name) < JSON_SPACINGS)
        options->spacings[spacing_named(name)] = spacing_from(setting);
    else if (name == SYM("max_nesting"))
        options->max_nesting = is_on ? convert_to_long(setting) : 0;
    else if (name == SYM("depth"))
        options->depth = is_on ? depth_from(setting) : 0;
    else if (name == SYM("buffer_initial_length") && is_on && convert_to_long(setting) > 0)
        options->buffer_length = convert_to_long(setting);
    else if (name == SYM("allow_nan"))
        options->allow_nan = is_on;
    else if (name == SYM("ascii_only"))
        options->ascii_only = is_on;
    else if (name == SYM("script_safe") || name == SYM("escape_slash"))
        options->script_safe = is_on;
    else if (name == SYM("strict"))
        options->strict = is_on;
    else if (name == SYM("allow_duplicate_key"))
        options->duplicates = is_on ? JSON_DUPLICATES_ALLOW : JSON_DUPLICATES_RAISE;
    else if (name == SYM("as_json"))
        options->as_json = is_on ? block_to_proc(block_from_object(setting)) : VALUE_FALSE;
}

static void configure(struct json_generate_options *options, value hash)
{
    value name;
    value setting;
    if (!is_truthy(hash))
        return;
    if (!is_hash(hash))
        error_raise(error_type, "wrong argument type %K (expected Hash)", hash);
    for (long cursor = 0; hash_next(hash, &cursor, &name, &setting);)
        set_option(options, name, setting);
}

static value state_configure(value self, int argc, const value *argv)
{
    struct json_generate_options options = *options_of(self);
    configure(&options, argv[0]);
    return set_options(self, &options);
}

static value state_initialize_copy(value self, int argc, const value *argv)
{
    return set_options(self, options_of(argv[0]));
}

/* One function serves every reader and one every writer: the method's name, less its "?" or "=", is the option's. */
static value option_of_current_method(void)
{
    const char *name = symbol_text(current_frame->environment.method->original_name);
    return symbol_intern_bytes(name, strcspn(name, "?="), ENCODING_US_ASCII);
}

static value state_write(value self, int argc, const value *argv)
{
    struct json_generate_options options = *options_of(self);
    object_check_frozen(self);
    set_option(&options, option_of_current_method(), argv[0]);
    set_options(self, &options);
    return argv[0];
}

static value state_read(value self, int argc, const value *argv)
{
    const struct json_generate_options *options = options_of(self);
    value name = option_of_current_method();
    enum json_spacing spacing = spacing_named(name);
    if (spacing < JSON_SPACINGS)
        return options->spacings[spacing] ? options->spacings[spacing] : string_intern("", 0, ENCODING_UTF_8);
    const value pairs[][2] = {
        {SYM("allow_duplicate_key"),
         options->duplicates ? boolean(options->duplicates == JSON_DUPLICATES_ALLOW) : VALUE_NIL},
        {SYM("allow_nan"), boolean(options->allow_nan)},
        {SYM("as_json"), options->as_json},
        {SYM("ascii_only"), boolean(options->ascii_only)},
        {SYM("buffer_initial_length"), integer_from_long(options->buffer_length)},
        {SYM("check_circular"), boolean(options->max_nesting)},
        {SYM("depth"), fixnum(options->depth)},
        {SYM("max_nesting"), integer_from_long(options->max_nesting)},
        {SYM("strict"), boolean(options->strict)},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (pairs[i][0] == name)
            return pairs[i][1];
    }
    return boolean(options->script_safe);
}

/* Generating */

/* Both also serve as `_generate_no_fallback`, which the Ruby half's `to_json` calls. */
static bool is_called_by_to_json(void)
{
    return current_frame->environment.method->original_name != SYM("generate");
}

static value state_generate(value self, int argc, const value *argv)
{
    value output = argc > 1 ? argv[1] : VALUE_NIL;
    return json_generate(argv[0], &(struct json_generation){*options_of(self), self, output, is_called_by_to_json()});
}

static value class_generate(value self, int argc, const value *argv)
{
    struct json_generation generation = {default_options, VALUE_NIL, argv[2], is_called_by_to_json()};
    configure(&generation.options, argv[1]);
    return json_generate(argv[0], &generation);
}

static value class_from_state(value self, int argc, const value *argv)
{
    return is_kind_of(argv[0], self) ? argv[0] : object_new(self, is_hash(argv[0]), argv);
}

static value builtin_to_json(value self, int argc, const value *argv)
{
    struct json_generation generation = {default_options, VALUE_NIL, VALUE_NIL, true};
    if (argc > 0 && is_native(argv[0], &state_type)) {
        generation.options = *options_of(argv[0]);
        generation.state = argv[0];
    } else if (argc > 0 && is_hash(argv[0])) {
        configure(&generation.options, argv[0]);
    }
    return json_generate(self, &generation);
}

static value object_to_json(value self, int argc, const value *argv)
{
    value text = CALL(self, "to_s");
    if (!is_string(text))
        error_raise(error_type, "wrong argument type %K (expected String)", text);
    return builtin_to_json(text, argc, argv);
}

bool json_has_default_to_json(value object)
{
    return (value)method_find(dispatch_class_of(object), SYM("to_json")) == default_to_json;
}

#define READER(name) \
    { \
        name, state_read, 0, 0, 0 \
    }
#define ACCESSOR(name) \
    READER(name), \
    { \
        name "=", state_write, 1, 1, 0 \
    }
#define SWITCH(name) \
    READER(name "?"), \
    { \
        name "=", state_write, 1, 1, 0 \
    }

static const struct builtin state_methods[] = {
    ACCESSOR("array_nl"),
    ACCESSOR("as_json"),
    ACCESSOR("buffer_initial_length"),
    ACCESSOR("depth"),
    ACCESSOR("escape_slash"),
    ACCESSOR("indent"),
    ACCESSOR("max_nesting"),
    ACCESSOR("object_nl"),
    ACCESSOR("script_safe"),
    ACCESSOR("space"),
    ACCESSOR("space_before"),
    ACCESSOR("strict"),
    READER("check_circular?"),
    READER("escape_slash?"),
    READER("script_safe?"),
    READER("strict?"),
    SWITCH("allow_nan"),
    SWITCH("ascii_only"),
    {"_configure", state_configure, 1, 1, BUILTIN_PRIVATE},
    {"allow_duplicate_key?", state_read, 0, 0, BUILTIN_PRIVATE},
    {"generate", state_generate, 1, 2, 0},
    {"initialize_copy", state_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {0},
};

static const struct builtin state_class_methods[] = {
    {"from_state", class_from_state, 1, 1, 0},
    {"generate", class_generate, 3, 3, 0},
    {0},
};

/* Returns the one for Object. */
static value define_mixins(value generator)
{
    static const char *const classes[] = {"Hash",   "Array",     "Integer",    "Float",
                                          "String", "TrueClass", "FalseClass", "NilClass"};
    value mixins = module_define(generator, "GeneratorMethods");
    value for_objects = module_define(mixins, "Object");
    define_methods(for_objects, (const struct builtin[]){{"to_json", object_to_json, 0, 1, 0}, {0}});
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        define_methods(module_define(mixins, classes[i]),
                       (const struct builtin[]){{"to_json", builtin_to_json, 0, 1, 0}, {0}});
    return for_objects;
}

/* Since 2.19 the Ruby half has one mixin for every class. Returns it. */
static value support_ruby_mixin(void)
{
    define_methods(class_state, (const struct builtin[]){{"_generate_no_fallback", state_generate, 1, 2, 0}, {0}});
    define_singleton_methods(class_state,
                             (const struct builtin[]){{"_generate_no_fallback", class_generate, 3, 3, 0}, {0}});
    return json_constant(SYM("GeneratorMethods"));
}

void json_generator_initialize(void)
{
    value generator = module_define(module_define(json_module_load(), "Ext"), "Generator");
    class_state = class_define(generator, "State", class_object);
    class_set_allocator(class_state, state_allocate);
    define_methods(class_state, state_methods);
    define_singleton_methods(class_state, state_class_methods);
    value mixin = json_is_since("2.19.0") ? support_ruby_mixin() : define_mixins(generator);
    gc_add_root(&default_to_json);
    default_to_json = (value)method_find(module_of(mixin), SYM("to_json"));
    feature_require(string_from_text("json/ext/generator/state"));
}
