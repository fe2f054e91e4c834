/* Embedding the VM: the one header that a host includes. A process has at most one VM. vm/host has the code.
 *
 * - A value is an opaque word. A host may compare two, and use 0 for "none", which is also Ruby's false.
 * - A value in a C local, or a pointer to a string's bytes, keeps the object alive and in place. A value in a global
 *   needs vm_keep.
 * - Everything that takes or returns a value needs the GVL, and may raise unless it says otherwise, so a host calls
 *   it under vm_protect. Functions that only test or read a value do not raise. */
#ifndef PRONG_VM_VM_H
#define PRONG_VM_VM_H

#include <stddef.h>
#include <stdio.h>

#include "vm/base/statistics.h"

typedef uintptr_t value;

/* Starting and ending */

/* A zero means the default. */
struct vm_settings {
    uint64_t gc_pause_target_ns;
    uint64_t gvl_quantum_ns;
    uint64_t gvl_tick_ns;
    bool gvl_is_fifo;
    bool disable_gems;
    bool disable_jit;
    bool writes_perf_map;
};

/* First of all, in `main`: makes room for `$0=`, has a crash print its backtraces, and readies malloc for sharing. */
void vm_prepare_process(int argc, char **argv);
/* What `ps` shows as the command line. The short name, by which `pgrep` finds the process, stays. It needs no VM. */
void vm_set_title(const char *title);
/* The first value of `$0`. */
void vm_set_program_name(const char *name);

/* Makes the calling thread the main Ruby thread, holding the GVL. It installs no handler for the usual signals. The
 * debugging switches (PRONG_GC_STRESS, PRONG_VM_CVAR_CACHE ...) come from the environment. */
void vm_boot(const struct vm_settings *settings);

/* Ends the program as Ruby does: runs at_exit blocks, prints the uncaught exception (`thrown`, or 0), kills the other
 * threads, runs finalizers and flushes output. Returns the exit status. It does not raise. */
int vm_finish(value thrown);

/* Values */

/* They stay valid until the string is changed, which any Ruby code may do. */
struct vm_bytes {
    const char *bytes;
    size_t length;
};

/* Makes these places roots of the heap for the life of the process. */
void vm_keep(value *places, size_t count);

value vm_nil(void);
bool vm_is_nil(value object);
value vm_boolean(bool truth);
value vm_integer(long number);
/* False unless the object is an Integer of at most 62 bits. */
bool vm_read_integer(value object, long *number);
/* Converts as a builtin does with its argument. */
int vm_to_int(value object);

/* New Strings, in UTF-8 and in binary. */
value vm_text(const char *text);
value vm_binary(const char *bytes, size_t length);
/* The one frozen UTF-8 String with these bytes. A Hash takes it as a key without a copy. */
value vm_interned(const char *bytes, size_t length);
value vm_symbol(const char *text);
/* `bytes` is NULL if the object is not a String. */
struct vm_bytes vm_string_bytes(value object);
void vm_string_append(value string, const char *bytes, size_t length);
/* The object itself if it is a String. Otherwise the first calls to_str, and the second to_s. */
value vm_to_string(value object);
value vm_to_s(value object);
/* Raises if the string holds a NUL. */
const char *vm_to_text(value string);
/* Memory that lasts as long as a C local points to it. */
char *vm_scratch(size_t size);

value vm_array_new(void);
void vm_array_push(value array, value item);
/* -1 if the object is not an Array. */
long vm_array_length(value object);
value vm_array_at(value array, long index);
/* An Array with no subclass, singleton class or instance variable. */
bool vm_is_plain_array(value object);
/* Copies up to `count` items, as a multiple assignment would. Returns how many, or -1 if to_ary gives no Array. */
long vm_array_unpack(value object, value *items, long count);
/* Adds up the lengths of an Array's Strings. Returns the index of an item that is neither a String nor nil, or -1. */
long vm_array_measure_strings(value array, uint64_t *length);
/* A new Array of frozen copies of its Strings. */
value vm_array_snapshot_strings(value array);

value vm_hash_new(void);
bool vm_is_hash(value object);
/* 0 if the key is absent. */
value vm_hash_get(value hash, value key);
void vm_hash_set(value hash, value key, value content);
/* Stores a binary String if the key is absent, and returns 0. Otherwise it only returns what the key has. */
value vm_hash_add_binary(value hash, value key, const char *bytes, size_t length);
void vm_hash_delete(value hash, value key);
void vm_hash_update(value hash, value other);

struct vm_pair {
    value key; /* A String: to_s has been called on any other. */
    value content;
    struct vm_bytes key_bytes;
    struct vm_bytes content_bytes; /* As from vm_string_bytes. */
};

void vm_hash_each(value hash, void (*visit)(const struct vm_pair *pair, void *data), void *data);

/* Templates make many Hashes that have the same keys, with no lookup of any key. */

struct vm_template;

/* A copy gets a binary String if `bytes` is not NULL, else `object` if that is not 0, else the template's value. */
struct vm_field {
    const char *bytes;
    union {
        size_t length;
        value object;
    };
};

/* Copies `hash`, and notes where these keys are in it. Each copy will have room for `capacity` entries. A template
 * lasts for the life of the process. */
const struct vm_template *vm_template_new(value hash, const value *keys, size_t count, long capacity);
/* A new Hash. There is a field for each of the keys, in their order. That of a key which `hash` lacked is ignored. */
value vm_template_fill(const struct vm_template *template, const struct vm_field *fields);

/* Calls and exceptions */

/* A method's name, which is looked up once. Make it with VM_NAME. */
struct vm_name {
    const char *text;
    value symbol;
};

#define VM_NAME(literal) \
    (__extension__({ \
        static struct vm_name static_name = {literal, 0}; \
        &static_name; \
    }))

/* VM_CALL(receiver, "name", arguments...) */
#define VM_CALL(receiver, name, ...) \
    vm_call(receiver, VM_NAME(name), (int)(sizeof((value[]){0, ##__VA_ARGS__}) / sizeof(value)) - 1, \
            (value[]){0, ##__VA_ARGS__} + 1)

/* It ignores the method's visibility. */
value vm_call(value receiver, struct vm_name *name, int count, const value *arguments);
void vm_call_if_responds(value receiver, struct vm_name *name);
bool vm_responds_to(value object, struct vm_name *name);
void vm_require(const char *feature);
/* Runs source text at the top level. */
value vm_evaluate(const char *source, const char *path);

/* Returns what the body threw, or 0. What is thrown is an exception, or else a jump such as Thread#kill's. */
value vm_protect(void (*body)(void *data), void *data);
/* `cleanup` runs whether or not the body throws, and may not raise or run Ruby code. */
void vm_ensure(void (*body)(void *data), void (*cleanup)(void *data), void *data);
bool vm_is_exception(value thrown);
_Noreturn void vm_rethrow(value thrown);
/* The message and the backtrace, as Ruby prints them when a program dies. */
struct vm_bytes vm_describe_exception(value exception);

enum vm_error {
    VM_ARGUMENT_ERROR,
    VM_IO_ERROR,
    VM_TYPE_ERROR,
};

/* The format is printf's, with two more that take a value: %I inspects it, and %K names its class. */
_Noreturn void vm_raise(enum vm_error error, const char *format, ...);
_Noreturn void vm_raise_errno(int number, const char *detail);

/* Definitions. The modules and classes that they return need no vm_keep. */

struct vm_method {
    const char *name; /* NULL ends a list. */
    value (*function)(value self, int argc, const value *argv);
    int arity;
};

/* `outer` is 0 for the top level. A module that exists is reopened. `functions` may be NULL. */
value vm_define_module(value outer, const char *name, const struct vm_method *functions);
/* A subclass of RuntimeError. */
value vm_define_error(value outer, const char *name);

/* A handle is an object that holds a pointer of the host's. Ruby code cannot make one. */
value vm_define_handle_class(value outer, const char *name, const struct vm_method *methods);
value vm_handle_new(value klass, void *pointer);
void *vm_handle_pointer(value handle);
/* Its pointer is NULL from now on. It does not raise. */
void vm_handle_revoke(value handle);

/* Forks */

/* Calls Process._fork, which libraries override. Returns the child's pid, 0 in the child, or -1 for any other result.
 */
int vm_fork(void);

/* Ends the boot before forking: collects, compacts and seals the heap. Finalizers defined so far will not run at the
 * exit of a child. */
void vm_seal(void);
/* After a fork whose child takes over the heap: none of its finalizers will run at this process's exit. */
void vm_bequeath_finalizers(void);

/* If the host sets it, it runs in the child of every fork that Ruby makes: with signals blocked, and before the code of
 * any library that overrides Process._fork. It may not raise or run Ruby code. These two are for it. */
void vm_set_after_fork(void (*hook)(void));
/* Drops what streams have read ahead from the chosen descriptors. It walks the heap. */
void vm_drop_input(bool (*is_chosen)(int descriptor));
/* Gives a signal that the host has been handling its usual effect on a Ruby program. */
void vm_restore_signal(int number);

/* Threads */

#define VM_NO_DEADLINE UINT64_MAX

value vm_current_thread(void);
/* Starts a Ruby thread that runs `function` with the GVL. Such a thread never counts as deadlocked. */
value vm_start_thread(const char *name, void (*function)(void *data), void *data);

/* Thread#raise and Thread#kill, of another living thread. They run no Ruby code, and keep the GVL. */
void vm_raise_in_thread(value thread, value klass, const char *message);
void vm_kill_thread(value thread);
/* While interrupts are deferred, Thread#raise and #kill wait. Returns the earlier setting. It does not raise. */
bool vm_defer_interrupts(bool deferred);
/* Drops what is waiting for this thread, so that it cannot reach the next job. */
void vm_discard_interrupts(void);

/* Gives up the GVL while it waits for poll(2)'s events, or until a time on CLOCK_MONOTONIC. Returns the events, or 0.
 * Interrupts reach it, so it may raise. */
int vm_wait_descriptor(int descriptor, int events, uint64_t deadline);
/* Runs `function` without the GVL. Interrupts wait, and errno is kept. It does not raise. */
void vm_without_gvl(void (*function)(void *data), void *data);
/* As vm_without_gvl, for a thread that comes back with something new to do: the scheduler forgets
 * what it used before. */
void vm_await_job(void (*function)(void *data), void *data);
/* If the host sets it, a thread calls it each time it has given up the GVL in order to wait: for I/O, a sleep, a lock
 * or a queue, but not because it was preempted. It runs without the GVL and with none of the VM's locks. */
void vm_set_before_blocking(void (*hook)(void));

/* Runs `function` with the GVL on a thread that is not a Ruby thread, stopping the others at their next poll.
 * It may not raise or run Ruby code. */
void vm_with_gvl(void (*function)(void *data), void *data);

/* Stacks. These do not raise, and the GVL may be vm_with_gvl's. */

struct vm_frame {
    struct vm_bytes label; /* "block in Foo#bar" */
    struct vm_bytes path;
    int line;
};

/* Calls back with each living thread and its row of the figures. */
void vm_each_thread(void (*visit)(value thread, const struct thread_statistics *row, void *data), void *data);
/* Returns the number of frames in `*stack`. Frame 0 is the innermost. */
long vm_capture_stack(value thread, value *stack);
struct vm_frame vm_stack_frame(value stack, long index);
/* "file:1:in 'Foo#bar'" */
struct vm_bytes vm_stack_line(value stack, long index);

/* Figures */

/* Keeps the figures at `place`, which is zeroed, from now on. After any fork the child's are private again. */
void vm_move_statistics(struct vm_statistics *place);
/* This thread's row of the figures. It stays where it is until they move. */
const struct thread_statistics *vm_own_timings(void);

struct vm_pause_names {
    const char *kind;
    const char *reason;
};

/* These need no VM, so they serve for another process's figures. The first two list GC.stat and
 * GC::INTERNAL_CONSTANTS. */
void vm_each_gc_statistic(const struct gc_statistics *statistics,
                          void (*visit)(const char *name, uint64_t number, void *data), void *data);
void vm_each_gc_constant(void (*visit)(const char *name, size_t number, void *data), void *data);
size_t vm_gc_page_size(void);
struct vm_pause_names vm_name_pause(const struct gc_pause *pause);

/* The heap */

/* Does a slice of the collector's pending work, and returns whether more remains. A host that is `resting` expects no
 * job soon, so empty pages go back to the system too. They do not raise. */
bool vm_use_idle_time(bool resting);
bool vm_has_idle_work(void);

struct vm_collection {
    uint64_t freed_objects;
    uint64_t moved_objects;
    uint64_t used_pages_before;
    uint64_t used_pages;
};

/* A full collection. It does not raise. */
struct vm_collection vm_collect(bool compacts);

/* Writes ObjectSpace.dump_all's lines, with the contents of strings and run-time symbols only if `with_values`. It
 * runs no Ruby code, takes no lock and does not raise, so the child of a raw fork made under the GVL can call it.
 * Returns false once a write fails. */
bool vm_dump_heap(FILE *output, bool with_values);
/* These two run under the same terms, and each writes one JSON object that holds no string's contents.
 * The reachable objects and their bytes, by type and by class, largest first. */
bool vm_write_object_counts(FILE *output);
/* The shortest paths from a root to the instances of the class with this name, grouped, commonest first. Where no
 * class has the name the object is {"error": "..."}. */
bool vm_write_retainers(FILE *output, const char *class_name);
/* Starts or stops recording allocation sites for dumps. Stopping keeps what was recorded, and the next start drops it.
 * It needs the GVL, which may be vm_with_gvl's, and does not raise. */
void vm_trace_allocations(bool enabled);

#endif
