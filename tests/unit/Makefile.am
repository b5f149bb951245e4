if HAVE_CHECK
check_LTLIBRARIES += tests/unit/libmain.la
tests_unit_libmain_la_SOURCES = tests/unit/main.c tests/unit/unit.h
UNIT_LIBS = tests/unit/libmain.la src/libcommon.la $(CHECK_LIBS)

check_PROGRAMS += tests/unit/base
TESTS += tests/unit/base
tests_unit_base_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/offload
TESTS += tests/unit/offload
tests_unit_offload_LDADD = $(UNIT_LIBS) -lz
endif
