/* The mode and the options that a StringIO is opened with. */
#include <fcntl.h>
#include <strings.h>

#include "vm/core/runtime.h"
#include "vm/ext/stringio/stringio.h"

void stringio_parse_encoding(struct stringio_mode *mode, const char *name)
{
    if (strncasecmp(name, "bom|", strlen("bom|")) == 0) {
        mode->reads_byte_order_mark = true;
        name += strlen("bom|");
    }
    int length = (int)strcspn(name, ":");
    mode->encoding = encoding_find(name, length);
    if (mode->encoding < 0)
        warn_always("Unsupported encoding %V ignored", string_new(name, length, ENCODING_UTF_8));
}

static void parse_mode_text(struct stringio_mode *mode, const char *text)
{
    size_t length = strcspn(text, ":");
    mode->binary = memchr(text, 'b', length);
    mode->text = memchr(text, 't', length);
    if (length == 0 || !strchr("rwa", *text) || strspn(text + 1, "+btx") != length - 1 || (mode->binary && mode->text))
        error_raise(error_argument, "invalid access mode %s", text);
    mode->access = *text == 'r' ? STRINGIO_READ : STRINGIO_WRITE | (*text == 'w' ? STRINGIO_TRUNCATE : STRINGIO_APPEND);
    if (memchr(text, '+', length))
        mode->access |= STRINGIO_READ | STRINGIO_WRITE;
    if (text[length])
        stringio_parse_encoding(mode, text + length + 1);
}

static unsigned access_from_flags(int flags)
{
    return ((flags & O_ACCMODE) != O_WRONLY ? STRINGIO_READ : 0) |
           ((flags & O_ACCMODE) != O_RDONLY ? STRINGIO_WRITE : 0) | (flags & O_APPEND ? STRINGIO_APPEND : 0) |
           (flags & O_TRUNC ? STRINGIO_TRUNCATE : 0);
}

static value option(value options, value name)
{
    return is_nil(options) ? VALUE_NIL : hash_get(options, name);
}

static void apply_binary_options(struct stringio_mode *mode, value options)
{
    value text = option(options, SYM("textmode"));
    value binary = option(options, SYM("binmode"));
    if (!is_nil(text) && mode->text)
        error_raise(error_argument, "textmode specified twice");
    if (!is_nil(binary) && mode->binary)
        error_raise(error_argument, "binmode specified twice");
    bool clash = (!is_nil(text) && mode->binary) || (!is_nil(binary) && mode->text);
    if (clash || (is_truthy(text) && is_truthy(binary)))
        error_raise(error_argument, "both textmode and binmode specified");
    mode->binary |= is_truthy(binary);
}

static void apply_encoding_options(struct stringio_mode *mode, value options)
{
    value encoding = option(options, SYM("external_encoding"));
    if (is_nil(encoding))
        encoding = option(options, SYM("encoding"));
    if (mode->encoding >= 0 && (!is_nil(encoding) || !is_nil(option(options, SYM("internal_encoding")))))
        error_raise(error_argument, "encoding specified twice");
    if (is_encoding(encoding))
        mode->encoding = encoding_from_value(encoding);
    else if (!is_nil(encoding))
        stringio_parse_encoding(mode, string_to_text(encoding));
}

struct stringio_mode stringio_parse_mode(value given, value options)
{
    struct stringio_mode mode = {.encoding = -1};
    if (!is_nil(given) && !is_nil(option(options, SYM("mode"))))
        error_raise(error_argument, "mode specified twice");
    if (is_nil(given))
        given = option(options, SYM("mode"));
    value flags = is_nil(given) || is_string(given) ? VALUE_NIL : try_convert_to_integer(given);
    if (!is_nil(flags))
        mode.access = access_from_flags(convert_to_int(flags));
    else if (!is_nil(given))
        parse_mode_text(&mode, string_to_text(given));
    apply_binary_options(&mode, options);
    apply_encoding_options(&mode, options);
    if (mode.binary && mode.encoding < 0)
        mode.encoding = ENCODING_BINARY;
    return mode;
}
