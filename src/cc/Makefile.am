if HAVE_LLVM
bin_PROGRAMS += bin/gpuprof-cc
bin_gpuprof_cc_CPPFLAGS = $(AM_CPPFLAGS) $(LLVM_CPPFLAGS)
bin_gpuprof_cc_LDADD = src/libcommon.la
bin_gpuprof_cc_SOURCES = \
	src/cc/arguments.c \
	src/cc/arguments.h \
	src/cc/assemble.c \
	src/cc/assemble.h \
	src/cc/build.c \
	src/cc/build.h \
	src/cc/job.c \
	src/cc/job.h \
	src/cc/listing.c \
	src/cc/listing.h \
	src/cc/llvm.c \
	src/cc/llvm.h \
	src/cc/main.c \
	src/cc/nvptx.c \
	src/cc/nvptx.h \
	src/cc/pack.c \
	src/cc/pack.h \
	src/cc/pack_code.c \
	src/cc/pack_globals.c
endif
