noinst_LTLIBRARIES += src/libcore.la
src_libcore_la_SOURCES = \
	src/core/config.c \
	src/core/config.h \
	src/core/core.h \
	src/core/device.h \
	src/core/exit.c \
	src/core/filter.c \
	src/core/filter.h \
	src/core/instance.c \
	src/core/output.c \
	src/core/output.h \
	src/core/program.c \
	src/core/program.h \
	src/core/region.c \
	src/core/snapshot.c \
	src/core/snapshot.h \
	src/core/snapshot_llvm.c \
	src/core/state.c \
	src/core/state.h \
	src/core/supervisor.c \
	src/core/supervisor.h \
	src/core/watcher.c
