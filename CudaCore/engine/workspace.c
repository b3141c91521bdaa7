#include "engine/workspace.h"

#include "engine/team.h"
#include "platform/host.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t field_bytes(const cd_workspace* self) {
  return self->plan.field_samples * cd_type_bytes(self->job->problem->real_type);
}

// Ranks must stream alike and exchange at the same steps, so they plan again until they do.
static cdiff_status agree_on_plan(cd_workspace* self, const cd_traits* traits) {
  const cd_job* job = self->job;
  const cdiff_team* team = &job->problem->team;
  cd_plan_bounds bounds = {.steps_per_round = INT64_MAX};
  for (;;) {
    CD_TRY(cd_agree(team, cd_make_plan(&self->plan, job, traits, bounds), job->message));
    bounds.streamed = cd_team_max(team, self->plan.streamed) != 0;
    bounds.steps_per_round = (int64_t)-cd_team_max(team, (double)-self->plan.steps_per_round);
    const bool differs = self->plan.streamed != bounds.streamed ||
                         self->plan.steps_per_round != bounds.steps_per_round;
    if (cd_team_max(team, differs) == 0)
      return CDIFF_OK;
  }
}

cd_kept_input cd_describe_input(const cd_workspace* self) {
  const cd_problem* problem = self->job->problem;
  return (cd_kept_input){.version = self->plan.keeps_input ? problem->local->image->version : 0,
                         .size = {problem->size[0], problem->size[1], problem->size[2]},
                         .components = problem->components,
                         .real_type = problem->real_type,
                         .varying = problem->varying};
}

static bool is_same_input(const cd_kept_input* input, const cd_kept_input* kept) {
  return input->version != 0 && input->version == kept->version &&
         memcmp(input->size, kept->size, sizeof input->size) == 0 &&
         input->components == kept->components && input->real_type == kept->real_type &&
         input->varying == kept->varying;
}

// Working memory is [resistance] [kept input, by component] [spare] [spare]. Resident pieces lie
// side by side in each of those; streamed ones take turns.
static cdiff_status lay_out_pieces(cd_workspace* self, char* memory) {
  const cd_problem* problem = self->job->problem;
  const int64_t real_bytes = cd_type_bytes(problem->real_type);
  const bool rests = self->plan.streamed && self->plan.steps_per_round < self->job->schedule->steps;
  self->kept_fields = memory + problem->varying * field_bytes(self);
  for (int i = 0; i < problem->local_count; i++) {
    const cd_piece* piece = &problem->local[i];
    cd_piece_state* state = &self->pieces[i];
    char* const spares = memory + self->plan.constant_fields * field_bytes(self);
    state->field = (cd_field){.box = cd_field_box(problem, &self->plan, piece->box),
                              .grid = cd_field_grid(problem, &self->plan, piece->box),
                              .spare = {spares, spares + field_bytes(self)},
                              .resistance = problem->varying ? memory : NULL};
    state->resistance = (cd_view){
        .content = CD_RESISTANCE, .box = piece->box, .image = piece->image, .peak = problem->peak};
    state->resistance_loaded = !problem->varying || self->reusing;
    const int64_t samples = state->field.grid.plane * state->field.grid.size[2];
    self->samples += samples;
    if (!self->plan.streamed)
      memory += samples * real_bytes;
    if (rests && piece->image->output_type != problem->real_type) {
      state->own_resting = cd_host_allocate(cd_box_samples(&piece->box) * real_bytes);
      if (!state->own_resting)
        return cd_fail_host_memory(self->job->message, "the image between passes");
    }
  }
  return CDIFF_OK;
}

static cdiff_status acquire(cd_workspace* self, cd_backend* backend, const cd_kept_input* kept) {
  const cd_problem* problem = self->job->problem;
  cd_message* message = self->job->message;
  self->pieces = calloc(problem->local_count + 1, sizeof *self->pieces);
  if (!self->pieces)
    return cd_fail_host_memory(message, "the list of pieces");
  if (problem->local_count > 0) {
    void* memory = NULL;
    bool intact = false;
    CD_TRY(backend->operations->reserve(backend, self->plan.bytes,
                                        self->plan.constant_fields * field_bytes(self), &memory,
                                        &intact));
    const cd_kept_input input = cd_describe_input(self);
    self->reusing = intact && is_same_input(&input, kept);
    CD_TRY(lay_out_pieces(self, memory));
  }
  CD_TRY(cd_create_halo(&self->halo, problem, &self->plan, NAN, message));
  return problem->varying ? cd_create_halo(&self->resistance_halo, problem, &self->plan, 1, message)
                          : CDIFF_OK;
}

cdiff_status cd_create_workspace(cd_workspace* self, const cd_job* job, cd_backend* backend,
                                 const cd_traits* traits, const cd_kept_input* kept) {
  const cd_problem* problem = job->problem;
  *self = (cd_workspace){.job = job};
  CD_TRY(agree_on_plan(self, traits));
  CD_TRY(cd_agree(&problem->team, acquire(self, backend, kept), job->message));
  if (problem->varying) { // resistances never change, so their halos are filled once
    for (int i = 0; i < problem->local_count; i++)
      cd_lend_from_host(&self->resistance_halo, problem, i, &self->pieces[i].resistance);
    cd_swap_halos(&self->resistance_halo, &problem->team);
  }
  return CDIFF_OK;
}

void cd_release_workspace(cd_workspace* self) {
  for (int i = 0; self->pieces && i < self->job->problem->local_count; i++)
    free(self->pieces[i].own_resting);
  free(self->pieces);
  cd_release_halo(&self->halo);
  cd_release_halo(&self->resistance_halo);
}

void cd_start_component(cd_workspace* self, int component) {
  for (int i = 0; i < self->job->problem->local_count; i++) {
    const cd_piece* piece = &self->job->problem->local[i];
    cd_piece_state* state = &self->pieces[i];
    state->values = (cd_view){
        .content = CD_INPUT, .box = piece->box, .image = piece->image, .component = component};
    state->resting = (cd_view){
        .content = CD_WORKING, .box = piece->box, .reals = state->own_resting, .stride = 1};
    if (!state->own_resting) { // results trail the loads, so the output can be rewritten in place
      state->resting.reals =
          (char*)piece->image->output + component * cd_type_bytes(piece->image->output_type);
      state->resting.stride = self->job->problem->components;
    }
    state->values_loaded = self->reusing;
    state->field.current = self->plan.keeps_input
                               ? self->kept_fields + component * field_bytes(self)
                               : state->field.spare[0];
  }
}
