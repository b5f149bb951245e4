EXTRA_DIST += tests/programs/cuda $(CUDA_SCENARIOS)

CUDA_SCENARIOS = \
	tests/scenarios/driver-habits.sh

if HAVE_CUDA
TESTS += $(CUDA_SCENARIOS)
endif
