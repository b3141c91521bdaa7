#include "engine/run.h"

#include "backends/staging/convert.h"
#include "engine/team.h"

#include <math.h>
#include <string.h>

typedef struct run {
  const cd_job* job;
  const cd_problem* problem;
  cd_workspace space;
  cd_runner runner;
} run;

static cdiff_status agree(const run* self, cdiff_status status) {
  return cd_agree(&self->problem->team, status, self->job->message);
}

// ---- One round ----------------------------------------------------------------------------------

// Runs a pass on a piece, after adding the loads of all that working memory lacks.
static cdiff_status run_pass(run* self, int piece, cd_pass pass) {
  cd_piece_state* state = &self->space.pieces[piece];
  cd_field* field = &state->field;
  if (!state->values_loaded) {
    pass.loads[pass.load_count++] = (cd_load){{&state->values, 1}, field->current};
    pass.overlaps = true;
  }
  if (!state->halo_loaded)
    pass.loads[pass.load_count++] =
        (cd_load){self->space.halo.pieces[piece].borrowed, field->current};
  const bool loads_resistance =
      self->problem->varying && !state->resistance_loaded && pass.steps > 0;
  if (loads_resistance) {
    pass.loads[pass.load_count++] = (cd_load){{&state->resistance, 1}, field->resistance};
    pass.loads[pass.load_count++] =
        (cd_load){self->space.resistance_halo.pieces[piece].borrowed, field->resistance};
  }
  state->values_loaded = state->halo_loaded = !self->space.plan.streamed;
  state->resistance_loaded |= loads_resistance && !self->space.plan.streamed;
  return cd_run_pass(&self->runner, field, &pass);
}

static cdiff_status lend(run* self) {
  for (int i = 0; i < self->problem->local_count; i++) {
    cd_piece_state* state = &self->space.pieces[i];
    const cd_pass fetch = {.stores = self->space.halo.pieces[i].lent};
    state->halo_loaded = false;
    if (!state->values_loaded)
      cd_lend_from_host(&self->space.halo, self->problem, i, &state->values);
    else if (fetch.stores.count > 0)
      CD_TRY(cd_run_pass(&self->runner, &state->field, &fetch));
  }
  return CDIFF_OK;
}

static cdiff_status survey(run* self) {
  for (int i = 0; i < self->problem->local_count; i++)
    CD_TRY(run_pass(self, i, (cd_pass){.surveyed = &self->problem->local[i].owned}));
  return CDIFF_OK;
}

// Collective: sets the coefficients, from sums over the whole image if the model needs them.
static cdiff_status tune(run* self, int component) {
  const cd_schedule* schedule = self->job->schedule;
  cd_runner* runner = &self->runner;
  memset(runner->sums, 0, sizeof runner->sums);
  if (schedule->model.statistic != CD_NO_STATISTIC) {
    CD_TRY(agree(self, survey(self)));
    cd_reduce(&self->problem->team, runner->sums, 2, CDIFF_SUM);
  }
  memcpy(runner->coefficients.weight, schedule->weight, sizeof schedule->weight);
  if (schedule->model.tune) {
    const double contrast = schedule->model.tune(self->job->settings, &self->problem->metric,
                                                 runner->sums, &runner->coefficients);
    double* range = self->job->report->contrast;
    range[0] = component == 0 ? contrast : fmin(range[0], contrast);
    range[1] = component == 0 ? contrast : fmax(range[1], contrast);
  }
  return CDIFF_OK;
}

static cdiff_status finish_piece(run* self, int piece, int component, int64_t steps) {
  const cdiff_image* image = self->problem->local[piece].image;
  cd_view output = {.content = CD_OUTPUT,
                    .box = self->problem->local[piece].box,
                    .image = image,
                    .component = component};
  cd_findings* findings = &self->runner.findings;
  memcpy(findings->range, cd_no_findings().range, sizeof findings->range);
  CD_TRY(
      run_pass(self, piece, (cd_pass){.steps = steps, .stores = {&output, 1}, .overlaps = true}));
  for (int end = 0; image->range && end < 2; end++)
    image->range[2 * (int64_t)component + end] =
        findings->walls ? NAN : cd_stored_value(image->output_type, findings->range[end]);
  return CDIFF_OK;
}

static cdiff_status advance(run* self, int component, int64_t steps, bool last) {
  for (int i = 0; i < self->problem->local_count; i++) {
    cd_piece_state* state = &self->space.pieces[i];
    if (last) {
      CD_TRY(finish_piece(self, i, component, steps));
    } else if (self->space.plan.streamed) {
      CD_TRY(run_pass(self, i, (cd_pass){.steps = steps, .stores = {&state->resting, 1}}));
      state->values = state->resting;
    } else {
      CD_TRY(run_pass(self, i, (cd_pass){.steps = steps}));
    }
  }
  return CDIFF_OK;
}

// ---- The job ------------------------------------------------------------------------------------

static cdiff_status run_component(run* self, int component) {
  const cd_schedule* schedule = self->job->schedule;
  cd_start_component(&self->space, component);
  for (int64_t left = schedule->steps; left > 0; left -= self->space.plan.steps_per_round) {
    const int64_t steps = cd_min(left, self->space.plan.steps_per_round);
    CD_TRY(agree(self, lend(self)));
    cd_swap_halos(&self->space.halo, &self->problem->team);
    if (left == schedule->steps || schedule->model.every_step)
      CD_TRY(tune(self, component));
    CD_TRY(agree(self, advance(self, component, steps, steps == left)));
  }
  return CDIFF_OK;
}

static cdiff_status run_components(run* self, cd_kept_input* kept) {
  const cd_problem* problem = self->problem;
  const cd_kept_input before = *kept;
  kept->version = 0;
  CD_TRY(cd_create_workspace(&self->space, self->job, self->runner.backend, &self->runner.traits,
                             &before));
  self->runner.findings.walls = self->space.reusing && before.walls;
  self->runner.work_in_all =
      (double)self->space.samples * problem->components * (double)self->job->schedule->steps;
  for (int component = 0; component < problem->components; component++)
    CD_TRY(run_component(self, component));

  *kept = cd_describe_input(&self->space);
  kept->walls = self->runner.findings.walls;
  cdiff_report* report = self->job->report;
  report->passes = self->space.plan.streamed
                       ? cd_divide_up(self->job->schedule->steps, self->space.plan.steps_per_round)
                       : 1;
  report->working_bytes = self->space.plan.bytes;
  report->input_reused = self->space.reusing;
  return CDIFF_OK;
}

cdiff_status cd_run_job(const cd_job* job, cd_backend* backend, cd_kept_input* kept) {
  const cd_problem* problem = job->problem;
  run self = {.job = job, .problem = problem};
  self.runner = (cd_runner){
      .job = job, .backend = backend, .plan = &self.space.plan, .findings = cd_no_findings()};
  const cd_setup setup = {.settings = job->settings,
                          .real_type = problem->real_type,
                          .law = job->schedule->model.law,
                          .varying = problem->varying,
                          .planar = cd_is_planar(problem),
                          .threads = problem->threads,
                          .node_rank = problem->node_rank,
                          .node_ranks = problem->node_ranks,
                          .message = job->message};
  cdiff_status status =
      agree(&self, backend->operations->begin(backend, &setup, &self.runner.traits, job->report));
  if (status == CDIFF_OK)
    status = run_components(&self, kept);
  backend->operations->end(backend, status == CDIFF_OK);
  cd_release_workspace(&self.space);
  return status;
}
