#include "server/tls/context.h"

#include "server/log/log.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

/* For TLS 1.2: forward secrecy and authenticated encryption, which all of 1.3's ciphers have. */
static const char CIPHERS[] = "ECDHE+AESGCM:ECDHE+CHACHA20";
static const unsigned char PROTOCOLS[] = "\x08http/1.1\x08http/1.0";

static SSL_CTX *current;

SSL_CTX *tls_context(void)
{
    return current;
}

const char *tls_context_take_error(void)
{
    unsigned long error = ERR_peek_error();
    const char *reason = ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    ERR_clear_error();
    return reason != NULL ? reason : "no reason was given";
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_length,
                           const unsigned char *offered, unsigned offered_length, void *data)
{
    int outcome = SSL_select_next_proto((unsigned char **)chosen, chosen_length, PROTOCOLS, sizeof PROTOCOLS - 1,
                                        offered, offered_length);
    return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* OpenSSL would otherwise ask at the terminal, and a daemon would hang. */
static int refuse_passphrase(char *passphrase, int size, int is_writing, void *was_asked)
{
    *(bool *)was_asked = true;
    return -1;
}

static bool set_rules(SSL_CTX *context)
{
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
    /* An idle connection then holds no record buffers, which are most of its size. */
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    /* A cache would be one worker's alone. Tickets work everywhere, and one can be used many times. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 1);
    SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
    return SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1 &&
           SSL_CTX_set_cipher_list(context, CIPHERS) == 1;
}

static bool read_files(SSL_CTX *context, const struct settings *settings, struct problem *problem)
{
    const char *certificate = settings->tls_certificate;
    const char *key = settings->tls_key;
    static bool is_encrypted;
    is_encrypted = false;
    SSL_CTX_set_default_passwd_cb(context, refuse_passphrase);
    SSL_CTX_set_default_passwd_cb_userdata(context, &is_encrypted);
    /* In this order a key that does not fit is dropped in silence, whatever its type, and the last check tells. */
    if (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1) {
        const char *reason = tls_context_take_error();
        return problem_set(problem, "tls.key: cannot read a PEM private key from %s: %s", key,
                           is_encrypted ? "it has a passphrase" : reason);
    }
    if (SSL_CTX_use_certificate_chain_file(context, certificate) != 1) {
        return problem_set(problem, "tls.certificate: cannot read a PEM certificate from %s: %s", certificate,
                           tls_context_take_error());
    }
    if (SSL_CTX_check_private_key(context) != 1) {
        ERR_clear_error();
        return problem_set(problem, "tls.key: %s is not the key of the first certificate in %s", key, certificate);
    }
    if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context))) < 0) {
        log_line("tls.certificate: %s has expired, and clients will refuse it", certificate);
    }
    return true;
}

static bool is_needed(const struct settings *settings)
{
    bool needed = settings->admin.is_tls;
    for (unsigned i = 0; i < settings->bind.count; i++) {
        needed |= settings->bind.items[i].is_tls;
    }
    return needed;
}

bool tls_context_load(const struct settings *settings, struct problem *problem)
{
    if (!is_needed(settings)) {
        return true;
    }
    if (settings->tls_certificate[0] == '\0' || settings->tls_key[0] == '\0') {
        return problem_set(problem, "an ssl:// address needs both tls.certificate and tls.key");
    }
    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    bool loaded = context != NULL && set_rules(context)
                      ? read_files(context, settings, problem)
                      : problem_set(problem, "cannot set up TLS: %s", tls_context_take_error());
    /* Connections that use the earlier one hold references to it. */
    SSL_CTX_free(loaded ? current : context);
    current = loaded ? context : current;
    return loaded;
}
