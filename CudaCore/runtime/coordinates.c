#include "runtime/coordinates.h"

#include <float.h>
#include <stdlib.h>

// Writes this rank's coordinates into those of the whole axis, or else tests that they match.
static bool visit_pieces(const cd_problem* problem, int axis, double* places, bool writes) {
  bool match = true;
  for (int number = 0; number < problem->own_pieces.count; number++) {
    const cd_piece* piece = cd_own_piece(problem, number);
    const double* const own = piece->image->coordinates[problem->order[axis]];
    double* const all = places + piece->box.low[axis];
    for (int64_t i = 0; i < cd_box_size(&piece->box, axis) + (piece->image->has_edges != 0); i++) {
      all[i] = writes ? own[i] : all[i];
      match &= all[i] == own[i];
    }
  }
  return match;
}

// Files often keep even coordinates as floats.
static bool are_even(const double* places, int64_t gaps) {
  const double mean = (places[gaps] - places[0]) / (double)gaps;
  const double rounding = FLT_EPSILON * fmax(fabs(places[0]), fabs(places[gaps]));
  const double allowed = fmin(rounding, 0.01 * fabs(mean));
  bool even = true;
  for (int64_t i = 0; i <= gaps; i++)
    even &= fabs(places[i] - places[0] - mean * (double)i) <= allowed;
  return even;
}

static void find_half_widths(double* halves, const double* places, int64_t size, bool has_edges,
                             double unit) {
  const int64_t last_gap = size + has_edges - 2;
  for (int64_t i = -1; i <= size; i++)
    for (int side = 0; side < 2; side++) {
      const int64_t sample = (i + size) % size;
      const int64_t gap = has_edges ? sample : cd_clamp(sample - 1 + side, 0, last_gap);
      halves[2 * (i + 1) + side] = (places[gap + 1] - places[gap]) / unit / 2;
    }
}

static cdiff_status measure(cd_problem* problem, int axis, const double* places, bool has_edges,
                            double* spacing, cd_message* message) {
  const int64_t size = problem->size[axis], gaps = size + has_edges - 1;
  const double sign = places[gaps] < places[0] ? -1 : 1;
  double least = INFINITY, greatest = 0;
  for (int64_t i = 0; i < gaps; i++) {
    const double gap = sign * (places[i + 1] - places[i]);
    if (!(gap > 0 && isfinite(gap)))
      return cd_fail(message, CDIFF_INVALID,
                     "The coordinates along %c go from %.9g to %.9g. They must be finite, and all "
                     "rise or all fall.",
                     cd_axis_name(problem->order[axis]), places[i], places[i + 1]);
    least = fmin(least, gap), greatest = fmax(greatest, gap);
  }
  const bool is_even = are_even(places, gaps);
  *spacing = is_even ? (places[gaps] - places[0]) / (double)gaps : sign * least;
  if (is_even)
    return CDIFF_OK;
  problem->stretch = fmax(problem->stretch, greatest / least);
  double* const halves = problem->half_widths[axis] = malloc(2 * (size + 2) * sizeof *halves);
  if (halves)
    find_half_widths(halves, places, size, has_edges, *spacing);
  return cd_agree_on_memory(&problem->comm, halves, "the coordinates", message);
}

cdiff_status cd_join_coordinates(cd_problem* problem, int axis, bool has_edges, double* spacing,
                                 cd_message* message) {
  const int64_t count = problem->size[axis] + has_edges;
  if (count == 1)
    return CDIFF_OK;
  double* const places = malloc(count * sizeof *places);
  cdiff_status status = cd_agree_on_memory(&problem->comm, places, "the coordinates", message);
  if (status == CDIFF_OK && places) {
    for (int64_t i = 0; i < count; i++)
      places[i] = -INFINITY;
    visit_pieces(problem, axis, places, true);
    cd_allreduce(&problem->comm, places, count, CDIFF_MAX);
    status = measure(problem, axis, places, has_edges, spacing, message);
  }
  if (status == CDIFF_OK && places &&
      cd_allreduce_max(&problem->comm, !visit_pieces(problem, axis, places, false)) != 0)
    status = cd_fail(message, CDIFF_INVALID,
                     "Where the pieces of one image overlap, their coordinates along %c differ.",
                     cd_axis_name(problem->order[axis]));
  free(places);
  return status;
}
