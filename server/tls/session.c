#include "server/tls/session.h"

#include "server/log/log.h"
#include "server/tls/context.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/socket.h>

enum {
    /* With the record that an earlier read left unfinished, this always decrypts to less than TLS_RECEIVE_SIZE. */
    READ_SIZE = TLS_RECEIVE_SIZE - SSL3_RT_MAX_PACKET_SIZE,
    /* Several records share a system call. */
    SEAL_SIZE = 4 * SSL3_RT_MAX_PLAIN_LENGTH,
    /* Only a peer that provokes alerts and reads none can have more than this waiting. */
    MOST_UNSENT = 4 * SEAL_SIZE,
};

static const char PLAIN_REFUSAL[] = "HTTP/1.1 400 Bad Request\r\ncontent-type: text/plain\r\ncontent-length: 43\r\n"
                                    "connection: close\r\n\r\nBad Request: this port speaks https:// only";

struct tls_session {
    SSL *ssl;
    int socket;
    const char *peer;
    struct slice received; /* Ciphertext that OpenSSL has yet to take. Empty between calls. */
    struct buffer sealed;  /* Ciphertext that the socket has yet to take. */
    size_t covered;        /* How much of the caller's output that stands for. */
    bool has_failed;
    pthread_mutex_t sending;
};

static BIO_METHOD *memory_method;

static int read_received(BIO *bio, char *bytes, int size)
{
    struct tls_session *session = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if (session->received.length == 0) {
        BIO_set_retry_read(bio);
        return -1;
    }
    struct slice piece = slice_take(&session->received, MIN((size_t)size, session->received.length));
    memcpy(bytes, piece.bytes, piece.length);
    return (int)piece.length;
}

static int write_sealed(BIO *bio, const char *bytes, int length)
{
    struct tls_session *session = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    buffer_append(&session->sealed, (struct slice){bytes, (size_t)length});
    return session->sealed.failed || buffer_length(&session->sealed) > MOST_UNSENT ? -1 : length;
}

static long control(BIO *bio, int command, long number, void *pointer)
{
    return command == BIO_CTRL_FLUSH;
}

/* Sessions are made on one thread at a time. */
static BIO *new_bio(void)
{
    if (memory_method == NULL && (memory_method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "session")) != NULL) {
        BIO_meth_set_read(memory_method, read_received);
        BIO_meth_set_write(memory_method, write_sealed);
        BIO_meth_set_ctrl(memory_method, control);
    }
    return memory_method != NULL ? BIO_new(memory_method) : NULL;
}

struct tls_session *tls_session_adopt(int socket, SSL *ssl)
{
    struct tls_session *session = malloc(sizeof *session);
    BIO *bio = session != NULL && ssl != NULL ? new_bio() : NULL;
    if (bio == NULL) {
        free(session);
        SSL_free(ssl);
        ERR_clear_error();
        return NULL;
    }
    *session = (struct tls_session){.ssl = ssl, .socket = socket, .sending = PTHREAD_MUTEX_INITIALIZER};
    BIO_set_data(bio, session);
    BIO_set_init(bio, true);
    SSL_set_bio(ssl, bio, bio);
    return session;
}

struct tls_session *tls_session_accept(int socket, const char *peer)
{
    struct tls_session *session = tls_session_adopt(socket, SSL_new(tls_context()));
    if (session != NULL) {
        session->peer = peer;
        SSL_set_accept_state(session->ssl);
    }
    return session;
}

void tls_session_free(struct tls_session *session)
{
    if (session != NULL) {
        SSL_free(session->ssl);
        buffer_free(&session->sealed);
        free(session);
    }
}

int tls_session_detach(struct tls_session *session)
{
    int copy = fcntl(session->socket, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0) {
        session->socket = copy;
        session->peer = NULL;
    }
    return copy;
}

bool tls_session_has_unsent(const struct tls_session *session)
{
    return buffer_length(&session->sealed) > 0;
}

static bool push(struct tls_session *session)
{
    struct slice unsent = buffer_contents(&session->sealed);
    ssize_t sent = unsent.length > 0 ? send(session->socket, unsent.bytes, unsent.length, MSG_NOSIGNAL) : 0;
    if (sent < 0) {
        return errno == EAGAIN || errno == EINTR;
    }
    buffer_consume(&session->sealed, (size_t)sent);
    return true;
}

static void release_memory(struct tls_session *session)
{
    if (!tls_session_has_unsent(session)) {
        buffer_clear(&session->sealed);
    }
}

static void note_failure(struct tls_session *session)
{
    session->has_failed = true;
    if (ERR_GET_REASON(ERR_peek_last_error()) == SSL_R_HTTP_REQUEST) {
        buffer_append_text(&session->sealed, PLAIN_REFUSAL);
    }
    const char *reason = tls_context_take_error();
    if (session->peer != NULL) {
        log_sparingly("TLS with %s failed: %s", session->peer, reason);
    }
}

static bool has_ended(const struct tls_session *session)
{
    return session->has_failed || (SSL_get_shutdown(session->ssl) & SSL_RECEIVED_SHUTDOWN) != 0;
}

static size_t decrypt(struct tls_session *session, struct slice ciphertext, char *plaintext)
{
    size_t total = 0;
    /* SSL_get_error would believe an error that the application left in this thread's queue. */
    if (ERR_peek_error() != 0) {
        ERR_clear_error();
    }
    session->received = ciphertext;
    while (session->received.length > 0 && !has_ended(session)) {
        size_t length;
        if (SSL_read_ex(session->ssl, plaintext + total, TLS_RECEIVE_SIZE - total, &length) == 1) {
            total += length;
        } else if (!has_ended(session) && SSL_get_error(session->ssl, 0) != SSL_ERROR_WANT_READ) {
            note_failure(session);
        }
    }
    session->received = (struct slice){0};
    return total;
}

ssize_t tls_session_receive(struct tls_session *session, char plaintext[TLS_RECEIVE_SIZE])
{
    char ciphertext[READ_SIZE];
    ssize_t received = recv(session->socket, ciphertext, sizeof ciphertext, 0);
    if (received == 0 || (received < 0 && errno != EAGAIN && errno != EINTR)) {
        return 0;
    }
    size_t length = decrypt(session, (struct slice){ciphertext, (size_t)MAX(received, 0)}, plaintext);
    bool is_connected = push(session);
    release_memory(session);
    /* The end came behind data. This keeps the socket readable, so that the caller returns to hear of it. */
    if (length > 0 && has_ended(session)) {
        shutdown(session->socket, SHUT_RD);
    }
    if (length > 0 || has_ended(session) || !is_connected) {
        return (ssize_t)length;
    }
    errno = EAGAIN;
    return -1;
}

static bool seal(struct tls_session *session, struct slice plaintext)
{
    size_t written;
    if (!session->has_failed && SSL_write_ex(session->ssl, plaintext.bytes, plaintext.length, &written) != 1) {
        ERR_clear_error();
        session->has_failed = true;
    }
    return !session->has_failed;
}

static bool send_locked(struct tls_session *session, struct buffer *output)
{
    while (push(session)) {
        if (tls_session_has_unsent(session)) {
            return true;
        }
        buffer_consume(output, session->covered);
        session->covered = MIN(buffer_length(output), SEAL_SIZE);
        if (session->covered == 0) {
            release_memory(session);
            return true;
        }
        if (!seal(session, (struct slice){buffer_contents(output).bytes, session->covered})) {
            session->covered = 0;
            return false;
        }
    }
    return false;
}

bool tls_session_send(struct tls_session *session, struct buffer *output)
{
    pthread_mutex_lock(&session->sending);
    bool is_connected = send_locked(session, output);
    pthread_mutex_unlock(&session->sending);
    return is_connected;
}

void tls_session_close(struct tls_session *session, struct slice last)
{
    pthread_mutex_lock(&session->sending);
    if (last.length > 0) {
        seal(session, last);
    }
    bool is_open = SSL_is_init_finished(session->ssl) && (SSL_get_shutdown(session->ssl) & SSL_SENT_SHUTDOWN) == 0;
    if (is_open && !session->has_failed && SSL_shutdown(session->ssl) < 0) {
        ERR_clear_error();
    }
    push(session);
    pthread_mutex_unlock(&session->sending);
}
