/* Kernel#sprintf and String#%: reading the format, choosing arguments, and the conversions to text. */
#include "vm/core/numeric/sprintf.h"

#include "vm/core/numeric/numeric.h"

/* A format picks all its arguments in one of these ways. */
enum selection {
    SELECT_UNDECIDED,
    SELECT_IN_TURN,
    SELECT_BY_NUMBER,
    SELECT_BY_NAME,
};

struct formatter {
    const char *cursor;
    const char *end;
    int encoding;
    value output;
    int argc;
    const value *argv;
    int taken;
    enum selection selection;
    value names; /* The Hash, once a name has been used. */
};

static void sprintf_append_repeated(value output, char character, long count)
{
    if (count <= 0)
        return;
    string_reserve(output, count);
    memset(string_bytes(output) + string_length(output), character, count);
    string_set_length(output, string_length(output) + count);
}

static value argument_at(const struct formatter *formatter, int index)
{
    if (index >= formatter->argc)
        error_raise(error_argument, "too few arguments");
    return formatter->argv[index];
}

static value next_argument(struct formatter *formatter)
{
    if (formatter->selection > SELECT_IN_TURN)
        error_raise(error_argument, "unnumbered(%d) mixed with %s", formatter->taken + 1,
                    formatter->selection == SELECT_BY_NAME ? "named" : "numbered");
    formatter->selection = SELECT_IN_TURN;
    return argument_at(formatter, formatter->taken++);
}

static value numbered_argument(struct formatter *formatter, int number)
{
    if (formatter->selection == SELECT_IN_TURN)
        error_raise(error_argument, "numbered(%d) after unnumbered(%d)", number, formatter->taken);
    if (formatter->selection == SELECT_BY_NAME)
        error_raise(error_argument, "numbered(%d) after named", number);
    if (number < 1)
        error_raise(error_argument, "invalid index - %d$", number);
    formatter->selection = SELECT_BY_NUMBER;
    return argument_at(formatter, number - 1);
}

static value look_up_name(value names, value key, value reference)
{
    value found = hash_find(names, key);
    if (!is_undefined(found))
        return found;
    found = CALL(names, "default", key);
    if (!is_nil(found))
        return found;
    value exception = error_new(error_key, message_format("key%V not found", reference));
    field_set(exception, SYM("receiver"), names);
    field_set(exception, SYM("key"), key);
    error_raise_exception(exception);
}

/* The cursor is just past the opening bracket. */
static value named_argument(struct formatter *formatter, char closing)
{
    const char *name = formatter->cursor;
    const char *stop = memchr(name, closing, formatter->end - name);
    if (!stop)
        error_raise(error_argument, "malformed name - unmatched parenthesis");
    formatter->cursor = stop + 1;
    value reference = string_new(name - 1, stop - name + 2, formatter->encoding);
    if (formatter->selection == SELECT_IN_TURN)
        error_raise(error_argument, "named%V after unnumbered(%d)", reference, formatter->taken);
    if (formatter->selection == SELECT_BY_NUMBER)
        error_raise(error_argument, "named%V after numbered", reference);
    if (formatter->selection == SELECT_UNDECIDED)
        formatter->names = formatter->argc == 1 ? try_convert_to_hash(formatter->argv[0]) : VALUE_NIL;
    if (is_nil(formatter->names))
        error_raise(error_argument, "one hash required");
    formatter->selection = SELECT_BY_NAME;
    value key = convert_to_symbol(string_new(name, stop - name, formatter->encoding));
    return look_up_name(formatter->names, key, reference);
}

static bool accept(struct formatter *formatter, char character)
{
    bool found = formatter->cursor < formatter->end && *formatter->cursor == character;
    formatter->cursor += found;
    return found;
}

static int read_count(struct formatter *formatter, const char *what)
{
    long count = 0;
    for (; formatter->cursor < formatter->end; formatter->cursor++) {
        if (*formatter->cursor < '0' || *formatter->cursor > '9')
            return (int)count;
        count = count * 10 + (*formatter->cursor - '0');
        if (count > INT_MAX)
            error_raise(error_argument, "%s too big", what);
    }
    error_raise(error_argument, "malformed format string - %%*[0-9]");
}

/* The cursor is just past the star. */
static int read_star(struct formatter *formatter)
{
    const char *start = formatter->cursor;
    int number = read_count(formatter, "val");
    if (accept(formatter, '$'))
        return convert_to_int(numbered_argument(formatter, number));
    formatter->cursor = start;
    return convert_to_int(next_argument(formatter));
}

struct progress {
    value argument; /* Undefined until a number or a name picks one. */
    bool has_precision;
};

static void set_flag(bool *flag, const struct directive *directive, const struct progress *progress)
{
    if (progress->has_precision)
        error_raise(error_argument, "flag after precision");
    if (directive->width != SPRINTF_UNSET)
        error_raise(error_argument, "flag after width");
    *flag = true;
}

static void set_width(struct directive *directive, const struct progress *progress, int width)
{
    if (directive->width != SPRINTF_UNSET)
        error_raise(error_argument, "width given twice");
    if (progress->has_precision)
        error_raise(error_argument, "width after precision");
    if (width == INT_MIN)
        error_raise(error_argument, "width too big");
    directive->left_aligned |= width < 0;
    directive->width = abs(width);
}

static void read_precision(struct formatter *formatter, struct directive *directive, struct progress *progress)
{
    if (progress->has_precision)
        error_raise(error_argument, "precision given twice");
    progress->has_precision = true;
    int precision = accept(formatter, '*') ? read_star(formatter) : read_count(formatter, "precision");
    directive->precision = precision < 0 ? SPRINTF_UNSET : precision;
}

static void read_width_or_position(struct formatter *formatter, struct directive *directive, struct progress *progress)
{
    int number = read_count(formatter, "width");
    if (!accept(formatter, '$'))
        set_width(directive, progress, number);
    else if (is_undefined(progress->argument))
        progress->argument = numbered_argument(formatter, number);
    else
        error_raise(error_argument, "value given twice - %d$", number);
}

/* Returns false, having done nothing, for a character that is no modifier. */
static bool read_modifier(struct formatter *formatter, struct directive *directive, struct progress *progress,
                          char character)
{
    switch (character) {
    case ' ':
        set_flag(&directive->space, directive, progress);
        return true;
    case '#':
        set_flag(&directive->alternate, directive, progress);
        return true;
    case '+':
        set_flag(&directive->plus, directive, progress);
        return true;
    case '-':
        set_flag(&directive->left_aligned, directive, progress);
        return true;
    case '0':
        set_flag(&directive->zero_padded, directive, progress);
        return true;
    case '1' ... '9':
        formatter->cursor--;
        read_width_or_position(formatter, directive, progress);
        return true;
    case '*':
        set_width(directive, progress, read_star(formatter));
        return true;
    case '.':
        read_precision(formatter, directive, progress);
        return true;
    case '<':
    case '{':
        if (formatter->selection == SELECT_BY_NAME && !is_undefined(progress->argument))
            error_raise(error_argument, "named reference after another");
        progress->argument = named_argument(formatter, character == '<' ? '>' : '}');
        return character == '<';
    default:
        return false;
    }
}

static void append_text(value output, const struct directive *directive, value text)
{
    int most = directive->conversion == 'c' ? 1 : directive->precision;
    /* The whole text decides the encoding, and before any padding does. */
    if (string_encoding(output) != string_encoding(text))
        string_set_encoding(output, encoding_require_compatible(output, text));
    if (most != SPRINTF_UNSET)
        text = string_byte_slice(text, 0, string_offset_of_character(text, most));
    long padding = directive->width == SPRINTF_UNSET ? 0 : directive->width - string_character_count(text);
    sprintf_append_repeated(output, ' ', directive->left_aligned ? 0 : padding);
    string_append(output, text);
    sprintf_append_repeated(output, ' ', directive->left_aligned ? padding : 0);
}

static value character_of(value argument, int encoding)
{
    value string = try_convert_to_string(argument);
    if (!is_nil(string))
        return string;
    int code = convert_to_int(argument);
    if (code < 0)
        error_raise(error_argument, "invalid character");
    char bytes[CHARACTER_MAXIMUM_LENGTH];
    if (encoding_form(encoding) > FORM_DUMMY && encoding_encode(encoding, code, bytes) == 0)
        error_raise(error_argument, "invalid character");
    string = string_new("", 0, encoding);
    string_append_codepoint(string, code);
    return string;
}

static void convert(struct formatter *formatter, const struct directive *directive, value argument)
{
    char conversion = directive->conversion;
    if (conversion < '!' || conversion > '~')
        error_raise(error_argument, "malformed format string");
    if (!strchr("sdfxpciuoXbBeEgGaA{", conversion))
        error_raise(error_argument, "malformed format string - %%%c", conversion);
    if (is_undefined(argument))
        argument = next_argument(formatter);
    switch (conversion) {
    case '{':
    case 's':
        append_text(formatter->output, directive, value_to_s(argument));
        break;
    case 'p':
        append_text(formatter->output, directive, value_inspect(argument));
        break;
    case 'c':
        append_text(formatter->output, directive, character_of(argument, string_encoding(formatter->output)));
        break;
    default:
        if (strchr("diuxXobB", conversion))
            sprintf_append_integer(formatter->output, directive, conversion_to_integer(argument));
        else
            sprintf_append_float(formatter->output, directive, argument);
    }
}

/* The cursor is just past the percent sign. */
static void run_directive(struct formatter *formatter)
{
    struct directive directive = {.width = SPRINTF_UNSET, .precision = SPRINTF_UNSET};
    struct progress progress = {.argument = VALUE_UNDEFINED};
    const char *start = formatter->cursor;
    do {
        if (formatter->cursor == formatter->end)
            error_raise(error_argument, "%s",
                        formatter->cursor == start ? "incomplete format specifier; use %% (double %) instead"
                                                   : "malformed format string");
        directive.conversion = *formatter->cursor++;
    } while (read_modifier(formatter, &directive, &progress, directive.conversion));
    if (directive.conversion != '%')
        convert(formatter, &directive, progress.argument);
    else if (formatter->cursor == start + 1 || !is_undefined(progress.argument))
        string_append_bytes(formatter->output, "%", 1);
    else
        error_raise(error_argument, "invalid format character - %%");
}

static void append_literal(struct formatter *formatter, const char *stop)
{
    long length = stop - formatter->cursor;
    /* As on CRuby, whatever encoding an argument has given the output. */
    string_append_bytes(formatter->output, formatter->cursor, length);
    formatter->cursor = stop;
}

static void check_all_used(const struct formatter *formatter)
{
    bool only_keywords = formatter->argc == 1 && is_hash(formatter->argv[0]);
    if (formatter->selection > SELECT_IN_TURN || formatter->taken >= formatter->argc || only_keywords)
        return;
    if (is_truthy(warning_switches()->debug))
        error_raise(error_argument, "too many arguments for format string");
    warn_verbose("too many arguments for format string");
}

value string_sprintf(value format, int argc, const value *argv)
{
    const long typical_conversion_length = 8;
    format = string_frozen(convert_to_string(format));
    conversion_check_encoding(format);
    struct formatter formatter = {
        .cursor = string_bytes(format),
        .end = string_bytes(format) + string_length(format),
        .encoding = string_encoding(format),
        .output =
            string_with_capacity(string_length(format) + argc * typical_conversion_length, string_encoding(format)),
        .argc = argc,
        .argv = argv,
    };
    while (formatter.cursor < formatter.end) {
        const char *percent = memchr(formatter.cursor, '%', formatter.end - formatter.cursor);
        if (percent != formatter.cursor)
            append_literal(&formatter, percent ? percent : formatter.end);
        if (accept(&formatter, '%'))
            run_directive(&formatter);
    }
    check_all_used(&formatter);
    return formatter.output;
}

static value kernel_sprintf(value self, int argc, const value *argv)
{
    if (argc == 0)
        error_raise(error_argument, "too few arguments");
    return string_sprintf(argv[0], argc - 1, argv + 1);
}

static value string_percent(value self, int argc, const value *argv)
{
    value arguments = try_convert_to_array(argv[0]);
    if (is_nil(arguments))
        return string_sprintf(self, 1, argv);
    /* A conversion runs Ruby code, which could change the caller's array. */
    arguments = array_copy(arguments);
    return string_sprintf(self, (int)array_length(arguments), array_items(arguments));
}

static const struct builtin functions[] = {
    {"sprintf", kernel_sprintf, 0, ANY_COUNT, 0},
    {"format", kernel_sprintf, 0, ANY_COUNT, 0},
    {0},
};

static const struct builtin string_methods[] = {{"%", string_percent, 1, 1, 0}, {0}};

void sprintf_initialize(void)
{
    define_module_functions(module_kernel, functions);
    define_methods(class_string, string_methods);
}
