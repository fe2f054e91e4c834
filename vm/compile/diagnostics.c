/* Syntax errors and the parser's warnings. */
#include "vm/compile/compiler.h"

enum {
    /* Bytes of a long line shown on each side of an error, so that minified source gives a readable message. */
    EXCERPT_MARGIN = 60,
    /* One mistake can cause any number of errors, and only the first few help. */
    MOST_ERRORS_SHOWN = 20,
};

static const pm_diagnostic_t *first_diagnostic(const pm_list_t *list)
{
    return (const pm_diagnostic_t *)list->head;
}

static const pm_diagnostic_t *next_diagnostic(const pm_diagnostic_t *diagnostic)
{
    return (const pm_diagnostic_t *)diagnostic->node.next;
}

/* Bytes that are not a character become "?", so that the message is always valid text. */
static void append_valid(const struct compiler *compiler, value message, const uint8_t *start, const uint8_t *end)
{
    while (start < end) {
        int length = encoding_character_length(compiler->encoding, (const char *)start, (const char *)end);
        if (length > 0)
            string_append_bytes(message, (const char *)start, length);
        else
            string_append_text(message, "?");
        start += length > 0 ? length : 1;
    }
}

static void append_per_character(const struct compiler *compiler, value message, const uint8_t *start,
                                 const uint8_t *end, const char *filler)
{
    while (start < end) {
        int length = encoding_character_length(compiler->encoding, (const char *)start, (const char *)end);
        string_append_text(message, *start == '\t' ? "\t" : filler);
        start += length > 0 ? length : 1;
    }
}

static void append_excerpt(struct compiler *compiler, value message, pm_location_t location, const char *text)
{
    value number = message_format("%d", compiler_line(compiler, location.start));
    const uint8_t *start = compiler->line_start;
    const uint8_t *end = compiler->line_end;
    while (end > location.start && (end[-1] == '\n' || end[-1] == '\r'))
        end--;
    if (location.start - start > EXCERPT_MARGIN)
        start = location.start - EXCERPT_MARGIN;
    if (end - location.start > EXCERPT_MARGIN)
        end = location.start + EXCERPT_MARGIN;
    string_append_text(message, "> ");
    string_append_bytes(message, string_bytes(number), string_length(number));
    string_append_text(message, " | ");
    append_valid(compiler, message, start, end);
    string_append_text(message, "\n  ");
    for (long i = 0; i < string_length(number); i++)
        string_append_text(message, " ");
    string_append_text(message, " | ");
    append_per_character(compiler, message, start, location.start, " ");
    string_append_text(message, "^");
    append_per_character(compiler, message, location.start + 1, location.end < end ? location.end : end, "~");
    string_append_text(message, " ");
    append_valid(compiler, message, (const uint8_t *)text, (const uint8_t *)text + strlen(text));
    string_append_text(message, "\n");
}

static value heading(struct compiler *compiler, const uint8_t *position, bool several)
{
    value message = message_format("%V:%d: syntax error%s found\n", compiler->request->path,
                                   compiler_line(compiler, position), several ? "s" : "");
    string_set_encoding(message, compiler->encoding);
    return message;
}

static _Noreturn void raise_syntax_error(const struct compiler *compiler, value message)
{
    value exception = error_new(error_syntax, message);
    field_set(exception, SYM("path"), compiler->request->path);
    error_raise_exception(exception);
}

void diagnostics_raise(struct builder *builder, const char *text)
{
    value message = heading(builder->compiler, builder->position, false);
    append_excerpt(builder->compiler, message, (pm_location_t){builder->position, builder->position}, text);
    raise_syntax_error(builder->compiler, message);
}

static _Noreturn void raise_errors(struct compiler *compiler)
{
    const pm_list_t *errors = &compiler->parser.error_list;
    const pm_diagnostic_t *error = first_diagnostic(errors);
    if (error->level == PM_ERROR_LEVEL_ARGUMENT)
        error_raise(error_argument, "%s: %.*s", error->message, (int)(error->location.end - error->location.start),
                    (const char *)error->location.start);
    if (error->level == PM_ERROR_LEVEL_LOAD)
        error_raise(error_load, "%s", error->message);
    value message = heading(compiler, error->location.start, errors->size > 1);
    for (int shown = 0; error && shown < MOST_ERRORS_SHOWN; error = next_diagnostic(error), shown++)
        append_excerpt(compiler, message, error->location, error->message);
    raise_syntax_error(compiler, message);
}

static void emit_warnings(struct compiler *compiler)
{
    const pm_diagnostic_t *warning = first_diagnostic(&compiler->parser.warning_list);
    for (; warning; warning = next_diagnostic(warning)) {
        if (warning->level == PM_WARNING_LEVEL_VERBOSE ? !is_truthy(warning_verbose) : is_nil(warning_verbose))
            continue;
        int line = compiler_line(compiler, warning->location.start);
        warning_emit(message_format("%V:%d: warning: %s\n", compiler->request->path, line, warning->message),
                     VALUE_NIL);
    }
}

void diagnostics_report(struct compiler *compiler)
{
    if (!compiler->request->builtin)
        emit_warnings(compiler);
    if (compiler->parser.error_list.size > 0)
        raise_errors(compiler);
}
