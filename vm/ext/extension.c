#include "vm/ext/extension.h"

void (*extension_at_exit)(void);
