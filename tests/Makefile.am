# Every test is always in TESTS. One that cannot run in this build skips, and says how to mend that.
AM_TESTS_ENVIRONMENT += GPUPROF_TEST_BUILD='$(abs_top_builddir)'; export GPUPROF_TEST_BUILD;
check_DATA = tests/config.sh
EXTRA_DIST += tests/bench tests/lib tests/pack tests/run-pack

check_PROGRAMS += tests/tools/profdump
tests_tools_profdump_LDADD = src/libcommon.la -lz

TESTS += tests/tools/time-limit.sh
EXTRA_DIST += tests/tools/time-limit.sh

clean-local: clean-test-cache
clean-test-cache:
	rm -rf tests/cache

include tests/cli/Makefile.am
include tests/drivers/cuda/Makefile.am
include tests/drivers/kfd/Makefile.am
include tests/scenarios/Makefile.am
include tests/safety/Makefile.am
include tests/offload/Makefile.am
include tests/compiler/Makefile.am
include tests/counts/Makefile.am
include tests/instrument/Makefile.am
include tests/python/Makefile.am
include tests/differential/Makefile.am
include tests/release/Makefile.am
include tests/nvcc/Makefile.am
