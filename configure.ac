AC_INIT([htt], [0.1.0])
AC_CONFIG_SRCDIR([src/model/interval.h])
AC_CONFIG_AUX_DIR([.build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
AC_PROG_RANLIB
AC_CANONICAL_HOST
PKG_PROG_PKG_CONFIG

dnl HTT_LIBRARY(PKG-CONFIG-NAME, DEBIAN-PACKAGE): notes the library, or that it is missing.
AC_DEFUN([HTT_LIBRARY], [
    AC_MSG_CHECKING([for $1])
    PKG_CHECK_EXISTS([$1],
        [AC_MSG_RESULT([yes]); htt_libraries="$htt_libraries $1"],
        [AC_MSG_RESULT([no]); htt_missing="$htt_missing $2"])
])

AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([AARCH64], [test "$host_cpu" = aarch64])
AM_CONDITIONAL([OTHER_CPU], [test "$host_cpu" != x86_64 && test "$host_cpu" != aarch64])

HTT_LIBRARY([ncursesw], [libncurses-dev])
HTT_LIBRARY([libproc2], [libproc2-dev])
HTT_LIBRARY([libelf], [libelf-dev])
HTT_LIBRARY([libdw], [libdw-dev])
HTT_LIBRARY([jansson], [libjansson-dev])
HTT_LIBRARY([inih], [libinih-dev])
HTT_LIBRARY([zlib], [zlib1g-dev])
HTT_LIBRARY([liblzma], [liblzma-dev])
AM_COND_IF([X86_64], [HTT_LIBRARY([libunwind-generic], [libunwind-dev])])
AC_CHECK_LIB([iberty], [rust_demangle_callback], [:], [htt_missing="$htt_missing libiberty-dev"])

AS_IF([test -n "$htt_missing"],
    [AC_MSG_ERROR([libraries are missing; on Debian, run: apt-get install$htt_missing])])
AC_SUBST([LIBRARY_CFLAGS], [$($PKG_CONFIG --cflags $htt_libraries | sed 's/-D_XOPEN_SOURCE=[[0-9]]*//')])
AC_SUBST([LIBRARY_LIBS], ["$($PKG_CONFIG --libs $htt_libraries) -liberty -lm"])
AC_SUBST([STATIC_LIBS], ["$($PKG_CONFIG --static --libs $htt_libraries) -liberty -lm"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
