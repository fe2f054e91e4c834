#include "vm/interp/assumption.h"

#include "vm/data/array.h"
#include "vm/interp/internal.h"

#define OF(shape) (1U << SHAPE_##shape)

enum {
    NUMBERS = OF(INTEGER) | OF(FLOAT),
    IMMEDIATES = NUMBERS | OF(SYMBOL) | OF(NIL) | OF(TRUE) | OF(FALSE),
    COLLECTIONS = OF(STRING) | OF(ARRAY) | OF(HASH),
    MOST_OPCODES = 4,
};

/* A method, the classes whose version of it has a fast path, and the instructions that have one. */
static const struct rule {
    const char *name;
    enum assumption assumption;
    unsigned classes;
    enum opcode opcodes[MOST_OPCODES]; /* Ended by OP_move, which is zero. */
} rules[] = {
    {"+", ASSUME_ADD, NUMBERS | OF(STRING), {OP_add, OP_add_integer}},
    {"-", ASSUME_SUBTRACT, NUMBERS, {OP_subtract, OP_subtract_integer}},
    {"*", ASSUME_MULTIPLY, NUMBERS, {OP_multiply}},
    {"/", ASSUME_DIVIDE, NUMBERS, {OP_divide}},
    {"%", ASSUME_MODULO, OF(INTEGER), {OP_modulo}},
    {"&", ASSUME_BIT_AND, OF(INTEGER), {OP_bit_and}},
    {"|", ASSUME_BIT_OR, OF(INTEGER), {OP_bit_or}},
    {"<<", ASSUME_SHIFT_LEFT, OF(INTEGER) | OF(STRING) | OF(ARRAY), {OP_shift_left}},
    {">>", ASSUME_SHIFT_RIGHT, OF(INTEGER), {OP_shift_right}},
    {"<", ASSUME_ORDER, NUMBERS, {OP_less, OP_less_branch}},
    {"<=", ASSUME_ORDER, NUMBERS, {OP_less_equal, OP_less_equal_branch}},
    {">", ASSUME_ORDER, NUMBERS, {OP_greater, OP_greater_branch}},
    {">=", ASSUME_ORDER, NUMBERS, {OP_greater_equal, OP_greater_equal_branch}},
    {"<=>", ASSUME_COMPARE, NUMBERS | OF(STRING), {0}},
    {"==", ASSUME_EQUAL, IMMEDIATES | OF(STRING), {OP_equal, OP_equal_branch, OP_not_equal, OP_not_equal_branch}},
    {"!=", ASSUME_EQUAL, IMMEDIATES | OF(STRING), {OP_not_equal, OP_not_equal_branch}},
    {"===", ASSUME_CASE_EQUAL, IMMEDIATES | OF(STRING), {OP_case_equal}},
    {"[]", ASSUME_INDEX, OF(ARRAY) | OF(HASH), {OP_index, OP_index_string}},
    {"[]=", ASSUME_INDEX_SET, OF(ARRAY) | OF(HASH), {OP_index_set}},
    {"!", ASSUME_NEGATE, IMMEDIATES | COLLECTIONS, {OP_negate}},
    {"nil?", ASSUME_NIL, IMMEDIATES | COLLECTIONS, {OP_test_nil}},
    {"length", ASSUME_LENGTH, COLLECTIONS, {OP_length}},
    {"size", ASSUME_LENGTH, COLLECTIONS, {OP_length}},
    {"empty?", ASSUME_LENGTH, COLLECTIONS, {OP_test_empty}},
    {"to_s", ASSUME_TO_STRING, OF(INTEGER) | OF(SYMBOL), {0}},
    {"call", ASSUME_PROC_CALL, OF(PROC), {0}},
    {"to_proc", ASSUME_SYMBOL_TO_PROC, OF(SYMBOL), {0}},
    /* Any class at all: the instruction does not look at self. */
    {"block_given?", ASSUME_BLOCK_GIVEN, 0, {OP_test_block}},
};

uint32_t assumptions_broken;
static struct symbol_table rules_by_name;

void assumptions_initialize(void)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        symbol_table_set(&rules_by_name, symbol_intern(rules[i].name), (uintptr_t)&rules[i]);
}

static bool still_holds(const struct rule *rule, struct module *module, value name)
{
    if (!rule->classes) {
        const struct method *method = method_find_from(module->ancestors, name);
        return !method || method->builtin;
    }
    for (unsigned shape = SHAPE_NONE + 1; shape < SHAPE_FIRST_DYNAMIC; shape++) {
        if (!(rule->classes & 1U << shape))
            continue;
        struct module *klass = shapes[shape].klass;
        if (module_has(module, MODULE_REFINEMENT) && is_module(module->attached) &&
            module_inherits((value)klass, module->attached))
            return false;
        const struct method *method = method_find_from(klass->ancestors, name);
        if (!method || !method->builtin || method->visibility != VISIBILITY_PUBLIC)
            return false;
    }
    return true;
}

void assumptions_check_method(struct module *module, value name)
{
    const struct rule *rule = (const struct rule *)symbol_table_get(&rules_by_name, name);
    if (!rule || still_holds(rule, module, name))
        return;
    if (assumption_holds(rule->assumption))
        jit_discard_all();
    assumptions_broken |= (uint32_t)1 << rule->assumption;
    for (size_t i = 0; i < MOST_OPCODES && rule->opcodes[i]; i++)
        interpreter_disable_fast_path(rule->opcodes[i]);
}
