EXTRA_DIST += tests/cli/common.sh tests/programs/cli $(CLI_TESTS)
TESTS += $(CLI_TESTS)

CLI_TESTS = \
	tests/cli/exec.sh \
	tests/cli/merge.sh \
	tests/cli/report-input.sh \
	tests/cli/report.sh

check_PROGRAMS += tests/cli/forge
tests_cli_forge_LDADD = src/libcommon.la
