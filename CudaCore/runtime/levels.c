#include "runtime/levels.h"

#include "runtime/transfer.h"

#include <inttypes.h>

// ---- Chores -------------------------------------------------------------------------------------

static void run_chore(cd_levels* self, int level, int subdomain, cd_level_launch params,
                      cd_reduction* reduction) {
  const double cost = 6; // in linear steps
  const cd_level* own = &self->hierarchy.levels[level];
  const cd_level* finer = level > 0 ? own - 1 : own;
  const cd_level* coarser = level + 1 < self->hierarchy.count ? own + 1 : own;
  cd_level_args* on = &params.on;
  if (self->status != CDIFF_OK || cd_box_samples(&on->box) == 0)
    return;
  on->own = own->data[subdomain];
  on->finer = finer->data[subdomain];
  on->coarser = coarser->data[subdomain];
  for (int axis = 0; axis < 3; axis++) {
    on->size[axis] = (int)finer->problem.size[axis];
    on->from_finer[axis] = own->from_finer[axis];
    on->to_coarser[axis] = coarser->from_finer[axis];
  }
  cd_backend* backend = self->pacer.backend;
  self->status = backend->operations->launch_on_level(backend, &params, reduction);
  if (self->status == CDIFF_OK)
    self->status = cd_pace(&self->pacer, cost * cd_box_volume(&on->box));
}

static void run_on_parts(cd_levels* self, int level, cd_level_launch params,
                         cd_reduction* reduction) {
  const cd_problem* problem = &self->hierarchy.levels[level].problem;
  const cd_box within = cd_box_samples(&params.on.box) > 0 ? params.on.box : cd_image_box(problem);
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_part* part = cd_own_part(problem, i);
    params.on.box = cd_box_intersect(part->box, within);
    run_chore(self, level, part->subdomain - problem->own_subdomains.first, params, reduction);
  }
}

void cd_launch_on_level(cd_levels* self, int level, cd_level_launch params) {
  run_on_parts(self, level, params, NULL);
}

void cd_launch_on_subdomain(cd_levels* self, int subdomain, cd_level_launch params) {
  run_chore(self, 0, subdomain, params, NULL);
}

bool cd_agree_on_levels(cd_levels* self) {
  self->status = cd_agree_on(self->job, self->status);
  return self->status == CDIFF_OK;
}

cd_reduction cd_reduce_on_finest(cd_levels* self, cd_level_launch params) {
  cd_reduction reduction = cd_empty_reduction();
  run_on_parts(self, 0, params, &reduction);
  if (!cd_agree_on_levels(self))
    return cd_empty_reduction();
  cd_allreduce(&self->job->problem->comm, reduction.sums, 2, CDIFF_SUM);
  cd_allreduce(&self->job->problem->comm, reduction.most, 2, CDIFF_MAX);
  return reduction;
}

// ---- Opening ------------------------------------------------------------------------------------

static cd_level_field fields_of(int level) {
  return level == 0 ? CD_FINE_FIELDS : CD_COARSE_FIELDS;
}

// Returns the bytes that it takes, and with no memory does nothing else.
static double share_out(const cd_levels* self, char* memory) {
  double bytes = 0;
  for (int level = 0; level < self->hierarchy.count; level++)
    for (int i = 0; i < self->job->problem->own_subdomains.count; i++) {
      cd_level_data* data = &self->hierarchy.levels[level].data[i];
      data->fields = memory ? memory + (int64_t)bytes : NULL;
      bytes +=
          (double)data->field_samples * fields_of(level) * (double)cd_type_bytes(self->real_type);
    }
  return bytes;
}

static cdiff_status take_memory(cd_levels* self, const cd_engine* engine) {
  const cd_job* job = self->job;
  const cd_traits* traits = &engine->traits;
  const int64_t bytes = cd_cap_size(share_out(self, NULL));
  const int64_t budget = cd_budget(job->settings, traits);
  const bool by_limit = cd_is_limited(job->settings, traits);
  if (bytes > budget)
    return cd_fail(job->message,
                   by_limit || traits->is_host || job->problem->on_device ? CDIFF_OUT_OF_MEMORY
                                                                          : CDIFF_DEVICE_FAILED,
                   "The solver needs %" PRId64
                   " MiB at once, and %s %.0f MiB. %s, or spread the image over more MPI ranks.",
                   cd_divide_up(bytes, CD_MIB),
                   by_limit          ? "the Memory Limit is"
                   : traits->is_host ? "the host can spare"
                                     : "the GPU can spare",
                   (double)budget / (double)CD_MIB, by_limit ? "Raise that" : "Free some");
  job->report->working_bytes = cd_max((int64_t)job->report->working_bytes, bytes);
  job->report->passes = 1;
  void* memory = NULL;
  if (bytes > 0)
    CD_TRY(engine->backend->operations->reserve(engine->backend, bytes, 0, &memory));
  share_out(self, memory);
  return CDIFF_OK;
}

static void clear_fields(cd_levels* self) {
  for (int level = 0; level < self->hierarchy.count; level++)
    for (int i = 0; i < self->job->problem->own_subdomains.count; i++) {
      cd_level_launch clear = {.on = {CD_ZERO, .box = self->hierarchy.levels[level].data[i].box}};
      for (clear.on.to = 0; clear.on.to < fields_of(level); clear.on.to++)
        run_chore(self, level, i, clear, NULL);
    }
}

cdiff_status cd_open_levels(cd_levels* self, cd_engine* engine, cdiff_type real_type) {
  const cd_job* job = engine->job;
  const cd_problem* problem = job->problem;
  *self = (cd_levels){job, .real_type = real_type};
  for (int axis = 0; axis < 3; axis++)
    if (problem->size[axis] > CD_LONGEST_LEVEL)
      return cd_fail(job->message, CDIFF_INVALID,
                     "The pieces span more than %d samples along an axis. Run them one by one.",
                     CD_LONGEST_LEVEL);
  CD_TRY(
      cd_load_kernels(engine, &(cd_kernel_set){.real_type = real_type, .uses_box_kernels = true}));
  self->pacer = (cd_pacer){job, engine->backend, engine->traits.batch_work, .in_all = 1};
  const bool built = cd_build_hierarchy(&self->hierarchy, problem, real_type);
  CD_TRY(cd_agree_on_memory(&problem->comm, built, "the solver's levels", job->message));
  CD_TRY(cd_agree_on(job, take_memory(self, engine)));
  clear_fields(self);
  return CDIFF_OK;
}

void cd_close_levels(cd_levels* self) {
  cd_release_hierarchy(&self->hierarchy);
}

// ---- Moves --------------------------------------------------------------------------------------

static char* start_of(const cd_levels* self, const cd_level_data* data, cd_level_field field) {
  return (char*)data->fields + field * data->field_samples * cd_type_bytes(self->real_type);
}

static cdiff_status ship(const cd_levels* self, bool stores, cd_array field, cd_box box,
                         const cd_view* views, int count) {
  cd_shipper shipper;
  CD_TRY(cd_start_shipping(&shipper, &self->pacer, stores, box));
  CD_TRY(cd_ship(&shipper, field, box.low, views, count));
  CD_TRY(cd_flush(&shipper));
  return stores ? self->pacer.backend->operations->finish(self->pacer.backend) : CDIFF_OK;
}

static void move_views(cd_levels* self, const cd_level_data* data, cd_level_field field,
                       bool stores, const cd_view* views, int count) {
  if (self->status != CDIFF_OK || count == 0)
    return;
  char* const first = start_of(self, data, field) + CD_LEVEL_LEAD * cd_type_bytes(self->real_type);
  const cd_array array = {first, self->real_type, {1, data->stride[1], data->stride[2]}};
  self->status = ship(self, stores, array, data->box, views, count);
}

void cd_move_bytes(cd_levels* self, int subdomain, cd_level_field field, bool stores, void* host,
                   int64_t first, int64_t count) {
  const cd_box all = {.high = {count, 1, 1}};
  const cd_view view =
      cd_plain_view(all, cd_dense_array((char*)host + first, CDIFF_UINT8, &all, 1));
  char* const there = start_of(self, cd_finest_data(self, subdomain), field) + first;
  if (self->status == CDIFF_OK)
    self->status = ship(self, stores, cd_dense_array(there, CDIFF_UINT8, &all, 1), all, &view, 1);
}

void cd_exchange(cd_levels* self, int level, cd_level_field field) {
  const cd_level* own = &self->hierarchy.levels[level];
  const cd_subdomain_halo* subdomains = own->halo.subdomains;
  for (int i = 0; i < own->halo.subdomain_count; i++)
    move_views(self, &own->data[i], field, true, subdomains[i].lent.items,
               subdomains[i].lent.count);
  if (self->hierarchy.has_halos)
    cd_swap_halos(&own->halo, &own->problem.comm);
  for (int i = 0; i < own->halo.subdomain_count; i++)
    move_views(self, &own->data[i], field, false, subdomains[i].borrowed.items,
               subdomains[i].borrowed.count);
}

void cd_import_field(cd_levels* self, cd_level_field field, const cd_field_source* source) {
  const cd_problem* problem = self->job->problem;
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_part* part = cd_own_part(problem, i);
    const cd_view view = cd_view_of_part(problem, part, source->content, &source->conversion);
    move_views(self, cd_finest_data(self, part->subdomain - problem->own_subdomains.first), field,
               false, &view, 1);
  }
  cd_exchange(self, 0, field);
}

void cd_export_field(cd_levels* self, cd_level_field field, const cd_field_source* result) {
  const cd_problem* problem = self->job->problem;
  cd_exchange(self, 0, field);
  for (int number = 0; number < problem->own_subdomains.count; number++) {
    const cd_subdomain* subdomain = cd_own_subdomain(problem, number);
    for (const cd_piece* piece = &problem->pieces[subdomain->first_piece];
         piece < &problem->pieces[subdomain->last_piece]; piece++) {
      cd_extrema range = cd_empty_extrema();
      const cd_view view = {result->content, piece->box, piece, &result->conversion,
                            .range = &range};
      move_views(self, cd_finest_data(self, number), field, true, &view, 1);
      if (result->content == CD_RESULT)
        cd_forget_range(piece->image, result->conversion.component);
    }
  }
}
