bin_gpuprof_cc_SOURCES += \
	src/cc/nvcc/arguments.c \
	src/cc/nvcc/arguments.h \
	src/cc/nvcc/front_end.c \
	src/cc/nvcc/front_end.h \
	src/cc/nvcc/gcov_folder.c \
	src/cc/nvcc/gcov_folder.h \
	src/cc/nvcc/listing.c \
	src/cc/nvcc/listing.h \
	src/cc/nvcc/marked.c \
	src/cc/nvcc/marked.h \
	src/cc/nvcc/nvlink.c \
	src/cc/nvcc/nvlink.h \
	src/cc/nvcc/plain.c \
	src/cc/nvcc/plain.h \
	src/cc/nvcc/run.c \
	src/cc/nvcc/run.h \
	src/cc/nvcc/tools.c \
	src/cc/nvcc/tools.h \
	src/cc/nvcc/workplace.c \
	src/cc/nvcc/workplace.h
