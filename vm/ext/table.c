/* Every native library, in order of name. */
#include "vm/ext/extension.h"

#include <stddef.h>

#define EXTENSIONS(X) /* X("erb/escape", erb_escape_initialize) */

#define DECLARE(name, function) void function(void);
EXTENSIONS(DECLARE)

#define ROW(name, function) {name, function},
const struct extension extensions[] = {EXTENSIONS(ROW){NULL, NULL}};
