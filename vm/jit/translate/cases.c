/* Jump tables: `case` over literals. */
#include "vm/data/string.h"
#include "vm/interp/assumption.h"
#include "vm/jit/translate/builder.h"

enum {
    LONGEST_CHAIN = 3,
    /* Integers are looked up by position where there are this many, with no more than so many places for each. */
    SHORTEST_TABLE = 6,
    SPARSEST_TABLE = 4,
};

/* The target of a case that has never been taken. */
#define UNSEEN UINT32_MAX

struct table_case {
    int64_t key;
    uint32_t offset;
};

struct cases {
    struct node *subject;
    struct table_case *items;
    unsigned count;
    uint32_t otherwise;
};

static int compare_cases(const void *left, const void *right)
{
    int64_t first = ((const struct table_case *)left)->key;
    int64_t second = ((const struct table_case *)right)->key;
    return (first > second) - (first < second);
}

static uint32_t if_seen(uint32_t offset)
{
    return ir_builder.prunes && !profile_at(ir_builder.frame->layout.code, offset)->was_run ? UNSEEN : offset;
}

static void go_to(uint32_t offset)
{
    if (offset == UNSEEN)
        state_exit(EXIT_unseen_code);
    else
        merge_at(offset);
}

static void search(struct cases cases)
{
    if (cases.count > LONGEST_CHAIN) {
        unsigned half = cases.count / 2;
        struct state *upper = state_split(node_test_compare(cases.subject, IS_LESS, ir_word(cases.items[half].key)));
        search((struct cases){cases.subject, cases.items, half, cases.otherwise});
        state_resume(upper);
        search((struct cases){cases.subject, cases.items + half, cases.count - half, cases.otherwise});
        return;
    }
    for (unsigned i = 0; i < cases.count; i++) {
        struct state *rest = state_split(node_test_compare(cases.subject, IS_EQUAL, ir_word(cases.items[i].key)));
        go_to(cases.items[i].offset);
        state_resume(rest);
    }
    go_to(cases.otherwise);
}

static void look_up(struct cases cases, unsigned length)
{
    struct node *position =
        node_untag(node_arithmetic(ARITHMETIC_SUBTRACT, cases.subject, ir_word(cases.items[0].key)));
    struct state *outside = state_split(node_test_compare(position, IS_BELOW, ir_word(length)));
    struct state *inside = ir_builder.state;
    struct block **blocks = ir_allocate(length * sizeof(struct block *));
    struct node *jump = NODE(IR_SWITCH, position);
    jump->immediate = (intptr_t)blocks;
    jump->displacement = (int32_t)length;

    uint32_t *offsets = ir_allocate(length * sizeof *offsets);
    for (unsigned i = 0; i < length; i++)
        offsets[i] = cases.otherwise;
    for (unsigned i = 0; i < cases.count; i++)
        offsets[(cases.items[i].key - cases.items[0].key) / 2] = cases.items[i].offset;
    for (unsigned i = 0; i < length; i++) {
        if (blocks[i])
            continue;
        ir_builder.state = inside;
        struct state *path = state_copy();
        path->block = ir_block();
        for (unsigned same = i; same < length; same++)
            blocks[same] = offsets[same] == offsets[i] ? path->block : blocks[same];
        state_resume(path);
        go_to(offsets[i]);
    }
    state_release(inside);
    state_resume(outside);
    go_to(cases.otherwise);
}

/* An immediate is looked for as it is. A String is looked up first, and its target's offset is looked for. */
static void translate_kind(uint32_t kind, const void *unused)
{
    value table = current_literal(2);
    bool is_string = kind == SHAPE_STRING;
    if (!is_string && (!kind || (slot_types_of_kind(kind) & (MAY_FLOAT | MAY_HEAP))))
        return;
    value key;
    value offset;
    if (!is_string && slot_is_constant(operand_slot(1), &key)) {
        offset = hash_find(table, key);
        merge_at(is_undefined(offset) ? translate_jump_target() : (uint32_t)fixnum_value(offset));
        return;
    }
    struct cases cases = {slot_tagged(operand_slot(1)), ir_allocate((size_t)hash_size(table) * sizeof *cases.items), 0,
                          if_seen(translate_jump_target())};
    for (long cursor = 0; hash_next(table, &cursor, &key, &offset);) {
        uint32_t target = if_seen((uint32_t)fixnum_value(offset));
        if (profile_kind_of(key) == kind && target != cases.otherwise)
            cases.items[cases.count++] = (struct table_case){(int64_t)(is_string ? offset : key), target};
    }
    qsort(cases.items, cases.count, sizeof *cases.items, compare_cases);
    if (is_string)
        cases.subject =
            node_call_leaf(hash_find, 2, (struct node *[]){ir_reference((const void *)table), cases.subject});
    uint64_t span = cases.count ? ((uint64_t)cases.items[cases.count - 1].key - (uint64_t)cases.items[0].key) / 2 : 0;
    if (kind == SHAPE_INTEGER && cases.count >= SHORTEST_TABLE && span < (uint64_t)cases.count * SPARSEST_TABLE)
        look_up(cases, (unsigned)span + 1);
    else
        search(cases);
}

/* What it does not settle goes on to the `when` tests. */
void translate_jump_table(void)
{
    if (assumption_holds(ASSUME_CASE_EQUAL) && guard_is_speculating())
        guard_dispatch(operand_slot(1), translate_kind, NULL);
}
