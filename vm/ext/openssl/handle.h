/* Ruby objects that own one OpenSSL object, and calls that may come back into Ruby.
 *
 * - A handle's pointer is set once, and freed when the handle is collected. So it is valid while the handle is held.
 * - Nothing raises between making an OpenSSL object and giving it to a handle: convert the arguments first.
 * - OpenSSL runs under the GVL, and its callbacks run Ruby only through openssl_callback, which never unwinds. */
#ifndef PRONG_VM_EXT_OPENSSL_HANDLE_H
#define PRONG_VM_EXT_OPENSSL_HANDLE_H

#include <openssl/err.h>
#include <openssl/x509.h>

#include "vm/ext/openssl/openssl.h"

struct openssl_kind {
    struct native_type type;
    void (*release)(void *pointer);
    size_t weight; /* Roughly the bytes that OpenSSL holds for one, so that dead ones hasten a collection. */
    value klass;
    value error;
    struct openssl_kind *next;
};

struct openssl_handle {
    struct native native;
    void *pointer;
    bool is_borrowed; /* By a callback, which clears the pointer as it ends. */
};

#define OPENSSL_KIND(class_name, free_function, bytes) \
    { \
        .type = {.name = "OpenSSL::" class_name, .cleanup = openssl_handle_cleanup}, \
        .release = (void (*)(void *))(free_function), .weight = (bytes) \
    }

/* Define a method with no argument, or a writer of `argv[0]`, in which `it` is the receiver's pointer. */
#define OPENSSL_READER(name, kind, result) \
    static value name(value self, int argc, const value *argv) \
    { \
        void *it = openssl_pointer(self, &(kind)); \
        return (result); \
    }

#define OPENSSL_WRITER(name, kind, status) \
    static value name(value self, int argc, const value *argv) \
    { \
        object_check_frozen(self); \
        void *it = openssl_pointer(self, &(kind)); \
        openssl_check((status), (kind).error, NULL); \
        return argv[0]; \
    }

struct openssl_constant {
    const char *name;
    uint64_t number;
};

void openssl_handle_cleanup(void *native);
/* Returns the class. With NULL for `error_name`, the caller sets the kind's error. */
value openssl_kind_define(struct openssl_kind *kind, value outer, const char *name, const char *error_name);
void *openssl_pointer(value object, const struct openssl_kind *kind);
/* These take over the pointer even if they raise. For NULL they raise the kind's error. */
value openssl_adopt(value object, const struct openssl_kind *kind, void *pointer);
value openssl_wrap(const struct openssl_kind *kind, void *pointer);
/* The rows end with {0}. */
void openssl_define_constants(value module, const struct openssl_constant *rows);

/* The result of `to_der` if it has that, as a String. */
value openssl_der_argument(value object);
/* A BIO that reads the String, which the caller holds meanwhile, and one that collects output. */
BIO *openssl_input(value string);
BIO *openssl_output(void);
/* Frees the BIO, and returns what it collected, or raises `error` unless `status` is positive. */
value openssl_output_take(BIO *output, long status, value error);
/* Frees the bytes with OPENSSL_free. Raises `error` for a negative length, or NULL. */
value openssl_bytes_take(unsigned char *bytes, long length, value error);

/* One call into OpenSSL, during which callbacks go to `subject`. */
struct openssl_call {
    value subject;
    value thrown;
    OPENSSL_STACK *removed_sessions; /* For openssl_callbacks_end. */
};

void openssl_call_begin(struct openssl_call *call, value subject);
struct openssl_call *openssl_call_current(void); /* Or NULL. */
/* Resumes whatever a callback raised or threw. */
void openssl_call_end(struct openssl_call *call);
/* Undefined if the body unwinds or an earlier one did, and outside any call, as when a collection frees a handle. */
value openssl_callback(value (*body)(value subject, void *data), void *data);

#endif
