/* The source around syntax errors, laid out as CRuby lays it out: error pages and test libraries read it. */
#ifndef PRONG_VM_COMPILE_EXCERPT_H
#define PRONG_VM_COMPILE_EXCERPT_H

#include "vm/compile/compiler.h"

/* Appends a newline and the excerpt for a list of errors, whose messages may be NULL. Where a faulty line is not
 * UTF-8, appends nothing and returns false. */
bool excerpt_append(const struct compiler *compiler, value text, const pm_diagnostic_t *errors);

#endif
