EXTRA_DIST += tests/programs/cuda $(CUDA_SCENARIOS)

CUDA_SCENARIOS = \
	tests/scenarios/abrupt-ends.sh \
	tests/scenarios/bad-images.sh \
	tests/scenarios/capture.sh \
	tests/scenarios/cycles.sh \
	tests/scenarios/devices.sh \
	tests/scenarios/driver-habits.sh \
	tests/scenarios/environment.sh \
	tests/scenarios/exit.sh \
	tests/scenarios/failures.sh \
	tests/scenarios/file-names.sh \
	tests/scenarios/forks.sh \
	tests/scenarios/frameworks.sh \
	tests/scenarios/kinds.sh \
	tests/scenarios/lifetimes.sh \
	tests/scenarios/llvm-layouts.sh \
	tests/scenarios/no-gpu-code.sh \
	tests/scenarios/nvidia-tools.sh \
	tests/scenarios/other-preloads.sh \
	tests/scenarios/plugins.sh \
	tests/scenarios/routes.sh \
	tests/scenarios/sanitized-hosts.sh \
	tests/scenarios/teardown-state.sh \
	tests/scenarios/threads.sh \
	tests/scenarios/units.sh

TESTS += $(CUDA_SCENARIOS)

if HAVE_CUDA
# Passing dlsym on must not depend on the optimiser's tail calls.
check_PROGRAMS += tests/scenarios/libgpuprof-O0.so
tests_scenarios_libgpuprof_O0_so_SOURCES = $(lib_libgpuprof_la_SOURCES)
tests_scenarios_libgpuprof_O0_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_scenarios_libgpuprof_O0_so_CCASFLAGS = -fPIC
tests_scenarios_libgpuprof_O0_so_LDADD = $(lib_libgpuprof_la_LIBADD)
tests_scenarios_libgpuprof_O0_so_LDFLAGS = $(AM_LDFLAGS) -Wc,-shared $(VERSION_SCRIPT)
src/preload/tests_scenarios_libgpuprof_O0_so-%.o: override CFLAGS += -O0
endif
