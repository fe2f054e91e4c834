/* Where a string's bytes live: making, sharing, growing and cutting strings. */
#include "vm/data/core_classes.h"
#include "vm/data/encoding.h"
#include "vm/data/number.h"
#include "vm/data/string_lock.h"

enum {
    STRING_HEAD_SIZE = offsetof(struct string, embedded),
    /* Up to here a copy costs less than a second cell and the write that ends its sharing. */
    EMBEDDED_MAXIMUM = 512 - STRING_HEAD_SIZE - 1,
    /* Checking this many bytes for ASCII takes a few nanoseconds. */
    GLANCE_LENGTH = 256,
    /* A string that outgrows its cell is usually being built, so it skips the smallest buffers. */
    GROWN_MINIMUM = 128 - sizeof(struct bytes) - 1,
};

/* Leaves room to double a length without overflow. */
#define LENGTH_MAXIMUM (LONG_MAX / 4)

/* Most strings are short, and two overlapping moves beat a call. */
static inline void copy_bytes(char *target, const char *source, long length)
{
    if (length > 32) {
        memcpy(target, source, length);
    } else if (length >= 16) {
        memcpy(target, source, 16);
        memcpy(target + length - 16, source + length - 16, 16);
    } else if (length >= 8) {
        memcpy(target, source, 8);
        memcpy(target + length - 8, source + length - 8, 8);
    } else if (length >= 4) {
        memcpy(target, source, 4);
        memcpy(target + length - 4, source + length - 4, 4);
    } else if (length > 0) {
        target[0] = source[0];
        target[length / 2] = source[length / 2];
        target[length - 1] = source[length - 1];
    }
}

static inline void set_length(struct string *string, long length)
{
    string->length = length;
    string->bytes[length] = '\0';
}

static inline void label(value string, int encoding)
{
    header_of(string)->flags = (header_of(string)->flags & ~STRING_ENCODING) | encoding << STRING_ENCODING_SHIFT;
}

/* The cell starts zeroed, so whatever fits is terminated. */
static inline struct string *allocate_embedded(long capacity, int encoding)
{
    struct string *string = cell_new(TYPE_STRING | STRING_HAS_POINTER | encoding << STRING_ENCODING_SHIFT, SHAPE_STRING,
                                     STRING_HEAD_SIZE + capacity + 1);
    string->klass = class_string;
    string->bytes = string->embedded;
    return string;
}

static void attach_buffer(struct string *string, struct bytes *buffer, char *bytes, bool shared)
{
    STORE(string, string->buffer, buffer);
    string->bytes = bytes;
    string->header.flags = (string->header.flags & ~STRING_SHARED) | STRING_EXTERNAL | (shared ? STRING_SHARED : 0);
}

static struct bytes *allocate_buffer(long capacity)
{
    if (capacity > LENGTH_MAXIMUM)
        error_raise(error_argument, "string size too big");
    return bytes_new(capacity + 1);
}

static __attribute__((noinline)) struct string *allocate_external(long capacity, int encoding)
{
    if (capacity < 0)
        error_raise(error_argument, "negative string size (or size too big)");
    struct bytes *buffer = allocate_buffer(capacity);
    struct string *string = allocate_embedded(sizeof(value), encoding);
    attach_buffer(string, buffer, buffer->data, false);
    /* It is left empty, or filled to the brim. */
    buffer->data[0] = buffer->data[capacity] = '\0';
    return string;
}

static inline struct string *allocate(long capacity, int encoding)
{
    if (LIKELY((unsigned long)capacity <= EMBEDDED_MAXIMUM))
        return allocate_embedded(capacity, encoding);
    return allocate_external(capacity, encoding);
}

static inline value create(const char *bytes, long length, int encoding, enum code_range range)
{
    struct string *string = allocate(length, encoding);
    string->length = length;
    string->header.flags |= range;
    copy_bytes(string->bytes, bytes, length);
    return (value)string;
}

value string_with_capacity(long capacity, int encoding)
{
    return (value)allocate(capacity, encoding);
}

value string_new(const char *bytes, long length, int encoding)
{
    if (bytes)
        return create(bytes, length, encoding, CODE_RANGE_UNKNOWN);
    struct string *string = allocate(length, encoding);
    string->length = length;
    return (value)string;
}

value string_from_text(const char *text)
{
    return string_new(text, (long)strlen(text), ENCODING_UTF_8);
}

value string_allocate(value klass)
{
    uint32_t shape = klass == class_string ? SHAPE_STRING : shape_for_class(klass);
    struct string *string = allocate_embedded(0, ENCODING_BINARY);
    object_set_shape((value)string, shape);
    return (value)string;
}

/* Sharing */

/* An interned string holds its bytes itself and never changes, so it serves as a buffer. */
static bool can_share(value source, long length)
{
    return length > EMBEDDED_MAXIMUM && string_has(source, STRING_EXTERNAL | STRING_INTERNED);
}

/* A frozen source will never write, so its cell, which may be in a page shared with other workers, is left alone. */
static void share(struct string *target, value source, long offset, long length)
{
    if (!is_frozen(source) && !string_has(source, STRING_SHARED))
        header_of(source)->flags |= STRING_SHARED;
    struct bytes *buffer = string_has(source, STRING_EXTERNAL) ? string_of(source)->buffer : (struct bytes *)source;
    attach_buffer(target, buffer, string_bytes(source) + offset, true);
    target->length = length;
}

static __attribute__((noinline)) value create_shared(value source, long offset, long length, enum code_range range)
{
    struct string *string = allocate_embedded(sizeof(value), string_encoding(source));
    string->header.flags |= range;
    share(string, source, offset, length);
    return (value)string;
}

void string_prepare_for_sharing(value string)
{
    string_code_range(string);
    if (string_has(string, STRING_EXTERNAL) && !string_has(string, STRING_SHARED))
        header_of(string)->flags |= STRING_SHARED;
}

value string_copy(value string)
{
    long length = string_length(string);
    if (UNLIKELY(can_share(string, length)))
        return create_shared(string, 0, length, string_known_code_range(string));
    return create(string_bytes(string), length, string_encoding(string), string_known_code_range(string));
}

value string_frozen(value string)
{
    if (is_frozen(string))
        return string;
    value copy = string_copy(string);
    header_of(copy)->flags |= FLAG_FROZEN;
    return copy;
}

static bool is_ascii_between(const char *start, const char *end)
{
    return encoding_skip_ascii(start, end) == end;
}

/* Whole characters of valid UTF-8 are valid. They are also not all ASCII if a glance finds one that is not, or if only
 * a little ASCII is left out. */
static __attribute__((noinline)) bool is_valid_part(value string, long offset, long length)
{
    const char *start = string_bytes(string) + offset;
    if (string_encoding(string) != ENCODING_UTF_8 || is_utf8_continuation(*start) ||
        !string_is_boundary(string, offset + length))
        return false;
    return !is_ascii_between(start, start + GLANCE_LENGTH) ||
           (string_length(string) - length <= GLANCE_LENGTH && is_ascii_between(string_bytes(string), start) &&
            is_ascii_between(start + length, string_end(string)));
}

/* Carrying this over saves a loop that shortens a long string from scanning it each time. */
static inline enum code_range code_range_of_part(value string, long offset, long length)
{
    enum code_range range = string_known_code_range(string);
    if (range == CODE_RANGE_ASCII ||
        (range == CODE_RANGE_VALID && length > GLANCE_LENGTH && is_valid_part(string, offset, length)))
        return range;
    return CODE_RANGE_UNKNOWN;
}

/* A tail is shared because parsers take one after another. Any other part is copied, so that it neither keeps a large
 * buffer alive nor makes the next write to the source copy all of it. */
value string_byte_slice(value string, long offset, long length)
{
    if (UNLIKELY(can_share(string, length)) && offset + length == string_length(string))
        return create_shared(string, offset, length, code_range_of_part(string, offset, length));
    return create(string_bytes(string) + offset, length, string_encoding(string),
                  code_range_of_part(string, offset, length));
}

/* Changing */

/* No flag is free to tell this from a chilled literal, but STRING_SHARED means nothing on embedded bytes. */
value string_from_symbol(value symbol)
{
    int encoding = symbol_encoding(symbol);
    enum code_range range = encoding == ENCODING_US_ASCII ? CODE_RANGE_ASCII : CODE_RANGE_UNKNOWN;
    value string = create(symbol_text(symbol), (long)symbol_length(symbol), encoding, range);
    header_of(string)->flags |= STRING_CHILLED | STRING_SHARED;
    return string;
}

void string_refuse_or_thaw(value string)
{
    object_check_frozen(string);
    if (string_is_locked(string))
        error_raise(error_runtime, "can't modify string; temporarily locked");
    bool from_symbol = string_has(string, STRING_SHARED) && !string_has(string, STRING_EXTERNAL);
    header_of(string)->flags &= ~(STRING_CHILLED | (from_symbol ? STRING_SHARED : 0));
    if (from_symbol)
        warn_deprecated("string returned by :%V.to_s will be frozen in the future", string);
    else
        warn_deprecated("literal string will be frozen in the future (run with --debug-frozen-string-literal for more "
                        "information)");
    object_check_frozen(string);
}

/* The bytes that may be written from the string's start on, apart from the NUL; -1 while they are shared. */
static inline long writable_capacity(const struct string *string)
{
    if (string->header.flags & STRING_SHARED)
        return -1;
    const char *cell = string->header.flags & STRING_EXTERNAL ? (char *)string->buffer : (char *)string;
    return cell + gc_cell_size(cell) - string->bytes - 1;
}

static __attribute__((noinline)) void move_to_new_buffer(struct string *string, long extra)
{
    if (extra > LENGTH_MAXIMUM)
        error_raise(error_argument, "string sizes too big");
    long growth = extra > 0 && extra < string->length ? string->length : extra;
    long capacity = string->length + growth;
    struct bytes *buffer = allocate_buffer(capacity < GROWN_MINIMUM ? GROWN_MINIMUM : capacity);
    memcpy(buffer->data, string->bytes, string->length);
    buffer->data[string->length] = '\0';
    attach_buffer(string, buffer, buffer->data, false);
}

static inline void make_room(struct string *string, long extra)
{
    if (UNLIKELY(writable_capacity(string) - string->length < extra))
        move_to_new_buffer(string, extra);
}

void string_reserve(value string, long extra)
{
    string_check_mutable(string);
    make_room(string_of(string), extra < 0 ? 0 : extra);
    string_set_code_range(string, CODE_RANGE_UNKNOWN);
}

void string_modify(value string)
{
    string_reserve(string, 0);
}

void string_set_length(value string, long length)
{
    if (UNLIKELY(string_has(string, STRING_SHARED)) && length != string_length(string))
        make_room(string_of(string), 0);
    set_length(string_of(string), length);
    string_set_code_range(string, CODE_RANGE_UNKNOWN);
}

long string_capacity(value string)
{
    long capacity = writable_capacity(string_of(string));
    return capacity < 0 ? string_length(string) : capacity;
}

void string_set_encoding(value string, int encoding)
{
    if (string_encoding(string) == encoding)
        return;
    label(string, encoding);
    if (string_known_code_range(string) != CODE_RANGE_ASCII || !encoding_is_ascii_compatible(encoding))
        string_set_code_range(string, CODE_RANGE_UNKNOWN);
}

/* Goes back to the string's own cell if the bytes fit there, which lets go of the buffer. */
static bool embed(struct string *string, const char *bytes, long length)
{
    if (length >= (long)gc_cell_size(string) - STRING_HEAD_SIZE)
        return false;
    string->header.flags &= ~(STRING_EXTERNAL | STRING_SHARED);
    memmove(string->embedded, bytes, length);
    string->bytes = string->embedded;
    set_length(string, length);
    return true;
}

void string_keep(value string, long offset, long length)
{
    struct string *self = string_of(string);
    string_set_code_range(string, code_range_of_part(string, offset, length));
    if (embed(self, self->bytes + offset, length))
        return;
    bool keeps_end = offset + length == self->length;
    self->bytes += offset;
    self->length = length;
    if (keeps_end)
        return;
    make_room(self, 0);
    set_length(self, length);
}

static void copy_description(value string, value source)
{
    label(string, string_encoding(source));
    string_set_code_range(string, string_known_code_range(source));
}

void string_replace(value string, value source)
{
    string_check_mutable(string);
    if (string == source)
        return;
    struct string *self = string_of(string);
    long length = string_length(source);
    if (can_share(source, length)) {
        share(self, source, 0, length);
    } else if (!embed(self, string_bytes(source), length)) {
        self->length = 0;
        make_room(self, length);
        copy_bytes(self->bytes, string_bytes(source), length);
        set_length(self, length);
    }
    copy_description(string, source);
}

void string_take(value string, value source)
{
    if (!string_has(source, STRING_EXTERNAL) || string == source) {
        string_replace(string, source);
        return;
    }
    string_check_mutable(string);
    attach_buffer(string_of(string), string_of(source)->buffer, string_bytes(source),
                  string_has(source, STRING_SHARED));
    string_of(string)->length = string_length(source);
    copy_description(string, source);
}

value string_take_if_changed(value string, value changed)
{
    string_check_mutable(string);
    if (is_undefined(changed))
        return VALUE_NIL;
    string_take(string, changed);
    return string;
}

void string_splice(value string, long offset, long length, value other)
{
    struct string *self = string_of(string);
    long inserted = string_length(other);
    long tail = self->length - offset - length;
    if (inserted == 0 && (offset == 0 || tail == 0)) {
        string_keep(string, offset == 0 ? length : 0, self->length - length);
        return;
    }
    if (other == string)
        other = string_copy(other);
    bool stays_ascii = string_known_code_range(string) == CODE_RANGE_ASCII && string_is_ascii(other);
    make_room(self, inserted > length ? inserted - length : 0);
    if (inserted != length)
        memmove(self->bytes + offset + inserted, self->bytes + offset + length, tail);
    copy_bytes(self->bytes + offset, string_bytes(other), inserted);
    set_length(self, self->length + inserted - length);
    string_set_code_range(string, stays_ascii ? CODE_RANGE_ASCII : CODE_RANGE_UNKNOWN);
}

/* Appending */

/* Leaving the cell overwrites the first embedded bytes, which may be the very ones to append. */
static __attribute__((noinline)) const char *grow_to_append(struct string *string, const char *bytes, long length)
{
    size_t offset = (uintptr_t)bytes - (uintptr_t)string->bytes;
    move_to_new_buffer(string, length);
    return offset < (size_t)string->length && (long)offset + length <= string->length ? string->bytes + offset : bytes;
}

static inline void append_raw(struct string *string, const char *bytes, long length)
{
    if (UNLIKELY(writable_capacity(string) - string->length < length)) {
        if (length == 0)
            return;
        bytes = grow_to_append(string, bytes, length);
    }
    char *target = string->bytes + string->length;
    string->length += length;
    copy_bytes(target, bytes, length);
    target[length] = '\0';
}

void string_append_bytes(value string, const char *bytes, long length)
{
    string_check_mutable(string);
    append_raw(string_of(string), bytes, length);
    string_set_code_range(string, CODE_RANGE_UNKNOWN);
}

void string_append_text(value string, const char *text)
{
    string_append_bytes(string, text, (long)strlen(text));
}

/* Two broken halves may make a valid whole. */
static inline enum code_range joined_code_range(enum code_range left, enum code_range right)
{
    if (left == CODE_RANGE_UNKNOWN || right == CODE_RANGE_UNKNOWN || left == CODE_RANGE_BROKEN)
        return CODE_RANGE_UNKNOWN;
    return left > right ? left : right;
}

static __attribute__((noinline)) void append_any(value string, value other)
{
    string_check_mutable(string);
    int encoding = string_encoding(string);
    if (UNLIKELY(encoding != string_encoding(other))) {
        if (string_length(other) == 0)
            return;
        encoding = encoding_require_compatible(string, other);
    }
    enum code_range range = string_known_code_range(string);
    if (string_length(string) == 0)
        range = string_length(other) <= EMBEDDED_MAXIMUM ? code_range_of(other) : string_known_code_range(other);
    else if (range != CODE_RANGE_UNKNOWN)
        range = joined_code_range(range, code_range_of(other));
    append_raw(string_of(string), string_bytes(other), string_length(other));
    label(string, encoding);
    string_set_code_range(string, range);
}

void string_append(value string, value other)
{
    struct string *self = string_of(string);
    unsigned range = string_known_code_range(string);
    unsigned other_range = string_known_code_range(other);
    long length = string_length(other);
    /* Nothing in the header changes if the encoding stays and the code range is unknown, or already covers the other.
     */
    bool keeps_encoding = string_encoding(string) == string_encoding(other) ||
                          (other_range == CODE_RANGE_ASCII && string_encoding(string) <= ENCODING_US_ASCII);
    bool keeps_range =
        range == CODE_RANGE_UNKNOWN ? self->length > 0 : other_range - 1 < range && range != CODE_RANGE_BROKEN;
    if (UNLIKELY(!keeps_encoding || !keeps_range || (self->header.flags & (FLAG_FROZEN | STRING_CHILLED)) ||
                 writable_capacity(self) - self->length < length)) {
        append_any(string, other);
        return;
    }
    char *target = self->bytes + self->length;
    self->length += length;
    copy_bytes(target, string_bytes(other), length);
    target[length] = '\0';
}

static __attribute__((noinline)) void append_character(value string, uint32_t codepoint)
{
    int encoding = string_encoding(string);
    if (encoding == ENCODING_US_ASCII && codepoint >= 0x80 && codepoint <= 0xff)
        encoding = ENCODING_BINARY;
    char bytes[CHARACTER_MAXIMUM_LENGTH];
    int length = encoding_encode(encoding, codepoint, bytes);
    if (length == 0 && encoding_is_single_byte(encoding))
        error_raise(error_range, "%u out of char range", codepoint);
    if (length == 0)
        error_raise(error_range, "invalid codepoint 0x%X in %s", codepoint, encoding_name(encoding));
    bool is_ascii = codepoint < 0x80 && length == 1;
    append_raw(string_of(string), bytes, length);
    label(string, encoding);
    string_set_code_range(
        string, joined_code_range(string_known_code_range(string), is_ascii ? CODE_RANGE_ASCII : CODE_RANGE_VALID));
}

void string_append_codepoint(value string, uint32_t codepoint)
{
    string_check_mutable(string);
    int encoding = string_encoding(string);
    if (encoding > ENCODING_US_ASCII || codepoint > (encoding == ENCODING_BINARY ? 0xff : 0x7f)) {
        append_character(string, codepoint);
        return;
    }
    make_room(string_of(string), 1);
    *string_end(string) = (char)codepoint;
    set_length(string_of(string), string_length(string) + 1);
    if (codepoint >= 0x80)
        string_set_code_range(string, CODE_RANGE_VALID);
}

value string_plus(value left, value right)
{
    int encoding = string_encoding(left);
    if (UNLIKELY(encoding != string_encoding(right)))
        encoding = encoding_require_compatible(left, right);
    long left_length = string_length(left);
    long right_length = string_length(right);
    struct string *sum = allocate(left_length + right_length, encoding);
    sum->length = left_length + right_length;
    copy_bytes(sum->bytes, string_bytes(left), left_length);
    copy_bytes(sum->bytes + left_length, string_bytes(right), right_length);
    if (left_length > 0 && right_length > 0)
        sum->header.flags |= joined_code_range(string_known_code_range(left), string_known_code_range(right));
    return (value)sum;
}

/* Interpolation */

static inline int decimal_length(long number)
{
    unsigned long magnitude = number < 0 ? -number : number;
    int length = 1 + (number < 0);
    for (unsigned long limit = 10; magnitude >= limit; limit *= 10)
        length++;
    return length;
}

static inline char *write_decimal(char *output, long number)
{
    char *end = output + decimal_length(number);
    char *cursor = end;
    unsigned long magnitude = number < 0 ? -number : number;
    *output = '-';
    do {
        *--cursor = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    return end;
}

static __attribute__((noinline)) value interpolate_mixed(int count, const value *parts)
{
    value result = string_with_capacity(0, is_string(parts[0]) ? string_encoding(parts[0]) : ENCODING_US_ASCII);
    for (int i = 0; i < count; i++) {
        value part = parts[i];
        if (is_fixnum(part))
            part = integer_to_string(part, 10);
        else if (is_symbol(part))
            part = symbol_name(part);
        string_append(result, part);
        if (string_encoding(result) == ENCODING_US_ASCII && encoding_is_ascii_compatible(string_encoding(part)))
            string_set_encoding(result, string_encoding(part));
    }
    return result;
}

/* Unless a later part needs its own, the result has the first encoding that is not US-ASCII. */
static inline int leading_encoding(int count, const value *parts)
{
    for (int i = 0; i < count; i++) {
        if (is_string(parts[i]) && string_encoding(parts[i]) != ENCODING_US_ASCII)
            return string_encoding(parts[i]);
    }
    return ENCODING_US_ASCII;
}

value string_interpolate(int count, const value *parts)
{
    int encoding = leading_encoding(count, parts);
    if (UNLIKELY(encoding > ENCODING_US_ASCII))
        return interpolate_mixed(count, parts);
    long length = 0;
    enum code_range range = CODE_RANGE_ASCII;
    for (int i = 0; i < count; i++) {
        value part = parts[i];
        if (is_fixnum(part)) {
            length += decimal_length(fixnum_value(part));
        } else if (is_symbol(part)) {
            if (symbol_encoding(part) != ENCODING_US_ASCII)
                return interpolate_mixed(count, parts);
            length += (long)symbol_length(part);
        } else {
            if (UNLIKELY(string_encoding(part) != encoding) && !string_is_ascii(part))
                return interpolate_mixed(count, parts);
            length += string_length(part);
            range = joined_code_range(range, string_known_code_range(part));
        }
    }
    struct string *result = allocate(length, encoding);
    result->length = length;
    result->header.flags |= range;
    char *output = result->bytes;
    for (int i = 0; i < count; i++) {
        value part = parts[i];
        if (is_fixnum(part)) {
            output = write_decimal(output, fixnum_value(part));
            continue;
        }
        long part_length = is_symbol(part) ? (long)symbol_length(part) : string_length(part);
        copy_bytes(output, is_symbol(part) ? symbol_text(part) : string_bytes(part), part_length);
        output += part_length;
    }
    return (value)result;
}

const char *string_to_text(value string)
{
    string = convert_to_string(string);
    long length = string_length(string);
    if (memchr(string_bytes(string), 0, length))
        error_raise(error_argument, "string contains null byte");
    char *text = scratch_bytes(length + 1);
    memcpy(text, string_bytes(string), length);
    text[length] = 0;
    return text;
}
