/* Listings of bytecode. */
#include "vm/data/message.h"
#include "vm/data/string.h"
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

static value describe_operand(const struct code *code, char kind, const uint16_t *operand, const uint16_t *next)
{
    switch (kind) {
    case 'r':
        return message_format(" r%d", *operand);
    case 'n':
        return message_format(" %d", *operand);
    case 'i':
        return message_format(" %d", (int32_t)operand_word(operand));
    case 'j':
        return message_format(" ->%ld", next - code->instructions + (int32_t)operand_word(operand));
    case 'c':
        return message_format(" child%u", operand_word(operand));
    case 's': {
        value name = code->sites[*(const uint32_t *)(cache_arena + operand_word(operand))].name;
        return name ? message_format(" %V", name) : string_from_text("");
    }
    default: {
        value literal = kind == 'l' ? code->literals[operand_word(operand)] : VALUE_NIL;
        if (kind == 'v')
            memcpy(&literal, operand, sizeof literal);
        return is_undefined(literal) ? string_from_text(" undefined") : message_format(" %I", literal);
    }
    }
}

value code_disassemble(const struct code *code)
{
    static const char *const handler_kinds[] = {"rescue", "ensure", "active"};
    stack_check();
    value text = message_format("== %V at %V:%d: %d locals, %d registers\n", code->name, code->path, code->first_line,
                                code->local_count, code->register_count);
    for (uint32_t offset = 0; offset < code->instruction_length;) {
        const uint16_t *operand = code->instructions + offset + 1;
        const struct instruction_format *format = &instruction_formats[operand[-1]];
        string_append(text, message_format("%5u %4d  %s", offset, code_line_at(code, offset), format->name));
        offset += instruction_length(operand[-1]);
        for (const char *kind = format->operands; *kind; operand += operand_length(*kind++))
            string_append(text, describe_operand(code, *kind, operand, code->instructions + offset));
        string_append_text(text, "\n");
    }
    for (uint32_t i = 0; i < code->handler_count; i++) {
        const struct handler *handler = &code->handlers[i];
        string_append(text, message_format("%s %u...%u ->%u r%d\n", handler_kinds[handler->kind], handler->start,
                                           handler->end, handler->target, handler->reg));
    }
    for (uint32_t i = 0; i < code->child_count; i++)
        string_append(text, code_disassemble(code->children[i]));
    return text;
}
