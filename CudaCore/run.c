#include "run.h"

#include "host.h"
#include "pass.h"
#include "staging/convert.h"
#include "team.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct piece_state {
  cd_field field;
  cd_view values;     // where the host has the component: in the input, then in `resting`
  cd_view resistance; // as the host has it
  cd_view resting;    // a streamed field between rounds
  void* own_resting;  // its memory, where the output cannot serve
  bool values_loaded, halo_loaded, resistance_loaded;
} piece_state;

typedef struct run {
  const cd_job* job;
  const cd_problem* problem;
  cd_plan plan;
  cd_runner runner;
  char* kept_fields;
  bool reusing; // the kept fields hold this input
  piece_state* pieces;
  cd_halo halo, resistance_halo;
} run;

static cdiff_status agree(const run* r, cdiff_status status) {
  return cd_agree(&r->problem->team, status, r->job->message);
}

static int64_t field_bytes(const run* r) {
  return r->plan.field_samples * cd_type_bytes(r->problem->real_type);
}

// ---- Getting ready ------------------------------------------------------------------------------

// Ranks must stream alike and exchange at the same steps, so they plan again until they do.
static cdiff_status agree_on_plan(run* r) {
  const cd_job* job = r->job;
  const cdiff_team* team = &r->problem->team;
  cd_plan_bounds bounds = {.steps_per_round = INT64_MAX};
  for (;;) {
    CD_TRY(agree(r, cd_make_plan(&r->plan, r->problem, job->schedule, job->settings,
                                 &r->runner.traits, bounds, job->message)));
    bounds.streamed = cd_team_max(team, r->plan.streamed) != 0;
    bounds.steps_per_round = (int64_t)-cd_team_max(team, (double)-r->plan.steps_per_round);
    const bool differs =
        r->plan.streamed != bounds.streamed || r->plan.steps_per_round != bounds.steps_per_round;
    if (cd_team_max(team, differs) == 0)
      return CDIFF_OK;
  }
}

static cd_kept_input describe_input(const run* r) {
  const cd_problem* problem = r->problem;
  return (cd_kept_input){.version = r->plan.keeps_input ? problem->local->image->version : 0,
                         .size = {problem->size[0], problem->size[1], problem->size[2]},
                         .components = problem->components,
                         .real_type = problem->real_type,
                         .varying = problem->varying};
}

static bool is_same_input(const cd_kept_input* a, const cd_kept_input* b) {
  return a->version != 0 && a->version == b->version &&
         memcmp(a->size, b->size, sizeof a->size) == 0 && a->components == b->components &&
         a->real_type == b->real_type && a->varying == b->varying;
}

// Working memory is [resistance] [kept input, by component] [spare] [spare]. Resident pieces lie
// side by side in each of those; streamed ones take turns.
static cdiff_status lay_out_pieces(run* r, char* memory) {
  const cd_problem* problem = r->problem;
  const int64_t real_bytes = cd_type_bytes(problem->real_type);
  const bool rests = r->plan.streamed && r->plan.steps_per_round < r->job->schedule->steps;
  r->kept_fields = memory + problem->varying * field_bytes(r);
  for (int i = 0; i < problem->local_count; i++) {
    const cd_piece* piece = &problem->local[i];
    piece_state* state = &r->pieces[i];
    char* const spares = memory + r->plan.constant_fields * field_bytes(r);
    state->field = (cd_field){.box = cd_field_box(problem, &r->plan, piece->box),
                              .grid = cd_field_grid(problem, &r->plan, piece->box),
                              .spare = {spares, spares + field_bytes(r)},
                              .resistance = problem->varying ? memory : NULL};
    state->resistance = (cd_view){
        .content = CD_RESISTANCE, .box = piece->box, .image = piece->image, .peak = problem->peak};
    state->resistance_loaded = !problem->varying || r->reusing;
    const int64_t samples = state->field.grid.plane * state->field.grid.size[2];
    r->runner.work_in_all +=
        (double)samples * problem->components * (double)r->job->schedule->steps;
    if (!r->plan.streamed)
      memory += samples * real_bytes;
    if (rests && piece->image->output_type != problem->real_type) {
      state->own_resting = cd_host_allocate(cd_box_samples(&piece->box) * real_bytes);
      if (!state->own_resting)
        return cd_fail_host_memory(r->job->message, "the image between passes");
    }
  }
  return CDIFF_OK;
}

static cdiff_status acquire(run* r, const cd_kept_input* kept) {
  const cd_problem* problem = r->problem;
  cd_backend* backend = r->runner.backend;
  cd_message* message = r->job->message;
  r->pieces = calloc(problem->local_count + 1, sizeof *r->pieces);
  if (!r->pieces)
    return cd_fail_host_memory(message, "the list of pieces");
  if (problem->local_count > 0) {
    void* memory = NULL;
    bool intact = false;
    CD_TRY(backend->operations->reserve(
        backend, r->plan.bytes, r->plan.constant_fields * field_bytes(r), &memory, &intact));
    const cd_kept_input input = describe_input(r);
    r->reusing = intact && is_same_input(&input, kept);
    CD_TRY(lay_out_pieces(r, memory));
  }
  CD_TRY(cd_create_halo(&r->halo, problem, &r->plan, NAN, message));
  return problem->varying ? cd_create_halo(&r->resistance_halo, problem, &r->plan, 1, message)
                          : CDIFF_OK;
}

static void release(run* r) {
  for (int i = 0; r->pieces && i < r->problem->local_count; i++)
    free(r->pieces[i].own_resting);
  free(r->pieces);
  cd_release_halo(&r->halo);
  cd_release_halo(&r->resistance_halo);
}

static void start_component(run* r, int component) {
  for (int i = 0; i < r->problem->local_count; i++) {
    const cd_piece* piece = &r->problem->local[i];
    piece_state* state = &r->pieces[i];
    state->values = (cd_view){
        .content = CD_INPUT, .box = piece->box, .image = piece->image, .component = component};
    state->resting = (cd_view){
        .content = CD_WORKING, .box = piece->box, .reals = state->own_resting, .stride = 1};
    if (!state->own_resting) { // results trail the loads, so the output can be rewritten in place
      state->resting.reals =
          (char*)piece->image->output + component * cd_type_bytes(piece->image->output_type);
      state->resting.stride = r->problem->components;
    }
    state->values_loaded = r->reusing;
    state->field.current =
        r->plan.keeps_input ? r->kept_fields + component * field_bytes(r) : state->field.spare[0];
  }
}

// ---- One round ----------------------------------------------------------------------------------

// Runs a pass on a piece, after adding the loads of all that working memory lacks.
static cdiff_status run_pass(run* r, int piece, cd_pass pass) {
  piece_state* state = &r->pieces[piece];
  cd_field* field = &state->field;
  if (!state->values_loaded) {
    pass.loads[pass.load_count++] = (cd_load){{&state->values, 1}, field->current};
    pass.overlaps = true;
  }
  if (!state->halo_loaded)
    pass.loads[pass.load_count++] = (cd_load){r->halo.pieces[piece].borrowed, field->current};
  const bool loads_resistance = r->problem->varying && !state->resistance_loaded && pass.steps > 0;
  if (loads_resistance) {
    pass.loads[pass.load_count++] = (cd_load){{&state->resistance, 1}, field->resistance};
    pass.loads[pass.load_count++] =
        (cd_load){r->resistance_halo.pieces[piece].borrowed, field->resistance};
  }
  state->values_loaded = state->halo_loaded = !r->plan.streamed;
  state->resistance_loaded |= loads_resistance && !r->plan.streamed;
  return cd_run_pass(&r->runner, field, &pass);
}

static cdiff_status lend(run* r) {
  for (int i = 0; i < r->problem->local_count; i++) {
    piece_state* state = &r->pieces[i];
    const cd_pass fetch = {.stores = r->halo.pieces[i].lent};
    state->halo_loaded = false;
    if (!state->values_loaded)
      cd_lend_from_host(&r->halo, r->problem, i, &state->values);
    else if (fetch.stores.count > 0)
      CD_TRY(cd_run_pass(&r->runner, &state->field, &fetch));
  }
  return CDIFF_OK;
}

static cdiff_status survey(run* r) {
  for (int i = 0; i < r->problem->local_count; i++)
    CD_TRY(run_pass(r, i, (cd_pass){.surveyed = &r->problem->local[i].owned}));
  return CDIFF_OK;
}

// Collective: sets the coefficients, from sums over the whole image if the model needs them.
static cdiff_status tune(run* r, int component) {
  const cd_schedule* schedule = r->job->schedule;
  cd_runner* runner = &r->runner;
  memset(runner->sums, 0, sizeof runner->sums);
  if (schedule->model.statistic != CD_NO_STATISTIC) {
    CD_TRY(agree(r, survey(r)));
    cd_reduce(&r->problem->team, runner->sums, 2, CDIFF_SUM);
  }
  memcpy(runner->coefficients.weight, schedule->weight, sizeof schedule->weight);
  if (schedule->model.tune) {
    const double contrast = schedule->model.tune(r->job->settings, &r->problem->metric,
                                                 runner->sums, &runner->coefficients);
    double* range = r->job->report->contrast;
    range[0] = component == 0 ? contrast : fmin(range[0], contrast);
    range[1] = component == 0 ? contrast : fmax(range[1], contrast);
  }
  return CDIFF_OK;
}

static cdiff_status finish_piece(run* r, int piece, int component, int64_t steps) {
  const cdiff_image* image = r->problem->local[piece].image;
  cd_view output = {.content = CD_OUTPUT,
                    .box = r->problem->local[piece].box,
                    .image = image,
                    .component = component};
  cd_findings* findings = &r->runner.findings;
  memcpy(findings->range, cd_no_findings().range, sizeof findings->range);
  CD_TRY(run_pass(r, piece, (cd_pass){.steps = steps, .stores = {&output, 1}, .overlaps = true}));
  for (int end = 0; image->range && end < 2; end++)
    image->range[2 * (int64_t)component + end] =
        findings->walls ? NAN : cd_stored_value(image->output_type, findings->range[end]);
  return CDIFF_OK;
}

static cdiff_status advance(run* r, int component, int64_t steps, bool last) {
  for (int i = 0; i < r->problem->local_count; i++) {
    piece_state* state = &r->pieces[i];
    if (last) {
      CD_TRY(finish_piece(r, i, component, steps));
    } else if (r->plan.streamed) {
      CD_TRY(run_pass(r, i, (cd_pass){.steps = steps, .stores = {&state->resting, 1}}));
      state->values = state->resting;
    } else {
      CD_TRY(run_pass(r, i, (cd_pass){.steps = steps}));
    }
  }
  return CDIFF_OK;
}

// ---- The job ------------------------------------------------------------------------------------

static cdiff_status run_component(run* r, int component) {
  const cd_schedule* schedule = r->job->schedule;
  start_component(r, component);
  for (int64_t left = schedule->steps; left > 0; left -= r->plan.steps_per_round) {
    const int64_t steps = cd_min(left, r->plan.steps_per_round);
    CD_TRY(agree(r, lend(r)));
    cd_swap_halos(&r->halo, &r->problem->team);
    if (left == schedule->steps || schedule->model.every_step)
      CD_TRY(tune(r, component));
    CD_TRY(agree(r, advance(r, component, steps, steps == left)));
  }
  return CDIFF_OK;
}

static cdiff_status run_planned(run* r, cd_kept_input* kept) {
  const cd_problem* problem = r->problem;
  CD_TRY(agree_on_plan(r));
  const cd_kept_input before = *kept;
  kept->version = 0;
  CD_TRY(agree(r, acquire(r, &before)));
  if (problem->varying) {
    for (int i = 0; i < problem->local_count; i++)
      cd_lend_from_host(&r->resistance_halo, problem, i, &r->pieces[i].resistance);
    cd_swap_halos(&r->resistance_halo, &problem->team);
  }
  r->runner.findings.walls = r->reusing && before.walls;
  for (int component = 0; component < problem->components; component++)
    CD_TRY(run_component(r, component));

  *kept = describe_input(r);
  kept->walls = r->runner.findings.walls;
  cdiff_report* report = r->job->report;
  report->passes =
      r->plan.streamed ? cd_divide_up(r->job->schedule->steps, r->plan.steps_per_round) : 1;
  report->working_bytes = r->plan.bytes;
  report->input_reused = r->reusing;
  return CDIFF_OK;
}

cdiff_status cd_run_job(const cd_job* job, cd_backend* backend, cd_kept_input* kept) {
  const cd_problem* problem = job->problem;
  run r = {.job = job, .problem = problem};
  r.runner = (cd_runner){.backend = backend,
                         .settings = job->settings,
                         .problem = problem,
                         .model = &job->schedule->model,
                         .plan = &r.plan,
                         .message = job->message,
                         .findings = cd_no_findings()};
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
      agree(&r, backend->operations->begin(backend, &setup, &r.runner.traits, job->report));
  if (status == CDIFF_OK)
    status = run_planned(&r, kept);
  backend->operations->end(backend, status == CDIFF_OK);
  release(&r);
  return status;
}
