noinst_PROGRAMS += bin/gpuprof
bin_SCRIPTS += bin/gpuprof
bin_gpuprof_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS) \
	-DLIBDIR_FROM_BINDIR="\"$(libdir_from_bindir)\""
bin_gpuprof_LDADD = src/libcommon.la
bin_gpuprof_SOURCES = \
	src/cli/batch.c \
	src/cli/batch.h \
	src/cli/binary.c \
	src/cli/binary.h \
	src/cli/catalog.c \
	src/cli/catalog.h \
	src/cli/child.c \
	src/cli/child.h \
	src/cli/cli.h \
	src/cli/coverage.c \
	src/cli/coverage.h \
	src/cli/demangle.c \
	src/cli/demangle.h \
	src/cli/divergence.c \
	src/cli/doctor.c \
	src/cli/doctor.h \
	src/cli/doctor_devices.c \
	src/cli/fuse.c \
	src/cli/fuse.h \
	src/cli/gather.c \
	src/cli/gather.h \
	src/cli/html.c \
	src/cli/inspect.c \
	src/cli/llvm.c \
	src/cli/llvm.h \
	src/cli/main.c \
	src/cli/merge.c \
	src/cli/output.c \
	src/cli/output.h \
	src/cli/region_map.c \
	src/cli/region_map.h \
	src/cli/report.c \
	src/cli/report.h \
	src/cli/report_options.c \
	src/cli/rescue.c \
	src/cli/rescue.h \
	src/cli/rescue_cuda.c \
	src/cli/rescue_ward.c \
	src/cli/sources.c \
	src/cli/sources.h \
	src/cli/strict.c \
	src/cli/summary.c \
	src/cli/terminal.c \
	src/cli/terminal.h \
	src/cli/text.c \
	src/cli/text.h \
	src/cli/variants.c \
	src/cli/walk.c \
	src/cli/walk.h
