/* Binds the functions of a library that only some programs need, so that it costs no memory until it is required. A
 * library is never unloaded. List its functions once, as FUNCTIONS(X) X(first) X(second); then
 *
 *     struct { FUNCTIONS(SHARED_LIBRARY_MEMBER) } library;
 *     shared_library_bind("libname.so.1", FUNCTIONS(SHARED_LIBRARY_NAME), &library);
 *     library.first(...);
 */
#ifndef PRONG_VM_EXT_SHARED_LIBRARY_H
#define PRONG_VM_EXT_SHARED_LIBRARY_H

#define SHARED_LIBRARY_MEMBER(function) typeof(function) *function; /* NOLINT(bugprone-macro-parentheses) */
#define SHARED_LIBRARY_NAME(function) #function "\0"

/* Fills `members`, or raises a LoadError that says which file or function is missing. */
void shared_library_bind(const char *file, const char *names, void *members);
/* The LoadError for a driver that `configure` left out. */
_Noreturn void shared_library_raise_unconfigured(const char *gem, const char *package);

#endif
