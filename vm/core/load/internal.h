/* Finding and running Ruby files. A feature is what $LOADED_FEATURES holds: the absolute path of a file, or the name
 * of a native library with ".so". Ruby code may change that Array and $LOAD_PATH at any time, so each is compared
 * with a snapshot before anything derived from it is used. */
#ifndef PRONG_VM_CORE_LOAD_INTERNAL_H
#define PRONG_VM_CORE_LOAD_INTERNAL_H

#include "vm/core/runtime.h"

/* load_path.c */

void load_path_define(void);
/* Whether the file is one of those in vm/lib/std. */
bool load_path_is_own_file(value path);
bool load_path_includes(const char *directory, long length);
/* Whether the path is absolute or starts with "./", "../" or "~", and so is not looked for in $LOAD_PATH. */
bool load_path_is_explicit(value path);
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

/* `wrapper` is a module or nil. */
void source_run_file(value path, value wrapper);
_Noreturn void source_raise_load_error(value path, value message);

/* gems.c */

/* A part of RubyGems expects the whole to be there already, and must not start it from the middle. */
void gems_prepare_for(value name);
/* Loads RubyGems if that has not been done, and returns whether it then put a gem with that file on $LOAD_PATH. */
bool gems_activate_for(value name);
/* Given the file that `require` has found, returns whether a newer installed copy of its gem is now on $LOAD_PATH. */
bool gems_activate_instead_of(value name, value path);
/* Whether the binary at `path` belongs to a version of a gem that a built-in library stands in for. */
bool gems_stand_in_for(value path);

#endif
