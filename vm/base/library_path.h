/* Where the standard library and the prong-ruby executable are.
 *
 * Both are found from the running executable's own path, so a build folder and an installed tree each work
 * wherever they are. Paths are absolute, have no symbolic links, and last for the life of the process. These
 * functions need no VM, and may be called from any thread. */
#ifndef PRONG_VM_BASE_LIBRARY_PATH_H
#define PRONG_VM_BASE_LIBRARY_PATH_H

/* Yields the standard load path in order: our own Ruby files, the standard library's gems, and rack. */
void library_path_each(void (*callback)(const char *directory, void *data), void *data);

/* The folder that holds a NAME-VERSION.gemspec for each gem on the standard load path. */
const char *library_path_specifications(void);

const char *library_path_ruby_executable(void);

#endif
