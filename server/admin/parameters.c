/* Reads the query of a call to the admin port. */
#include "server/admin/endpoint.h"
#include "server/base/monotonic.h"
#include "server/http/syntax.h"

#include <sys/param.h>

static const uint64_t DEFAULT_DURATION_NS = 5 * SECOND_NS;

/* A recording goes on after its client has left, so it must end by itself before long. */
static const uint64_t LONGEST_DURATION_NS = 60 * SECOND_NS;

static bool read_worker(struct endpoint_call *call, struct slice content)
{
    uint64_t number = 0;
    bool is_valid = http_parse_number(content, 10, &number);
    call->worker = (int)MIN(number, SETTINGS_MAX_WORKERS);
    return is_valid;
}

static bool read_switch(bool *is_on, struct slice content)
{
    *is_on = slice_equals(content, "1");
    return *is_on || slice_equals(content, "0");
}

static bool read_values(struct endpoint_call *call, struct slice content)
{
    return read_switch(&call->with_values, content);
}

static bool read_detail(struct endpoint_call *call, struct slice content)
{
    return read_switch(&call->in_detail, content);
}

static bool read_seconds(struct endpoint_call *call, struct slice content)
{
    uint64_t whole = 0;
    uint64_t fraction = 0;
    if (!http_parse_number(slice_split(&content, '.'), 10, &whole) || whole > LONGEST_DURATION_NS / SECOND_NS ||
        (content.length > 0 && !http_parse_number(content, 10, &fraction))) {
        return false;
    }
    uint64_t unit = SECOND_NS;
    for (size_t digit = 0; digit < content.length; digit++) {
        unit /= 10;
    }
    call->duration_ns = whole * SECOND_NS + fraction * unit;
    return unit > 0 && call->duration_ns > 0 && call->duration_ns <= LONGEST_DURATION_NS;
}

static bool read_class(struct endpoint_call *call, struct slice content)
{
    size_t length = 0;
    while (content.length > 0 && length < sizeof call->class_name - 1) {
        uint64_t byte = (unsigned char)slice_take(&content, 1).bytes[0];
        if (byte == '%' && (content.length < 2 || !http_parse_number(slice_take(&content, 2), 16, &byte))) {
            return false;
        }
        call->class_name[length++] = (char)byte;
    }
    call->class_name[length] = '\0';
    return content.length == 0 && strlen(call->class_name) == length;
}

static const struct parameter {
    enum parameters flag;
    const char *name;
    const char *usage;
    bool (*read)(struct endpoint_call *call, struct slice content);
} PARAMETERS[] = {
    {TAKES_CLASS, "class", "class=NAME (required)", read_class},
    {TAKES_WORKER, "worker", "worker=N", read_worker},
    {TAKES_VALUES, "values", "values=0|1", read_values},
    {TAKES_DETAIL, "detail", "detail=0|1", read_detail},
    {TAKES_SECONDS, "seconds", "seconds=N (above 0, at most 60)", read_seconds},
    {0},
};

json_t *parameters_describe(unsigned accepted)
{
    json_t *usages = json_array();
    for (const struct parameter *parameter = PARAMETERS; parameter->name != NULL; parameter++) {
        if ((accepted & parameter->flag) != 0) {
            json_array_append_new(usages, json_string(parameter->usage));
        }
    }
    return usages;
}

static bool read_one(struct endpoint_call *call, unsigned accepted, struct slice content)
{
    struct slice name = slice_split(&content, '=');
    for (const struct parameter *parameter = PARAMETERS; parameter->name != NULL; parameter++) {
        if ((accepted & parameter->flag) != 0 && slice_equals(name, parameter->name)) {
            return parameter->read(call, content);
        }
    }
    return false;
}

static void refuse(struct http_connection *connection, const char *path, unsigned accepted)
{
    struct buffer list = {0};
    for (const struct parameter *parameter = PARAMETERS; parameter->name != NULL; parameter++) {
        if ((accepted & parameter->flag) != 0) {
            buffer_append_text(&list, buffer_length(&list) > 0 ? " and " : "");
            buffer_append_text(&list, parameter->usage);
        }
    }
    struct slice text = accepted != 0 ? buffer_contents(&list) : slice_of("no parameters");
    answer_error(connection, 400, "%s takes %.*s", path, (int)text.length, text.bytes);
    buffer_free(&list);
}

bool parameters_read(struct endpoint_call *call, const char *path, unsigned accepted)
{
    const struct http_request *request = &call->connection->parser.request;
    struct slice query = http_request_text(request, request->query);
    call->worker = ENDPOINT_ALL_WORKERS;
    call->duration_ns = DEFAULT_DURATION_NS;
    bool is_valid = true;
    while (is_valid && query.length > 0) {
        is_valid = read_one(call, accepted, slice_split(&query, '&'));
    }
    if (!is_valid || ((accepted & TAKES_CLASS) != 0 && call->class_name[0] == '\0')) {
        refuse(call->connection, path, accepted);
        return false;
    }
    return true;
}
