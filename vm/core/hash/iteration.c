/* Stepping through a Hash, from C and from the iterators that are written in Ruby. */
#include "vm/core/hash/internal.h"

bool hash_still_holds(value self, long position, struct hash_entry entry)
{
    const struct hash *hash = hash_of(self);
    return position < hash->used && hash_entries(hash)[position].key == entry.key;
}

static void count_iteration(value hash, int change)
{
    if (!is_frozen(hash))
        hash_of(hash)->iterations += (uint32_t)change;
}

struct iteration {
    value hash;
    hash_visitor visitor;
    void *data;
};

static value visit_entries(void *data)
{
    const struct iteration *iteration = data;
    const struct hash *hash = hash_of(iteration->hash);
    for (long position = 0; (position = hash_seek(hash, position)) >= 0; position++) {
        if (!iteration->visitor(iteration->hash, hash_entries(hash)[position], position, iteration->data))
            return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

static value end_iteration(void *data)
{
    count_iteration(((struct iteration *)data)->hash, -1);
    return VALUE_NIL;
}

bool hash_iterate(value hash, hash_visitor visitor, void *data)
{
    if (hash_size(hash) == 0)
        return true;
    count_iteration(hash, 1);
    return is_truthy(error_ensure(visit_entries, end_iteration, &(struct iteration){hash, visitor, data}));
}

static value enumerator_size(value self, int argc, const value *argv)
{
    return fixnum(hash_size(self));
}

value hash_enumerator(value hash)
{
    return enumerator_for_current_method(hash, 0, NULL, enumerator_size);
}

static value primitive_enumerator(value self, int argc, const value *argv)
{
    return hash_enumerator(self);
}

/* Returns the position before the first. */
static value primitive_begin(value self, int argc, const value *argv)
{
    count_iteration(self, 1);
    return fixnum(-1);
}

/* This and the others that take a position take the hash before it. */
static value primitive_after(value self, int argc, const value *argv)
{
    long position = hash_seek(hash_of(argv[0]), fixnum_value(argv[1]) + 1);
    return position < 0 ? VALUE_NIL : fixnum(position);
}

static value primitive_end(value self, int argc, const value *argv)
{
    count_iteration(self, -1);
    return VALUE_NIL;
}

/* Safe even if another thread has emptied the position since it was found. */
static inline const struct hash_entry *entry_at(value self, value position)
{
    static const struct hash_entry vanished = {0, VALUE_NIL, VALUE_NIL};
    const struct hash *hash = hash_of(self);
    long index = fixnum_value(position);
    return index < hash->used && hash_entries(hash)[index].code ? &hash_entries(hash)[index] : &vanished;
}

static value primitive_key_at(value self, int argc, const value *argv)
{
    return entry_at(argv[0], argv[1])->key;
}

static value primitive_value_at(value self, int argc, const value *argv)
{
    return entry_at(argv[0], argv[1])->content;
}

static value primitive_copy(value self, int argc, const value *argv)
{
    return hash_copy(self);
}

/* Only through ObjectSpace could anyone else have changed a copy that an iterator is still working on. */
static bool is_occupied(value hash, value position)
{
    object_check_frozen(hash);
    return entry_at(hash, position)->code;
}

static value primitive_store_at(value self, int argc, const value *argv)
{
    if (is_occupied(argv[0], argv[1]))
        hash_store_at(hash_of(argv[0]), fixnum_value(argv[1]), argv[2]);
    return argv[0];
}

static value primitive_remove_at(value self, int argc, const value *argv)
{
    if (is_occupied(argv[0], argv[1]))
        hash_remove_at(hash_of(argv[0]), fixnum_value(argv[1]));
    return argv[0];
}

static value primitive_shrink(value self, int argc, const value *argv)
{
    hash_shrink(hash_of(argv[0]));
    return argv[0];
}

/* Whether the block would only take a pair apart again, so that none need be made. */
static value primitive_block_splits_pairs(value self, int argc, const value *argv)
{
    value block = current_block();
    return boolean(block_arity(block) > 1 && !(is_proc(block) && (header_of(block)->flags & PROC_LAMBDA)));
}

static const struct builtin primitives[] = {
    {"hash_enumerator", primitive_enumerator, 0, 0, 0},
    {"hash_begin", primitive_begin, 0, 0, BUILTIN_LEAF},
    {"hash_after", primitive_after, 2, 2, BUILTIN_LEAF},
    {"hash_end", primitive_end, 0, 0, BUILTIN_LEAF},
    {"hash_key_at", primitive_key_at, 2, 2, BUILTIN_LEAF},
    {"hash_value_at", primitive_value_at, 2, 2, BUILTIN_LEAF},
    {"hash_copy", primitive_copy, 0, 0, BUILTIN_LEAF},
    {"hash_store_at", primitive_store_at, 3, 3, BUILTIN_LEAF},
    {"hash_remove_at", primitive_remove_at, 2, 2, BUILTIN_LEAF},
    {"hash_shrink", primitive_shrink, 1, 1, BUILTIN_LEAF},
    {"hash_block_splits_pairs", primitive_block_splits_pairs, 0, 0, BUILTIN_LEAF},
    {0},
};

void hash_iteration_define(void)
{
    define_primitives(primitives);
}
