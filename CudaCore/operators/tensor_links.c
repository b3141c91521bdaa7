// The linear model with a tensor at each sample, whose links never change.
#include "operators/links.h"
#include "solvers/method.h"

enum { MOST_COMPONENTS = 9 };

typedef struct tensors {
  cd_linker linker;
  cd_tile_launch link;
  cd_field_source value, components[MOST_COMPONENTS];
} tensors;

// The inverse of the direction, with its rows on the grid's axes. Those of flat axes stay 0.
static cdiff_status find_turn(const cd_job* job, double turn[3][3]) {
  const cd_problem* problem = job->problem;
  const double(*d)[3] = problem->direction;
  double adjugate[3][3], determinant = 0;
  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 3; column++) {
      const int i = (column + 1) % 3, j = (column + 2) % 3, k = (row + 1) % 3, l = (row + 2) % 3;
      adjugate[row][column] = d[i][k] * d[j][l] - d[i][l] * d[j][k];
    }
  for (int i = 0; i < 3; i++)
    determinant += adjugate[0][i] * d[i][0];
  if (!isnormal(determinant))
    return cd_fail(job->message, CDIFF_INVALID,
                   "The image's direction matrix has no inverse, so its tensors cannot be turned "
                   "to its axes. Correct that matrix.");
  for (int axis = 0; axis < 3; axis++)
    for (int world = 0; world < 3 && problem->size[axis] > 1; world++)
      turn[axis][world] = adjugate[problem->order[axis]][world] / determinant;
  return CDIFF_OK;
}

static cdiff_status make_links(void* method, cd_tiles* tiles, cd_box box) {
  const tensors* self = method;
  CD_TRY(cd_load_values(tiles));
  CD_TRY(cd_load_coefficients(tiles, self->link.on.to));
  return cd_launch_on_tile(tiles, &self->link, box);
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

static cdiff_status diffuse(tensors* self, const cd_task* task, double time) {
  cd_linker* linker = &self->linker;
  cdiff_report* report = task->job->report;
  const bool is_first = self->value.conversion.component == 0;
  CD_TRY(cd_measure_links(linker));
  CD_TRY(check_tensors(task->job, linker->found, is_first));
  const double steps = cd_count_linked_steps(linker, time);
  const double substeps = ceil(steps / (double)task->job->settings->iterations);
  if (substeps > CDIFF_MAX_SUBSTEPS)
    return cd_fail(
        task->job->message, CDIFF_INVALID,
        "With these tensors, a time step of %g needs %.3g sub-steps an iteration, and at "
        "most %d are allowed. Check the units of Time Step and of the Diffusivity Array, "
        "or use more Iterations of a shorter Time Step.",
        task->schedule.time_step, substeps, CDIFF_MAX_SUBSTEPS);
  report->substeps = 0;
  report->steps = cd_max(is_first ? 0 : report->steps, (int64_t)steps);
  cd_expect_work(&linker->tiles, steps * CD_LINKED_STEP_COST);
  CD_TRY(cd_step_along_links(linker, time / steps, (int64_t)steps));
  return cd_deliver(&linker->tiles, 0);
}

static cdiff_status run_component(const cd_task* task, cd_engine* engine, int component) {
  const cd_job* job = task->job;
  const cd_problem* problem = job->problem;
  const int count = problem->diffusivity_components;
  const double scale = cd_power_to_normalise(task->schedule.peak);
  tensors self = {.linker = {.make = make_links, .method = &self},
                  .link.on = {CD_LINK_TENSORS, .to = 1, .count = count}};
  CD_TRY(find_turn(job, self.link.numbers.link.turn));
  memcpy(self.link.numbers.link.closeness, problem->metric.closeness,
         sizeof problem->metric.closeness);
  cd_choose_sources(&engine->stats, job, CD_INPUT_VALUES, component, 1, &self.value);
  for (int i = 0; i < count; i++)
    self.components[i] = (cd_field_source){CD_INPUT_TENSORS, {.component = i, .scale = scale}};
  const cd_tile_spec spec = {
      .fields = 1 + (int)cd_max(count, cd_linked_fields(cd_is_planar(problem))),
      .values = 1,
      .basis = count,
      .has_held = problem->has_held,
      .most_steps = CD_MOST_PASS_STEPS,
      .preparing_cost = CD_LINKING_COST + count * engine->traits.move_cost / 2,
      .step_cost = CD_LINKED_STEP_COST};
  cdiff_status status =
      cd_open_tiles(&self.linker.tiles, engine, &spec, &self.value, self.components);
  if (status == CDIFF_OK)
    status = diffuse(&self, task,
                     (double)job->settings->iterations * task->schedule.span /
                         (task->schedule.peak * scale));
  cd_close_tiles(&self.linker.tiles);
  return status;
}

// The schedule's steps are those of the greatest entry along the finest axis. Only the links tell
// whether there are too many.
static double estimate(const cd_task* task) {
  return CD_LINKING_COST + task->schedule.steps * CD_LINKED_STEP_COST;
}

static cdiff_status run(const cd_task* task, cd_engine* engine) {
  return cd_run_components(task, engine, run_component);
}

const cd_method cd_tensor_method = {"Steps", CD_GIVEN_TENSORS, estimate, .run = run};
