/* Adding the targets of indirect calls to the model. */
#pragma once

#include "report/input/profiles.h"
#include "report/model/model.h"

void targets_add(struct model *model, const struct profiles *profiles);
