EXTRA_DIST += devlib/offload.c src/cc/clang/.tidy-flags src/cc/clang/link/.tidy-flags

if HAVE_LLVM
noinst_PROGRAMS += bin/gpuprof-cc
bin_SCRIPTS += bin/gpuprof-cc
bin_gpuprof_cc_CPPFLAGS = $(AM_CPPFLAGS) $(LLVM_CPPFLAGS) \
	-DDEVLIB_SOURCE='"$(top_srcdir)/devlib/offload.c"'
bin_gpuprof_cc_LDADD = src/libcommon.la
bin_gpuprof_cc_SOURCES = \
	src/cc/ccache.c \
	src/cc/ccache.h \
	src/cc/main.c

include src/cc/clang/Makefile.am
endif
