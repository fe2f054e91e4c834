/* Finding and running Ruby files. A feature is what $LOADED_FEATURES holds: the absolute path of a file, or the name
 * of a native library with ".so". Ruby code may change that Array and $LOAD_PATH at any time, so each is compared
 * with a snapshot before anything derived from it is used. */
#ifndef PRONG_VM_CORE_LOAD_LOAD_H
#define PRONG_VM_CORE_LOAD_LOAD_H

#include "vm/runtime.h"

/* load_path.c */

void load_path_define(void);
/* The Array that is $LOAD_PATH. */
value load_path_array(void);
/* Its entries as absolute paths. The caller may not change the Array. */
value load_path_directories(void);
bool load_path_includes(const char *directory, long length);
/* Whether the path is absolute or starts with "./", "../" or "~", and so is not looked for in $LOAD_PATH. */
bool load_path_is_explicit(value path);
/* Absolute, with no "." or ".." in it. Links are not followed. */
value load_path_expand(value path);
/* With links followed, or nil if there is no such file. */
value load_path_real(value path);
/* The absolute path of the readable file that `name` means, or nil. */
value load_path_find(value name);
/* Appends the parts of a colon-separated list, which may be NULL, to the Array, and returns that. */
value load_path_split(value entries, const char *list);
bool load_path_has_suffix(value path, const char *suffix);

/* features.c */

void features_define(void);
void features_add(value feature);
/* Whether `feature` is what requiring `name` would add, given $LOAD_PATH. `name` has its extension. */
bool features_match(value feature, value name);
bool features_include(value name);
/* Whether the same file was loaded by another path. */
bool features_include_real_path(value real_path);

/* source.c */

/* All that is left to read, as a UTF-8 String. `path` is for the error. */
value source_read_descriptor(int descriptor, value path);
/* Raises LoadError. */
value source_read(value path);
/* `wrapper` is a module or nil. */
void source_run_file(value path, value wrapper);
_Noreturn void source_raise_load_error(value path, value message);

/* gems.c */

/* Arranges for RubyGems to be loaded by a mention of `Gem` or `gem`, or by a `require` that finds nothing. */
void gems_enable(void);
/* A part of RubyGems expects the whole to be there already, and must not start it from the middle. */
void gems_prepare_for(value name);
/* Loads RubyGems if that has not been done, and returns whether it then put a gem with that file on $LOAD_PATH. */
bool gems_activate_for(value name);
/* Given the file that `require` has found, returns whether a newer installed copy of its gem is now on $LOAD_PATH. */
bool gems_activate_instead_of(value name, value path);
/* Loads did_you_mean the first time that it has something to add to a detailed message. Returns its module then, and
 * otherwise nil. */
value gems_load_suggestions_for(value exception);

/* require.c */

/* The file that code came from, for __dir__ and require_relative; nil for an eval with no file name. */
value feature_path_of_code(const struct code *code);

#endif
