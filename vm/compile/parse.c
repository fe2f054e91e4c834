/* Runs the parser, and owns what lasts for one compilation. */
#include "vm/compile/compiler.h"
#include "vm/data/core_classes.h"
#include "vm/data/encoding.h"
#include "vm/interp/error.h"

static int default_frozen_literals;

void compile_set_frozen_string_literal(int setting)
{
    default_frozen_literals = setting;
}

void *compiler_allocate(struct compiler *compiler, size_t size)
{
    return arena_allocate(&compiler->arena, size);
}

int compiler_line(struct compiler *compiler, const uint8_t *position)
{
    if (position >= compiler->line_start && position < compiler->line_end)
        return compiler->line;
    const pm_parser_t *parser = &compiler->parser;
    const pm_newline_list_t *lines = &parser->newline_list;
    size_t index = (size_t)pm_newline_list_line(lines, position, 0);
    compiler->line_start = parser->start + lines->offsets[index];
    compiler->line_end = index + 1 < lines->size ? parser->start + lines->offsets[index + 1] : parser->end;
    compiler->line = (int)((unsigned)parser->start_line + index);
    return compiler->line;
}

value compiler_symbol(struct compiler *compiler, pm_constant_id_t id)
{
    const pm_constant_t *constant = pm_constant_pool_id_to_constant(&compiler->parser.constant_pool, id);
    value symbol = symbol_intern_bytes((const char *)constant->start, constant->length, compiler->encoding);
    compiler->identifiers[id].symbol = symbol;
    return symbol;
}

static uint8_t forwarding_of(const struct code *code, value name)
{
    if (code->kind != CODE_METHOD)
        return 0;
    if (code->parameters.forwards_all)
        return PM_OPTIONS_SCOPE_FORWARDING_ALL;
    if (name == SYM("*"))
        return PM_OPTIONS_SCOPE_FORWARDING_POSITIONALS;
    if (name == SYM("**"))
        return PM_OPTIONS_SCOPE_FORWARDING_KEYWORDS;
    return name == SYM("&") ? PM_OPTIONS_SCOPE_FORWARDING_BLOCK : 0;
}

/* The parser gets every outer variable as one scope, and an empty scope for those that the source declares. */
static void describe_outer_scopes(struct compiler *compiler)
{
    size_t capacity = 0;
    for (const struct environment *outer = compiler->request->outer; outer && outer->code; outer = outer->outer)
        capacity += outer->code->local_count;
    pm_options_scope_t *scopes = compiler_allocate(compiler, 2 * sizeof *scopes);
    scopes->locals = compiler_allocate(compiler, capacity * sizeof(pm_string_t));
    for (const struct environment *outer = compiler->request->outer; outer && outer->code; outer = outer->outer) {
        for (int index = 1; index < outer->code->local_count; index++) {
            value name = outer->code->local_names[index];
            if (!name)
                continue;
            scopes->forwarding |= forwarding_of(outer->code, name);
            pm_string_constant_init(&scopes->locals[scopes->locals_count++], symbol_text(name), symbol_length(name));
        }
    }
    /* With scopes the parser takes the source for an eval, and leaves out some of a script's checks. */
    if (compiler->request->main_script && scopes->locals_count == 0)
        return;
    compiler->options.scopes = scopes;
    compiler->options.scopes_count = 2;
}

static void choose_options(struct compiler *compiler)
{
    const struct compile_request *request = compiler->request;
    pm_options_t *options = &compiler->options;
    if (!encoding_is_ascii_compatible(request->encoding))
        error_raise(error_argument, "ASCII incompatible encoding");
    options->version = PM_OPTIONS_VERSION_CRUBY_4_0;
    options->line = request->line;
    options->main_script = request->main_script;
    if (request->encoding != ENCODING_UTF_8)
        pm_options_encoding_set(options, encoding_name(request->encoding));
    options->frozen_string_literal = (int8_t)(request->builtin ? 1 : default_frozen_literals);
    options->command_line = (request->line_loop & LINE_LOOP_READ ? PM_OPTIONS_COMMAND_LINE_N : 0) |
                            (request->line_loop & LINE_LOOP_PRINT ? PM_OPTIONS_COMMAND_LINE_P : 0) |
                            (request->line_loop & LINE_LOOP_SPLIT ? PM_OPTIONS_COMMAND_LINE_A : 0) |
                            (request->line_loop & LINE_LOOP_CHOMP ? PM_OPTIONS_COMMAND_LINE_L : 0);
    if (request->main_script && string_length(request->path) == 2 && memcmp(string_bytes(request->path), "-e", 2) == 0)
        options->command_line |= PM_OPTIONS_COMMAND_LINE_E;
    if (request->outer)
        describe_outer_scopes(compiler);
}

static size_t data_offset(const pm_parser_t *parser)
{
    const uint8_t *marker = parser->data_loc.start;
    if (!marker)
        return 0;
    const uint8_t *newline = memchr(marker, '\n', (size_t)(parser->end - marker));
    return (size_t)((newline ? newline + 1 : parser->end) - parser->start);
}

/* The parser reads a token at each level of nesting. Its own limit ignores patterns, and the size of the stack. */
static void check_stack(void *data, pm_parser_t *parser, pm_token_t *token)
{
    stack_check();
}

static value parse_and_compile(void *data)
{
    struct compiler *compiler = data;
    const struct compile_request *request = compiler->request;
    pm_parser_t *parser = &compiler->parser;
    choose_options(compiler);
    arena_of_parser = &compiler->arena;
    pm_parser_init(parser, (const uint8_t *)(request->length ? request->source : ""), request->length,
                   &compiler->options);
    pm_lex_callback_t on_token = {.callback = check_stack};
    parser->lex_callback = &on_token;
    compiler->tree = pm_parse(parser);
    compiler->encoding = encoding_find(parser->encoding->name, strlen(parser->encoding->name));
    if (compiler->encoding < 0)
        error_raise(error_argument, "unknown encoding name: %s", parser->encoding->name);
    diagnostics_report(compiler);
    if (request->data_offset)
        *request->data_offset = data_offset(parser);
    compiler->identifiers = compiler_allocate(compiler, (parser->constant_pool.size + 1) * sizeof(struct identifier));
    struct code *code = compile_program(compiler);
    return (value)(compiler->has_flip_flops ? compile_program(compiler) : code);
}

static value release(void *data)
{
    struct compiler *compiler = data;
    arena_release(&compiler->arena);
    return VALUE_NIL;
}

struct code *compile_source(const struct compile_request *request)
{
    struct compiler compiler = {.request = request};
    return (struct code *)error_ensure(parse_and_compile, release, &compiler);
}
