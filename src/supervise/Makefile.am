bin_gpuprof_SOURCES += \
	src/supervise/begin.c \
	src/supervise/begin.h \
	src/supervise/child.c \
	src/supervise/child.h \
	src/supervise/process.c \
	src/supervise/process.h \
	src/supervise/rescue.c \
	src/supervise/rescue.h \
	src/supervise/rescue_cuda.c \
	src/supervise/rescue_cuda.h \
	src/supervise/strict.c \
	src/supervise/strict.h
