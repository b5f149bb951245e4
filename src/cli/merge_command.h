/* gpuprof merge: raw profiles of one kind and target in, one indexed profile out. */
#pragma once

int merge_main(int argc, char **argv);
