# Everything is hidden but the hooks. There is no version script: named versions disable them.
# -z nodelete: runtimes dlclose their tools, and our exit handlers must stay.
lib_LTLIBRARIES = lib/libgpuprof.la
lib_libgpuprof_la_SOURCES = src/preload/dlsym.c src/preload/dlsym_stub.S src/preload/start.c
lib_libgpuprof_la_LIBADD = $(BACK_ENDS) src/libcore.la src/libcommon.la
lib_libgpuprof_la_LDFLAGS = $(AM_LDFLAGS) -avoid-version -Wl,-z,nodelete

all-local: lib/libgpuprof.so
lib/libgpuprof.so: lib/libgpuprof.la
	$(AM_V_at)rm -f $@ && $(LN_S) .libs/libgpuprof.so $@
CLEANFILES += lib/libgpuprof.so
