EXTRA_DIST += devlib/offload.c src/cc/.tidy-flags

if HAVE_LLVM
noinst_PROGRAMS += bin/gpuprof-cc
bin_SCRIPTS += bin/gpuprof-cc
bin_gpuprof_cc_CPPFLAGS = $(AM_CPPFLAGS) $(LLVM_CPPFLAGS) \
	-DDEVLIB_SOURCE='"$(top_srcdir)/devlib/offload.c"'
bin_gpuprof_cc_LDADD = src/libcommon.la
bin_gpuprof_cc_SOURCES = \
	src/cc/amd.c \
	src/cc/amd.h \
	src/cc/arguments.c \
	src/cc/arguments.h \
	src/cc/assemble.c \
	src/cc/assemble.h \
	src/cc/build.c \
	src/cc/build.h \
	src/cc/collector.c \
	src/cc/collector.h \
	src/cc/devlib.c \
	src/cc/devlib.h \
	src/cc/edit.c \
	src/cc/edit.h \
	src/cc/job.c \
	src/cc/job.h \
	src/cc/kernel_names.c \
	src/cc/kernel_names.h \
	src/cc/listing.c \
	src/cc/listing.h \
	src/cc/llvm.c \
	src/cc/llvm.h \
	src/cc/loop_counters.c \
	src/cc/loop_counters.h \
	src/cc/main.c \
	src/cc/nvptx.c \
	src/cc/nvptx.h \
	src/cc/openmp.c \
	src/cc/openmp.h \
	src/cc/pack.c \
	src/cc/pack.h \
	src/cc/pack_code.c \
	src/cc/pack_globals.c

# The assembler includes this text, unseen by the compiler's list of dependencies.
src/cc/bin_gpuprof_cc-devlib.$(OBJEXT): devlib/offload.c
endif
