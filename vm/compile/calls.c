/* Method calls, `super` and `yield`. */
#include "vm/compile/compiler.h"

/* The instruction with a fast path for a call that has one argument, or OP_call. */
static enum opcode binary_opcode(value name)
{
    static const struct {
        char text[4];
        enum opcode opcode;
    } operators[] = {
        {"[]", OP_index},         {"==", OP_equal},      {"+", OP_add},          {"<<", OP_shift_left},
        {"-", OP_subtract},       {"!=", OP_not_equal},  {"<", OP_less},         {">", OP_greater},
        {"*", OP_multiply},       {"<=", OP_less_equal}, {"===", OP_case_equal}, {"/", OP_divide},
        {">=", OP_greater_equal}, {"%", OP_modulo},      {"&", OP_bit_and},      {"|", OP_bit_or},
        {">>", OP_shift_right},
    };
    size_t length = symbol_length(name);
    char text[4] = {0};
    if (length >= sizeof text)
        return OP_call;
    memcpy(text, symbol_text(name), length);
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (memcmp(operators[i].text, text, sizeof text) == 0)
            return operators[i].opcode;
    }
    return OP_call;
}

/* The same for a call with none. */
static enum opcode unary_opcode(value name)
{
    if (name == SYM("!"))
        return OP_negate;
    if (name == SYM("nil?"))
        return OP_test_nil;
    if (name == SYM("length") || name == SYM("size"))
        return OP_length;
    return name == SYM("empty?") ? OP_test_empty : OP_call;
}

void emit_call(struct builder *builder, struct site site, int receiver, int count, const int *arguments,
               int destination)
{
    int mark = builder->next_register;
    int index = builder_add_site(builder, site);
    bool is_plain = (site.flags & ~(CALL_SELF | CALL_DYNAMIC)) == 0 && site.keyword_count == 0;
    if (is_plain && count == 0 && unary_opcode(site.name) != OP_call) {
        emit(builder, unary_opcode(site.name), index, receiver, register_for(builder, destination));
    } else if (is_plain && count == 1 && binary_opcode(site.name) != OP_call) {
        emit(builder, binary_opcode(site.name), index, receiver, arguments[0], register_for(builder, destination));
    } else if (is_plain && count == 2 && site.name == SYM("[]=")) {
        emit(builder, OP_index_set, index, receiver, arguments[0], arguments[1], register_for(builder, destination));
    } else {
        int base = register_run(builder, count + 1);
        for (int i = 0; i < count; i++)
            emit_move(builder, arguments[i], base + 1 + i);
        emit(builder, OP_call, index, receiver, base, count, destination == DISCARDED ? base : destination);
    }
    builder->next_register = mark;
}

static bool is_small_integer(const pm_node_t *node)
{
    return PM_NODE_TYPE_P(node, PM_INTEGER_NODE) && !AS(integer, node)->value.values &&
           AS(integer, node)->value.value <= INT32_MAX;
}

void compile_binary_call(struct builder *builder, struct site site, int receiver, const pm_node_t *argument,
                         int destination)
{
    enum opcode opcode = binary_opcode(site.name);
    if ((opcode == OP_add || opcode == OP_subtract) && is_small_integer(argument)) {
        emit(builder, opcode == OP_add ? OP_add_integer : OP_subtract_integer, builder_add_site(builder, site),
             receiver, (int)fixnum_value(literal_constant(builder, argument)), register_for(builder, destination));
    } else if (opcode == OP_index && PM_NODE_TYPE_P(argument, PM_STRING_NODE) &&
               !PM_NODE_FLAG_P(argument, PM_STRING_FLAGS_FROZEN)) {
        int key = builder_add_literal(builder, literal_string(builder, argument));
        emit(builder, OP_index_string, builder_add_site(builder, site), receiver, key,
             register_for(builder, destination));
    } else {
        int operand = compile_operand(builder, argument);
        emit_call(builder, site, receiver, 1, &operand, destination);
    }
}

static struct argument_run compile_argument_node(struct builder *builder, const pm_arguments_node_t *node,
                                                 const pm_node_t *block)
{
    return compile_arguments(builder, node ? node->arguments.nodes : NULL, node ? node->arguments.size : 0, block);
}

/* How a call gets its block, in the order of the instructions call, call_block and call_pass. */
struct block_operand {
    enum {
        BLOCK_ABSENT,
        BLOCK_LITERAL,
        BLOCK_PASSED,
    } kind;
    int operand;
};

/* A block parameter that is only passed on never becomes a Proc. */
static struct block_operand pass_local(struct builder *builder, struct local local, struct site *site)
{
    if (!local.is_block_parameter)
        return (struct block_operand){BLOCK_PASSED, local_operand(builder, local)};
    int handle = register_new(builder);
    emit(builder, OP_pass_block_parameter, local.depth, local.index, handle);
    site->flags |= CALL_BLOCK_HANDLE;
    return (struct block_operand){BLOCK_PASSED, handle};
}

static struct block_operand compile_block_operand(struct builder *builder, const pm_node_t *block,
                                                  const pm_arguments_node_t *arguments, struct site *site)
{
    if (!block && !(arguments && PM_NODE_FLAG_P(arguments, PM_ARGUMENTS_NODE_FLAGS_CONTAINS_FORWARDING)))
        return (struct block_operand){BLOCK_ABSENT, 0};
    if (block && PM_NODE_TYPE_P(block, PM_BLOCK_NODE))
        return (struct block_operand){BLOCK_LITERAL, compile_block(builder, AS(block, block))};
    const pm_node_t *passed = block ? AS(block_argument, block)->expression : NULL;
    if (!passed)
        return pass_local(builder, local_find_anonymous(builder, SYM("&")), site);
    if (!PM_NODE_TYPE_P(passed, PM_LOCAL_VARIABLE_READ_NODE))
        return (struct block_operand){BLOCK_PASSED, compile_operand(builder, passed)};
    return pass_local(builder, local_from_read(builder, passed), site);
}

/* A builtin writes `dynamic(object).name` for a call that the program's own methods may answer. Returns that object, or
 * NULL for any other receiver. */
static const pm_node_t *dynamic_receiver(struct builder *builder, const pm_node_t *receiver)
{
    if (!builder->code->builtin || !receiver || !PM_NODE_TYPE_P(receiver, PM_CALL_NODE))
        return NULL;
    const pm_call_node_t *call = AS(call, receiver);
    bool is_marked = !call->receiver && call->arguments && name_of(builder, call->name) == SYM("dynamic");
    return is_marked ? call->arguments->arguments.nodes[0] : NULL;
}

static struct site site_of(struct builder *builder, const pm_call_node_t *node)
{
    struct site site = {.name = name_of(builder, node->name)};
    if (dynamic_receiver(builder, node->receiver))
        site.flags |= CALL_DYNAMIC;
    if (!node->receiver || PM_NODE_FLAG_P(node, PM_CALL_NODE_FLAGS_IGNORE_VISIBILITY))
        site.flags |= CALL_SELF;
    if (PM_NODE_FLAG_P(node, PM_CALL_NODE_FLAGS_VARIABLE_CALL))
        site.flags |= CALL_VARIABLE;
    return site;
}

/* `base` is the topmost temporary. */
static void compile_general_call(struct builder *builder, const pm_call_node_t *node, int receiver, int base,
                                 int destination)
{
    struct argument_run run = compile_argument_node(builder, node->arguments, node->block);
    struct block_operand block = compile_block_operand(builder, node->block, node->arguments, &run.site);
    struct site named = site_of(builder, node);
    run.site.name = named.name;
    run.site.flags |= named.flags;
    int site = builder_add_site(builder, run.site);
    if (destination == DISCARDED)
        destination = base;
    if (block.kind == BLOCK_ABSENT)
        emit(builder, OP_call, site, receiver, base, run.count, destination);
    else
        emit(builder, block.kind == BLOCK_LITERAL ? OP_call_block : OP_call_pass, site, receiver, base, run.count,
             block.operand, destination);
}

/* The number of arguments if all are plain and there is no block, else -1. */
static long plain_argument_count(const pm_call_node_t *node)
{
    unsigned special = PM_ARGUMENTS_NODE_FLAGS_CONTAINS_FORWARDING | PM_ARGUMENTS_NODE_FLAGS_CONTAINS_KEYWORDS |
                       PM_ARGUMENTS_NODE_FLAGS_CONTAINS_SPLAT;
    if (node->block || (node->arguments && (node->arguments->base.flags & special)))
        return -1;
    return node->arguments ? (long)node->arguments->arguments.size : 0;
}

/* The receiver is a local that the arguments leave alone, or the topmost temporary. */
void compile_call_on(struct builder *builder, const pm_call_node_t *node, int receiver, int destination)
{
    struct site site = site_of(builder, node);
    long count = plain_argument_count(node);
    pm_node_t *const *arguments = node->arguments ? node->arguments->arguments.nodes : NULL;
    if (count == 0 && node->receiver && unary_opcode(site.name) != OP_call) {
        emit_call(builder, site, receiver, 0, NULL, destination);
    } else if (count == 1 && binary_opcode(site.name) != OP_call) {
        compile_binary_call(builder, site, receiver, arguments[0], destination);
    } else if (count == 2 && site.name == SYM("[]=")) {
        int operands[2];
        operands[0] = compile_operand_before(builder, arguments[0], arguments[1]);
        operands[1] = compile_operand(builder, arguments[1]);
        emit_call(builder, site, receiver, 2, operands, destination);
    } else {
        int base = register_on_top(builder, is_local_register(builder, receiver) ? destination : receiver);
        compile_general_call(builder, node, receiver, base, destination);
    }
}

static bool is_primitive(struct builder *builder, const pm_node_t *receiver)
{
    return builder->code->builtin && PM_NODE_TYPE_P(receiver, PM_CONSTANT_READ_NODE) &&
           name_of(builder, AS(constant_read, receiver)->name) == SYM("Primitive");
}

static void compile_primitive(struct builder *builder, const pm_call_node_t *node, int destination)
{
    value name = name_of(builder, node->name);
    long count = plain_argument_count(node);
    if (count < 0)
        diagnostics_raise(builder, "a primitive takes only positional arguments");
    if (name == SYM("array_length") && count == 0) {
        emit(builder, OP_array_length, register_for(builder, destination));
    } else if (name == SYM("array_at") && count == 1) {
        int index = compile_operand(builder, node->arguments->arguments.nodes[0]);
        emit(builder, OP_array_at, index, register_for(builder, destination));
    } else {
        int base = register_on_top(builder, destination);
        struct argument_run run = compile_argument_node(builder, node->arguments, NULL);
        emit(builder, OP_primitive, builder_add_named_site(builder, name, 0), base, run.count,
             destination == DISCARDED ? base : destination);
    }
}

/* `%w[a b].include?(x)` neither keeps nor changes its array, so one will do for every call. Otherwise nil. */
static value searched_array(struct builder *builder, const pm_call_node_t *node)
{
    if (!PM_NODE_TYPE_P(node->receiver, PM_ARRAY_NODE) || name_of(builder, node->name) != SYM("include?"))
        return VALUE_NIL;
    value array = literal_frozen_array(builder, &AS(array, node->receiver)->elements);
    return !is_nil(array) && method_is_builtin(array, SYM("include?")) ? array : VALUE_NIL;
}

static int compile_receiver(struct builder *builder, const pm_call_node_t *node, int destination)
{
    const pm_node_t *marked = dynamic_receiver(builder, node->receiver);
    const pm_node_t *receiver = node_unwrap(marked ? marked : node->receiver);
    if (!node->receiver || (receiver && PM_NODE_TYPE_P(receiver, PM_SELF_NODE)))
        return SELF_REGISTER;
    if (receiver && PM_NODE_TYPE_P(receiver, PM_LOCAL_VARIABLE_READ_NODE) && effects_are_absent(node->block))
        return compile_operand_before(builder, receiver, NODE(node->arguments));
    int reg = register_on_top(builder, destination);
    value shared = searched_array(builder, node);
    if (is_nil(shared))
        compile_into(builder, receiver, reg);
    else
        emit_value(builder, shared, reg);
    return reg;
}

static void compile_safe_call(struct builder *builder, const pm_call_node_t *node, int receiver, int destination)
{
    struct label skipped = {0};
    struct label done = {0};
    emit(builder, OP_jump_if_nil, receiver, &skipped);
    compile_call_on(builder, node, receiver, destination);
    if (destination != DISCARDED && destination != receiver)
        emit_jump(builder, &done);
    label_bind(builder, &skipped);
    emit_move(builder, receiver, destination);
    label_bind(builder, &done);
}

/* `block.call(...)` on the method's own block parameter. */
static bool calls_block_parameter(struct builder *builder, const pm_call_node_t *node, value name)
{
    if (name != SYM("call") || !node->receiver || !PM_NODE_TYPE_P(node->receiver, PM_LOCAL_VARIABLE_READ_NODE) ||
        plain_argument_count(node) < 0)
        return false;
    int depth;
    struct local local = local_from_read(builder, node->receiver);
    return local.is_block_parameter && builder_enclosing_method(builder, &depth) && depth == local.depth;
}

/* Yields if no Proc has been made yet, which keeps the caller's frame off the heap. */
static void compile_block_call(struct builder *builder, const pm_call_node_t *node, int destination)
{
    struct local local = local_from_read(builder, node->receiver);
    struct label is_object = {0};
    struct label done = {0};
    int base = register_on_top(builder, destination);
    emit(builder, OP_peek_block_parameter, local.depth, local.index, base);
    if (PM_NODE_FLAG_P(node, PM_CALL_NODE_FLAGS_SAFE_NAVIGATION))
        emit(builder, OP_jump_if_nil, base, &done);
    struct argument_run run = compile_argument_node(builder, node->arguments, NULL);
    emit(builder, OP_jump_if_given, base, &is_object);
    emit(builder, OP_yield, builder_add_site(builder, run.site), base, run.count, base);
    emit_jump(builder, &done);
    label_bind(builder, &is_object);
    run.site.name = SYM("call");
    emit(builder, OP_call, builder_add_site(builder, run.site), base, base, run.count, base);
    label_bind(builder, &done);
    emit_move(builder, base, destination);
}

static bool freezes_string_literal(const pm_call_node_t *node, value name)
{
    return (name == SYM("freeze") || name == SYM("-@")) && node->receiver &&
           PM_NODE_TYPE_P(node->receiver, PM_STRING_NODE) && plain_argument_count(node) == 0 &&
           method_is_builtin(symbol_name(name), name);
}

void compile_call(struct builder *builder, const pm_call_node_t *node, int destination)
{
    value name = name_of(builder, node->name);
    if (node->message_loc.start)
        builder->position = node->message_loc.start;
    if (PM_NODE_FLAG_P(node, PM_CALL_NODE_FLAGS_ATTRIBUTE_WRITE) && destination != DISCARDED)
        compile_assignment(builder, NODE(node), destination);
    else if (freezes_string_literal(node, name))
        emit_value(builder, literal_string(builder, node->receiver), destination);
    else if (node->receiver && is_primitive(builder, node->receiver))
        compile_primitive(builder, node, destination);
    else if (!node->receiver && name == SYM("block_given?") && plain_argument_count(node) == 0)
        emit(builder, OP_test_block, builder_add_named_site(builder, name, CALL_SELF),
             register_for(builder, destination));
    else if (calls_block_parameter(builder, node, name))
        compile_block_call(builder, node, destination);
    else if (PM_NODE_FLAG_P(node, PM_CALL_NODE_FLAGS_SAFE_NAVIGATION))
        compile_safe_call(builder, node, compile_receiver(builder, node, destination), destination);
    else
        compile_call_on(builder, node, compile_receiver(builder, node, destination), destination);
}

void compile_super(struct builder *builder, const pm_node_t *node, int destination)
{
    bool is_bare = PM_NODE_TYPE_P(node, PM_FORWARDING_SUPER_NODE);
    const pm_arguments_node_t *arguments = is_bare ? NULL : AS(super, node)->arguments;
    const pm_node_t *block_node = is_bare ? NODE(AS(forwarding_super, node)->block) : AS(super, node)->block;
    int base = register_on_top(builder, destination);
    struct argument_run run =
        is_bare ? compile_implicit_arguments(builder) : compile_argument_node(builder, arguments, block_node);
    struct block_operand block = compile_block_operand(builder, block_node, arguments, &run.site);
    int site = builder_add_site(builder, run.site);
    if (destination == DISCARDED)
        destination = base;
    if (block.kind == BLOCK_ABSENT)
        emit(builder, OP_super, site, base, run.count, destination);
    else
        emit(builder, block.kind == BLOCK_LITERAL ? OP_super_block : OP_super_pass, site, base, run.count,
             block.operand, destination);
}

void compile_yield(struct builder *builder, const pm_yield_node_t *node, int destination)
{
    int depth;
    if (!builder_enclosing_method(builder, &depth))
        diagnostics_raise(builder, "Invalid yield");
    int base = register_on_top(builder, destination);
    struct argument_run run = compile_argument_node(builder, node->arguments, NULL);
    emit(builder, OP_yield, builder_add_site(builder, run.site), base, run.count,
         destination == DISCARDED ? base : destination);
}
