#include "operators/boundary.h"

#include "runtime/normalization.h"

static cd_boundary_condition make_condition(cdiff_boundary choice, double value) {
  const bool has_value = fabs(value) < cd_no_data_size(CDIFF_FLOAT32);
  if (choice == CDIFF_VALUE && has_value)
    return (cd_boundary_condition){CD_DIRICHLET, value};
  return (cd_boundary_condition){choice == CDIFF_PERIODIC ? CD_PERIODIC
                                 : choice == CDIFF_FIXED  ? CD_HELD_LAYER
                                                          : CD_NEUMANN,
                                 NAN};
}

void cd_make_boundary(const cd_boundary_settings* settings, cd_boundary_condition faces[6]) {
  for (int face = 0; face < 6; face++)
    faces[face] = make_condition(settings->boundary[face / 2], settings->face_values[face]);
}

bool cd_has_face_values(const cd_problem* problem) {
  bool found = false;
  for (int face = 0; face < 6; face++)
    found |= !isnan(problem->boundary[face].value);
  return found;
}

int cd_driven_axis(const cd_problem* problem) {
  for (size_t axis = 0; axis < 3; axis++)
    if (!isnan(problem->boundary[2 * axis].value - problem->boundary[2 * axis + 1].value))
      return (int)axis;
  return -1;
}

bool cd_has_mean_gradient(const cd_problem* problem) {
  return cd_driven_axis(problem) >= 0 && cd_is_periodic(problem, cd_driven_axis(problem));
}

// An insulated axis and its mirror image are one period.
int64_t cd_period_along(const cd_problem* problem, size_t axis) {
  const cd_boundary_condition* ends = &problem->boundary[2 * axis];
  const bool is_insulated = ends[0].kind == CD_NEUMANN && ends[1].kind == CD_NEUMANN;
  return problem->size[axis] * (is_insulated ? 2 : cd_is_periodic(problem, axis));
}

void cd_find_face_numbers(const cd_job* job, const cd_conversion* values,
                          double numbers[6][CD_FACE_NUMBERS]) {
  for (int face = 0; face < 6; face++) {
    const cd_boundary_condition* condition = &job->problem->boundary[face];
    numbers[face][CD_IS_DIRICHLET] = condition->kind == CD_DIRICHLET;
    numbers[face][CD_FACE_VALUE] =
        isnan(condition->value) ? 0 : cd_normalized(values, condition->value);
    const double jump = (condition->value - job->problem->boundary[face ^ 1].value) * values->scale;
    numbers[face][CD_PERIODIC_JUMP] = condition->kind == CD_PERIODIC && !isnan(jump) ? jump : 0;
  }
}
