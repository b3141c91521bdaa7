#include "operators/boundary.h"

#include "runtime/normalization.h"

static cd_boundary_condition make_condition(cdiff_boundary choice, double value,
                                            double coefficient) {
  const bool has_value = fabs(value) < cd_no_data_size(CDIFF_FLOAT32);
  if (choice == CDIFF_VALUE && has_value)
    return (cd_boundary_condition){CD_DIRICHLET, .value = value};
  if (choice == CDIFF_CONVECTION && has_value && coefficient > 0)
    return (cd_boundary_condition){CD_ROBIN, value, .film_resistance = 1 / coefficient};
  return (cd_boundary_condition){choice == CDIFF_PERIODIC ? CD_PERIODIC
                                 : choice == CDIFF_FIXED  ? CD_HELD_LAYER
                                                          : CD_NEUMANN,
                                 NAN, .inflow = choice == CDIFF_FLUX && has_value ? value : 0};
}

void cd_make_boundary(const cd_boundary_settings* settings, cd_boundary_condition faces[6]) {
  static const cdiff_boundary of_face[] = {[CDIFF_FACE_INSULATED] = CDIFF_INSULATED,
                                           [CDIFF_FACE_VALUE] = CDIFF_VALUE,
                                           [CDIFF_FACE_FLUX] = CDIFF_FLUX,
                                           [CDIFF_FACE_CONVECTION] = CDIFF_CONVECTION};
  for (int face = 0; face < 6; face++) {
    const cdiff_boundary of_axis = settings->boundary[face / 2];
    faces[face] = make_condition(of_axis == CDIFF_BY_FACE ? of_face[settings->face[face]] : of_axis,
                                 settings->face_values[face], settings->face_coefficients[face]);
    faces[face].acts_on_flat_axis = of_axis > CDIFF_VALUE;
  }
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

void cd_find_face_numbers(const cd_problem* problem, const cd_conversion* values, double factor,
                          double numbers[6][CD_FACE_NUMBERS]) {
  for (int face = 0; face < 6; face++) {
    const cd_boundary_condition* condition = &problem->boundary[face];
    const double jump = (condition->value - problem->boundary[face ^ 1].value) * values->scale;
    double* const own = numbers[face];
    own[CD_HAS_VALUE] = condition->kind == CD_DIRICHLET || condition->kind == CD_ROBIN;
    own[CD_FACE_VALUE] =
        isnan(condition->value) ? 0 : cd_normalized(values, factor * condition->value);
    own[CD_FACE_INFLOW] = factor * condition->inflow * values->scale;
    own[CD_FILM_RESISTANCE] = condition->film_resistance;
    own[CD_IS_PERIODIC] = condition->kind == CD_PERIODIC;
    own[CD_PERIODIC_JUMP] = condition->kind == CD_PERIODIC && !isnan(jump) ? jump : 0;
  }
}
