noinst_PROGRAMS += bin/gpuprof
bin_SCRIPTS += bin/gpuprof
bin_gpuprof_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS) \
	-DLIBDIR_FROM_BINDIR="\"$(libdir_from_bindir)\""
bin_gpuprof_LDADD = src/libcommon.la
bin_gpuprof_SOURCES = \
	src/cli/doctor_command.c \
	src/cli/doctor_command.h \
	src/cli/doctor_devices.c \
	src/cli/doctor_devices.h \
	src/cli/doctor_say.c \
	src/cli/doctor_say.h \
	src/cli/inspect_command.c \
	src/cli/inspect_command.h \
	src/cli/main.c \
	src/cli/merge_command.c \
	src/cli/merge_command.h \
	src/cli/report_command.c \
	src/cli/report_command.h \
	src/cli/usage.c \
	src/cli/usage.h

# The one description of all options, and the command that fills a template in from it.
EXTRA_DIST += src/cli/options.txt
option_sources = $(srcdir)/scripts/options.awk $(srcdir)/src/cli/options.txt
fill_options = $(MKDIR_P) $(@D) && $(AWK) -f $(option_sources)

BUILT_SOURCES = src/cli/option_tables.h
CLEANFILES += src/cli/option_tables.h
src/cli/option_tables.h: $(option_sources)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && printf '#pragma once\n@C@\n' | { $(fill_options) -; } >$@.tmp && mv $@.tmp $@
