#include "server/log/record.h"

#include "server/base/monotonic.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>
#include <unistr.h>

enum {
    /* Kept free for the marks that end a value and the line. */
    MARGIN = 16,
    /* Covers any key with a number, or with an empty value. */
    FIELD_ROOM = 64,
    LAST_C1_CONTROL = 0x9F,
};

static char own_role[32] = "prong";
static bool writes_json;

void record_set_role(const char *role)
{
    snprintf(own_role, sizeof own_role, "%s", role);
}

void record_set_json(bool is_json)
{
    writes_json = is_json;
}

static void put(struct record *record, struct slice text)
{
    memcpy(record->bytes + record->length, text.bytes, text.length);
    record->length += text.length;
}

static void put_text(struct record *record, const char *text)
{
    put(record, slice_of(text));
}

static void put_number(struct record *record, uint64_t number, size_t least_digits)
{
    char digits[20];
    size_t count = 0;
    for (; number > 0 || count < least_digits; number /= 10) {
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
    }
    put(record, (struct slice){digits + sizeof digits - count, count});
}

static void put_time(struct record *record)
{
    static _Thread_local time_t formatted;
    static _Thread_local char second[32];
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec != formatted) {
        strftime(second, sizeof second, "%FT%T.", gmtime_r(&now.tv_sec, &(struct tm){0}));
        formatted = now.tv_sec;
    }
    put_text(record, second);
    put_number(record, (uint64_t)now.tv_nsec / MILLISECOND_NS, 3);
    put_text(record, "Z");
}

/* Takes one character, or one byte that is none, and spells it. */
static struct slice take_escaped(struct slice *text, bool is_quoted, char escape[static 8])
{
    ucs4_t character = (unsigned char)text->bytes[0];
    int length = character < 0x80 ? 1 : u8_mbtoucr(&character, (const uint8_t *)text->bytes, text->length);
    bool is_control = character < ' ' || (character >= 0x7F && character <= LAST_C1_CONTROL);
    struct slice taken = slice_take(text, length < 0 || (is_control && !writes_json) ? 1 : (size_t)length);
    if (length < 0 || is_control) {
        snprintf(escape, 8, writes_json ? "\\u%04X" : "\\x%02X",
                 writes_json ? (uint16_t)character : (unsigned char)taken.bytes[0]);
        return slice_of(escape);
    }
    if (is_quoted && (character == '"' || character == '\\')) {
        return slice_of(character == '"' ? "\\\"" : "\\\\");
    }
    return taken;
}

static void put_value(struct record *record, struct slice text, size_t room, bool is_quoted)
{
    size_t end = MIN(record->length + room, sizeof record->bytes - MARGIN);
    put_text(record, is_quoted ? "\"" : "");
    while (text.length > 0) {
        char escape[8];
        struct slice spelling = take_escaped(&text, is_quoted, escape);
        if (record->length + spelling.length > end) {
            put_text(record, "...");
            break;
        }
        put(record, spelling);
    }
    put_text(record, is_quoted ? "\"" : "");
}

static bool put_key(struct record *record, const char *key)
{
    if (record->length > sizeof record->bytes - MARGIN - FIELD_ROOM) {
        return false;
    }
    put_text(record, writes_json ? ",\"" : " ");
    put_text(record, key);
    put_text(record, writes_json ? "\":" : "=");
    return true;
}

void record_begin(struct record *record)
{
    record->length = 0;
    put_text(record, writes_json ? "{\"time\":\"" : "");
    put_time(record);
    put_text(record, writes_json ? "\",\"role\":\"" : " ");
    put_text(record, own_role);
    put_text(record, writes_json ? "\",\"pid\":" : "[");
    put_number(record, (uint64_t)getpid(), 1);
    put_text(record, writes_json ? "" : "]:");
}

void record_message(struct record *record, const char *message)
{
    put_text(record, writes_json ? ",\"message\":" : " ");
    put_value(record, slice_of(message), sizeof record->bytes, writes_json);
}

void record_text(struct record *record, const char *key, struct slice text, size_t room)
{
    if (text.length > 0 && put_key(record, key)) {
        put_value(record, text, room, true);
    }
}

void record_number(struct record *record, const char *key, uint64_t number)
{
    if (put_key(record, key)) {
        put_number(record, number, 1);
    }
}

struct slice record_end(struct record *record)
{
    put_text(record, writes_json ? "}\n" : "\n");
    return (struct slice){record->bytes, record->length};
}
