/* Taking apart the arguments of a C method. */
#include "vm/capi/internal.h"

/* Which last Hash counts as keywords. */
enum scan_mode {
    SCAN_CALLED_KEYWORDS,
    SCAN_KEYWORDS,
    SCAN_LAST_HASH = 3,
};

/* A format of rb_scan_args, such as "12*1:&". */
struct signature {
    int leading;
    int optional;
    bool has_rest;
    int trailing;
    bool has_keywords;
    bool has_block;
};

static int take_count(const char **format)
{
    return is_ascii_digit(**format) ? *(*format)++ - '0' : 0;
}

static bool take_sign(const char **format, char sign)
{
    bool is_there = **format == sign;
    *format += is_there;
    return is_there;
}

static struct signature parse_signature(const char *format)
{
    const char *rest = format;
    struct signature signature;
    signature.leading = take_count(&rest);
    signature.optional = take_count(&rest);
    signature.has_rest = take_sign(&rest, '*');
    signature.trailing = take_count(&rest);
    signature.has_keywords = take_sign(&rest, ':');
    signature.has_block = take_sign(&rest, '&');
    if (*rest)
        error_raise(error_fatal, "bad scan arg format: %s", format);
    return signature;
}

/* A NULL in place of a variable drops the argument. */
static void assign(va_list *variables, value content)
{
    value *variable = va_arg(*variables, value *);
    if (variable)
        *variable = content;
}

static bool ends_in_keywords(enum scan_mode mode, value last)
{
    return mode == SCAN_CALLED_KEYWORDS ? keywords_given() && is_hash(last) : mode == SCAN_KEYWORDS || is_hash(last);
}

static int scan(enum scan_mode mode, int argc, const value *argv, const char *format, va_list *variables)
{
    struct signature signature = parse_signature(format);
    value keywords = VALUE_NIL;
    if (signature.has_keywords && argc > 0 && ends_in_keywords(mode, argv[argc - 1]))
        keywords = hash_duplicate(convert_to_hash(argv[--argc]));
    int required = signature.leading + signature.trailing;
    arguments_check_count(argc, required, signature.has_rest ? ANY_COUNT : required + signature.optional);
    const value *trailing = argv + argc - signature.trailing;
    for (int i = 0; i < signature.leading + signature.optional; i++)
        assign(variables, argv < trailing ? *argv++ : VALUE_NIL);
    if (signature.has_rest)
        assign(variables, array_from_values(trailing - argv, argv));
    for (int i = 0; i < signature.trailing; i++)
        assign(variables, trailing[i]);
    if (signature.has_keywords)
        assign(variables, keywords);
    if (signature.has_block)
        assign(variables, block_to_proc(current_block()));
    return argc;
}

CAPI int rb_scan_args(int argc, const value *argv, const char *format, ...)
{
    va_list variables;
    va_start(variables, format);
    argc = scan(SCAN_CALLED_KEYWORDS, argc, argv, format, &variables);
    va_end(variables);
    return argc;
}

CAPI int rb_scan_args_kw(int mode, int argc, const value *argv, const char *format, ...)
{
    va_list variables;
    va_start(variables, format);
    argc = scan(mode, argc, argv, format, &variables);
    va_end(variables);
    return argc;
}

/* Keywords */

static _Noreturn void raise_keyword_error(const char *problem, value names)
{
    value shown = array_new(array_length(names));
    for (long i = 0; i < array_length(names); i++)
        array_push(shown, value_inspect(array_at(names, i)));
    error_raise(error_argument, "%s keyword%s: %V", problem, array_length(names) > 1 ? "s" : "",
                message_list(shown, ", "));
}

/* Moves the named entries from the Hash to `results`; with NULL for that, it only counts them. A negative `optional`
 * stands for -1 - optional of them, and allows other keys too. */
CAPI int rb_get_kwargs(value keywords, const ID *names, int required, int optional, value *results)
{
    int count = required + (optional < 0 ? -1 - optional : optional);
    bool has_any = is_truthy(keywords);
    value missing = VALUE_NIL;
    int found = 0;
    for (int i = 0; i < count; i++) {
        if (i == required && !is_nil(missing))
            break;
        value name = symbol_of_id(names[i]);
        value content = !has_any ? VALUE_UNDEFINED : results ? hash_delete(keywords, name) : hash_find(keywords, name);
        if (results)
            results[i] = content;
        found += !is_undefined(content);
        if (is_undefined(content) && i < required) {
            missing = is_nil(missing) ? array_new(0) : missing;
            array_push(missing, name);
        }
    }
    if (!is_nil(missing))
        raise_keyword_error("missing", missing);
    if (has_any && optional >= 0 && hash_size(keywords) > (results ? 0 : found)) {
        for (int i = 0; i < count; i++)
            hash_delete(keywords, symbol_of_id(names[i]));
        raise_keyword_error("unknown", hash_keys(keywords));
    }
    return found;
}

/* Returns the entries whose keys are Symbols, and leaves the others in `*hash`. An empty part is 0. */
CAPI value rb_extract_keywords(value *hash)
{
    value source = *hash;
    value parts[2] = {0, hash_size(source) == 0 ? source : 0};
    value key;
    value content;
    for (long cursor = 0; hash_next(source, &cursor, &key, &content);) {
        value *part = &parts[is_symbol(key)];
        *part = *part ? *part : hash_new(0);
        hash_set(*part, key, content);
    }
    *hash = parts[0];
    return parts[1];
}

CAPI int rb_opts_exception_p(value options, int otherwise)
{
    value given;
    if (!rb_get_kwargs(options, (ID[]){id_of_symbol(SYM("exception"))}, 0, 1, &given))
        return otherwise;
    if (given != VALUE_TRUE && given != VALUE_FALSE)
        error_raise(error_argument, "expected true or false as exception: %I", given);
    return given == VALUE_TRUE;
}
