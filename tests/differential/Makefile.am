EXTRA_DIST += $(DIFFERENTIAL_TESTS)
DIFFERENTIAL_TESTS = \
	tests/differential/amd.sh \
	tests/differential/compiled.sh \
	tests/differential/linked.sh \
	tests/differential/load-options.sh \
	tests/differential/programs.sh \
	tests/differential/pytorch.sh

TESTS += $(DIFFERENTIAL_TESTS)
