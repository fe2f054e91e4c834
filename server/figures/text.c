#include "server/figures/text.h"

#include "server/base/buffer.h"

#include <sys/param.h>

enum {
    LONGEST_UTF_8_CHARACTER = 4
};

/* Asks jansson, so that what we take for UTF-8 is exactly what it will accept. */
static size_t character_length(struct slice text)
{
    for (size_t length = 1; length <= MIN(text.length, LONGEST_UTF_8_CHARACTER); length++) {
        json_t *character = json_stringn(text.bytes, length);
        if (character != NULL) {
            json_decref(character);
            return length;
        }
    }
    return 0;
}

json_t *text_to_json(struct slice text)
{
    json_t *string = json_stringn(text.bytes, text.length);
    if (string != NULL) {
        return string;
    }
    struct buffer repaired = {0};
    while (text.length > 0) {
        size_t length = character_length(text);
        struct slice character = slice_take(&text, MAX(length, 1));
        buffer_append(&repaired, length > 0 ? character : slice_of("\uFFFD"));
    }
    string = json_stringn(buffer_contents(&repaired).bytes, buffer_length(&repaired));
    buffer_free(&repaired);
    return string;
}

json_t *text_thread_name(const struct thread_statistics *row)
{
    struct slice name = {row->name, strnlen(row->name, sizeof row->name)};
    return name.length > 0 ? text_to_json(name) : json_null();
}

const char *text_thread_state(uint32_t state)
{
    return state == THREAD_RUNNING ? "running" : state == THREAD_WAITING ? "waiting" : "blocked";
}
