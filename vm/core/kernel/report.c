/* How an exception is shown: detailed_message, full_message, and the report of an uncaught one. */
#include <unistd.h>

#include "vm/core/kernel/internal.h"
#include "vm/core/load/load.h"
#include "vm/core/numeric/numeric.h"

#define BOLD "\033[1m"
#define UNDERLINE "\033[1;4m"
#define RESET "\033[m"

/* A stack overflow shows this many frames from each end. */
#define OVERFLOW_HEAD 8
#define OVERFLOW_TAIL 4

static long backtrace_limit = -1;

long report_backtrace_limit(void)
{
    return backtrace_limit;
}

void report_set_backtrace_limit(long limit)
{
    backtrace_limit = limit;
}

struct report {
    value text;
    value options; /* The keywords for detailed_message. */
    value shown;   /* The exceptions so far, since causes can form a cycle. */
    bool highlight;
    bool bottom;
};

/* Messages and paths may disagree about encodings, and a report must come out all the same. */
static void append(value text, value part)
{
    string_append_bytes(text, string_bytes(part), string_length(part));
}

static void append_in_bold(value text, const char *bytes, const char *end)
{
    while (bytes < end) {
        const char *newline = memchr(bytes, '\n', end - bytes);
        const char *line_end = newline ? newline : end;
        if (line_end > bytes) {
            string_append_text(text, BOLD);
            string_append_bytes(text, bytes, line_end - bytes);
            string_append_text(text, RESET);
        }
        string_append_text(text, newline ? "\n" : "");
        bytes = line_end + 1;
    }
}

static value decorate(value klass, value message, bool highlight)
{
    value name = module_display_name(klass);
    if (!is_string(message) || string_length(message) == 0) {
        value shown = klass == error_runtime && is_string(message) ? string_from_text("unhandled exception") : name;
        return highlight ? message_format(UNDERLINE "%V" RESET, shown) : shown;
    }
    const char *bytes = string_bytes(message);
    const char *end = bytes + string_length(message);
    const char *newline = memchr(bytes, '\n', end - bytes);
    const char *rest = newline ? newline : end;
    value text = string_new("", 0, string_encoding(message));
    string_append_text(text, highlight ? BOLD : "");
    string_append_bytes(text, bytes, rest - bytes);
    if (!is_nil(module_of(klass)->name))
        append(text, message_format(highlight ? " (" UNDERLINE "%V" RESET BOLD ")" : " (%V)", name));
    string_append_text(text, highlight ? RESET : "");
    if (highlight)
        append_in_bold(text, rest, end);
    else
        string_append_bytes(text, rest, end - rest);
    return text;
}

static value option(value options, value name)
{
    return is_nil(options) ? VALUE_NIL : hash_get(options, name);
}

static bool highlight_option(value options, bool otherwise)
{
    value highlight = option(options, SYM("highlight"));
    if (!is_nil(highlight) && highlight != VALUE_TRUE && highlight != VALUE_FALSE)
        error_raise(error_argument, "expected true or false as highlight: %I", highlight);
    return is_nil(highlight) ? otherwise : is_truthy(highlight);
}

static value exception_detailed_message(value self, int argc, const value *argv)
{
    struct arguments given = forwarded_arguments(argc, argv);
    bool highlight = highlight_option(keywords_take(&argc, argv), false);
    arguments_check_count(argc, 0, 0);
    value suggestions = gems_load_suggestions_for(self);
    if (!is_nil(suggestions))
        return call_resolved(method_find(module_of(suggestions), SYM("detailed_message")), self, given);
    value message = call_if_responds(self, SYM("message"), ARGUMENTS());
    return decorate(class_of(self), is_undefined(message) ? VALUE_NIL : try_convert_to_string(message), highlight);
}

static void append_headline(struct report *report, value exception, value backtrace)
{
    value path;
    int line;
    if (is_array(backtrace) && is_string(array_at(backtrace, 0)))
        append(report->text, array_at(backtrace, 0));
    else if (frame_caller_location(&path, &line))
        append(report->text, backtrace_line_at(backtrace_capture(), 0));
    else
        append(report->text, value_to_s(global_get(SYM("$0"))));
    string_append_text(report->text, ": ");

    struct arguments arguments = ARGUMENTS(report->options);
    arguments.keywords = true;
    value message = call_if_responds(exception, SYM("detailed_message"), arguments);
    message = is_undefined(message) ? VALUE_NIL : try_convert_to_string(message);
    if (is_nil(message) || string_length(message) == 0)
        message = decorate(class_of(exception), message, report->highlight);
    append(report->text, message);
}

static void end_line(value text)
{
    if (string_length(text) > 0 && string_bytes(text)[string_length(text) - 1] != '\n')
        string_append_text(text, "\n");
}

static void append_frames(struct report *report, value exception, value backtrace)
{
    long count = is_array(backtrace) ? array_length(backtrace) : 0;
    long skip_from = count;
    long skipped = 0;
    if (is_kind_of(exception, error_system_stack) && count > 2 * (OVERFLOW_HEAD + 1)) {
        skip_from = OVERFLOW_HEAD + 1;
        skipped = count - skip_from - OVERFLOW_TAIL;
    }
    if (backtrace_limit >= 0 && count > backtrace_limit + 2) {
        skip_from = backtrace_limit + 1;
        skipped = count - skip_from;
    }
    int width = (int)string_length(value_to_s(fixnum(count)));
    for (long i = 1; i < count; i++) {
        if (i == skip_from) {
            append(report->text, message_format("\t ... %ld levels...\n", skipped));
            i += skipped - 1;
            continue;
        }
        value line = array_at(backtrace, report->bottom ? count - i : i);
        value number = string_sprintf(string_from_text("%*d: "), 2, (value[]){fixnum(width), fixnum(count - i)});
        append(report->text, message_format("\t%sfrom ", report->bottom ? string_to_text(number) : ""));
        append(report->text, value_to_s(line));
        string_append_text(report->text, "\n");
    }
}

static void append_exception(struct report *report, value exception)
{
    value backtrace = CALL(exception, "backtrace");
    if (report->bottom)
        append_frames(report, exception, backtrace);
    append_headline(report, exception, backtrace);
    end_line(report->text);
    if (!report->bottom)
        append_frames(report, exception, backtrace);
}

static value full_message(value exception, value options, bool highlight, bool bottom)
{
    struct report report = {string_from_text(""), is_nil(options) ? hash_new(0) : hash_copy(options),
                            hash_new_by_identity(), highlight, bottom};
    hash_set(report.options, SYM("highlight"), boolean(highlight));
    for (value link = exception; is_kind_of(link, class_exception); link = field_get(link, SYM("cause"))) {
        if (!is_undefined(hash_find(report.shown, link)))
            break;
        if (link == exception || !is_kind_of(link, error_system_exit))
            hash_set(report.shown, link, VALUE_TRUE);
    }
    if (bottom)
        string_append_text(report.text, highlight ? BOLD "Traceback" RESET " (most recent call last):\n"
                                                  : "Traceback (most recent call last):\n");
    value chain = hash_keys(report.shown);
    while (array_length(chain) > 0)
        append_exception(&report, bottom ? array_pop(chain) : array_shift(chain));
    return report.text;
}

static bool errors_go_to_terminal(void)
{
    return global_get(SYM("$stderr")) == constant_find(class_object, SYM("STDERR"), CONSTANT_OWN) &&
           isatty(STDERR_FILENO);
}

static value exception_full_message(value self, int argc, const value *argv)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 0, 0);
    value order = option(options, SYM("order"));
    if (!is_nil(order) && order != SYM("top") && order != SYM("bottom"))
        error_raise(error_argument, "expected :top or :bottom as order: %I", order);
    return full_message(self, options, highlight_option(options, errors_go_to_terminal()), order == SYM("bottom"));
}

static value exception_to_tty(value self, int argc, const value *argv)
{
    return boolean(errors_go_to_terminal());
}

static value build_report(void *exception)
{
    return full_message((value)exception, VALUE_NIL, errors_go_to_terminal(), false);
}

value exception_report(value exception)
{
    value thrown;
    value text = error_protect(build_report, (void *)exception, &thrown);
    if (thrown) {
        /* The exception's own methods failed, so use only its fields. */
        value lines = exception_backtrace(exception);
        value place = is_array(lines) ? array_at(lines, 0) : VALUE_NIL;
        text = is_string(place) ? message_format("%V: ", place) : string_from_text("");
        append(text, decorate(class_of(exception), field_get(exception, SYM("message")), false));
    }
    end_line(text);
    return text;
}

static const struct builtin exception_methods[] = {
    {"detailed_message", exception_detailed_message, 0, 1, 0},
    {"full_message", exception_full_message, 0, 1, 0},
    {0},
};

void kernel_define_report(void)
{
    define_methods(class_exception, exception_methods);
    define_singleton_methods(class_exception, (const struct builtin[]){{"to_tty?", exception_to_tty, 0, 0, 0}, {0}});
}
