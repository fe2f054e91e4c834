/* Intrinsics: builtins that have a translation of their own. Each covers only the case that takes a few instructions,
 * and guards for it, so the builtin's full meaning is written once, in the builtin. These are the ones of any object.
 */
#include "vm/data/core_classes.h"
#include "vm/data/string.h"
#include "vm/interp/foreign_support.h"
#include "vm/jit/translate/builder.h"

uint8_t intrinsic_argument_types(const struct invocation *call)
{
    uint8_t possible = slot_at(call->base + 1)->types;
    uint8_t seen = call->is_expanded ? 0 : possible & ir_builder.frame->seen->argument_types;
    return seen ? seen : possible;
}

void intrinsic_answer(const struct invocation *call, struct test test)
{
    slot_produce(slot_of_test(call->negates ? node_test_not(test) : test));
}

static bool translate_identical(const struct invocation *call, int unused)
{
    uint8_t left = slot_at(call->base)->types;
    uint8_t right = slot_at(call->base + 1)->types;
    if (left & right)
        intrinsic_answer(call, node_test_compare(slot_tagged(call->base), IS_EQUAL, slot_tagged(call->base + 1)));
    else
        slot_produce(slot_constant(boolean(call->negates)));
    return true;
}

/* `!=` and `===` ask `==`. */
static bool translate_by_equality(const struct invocation *call, int negates)
{
    struct method *equal = translate_find_method(call->kind, SYM("=="));
    struct invocation asking = *call;
    asking.negates = negates;
    return equal && equal->kind == METHOD_NATIVE && intrinsic_translate(&asking, equal);
}

static bool translate_is_one_of(const struct invocation *call, int types)
{
    slot_produce(slot_constant(boolean(slot_types_of_kind(call->kind) & types)));
    return true;
}

static bool translate_itself(const struct invocation *call, int unused)
{
    slot_produce(slot_copy(call->base));
    return true;
}

static const struct module *visible_class(uint32_t kind)
{
    const struct module *klass = slot_class_of_kind(kind);
    while (module_has(klass, MODULE_SINGLETON))
        klass = klass->superclass;
    return klass;
}

static bool translate_class(const struct invocation *call, int unused)
{
    slot_produce(slot_constant((value)visible_class(call->kind)));
    return true;
}

static bool decide_kind_of(uint32_t kind, value module)
{
    bool inherits = module_inherits((value)slot_class_of_kind(kind), module);
    if (!inherits && !is_class(module))
        ir_depend(DEPENDS_ON_METHOD, dependency_wildcard(), kind);
    slot_produce(slot_constant(boolean(inherits)));
    return true;
}

static bool translate_kind_of(const struct invocation *call, int unused)
{
    value module;
    return slot_is_constant(call->base + 1, &module) && is_module(module) && decide_kind_of(call->kind, module);
}

/* Module#=== */
static bool translate_has_instance(const struct invocation *call, int unused)
{
    const struct {
        value klass;
        enum value_type type;
    } typed[] = {{class_string, TYPE_STRING}, {class_array, TYPE_ARRAY}, {class_hash, TYPE_HASH}};
    value module;
    unsigned subject = call->base + 1;
    if (!slot_is_constant(call->base, &module))
        return false;
    if (slot_kind(subject))
        return decide_kind_of(slot_kind(subject), module);
    if (module == class_symbol || module == class_float || module == class_nil) {
        slot_produce(slot_of_test(slot_test_kind(subject, module_of(module)->root_shape)));
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(typed); i++) {
        if (typed[i].klass == module) {
            slot_produce(
                slot_of_test((struct test){TEST_TYPE, .immediate = typed[i].type, .left = slot_tagged(subject)}));
            return true;
        }
    }
    return false;
}

/* Only where the answer is the method's being there, or respond_to_missing? is still the builtin one. */
static bool translate_respond_to(const struct invocation *call, int unused)
{
    value name;
    if (!slot_is_constant(call->base + 1, &name) || !is_symbol(name) ||
        !is_nil(ir_builder.frame->layout.code->scope->refinements))
        return false;
    const struct method *method = translate_find_method(call->kind, name);
    const struct method *fallback = method ? NULL : translate_find_method(call->kind, SYM("respond_to_missing?"));
    if (method ? method->visibility != VISIBILITY_PUBLIC || !method_is_implemented(method)
               : !fallback || !fallback->builtin || fallback->kind != METHOD_NATIVE)
        return false;
    slot_produce(slot_constant(boolean(method)));
    return true;
}

static const struct intrinsic object_intrinsics[] = {
    {0, "BasicObject", "==", 1, translate_identical, 0},
    {0, "BasicObject", "equal?", 1, translate_identical, 0},
    {0, "Module", "==", 1, translate_identical, 0},
    {0, "Kernel", "eql?", 1, translate_identical, 0},
    {SHAPE_SYMBOL, NULL, "==", 1, translate_identical, 0},
    {SHAPE_SYMBOL, NULL, "===", 1, translate_identical, 0},
    {SHAPE_NIL, NULL, "===", 1, translate_by_equality, false},
    {SHAPE_TRUE, NULL, "===", 1, translate_by_equality, false},
    {SHAPE_FALSE, NULL, "===", 1, translate_by_equality, false},
    {0, "BasicObject", "!=", 1, translate_by_equality, true},
    {0, "BasicObject", "!", 0, translate_is_one_of, MAY_FALSY},
    {SHAPE_TRUE, NULL, "!", 0, translate_is_one_of, MAY_FALSY},
    {SHAPE_FALSE, NULL, "!", 0, translate_is_one_of, MAY_FALSY},
    {0, "Kernel", "nil?", 0, translate_is_one_of, 0},
    {SHAPE_NIL, NULL, "nil?", 0, translate_is_one_of, MAY_NIL},
    {0, "Kernel", "itself", 0, translate_itself, 0},
    {SHAPE_INTEGER, NULL, "to_i", 0, translate_itself, 0},
    {SHAPE_FLOAT, NULL, "to_f", 0, translate_itself, 0},
    {SHAPE_STRING, NULL, "to_s", 0, translate_itself, 0},
    {SHAPE_SYMBOL, NULL, "to_sym", 0, translate_itself, 0},
    {SHAPE_ARRAY, NULL, "to_a", 0, translate_itself, 0},
    {0, "Kernel", "class", 0, translate_class, 0},
    {0, "Kernel", "is_a?", 1, translate_kind_of, 0},
    {0, "Kernel", "kind_of?", 1, translate_kind_of, 0},
    {0, "Module", "===", 1, translate_has_instance, 0},
    {0, "Kernel", "respond_to?", 1, translate_respond_to, 0},
    {0},
};

static bool is_defined_in(const struct method *method, const char *name)
{
    const struct module *owner = method->position->module;
    if (module_has(owner, MODULE_SINGLETON) && is_module(owner->attached))
        owner = module_of(owner->attached);
    return is_string(owner->name) && (size_t)string_length(owner->name) == strlen(name) &&
           memcmp(string_bytes(owner->name), name, strlen(name)) == 0;
}

bool intrinsic_translate(const struct invocation *call, const struct method *method)
{
    const struct intrinsic *const tables[] = {intrinsic_numbers(), intrinsic_collections(), object_intrinsics};
    /* One class's method could be given to another, where a name would mislead. */
    if (!method->builtin || !method->position)
        return false;
    const char *name = symbol_text(method->original_name);
    bool is_own = method->position->module == slot_class_of_kind(call->kind);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct intrinsic *row = tables[i]; row->name; row++) {
            if (row->count != call->count || row->name[0] != name[0] || (row->kind && row->kind != call->kind))
                continue;
            if (strcmp(row->name, name) == 0 && (row->kind ? is_own : is_defined_in(method, row->owner)))
                return row->translate(call, row->variant);
        }
    }
    return false;
}
