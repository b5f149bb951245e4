bin_SCRIPTS += bin/gpuprof-exec
CLEANFILES += bin/gpuprof-exec
EXTRA_DIST += \
	.ci/run \
	scripts/check \
	scripts/common.sh \
	scripts/gpuprof-exec \
	scripts/lint \
	scripts/packages

# Installed files name one another by relative paths, so that the tree can be moved.
relative_path = realpath --canonicalize-missing --no-symlinks --relative-to
libdir_from_bindir = $$($(relative_path) "$(bindir)" "$(libdir)")
substitute = $(MKDIR_P) $(@D) && $(SED) -e 's|[@]VERSION@|$(VERSION)|g' \
	-e "s|[@]LIBDIR_FROM_BINDIR@|$(libdir_from_bindir)|g"

bin/gpuprof-exec: scripts/gpuprof-exec Makefile
	$(AM_V_GEN)$(substitute) $(srcdir)/scripts/gpuprof-exec >$@.tmp && chmod +x $@.tmp && mv $@.tmp $@
