#include "server/http/syntax.h"

#include <arpa/inet.h>

enum {
    VISIBLE = HTTP_VALUE | HTTP_TARGET,
    MARK = VISIBLE | HTTP_TOKEN,
    NAME = VISIBLE | HTTP_HOST,
    WORD = MARK | NAME,
};

/* clang-format off */
const uint8_t http_classes[256] = {
    ['\t'] = HTTP_VALUE, [' '] = HTTP_VALUE,
    ['0' ... '9'] = WORD | HTTP_HEX | HTTP_DIGIT,
    ['A' ... 'F'] = WORD | HTTP_HEX, ['G' ... 'Z'] = WORD,
    ['a' ... 'f'] = WORD | HTTP_HEX, ['g' ... 'z'] = WORD,
    ['!'] = WORD, ['$'] = WORD, ['%'] = WORD, ['&'] = WORD, ['\''] = WORD, ['*'] = WORD,
    ['+'] = WORD, ['-'] = WORD, ['.'] = WORD, ['_'] = WORD, ['~'] = WORD,
    ['#'] = MARK, ['^'] = MARK, ['`'] = MARK, ['|'] = MARK,
    ['('] = NAME, [')'] = NAME, [';'] = NAME, ['='] = NAME,
    ['"'] = VISIBLE, [','] = VISIBLE, ['/'] = VISIBLE, [':'] = VISIBLE, ['<'] = VISIBLE, ['>'] = VISIBLE,
    ['?'] = VISIBLE, ['@'] = VISIBLE, ['['] = VISIBLE, ['\\'] = VISIBLE, [']'] = VISIBLE, ['{'] = VISIBLE,
    ['}'] = VISIBLE, [0x80 ... 0xFF] = VISIBLE,
};
/* clang-format on */

bool http_parse_number(struct slice digits, unsigned base, uint64_t *number)
{
    if (digits.length == 0 || !http_is_all(digits, base == 16 ? HTTP_HEX : HTTP_DIGIT)) {
        return false;
    }
    uint64_t total = 0;
    for (size_t i = 0; i < digits.length; i++) {
        char digit = digits.bytes[i];
        unsigned value = (unsigned)(digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
        if (__builtin_mul_overflow(total, base, &total) || __builtin_add_overflow(total, value, &total)) {
            total = UINT64_MAX;
            break;
        }
    }
    *number = total;
    return true;
}

bool http_list_has(struct slice list, const char *token)
{
    while (list.length > 0) {
        if (slice_equals_folded(slice_trim(slice_split(&list, ',')), token)) {
            return true;
        }
    }
    return false;
}

static bool is_bracketed_address(struct slice host)
{
    char text[INET6_ADDRSTRLEN] = "";
    struct in6_addr address;
    if (host.length - 2 >= sizeof text) {
        return false;
    }
    memcpy(text, host.bytes + 1, host.length - 2);
    return inet_pton(AF_INET6, text, &address) == 1;
}

bool http_split_authority(struct slice authority, struct slice *host, struct slice *port)
{
    if (authority.length > 0 && authority.bytes[0] == '[') {
        size_t closing = slice_find(authority, ']');
        if (closing == authority.length) {
            return false;
        }
        *host = slice_take(&authority, closing + 1);
        if (!is_bracketed_address(*host)) {
            return false;
        }
    } else {
        *host = slice_take(&authority, http_span_of(authority, HTTP_HOST));
    }
    bool separated = authority.length == 0 || (host->length > 0 && slice_skip(&authority, ':'));
    *port = authority;
    return separated && http_is_all(authority, HTTP_DIGIT);
}
