/* The native half of the psych gem, on libyaml. libyaml reads and writes through callbacks that call Ruby; they catch
 * whatever is raised, and it is raised again once libyaml has returned. */
#ifndef PRONG_VM_EXT_PSYCH_PSYCH_H
#define PRONG_VM_EXT_PSYCH_PSYCH_H

#include <yaml.h>

#include "vm/core/runtime.h"

void psych_emitter_initialize(value psych);
void psych_parser_initialize(value psych);

#endif
