/* OpenSSL::X509::Store and StoreContext. */
#include <pthread.h>

#include "vm/core/io/io.h"
#include "vm/core/time/time.h"
#include "vm/ext/openssl/x509.h"

static void release_verification(X509_STORE_CTX *context)
{
    STACK_OF(X509) *untrusted = X509_STORE_CTX_get0_untrusted(context);
    X509 *certificate = X509_STORE_CTX_get0_cert(context);
    X509_STORE_CTX_free(context);
    sk_X509_pop_free(untrusted, X509_free);
    X509_free(certificate);
}

static struct openssl_kind openssl_store = OPENSSL_KIND("X509::Store", X509_STORE_free, 8192);
static struct openssl_kind verification = OPENSSL_KIND("X509::StoreContext", release_verification, 1024);

/* Held while a file is read without the GVL, and across a fork, so that no child gets a store that is locked. */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static void lock_loading(void)
{
    pthread_mutex_lock(&loading);
}

static void unlock_loading(void)
{
    pthread_mutex_unlock(&loading);
}

struct load {
    X509_STORE *store;
    const char *path;
    int status;
};

static void run_load(void *data)
{
    struct load *load = data;
    lock_loading();
    load->status = X509_STORE_load_file(load->store, load->path);
    unlock_loading();
}

/* A system's bundle takes about a tenth of a second. */
int openssl_store_load_file(X509_STORE *store, value path)
{
    struct load load = {store, string_to_text(string_frozen(convert_to_path(path))), 0};
    thread_without_gvl_uninterrupted(run_load, &load);
    return load.status;
}

X509_STORE *openssl_store_prepare(value store)
{
    X509_STORE *pointer = openssl_pointer(store, &openssl_store);
    if (is_nil(field_get(store, SYM("bundle"))))
        return pointer;
    /* A thread that comes meanwhile loads it too, which adds nothing, rather than go on with half of it. */
    openssl_store_load_file(pointer, field_get(store, SYM("bundle")));
    ERR_clear_error();
    field_set_unchecked(store, SYM("bundle"), VALUE_NIL);
    return pointer;
}

/* `require "openssl"` calls this, so the bundle is only noted, and read when the store is first used. */
static value store_set_default_paths(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    const char *bundle = secure_getenv(X509_get_default_cert_file_env());
    X509_LOOKUP *lookup = X509_STORE_add_lookup(openssl_store_prepare(self), X509_LOOKUP_hash_dir());
    openssl_check(lookup != NULL, openssl_store.error, NULL);
    X509_LOOKUP_add_dir(lookup, NULL, X509_FILETYPE_DEFAULT);
    ERR_clear_error();
    field_set(self, SYM("bundle"), string_from_text(bundle ? bundle : X509_get_default_cert_file()));
    return VALUE_NIL;
}

static value store_initialize(value self, int argc, const value *argv)
{
    if (argc > 0)
        warn_always("OpenSSL::X509::Store.new does not take any arguments");
    return openssl_adopt(self, &openssl_store, X509_STORE_new());
}

static int set_time(X509_VERIFY_PARAM *parameters, value time)
{
    X509_VERIFY_PARAM_set_time(parameters, time_to_timespec(time).tv_sec);
    return true;
}

#define WRITER(name, status) OPENSSL_WRITER(store_##name, openssl_store, status)
WRITER(set_flags, X509_STORE_set_flags(it, convert_to_long(argv[0])))
WRITER(set_purpose, X509_STORE_set_purpose(it, convert_to_int(argv[0])))
WRITER(set_trust, X509_STORE_set_trust(it, convert_to_int(argv[0])))
WRITER(set_time, set_time(X509_STORE_get0_param(it), argv[0]))
WRITER(add_file, openssl_store_load_file(it, argv[0]))
WRITER(add_path, X509_STORE_load_path(it, string_to_text(convert_to_path(argv[0]))))
WRITER(add_certificate, X509_STORE_add_cert(it, openssl_pointer(argv[0], &openssl_certificate)))
WRITER(add_crl, X509_STORE_add_crl(it, openssl_pointer(argv[0], &openssl_crl)))
#undef WRITER

static const struct builtin store_methods[] = {
    {"initialize", store_initialize, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"set_default_paths", store_set_default_paths, 0, 0, 0},
    {"flags=", store_set_flags, 1, 1, 0},
    {"purpose=", store_set_purpose, 1, 1, 0},
    {"trust=", store_set_trust, 1, 1, 0},
    {"time=", store_set_time, 1, 1, 0},
    {"__add_file", store_add_file, 1, 1, BUILTIN_PRIVATE},
    {"__add_path", store_add_path, 1, 1, BUILTIN_PRIVATE},
    {"__add_cert", store_add_certificate, 1, 1, BUILTIN_PRIVATE},
    {"__add_crl", store_add_crl, 1, 1, BUILTIN_PRIVATE},
    {0},
};

struct question {
    int passed;
    X509_STORE_CTX *context;
    struct openssl_handle *handle;
};

static value ask(value subject, void *data)
{
    struct question *question = data;
    question->handle = (struct openssl_handle *)object_allocate(verification.klass);
    question->handle->is_borrowed = true;
    question->handle->pointer = question->context;
    return CALL(subject, "__verify", boolean(question->passed), (value)question->handle);
}

int openssl_store_on_verify(int passed, X509_STORE_CTX *context)
{
    struct question question = {passed, context, NULL};
    value answer = openssl_callback(ask, &question);
    if (question.handle)
        question.handle->pointer = NULL;
    if (is_nil(answer))
        return passed;
    if (answer == VALUE_TRUE)
        X509_STORE_CTX_set_error(context, X509_V_OK);
    else if (X509_STORE_CTX_get_error(context) == X509_V_OK)
        X509_STORE_CTX_set_error(context, X509_V_ERR_CERT_REJECTED);
    return answer == VALUE_TRUE;
}

static value verification_initialize(value self, int argc, const value *argv)
{
    X509_STORE *store = openssl_store_prepare(argv[0]);
    X509 *certificate = argc > 1 && !is_nil(argv[1]) ? openssl_pointer(argv[1], &openssl_certificate) : NULL;
    STACK_OF(X509) *untrusted = openssl_certificates_new(argc > 2 ? argv[2] : VALUE_NIL);
    X509_STORE_CTX *context = X509_STORE_CTX_new();
    if (!context || !X509_STORE_CTX_init(context, store, certificate, untrusted)) {
        X509_STORE_CTX_free(context);
        sk_X509_pop_free(untrusted, X509_free);
        openssl_raise(verification.error, "X509_STORE_CTX_init");
    }
    if (certificate)
        X509_up_ref(certificate);
    X509_STORE_CTX_set_verify_cb(context, openssl_store_on_verify);
    openssl_adopt(self, &verification, context);
    /* OpenSSL takes no reference to the store, which this field keeps alive. */
    field_set(self, SYM("@store"), argv[0]);
    return self;
}

static value verification_verify(value self, int argc, const value *argv)
{
    X509_STORE_CTX *context = openssl_pointer(self, &verification);
    struct openssl_call call;
    openssl_call_begin(&call, self);
    int status = X509_verify_cert(context);
    openssl_call_end(&call);
    openssl_check(status >= 0, openssl_certificate.error, "X509_verify_cert");
    ERR_clear_error();
    return boolean(status);
}

#define READER(name, result) OPENSSL_READER(verification_##name, verification, result)
#define WRITER(name, status) OPENSSL_WRITER(verification_##name, verification, status)
READER(chain, openssl_certificates_get(X509_STORE_CTX_get0_chain(it)))
READER(error, fixnum(X509_STORE_CTX_get_error(it)))
WRITER(set_error, (X509_STORE_CTX_set_error(it, convert_to_int(argv[0])), true))
READER(error_string, openssl_text(X509_verify_cert_error_string(X509_STORE_CTX_get_error(it))))
READER(error_depth, fixnum(X509_STORE_CTX_get_error_depth(it)))
READER(certificate, openssl_certificate_get(X509_STORE_CTX_get_current_cert(it)))
READER(crl, openssl_crl_get(X509_STORE_CTX_get0_current_crl(it)))
WRITER(set_flags, (X509_STORE_CTX_set_flags(it, convert_to_long(argv[0])), true))
WRITER(set_purpose, X509_STORE_CTX_set_purpose(it, convert_to_int(argv[0])))
WRITER(set_trust, X509_STORE_CTX_set_trust(it, convert_to_int(argv[0])))
WRITER(set_time, set_time(X509_STORE_CTX_get0_param(it), argv[0]))

static const struct builtin verification_methods[] = {
    {"initialize", verification_initialize, 1, 3, BUILTIN_PRIVATE},
    {"verify", verification_verify, 0, 0, 0},
    {"chain", verification_chain, 0, 0, 0},
    {"error", verification_error, 0, 0, 0},
    {"error=", verification_set_error, 1, 1, 0},
    {"error_string", verification_error_string, 0, 0, 0},
    {"error_depth", verification_error_depth, 0, 0, 0},
    {"current_cert", verification_certificate, 0, 0, 0},
    {"current_crl", verification_crl, 0, 0, 0},
    {"flags=", verification_set_flags, 1, 1, 0},
    {"purpose=", verification_set_purpose, 1, 1, 0},
    {"trust=", verification_set_trust, 1, 1, 0},
    {"time=", verification_set_time, 1, 1, 0},
    {0},
};

void openssl_store_initialize(void)
{
    value module = openssl_x509_module();
    define_methods(openssl_kind_define(&openssl_store, module, "Store", "StoreError"), store_methods);
    define_methods(openssl_kind_define(&verification, module, "StoreContext", "StoreError"), verification_methods);
    pthread_atfork(lock_loading, unlock_loading, unlock_loading);
}
