# gpuprof-exec puts this folder on PYTHONPATH. The build tree has it in the same place.
startupdir = $(pkgdatadir)/python
packagedir = $(startupdir)/gpuprof

startup_DATA = share/gpuprof/python/sitecustomize.py
package_DATA = \
	share/gpuprof/python/gpuprof/__init__.py \
	share/gpuprof/python/gpuprof/__main__.py \
	share/gpuprof/python/gpuprof/_arcs.py \
	share/gpuprof/python/gpuprof/_autotuning.py \
	share/gpuprof/python/gpuprof/_counts.py \
	share/gpuprof/python/gpuprof/_coverage_data.py \
	share/gpuprof/python/gpuprof/_imports.py \
	share/gpuprof/python/gpuprof/_numba.py \
	share/gpuprof/python/gpuprof/_source.py \
	share/gpuprof/python/gpuprof/_startup.py \
	share/gpuprof/python/gpuprof/_statements.py \
	share/gpuprof/python/gpuprof/_triton.py \
	share/gpuprof/python/gpuprof/pytest_plugin.py \
	share/gpuprof/python/gpuprof/py.typed
CLEANFILES += $(startup_DATA) $(package_DATA)
EXTRA_DIST += python

$(startup_DATA) $(package_DATA): share/gpuprof/%: %
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp $< $@
