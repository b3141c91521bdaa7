// Axes of uneven spacing.
#pragma once

#include "runtime/problem.h"

// Collective: joins the pieces' coordinates along one of the problem's axes. `spacing` becomes the
// least, and is negative if they fall. Unless they are even, the problem gets its half widths.
cdiff_status cd_join_coordinates(cd_problem* problem, int axis, bool has_edges, double* spacing,
                                 cd_message* message);
