/* Numbers, strings, symbols, regexps and ranges. */
#include "vm/compile/compiler.h"
#include "vm/data/core_classes.h"
#include "vm/data/encoding.h"
#include "vm/data/number.h"
#include "vm/interp/call.h"
#include "vm/interp/error.h"
#include "vm/interp/range.h"
#include "vm/interp/support.h"

static value integer_constant(const pm_integer_t *integer)
{
    if (integer->values)
        return integer_from_words(integer->values, integer->length, integer->negative);
    return fixnum(integer->negative ? -(long)integer->value : (long)integer->value);
}

/* Strings, commands and symbols use the same two bits for an encoding that their escapes force. */
static int text_encoding(const struct builder *builder, const pm_node_t *node)
{
    if (PM_NODE_FLAG_P(node, PM_ENCODING_FLAGS_FORCED_UTF8_ENCODING))
        return ENCODING_UTF_8;
    if (PM_NODE_FLAG_P(node, PM_ENCODING_FLAGS_FORCED_BINARY_ENCODING))
        return ENCODING_BINARY;
    return builder->compiler->encoding;
}

static const char *bytes_of(const pm_string_t *text)
{
    return text->length ? (const char *)text->source : "";
}

static value intern_text(const pm_string_t *text, int encoding)
{
    return string_intern(bytes_of(text), (long)text->length, encoding);
}

value literal_string(struct builder *builder, const pm_node_t *node)
{
    if (PM_NODE_TYPE_P(node, PM_SOURCE_FILE_NODE)) {
        value path = builder->compiler->request->path;
        return string_intern(string_bytes(path), string_length(path), string_encoding(path));
    }
    return intern_text(&AS(string, node)->unescaped, text_encoding(builder, node));
}

static int regexp_options(const pm_node_t *node)
{
    unsigned fixed = PM_REGULAR_EXPRESSION_FLAGS_EUC_JP | PM_REGULAR_EXPRESSION_FLAGS_WINDOWS_31J |
                     PM_REGULAR_EXPRESSION_FLAGS_UTF_8;
    return (node->flags & PM_REGULAR_EXPRESSION_FLAGS_IGNORE_CASE ? REGEXP_IGNORE_CASE : 0) |
           (node->flags & PM_REGULAR_EXPRESSION_FLAGS_EXTENDED ? REGEXP_EXTENDED : 0) |
           (node->flags & PM_REGULAR_EXPRESSION_FLAGS_MULTI_LINE ? REGEXP_MULTILINE : 0) |
           (node->flags & PM_REGULAR_EXPRESSION_FLAGS_ASCII_8BIT ? REGEXP_NO_ENCODING : 0) |
           (node->flags & fixed ? REGEXP_FIXED_ENCODING : 0);
}

static int regexp_encoding(const struct builder *builder, const pm_node_t *node)
{
    if (PM_NODE_FLAG_P(node, PM_REGULAR_EXPRESSION_FLAGS_UTF_8))
        return ENCODING_UTF_8;
    if (PM_NODE_FLAG_P(node, PM_REGULAR_EXPRESSION_FLAGS_EUC_JP))
        return encoding_from_value(string_from_text("EUC-JP"));
    if (PM_NODE_FLAG_P(node, PM_REGULAR_EXPRESSION_FLAGS_WINDOWS_31J))
        return encoding_from_value(string_from_text("Windows-31J"));
    if (PM_NODE_FLAG_P(node, PM_REGULAR_EXPRESSION_FLAGS_ASCII_8BIT) ||
        builder->compiler->encoding == ENCODING_US_ASCII)
        return ENCODING_BINARY;
    return builder->compiler->encoding;
}

struct regexp_request {
    value source;
    int options;
};

static value make_regexp(void *data)
{
    const struct regexp_request *request = data;
    return regexp_new_literal(request->source, request->options);
}

static value regexp_constant(struct builder *builder, const pm_node_t *node, const pm_string_t *text)
{
    struct regexp_request request = {intern_text(text, regexp_encoding(builder, node)), regexp_options(node)};
    value failure;
    value regexp = error_rescue(make_regexp, &request, error_regexp, &failure);
    if (is_nil(failure))
        return regexp;
    builder->position = node->location.start;
    diagnostics_raise(builder, string_to_text(CALL(failure, "message")));
}

static bool is_constant_bound(const pm_node_t *node)
{
    return !node || PM_NODE_TYPE_P(node, PM_INTEGER_NODE) || PM_NODE_TYPE_P(node, PM_NIL_NODE);
}

static value range_constant(struct builder *builder, const pm_range_node_t *node)
{
    if (!is_constant_bound(node->left) || !is_constant_bound(node->right))
        return VALUE_UNDEFINED;
    value begin = literal_constant(builder, node->left);
    value end = literal_constant(builder, node->right);
    return range_new(begin, end, PM_NODE_FLAG_P(node, PM_RANGE_FLAGS_EXCLUDE_END));
}

value literal_constant(struct builder *builder, const pm_node_t *node)
{
    switch (node ? PM_NODE_TYPE(node) : PM_NIL_NODE) {
    case PM_NIL_NODE:
        return VALUE_NIL;
    case PM_TRUE_NODE:
        return VALUE_TRUE;
    case PM_FALSE_NODE:
        return VALUE_FALSE;
    case PM_INTEGER_NODE:
        return integer_constant(&AS(integer, node)->value);
    case PM_FLOAT_NODE:
        return float_new(AS(float, node)->value);
    case PM_RATIONAL_NODE:
        return rational_new(integer_constant(&AS(rational, node)->numerator),
                            integer_constant(&AS(rational, node)->denominator));
    case PM_IMAGINARY_NODE:
        return complex_new(fixnum(0), literal_constant(builder, AS(imaginary, node)->numeric));
    case PM_SYMBOL_NODE: {
        const pm_string_t *text = &AS(symbol, node)->unescaped;
        return symbol_intern_bytes(bytes_of(text), text->length, text_encoding(builder, node));
    }
    case PM_STRING_NODE:
    case PM_SOURCE_FILE_NODE:
        return PM_NODE_FLAG_P(node, PM_STRING_FLAGS_FROZEN) ? literal_string(builder, node) : VALUE_UNDEFINED;
    case PM_SOURCE_LINE_NODE:
        return fixnum(compiler_line(builder->compiler, node->location.start));
    case PM_SOURCE_ENCODING_NODE:
        return encoding_object(builder->compiler->encoding);
    case PM_RANGE_NODE:
        return range_constant(builder, AS(range, node));
    default:
        return VALUE_UNDEFINED;
    }
}

/* The parts of an interpolation, as they are evaluated into a run of registers. */
struct interpolation {
    int first;
    int count;
    int encoding;
    bool of_regexp;
    value text; /* Literal text that is not in a register yet, or nil. */
};

static int next_part(struct builder *builder, struct interpolation *parts)
{
    if (parts->count == LONGEST_RUN) {
        emit(builder, OP_interpolate, parts->first, parts->count, parts->first);
        builder->next_register = parts->first + 1;
        parts->count = 1;
    }
    return parts->count++ == 0 ? parts->first : register_new(builder);
}

static value intern_string(value text)
{
    return string_intern(string_bytes(text), string_length(text), string_encoding(text));
}

static void flush_text(struct builder *builder, struct interpolation *parts)
{
    if (!is_nil(parts->text))
        emit_value(builder, intern_string(parts->text), next_part(builder, parts));
    parts->text = VALUE_NIL;
}

/* Neighbouring pieces are joined now, so that a long heredoc is one literal. */
static void add_text(struct builder *builder, struct interpolation *parts, const pm_node_t *node)
{
    const pm_string_t *text = &AS(string, node)->unescaped;
    int encoding = parts->of_regexp ? parts->encoding : text_encoding(builder, node);
    value piece = string_new(bytes_of(text), (long)text->length, encoding);
    if (!is_nil(parts->text) && encoding_compatible(parts->text, piece) >= 0) {
        string_append(parts->text, piece);
    } else {
        flush_text(builder, parts);
        parts->text = piece;
    }
}

static void add_expression(struct builder *builder, struct interpolation *parts, const pm_node_t *node)
{
    flush_text(builder, parts);
    int part = next_part(builder, parts);
    int source = part;
    if (node && PM_NODE_TYPE_P(node, PM_LOCAL_VARIABLE_READ_NODE))
        source = compile_operand(builder, node);
    else
        compile_into(builder, node, part);
    emit(builder, OP_to_string, builder_add_named_site(builder, SYM("to_s"), CALL_SELF), source, part);
    builder->next_register = part + 1;
}

static void add_parts(struct builder *builder, struct interpolation *parts, const pm_node_list_t *nodes)
{
    for (size_t i = 0; i < nodes->size; i++) {
        const pm_node_t *node = nodes->nodes[i];
        if (PM_NODE_TYPE_P(node, PM_STRING_NODE))
            add_text(builder, parts, node);
        else if (PM_NODE_TYPE_P(node, PM_INTERPOLATED_STRING_NODE))
            add_parts(builder, parts, &AS(interpolated_string, node)->parts);
        else if (PM_NODE_TYPE_P(node, PM_EMBEDDED_VARIABLE_NODE))
            add_expression(builder, parts, AS(embedded_variable, node)->variable);
        else if (PM_NODE_TYPE_P(node, PM_EMBEDDED_STATEMENTS_NODE))
            add_expression(builder, parts, node_unwrap(NODE(AS(embedded_statements, node)->statements)));
        else
            add_expression(builder, parts, node);
    }
}

/* The first part gives the result its encoding, so it is literal text, if only "". */
static struct interpolation begin_interpolation(struct builder *builder, int encoding, int destination)
{
    return (struct interpolation){
        .first = register_on_top(builder, destination),
        .encoding = encoding,
        .text = string_new("", 0, encoding),
    };
}

static void emit_string(struct builder *builder, value text, int frozenness, int destination)
{
    if (frozenness == PM_OPTIONS_FROZEN_STRING_LITERAL_ENABLED)
        emit_value(builder, text, destination);
    else if (destination != DISCARDED)
        emit(builder, OP_load_string, builder_add_literal(builder, text),
             frozenness == PM_OPTIONS_FROZEN_STRING_LITERAL_UNSET, destination);
}

static void compile_interpolation(struct builder *builder, const pm_node_list_t *nodes, int destination)
{
    struct interpolation parts = begin_interpolation(builder, builder->compiler->encoding, destination);
    /* As on CRuby, "#{a}b" takes its encoding from `a`, but "#{a}" from the source file. */
    if (nodes->size > 1 && (PM_NODE_TYPE_P(nodes->nodes[0], PM_EMBEDDED_STATEMENTS_NODE) ||
                            PM_NODE_TYPE_P(nodes->nodes[0], PM_EMBEDDED_VARIABLE_NODE)))
        parts.text = VALUE_NIL;
    add_parts(builder, &parts, nodes);
    if (parts.count == 0) {
        emit_string(builder, intern_string(parts.text), builder->compiler->parser.frozen_string_literal, destination);
        return;
    }
    flush_text(builder, &parts);
    if (destination != DISCARDED)
        emit(builder, OP_interpolate, parts.first, parts.count, destination);
}

static void compile_dynamic_regexp(struct builder *builder, const pm_node_t *node, const pm_node_list_t *nodes,
                                   int destination)
{
    struct label done = {0};
    bool once = PM_NODE_FLAG_P(node, PM_REGULAR_EXPRESSION_FLAGS_ONCE);
    int cache = once ? builder_add_literal(builder, VALUE_UNDEFINED) : 0;
    if (once)
        emit(builder, OP_once_get, cache, &done, destination);
    struct interpolation parts = begin_interpolation(builder, regexp_encoding(builder, node), destination);
    parts.of_regexp = true;
    add_parts(builder, &parts, nodes);
    flush_text(builder, &parts);
    emit(builder, OP_new_regexp, parts.first, parts.count, regexp_options(node), destination);
    if (once)
        emit(builder, OP_once_set, cache, destination);
    label_bind(builder, &done);
}

static void compile_regexp(struct builder *builder, const pm_node_t *node, const pm_string_t *text, int destination)
{
    if (!builder->code->builtin) {
        emit_value(builder, regexp_constant(builder, node, text), destination);
        return;
    }
    /* A builtin's is known to be valid, so start-up need not pay for it. */
    struct label done = {0};
    int cache = builder_add_literal(builder, VALUE_UNDEFINED);
    int source = register_new(builder);
    emit(builder, OP_once_get, cache, &done, destination);
    emit_value(builder, intern_text(text, regexp_encoding(builder, node)), source);
    emit(builder, OP_new_regexp, source, 1, regexp_options(node), destination);
    emit(builder, OP_once_set, cache, destination);
    label_bind(builder, &done);
}

/* A regexp alone in a condition. */
static void compile_last_line_match(struct builder *builder, const pm_node_t *node, int destination)
{
    int regexp = register_new(builder);
    if (PM_NODE_TYPE_P(node, PM_MATCH_LAST_LINE_NODE))
        compile_regexp(builder, node, &AS(match_last_line, node)->unescaped, regexp);
    else
        compile_dynamic_regexp(builder, node, &AS(interpolated_match_last_line, node)->parts, regexp);
    int line = register_new(builder);
    emit(builder, OP_get_global, builder_add_named_site(builder, SYM("$_"), 0), line);
    emit_call(builder, (struct site){.name = SYM("=~")}, regexp, 1, &line, destination);
}

static void compile_command(struct builder *builder, const pm_node_t *node, int destination)
{
    int command = register_new(builder);
    if (PM_NODE_TYPE_P(node, PM_X_STRING_NODE))
        emit_value(builder, intern_text(&AS(x_string, node)->unescaped, text_encoding(builder, node)), command);
    else
        compile_interpolation(builder, &AS(interpolated_x_string, node)->parts, command);
    emit_call(builder, (struct site){.name = SYM("`"), .flags = CALL_SELF}, SELF_REGISTER, 1, &command, destination);
}

static void compile_range(struct builder *builder, const pm_range_node_t *node, int destination)
{
    int begin = compile_operand_before(builder, node->left, node->right);
    int end = compile_operand(builder, node->right);
    emit(builder, OP_new_range, begin, end, PM_NODE_FLAG_P(node, PM_RANGE_FLAGS_EXCLUDE_END),
         register_for(builder, destination));
}

static void compile_symbol(struct builder *builder, const pm_interpolated_symbol_node_t *node, int destination)
{
    int text = register_new(builder);
    compile_interpolation(builder, &node->parts, text);
    emit(builder, OP_support, SUPPORT_INTERN, text, 1, register_for(builder, destination));
}

void compile_literal(struct builder *builder, const pm_node_t *node, int destination)
{
    value constant = literal_constant(builder, node);
    if (!is_undefined(constant)) {
        emit_value(builder, constant, destination);
        return;
    }
    switch (PM_NODE_TYPE(node)) {
    case PM_STRING_NODE:
    case PM_SOURCE_FILE_NODE:
        emit_string(builder, literal_string(builder, node),
                    PM_NODE_FLAG_P(node, PM_STRING_FLAGS_MUTABLE) ? PM_OPTIONS_FROZEN_STRING_LITERAL_DISABLED
                                                                  : PM_OPTIONS_FROZEN_STRING_LITERAL_UNSET,
                    destination);
        break;
    case PM_INTERPOLATED_STRING_NODE:
        compile_interpolation(builder, &AS(interpolated_string, node)->parts, destination);
        break;
    case PM_INTERPOLATED_SYMBOL_NODE:
        compile_symbol(builder, AS(interpolated_symbol, node), destination);
        break;
    case PM_X_STRING_NODE:
    case PM_INTERPOLATED_X_STRING_NODE:
        compile_command(builder, node, destination);
        break;
    case PM_REGULAR_EXPRESSION_NODE:
        compile_regexp(builder, node, &AS(regular_expression, node)->unescaped, register_for(builder, destination));
        break;
    case PM_INTERPOLATED_REGULAR_EXPRESSION_NODE:
        compile_dynamic_regexp(builder, node, &AS(interpolated_regular_expression, node)->parts,
                               register_for(builder, destination));
        break;
    case PM_MATCH_LAST_LINE_NODE:
    case PM_INTERPOLATED_MATCH_LAST_LINE_NODE:
        compile_last_line_match(builder, node, destination);
        break;
    case PM_RANGE_NODE:
        compile_range(builder, AS(range, node), destination);
        break;
    case PM_ARRAY_NODE:
        compile_list(builder, AS(array, node)->elements.nodes, AS(array, node)->elements.size, destination);
        break;
    case PM_SPLAT_NODE:
        compile_list(builder, (pm_node_t *const *)&node, 1, destination);
        break;
    case PM_HASH_NODE:
        compile_pairs(builder, &AS(hash, node)->elements, destination);
        break;
    case PM_KEYWORD_HASH_NODE:
        compile_pairs(builder, &AS(keyword_hash, node)->elements, destination);
        break;
    default:
        diagnostics_raise(builder, "this is not an expression");
    }
}
