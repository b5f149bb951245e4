if HAVE_CUDA
noinst_LTLIBRARIES += src/libcudahooks.la
BACK_ENDS += src/libcudahooks.la
src_libcudahooks_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
src_libcudahooks_la_SOURCES = \
	src/cuda/capture.c \
	src/cuda/capture.h \
	src/cuda/collect.c \
	src/cuda/collect.h \
	src/cuda/context_scope.c \
	src/cuda/context_scope.h \
	src/cuda/driver.c \
	src/cuda/driver.h \
	src/cuda/eager_load.c \
	src/cuda/eager_load.h \
	src/cuda/hooks.c \
	src/cuda/hooks.h \
	src/cuda/instrument/filter.c \
	src/cuda/instrument/filter.h \
	src/cuda/instrument/find_ptx.c \
	src/cuda/instrument/find_ptx.h \
	src/cuda/instrument/instrument.c \
	src/cuda/instrument/instrument.h \
	src/cuda/instrument/jit.c \
	src/cuda/instrument/jit.h \
	src/cuda/instrument/jit_options.c \
	src/cuda/instrument/jit_options.h \
	src/cuda/instrument/link.c \
	src/cuda/instrument/link.h \
	src/cuda/instrument/nvrtc.c \
	src/cuda/instrument/nvrtc.h \
	src/cuda/instrument/origins.c \
	src/cuda/instrument/origins.h \
	src/cuda/instrument/triton.c \
	src/cuda/instrument/triton.h \
	src/cuda/load.c \
	src/cuda/load.h \
	src/cuda/load_input.c \
	src/cuda/load_input.h \
	src/cuda/registry.c \
	src/cuda/registry.h \
	src/cuda/rescue_memory.c \
	src/cuda/rescue_memory.h \
	src/cuda/signatures.h \
	src/cuda/teardown.c \
	src/cuda/teardown.h
endif
