EXTRA_DIST += \
	.ci/bare-debian \
	.ci/old-cluster \
	.ci/run \
	scripts/check \
	scripts/cmake \
	scripts/common.sh \
	scripts/completion.bash \
	scripts/demo \
	scripts/example \
	scripts/gpuprof-exec \
	scripts/lint \
	scripts/missing.sh \
	scripts/options.awk \
	scripts/packages \
	scripts/sanitize \
	scripts/toolchains.sh \
	scripts/wheel

cmakedir = $(datadir)/cmake/gpuprof
completiondir = $(datadir)/bash-completion/completions

bin_SCRIPTS += bin/gpuprof-exec
man1_MANS = share/man/man1/gpuprof.1 share/man/man1/gpuprof-cc.1 share/man/man1/gpuprof-exec.1
cmake_DATA = share/cmake/gpuprof/gpuprofConfig.cmake share/cmake/gpuprof/gpuprofConfigVersion.cmake
# bash-completion loads the file that is named after the command.
completion_DATA = \
	share/bash-completion/completions/gpuprof \
	share/bash-completion/completions/gpuprof-cc \
	share/bash-completion/completions/gpuprof-exec
CLEANFILES += bin/gpuprof-exec $(man1_MANS) $(cmake_DATA) $(completion_DATA)

# Installed files name one another by relative paths, so that the tree can be moved.
relative_path = realpath --canonicalize-missing --no-symlinks --relative-to
libdir_from_bindir = $$($(relative_path) "$(bindir)" "$(libdir)")
substitute = $(MKDIR_P) $(@D) && $(SED) -e 's|[@]VERSION@|$(VERSION)|g' \
	-e "s|[@]LIBDIR_FROM_BINDIR@|$(libdir_from_bindir)|g" \
	-e "s|[@]PYTHONDIR_FROM_BINDIR@|$$($(relative_path) "$(bindir)" "$(startupdir)")|g" \
	-e "s|[@]BINDIR_FROM_CMAKEDIR@|$$($(relative_path) "$(cmakedir)" "$(bindir)")|g"

bin/gpuprof-exec: scripts/gpuprof-exec Makefile $(option_sources)
	$(AM_V_GEN)$(substitute) $(srcdir)/scripts/gpuprof-exec >$@.in && $(fill_options) $@.in >$@.tmp && \
		rm $@.in && chmod +x $@.tmp && mv $@.tmp $@

$(man1_MANS): share/man/man1/%: docs/man/%.in $(option_sources)
	$(AM_V_GEN)$(fill_options) $< >$@.tmp && mv $@.tmp $@

.PHONY: reference
reference:
	$(fill_options) $(srcdir)/docs/reference.md >reference.tmp && mv reference.tmp $(srcdir)/docs/reference.md

$(cmake_DATA): scripts/cmake/gpuprofConfig.cmake scripts/cmake/gpuprofConfigVersion.cmake Makefile
	$(AM_V_GEN)$(substitute) $(srcdir)/scripts/cmake/$(@F) >$@.tmp && mv $@.tmp $@

$(completion_DATA): scripts/completion.bash $(option_sources)
	$(AM_V_GEN)$(fill_options) $< >$@.tmp && mv $@.tmp $@

uninstall-hook:
	rm -rf "$(DESTDIR)$(startupdir)/__pycache__" "$(DESTDIR)$(packagedir)/__pycache__"
	rmdir "$(DESTDIR)$(cmakedir)" "$(DESTDIR)$(packagedir)" "$(DESTDIR)$(startupdir)" \
		"$(DESTDIR)$(pkgdatadir)" 2>/dev/null || true
