src_libcommon_la_SOURCES += \
	src/image/amdgpu.c \
	src/image/amdgpu.h \
	src/image/amdgpu_needs.c \
	src/image/amdgpu_needs.h \
	src/image/cubin.c \
	src/image/cubin.h \
	src/image/debug_frame.c \
	src/image/debug_frame.h \
	src/image/describe.c \
	src/image/describe.h \
	src/image/elf.c \
	src/image/elf.h \
	src/image/fatbin.c \
	src/image/fatbin.h \
	src/image/host_file.c \
	src/image/host_file.h \
	src/image/identify.c \
	src/image/identify.h \
	src/image/image.h \
	src/image/inlined_ranges.c \
	src/image/inlined_ranges.h \
	src/image/offload.c \
	src/image/offload.h \
	src/image/survey.c \
	src/image/survey.h \
	src/image/walk.c \
	src/image/walk.h
