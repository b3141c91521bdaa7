#include "runtime/levels.h"

#include "runtime/budget.h"

// Samples before an array's first, so that its rows are aligned after their margin.
enum { LEAD = CD_ROW_ALIGNMENT - 1 };

static int64_t real_bytes(const cd_levels* self) {
  return cd_type_bytes(self->layout.real_type);
}

static int count_subdomains(const cd_levels* self) {
  return self->job->problem->own_subdomains.count;
}

static const cd_level_data* data_of(const cd_levels* self, int subdomain) {
  return &self->data[subdomain - self->job->problem->own_subdomains.first];
}

// ---- Launches -----------------------------------------------------------------------------------

static void launch_with(cd_levels* self, const cd_level_data* data, cd_level_launch* launch,
                        cd_reduction* reduction) {
  const double cost = 10; // in linear steps
  cd_level_args* on = &launch->on;
  if (self->status != CDIFF_OK || cd_box_samples(&on->box) == 0)
    return;
  if (data)
    on->own = *data;
  on->domain = self->layout.domain;
  on->medium = self->medium;
  on->pairs = self->pairs;
  on->label_count = self->layout.label_count;
  for (int axis = 0; axis < 3; axis++)
    launch->numbers.weight[axis] = cd_face_weight(&self->job->problem->metric, axis);
  cd_backend* backend = self->job->backend;
  self->status = backend->operations->launch_on_level(backend, launch, reduction);
  if (self->status == CDIFF_OK)
    self->status =
        cd_throttle(self->job, cost * fmax(cd_box_volume(&on->box), cd_box_volume(&on->samples)));
}

void cd_launch_on_box(cd_levels* self, const cd_part* part, cd_level_launch launch,
                      cd_reduction* reduction) {
  launch_with(self, part ? data_of(self, part->subdomain) : NULL, &launch, reduction);
}

static cd_box within(cd_box box, cd_box limits) {
  return cd_box_samples(&limits) > 0 ? cd_box_intersect(box, limits) : box;
}

static void run_on_parts(cd_levels* self, cd_level_launch launch, cd_reduction* reduction) {
  const cd_problem* problem = self->job->problem;
  const cd_box limits = launch.on.box;
  for (int i = 0; i < problem->own_parts.count; i++) {
    launch.on.box = within(cd_own_part(problem, i)->box, limits);
    launch_with(self, data_of(self, cd_own_part(problem, i)->subdomain), &launch, reduction);
  }
}

void cd_launch_on_samples(cd_levels* self, cd_level_launch launch) {
  run_on_parts(self, launch, NULL);
}

void cd_launch_with_margins(cd_levels* self, cd_level_launch launch) {
  const cd_box limits = launch.on.box;
  for (int i = 0; i < count_subdomains(self); i++) {
    launch.on.box = within(self->data[i].box, limits);
    launch_with(self, &self->data[i], &launch, NULL);
  }
}

bool cd_agree_on_levels(cd_levels* self) {
  self->status = cd_agree_on(self->job, self->status);
  return self->status == CDIFF_OK;
}

cd_reduction cd_reduce_over_ranks(cd_levels* self, cd_reduction own) {
  if (!cd_agree_on_levels(self))
    return cd_empty_reduction();
  cd_allreduce(&self->job->problem->comm, own.sums, 2, CDIFF_SUM);
  cd_allreduce(&self->job->problem->comm, own.most, 2, CDIFF_MAX);
  return own;
}

cd_reduction cd_reduce_on_samples(cd_levels* self, cd_level_launch launch) {
  cd_reduction reduction = cd_empty_reduction();
  run_on_parts(self, launch, &reduction);
  return cd_reduce_over_ranks(self, reduction);
}

// ---- Memory -------------------------------------------------------------------------------------

static cd_level_data lay_out(const cd_problem* problem, cd_box box) {
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] -= problem->metric.weight[axis] > 0;
    box.high[axis] += problem->metric.weight[axis] > 0;
  }
  const int64_t pitch = cd_round_up(cd_box_size(&box, 0), CD_ROW_ALIGNMENT);
  cd_level_data data = {
      .origin = LEAD, .stride = {1, pitch, pitch * cd_box_size(&box, 1)}, .box = box};
  for (int axis = 0; axis < 3; axis++) {
    data.origin -= box.low[axis] * data.stride[axis];
    data.step[axis] = problem->metric.weight[axis] > 0 ? data.stride[axis] : 0;
  }
  return data;
}

// Gives out the next bytes of a memory, which is NULL while they are only counted.
static void* take(char* memory, double* taken, double bytes) {
  void* const start = memory ? memory + (int64_t)*taken : NULL;
  *taken += bytes;
  return start;
}

static double samples_in(const cd_level_data* data) {
  return (double)data->stride[2] * (double)cd_box_size(&data->box, 2) + CD_FIELD_GAP;
}

// Returns the bytes that the arrays take.
static double place_arrays(cd_levels* self, char* memory) {
  const int labels = self->layout.label_count;
  cd_level_data* const end = self->data + count_subdomains(self);
  double bytes = 0;
  self->scratch = memory;
  for (cd_level_field field = 0; field < CD_LEVEL_FIELDS; field++) {
    self->scratch_bytes = field == CD_SOLUTION ? cd_cap_size(bytes) : self->scratch_bytes;
    for (cd_level_data* data = self->data; self->layout.has[field] && data < end; data++)
      data->fields[field] = take(memory, &bytes, samples_in(data) * (double)real_bytes(self));
  }
  for (cd_level_data* data = self->data; data < end; data++)
    data->parents = take(memory, &bytes, samples_in(data) * sizeof(cd_node_id));
  for (cd_level_data* data = self->data; self->layout.has_labels && data < end; data++)
    data->labels = take(memory, &bytes, samples_in(data));
  self->pairs = take(memory, &bytes, (double)(real_bytes(self) * labels * labels));
  return bytes;
}

// The coarse levels depend on the medium, so what the whole solve needs is an estimate: their usual
// size, or more if those that have been made show that.
static cdiff_status refuse(const cd_levels* self, int64_t needed) {
  double usual = 0;
  for (int i = 0; i < count_subdomains(self); i++)
    usual += (2 + (double)real_bytes(self)) * samples_in(&self->data[i]);
  const double of_made = 3 * (double)(needed - self->field_bytes);
  return cd_refuse_memory(self->job, cd_cap_size((double)self->field_bytes + fmax(usual, of_made)),
                          false);
}

static cdiff_status allocate(cd_levels* self) {
  const cd_footprint footprint = {.working = cd_cap_size(place_arrays(self, NULL))};
  self->field_bytes = footprint.working;
  if (!cd_fits(self->job, footprint))
    return refuse(self, footprint.working);
  char* memory = NULL;
  CD_TRY(cd_reserve(self->job, footprint, &memory));
  place_arrays(self, memory);
  self->taken.bytes = footprint.working;
  return CDIFF_OK;
}

char* cd_allocate_on_levels(cd_levels* self, int64_t bytes) {
  char* memory = NULL;
  const cd_footprint all = {.working = self->taken.bytes + bytes};
  if (self->status == CDIFF_OK)
    self->status = cd_fits(self->job, all)
                       ? cd_reserve_more(self->job, all, self->taken.blocks++, bytes, &memory)
                       : refuse(self, all.working);
  self->taken.bytes = all.working;
  return memory;
}

bool cd_require_memory(cd_levels* self, bool was_allocated) {
  if (!was_allocated && self->status == CDIFF_OK)
    self->status = cd_fail_host_memory(self->job->message, "the solver");
  return self->status == CDIFF_OK;
}

cdiff_status cd_resume_levels(cd_levels* self, cd_job* job) {
  self->job = job;
  job->report->passes = 1;
  job->report->working_bytes = cd_max((int64_t)job->report->working_bytes, self->taken.bytes);
  return cd_load_kernels(job, &(cd_kernel_set){self->layout.real_type, .uses_box_kernels = true});
}

void cd_clear_scratch(cd_levels* self) {
  for (cd_level_field field = 0; field < CD_SOLUTION; field++)
    cd_launch_with_margins(self, (cd_level_launch){.on = {CD_ZERO, .to = field}});
}

cdiff_status cd_open_levels(cd_levels* self, cd_job* job, const cd_level_layout* layout) {
  static const cd_padding one_sample = {.halo = {1, 1, 1}, .is_resident = true};
  const cd_problem* problem = job->problem;
  *self = (cd_levels){job, .layout = *layout, .medium.is_plain = true};
  for (int axis = 0; axis < 3; axis++)
    if (problem->size[axis] > CD_LONGEST_LEVEL)
      return cd_fail(job->message, CDIFF_INVALID,
                     "The pieces span more than %d samples along an axis. Run them one by one.",
                     CD_LONGEST_LEVEL);
  CD_TRY(cd_resume_levels(self, job));
  self->data = calloc(count_subdomains(self) + (size_t)1, sizeof *self->data);
  for (int i = 0; self->data && i < count_subdomains(self); i++)
    self->data[i] = lay_out(problem, cd_own_subdomain(problem, i)->box);
  CD_TRY(cd_agree_on_allocation(
      job, self->data && cd_create_halo(&self->halo, problem, &one_sample, layout->real_type, 0),
      "the solver"));
  CD_TRY(cd_agree_on(job, allocate(self)));
  for (cd_level_field field = 0; field < CD_LEVEL_FIELDS; field++)
    if (layout->has[field])
      cd_launch_with_margins(self, (cd_level_launch){.on = {CD_ZERO, .to = field}});
  return CDIFF_OK;
}

void cd_close_levels(cd_levels* self) {
  cd_release_halo(&self->halo);
  free(self->data);
}

// ---- Copies -------------------------------------------------------------------------------------

static cd_field field_of(const cd_levels* self, const cd_level_data* data, cd_level_field field) {
  char* const first = (char*)data->fields[field] + LEAD * real_bytes(self);
  return (cd_field){{first, self->layout.real_type, {1, data->stride[1], data->stride[2]}},
                    data->box};
}

static void copy_views(cd_levels* self, cd_direction direction, cd_field field, cd_views views) {
  if (self->status == CDIFF_OK)
    self->status = cd_copy_views(self->job, direction, &field, field.box, views);
}

static void copy_view(cd_levels* self, cd_direction direction, cd_field field, cd_view view) {
  copy_views(self, direction, field, (cd_views){&view, .count = 1});
}

void cd_copy_bytes(cd_levels* self, cd_direction direction, void* host, void* device,
                   int64_t bytes) {
  if (self->status == CDIFF_OK)
    self->status = cd_transfer_bytes(self->job, direction, host, device, bytes);
}

void cd_send_halos(cd_levels* self, cd_level_field field) {
  const cd_halo* halo = &self->halo;
  for (int i = 0; i < halo->copies.count; i++) {
    const cd_halo_copy* copy = &halo->copies.items[i];
    const cd_field from = field_of(self, data_of(self, copy->sender), field);
    cd_level_launch launch = {
        .on = {CD_COPY, .to = field, .box = copy->box,
               .array = cd_array_at(from.array, from.box.low, copy->from, 0)}};
    launch_with(self, data_of(self, copy->receiver), &launch, NULL);
  }
  for (int i = 0; i < halo->subdomain_count; i++)
    copy_views(self, CD_DOWNLOAD, field_of(self, &self->data[i], field), halo->subdomains[i].sent);
  cd_swap_halos(halo, &self->job->problem->comm);
}

void cd_receive_halos(cd_levels* self, cd_level_field field) {
  for (int i = 0; i < self->halo.subdomain_count; i++)
    copy_views(self, CD_UPLOAD, field_of(self, &self->data[i], field),
               self->halo.subdomains[i].received);
}

void cd_import_field(cd_levels* self, cd_level_field field, const cd_field_source* source) {
  const cd_problem* problem = self->job->problem;
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_part* part = cd_own_part(problem, i);
    copy_view(self, CD_UPLOAD, field_of(self, data_of(self, part->subdomain), field),
              cd_view_of_part(problem, part, source));
  }
  cd_exchange(self, field);
}

void cd_export_field(cd_levels* self, cd_level_field field, const cd_field_source* result) {
  const cd_problem* problem = self->job->problem;
  cd_exchange(self, field);
  for (int number = 0; number < count_subdomains(self); number++) {
    const cd_subdomain* subdomain = cd_own_subdomain(problem, number);
    for (const cd_piece* piece = &problem->pieces[subdomain->first_piece];
         piece < &problem->pieces[subdomain->last_piece]; piece++) {
      cd_extrema range = cd_empty_extrema();
      copy_view(
          self, CD_DOWNLOAD, field_of(self, &self->data[number], field),
          (cd_view){result->content, piece->box, piece, &result->conversion, .range = &range});
      if (result->content == CD_RESULT)
        cd_forget_range(piece->image, result->conversion.component);
    }
  }
}

static cd_box tripled(cd_box box) {
  box.low[0] *= 3, box.high[0] *= 3;
  return box;
}

// A dense flux on the host leaves as one field with rows three times as long. Writing it a
// component at a time would take the host three times as long.
static void export_flux_of_box(cd_levels* self, const cd_level_data* data, const cd_piece* piece,
                               cd_level_launch launch, cd_field_source result) {
  const cd_box box = launch.on.box;
  const cd_array* flux = &piece->arrays[CD_FLUX];
  const bool is_dense = !self->job->problem->on_device && cd_is_dense(flux, &piece->box, 3);
  cd_array* vectors = &launch.on.array;
  *vectors = cd_dense_array(self->scratch, self->layout.real_type, &box, is_dense ? 3 : 1);
  vectors->stride[CD_COMPONENT_AXIS] = is_dense ? 1 : cd_box_samples(&box);
  launch_with(self, data, &launch, NULL);

  cd_piece rows = *piece;
  rows.box = tripled(piece->box);
  rows.arrays[CD_FLUX] = cd_dense_array(flux->data, flux->type, &rows.box, 1);
  cd_extrema range = cd_empty_extrema();
  const cd_view view = {CD_FLUX_RESULT, is_dense ? tripled(box) : box, is_dense ? &rows : piece,
                        &result.conversion, .range = &range};
  result.conversion.component *= 3;
  for (int world = 0; world < (is_dense ? 1 : 3); world++, result.conversion.component++) {
    char* const start = cd_array_at(*vectors, box.low, box.low, world).data;
    copy_view(self, CD_DOWNLOAD,
              (cd_field){cd_dense_array(start, vectors->type, &view.box, 1), view.box}, view);
  }
}

void cd_export_flux(cd_levels* self, cd_level_launch launch, const cd_field_source* result) {
  const cd_problem* problem = self->job->problem;
  for (int number = 0; number < count_subdomains(self); number++) {
    const cd_subdomain* subdomain = cd_own_subdomain(problem, number);
    for (const cd_piece* piece = &problem->pieces[subdomain->first_piece];
         piece < &problem->pieces[subdomain->last_piece]; piece++) {
      const cd_chunks cut =
          cd_cut_by_samples(piece->box, self->scratch_bytes / (3 * real_bytes(self)));
      for (int64_t i = 0; piece->arrays[CD_FLUX].data && i < cut.count; i++) {
        launch.on.box = cd_chunk_of(&cut, i);
        export_flux_of_box(self, &self->data[number], piece, launch, *result);
      }
    }
  }
}
