EXTRA_DIST += $(PYTHON_TESTS) tests/programs/python

PYTHON_TESTS = \
	tests/python/stacks.sh \
	tests/python/wheel.sh

TESTS += $(PYTHON_TESTS)
