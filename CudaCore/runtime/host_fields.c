#include "runtime/host_fields.h"

#include "platform/memory.h"

#include <stdlib.h>

static cd_view* create_views(cd_host_fields* self, int fields, cd_range boxes) {
  return self->views = calloc((size_t)fields * boxes.count + 1, sizeof *self->views);
}

bool cd_view_inputs(cd_host_fields* self, const cd_problem* problem, const cd_field_source* sources,
                    int fields) {
  cd_view* view = create_views(self, fields, problem->own_parts);
  for (int field = 0; view && field < fields; field++)
    for (int i = 0; i < problem->own_parts.count; i++)
      *view++ = cd_view_of_part(problem, cd_own_part(problem, i), &sources[field]);
  return view;
}

bool cd_view_results(cd_host_fields* self, const cd_problem* problem,
                     const cd_field_source* sources, int fields) {
  cd_view* view = create_views(self, fields, problem->own_pieces);
  cd_extrema* range = self->ranges =
      calloc((size_t)fields * problem->own_pieces.count + 1, sizeof *range);
  for (int field = 0; view && range && field < fields; field++)
    for (int i = 0; i < problem->own_pieces.count; i++, range++) {
      const cd_piece* piece = cd_own_piece(problem, i);
      *range = cd_empty_extrema();
      *view++ = (cd_view){CD_RESULT, piece->box, piece, &sources[field].conversion, .range = range};
    }
  return view && range;
}

// Returns the bytes of its own memory that it needs, and places the views there once it has that.
static int64_t place_views(const cd_host_fields* self, const cd_problem* problem,
                           cdiff_type real_type, int fields, bool uses_output) {
  int64_t bytes = 0;
  cd_view* view = self->views;
  for (int field = 0; field < fields; field++)
    for (int i = 0; i < problem->own_parts.count; i++, view++) {
      const cd_part* part = cd_own_part(problem, i);
      const cd_piece* piece = &problem->pieces[part->piece];
      cd_array array = piece->arrays[CD_OUTPUT];
      if (uses_output && field == 0 && array.type == real_type) {
        array = cd_array_at(array, piece->box.low, part->box.low, 0);
      } else {
        array =
            cd_dense_array(self->memory ? self->memory + bytes : NULL, real_type, &part->box, 1);
        array.stride[CD_COMPONENT_AXIS] = 0; // all components take turns in it
        bytes += cd_box_samples(&part->box) * cd_type_bytes(real_type);
      }
      *view = cd_plain_view(part->box, array);
    }
  return bytes;
}

bool cd_allocate_host_fields(cd_host_fields* self, const cd_problem* problem, cdiff_type real_type,
                             int fields, bool uses_output) {
  if (!create_views(self, fields, problem->own_parts))
    return false;
  self->memory = cd_host_allocate(place_views(self, problem, real_type, fields, uses_output) + 1);
  place_views(self, problem, real_type, fields, uses_output);
  return self->memory;
}

void cd_shift_in_output(const cd_host_fields* self, const cd_problem* problem) {
  for (cd_view* view = self->views; view && view < self->views + problem->own_parts.count; view++)
    view->plain = cd_array_at(view->plain, view->box.low, view->box.low, 1);
}

void cd_release_host_fields(cd_host_fields* self) {
  free(self->views);
  free(self->ranges);
  cd_host_free(self->memory);
}

cd_views cd_views_of(const cd_host_fields* self, const cd_problem* problem, int field,
                     int subdomain) {
  const cd_subdomain* own = cd_own_subdomain(problem, subdomain);
  const cd_range all = self->ranges ? problem->own_pieces : problem->own_parts;
  const int first = self->ranges ? own->first_piece : own->first_part;
  const int last = self->ranges ? own->last_piece : own->last_part;
  return (cd_views){self->views + (size_t)field * all.count + (first - all.first),
                    .count = last - first};
}

void cd_tell_ranges(const cd_host_fields* results, const cd_problem* problem, int field) {
  for (int i = 0; i < problem->own_pieces.count; i++) {
    const cd_view* view = &results->views[(size_t)field * problem->own_pieces.count + i];
    const cdiff_image* image = view->piece->image;
    const double ends[2] = {0 - view->range->most[CD_MINUS_LEAST], view->range->most[CD_GREATEST]};
    for (int end = 0; image->range && end < 2; end++)
      image->range[2 * (int64_t)view->conversion->component + end] =
          view->conversion->walls
              ? NAN
              : cd_copier_for(CDIFF_FLOAT64)->stored(image->output_type, ends[end]);
    *view->range = cd_empty_extrema();
  }
}
