#include "runtime/hierarchy.h"

#include <stdlib.h>

enum { MOST_LEVELS = 1 + 3 * 29 }; // the image, and each of the longest axes halved by itself

static const cd_plan halo_plan = {.in_bricks = true, .halo = {1, 1, 1}};

// Only the axes that conduct about as well as the best, since relaxing smooths along those alone.
// Returns whether there is any.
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
  const cd_layout* from = &finer->layout;
  cd_layout* layout = &level->problem.layout;
  level->problem = *finer;
  *layout = (cd_layout){.has_gaps = from->has_gaps};
  memcpy(level->problem.size, halve(cd_image_box(finer), level->from_finer).high,
         sizeof finer->size);
  bool made = true;
  for (int i = 0; made && i < from->parts.count; i++) {
    cd_part part = from->parts.items[i];
    part.box = halve(part.box, level->from_finer);
    made = CD_APPEND(&layout->parts, part);
  }
  for (int i = 0; made && i < from->sections.count; i++) {
    cd_section section = from->sections.items[i];
    section.box = halve(section.box, level->from_finer);
    made = CD_APPEND(&layout->sections, section);
  }
  return made && cd_build_finder(&layout->finder, &layout->parts.items->box, sizeof(cd_part),
                                 layout->parts.count);
}

static cd_lattice lay_out(const cd_problem* problem, cd_box box) {
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] -= problem->metric.weight[axis] > 0;
    box.high[axis] += problem->metric.weight[axis] > 0;
  }
  const int64_t pitch = cd_round_up(cd_box_size(&box, 0), CD_ROW_ALIGNMENT);
  const int64_t plane = pitch * cd_box_size(&box, 1);
  cd_lattice lattice = {.field_samples = plane * cd_box_size(&box, 2) + CD_FIELD_GAP,
                        .origin = CD_LATTICE_LEAD,
                        .stride = {1, pitch, plane},
                        .box = box};
  for (int axis = 0; axis < 3; axis++) {
    lattice.origin -= box.low[axis] * lattice.stride[axis];
    lattice.step[axis] = problem->metric.weight[axis] > 0 ? lattice.stride[axis] : 0;
  }
  return lattice;
}

static bool add_level(cd_hierarchy* self, const cd_problem* finer, const int halves[3],
                      cdiff_type real_type) {
  cd_level* level = &self->levels[self->count++];
  const cd_problem* problem = &level->problem;
  memcpy(level->from_finer, halves, sizeof level->from_finer);
  level->lattices = calloc(finer->own_sections.count + (size_t)1, sizeof *level->lattices);
  if (!level->lattices || !derive_problem(level, finer))
    return false;
  for (int i = 0; i < problem->own_sections.count; i++)
    level->lattices[i] = lay_out(problem, cd_own_section(problem, i)->box);
  return !self->has_halos || cd_create_halo(&level->halo, problem, &halo_plan, real_type, 0);
}

bool cd_build_hierarchy(cd_hierarchy* self, const cd_problem* problem, cdiff_type real_type) {
  *self = (cd_hierarchy){calloc(MOST_LEVELS, sizeof(cd_level)),
                         .has_halos = problem->layout.sections.count > 1};
  double strengths[3];
  for (int axis = 0; axis < 3; axis++) {
    strengths[axis] = cd_face_weight(&problem->metric, axis);
    self->has_halos |= problem->boundary[axis] == CDIFF_PERIODIC;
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
    cd_release_layout(&self->levels[i].problem.layout);
    free(self->levels[i].lattices);
  }
  free(self->levels);
}
