/* Which kernels --sass counts: all of them, vendors' too, unless a filter says otherwise. */
#pragma once

#include "image/image.h"
#include "profile/filters.h"

struct filters choice_filters(void);

/* Whether any filter is set. */
bool choice_is_narrowed(void);

/*
 * CUPTI does not say which library a kernel is from, so the kernels of wanted libraries are known
 * by name. Give this each image of theirs before it runs.
 */
int choice_add_kernels(const struct image *image, struct fault *fault);

bool choice_wants_kernel(struct span symbol);
