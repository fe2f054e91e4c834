/* The Japanese encodings that lay out the codes of another, their base, in other bytes: Shift_JIS and ISO-2022-JP those
 * of EUC-JP, and CP50220 and CP50221 those of CP51932. Between two with one base, a character does not go through
 * Unicode, so one that Unicode lacks survives. A code is the base's bytes read as a big-endian number. */
#ifndef PRONG_VM_CORE_ENCODING_JIS_H
#define PRONG_VM_CORE_ENCODING_JIS_H

#include "vm/core/encoding/internal.h"

/* What jis_read gives for an escape sequence. */
#define JIS_NO_CHARACTER UINT32_MAX

/* Zero at the start of a text. */
struct jis_state {
    int set;            /* The character set that the last escape chose. */
    uint32_t held_kana; /* CP50220 waits to see if a voicing mark follows. */
};

/* A base is its own. -1 for an encoding that is none of these. */
int jis_base(int encoding);
/* Both give 0 where there is no counterpart. */
uint32_t jis_to_shift_jis(uint32_t code);
uint32_t jis_from_shift_jis(uint32_t code);
/* Returns what encoding_measure would. */
int jis_read(int encoding, struct jis_state *state, const char *cursor, const char *end, uint32_t *code);
/* False if the encoding has no such character. */
bool jis_write(int encoding, struct jis_state *state, uint32_t code, value output);
/* Ends the text, in ASCII. */
void jis_finish(struct jis_state *state, value output);

#endif
