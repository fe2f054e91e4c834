/* Code that makes a Regexp in a loop, as /#{name}/ does, mostly makes the same few. A new one that is spelt like a
 * recent one shares its parse and its programs, so that those become machine code as a literal's do. */
#include "vm/core/regexp/internal.h"

enum {
    /* With these two, the programs that only this table keeps alive stay within a few megabytes. */
    RECENT_COUNT = 256,
    LONGEST_SOURCE = 2048,
};

/* The encoding and options that each was asked for with, which may differ from those that it has. */
static struct request {
    int encoding;
    int options;
} requests[RECENT_COUNT];

static struct vector *recent;

static size_t slot_for(value source, int options)
{
    return (string_hash(source) + options) % RECENT_COUNT;
}

static const struct regexp *find_model(value source, int options)
{
    if (!recent || string_length(source) > LONGEST_SOURCE)
        return NULL;
    size_t slot = slot_for(source, options);
    const struct regexp *model = (struct regexp *)recent->slots[slot];
    bool is_same = model && requests[slot].encoding == string_encoding(source) && requests[slot].options == options &&
                   string_length(model->source) == string_length(source) &&
                   memcmp(string_bytes(model->source), string_bytes(source), string_length(source)) == 0;
    return is_same ? model : NULL;
}

bool regexp_reuse_recent(struct regexp *regexp, value source, int options)
{
    const struct regexp *model = find_model(source, options);
    if (!model)
        return false;
    gc_barrier(regexp);
    regexp->model = (value)model;
    regexp->source = model->source;
    regexp->names = model->names;
    memcpy(regexp->programs, model->programs, sizeof regexp->programs);
    regexp->group_count = model->group_count;
    regexp->options = model->options;
    regexp->encoding = model->encoding;
    regexp->is_ascii = model->is_ascii;
    regexp->is_linear = model->is_linear;
    return true;
}

void regexp_note_recent(struct regexp *regexp, value source, int options)
{
    /* An instance of a subclass may hold much else. */
    if (string_length(source) > LONGEST_SOURCE || class_of((value)regexp) != class_regexp)
        return;
    if (!recent) {
        gc_add_root(&recent);
        recent = vector_new(RECENT_COUNT);
    }
    size_t slot = slot_for(source, options);
    requests[slot] = (struct request){string_encoding(source), options};
    STORE(recent, recent->slots[slot], (value)regexp);
}
