// Cuda Diffusion: a model over a time, by the cheapest solver that fits the memory.
#include "filters/filter.h"
#include "operators/boundary.h"
#include "solvers/time.h"
#include "solvers/transient.h"

#include <stdio.h>

// How the samples are joined, which follows from the model and from the arrays.
typedef enum discretization {
  STENCIL,      // one component at a time
  CONDUCTION,   // linearly, with sources, capacities, held samples or values on faces
  SHARED_EDGES, // by a stencil that sees all components, or held samples
  THRESHOLD,
  TENSORS,
  ENHANCING
} discretization;

static discretization discretization_of(const cdiff_settings* settings, const cd_problem* problem) {
  const bool* has = problem->has;
  switch (settings->model) {
  case CDIFF_EDGE_ENHANCING:
  case CDIFF_COHERENCE_ENHANCING: return ENHANCING;
  case CDIFF_VTK_THRESHOLD: return THRESHOLD;
  case CDIFF_LINEAR:
    if (problem->diffusivity_components > 1)
      return TENSORS;
    return has[CD_HELD] || has[CD_SOURCE] || has[CD_CAPACITY] || cd_has_face_values(problem)
               ? CONDUCTION
               : STENCIL;
  default: // ITK measures a vector image otherwise than a scalar one, even if it has one component
    return has[CD_HELD] || (settings->share_edges &&
                            (problem->components > 1 || settings->model == CDIFF_ITK_GRADIENT))
               ? SHARED_EDGES
               : STENCIL;
  }
}

static cd_schedule schedule_of(const cdiff_settings* settings, const cd_job* job) {
  cd_model model = cd_make_model(settings->model, cd_get_edge_settings(settings));
  model.threshold = cd_get_threshold_settings(settings);
  return cd_make_schedule(job, &model, cd_get_time_settings(settings));
}

double cd_diffusion_time_step(const cdiff_settings* settings, const cd_job* job) {
  return schedule_of(settings, job).time_step;
}

static void describe(const cdiff_settings* settings, int solve, cd_problem_spec* spec) {
  (void)settings, (void)solve;
  spec->offers_axis_weights = true;
}

// ---- Checks -------------------------------------------------------------------------------------

static cdiff_status check_conduction(const cdiff_settings* settings, const cd_job* job) {
  const cd_problem* problem = job->problem;
  bool has_value = false;
  for (int axis = 0; axis < 3; axis++) {
    has_value |= settings->boundary[axis] == CDIFF_VALUE;
    if (settings->boundary[axis] > CDIFF_VALUE)
      return cd_fail(job->message, CDIFF_INVALID,
                     "Boundary %c is Flux, Convection or By Face, which need Cuda Transient.",
                     "XYZ"[axis]);
  }
  if (cd_is_stretched(problem) &&
      (settings->model != CDIFF_LINEAR || problem->diffusivity_components > 1))
    return cd_refuse_uneven_grid(job);
  const char* const given = problem->has[CD_SOURCE]     ? "A Source Array"
                            : problem->has[CD_CAPACITY] ? "A Capacity Array"
                            : has_value                 ? "A Value boundary"
                                                        : NULL;
  if (given && (settings->model != CDIFF_LINEAR || problem->diffusivity_components > 1))
    return cd_fail(job->message, CDIFF_INVALID,
                   "%s needs the Linear model, with no tensors. Choose that, or do without.",
                   given);
  if (problem->has[CD_SOURCE] && settings->iterations > 0 &&
      cd_diffusion_time_step(settings, job) == 0)
    return cd_fail(job->message, CDIFF_INVALID,
                   "Nothing diffuses, so there is no automatic time for the Source Array to act "
                   "over. Set Time Step, and no Gaussian Width.");
  return CDIFF_OK;
}

static cdiff_status check(const cdiff_settings* settings, const cd_job* job) {
  CD_TRY(check_conduction(settings, job));
  const discretization kind = discretization_of(settings, job->problem);
  if (settings->model == CDIFF_ITK_GRADIENT || settings->model == CDIFF_ITK_CURVATURE)
    CD_TRY(cd_refuse_chunks(job, "An ITK model"));
  if (kind < THRESHOLD)
    return job->problem->diffusivity_components > 1
               ? cd_fail(job->message, CDIFF_INVALID,
                         "The Diffusivity Array holds tensors, which only the Linear model takes. "
                         "Choose that, or an array of one component.")
               : CDIFF_OK;
  const char* const name = kind == THRESHOLD                         ? "VTK Threshold"
                           : kind == TENSORS                         ? "Diffusion along tensors"
                           : settings->model == CDIFF_EDGE_ENHANCING ? "Edge Enhancing"
                                                                     : "Coherence Enhancing";
  if (kind != THRESHOLD)
    CD_TRY(cd_refuse_chunks(job, name));
  if (kind != TENSORS && job->problem->has[CD_DIFFUSIVITY])
    return cd_fail(
        job->message, CDIFF_INVALID,
        "%s takes no Diffusivity Array. Set that to None; a Mask Array still makes walls.", name);
  for (int axis = 0; axis < 3; axis++) {
    if (settings->axis_weights[axis] != 1)
      return cd_fail(job->message, CDIFF_INVALID,
                     "%s needs Axis Weights of 1, and that of %c is %g.", name, cd_axis_name(axis),
                     settings->axis_weights[axis]);
    if (kind != THRESHOLD && settings->boundary[axis] != CDIFF_INSULATED)
      return cd_fail(job->message, CDIFF_INVALID,
                     "%s needs Insulated boundaries. Set Boundary %c to that.", name, "XYZ"[axis]);
  }
  return CDIFF_OK;
}

// ---- The choice of a method ---------------------------------------------------------------------

// The methods, from the one that needs the most memory to the one that needs the least.
typedef enum method { CONVOLUTION, SERIES, STEPS, METHODS } method;

typedef struct choice {
  discretization kind;
  cd_schedule schedule;
  bool may_skip_steps;
  double costs[METHODS]; // infinite for one that does not apply
  method cheapest;
} choice;

static double cost_of_steps(discretization kind, const cd_schedule* schedule) {
  // The schedule's steps are those of the greatest entry along the finest axis. Only the links tell
  // whether there are too many.
  if (kind == TENSORS)
    return CD_LINKING_COST + schedule->steps * CD_LINKED_STEP_COST;
  const double cost = kind == CONDUCTION     ? CD_STEP_CONDUCTION_COST
                      : kind == SHARED_EDGES ? CD_SHARED_EDGES_COST
                                             : schedule->step.model.cost;
  return schedule->substeps > CDIFF_MAX_SUBSTEPS ? INFINITY : schedule->steps * cost;
}

static choice choose(const cdiff_settings* settings, const cd_job* job) {
  const double always_taken = 100; // steps
  choice self = {discretization_of(settings, job->problem), schedule_of(settings, job),
                 .costs = {INFINITY, INFINITY}, .cheapest = STEPS};
  self.may_skip_steps = settings->method == CDIFF_METHOD_AUTOMATIC &&
                        settings->model == CDIFF_LINEAR && self.kind != TENSORS &&
                        self.schedule.steps > always_taken;
  self.costs[STEPS] = cost_of_steps(self.kind, &self.schedule);
  if (self.may_skip_steps)
    self.costs[SERIES] = cd_cost_of_chebyshev(
        job, &self.schedule, self.kind == STENCIL ? CD_TERM_COST : CD_CONDUCTION_TERM_COST);
  if (self.may_skip_steps && self.kind == STENCIL)
    self.costs[CONVOLUTION] = cd_cost_of_convolution(job, &self.schedule);
  for (int other = SERIES; other >= CONVOLUTION; other--)
    self.cheapest = self.costs[other] < self.costs[self.cheapest] ? (method)other : self.cheapest;
  return self;
}

static cdiff_status check_cost(const choice* self, const cd_job* job) {
  if (isfinite(self->costs[self->cheapest]))
    return CDIFF_OK;
  char limit[128];
  if (self->may_skip_steps) {
    snprintf(limit, sizeof limit, "more than a series of %d terms can stand for", CD_MOST_TERMS);
    return cd_refuse_schedule(&self->schedule, job, limit, "shorten the time");
  }
  snprintf(limit, sizeof limit, "and at most %d are allowed", CDIFF_MAX_SUBSTEPS);
  return cd_refuse_schedule(&self->schedule, job, limit,
                            self->schedule.step.model.id == CDIFF_LINEAR
                                ? "set Method to Automatic"
                                : "use more Iterations of a shorter Time Step");
}

static cdiff_status estimate(const cdiff_settings* settings, const cd_job* job,
                             cd_estimate* found) {
  const choice self = choose(settings, job);
  *found = (cd_estimate){.real_type = job->problem->real_type};
  if (!self.schedule.changes_anything)
    return CDIFF_OK;
  if (cd_is_stretched(job->problem)) {
    found->cost = CD_TRANSIENT_COST;
    return CDIFF_OK;
  }
  if (self.cheapest == SERIES)
    found->real_type = cd_real_type_of_chebyshev(job, &self.schedule);
  found->cost = self.costs[self.cheapest] / (found->real_type == job->problem->real_type ? 1 : 2);
  return check_cost(&self, job);
}

// ---- Running ------------------------------------------------------------------------------------

static cdiff_status enhance(const cdiff_settings* settings, cd_job* job, double time) {
  const cd_enhancing_spec spec = {cd_get_enhancing_settings(settings),
                                  settings->model == CDIFF_COHERENCE_ENHANCING,
                                  .averages_orders = job->stats.walls, .remedy = "Raise Alpha"};
  cd_enhancer enhancer;
  cdiff_status status = cd_open_enhancer(&enhancer, job, &spec);
  if (status == CDIFF_OK)
    status = cd_enhance(&enhancer, time);
  if (status == CDIFF_OK)
    status = cd_store_results(&enhancer.links.tiles, 0);
  cd_close_enhancer(&enhancer);
  return status;
}

static cdiff_status run_method(const cdiff_settings* settings, cd_job* job, const choice* self,
                               method which) {
  static const char* const names[METHODS] = {"Convolution", "Series", "Steps"};
  static cd_define_operator* const on_tiles[ENHANCING + 1] = {
      [CONDUCTION] = cd_define_conduction_step,
      [SHARED_EDGES] = cd_define_shared_edges,
      [THRESHOLD] = cd_define_threshold};
  const cd_schedule* schedule = &self->schedule;
  cd_set_method(job->report, names[which]);
  job->did_not_fit = false;
  if (which == CONVOLUTION)
    return cd_convolve(job, schedule);
  if (which == SERIES)
    return cd_sum_chebyshev(job, schedule, on_tiles[self->kind]);
  switch (self->kind) {
  case STENCIL: return cd_step_stencil(job, schedule);
  case TENSORS: return cd_step_along_tensors(job, schedule);
  case ENHANCING: return enhance(settings, job, (double)settings->iterations * schedule->span);
  default:
    return cd_step_on_tiles(job, &schedule->step, (int64_t)schedule->steps, on_tiles[self->kind]);
  }
}

// If the cheapest does not fit the memory, the next that is smaller runs.
static cdiff_status run_cheapest(const cdiff_settings* settings, cd_job* job, const choice* self) {
  CD_TRY(check_cost(self, job));
  cdiff_status status = run_method(settings, job, self, self->cheapest);
  for (method next = self->cheapest + 1; next < METHODS && job->did_not_fit; next++)
    if (isfinite(self->costs[next]))
      status = run_method(settings, job, self, next);
  return status;
}

// A short run starts on guessed statistics: it then overlaps its upload, and costs little if it has
// to run twice.
static cd_upload choose_upload(const choice* self) {
  const double greatest_cost = 400; // in linear steps
  const bool is_short = !self->may_skip_steps && self->costs[STEPS] <= greatest_cost &&
                        self->schedule.step.model.statistic == CD_NO_STATISTIC;
  return self->kind != STENCIL ? CD_UPLOAD_AS_NEEDED
         : is_short            ? CD_UPLOAD_OVERLAPPED
                               : CD_UPLOAD_AHEAD;
}

// The next frame follows from this one if no digit is lost on the way, and if the model remembers
// nothing of the input but one contrast.
static bool can_continue(const cd_job* job, discretization kind) {
  const cd_problem* problem = job->problem;
  bool can =
      kind != TENSORS && kind != ENHANCING && job->report->contrast[0] == job->report->contrast[1];
  for (int i = 0; i < problem->own_pieces.count; i++) {
    const cd_array* arrays = cd_own_piece(problem, i)->arrays;
    can &= arrays[CD_OUTPUT].type == problem->real_type;
    for (int id = CD_VALID; id < CD_ARRAY_COUNT; id++)
      can &= arrays[id].data != arrays[CD_INPUT].data;
  }
  return can;
}

// An uneven grid has no explicit steps, so the conduction operator covers their time.
static cdiff_status run_stretched(const cdiff_settings* settings, cd_job* job) {
  CD_TRY(cd_open_input(job, CD_UPLOAD_AS_NEEDED));
  const cd_schedule schedule = schedule_of(settings, job);
  CD_TRY(cd_solve_transient(
      job,
      &(cd_transient_spec){(double)settings->iterations * schedule.time_step, .tolerance = 1e-4}));
  cd_report_schedule(&schedule, job);
  return CDIFF_OK;
}

// A step reaches one sample. Linear ones spread no faster than a Gaussian of the peak diffusivity,
// times the root of a contrast in capacity (Carne and Varopoulos).
static void ask_for_overlap(const cd_schedule* schedule, const cd_job* job) {
  const double lost = job->problem->real_type == CDIFF_FLOAT32 ? 1e-6 : 1e-12; // of that bound
  const double contrast = job->problem->has[CD_CAPACITY] ? job->stats.ratio : 1;
  const double deviations = sqrt(log(contrast) - 2 * log(lost));
  for (int axis = 0; axis < 3; axis++) {
    const double variance = 2 * schedule->steps * schedule->step.weight[axis];
    const bool is_linear = schedule->step.model.id == CDIFF_LINEAR;
    cd_ask_for_overlap(
        job, axis,
        fmin(schedule->steps, is_linear ? cd_heat_radius(variance, deviations) : INFINITY));
  }
}

static cdiff_status run(const cdiff_settings* settings, cd_job* job) {
  choice self = choose(settings, job);
  if (self.schedule.changes_anything && cd_is_stretched(job->problem) && settings->diffusivity > 0)
    return run_stretched(settings, job);
  if (self.schedule.changes_anything) {
    CD_TRY(cd_open_input(job, choose_upload(&self)));
    self = choose(settings, job);
  }
  cd_report_schedule(&self.schedule, job);
  ask_for_overlap(&self.schedule, job);
  if (!self.schedule.changes_anything)
    CD_TRY(cd_copy_unchanged(job));
  else if (self.kind == THRESHOLD && settings->diffusivity > 1)
    cd_warn(job->report,
            "The Diffusivity is the factor of VTK Threshold. At %g, above 1, it can make new "
            "extremes. Take more Iterations instead.",
            settings->diffusivity);
  for (bool is_done = !self.schedule.changes_anything; !is_done;) {
    CD_TRY(run_cheapest(settings, job, &self));
    CD_TRY(cd_check_guess(job, &is_done));
  }
  job->report->can_continue = can_continue(job, self.kind);
  return CDIFF_OK;
}

const cd_filter cd_diffusion = {.takes_uneven_grids = true,
                                .takes_chunks = true,
                                .describe = describe,
                                .check = check,
                                .estimate = estimate,
                                .run = run};
