/* RubyGems takes longer to load than most programs take to start, so it waits until something needs it. */
#include "vm/core/load/load.h"

static value rubygems_feature(void)
{
    return object_freeze(string_from_text("rubygems"));
}

static value kernel_gem(value self, int argc, const value *argv);

/* Also true when gems are disabled. */
static bool rubygems_has_taken_over(void)
{
    const struct method *gem = method_find(module_of(module_kernel), SYM("gem"));
    return !gem || gem->kind != METHOD_NATIVE || gem->body.function != kernel_gem;
}

/* Not once RubyGems has taken over, nor while this thread is loading it, nor if $LOAD_PATH has lost it. */
static bool can_load_rubygems(void)
{
    return !rubygems_has_taken_over() && !feature_is_provided(rubygems_feature()) &&
           !is_nil(load_path_find(string_from_text("rubygems.rb")));
}

bool gems_activate_for(value name)
{
    if (load_path_is_explicit(name) || !can_load_rubygems())
        return false;
    feature_require(rubygems_feature());
    return is_truthy(CALL(constant_get(class_object, SYM("Gem"), CONSTANT_OWN), "try_activate", name));
}

void gems_prepare_for(value name)
{
    if (strncmp(string_to_text(name), "rubygems/", strlen("rubygems/")) == 0 && can_load_rubygems())
        feature_require(rubygems_feature());
}

static value kernel_gem(value self, int argc, const value *argv)
{
    feature_require(rubygems_feature());
    if (!rubygems_has_taken_over())
        error_raise(error_load, "RubyGems did not define Kernel#gem");
    return call_method(self, SYM("gem"), forwarded_arguments(argc, argv));
}

void gems_enable(void)
{
    constant_set_autoload(class_object, SYM("Gem"), rubygems_feature());
    /* CRuby loads these at start, so gems use them, or ask whether they are defined, without requiring them. */
    constant_set_autoload(class_object, SYM("ErrorHighlight"), object_freeze(string_from_text("error_highlight")));
    constant_set_autoload(class_object, SYM("DidYouMean"), object_freeze(string_from_text("did_you_mean")));
    define_methods(module_kernel, (const struct builtin[]){{"gem", kernel_gem, 0, ANY_COUNT, BUILTIN_PRIVATE}, {0}});
    /* As with any aliased method, RubyGems can then replace it without a warning. */
    method_alias(module_kernel, SYM("gem"), SYM("gem"));
}
