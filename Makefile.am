ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -include config.h -I$(top_srcdir)/src -I$(top_srcdir)
AM_CFLAGS = -std=c11 -fvisibility=hidden -ffunction-sections -fdata-sections $(WARN_CFLAGS)
AM_LDFLAGS = -Wl,--gc-sections

# The build tree has the layout of an installed one (bin, lib, share), so programs find one
# another in the same way in both.
# Programs are installed as scripts are, because libtool cannot take a prefix with a space.
noinst_PROGRAMS =
bin_SCRIPTS =
check_PROGRAMS =
check_LTLIBRARIES =
check_LIBRARIES =
noinst_LTLIBRARIES =
TESTS =
EXTRA_DIST = README.md docs .clang-format .clang-tidy ruff.toml
CLEANFILES =
AM_TESTS_ENVIRONMENT =

# Everything below the back ends, shared by the library, the programs and the unit tests.
noinst_LTLIBRARIES += src/libcommon.la
src_libcommon_la_SOURCES = devlib/layout.h

include src/base/Makefile.am
include src/covmap/Makefile.am
include src/profile/Makefile.am
include src/image/Makefile.am
include src/ptx/Makefile.am
include src/sass/Makefile.am
include src/core/Makefile.am

BACK_ENDS =
include src/cuda/Makefile.am
include src/hsa/Makefile.am
include src/omphost/Makefile.am
include src/preload/Makefile.am
include src/cc/Makefile.am
include src/cli/Makefile.am
include src/report/Makefile.am
include src/supervise/Makefile.am
include python/Makefile.am
include scripts/Makefile.am

include tests/Makefile.am
include tests/unit/Makefile.am
