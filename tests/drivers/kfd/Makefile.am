EXTRA_DIST += tests/drivers/kfd/make-topology tests/drivers/kfd/.tidy-flags

if HAVE_HSA
if HAVE_LLVM
check_PROGRAMS += tests/drivers/kfd/libkfd.so
tests_drivers_kfd_libkfd_so_SOURCES = \
	tests/drivers/kfd/access.c \
	tests/drivers/kfd/compare.c \
	tests/drivers/kfd/decode.c \
	tests/drivers/kfd/dispatch.c \
	tests/drivers/kfd/driver.c \
	tests/drivers/kfd/drm/drm.h \
	tests/drivers/kfd/event.c \
	tests/drivers/kfd/interpose.c \
	tests/drivers/kfd/kfd.h \
	tests/drivers/kfd/memory.c \
	tests/drivers/kfd/queue.c \
	tests/drivers/kfd/scalar.c \
	tests/drivers/kfd/vector.c \
	tests/drivers/kfd/wave.c \
	tests/drivers/kfd/wave.h
tests_drivers_kfd_libkfd_so_CPPFLAGS = $(AM_CPPFLAGS) $(HSA_CPPFLAGS) $(LLVM_CPPFLAGS) \
	-I$(top_srcdir)/tests/drivers/kfd -U_FORTIFY_SOURCE -DLIBLLVM='"$(LLVM_PREFIX)/lib/libLLVM.so"'
tests_drivers_kfd_libkfd_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_drivers_kfd_libkfd_so_LDFLAGS = $(AM_LDFLAGS) -Wc,-shared
tests_drivers_kfd_libkfd_so_LDADD = src/libcommon.la
endif
endif
