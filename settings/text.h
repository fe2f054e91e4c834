/* The pass over a settings file before libconfuse, whose scanner drops or changes in silence what it does not expect.
 */
#ifndef SETTINGS_TEXT_H
#define SETTINGS_TEXT_H

#include "settings/problem.h"

/* Blanks the comments and odd spaces in place, and refuses, with its line, whatever libconfuse would misread. */
bool settings_text_prepare(char *text, const char *path, struct problem *problem);

#endif
