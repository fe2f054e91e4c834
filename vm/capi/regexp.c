/* Regexps, matches and `$~`. Nothing here deals in Onigmo's own structures. */
#include "vm/core/regexp/regexp.h"

#include "vm/capi/encoding.h"
#include "vm/interp/frame.h"
#include "vm/interp/upcalls.h"

/* Making one */

CAPI value rb_reg_alloc(void)
{
    return regexp_allocate(class_regexp);
}

CAPI value rb_reg_init_str(value regexp, value source, int options)
{
    regexp_set_pattern(regexp, string_argument(source), options);
    return regexp;
}

CAPI value rb_reg_new_str(value source, int options)
{
    return rb_reg_init_str(rb_reg_alloc(), source, options);
}

CAPI value rb_enc_reg_new(const char *bytes, long length, rb_encoding *encoding, int options)
{
    return rb_reg_new_str(string_new(bytes, length, capi_encoding_index(encoding)), options);
}

CAPI value rb_reg_new(const char *bytes, long length, int options)
{
    return rb_enc_reg_new(bytes, length, NULL, options);
}

CAPI value rb_reg_regcomp(value source)
{
    return rb_reg_new_str(source, 0);
}

CAPI value rb_reg_quote(value string)
{
    return BUILTIN(class_regexp, "quote", string);
}

CAPI int rb_reg_options(value regexp)
{
    return (int)fixnum_value(BUILTIN(regexp, "options"));
}

/* Searching */

CAPI long rb_reg_search(value regexp, value string, long offset, int backwards)
{
    value match = regexp_search(regexp, string, offset, backwards);
    long start;
    long end;
    return !is_nil(match) && match_group_range(match, 0, &start, &end) ? start : -1;
}

CAPI value rb_reg_match(value regexp, value string)
{
    return BUILTIN(regexp, "=~", string);
}

CAPI value rb_reg_match2(value regexp)
{
    return BUILTIN(regexp, "~");
}

CAPI long rb_reg_adjust_startpos(value regexp, value string, long offset, int backwards)
{
    while (offset > 0 && offset < string_length(string) && !string_is_boundary(string, offset))
        offset += backwards ? -1 : 1;
    return offset;
}

/* Matches, each of which may be nil */

CAPI value rb_backref_get(void)
{
    return frame_last_match();
}

CAPI void rb_backref_set(value match)
{
    frame_set_last_match(match);
}

/* CRuby reuses a MatchData unless it is told not to. Prong never does. */
CAPI void rb_match_busy(value match)
{
}

CAPI value rb_reg_nth_match(int group, value match)
{
    return is_nil(match) ? VALUE_NIL : match_group(match, match_group_number(match, fixnum(group)));
}

CAPI value rb_reg_nth_defined(int group, value match)
{
    if (is_nil(match))
        return VALUE_NIL;
    group = match_group_number(match, fixnum(group));
    long start;
    long end;
    bool exists = group < fixnum_value(BUILTIN(match, "size"));
    return exists ? boolean(match_group_range(match, group, &start, &end)) : VALUE_NIL;
}

CAPI int rb_reg_backref_number(value match, value reference)
{
    return is_symbol(reference) || is_string(reference) ? match_group_number(match, reference)
                                                        : convert_to_int(reference);
}

CAPI value rb_reg_last_match(value match)
{
    return match_group(match, 0);
}

CAPI value rb_reg_match_pre(value match)
{
    return is_nil(match) ? VALUE_NIL : BUILTIN(match, "pre_match");
}

CAPI value rb_reg_match_post(value match)
{
    return is_nil(match) ? VALUE_NIL : BUILTIN(match, "post_match");
}

CAPI value rb_reg_match_last(value match)
{
    return is_nil(match) ? VALUE_NIL : array_pop(BUILTIN(BUILTIN(match, "captures"), "compact"));
}
