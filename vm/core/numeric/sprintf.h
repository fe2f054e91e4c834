/* One conversion of Kernel#sprintf: sprintf.c reads it, and sprintf_number.c writes the numeric ones. */
#ifndef PRONG_VM_CORE_NUMERIC_SPRINTF_H
#define PRONG_VM_CORE_NUMERIC_SPRINTF_H

#include "vm/core/numeric/internal.h"

enum {
    SPRINTF_UNSET = -1
};

struct directive {
    bool alternate;
    bool left_aligned;
    bool zero_padded;
    bool plus;
    bool space;
    char conversion;
    int width;
    int precision;
};

void sprintf_append_integer(value output, const struct directive *directive, value number);
void sprintf_append_float(value output, const struct directive *directive, value number);

#endif
