/* The table of exported names, which scripts/exports generates from exports.list. */
#ifndef PRONG_VM_CAPI_EXPORTS_H
#define PRONG_VM_CAPI_EXPORTS_H

enum export_kind {
    EXPORT_DEFINED,
    EXPORT_MISSING_FUNCTION,
    EXPORT_MISSING_VARIABLE,
};

struct export
{
    const char *name;
    const void *address;
    enum export_kind kind;
};

/* It ends with a NULL name. */
const struct export *exports_list(void);
_Noreturn void exports_raise_missing(const char *name);

/* The labels let one declaration serve a function of any type, or a variable. */
#define DECLARE_DEFINED(name) extern char export_##name __asm__(#name);
#define DECLARE_MISSING_VARIABLE(name) __attribute__((visibility("default"))) void *export_##name __asm__(#name);
#define DECLARE_MISSING_FUNCTION(name) \
    __attribute__((visibility("default"))) void export_##name(void) __asm__(#name); \
    void export_##name(void) \
    { \
        exports_raise_missing(#name); \
    }

#endif
