/* The parts of the core library, in the order in which they are defined. Each part defines `void
 * NAME_initialize(void)`. The classes of core_classes.h exist already, but no Ruby code can run until all parts are
 * done.
 *
 * The files of vm/lib/core are then run in order of name, except one whose first line is `# autoload: Set, A::B`,
 * which is run when one of those constants is first used. */
#ifndef PRONG_VM_BOOT_H
#define PRONG_VM_BOOT_H

#define CORE_PARTS(X) \
    X(string) \
    X(array) \
    X(hash) \
    X(numeric) \
    X(range) \
    X(kernel) \
    X(regexp) \
    X(enumerable) \
    X(structure) \
    X(time) \
    X(thread) \
    X(io) \
    X(load) \
    X(object_space) \
    X(map)

#define DECLARE_CORE_PART(name) void name##_initialize(void);
CORE_PARTS(DECLARE_CORE_PART)
#undef DECLARE_CORE_PART

#endif
