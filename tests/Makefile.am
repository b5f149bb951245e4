# Shell tests find the build and the toolkit through these.
AM_TESTS_ENVIRONMENT += GPUPROF_TEST_BUILD='$(abs_top_builddir)' GPUPROF_TEST_CUDA='$(CUDA_PREFIX)'; \
	export GPUPROF_TEST_BUILD GPUPROF_TEST_CUDA;
EXTRA_DIST += tests/bench tests/lib tests/pack tests/run-pack

check_PROGRAMS += tests/tools/profdump
tests_tools_profdump_LDADD = src/libcommon.la -lz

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
