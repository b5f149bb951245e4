/* Choosing where counts that are kept in registers are added to memory. */
#pragma once

#include "ptx/count/probe.h"

/* Call it after registers_assign(). */
int flush_place(struct probes *probes, const struct flow *flow);
