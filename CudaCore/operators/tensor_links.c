#include "operators/tensor_links.h"

#include "runtime/normalization.h"

// The inverse of the direction, with its rows on the grid's axes. Those of flat axes stay 0.
static cdiff_status find_rotation(const cd_job* job, double to_grid[3][3]) {
  const cd_problem* problem = job->problem;
  double adjugate[3][3];
  const double determinant = cd_find_adjugate((const double*)problem->direction, adjugate);
  if (!isnormal(determinant))
    return cd_fail(job->message, CDIFF_INVALID,
                   "The image's direction matrix has no inverse, so its tensors cannot be turned "
                   "to its axes. Correct that matrix.");
  for (int axis = 0; axis < 3; axis++)
    for (int world = 0; world < 3 && problem->size[axis] > 1; world++)
      to_grid[axis][world] = adjugate[problem->order[axis]][world] / determinant;
  return CDIFF_OK;
}

static cdiff_status make_links(cd_links* links, cd_box box) {
  const cd_tensor_links* self = (cd_tensor_links*)links;
  CD_TRY(cd_load_values(&links->tiles));
  CD_TRY(cd_load_coefficients(&links->tiles, self->launch.on.to));
  return cd_launch_on_tile(&links->tiles, &self->launch, box);
}

static cdiff_status check_tensors(const cd_job* job, const double found[CD_MAXIMA], bool warns) {
  if (found[CD_ASYMMETRIC] > 0)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The Diffusivity Array's tensor at %s is not symmetric. Average it with its "
                   "transpose, or mask it.",
                   cd_position_of(job->problem, found[CD_ASYMMETRIC]).text);
  if (found[CD_INDEFINITE] > 0)
    return cd_fail(
        job->message, CDIFF_INVALID,
        "The Diffusivity Array's tensor at %s has a negative eigenvalue. Correct or mask "
        "it, and check the order: six components are XX YY ZZ XY YZ XZ.",
        cd_position_of(job->problem, found[CD_INDEFINITE]).text);
  if (found[CD_SOFTENED] > 0 && warns)
    cd_warn(job->report,
            "Some tensors, first that at %s, conduct nothing along a direction that is oblique to "
            "the grid. They now conduct a thousandth of their greatest eigenvalue there.",
            cd_position_of(job->problem, found[CD_SOFTENED]).text);
  return CDIFF_OK;
}

cdiff_status cd_open_tensor_links(cd_tensor_links* self, cd_job* job, int component) {
  const cd_problem* problem = job->problem;
  const int count = problem->diffusivity_components;
  *self = (cd_tensor_links){{.make = make_links, .remedy = "Raise its least eigenvalue"},
                            .launch.on = {CD_LINK_TENSORS, .to = 1, .count = count},
                            .scale = cd_power_to_normalise(job->stats.peak)};
  CD_TRY(find_rotation(job, self->launch.numbers.link.to_grid));
  memcpy(self->launch.numbers.link.closeness, problem->metric.closeness,
         sizeof problem->metric.closeness);
  cd_choose_sources(job, component, 1, self->sources);
  for (int i = 0; i < count; i++)
    self->sources[1 + i] = (cd_field_source){
        CD_INPUT_ARRAY, {.array = CD_DIFFUSIVITY, .component = i, .scale = self->scale}};
  const cd_tile_spec spec = {
      .real_type = problem->real_type,
      .fields = 1 + (int)cd_max(count, cd_linked_fields(cd_is_planar(problem))),
      .values = 1,
      .coefficients = count,
      .sources = self->sources,
      .has_held = problem->has[CD_HELD],
      .most_steps = CD_MOST_PASS_STEPS,
      .preparing_cost = CD_LINKING_COST + count * job->traits.transfer_cost / 2,
      .step_cost = CD_LINKED_STEP_COST};
  CD_TRY(cd_open_tiles(&self->links.tiles, job, &spec));
  CD_TRY(cd_measure_links(&self->links));
  return check_tensors(job, self->links.found, component == 0);
}
