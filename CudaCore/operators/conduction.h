// The equations of one component's steady state, on the finest level. Conductivities are shares of
// the greatest, and lengths in units of the finest spacing.
#pragma once

#include "runtime/levels.h"

typedef struct cd_conduction {
  const cd_job* job;
  const cd_input_stats* stats;
  cd_box domain; // whose faces are the boundaries; all that lies outside it is a wall
  cd_levels levels;

  // Posing them fills these in.
  cd_field_source values, conductivities;
  double held[2];           // the least and the greatest value
  double open;              // the count of the samples that conduct
  double conductivity;      // and the sum of theirs
  int64_t unknown, cut_off; // samples that are joined to something held, and those that are not
  bool has_stray_source;    // among the latter
  bool has_path;            // tortuosity: from one face to the other
} cd_conduction;

// Collective, on levels that are open. It fails if nothing is held.
cdiff_status cd_pose_equations(cd_conduction* self, int component);

// Collective: fills the field CD_CONDUCTIVITY. Returns whether a sample may be held.
bool cd_load_conductivities(cd_conduction* self);

// With the weights of the axes, the values of the faces, and the way to the world's axes.
cd_level_launch cd_chore_in_medium(const cd_conduction* self, cd_level_kernel kernel);

// Of a flux, in the units of the image, for a difference of 1 over the finest spacing.
double cd_unit_of_flux(const cd_conduction* self);

static inline bool cd_is_tortuosity(const cd_job* job) {
  return job->settings->filter == CDIFF_FILTER_TORTUOSITY;
}
