/*
 * Reachability, loops and a guess at frequencies. These only steer where counters go, so an
 * irreducible loop need only be noticed, not found whole.
 */
#pragma once

#include "ptx/parse/flow.h"

/* Completes what flow_build() made. */
int loops_find(struct flow *flow, struct fault *fault);
