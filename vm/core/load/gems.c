/* RubyGems takes longer to load than most programs take to start, so it waits until something needs it. */
#include "vm/core/load/internal.h"
#include "vm/core/load/load.h"

/* Whether an installed gem may yet take the place of a library that ships with Prong. */
static bool may_prefer_installed;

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

/* Prong::Gems, or nil if $LOAD_PATH has lost it. */
static value installed_gems(void)
{
    if (is_nil(load_path_find(string_from_text("prong/installed_gems.rb"))))
        return VALUE_NIL;
    feature_require(string_from_text("prong/installed_gems"));
    return constant_get(constant_get(class_object, SYM("Prong"), CONSTANT_OWN), SYM("Gems"), CONSTANT_OWN);
}

bool gems_stand_in_for(value path)
{
    value gems = installed_gems();
    return !is_nil(gems) && is_truthy(CALL(gems, "stands_in_for_binary?", path));
}

/* A quick test, which lets some other files through. */
static bool may_be_shipped(value path)
{
    return strstr(string_to_text(path), "/stdlib/") || strstr(string_to_text(path), "/rack/");
}

bool gems_activate_instead_of(value name, value path)
{
    if (!may_prefer_installed || load_path_is_explicit(name) || !may_be_shipped(path))
        return false;
    /* RubyGems, and Bundler's choice of versions, must not be disturbed while they load. */
    const char *feature = string_to_text(name);
    if (strncmp(feature, "rubygems", strlen("rubygems")) == 0 || strncmp(feature, "bundler", strlen("bundler")) == 0 ||
        !(can_load_rubygems() || rubygems_has_taken_over()))
        return false;
    value gems = installed_gems();
    if (is_nil(gems))
        return false;
    value answer = CALL(gems, "activate_preferred", path);
    may_prefer_installed &= !is_nil(answer);
    return is_truthy(answer);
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

static value load_suggestions(void *unused)
{
    return constant_get(constant_get(class_object, SYM("DidYouMean"), CONSTANT_OWN), SYM("Correctable"), CONSTANT_OWN);
}

value gems_load_suggestions_for(value exception)
{
    bool is_correctable = is_kind_of(exception, error_name) || is_kind_of(exception, error_key) ||
                          is_kind_of(exception, error_load) || is_kind_of(exception, error_no_matching_pattern_key);
    if (!is_correctable || is_nil(CALL(class_object, "autoload?", SYM("DidYouMean"))))
        return VALUE_NIL;
    value thrown;
    value correctable = error_protect(load_suggestions, NULL, &thrown);
    /* The exception is to be shown even with no stack left, or no load path. */
    if (thrown && !is_kind_of(thrown, error_load) && !is_kind_of(thrown, error_system_stack))
        error_rethrow(thrown);
    return !thrown && is_kind_of(exception, correctable) ? correctable : VALUE_NIL;
}

void gems_enable(void)
{
    may_prefer_installed = true;
    constant_set_autoload(class_object, SYM("Gem"), rubygems_feature());
    /* CRuby loads these at start, so gems use them, or ask whether they are defined, without requiring them. */
    constant_set_autoload(class_object, SYM("RbConfig"), object_freeze(string_from_text("rbconfig")));
    constant_set_autoload(class_object, SYM("Monitor"), object_freeze(string_from_text("monitor")));
    constant_set_autoload(class_object, SYM("MonitorMixin"), object_freeze(string_from_text("monitor")));
    constant_set_autoload(class_object, SYM("ErrorHighlight"), object_freeze(string_from_text("error_highlight")));
    constant_set_autoload(class_object, SYM("DidYouMean"), object_freeze(string_from_text("did_you_mean")));
    define_methods(module_kernel, (const struct builtin[]){{"gem", kernel_gem, 0, ANY_COUNT, BUILTIN_PRIVATE}, {0}});
    /* As with any aliased method, RubyGems can then replace it without a warning. */
    method_alias(module_kernel, SYM("gem"), SYM("gem"));
}
