#include "runtime/levels.h"

#include "runtime/budget.h"

// ---- Launches -----------------------------------------------------------------------------------

static void launch_on_box(cd_levels* self, int level, int subdomain, cd_level_launch launch,
                          cd_reduction* reduction) {
  const double cost = 6; // in linear steps
  const cd_level* own = &self->hierarchy.levels[level];
  const cd_level* finer = level > 0 ? own - 1 : own;
  const cd_level* coarser = level + 1 < self->hierarchy.count ? own + 1 : own;
  cd_level_args* on = &launch.on;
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
  cd_backend* backend = self->job->backend;
  self->status = backend->operations->launch_on_level(backend, &launch, reduction);
  if (self->status == CDIFF_OK)
    self->status = cd_throttle(self->job, cost * cd_box_volume(&on->box));
}

static void run_on_parts(cd_levels* self, int level, cd_level_launch launch,
                         cd_reduction* reduction) {
  const cd_problem* problem = &self->hierarchy.levels[level].problem;
  const cd_box within = cd_box_samples(&launch.on.box) > 0 ? launch.on.box : cd_image_box(problem);
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_part* part = cd_own_part(problem, i);
    launch.on.box = cd_box_intersect(part->box, within);
    launch_on_box(self, level, part->subdomain - problem->own_subdomains.first, launch, reduction);
  }
}

void cd_launch_on_level(cd_levels* self, int level, cd_level_launch launch) {
  run_on_parts(self, level, launch, NULL);
}

void cd_launch_on_subdomain(cd_levels* self, int subdomain, cd_level_launch launch) {
  launch_on_box(self, 0, subdomain, launch, NULL);
}

bool cd_agree_on_levels(cd_levels* self) {
  self->status = cd_agree_on(self->job, self->status);
  return self->status == CDIFF_OK;
}

cd_reduction cd_reduce_on_finest(cd_levels* self, cd_level_launch launch) {
  cd_reduction reduction = cd_empty_reduction();
  run_on_parts(self, 0, launch, &reduction);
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

// Places the fields in the memory, which may be NULL, and returns the bytes that they take.
static double place_fields(const cd_levels* self, char* memory) {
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

static cdiff_status allocate(const cd_levels* self) {
  const cd_footprint footprint = {.working = cd_cap_size(place_fields(self, NULL))};
  if (!cd_fits(self->job, footprint))
    return cd_refuse_memory(self->job, footprint.working, false);
  char* memory = NULL;
  CD_TRY(cd_reserve(self->job, footprint, &memory));
  place_fields(self, memory);
  self->job->report->passes = 1;
  return CDIFF_OK;
}

static void clear_fields(cd_levels* self) {
  for (int level = 0; level < self->hierarchy.count; level++)
    for (int i = 0; i < self->job->problem->own_subdomains.count; i++) {
      cd_level_launch clear = {.on = {CD_ZERO, .box = self->hierarchy.levels[level].data[i].box}};
      for (clear.on.to = 0; clear.on.to < fields_of(level); clear.on.to++)
        launch_on_box(self, level, i, clear, NULL);
    }
}

cdiff_status cd_open_levels(cd_levels* self, cd_job* job, cdiff_type real_type) {
  const cd_problem* problem = job->problem;
  *self = (cd_levels){job, .real_type = real_type};
  for (int axis = 0; axis < 3; axis++)
    if (problem->size[axis] > CD_LONGEST_LEVEL)
      return cd_fail(job->message, CDIFF_INVALID,
                     "The pieces span more than %d samples along an axis. Run them one by one.",
                     CD_LONGEST_LEVEL);
  CD_TRY(cd_load_kernels(job, &(cd_kernel_set){real_type, .uses_box_kernels = true}));
  CD_TRY(cd_agree_on_allocation(job, cd_build_hierarchy(&self->hierarchy, problem, real_type),
                                "the solver's levels"));
  CD_TRY(cd_agree_on(job, allocate(self)));
  clear_fields(self);
  return CDIFF_OK;
}

void cd_close_levels(cd_levels* self) {
  cd_release_hierarchy(&self->hierarchy);
}

// ---- Copies -------------------------------------------------------------------------------------

static char* start_of(const cd_levels* self, const cd_level_data* data, cd_level_field field) {
  return (char*)data->fields + field * data->field_samples * cd_type_bytes(self->real_type);
}

static void copy_views(cd_levels* self, cd_direction direction, const cd_level_data* data,
                       cd_level_field field, cd_views views) {
  if (self->status != CDIFF_OK)
    return;
  char* const first = start_of(self, data, field) + CD_LEVEL_LEAD * cd_type_bytes(self->real_type);
  const cd_field there = {{first, self->real_type, {1, data->stride[1], data->stride[2]}},
                          data->box};
  self->status = cd_copy_views(self->job, direction, &there, there.box, views);
}

void cd_copy_bytes(cd_levels* self, int subdomain, cd_level_field field, cd_direction direction,
                   void* host, int64_t first, int64_t count) {
  const cd_box all = {.high = {count, 1, 1}};
  char* const start = start_of(self, cd_finest_data(self, subdomain), field) + first;
  if (self->status == CDIFF_OK)
    self->status = cd_copy_one_view(
        self->job, direction, &(cd_field){cd_dense_array(start, CDIFF_UINT8, &all, 1), all},
        cd_plain_view(all, cd_dense_array((char*)host + first, CDIFF_UINT8, &all, 1)));
}

void cd_exchange(cd_levels* self, int level, cd_level_field field) {
  const cd_level* own = &self->hierarchy.levels[level];
  for (int i = 0; i < own->halo.subdomain_count; i++)
    copy_views(self, CD_DOWNLOAD, &own->data[i], field, own->halo.subdomains[i].sent);
  if (self->hierarchy.has_halos)
    cd_swap_halos(&own->halo, &own->problem.comm);
  for (int i = 0; i < own->halo.subdomain_count; i++)
    copy_views(self, CD_UPLOAD, &own->data[i], field, own->halo.subdomains[i].received);
}

void cd_import_field(cd_levels* self, cd_level_field field, const cd_field_source* source) {
  const cd_problem* problem = self->job->problem;
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_part* part = cd_own_part(problem, i);
    cd_view view = cd_view_of_part(problem, part, source);
    copy_views(self, CD_UPLOAD,
               cd_finest_data(self, part->subdomain - problem->own_subdomains.first), field,
               (cd_views){&view, .count = 1});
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
      cd_view view = {result->content, piece->box, piece, &result->conversion, .range = &range};
      copy_views(self, CD_DOWNLOAD, cd_finest_data(self, number), field,
                 (cd_views){&view, .count = 1});
      if (result->content == CD_RESULT)
        cd_forget_range(piece->image, result->conversion.component);
    }
  }
}
