/* Runs the steps of the backtracker. One stack holds the open choices and the undo log of the slots. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistr.h>

#include "vm/core/regexp/engine/backtrack.h"
#include "vm/core/unicode/unicode.h"

enum {
    INITIAL_STACK = 256,
    DEEPEST_STACK = 1 << 26,           /* Entries: 1 GiB. */
    LARGEST_FAILURE_TABLE = 1 << 28,   /* Bytes, of which only the touched pages count. */
    FAILURES_BETWEEN_CHECKS = 1 << 12, /* Of the clock and the limit. The first check also makes the failure table. */
    FAILURE_LIMIT = 1 << 26,           /* With no timeout and no failure table: about a second. */
    STEPS_BETWEEN_PAUSES = 1 << 13,    /* About 0.1 ms. */
    LONGEST_UTF_8 = 4,
    REPLACEMENT_CHARACTER = 0xfffd, /* A scanner can be put inside a character. */
    UNSET = -1,
    FAILED = -1,
};

enum entry_kind {
    ENTRY_CHOICE,  /* The step `index` was reached at position `content`, and its second branch is untried. */
    ENTRY_TRIED,   /* The same, with the second branch under way. */
    ENTRY_UNDO,    /* Slot `index` held `content`. */
    ENTRY_DATA,    /* Part of a call's frame, or of a capture at a level. */
    ENTRY_CAPTURE, /* Group `index` matched at level `content`; the two entries below are its offsets. */
};

struct entry {
    enum entry_kind kind;
    int32_t index;
    long content;
};

struct run {
    const struct backtracker *program;
    const struct program_search *search;
    long steps;
    enum program_result abandoned_as;
    const uint8_t *subject;
    long length;
    long start;
    long origin;
    long position;
    int first_wide_byte; /* A character that starts with a lower byte is that byte. */
    long *slots;
    int32_t frame_slot; /* Holds where the current call's frame is on the stack; the next slot holds the level. */
    struct entry *stack;
    long height;
    long capacity;
    uint8_t *failures; /* A bit for each choice at each position. */
    long failure_count;
    uint64_t deadline;
    pcre2_match_data *fragment_data; /* Made when first needed. */
    jmp_buf abandon;
};

uint64_t backtracker_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void grow_stack(struct run *run)
{
    long capacity = run->capacity ? 2 * run->capacity : INITIAL_STACK;
    struct entry *stack = capacity <= DEEPEST_STACK ? realloc(run->stack, capacity * sizeof *stack) : NULL;
    if (!stack)
        _longjmp(run->abandon, 1);
    run->stack = stack;
    run->capacity = capacity;
}

static inline void push(struct run *run, enum entry_kind kind, int32_t index, long content)
{
    if (run->height == run->capacity)
        grow_stack(run);
    run->stack[run->height++] = (struct entry){kind, index, content};
}

static inline void set_slot(struct run *run, int32_t slot, long content)
{
    push(run, ENTRY_UNDO, slot, run->slots[slot]);
    run->slots[slot] = content;
}

/* Characters */

static long decode_wide(struct run *run, long position, int32_t *character)
{
    const struct charset *charset = run->program->charset;
    if (!charset)
        return u8_mbtouc((ucs4_t *)character, run->subject + position, run->length - position);
    int length = charset->read(charset->encoding, run->subject + position, run->subject + run->length, character);
    *character = length > 0 || charset->classes ? *character : REPLACEMENT_CHARACTER;
    return length > 0 ? length : 1;
}

static inline long decode(struct run *run, long position, int32_t *character)
{
    *character = run->subject[position];
    return *character < run->first_wide_byte ? 1 : decode_wide(run, position, character);
}

static long previous_position(const struct run *run, long position)
{
    const struct charset *charset = run->program->charset;
    const uint8_t *subject = run->subject;
    if (charset_is_multibyte(charset))
        return charset->previous(charset->encoding, subject, subject + position) - subject;
    do
        position--;
    while (run->program->is_unicode && position > 0 && (subject[position] & 0xc0) == 0x80);
    return position;
}

/* The position after the character, if it is the one at `position`; or FAILED. */
static long skip(struct run *run, long position, int32_t wanted)
{
    int32_t character;
    if (position == run->length || position == FAILED)
        return FAILED;
    position += decode(run, position, &character);
    return character == wanted ? position : FAILED;
}

static int32_t fold(const struct run *run, int32_t character)
{
    return pattern_fold(run->program->charset, run->program->is_unicode, character);
}

/* The length of the match at the start of the text, which is UTF-8; or FAILED. */
static long match_fragment(struct run *run, const pcre2_code *code, const uint8_t *text, long length)
{
    if (!run->fragment_data && !(run->fragment_data = pcre2_match_data_create(1, NULL)))
        _longjmp(run->abandon, 1);
    if (pcre2_match(code, text, length, 0, PCRE2_NO_UTF_CHECK, run->fragment_data, NULL) < 0)
        return FAILED;
    return (long)pcre2_get_ovector_pointer(run->fragment_data)[1];
}

static bool has_wide_member(struct run *run, const struct backtrack_set *set, int32_t character)
{
    if (!set->wide)
        return pattern_set_has(set->node, character);
    uint8_t text[LONGEST_UTF_8];
    int length = u8_uctomb(text, character, sizeof text);
    return length > 0 && match_fragment(run, set->wide, text, length) != FAILED;
}

static inline long match_set(struct run *run, int32_t number, long position)
{
    const struct backtrack_set *set = &run->program->sets[number];
    int32_t character;
    if (position == run->length)
        return FAILED;
    position += decode(run, position, &character);
    bool is_wide = character >= 0x80 && (set->wide || set->node);
    return (is_wide ? has_wide_member(run, set, character) : pattern_bitmap_has(&set->bytes, character)) ? position
                                                                                                         : FAILED;
}

static inline bool match_character(struct run *run, const struct step *step)
{
    int32_t character;
    if (run->position == run->length)
        return false;
    run->position += decode(run, run->position, &character);
    switch (step->kind) {
    case STEP_CHARACTER:
        return character == step->operand;
    case STEP_FOLDED_CHARACTER:
        return fold(run, character) == step->operand;
    case STEP_NOT_NEWLINE:
        return character != '\n';
    case STEP_LINE_BREAK:
        return (character >= '\n' && character <= '\r') ||
               (run->program->is_unicode && (character == 0x85 || character == 0x2028 || character == 0x2029));
    default:
        return true;
    }
}

static long match_grapheme(struct run *run)
{
    struct unicode_cluster cluster = {0};
    long end = run->position;
    for (int32_t character; end < run->length;) {
        long length = decode(run, end, &character);
        if (!unicode_cluster_add(&cluster, character))
            break;
        end += length;
    }
    return end > run->position ? end : FAILED;
}

/* \R and \X. */
static bool match_cluster(struct run *run, const struct step *step)
{
    long end = skip(run, skip(run, run->position, '\r'), '\n');
    if (end == FAILED && (step->kind == STEP_LINE_BREAK || !run->program->is_unicode))
        return match_character(run, step);
    run->position = end == FAILED ? match_grapheme(run) : end;
    return run->position != FAILED;
}

/* In no encoding is a newline's byte the later part of a character, except where all characters are wider. */
static bool follows_newline(struct run *run, long position)
{
    if (run->first_wide_byte > 0)
        return run->subject[position - 1] == '\n';
    return skip(run, previous_position(run, position), '\n') != FAILED;
}

static bool is_at_anchor(struct run *run, enum pattern_kind kind)
{
    long position = run->position;
    switch (kind) {
    case PATTERN_LINE_START:
        return position == 0 || (position < run->length && follows_newline(run, position));
    case PATTERN_LINE_END:
        return position == run->length || skip(run, position, '\n') != FAILED;
    case PATTERN_TEXT_START:
        return position == 0;
    case PATTERN_TEXT_END:
        return position == run->length;
    case PATTERN_LAST_LINE_END:
        return position == run->length || skip(run, position, '\n') == run->length;
    default:
        return position == run->origin;
    }
}

static bool is_at_word_boundary(struct run *run, int32_t set)
{
    bool after_word = run->position > 0 && match_set(run, set, previous_position(run, run->position)) != FAILED;
    return after_word != (match_set(run, set, run->position) != FAILED);
}

static bool step_back(struct run *run, int32_t count)
{
    for (; count > 0 && run->position > 0; count--)
        run->position = previous_position(run, run->position);
    return count == 0;
}

/* Captures and calls */

static void capture(struct run *run, int32_t group, long start)
{
    set_slot(run, 2 * group, start);
    set_slot(run, 2 * group + 1, run->position);
    if (run->program->has_levels) {
        push(run, ENTRY_DATA, 0, start);
        push(run, ENTRY_DATA, 0, run->position);
        push(run, ENTRY_CAPTURE, group, run->slots[run->frame_slot + 1]);
    }
}

static bool match_text(struct run *run, long from, long to, bool caseless)
{
    long position = run->position;
    while (from < to) {
        int32_t wanted;
        int32_t found;
        if (position == run->length)
            return false;
        from += decode(run, from, &wanted);
        position += decode(run, position, &found);
        if (wanted != found && !(caseless && fold(run, wanted) == fold(run, found)))
            return false;
    }
    run->position = position;
    return true;
}

static bool match_captured(struct run *run, const struct step *group, bool caseless)
{
    const long *offsets = &run->slots[2 * group->operand];
    if (group->target == ANY_LEVEL)
        return offsets[0] != UNSET && match_text(run, offsets[0], offsets[1], caseless);
    long level = run->slots[run->frame_slot + 1] + group->target;
    for (long i = run->height - 1; i >= 0; i--) {
        const struct entry *entry = &run->stack[i];
        if (entry->kind == ENTRY_CAPTURE && entry->index == group->operand && entry->content == level)
            return match_text(run, entry[-2].content, entry[-1].content, caseless);
    }
    return false;
}

static bool match_backreference(struct run *run, const struct step *step)
{
    for (int32_t i = 1; i <= step->operand; i++) {
        if (match_captured(run, step + i, step->target))
            return true;
    }
    return false;
}

static int32_t call(struct run *run, const struct subroutine *subroutine, int32_t return_step)
{
    long frame = run->height;
    push(run, ENTRY_DATA, return_step, run->slots[run->frame_slot]);
    for (int32_t i = 0; i < subroutine->slot_count; i++)
        push(run, ENTRY_DATA, 0, run->slots[subroutine->first_slot + i]);
    set_slot(run, run->frame_slot, frame);
    set_slot(run, run->frame_slot + 1, run->slots[run->frame_slot + 1] + 1);
    return subroutine->entry;
}

static int32_t return_from(struct run *run, const struct subroutine *subroutine)
{
    long frame = run->slots[run->frame_slot];
    for (int32_t i = 0; i < subroutine->slot_count; i++)
        set_slot(run, subroutine->first_slot + i, run->stack[frame + 1 + i].content);
    set_slot(run, run->frame_slot, run->stack[frame].content);
    set_slot(run, run->frame_slot + 1, run->slots[run->frame_slot + 1] - 1);
    return run->stack[frame].index;
}

/* Choices */

static void cut(struct run *run, long height)
{
    for (long i = height; i < run->height; i++) {
        if (run->stack[i].kind != ENTRY_CHOICE && run->stack[i].kind != ENTRY_TRIED)
            run->stack[height++] = run->stack[i];
    }
    run->height = height;
}

/* Ends an iteration that consumed nothing, by CRuby's rule. The loop goes on if the iteration set a group that was
 * unset or not empty. It fails if it only moved empty groups. Otherwise the loop is over. */
static int32_t end_empty_iteration(const struct run *run, int32_t index)
{
    const struct step *step = &run->program->steps[index];
    int32_t next = step->target;
    for (long i = run->slots[step->operand]; i < run->height; i++) {
        const struct entry *entry = &run->stack[i];
        if (entry->kind != ENTRY_UNDO || entry->index < 2 || entry->index > 2 * run->program->group_count)
            continue;
        /* `capture` logs the start of a group, then its end. */
        long start = entry->content;
        long end = run->stack[++i].content;
        if (start == run->slots[entry->index] && end == run->slots[entry->index + 1])
            continue;
        if (start == UNSET || start != end)
            return index + 1;
        next = FAILED;
    }
    return next;
}

static size_t failure_bit(const struct run *run, int32_t step, long position)
{
    return (size_t)position * run->program->choice_count + run->program->steps[step].operand;
}

static void check_progress(struct run *run)
{
    size_t size = (size_t)(run->length + 1) * run->program->choice_count / 8 + 1;
    if (!run->failures && run->program->remembers_failures && size <= LARGEST_FAILURE_TABLE)
        run->failures = calloc(size, 1);
    if (run->deadline ? backtracker_clock() > run->deadline : !run->failures && run->failure_count > FAILURE_LIMIT)
        _longjmp(run->abandon, 1);
}

/* Unwinds to the latest choice, and returns the step of its second branch; or FAILED. */
static int32_t backtrack(struct run *run)
{
    while (run->height > 0) {
        struct entry *entry = &run->stack[run->height - 1];
        if (entry->kind == ENTRY_CHOICE) {
            const struct step *step = &run->program->steps[entry->index];
            if (++run->failure_count % FAILURES_BETWEEN_CHECKS == 0)
                check_progress(run);
            entry->kind = ENTRY_TRIED;
            run->position = entry->content;
            return step->kind == STEP_PREFER_NEXT ? step->target : entry->index + 1;
        }
        if (entry->kind == ENTRY_UNDO) {
            run->slots[entry->index] = entry->content;
        } else if (entry->kind == ENTRY_TRIED && run->failures) {
            size_t bit = failure_bit(run, entry->index, entry->content);
            run->failures[bit / 8] |= 1 << (bit % 8);
        }
        run->height--;
    }
    return FAILED;
}

static inline bool open_choice(struct run *run, int32_t step)
{
    size_t bit = failure_bit(run, step, run->position);
    if (run->failures && (run->failures[bit / 8] >> (bit % 8)) & 1)
        return false;
    push(run, ENTRY_CHOICE, step, run->position);
    return true;
}

/* Runs one step, and returns the next or FAILED. */
static inline int32_t advance(struct run *run, int32_t index)
{
    const struct step *step = &run->program->steps[index];
    int32_t next = index + 1;
    switch (step->kind) {
    case STEP_CHARACTER:
    case STEP_FOLDED_CHARACTER:
    case STEP_ANY:
    case STEP_NOT_NEWLINE:
        return match_character(run, step) ? next : FAILED;
    case STEP_SET:
        run->position = match_set(run, step->operand, run->position);
        return run->position != FAILED ? next : FAILED;
    case STEP_LINE_BREAK:
    case STEP_GRAPHEME:
        return match_cluster(run, step) ? next : FAILED;
    case STEP_ANCHOR:
        return is_at_anchor(run, step->operand) ? next : FAILED;
    case STEP_WORD_BOUNDARY:
        return is_at_word_boundary(run, step->operand) != step->target ? next : FAILED;
    case STEP_JUMP:
        return step->target;
    case STEP_PREFER_NEXT:
        return open_choice(run, index) ? next : FAILED;
    case STEP_PREFER_TARGET:
        return open_choice(run, index) ? step->target : FAILED;
    case STEP_SAVE:
        set_slot(run, step->operand, run->position);
        return next;
    case STEP_CAPTURE:
        capture(run, step->target, run->slots[step->operand]);
        return next;
    case STEP_LEAVE_IF_EMPTY:
        return run->slots[step->operand] == run->position ? step->target : next;
    case STEP_LEAVE_IF_IDLE:
        return run->slots[step->operand + 1] == run->position ? end_empty_iteration(run, index) : next;
    case STEP_MARK:
        set_slot(run, step->operand + 1, run->position);
        set_slot(run, step->operand, run->height);
        return next;
    case STEP_CUT:
        cut(run, run->slots[step->operand]);
        run->position = step->target ? run->slots[step->operand + 1] : run->position;
        return next;
    case STEP_BACK:
        return step_back(run, step->operand) ? next : FAILED;
    case STEP_BACKREFERENCE:
        return match_backreference(run, step) ? next + step->operand : FAILED;
    case STEP_JUMP_UNLESS:
        return run->slots[2 * step->operand] != UNSET ? next : step->target;
    case STEP_CALL:
        return call(run, &run->program->subroutines[step->operand], next);
    case STEP_RETURN:
        return return_from(run, &run->program->subroutines[step->operand]);
    case STEP_ABSENT_START:
        set_slot(run, step->operand, run->length);
        return next;
    case STEP_ABSENT_FOUND:
        if (run->position <= run->slots[step->operand])
            run->slots[step->operand] = run->position - 1;
        return FAILED;
    case STEP_ABSENT_CHECK:
        return run->position <= run->slots[step->operand] ? next : FAILED;
    default:
        return FAILED;
    }
}

static inline void count_step(struct run *run)
{
    if (++run->steps % STEPS_BETWEEN_PAUSES == 0 && program_should_pause(run->search) &&
        !run->search->pause(run->search)) {
        run->abandoned_as = PROGRAM_ABANDONED;
        _longjmp(run->abandon, 1);
    }
}

static bool match_at(struct run *run, long start)
{
    count_step(run);
    if (start < run->length && !pattern_bitmap_has(&run->program->first_bytes, run->subject[start]))
        return false;
    run->slots[0] = run->position = start;
    for (int32_t index = 0; run->program->steps[index].kind != STEP_MATCH;) {
        count_step(run);
        index = advance(run, index);
        if (index == FAILED && (index = backtrack(run)) == FAILED)
            return false;
    }
    run->slots[1] = run->position;
    return true;
}

static enum program_result search_from_start(struct run *run, bool anchored)
{
    int32_t character;
    for (long start = run->start; !match_at(run, start); start += decode(run, start, &character)) {
        if (anchored || start == run->length)
            return PROGRAM_NO_MATCH;
    }
    return PROGRAM_MATCH;
}

static enum program_result search_within_limits(struct run *run, bool anchored)
{
    if (!run->slots)
        return PROGRAM_LIMIT_REACHED;
    if (_setjmp(run->abandon))
        return run->abandoned_as;
    memset(run->slots, UNSET, (run->frame_slot + 2) * sizeof *run->slots);
    return search_from_start(run, anchored);
}

static int first_wide_byte(const struct backtracker *backtracker)
{
    if (backtracker->charset && backtracker->charset->shortest_character > 1)
        return 0;
    return backtracker->is_unicode || charset_is_multibyte(backtracker->charset) ? 0x80 : 0x100;
}

enum program_result backtracker_match(const struct backtracker *backtracker, const struct program_search *search,
                                      bool anchored, long *const *offsets)
{
    struct run run = {
        .program = backtracker,
        .search = search,
        .abandoned_as = PROGRAM_LIMIT_REACHED,
        .subject = (const uint8_t *)search->subject,
        .length = search->length,
        .start = search->start,
        .origin = search->origin,
        .first_wide_byte = first_wide_byte(backtracker),
        .slots = malloc((backtracker->slot_count + 2) * sizeof *run.slots),
        .frame_slot = backtracker->slot_count,
        .deadline = search->timeout_ns ? backtracker_clock() + search->timeout_ns : 0,
    };
    enum program_result result = search_within_limits(&run, anchored);
    if (result == PROGRAM_MATCH)
        memcpy(*offsets, run.slots, 2 * sizeof **offsets * (backtracker->group_count + 1));
    pcre2_match_data_free(run.fragment_data);
    free(run.failures);
    free(run.stack);
    free(run.slots);
    return result;
}
