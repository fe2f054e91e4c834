/* RubyGems takes longer to load than most programs take to start, so it waits until something needs it. */
#include "vm/core/load/load.h"

static bool enabled;

static value rubygems_feature(void)
{
    return object_freeze(string_from_text("rubygems"));
}

bool gems_activate_for(value name)
{
    /* Once RubyGems is loaded its own `require` does this, and while it loads it tries optional files. */
    if (!enabled || load_path_is_explicit(name) || feature_is_provided(rubygems_feature()))
        return false;
    feature_require(rubygems_feature());
    return is_truthy(CALL(constant_get(class_object, SYM("Gem"), CONSTANT_OWN), "try_activate", name));
}

void gems_prepare_for(value name)
{
    const char *text = string_to_text(name);
    if (enabled && strncmp(text, "rubygems/", strlen("rubygems/")) == 0 && !feature_is_provided(rubygems_feature()))
        feature_require(rubygems_feature());
}

static value kernel_gem(value self, int argc, const value *argv)
{
    feature_require(rubygems_feature());
    if (method_find(module_of(module_kernel), SYM("gem"))->builtin)
        error_raise(error_load, "RubyGems did not define Kernel#gem");
    return call_method(self, SYM("gem"), forwarded_arguments(argc, argv));
}

void gems_enable(void)
{
    enabled = true;
    constant_set_autoload(class_object, SYM("Gem"), rubygems_feature());
    define_methods(module_kernel, (const struct builtin[]){{"gem", kernel_gem, 0, ANY_COUNT, BUILTIN_PRIVATE}, {0}});
    /* As with any aliased method, RubyGems can then replace it without a warning. */
    method_alias(module_kernel, SYM("replaceable_gem"), SYM("gem"));
    method_remove(module_kernel, SYM("replaceable_gem"));
}
