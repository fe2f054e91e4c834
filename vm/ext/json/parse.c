/* Reads JSON into Ruby objects. It takes comments, as the gem does, and leaves invalid UTF-8 in strings as it is. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/numeric/numeric.h"
#include <math.h>

#include "vm/data/encoding.h"
#include "vm/ext/json/json.h"
#include "vm/thread/long_loop.h"

enum {
    PENDING_VALUES = 32, /* Read before their container is made, so that a small one gets exactly its size. */
    KEY_CACHE_SIZE = 128,
    LONGEST_CACHED_KEY = 64,
    LONGEST_EXCERPT = 32,
    MOST_WARNINGS = 5, /* For one document. */
    FIXNUM_DIGITS = 18,
    WORD_DIGITS = 19,
};

struct reader {
    const char *start;
    const char *at;
    const char *end;
    const struct json_parse_options *options;
    int depth;
    int warnings;
    /* Records of one document mostly repeat the same keys. This is a cache and not a table: a key replaces any other in
     * its place, so three of its bytes are hash enough, and no document can make a search long. */
    value keys[KEY_CACHE_SIZE];
};

/* Errors */

static void locate(const struct reader *reader, const char *at, long *line, long *column)
{
    const char *line_start = reader->start;
    *line = 1;
    for (const char *newline; (newline = memchr(line_start, '\n', at - line_start)); line_start = newline + 1)
        ++*line;
    *column = at - line_start + 1;
}

static value excerpt(const struct reader *reader, const char *at)
{
    if (at == reader->end)
        return string_from_text("EOF");
    if ((uint8_t)*at < ' ')
        return message_format("'\\x%02X'", *at);
    const char *stop = at + 1;
    while (stop < reader->end && stop - at < LONGEST_EXCERPT && (uint8_t)*stop > ' ')
        stop++;
    /* The gem leaves out a last character of several bytes, whether or not it was cut. */
    while (stop > at && is_utf8_continuation(stop[-1]))
        stop--;
    stop -= stop > at && (uint8_t)stop[-1] >= 0xc0;
    return message_format("'%V'", CALL(string_new(at, stop - at, ENCODING_UTF_8), "scrub"));
}

static _Noreturn void fail_with(const struct reader *reader, const char *at, value complaint)
{
    long line;
    long column;
    locate(reader, at, &line, &column);
    value message = message_format("%V at line %ld column %ld", complaint, line, column);
    value error = error_new(json_constant(SYM("ParserError")), message);
    field_set(error, SYM("@line"), fixnum(line));
    field_set(error, SYM("@column"), fixnum(column));
    error_raise_exception(error);
}

/* A %V in the format stands for the text at that place. */
static _Noreturn void fail(const struct reader *reader, const char *at, const char *format)
{
    fail_with(reader, at, message_format(format, excerpt(reader, at)));
}

/* Blanks and comments */

static void skip_comment(struct reader *reader)
{
    const char *start = reader->at;
    if (reader->end - start < 2 || (start[1] != '/' && start[1] != '*'))
        fail(reader, start, "unexpected token %V");
    const char *closer = start[1] == '*' ? "*/" : "\n";
    const char *found = memmem(start + 2, reader->end - start - 2, closer, strlen(closer));
    if (!found && start[1] == '*')
        fail(reader, start, "unterminated comment, expected closing '*/'");
    reader->at = found ? found + strlen(closer) : reader->end;
}

static int skip_blanks(struct reader *reader)
{
    while (reader->at < reader->end) {
        uint8_t byte = *reader->at;
        if (byte == '/')
            skip_comment(reader);
        else if (byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r')
            reader->at++;
        else
            return byte;
    }
    return -1;
}

/* The next byte that counts, or -1 at the end. */
static inline int peek(struct reader *reader)
{
    if (LIKELY(reader->at < reader->end && (uint8_t)*reader->at > ' ' && *reader->at != '/'))
        return (uint8_t)*reader->at;
    return skip_blanks(reader);
}

static inline bool accept(struct reader *reader, int byte)
{
    if (peek(reader) != byte)
        return false;
    reader->at++;
    return true;
}

/* Strings */

struct quoted {
    const char *start;
    long length;
    bool has_escapes;
    bool is_ascii; /* False is not certain. */
};

static inline const char *find_special(const char *at, const char *end, uint64_t *seen)
{
    for (; end - at >= 8; at += 8) {
        uint64_t word = json_load_word(at);
        uint64_t found = json_find_special(word);
        *seen |= word & (found - 1);
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    for (; at < end && !json_is_special(*at); at++)
        *seen |= (uint8_t)*at;
    return at;
}

static inline struct quoted scan_quoted(struct reader *reader)
{
    struct quoted quoted = {.start = reader->at + 1};
    const char *at = quoted.start;
    uint64_t seen = 0;
    while ((at = find_special(at, reader->end, &seen)) < reader->end && *at != '"') {
        if (*at != '\\' && !reader->options->allow_control_characters)
            fail(reader, at, "invalid ASCII control character in string: %V");
        quoted.has_escapes |= *at == '\\';
        at += 1 + (*at == '\\' && at + 1 < reader->end);
    }
    if (at == reader->end)
        fail(reader, at, "unexpected end of input, expected closing \"");
    quoted.length = at - quoted.start;
    quoted.is_ascii = !(seen & EACH_BYTE(0x80));
    reader->at = at + 1;
    return quoted;
}

/* Of the "\uXXXX" at `at`; -1 if there is none. */
static int32_t code_unit(const char *at, const char *end)
{
    int32_t unit = 0;
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 2; i < 6; i++) {
        int letter = at[i] | 0x20;
        bool is_digit = at[i] >= '0' && at[i] <= '9';
        if (!is_digit && (letter < 'a' || letter > 'f'))
            return -1;
        unit = unit << 4 | (is_digit ? at[i] - '0' : letter - 'a' + 10);
    }
    return unit;
}

static char *unescape_unicode(const struct reader *reader, const char **cursor, const char *end, char *out)
{
    const char *at = *cursor;
    int32_t codepoint = code_unit(at, end);
    if (codepoint < 0)
        fail(reader, at, "incomplete unicode character escape sequence at %V");
    *cursor += 6;
    if ((codepoint & 0xfc00) == 0xd800) {
        int32_t low = code_unit(*cursor, end);
        if (low < 0 || (low & 0xfc00) != 0xdc00)
            fail(reader, at, low < 0 ? "incomplete surrogate pair at %V" : "invalid surrogate pair at %V");
        codepoint = 0x10000 + ((codepoint & 0x3ff) << 10 | (low & 0x3ff));
        *cursor += 6;
    }
    if (!is_surrogate(codepoint))
        return out + encoding_encode(ENCODING_UTF_8, codepoint, out);
    return mempcpy(out, (uint8_t[]){0xed, 0x80 | (codepoint >> 6 & 0x3f), 0x80 | (codepoint & 0x3f)}, 3);
}

/* No escape is shorter than what it stands for. */
static value unescape(const struct reader *reader, struct quoted quoted)
{
    static const char meanings[256] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    value string = string_with_capacity(quoted.length, ENCODING_UTF_8);
    char *out = string_bytes(string);
    const char *at = quoted.start;
    const char *end = at + quoted.length;
    for (const char *backslash; (backslash = memchr(at, '\\', end - at));) {
        out = mempcpy(out, at, backslash - at);
        at = backslash;
        if (at[1] == 'u') {
            out = unescape_unicode(reader, &at, end, out);
            continue;
        }
        uint8_t letter = at[1];
        if (letter < ' ' && !reader->options->allow_control_characters)
            fail(reader, at, "invalid ASCII control character in string: %V");
        if (!meanings[letter] && !reader->options->allow_invalid_escape)
            fail(reader, at, "invalid escape character in string: %V");
        *out++ = (char)(meanings[letter] ? meanings[letter] : letter);
        at += 2;
    }
    string_set_length(string, (char *)mempcpy(out, at, end - at) - string_bytes(string));
    return string;
}

static inline value string_from(const struct reader *reader, struct quoted quoted)
{
    value string =
        quoted.has_escapes ? unescape(reader, quoted) : string_new(quoted.start, quoted.length, ENCODING_UTF_8);
    if (reader->options->freeze)
        return string_intern(string_bytes(string), string_length(string), ENCODING_UTF_8);
    if (quoted.is_ascii && !quoted.has_escapes)
        header_of(string)->flags |= CODE_RANGE_ASCII;
    return string;
}

static value key_from(const struct reader *reader, struct quoted quoted)
{
    value string = string_from(reader, quoted);
    if (!reader->options->symbolize_names)
        return object_freeze(string);
    return string_code_range(string) == CODE_RANGE_BROKEN ? CALL(string, "to_sym") : symbol_from_string(string);
}

static value read_key(struct reader *reader)
{
    struct quoted quoted = scan_quoted(reader);
    const uint8_t *text = (const uint8_t *)quoted.start;
    long length = quoted.length;
    if (quoted.has_escapes || length == 0 || length > LONGEST_CACHED_KEY)
        return key_from(reader, quoted);
    value *slot =
        &reader->keys[(text[0] * 31 + text[length / 2] * 7 + text[length - 1] * 13 + length) % KEY_CACHE_SIZE];
    bool is_cached = is_symbol(*slot)
                         ? (long)symbol_length(*slot) == length && !memcmp(symbol_text(*slot), text, length)
                         : *slot && string_length(*slot) == length && !memcmp(string_bytes(*slot), text, length);
    if (!is_cached)
        *slot = key_from(reader, quoted);
    /* A key that repeats is interned: it then knows its hash, and is the very string that a literal looks up. */
    else if (!is_symbol(*slot) && !(header_of(*slot)->flags & STRING_INTERNED))
        *slot = string_intern(quoted.start, length, ENCODING_UTF_8);
    return *slot;
}

/* Numbers and words */

static value read_word(struct reader *reader, const char *word, value meaning, bool is_allowed)
{
    size_t length = strlen(word);
    if (!is_allowed || (size_t)(reader->end - reader->at) < length || memcmp(reader->at, word, length) != 0)
        fail(reader, reader->at, "unexpected token %V");
    reader->at += length;
    return meaning;
}

/* Returns how many there were. `*digits` wraps if there are many. */
static inline long read_digits(struct reader *reader, uint64_t *digits)
{
    const char *at = reader->at;
    for (; at < reader->end && (uint8_t)(*at - '0') < 10; at++)
        *digits = *digits * 10 + (*at - '0');
    long count = at - reader->at;
    reader->at = at;
    return count;
}

static inline bool accept_either(struct reader *reader, char first, char second)
{
    bool found = reader->at < reader->end && (*reader->at == first || *reader->at == second);
    reader->at += found;
    return found;
}

static value decimal_from(const struct reader *reader, const char *start)
{
    const struct json_parse_options *options = reader->options;
    if (!options->decimal_class)
        return float_parse(start, reader->at - start, false);
    value text = string_new(start, reader->at - start, ENCODING_US_ASCII);
    return call_method(options->decimal_class, options->decimal_method, ARGUMENTS(text));
}

static value short_decimal(uint64_t digits, long decimals, bool is_negative)
{
    uint64_t power = 1;
    while (decimals-- > 0)
        power *= 10;
    double magnitude = parse_exact_quotient(digits, power);
    return float_new(is_negative ? -magnitude : magnitude);
}

static value read_number(struct reader *reader)
{
    const char *start = reader->at;
    bool is_negative = accept_either(reader, '-', '-');
    uint64_t digits = 0;
    uint64_t exponent = 0;
    long count = read_digits(reader, &digits);
    if (count == 0 && accept_either(reader, 'I', 'I')) {
        reader->at = start;
        return read_word(reader, "-Infinity", float_new(-INFINITY), reader->options->allow_nan);
    }
    bool has_fraction = accept_either(reader, '.', '.');
    long decimals = has_fraction ? read_digits(reader, &digits) : 0;
    bool is_valid = (count == 1 || (count > 1 && start[is_negative] != '0')) && (!has_fraction || decimals > 0);
    bool has_exponent = accept_either(reader, 'e', 'E');
    if (has_exponent)
        accept_either(reader, '+', '-');
    if (!is_valid || (has_exponent && !read_digits(reader, &exponent)))
        fail(reader, start, "invalid number: %V");
    if (has_fraction && !has_exponent && count + decimals <= WORD_DIGITS && !reader->options->decimal_class)
        return short_decimal(digits, decimals, is_negative);
    if (has_fraction || has_exponent)
        return decimal_from(reader, start);
    if (count > FIXNUM_DIGITS)
        return integer_parse(start, reader->at - start, 10, false);
    return fixnum(is_negative ? -(long)digits : (long)digits);
}

/* Containers */

static value read_value(struct reader *reader);

static inline value finish(const struct reader *reader, value object)
{
    return UNLIKELY(reader->options->on_load) ? block_call(reader->options->on_load, ARGUMENTS(object)) : object;
}

static void enter(struct reader *reader)
{
    reader->at++;
    if (++reader->depth > reader->options->max_nesting && reader->options->max_nesting)
        error_raise(json_constant(SYM("NestingError")), "nesting of %d is too deep", reader->depth);
    stack_check();
}

static value leave(struct reader *reader, value container)
{
    reader->depth--;
    return reader->options->freeze ? object_freeze(container) : container;
}

/* After an element: whether another follows. */
static inline bool continues(struct reader *reader, int closer, const char *complaint)
{
    long_loop_poll(reader->at - reader->start);
    if (accept(reader, ','))
        return !(reader->options->allow_trailing_comma && accept(reader, closer));
    if (!accept(reader, closer))
        fail(reader, reader->at, complaint);
    return false;
}

static value read_array(struct reader *reader)
{
    const char *complaint = "expected ',' or ']' after array value";
    value pending[PENDING_VALUES];
    long count = 0;
    enter(reader);
    bool has_more = !accept(reader, ']');
    for (; has_more && count < PENDING_VALUES; has_more = continues(reader, ']', complaint))
        pending[count++] = read_value(reader);
    value array = array_from_values(count, pending);
    for (; has_more; has_more = continues(reader, ']', complaint))
        array_push(array, read_value(reader));
    return leave(reader, array);
}

static void report_duplicate(struct reader *reader, const char *object_start, value key)
{
    key = is_symbol(key) ? symbol_name(key) : key;
    if (reader->options->duplicates == JSON_DUPLICATES_RAISE)
        fail_with(reader, object_start, message_format("duplicate key %I", key));
    /* Finding the line is linear in the document, so it is done only for a warning that will be shown. */
    if (reader->options->duplicates == JSON_DUPLICATES_ALLOW || !warning_switches()->enabled[WARNING_DEPRECATED])
        return;
    if (reader->warnings == MOST_WARNINGS && json_is_since("2.19.5"))
        return;
    reader->warnings++;
    long line;
    long column;
    locate(reader, object_start, &line, &column);
    value message = message_format("detected duplicate key %I in JSON object. This will raise an error in json 3.0 "
                                   "unless enabled via `allow_duplicate_key: true` at line %ld column %ld",
                                   key, line, column);
    CALL(json_module(), "deprecation_warning", message);
}

static void add_member(struct reader *reader, const char *object_start, value hash, const value *pair)
{
    long size = hash_size(hash);
    hash_set(hash, pair[0], pair[1]);
    if (hash_size(hash) == size)
        report_duplicate(reader, object_start, pair[0]);
}

static inline void read_member(struct reader *reader, value *pair, bool is_first)
{
    if (peek(reader) != '"')
        fail(reader, reader->at, is_first ? "expected object key, got %V" : "expected object key, got: %V");
    pair[0] = finish(reader, read_key(reader));
    if (!accept(reader, ':'))
        fail(reader, reader->at, "expected ':' after object key");
    pair[1] = read_value(reader);
}

static value read_object(struct reader *reader)
{
    const char *complaint = "expected ',' or '}' after object value, got: %V";
    const char *start = reader->at;
    value pending[2 * PENDING_VALUES];
    long count = 0;
    enter(reader);
    bool has_more = !accept(reader, '}');
    for (; has_more && count < PENDING_VALUES; has_more = continues(reader, '}', complaint), count++)
        read_member(reader, &pending[2 * count], count == 0);
    value hash = hash_from_pairs(2 * count, pending);
    if (UNLIKELY(hash_size(hash) < count)) {
        hash_clear(hash);
        for (long i = 0; i < count; i++)
            add_member(reader, start, hash, &pending[2 * i]);
    }
    for (; has_more; has_more = continues(reader, '}', complaint)) {
        read_member(reader, pending, false);
        add_member(reader, start, hash, pending);
    }
    return leave(reader, hash);
}

static inline value read_bare_value(struct reader *reader)
{
    int byte = peek(reader);
    switch (byte) {
    case '"':
        return string_from(reader, scan_quoted(reader));
    case '{':
        return read_object(reader);
    case '[':
        return read_array(reader);
    case 't':
        return read_word(reader, "true", VALUE_TRUE, true);
    case 'f':
        return read_word(reader, "false", VALUE_FALSE, true);
    case 'n':
        return read_word(reader, "null", VALUE_NIL, true);
    case 'N':
        return read_word(reader, "NaN", float_new(NAN), reader->options->allow_nan);
    case 'I':
        return read_word(reader, "Infinity", float_new(INFINITY), reader->options->allow_nan);
    case '-':
    case '0' ... '9':
        return read_number(reader);
    default:
        fail(reader, reader->at, byte < 0 ? "unexpected end of input" : "unexpected character: %V");
    }
}

static value read_value(struct reader *reader)
{
    return finish(reader, read_bare_value(reader));
}

value json_parse(value source, const struct json_parse_options *options)
{
    source = convert_to_string(source);
    if (string_encoding(source) != ENCODING_UTF_8 && string_encoding(source) != ENCODING_BINARY)
        source = string_transcode(source, ENCODING_UTF_8);
    source = options->on_load || options->decimal_class ? string_frozen(source) : long_loop_snapshot(source);
    const char *start = string_bytes(source);
    struct reader reader = {.start = start, .at = start, .end = start + string_length(source), .options = options};
    value result = read_value(&reader);
    if (peek(&reader) >= 0)
        fail(&reader, reader.at, "unexpected token at end of stream %V");
    return result;
}
