/* What an OpenSSL::SSL::SSLSocket knows of its connection. */
#include "vm/ext/openssl/tls.h"

static value finished_message(size_t (*get)(const SSL *connection, void *bytes, size_t length), const SSL *connection)
{
    char bytes[EVP_MAX_MD_SIZE];
    size_t length = get(connection, bytes, sizeof bytes);
    return length > 0 && length <= sizeof bytes ? string_new(bytes, (long)length, ENCODING_BINARY) : VALUE_NIL;
}

static value protocol(const SSL *connection)
{
    const unsigned char *bytes;
    unsigned length;
    SSL_get0_alpn_selected(connection, &bytes, &length);
    return length > 0 ? string_new((const char *)bytes, length, ENCODING_BINARY) : VALUE_NIL;
}

static value acceptable_authorities(const SSL *connection)
{
    const STACK_OF(X509_NAME) *names = SSL_get_client_CA_list(connection);
    value result = names ? array_new(0) : VALUE_NIL;
    for (int index = 0; index < sk_X509_NAME_num(names); index++)
        array_push(result, openssl_name_get(sk_X509_NAME_value(names, index)));
    return result;
}

static value ephemeral_key(SSL *connection)
{
    EVP_PKEY *key;
    return SSL_get_peer_tmp_key(connection, &key) ? openssl_key_wrap(key) : VALUE_NIL;
}

static value group_name(SSL *connection)
{
    return openssl_text(
        SSL_get_session(connection) ? SSL_group_to_name(connection, (int)SSL_get_negotiated_group(connection)) : NULL);
}

/* (label, length, context or nil) */
static value keying_material(SSL *connection, int argc, const value *argv)
{
    value result = openssl_buffer(argv[1]);
    value label = convert_to_string(argv[0]);
    bool has_context = argc > 2 && !is_nil(argv[2]);
    value context = has_context ? convert_to_string(argv[2]) : string_from_text("");
    openssl_check(SSL_export_keying_material(connection, openssl_bytes(result), string_length(result),
                                             string_bytes(label), string_length(label), openssl_bytes(context),
                                             string_length(context), has_context),
                  openssl_socket.error, "SSL_export_keying_material");
    return result;
}

static value socket_set_hostname(value self, int argc, const value *argv)
{
    const char *name = is_nil(argv[0]) ? NULL : string_to_text(argv[0]);
    openssl_check((int)SSL_set_tlsext_host_name(openssl_pointer(self, &openssl_socket), name), openssl_socket.error,
                  NULL);
    field_set(self, SYM("@hostname"), argv[0]);
    return argv[0];
}

#define READER(name, result) OPENSSL_READER(socket_##name, openssl_socket, result)
READER(certificate, openssl_certificate_get(SSL_get_certificate(it)))
READER(peer_certificate, openssl_certificate_get(SSL_get0_peer_certificate(it)))
READER(peer_chain, openssl_certificates_get(SSL_get_peer_cert_chain(it)))
READER(version, openssl_text(SSL_get_version(it)))
READER(cipher, openssl_cipher_suite_get(SSL_get_current_cipher(it)))
READER(state, openssl_text(SSL_state_string(it)))
READER(pending, fixnum(SSL_pending(it)))
READER(is_resumed, boolean(SSL_session_reused(it)))
READER(verify_result, fixnum(SSL_get_verify_result(it)))
READER(is_server, boolean(SSL_is_server(it)))
READER(client_ca, acceptable_authorities(it))
READER(finished, finished_message(SSL_get_finished, it))
READER(peer_finished, finished_message(SSL_get_peer_finished, it))
READER(ephemeral_key, ephemeral_key(it))
READER(group, group_name(it))
READER(protocol, protocol(it))
READER(keying_material, keying_material(it, argc, argv))
OPENSSL_WRITER(socket_set_session, openssl_socket, SSL_set_session(it, openssl_pointer(argv[0], &openssl_session)))

static const struct builtin methods[] = {
    {"cert", socket_certificate, 0, 0, 0},
    {"peer_cert", socket_peer_certificate, 0, 0, 0},
    {"peer_cert_chain", socket_peer_chain, 0, 0, 0},
    {"ssl_version", socket_version, 0, 0, 0},
    {"cipher", socket_cipher, 0, 0, 0},
    {"state", socket_state, 0, 0, 0},
    {"pending", socket_pending, 0, 0, 0},
    {"session_reused?", socket_is_resumed, 0, 0, 0},
    {"session=", socket_set_session, 1, 1, 0},
    {"verify_result", socket_verify_result, 0, 0, 0},
    {"client_ca", socket_client_ca, 0, 0, 0},
    {"hostname=", socket_set_hostname, 1, 1, 0},
    {"finished_message", socket_finished, 0, 0, 0},
    {"peer_finished_message", socket_peer_finished, 0, 0, 0},
    {"tmp_key", socket_ephemeral_key, 0, 0, 0},
    {"group", socket_group, 0, 0, 0},
    {"alpn_protocol", socket_protocol, 0, 0, 0},
    {"export_keying_material", socket_keying_material, 2, 3, 0},
    {"__server?", socket_is_server, 0, 0, BUILTIN_PRIVATE},
    {0},
};

void openssl_socket_define_state(void)
{
    define_methods(openssl_socket.klass, methods);
}
