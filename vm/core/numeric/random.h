/* What Random and the code that draws numbers from it share. */
#ifndef PRONG_VM_CORE_NUMERIC_RANDOM_H
#define PRONG_VM_CORE_NUMERIC_RANDOM_H

#include "vm/core/numeric/internal.h"
#include "vm/core/numeric/twister.h"

/* The seeded twister of a Random; the default one for the class itself or nil; NULL for any other object. */
struct twister *random_twister(value generator);
void random_sampling_initialize(value random_class, value formatter);

#endif
