/* What is running: the RUBY_ constants, $0 and ARGV. */
#include "vm/base/language.h"
#include "vm/core/kernel/internal.h"
#include "vm/core/process/process.h"

static const struct {
    const char *name;
    const char *text;
} facts[] = {
    {"RUBY_VERSION", LANGUAGE_VERSION},           {"RUBY_ENGINE", LANGUAGE_ENGINE},
    {"RUBY_ENGINE_VERSION", LANGUAGE_VERSION},    {"RUBY_PLATFORM", LANGUAGE_PLATFORM},
    {"RUBY_RELEASE_DATE", LANGUAGE_RELEASE_DATE}, {"RUBY_REVISION", PACKAGE_VERSION},
    {"RUBY_COPYRIGHT", LANGUAGE_COPYRIGHT},       {"RUBY_DESCRIPTION", LANGUAGE_DESCRIPTION},
};

static value program_name;
static value original_name;
static value program_arguments;

void program_set_name(value name)
{
    program_name = string_frozen(name);
    original_name = program_name;
}

static value process_argv0(value self, int argc, const value *argv)
{
    return original_name;
}

static void assign_program_name(value name, value content)
{
    value title = string_frozen(convert_to_string(content));
    CALL(module_process, "setproctitle", title);
    program_name = title;
    process_set_title(program_name);
}

static void define_fact(value module, const char *name, value content)
{
    constant_define(class_object, name, content);
    constant_define(module, name + strlen("RUBY_"), content);
}

void kernel_define_program(void)
{
    value module = module_define(class_object, "Ruby");
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        define_fact(module, facts[i].name,
                    string_intern(facts[i].text, (long)strlen(facts[i].text), ENCODING_US_ASCII));
    define_fact(module, "RUBY_PATCHLEVEL", fixnum(0));

    global_define_stored("$0", &program_name, assign_program_name);
    global_alias(SYM("$PROGRAM_NAME"), SYM("$0"));
    gc_add_root(&original_name);
    program_set_name(string_from_text("prong"));
    define_singleton_methods(module_process, (const struct builtin[]){{"argv0", process_argv0, 0, 0, 0}, {0}});
    global_define_stored("$*", &program_arguments, NULL);
    program_arguments = array_new(0);
    constant_define(class_object, "ARGV", program_arguments);
}
