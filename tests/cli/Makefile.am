EXTRA_DIST += tests/cli/bench-report.sh tests/cli/common.sh tests/programs/cli
EXTRA_DIST += tests/cli/browse.py tests/cli/formats_agree.py $(CLI_TESTS)
TESTS += $(CLI_TESTS)

CLI_TESTS = \
	tests/cli/caveats.sh \
	tests/cli/ccache.sh \
	tests/cli/cmake-device.sh \
	tests/cli/cmake.sh \
	tests/cli/configure.sh \
	tests/cli/demo.sh \
	tests/cli/doctor.sh \
	tests/cli/exec.sh \
	tests/cli/inspect.sh \
	tests/cli/install.sh \
	tests/cli/instrumented.sh \
	tests/cli/make.sh \
	tests/cli/manual.sh \
	tests/cli/merge.sh \
	tests/cli/offload.sh \
	tests/cli/overwrite.sh \
	tests/cli/pgo.sh \
	tests/cli/readme.sh \
	tests/cli/report-browser.sh \
	tests/cli/report-cuda.sh \
	tests/cli/report-gate.sh \
	tests/cli/report-gcov.sh \
	tests/cli/report-input.sh \
	tests/cli/report-oracle.sh \
	tests/cli/report.sh

check_PROGRAMS += tests/cli/forge
tests_cli_forge_LDADD = src/libcommon.la
