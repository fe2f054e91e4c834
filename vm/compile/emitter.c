/* Appends to a bytecode body: instructions, labels, registers and its tables. */
#include "vm/compile/compiler.h"

enum {
    /* Enough for most methods, which then never grow an array. */
    FIRST_CAPACITY = 16,
    FIRST_INSTRUCTION_CAPACITY = 256,
    /* In 16-bit units. No instruction is longer. */
    LONGEST_INSTRUCTION = 16,
    /* A register is 16 bits, and the interpreter needs a few beyond the last for the calls that it makes itself. */
    MOST_REGISTERS = UINT16_MAX - 16,
    /* Keeps every jump within 32 bits, with one to spare for the chains of labels. */
    MOST_INSTRUCTION_UNITS = 1 << 30,
};

static void *grow(void *items, uint32_t *capacity, size_t item_size)
{
    *capacity = *capacity ? *capacity * 2 : FIRST_CAPACITY;
    return memory_resize(items, *capacity * item_size);
}

#define APPEND(items, count, capacity, item) \
    do { \
        if ((count) == (capacity)) \
            (items) = grow(items, &(capacity), sizeof *(items)); \
        (items)[count] = (item); \
        (count) += 1; \
    } while (0)

int builder_add_literal(struct builder *builder, value literal)
{
    struct code *code = builder->code;
    APPEND(code->literals, code->literal_count, builder->capacity.literals, literal);
    gc_barrier(code);
    return (int)code->literal_count - 1;
}

int builder_add_child(struct builder *builder, struct code *child)
{
    struct code *code = builder->code;
    APPEND(code->children, code->child_count, builder->capacity.children, child);
    gc_barrier(code);
    return (int)code->child_count - 1;
}

int builder_add_site(struct builder *builder, struct site site)
{
    struct code *code = builder->code;
    /* As in C, a builtin's calls ignore visibility. They ignore redefinitions too, unless they are marked `dynamic`. */
    if (code->builtin)
        site.flags =
            site.flags & CALL_DYNAMIC ? (site.flags ^ CALL_DYNAMIC) | CALL_SELF : site.flags | CALL_SELF | CALL_BUILTIN;
    APPEND(code->sites, code->site_count, builder->capacity.sites, site);
    return (int)code->site_count - 1;
}

int builder_add_named_site(struct builder *builder, value name, unsigned flags)
{
    return builder_add_site(builder, (struct site){.name = name, .flags = flags});
}

int builder_add_handler(struct builder *builder, struct handler handler)
{
    struct code *code = builder->code;
    APPEND(code->handlers, code->handler_count, builder->capacity.handlers, handler);
    return (int)code->handler_count - 1;
}

int builder_add_local(struct builder *builder, value name)
{
    struct code *code = builder->code;
    int index = register_new(builder);
    APPEND(code->local_names, code->local_count, builder->capacity.locals, name);
    return index;
}

int register_run(struct builder *builder, int count)
{
    int first = builder->next_register;
    if (count > MOST_REGISTERS - first)
        diagnostics_raise(builder, "too many variables and intermediate values in one scope");
    builder->next_register += count;
    if (builder->next_register > builder->code->register_count)
        builder->code->register_count = builder->next_register;
    return first;
}

int register_new(struct builder *builder)
{
    return register_run(builder, 1);
}

int register_for(struct builder *builder, int destination)
{
    return destination >= 0 ? destination : register_new(builder);
}

int register_on_top(struct builder *builder, int destination)
{
    if (destination == builder->next_register - 1 && !is_local_register(builder, destination))
        return destination;
    return register_new(builder);
}

static void note_line(struct builder *builder)
{
    struct code *code = builder->code;
    struct line_entry entry = {code->instruction_length, compiler_line(builder->compiler, builder->position)};
    if (code->line_count == 0 || code->lines[code->line_count - 1].line != entry.line)
        APPEND(code->lines, code->line_count, builder->capacity.lines, entry);
}

static void grow_instructions(struct builder *builder)
{
    uint32_t *capacity = &builder->capacity.instructions;
    if (*capacity >= MOST_INSTRUCTION_UNITS)
        diagnostics_raise(builder, "too much code in one scope");
    *capacity = *capacity ? *capacity * 2 : FIRST_INSTRUCTION_CAPACITY;
    builder->code->instructions = memory_resize(builder->code->instructions, *capacity * sizeof(uint16_t));
}

/* A link in a label's chain is the offset of an operand, doubled, plus the number of registers that follow it. */
static uint32_t jump_operand(struct label *label, uint32_t offset, bool is_last)
{
    uint32_t following = is_last ? 0 : 1;
    if (label->bound)
        return label->offset - (offset + operand_length('j') + following);
    uint32_t previous = label->last_use;
    label->last_use = offset * 2 + following;
    return previous;
}

void label_bind(struct builder *builder, struct label *label)
{
    label->bound = true;
    label->offset = builder->code->instruction_length;
    builder->reachable = true;
    for (uint32_t link = label->last_use; link;) {
        uint16_t *operand = builder->code->instructions + link / 2;
        uint32_t distance = jump_operand(label, link / 2, link % 2 == 0);
        memcpy(&link, operand, sizeof link);
        memcpy(operand, &distance, sizeof distance);
    }
}

static bool ends_path(enum opcode opcode)
{
    return opcode == OP_jump || opcode == OP_loop || opcode == OP_leave || opcode == OP_rethrow;
}

void emit(struct builder *builder, enum opcode opcode, ...)
{
    struct code *code = builder->code;
    if (code->instruction_length + LONGEST_INSTRUCTION > builder->capacity.instructions)
        grow_instructions(builder);
    note_line(builder);
    uint16_t *cursor = code->instructions + code->instruction_length;
    *cursor++ = opcode;
    va_list operands;
    va_start(operands, opcode);
    for (const char *kind = instruction_formats[opcode].operands; *kind; kind++) {
        if (*kind == 'r' || *kind == 'n') {
            *cursor = (uint16_t)va_arg(operands, int);
        } else if (*kind == 'v') {
            value immediate = va_arg(operands, value);
            memcpy(cursor, &immediate, sizeof immediate);
        } else {
            uint32_t word = *kind == 'j'
                                ? jump_operand(va_arg(operands, struct label *), cursor - code->instructions, !kind[1])
                                : (uint32_t)va_arg(operands, int);
            memcpy(cursor, &word, sizeof word);
        }
        cursor += operand_length(*kind);
    }
    va_end(operands);
    code->instruction_length = cursor - code->instructions;
    if (ends_path(opcode))
        builder->reachable = false;
}

void emit_move(struct builder *builder, int source, int destination)
{
    if (destination == RETURNED)
        emit(builder, OP_leave, source);
    else if (destination != DISCARDED && destination != source)
        emit(builder, OP_move, source, destination);
}

void emit_value(struct builder *builder, value constant, int destination)
{
    if (destination == DISCARDED)
        return;
    int reg = register_for(builder, destination);
    if (is_heap(constant))
        emit(builder, OP_load_literal, builder_add_literal(builder, constant), reg);
    else
        emit(builder, OP_load_immediate, constant, reg);
    emit_move(builder, reg, destination);
}

void emit_jump(struct builder *builder, struct label *label)
{
    if (builder->reachable)
        emit(builder, label->bound ? OP_loop : OP_jump, label);
}

static void *trim(void *items, size_t size)
{
    return items ? memory_resize(items, size) : NULL;
}

struct code *builder_finish(struct builder *builder)
{
    struct code *code = builder->code;
    code->instructions = trim(code->instructions, code->instruction_length * sizeof *code->instructions);
    code->literals = trim(code->literals, code->literal_count * sizeof *code->literals);
    code->children = trim(code->children, code->child_count * sizeof(struct code *));
    code->sites = trim(code->sites, code->site_count * sizeof *code->sites);
    code->handlers = trim(code->handlers, code->handler_count * sizeof *code->handlers);
    code->lines = trim(code->lines, code->line_count * sizeof *code->lines);
    code->local_names = trim(code->local_names, code->local_count * sizeof *code->local_names);
    code_link(code);
    return code;
}
