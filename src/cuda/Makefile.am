if HAVE_CUDA
noinst_LTLIBRARIES += src/libcudahooks.la
BACK_ENDS += src/libcudahooks.la
src_libcudahooks_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
src_libcudahooks_la_SOURCES = \
	src/cuda/collect.c \
	src/cuda/collect.h \
	src/cuda/driver.c \
	src/cuda/driver.h \
	src/cuda/find_ptx.c \
	src/cuda/find_ptx.h \
	src/cuda/handlers.h \
	src/cuda/hooks.c \
	src/cuda/hooks.h \
	src/cuda/instrument.c \
	src/cuda/instrument.h \
	src/cuda/link.c \
	src/cuda/load.c \
	src/cuda/nvrtc.c \
	src/cuda/nvrtc.h \
	src/cuda/origins.c \
	src/cuda/origins.h \
	src/cuda/registry.c \
	src/cuda/registry.h \
	src/cuda/settle.c \
	src/cuda/settle.h \
	src/cuda/slots.c \
	src/cuda/slots.h \
	src/cuda/source.c \
	src/cuda/source.h \
	src/cuda/teardown.c \
	src/cuda/trial.c \
	src/cuda/trial.h \
	src/cuda/visit.c \
	src/cuda/visit.h
endif
