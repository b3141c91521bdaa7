// The formulas of all verbs, for both back ends.
#pragma once

#include "models/enhancing.h"
#include "models/heat.h"
#include "models/sharing.h"
#include "models/structure.h"
#include "models/tensors.h"
#include "models/threshold.h"
