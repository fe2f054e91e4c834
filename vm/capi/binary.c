#include "vm/capi/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <unistd.h>

#include "vm/capi/exports.h"
#include "vm/capi/internal.h"

/* The programs are linked under this name, so the dynamic loader takes them for the library and never looks for it. */
#define OWN_LIBRARY "libruby.so.4.0"

struct reading {
    value path;
    int descriptor;
    Elf *elf;
    struct binary_report report;
    value private_names;
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const struct export *find_export(const char *name)
{
    static value rows_by_name;
    if (!rows_by_name) {
        value table = capi_keep(hash_new(0));
        for (const struct export *row = exports_list(); row->name; row++)
            hash_set(table, string_from_text(row->name), fixnum(row - exports_list()));
        rows_by_name = table;
    }
    value index = hash_find(rows_by_name, string_from_text(name));
    return is_undefined(index) ? NULL : exports_list() + fixnum_value(index);
}

/* A missing function can raise when it is called, but a missing variable would be read unnoticed. Onigmo's functions
 * work on the structures of CRuby's own regexp engine. */
static void note_import(struct reading *reading, const char *name, bool is_weak)
{
    if (!starts_with(name, "rb_") && !starts_with(name, "ruby_") && !starts_with(name, "onig") &&
        !starts_with(name, "Onig"))
        return;
    const struct export *row = find_export(name);
    if (row ? row->kind == EXPORT_MISSING_VARIABLE || strcmp(name, "rb_reg_onig_match") == 0 : !is_weak)
        array_push(reading->private_names, string_from_text(name));
    else if (row && row->kind == EXPORT_MISSING_FUNCTION)
        array_push(reading->report.unimplemented, string_from_text(name));
}

static void read_imports(struct reading *reading, Elf_Data *data, size_t names)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(reading->elf, names, symbol.st_name);
        if (name && symbol.st_shndx == SHN_UNDEF)
            note_import(reading, name, GELF_ST_BIND(symbol.st_info) == STB_WEAK);
    }
}

static void read_libraries(struct reading *reading, Elf_Data *data, size_t names)
{
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED ? elf_strptr(reading->elf, names, entry.d_un.d_val) : NULL;
        if (name && starts_with(name, "libruby") && strcmp(name, OWN_LIBRARY) != 0)
            reading->report.refusal =
                message_format("it was built for another Ruby: it needs %s, and Prong is %s", name, OWN_LIBRARY);
    }
}

static value read_sections(void *data)
{
    struct reading *reading = data;
    bool has_symbols = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reading->elf, section)) && gelf_getshdr(section, &header);) {
        has_symbols |= header.sh_type == SHT_DYNSYM;
        if (header.sh_type == SHT_DYNSYM)
            read_imports(reading, elf_getdata(section, NULL), header.sh_link);
        else if (header.sh_type == SHT_DYNAMIC)
            read_libraries(reading, elf_getdata(section, NULL), header.sh_link);
    }
    /* The sections are listed at the file's end. The dynamic loader would crash on a file that was cut short. */
    if (!has_symbols)
        reading->report.refusal = string_from_text("it is not a shared library, or it is cut short");
    return VALUE_NIL;
}

static value close_file(void *data)
{
    struct reading *reading = data;
    elf_end(reading->elf);
    close(reading->descriptor);
    return VALUE_NIL;
}

/* Nothing inside a binary that does not link to libruby gives its version, but RubyGems names its folders by it. */
static value refuse_by_folder(const char *path)
{
    for (const char *rest = path; (rest = strchr(rest, '/')); rest++) {
        unsigned major = 0;
        unsigned minor = 0;
        int end = 0;
        /* NOLINTNEXTLINE(cert-err34-c): a number of two digits cannot overflow. */
        sscanf(rest, "/%2u.%2u.0/%n", &major, &minor, &end);
        bool is_gem_home = end > 0 && (starts_with(rest + end, "gems/") || starts_with(rest + end, "extensions/"));
        if (is_gem_home && (major != 4 || minor != 0))
            return message_format("it was built for Ruby %u.%u, and Prong is Ruby 4.0", major, minor);
    }
    return VALUE_NIL;
}

struct binary_report binary_examine(value path)
{
    const char *name = string_to_text(path);
    struct reading reading = {path, .report = {refuse_by_folder(name), array_new(0)}, .private_names = array_new(0)};
    reading.descriptor = open(name, O_RDONLY | O_CLOEXEC);
    if (reading.descriptor < 0)
        return (struct binary_report){string_from_text(strerror(errno)), array_new(0)};
    elf_version(EV_CURRENT);
    reading.elf = elf_begin(reading.descriptor, ELF_C_READ, NULL);
    error_ensure(read_sections, close_file, &reading);
    if (is_nil(reading.report.refusal) && array_length(reading.private_names) > 0)
        reading.report.refusal =
            message_format("it needs CRuby's private structures, or another version of Ruby: it imports %V",
                           message_list(reading.private_names, ", "));
    return reading.report;
}
