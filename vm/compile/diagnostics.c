/* Syntax errors and the parser's warnings. */
#include "vm/compile/compiler.h"
#include "vm/compile/excerpt.h"
#include "vm/data/core_classes.h"
#include "vm/data/message.h"
#include "vm/data/string.h"
#include "vm/interp/error.h"
#include "vm/interp/warning.h"

static const pm_diagnostic_t *first_diagnostic(const pm_list_t *list)
{
    return (const pm_diagnostic_t *)list->head;
}

static const pm_diagnostic_t *next_diagnostic(const pm_diagnostic_t *diagnostic)
{
    return (const pm_diagnostic_t *)diagnostic->node.next;
}

static value located(struct compiler *compiler, const uint8_t *position, const char *text)
{
    value message = string_new("", 0, compiler->encoding);
    value place = message_format("%V:%d: ", compiler->request->path, compiler_line(compiler, position));
    string_append_bytes(message, string_bytes(place), string_length(place));
    string_append_text(message, text);
    return message;
}

static _Noreturn void raise_syntax_error(const struct compiler *compiler, value message)
{
    value exception = error_new(error_syntax, message);
    field_set(exception, SYM("path"), compiler->request->path);
    error_raise_exception(exception);
}

static _Noreturn void raise_errors(struct compiler *compiler, const pm_diagnostic_t *first)
{
    for (const pm_diagnostic_t *error = first; error; error = next_diagnostic(error)) {
        if (error->level == PM_ERROR_LEVEL_LOAD)
            error_raise(error_load, "%s", error->message);
        if (error->level != PM_ERROR_LEVEL_ARGUMENT)
            continue;
        value message = located(compiler, error->location.start, error->message);
        excerpt_append(compiler, message, &(pm_diagnostic_t){.location = error->location});
        error_raise_exception(error_new(error_argument, message));
    }
    value message =
        located(compiler, first->location.start, next_diagnostic(first) ? "syntax errors found" : "syntax error found");
    if (excerpt_append(compiler, message, first))
        raise_syntax_error(compiler, message);
    for (const pm_diagnostic_t *error = first; error; error = next_diagnostic(error)) {
        value line = located(compiler, error->location.start, error->message);
        string_append_text(message, "\n");
        string_append_bytes(message, string_bytes(line), string_length(line));
    }
    raise_syntax_error(compiler, message);
}

void diagnostics_raise(struct builder *builder, const char *text)
{
    raise_errors(builder->compiler, &(pm_diagnostic_t){.location = {builder->position, builder->position},
                                                       .message = text,
                                                       .level = PM_ERROR_LEVEL_SYNTAX});
}

static void emit_warnings(struct compiler *compiler)
{
    const pm_diagnostic_t *warning = first_diagnostic(&compiler->parser.warning_list);
    for (; warning; warning = next_diagnostic(warning)) {
        if (warning->level == PM_WARNING_LEVEL_VERBOSE ? !is_truthy(warning_switches()->verbose)
                                                       : is_nil(warning_switches()->verbose))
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
        raise_errors(compiler, first_diagnostic(&compiler->parser.error_list));
}
