/* OpenSSL::SSL::SSLContext. Most settings wait in instance variables until `setup`, which is in Ruby. */
#include "vm/core/io/io.h"
#include "vm/core/time/time.h"
#include "vm/ext/openssl/tls.h"

struct openssl_kind openssl_context = OPENSSL_KIND("SSL::SSLContext", SSL_CTX_free, 32768);

/* The gem's `initialize` is Ruby and does not call super, so allocating makes the context. */
static value allocate(value klass)
{
    value self = (value)native_new(klass, &openssl_context.type, sizeof(struct openssl_handle));
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    openssl_adopt(self, &openssl_context, context);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                  SSL_MODE_AUTO_RETRY | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_dh_auto(context, true);
    field_set(self, SYM("lock"), mutex_new());
    return self;
}

value openssl_cipher_suite_get(const SSL_CIPHER *suite)
{
    if (!suite)
        return VALUE_NIL;
    int algorithm_bits;
    int bits = SSL_CIPHER_get_bits(suite, &algorithm_bits);
    return ARRAY(openssl_text(SSL_CIPHER_get_name(suite)), openssl_text(SSL_CIPHER_get_version(suite)), fixnum(bits),
                 fixnum(algorithm_bits));
}

static value cipher_suites(const SSL_CTX *context)
{
    value result = array_new(0);
    STACK_OF(SSL_CIPHER) *suites = SSL_CTX_get_ciphers(context);
    for (int index = 0; index < sk_SSL_CIPHER_num(suites); index++)
        array_push(result, openssl_cipher_suite_get(sk_SSL_CIPHER_value(suites, index)));
    return result;
}

static int named(int status, const char *what)
{
    openssl_check(status, openssl_context.error, what);
    return status;
}

static int set_options(SSL_CTX *context, value options)
{
    uint64_t bits = is_nil(options) ? SSL_OP_ALL : integer_low_bits(convert_to_integer(options));
    SSL_CTX_clear_options(context, SSL_CTX_get_options(context));
    SSL_CTX_set_options(context, bits);
    return true;
}

static int set_dh_parameters(SSL_CTX *context, EVP_PKEY *parameters)
{
    if (!EVP_PKEY_is_a(parameters, "DH"))
        error_raise(openssl_context.error, "invalid pkey type %s (expected DH)", EVP_PKEY_get0_type_name(parameters));
    if (!SSL_CTX_set0_tmp_dh_pkey(context, parameters))
        return false;
    SSL_CTX_set_dh_auto(context, false);
    return EVP_PKEY_up_ref(parameters);
}

/* (certificate, key, chain or nil) */
static int use_identity(SSL_CTX *context, const value *argv)
{
    X509 *certificate = openssl_pointer(argv[0], &openssl_certificate);
    EVP_PKEY *key = openssl_pointer(argv[1], &openssl_key);
    STACK_OF(X509) *chain = openssl_certificates_new(argv[2]);
    int status = SSL_CTX_use_certificate(context, certificate) && SSL_CTX_use_PrivateKey(context, key) &&
                 SSL_CTX_check_private_key(context) && (sk_X509_num(chain) == 0 || SSL_CTX_set1_chain(context, chain));
    sk_X509_pop_free(chain, X509_free);
    return status;
}

static int add_chain_certificate(SSL_CTX *context, X509 *certificate)
{
    return SSL_CTX_add_extra_chain_cert(context, certificate) && X509_up_ref(certificate);
}

static int set_protocols(SSL_CTX *context, value wire)
{
    return SSL_CTX_set_alpn_protos(context, openssl_bytes(wire), openssl_length(wire)) == 0;
}

static int set_session_context(SSL_CTX *context, value name)
{
    return SSL_CTX_set_session_id_context(context, openssl_bytes(name), openssl_length(name));
}

static value context_setup_lock(value self, int argc, const value *argv)
{
    return field_get(self, SYM("lock"));
}

static value context_complete(value self, int argc, const value *argv)
{
    SSL_CTX_set_verify(openssl_pointer(self, &openssl_context), convert_to_int(argv[0]), openssl_store_on_verify);
    openssl_callbacks_install(self);
    object_freeze(self);
    return VALUE_TRUE;
}

static value cache_statistics(SSL_CTX *context)
{
    static const struct openssl_constant counters[] = {
        {"cache_num", SSL_CTRL_SESS_NUMBER},
        {"connect", SSL_CTRL_SESS_CONNECT},
        {"connect_good", SSL_CTRL_SESS_CONNECT_GOOD},
        {"connect_renegotiate", SSL_CTRL_SESS_CONNECT_RENEGOTIATE},
        {"accept", SSL_CTRL_SESS_ACCEPT},
        {"accept_good", SSL_CTRL_SESS_ACCEPT_GOOD},
        {"accept_renegotiate", SSL_CTRL_SESS_ACCEPT_RENEGOTIATE},
        {"cache_hits", SSL_CTRL_SESS_HIT},
        {"cb_hits", SSL_CTRL_SESS_CB_HIT},
        {"cache_misses", SSL_CTRL_SESS_MISSES},
        {"cache_full", SSL_CTRL_SESS_CACHE_FULL},
        {"timeouts", SSL_CTRL_SESS_TIMEOUTS},
    };
    value result = hash_new(0);
    for (size_t index = 0; index < COUNT_OF(counters); index++) {
        long count = SSL_CTX_ctrl(context, (int)counters[index].number, 0, NULL);
        hash_set(result, convert_to_symbol(string_from_text(counters[index].name)), fixnum(count));
    }
    return result;
}

static value change_cache(value self, int (*change)(SSL_CTX *context, SSL_SESSION *session), value object)
{
    SSL_CTX *context = openssl_pointer(self, &openssl_context);
    SSL_SESSION *session = openssl_pointer(object, &openssl_session);
    struct openssl_call call;
    openssl_call_begin(&call, self);
    int status = change(context, session);
    openssl_callbacks_end(&call);
    return boolean(status == 1);
}

static value context_add_session(value self, int argc, const value *argv)
{
    return change_cache(self, SSL_CTX_add_session, argv[0]);
}

static value context_remove_session(value self, int argc, const value *argv)
{
    return change_cache(self, SSL_CTX_remove_session, argv[0]);
}

static value context_flush_sessions(value self, int argc, const value *argv)
{
    SSL_CTX *context = openssl_pointer(self, &openssl_context);
    if (argc > 0 && !is_nil(argv[0]) && !is_time(argv[0]))
        error_raise(error_argument, "arg must be Time or nil");
    long now = argc > 0 && !is_nil(argv[0]) ? time_to_timespec(argv[0]).tv_sec : time(NULL);
    struct openssl_call call;
    openssl_call_begin(&call, self);
    SSL_CTX_flush_sessions(context, now);
    openssl_callbacks_end(&call);
    return self;
}

#define READER(name, result) OPENSSL_READER(context_##name, openssl_context, result)
#define WRITER(name, status) OPENSSL_WRITER(context_##name, openssl_context, status)
READER(options, integer_from_unsigned(SSL_CTX_get_options(it)))
WRITER(set_options, set_options(it, argv[0]))
WRITER(set_lowest,
       named((int)SSL_CTX_set_min_proto_version(it, convert_to_int(argv[0])), "SSL_CTX_set_min_proto_version"))
WRITER(set_highest,
       named((int)SSL_CTX_set_max_proto_version(it, convert_to_int(argv[0])), "SSL_CTX_set_max_proto_version"))
READER(ciphers, cipher_suites(it))
WRITER(set_ciphers, named(SSL_CTX_set_cipher_list(it, string_to_text(argv[0])), "SSL_CTX_set_cipher_list"))
WRITER(set_suites, named(SSL_CTX_set_ciphersuites(it, string_to_text(argv[0])), "SSL_CTX_set_ciphersuites"))
WRITER(set_signatures, (int)SSL_CTX_set1_sigalgs_list(it, string_to_text(argv[0])))
WRITER(set_client_signatures, (int)SSL_CTX_set1_client_sigalgs_list(it, string_to_text(argv[0])))
WRITER(set_groups, (int)SSL_CTX_set1_groups_list(it, string_to_text(argv[0])))
WRITER(set_dh, set_dh_parameters(it, openssl_pointer(argv[0], &openssl_key)))
READER(security_level, fixnum(SSL_CTX_get_security_level(it)))
WRITER(set_security_level, (SSL_CTX_set_security_level(it, convert_to_int(argv[0])), true))
READER(signal_fallback, (SSL_CTX_set_mode(it, SSL_MODE_SEND_FALLBACK_SCSV), VALUE_NIL))
READER(cache_mode, fixnum(SSL_CTX_get_session_cache_mode(it)))
READER(set_cache_mode, (SSL_CTX_set_session_cache_mode(it, convert_to_long(argv[0])), argv[0]))
READER(cache_size, fixnum(SSL_CTX_sess_get_cache_size(it)))
READER(set_cache_size, (SSL_CTX_sess_set_cache_size(it, convert_to_long(argv[0])), argv[0]))
READER(cache_statistics, cache_statistics(it))
WRITER(use_identity, use_identity(it, argv))
WRITER(use_store, (SSL_CTX_set1_cert_store(it, openssl_store_prepare(argv[0])), true))
WRITER(add_chain, add_chain_certificate(it, openssl_pointer(argv[0], &openssl_certificate)))
WRITER(add_client_ca, SSL_CTX_add_client_CA(it, openssl_pointer(argv[0], &openssl_certificate)))
WRITER(trust_file, named(openssl_store_load_file(SSL_CTX_get_cert_store(it), argv[0]), "cannot load ca_file"))
WRITER(trust_folder, SSL_CTX_load_verify_dir(it, string_to_text(convert_to_path(argv[0]))))
WRITER(set_depth, (SSL_CTX_set_verify_depth(it, convert_to_int(argv[0])), true))
WRITER(set_timeout, (SSL_CTX_set_timeout(it, convert_to_long(argv[0])), true))
WRITER(set_protocols, set_protocols(it, convert_to_string(argv[0])))
WRITER(set_session_context, set_session_context(it, convert_to_string(argv[0])))

static const struct builtin methods[] = {
    {"options", context_options, 0, 0, 0},
    {"options=", context_set_options, 1, 1, 0},
    {"ciphers", context_ciphers, 0, 0, 0},
    {"sigalgs=", context_set_signatures, 1, 1, 0},
    {"client_sigalgs=", context_set_client_signatures, 1, 1, 0},
    {"groups=", context_set_groups, 1, 1, 0},
    {"ecdh_curves=", context_set_groups, 1, 1, 0},
    {"tmp_dh=", context_set_dh, 1, 1, 0},
    {"security_level", context_security_level, 0, 0, 0},
    {"security_level=", context_set_security_level, 1, 1, 0},
    {"enable_fallback_scsv", context_signal_fallback, 0, 0, 0},
    {"session_add", context_add_session, 1, 1, 0},
    {"session_remove", context_remove_session, 1, 1, 0},
    {"session_cache_mode", context_cache_mode, 0, 0, 0},
    {"session_cache_mode=", context_set_cache_mode, 1, 1, 0},
    {"session_cache_size", context_cache_size, 0, 0, 0},
    {"session_cache_size=", context_set_cache_size, 1, 1, 0},
    {"session_cache_stats", context_cache_statistics, 0, 0, 0},
    {"flush_sessions", context_flush_sessions, 0, 1, 0},
    {"__set_lowest_version", context_set_lowest, 1, 1, BUILTIN_PRIVATE},
    {"__set_highest_version", context_set_highest, 1, 1, BUILTIN_PRIVATE},
    {"__set_ciphers", context_set_ciphers, 1, 1, BUILTIN_PRIVATE},
    {"__set_suites", context_set_suites, 1, 1, BUILTIN_PRIVATE},
    {"__use_identity", context_use_identity, 3, 3, BUILTIN_PRIVATE},
    {"__use_store", context_use_store, 1, 1, BUILTIN_PRIVATE},
    {"__add_chain", context_add_chain, 1, 1, BUILTIN_PRIVATE},
    {"__add_client_ca", context_add_client_ca, 1, 1, BUILTIN_PRIVATE},
    {"__trust_file", context_trust_file, 1, 1, BUILTIN_PRIVATE},
    {"__trust_folder", context_trust_folder, 1, 1, BUILTIN_PRIVATE},
    {"__set_depth", context_set_depth, 1, 1, BUILTIN_PRIVATE},
    {"__set_timeout", context_set_timeout, 1, 1, BUILTIN_PRIVATE},
    {"__set_protocols", context_set_protocols, 1, 1, BUILTIN_PRIVATE},
    {"__set_session_context", context_set_session_context, 1, 1, BUILTIN_PRIVATE},
    {"__setup_lock", context_setup_lock, 0, 0, BUILTIN_PRIVATE},
    {"__complete", context_complete, 1, 1, BUILTIN_PRIVATE},
    {0},
};

void openssl_context_initialize(void)
{
    value klass = openssl_kind_define(&openssl_context, openssl_tls_module(), "SSLContext", "SSLError");
    class_set_allocator(klass, allocate);
    define_methods(klass, methods);
}
