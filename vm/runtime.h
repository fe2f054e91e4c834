/* Everything that a builtin needs. vm/object/value.h has the rules for holding values. */
#ifndef PRONG_VM_RUNTIME_H
#define PRONG_VM_RUNTIME_H

#include "vm/core/array/array.h"
#include "vm/core/hash/hash.h"
#include "vm/core/numeric/numeric.h"
#include "vm/core/protocol.h"
#include "vm/core/string/string.h"
#include "vm/interp/call.h"
#include "vm/interp/error.h"
#include "vm/object/core_classes.h"
#include "vm/thread/thread.h"

#endif
