/* The parser's tree and tokens as the bytes that the prism gem's Ruby half reads. Template engines and test libraries
 * parse Ruby through it. */
#include "vm/compile/compiler.h"
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/string.h"
#include "vm/interp/error.h"
#include "vm/interp/method_table.h"

/* More than a frame of the serializer takes. */
enum {
    SERIALIZER_FRAME_BYTES = 256
};

/* The arguments of `serialize`, which vm/lib/std/prism/prism.rb passes. */
enum argument {
    SOURCE,
    WITH_TOKENS,
    PATH,
    LINE,
    ENCODING, /* A name, nil, or false to ignore magic comments. */
    VERSION,
    COMMAND_LINE,
    FROZEN_STRING_LITERAL,
    MAIN_SCRIPT,
    PARTIAL_SCRIPT,
    SCOPES, /* For each, the forwarding bits and then the names of its locals. */
    ARGUMENT_COUNT,
};

struct serializer {
    const value *arguments;
    struct arena arena;
    pm_buffer_t output;
};

static value checked_string(value object)
{
    if (!is_string(object))
        error_raise(error_type, "wrong argument type %K (expected String)", object);
    return object;
}

static void read_scopes(pm_options_t *options, value scopes)
{
    pm_options_scopes_init(options, (size_t)array_length(scopes) + 1);
    for (long index = 0; index < array_length(scopes); index++) {
        value items = array_at(scopes, index);
        pm_options_scope_t *scope = &options->scopes[index];
        pm_options_scope_init(scope, (size_t)array_length(items) - 1);
        scope->forwarding = (uint8_t)fixnum_value(array_at(items, 0));
        for (long item = 1; item < array_length(items); item++) {
            value name = array_at(items, item);
            pm_string_constant_init(&scope->locals[item - 1], symbol_text(name), symbol_length(name));
        }
    }
}

static pm_options_t read_options(const value *arguments)
{
    pm_options_t options = {
        .line = (int32_t)fixnum_value(arguments[LINE]),
        .encoding_locked = arguments[ENCODING] == VALUE_FALSE,
        .command_line = (uint8_t)fixnum_value(arguments[COMMAND_LINE]),
        .main_script = is_truthy(arguments[MAIN_SCRIPT]),
        .partial_script = is_truthy(arguments[PARTIAL_SCRIPT]),
    };
    pm_options_filepath_set(&options, string_to_text(checked_string(arguments[PATH])));
    if (is_truthy(arguments[ENCODING]))
        pm_options_encoding_set(&options, string_to_text(checked_string(arguments[ENCODING])));
    if (!is_nil(arguments[FROZEN_STRING_LITERAL]))
        pm_options_frozen_string_literal_set(&options, is_truthy(arguments[FROZEN_STRING_LITERAL]));
    const char *version = string_to_text(checked_string(arguments[VERSION]));
    if (!pm_options_version_set(&options, version, strlen(version)))
        error_raise(error_argument, "invalid version: %s", version);
    if (!is_nil(arguments[SCOPES]))
        read_scopes(&options, arguments[SCOPES]);
    return options;
}

static void on_token(void *data, pm_parser_t *parser, pm_token_t *token)
{
    struct serializer *serializer = data;
    stack_check();
    if (!is_truthy(serializer->arguments[WITH_TOKENS]))
        return;
    uint32_t fields[] = {token->type, (uint32_t)(token->start - parser->start), (uint32_t)(token->end - token->start),
                         parser->lex_state};
    for (size_t index = 0; index < sizeof fields / sizeof *fields; index++)
        pm_buffer_append_varuint(&serializer->output, fields[index]);
}

/* A long chain of operators is parsed by a loop but serialized by recursion, which never checks the stack. */
static bool check_depth(const pm_node_t *node, void *data)
{
    char frame[SERIALIZER_FRAME_BYTES];
    stack_check();
    pm_visit_child_nodes(node, check_depth, frame);
    return false;
}

static value parse_and_serialize(void *data)
{
    struct serializer *serializer = data;
    value source = checked_string(serializer->arguments[SOURCE]);
    arena_of_parser = &serializer->arena;
    pm_options_t options = read_options(serializer->arguments);
    pm_parser_t parser;
    pm_parser_init(&parser, (const uint8_t *)(string_length(source) ? string_bytes(source) : ""),
                   (size_t)string_length(source), &options);
    pm_buffer_init(&serializer->output);
    pm_lex_callback_t callback = {.data = serializer, .callback = on_token};
    parser.lex_callback = &callback;
    pm_node_t *tree = pm_parse(&parser);
    check_depth(tree, NULL);
    if (is_truthy(serializer->arguments[WITH_TOKENS]))
        pm_buffer_append_byte(&serializer->output, 0);
    pm_serialize(&parser, tree, &serializer->output);
    return string_new(serializer->output.value, (long)serializer->output.length, ENCODING_BINARY);
}

static value release(void *data)
{
    struct serializer *serializer = data;
    arena_release(&serializer->arena);
    return VALUE_NIL;
}

static value prism_serialize(value self, int argc, const value *argv)
{
    struct serializer serializer = {.arguments = argv};
    return error_ensure(parse_and_serialize, release, &serializer);
}

static const struct builtin functions[] = {
    {"serialize", prism_serialize, ARGUMENT_COUNT, ARGUMENT_COUNT, BUILTIN_PRIVATE},
    {0},
};

void prism_initialize(void)
{
    value prism = module_define(class_object, "Prism");
    constant_define(prism, "VERSION", object_freeze(string_from_text(pm_version())));
    define_singleton_methods(prism, functions);
}
