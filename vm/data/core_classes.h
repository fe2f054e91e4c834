/* The classes that exist, empty, before any builtin is defined, so that the order of initialisation does not matter. */
#ifndef PRONG_VM_DATA_CORE_CLASSES_H
#define PRONG_VM_DATA_CORE_CLASSES_H

#include "vm/data/value.h"

#define CORE_MODULES(X) \
    X(module_kernel, "Kernel") \
    X(module_comparable, "Comparable") \
    X(module_enumerable, "Enumerable") \
    X(module_errno, "Errno") \
    X(module_process, "Process") \
    X(module_warning, "Warning")

/* Variable, name, superclass. */
#define CORE_CLASSES(X) \
    X(class_nil, "NilClass", class_object) \
    X(class_true, "TrueClass", class_object) \
    X(class_false, "FalseClass", class_object) \
    X(class_numeric, "Numeric", class_object) \
    X(class_integer, "Integer", class_numeric) \
    X(class_float, "Float", class_numeric) \
    X(class_rational, "Rational", class_numeric) \
    X(class_complex, "Complex", class_numeric) \
    X(class_string, "String", class_object) \
    X(class_symbol, "Symbol", class_object) \
    X(class_encoding, "Encoding", class_object) \
    X(class_regexp, "Regexp", class_object) \
    X(class_match_data, "MatchData", class_object) \
    X(class_array, "Array", class_object) \
    X(class_hash, "Hash", class_object) \
    X(class_range, "Range", class_object) \
    X(class_struct, "Struct", class_object) \
    X(class_data, "Data", class_object) \
    X(class_enumerator, "Enumerator", class_object) \
    X(class_proc, "Proc", class_object) \
    X(class_binding, "Binding", class_object) \
    X(class_refinement, "Refinement", class_module) \
    X(class_time, "Time", class_object) \
    X(class_io, "IO", class_object) \
    X(class_file, "File", class_io) \
    X(class_thread, "Thread", class_object) \
    X(class_fiber, "Fiber", class_object) \
    X(class_exception, "Exception", class_object) \
    X(error_no_memory, "NoMemoryError", class_exception) \
    X(error_script, "ScriptError", class_exception) \
    X(error_load, "LoadError", error_script) \
    X(error_not_implemented, "NotImplementedError", error_script) \
    X(error_syntax, "SyntaxError", error_script) \
    X(error_security, "SecurityError", class_exception) \
    X(error_signal, "SignalException", class_exception) \
    X(error_interrupt, "Interrupt", error_signal) \
    X(error_system_exit, "SystemExit", class_exception) \
    X(error_system_stack, "SystemStackError", class_exception) \
    X(error_standard, "StandardError", class_exception) \
    X(error_argument, "ArgumentError", error_standard) \
    X(error_uncaught_throw, "UncaughtThrowError", error_argument) \
    X(error_encoding, "EncodingError", error_standard) \
    X(error_fiber, "FiberError", error_standard) \
    X(error_io, "IOError", error_standard) \
    X(error_end_of_file, "EOFError", error_io) \
    X(error_index, "IndexError", error_standard) \
    X(error_key, "KeyError", error_index) \
    X(error_stop_iteration, "StopIteration", error_index) \
    X(error_local_jump, "LocalJumpError", error_standard) \
    X(error_name, "NameError", error_standard) \
    X(error_no_method, "NoMethodError", error_name) \
    X(error_range, "RangeError", error_standard) \
    X(error_float_domain, "FloatDomainError", error_range) \
    X(error_regexp, "RegexpError", error_standard) \
    X(error_runtime, "RuntimeError", error_standard) \
    X(error_frozen, "FrozenError", error_runtime) \
    X(error_system_call, "SystemCallError", error_standard) \
    X(error_thread, "ThreadError", error_standard) \
    X(error_type, "TypeError", error_standard) \
    X(error_zero_division, "ZeroDivisionError", error_standard) \
    X(error_no_matching_pattern, "NoMatchingPatternError", error_standard) \
    X(error_no_matching_pattern_key, "NoMatchingPatternKeyError", error_no_matching_pattern)

#define DECLARE_CORE_MODULE(variable, ...) extern value variable;
CORE_MODULES(DECLARE_CORE_MODULE)
CORE_CLASSES(DECLARE_CORE_MODULE)
#undef DECLARE_CORE_MODULE

extern value class_basic_object, class_object, class_module, class_class;
extern value error_fatal;
/* The top level's self. */
extern value main_object;

void core_classes_initialize(void);
/* Until the boot is finished no hook is called, and every method that is defined counts as builtin. */
void core_finish_boot(void);
bool core_is_booted(void);

#endif
