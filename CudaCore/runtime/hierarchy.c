#include "runtime/hierarchy.h"

#include <stdlib.h>

enum { MOST_LEVELS = 1 + 3 * 29 }; // the image, and each of the longest axes halved by itself

static const cd_padding one_sample = {.halo = {1, 1, 1}};

// Chooses the axes to coarsen: those that conduct about as well as the best, since the smoother
// only smooths along those. Returns whether there is any.
static bool choose_axes(const cd_problem* finer, double strengths[3], int halves[3]) {
  const double nearly = 0.4;
  double best = 0;
  for (int axis = 0; axis < 3; axis++)
    best = fmax(best, finer->size[axis] > 1 ? strengths[axis] : 0);
  for (int axis = 0; axis < 3; axis++) {
    halves[axis] = finer->size[axis] > 1 && best > 0 && strengths[axis] >= nearly * best;
    strengths[axis] /= halves[axis] ? 4 : 1; // with the square of the spacing
  }
  return best > 0;
}

static cd_box halve(cd_box box, const int halves[3]) {
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] = (box.low[axis] + halves[axis]) >> halves[axis];
    box.high[axis] = (box.high[axis] + halves[axis]) >> halves[axis];
  }
  return box;
}

static bool derive_problem(cd_level* level, const cd_problem* finer) {
  const cd_decomposition* from = &finer->decomposition;
  cd_decomposition* decomposition = &level->problem.decomposition;
  level->problem = *finer;
  *decomposition = (cd_decomposition){.has_gaps = from->has_gaps};
  memcpy(level->problem.size, halve(cd_image_box(finer), level->from_finer).high,
         sizeof finer->size);
  bool made = true;
  for (int i = 0; made && i < from->parts.count; i++) {
    cd_part part = from->parts.items[i];
    part.box = halve(part.box, level->from_finer);
    made = CD_APPEND(&decomposition->parts, part);
  }
  for (int i = 0; made && i < from->subdomains.count; i++) {
    cd_subdomain subdomain = from->subdomains.items[i];
    subdomain.box = halve(subdomain.box, level->from_finer);
    made = CD_APPEND(&decomposition->subdomains, subdomain);
  }
  return made && cd_build_box_tree(&decomposition->tree, &decomposition->parts.items->box,
                                   sizeof(cd_part), decomposition->parts.count);
}

static cd_level_data lay_out(const cd_problem* problem, cd_box box) {
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] -= problem->metric.weight[axis] > 0;
    box.high[axis] += problem->metric.weight[axis] > 0;
  }
  const int64_t pitch = cd_round_up(cd_box_size(&box, 0), CD_ROW_ALIGNMENT);
  const int64_t plane = pitch * cd_box_size(&box, 1);
  cd_level_data data = {.field_samples = plane * cd_box_size(&box, 2) + CD_FIELD_GAP,
                        .origin = CD_LEVEL_LEAD,
                        .stride = {1, pitch, plane},
                        .box = box};
  for (int axis = 0; axis < 3; axis++) {
    data.origin -= box.low[axis] * data.stride[axis];
    data.step[axis] = problem->metric.weight[axis] > 0 ? data.stride[axis] : 0;
  }
  return data;
}

static bool add_level(cd_hierarchy* self, const cd_problem* finer, const int halves[3],
                      cdiff_type real_type) {
  cd_level* level = &self->levels[self->count++];
  const cd_problem* problem = &level->problem;
  memcpy(level->from_finer, halves, sizeof level->from_finer);
  level->data = calloc(finer->own_subdomains.count + (size_t)1, sizeof *level->data);
  if (!level->data || !derive_problem(level, finer))
    return false;
  for (int i = 0; i < problem->own_subdomains.count; i++)
    level->data[i] = lay_out(problem, cd_own_subdomain(problem, i)->box);
  return !self->has_halos || cd_create_halo(&level->halo, problem, &one_sample, real_type, 0);
}

bool cd_build_hierarchy(cd_hierarchy* self, const cd_problem* problem, cdiff_type real_type) {
  *self = (cd_hierarchy){calloc(MOST_LEVELS, sizeof(cd_level)),
                         .has_halos = problem->decomposition.subdomains.count > 1};
  double strengths[3];
  for (int axis = 0; axis < 3; axis++) {
    strengths[axis] = cd_face_weight(&problem->metric, axis);
    self->has_halos |= cd_is_periodic(problem, axis);
  }
  const cd_problem* finer = problem;
  int halves[3] = {0};
  do {
    if (!self->levels || !add_level(self, finer, halves, real_type))
      return false;
    finer = &self->levels[self->count - 1].problem;
  } while (self->count < MOST_LEVELS && choose_axes(finer, strengths, halves));
  return true;
}

void cd_release_hierarchy(cd_hierarchy* self) {
  for (int i = 0; i < self->count; i++) {
    cd_release_halo(&self->levels[i].halo);
    cd_release_decomposition(&self->levels[i].problem.decomposition);
    free(self->levels[i].data);
  }
  free(self->levels);
}
