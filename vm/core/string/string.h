/* What String's methods offer the other classes. */
#ifndef PRONG_VM_CORE_STRING_STRING_H
#define PRONG_VM_CORE_STRING_STRING_H

#include "vm/data/value.h"

void string_initialize(void);
void string_require_ascii_compatible(value string);

/* `$/`. */
value string_record_separator(void);
/* The separator as a stream in that encoding looks for it. Raises ArgumentError if it is of another. */
value string_separator_for(value separator, int encoding);
/* The length of the ASCII character that ends at `offset`, or 0 if it is another. */
int string_ascii_before(value string, long offset, char character);

value symbol_inspect(value symbol);

#endif
