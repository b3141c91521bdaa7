// Alexander's diagonally implicit Runge-Kutta method of two stages. It is of second order, damps
// stiff modes at once, and each stage is a steady state with the same matrix.
//
// The equation is linear and its modes decay, so the error needs no estimate. After n equal steps
// each mode is off by at most 0.055 / n^2 of its first size, however stiff it is. So a step may be
// a fixed share of the time from the last change of the loads to the output.
#include "solvers/transient.h"

#include "runtime/normalization.h"
#include "solvers/pcg.h"
#include "solvers/steady.h"

static const double stage_length = 1 - M_SQRT1_2; // as a share of the step

// It stays in the context from one frame to the next.
typedef struct transient {
  cd_materials materials;
  cd_conduction conduction;
  cd_multigrid multigrid;
  double rate_of_levels; // the storage rate that the coarse ones were made for
  double now;
  double last_step; // 0 if the solution has no slope to go on with
  double range;     // that the solution has had, in working memory
  int64_t steps;
  bool has_stalled;
} transient;

static void close_levels(transient* self) {
  cd_release_multigrid(&self->multigrid);
  cd_close_levels(&self->conduction.levels);
  memset(&self->conduction, 0, sizeof *self - offsetof(transient, conduction));
}

static void release(void* state) {
  close_levels(state);
  free(state);
}

// ---- Steps --------------------------------------------------------------------------------------

static double longest_step(const cd_transient_spec* spec, double now) {
  const double error_constant = 0.14; // with room for sums of modes, and for the solves
  const double roughness =
      1 + pow(spec->time, 2) * (cd_curve_roughness(spec->on_sources, now, spec->time) +
                                cd_curve_roughness(spec->on_values, now, spec->time));
  return spec->time * sqrt(spec->tolerance / (error_constant * roughness));
}

// The diagonal term that a stage adds for the greatest capacity.
static double storage_rate(const cd_materials* materials, const cd_problem* problem, double step) {
  return materials->greatest_capacity / cd_unit_of_flow(materials, problem) / (stage_length * step);
}

// Which samples may be joined depends on the rate, so a rate that is far off needs new coarse
// levels.
static void set_storage_rate(transient* self, double rate) {
  const double rounding = 1e-9, far_off = 2.5;
  cd_conduction* conduction = &self->conduction;
  if (fabs(rate - conduction->loads.storage_rate) <= rounding * rate)
    return;
  conduction->loads.storage_rate = rate;
  cd_assemble_matrix(conduction);
  if (rate < far_off * self->rate_of_levels && self->rate_of_levels < far_off * rate)
    return;
  cd_release_multigrid(&self->multigrid);
  cd_set_up_multigrid(&self->multigrid, &conduction->levels, true);
  self->rate_of_levels = rate;
}

static void set_loads(transient* self, const cd_transient_spec* spec, double time, bool after) {
  self->conduction.loads.on_sources = cd_curve_at(spec->on_sources, time, after);
  self->conduction.loads.on_values = cd_curve_at(spec->on_values, time, after);
}

// The stage goes on from the solution by `ahead` times its last change, and is guessed at `guess`
// times that.
static void solve_stage(transient* self, const cd_pcg_goal* goal, double ahead, double guess) {
  cd_conduction* conduction = &self->conduction;
  cdiff_report* report = conduction->levels.job->report;
  cd_launch_on_samples(&conduction->levels, (cd_level_launch){.on.kernel = CD_EXTRAPOLATE,
                                                              .numbers.slope = {ahead, guess}});
  const cd_level_launch find_residual =
      cd_in_medium(conduction, cd_on_finest(&self->multigrid, CD_FIND_RESIDUAL));
  const cd_pcg_result solved = cd_pcg(&self->multigrid, &find_residual, goal);
  cd_cancel_imbalance(conduction, solved.imbalance);
  self->has_stalled |= !solved.converged;
  self->range = fmax(self->range, solved.range);
  report->solver_iterations += solved.iterations;
  report->residual = fmax(report->residual, solved.error);
}

// The errors of the solves add up, so each gets a share of the tolerance. The shares overlap, since
// those errors are estimated with caution, and partly decay.
static void take_step(transient* self, const cd_transient_spec* spec, double step, double end) {
  const double least_share = 1e-2, overlap = 3, rest = (1 - stage_length) / stage_length;
  const cd_pcg_goal goal = {spec->tolerance * fmax(overlap * step / spec->time, least_share),
                            self->range, .counts_from_zero = true};
  const bool is_smooth = self->last_step > 0;
  set_loads(self, spec, self->now + stage_length * step, true);
  solve_stage(self, &goal, 0, is_smooth ? fmin(step / self->last_step, 2) : 0);
  set_loads(self, spec, end, false);
  solve_stage(self, &goal, rest - 1, is_smooth ? rest : 0);
  self->now = end;
  self->last_step = step;
  self->steps++;
}

static bool can_go_on(transient* self) {
  return cd_agree_on_levels(&self->conduction.levels) && !self->has_stalled;
}

// Takes equal steps up to each point of the curves.
static void advance(transient* self, const cd_transient_spec* spec) {
  cd_conduction* conduction = &self->conduction;
  cd_job* job = conduction->levels.job;
  const cd_progress whole = job->progress;
  const double first = self->now, pace = (whole.end - whole.start) / (spec->time - first);
  while (self->now < spec->time && can_go_on(self)) {
    const double start = self->now;
    const double end = fmin(spec->time, fmin(cd_next_point(spec->on_sources, start),
                                             cd_next_point(spec->on_values, start)));
    const int64_t count = (int64_t)ceil((end - start) / longest_step(spec, start));
    const double step = (end - start) / (double)count;
    set_storage_rate(self, storage_rate(&self->materials, job->problem, step));
    for (int64_t done = 1; done <= count && can_go_on(self); done++) {
      const double progress = whole.start + pace * (self->now - first);
      cd_start_phase(job, progress, progress);
      conduction->levels.status = cd_report_progress(job);
      take_step(self, spec, step, done == count ? end : start + (double)done * step);
    }
  }
}

// ---- Runs ---------------------------------------------------------------------------------------

// Capacities bound the slowest modes, so float serves further than it does in a steady state.
static cdiff_type choose_real_type(const cd_materials* materials, const cd_problem* problem,
                                   const cd_transient_spec* spec) {
  const double greatest_contrast = 1e5, least_tolerance = 1e-4, least_rate = 1e-7,
               greatest_rate = 1e12;
  const double rate = spec->time > 0 ? storage_rate(materials, problem, longest_step(spec, 0)) : 1;
  return cd_contrast_of(materials, problem, true) > greatest_contrast ||
                 materials->has_wide_labels || spec->tolerance < least_tolerance ||
                 rate < least_rate || rate > greatest_rate
             ? CDIFF_FLOAT64
             : problem->real_type;
}

static cdiff_status start(transient* self, cd_job* job, const cd_transient_spec* spec,
                          int component, cdiff_type real_type) {
  cd_conduction* conduction = &self->conduction;
  close_levels(self);
  CD_TRY(cd_open_conduction(conduction, job, &self->materials, component,
                            cd_image_box(job->problem), real_type));
  if (spec->on_values.count > 0)
    cd_drop_bounds(&conduction->values.conversion);
  if (spec->time == 0) // which takes no step, and still needs its unknowns
    set_storage_rate(self, 1);
  return conduction->levels.status;
}

static cdiff_status finish(transient* self, const cd_transient_spec* spec, int component) {
  cd_conduction* conduction = &self->conduction;
  cd_levels* levels = &conduction->levels;
  advance(self, spec);
  if (!can_go_on(self))
    return levels->status;
  set_loads(self, spec, spec->time, true);
  cd_exchange(levels, CD_SOLUTION);
  if (conduction->found.unknown == 0)
    cd_count_samples(conduction);
  if (component == 0)
    cd_report_balance(conduction);
  cd_store_solution(conduction);
  cd_clear_scratch(levels);
  cdiff_report* report = levels->job->report;
  if (cd_agree_on_levels(levels) && spec->time == 0) // the input's own bits
    levels->status = cd_copy_components(levels->job, component, 1);
  report->steps = self->steps;
  report->solved = conduction->found.unknown;
  cd_agree_on_levels(levels);
  return levels->status;
}

// Whether all ranks can go on from the state that they kept.
static bool can_resume(const transient* self, const cd_job* job, const cd_transient_spec* spec) {
  const bool can = self && self->now <= spec->time &&
                   choose_real_type(&self->materials, job->problem, spec) <=
                       self->conduction.levels.layout.real_type;
  return cd_allreduce_max(&job->problem->comm, !can) == 0;
}

// What stalls in float is tried again in double.
static cdiff_status run_from_start(transient* self, cd_job* job, const cd_transient_spec* spec) {
  const int components = job->problem->components;
  CD_TRY(cd_open_input(job, CD_UPLOAD_AS_NEEDED));
  CD_TRY(cd_find_materials(&self->materials, spec->heat, true, job));
  CD_TRY(cd_check_contrast(&self->materials, job));
  cdiff_type type =
      self->has_stalled ? CDIFF_FLOAT64 : choose_real_type(&self->materials, job->problem, spec);
  for (int component = 0; component < components; component += !self->has_stalled) {
    cd_start_phase(job, component / (double)components, (component + 1.0) / components);
    CD_TRY(start(self, job, spec, component, type));
    CD_TRY(finish(self, spec, component));
    if (self->has_stalled && type == CDIFF_FLOAT64)
      return cd_fail(
          job->message, CDIFF_INVALID,
          "The solver stalled at the time %g, since the fastest and the slowest changes "
          "are too far apart. Shorten the time, make the least diffusivities 0, or raise "
          "Tolerance.",
          self->now);
    type = self->has_stalled ? CDIFF_FLOAT64 : type;
  }
  return CDIFF_OK;
}

cdiff_status cd_solve_transient(cd_job* job, const cd_transient_spec* spec) {
  const uint64_t key = job->problem->components == 1 ? spec->key : 0;
  job->copies_input = true; // to walls and held samples
  cd_set_method(job->report, "Multigrid");
  job->report->diffusion_time = spec->time;
  transient* self = cd_take_kept_state(job, key);
  const bool resumes = can_resume(self, job, spec);
  self = self ? self : calloc(1, sizeof *self);
  cdiff_status status = cd_agree_on_allocation(job, self, "the solver");
  if (!self)
    return status;
  if (status == CDIFF_OK && resumes)
    status = cd_resume_levels(&self->conduction.levels, job);
  if (status == CDIFF_OK && resumes)
    status = finish(self, spec, 0);
  job->report->input_reused = resumes && !self->has_stalled;
  const cd_no_data* no_data = &self->conduction.values.conversion.no_data;
  if (job->report->input_reused && no_data->count > job->problem->input.no_data.count)
    cd_report_fill_values(no_data, job->report);
  if (status == CDIFF_OK && !job->report->input_reused)
    status = run_from_start(self, job, spec);
  if (status == CDIFF_OK && key != 0)
    cd_keep_state(job, key, self, release);
  else
    release(self);
  return status;
}
