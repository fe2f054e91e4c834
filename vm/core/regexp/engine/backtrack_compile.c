/* From the syntax tree to the steps of the backtracker. Counted repeats and calls that do not recurse are written out
 * in full, so that a step and a position are the whole state of a match. */
#include <stdlib.h>

#include "vm/core/regexp/engine/backtrack.h"
#include "vm/core/regexp/engine/translate.h"

enum {
    MOST_NODES = 1 << 22, /* Written out, which bounds the time and the memory of a compilation. */
    DEEPEST_NESTING = 5 * PATTERN_DEPTH_LIMIT,
    INITIAL_CAPACITY = 64,
    NO_STEP = -1,
};

struct builder {
    struct backtracker *out;
    struct pattern *pattern;
    int32_t capacity;
    int32_t node_count;
    int depth;
    bool failed;
};

/* Once memory has run out, steps overwrite the first, and the result is thrown away. */
static int32_t emit(struct builder *builder, enum step_kind kind, int32_t operand, int32_t target)
{
    struct backtracker *out = builder->out;
    if (out->step_count == builder->capacity) {
        struct step *steps = realloc(out->steps, 2 * sizeof *steps * builder->capacity);
        builder->failed |= !steps;
        if (!steps)
            return 0;
        out->steps = steps;
        builder->capacity *= 2;
    }
    out->steps[out->step_count] = (struct step){kind, operand, target};
    return out->step_count++;
}

/* Points a chain of steps, linked through their targets, at the next step to be emitted. */
static void land(struct builder *builder, int32_t chain)
{
    while (chain != NO_STEP && !builder->failed) {
        struct step *step = &builder->out->steps[chain];
        chain = step->target;
        step->target = builder->out->step_count;
    }
}

static int32_t emit_choice(struct builder *builder, bool lazy, int32_t chain)
{
    return emit(builder, lazy ? STEP_PREFER_TARGET : STEP_PREFER_NEXT, builder->out->choice_count++, chain);
}

static int32_t emit_with_slots(struct builder *builder, enum step_kind kind, int32_t count)
{
    int32_t slot = builder->out->slot_count;
    builder->out->slot_count += count;
    emit(builder, kind, slot, 0);
    return slot;
}

static pcre2_code *compile_fragment(struct builder *builder, const struct pattern_node *node)
{
    struct translation translation;
    pcre2_code *code = NULL;
    int error;
    PCRE2_SIZE offset;
    if (translation_create_for_set(&translation, node))
        code = pcre2_compile((PCRE2_SPTR)translation.text, translation.length,
                             PCRE2_UTF | PCRE2_DOTALL | PCRE2_ANCHORED, &error, &offset, NULL);
    translation_release(&translation);
    builder->failed |= !code;
    return code;
}

/* A set keeps its number plus one in `high`, which it has no other use for. */
static int32_t set_number(struct builder *builder, struct pattern_node *node)
{
    struct backtracker *out = builder->out;
    if (node->high == 0) {
        struct backtrack_set *sets = realloc(out->sets, (out->set_count + 1) * sizeof *sets);
        builder->failed |= !sets;
        if (!sets)
            return 0;
        out->sets = sets;
        sets[out->set_count].bytes = pattern_set_bitmap(node);
        sets[out->set_count].wide = out->is_unicode ? compile_fragment(builder, node) : NULL;
        sets[out->set_count].node = charset_is_multibyte(out->charset) ? node : NULL;
        node->high = ++out->set_count;
    }
    return node->high - 1;
}

static void compile(struct builder *builder, struct pattern_node *node);

static void compile_alternatives(struct builder *builder, struct pattern_node *node,
                                 void (*compile_one)(struct builder *, struct pattern_node *))
{
    int32_t exits = NO_STEP;
    struct pattern_node *child = node->child;
    for (; child->next && !builder->failed; child = child->next) {
        int32_t choice = emit_choice(builder, false, NO_STEP);
        compile_one(builder, child);
        exits = emit(builder, STEP_JUMP, 0, exits);
        land(builder, choice);
    }
    compile_one(builder, child);
    land(builder, exits);
}

/* An iteration that consumes nothing is the last, unless it changes a group. */
static void compile_loop(struct builder *builder, struct pattern_node *node)
{
    bool may_be_empty = pattern_may_be_empty(node->child);
    bool captures = may_be_empty && pattern_has_capture(node->child);
    int32_t choice = emit_choice(builder, node->lazy, NO_STEP);
    int32_t slot = may_be_empty ? emit_with_slots(builder, captures ? STEP_MARK : STEP_SAVE, 1 + captures) : 0;
    compile(builder, node->child);
    int32_t exits =
        may_be_empty ? emit(builder, captures ? STEP_LEAVE_IF_IDLE : STEP_LEAVE_IF_EMPTY, slot, choice) : choice;
    emit(builder, STEP_JUMP, 0, choice);
    land(builder, exits);
}

static void compile_repeat(struct builder *builder, struct pattern_node *node)
{
    for (int32_t i = 0; i < node->low && !builder->failed; i++)
        compile(builder, node->child);
    if (node->high == PATTERN_UNBOUNDED) {
        compile_loop(builder, node);
        return;
    }
    int32_t exits = NO_STEP;
    for (int32_t i = node->low; i < node->high && !builder->failed; i++) {
        exits = emit_choice(builder, node->lazy, exits);
        compile(builder, node->child);
    }
    land(builder, exits);
}

static void compile_capture(struct builder *builder, int32_t number)
{
    int32_t slot = emit_with_slots(builder, STEP_SAVE, 1);
    compile(builder, builder->pattern->groups[number].node->child);
    if (number > 0)
        emit(builder, STEP_CAPTURE, slot, number);
}

static void compile_group(struct builder *builder, int32_t number)
{
    if (builder->pattern->groups[number].is_recursive)
        emit(builder, STEP_CALL, number, 0);
    else
        compile_capture(builder, number);
}

static void compile_behind(struct builder *builder, struct pattern_node *node)
{
    if (node->kind == PATTERN_ALTERNATION) {
        compile_alternatives(builder, node, compile_behind);
        return;
    }
    emit(builder, STEP_BACK, (int32_t)pattern_fixed_length(builder->pattern, node), 0);
    compile(builder, node);
}

/* An atomic group or a look-around. */
static void compile_committed(struct builder *builder, struct pattern_node *node)
{
    int32_t slot = emit_with_slots(builder, STEP_MARK, 2);
    int32_t otherwise = node->negated ? emit_choice(builder, false, NO_STEP) : NO_STEP;
    if (node->kind == PATTERN_LOOK_BEHIND)
        compile_behind(builder, node->child);
    else
        compile(builder, node->child);
    emit(builder, STEP_CUT, slot, node->kind != PATTERN_ATOMIC);
    if (node->negated)
        emit(builder, STEP_FAIL, 0, 0);
    land(builder, otherwise);
}

/* At each position, every match of the body pulls in the limit; then one more character is taken if it allows. */
static void compile_absent(struct builder *builder, struct pattern_node *node)
{
    builder->out->remembers_failures = false;
    int32_t slot = emit_with_slots(builder, STEP_ABSENT_START, 1);
    int32_t probe = emit_choice(builder, false, NO_STEP);
    compile(builder, node->child);
    emit(builder, STEP_ABSENT_FOUND, slot, 0);
    land(builder, probe);
    emit(builder, STEP_ABSENT_CHECK, slot, 0);
    int32_t leave = emit_choice(builder, false, NO_STEP);
    emit(builder, STEP_ANY, 0, 0);
    emit(builder, STEP_JUMP, 0, probe);
    land(builder, leave);
}

static void compile_backreference(struct builder *builder, const struct pattern_node *node)
{
    int32_t count = 0;
    while (node->references[count])
        count++;
    builder->node_count += count;
    builder->out->has_levels |= node->has_level;
    emit(builder, STEP_BACKREFERENCE, count, node->caseless);
    for (int32_t i = 0; i < count; i++)
        emit(builder, STEP_GROUP, node->references[i], node->has_level ? node->low : ANY_LEVEL);
}

static void compile_condition(struct builder *builder, struct pattern_node *node)
{
    int32_t otherwise = emit(builder, STEP_JUMP_UNLESS, pattern_condition_group(node), NO_STEP);
    compile(builder, node->child);
    int32_t leave = emit(builder, STEP_JUMP, 0, NO_STEP);
    land(builder, otherwise);
    compile(builder, node->child->next);
    land(builder, leave);
}

static void compile_leaf(struct builder *builder, struct pattern_node *node)
{
    struct backtracker *out = builder->out;
    switch (node->kind) {
    case PATTERN_CHARACTER:
        if (node->caseless)
            emit(builder, STEP_FOLDED_CHARACTER, pattern_fold(out->charset, out->is_unicode, node->low), 0);
        else
            emit(builder, STEP_CHARACTER, node->low, 0);
        break;
    case PATTERN_UNION:
    case PATTERN_INTERSECTION:
        emit(builder, STEP_SET, set_number(builder, node), 0);
        break;
    case PATTERN_WORD_BOUNDARY:
        emit(builder, STEP_WORD_BOUNDARY, set_number(builder, node->child), node->negated);
        break;
    case PATTERN_ANY:
        emit(builder, STEP_ANY, 0, 0);
        break;
    case PATTERN_NOT_NEWLINE:
        emit(builder, STEP_NOT_NEWLINE, 0, 0);
        break;
    case PATTERN_LINE_BREAK:
        emit(builder, STEP_LINE_BREAK, 0, 0);
        break;
    case PATTERN_GRAPHEME:
        emit(builder, STEP_GRAPHEME, 0, 0);
        break;
    case PATTERN_KEEP:
        emit(builder, STEP_SAVE, 0, 0);
        break;
    default:
        emit(builder, STEP_ANCHOR, node->kind, 0);
    }
}

static void compile(struct builder *builder, struct pattern_node *node)
{
    builder->failed |= builder->node_count > MOST_NODES || builder->depth > DEEPEST_NESTING;
    if (builder->failed)
        return;
    builder->node_count++;
    builder->depth++;
    switch (node->kind) {
    case PATTERN_SEQUENCE:
        for (struct pattern_node *child = node->child; child; child = child->next)
            compile(builder, child);
        break;
    case PATTERN_ALTERNATION:
        compile_alternatives(builder, node, compile);
        break;
    case PATTERN_REPEAT:
        compile_repeat(builder, node);
        break;
    case PATTERN_GROUP:
    case PATTERN_CALL:
        compile_group(builder, node->low);
        break;
    case PATTERN_ATOMIC:
    case PATTERN_LOOK_AHEAD:
    case PATTERN_LOOK_BEHIND:
        compile_committed(builder, node);
        break;
    case PATTERN_ABSENT:
        compile_absent(builder, node);
        break;
    case PATTERN_BACKREFERENCE:
        compile_backreference(builder, node);
        break;
    case PATTERN_CONDITION:
        compile_condition(builder, node);
        break;
    default:
        compile_leaf(builder, node);
    }
    builder->depth--;
}

static void compile_subroutines(struct builder *builder)
{
    struct backtracker *out = builder->out;
    for (int32_t number = 0; number <= out->group_count; number++) {
        if (!builder->pattern->groups[number].is_recursive)
            continue;
        int32_t entry = out->step_count;
        int32_t first_slot = out->slot_count;
        compile_capture(builder, number);
        emit(builder, STEP_RETURN, number, 0);
        out->subroutines[number] = (struct subroutine){entry, first_slot, out->slot_count - first_slot};
        out->remembers_failures = false;
    }
}

static void add_first_bytes(struct backtracker *out, const struct step *step)
{
    uint64_t *words = out->first_bytes.words;
    if (step->kind == STEP_SET) {
        for (int i = 0; i < 4; i++)
            words[i] |= out->sets[step->operand].bytes.words[i];
    } else if (step->kind == STEP_CHARACTER && step->operand < 0x80) {
        words[step->operand / 64] |= (uint64_t)1 << (step->operand % 64);
    } else {
        words[0] = words[1] = UINT64_MAX;
    }
}

/* Follows the steps that consume nothing. Whatever it does not understand allows any byte. */
static void find_first_bytes(struct backtracker *out, int32_t index, int32_t *budget, int depth)
{
    for (; --*budget > 0 && depth < PATTERN_DEPTH_LIMIT; index++) {
        const struct step *step = &out->steps[index];
        if (step->kind == STEP_PREFER_NEXT || step->kind == STEP_PREFER_TARGET) {
            find_first_bytes(out, index + 1, budget, depth + 1);
            index = step->target - 1;
        } else if (step->kind == STEP_CALL) {
            index = out->subroutines[step->operand].entry - 1;
        } else if (step->kind != STEP_SAVE && step->kind != STEP_ANCHOR && step->kind != STEP_WORD_BOUNDARY) {
            add_first_bytes(out, step);
            return;
        }
    }
    add_first_bytes(out, &(struct step){.kind = STEP_ANY});
}

struct backtracker *backtracker_create(struct pattern *pattern, bool is_unicode, const struct charset *charset)
{
    struct backtracker *out = malloc(sizeof *out);
    if (!out)
        return NULL;
    *out = (struct backtracker){
        .steps = malloc(INITIAL_CAPACITY * sizeof *out->steps),
        .subroutines = calloc(pattern->group_count + 1, sizeof *out->subroutines),
        .group_count = pattern->group_count,
        .slot_count = 2 * (pattern->group_count + 1),
        .first_bytes = {{0, 0, UINT64_MAX, UINT64_MAX}},
        .charset = charset,
        .is_unicode = is_unicode,
        .remembers_failures = !pattern->has_backreference,
    };
    struct builder builder = {out, pattern, INITIAL_CAPACITY, .failed = !out->steps || !out->subroutines};
    if (!builder.failed) {
        compile_group(&builder, 0);
        emit(&builder, STEP_MATCH, 0, 0);
        compile_subroutines(&builder);
    }
    if (builder.failed) {
        backtracker_free(out);
        return NULL;
    }
    /* In UTF-16 and UTF-32 the first byte does not tell the character. */
    find_first_bytes(out, 0, &(int32_t){charset && charset->shortest_character > 1 ? 0 : out->step_count}, 0);
    return out;
}

void backtracker_free(struct backtracker *backtracker)
{
    if (!backtracker)
        return;
    for (int32_t i = 0; i < backtracker->set_count; i++)
        pcre2_code_free(backtracker->sets[i].wide);
    free(backtracker->sets);
    free(backtracker->subroutines);
    free(backtracker->steps);
    free(backtracker);
}
