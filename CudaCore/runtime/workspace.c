#include "runtime/workspace.h"

#include "platform/memory.h"

#include <stdlib.h>

// Working memory is [table] [resistances] [values] [sides] [spare]. Resident subdomains lie side by
// side in each of the fields; streamed ones take turns.
static void lay_out_subdomains(cd_workspace* self, const cd_problem* problem,
                               const cd_wavefront_spec* spec, const cd_plan* plan) {
  const int64_t real_bytes = cd_type_bytes(spec->real_type);
  const int64_t field_bytes = plan->field_samples * real_bytes;
  char* start = self->table + plan->table_bytes;
  for (int i = 0; i < problem->own_subdomains.count; i++) {
    const cd_box box = cd_own_subdomain(problem, i)->box;
    cd_fields* fields = &self->subdomains[i].fields;
    *fields = (cd_fields){.box = cd_field_box(problem, plan, box),
                          .grid = cd_field_grid(problem, plan, box),
                          .of[CD_RESISTANCES] = problem->varying ? start : NULL};
    char* next = start + problem->varying * field_bytes;
    for (int field = CD_VALUES; field <= spec->sides; field++, next += field_bytes)
      fields->of[field] = next;
    fields->spare = next;
    const int64_t samples = fields->grid.plane * fields->grid.size[2];
    self->samples += (double)samples;
    start += plan->streamed ? 0 : samples * real_bytes;
  }
}

static cdiff_status upload_table(const cd_workspace* self, const cd_job* job,
                                 const cd_wavefront_spec* spec, cd_backend* backend) {
  // An image of doubles, which the back end converts as it does any other.
  const cd_box box = {.high = {spec->table_size, 1, 1}};
  const cd_piece piece = {
      .box = box, .arrays[CD_INPUT] = cd_dense_array((void*)spec->table, CDIFF_FLOAT64, &box, 1)};
  const cd_conversion as_it_is = {.scale = 1};
  const cd_view view = {CD_INPUT_VALUES, box, &piece, .conversion = &as_it_is};
  const cd_array table = cd_dense_array(self->table, spec->real_type, &box, 1);
  const cd_chunks cut = cd_cut_by_samples(box, cd_move_samples(false, spec->real_type));
  for (int64_t i = 0; i < cut.count; i++) {
    const cd_box chunk = cd_chunk_of(&cut, i);
    const cd_box_copy move = {&view, chunk, cd_array_at(table, box.low, chunk.low, 0)};
    CD_TRY(
        backend->operations->move(backend, &(cd_copy_batch){.uploads = &move, .upload_count = 1}));
  }
  return cd_report_progress(job, 0);
}

// Results trail the loads, so values can rest in an output of their type.
static bool rests_in_output(const cd_problem* problem, int part, cdiff_type real_type) {
  return problem->pieces[cd_own_part(problem, part)->piece].arrays[CD_OUTPUT].type == real_type;
}

// Returns the bytes that it needs, and places the views if `resting` has them.
static int64_t place_resting(cd_workspace* self, const cd_problem* problem,
                             const cd_wavefront_spec* spec) {
  int64_t bytes = 0;
  for (int field = CD_VALUES; field <= spec->sides; field++)
    for (int i = 0; i < problem->own_parts.count; i++) {
      const cd_box box = cd_own_part(problem, i)->box;
      const bool in_output = field == CD_VALUES && rests_in_output(problem, i, spec->real_type);
      char* const start = self->resting ? self->resting + bytes : NULL;
      self->homes[field][i] = cd_plain_view(box, cd_dense_array(start, spec->real_type, &box, 1));
      bytes += in_output ? 0 : cd_box_samples(&box) * cd_type_bytes(spec->real_type);
    }
  return bytes;
}

static bool create_views(cd_workspace* self, const cd_problem* problem,
                         const cd_wavefront_spec* spec, const cd_plan* plan) {
  const size_t parts = problem->own_parts.count, pieces = problem->own_pieces.count;
  self->inputs = calloc((1 + CD_FIELDS) * parts + pieces + 1, sizeof(cd_view));
  self->ranges = calloc(pieces + 1, sizeof *self->ranges);
  if (!self->inputs || !self->ranges)
    return false;
  for (int field = 0; field < CD_FIELDS; field++)
    self->homes[field] = self->inputs + (1 + field) * parts;
  self->results = self->inputs + (1 + CD_FIELDS) * parts;
  for (size_t i = 0; i < parts; i++) {
    const cd_part* part = cd_own_part(problem, (int)i);
    self->inputs[i] = cd_view_of_part(problem, part, CD_INPUT_VALUES, &self->conversion);
    self->homes[CD_RESISTANCES][i] =
        cd_view_of_part(problem, part, CD_INPUT_RESISTANCES, &self->conversion);
  }
  for (size_t i = 0; i < pieces; i++) {
    const cd_piece* piece = cd_own_piece(problem, (int)i);
    self->results[i] =
        (cd_view){CD_RESULT, piece->box, piece, &self->conversion, .range = &self->ranges[i]};
  }
  if (!plan->streamed || plan->units_per_round >= spec->units)
    return true;
  self->resting = cd_host_allocate(place_resting(self, problem, spec));
  place_resting(self, problem, spec);
  return self->resting;
}

cdiff_status cd_create_workspace(cd_workspace* self, const cd_job* job,
                                 const cd_wavefront_spec* spec, const cd_plan* plan,
                                 cd_backend* backend) {
  const cd_problem* problem = job->problem;
  *self = (cd_workspace){.subdomains =
                             calloc(problem->own_subdomains.count + 1, sizeof *self->subdomains)};
  if (!self->subdomains || !create_views(self, problem, spec, plan))
    return cd_fail_host_memory(job->message, "the image between passes");
  for (int field = 0; field < CD_FIELDS; field++) {
    // In a gap a value is a wall, and the other fields need only be numbers.
    const bool is_used = field == CD_RESISTANCES ? problem->varying : field <= spec->sides;
    if (is_used && !cd_create_halo(&self->halos[field], problem, plan, spec->real_type,
                                   field == CD_VALUES ? NAN : 1))
      return cd_fail_host_memory(job->message, "the halos");
  }
  if (problem->own_subdomains.count == 0)
    return CDIFF_OK;
  const int64_t resistance_bytes =
      problem->varying * plan->field_samples * cd_type_bytes(spec->real_type);
  void* memory = NULL;
  CD_TRY(backend->operations->reserve(backend, plan->bytes, plan->table_bytes + resistance_bytes,
                                      &memory));
  self->table = memory;
  lay_out_subdomains(self, problem, spec, plan);
  return upload_table(self, job, spec, backend);
}

void cd_release_workspace(cd_workspace* self) {
  for (int field = 0; field < CD_FIELDS; field++)
    cd_release_halo(&self->halos[field]);
  cd_host_free(self->resting);
  free(self->inputs);
  free(self->ranges);
  free(self->subdomains);
}

void cd_start_component(cd_workspace* self, const cd_problem* problem,
                        const cd_conversion* conversion) {
  self->conversion = *conversion;
  for (int i = 0; i < problem->own_subdomains.count; i++)
    self->subdomains[i].loaded = false;
  for (int i = 0; i < problem->own_pieces.count; i++)
    self->ranges[i] = cd_empty_extrema();
  for (int i = 0; self->resting && i < problem->own_parts.count; i++) {
    cd_view* home = &self->homes[CD_VALUES][i];
    const cd_piece* piece = self->inputs[i].piece;
    if (rests_in_output(problem, i, home->plain.type))
      home->plain = cd_array_at(piece->arrays[CD_OUTPUT], piece->box.low, home->box.low,
                                conversion->component);
  }
}
