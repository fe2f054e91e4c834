# One Makefile builds everything. Each folder lists its own files in a sources.am.

PRISM_CPPFLAGS = -isystem $(srcdir)/vendor/prism/include -DPRISM_EXCLUDE_JSON \
	-DPRISM_EXCLUDE_PRETTYPRINT -DPRISM_EXCLUDE_PACK
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(PRISM_CPPFLAGS) \
	$(VM_PACKAGES_CFLAGS) $(SETTINGS_PACKAGES_CFLAGS) $(SERVER_PACKAGES_CFLAGS) $(CMOCKA_CFLAGS)

# All of our code ends up in an executable, so a thread-local variable is one instruction away. Library calls are
# bound at start-up: they skip the PLT, and forked workers never write to the table of addresses. Only the names of
# vm/capi are visible to the libraries that a program loads.
CODE_FLAGS = -std=gnu11 -pthread -fno-strict-aliasing -fno-math-errno -ftls-model=local-exec -fno-plt \
	-fvisibility=hidden
AM_CFLAGS = $(CODE_FLAGS) -Wall -Wextra -Wno-unused-parameter $(WERROR_FLAGS) $(SANITIZER_FLAGS)
# With CRuby's library's name as its own, a program satisfies an extension that was linked against that library.
AM_LDFLAGS = -Wl,--as-needed,-z,relro,-z,now,-z,noexecstack,--export-dynamic,-soname,libruby.so.4.0

# What it takes to link each layer. A test that names the smallest as its _LDADD builds sooner.
GC_LINK = libgc.a -lm
SETTINGS_LINK = libsettings.a $(SETTINGS_PACKAGES_LIBS)
VM_LINK = libvm.a libprism.a $(SETTINGS_LINK) $(GC_LINK) $(VM_PACKAGES_LIBS)
SERVER_LINK = libserver.a $(VM_LINK) $(SERVER_PACKAGES_LIBS)
LDADD = $(SERVER_LINK) $(CMOCKA_LIBS)

bin_PROGRAMS = prong prong-ruby
prong_SOURCES = server/main.c
prong_LDADD = $(SERVER_LINK)
EXTRA_prong_DEPENDENCIES = prong-library/rack
prong_ruby_SOURCES = vm/command/main.c
prong_ruby_LDADD = $(VM_LINK)
EXTRA_prong_ruby_DEPENDENCIES = prong-library/rack

noinst_LIBRARIES = libprism.a libgc.a libsettings.a libvm.a libserver.a
libgc_a_SOURCES =
libsettings_a_SOURCES =
libserver_a_SOURCES =
libvm_a_SOURCES = vm/vm.h
nodist_libvm_a_SOURCES = embedded_files.c
check_PROGRAMS =
EXTRA_DIST =
CLEANFILES = embedded_files.c

include gc/sources.am
include conf/sources.am
include settings/sources.am
include server/admin/sources.am
include server/base/sources.am
include server/figures/sources.am
include server/fleet/sources.am
include server/http/sources.am
include server/log/sources.am
include server/process/sources.am
include server/supervisor/sources.am
include server/tls/sources.am
include server/worker/sources.am
include vm/base/sources.am
include vm/data/sources.am
include vm/interp/sources.am
include vm/thread/sources.am
include vm/compile/sources.am
include vm/core/sources.am
include vm/core/array/sources.am
include vm/core/encoding/sources.am
include vm/core/enumerable/sources.am
include vm/core/file/sources.am
include vm/core/hash/sources.am
include vm/core/io/sources.am
include vm/core/kernel/sources.am
include vm/core/load/sources.am
include vm/core/map/sources.am
include vm/core/marshal/sources.am
include vm/core/numeric/sources.am
include vm/core/object_space/sources.am
include vm/core/pack/sources.am
include vm/core/process/sources.am
include vm/core/range/sources.am
include vm/core/regexp/sources.am
include vm/core/string/sources.am
include vm/core/structure/sources.am
include vm/core/time/sources.am
include vm/core/unicode/sources.am
include vm/capi/sources.am
include vm/host/sources.am
include vm/jit/sources.am
include vm/ext/sources.am
include vm/command/sources.am
include tests/gc/sources.am
include tests/server/sources.am
include tests/vm/sources.am

# The header gives Prism its allocator.
libprism_a_CPPFLAGS = $(PRISM_CPPFLAGS) -D_GNU_SOURCE -include $(srcdir)/vm/compile/arena.h -DNDEBUG
libprism_a_CFLAGS = $(CODE_FLAGS)
nodist_libprism_a_SOURCES = \
	vendor/prism/src/diagnostic.c vendor/prism/src/encoding.c vendor/prism/src/node.c vendor/prism/src/options.c \
	vendor/prism/src/prism.c vendor/prism/src/regexp.c vendor/prism/src/serialize.c vendor/prism/src/static_literals.c \
	vendor/prism/src/token_type.c vendor/prism/src/util/pm_buffer.c vendor/prism/src/util/pm_char.c \
	vendor/prism/src/util/pm_constant_pool.c vendor/prism/src/util/pm_integer.c vendor/prism/src/util/pm_list.c \
	vendor/prism/src/util/pm_memchr.c vendor/prism/src/util/pm_newline_list.c vendor/prism/src/util/pm_string.c \
	vendor/prism/src/util/pm_strncasecmp.c vendor/prism/src/util/pm_strpbrk.c

# The folder is a prerequisite because its time changes when a file is added or removed.
embedded_files.c: $(srcdir)/scripts/embed $(wildcard $(srcdir)/vm/lib/core $(srcdir)/vm/lib/core/*.rb)
	$(AM_V_GEN)$(srcdir)/scripts/embed $(srcdir)/vm/lib/core >$@.new && mv $@.new $@

# The Ruby files. Uninstalled programs find them through the links in prong-library; see vm/base/library_path.c.
VENDOR_LIBRARY = stdlib exe specifications licenses rack

prong-library/rack:
	$(AM_V_GEN)$(MKDIR_P) prong-library && ln -sfnr $(srcdir)/vm/lib/std prong-library/std && \
	for part in $(VENDOR_LIBRARY); do ln -sfnr $(srcdir)/vendor/$$part prong-library/$$part || exit; done

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(pkgdatadir)"
	cd $(srcdir) && cp -RL --no-preserve=mode vm/lib/std $(VENDOR_LIBRARY:%=vendor/%) "$(DESTDIR)$(pkgdatadir)"
	cd "$(DESTDIR)$(pkgdatadir)" && chmod -R u+w,go=rX std $(VENDOR_LIBRARY)

uninstall-local:
	for part in std $(VENDOR_LIBRARY); do rm -rf "$(DESTDIR)$(pkgdatadir)/$$part"; done

clean-local:
	rm -rf prong-library test-logs

# The end-to-end tests need CRuby to drive them, so they are left to scripts/test.
check-local: $(bin_PROGRAMS) $(check_PROGRAMS)
	$(srcdir)/scripts/run-tests . tests/gc tests/server tests/vm tests/cases tests/ruby

.PHONY: programs print-check-programs print-tidy-flags
programs: $(bin_PROGRAMS) $(check_PROGRAMS)

print-check-programs:
	@printf '%s\n' $(check_PROGRAMS)

print-tidy-flags:
	@echo -std=gnu11 $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS)

# Whole folders are distributed, less what a build inside the source tree leaves in them.
dist-hook:
	tar -C $(srcdir) -chf - --exclude='*.o' --exclude=.deps --exclude=.dirstamp --exclude='tests/*_test' \
	    .ci .clang-format .clang-tidy .rubocop.yml conf docs gc scripts server settings tests vendor vm | \
	    tar -C $(distdir) -xf - --skip-old-files
