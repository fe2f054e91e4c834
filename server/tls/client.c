#include "server/tls/client.h"

#include "server/base/monotonic.h"
#include "server/tls/context.h"
#include "server/tls/tunnel.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* Here even plain HTTP may carry the token. No certificate names these, and `prong reload` must reach an old one. */
static bool is_this_machine(const char *host)
{
    return address_host_is_loopback(host) || strcmp(host, "*") == 0 || strcmp(host, "0.0.0.0") == 0 ||
           strcmp(host, "::") == 0;
}

static bool shows_own_certificate(const SSL *ssl, const char *path)
{
    BIO *file = BIO_new_file(path, "r");
    X509 *own = file != NULL ? PEM_read_bio_X509(file, NULL, NULL, NULL) : NULL;
    bool is_same = own != NULL && X509_cmp(own, SSL_get0_peer_certificate(ssl)) == 0;
    X509_free(own);
    BIO_free(file);
    return is_same;
}

static bool shake_hands(SSL *ssl, int socket, const struct settings *settings, struct problem *problem)
{
    const char *host = settings->admin.name;
    struct timeval patience = monotonic_timeval(settings->timeout.head);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (ssl == NULL || SSL_set_fd(ssl, socket) != 1 || SSL_set1_host(ssl, host) != 1 || SSL_connect(ssl) != 1) {
        return problem_set(problem, "TLS with the admin port failed: %s", tls_context_take_error());
    }
    if (is_this_machine(host)) {
        return true;
    }
    long verdict = SSL_get0_peer_certificate(ssl) != NULL ? SSL_get_verify_result(ssl) : X509_V_ERR_UNSPECIFIED;
    return verdict == X509_V_OK ||
           (SSL_get0_peer_certificate(ssl) != NULL && shows_own_certificate(ssl, settings->tls_certificate)) ||
           problem_set(problem, "cannot trust %s: %s; set tls.certificate to a copy of its certificate", host,
                       X509_verify_cert_error_string(verdict));
}

static SSL *new_connection(const char *host)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    bool is_ready = context != NULL && SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1 &&
                    (is_this_machine(host) || SSL_CTX_set_default_verify_paths(context) == 1);
    SSL *ssl = is_ready ? SSL_new(context) : NULL;
    SSL_CTX_free(context);
    return ssl;
}

int tls_client_wrap(int socket, const struct settings *settings, struct problem *problem)
{
    signal(SIGPIPE, SIG_IGN);
    SSL *ssl = new_connection(settings->admin.name);
    if (!shake_hands(ssl, socket, settings, problem)) {
        SSL_free(ssl);
        close(socket);
        return -1;
    }
    fcntl(socket, F_SETFL, O_NONBLOCK);
    struct tls_session *session = tls_session_adopt(socket, ssl);
    int plain = session != NULL ? tls_tunnel_open(&session, settings->timeout.silence) : -1;
    if (plain < 0) {
        problem_set(problem, "cannot set up TLS: %s", strerror(errno));
    } else {
        fcntl(plain, F_SETFL, 0);
    }
    tls_session_free(session);
    close(socket);
    return plain;
}
