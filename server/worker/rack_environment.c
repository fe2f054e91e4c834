/* Builds a request's Rack environment: a copy of a template that has every usual key, then the request's own values. */
#include "config.h"
#include "server/worker/application.h"
#include "server/worker/exchange.h"

/* The keys of the template whose values differ between requests. */
#define FIELDS(X) \
    X(REQUEST_METHOD, "REQUEST_METHOD") \
    X(REQUEST_URI, "REQUEST_URI") \
    X(REQUEST_PATH, "REQUEST_PATH") \
    X(PATH_INFO, "PATH_INFO") \
    X(QUERY_STRING, "QUERY_STRING") \
    X(SERVER_NAME, "SERVER_NAME") \
    X(SERVER_PORT, "SERVER_PORT") \
    X(SERVER_PROTOCOL, "SERVER_PROTOCOL") \
    X(REMOTE_ADDR, "REMOTE_ADDR") \
    X(HTTP_HOST, "HTTP_HOST") \
    X(HTTP_VERSION, "HTTP_VERSION") \
    X(HIJACK, "rack.hijack") \
    X(EARLY_HINTS, "rack.early_hints") \
    X(AFTER_REPLY, "rack.after_reply") \
    X(RESPONSE_FINISHED, "rack.response_finished")

#define OTHER_WORDS(X) \
    X(CONTENT_LENGTH, "CONTENT_LENGTH") \
    X(CONTENT_TYPE, "CONTENT_TYPE") \
    X(FORWARDED_PROTO, "HTTP_X_FORWARDED_PROTO") \
    X(FORWARDED_SCHEME, "HTTP_X_FORWARDED_SCHEME") \
    X(FORWARDED_SSL, "HTTP_X_FORWARDED_SSL") \
    X(INPUT, "rack.input") \
    X(PROTOCOL, "rack.protocol") \
    X(URL_SCHEME, "rack.url_scheme") \
    X(HTTPS, "HTTPS") \
    X(HTTPS_ON, "on") \
    X(HTTPS_SCHEME, "https") \
    X(HTTPS_PORT, "443")

#define WORDS(X) FIELDS(X) OTHER_WORDS(X)

enum word {
#define DECLARE_WORD(name, text) WORD_##name,
    WORDS(DECLARE_WORD)
#undef DECLARE_WORD
    WORD_COUNT,
    FIELD_COUNT = WORD_RESPONSE_FINISHED + 1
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

static value recent_keys[RECENT_NAMES];

static const char HEADER_PREFIX[] = "HTTP_";

static value words[WORD_COUNT];
static const struct vm_template *template;
/* The template has these keys only with some settings, or some versions of Rack. */
static bool has_early_hints;
static bool has_http_version;

void rack_prepare_environment(const struct settings *settings)
{
    vm_keep(words, WORD_COUNT);
    vm_keep(recent_keys, RECENT_NAMES);
    for (size_t i = 0; i < WORD_COUNT; i++) {
        words[i] = vm_interned(WORD_TEXTS[i], strlen(WORD_TEXTS[i]));
    }
    value usual =
        APPLICATION_CALL("environment_template", vm_boolean(settings->threads > 1 || settings->concurrent_streams),
                         vm_text("prong " PACKAGE_VERSION));
    has_early_hints = settings->early_hints;
    if (!has_early_hints) {
        vm_hash_delete(usual, words[WORD_EARLY_HINTS]);
    }
    has_http_version = vm_hash_get(usual, words[WORD_HTTP_VERSION]) != 0;
    template = vm_template_new(usual, words, FIELD_COUNT, TEMPLATE_CAPACITY);
}

static value text_value(struct slice text)
{
    return vm_binary(text.bytes, text.length);
}

static struct vm_field text_field(struct slice text)
{
    return (struct vm_field){.bytes = text.bytes, .length = text.length};
}

static struct vm_field object_field(value object)
{
    return (struct vm_field){.object = object};
}

static value spell_key(struct slice name)
{
    if (slice_equals_folded(name, "content-type")) {
        return words[WORD_CONTENT_TYPE];
    }
    char short_key[SHORT_KEY_SIZE];
    size_t prefix = strlen(HEADER_PREFIX);
    char *key = prefix + name.length <= sizeof short_key ? short_key : vm_scratch(prefix + name.length);
    memcpy(key, HEADER_PREFIX, prefix);
    for (size_t i = 0; i < name.length; i++) {
        char letter = name.bytes[i];
        key[prefix + i] = (char)(letter == '-' ? '_' : letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
    }
    return vm_interned(key, prefix + name.length);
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
    return is_same ? recent_keys[place] : 0;
}

static value ordinary_key(struct slice name)
{
    value key = spell_key(name);
    if (name.length <= LONGEST_RECENT_NAME && !slice_equals_folded(name, "upgrade")) {
        size_t place = recent_place(name);
        recent_names[place].length = (uint8_t)name.length;
        memcpy(recent_names[place].bytes, name.bytes, name.length);
        recent_keys[place] = key;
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
    value earlier = vm_hash_add_binary(environment, key, content.bytes, content.length);
    if (earlier != 0 && (key != words[WORD_HTTP_VERSION] || !has_http_version)) {
        vm_string_append(earlier, slice_equals_folded(name, "cookie") ? "; " : ", ", 2);
        vm_string_append(earlier, content.bytes, content.length);
    }
}

/* A proxy vouches for X-Forwarded-For, and lets X_Forwarded_For through. Both have one key, so the proxy's wins. */
static void add_underscored_header(value environment, value underscored, struct slice name, struct slice content)
{
    value key = spell_key(name);
    struct slice spelling = application_slice(key);
    if (vm_hash_get(environment, key) == 0 && !slice_equals(spelling, "HTTP_CONTENT_LENGTH") &&
        !slice_equals(spelling, "HTTP_CONTENT_TYPE") && !slice_equals(spelling, "HTTP_TRANSFER_ENCODING")) {
        add_header(underscored, key, name, content);
    }
}

static void add_underscored_headers(value environment, const struct http_request *request)
{
    const struct http_header *headers = http_request_headers(request);
    value underscored = vm_hash_new();
    for (size_t i = 0; i < http_request_header_count(request); i++) {
        struct slice name = http_request_text(request, headers[i].name);
        if (slice_find(name, '_') < name.length) {
            add_underscored_header(environment, underscored, name, http_request_text(request, headers[i].value));
        }
    }
    vm_hash_update(environment, underscored);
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
    value items = vm_array_new();
    while (list.length > 0) {
        vm_array_push(items, text_value(slice_trim(slice_split(&list, ','))));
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
                vm_hash_set(environment, words[WORD_PROTOCOL], split_list(content));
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

static value fill_template(struct exchange *exchange)
{
    const struct http_request *request = &exchange->connection->parser.request;
    value path = text_value(request->path.length > 0 ? http_request_text(request, request->path) : slice_of("/"));
    value protocol = text_value(slice_of(request->is_http_1_0 ? "HTTP/1.0" : "HTTP/1.1"));
    bool has_host = request->host.length > 0;
    /* Each field is set, so that the array need not be cleared first. */
    struct vm_field fields[FIELD_COUNT];
    const struct vm_field unchanged = {0};
    fields[WORD_REQUEST_METHOD] = text_field(http_request_text(request, request->method));
    fields[WORD_REQUEST_URI] = text_field(http_request_text(request, request->target));
    fields[WORD_REQUEST_PATH] = object_field(path);
    fields[WORD_PATH_INFO] = object_field(path);
    fields[WORD_QUERY_STRING] = text_field(http_request_text(request, request->query));
    fields[WORD_SERVER_NAME] = has_host ? text_field(http_request_text(request, request->host)) : unchanged;
    fields[WORD_SERVER_PORT] =
        request->port.length > 0 ? text_field(http_request_text(request, request->port)) : unchanged;
    fields[WORD_SERVER_PROTOCOL] = object_field(protocol);
    fields[WORD_REMOTE_ADDR] = text_field(slice_of(exchange->connection->peer));
    fields[WORD_HTTP_HOST] = has_host ? text_field(http_request_text(request, request->authority)) : unchanged;
    fields[WORD_HTTP_VERSION] = object_field(protocol);
    fields[WORD_HIJACK] = object_field(rack_handle(exchange, HANDLE_HIJACK));
    fields[WORD_EARLY_HINTS] = has_early_hints ? object_field(rack_handle(exchange, HANDLE_EARLY_HINTS)) : unchanged;
    fields[WORD_AFTER_REPLY] = object_field(vm_array_new());
    fields[WORD_RESPONSE_FINISHED] = object_field(vm_array_new());
    value environment = vm_template_fill(template, fields);
    if (!has_host) {
        vm_hash_delete(environment, words[WORD_HTTP_HOST]);
    }
    return environment;
}

static void add_body(value environment, struct exchange *exchange)
{
    struct http_body *body = &exchange->connection->body;
    char length[24];
    snprintf(length, sizeof length, "%llu", (unsigned long long)body->length);
    vm_hash_set(environment, words[WORD_CONTENT_LENGTH], text_value(slice_of(length)));
    if (body->file >= 0) {
        exchange->spooled_input = APPLICATION_CALL("file_input", vm_integer(body->file));
        body->file = -1;
        vm_hash_set(environment, words[WORD_INPUT], exchange->spooled_input);
    } else if (body->length > 0) {
        value contents = text_value(buffer_contents(&body->memory));
        vm_hash_set(environment, words[WORD_INPUT], APPLICATION_CALL("string_input", contents));
    }
}

value rack_build_environment(struct exchange *exchange)
{
    const struct http_request *request = &exchange->connection->parser.request;
    value environment = fill_template(exchange);
    bool is_tls = exchange->connection->tls != NULL;
    if (is_tls) {
        vm_hash_set(environment, words[WORD_HTTPS], words[WORD_HTTPS_ON]);
    }
    if (add_headers(environment, request) || is_tls) {
        vm_hash_set(environment, words[WORD_URL_SCHEME], words[WORD_HTTPS_SCHEME]);
        if (request->port.length == 0) {
            vm_hash_set(environment, words[WORD_SERVER_PORT], words[WORD_HTTPS_PORT]);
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
    value callbacks = vm_hash_get(environment, words[key]);
    return callbacks != 0 && vm_array_length(callbacks) != 0 && !vm_is_nil(callbacks);
}

bool rack_has_callbacks(value environment)
{
    return holds_callbacks(environment, WORD_AFTER_REPLY) || holds_callbacks(environment, WORD_RESPONSE_FINISHED);
}
