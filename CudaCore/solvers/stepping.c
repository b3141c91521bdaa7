// Explicit steps: of a stencil on the wavefront, of an operator on tiles, and along links.
#include "operators/tensor_links.h"
#include "solvers/time.h"

#include <stdlib.h>

// ---- Stencils -----------------------------------------------------------------------------------

void cd_add_sweeps(const cd_round* round, const cd_coefficients* coefficients, int64_t steps,
                   const double* scales, int depth, double cost) {
  for (int64_t first = 0; first < steps; first += depth) {
    cd_stage sweep = {.operation = CD_SWEEP,
                      .reach = depth,
                      .coefficients = *coefficients,
                      .steps = (int)cd_min(depth, steps - first)};
    sweep.cost = cost * sweep.steps;
    for (int step = 0; step < sweep.steps; step++)
      sweep.step_scales[step] = scales ? scales[first + step] : 1;
    cd_add_stage(round, sweep);
  }
}

typedef struct stepper {
  const cd_job* job;
  const cd_step* step;
  cd_coefficients coefficients;
} stepper;

static cdiff_status list_sweeps(void* solver, const cd_round* round) {
  stepper* self = solver;
  const cd_model* model = &self->step->model;
  if (round->first == 0 || model->every_step) {
    double sums[2] = {0};
    if (model->statistic != CD_NO_STATISTIC)
      CD_TRY(cd_sum(round, model->statistic, sums));
    self->coefficients =
        cd_find_coefficients(self->job, self->step, round->component, round->scale, sums);
  }
  cd_add_sweeps(round, &self->coefficients, round->steps, NULL, self->job->traits.depth,
                model->cost);
  return CDIFF_OK;
}

cdiff_status cd_step_stencil(cd_job* job, const cd_schedule* schedule) {
  const cd_model* model = &schedule->step.model;
  cd_kernel_set kernels = cd_kernels_of(job, &schedule->step);
  kernels.operations[CD_SWEEP] = true;
  CD_TRY(cd_load_kernels(job, &kernels));
  const cd_wavefront_spec spec = {.real_type = kernels.real_type,
                                  .steps = (int64_t)schedule->steps,
                                  .sums = model->statistic != CD_NO_STATISTIC,
                                  .sums_each_step = model->every_step,
                                  .group = job->traits.depth,
                                  .reach = {1, 1, 1},
                                  .cost = model->cost};
  return cd_run_wavefront(job, &spec, list_sweeps, &(stepper){job, .step = &schedule->step});
}

// ---- Operators on tiles -------------------------------------------------------------------------

static cdiff_status step_operator(cd_tiles* tiles, cd_job* job, cd_tile_operator* op,
                                  int64_t steps) {
  const int64_t steps_a_tuning = op->step->model.every_step ? 1 : steps;
  op->spec.most_steps = (int)cd_min(steps_a_tuning, CD_MOST_PASS_STEPS);
  CD_TRY(cd_open_tiles(tiles, job, &op->spec));
  cd_expect_tile_work(tiles, (double)steps * op->spec.step_cost);
  for (int64_t done = 0; done < steps; done += steps_a_tuning) {
    if (op->tune)
      CD_TRY(op->tune(op, tiles));
    CD_TRY(cd_take_steps(tiles, op->advance, op, steps_a_tuning));
  }
  return cd_store_results(tiles, op->first_result);
}

cdiff_status cd_step_on_tiles(cd_job* job, const cd_step* step, int64_t steps,
                              cd_define_operator* define) {
  const int components = job->problem->components;
  const size_t together = step->model.edges.share_edges ? components : 1;
  cd_field_source* const sources = calloc(together + CD_HEAT_FIELDS, sizeof *sources);
  cdiff_status status = cd_agree_on_allocation(job, sources, "the components");
  for (int first = 0; status == CDIFF_OK && first < components; first += (int)together) {
    cd_tile_operator op = {step, .spec = {step->real_type, .sources = sources, .reach = {1, 1, 1}}};
    define(&op, job, first);
    cd_start_phase(job, first / (double)components, (double)(first + together) / components);
    cd_tiles tiles;
    status = step_operator(&tiles, job, &op, steps);
    cd_close_tiles(&tiles);
  }
  free(sources);
  return status;
}

// ---- Links --------------------------------------------------------------------------------------

static cdiff_status step_component(cd_tensor_links* tensors, cd_job* job,
                                   const cd_schedule* schedule, int component) {
  CD_TRY(cd_open_tensor_links(tensors, job, component));
  cd_links* links = &tensors->links;
  const double iterations = (double)schedule->settings.iterations;
  const double time = iterations * schedule->span / (job->stats.peak * tensors->scale);
  const double steps = cd_count_linked_steps(links, time), substeps = ceil(steps / iterations);
  if (substeps > CDIFF_MAX_SUBSTEPS)
    return cd_fail(
        job->message, CDIFF_INVALID,
        "With these tensors, a time step of %g needs %.3g sub-steps an iteration, and at "
        "most %d are allowed. Check the units of Time Step and of the Diffusivity Array, "
        "or use more Iterations of a shorter Time Step.",
        schedule->time_step, substeps, CDIFF_MAX_SUBSTEPS);
  job->report->steps = cd_max(job->report->steps, (int64_t)steps);
  cd_expect_tile_work(&links->tiles, steps * CD_LINKED_STEP_COST);
  CD_TRY(cd_step_along_links(links, time / steps, (int64_t)steps));
  return cd_store_results(&links->tiles, 0);
}

cdiff_status cd_step_along_tensors(cd_job* job, const cd_schedule* schedule) {
  const int components = job->problem->components;
  job->report->steps = job->report->substeps = 0;
  cdiff_status status = CDIFF_OK;
  for (int component = 0; status == CDIFF_OK && component < components; component++) {
    cd_start_phase(job, component / (double)components, (component + 1.0) / components);
    cd_tensor_links tensors;
    status = step_component(&tensors, job, schedule, component);
    cd_close_tiles(&tensors.links.tiles);
  }
  return status;
}

cdiff_status cd_enhance(cd_enhancer* enhancer, double time) {
  cd_links* links = &enhancer->links;
  cd_tiles* tiles = &links->tiles;
  cdiff_report* report = tiles->job->report;
  report->steps = report->substeps = 0;
  links->longest_step = 0.1; // about that of an open volume, for the first estimate
  for (bool is_last = false; !is_last;) {
    const double steps_left = cd_count_linked_steps(links, time);
    cd_expect_tile_work(tiles,
                        steps_left * tiles->spec.step_cost +
                            ceil(steps_left / CD_STEPS_AN_UPDATE) * tiles->spec.preparing_cost);
    CD_TRY(cd_update_enhancer(enhancer));
    const double needed = cd_count_linked_steps(links, time);
    is_last = needed <= CD_STEPS_AN_UPDATE;
    const int steps = is_last ? (int)needed : CD_STEPS_AN_UPDATE;
    const double dt = is_last ? time / needed : links->longest_step;
    CD_TRY(cd_step_along_links(links, dt, steps));
    time -= steps * dt;
    report->steps += steps;
  }
  return CDIFF_OK;
}
