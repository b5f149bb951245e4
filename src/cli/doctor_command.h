/* gpuprof doctor: tries each part of a profiling run, and says how to fix what fails. */
#pragma once

int doctor_main(int argc, char **argv);
