// The boundary conditions of the conduction operator: from the settings, and for the kernels.
#pragma once

#include "runtime/job.h"

// Makes the conditions on the six faces, in the order of the image's own axes.
void cd_make_boundary(const cd_boundary_settings* settings, cd_boundary_condition faces[6]);

// Whether any face draws the solution towards a value.
bool cd_has_face_values(const cd_problem* problem);

// The first axis whose faces both have values, or -1.
int cd_driven_axis(const cd_problem* problem);

// Whether that axis is periodic.
bool cd_has_mean_gradient(const cd_problem* problem);

// The period, in samples, of the operator's cosine modes along an axis, or 0 if it has none.
int64_t cd_period_along(const cd_problem* problem, size_t axis);

// The conditions as kernels take them, with values as working memory holds them. The factor
// multiplies their values and their inflows.
void cd_find_face_numbers(const cd_problem* problem, const cd_conversion* values, double factor,
                          double numbers[6][CD_FACE_NUMBERS]);
