/* Recording what the instructions of a warm bytecode body are given. */
#include "vm/jit/profile.h"
#include "vm/data/array.h"
#include "vm/data/hash.h"
#include "vm/data/number.h"
#include "vm/interp/cache.h"
#include "vm/interp/execution.h"

enum {
    MOST_RECORDED_KINDS = 5
};

_Static_assert(sizeof(struct observation) == sizeof(uint32_t), "an observation's kinds must fit its operands' room");

uint8_t profile_types_of(value v)
{
    if (is_fixnum(v))
        return MAY_FIXNUM;
    if (is_float(v))
        return MAY_FLOAT;
    if (is_heap(v) || is_symbol(v))
        return is_heap(v) ? MAY_HEAP : MAY_SYMBOL;
    return v == VALUE_NIL ? MAY_NIL : v == VALUE_TRUE ? MAY_TRUE : v == VALUE_FALSE ? MAY_FALSE : MAY_UNDEFINED;
}

uint32_t profile_kind_of(value v)
{
    return shape_of(v) | (is_bignum(v) ? KIND_BIG : 0);
}

struct jit_record *profile_record(struct code *code)
{
    struct heat *heat = code->heat;
    if (heat->record)
        return heat->record;
    heat->record = calloc(1, sizeof *heat->record + code->instruction_length * sizeof(struct observation));
    if (heat->record)
        heat->record->observations = (struct observation *)(heat->record + 1);
    return heat->record;
}

struct entry_point *profile_entry_point(const struct code *code, uint32_t offset)
{
    struct entry_point **link = &code->heat->record->method_entry.next;
    while (*link && (*link)->offset != offset)
        link = &(*link)->next;
    if (!*link && (*link = calloc(1, sizeof **link))) {
        (*link)->offset = offset;
        profile_at(code, offset)->is_entry = true;
    }
    return *link;
}

static unsigned room_for_kinds(enum opcode opcode)
{
    unsigned operands = instruction_length(opcode) - 1;
    return operands < MOST_RECORDED_KINDS ? operands : MOST_RECORDED_KINDS;
}

unsigned profile_kind_count(const struct observation *seen, enum opcode opcode)
{
    unsigned count = 0;
    while (count < room_for_kinds(opcode) && seen->kinds[count])
        count++;
    return count;
}

static void observe_receiver(struct observation *seen, enum opcode opcode, value receiver)
{
    uint32_t kind = profile_kind_of(receiver);
    for (unsigned i = 0; kind && i < room_for_kinds(opcode); i++) {
        if (!seen->kinds[i])
            seen->kinds[i] = kind;
        if (seen->kinds[i] == kind)
            return;
    }
    seen->is_megamorphic = true;
}

/* `base` points to the operands for the base and the count. */
static void observe_splat(struct observation *seen, const struct frame *frame, const uint16_t *pc, const uint16_t *base)
{
    const struct call_cache *cache = (const struct call_cache *)(cache_arena + operand_word(pc + 1));
    if (cache->is_plain)
        return;
    unsigned flags = site_of(frame, cache)->flags;
    const value *last = frame->environment.locals + base[0] + base[1];
    bool has_keywords = (flags & CALL_KEYWORD_HASH) && hash_size(*last--) > 0;
    long length = flags & CALL_SPLAT ? array_length(*last) : 0;
    bool is_steady = !has_keywords && length < UINT8_MAX && (!seen->splat_length || seen->splat_length == length + 1);
    seen->splat_length = is_steady ? (uint8_t)(length + 1) : UINT8_MAX;
}

static void observe_call(struct observation *seen, const struct frame *frame, const uint16_t *pc)
{
    const value *registers = frame->environment.locals;
    bool is_super = *pc >= OP_super;
    const uint16_t *base = pc + (is_super ? 3 : 4);
    observe_splat(seen, frame, pc, base);
    observe_receiver(seen, *pc, registers[is_super ? 0 : pc[3]]);
    if (*pc == OP_call_pass || *pc == OP_super_pass)
        seen->argument_types |= profile_types_of(registers[base[2]]);
    else if (base[1] > 0)
        seen->argument_types |= profile_types_of(registers[*base + 1]);
}

void profile_observe(struct observation *seen, const struct frame *frame, const uint16_t *pc)
{
    const value *registers = frame->environment.locals;
    enum opcode opcode = *pc;
    seen->was_run = true;
    if (opcode >= OP_get_field && opcode <= OP_test_field) {
        observe_receiver(seen, opcode, registers[0]);
    } else if (opcode >= OP_call && opcode <= OP_super_pass) {
        observe_call(seen, frame, pc);
    } else if (opcode == OP_yield) {
        observe_splat(seen, frame, pc, pc + 3);
        seen->argument_types |= profile_types_of(environment_block((struct environment *)&frame->environment));
    } else if ((opcode >= OP_add && opcode <= OP_index_set) || opcode >= OP_less_branch) {
        observe_receiver(seen, opcode, registers[pc[3]]);
        seen->argument_types |= profile_types_of(registers[pc[4]]);
    } else if ((opcode >= OP_add_integer && opcode <= OP_test_empty) || opcode == OP_to_string) {
        observe_receiver(seen, opcode, registers[pc[3]]);
    } else if (opcode == OP_jump_table) {
        observe_receiver(seen, opcode, registers[pc[1]]);
    }
}
