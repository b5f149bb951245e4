if HAVE_CHECK
check_LTLIBRARIES += tests/unit/libmain.la
tests_unit_libmain_la_SOURCES = tests/unit/files.h tests/unit/main.c tests/unit/sample.h \
	tests/unit/unit.h
UNIT_LIBS = tests/unit/libmain.la src/libcommon.la $(CHECK_LIBS)

check_PROGRAMS += tests/unit/base
TESTS += tests/unit/base
tests_unit_base_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/offload
TESTS += tests/unit/offload
tests_unit_offload_LDADD = $(UNIT_LIBS) -lz

check_PROGRAMS += tests/unit/profile
TESTS += tests/unit/profile
tests_unit_profile_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/store
TESTS += tests/unit/store
tests_unit_store_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/writers
TESTS += tests/unit/writers
tests_unit_writers_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/image
TESTS += tests/unit/image
tests_unit_image_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/limits
TESTS += tests/unit/limits
tests_unit_limits_LDADD = src/libcore.la $(UNIT_LIBS)

check_PROGRAMS += tests/unit/core
TESTS += tests/unit/core
tests_unit_core_LDADD = src/libcore.la $(UNIT_LIBS)

check_PROGRAMS += tests/unit/sim
TESTS += tests/unit/sim
tests_unit_sim_LDADD = tests/drivers/cuda/libsim.la $(UNIT_LIBS)

check_PROGRAMS += tests/unit/ptx
TESTS += tests/unit/ptx
tests_unit_ptx_SOURCES = tests/tools/mapped.c tests/unit/ptx.c tests/unit/random_ptx.c
tests_unit_ptx_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/ptx_counts
TESTS += tests/unit/ptx_counts
tests_unit_ptx_counts_SOURCES = tests/tools/mapped.c tests/unit/ptx_counts.c \
	tests/unit/random_ptx.c tests/unit/random_ptx.h
tests_unit_ptx_counts_LDADD = tests/drivers/cuda/libsim.la $(UNIT_LIBS)
endif
