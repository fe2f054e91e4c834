/* The class Symbol. Most of its methods are String's, applied to the name. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/string/internal.h"
#include "vm/core/string/string.h"

static bool is_one_of(const char *text, long length, const char *const *choices, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if ((long)strlen(choices[i]) == length && memcmp(choices[i], text, length) == 0)
            return true;
    }
    return false;
}

static bool is_name_byte(char byte)
{
    return is_ascii_letter(byte) || is_ascii_digit(byte) || byte == '_' || (byte & 0x80);
}

/* The end of the identifier at `cursor`, or NULL if there is none or it cannot be printed. */
static const char *skip_identifier(int encoding, const char *cursor, const char *end)
{
    if (cursor == end || !is_name_byte(*cursor) || is_ascii_digit(*cursor))
        return NULL;
    while (cursor < end && is_name_byte(*cursor)) {
        if (!encoding_is_printable(encoding, encoding_next_codepoint(encoding, &cursor, end)))
            return NULL;
    }
    return cursor;
}

/* `text` follows the "$". */
static bool is_special_global(const char *text, long length)
{
    if (length == 1 && *text && strchr("~*$?!@/\\;,.=:<>\"&`'+0", *text))
        return true;
    if (length == 2 && *text == '-')
        return is_name_byte(text[1]);
    return length > 0 && *text != '0' && (long)strspn(text, "0123456789") == length;
}

static bool needs_no_quotes(value symbol)
{
    static const char *const operators[] = {"+",  "-",   "*",  "/",  "%",  "**", "+@",  "-@", "~",  "!",
                                            "==", "===", "=~", "!=", "!~", "<",  "<=",  ">",  ">=", "<=>",
                                            "<<", ">>",  "&",  "|",  "^",  "[]", "[]=", "`"};
    int encoding = symbol_encoding(symbol);
    const char *text = symbol_text(symbol);
    long length = (long)symbol_length(symbol);
    const char *end = text + length;
    enum code_range range = encoding_scan(encoding, text, end);
    if (range != CODE_RANGE_ASCII && (range == CODE_RANGE_BROKEN || encoding != encoding_for_inspect()))
        return false;
    if (*text == '$')
        return is_special_global(text + 1, length - 1) || skip_identifier(encoding, text + 1, end) == end;
    if (*text == '@')
        return skip_identifier(encoding, text + (text[1] == '@' ? 2 : 1), end) == end;
    const char *after = skip_identifier(encoding, text, end);
    if (!after)
        return is_one_of(text, length, operators, COUNT_OF(operators));
    return after == end || (after == end - 1 && (*after == '?' || *after == '!' || *after == '='));
}

value symbol_inspect(value symbol)
{
    value text = needs_no_quotes(symbol) ? symbol_name(symbol) : string_inspect(symbol_name(symbol));
    value result = string_with_capacity(string_length(text) + 1, string_encoding(text));
    string_append_bytes(result, ":", 1);
    string_append_bytes(result, string_bytes(text), string_length(text));
    return result;
}

static value method_inspect(value self, int argc, const value *argv)
{
    return symbol_inspect(self);
}

static value method_name(value self, int argc, const value *argv)
{
    return symbol_name(self);
}

static value method_to_s(value self, int argc, const value *argv)
{
    return string_from_symbol(self);
}

static value method_to_sym(value self, int argc, const value *argv)
{
    return self;
}

static value method_to_proc(value self, int argc, const value *argv)
{
    return proc_from_symbol(self);
}

static value method_equal(value self, int argc, const value *argv)
{
    return boolean(self == argv[0]);
}

static value method_compare(value self, int argc, const value *argv)
{
    return is_symbol(argv[0]) ? fixnum(string_compare(symbol_name(self), symbol_name(argv[0]))) : VALUE_NIL;
}

static value method_casecmp(value self, int argc, const value *argv)
{
    return is_symbol(argv[0]) ? string_casecmp(symbol_name(self), 1, (value[]){symbol_name(argv[0])}) : VALUE_NIL;
}

static value method_casecmp_p(value self, int argc, const value *argv)
{
    return is_symbol(argv[0]) ? string_casecmp_p(symbol_name(self), 1, (value[]){symbol_name(argv[0])}) : VALUE_NIL;
}

static value method_length(value self, int argc, const value *argv)
{
    return fixnum(string_character_count(symbol_name(self)));
}

static value method_empty_p(value self, int argc, const value *argv)
{
    return boolean(symbol_length(self) == 0);
}

static value method_encoding(value self, int argc, const value *argv)
{
    return encoding_object(symbol_encoding(self));
}

static value method_element(value self, int argc, const value *argv)
{
    return string_element(symbol_name(self), argc, argv);
}

static value method_start_with_p(value self, int argc, const value *argv)
{
    return string_start_with(symbol_name(self), argc, argv);
}

static value method_end_with_p(value self, int argc, const value *argv)
{
    return string_end_with(symbol_name(self), argc, argv);
}

static value method_succ(value self, int argc, const value *argv)
{
    return string_to_symbol(string_successor(symbol_name(self)));
}

static value method_upcase(value self, int argc, const value *argv)
{
    return string_to_symbol(string_upcase(symbol_name(self), argc, argv));
}

static value method_downcase(value self, int argc, const value *argv)
{
    return string_to_symbol(string_downcase(symbol_name(self), argc, argv));
}

static value method_capitalize(value self, int argc, const value *argv)
{
    return string_to_symbol(string_capitalize(symbol_name(self), argc, argv));
}

static value method_swapcase(value self, int argc, const value *argv)
{
    return string_to_symbol(string_swapcase(symbol_name(self), argc, argv));
}

static value method_all_symbols(value self, int argc, const value *argv)
{
    return symbol_all();
}

static const struct builtin methods[] = {
    {"inspect", method_inspect, 0, 0, BUILTIN_LEAF},
    {"name", method_name, 0, 0, BUILTIN_LEAF},
    {"to_s", method_to_s, 0, 0, BUILTIN_LEAF},
    {"id2name", method_to_s, 0, 0, BUILTIN_LEAF},
    {"to_sym", method_to_sym, 0, 0, BUILTIN_LEAF},
    {"intern", method_to_sym, 0, 0, BUILTIN_LEAF},
    {"to_proc", method_to_proc, 0, 0, 0},
    {"==", method_equal, 1, 1, BUILTIN_LEAF},
    {"===", method_equal, 1, 1, BUILTIN_LEAF},
    {"<=>", method_compare, 1, 1, BUILTIN_LEAF},
    {"casecmp", method_casecmp, 1, 1, BUILTIN_LEAF},
    {"casecmp?", method_casecmp_p, 1, 1, BUILTIN_LEAF},
    {"length", method_length, 0, 0, BUILTIN_LEAF},
    {"size", method_length, 0, 0, BUILTIN_LEAF},
    {"empty?", method_empty_p, 0, 0, BUILTIN_LEAF},
    {"encoding", method_encoding, 0, 0, BUILTIN_LEAF},
    {"[]", method_element, 1, 2, BUILTIN_LEAF},
    {"slice", method_element, 1, 2, BUILTIN_LEAF},
    {"start_with?", method_start_with_p, 0, ANY_COUNT, BUILTIN_LEAF},
    {"end_with?", method_end_with_p, 0, ANY_COUNT, BUILTIN_LEAF},
    {"succ", method_succ, 0, 0, 0},
    {"next", method_succ, 0, 0, 0},
    {"upcase", method_upcase, 0, ANY_COUNT, BUILTIN_LEAF},
    {"downcase", method_downcase, 0, ANY_COUNT, BUILTIN_LEAF},
    {"capitalize", method_capitalize, 0, ANY_COUNT, BUILTIN_LEAF},
    {"swapcase", method_swapcase, 0, ANY_COUNT, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"all_symbols", method_all_symbols, 0, 0, 0},
    {0},
};

void symbol_class_define(void)
{
    class_set_allocator(class_symbol, NULL);
    method_add(singleton_class_of(class_symbol), SYM("new"), method_new(METHOD_UNDEFINED), VISIBILITY_PUBLIC);
    module_include(class_symbol, module_comparable);
    define_methods(class_symbol, methods);
    define_singleton_methods(class_symbol, singleton_methods);
}
