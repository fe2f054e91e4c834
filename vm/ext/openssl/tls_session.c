/* OpenSSL::SSL::Session. */
#include "vm/core/time/time.h"
#include "vm/ext/openssl/tls.h"

struct openssl_kind openssl_session = OPENSSL_KIND("SSL::Session", SSL_SESSION_free, 2048);

value openssl_session_get(SSL_SESSION *session)
{
    return openssl_wrap(&openssl_session, SSL_SESSION_up_ref(session) ? session : NULL);
}

static value session_initialize(value self, int argc, const value *argv)
{
    if (is_native(argv[0], &openssl_socket.type)) {
        SSL_SESSION *session = SSL_get1_session(openssl_pointer(argv[0], &openssl_socket));
        openssl_check(session != NULL, openssl_session.error, "no session available");
        return openssl_adopt(self, &openssl_session, session);
    }
    value input = convert_to_string(argv[0]);
    const unsigned char *bytes = openssl_bytes(input);
    SSL_SESSION *session = d2i_SSL_SESSION(NULL, &bytes, string_length(input));
    if (!session) {
        BIO *stream = openssl_input(input);
        session = PEM_read_bio_SSL_SESSION(stream, NULL, NULL, "");
        BIO_free(stream);
    }
    ERR_clear_error();
    if (!session)
        error_raise(error_argument, "unknown type");
    return openssl_adopt(self, &openssl_session, session);
}

static value identifier(const SSL_SESSION *session)
{
    unsigned length;
    const unsigned char *bytes = SSL_SESSION_get_id(session, &length);
    return string_new((const char *)bytes, length, ENCODING_BINARY);
}

static bool equals(const SSL_SESSION *session, const SSL_SESSION *other)
{
    return SSL_SESSION_get_protocol_version(session) == SSL_SESSION_get_protocol_version(other) &&
           string_equal(identifier(session), identifier(other));
}

static value encode(const SSL_SESSION *session)
{
    unsigned char *bytes = NULL;
    int length = i2d_SSL_SESSION(session, &bytes);
    return openssl_bytes_take(bytes, length, openssl_session.error);
}

/* Through DER, which leaves behind OpenSSL's mark that the original has left a cache and cannot be resumed. */
static value session_initialize_copy(value self, int argc, const value *argv)
{
    return session_initialize(self, 1, (value[]){encode(openssl_pointer(argv[0], &openssl_session))});
}

#define READER(name, result) OPENSSL_READER(session_##name, openssl_session, result)
#define WRITER(name, status) OPENSSL_WRITER(session_##name, openssl_session, status)
READER(id, identifier(it))
READER(equals,
       boolean(is_native(argv[0], &openssl_session.type) && equals(it, openssl_pointer(argv[0], &openssl_session))))
READER(time, time_from_timespec((struct timespec){.tv_sec = SSL_SESSION_get_time(it)}))
WRITER(set_time, (SSL_SESSION_set_time(it, time_to_timespec(argv[0]).tv_sec), true))
READER(timeout, integer_from_long(SSL_SESSION_get_timeout(it)))
WRITER(set_timeout, (int)SSL_SESSION_set_timeout(it, convert_to_long(argv[0])))
READER(to_der, encode(it))
READER(to_pem, openssl_item_print(OPENSSL_PRINTER(PEM_write_bio_SSL_SESSION), it, openssl_session.error))
READER(to_text, openssl_item_print(OPENSSL_PRINTER(SSL_SESSION_print), it, openssl_session.error))

static const struct builtin methods[] = {
    {"initialize", session_initialize, 1, 1, BUILTIN_PRIVATE},
    {"initialize_copy", session_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"id", session_id, 0, 0, 0},
    {"==", session_equals, 1, 1, 0},
    {"time", session_time, 0, 0, 0},
    {"time=", session_set_time, 1, 1, 0},
    {"timeout", session_timeout, 0, 0, 0},
    {"timeout=", session_set_timeout, 1, 1, 0},
    {"to_der", session_to_der, 0, 0, 0},
    {"to_pem", session_to_pem, 0, 0, 0},
    {"to_text", session_to_text, 0, 0, 0},
    {0},
};

void openssl_session_initialize(void)
{
    define_methods(openssl_kind_define(&openssl_session, openssl_tls_module(), "Session", NULL), methods);
    openssl_session.error = class_define(openssl_session.klass, "SessionError", openssl_error);
}
