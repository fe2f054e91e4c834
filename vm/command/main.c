/* prong-ruby: the runtime alone, with the common flags of `ruby`. */
#include <unistd.h>

#include "settings/settings.h"
#include "vm/base/library_path.h"
#include "vm/command/options.h"
#include "vm/compile/compile.h"
#include "vm/core/io/io.h"
#include "vm/core/kernel/kernel.h"
#include "vm/core/load/load.h"
#include "vm/core/process/process.h"
#include "vm/core/runtime.h"
#include "vm/vm.h"

struct script {
    value name;
    value text;
    value real_path; /* nil for -e and standard input. */
};

static value external_string(const char *text)
{
    return string_new(text, (long)strlen(text), encoding_default_external());
}

static value top_constant(const char *name)
{
    return constant_get(class_object, symbol_intern(name), CONSTANT_OWN);
}

static void print_line(value line)
{
    io_puts(global_get(SYM("$stdout")), 1, &line);
}

static void apply_load_path(const struct options *options)
{
    value directories = array_new(0);
    for (size_t i = 0; i < options->directories.count; i++)
        load_path_split(directories, options->directories.items[i]);
    while (array_length(directories) > 0)
        array_unshift(load_path_array(), load_path_expand(array_pop(directories)));
}

static void apply_warnings(const struct options *options)
{
    if (options->warning_level >= 0)
        warning_switches()->verbose = options->warning_level == 0 ? VALUE_NIL : boolean(options->warning_level == 2);
    warning_switches()->enabled[WARNING_DEPRECATED] = options->warning_level == 2;
    warning_switches()->debug = boolean(options->debug);
    report_set_backtrace_limit(options->backtrace_limit);
    for (size_t i = 0; i < options->categories.count; i++) {
        const char *name = options->categories.items[i];
        bool enabled = strncmp(name, "no-", strlen("no-")) != 0;
        value category = symbol_intern(enabled ? name : name + strlen("no-"));
        if (array_includes(CALL(module_warning, "categories"), category))
            CALL(module_warning, "[]=", category, boolean(enabled));
        else
            warn_always("unknown warning category: '%V'", category);
    }
}

static void apply_encodings(const char *encodings)
{
    size_t length = strcspn(encodings, ":");
    if (length > 0)
        CALL(class_encoding, "default_external=", string_new(encodings, (long)length, ENCODING_UTF_8));
    if (encodings[length] && encodings[length + 1])
        CALL(class_encoding, "default_internal=", string_from_text(encodings + length + 1));
}

static void apply_line_loop(unsigned line_loop)
{
    static value printing, splitting, chomping;
    printing = boolean(line_loop & LINE_LOOP_PRINT);
    splitting = boolean(line_loop & LINE_LOOP_SPLIT);
    chomping = boolean(line_loop & LINE_LOOP_CHOMP);
    global_define_stored("$-p", &printing, NULL);
    global_define_stored("$-a", &splitting, NULL);
    global_define_stored("$-l", &chomping, NULL);
    if (line_loop & LINE_LOOP_CHOMP)
        global_set(SYM("$\\"), global_get(SYM("$/")));
    if (line_loop & LINE_LOOP_READ)
        line_loop_define_functions();
}

static value search_for_script(value name)
{
    value directories = load_path_split(load_path_split(array_new(0), getenv("RUBYPATH")), getenv("PATH"));
    /* Prong's own `bundle` and `gem`, for a machine with no other Ruby. */
    array_push(directories, load_path_expand(message_format("%s/../exe", library_path_specifications())));
    for (long i = 0; string_bytes(name)[0] != '/' && i < array_length(directories); i++) {
        value path = message_format("%V/%V", array_at(directories, i), name);
        if (!is_nil(load_path_find(load_path_expand(path))))
            return path;
    }
    return name;
}

/* Names the script, and leaves only its arguments in the options. */
static value take_script_name(struct options *options)
{
    if (options->lines.count > 0)
        return external_string("-e");
    if (!*options->rest)
        return external_string("-");
    value name = external_string(*options->rest++);
    return options->search_path && string_length(name) > 0 ? search_for_script(name) : name;
}

static struct script read_script(const struct options *options, value name)
{
    struct script script = {string_frozen(name), string_from_text(""), VALUE_NIL};
    if (options->lines.count > 0) {
        for (size_t i = 0; i < options->lines.count; i++) {
            string_append_text(script.text, options->lines.items[i]);
            string_append_text(script.text, "\n");
        }
    } else if (strcmp(string_to_text(name), "-") == 0) {
        script.text = source_read_descriptor(STDIN_FILENO, name);
    } else {
        script.text = source_read(name);
        script.real_path = load_path_real(name);
    }
    return script;
}

static void define_data(const struct script *script, long offset)
{
    value data;
    if (is_nil(script->real_path)) {
        feature_require(string_from_text("stringio"));
        data = CALL(top_constant("StringIO"), "new", script->text);
    } else {
        data = CALL(class_file, "new", script->name);
    }
    CALL(data, "seek", fixnum(offset));
    constant_define(class_object, "DATA", data);
}

static void run_script(const struct options *options, const struct script *script)
{
    value binding = top_constant("TOPLEVEL_BINDING");
    size_t data_offset = 0;
    struct compile_request request = {
        .source = string_bytes(script->text),
        .length = string_length(script->text),
        .encoding = ENCODING_UTF_8,
        .path = script->name,
        .real_path = script->real_path,
        .line = 1,
        .label = "<main>",
        .outer = *binding_environment(binding),
        .main_script = true,
        .line_loop = options->line_loop,
        .data_offset = &data_offset,
    };
    struct code *code = compile_source(&request);
    if (options->check_syntax) {
        print_line(string_from_text("Syntax OK"));
        return;
    }
    if (data_offset > 0 && options->lines.count == 0)
        define_data(script, (long)data_offset);
    eval_code_in_environment(code, binding_environment(binding));
}

static value run(void *data)
{
    struct options *options = data;
    program_set_name(string_from_text("prong-ruby"));
    if (options->print_version || options->version_only)
        print_line(top_constant("RUBY_DESCRIPTION"));
    if (options->version_only || (options->needs_script && options->lines.count == 0 && !*options->rest))
        return VALUE_NIL;
    if (options->encodings)
        apply_encodings(options->encodings);
    if (options->disable_did_you_mean && !options->disable_gems)
        CALL(class_object, "remove_const", SYM("DidYouMean"));
    apply_line_loop(options->line_loop);
    apply_warnings(options);
    apply_load_path(options);
    compile_set_frozen_string_literal(options->frozen_string_literal);

    struct script script = read_script(options, take_script_name(options));
    program_set_name(script.name);
    for (char **argument = options->rest; *argument; argument++)
        array_push(top_constant("ARGV"), external_string(*argument));
    for (size_t i = 0; i < options->libraries.count; i++)
        CALL(main_object, "require", external_string(options->libraries.items[i]));
    run_script(options, &script);
    return VALUE_NIL;
}

int main(int argc, char **argv)
{
    static struct options options;
    vm_prepare_process(argc, argv);
    options_parse(&options, argv + (argc > 0));
    struct settings_runtime runtime;
    struct problem problem;
    if (!settings_load_runtime(&runtime, &problem)) {
        fprintf(stderr, "prong-ruby: %s\n", problem.text);
        return EXIT_FAILURE;
    }
    vm_boot(&(struct vm_settings){.gc_pause_target_ns = runtime.gc_pause_target,
                                  .gvl_quantum_ns = runtime.gvl_quantum,
                                  .gvl_tick_ns = runtime.gvl_tick,
                                  .gvl_is_fifo = strcmp(runtime.gvl_policy, "fifo") == 0,
                                  .disable_jit = !runtime.jit,
                                  .writes_perf_map = runtime.jit_perf_map,
                                  .disable_gems = options.disable_gems});
    signal_install_defaults();
    value thrown;
    error_protect(run, &options, &thrown);
    return vm_finish(thrown);
}
