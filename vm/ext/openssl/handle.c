/* Owning OpenSSL's objects, moving bytes in and out, and surviving its callbacks. */
#include "vm/ext/openssl/handle.h"

static struct openssl_kind *kinds;
/* NULL whenever Ruby code runs, so the GVL is all that guards it. */
static struct openssl_call *current_call;

void openssl_handle_cleanup(void *native)
{
    struct openssl_handle *handle = native;
    if (handle->pointer && !handle->is_borrowed)
        ((const struct openssl_kind *)handle->native.type)->release(handle->pointer);
}

static value allocate(value klass)
{
    struct openssl_kind *kind = kinds;
    while (!module_inherits(klass, kind->klass))
        kind = kind->next;
    return (value)native_new(klass, &kind->type, sizeof(struct openssl_handle));
}

value openssl_kind_define(struct openssl_kind *kind, value outer, const char *name, const char *error_name)
{
    kind->klass = class_define(outer, name, class_object);
    if (error_name)
        kind->error = class_define(outer, error_name, openssl_error);
    kind->next = kinds;
    kinds = kind;
    class_set_allocator(kind->klass, allocate);
    return kind->klass;
}

void *openssl_pointer(value object, const struct openssl_kind *kind)
{
    struct openssl_handle *handle = native_get(object, &kind->type);
    if (!handle->pointer)
        error_raise(error_runtime, "%s %s", kind->type.name,
                    handle->is_borrowed ? "is out of scope" : "wasn't initialized");
    return handle->pointer;
}

value openssl_adopt(value object, const struct openssl_kind *kind, void *pointer)
{
    openssl_check(pointer != NULL, kind->error, NULL);
    struct openssl_handle *handle = (struct openssl_handle *)object;
    if (!is_native(object, &kind->type) || handle->pointer || handle->is_borrowed) {
        kind->release(pointer);
        error_raise(error_type, "%s already initialized", kind->type.name);
    }
    handle->pointer = pointer;
    gc_account_external(kind->weight);
    return object;
}

value openssl_wrap(const struct openssl_kind *kind, void *pointer)
{
    return openssl_adopt((value)native_new(kind->klass, &kind->type, sizeof(struct openssl_handle)), kind, pointer);
}

void openssl_define_constants(value module, const struct openssl_constant *rows)
{
    for (; rows->name; rows++)
        constant_define(module, rows->name, integer_from_unsigned(rows->number));
}

value openssl_der_argument(value object)
{
    value der = is_string(object) ? VALUE_UNDEFINED : call_if_responds(object, SYM("to_der"), ARGUMENTS());
    return convert_to_string(is_undefined(der) ? object : der);
}

static BIO *checked(BIO *stream)
{
    openssl_check(stream != NULL, openssl_error, "BIO_new");
    return stream;
}

BIO *openssl_input(value string)
{
    return checked(BIO_new_mem_buf(string_bytes(string), openssl_length(string)));
}

BIO *openssl_output(void)
{
    return checked(BIO_new(BIO_s_mem()));
}

value openssl_output_take(BIO *output, long status, value error)
{
    char *bytes;
    long length = BIO_get_mem_data(output, &bytes);
    value result = string_new(bytes, length, ENCODING_BINARY);
    BIO_free(output);
    openssl_check(status > 0, error, NULL);
    ERR_clear_error();
    return result;
}

value openssl_bytes_take(unsigned char *bytes, long length, value error)
{
    openssl_check(bytes && length >= 0, error, NULL);
    value result = string_new((char *)bytes, length, ENCODING_BINARY);
    OPENSSL_free(bytes);
    return result;
}

void openssl_call_begin(struct openssl_call *call, value subject)
{
    *call = (struct openssl_call){.subject = subject};
    current_call = call;
}

struct openssl_call *openssl_call_current(void)
{
    return current_call;
}

void openssl_call_end(struct openssl_call *call)
{
    current_call = NULL;
    if (!call->thrown)
        return;
    ERR_clear_error();
    error_rethrow(call->thrown);
}

struct callback {
    value (*body)(value subject, void *data);
    value subject;
    void *data;
};

static value run_callback(void *data)
{
    struct callback *callback = data;
    return callback->body(callback->subject, callback->data);
}

value openssl_callback(value (*body)(value subject, void *data), void *data)
{
    struct openssl_call *call = current_call;
    if (!call || call->thrown)
        return VALUE_UNDEFINED;
    current_call = NULL;
    value result = error_protect(run_callback, &(struct callback){body, call->subject, data}, &call->thrown);
    current_call = call;
    return call->thrown ? VALUE_UNDEFINED : result;
}
