bin_gpuprof_cc_SOURCES += \
	src/cc/clang/link/amd_fit.c \
	src/cc/clang/link/amd_fit.h \
	src/cc/clang/link/counter_layout.h \
	src/cc/clang/link/inputs.c \
	src/cc/clang/link/inputs.h \
	src/cc/clang/link/misfits.c \
	src/cc/clang/link/misfits.h \
	src/cc/clang/link/omit.c \
	src/cc/clang/link/omit.h \
	src/cc/clang/link/omit_amd.c \
	src/cc/clang/link/omit_amd.h \
	src/cc/clang/link/omit_nvptx.c \
	src/cc/clang/link/omit_nvptx.h \
	src/cc/clang/link/program.c \
	src/cc/clang/link/program.h \
	src/cc/clang/link/ptxas_hook.c \
	src/cc/clang/link/ptxas_hook.h \
	src/cc/clang/link/refit.c \
	src/cc/clang/link/refit.h \
	src/cc/clang/link/tighten.c \
	src/cc/clang/link/tighten.h
