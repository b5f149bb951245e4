check_LTLIBRARIES += tests/drivers/cuda/libsim.la
tests_drivers_cuda_libsim_la_SOURCES = \
	tests/drivers/cuda/sim/access.c \
	tests/drivers/cuda/sim/call.c \
	tests/drivers/cuda/sim/compute.c \
	tests/drivers/cuda/sim/decode.c \
	tests/drivers/cuda/sim/lex.c \
	tests/drivers/cuda/sim/link.c \
	tests/drivers/cuda/sim/machine.h \
	tests/drivers/cuda/sim/memory.c \
	tests/drivers/cuda/sim/parse.c \
	tests/drivers/cuda/sim/program.h \
	tests/drivers/cuda/sim/run.c \
	tests/drivers/cuda/sim/sim.h \
	tests/drivers/cuda/sim/sync.c
tests_drivers_cuda_libsim_la_LIBADD = -lm

if HAVE_CUDA
# Linked as programs, since libtool would hide the files and not keep their exact names.
standin_cflags = $(AM_CFLAGS) $(CUDA_CPPFLAGS) -fPIC
standin_ldflags = $(AM_LDFLAGS) -Wc,-shared -Wl,-Bsymbolic -Wl,-z,nodelete -Wl,-soname,$(@F)

check_PROGRAMS += tests/drivers/cuda/lib/libcuda.so.1
tests_drivers_cuda_lib_libcuda_so_1_SOURCES = \
	tests/drivers/cuda/compiler.c \
	tests/drivers/cuda/context.c \
	tests/drivers/cuda/driver.c \
	tests/drivers/cuda/driver.h \
	tests/drivers/cuda/entry.c \
	tests/drivers/cuda/graph.c \
	tests/drivers/cuda/graph.h \
	tests/drivers/cuda/handle.c \
	tests/drivers/cuda/image.c \
	tests/drivers/cuda/linker.c \
	tests/drivers/cuda/memory.c \
	tests/drivers/cuda/module.c \
	tests/drivers/cuda/openmp.c \
	tests/drivers/cuda/shared.c \
	tests/drivers/cuda/stream.c \
	tests/drivers/cuda/tool.h \
	tests/drivers/cuda/work.c \
	tests/drivers/cuda/work.h
tests_drivers_cuda_lib_libcuda_so_1_CFLAGS = $(standin_cflags)
tests_drivers_cuda_lib_libcuda_so_1_LDFLAGS = $(standin_ldflags)
tests_drivers_cuda_lib_libcuda_so_1_LDADD = tests/drivers/cuda/libsim.la src/libcommon.la

if HAVE_CUPTI
check_PROGRAMS += tests/drivers/cuda/lib/libcupti.so.13
tests_drivers_cuda_lib_libcupti_so_13_SOURCES = tests/drivers/cuda/cupti.c
tests_drivers_cuda_lib_libcupti_so_13_CFLAGS = $(standin_cflags)
tests_drivers_cuda_lib_libcupti_so_13_LDFLAGS = $(standin_ldflags)
tests_drivers_cuda_lib_libcupti_so_13_LDADD = \
	tests/drivers/cuda/libsim.la src/libcommon.la tests/drivers/cuda/lib/libcuda.so.1
endif

STANDIN_RUNTIME = \
	tests/drivers/cuda/runtime/calls.c \
	tests/drivers/cuda/runtime/runtime.h \
	tests/drivers/cuda/runtime/state.c

# A program that is linked to the real runtime runs on this one too: the symbol version is the same.
check_PROGRAMS += tests/drivers/cuda/lib/libcudart.so.13
tests_drivers_cuda_lib_libcudart_so_13_SOURCES = $(STANDIN_RUNTIME)
tests_drivers_cuda_lib_libcudart_so_13_CFLAGS = $(standin_cflags)
tests_drivers_cuda_lib_libcudart_so_13_LDFLAGS = \
	$(AM_LDFLAGS) -Wc,-shared -Wl,-Bsymbolic -Wl,-soname,$(@F) -Wl,--default-symver

check_LIBRARIES += tests/drivers/cuda/lib/libcudart_static.a
tests_drivers_cuda_lib_libcudart_static_a_SOURCES = $(STANDIN_RUNTIME)
tests_drivers_cuda_lib_libcudart_static_a_CFLAGS = $(standin_cflags) -DSTATIC_RUNTIME
endif
