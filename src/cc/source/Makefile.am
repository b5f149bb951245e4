bin_gpuprof_cc_SOURCES += \
	src/cc/source/expressions.c \
	src/cc/source/expressions.h \
	src/cc/source/functions.c \
	src/cc/source/functions.h \
	src/cc/source/host_stubs.c \
	src/cc/source/host_stubs.h \
	src/cc/source/mark.c \
	src/cc/source/mark.h \
	src/cc/source/marker.c \
	src/cc/source/marker.h \
	src/cc/source/source.c \
	src/cc/source/source.h \
	src/cc/source/statements.c \
	src/cc/source/statements.h \
	src/cc/source/tokens.c \
	src/cc/source/tokens.h
