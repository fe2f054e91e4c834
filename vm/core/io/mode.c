/* The mode, permission and keyword arguments of `open`. */
#include "vm/core/io/internal.h"

enum {
    DEFAULT_PERMISSIONS = 0666
};

unsigned io_flags_for_access(int open_flags)
{
    int access = open_flags & O_ACCMODE;
    return (access == O_WRONLY ? 0 : IO_READABLE) | (access == O_RDONLY ? 0 : IO_WRITABLE);
}

static bool apply_modifier(struct io_mode *mode, char access, char modifier)
{
    switch (modifier) {
    case '+':
        mode->open_flags = (mode->open_flags & ~O_ACCMODE) | O_RDWR;
        return true;
    case 'b':
        mode->flags |= IO_BINARY;
        return !(mode->flags & IO_TEXT);
    case 't':
        mode->flags |= IO_TEXT;
        return !(mode->flags & IO_BINARY);
    case 'x':
        mode->open_flags |= O_EXCL;
        return access == 'w';
    default:
        return false;
    }
}

/* Returns the names of the encodings, or nil. */
static value parse_text(struct io_mode *mode, const char *text)
{
    if (*text == 'w')
        mode->open_flags = O_WRONLY | O_CREAT | O_TRUNC;
    else if (*text == 'a')
        mode->open_flags = O_WRONLY | O_CREAT | O_APPEND;
    else if (*text != 'r')
        error_raise(error_argument, "invalid access mode %s", text);
    for (const char *modifier = text + 1; *modifier; modifier++) {
        if (*modifier == ':')
            return string_from_text(modifier + 1);
        if (!apply_modifier(mode, *text, *modifier))
            error_raise(error_argument, "invalid access mode %s", text);
    }
    return VALUE_NIL;
}

static value positional_or_keyword(value positional, value options, value name)
{
    value keyword = io_option(options, name);
    if (!is_nil(positional) && !is_nil(keyword))
        error_raise(error_argument, "%V specified twice", name);
    return is_nil(keyword) ? positional : keyword;
}

static void apply_switch(struct io_mode *mode, value options, value name, unsigned flag)
{
    value wanted = io_option(options, name);
    if (is_nil(wanted))
        return;
    if (mode->flags & flag)
        error_raise(error_argument, "%V specified twice", name);
    if (mode->flags & (IO_BINARY | IO_TEXT) && (is_truthy(wanted) || is_nil(io_option(options, SYM("textmode"))) ||
                                                is_nil(io_option(options, SYM("binmode")))))
        error_raise(error_argument, "both textmode and binmode specified");
    if (is_truthy(wanted))
        mode->flags |= flag;
}

static void choose_encodings(struct io_mode *mode, value names, value options)
{
    value both = io_option(options, SYM("encoding"));
    value external = io_option(options, SYM("external_encoding"));
    value internal = is_nil(options) ? VALUE_UNDEFINED : hash_find(options, SYM("internal_encoding"));
    bool is_separate = !is_nil(external) || !is_undefined(internal);
    if (!is_nil(names) && (is_separate || !is_nil(both)))
        error_raise(error_argument, "encoding specified twice");
    if (is_separate) {
        if (!is_nil(both))
            warn_always("Ignoring encoding parameter '%V': %s_encoding is used", both,
                        is_nil(external) ? "internal" : "external");
        external = is_nil(external) ? external : encoding_object(encoding_from_value(external));
        internal = is_nil(internal) ? string_from_text("-") : internal;
        io_parse_encodings(&mode->encodings, external, is_undefined(internal) ? VALUE_NIL : internal);
        return;
    }
    names = is_nil(names) ? both : names;
    if (is_nil(names) && mode->flags & IO_BINARY)
        names = encoding_object(ENCODING_BINARY);
    mode->flags |= io_parse_encodings(&mode->encodings, names, VALUE_NIL);
}

struct io_mode io_parse_mode(value access, value permissions, value options)
{
    access = positional_or_keyword(access, options, SYM("mode"));
    permissions = positional_or_keyword(permissions, options, SYM("perm"));
    struct io_mode mode = {.given = !is_nil(access), .open_flags = O_RDONLY};
    value names = VALUE_NIL;
    if (mode.given) {
        value number = is_string(access) ? VALUE_NIL : try_convert_to_integer(access);
        if (is_nil(number))
            names = parse_text(&mode, string_to_text(access));
        else
            mode.open_flags = convert_to_int(number);
    }
    value more_flags = io_option(options, SYM("flags"));
    if (!is_nil(more_flags))
        mode.open_flags |= convert_to_int(more_flags);
    mode.permissions = is_nil(permissions) ? DEFAULT_PERMISSIONS : (mode_t)convert_to_int(permissions);
    mode.flags |= io_flags_for_access(mode.open_flags);
    apply_switch(&mode, options, SYM("textmode"), IO_TEXT);
    apply_switch(&mode, options, SYM("binmode"), IO_BINARY);
    choose_encodings(&mode, names, options);
    mode.flags = io_parse_conversion(&mode.encodings, mode.flags, options);
    return mode;
}
