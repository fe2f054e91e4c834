/* The kinds of key that st_table knows, and hash codes for extensions to combine. */
#include "vm/capi/internal.h"
#include "vm/capi/table.h"

int rb_st_locale_insensitive_strcasecmp(const char *left, const char *right);

CAPI size_t rb_st_hash(const void *bytes, size_t length, size_t code)
{
    return keyed_hash_combine(code, keyed_hash_bytes(bytes, length));
}

CAPI size_t rb_st_hash_start(size_t code)
{
    return code;
}

CAPI size_t rb_st_hash_uint(size_t code, size_t word)
{
    return keyed_hash_combine(code, word);
}

CAPI size_t rb_st_hash_uint32(size_t code, uint32_t word)
{
    return keyed_hash_combine(code, word);
}

CAPI size_t rb_st_hash_end(size_t code)
{
    return keyed_hash_word(code);
}

CAPI int rb_st_numcmp(uintptr_t left, uintptr_t right)
{
    return left != right;
}

CAPI size_t rb_st_numhash(uintptr_t key)
{
    return key ^ key >> 32;
}

static unsigned char folded(char character)
{
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

static int compare_texts(uintptr_t left, uintptr_t right)
{
    return strcmp((const char *)left, (const char *)right);
}

static size_t hash_text(uintptr_t key)
{
    return keyed_hash_bytes((const char *)key, strlen((const char *)key));
}

static int compare_folded(uintptr_t left, uintptr_t right)
{
    return rb_st_locale_insensitive_strcasecmp((const char *)left, (const char *)right);
}

static size_t hash_folded(uintptr_t key)
{
    size_t code = 0;
    for (const char *cursor = (const char *)key; *cursor; cursor++)
        code = keyed_hash_combine(code, folded(*cursor));
    return code;
}

CAPI struct table *rb_st_init_numtable_with_size(size_t size)
{
    static const struct table_type type = {rb_st_numcmp, rb_st_numhash};
    return rb_st_init_table_with_size(&type, size);
}

CAPI struct table *rb_st_init_numtable(void)
{
    return rb_st_init_numtable_with_size(0);
}

CAPI struct table *rb_st_init_strtable_with_size(size_t size)
{
    static const struct table_type type = {compare_texts, hash_text};
    return rb_st_init_table_with_size(&type, size);
}

CAPI struct table *rb_st_init_strtable(void)
{
    return rb_st_init_strtable_with_size(0);
}

CAPI struct table *rb_st_init_strcasetable_with_size(size_t size)
{
    static const struct table_type type = {compare_folded, hash_folded};
    return rb_st_init_table_with_size(&type, size);
}

CAPI struct table *rb_st_init_strcasetable(void)
{
    return rb_st_init_strcasetable_with_size(0);
}
