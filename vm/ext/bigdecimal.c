/* The gem asks for "bigdecimal.so". Integer already has the arithmetic, so the rest is Ruby. */
#include "vm/runtime.h"

void bigdecimal_initialize(void)
{
    feature_require(string_from_text("bigdecimal/number"));
}
