COMPILE = $(CLANG) $(CUDAFLAGS) $(PROFILEFLAGS) -O1 -MMD -fPIC -c $< -o $@

test_kernel: test_kernel.o libsigns.so
	$(CLANG) $(PROFILEFLAGS) $< -L. -lsigns -Wl,-rpath,'$$ORIGIN' $(CUDALIBS) -o $@
libsigns.so: signs.o
	$(CLANG) $(PROFILEFLAGS) -shared $< $(CUDALIBS) -o $@
%.o: %.cu
	$(COMPILE)

-include signs.d test_kernel.d
