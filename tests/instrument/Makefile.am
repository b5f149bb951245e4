EXTRA_DIST += $(INSTRUMENT_TESTS) tests/programs/instrument

INSTRUMENT_TESTS = \
	tests/instrument/assembles.sh \
	tests/instrument/compilers.sh \
	tests/instrument/features.sh \
	tests/instrument/graphs.sh \
	tests/instrument/lines.sh \
	tests/instrument/llvm-cov.sh \
	tests/instrument/ncu.sh \
	tests/instrument/nvrtc.sh \
	tests/instrument/python.sh \
	tests/instrument/refusals.sh \
	tests/instrument/relocatable.sh \
	tests/instrument/sass-lines.sh \
	tests/instrument/sass-map.sh \
	tests/instrument/sass-mixed.sh \
	tests/instrument/sass.sh

TESTS += $(INSTRUMENT_TESTS)

check_PROGRAMS += tests/tools/linedump
tests_tools_linedump_SOURCES = tests/tools/linedump.c tests/tools/mapped.c tests/tools/mapped.h
tests_tools_linedump_LDADD = src/libcommon.la

check_PROGRAMS += tests/tools/rewrite
tests_tools_rewrite_LDADD = src/libcommon.la

check_PROGRAMS += tests/tools/sassdump
tests_tools_sassdump_LDADD = src/libcommon.la
