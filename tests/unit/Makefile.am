UNIT_TESTS = \
	tests/unit/base \
	tests/unit/core \
	tests/unit/fit \
	tests/unit/image \
	tests/unit/limits \
	tests/unit/offload \
	tests/unit/profile \
	tests/unit/ptx \
	tests/unit/ptx_counts \
	tests/unit/run_store \
	tests/unit/sim \
	tests/unit/store \
	tests/unit/writers

if HAVE_CHECK
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

check_LTLIBRARIES += tests/unit/libmain.la
tests_unit_libmain_la_SOURCES = tests/unit/files.h tests/unit/main.c tests/unit/sample.h \
	tests/unit/unit.h
UNIT_LIBS = tests/unit/libmain.la src/libcommon.la $(CHECK_LIBS)

tests_unit_base_LDADD = $(UNIT_LIBS)
tests_unit_offload_LDADD = $(UNIT_LIBS) -lz
tests_unit_profile_LDADD = $(UNIT_LIBS)
tests_unit_store_LDADD = $(UNIT_LIBS)
tests_unit_run_store_LDADD = $(UNIT_LIBS)
tests_unit_writers_LDADD = $(UNIT_LIBS)
tests_unit_fit_LDADD = $(UNIT_LIBS)
tests_unit_image_LDADD = $(UNIT_LIBS)
tests_unit_limits_LDADD = src/libcore.la $(UNIT_LIBS)
tests_unit_core_LDADD = src/libcore.la $(UNIT_LIBS)
tests_unit_sim_LDADD = tests/drivers/cuda/libsim.la $(UNIT_LIBS)
tests_unit_ptx_SOURCES = tests/tools/mapped.c tests/unit/ptx.c tests/unit/random_ptx.c
tests_unit_ptx_LDADD = $(UNIT_LIBS)
tests_unit_ptx_counts_SOURCES = tests/tools/mapped.c tests/unit/ptx_counts.c \
	tests/unit/random_ptx.c tests/unit/random_ptx.h
tests_unit_ptx_counts_LDADD = tests/drivers/cuda/libsim.la $(UNIT_LIBS)
else
# In each one's place is a script that says why it is missing.
UNBUILT_TESTS = $(UNIT_TESTS:=.unbuilt)
TESTS += $(UNBUILT_TESTS)
CLEANFILES += $(UNBUILT_TESTS)
$(UNBUILT_TESTS):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && printf '%s\n' '#!/bin/sh' \
		'echo "SKIP: built without Check: install it (Debian: check), and configure again"' \
		'exit 77' >$@ && chmod +x $@
endif
