src_libcommon_la_SOURCES += \
	src/base/array.c \
	src/base/array.h \
	src/base/buffer.c \
	src/base/buffer.h \
	src/base/clock.h \
	src/base/compress.c \
	src/base/compress.h \
	src/base/fault.c \
	src/base/fault.h \
	src/base/file.c \
	src/base/file.h \
	src/base/hash.c \
	src/base/hash.h \
	src/base/limits.h \
	src/base/loader.c \
	src/base/loader.h \
	src/base/log.c \
	src/base/log.h \
	src/base/memory.c \
	src/base/memory.h \
	src/base/process.c \
	src/base/process.h \
	src/base/set.c \
	src/base/set.h \
	src/base/span.h \
	src/base/table.c \
	src/base/table.h
