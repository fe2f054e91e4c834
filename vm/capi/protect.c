/* Catching what unwinds through C.
 *
 * As on CRuby, what rb_protect catches is left in the fiber's `errinfo`, for rb_errinfo to show and rb_jump_tag to send
 * on. It is also `$!` wherever no Ruby handler has an exception of its own, until it is cleared or Ruby code rescues.
 */
#include "vm/capi/internal.h"
#include "vm/interp/execution.h"

/* CRuby's numbers for the kinds of unwinding. */
enum tag {
    TAG_NONE,
    TAG_RETURN,
    TAG_BREAK,
    TAG_RAISE = 6,
    TAG_THROW,
    TAG_FATAL,
};

typedef value (*body_function)(value data);

struct body {
    body_function function;
    value data;
};

static value run_body(void *data)
{
    const struct body *body = data;
    return body->function(body->data);
}

static enum tag tag_of(value thrown)
{
    static const enum tag tags[] = {
        [JUMP_BREAK] = TAG_BREAK, [JUMP_RETURN] = TAG_RETURN, [JUMP_THROW] = TAG_THROW, [JUMP_KILL] = TAG_FATAL};
    return !thrown ? TAG_NONE : error_is_exception(thrown) ? TAG_RAISE : tags[((struct jump *)thrown)->kind];
}

CAPI value rb_protect(body_function function, value data, int *tag)
{
    value thrown;
    value result = error_protect(run_body, &(struct body){function, data}, &thrown);
    if (thrown)
        running.errinfo = thrown;
    if (tag)
        *tag = tag_of(thrown);
    return result;
}

CAPI _Noreturn void rb_jump_tag(int tag)
{
    value thrown = running.errinfo;
    if (tag <= TAG_NONE || tag > TAG_FATAL)
        error_raise(error_local_jump, "unknown longjmp status %d", tag);
    if (!thrown)
        error_raise(error_local_jump, "rb_jump_tag has nothing to send on");
    running.errinfo = 0;
    error_rethrow(thrown);
}

/* A jump is not an object, and CRuby gives C nothing that it could use for one either. */
CAPI value rb_errinfo(void)
{
    return error_is_exception(running.errinfo) ? running.errinfo : VALUE_NIL;
}

CAPI void rb_set_errinfo(value exception)
{
    if (!is_nil(exception) && !is_kind_of(exception, class_exception))
        error_raise(error_type, "assigning non-exception to $!");
    running.errinfo = is_nil(exception) ? 0 : exception;
}

static bool is_rescued(value exception, va_list classes)
{
    for (value klass; (klass = va_arg(classes, value));) {
        if (!is_module(klass))
            error_raise(error_type, "class or module required");
        if (is_kind_of(exception, klass))
            return true;
    }
    return false;
}

CAPI value rb_vrescue2(body_function function, value data, value (*rescue)(value data, value exception),
                       value rescue_data, va_list classes)
{
    value before = running.errinfo;
    value thrown;
    value result = error_protect(run_body, &(struct body){function, data}, &thrown);
    if (!thrown)
        return result;
    if (!error_is_exception(thrown) || !is_rescued(thrown, classes))
        error_rethrow(thrown);
    running.errinfo = thrown;
    result = rescue ? rescue(rescue_data, thrown) : VALUE_NIL;
    running.errinfo = before;
    return result;
}

CAPI value rb_rescue2(body_function function, value data, value (*rescue)(value data, value exception),
                      value rescue_data, ...)
{
    va_list classes;
    va_start(classes, rescue_data);
    value result = rb_vrescue2(function, data, rescue, rescue_data, classes);
    va_end(classes);
    return result;
}

CAPI value rb_rescue(body_function function, value data, value (*rescue)(value data, value exception),
                     value rescue_data)
{
    return rb_rescue2(function, data, rescue, rescue_data, error_standard, (value)0);
}

CAPI value rb_ensure(body_function function, value data, body_function cleanup, value cleanup_data)
{
    value thrown;
    value result = error_protect(run_body, &(struct body){function, data}, &thrown);
    value before = running.errinfo;
    running.errinfo = thrown ? thrown : before;
    cleanup(cleanup_data);
    running.errinfo = before;
    if (thrown)
        error_rethrow(thrown);
    return result;
}

struct catching {
    block_function function;
    value tag;
    value data;
};

static value run_catching(void *data)
{
    const struct catching *catching = data;
    return catching->function(catching->tag, catching->data, 1, &catching->tag, VALUE_NIL);
}

CAPI value rb_catch_obj(value tag, block_function function, value data)
{
    return error_catch(tag, run_catching, &(struct catching){function, tag, data});
}

CAPI value rb_catch(const char *tag, block_function function, value data)
{
    return rb_catch_obj(tag ? symbol_intern(tag) : object_allocate_plain(class_object), function, data);
}

CAPI _Noreturn void rb_throw_obj(value tag, value result)
{
    error_throw(tag, result);
}

CAPI _Noreturn void rb_throw(const char *tag, value result)
{
    error_throw(symbol_intern(tag), result);
}
