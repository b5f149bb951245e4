/* Keeping this process's inventory (profile/inventory.h), and putting it into coverage profiles. */
#pragma once

#include "core/state.h"
#include "core/totals.h"

/* Takes over the entry. Without memory it is lost, and with it only lines that never ran. */
void inventory_add(struct buffer *entry);

/* Notes if an image with counters in LLVM's layout is OpenMP code that gpuprof-cc did not build. */
void inventory_add_image(struct span bytes);

/* Adds the program and the user's libraries, if they hold device code. Not under a lock. */
void inventory_add_binaries(void);

/* With the lock. */
void inventory_copy_to(const struct state *state, struct totals *totals);
