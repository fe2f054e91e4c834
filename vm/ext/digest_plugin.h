/* ruby/digest.h, by which an extension adds an algorithm to digest. It makes a subclass of Digest::Base, and gives it a
 * hidden `metadata` that wraps this struct. */
#ifndef PRONG_VM_EXT_DIGEST_PLUGIN_H
#define PRONG_VM_EXT_DIGEST_PLUGIN_H

#include "vm/data/value.h"

struct digest_plugin {
    int api_version;
    size_t digest_length;
    size_t block_length;
    size_t state_size;
    int (*start)(void *state); /* 1 for success. */
    void (*update)(void *state, const char *bytes, size_t length);
    int (*finish)(void *state, char *digest);
};

/* rb_digest_wrap_metadata, which extensions look for in digest.so. */
value digest_plugin_wrap(const struct digest_plugin *plugin);
/* Of the class or a superclass; or NULL. */
const struct digest_plugin *digest_plugin_of(value klass);

#endif
