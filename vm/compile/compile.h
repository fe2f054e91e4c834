/* Source text to bytecode, and evaluating strings. Nothing outside this folder sees the parser. */
#ifndef PRONG_VM_COMPILE_COMPILE_H
#define PRONG_VM_COMPILE_COMPILE_H

#include "vm/interp/code.h"
#include "vm/interp/frame.h"

/* The flags that wrap the main script in a loop over its input. */
enum line_loop {
    LINE_LOOP_READ = 1 << 0,  /* -n */
    LINE_LOOP_PRINT = 1 << 1, /* -p */
    LINE_LOOP_SPLIT = 1 << 2, /* -a */
    LINE_LOOP_CHOMP = 1 << 3, /* -l */
};

struct compile_request {
    const char *source;
    size_t length;
    int encoding;    /* Unless a magic comment says otherwise. */
    value path;      /* A String. */
    value real_path; /* A String or nil. */
    int line;
    const char *label; /* Of a file: "<main>" or "<top (required)>". */
    /* For eval: the innermost enclosing environment. The result is then a CODE_EVAL. */
    const struct environment *outer;
    bool builtin;     /* Allows `Primitive.name`, freezes string literals, and marks each body as builtin. */
    bool is_atomic;   /* Of a builtin file: its methods keep other threads out. */
    bool main_script; /* Only affects warnings and the shebang line. */
    unsigned line_loop;
    size_t *data_offset; /* If not NULL, gets the offset of the text after `__END__`, or 0. */
};

/* For sources with no magic comment: 1 freezes string literals, -1 leaves them mutable, and 0 chills them. */
void compile_set_frozen_string_literal(int setting);

/* A linked bytecode body, bound to no scope yet. Raises SyntaxError with the file and line. */
struct code *compile_source(const struct compile_request *request);

struct evaluation {
    value source; /* A String. */
    value path;   /* A String, or nil for "(eval at FILE:LINE)". */
    int line;
};

/* Runs a string inside the heap environment `*environment`. If it declares variables, `*environment` becomes the
 * environment that has them. The slot is in a cell or on the C stack. */
value eval_in_environment(struct evaluation evaluation, struct environment **environment);
/* instance_eval and class_eval of a string, inside the caller's environment. */
value eval_in_instance(struct evaluation evaluation, value self);
value eval_in_module(struct evaluation evaluation, value module);

#endif
