bin_PROGRAMS += bin/gpuprof
bin_gpuprof_LDADD = src/libcommon.la
bin_gpuprof_SOURCES = \
	src/cli/cli.h \
	src/cli/main.c \
	src/cli/strict.c
