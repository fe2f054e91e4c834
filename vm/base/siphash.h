/* The keyed hash function that CRuby, Python and Rust use for strings. */
#ifndef PRONG_VM_BASE_SIPHASH_H
#define PRONG_VM_BASE_SIPHASH_H

#include "vm/base/base.h"

uint64_t siphash13(const void *data, size_t length, const uint64_t key[2]);

#endif
