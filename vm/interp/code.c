/* The life of a bytecode body: linking it to its caches, binding it to a scope, and freeing it. */
#include "vm/data/core_classes.h"
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

#define FORMAT_ROW(name, operands) {#name, operands},
const struct instruction_format instruction_formats[OPCODE_COUNT] = {INSTRUCTIONS(FORMAT_ROW)};

#define LENGTH_ROW(name, operands) INSTRUCTION_LENGTH(operands),
const uint8_t instruction_lengths[OPCODE_COUNT] = {INSTRUCTIONS(LENGTH_ROW)};

struct code *code_new(enum code_kind kind)
{
    struct code *code = cell_new(TYPE_CODE, SHAPE_NONE, sizeof *code);
    code->header.flags |= GC_BIT_FIXED;
    code->kind = kind;
    gc_request_cleanup(code);
    return code;
}

void code_trace(struct code *code, struct gc_visitor *visitor)
{
    gc_visit_many(visitor, code->literals, code->literal_count);
    gc_visit_many(visitor, (value *)code->children, code->child_count);
    gc_visit(visitor, &code->scope);
    gc_visit(visitor, &code->name);
    gc_visit(visitor, &code->path);
    gc_visit(visitor, &code->real_path);
}

/* A site is always the first operand. */
static bool has_site(enum opcode opcode)
{
    return instruction_formats[opcode].operands[0] == 's';
}

static enum cache_kind cache_kind_of(enum opcode opcode)
{
    switch (opcode) {
    case OP_get_field:
    case OP_set_field:
    case OP_test_field:
        return CACHE_FIELD;
    case OP_get_class_variable:
    case OP_set_class_variable:
    case OP_get_global:
    case OP_set_global:
    case OP_get_constant:
    case OP_get_constant_in:
    case OP_primitive:
        return CACHE_VARIABLE;
    default:
        return CACHE_CALL;
    }
}

static void set_site_operand(uint16_t *instruction, uint32_t word)
{
    memcpy(instruction + 1, &word, sizeof word);
}

static uint32_t linked_site_index(const uint16_t *instruction)
{
    return *(const uint32_t *)(cache_arena + operand_word(instruction + 1));
}

static enum opcode branching_form(enum opcode opcode)
{
    switch (opcode) {
    case OP_less:
        return OP_less_branch;
    case OP_less_equal:
        return OP_less_equal_branch;
    case OP_greater:
        return OP_greater_branch;
    case OP_greater_equal:
        return OP_greater_equal_branch;
    case OP_equal:
        return OP_equal_branch;
    case OP_not_equal:
        return OP_not_equal_branch;
    default:
        return opcode;
    }
}

static void link_instructions(struct code *code)
{
    uint16_t *end = code->instructions + code->instruction_length;
    for (uint16_t *instruction = code->instructions, *next; instruction < end; instruction = next) {
        enum opcode opcode = *instruction;
        next = instruction + instruction_length(opcode);
        if (has_site(opcode)) {
            uint32_t index = operand_word(instruction + 1);
            if (code->sites[index].name)
                symbol_make_permanent(code->sites[index].name);
            set_site_operand(instruction, cache_allocate(cache_kind_of(opcode), index, &code->sites[index]));
        }
        if (opcode == OP_call_block || opcode == OP_super_block || opcode == OP_new_lambda)
            code->children[operand_word(next - 3)]->resume_offset = (uint32_t)(next - code->instructions);
        if (next < end && (*next == OP_jump_if || *next == OP_jump_unless) && next[1] == next[-1])
            *instruction = branching_form(opcode);
    }
    code->heat = jit_heat_new();
}

void code_link(struct code *code)
{
    const struct parameters *parameters = &code->parameters;
    unsigned mandatory = parameters->required + parameters->post;
    bool is_simple = parameters_register_count(parameters) == parameters->required && !parameters->rejects_keywords;
    code->simple_arity = is_simple ? parameters->required : -1;
    code->spreads_argument = parameters->optional > 1 || parameters->trailing_comma ||
                             (mandatory > 0 && mandatory + parameters->optional + parameters->has_rest > 1);
    code->packs_arguments = code->builtin && code->simple_arity == 1 && code->local_names[1] == SYM("packed");
    struct header header = {.shape = code->register_count};
    memcpy(&code->frame_header, &header, sizeof header);
    for (int count = code->simple_arity; count >= 0 && count < CHAR_BIT; count++) {
        if (count == 1 ? !code->spreads_argument : !code->packs_arguments)
            code->yielded_counts |= 1U << count;
    }
    link_instructions(code);
}

static void release_caches(const struct code *code)
{
    const uint16_t *end = code->instructions + code->instruction_length;
    for (const uint16_t *at = code->instructions; at < end; at += instruction_length(*at)) {
        if (!has_site(*at))
            continue;
        enum cache_kind kind = cache_kind_of(*at);
        struct symbol_entry *name = symbol_entry_of(code->sites[linked_site_index(at)].name);
        uint32_t *watchers = kind == CACHE_CALL ? &name->method_watchers : &name->constant_watchers;
        cache_release(kind, operand_word(at + 1), kind == CACHE_FIELD ? NULL : watchers);
    }
}

void code_cleanup(struct code *code)
{
    if (code->heat) {
        release_caches(code);
        jit_release_code(code);
    }
    free(code->instructions);
    free(code->literals);
    free(code->children);
    free(code->sites);
    free(code->handlers);
    free(code->lines);
    free(code->local_names);
}

static void *duplicate(const void *items, size_t count, size_t size)
{
    return items && count > 0 ? memcpy(memory_allocate(count * size), items, count * size) : NULL;
}

static struct code *clone(const struct code *source)
{
    struct code *copy = code_new(source->kind);
    struct code fresh = *source;
    fresh.header = copy->header;
    fresh.scope = NULL;
    fresh.heat = NULL;
    fresh.instructions = duplicate(source->instructions, source->instruction_length, sizeof *fresh.instructions);
    fresh.literals = duplicate(source->literals, source->literal_count, sizeof *fresh.literals);
    fresh.children = duplicate(source->children, source->child_count, sizeof(struct code *));
    fresh.sites = duplicate(source->sites, source->site_count, sizeof *fresh.sites);
    fresh.handlers = duplicate(source->handlers, source->handler_count, sizeof *fresh.handlers);
    fresh.lines = duplicate(source->lines, source->line_count, sizeof *fresh.lines);
    fresh.local_names = duplicate(source->local_names, source->local_count, sizeof *fresh.local_names);
    *copy = fresh;

    const uint16_t *end = copy->instructions + copy->instruction_length;
    for (uint16_t *at = copy->instructions; at < end; at += instruction_length(*at)) {
        if (has_site(*at))
            set_site_operand(at, linked_site_index(at));
    }
    link_instructions(copy);
    return copy;
}

struct code *code_bind(struct code *code, struct scope *scope)
{
    const struct scope *old = code->scope;
    if (old && old->module == scope->module && old->parent == scope->parent && old->refinements == scope->refinements)
        return code;
    stack_check();
    struct code *bound = old ? clone(code) : code;
    STORE(bound, bound->scope, scope);
    /* Methods and class bodies are bound when their definitions run. */
    for (uint32_t i = 0; i < bound->child_count; i++) {
        if (bound->children[i]->kind == CODE_BLOCK)
            STORE(bound, bound->children[i], code_bind(bound->children[i], scope));
    }
    return bound;
}

struct scope *scope_new(struct module *module, struct scope *parent, value refinements)
{
    struct scope *scope = cell_new(TYPE_SCOPE, SHAPE_NONE, sizeof *scope);
    scope->module = module;
    scope->parent = parent;
    scope->refinements = refinements;
    return scope;
}

struct scope *scope_top(void)
{
    static struct scope *top;
    if (!top) {
        gc_add_root(&top);
        top = scope_new(module_of(class_object), NULL, VALUE_NIL);
    }
    return top;
}

bool code_list_assigned_fields(const struct code *code, struct symbol_table *names)
{
    bool calls_super = false;
    const uint16_t *end = code->instructions + code->instruction_length;
    for (const uint16_t *at = code->instructions; at < end; at += instruction_length(*at)) {
        if (*at == OP_set_field)
            symbol_table_set(names, code->sites[linked_site_index(at)].name, true);
        calls_super |= *at >= OP_super && *at <= OP_super_pass;
    }
    return calls_super;
}

int code_line_at(const struct code *code, uint32_t offset)
{
    uint32_t low = 0;
    uint32_t high = code->line_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (code->lines[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? code->lines[low - 1].line : code->first_line;
}

int code_arity(const struct code *code, bool strict)
{
    const struct parameters *parameters = &code->parameters;
    bool needs_keywords = parameters->required_keywords > 0;
    bool takes_keywords = parameters->optional_keywords > 0 || parameters->has_keyword_rest;
    int required = parameters->required + parameters->post;
    if (parameters->has_rest || (parameters->optional > 0 && strict))
        return -(required + needs_keywords) - 1;
    return strict && takes_keywords && !needs_keywords ? -required - 1 : required + needs_keywords;
}
