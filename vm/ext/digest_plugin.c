/* Finding the algorithms that extensions add to digest. */
#include "vm/ext/digest_plugin.h"

#include "vm/core/runtime.h"
#include "vm/data/foreign.h"

enum {
    API_VERSION = 3
};

static const struct foreign_type metadata_type = {.name = "digest/metadata", .flags = FOREIGN_HAS_BARRIER};

value digest_plugin_wrap(const struct digest_plugin *plugin)
{
    return object_freeze(foreign_new_typed(0, (void *)plugin, &metadata_type));
}

/* An extension that was written for an older digest wraps the struct by itself, as untyped data. */
static const struct digest_plugin *unwrap(value klass, value metadata)
{
    const struct digest_plugin *plugin = NULL;
    if (has_type(metadata, TYPE_UNTYPED_DATA))
        plugin = ((struct untyped_data *)metadata)->data;
    else if (has_type(metadata, TYPE_TYPED_DATA) && ((struct typed_data *)metadata)->type == &metadata_type)
        plugin = ((struct typed_data *)metadata)->data;
    if (!plugin)
        error_raise(error_type, "%V::metadata is not initialized properly", klass);
    if (plugin->api_version != API_VERSION)
        error_raise(error_runtime, "Incompatible digest API version (%V): %d; %d required", klass, plugin->api_version,
                    API_VERSION);
    return plugin;
}

const struct digest_plugin *digest_plugin_of(value klass)
{
    for (; klass; klass = (value)module_of(klass)->superclass) {
        value metadata = field_find(klass, SYM("metadata"));
        if (!is_undefined(metadata))
            return unwrap(klass, metadata);
    }
    return NULL;
}
