/* Refinements. They are a property of the bytecode's scope, so an inline cache can hold a refined method like any
 * other. */
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/interp/call.h"
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

static struct method *find_refined(value refinements, const struct module *module, value name)
{
    for (long i = 0; i < array_length(refinements); i++) {
        const struct module *refinement = module_of(array_at(refinements, i));
        struct method *method =
            refinement->attached == (value)module ? method_find_from(refinement->ancestors, name) : NULL;
        if (method)
            return method;
    }
    return NULL;
}

struct method *method_find_in_scope(const struct scope *scope, struct module *klass, value name)
{
    struct method *ordinary = method_find(klass, name);
    if (LIKELY(!scope || is_nil(scope->refinements) || !klass))
        return ordinary;
    for (const struct ancestor *ancestor = klass->ancestors; ancestor; ancestor = ancestor_next(ancestor)) {
        /* A class's refinements come before the modules prepended to it. */
        struct method *refined =
            ancestor == ancestor->host->ancestors ? find_refined(scope->refinements, ancestor->host, name) : NULL;
        if (!refined && ancestor != ancestor->host->own)
            refined = find_refined(scope->refinements, ancestor->module, name);
        if (refined)
            return refined;
        if (symbol_table_get(&ancestor->module->methods, name))
            break;
    }
    return ordinary;
}

static value with_earlier(value refinements, value earlier)
{
    if (is_nil(earlier))
        return refinements;
    value all = array_copy(refinements);
    array_append_values(all, array_length(earlier), array_items(earlier));
    return all;
}

value refinement_run_block(value block, value refinement, value refinements)
{
    value proc = proc_copy(block_to_proc(block), class_proc);
    struct code *code = proc_of(proc)->code;
    if (!code)
        error_raise(error_argument, "can't pass a Proc as a block to Module#refine");
    struct scope *scope =
        scope_new(module_of(refinement), code->scope, with_earlier(refinements, code->scope->refinements));
    STORE(proc, proc_of(proc)->code, code_bind(code, scope));
    return block_module_exec(proc, refinement, ARGUMENTS());
}

struct code *refinement_bind_code(struct code *code, value refinements)
{
    const struct scope *old = code->scope;
    return code_bind(code, scope_new(old->module, old->parent, with_earlier(refinements, old->refinements)));
}

void refinement_activate(value refinements)
{
    struct frame *frame = frame_find_caller();
    struct code *code = frame->environment.code;
    const struct scope *old = code->scope;
    struct scope *scope = scope_new(old->module, old->parent, with_earlier(array_copy(refinements), old->refinements));
    if (code->heat->record)
        jit_discard_all();
    STORE(code, code->scope, scope);
    for (uint32_t i = 0; i < code->child_count; i++) {
        if (code->children[i]->kind == CODE_BLOCK && code->children[i]->resume_offset > frame_offset(frame))
            STORE(code, code->children[i], code_bind(code->children[i], scope));
    }
}
