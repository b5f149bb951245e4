bin_gpuprof_cc_SOURCES += \
	src/cc/shared/fitting.c \
	src/cc/shared/fitting.h \
	src/cc/shared/folder.c \
	src/cc/shared/folder.h \
	src/cc/shared/launch.c \
	src/cc/shared/launch.h \
	src/cc/shared/link.c \
	src/cc/shared/link.h \
	src/cc/shared/register_bounds.c \
	src/cc/shared/register_bounds.h \
	src/cc/shared/twin.c \
	src/cc/shared/twin.h \
	src/cc/shared/words.c \
	src/cc/shared/words.h
