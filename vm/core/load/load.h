/* Finding and running Ruby files and native libraries. */
#ifndef PRONG_VM_CORE_LOAD_LOAD_H
#define PRONG_VM_CORE_LOAD_LOAD_H

#include "vm/data/value.h"
#include "vm/interp/code.h"

void load_initialize(void);

/* The Array that is $LOAD_PATH. */
value load_path_array(void);
/* Absolute, with no "." or ".." in it. Links are not followed. */
value load_path_expand(value path);
/* With links followed, or nil if there is no such file. */
value load_path_real(value path);
/* The absolute path of the readable file that `name` means, or nil. */
value load_path_find(value name);
/* Appends the parts of a colon-separated list, which may be NULL, to the Array, and returns that. */
value load_path_split(value entries, const char *list);

/* All that is left to read, as a UTF-8 String. `path` is for the error. */
value source_read_descriptor(int descriptor, value path);
/* Raises LoadError. */
value source_read(value path);

/* Arranges for RubyGems to be loaded by a mention of `Gem` or `gem`, or by a `require` that finds nothing. */
void gems_enable(void);
/* Loads did_you_mean the first time that it has something to add to a detailed message. Returns its module then, and
 * otherwise nil. */
value gems_load_suggestions_for(value exception);

/* The file that the bytecode came from, for __dir__ and require_relative; nil for an eval with no file name. */
value feature_path_of_code(const struct code *code);

/* A native library: the name that `require` finds it by, and what defines it. */
struct extension {
    const char *name;
    void (*initialize)(void);
};

/* The native libraries that `require` can find, in a list that ends with a NULL name; and what loads a binary that was
 * built for CRuby. */
void load_set_extensions(const struct extension *list, void (*loader)(value path));
/* Kernel#require itself, not as overridden. Returns whether it loaded anything. */
bool feature_require(value name);
/* Whether the feature has been required, or is being required by this thread. */
bool feature_is_provided(value name);

/* Call once the builtins in C are defined. */
void embedded_files_load(void);
/* Runs a file of vm/lib/core, once. Its index is the `autoload` of the constants that it defines. */
void embedded_file_load(long index);

#endif
