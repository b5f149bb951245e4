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

dnl Only the gpuprof program links these.
AC_ARG_VAR([JSON_LIBS], [how to link json-c @<:@default: -ljson-c@:>@])
: "${JSON_LIBS:=-ljson-c}"
AC_CHECK_HEADER([json-c/json.h], [], [AC_MSG_ERROR([json-c's headers are missing (Debian: libjson-c-dev)])])
dnl conda's iconv.h, if it is on the path, hides glibc's.
AC_CHECK_DECL([_libiconv_version], [AC_SUBST([ICONV_LIBS], [-liconv])], [], [#include <iconv.h>])

dnl GPUPROF_FIND_HEADERS(NAME, option, headers, version, oldest, prefixes, description)
dnl Takes the first prefix whose headers compile, and make the expression `version` at least `oldest`.
dnl Sets NAME_PREFIX, NAME_CPPFLAGS, have_option, about_option, and HAVE_NAME for both make and C.
AC_DEFUN([GPUPROF_FIND_HEADERS], [
  AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2=PREFIX], [the headers of $7 @<:@default: search@:>@])],
              [], [with_$2=check])
  AC_MSG_CHECKING([for $7])
  AS_CASE([$with_$2], [no], [set x], [yes|check], [set x $6], [set x "$with_$2"])
  shift
  have_$2=no gpuprof_why= gpuprof_cppflags=$CPPFLAGS
  for gpuprof_prefix; do
    test -n "$gpuprof_prefix" && test -f "$gpuprof_prefix/include/m4_car($3)" || continue
    AS_IF([test "$gpuprof_prefix" = /usr], [gpuprof_flags=],
          [gpuprof_flags="-isystem $gpuprof_prefix/include"])
    CPPFLAGS="$gpuprof_cppflags $gpuprof_flags"
    AC_COMPUTE_INT([gpuprof_version], [$4], m4_foreach([header], [$3], [[[#]include <]header[>
]]), [gpuprof_version=])
    if test -z "$gpuprof_version"; then
      : "${gpuprof_why:=the headers in $gpuprof_prefix do not compile}"
    elif test "$gpuprof_version" -lt $5; then
      : "${gpuprof_why:=$gpuprof_prefix is too old, with $4 $gpuprof_version}"
    else
      have_$2=yes $1_PREFIX=$gpuprof_prefix $1_CPPFLAGS=$gpuprof_flags
      break
    fi
  done
  CPPFLAGS=$gpuprof_cppflags
  : "${gpuprof_why:=include/m4_car($3) was not found}"
  AC_MSG_RESULT([${$1_PREFIX:-no}])
  AS_CASE([$have_$2,$with_$2],
          [yes,*], [about_$2=$$1_PREFIX
                    AC_DEFINE([HAVE_$1], [1], [Whether $7 was found.])],
          [no,no], [about_$2="(--without-$2)"],
          [no,check], [about_$2="($gpuprof_why: give --with-$2 the prefix of $7)"],
          [AC_MSG_ERROR([--with-$2 needs $7, but $gpuprof_why])])
  AC_SUBST([have_$2])
  AC_SUBST([$1_PREFIX])
  AC_SUBST([$1_CPPFLAGS])
  AM_CONDITIONAL([HAVE_$1], [test "$have_$2" = yes])
])

dnl GPUPROF_VARIABLE(NAME, description): remembered for later runs of configure, but kept out of the
dnl Makefile, where it would hide the environment's value from the tests.
AC_DEFUN([GPUPROF_VARIABLE], [AC_ARG_VAR([$1], [$2])AM_SUBST_NOTMAKE([$1])])

GPUPROF_VARIABLE([CUDA_HOME], [where to look first for the CUDA toolkit])
GPUPROF_FIND_HEADERS([CUDA], [cuda], [cuda.h], [CUDA_VERSION], [12000],
  ["$CUDA_HOME" "$CUDA_PATH" /usr/local/cuda /opt/cuda /usr], [CUDA 12.0 or later])
# Only the tests' stand-in for CUPTI needs its headers.
gpuprof_saved_cppflags=$CPPFLAGS CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
AC_CHECK_HEADER([cupti_sass_metrics.h], [have_cupti=yes], [have_cupti=no], [#include <cupti.h>])
CPPFLAGS=$gpuprof_saved_cppflags
AM_CONDITIONAL([HAVE_CUPTI], [test "$have_cupti" = yes])

GPUPROF_VARIABLE([ROCM_PATH], [where to look first for ROCm])
GPUPROF_FIND_HEADERS([HSA], [hsa], [hsa/hsa.h, hsa/hsa_ven_amd_loader.h], [HSA_VERSION_1_0], [1],
  ["$ROCM_PATH" /opt/rocm /usr], [ROCm's HSA runtime])

dnl The C API is stable, so the headers of any of these releases serve every clang.
llvm_prefixes=
for release in 22 23 21 20 19; do
  llvm_prefixes="$llvm_prefixes `llvm-config-$release --prefix 2>/dev/null`"
  llvm_prefixes="$llvm_prefixes /usr/lib/llvm-$release /usr/lib64/llvm$release"
done
GPUPROF_FIND_HEADERS([LLVM], [llvm], [llvm-c/Core.h, llvm/Config/llvm-config.h],
  [LLVM_VERSION_MAJOR], [19], [$llvm_prefixes "`llvm-config --prefix 2>/dev/null`" /usr],
  [LLVM 19 or later])

GPUPROF_VARIABLE([GPUPROF_TEST_CLANG23], [for the tests, the prefix of clang 23])
GPUPROF_VARIABLE([GPUPROF_TEST_CUDA12], [for the tests, the prefix of CUDA 12's nvcc])
GPUPROF_VARIABLE([GPUPROF_TEST_OPENMP19], [for the tests, where Debian's libomp-19-dev is unpacked])
GPUPROF_VARIABLE([GPUPROF_TEST_PYTHON], [for the tests, the prefix of a Python with Triton and pytest])
GPUPROF_VARIABLE([GPUPROF_TEST_ROCM6], [for the tests, the prefix of ROCm 6])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
WARN_CFLAGS="-Wall -Wextra -Wshadow -Wmissing-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AC_CONFIG_FILES([Makefile tests/config.sh:tests/lib/config.sh.in])
AC_OUTPUT

AC_MSG_RESULT([
  gpuprof $VERSION

  prefix:               $prefix
  CUDA back end:        $have_cuda $about_cuda
  HSA back end:         $have_hsa $about_hsa
  gpuprof-cc for clang: $have_llvm $about_llvm
  unit tests (Check):   $have_check
])
