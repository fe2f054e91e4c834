/* The compiler's arena, and making nodes. */
#include "vm/jit/ir.h"

#include <setjmp.h>
#include <sys/mman.h>

enum {
    ARENA_SIZE = 16 << 20, /* Of address space. The largest compilations touch a tenth of it. */
    FIRST_LIST_CAPACITY = 32,
};

struct ir_graph ir_graph;
static jmp_buf abandoned;

/* A graph grows up from the start, and what outlasts it down from the end. */
static _Alignas(4096) char arena[ARENA_SIZE];
static char *bottom;
static char *top;

static size_t claim(size_t size)
{
    size = (size + sizeof(value) - 1) & ~(sizeof(value) - 1);
    if (size > (size_t)(top - bottom))
        ir_abandon();
    return size;
}

void *ir_allocate(size_t size)
{
    size = claim(size);
    bottom += size;
    return memset(bottom - size, 0, size);
}

void *ir_allocate_lasting(size_t size)
{
    size = claim(size);
    top -= size;
    return memset(top, 0, size);
}

void *ir_list_add(struct ir_list *list, size_t item_size)
{
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? list->capacity * 2 : FIRST_LIST_CAPACITY;
        char *larger = ir_allocate(list->capacity * item_size);
        if (list->count > 0)
            memcpy(larger, list->items, list->count * item_size);
        list->items = larger;
    }
    return list->items + list->count++ * item_size;
}

void ir_run_compilation(void (*compile)(void *data), void *data)
{
    top = arena + ARENA_SIZE;
    ir_begin_graph();
    if (!_setjmp(abandoned))
        compile(data);
}

_Noreturn void ir_abandon(void)
{
    _longjmp(abandoned, 1);
}

void ir_begin_graph(void)
{
    bottom = arena;
    ir_graph = (struct ir_graph){0};
}

void ir_trim(void)
{
    if (top)
        madvise(arena, ARENA_SIZE, MADV_DONTNEED);
    top = NULL;
}

struct block *ir_block(void)
{
    return ir_allocate(sizeof(struct block));
}

void ir_place(struct block *block)
{
    if (block->is_placed)
        return;
    block->is_placed = true;
    *(ir_graph.last ? &ir_graph.last->next : &ir_graph.first) = block;
    ir_graph.last = block;
}

struct node *ir_append(struct block *block, enum operation operation, unsigned count, struct node *const *inputs)
{
    struct node *node = ir_allocate(sizeof *node + count * sizeof(struct node *));
    node->operation = operation;
    node->input_count = (uint16_t)count;
    for (unsigned i = 0; inputs && i < count; i++)
        node->inputs[i] = inputs[i];
    *(block->last ? &block->last->next : &block->first) = node;
    block->last = node;
    ir_graph.node_count++;
    return node;
}

struct node *ir_append_test(struct block *block, enum operation operation, struct test test)
{
    struct node *node = ir_append(block, operation, test.right ? 2 : 1, (struct node *[]){test.left, test.right});
    node->variant = test.kind;
    node->condition = test.condition;
    node->is_negated = test.is_negated;
    node->displacement = test.displacement;
    node->immediate = test.immediate;
    return node;
}

struct test ir_test_of(const struct node *node)
{
    return (struct test){node->variant,
                         node->condition,
                         node->is_negated,
                         node->displacement,
                         node->immediate,
                         node->inputs[0],
                         node->input_count > 1 ? node->inputs[1] : NULL};
}

struct node *ir_address(enum operation origin, intptr_t displacement)
{
    struct node *node = ir_allocate(sizeof *node);
    node->operation = origin;
    node->immediate = displacement;
    return node;
}

struct node *ir_word(intptr_t word)
{
    return ir_address(IR_CONSTANT, word);
}

struct node *ir_double(double number)
{
    struct node *node = ir_word(0);
    memcpy(&node->immediate, &number, sizeof number);
    node->is_double = true;
    return node;
}

struct node *ir_reference(const void *cell)
{
    value reference = (value)cell;
    if (is_symbol(reference))
        symbol_make_permanent(reference);
    if (is_heap(reference))
        gc_fix((void *)cell);
    return ir_word((intptr_t)reference);
}

void ir_depend(enum dependency_kind kind, value name, uint32_t shape)
{
    const struct name_dependency *known = (const struct name_dependency *)ir_graph.dependencies.items;
    shape &= ~(uint32_t)KIND_BIG;
    for (uint32_t i = 0; i < ir_graph.dependencies.count; i++) {
        if (known[i].name == name && known[i].shape == shape && known[i].kind == kind)
            return;
    }
    *(struct name_dependency *)ir_list_add(&ir_graph.dependencies, sizeof *known) =
        (struct name_dependency){kind, name, shape};
}

static bool compare(int64_t left, enum condition condition, int64_t right)
{
    switch (condition) {
    case IS_EQUAL:
        return left == right;
    case IS_NOT_EQUAL:
        return left != right;
    case IS_LESS:
        return left < right;
    case IS_LESS_OR_EQUAL:
        return left <= right;
    case IS_GREATER:
        return left > right;
    case IS_GREATER_OR_EQUAL:
        return left >= right;
    case IS_BELOW:
        return (uint64_t)left < (uint64_t)right;
    case IS_BELOW_OR_EQUAL:
        return (uint64_t)left <= (uint64_t)right;
    default:
        return (uint64_t)left > (uint64_t)right;
    }
}

int ir_decide(const struct test *test)
{
    /* An address among the frames is a literal block's handle here. That is odd, and so neither NO_BLOCK nor a Proc. */
    if (test->left->operation == IR_FRAMES && test->kind == TEST_BITS)
        return !test->is_negated;
    if (test->left->operation == IR_FRAMES && test->kind == TEST_COMPARE && ir_is_constant(test->right))
        return (test->condition == IS_NOT_EQUAL) != test->is_negated;
    if (!ir_is_constant(test->left))
        return -1;
    if (test->kind == TEST_BITS)
        return ((test->left->immediate & test->immediate) != 0) != test->is_negated;
    if (test->kind == TEST_COMPARE && ir_is_constant(test->right))
        return compare(test->left->immediate, test->condition, test->right->immediate) != test->is_negated;
    return -1;
}
