/* What the files of Encoding and of converting strings share. */
#ifndef PRONG_VM_CORE_ENCODING_INTERNAL_H
#define PRONG_VM_CORE_ENCODING_INTERNAL_H

#include "vm/core/encoding/encoding.h"
#include "vm/core/runtime.h"

void string_encode_define(void);
void encoding_converter_define(void);
void string_scrub_define(void);

#endif
