/* Classes that are plain objects here and written in C on CRuby, where they are dumped in another form, or not at all.
 */
#include "vm/core/marshal/marshal.h"

static const struct marshal_form forms[] = {
    {"Set", FORM_SET, {0}},
    {"Process::Status", FORM_BARE_FIELDS, {"@status", "@pid"}},
    {"Socket::Option", FORM_BARE_FIELDS, {"@family", "@level", "@optname", "@data"}},
    {"Socket::AncillaryData", FORM_BARE_FIELDS, {"@family", "@level", "@type", "@data"}},
    {"Enumerator", FORM_REFUSED, {0}},
    {"Enumerator::Generator", FORM_REFUSED, {0}},
    {"Enumerator::Yielder", FORM_REFUSED, {0}},
    {"IO::Buffer", FORM_REFUSED, {0}},
    {"OpenSSL::BN", FORM_REFUSED, {0}},
    {"Ractor", FORM_REFUSED, {0}},
    {"ThreadGroup", FORM_REFUSED, {0}},
    {"Zlib::GzipFile", FORM_REFUSED, {0}},
};

/* By name, since most of them are not loaded until they are used. */
const struct marshal_form *marshal_form_of(value klass)
{
    static const struct marshal_form plain = {NULL, FORM_PLAIN, {0}};
    for (const struct module *each = module_of(klass); each && (value)each != class_object; each = each->superclass) {
        for (size_t i = 0; is_string(each->name) && i < COUNT_OF(forms); i++) {
            if ((size_t)string_length(each->name) == strlen(forms[i].class_name) &&
                memcmp(string_bytes(each->name), forms[i].class_name, string_length(each->name)) == 0)
                return &forms[i];
        }
    }
    return &plain;
}

value marshal_form_variable(const struct marshal_form *form, value bare_name)
{
    for (size_t i = 0; i < COUNT_OF(form->variables) && form->variables[i]; i++) {
        if (symbol_intern(form->variables[i] + 1) == bare_name)
            return symbol_intern(form->variables[i]);
    }
    return VALUE_NIL;
}
