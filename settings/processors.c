#include "settings/processors.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Reads the number in a column of a one-line file. "max", -1 and a missing file all come out as not positive. */
static long read_column(const char *folder, const char *name, int column)
{
    char path[PATH_MAX * 2];
    char line[128] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return 0;
    }
    const char *text = fgets(line, sizeof line, file);
    fclose(file);
    if (column == 1) {
        text = strchr(line, ' ');
    }
    return text != NULL ? strtol(text, NULL, 10) : 0;
}

static unsigned folder_quota(const char *folder)
{
    long quota = MAX(read_column(folder, "cpu.max", 0), read_column(folder, "cpu.cfs_quota_us", 0));
    long period = MAX(read_column(folder, "cpu.max", 1), read_column(folder, "cpu.cfs_period_us", 0));
    return quota > 0 && period > 0 ? (unsigned)((quota + period - 1) / period) : UINT_MAX;
}

/* A line is ID:CONTROLLERS:PATH. Version 2 has no controllers, and version 1 a folder for each set. */
static unsigned line_quota(char *line, const char *mount)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (line == NULL) {
        return UINT_MAX;
    }
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, strsep(&line, "\n"));
    unsigned least = UINT_MAX;
    while (strlen(folder) > strlen(mount)) {
        unsigned quota = folder_quota(folder);
        least = MIN(least, quota);
        *strrchr(folder, '/') = '\0';
    }
    return least;
}

unsigned processors_quota(const char *membership, const char *mount)
{
    unsigned least = UINT_MAX;
    FILE *file = fopen(membership, "re");
    if (file == NULL) {
        return least;
    }
    char line[PATH_MAX / 2];
    while (fgets(line, sizeof line, file) != NULL) {
        unsigned quota = line_quota(line, mount);
        least = MIN(least, quota);
    }
    fclose(file);
    return least;
}

unsigned processors_usable(void)
{
    cpu_set_t allowed;
    unsigned affinity = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
    unsigned quota = processors_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return MIN(affinity, quota);
}
