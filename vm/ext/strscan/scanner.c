/* StringScanner: its position, and the methods that scan. */
#include "vm/ext/strscan/scanner.h"

#include "vm/core/encoding/encoding.h"
#include "vm/core/load/load.h"
#include "vm/core/numeric/numeric.h"

/* The release of the gem whose Ruby half goes with this. */
enum {
    INSPECTED_BYTES = 5
};

static value error_scan;

static void scanner_trace(void *native, struct gc_visitor *visitor)
{
    struct scanner *scanner = native;
    gc_visit(visitor, &scanner->string);
    gc_visit(visitor, &scanner->regexp);
    gc_visit(visitor, &scanner->storage);
}

const struct native_type scanner_type = {.name = "StringScanner", .trace = scanner_trace};

static value scanner_allocate(value klass)
{
    return (value)native_new(klass, &scanner_type, sizeof(struct scanner));
}

static long rest_length(const struct scanner *scanner)
{
    return string_length(scanner->string) - scanner->position;
}

static const char *rest_bytes(const struct scanner *scanner)
{
    return string_bytes(scanner->string) + scanner->position;
}

static void forget_match(struct scanner *scanner)
{
    scanner->group_count = 0;
    scanner->regexp = VALUE_FALSE;
}

static void record_groups(struct scanner *scanner, const long *offsets, int group_count)
{
    size_t size = 2 * sizeof *offsets * group_count;
    if (!scanner->storage || bytes_capacity(scanner->storage) < size)
        STORE(scanner, scanner->storage, bytes_new(size));
    memcpy(scanner->storage->data, offsets, size);
}

static inline void record_match(struct scanner *scanner, const long *offsets, int group_count)
{
    if (group_count > 1)
        record_groups(scanner, offsets, group_count);
    scanner->whole[0] = offsets[0];
    scanner->whole[1] = offsets[1];
    scanner->group_count = group_count;
    scanner->previous_position = scanner->position;
}

/* Makes the next bytes the match, and returns them. */
static value take(struct scanner *scanner, long length)
{
    record_match(scanner, (long[]){scanner->position, scanner->position + length}, 1);
    scanner->position += length;
    return scanner_slice(scanner, scanner->previous_position, scanner->position);
}

enum scan_flags {
    ANCHORED = 1,
    ADVANCES = 2,
    GIVES_TEXT = 4,
};

/* Most attempts fail at the first byte, and most texts have no other. */
static inline bool is_next(const struct scanner *scanner, const char *text, long length)
{
    if (length == 0 || length > rest_length(scanner))
        return length == 0;
    return *rest_bytes(scanner) == *text && (length == 1 || memcmp(rest_bytes(scanner), text, length) == 0);
}

static inline bool find_text(struct scanner *scanner, value text, bool anchored)
{
    long length = string_length(text);
    bool is_ascii = (header_of(text)->flags & STRING_CODE_RANGE) == CODE_RANGE_ASCII;
    if (string_encoding(text) != string_encoding(scanner->string) &&
        !(is_ascii && string_encoding(scanner->string) <= ENCODING_US_ASCII))
        encoding_require_compatible(scanner->string, text);
    if (anchored && !is_next(scanner, string_bytes(text), length))
        return false;
    const char *found =
        anchored ? rest_bytes(scanner) : memmem(rest_bytes(scanner), rest_length(scanner), string_bytes(text), length);
    if (!found)
        return false;
    long start = found - string_bytes(scanner->string);
    record_match(scanner, (long[]){start, start + length}, 1);
    return true;
}

static inline bool find_regexp(struct scanner *scanner, value pattern, bool anchored)
{
    struct regexp *regexp = regexp_get(pattern);
    long base = scanner->has_fixed_anchor ? 0 : scanner->position;
    STORE(scanner, scanner->regexp, pattern);
    const long *offsets = regexp_execute(regexp, scanner->string, base, scanner->position, anchored);
    if (offsets)
        record_match(scanner, offsets, regexp->group_count);
    return offsets != NULL;
}

static value scan(value self, value pattern, unsigned flags)
{
    struct scanner *scanner = scanner_get(self);
    bool is_text = !is_native(pattern, &regexp_type);
    pattern = is_text && !is_string(pattern) ? convert_to_string(pattern) : pattern;
    forget_match(scanner);
    if (rest_length(scanner) < 0 ||
        !(is_text ? find_text(scanner, pattern, flags & ANCHORED) : find_regexp(scanner, pattern, flags & ANCHORED)))
        return VALUE_NIL;
    long start = scanner->position;
    long end = scanner->whole[1];
    scanner->position = flags & ADVANCES ? end : start;
    return flags & GIVES_TEXT ? scanner_slice(scanner, start, end) : fixnum(end - start);
}

static value scanner_scan(value self, int argc, const value *argv)
{
    return scan(self, argv[0], ANCHORED | ADVANCES | GIVES_TEXT);
}

static value scanner_skip(value self, int argc, const value *argv)
{
    return scan(self, argv[0], ANCHORED | ADVANCES);
}

static value scanner_check(value self, int argc, const value *argv)
{
    return scan(self, argv[0], ANCHORED | GIVES_TEXT);
}

static value scanner_match_p(value self, int argc, const value *argv)
{
    return scan(self, argv[0], ANCHORED);
}

static value scanner_scan_until(value self, int argc, const value *argv)
{
    return scan(self, argv[0], ADVANCES | GIVES_TEXT);
}

static value scanner_skip_until(value self, int argc, const value *argv)
{
    return scan(self, argv[0], ADVANCES);
}

static value scanner_check_until(value self, int argc, const value *argv)
{
    return scan(self, argv[0], GIVES_TEXT);
}

static value scanner_exist_p(value self, int argc, const value *argv)
{
    return scan(self, argv[0], 0);
}

static unsigned flags_from(const value *argv)
{
    return (is_truthy(argv[1]) ? ADVANCES : 0) | (is_truthy(argv[2]) ? GIVES_TEXT : 0);
}

static value scanner_scan_full(value self, int argc, const value *argv)
{
    return scan(self, argv[0], ANCHORED | flags_from(argv));
}

static value scanner_search_full(value self, int argc, const value *argv)
{
    return scan(self, argv[0], flags_from(argv));
}

static value scanner_getch(value self, int argc, const value *argv)
{
    struct scanner *scanner = scanner_get(self);
    forget_match(scanner);
    if (rest_length(scanner) <= 0)
        return VALUE_NIL;
    const char *rest = rest_bytes(scanner);
    return take(scanner, encoding_step(string_encoding(scanner->string), rest, rest + rest_length(scanner)));
}

static value scanner_get_byte(value self, int argc, const value *argv)
{
    struct scanner *scanner = scanner_get(self);
    forget_match(scanner);
    return rest_length(scanner) > 0 ? take(scanner, 1) : VALUE_NIL;
}

static value scanner_peek_byte(value self, int argc, const value *argv)
{
    const struct scanner *scanner = scanner_get(self);
    return rest_length(scanner) > 0 ? fixnum((uint8_t)*rest_bytes(scanner)) : VALUE_NIL;
}

static value scanner_scan_byte(value self, int argc, const value *argv)
{
    struct scanner *scanner = scanner_get(self);
    value byte = scanner_peek_byte(self, 0, NULL);
    forget_match(scanner);
    if (!is_nil(byte)) {
        record_match(scanner, (long[]){scanner->position, scanner->position + 1}, 1);
        scanner->position++;
    }
    return byte;
}

static bool is_digit_at(const struct scanner *scanner, long offset, int base)
{
    int byte = offset < rest_length(scanner) ? rest_bytes(scanner)[offset] : 0;
    return (byte >= '0' && byte <= '9') || (base == 16 && (byte | 0x20) >= 'a' && (byte | 0x20) <= 'f');
}

static value scan_integer(value self, int base)
{
    struct scanner *scanner = scanner_get(self);
    int encoding = string_encoding(scanner->string);
    forget_match(scanner);
    if (!encoding_is_ascii_compatible(encoding))
        error_raise(error_encoding_compatibility, "ASCII incompatible encoding: %s", encoding_name(encoding));
    if (rest_length(scanner) <= 0)
        return VALUE_NIL;
    const char *rest = rest_bytes(scanner);
    long length = *rest == '-' || *rest == '+';
    if (base == 16 && is_digit_at(scanner, length + 2, base) && memcmp(rest + length, "0x", 2) == 0)
        length += 2;
    if (!is_digit_at(scanner, length, base))
        return VALUE_NIL;
    while (is_digit_at(scanner, length, base))
        length++;
    value text = take(scanner, length);
    return integer_parse(string_bytes(text), length, base, false);
}

static value scanner_scan_base10_integer(value self, int argc, const value *argv)
{
    return scan_integer(self, 10);
}

static value scanner_scan_base16_integer(value self, int argc, const value *argv)
{
    return scan_integer(self, 16);
}

static value peek(const struct scanner *scanner, long length)
{
    if (rest_length(scanner) <= 0)
        return string_new("", 0, string_encoding(scanner->string));
    if (length < 0)
        error_raise(error_argument, "negative string size (or size too big)");
    return string_byte_slice(scanner->string, scanner->position,
                             length < rest_length(scanner) ? length : rest_length(scanner));
}

static value scanner_peek(value self, int argc, const value *argv)
{
    return peek(scanner_get(self), convert_to_long(argv[0]));
}

static value scanner_rest(value self, int argc, const value *argv)
{
    return peek(scanner_get(self), LONG_MAX);
}

static value scanner_rest_size(value self, int argc, const value *argv)
{
    long length = rest_length(scanner_get(self));
    return fixnum(length > 0 ? length : 0);
}

static value scanner_eos_p(value self, int argc, const value *argv)
{
    return boolean(rest_length(scanner_get(self)) <= 0);
}

static value scanner_rest_p(value self, int argc, const value *argv)
{
    return boolean(rest_length(scanner_get(self)) > 0);
}

static value scanner_beginning_of_line_p(value self, int argc, const value *argv)
{
    const struct scanner *scanner = scanner_get(self);
    return rest_length(scanner) < 0 ? VALUE_NIL : boolean(scanner->position == 0 || rest_bytes(scanner)[-1] == '\n');
}

static value scanner_position(value self, int argc, const value *argv)
{
    return fixnum(scanner_get(self)->position);
}

static value scanner_set_position(value self, int argc, const value *argv)
{
    struct scanner *scanner = scanner_get(self);
    long position = convert_to_long(argv[0]);
    position += position < 0 ? string_length(scanner->string) : 0;
    if (position < 0 || position > string_length(scanner->string))
        error_raise(error_range, "index out of range");
    scanner->position = position;
    return fixnum(position);
}

static value scanner_charpos(value self, int argc, const value *argv)
{
    const struct scanner *scanner = scanner_get(self);
    return fixnum(string_character_at_offset(scanner->string, scanner->position));
}

static value scanner_reset(value self, int argc, const value *argv)
{
    scanner_get(self)->position = 0;
    forget_match(scanner_get(self));
    return self;
}

static value scanner_terminate(value self, int argc, const value *argv)
{
    struct scanner *scanner = scanner_get(self);
    scanner->position = string_length(scanner->string);
    forget_match(scanner);
    return self;
}

static value scanner_unscan(value self, int argc, const value *argv)
{
    struct scanner *scanner = scanner_get(self);
    if (!scanner->group_count)
        error_raise(error_scan, "unscan error: previous match record not exist");
    scanner->position = scanner->previous_position;
    forget_match(scanner);
    return self;
}

static value scanner_string(value self, int argc, const value *argv)
{
    return scanner_get(self)->string;
}

static value scanner_set_string(value self, int argc, const value *argv)
{
    struct scanner *scanner = native_get(self, &scanner_type);
    STORE(scanner, scanner->string, convert_to_string(argv[0]));
    scanner_reset(self, 0, NULL);
    return scanner->string;
}

static value scanner_concat(value self, int argc, const value *argv)
{
    value text = convert_to_string(argv[0]);
    string_append(scanner_get(self)->string, text);
    return self;
}

static value scanner_fixed_anchor_p(value self, int argc, const value *argv)
{
    return boolean(((struct scanner *)self)->has_fixed_anchor);
}

static value scanner_initialize(value self, int argc, const value *argv)
{
    value options = argc > 1 ? try_convert_to_hash(argv[1]) : VALUE_NIL;
    value fixed_anchor;
    keywords_extract(options, 1, (value[]){SYM("fixed_anchor")}, &fixed_anchor);
    scanner_set_string(self, 1, argv);
    scanner_get(self)->has_fixed_anchor = !is_undefined(fixed_anchor) && is_truthy(fixed_anchor);
    return self;
}

static value scanner_initialize_copy(value self, int argc, const value *argv)
{
    struct scanner *copy = native_get(self, &scanner_type);
    const struct scanner *original = native_get(argv[0], &scanner_type);
    if (copy == original)
        return self;
    record_match(copy, scanner_groups(original), original->group_count);
    STORE(copy, copy->string, original->string);
    STORE(copy, copy->regexp, original->regexp);
    copy->position = original->position;
    copy->previous_position = original->previous_position;
    copy->has_fixed_anchor = original->has_fixed_anchor;
    return self;
}

static value dump_excerpt(const char *before, const char *bytes, long length, const char *after)
{
    value text = string_new(before, (long)strlen(before), ENCODING_BINARY);
    string_append_bytes(text, bytes, length < INSPECTED_BYTES ? length : INSPECTED_BYTES);
    string_append_text(text, after);
    return string_inspect(text);
}

static value description_of(value self)
{
    const struct scanner *scanner = native_get(self, &scanner_type);
    if (!scanner->string || rest_length(scanner) <= 0)
        return message_format("#<%T %s>", self, scanner->string ? "fin" : "(uninitialized)");
    long position = scanner->position;
    long behind = position < INSPECTED_BYTES ? position : INSPECTED_BYTES;
    value before = dump_excerpt(position > behind ? "..." : "", rest_bytes(scanner) - behind, behind, "");
    value after = dump_excerpt("", rest_bytes(scanner), rest_length(scanner),
                               rest_length(scanner) > INSPECTED_BYTES ? "..." : "");
    if (position == 0)
        return message_format("#<%T 0/%ld @ %V>", self, string_length(scanner->string), after);
    return message_format("#<%T %ld/%ld %V @ %V>", self, position, string_length(scanner->string), before, after);
}

static value scanner_inspect(value self, int argc, const value *argv)
{
    value description = description_of(self);
    string_set_encoding(description, ENCODING_BINARY);
    return description;
}

static value scanner_must_c_version(value self, int argc, const value *argv)
{
    return self;
}

static const struct builtin methods[] = {
    {"<<", scanner_concat, 1, 1, 0},
    {"beginning_of_line?", scanner_beginning_of_line_p, 0, 0, 0},
    {"bol?", scanner_beginning_of_line_p, 0, 0, 0},
    {"charpos", scanner_charpos, 0, 0, 0},
    {"check", scanner_check, 1, 1, BUILTIN_LEAF},
    {"check_until", scanner_check_until, 1, 1, BUILTIN_LEAF},
    {"concat", scanner_concat, 1, 1, 0},
    {"eos?", scanner_eos_p, 0, 0, BUILTIN_LEAF},
    {"exist?", scanner_exist_p, 1, 1, BUILTIN_LEAF},
    {"fixed_anchor?", scanner_fixed_anchor_p, 0, 0, 0},
    {"get_byte", scanner_get_byte, 0, 0, BUILTIN_LEAF},
    {"getch", scanner_getch, 0, 0, BUILTIN_LEAF},
    {"initialize", scanner_initialize, 1, 2, BUILTIN_PRIVATE},
    {"initialize_copy", scanner_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"inspect", scanner_inspect, 0, 0, 0},
    {"match?", scanner_match_p, 1, 1, BUILTIN_LEAF},
    {"peek", scanner_peek, 1, 1, BUILTIN_LEAF},
    {"peek_byte", scanner_peek_byte, 0, 0, BUILTIN_LEAF},
    {"pointer", scanner_position, 0, 0, BUILTIN_LEAF},
    {"pointer=", scanner_set_position, 1, 1, BUILTIN_LEAF},
    {"pos", scanner_position, 0, 0, BUILTIN_LEAF},
    {"pos=", scanner_set_position, 1, 1, BUILTIN_LEAF},
    {"reset", scanner_reset, 0, 0, BUILTIN_LEAF},
    {"rest", scanner_rest, 0, 0, BUILTIN_LEAF},
    {"rest?", scanner_rest_p, 0, 0, BUILTIN_LEAF},
    {"rest_size", scanner_rest_size, 0, 0, BUILTIN_LEAF},
    {"scan", scanner_scan, 1, 1, BUILTIN_LEAF},
    {"scan_base10_integer", scanner_scan_base10_integer, 0, 0, BUILTIN_PRIVATE},
    {"scan_base16_integer", scanner_scan_base16_integer, 0, 0, BUILTIN_PRIVATE},
    {"scan_byte", scanner_scan_byte, 0, 0, BUILTIN_LEAF},
    {"scan_full", scanner_scan_full, 3, 3, 0},
    {"scan_until", scanner_scan_until, 1, 1, BUILTIN_LEAF},
    {"search_full", scanner_search_full, 3, 3, 0},
    {"skip", scanner_skip, 1, 1, BUILTIN_LEAF},
    {"skip_until", scanner_skip_until, 1, 1, BUILTIN_LEAF},
    {"string", scanner_string, 0, 0, BUILTIN_LEAF},
    {"string=", scanner_set_string, 1, 1, BUILTIN_LEAF},
    {"terminate", scanner_terminate, 0, 0, BUILTIN_LEAF},
    {"unscan", scanner_unscan, 0, 0, BUILTIN_LEAF},
    {0},
};

void strscan_initialize(void)
{
    value klass = class_define(class_object, "StringScanner", class_object);
    class_set_allocator(klass, scanner_allocate);
    error_scan = class_define(klass, "Error", error_standard);
    if (!constant_is_defined(class_object, SYM("ScanError"), CONSTANT_OWN))
        constant_define(class_object, "ScanError", error_scan);
    define_methods(klass, methods);
    scanner_captures_define(klass);
    define_singleton_methods(klass, (const struct builtin[]){{"must_C_version", scanner_must_c_version, 0, 0, 0}, {0}});
    feature_require(string_from_text("prong/strscan_release"));
    feature_require(string_from_text("strscan/strscan"));
}
