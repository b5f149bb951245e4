/* gpuprof inspect: what is in a binary or a profile. */
#pragma once

int inspect_main(int argc, char **argv);
