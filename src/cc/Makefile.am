EXTRA_DIST += devlib/offload.c src/cc/clang/.tidy-flags src/cc/clang/link/.tidy-flags

noinst_PROGRAMS += bin/gpuprof-cc
bin_SCRIPTS += bin/gpuprof-cc
bin_gpuprof_cc_CPPFLAGS = $(AM_CPPFLAGS)
bin_gpuprof_cc_LDADD = src/libcommon.la
bin_gpuprof_cc_LDFLAGS = $(AM_LDFLAGS) -pthread
bin_gpuprof_cc_SOURCES = \
	src/cc/ccache.c \
	src/cc/ccache.h \
	src/cc/main.c

include src/cc/nvcc/Makefile.am
include src/cc/shared/Makefile.am
include src/cc/source/Makefile.am

if HAVE_LLVM
bin_gpuprof_cc_CPPFLAGS += $(LLVM_CPPFLAGS) -DDEVLIB_SOURCE='"$(top_srcdir)/devlib/offload.c"'
include src/cc/clang/Makefile.am
endif
