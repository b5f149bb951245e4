EXTRA_DIST += tests/programs/nvcc $(NVCC_TESTS)
TESTS += $(NVCC_TESTS)

NVCC_TESTS = \
	tests/nvcc/builds.sh \
	tests/nvcc/cmake.sh \
	tests/nvcc/like-clang.sh \
	tests/nvcc/lines.sh
