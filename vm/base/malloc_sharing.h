/* Keeps a forked child's malloc out of the pages that it shares with its parent. */
#ifndef PRONG_VM_BASE_MALLOC_SHARING_H
#define PRONG_VM_BASE_MALLOC_SHARING_H

/* Before any thread starts. */
void malloc_sharing_prepare(void);
/* Gives up the small free chunks for good, and returns the large ones' pages to the system. */
void malloc_sharing_seal(void);

#endif
