src_libcommon_la_SOURCES += \
	src/image/amdgpu.c \
	src/image/amdgpu.h \
	src/image/cubin.c \
	src/image/cubin.h \
	src/image/describe.c \
	src/image/describe.h \
	src/image/elf.c \
	src/image/elf.h \
	src/image/fatbin.c \
	src/image/fatbin.h \
	src/image/image.c \
	src/image/image.h \
	src/image/offload.c \
	src/image/offload.h \
	src/image/survey.c \
	src/image/survey.h
