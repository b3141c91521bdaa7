// cd_copier, compiled for each real type and instruction set.
#include "backends/staging/copy_batch.h"

#include "backends/staging/convert.h"
#include "platform/floating_point.h"
#include "platform/variants.h"

// A walk over a box, line by line.
typedef struct walk {
  const cd_view* view;
  const cd_array* field;
  cd_extrema extrema;
} walk;

// `line` is counted from the corner of the view's array, and `samples` is its start in the field.
typedef void visit_line(walk* self, const cd_line* line, char* samples);

static void walk_box(walk* self, const cd_box* box, visit_line* visit) {
  const int64_t short_row = 16; // would spend more on starting its loops than in them
  const int axis = cd_box_size(box, 0) > short_row ? 0 : cd_longest_axis(box);
  const int inner = axis == 0 ? 1 : 0, outer = axis == 2 ? 1 : 2;
  const cd_view* view = self->view;
  const int64_t* corner = view->content == CD_PLAIN ? view->box.low : view->piece->box.low;
  const unsigned state = cd_set_floating_point(CD_KEEP_DENORMALS);
  int64_t at[3];
  for (at[outer] = box->low[outer]; at[outer] < box->high[outer]; at[outer]++)
    for (at[inner] = box->low[inner]; at[inner] < box->high[inner]; at[inner]++)
      for (at[axis] = box->low[axis]; at[axis] < box->high[axis]; at[axis] += CD_LINE) {
        const cd_line line = {{at[0] - corner[0], at[1] - corner[1], at[2] - corner[2]},
                              axis,
                              (int)cd_min(CD_LINE, box->high[axis] - at[axis])};
        const bool has_field = self->field && self->field->data;
        visit(self, &line, has_field ? cd_array_at(*self->field, box->low, at, 0).data : NULL);
      }
  cd_set_floating_point(state);
}

static void copy_reals(real* to, int64_t to_step, const real* from, int64_t from_step, int count) {
  if (to_step == 1 && from_step == 1)
    memcpy(to, from, count * sizeof(real));
  else
    for (int i = 0; i < count; i++)
      to[i * to_step] = from[i * from_step];
}

static void gather_line(walk* self, const cd_line* line, char* samples) {
  const cd_view* view = self->view;
  const int64_t step = self->field->stride[line->axis];
  if (view->content == CD_PLAIN)
    copy_reals((real*)samples, step, (real*)cd_start_of(&view->plain, line, 0),
               view->plain.stride[line->axis], line->count);
  else
    cd_import_line(view->content, view->conversion->walls, view->piece, view->conversion, line,
                   (real*)samples, step);
}

static void scatter_line(walk* self, const cd_line* line, char* samples) {
  const cd_view* view = self->view;
  const int64_t step = self->field->stride[line->axis];
  if (view->content == CD_PLAIN)
    copy_reals((real*)cd_start_of(&view->plain, line, 0), view->plain.stride[line->axis],
               (real*)samples, step, line->count);
  else
    cd_export_line(view->content, view->conversion->walls, view->piece, view->conversion, line,
                   (real*)samples, step, &self->extrema);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is a visit_line
static void scan_line(walk* self, const cd_line* line, char* samples) {
  (void)samples;
  cd_scan_line(true, self->view->piece, self->view->conversion, line, &self->extrema);
}

// The start of a box that is one stretch of memory both in a plain view and in the field, or NULL.
static char* plain_stretch(const cd_view* view, const cd_box* box, const cd_array* field) {
  const bool is_stretch =
      view->content == CD_PLAIN && cd_is_dense(&view->plain, box, 1) && cd_is_dense(field, box, 1);
  return is_stretch ? cd_array_at(view->plain, view->box.low, box->low, 0).data : NULL;
}

static void gather(const cd_view* from, const cd_box* box, const cd_array* to) {
  const char* const stretch = plain_stretch(from, box, to);
  if (stretch)
    memcpy(to->data, stretch, cd_box_samples(box) * cd_type_bytes(to->type));
  else
    walk_box(&(walk){.view = from, .field = to}, box, gather_line);
}

static void scatter(const cd_view* to, const cd_box* box, const cd_array* from) {
  char* const stretch = plain_stretch(to, box, from);
  if (stretch) {
    memcpy(stretch, from->data, cd_box_samples(box) * cd_type_bytes(from->type));
    return;
  }
  walk self = {to, from, cd_empty_extrema()};
  walk_box(&self, box, scatter_line);
  if (to->range) {
#pragma omp critical(cd_range)
    cd_merge_extrema(to->range, &self.extrema);
  }
}

static void scan(const cd_view* input, const cd_box* box, cd_extrema* into) {
  walk self = {input, NULL, *into};
  walk_box(&self, box, scan_line);
  *into = self.extrema;
}

static double stored(cdiff_type type, double x) {
#define STORE(NAME, T, ...)                                                                        \
  case NAME: return (double)cd_to_##T(x);
  switch (type) { CD_TYPES(STORE) }
  return x;
}

const cd_copier CD_VARIANT_NAME(cd_copier) = {gather, scatter, scan, stored};
