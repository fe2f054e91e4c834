/* Tests of ASCII characters, which unlike those of <ctype.h> ignore the locale. */
#ifndef PRONG_VM_BASE_ASCII_H
#define PRONG_VM_BASE_ASCII_H

#include "vm/base/base.h"

static inline bool is_ascii_space(uint32_t character)
{
    return character == ' ' || character - '\t' <= '\r' - '\t';
}

static inline bool is_ascii_digit(uint32_t character)
{
    return character - '0' < 10;
}

static inline bool is_ascii_upper(uint32_t character)
{
    return character - 'A' < 26;
}

static inline bool is_ascii_lower(uint32_t character)
{
    return character - 'a' < 26;
}

static inline bool is_ascii_letter(uint32_t character)
{
    return is_ascii_lower(character | 0x20);
}

static inline bool is_ascii_printable(uint32_t character)
{
    return character >= ' ' && character <= '~';
}

#endif
