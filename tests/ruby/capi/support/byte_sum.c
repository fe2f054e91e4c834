/* An extension that adds an algorithm to digest, as ruby/digest.h has it: the sum of the bytes. */
#include "abi.h"

VALUE rb_path2class(const char *path);
VALUE rb_iv_set(VALUE object, const char *name, VALUE content);
void *rb_ext_resolve_symbol(const char *feature, const char *symbol);

static int start(unsigned char *sum)
{
    *sum = 0;
    return 1;
}

static void update(unsigned char *sum, const unsigned char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        *sum += bytes[i];
}

static int finish(const unsigned char *sum, unsigned char *digest)
{
    *digest = *sum;
    return 1;
}

static const struct {
    int api_version;
    size_t digest_length, block_length, state_size;
    void *start, *update, *finish;
} metadata = {3, 1, 8, 1, start, update, finish};

void Init_byte_sum(void)
{
    VALUE (*wrap)(const void *) = rb_ext_resolve_symbol("digest.so", "rb_digest_wrap_metadata");
    VALUE klass = rb_define_class_under(rb_path2class("Digest"), "ByteSum", rb_path2class("Digest::Base"));
    rb_iv_set(klass, "metadata", wrap(&metadata));
}
