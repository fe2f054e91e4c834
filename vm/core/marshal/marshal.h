/* Marshal, in CRuby's format 4.8. Symbols and objects are each numbered in the order in which they are first written,
 * and a repeat is a link to that number, so the two directions must count alike. */
#ifndef PRONG_VM_CORE_MARSHAL_MARSHAL_H
#define PRONG_VM_CORE_MARSHAL_MARSHAL_H

#include "vm/core/runtime.h"

enum {
    MARSHAL_MAJOR_VERSION = 4,
    MARSHAL_MINOR_VERSION = 8,
    /* A number up to this size, and down to one less than its negative, is one byte, moved away from zero by the bias.
     * A byte nearer zero counts the bytes that follow. */
    MARSHAL_LARGEST_SMALL = 122,
    MARSHAL_SMALL_BIAS = 5,
};

enum marshal_tag {
    TAG_NIL = '0',
    TAG_TRUE = 'T',
    TAG_FALSE = 'F',
    TAG_FIXNUM = 'i',
    TAG_BIGNUM = 'l',
    TAG_FLOAT = 'f',
    TAG_STRING = '"',
    TAG_REGEXP = '/',
    TAG_ARRAY = '[',
    TAG_HASH = '{',
    TAG_HASH_WITH_DEFAULT = '}',
    TAG_STRUCT = 'S',
    TAG_OBJECT = 'o',
    TAG_CLASS = 'c',
    TAG_MODULE = 'm',
    TAG_CLASS_OR_MODULE = 'M',
    TAG_SYMBOL = ':',
    TAG_SYMBOL_LINK = ';',
    TAG_LINK = '@',
    TAG_DUMPED_BYTES = 'u',  /* By _dump. */
    TAG_DUMPED_OBJECT = 'U', /* By marshal_dump. */
    TAG_DUMPED_DATA = 'd',   /* By _dump_data. */
    /* Prefixes. */
    TAG_FIELDS = 'I', /* Instance variables and the encoding follow the object. */
    TAG_EXTENDED = 'e',
    TAG_SUBCLASS = 'C',
};

void marshal_initialize(void);
value marshal_dump(value self, int argc, const value *argv);
value marshal_load(value self, int argc, const value *argv);

/* Raises ArgumentError if there is none. */
value marshal_module_at_path(value path);
/* The Array of the member names of a Struct or Data, whatever its class overrides. */
value marshal_struct_members(value object);

/* exception.c */

/* An Array of names and contents in turn. */
value marshal_exception_fields(value exception);
void marshal_set_exception_field(value exception, value name, value content);

/* form.c */

struct marshal_form {
    const char *class_name;
    enum {
        FORM_PLAIN,
        FORM_SET,         /* Its @hash alone, with a default of false. Other instance variables follow the object. */
        FORM_BARE_FIELDS, /* Its `variables` come first, and without their @. */
        FORM_REFUSED,
    } kind;
    const char *variables[4];
};

const struct marshal_form *marshal_form_of(value klass);
/* The instance variable that is dumped under that name, or nil. */
value marshal_form_variable(const struct marshal_form *form, value bare_name);

#endif
