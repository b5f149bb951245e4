AC_PREREQ([2.69])
AC_INIT([gpuprof], [0.1.0])
AC_CONFIG_SRCDIR([src/base/span.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_USE_SYSTEM_EXTENSIONS
AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_PROG_SED
AC_PROG_LN_S
LT_INIT([disable-static pic-only])
PKG_PROG_PKG_CONFIG

dnl These libraries are opened at first use, so the build needs only their headers.
AC_CHECK_HEADER([gelf.h], [], [AC_MSG_ERROR([libelf's headers are missing (Debian: libelf-dev)])])
AC_CHECK_HEADER([zlib.h], [], [AC_MSG_ERROR([zlib's headers are missing (Debian: zlib1g-dev)])])
AC_CHECK_HEADER([zstd.h], [], [AC_MSG_ERROR([zstd's headers are missing (Debian: libzstd-dev)])])
AC_CHECK_HEADER([lz4.h], [], [AC_MSG_ERROR([LZ4's headers are missing (Debian: liblz4-dev)])])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

dnl GPUPROF_FIND_HEADER(NAME, option, header, prefixes, description)
dnl Sets NAME_PREFIX, NAME_CPPFLAGS, have_option, and HAVE_NAME for both make and C.
AC_DEFUN([GPUPROF_FIND_HEADER], [
  AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2=PREFIX], [$5 @<:@default: search@:>@])],
              [], [with_$2=check])
  AC_MSG_CHECKING([for $3])
  AS_CASE([$with_$2], [no], [set x], [yes|check], [set x $4], [set x "$with_$2"])
  shift
  have_$2=no
  for gpuprof_prefix; do
    if test -n "$gpuprof_prefix" && test -f "$gpuprof_prefix/include/$3"; then
      have_$2=yes
      $1_PREFIX=$gpuprof_prefix
      test "$gpuprof_prefix" = /usr || $1_CPPFLAGS="-isystem $gpuprof_prefix/include"
      break
    fi
  done
  AC_MSG_RESULT([${$1_PREFIX:-no}])
  AS_CASE([$have_$2,$with_$2],
          [yes,*], [AC_DEFINE([HAVE_$1], [1], [Whether $3 was found.])],
          [no,no|no,check], [],
          [AC_MSG_ERROR([--with-$2 was given, but include/$3 was not found])])
  AC_SUBST([$1_PREFIX])
  AC_SUBST([$1_CPPFLAGS])
  AM_CONDITIONAL([HAVE_$1], [test "$have_$2" = yes])
])

GPUPROF_FIND_HEADER([CUDA], [cuda], [cuda.h],
  ["$CUDA_HOME" "$CUDA_PATH" /usr/local/cuda /opt/cuda /usr], [CUDA toolkit, 12.0 or later])
GPUPROF_FIND_HEADER([HSA], [hsa], [hsa/hsa.h],
  ["$ROCM_PATH" /opt/rocm /usr], [ROCr, the HSA runtime])
GPUPROF_FIND_HEADER([LLVM], [llvm], [llvm-c/Core.h],
  [/usr/lib/llvm-22 /usr/lib/llvm-23 "`llvm-config --prefix 2>/dev/null`" /usr],
  [LLVM 19 or later, whose C headers gpuprof-cc needs])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
WARN_CFLAGS="-Wall -Wextra -Wshadow -Wmissing-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_RESULT([
  gpuprof $VERSION

  prefix:               $prefix
  CUDA back end:        $have_cuda ${CUDA_PREFIX:-(cuda.h not found: see --with-cuda)}
  HSA back end:         $have_hsa ${HSA_PREFIX:-(hsa/hsa.h not found: see --with-hsa)}
  gpuprof-cc:           $have_llvm ${LLVM_PREFIX:-(llvm-c/Core.h not found: see --with-llvm)}
  unit tests (Check):   $have_check
])
