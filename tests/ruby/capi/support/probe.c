/* An extension that calls any function of the C API by name, so that most tests of the API are written in Ruby.
 * extension.rb explains the signatures. */
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#include "abi.h"

ID rb_sym2id(VALUE symbol);
VALUE rb_id2sym(ID id);
VALUE rb_str_new_cstr(const char *text);
VALUE rb_float_new(double number);
double rb_num2dbl(VALUE number);
VALUE rb_ll2inum(long long number);
unsigned long long rb_num2ull(VALUE number);

enum {
    MOST_WORDS = 12,
    MOST_CALLBACKS = 2
};

/* Those of the innermost call, which is on the stack with them. */
static struct callback {
    VALUE proc;
    bool gives_integer;
} * callbacks;

static VALUE call_back(int index, const VALUE *arguments)
{
    struct callback *own = callbacks;
    int count = (int)FIX2LONG(rb_funcallv(own[index].proc, rb_intern("arity"), 0, NULL));
    VALUE result = rb_funcallv(own[index].proc, rb_intern("call"), count, arguments);
    callbacks = own;
    return own[index].gives_integer ? (VALUE)FIX2LONG(result) : result;
}

static VALUE first_callback(VALUE first, VALUE second, VALUE third)
{
    return call_back(0, (VALUE[]){first, second, third});
}

static VALUE second_callback(VALUE first, VALUE second, VALUE third)
{
    return call_back(1, (VALUE[]){first, second, third});
}

static uintptr_t to_word(char kind, VALUE argument)
{
    switch (kind) {
    case 'l':
        return argument & 1 ? (uintptr_t)FIX2LONG(argument) : rb_num2ull(argument);
    case 's':
        return argument == ABI_NIL ? 0 : (uintptr_t)RSTRING_PTR(argument);
    case 'a':
        return (uintptr_t)abi_array_items(argument);
    case 'i':
        return rb_sym2id(argument);
    default:
        return argument;
    }
}

static VALUE from_word(char kind, uintptr_t word)
{
    switch (kind) {
    case 'v':
        return word;
    case 'l':
        return FIX2LONG(INT2FIX(word)) == (long)word ? INT2FIX(word) : rb_ll2inum((long)word);
    case 'n':
        return INT2FIX((int)word);
    case 'b':
        return (uint8_t)word ? ABI_TRUE : ABI_FALSE;
    case 's':
        return word ? rb_str_new_cstr((const char *)word) : ABI_NIL;
    case 'i':
        return word ? rb_id2sym(word) : ABI_NIL;
    default:
        return ABI_NIL;
    }
}

#define WORDS(w) (w)[0], (w)[1], (w)[2], (w)[3], (w)[4], (w)[5], (w)[6], (w)[7], (w)[8], (w)[9], (w)[10], (w)[11]

/* Words and doubles travel in different registers, and a function ignores those that it does not take. */
static VALUE call(int argc, VALUE *argv, VALUE self)
{
    const char *signature = RSTRING_PTR(argv[1]);
    void *function = dlsym(RTLD_DEFAULT, RSTRING_PTR(argv[0]));
    uintptr_t words[MOST_WORDS] = {0};
    struct callback own[MOST_CALLBACKS];
    double number = 0;
    int word_count = 0;
    int callback_count = 0;
    for (int i = 2; i < argc; i++) {
        char kind = signature[i];
        if (kind == 'd') {
            number = rb_num2dbl(argv[i]);
        } else if (kind == 'f' || kind == 'F') {
            words[word_count++] = (uintptr_t)(callback_count ? second_callback : first_callback);
            own[callback_count++] = (struct callback){argv[i], kind == 'F'};
        } else {
            words[word_count++] = to_word(kind, argv[i]);
        }
    }
    struct callback *outer = callbacks;
    callbacks = own;
    VALUE result = signature[0] == 'd' ? rb_float_new(((double (*)())function)(WORDS(words), number))
                                       : from_word(signature[0], ((uintptr_t(*)())function)(WORDS(words), number));
    callbacks = outer;
    return result;
}

static VALUE address_of(VALUE self, VALUE name)
{
    return INT2FIX(dlsym(RTLD_DEFAULT, RSTRING_PTR(name)));
}

static VALUE read_word(VALUE self, VALUE kind, VALUE address)
{
    uintptr_t word;
    memcpy(&word, (const void *)FIX2LONG(address), sizeof word);
    return from_word(*RSTRING_PTR(kind), word);
}

static VALUE word_of(VALUE self, VALUE kind, VALUE object)
{
    return from_word('l', to_word(*RSTRING_PTR(kind), object));
}

void Init_probe(void)
{
    VALUE probe = rb_define_module("Probe");
    rb_define_module_function(probe, "call", call, -1);
    rb_define_module_function(probe, "address_of", address_of, 1);
    rb_define_module_function(probe, "read", read_word, 2);
    rb_define_module_function(probe, "word_of", word_of, 2);
}
