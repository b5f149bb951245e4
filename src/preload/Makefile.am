# Everything is hidden but the hooks.
# -z noseparate-code: two mappings in place of four, in every process that starts.
# -z defs: a function that this libc lacks must fail the link, not the programs that preload us.
# -z nodelete: runtimes dlclose their tools, and our exit handlers must stay.
VERSION_SCRIPT = -Wl,--version-script=$(srcdir)/src/preload/versions.map
noinst_LTLIBRARIES += lib/libgpuprof.la
lib_libgpuprof_la_SOURCES = src/preload/dlsym.c src/preload/dlsym_stub.S \
	src/preload/endings.c src/preload/endings.h src/preload/public.c src/preload/start.c
lib_libgpuprof_la_LIBADD = $(BACK_ENDS) src/libcore.la src/libcommon.la
include_HEADERS = include/gpuprof.h
lib_libgpuprof_la_LDFLAGS = $(AM_LDFLAGS) -avoid-version -rpath /nowhere -Wl,-z,nodelete \
	-Wl,-z,noseparate-code -Wl,-z,defs $(VERSION_SCRIPT)
EXTRA_lib_libgpuprof_la_DEPENDENCIES = src/preload/versions.map
EXTRA_DIST += src/preload/versions.map

all-local: lib/libgpuprof.so
lib/libgpuprof.so: lib/libgpuprof.la
	$(AM_V_at)rm -f $@ && $(LN_S) .libs/libgpuprof.so $@
CLEANFILES += lib/libgpuprof.so

# Not by libtool, which fails on a prefix with a space, and adds a .la file that names the prefix.
install-exec-local: lib/libgpuprof.so
	$(MKDIR_P) "$(DESTDIR)$(libdir)"
	$(INSTALL_PROGRAM) lib/libgpuprof.so "$(DESTDIR)$(libdir)"
uninstall-local:
	rm -f "$(DESTDIR)$(libdir)/libgpuprof.so"
