/* Warnings, which go through Warning.warn. */
#ifndef PRONG_VM_INTERP_WARNING_H
#define PRONG_VM_INTERP_WARNING_H

#include "vm/data/value.h"

/* $VERBOSE, $DEBUG, Warning[:deprecated], and Warning.warn with a category symbol or nil. */
extern value warning_verbose;
extern value warning_debug;
extern bool warning_deprecated_enabled;
void warning_emit(value message, value category);

#endif
