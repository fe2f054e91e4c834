/* What Kernel and Module need to know of their caller, beyond frame.h. */
#ifndef PRONG_VM_INTERP_REFLECTION_H
#define PRONG_VM_INTERP_REFLECTION_H

#include "vm/interp/error.h"
#include "vm/interp/frame.h"

/* Where a `def` would define. */
value environment_definee(struct environment *environment);
/* As method_find, but with the scope's refinements. `scope` may be NULL. */
struct method *method_find_in_scope(const struct scope *scope, struct module *klass, value name);
/* The method that a call site in that scope runs. */
struct method *method_find_for_site(const struct scope *scope, struct module *klass, const struct site *site);
/* The bytecode body, under its own nesting but with `refinements` in effect as well. */
struct code *refinement_bind_code(struct code *code, value refinements);
/* As backtrace_capture, but only the first `count` entries are sure to be there, however deep the stack is. */
value backtrace_capture_innermost(long count);
/* As backtrace_location_at, without the cost of the labels, which are left out. */
struct backtrace_location backtrace_place_at(value captured, long index);

#endif
