/* Builds a request's Rack environment: a copy of a template that has every usual key, then the request's own values. */
#include "config.h"
#include "server/worker/application.h"
#include "server/worker/exchange.h"
#include "vm/data/hash_layout.h"

#define WORDS(X) \
    X(REQUEST_METHOD, "REQUEST_METHOD") \
    X(REQUEST_URI, "REQUEST_URI") \
    X(REQUEST_PATH, "REQUEST_PATH") \
    X(PATH_INFO, "PATH_INFO") \
    X(QUERY_STRING, "QUERY_STRING") \
    X(SERVER_NAME, "SERVER_NAME") \
    X(SERVER_PORT, "SERVER_PORT") \
    X(SERVER_PROTOCOL, "SERVER_PROTOCOL") \
    X(REMOTE_ADDR, "REMOTE_ADDR") \
    X(CONTENT_LENGTH, "CONTENT_LENGTH") \
    X(CONTENT_TYPE, "CONTENT_TYPE") \
    X(HTTP_HOST, "HTTP_HOST") \
    X(HTTP_VERSION, "HTTP_VERSION") \
    X(FORWARDED_PROTO, "HTTP_X_FORWARDED_PROTO") \
    X(FORWARDED_SCHEME, "HTTP_X_FORWARDED_SCHEME") \
    X(FORWARDED_SSL, "HTTP_X_FORWARDED_SSL") \
    X(INPUT, "rack.input") \
    X(HIJACK, "rack.hijack") \
    X(EARLY_HINTS, "rack.early_hints") \
    X(AFTER_REPLY, "rack.after_reply") \
    X(RESPONSE_FINISHED, "rack.response_finished") \
    X(PROTOCOL, "rack.protocol") \
    X(URL_SCHEME, "rack.url_scheme") \
    X(HTTPS, "HTTPS") \
    X(HTTPS_ON, "on") \
    X(HTTPS_SCHEME, "https") \
    X(HTTPS_PORT, "443")

enum word {
#define DECLARE_WORD(name, text) WORD_##name,
    WORDS(DECLARE_WORD)
#undef DECLARE_WORD
    WORD_COUNT
};

static const char *const WORD_TEXTS[] = {
#define SPELL_WORD(name, text) text,
    WORDS(SPELL_WORD)
#undef SPELL_WORD
};

enum {
    /* The key of any ordinary header fits on the stack. */
    SHORT_KEY_SIZE = 128,
    /* Clients send the same twenty or so names, and the longest of those is about this long. */
    RECENT_NAMES = 128,
    LONGEST_RECENT_NAME = 31,
    /* Each copy has room for a browser's headers, so that it need not grow. */
    TEMPLATE_CAPACITY = 44,
};

/* A header's name as a client spelt it lately. Its key is in the same place of `recent_keys`. */
static struct recent_name {
    uint8_t length;
    char bytes[LONGEST_RECENT_NAME];
} recent_names[RECENT_NAMES];

static struct vector *recent_keys;

static const char HEADER_PREFIX[] = "HTTP_";

static value words[WORD_COUNT];
static value template;
/* Of each word among the template's keys, and so among a fresh copy's; or -1. */
static long positions[WORD_COUNT];

void rack_prepare_environment(const struct settings *settings)
{
    for (size_t i = 0; i < WORD_COUNT; i++) {
        gc_add_root(&words[i]);
        words[i] = string_intern(WORD_TEXTS[i], (long)strlen(WORD_TEXTS[i]), ENCODING_UTF_8);
    }
    gc_add_root(&template);
    template =
        CALL(application_module, "environment_template", boolean(settings->threads > 1 || settings->concurrent_streams),
             string_from_text("prong " PACKAGE_VERSION));
    if (!settings->early_hints) {
        hash_delete(template, words[WORD_EARLY_HINTS]);
    }
    value roomy = hash_new(TEMPLATE_CAPACITY);
    value key;
    value content;
    for (long cursor = 0; hash_next(template, &cursor, &key, &content);) {
        hash_set(roomy, key, content);
    }
    template = roomy;
    for (size_t i = 0; i < WORD_COUNT; i++) {
        positions[i] = hash_position(hash_of(template), words[i]);
    }
    gc_add_root(&recent_keys);
    recent_keys = vector_new(RECENT_NAMES);
    memset(recent_names, 0, sizeof recent_names);
}

/* The template's keys may be set this way only until one is added. */
static void set_usual(value environment, enum word key, value content)
{
    hash_store_at(hash_of(environment), positions[key], content);
}

static value text_value(struct slice text)
{
    return string_new(text.bytes, (long)text.length, ENCODING_BINARY);
}

static void set_text(value environment, enum word key, struct slice text)
{
    set_usual(environment, key, text_value(text));
}

static value spell_key(struct slice name)
{
    if (slice_equals_folded(name, "content-type")) {
        return words[WORD_CONTENT_TYPE];
    }
    char short_key[SHORT_KEY_SIZE];
    size_t prefix = strlen(HEADER_PREFIX);
    char *key = prefix + name.length <= sizeof short_key ? short_key : scratch_bytes(prefix + name.length);
    memcpy(key, HEADER_PREFIX, prefix);
    for (size_t i = 0; i < name.length; i++) {
        char letter = name.bytes[i];
        key[prefix + i] = (char)(letter == '-' ? '_' : letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
    }
    return string_intern(key, (long)(prefix + name.length), ENCODING_UTF_8);
}

static size_t recent_place(struct slice name)
{
    const uint8_t *bytes = (const uint8_t *)name.bytes;
    return (bytes[0] * 31 + bytes[name.length / 2] * 7 + bytes[name.length - 1] * 13 + name.length) % RECENT_NAMES;
}

/* The key of an ordinary header that has come lately, or 0. */
static value recent_key(struct slice name)
{
    size_t place = recent_place(name);
    bool is_same =
        recent_names[place].length == name.length && memcmp(recent_names[place].bytes, name.bytes, name.length) == 0;
    return is_same ? recent_keys->slots[place] : 0;
}

static value ordinary_key(struct slice name)
{
    value key = spell_key(name);
    if (name.length <= LONGEST_RECENT_NAME && !slice_equals_folded(name, "upgrade")) {
        size_t place = recent_place(name);
        recent_names[place].length = (uint8_t)name.length;
        memcpy(recent_names[place].bytes, name.bytes, name.length);
        STORE(recent_keys, recent_keys->slots[place], key);
    }
    return key;
}

/* The server sets these itself, from what it parsed. The body arrives decoded, so its coding is no news. */
static bool is_framing(struct slice name)
{
    return slice_equals_folded(name, "host") || slice_equals_folded(name, "content-length") ||
           slice_equals_folded(name, "transfer-encoding");
}

static void add_header(value environment, value key, struct slice name, struct slice content)
{
    value earlier = hash_find(environment, key);
    if (is_undefined(earlier)) {
        hash_set(environment, key, text_value(content));
    } else if (key != words[WORD_HTTP_VERSION] || positions[WORD_HTTP_VERSION] < 0) {
        string_append_text(earlier, slice_equals_folded(name, "cookie") ? "; " : ", ");
        string_append_bytes(earlier, content.bytes, (long)content.length);
    }
}

/* A proxy vouches for X-Forwarded-For, and lets X_Forwarded_For through. Both have one key, so the proxy's wins. */
static void add_underscored_header(value environment, value underscored, struct slice name, struct slice content)
{
    value key = spell_key(name);
    struct slice spelling = exchange_slice(key);
    if (is_undefined(hash_find(environment, key)) && !slice_equals(spelling, "HTTP_CONTENT_LENGTH") &&
        !slice_equals(spelling, "HTTP_CONTENT_TYPE") && !slice_equals(spelling, "HTTP_TRANSFER_ENCODING")) {
        add_header(underscored, key, name, content);
    }
}

static void add_underscored_headers(value environment, const struct http_request *request)
{
    const struct http_header *headers = http_request_headers(request);
    value underscored = hash_new(0);
    for (size_t i = 0; i < http_request_header_count(request); i++) {
        struct slice name = http_request_text(request, headers[i].name);
        if (slice_find(name, '_') < name.length) {
            add_underscored_header(environment, underscored, name, http_request_text(request, headers[i].value));
        }
    }
    hash_update(environment, underscored);
}

/* Whether a proxy says that its client spoke TLS. Rack::Request believes the same headers. */
static bool vouches_for_tls(value key, struct slice content)
{
    if (key == words[WORD_FORWARDED_PROTO] || key == words[WORD_FORWARDED_SCHEME]) {
        return slice_equals(slice_trim(slice_split(&content, ',')), "https");
    }
    return key == words[WORD_FORWARDED_SSL] && slice_equals(content, "on");
}

static value split_list(struct slice list)
{
    value items = array_new(1);
    while (list.length > 0) {
        array_push(items, text_value(slice_trim(slice_split(&list, ','))));
    }
    return items;
}

/* Returns whether the request came to a proxy over TLS. */
static bool add_headers(value environment, const struct http_request *request)
{
    const struct http_header *headers = http_request_headers(request);
    size_t count = http_request_header_count(request);
    bool has_underscores = false;
    bool is_secure = false;
    for (size_t i = 0; i < count; i++) {
        struct slice name = http_request_text(request, headers[i].name);
        struct slice content = http_request_text(request, headers[i].value);
        value key = recent_key(name);
        if (key == 0) {
            if (is_framing(name)) {
                continue;
            }
            if (slice_find(name, '_') < name.length) {
                has_underscores = true;
                continue;
            }
            if (slice_equals_folded(name, "upgrade")) {
                hash_set(environment, words[WORD_PROTOCOL], split_list(content));
            }
            key = ordinary_key(name);
        }
        add_header(environment, key, name, content);
        is_secure |= vouches_for_tls(key, content);
    }
    if (has_underscores) {
        add_underscored_headers(environment, request);
    }
    return is_secure;
}

static void add_target(value environment, const struct http_request *request)
{
    set_text(environment, WORD_REQUEST_METHOD, http_request_text(request, request->method));
    set_text(environment, WORD_REQUEST_URI, http_request_text(request, request->target));
    value path = text_value(request->path.length > 0 ? http_request_text(request, request->path) : slice_of("/"));
    set_usual(environment, WORD_PATH_INFO, path);
    set_usual(environment, WORD_REQUEST_PATH, path);
    set_text(environment, WORD_QUERY_STRING, http_request_text(request, request->query));
    value protocol = text_value(slice_of(request->is_http_1_0 ? "HTTP/1.0" : "HTTP/1.1"));
    set_usual(environment, WORD_SERVER_PROTOCOL, protocol);
    if (positions[WORD_HTTP_VERSION] >= 0) {
        set_usual(environment, WORD_HTTP_VERSION, protocol);
    }
    if (request->host.length > 0) {
        set_text(environment, WORD_HTTP_HOST, http_request_text(request, request->authority));
        set_text(environment, WORD_SERVER_NAME, http_request_text(request, request->host));
    } else {
        hash_delete(environment, words[WORD_HTTP_HOST]);
    }
    if (request->port.length > 0) {
        set_text(environment, WORD_SERVER_PORT, http_request_text(request, request->port));
    }
}

static void add_body(value environment, struct exchange *exchange)
{
    struct http_body *body = &exchange->connection->body;
    char length[24];
    snprintf(length, sizeof length, "%llu", (unsigned long long)body->length);
    hash_set(environment, words[WORD_CONTENT_LENGTH], text_value(slice_of(length)));
    if (body->file >= 0) {
        exchange->spooled_input = CALL(application_module, "file_input", fixnum(body->file));
        body->file = -1;
        hash_set(environment, words[WORD_INPUT], exchange->spooled_input);
    } else if (body->length > 0) {
        value contents = text_value(buffer_contents(&body->memory));
        hash_set(environment, words[WORD_INPUT], CALL(application_module, "string_input", contents));
    }
}

value rack_build_environment(struct exchange *exchange)
{
    const struct http_request *request = &exchange->connection->parser.request;
    value environment = hash_copy(template);
    set_text(environment, WORD_REMOTE_ADDR, slice_of(exchange->connection->peer));
    set_usual(environment, WORD_HIJACK, rack_handle(exchange, HANDLE_HIJACK));
    if (positions[WORD_EARLY_HINTS] >= 0) {
        set_usual(environment, WORD_EARLY_HINTS, rack_handle(exchange, HANDLE_EARLY_HINTS));
    }
    set_usual(environment, WORD_AFTER_REPLY, array_new(0));
    set_usual(environment, WORD_RESPONSE_FINISHED, array_new(0));
    add_target(environment, request);
    bool is_tls = exchange->connection->tls != NULL;
    if (is_tls) {
        hash_set(environment, words[WORD_HTTPS], words[WORD_HTTPS_ON]);
    }
    if (add_headers(environment, request) || is_tls) {
        hash_set(environment, words[WORD_URL_SCHEME], words[WORD_HTTPS_SCHEME]);
        if (request->port.length == 0) {
            hash_set(environment, words[WORD_SERVER_PORT], words[WORD_HTTPS_PORT]);
        }
    }
    if (request->has_content_length || request->is_chunked) {
        add_body(environment, exchange);
    }
    return environment;
}

/* The application may have put another list in the server's place. */
static bool holds_callbacks(value environment, enum word key)
{
    value callbacks = hash_find(environment, words[key]);
    return is_array(callbacks) ? array_length(callbacks) > 0 : !is_undefined(callbacks) && is_truthy(callbacks);
}

bool rack_has_callbacks(value environment)
{
    return holds_callbacks(environment, WORD_AFTER_REPLY) || holds_callbacks(environment, WORD_RESPONSE_FINISHED);
}
