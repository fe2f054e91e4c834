/* JSON::Ext::ParserConfig, and JSON::Ext::Parser.parse. */
#include "vm/ext/json/json.h"

struct parser_config {
    struct native native;
    struct json_parse_options options;
};

static void config_trace(void *native, struct gc_visitor *visitor)
{
    struct parser_config *config = native;
    gc_visit(visitor, &config->options.on_load);
    gc_visit(visitor, &config->options.decimal_class);
    gc_visit(visitor, &config->options.decimal_method);
}

static const struct native_type config_type = {.name = "JSON::Ext::ParserConfig", .trace = config_trace};

static value config_allocate(value klass)
{
    struct parser_config *config = native_new(klass, &config_type, sizeof *config);
    config->options.max_nesting = JSON_DEFAULT_MAX_NESTING;
    return (value)config;
}

/* A class with neither constructor, such as BigDecimal, has a function of its own name in the module around it. */
static void set_decimal_class(struct json_parse_options *options, value klass)
{
    options->decimal_class = klass;
    options->decimal_method = responds_to(klass, SYM("try_convert"), false) ? SYM("try_convert") : SYM("new");
    if (responds_to(klass, options->decimal_method, false))
        return;
    options->decimal_class = VALUE_FALSE;
    if (!is_class(klass))
        return;
    value parts = convert_to_array(CALL(module_display_name(klass), "rpartition", string_from_text("::")));
    value outer = convert_to_string(array_at(parts, 0));
    options->decimal_class = string_length(outer) ? CALL(class_object, "const_get", outer) : module_kernel;
    options->decimal_method = convert_to_symbol(array_at(parts, 2));
}

static void set_option(struct json_parse_options *options, value name, value setting)
{
    bool is_on = is_truthy(setting);
    if (name == SYM("symbolize_names")) {
        options->symbolize_names = is_on;
    } else if (name == SYM("allow_nan")) {
        options->allow_nan = is_on;
    } else if (name == SYM("allow_trailing_comma")) {
        options->allow_trailing_comma = is_on;
    } else if (name == SYM("allow_control_characters")) {
        options->allow_control_characters = is_on;
    } else if (name == SYM("allow_invalid_escape")) {
        options->allow_invalid_escape = is_on && json_is_since("2.19.0");
    } else if (name == SYM("allow_duplicate_key")) {
        options->duplicates = is_on ? JSON_DUPLICATES_ALLOW : JSON_DUPLICATES_RAISE;
    } else if (name == SYM("freeze")) {
        options->freeze = is_on;
    } else if (name == SYM("max_nesting")) {
        options->max_nesting = is_on ? convert_to_int(setting) : 0;
    } else if (name == SYM("on_load") && is_on) {
        options->on_load =
            is_proc(setting) ? setting : block_to_proc(block_from_object(CALL(setting, "method", SYM("call"))));
    } else if (name == SYM("decimal_class") && is_on) {
        set_decimal_class(options, setting);
    }
}

static struct json_parse_options options_from(value hash)
{
    struct json_parse_options options = {.max_nesting = JSON_DEFAULT_MAX_NESTING};
    value name;
    value setting;
    if (is_nil(hash))
        return options;
    if (!is_hash(hash))
        error_raise(error_type, "wrong argument type %K (expected Hash)", hash);
    for (long cursor = 0; hash_next(hash, &cursor, &name, &setting);)
        set_option(&options, name, setting);
    return options;
}

static value config_initialize(value self, int argc, const value *argv)
{
    struct parser_config *config = native_get(self, &config_type);
    object_check_frozen(self);
    config->options = options_from(argv[0]);
    gc_barrier(config);
    return self;
}

static value config_parse(value self, int argc, const value *argv)
{
    struct json_parse_options options = ((struct parser_config *)native_get(self, &config_type))->options;
    return json_parse(argv[0], &options);
}

static value parser_parse(value self, int argc, const value *argv)
{
    struct json_parse_options options = options_from(argv[1]);
    return json_parse(argv[0], &options);
}

static const struct builtin config_methods[] = {
    {"initialize", config_initialize, 1, 1, BUILTIN_PRIVATE},
    {"parse", config_parse, 1, 1, 0},
    {0},
};

void json_parser_initialize(void)
{
    value outer = module_define(json_module_load(), "Ext");
    value config = class_define(outer, "ParserConfig", class_object);
    class_set_allocator(config, config_allocate);
    define_methods(config, config_methods);
    define_singleton_methods(class_define(outer, "Parser", class_object),
                             (const struct builtin[]){{"parse", parser_parse, 2, 2, 0}, {0}});
}
