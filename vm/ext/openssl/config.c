/* OpenSSL::Config, which is read once and never changes. */
#include "vm/ext/openssl/x509.h"

struct openssl_kind openssl_config = OPENSSL_KIND("Config", NCONF_free, 2048);

static value config_load(value self, int argc, const value *argv)
{
    if (is_nil(argv[0]))
        return openssl_adopt(self, &openssl_config, NCONF_new(NULL));
    value text = convert_to_string(argv[0]);
    BIO *input = openssl_input(text);
    CONF *config = NCONF_new(NULL);
    long line = -1;
    int status = config ? NCONF_load_bio(config, input, &line) : 0;
    BIO_free(input);
    if (status <= 0) {
        NCONF_free(config);
        openssl_raise(openssl_config.error,
                      line > 0 ? string_to_text(message_format("error in line %ld", line)) : NULL);
    }
    ERR_clear_error();
    return openssl_adopt(self, &openssl_config, config);
}

static value look_up(const CONF *config, const char *section, const char *name)
{
    const char *text = NCONF_get_string(config, *section ? section : NULL, name);
    ERR_clear_error();
    return openssl_text(text);
}

static value section_names(const CONF *config)
{
    value result = array_new(0);
    STACK_OF(OPENSSL_CSTRING) *names = NCONF_get_section_names(config);
    for (int index = 0; index < sk_OPENSSL_CSTRING_num(names); index++)
        array_push(result, openssl_text(sk_OPENSSL_CSTRING_value(names, index)));
    sk_OPENSSL_CSTRING_free(names);
    return result;
}

static value section(const CONF *config, const char *name)
{
    value result = hash_new(0);
    STACK_OF(CONF_VALUE) *entries = NCONF_get_section(config, name);
    ERR_clear_error();
    for (int index = 0; index < sk_CONF_VALUE_num(entries); index++) {
        const CONF_VALUE *entry = sk_CONF_VALUE_value(entries, index);
        hash_set(result, openssl_text(entry->name), openssl_text(entry->value));
    }
    return result;
}

OPENSSL_READER(config_get_value, openssl_config, look_up(it, string_to_text(argv[0]), string_to_text(argv[1])))
OPENSSL_READER(config_sections, openssl_config, section_names(it))
OPENSSL_READER(config_section, openssl_config, section(it, string_to_text(argv[0])))

static const struct builtin methods[] = {
    {"__load", config_load, 1, 1, BUILTIN_PRIVATE},
    {"get_value", config_get_value, 2, 2, 0},
    {"sections", config_sections, 0, 0, 0},
    {"[]", config_section, 1, 1, 0},
    {0},
};

void openssl_config_initialize(void)
{
    value klass = openssl_kind_define(&openssl_config, openssl_module, "Config", "ConfigError");
    define_methods(klass, methods);
    char *path = CONF_get1_default_config_file();
    value text = openssl_bytes_take((unsigned char *)path, path ? (long)strlen(path) : 0, openssl_config.error);
    constant_define(klass, "DEFAULT_CONFIG_FILE", object_freeze(text));
}
