/* The instruction set, defined once. An instruction is a 16-bit opcode and its operands, in native byte order:
 *
 *   r  register, 16 bits           n  count or flag, 16 bits         i  signed integer, 32 bits
 *   v  immediate value, 64 bits    l  index of a literal, 32 bits    c  index of a child code, 32 bits
 *   s  index of a site, 32 bits    j  jump, 32 bits, signed, in units from the end of the instruction
 *
 * The destination register comes last, so that a returning callee finds it just before its caller's program counter.
 * It is written after the sources are read, and not at all if the instruction raises.
 *
 * A call's receiver and arguments become the callee's first registers: the arguments are in base+1 .. base+count, and
 * every register from `base` up is dead afterwards, so `base` is above all live temporaries. `count` is a number of
 * registers: it includes keyword values, a splat and a keyword hash, but not a block. An instruction with no `base`
 * makes any call it needs above register_count, and changes only its destination. */
#ifndef PRONG_VM_INTERP_INSTRUCTIONS_H
#define PRONG_VM_INTERP_INSTRUCTIONS_H

#include <stdint.h>

/* Name, operands. */
#define INSTRUCTIONS(X) \
    X(move, "rr")           /* source, destination */ \
    X(load_immediate, "vr") /* nil, booleans, fixnums, flonums, permanent symbols */ \
    X(load_literal, "lr") \
    X(load_string, "lnr") /* A mutable copy of a frozen literal; n: chilled */ \
    X(once_get, "ljr")    /* If the literal is no longer undefined, loads it and jumps. */ \
    X(once_set, "lr")     /* Stores the register into the literal. */ \
    /* Variables. A depth counts environments outwards; the index is a register there. */ \
    X(get_outer, "nnr")            /* depth (1 or more), index, destination */ \
    X(set_outer, "nnr")            /* depth (1 or more), index, source */ \
    X(get_block_parameter, "nnr")  /* depth (0 or more), index: makes the Proc on first use */ \
    X(pass_block_parameter, "nnr") /* The same, but gives a block handle, for CALL_BLOCK_HANDLE. */ \
    X(peek_block_parameter, "nnr") /* The same, but undefined if `yield` would do for calling it. */ \
    X(get_field, "sr") \
    X(set_field, "sr") \
    X(test_field, "sr") /* Whether it is defined. */ \
    X(get_class_variable, "sr") \
    X(set_class_variable, "sr") \
    X(get_global, "sr") /* Also `$~`, `$_` and `$!`. */ \
    X(set_global, "sr") \
    X(get_match_group, "ir") /* $1 and up; 0 is $&, -1 $`, -2 $', -3 $+ */ \
    X(get_constant, "sr") \
    X(get_constant_in, "srr") /* site, module, destination */ \
    X(set_constant, "lr")     /* name, source */ \
    X(set_constant_in, "lrr") /* name, module, source */ \
    X(load_object_class, "r") \
    /* Control */ \
    X(jump, "j") \
    X(loop, "j") /* A jump that polls. Every cycle has one. */ \
    X(jump_if, "rj") \
    X(jump_unless, "rj") \
    X(jump_if_nil, "rj") \
    X(jump_if_given, "rj") /* Jumps unless the parameter is undefined; if it is, makes it nil. */ \
    /* The literal is a Hash from fixnums, symbols, strings, nil, true and false to absolute offsets. Jumps there, or \
     * by `j` when the subject is of those kinds and absent; otherwise falls through to the `when` tests. */ \
    X(jump_table, "rlj") \
    X(leave, "r")        /* Ends this frame: also `next`. Ensure bodies are inlined before it. */ \
    X(throw_break, "r")  /* `break` from a block. Unwinds, so it runs the ensure handlers itself. */ \
    X(throw_return, "r") /* `return` from a block, an eval or a singleton class body; likewise. */ \
    X(rethrow, "r") \
    /* Calls */ \
    X(call, "srrnr")        /* site, receiver, base, count, destination. Copies the receiver to base. */ \
    X(call_block, "srrncr") /* ..., count, block, destination */ \
    X(call_pass, "srrnrr")  /* ..., count, the register with `&block`'s operand, destination */ \
    X(super, "srnr")        /* site, base, count, destination. Passes the method's own block. */ \
    X(super_block, "srncr") \
    X(super_pass, "srnrr") \
    X(yield, "srnr") \
    X(primitive, "srnr") /* Primitive.name(...), with positional arguments only. */ \
    /* Calls with a fast path: site, receiver, argument, destination. The site is that of the plain call. */ \
    X(add, "srrr") \
    X(subtract, "srrr") \
    X(multiply, "srrr") \
    X(divide, "srrr") \
    X(modulo, "srrr") \
    X(bit_and, "srrr") \
    X(bit_or, "srrr") \
    X(shift_left, "srrr") \
    X(shift_right, "srrr") \
    X(less, "srrr") \
    X(less_equal, "srrr") \
    X(greater, "srrr") \
    X(greater_equal, "srrr") \
    X(equal, "srrr") \
    X(not_equal, "srrr") \
    X(case_equal, "srrr") \
    X(index, "srrr") \
    X(index_set, "srrrr")  /* site, receiver, index, content, destination (the method's result) */ \
    X(add_integer, "srir") /* The argument is a literal. */ \
    X(subtract_integer, "srir") \
    X(index_string, "srlr") /* The argument is a string literal, copied unless the receiver is a Hash. */ \
    X(negate, "srr")        /* `!`; this and the next three take no argument. */ \
    X(test_nil, "srr")      /* nil? */ \
    X(length, "srr")        /* length, size */ \
    X(test_empty, "srr")    /* empty? */ \
    X(test_block, "sr")     /* block_given? */ \
    X(array_length, "r")    /* Primitive.array_length, of self */ \
    X(array_at, "rr")       /* Primitive.array_at(fixnum), of self, nil out of range */ \
    /* Building values. "first, count" is a run of registers, which is only read. */ \
    X(new_array, "rnr")    /* first, count, destination */ \
    X(array_append, "rnr") /* first, count, the array */ \
    X(splat, "rnr")        /* source, n: must be a new Array, destination. Converts by to_a. */ \
    X(array_concat, "rr")  /* source (converted as by splat), the array */ \
    X(new_hash, "rnr")     /* first, count (twice the pairs), destination */ \
    X(hash_append, "rnr")  /* first, count, the hash */ \
    X(to_hash, "rr")       /* `**source`, converted and not copied; nil gives an empty Hash. */ \
    X(hash_merge, "rr")    /* source (converted as by to_hash), the hash */ \
    X(new_range, "rrnr")   /* begin, end, n: exclusive, destination */ \
    X(to_string, "srr")    /* Interpolation's to_s. Leaves what `interpolate` can append without a call. */ \
    X(interpolate, "rnr")  /* first, count: results of to_string or string literals. A new String. */ \
    X(new_regexp, "rnnr")  /* first, count, options, destination */ \
    X(new_lambda, "cr") \
    /* source, leading count, n: has rest, trailing count, first destination. Converts by to_ary. */ \
    X(destructure, "rnnnr") \
    /* Definitions. The destination gets the expression's value. */ \
    X(define_method, "cr")            /* Under the child's name. */ \
    X(define_singleton_method, "rcr") /* object, child, destination */ \
    X(open_class, "lrrncr")           /* name, outer, superclass, enum open_flags, body, destination */ \
    X(open_module, "lrncr")           /* name, outer, enum open_flags, body, destination */ \
    X(open_singleton_class, "rcr") \
    X(alias_method, "rr") /* new name, old name */ \
    X(alias_global, "ll") \
    X(undefine_method, "r") \
    /* Tests. The destination gets true or false. */ \
    X(defined, "nlrr") /* enum defined_kind, name, subject, destination */ \
    X(match, "nrrr")   /* enum match_flags, pattern, subject, destination */ \
    /* index into support_functions, first, count, destination: the compiler's own run-time support. */ \
    X(support, "nrnr") \
    /* code_link puts these in place of a comparison that is followed by a jump_unless or jump_if on its result. */ \
    X(less_branch, "srrr") \
    X(less_equal_branch, "srrr") \
    X(greater_branch, "srrr") \
    X(greater_equal_branch, "srrr") \
    X(equal_branch, "srrr") \
    X(not_equal_branch, "srrr")

enum opcode {
#define DECLARE_OPCODE(name, operands) OP_##name,
    INSTRUCTIONS(DECLARE_OPCODE)
#undef DECLARE_OPCODE
    OPCODE_COUNT
};

enum open_flags {
    OPEN_SCOPED = 1 << 0, /* `outer` is given; otherwise it is the lexical scope's module. */
    OPEN_HAS_SUPERCLASS = 1 << 1,
};

enum defined_kind {
    DEFINED_CLASS_VARIABLE,
    DEFINED_GLOBAL,
    DEFINED_CONSTANT,
    DEFINED_CONSTANT_IN, /* The subject is the module. */
    DEFINED_METHOD,      /* The subject is an explicit receiver. */
    DEFINED_SELF_METHOD,
    DEFINED_YIELD,
    DEFINED_SUPER,
};

/* With no flag: `pattern === subject`, ignoring visibility. */
enum match_flags {
    MATCH_RESCUE = 1 << 0, /* The pattern must be a module. */
    MATCH_SPLAT = 1 << 1,  /* The pattern is an Array, and any element may match. */
    MATCH_TRUTHY = 1 << 2, /* `case` with no subject: the pattern must be truthy. */
};

struct instruction_format {
    const char *name;
    const char *operands;
};

extern const struct instruction_format instruction_formats[OPCODE_COUNT];

/* In 16-bit units. */
static inline unsigned operand_length(char kind)
{
    if (kind == 'r' || kind == 'n')
        return 1;
    return kind == 'v' ? 4 : 2;
}

#define OPERAND_LENGTH(operands, i) \
    (sizeof(operands) <= (i) + 1 ? 0 : OPERAND_KIND_LENGTH((operands "\0\0\0\0\0\0")[i]))
#define OPERAND_KIND_LENGTH(kind) ((kind) == 'r' || (kind) == 'n' ? 1 : (kind) == 'v' ? 4 : 2)
#define INSTRUCTION_LENGTH(operands) \
    (1 + OPERAND_LENGTH(operands, 0) + OPERAND_LENGTH(operands, 1) + OPERAND_LENGTH(operands, 2) + \
     OPERAND_LENGTH(operands, 3) + OPERAND_LENGTH(operands, 4) + OPERAND_LENGTH(operands, 5))

extern const uint8_t instruction_lengths[OPCODE_COUNT];

/* In 16-bit units, with the opcode. */
static inline unsigned instruction_length(enum opcode opcode)
{
    return instruction_lengths[opcode];
}

#endif
