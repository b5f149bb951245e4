EXTRA_DIST += $(PYTHON_TESTS) tests/programs/python

PYTHON_TESTS = \
	tests/python/numba.sh \
	tests/python/strings.sh \
	tests/python/torch.sh \
	tests/python/wheel.sh

TESTS += $(PYTHON_TESTS)
