AC_INIT([Prong], [0.1.0], [], [prong])
AC_CONFIG_SRCDIR([vm/vm.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_SUBST([ARFLAGS], ["${ARFLAGS-cr}"])
AC_PROG_CC
AC_PROG_RANLIB
AM_PROG_AR

AS_IF([test ! -f "$srcdir/vendor/prism/include/prism.h"],
      [AC_MSG_ERROR([the pinned gems are missing from vendor/: run scripts/setup])])

PKG_CHECK_MODULES([VM_PACKAGES], [libpcre2-8 gmp openssl zlib yaml-0.1 libelf])
PKG_CHECK_MODULES([SETTINGS_PACKAGES], [libconfuse])
PKG_CHECK_MODULES([SERVER_PACKAGES], [libevent_core libevent_pthreads libevent_openssl jansson openssl libsystemd])
PKG_CHECK_MODULES([CMOCKA], [cmocka])
AC_CHECK_LIB([unistring], [u8_normalize], [VM_PACKAGES_LIBS="$VM_PACKAGES_LIBS -lunistring"],
             [AC_MSG_ERROR([libunistring is missing: run scripts/setup])])
AC_CHECK_LIB([crypt], [crypt_rn], [VM_PACKAGES_LIBS="$VM_PACKAGES_LIBS -lcrypt"],
             [AC_MSG_ERROR([libcrypt is missing: run scripts/setup])])

dnl This picks the JIT's back end. A processor that has none interprets.
AC_CHECK_DECL([__x86_64__], [processor=x86_64], [processor=other])
AM_CONDITIONAL([PROCESSOR_IS_X86_64], [test "$processor" = x86_64])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes], [
    SANITIZER_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
    dnl The fake stack would move locals to where the collector does not look for roots.
    SANITIZER_FLAGS="$SANITIZER_FLAGS --param=asan-use-after-return=0"
])
AC_SUBST([SANITIZER_FLAGS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--disable-werror], [let compiler warnings pass])])
AS_IF([test "$enable_werror" != no], [WERROR_FLAGS=-Werror])
AC_SUBST([WERROR_FLAGS])

dnl A relative path lets an installed tree move, and run from under DESTDIR.
library_from_bindir=$(
    test "$prefix" = NONE && prefix=$ac_default_prefix
    test "$exec_prefix" = NONE && exec_prefix=$prefix
    for nesting in 1 2 3; do
        eval "bindir=\"$bindir\" datadir=\"$datadir\""
    done
    realpath -ms --relative-to="$bindir" "$datadir/prong"
)
AC_DEFINE_UNQUOTED([PRONG_LIBRARY_FROM_BINDIR], ["$library_from_bindir"],
                   [The path from the installed programs to the installed Ruby files.])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
