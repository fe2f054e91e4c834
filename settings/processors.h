/* How many processors this process can keep busy. */
#ifndef CONF_PROCESSORS_H
#define CONF_PROCESSORS_H

/* The lesser of the CPU affinity and the cgroup quota. */
unsigned processors_usable(void);

/* The tightest quota, rounded up, of the cgroups named in `membership` and their parents. UINT_MAX for none. */
unsigned processors_quota(const char *membership, const char *mount);

#endif
