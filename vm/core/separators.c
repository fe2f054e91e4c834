/* `$,` and `$/`, which Array and String read and IO defines. */
#include "vm/core/runtime.h"

value io_field_separator = VALUE_NIL;

value io_input_separator;
