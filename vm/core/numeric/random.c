/* Random: seeds and state. random_sampling.c turns its words into numbers. */
#include "vm/core/numeric/random.h"

#include <errno.h>
#include <sys/random.h>

#include "vm/core/numeric/numeric.h"

struct random {
    struct native native;
    value seed; /* false until it is first needed. */
    struct twister twister;
};

static value class_random;
static value default_generator;

static void trace(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct random *)native)->seed);
}

static const struct native_type random_type = {.name = "Random", .trace = trace};

static value allocate(value klass)
{
    return (value)native_new(klass, &random_type, sizeof(struct random));
}

static void fill_from_system(char *bytes, long length)
{
    while (length > 0) {
        long count = getrandom(bytes, length, 0);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            error_raise_errno(errno, "getrandom");
        bytes += count;
        length -= count;
    }
}

static value random_new_seed(value self, int argc, const value *argv)
{
    uint32_t words[4];
    fill_from_system((char *)words, sizeof words);
    return integer_from_words(words, COUNT_OF(words), false);
}

static void set_seed(struct random *random, value seed)
{
    long length = seed == fixnum(0) ? 1 : (integer_magnitude_bits(seed) + 31) / 32;
    uint32_t *key = scratch_bytes(length * sizeof *key);
    for (long index = 0; index < length; index++)
        key[index] = integer_word(seed, index);
    if (length == 1)
        twister_seed_with_word(&random->twister, key[0]);
    else /* CRuby leaves out a top word of 1. */
        twister_seed_with_key(&random->twister, key, key[length - 1] == 1 ? length - 1 : length);
    STORE(random, random->seed, seed);
}

static struct random *random_of(value generator)
{
    if (!is_native(generator, &random_type)) {
        if (!default_generator)
            default_generator = allocate(class_random);
        generator = default_generator;
    }
    struct random *random = (struct random *)generator;
    if (UNLIKELY(!random->seed))
        set_seed(random, random_new_seed(VALUE_NIL, 0, NULL));
    return random;
}

struct twister *random_twister(value generator)
{
    if (is_nil(generator) || is_native(generator, &random_type) ||
        (is_class(generator) && module_inherits(generator, class_random)))
        return &random_of(generator)->twister;
    return NULL;
}

void random_reseed_default(void)
{
    default_generator = VALUE_FALSE;
}

static value random_initialize_method(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    set_seed(native_get(self, &random_type), argc > 0 ? convert_to_integer(argv[0]) : random_new_seed(self, 0, NULL));
    return self;
}

static value random_initialize_copy(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    struct random *random = native_get(self, &random_type);
    struct random *source = random_of((value)native_get(argv[0], &random_type));
    random->twister = source->twister;
    STORE(random, random->seed, source->seed);
    return self;
}

static value random_seed(value self, int argc, const value *argv)
{
    return random_of(self)->seed;
}

static value random_srand(value self, int argc, const value *argv)
{
    value seed = argc > 0 ? convert_to_integer(argv[0]) : random_new_seed(self, 0, NULL);
    struct random *random = random_of(VALUE_NIL);
    value previous = random->seed;
    set_seed(random, seed);
    return previous;
}

static value new_byte_string(value length)
{
    long count = convert_to_long(length);
    if (count < 0)
        error_raise(error_argument, "negative string size (or size too big)");
    return string_new(NULL, count, ENCODING_BINARY);
}

static value random_bytes(value self, int argc, const value *argv)
{
    value string = new_byte_string(argv[0]);
    struct twister *twister = &random_of(self)->twister;
    uint32_t word = 0;
    for (long index = 0; index < string_length(string); index++) {
        word = index % 4 == 0 ? twister_next(twister) : word >> 8;
        string_bytes(string)[index] = (char)word;
    }
    return string;
}

static value random_urandom(value self, int argc, const value *argv)
{
    value string = new_byte_string(argv[0]);
    fill_from_system(string_bytes(string), string_length(string));
    return string;
}

static value random_equal(value self, int argc, const value *argv)
{
    if (class_of(self) != class_of(argv[0]))
        return VALUE_FALSE;
    struct random *left = random_of(self);
    struct random *right = random_of(argv[0]);
    return boolean(memcmp(&left->twister, &right->twister, sizeof left->twister) == 0 &&
                   integer_compare(left->seed, right->seed) == 0);
}

static value random_state(value self, int argc, const value *argv)
{
    return integer_from_words(random_of(self)->twister.state, TWISTER_WORDS, false);
}

static value random_left(value self, int argc, const value *argv)
{
    return fixnum(random_of(self)->twister.unread + 1);
}

static value random_marshal_dump(value self, int argc, const value *argv)
{
    return ARRAY(random_state(self, 0, NULL), random_left(self, 0, NULL), random_seed(self, 0, NULL));
}

static value random_marshal_load(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    struct random *random = native_get(self, &random_type);
    value dump = convert_to_array(argv[0]);
    if (array_length(dump) != 3)
        error_raise(error_argument, "wrong dump data");
    value state = convert_to_integer(array_at(dump, 0));
    long left = convert_to_long(array_at(dump, 1));
    if (left < 1 || left > TWISTER_WORDS)
        error_raise(error_argument, "wrong value");
    STORE(random, random->seed, convert_to_integer(array_at(dump, 2)));
    for (long index = 0; index < TWISTER_WORDS; index++)
        random->twister.state[index] = integer_word(state, index);
    random->twister.unread = left - 1;
    return self;
}

static const struct builtin shared_methods[] = {
    {"seed", random_seed, 0, 0, 0},
    {"bytes", random_bytes, 1, 1, 0},
    {"state", random_state, 0, 0, BUILTIN_PRIVATE},
    {"left", random_left, 0, 0, BUILTIN_PRIVATE},
    {0},
};

static const struct builtin methods[] = {
    {"initialize", random_initialize_method, 0, 1, BUILTIN_PRIVATE},
    {"initialize_copy", random_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"==", random_equal, 1, 1, 0},
    {"marshal_dump", random_marshal_dump, 0, 0, BUILTIN_PRIVATE},
    {"marshal_load", random_marshal_load, 1, 1, BUILTIN_PRIVATE},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"new_seed", random_new_seed, 0, 0, 0},
    {"srand", random_srand, 0, 1, 0},
    {"urandom", random_urandom, 1, 1, 0},
    {0},
};

static const struct builtin functions[] = {{"srand", random_srand, 0, 1, 0}, {0}};

void random_initialize(void)
{
    gc_add_root(&default_generator);
    class_random = class_define(class_object, "Random", class_object);
    class_set_allocator(class_random, allocate);
    value formatter = module_define(class_random, "Formatter");
    module_include(class_random, formatter);
    module_include(singleton_class_of(class_random), formatter);
    define_methods(class_random, shared_methods);
    define_methods(class_random, methods);
    define_singleton_methods(class_random, shared_methods);
    define_singleton_methods(class_random, singleton_methods);
    define_module_functions(module_kernel, functions);
    random_sampling_initialize(class_random, formatter);
}
