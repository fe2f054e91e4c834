/* Stands between the library and the operating system: its sleeps, syncs and mutex waits give up the GVL, and its open
 * files are known, so that a child can let go of them. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "vm/ext/sqlite3/connection.h"

enum {
    NANOSECONDS_PER_MICROSECOND = 1000,
    /* Only connections that share a cache ever wait for a mutex. */
    MUTEX_POLL_MICROSECONDS = 500,
    /* The bytes that a connection in WAL mode keeps locked for reading, in the database and in its "-shm" file. */
    SHARED_LOCK_START = 0x40000002,
    SHARED_LOCK_LENGTH = 510,
    INDEX_LOCK_START = 128,
};

/* Follows the library's own structure for the file, whose `pMethods` points here. */
struct open_file {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *original;
    struct list_node node;
    sqlite3_file *file;
    const char *logged_database; /* If this is a write-ahead log. */
    bool survives_fork;
};

static sqlite3_vfs original_system;
static sqlite3_mutex_methods original_mutexes;
static struct list_node open_files;

/* Waits */

static value sleep_in_vm(void *microseconds)
{
    thread_sleep(clock_now() + (uint64_t) * (int *)microseconds * NANOSECONDS_PER_MICROSECOND);
    return VALUE_NIL;
}

static void sleep_outside_vm(void *microseconds)
{
    usleep(*(int *)microseconds);
}

/* Once an interrupt has come this returns at once, and a busy timeout, which counts its sleeps, soon runs out. */
static int system_sleep(sqlite3_vfs *system, int microseconds)
{
    if (!sqlite_current_call)
        sleep_outside_vm(&microseconds);
    else if (sqlite_current_call->is_muted)
        thread_without_gvl_uninterrupted(sleep_outside_vm, &microseconds);
    else
        sqlite_call_pause(sleep_in_vm, &microseconds);
    return microseconds;
}

/* Its holder may be waiting for the GVL. */
static void mutex_enter(sqlite3_mutex *mutex)
{
    if (!sqlite_current_call) {
        original_mutexes.xMutexEnter(mutex);
        return;
    }
    while (UNLIKELY(original_mutexes.xMutexTry(mutex) != SQLITE_OK))
        thread_without_gvl_uninterrupted(sleep_outside_vm, &(int){MUTEX_POLL_MICROSECONDS});
}

/* Files */

static struct open_file *open_file_of(sqlite3_file *file)
{
    return (struct open_file *)file->pMethods;
}

struct sync {
    sqlite3_file *file;
    int flags;
    int status;
};

static void run_sync(void *data)
{
    struct sync *sync = data;
    sync->status = open_file_of(sync->file)->original->xSync(sync->file, sync->flags);
}

/* An interrupt's signal would fail the sync on some file systems, and so the commit. */
static void sync_outside_vm(void *sync)
{
    thread_announce_blocking();
    run_sync(sync);
}

static int file_sync(sqlite3_file *file, int flags)
{
    struct sync sync = {file, flags, SQLITE_OK};
    if (sqlite_current_call)
        thread_without_gvl_uninterrupted(sync_outside_vm, &sync);
    else
        run_sync(&sync);
    return sync.status;
}

static int file_close(sqlite3_file *file)
{
    struct open_file *open_file = open_file_of(file);
    list_remove(&open_file->node);
    file->pMethods = open_file->original;
    return file->pMethods->xClose(file);
}

/* Temporary files are left alone: they hold no locks, and the library's sorting threads open and close them. */
static int system_open(sqlite3_vfs *system, const char *name, sqlite3_file *file, int flags, int *granted)
{
    int status = original_system.xOpen(system, name, file, flags, granted);
    if (status != SQLITE_OK || !sqlite_current_call || (flags & SQLITE_OPEN_DELETEONCLOSE))
        return status;
    struct open_file *open_file = (struct open_file *)((char *)file + original_system.szOsFile);
    *open_file = (struct open_file){
        .methods = *file->pMethods,
        .original = file->pMethods,
        .file = file,
        .logged_database = flags & SQLITE_OPEN_WAL ? libsqlite.sqlite3_filename_database(name) : NULL,
        .survives_fork = sqlite_current_call->handle.connection->is_read_only && !(flags & SQLITE_OPEN_MAIN_JOURNAL),
    };
    open_file->methods.xSync = file_sync;
    open_file->methods.xClose = file_close;
    file->pMethods = &open_file->methods;
    list_append(&open_files, &open_file->node);
    return status;
}

/* Forks. A child inherits the library's record of each file's locks, but not the locks. A new connection to the file
 * would trust that record, and another process could then delete the log that it writes to. */

/* The descriptor stays open, as closing any of a file's ends all of the process's locks on it. */
static void lock_again(const char *database, const char *suffix, off_t start, off_t length)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", database, suffix);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        fcntl(descriptor, F_SETLK, &(struct flock){.l_type = F_RDLCK, .l_start = start, .l_len = length});
}

static void let_go(sqlite3_file *file)
{
    if (file->pMethods->iVersion >= 2 && file->pMethods->xShmMap)
        file->pMethods->xShmUnmap(file, false);
    file_close(file);
}

void sqlite_system_forked(void)
{
    for (struct list_node *node = open_files.next; node != &open_files;) {
        struct open_file *open_file = LIST_OWNER(node, struct open_file, node);
        node = node->next;
        if (!open_file->survives_fork)
            let_go(open_file->file);
    }
    for (struct list_node *node = open_files.next; node != &open_files; node = node->next) {
        const char *database = LIST_OWNER(node, struct open_file, node)->logged_database;
        if (database) {
            lock_again(database, "", SHARED_LOCK_START, SHARED_LOCK_LENGTH);
            lock_again(database, "-shm", INDEX_LOCK_START, 1);
        }
    }
}

/* Set-up */

/* The library chooses its mutexes as it starts, and accepts others only while it is stopped. */
static void replace_mutexes(void)
{
    libsqlite.sqlite3_initialize();
    libsqlite.sqlite3_shutdown();
    libsqlite.sqlite3_config(SQLITE_CONFIG_GETMUTEX, &original_mutexes);
    sqlite3_mutex_methods mutexes = original_mutexes;
    mutexes.xMutexEnter = mutex_enter;
    libsqlite.sqlite3_config(SQLITE_CONFIG_MUTEX, &mutexes);
    libsqlite.sqlite3_initialize();
}

/* Each variant of the default, such as "unix-excl", is shadowed by a copy of the same name. */
static void replace_systems(void)
{
    original_system = *libsqlite.sqlite3_vfs_find(NULL);
    for (sqlite3_vfs *system = libsqlite.sqlite3_vfs_find(NULL); system; system = system->pNext) {
        if (system->xOpen != original_system.xOpen)
            continue;
        sqlite3_vfs *copy = memory_allocate(sizeof *copy);
        *copy = *system;
        copy->szOsFile += sizeof(struct open_file);
        copy->xOpen = system_open;
        copy->xSleep = system_sleep;
        libsqlite.sqlite3_vfs_register(copy, system->zName == original_system.zName);
    }
}

void sqlite_system_initialize(void)
{
    list_initialize(&open_files);
    replace_mutexes();
    replace_systems();
}
