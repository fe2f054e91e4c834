#include "vm/compile/excerpt.h"

#include <stdio.h>
#include <unistr.h>

#include "vm/data/string.h"

enum {
    /* Bytes of a long line that may lie on either side of an error, so that minified source gives a readable message.
     */
    MARGIN = 30,
    /* Lines shown above and below a faulty one. */
    CONTEXT = 2,
    WIDEST_GUTTER = 5,
    /* Each error is as wide as its line, so a long line with many would take quadratic time. */
    MOST_ERRORS = 100,
};

/* Lines count from 0, and columns are bytes. */
struct mark {
    long line;
    long start;
    long end;
    const char *message;
};

struct excerpt {
    const pm_parser_t *parser;
    value text;
    int width; /* Of the line numbers. */
};

static const uint8_t *line_start(const pm_parser_t *parser, long line)
{
    return (size_t)line < parser->newline_list.size ? parser->start + parser->newline_list.offsets[line] : parser->end;
}

static long line_of(const pm_parser_t *parser, const uint8_t *position)
{
    return pm_newline_list_line(&parser->newline_list, position, 0);
}

/* A byte that begins no character, or lies past the end, counts as one. */
static long character_length(const pm_parser_t *parser, const uint8_t *position)
{
    size_t length = position < parser->end ? parser->encoding->char_width(position, parser->end - position) : 0;
    return length > 0 ? (long)length : 1;
}

static struct mark mark_of(const pm_parser_t *parser, const pm_diagnostic_t *error)
{
    long line = line_of(parser, error->location.start);
    const uint8_t *start = line_start(parser, line);
    const uint8_t *end =
        line_of(parser, error->location.end) == line ? error->location.end : line_start(parser, line + 1) - 1;
    return (struct mark){line, error->location.start - start, end - start + (end == error->location.start),
                         error->message};
}

/* Keeps them in order of place. Of those at one place, the latest comes first. */
static void insert_mark(struct mark *marks, int count, struct mark mark)
{
    for (; count > 0; count--) {
        const struct mark *before = &marks[count - 1];
        if (before->line < mark.line || (before->line == mark.line && before->start < mark.start))
            break;
        marks[count] = *before;
    }
    marks[count] = mark;
}

static int number_width(long number)
{
    int width = snprintf(NULL, 0, "%ld", number);
    return width < WIDEST_GUTTER ? width : WIDEST_GUTTER;
}

static void append_repeated(const struct excerpt *excerpt, const char *piece, long count)
{
    for (; count > 0; count--)
        string_append_text(excerpt->text, piece);
}

/* `mark` spans the line's errors, or is NULL. */
static void append_line(const struct excerpt *excerpt, long line, const struct mark *mark)
{
    const pm_parser_t *parser = excerpt->parser;
    const uint8_t *start = line_start(parser, line);
    const uint8_t *end = line_start(parser, line + 1);
    char gutter[sizeof "> -9223372036854775808 | ... "];
    snprintf(gutter, sizeof gutter, "%c %*ld | %s", mark ? '>' : ' ', excerpt->width, parser->start_line + line,
             mark && mark->start >= MARGIN ? "... " : "");
    string_append_text(excerpt->text, gutter);
    bool is_cut = mark && end - start - mark->end >= MARGIN;
    if (is_cut) {
        for (end = start; end + character_length(parser, end) <= start + mark->end + MARGIN && end < parser->end;)
            end += character_length(parser, end);
    }
    start += mark && mark->start >= MARGIN ? mark->start : 0;
    string_append_bytes(excerpt->text, (const char *)start, end - start);
    if (is_cut || start == end || end[-1] != '\n')
        string_append_text(excerpt->text, is_cut ? " ...\n" : "\n");
}

/* Appends the filler for each character from the column up to `end`, and returns the column after them. */
static long append_per_character(const struct excerpt *excerpt, long line, long column, long end, const char *filler)
{
    for (; column < end; column += character_length(excerpt->parser, line_start(excerpt->parser, line) + column))
        string_append_text(excerpt->text, filler);
    return column;
}

static void append_pointer(const struct excerpt *excerpt, const struct mark *mark, const struct mark *first_of_line)
{
    long column = first_of_line->start >= MARGIN ? first_of_line->start : 0;
    append_repeated(excerpt, " ", 2 + excerpt->width);
    string_append_text(excerpt->text, column > 0 ? " |     " : " | ");
    column = append_per_character(excerpt, mark->line, column, mark->start, " ");
    column = append_per_character(excerpt, mark->line, column, column + 1, "^");
    append_per_character(excerpt, mark->line, column, mark->end, "~");
    if (mark->message) {
        string_append_text(excerpt->text, " ");
        string_append_text(excerpt->text, mark->message);
    }
    string_append_text(excerpt->text, "\n");
}

static void append_divider(const struct excerpt *excerpt)
{
    string_append_text(excerpt->text, "  ");
    append_repeated(excerpt, "~", 4 + (excerpt->width < WIDEST_GUTTER ? excerpt->width : WIDEST_GUTTER - 1));
    string_append_text(excerpt->text, "\n");
}

static void append_marks(const struct excerpt *excerpt, const struct mark *marks, int count)
{
    const pm_parser_t *parser = excerpt->parser;
    long line_count = (long)parser->newline_list.size;
    line_count -= line_start(parser, line_count - 1) == parser->end;
    long unshown = 0;
    for (int i = 0; i < count;) {
        const struct mark *first = &marks[i];
        if (i > 0 && first->line - CONTEXT > unshown)
            append_divider(excerpt);
        for (long line = first->line - CONTEXT > unshown ? first->line - CONTEXT : unshown; line < first->line; line++)
            append_line(excerpt, line, NULL);
        struct mark span = *first;
        for (int later = i; later < count && marks[later].line == first->line; later++)
            span.end = marks[later].end > span.end ? marks[later].end : span.end;
        append_line(excerpt, first->line, &span);
        for (; i < count && marks[i].line == first->line; i++) {
            if (&marks[i] != first && first->line == line_count)
                string_append_text(excerpt->text, "\n");
            append_pointer(excerpt, &marks[i], first);
        }
        long limit = i < count ? marks[i].line : line_count;
        for (unshown = first->line + 1; unshown < limit && unshown <= first->line + CONTEXT; unshown++)
            append_line(excerpt, unshown, NULL);
    }
}

bool excerpt_append(const struct compiler *compiler, value text, const pm_diagnostic_t *errors)
{
    const pm_parser_t *parser = &compiler->parser;
    struct mark marks[MOST_ERRORS];
    int count = 0;
    do {
        struct mark mark = mark_of(parser, errors);
        const uint8_t *start = line_start(parser, mark.line);
        if (u8_check(start, line_start(parser, line_of(parser, errors->location.end) + 1) - start))
            return false;
        insert_mark(marks, count++, mark);
        errors = (const pm_diagnostic_t *)errors->node.next;
    } while (errors && count < MOST_ERRORS);
    int first_width = number_width(parser->start_line + marks[0].line);
    int last_width = number_width(parser->start_line + marks[count - 1].line);
    string_append_text(text, "\n");
    append_marks(&(struct excerpt){parser, text, first_width > last_width ? first_width : last_width}, marks, count);
    return true;
}
