/* The intrinsics of plain Arrays, Hashes and Strings. */
#include "gc/fast_path.h"
#include "vm/interp/assumption.h"
#include "vm/interp/fast_path.h"
#include "vm/jit/translate/builder.h"

static struct node *length_of(const struct invocation *call)
{
    struct node *receiver = slot_tagged(call->base);
    if (call->kind == SHAPE_HASH)
        return node_load(receiver, FIELD_OF(hash, size));
    return call->kind == SHAPE_STRING ? node_load(receiver, FIELD_OF(string, length))
                                      : node_load(receiver, FIELD_OF(array, length));
}

static struct node *items_of(const struct invocation *call)
{
    return node_load(slot_tagged(call->base), offsetof(struct array, items), sizeof(value));
}

static bool translate_length(const struct invocation *call, int unused)
{
    slot_produce(slot_of(node_tag(length_of(call)), MAY_FIXNUM));
    return true;
}

static bool translate_empty(const struct invocation *call, int unused)
{
    intrinsic_answer(call, node_test_compare(length_of(call), IS_EQUAL, ir_word(0)));
    return true;
}

static bool guard_index(const struct invocation *call)
{
    if (!(intrinsic_argument_types(call) & MAY_FIXNUM))
        return false;
    guard_kind(call->base + 1, SHAPE_INTEGER, EXIT_argument_type);
    return true;
}

/* The bounds check. If it has often failed, it branches to a call of `outside`, which gives the instruction's result.
 */
static void check_position(const struct invocation *call, struct node *position, struct node *index,
                           const void *outside)
{
    struct test is_inside = node_test_compare(position, IS_BELOW, length_of(call));
    if (guard_is_speculating() || !outside) {
        guard_that(is_inside, EXIT_range);
        return;
    }
    struct state *inside = state_split(node_test_not(is_inside));
    slot_produce(slot_of(node_call_leaf(outside, 2, (struct node *[]){slot_tagged(call->base), index}), MAY_ANYTHING));
    merge_at(ir_builder.frame->next_offset);
    state_resume(inside);
}

static value index_array(value array, value index)
{
    return fast_index(array, index);
}

static void read_item(const struct invocation *call, struct node *index)
{
    struct node *position = node_untag(index);
    bool counts_back = ir_is_constant(position) && position->immediate < 0;
    if (counts_back)
        position = node_arithmetic(ARITHMETIC_ADD, length_of(call), position);
    check_position(call, position, index, index_array);
    slot_produce(slot_of(node_load_item(items_of(call), counts_back ? node_tag(position) : index), MAY_ANYTHING));
}

static bool translate_item(const struct invocation *call, int unused)
{
    if (!guard_index(call))
        return false;
    read_item(call, slot_tagged(call->base + 1));
    return true;
}

static bool translate_fixed_item(const struct invocation *call, int index)
{
    read_item(call, ir_word((intptr_t)fixnum(index)));
    return true;
}

static struct node *holder_of(struct node *array)
{
    return node_load(array, offsetof(struct array, holder), sizeof(value));
}

static value store_item(value array, value index, value content)
{
    object_check_frozen(array);
    array_store(array, fixnum_value(index), content);
    return content;
}

static bool translate_store(const struct invocation *call, int unused)
{
    if (!guard_index(call))
        return false;
    struct node *inputs[] = {slot_tagged(call->base), slot_tagged(call->base + 1), slot_tagged(call->base + 2)};
    struct test tests[] = {node_test_compare(node_untag(inputs[1]), IS_BELOW, length_of(call)),
                           node_test_not(node_test_bits(inputs[0], LAYOUT_ARRAY_NOT_WRITABLE))};
    struct state *others = NULL;
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        if (guard_is_speculating()) {
            guard_exit_unless(tests[i], EXIT_range);
            continue;
        }
        struct state *other = state_split(tests[i]);
        other->next = others;
        others = other;
    }
    node_write(holder_of(inputs[0]), items_of(call), 0, inputs[1], call->base + 2);
    slot_produce(slot_copy(call->base + 2));
    if (others) {
        merge_at(ir_builder.frame->next_offset);
        merge_paths(others);
        translate_by_call(store_item, 3, inputs, slot_of(NULL, MAY_ANYTHING));
    }
    return true;
}

static value push_item(value array, value item)
{
    array_push(array, item);
    return array;
}

static value set_entry(value hash, value key, value content)
{
    hash_set(hash, key, content);
    return content;
}

static value has_key(value hash, value key)
{
    return boolean(!is_undefined(hash_find(hash, key)));
}

static value append_string(value string, value other)
{
    string_append(string, other);
    return string;
}

static value count_characters(value string)
{
    return fixnum(string_character_count(string));
}

static value equal_strings(value left, value right)
{
    return fast_equal(left, right);
}

static value unequal_strings(value left, value right)
{
    return fast_not_equal(left, right);
}

enum helper {
    HELPER_PUSH,
    HELPER_GET,
    HELPER_SET,
    HELPER_HAS_KEY,
    HELPER_APPEND,
    HELPER_PLUS,
    HELPER_CHARACTERS,
};

static const struct {
    const void *function;
    uint8_t types;
    bool changes_receiver;
    bool takes_string;
} helpers[] = {
    [HELPER_PUSH] = {push_item, MAY_HEAP, true, false},
    [HELPER_GET] = {hash_get, MAY_ANYTHING, false, false},
    [HELPER_SET] = {set_entry, MAY_ANYTHING, true, false},
    [HELPER_HAS_KEY] = {has_key, MAY_BOOLEAN, false, false},
    [HELPER_APPEND] = {append_string, MAY_HEAP, true, true},
    [HELPER_PLUS] = {string_plus, MAY_HEAP, false, true},
    [HELPER_CHARACTERS] = {count_characters, MAY_FIXNUM, false, false},
};

static void guard_string(unsigned index)
{
    if (slot_kind(index) != SHAPE_STRING)
        guard_that((struct test){TEST_TYPE, .immediate = TYPE_STRING, .left = slot_tagged(index)}, EXIT_argument_type);
}

static bool translate_by_helper(const struct invocation *call, int helper)
{
    struct node *inputs[CALL_ROOM];
    if (helpers[helper].takes_string && intrinsic_argument_types(call) != MAY_HEAP)
        return false;
    if (helpers[helper].takes_string)
        guard_string(call->base + 1);
    if (helpers[helper].changes_receiver)
        guard_unfrozen(call->base);
    for (unsigned i = 0; i <= call->count; i++)
        inputs[i] = slot_tagged(call->base + i);
    struct slot result = slot_of(NULL, helpers[helper].types);
    result.kind = result.types == MAY_HEAP ? call->kind : 0;
    translate_by_call(helpers[helper].function, call->count + 1, inputs, result);
    return true;
}

/* Where the items' cell ends. An Array that holds them itself has all of its cell for them. */
static struct node *end_of_holder(struct node *holder, bool is_embedded)
{
    struct node *size;
    if (is_embedded) {
        /* Shifting one bit less and setting the tag gives the page's number as a fixnum, to index with. */
        struct gc_size_table table = gc_size_table();
        struct node *distance = node_arithmetic(ARITHMETIC_SUBTRACT, holder, ir_word((intptr_t)table.base));
        struct node *page = node_arithmetic(ARITHMETIC_SHIFT_RIGHT, distance, ir_word(table.shift - FIXNUM_SHIFT));
        size =
            node_load_item(ir_word((intptr_t)table.sizes), node_arithmetic(ARITHMETIC_OR, page, ir_word(FIXNUM_TAG)));
    } else {
        struct node *words = node_arithmetic(ARITHMETIC_ADD, node_load_bits(holder, LAYOUT_VECTOR_CAPACITY, 0),
                                             ir_word(offsetof(struct vector, slots) / sizeof(value)));
        size = node_arithmetic(ARITHMETIC_MULTIPLY, words, ir_word(sizeof(value)));
    }
    return node_arithmetic(ARITHMETIC_ADD, holder, size);
}

/* Inside a loop, pushing onto an array that has spare capacity is worth the extra machine code. Elsewhere it is a call.
 */
static bool translate_push(const struct invocation *call, int unused)
{
    if (!loop_is_open())
        return translate_by_helper(call, HELPER_PUSH);
    struct node *array = slot_tagged(call->base);
    slot_tagged(call->base + 1);
    struct state *others = state_split(node_test_not(node_test_bits(array, LAYOUT_ARRAY_NOT_WRITABLE)));
    struct node *length = length_of(call);
    struct node *place = node_arithmetic(ARITHMETIC_ADD, items_of(call),
                                         node_arithmetic(ARITHMETIC_MULTIPLY, length, ir_word(sizeof(value))));
    struct node *holder = holder_of(array);
    struct state *with_room = NULL;
    struct state *apart = state_split(node_test_compare(holder, IS_EQUAL, array));
    for (int is_embedded = true; is_embedded >= 0; is_embedded--) {
        if (!is_embedded)
            state_resume(apart);
        struct state *full = state_split(node_test_compare(place, IS_BELOW, end_of_holder(holder, is_embedded)));
        full->next = others;
        others = full;
        ir_builder.state->next = with_room;
        with_room = ir_builder.state;
    }
    merge_paths(with_room);
    node_write(holder, place, 0, NULL, call->base + 1);
    node_store(array, FIELD_OF(array, length), node_arithmetic(ARITHMETIC_ADD, length, ir_word(1)));
    slot_produce(slot_copy(call->base));
    merge_at(ir_builder.frame->next_offset);
    merge_paths(others);
    return translate_by_helper(call, HELPER_PUSH);
}

static bool translate_string_equality(const struct invocation *call, int unused)
{
    struct node *other = slot_tagged(call->base + 1);
    if (intrinsic_argument_types(call) != MAY_HEAP) {
        struct state *on_heap = state_split(node_test_not((struct test){TEST_HEAP, .left = other}));
        slot_produce(slot_constant(boolean(call->negates)));
        merge_at(ir_builder.frame->next_offset);
        state_resume(on_heap);
    }
    guard_string(call->base + 1);
    translate_by_call(call->negates ? unequal_strings : equal_strings, 2,
                      (struct node *[]){slot_tagged(call->base), other}, slot_of(NULL, MAY_BOOLEAN));
    return true;
}

static struct node *byte_address(const struct invocation *call, struct node *position)
{
    struct node *bytes = node_load(slot_tagged(call->base), offsetof(struct string, bytes), sizeof(value));
    return node_arithmetic(ARITHMETIC_ADD, bytes, position);
}

static value byte_outside(value string, value index)
{
    long position = fixnum_value(index) + string_length(string);
    return position >= 0 && position < string_length(string) ? fixnum((uint8_t)string_bytes(string)[position])
                                                             : VALUE_NIL;
}

static bool translate_byte(const struct invocation *call, int unused)
{
    if (!guard_index(call))
        return false;
    struct node *position = node_untag(slot_tagged(call->base + 1));
    check_position(call, position, slot_tagged(call->base + 1), byte_outside);
    slot_produce(slot_of(node_tag(node_load(byte_address(call, position), 0, 1)), MAY_FIXNUM));
    return true;
}

static bool translate_set_byte(const struct invocation *call, int unused)
{
    if (!guard_is_speculating() || !guard_index(call))
        return false;
    struct node *string = slot_tagged(call->base);
    struct node *position = node_untag(slot_tagged(call->base + 1));
    guard_kind(call->base + 2, SHAPE_INTEGER, EXIT_argument_type);
    check_position(call, position, NULL, NULL);
    /* The builtin handles a string that is frozen, shares its bytes or has a cached code range. It clears the last two.
     */
    struct state *unready = state_split(node_test_not(node_test_bits(string, LAYOUT_STRING_NOT_WRITABLE)));
    node_store(byte_address(call, position), 0, 1, node_untag(slot_tagged(call->base + 2)));
    slot_produce(slot_copy(call->base + 2));
    unready->next = ir_builder.frame->slow_paths;
    ir_builder.frame->slow_paths = unready;
    return true;
}

static void index_by_string(uint32_t kind, const void *unused)
{
    if (kind != SHAPE_HASH || !assumption_holds(ASSUME_INDEX)) {
        translate_by_step();
        return;
    }
    /* The literal is used as the key without being copied, which either of these would let the program see. */
    struct node *hash = slot_tagged(operand_slot(3));
    guard_that(node_test_not(node_test_bits(hash, layout_either(LAYOUT_HASH_BY_IDENTITY, LAYOUT_HASH_DEFAULT_PROC))),
               EXIT_receiver);
    translate_by_call(hash_get, 2, (struct node *[]){hash, ir_reference((const void *)current_literal(4))},
                      slot_of(NULL, MAY_ANYTHING));
}

bool translate_index_by_string(void)
{
    guard_dispatch(operand_slot(3), index_by_string, NULL);
    return true;
}

static const struct intrinsic intrinsics[] = {
    {SHAPE_ARRAY, NULL, "[]", 1, translate_item, 0},
    {SHAPE_ARRAY, NULL, "at", 1, translate_item, 0},
    {SHAPE_ARRAY, NULL, "first", 0, translate_fixed_item, 0},
    {SHAPE_ARRAY, NULL, "last", 0, translate_fixed_item, -1},
    {SHAPE_ARRAY, NULL, "[]=", 2, translate_store, 0},
    {SHAPE_ARRAY, NULL, "<<", 1, translate_push, 0},
    {SHAPE_ARRAY, NULL, "push", 1, translate_push, 0},
    {SHAPE_ARRAY, NULL, "length", 0, translate_length, 0},
    {SHAPE_ARRAY, NULL, "size", 0, translate_length, 0},
    {SHAPE_ARRAY, NULL, "empty?", 0, translate_empty, 0},
    {SHAPE_HASH, NULL, "[]", 1, translate_by_helper, HELPER_GET},
    {SHAPE_HASH, NULL, "[]=", 2, translate_by_helper, HELPER_SET},
    {SHAPE_HASH, NULL, "key?", 1, translate_by_helper, HELPER_HAS_KEY},
    {SHAPE_HASH, NULL, "has_key?", 1, translate_by_helper, HELPER_HAS_KEY},
    {SHAPE_HASH, NULL, "include?", 1, translate_by_helper, HELPER_HAS_KEY},
    {SHAPE_HASH, NULL, "length", 0, translate_length, 0},
    {SHAPE_HASH, NULL, "size", 0, translate_length, 0},
    {SHAPE_HASH, NULL, "empty?", 0, translate_empty, 0},
    {SHAPE_STRING, NULL, "==", 1, translate_string_equality, 0},
    {SHAPE_STRING, NULL, "===", 1, translate_string_equality, 0},
    {SHAPE_STRING, NULL, "<<", 1, translate_by_helper, HELPER_APPEND},
    {SHAPE_STRING, NULL, "+", 1, translate_by_helper, HELPER_PLUS},
    {SHAPE_STRING, NULL, "length", 0, translate_by_helper, HELPER_CHARACTERS},
    {SHAPE_STRING, NULL, "size", 0, translate_by_helper, HELPER_CHARACTERS},
    {SHAPE_STRING, NULL, "bytesize", 0, translate_length, 0},
    {SHAPE_STRING, NULL, "empty?", 0, translate_empty, 0},
    {SHAPE_STRING, NULL, "getbyte", 1, translate_byte, 0},
    {SHAPE_STRING, NULL, "setbyte", 2, translate_set_byte, 0},
    {0},
};

const struct intrinsic *intrinsic_collections(void)
{
    return intrinsics;
}
