/* Every native library, in order of name. `require` runs one when asked for its name, with or without ".so", and no
 * Ruby file of that name is found. A gem's own binary comes first, unless prong/installed_gems.rb says otherwise. */
#include "vm/host/internal.h"

#include <stddef.h>

#define EXTENSIONS(X) \
    X("bcrypt_ext", bcrypt_initialize) \
    X("bigdecimal", bigdecimal_initialize) \
    X("cgi/escape", cgi_escape_initialize) \
    X("date/formatter", date_formatter_initialize) \
    X("date/strptime", date_strptime_initialize) \
    X("digest", digest_initialize) \
    X("digest/md5", digest_md5_initialize) \
    X("digest/rmd160", digest_rmd160_initialize) \
    X("digest/sha1", digest_sha1_initialize) \
    X("digest/sha2", digest_sha2_initialize) \
    X("erb/escape", erb_escape_initialize) \
    X("etc", etc_initialize) \
    X("fcntl", fcntl_initialize) \
    X("io/console", console_initialize) \
    X("json/ext/generator", json_generator_initialize) \
    X("json/ext/parser", json_parser_initialize) \
    X("monitor", monitor_initialize) \
    X("objspace", objspace_initialize) \
    X("openssl", openssl_initialize) \
    X("prism/prism", prism_initialize) \
    X("psych", psych_initialize) \
    X("socket", socket_initialize) \
    X("stringio", stringio_initialize) \
    X("strscan", strscan_initialize) \
    X("zlib", zlib_initialize)

#define DECLARE(name, function) void function(void);
EXTENSIONS(DECLARE)

#define ROW(name, function) {name, function},
static const struct extension extensions[] = {EXTENSIONS(ROW){NULL, NULL}};

const struct extension *extensions_list(void)
{
    return extensions;
}
