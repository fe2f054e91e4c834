#include "settings/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The byte order mark, and the no-break and zero-width spaces that come from web pages. */
static const char *const ODD_SPACES[] = {"\uFEFF", "\u00A0", "\u202F", "\u200B", NULL};
static const char *const CURLY_QUOTES[] = {"\u201C", "\u201D", "\u2018", "\u2019", NULL};
static const char WORD_ENDS[] = " \t\n\"'#={}(),+*";

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The length of the one that starts the text, or 0. */
static size_t match_any(const char *text, const char *const *prefixes)
{
    while (*prefixes != NULL && !starts_with(text, *prefixes)) {
        prefixes++;
    }
    return *prefixes != NULL ? strlen(*prefixes) : 0;
}

/* With bare carriage returns the whole file would be its first comment. */
static void normalize_line_ends(char *text)
{
    for (char *cursor = text; *cursor != '\0'; cursor++) {
        if (*cursor == '\r') {
            *cursor = cursor[1] == '\n' ? ' ' : '\n';
        }
    }
}

/* Each of these takes one token and returns its length, or 0 with the problem set. */

static size_t refuse(struct problem *problem, const char *cause)
{
    problem_set(problem, "%s", cause);
    return 0;
}

/* libconfuse 3.3 counts a comment as several lines, so every later error would name the wrong one. */
static size_t blank(char *start, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        start[i] = start[i] == '\n' ? '\n' : ' ';
    }
    return length;
}

static size_t take_block_comment(char *start, struct problem *problem)
{
    size_t length = 2;
    while (!starts_with(start + length, "*/")) {
        /* The end of a later comment would close this one, and the settings between the two would be lost. */
        if (start[length] == '\0' || (isspace((unsigned char)start[length]) && starts_with(start + length + 1, "/*"))) {
            return refuse(problem,
                          "this `/*` starts a comment that is not closed; a value that starts so needs quotes");
        }
        length++;
    }
    return blank(start, length + 2);
}

static size_t take_variable(const char *start, struct problem *problem)
{
    size_t length = strcspn(start, "}\n\"");
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)length - 2, start + 2);
    if (start[length] != '}') {
        return refuse(problem, "this `${` is not closed");
    }
    if (strstr(name, ":-") == NULL && getenv(name) == NULL) {
        problem_set(problem, "$%s is not set; write ${%s:-DEFAULT} to allow that", name, name);
        return 0;
    }
    return length + 1;
}

static size_t take_quoted(const char *start, struct problem *problem)
{
    size_t length = 1;
    while (start[length] != *start) {
        const char *cursor = start + length;
        size_t step = 1;
        if (*cursor == '\n' || *cursor == '\0') {
            step = refuse(problem, "this quote is not closed on its line");
        } else if (*cursor == '\\' && cursor[1] != '\0' && strchr("\\\"'$\n", cursor[1]) != NULL) {
            step = 2;
        } else if (*cursor == '\\' && *start == '"') {
            step = refuse(problem, "between double quotes, write a backslash twice");
        } else if (*start == '"' && starts_with(cursor, "${")) {
            step = take_variable(cursor, problem);
        }
        if (step == 0) {
            return 0;
        }
        length += step;
    }
    return length + 1;
}

static size_t take_word(const char *start, struct problem *problem)
{
    size_t length = 1;
    while (strchr(WORD_ENDS, start[length]) == NULL && match_any(start + length, ODD_SPACES) == 0) {
        length++;
    }
    if (match_any(start, CURLY_QUOTES) > 0) {
        return refuse(problem, "write quotes as \" or ', not curly");
    }
    if (start[length - 1] == ';') {
        return refuse(problem,
                      "a `;` neither ends a line nor starts a comment; a value that ends with one needs quotes");
    }
    return length;
}

static size_t take_token(char *start, struct problem *problem)
{
    if (match_any(start, ODD_SPACES) > 0) {
        return blank(start, match_any(start, ODD_SPACES));
    }
    if (*start == '#' || starts_with(start, "//")) {
        return blank(start, strcspn(start, "\n"));
    }
    if (starts_with(start, "/*")) {
        return take_block_comment(start, problem);
    }
    if (starts_with(start, "${")) {
        return take_variable(start, problem);
    }
    if (*start == '"' || *start == '\'') {
        return take_quoted(start, problem);
    }
    if (*start == '*' || (*start == '+' && start[1] != '=')) {
        return refuse(problem, "a value that holds `*` or `+` needs quotes");
    }
    return strchr(WORD_ENDS, *start) != NULL ? 1 : take_word(start, problem);
}

static bool place_problem(struct problem *problem, const char *path, const char *text, const char *place)
{
    int line = 1;
    for (const char *cursor = text; cursor < place; cursor++) {
        line += *cursor == '\n';
    }
    return problem_prefix(problem, "%s:%d", path, line);
}

/* libconfuse would take the next line's key for the value. */
static bool lacks_value(const char *equals)
{
    char on_line = equals[1 + strspn(equals + 1, " \t")];
    return (on_line == '\n' || on_line == '\0') && equals[1 + strspn(equals + 1, " \t\n")] != '{';
}

bool settings_text_prepare(char *text, const char *path, struct problem *problem)
{
    normalize_line_ends(text);
    size_t length;
    for (char *cursor = text; *cursor != '\0'; cursor += length) {
        length = take_token(cursor, problem);
        if (length == 0) {
            return place_problem(problem, path, text, cursor);
        }
    }
    for (const char *equals = strchr(text, '='); equals != NULL; equals = strchr(equals + 1, '=')) {
        if (lacks_value(equals)) {
            problem_set(problem, "no value after `=`; remove the line for the default");
            return place_problem(problem, path, text, equals);
        }
    }
    return true;
}
