/* Loading what a constant waits for: a feature, or one of the files of vm/lib/core that are linked in. */
#include "vm/core/load/load.h"
#include "vm/core/runtime.h"
#include "vm/data/lookup.h"

bool autoload_is_pending(const struct constant *constant)
{
    if (!is_nil(constant->loader))
        return constant->loader != thread_current();
    return is_fixnum(constant->autoload) || !feature_is_provided(constant->autoload);
}

struct autoload {
    struct module *module;
    value name;
    value feature;
    bool succeeded;
};

static value require_feature(void *data)
{
    struct autoload *autoload = data;
    if (is_fixnum(autoload->feature))
        embedded_file_load(fixnum_value(autoload->feature));
    else
        CALL(main_object, "require", autoload->feature);
    autoload->succeeded = true;
    return VALUE_NIL;
}

static value end_autoload(void *data)
{
    const struct autoload *autoload = data;
    struct constant *constant = (struct constant *)symbol_table_get(&autoload->module->constants, autoload->name);
    if (!constant || constant->loader != thread_current())
        return VALUE_NIL;
    constant->loader = VALUE_NIL;
    if (!autoload->succeeded)
        constant->content = VALUE_UNDEFINED;
    else if (is_undefined(constant->content))
        constant_remove_entry(autoload->module, autoload->name);
    else
        constant->autoload = VALUE_NIL;
    return VALUE_NIL;
}

void autoload_run(struct module *module, value name, struct constant *constant)
{
    /* A thread that finds another one loading requires the feature too, and so waits until the class is whole. */
    if (constant->loader != thread_current() && (!is_nil(constant->loader) || constant_is_available(constant))) {
        struct autoload autoload = {module, name, constant->autoload, false};
        if (is_nil(constant->loader))
            STORE(module, constant->loader, thread_current());
        error_ensure(require_feature, end_autoload, &autoload);
    }
}
