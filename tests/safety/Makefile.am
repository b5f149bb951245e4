EXTRA_DIST += tests/fuzz tests/safety/exports $(SAFETY_TESTS)

SAFETY_TESTS = \
	tests/fuzz/fuzz.sh \
	tests/safety/aarch64.sh \
	tests/safety/contracts.sh \
	tests/safety/includes.sh \
	tests/safety/launchers.sh \
	tests/safety/library.sh \
	tests/safety/many-processes.sh \
	tests/safety/record-files.sh \
	tests/safety/record.sh \
	tests/safety/regions.sh \
	tests/safety/rescue-processes.sh \
	tests/safety/rescue.sh \
	tests/safety/slurm.sh \
	tests/safety/snapshots.sh \
	tests/safety/writes.sh

TESTS += $(SAFETY_TESTS)
