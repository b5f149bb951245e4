/* gpuprof-cc in the places of nvcc's tools (cc/nvcc/workplace.h). */
#pragma once

/*
 * As cicc, it makes PTX with counters, and each cubin of it that nvcc will ask for. As ptxas, it
 * hands one of those over. As nvlink, see nvlink.h. As cudafe++, it keeps gcov out of the host's
 * stubs. Gives an exit status.
 */
int nvcc_tools_run(char *const *words);
