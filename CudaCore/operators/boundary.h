// The boundary conditions of the conduction operator: from the settings, and for the kernels.
#pragma once

#include "runtime/job.h"

// For the faces of the image's own axes.
void cd_make_boundary(const cd_boundary_settings* settings, cd_boundary_condition faces[6]);

// Whether any face draws the solution towards a value.
bool cd_has_face_values(const cd_problem* problem);

// Of the waves that the operator keeps apart along an axis, in samples; 0 if there are none.
int64_t cd_period_along(const cd_problem* problem, size_t axis);

// The conditions as kernels/boundary.h takes them, with values as working memory holds them.
void cd_find_face_numbers(const cd_job* job, const cd_conversion* values,
                          double numbers[6][CD_FACE_NUMBERS]);
