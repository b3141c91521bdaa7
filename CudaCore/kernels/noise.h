// The noise at each sample, and the samples that are filtered more or not at all: flat regions, hot
// pixels and a constant background. Most of these kernels are heavy, and a GPU's strip is one
// sample.
#pragma once

#include "kernels/strip.h"

CD_FORMULA bool cd_is_inside(const cd_strip* strip, int axis, int offset) {
  return (unsigned)(strip->at[axis] + offset) < (unsigned)strip->params->on.grid.size[axis];
}

// Loops over the offsets dx, dy and dz from `low` to `high`, but for rows that are past the grid.
#define CD_FOR_OFFSETS(strip, low, high)                                                           \
  for (int dz = (low)[2]; dz <= (high)[2]; dz++)                                                   \
    for (int dy = (low)[1]; dy <= (high)[1]; dy++)                                                 \
      if (cd_is_inside(strip, 2, dz) && cd_is_inside(strip, 1, dy))                                \
        for (int dx = (low)[0]; dx <= (high)[0]; dx++)

CD_FORMULA int64_t cd_offset_of(const cd_strip* strip, int dx, int dy, int dz) {
  const cd_grid* grid = &strip->params->on.grid;
  return dz * grid->plane + (int64_t)dy * grid->pitch + dx;
}

// Sets `to` to a weighted sum of the `count` fields from `from` on, or adds that. A field with a
// weight of 0 is not read.
CD_FORMULA void cd_combine(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  real* const to = cd_reals(strip, on->to);
  real sums[CD_STRIP];
  CD_EACH(i, strip) sums[i] = 0;
  for (int n = 0; n < on->count; n++) {
    const real* const from = cd_reals(strip, on->from + n);
    const real weight = strip->params->numbers.taps[n];
    if (weight != 0) {
      CD_EACH(i, strip) sums[i] = real_fma(weight, from[CD_AT(i)], sums[i]);
    }
  }
  const bool adds = on->adds;
  CD_EACH(i, strip) to[CD_AT(i)] = adds ? to[CD_AT(i)] + sums[i] : sums[i];
}

// Gives the walls in `to` the values of `from`.
CD_FORMULA void cd_fill_walls(const cd_strip* strip) {
  const real* const from = cd_reals(strip, strip->params->on.from);
  real* const to = cd_reals(strip, strip->params->on.to);
  CD_EACH(i, strip) to[CD_AT(i)] = isnan(to[CD_AT(i)]) ? from[CD_AT(i)] : to[CD_AT(i)];
}

// The mean of the samples within `reach` that are no walls. So a wall near data gets a value too.
CD_FORMULA void cd_local_mean(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  const real* const from = cd_reals(strip, on->from);
  const int low[3] = {-on->reach[0], -on->reach[1], -on->reach[2]};
  real sums[CD_STRIP], counts[CD_STRIP];
  CD_EACH(i, strip) sums[i] = counts[i] = 0;
  CD_FOR_OFFSETS(strip, low, on->reach) {
    const real* const other = from + cd_offset_of(strip, dx, dy, dz);
    CD_EACH(i, strip) {
      const real value = cd_is_inside(strip, 0, CD_AT(i) + dx) ? other[CD_AT(i)] : NAN;
      sums[i] += isnan(value) ? 0 : value;
      counts[i] += isnan(value) ? (real)0 : (real)1;
    }
  }
  real* const to = cd_reals(strip, on->to);
  CD_EACH(i, strip) to[CD_AT(i)] = sums[i] / counts[i];
}

// ---- The noise's level --------------------------------------------------------------------------

CD_FORMULA void cd_cosines_along(const cd_strip* strip, int axis, int offset, float* cosines) {
  const cd_box* image = &strip->params->on.image;
  const float index = (float)(strip->at[axis] + offset - (int)image->low[axis]);
  cd_cosines_at((index + 0.5F) / (float)cd_box_size(image, axis), cosines);
}

// 1 / sigma, from the brightness in `from`.
CD_FORMULA void cd_inverse_sigma(const cd_strip* strip) {
  const cd_tile_params* params = strip->params;
  const real* const brightness = cd_reals(strip, params->on.from);
  const real *knots = params->numbers.level.knots, *at_knots = params->numbers.level.variances;
  real variances[CD_STRIP];
  CD_EACH(i, strip) variances[i] = at_knots[0];
  for (int n = 1; n < CD_KNOTS; n++) {
    const real low = knots[n - 1], high = knots[n], at_low = at_knots[n - 1], at_high = at_knots[n];
    CD_EACH(i, strip) {
      const real share = real_min((brightness[CD_AT(i)] - low) * real_reciprocal(high - low), 1);
      variances[i] = share > 0 ? at_low * (1 - share) + at_high * share : variances[i];
    }
  }

  float along_y[CD_ORDERS], along_z[CD_ORDERS];
  cd_cosines_along(strip, 1, 0, along_y);
  cd_cosines_along(strip, 2, 0, along_z);
  real of_row[CD_ORDERS] = {0};
  const real* term = params->numbers.level.terms;
  CD_FOR_POSITION_TERMS(x, y, z) of_row[x] += *term++ * along_y[y] * along_z[z];
  real* const to = cd_reals(strip, params->on.to);
  CD_EACH(i, strip) {
    float along_x[CD_ORDERS];
    cd_cosines_along(strip, 0, CD_AT(i), along_x);
    real power = 0;
    CD_UNROLL
    for (int x = 0; x < CD_ORDERS; x++)
      power += of_row[x] * along_x[x];
    power = real_min(real_max(power, params->numbers.level.least_power), 0);
    to[CD_AT(i)] = real_reciprocal_sqrt(variances[i] * real_exp2(power));
  }
}

// Takes each value in `to` for the mean of a magnitude, and puts the amplitude in its place. `with`
// is 1 / sigma of the noise before the magnitude was taken, and `factor` the value of a magnitude
// of 0.
CD_FORMULA void cd_remove_rician_bias(const cd_strip* strip) {
  const real* const inverse_sigma = cd_reals(strip, strip->params->on.with);
  const real zero = strip->params->numbers.factor;
  real* const values = cd_reals(strip, strip->params->on.to);
  CD_EACH(i, strip) {
    const real mean = real_max((values[CD_AT(i)] - zero) * inverse_sigma[CD_AT(i)], 0);
    const real square = mean * mean - cd_rician_excess((float)(mean * mean));
    const real doubt =
        1 / (4 + 4 * square * square); // the root would magnify what is left of noise
    const real amplitude = real_sqrt(real_max(square - doubt, 0));
    values[CD_AT(i)] += (amplitude - mean) / inverse_sigma[CD_AT(i)];
  }
}

// ---- Flat regions -------------------------------------------------------------------------------

// Sets `to` to the square of `from` less `with`, in sigmas. 1 / sigma is in the field after `with`.
CD_FORMULA void cd_square_difference(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  const real *const from = cd_reals(strip, on->from), *const with = cd_reals(strip, on->with);
  const real* const inverse_sigma = cd_reals(strip, on->with + 1);
  real* const to = cd_reals(strip, on->to);
  CD_EACH(i, strip) {
    const real sigmas = (from[CD_AT(i)] - with[CD_AT(i)]) * inverse_sigma[CD_AT(i)];
    to[CD_AT(i)] = sigmas * sigmas;
  }
}

// Takes the blurred values in `to` back to those of `from`, as far as the mean square of their
// difference, in `with`, is more than the `factor` that noise explains.
CD_FORMULA void cd_restore_detail(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  const real *const from = cd_reals(strip, on->from), *const squares = cd_reals(strip, on->with);
  real* const to = cd_reals(strip, on->to);
  const real inverse = real_reciprocal(strip->params->numbers.factor);
  CD_EACH(i, strip) {
    const real ratio = squares[CD_AT(i)] * inverse;
    to[CD_AT(i)] = from[CD_AT(i)] + (to[CD_AT(i)] - from[CD_AT(i)]) / (1 + ratio * ratio * ratio);
  }
}

// ---- Hot pixels and spots -----------------------------------------------------------------------

// The neighbours of a sample that are no walls, times a sign that makes the sample a peak.
typedef struct cd_neighbours {
  real least, second, greatest;
  real greatest_face; // of those that share a face with it
  real sums[2];       // of the others, and of those
  int counts[2];
  int places; // with the walls
} cd_neighbours;

CD_FORMULA cd_neighbours cd_neighbours_of(const cd_strip* strip, const real* sample, int x,
                                          real sign) {
  const cd_grid* grid = &strip->params->on.grid;
  const int along = grid->size[1] == 1 && grid->size[2] == 1 ? 2 : 1; // a line has no corners
  const int low[3] = {-along, -1, -1}, high[3] = {along, 1, 1};
  cd_neighbours found = {INFINITY, -INFINITY, -INFINITY, -INFINITY, {0, 0}, {0, 0}, 0};
  CD_FOR_OFFSETS(strip, low, high) {
    const int apart = abs(dx) + abs(dy) + abs(dz);
    const bool exists = apart > 0 && cd_is_inside(strip, 0, x + dx);
    const real value = exists ? sign * sample[cd_offset_of(strip, dx, dy, dz)] : NAN;
    found.places += exists;
    if (isnan(value))
      continue;
    found.least = real_min(found.least, value);
    found.second = real_max(found.second, real_min(found.greatest, value));
    found.greatest = real_max(found.greatest, value);
    if (apart == 1) {
      found.greatest_face = real_max(found.greatest_face, value);
      found.sums[1] += value, found.counts[1]++;
    } else {
      found.sums[0] += value, found.counts[0]++;
    }
  }
  return found;
}

// The value for a hot or dead pixel, or NaN for any other. `limit` is how far noise may take a
// sample. One other hot pixel may touch it at a corner.
CD_FORMULA real cd_replacement(const cd_strip* strip, const real* sample, int x, real sign,
                               real sigma, real limit) {
  const real of_a_pair = 0.15F, of_a_blur = 0.06F; // shares of the peak that show a wider spot
  const cd_neighbours around = cd_neighbours_of(strip, sample, x, sign);
  const real peak = sign * *sample - around.second;
  const int known = around.counts[0] + around.counts[1];
  // Times the range of the neighbours, which says less where they are few. Walls may hide the rest
  // of an object.
  const real clear_of_detail = 1.5F * real_max(49 / (real)(known * known), 1);
  if (around.counts[1] == 0 || known < 2 || 4 * known < 3 * around.places ||
      !(peak > real_max(limit, clear_of_detail * (around.second - around.least))))
    return NAN;
  const real faces = around.sums[1] / (real)around.counts[1];
  const real corners = around.counts[0] > 0 ? around.sums[0] / (real)around.counts[0] : faces;
  const bool is_spot =
      around.greatest_face - around.second > real_max(of_a_pair * peak, 3 * sigma) ||
      faces - corners > real_max(of_a_blur * peak, sigma / 2);
  return is_spot ? NAN : sign * faces;
}

// Copies `from` to `to` with its hot pixels replaced. It reads their local mean in `with` and 1 /
// sigma in the field after that, and sets the next to 1 in a hot pixel and to 0 elsewhere.
CD_FORMULA void cd_replace_hot_pixels(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  const real *const from = cd_reals(strip, on->from), *const mean = cd_reals(strip, on->with);
  const real* const inverse_sigma = cd_reals(strip, on->with + 1);
  real *const to = cd_reals(strip, on->to), *const is_hot = cd_reals(strip, on->with + 2);
  // Normal noise passes 6 sigma once in a billion samples. Few photons have a longer tail.
  const real sigmas = 6, photons = sigmas * strip->params->numbers.factor;
  for (int i = 0; i < strip->count; i++) {
    const real sigma = real_reciprocal(inverse_sigma[CD_AT(i)]), limit = sigmas * sigma + photons;
    const real excess = from[CD_AT(i)] - mean[CD_AT(i)];
    real value = NAN;
    if (real_abs(excess) > limit / 2)
      value = cd_replacement(strip, from + CD_AT(i), CD_AT(i), excess > 0 ? 1 : -1, sigma, limit);
    to[CD_AT(i)] = isnan(value) ? from[CD_AT(i)] : value;
    is_hot[CD_AT(i)] = isnan(value) ? 0 : 1;
  }
}

// Whether a sample stands far above all that lie so many samples from it along the axes and
// diagonals, which are level with each other.
CD_FORMULA bool cd_is_lone_spot(const cd_strip* strip, const real* sample, int x, real limit) {
  const int apart = strip->params->on.count, low[3] = {-1, -1, -1}, high[3] = {1, 1, 1};
  real least = INFINITY, greatest = -INFINITY;
  CD_FOR_OFFSETS(strip, low, high) {
    if ((dx | dy | dz) == 0 || !cd_is_inside(strip, 0, x + apart * dx) ||
        !cd_is_inside(strip, 1, apart * dy) || !cd_is_inside(strip, 2, apart * dz))
      continue;
    const real value = sample[apart * cd_offset_of(strip, dx, dy, dz)];
    if (!(*sample - value > limit))
      return false;
    least = real_min(least, value), greatest = real_max(greatest, value);
  }
  return greatest >= least &&
         *sample - greatest > strip->params->numbers.spot.ranges * (greatest - least);
}

// Makes walls in `to` within `reach` of each lone spot of `from`, and notes a 1 if there is one. It
// is judged by the samples `count` away. `with` is 1 / sigma. Threads may write the same NaN at
// once.
CD_FORMULA void cd_wall_spots(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  const real *const from = cd_reals(strip, on->from), *const inverse_sigma =
                                                          cd_reals(strip, on->with);
  real* const to = cd_reals(strip, on->to);
  const int low[3] = {-on->reach[0], -on->reach[1], -on->reach[2]};
  for (int i = 0; i < strip->count; i++) {
    const real limit =
        strip->params->numbers.spot.sigmas * real_reciprocal(inverse_sigma[CD_AT(i)]) +
        strip->params->numbers.spot.height;
    if (!cd_is_lone_spot(strip, from + CD_AT(i), CD_AT(i), limit))
      continue;
    cd_note(strip, CD_MOST, 1);
    CD_FOR_OFFSETS(strip, low, on->reach) {
      if (cd_is_inside(strip, 0, CD_AT(i) + dx))
        to[CD_AT(i) + cd_offset_of(strip, dx, dy, dz)] = NAN;
    }
  }
}

// ---- A constant background ----------------------------------------------------------------------

// Makes walls in `to` of each box of `reach` samples that starts in the strip and is constant in
// `from`, and notes a 1 if there is one. With a `count` of 1, its value must be `factor`. Threads
// may write the same NaN at once.
CD_FORMULA void cd_wall_constant_boxes(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  const real* const from = cd_reals(strip, on->from);
  real* const to = cd_reals(strip, on->to);
  const int low[3] = {0, 0, 0}, high[3] = {on->reach[0] - 1, on->reach[1] - 1, on->reach[2] - 1};
  const int64_t last = cd_offset_of(strip, high[0], high[1], high[2]);
  for (int i = 0; i < strip->count; i++) {
    const real* const first = from + CD_AT(i);
    if (*first != first[last] || (on->count > 0 && *first != strip->params->numbers.factor))
      continue;
    bool is_constant = true;
    CD_FOR_OFFSETS(strip, low, high)
    is_constant &= first[cd_offset_of(strip, dx, dy, dz)] == *first;
    cd_note(strip, CD_MOST, is_constant);
    if (is_constant)
      CD_FOR_OFFSETS(strip, low, high) to[CD_AT(i) + cd_offset_of(strip, dx, dy, dz)] = NAN;
  }
}
