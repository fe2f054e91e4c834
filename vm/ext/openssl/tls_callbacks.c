/* OpenSSL's callbacks during a connection. Each calls a private method of the SSLSocket, and fails the handshake if
 * that raises; the exception then resumes once OpenSSL has returned. */
#include "vm/ext/openssl/tls.h"

/* A message with one String. */
struct message {
    value name;
    const void *bytes;
    long length;
};

static value send_message(value subject, void *data)
{
    struct message *message = data;
    return call_method(subject, message->name, ARGUMENTS(string_new(message->bytes, message->length, ENCODING_BINARY)));
}

static value switch_context(value subject, void *connection)
{
    value name = string_from_text(SSL_get_servername(connection, TLSEXT_NAMETYPE_host_name));
    value context = CALL(subject, "__choose_context", name);
    if (!is_nil(context))
        openssl_check(SSL_set_SSL_CTX(connection, openssl_pointer(context, &openssl_context)) != NULL,
                      openssl_context.error, "SSL_set_SSL_CTX");
    return VALUE_NIL;
}

static int on_server_name(SSL *connection, int *alert, void *data)
{
    if (!SSL_get_servername(connection, TLSEXT_NAMETYPE_host_name))
        return SSL_TLSEXT_ERR_OK;
    return is_undefined(openssl_callback(switch_context, connection)) ? SSL_TLSEXT_ERR_ALERT_FATAL : SSL_TLSEXT_ERR_OK;
}

/* The answer is the offset of the chosen protocol in the offer, whose bytes outlive the callback. */
static int on_protocols(SSL *connection, const unsigned char **chosen, unsigned char *chosen_length,
                        const unsigned char *offer, unsigned int length, void *data)
{
    value offset = openssl_callback(send_message, &(struct message){SYM("__choose_protocol"), offer, length});
    if (!is_fixnum(offset))
        return SSL_TLSEXT_ERR_ALERT_FATAL;
    *chosen_length = offer[fixnum_value(offset)];
    *chosen = offer + fixnum_value(offset) + 1;
    return SSL_TLSEXT_ERR_OK;
}

struct identity {
    X509 **certificate;
    EVP_PKEY **key;
};

static value choose_identity(value subject, void *data)
{
    struct identity *identity = data;
    value pair = CALL(subject, "__choose_identity");
    if (is_nil(pair))
        return pair;
    pair = convert_to_array(pair);
    X509 *certificate = openssl_pointer(array_at(pair, 0), &openssl_certificate);
    *identity->key = openssl_pointer(array_at(pair, 1), &openssl_key);
    *identity->certificate = certificate;
    return boolean(X509_up_ref(certificate) && EVP_PKEY_up_ref(*identity->key));
}

static int on_certificate_request(SSL *connection, X509 **certificate, EVP_PKEY **key)
{
    return openssl_callback(choose_identity, &(struct identity){certificate, key}) == VALUE_TRUE;
}

static value find_session(value subject, void *message)
{
    value found = send_message(subject, message);
    return is_native(found, &openssl_session.type) && openssl_pointer(found, &openssl_session) ? found : VALUE_NIL;
}

static SSL_SESSION *on_session_wanted(SSL *connection, const unsigned char *id, int length, int *copy)
{
    value found = openssl_callback(find_session, &(struct message){SYM("__find_session"), id, length});
    *copy = true;
    return is_heap(found) ? openssl_pointer(found, &openssl_session) : NULL;
}

static value announce_session(value subject, void *session)
{
    return CALL(subject, "__session_made", openssl_session_get(session));
}

static int on_session_made(SSL *connection, SSL_SESSION *session)
{
    openssl_callback(announce_session, session);
    return 0;
}

/* OpenSSL may hold the cache's lock here, and both Ruby code and a collection could wait for that. So the session is
 * only noted, and the application is told when the call ends. */
static void on_session_removed(SSL_CTX *context, SSL_SESSION *session)
{
    struct openssl_call *call = openssl_call_current();
    if (call && !call->removed_sessions)
        call->removed_sessions = OPENSSL_sk_new_null();
    if (call && OPENSSL_sk_push(call->removed_sessions, session) > 0)
        SSL_SESSION_up_ref(session);
}

void openssl_callbacks_end(struct openssl_call *call)
{
    if (call->thrown && call->removed_sessions)
        OPENSSL_sk_pop_free(call->removed_sessions, (OPENSSL_sk_freefunc)SSL_SESSION_free);
    openssl_call_end(call);
    if (LIKELY(!call->removed_sessions))
        return;
    value removed = array_new(0);
    for (int index = 0; index < OPENSSL_sk_num(call->removed_sessions); index++)
        array_push(removed, openssl_wrap(&openssl_session, OPENSSL_sk_value(call->removed_sessions, index)));
    OPENSSL_sk_free(call->removed_sessions);
    for (long index = 0; index < array_length(removed); index++)
        CALL(call->subject, "__session_removed", array_at(removed, index));
}

static void on_key_line(const SSL *connection, const char *line)
{
    openssl_callback(send_message, &(struct message){SYM("__log_key"), line, (long)strlen(line)});
}

static value announce_handshake(value subject, void *data)
{
    return CALL(subject, "__handshake_started");
}

static void on_progress(const SSL *connection, int event, int result)
{
    if ((event & SSL_CB_HANDSHAKE_START) && SSL_is_server(connection))
        openssl_callback(announce_handshake, NULL);
}

void openssl_callbacks_install(value context)
{
    SSL_CTX *pointer = openssl_pointer(context, &openssl_context);
    if (is_truthy(field_get(context, SYM("@servername_cb"))))
        SSL_CTX_set_tlsext_servername_callback(pointer, on_server_name);
    if (is_truthy(field_get(context, SYM("@alpn_select_cb"))))
        SSL_CTX_set_alpn_select_cb(pointer, on_protocols, NULL);
    if (is_truthy(field_get(context, SYM("@client_cert_cb"))))
        SSL_CTX_set_client_cert_cb(pointer, on_certificate_request);
    if (is_truthy(field_get(context, SYM("@session_get_cb"))))
        SSL_CTX_sess_set_get_cb(pointer, on_session_wanted);
    if (is_truthy(field_get(context, SYM("@session_new_cb"))))
        SSL_CTX_sess_set_new_cb(pointer, on_session_made);
    if (is_truthy(field_get(context, SYM("@session_remove_cb"))))
        SSL_CTX_sess_set_remove_cb(pointer, on_session_removed);
    if (is_truthy(field_get(context, SYM("@keylog_cb"))))
        SSL_CTX_set_keylog_callback(pointer, on_key_line);
    if (is_truthy(field_get(context, SYM("@renegotiation_cb"))))
        SSL_CTX_set_info_callback(pointer, on_progress);
}
