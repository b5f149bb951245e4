noinst_LTLIBRARIES += src/libcore.la
src_libcore_la_SOURCES = \
	src/core/backend.c \
	src/core/backend.h \
	src/core/config.c \
	src/core/config.h \
	src/core/device.c \
	src/core/device.h \
	src/core/dump.c \
	src/core/dump.h \
	src/core/ending.c \
	src/core/ending.h \
	src/core/exit.c \
	src/core/exit.h \
	src/core/hook.c \
	src/core/hook.h \
	src/core/instance.c \
	src/core/instance.h \
	src/core/loads.c \
	src/core/loads.h \
	src/core/program.c \
	src/core/program.h \
	src/core/read.c \
	src/core/read.h \
	src/core/read_llvm.c \
	src/core/read_llvm.h \
	src/core/rescue_client.c \
	src/core/rescue_client.h \
	src/core/save.c \
	src/core/save.h \
	src/core/snapshot_thread.c \
	src/core/snapshot_thread.h \
	src/core/state.c \
	src/core/state.h \
	src/core/status.c \
	src/core/status.h \
	src/core/totals.c \
	src/core/totals.h
