/* The properties and cases of single characters. */
#include <string.h>
#include <unicase.h>
#include <unictype.h>

#include "vm/core/unicode/tables.h"

enum {
    GEORGIAN_CAPITALS = 0x1c90,
    GEORGIAN_CAPITALS_END = 0x1cbf,
    PAGE_BITS = 8,
    PAGE_COUNT = 0x110000 >> PAGE_BITS,
};

/* Most text has no character near a recent one, and is spared the search. */
static bool is_near_recent(uint32_t codepoint)
{
    static uint64_t pages[PAGE_COUNT / 64];
    static bool is_filled;
    for (const struct unicode_range *range = unicode_recent; !is_filled && range->last; range++) {
        for (uint32_t page = range->first >> PAGE_BITS; page <= range->last >> PAGE_BITS; page++)
            pages[page / 64] |= (uint64_t)1 << (page % 64);
    }
    is_filled = true;
    uint32_t page = codepoint >> PAGE_BITS;
    return page < PAGE_COUNT && (pages[page / 64] >> (page % 64) & 1);
}

static bool includes(const struct unicode_range *range, uint32_t codepoint)
{
    while (range->last && range->last < codepoint)
        range++;
    return range->last && range->first <= codepoint;
}

bool unicode_is_recent(uint32_t codepoint)
{
    return is_near_recent(codepoint) && includes(unicode_recent, codepoint);
}

const struct unicode_change *unicode_change_of(const char *name, size_t length)
{
    for (const struct unicode_change *change = unicode_changes; change->names; change++) {
        for (const char *word = change->names; *word; word += strspn(word, " ")) {
            size_t word_length = strcspn(word, " ");
            if (word_length == length && memcmp(word, name, length) == 0)
                return change;
            word += word_length;
        }
    }
    return NULL;
}

/* For a property that has lost no character. */
static bool has_gained(const struct unicode_change **change, const char *name, uint32_t codepoint)
{
    if (!*change)
        *change = unicode_change_of(name, strlen(name));
    return includes((*change)->added, codepoint);
}

bool unicode_is_printable(uint32_t codepoint)
{
    const uint32_t unprintable = UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cn | UC_CATEGORY_MASK_Zl | UC_CATEGORY_MASK_Zp;
    return !uc_is_general_category_withtable(codepoint, unprintable) || unicode_is_recent(codepoint);
}

bool unicode_is_alphabetic(uint32_t codepoint)
{
    static const struct unicode_change *change;
    return uc_is_property_alphabetic(codepoint) || has_gained(&change, "alphabetic", codepoint);
}

bool unicode_is_digit(uint32_t codepoint)
{
    static const struct unicode_change *change;
    return uc_is_property_decimal_digit(codepoint) || has_gained(&change, "nd", codepoint);
}

bool unicode_is_capital(uint32_t codepoint)
{
    static const struct unicode_change *change;
    return uc_is_property_uppercase(codepoint) || uc_is_general_category(codepoint, UC_TITLECASE_LETTER) ||
           has_gained(&change, "uppercase", codepoint);
}

uint32_t unicode_to_lower(uint32_t codepoint)
{
    for (const struct unicode_case *run = unicode_recent_cases; run->last && run->first <= codepoint; run++) {
        if (codepoint <= run->last)
            return run->small + (codepoint - run->first);
    }
    return uc_tolower(codepoint);
}

/* `mapped` is what the library makes of it. */
static uint32_t or_recent_capital(uint32_t codepoint, uint32_t mapped)
{
    for (const struct unicode_case *run = unicode_recent_cases; mapped == codepoint && run->last; run++) {
        if (codepoint - run->small <= run->last - run->first)
            return run->first + (codepoint - run->small);
    }
    return mapped;
}

uint32_t unicode_to_upper(uint32_t codepoint)
{
    return or_recent_capital(codepoint, uc_toupper(codepoint));
}

uint32_t unicode_to_title(uint32_t codepoint)
{
    /* A Georgian word has no initial capital, so CRuby makes one small. */
    if (codepoint >= GEORGIAN_CAPITALS && codepoint <= GEORGIAN_CAPITALS_END)
        return uc_tolower(codepoint);
    return or_recent_capital(codepoint, uc_totitle(codepoint));
}
