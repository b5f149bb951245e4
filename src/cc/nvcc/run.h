/* Running nvcc so that its device code gets counters. */
#pragma once

#include "cc/nvcc/arguments.h"

/* Gives an exit status, unless the command takes this process's place. */
int nvcc_run(const struct nvcc_arguments *arguments);
