RELEASES = tests/release/0.1.0
EXTRA_DIST += $(RELEASES) $(RELEASE_TESTS) tests/release/add

RELEASE_TESTS = \
	tests/release/collect-cuda.sh \
	tests/release/collect-offload.sh \
	tests/release/read.sh

TESTS += $(RELEASE_TESTS)
