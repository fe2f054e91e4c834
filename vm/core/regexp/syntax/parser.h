/* What the files of the parser share. A failure leaves by longjmp; all memory belongs to the pattern. */
#ifndef PRONG_VM_CORE_REGEXP_SYNTAX_PARSER_H
#define PRONG_VM_CORE_REGEXP_SYNTAX_PARSER_H

#include <setjmp.h>
#include <string.h>

#include "vm/core/regexp/syntax/pattern.h"

/* (?a) and (?u), beside the pattern_options. */
enum {
    PARSER_ASCII_CLASSES = 16,
    PARSER_UNICODE_CLASSES = 32,
};

struct parser {
    struct pattern *pattern;
    const unsigned char *at;
    const unsigned char *end;
    unsigned options;
    int depth;
    int32_t group_capacity;
    int32_t highest_reference;
    bool has_plain_group;
    bool has_numbered_reference;
    bool has_look_behind;
    bool only_names_capture;
    bool in_unicode_list; /* Between the characters of \u{...}. */
    jmp_buf failure;
};

/* -1 at the end. */
static inline int parser_peek(const struct parser *parser)
{
    return parser->at < parser->end ? *parser->at : -1;
}

static inline bool parser_accept(struct parser *parser, int byte)
{
    if (parser_peek(parser) != byte)
        return false;
    parser->at++;
    return true;
}

static inline bool parser_sees(const struct parser *parser, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(parser->end - parser->at) >= length && memcmp(parser->at, text, length) == 0;
}

static inline bool parser_is_digit(int byte)
{
    return byte >= '0' && byte <= '9';
}

_Noreturn void parser_fail(struct parser *parser, const char *format, ...) __attribute__((format(printf, 2, 3)));
void *parser_allocate(struct parser *parser, size_t size);
struct pattern_node *parser_node(struct parser *parser, enum pattern_kind kind, struct pattern_node *child);
/* Counts a level of nesting; the caller takes it off `depth` again. */
void parser_descend(struct parser *parser);
/* Reads decimal digits, saturating at INT32_MAX; -1 if there are none. */
int32_t parser_number(struct parser *parser);

/* escape.c: one character, written out or escaped. Escapes that are not characters must have been ruled out. */
int32_t parser_character(struct parser *parser);
/* Moves past one character. In some encodings its later bytes may look like ASCII. */
void parser_skip_character(struct parser *parser);

/* set.c: the class after its "[", and \d, \p{...} and the like at their backslash (NULL for any other escape). */
struct pattern_node *parser_class(struct parser *parser);
struct pattern_node *parser_set_escape(struct parser *parser, bool is_in_class);
void parser_add_range(struct parser *parser, struct pattern_node *set, int32_t low, int32_t high);

/* charset.c: the set of that name in the pattern's charset, with `ascii_members`, which may be NULL. */
struct pattern_node *parser_legacy_set(struct parser *parser, const char *name, struct pattern_node *ascii_members);

/* property.c: NULL for an unknown name. */
struct pattern_node *parser_posix_class(struct parser *parser, const char *name, size_t length, bool ascii);
struct pattern_node *parser_property(struct parser *parser, const char *name, size_t length);
/* The word characters of \b, and of a \w that is not in a class. */
struct pattern_node *parser_word_set(struct parser *parser, bool ascii);

/* reference.c */
struct pattern_node *parser_open_group(struct parser *parser, const char *name, int32_t name_length);
struct pattern_node *parser_open_named_group(struct parser *parser, int closer);
/* At a backslash: \1, \k<name> or \g<name>; NULL for any other escape. */
struct pattern_node *parser_reference(struct parser *parser);
/* After "(?(", up to and including the ")". */
struct pattern_node *parser_condition(struct parser *parser);

/* check.c: resolves the calls, and checks what only the whole tree shows. */
void parser_check(struct parser *parser);

#endif
