// Finds values that mark missing data, though the settings do not list them.
#include "runtime/normalization.h"

#include <float.h>

// The least or the greatest value of an array, which may be a fill value.
typedef struct suspect {
  double value, fill_value;
  int range; // the entry of minus the least value; that of the greatest follows
  bool is_greatest;
} suspect;

// The fill value that a number is, or was before it was rounded to float; otherwise 0. 32767 is not
// among them, since detectors saturate there.
static double as_fill_value(double value) {
  static const double usual[] = {-99.9,   -99.99, -999,    -999.9, -999.99,   -9999,
                                 -9999.9, -99999, -999999, -32767, -32768,    9999,
                                 99999,   1e10,   -1e10,   1e15,   1e20,      -1e20,
                                 1e30,    -1e30,  1e35,    -1e34,  INT32_MIN, INT32_MIN + 1};
  for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
    if (value == usual[i] || value == (float)usual[i])
      return usual[i];
  // A magnitude that is no data in a float, such as NetCDF's default, stays so in a double.
  // FLT_MAX as it is printed, 3.4028235e38, is a little above itself.
  const double past_floats = ldexp(1, FLT_MAX_EXP);
  return fabs(value) >= cd_no_data_size(CDIFF_FLOAT32) && fabs(value) < past_floats ? value : 0;
}

int cdiff_is_usual_fill_value(double value) {
  return as_fill_value(value) != 0;
}

// Looks at one end of a range. The suspect's `fill_value` is 0 if that end is not a usual one.
static suspect look_at(const cd_job* job, const cd_extrema* extrema, int range, bool is_greatest) {
  const double value = is_greatest ? extrema->most[range + 1] : -extrema->most[range];
  suspect self = {value, as_fill_value(value), range, is_greatest};
  const double huge = 1e20;
  if (range == CD_MINUS_LEAST_DIFFUSIVITY && job->problem->diffusivity_components > 1 &&
      value < huge)
    self.fill_value = as_fill_value(-value); // only a tensor's magnitude is known
  // In a coefficient, 1e10 and 1e15 are likely to be real contrasts or densities of power.
  if (range != CD_MINUS_LEAST && (fabs(self.fill_value) == 1e10 || self.fill_value == 1e15))
    self.fill_value = 0;
  return self;
}

static bool is_far(const suspect* self, const cd_extrema* rest) {
  const double least = -rest->most[self->range], greatest = rest->most[self->range + 1];
  const double least_gap = 0.25 * (greatest - least);
  if (least > greatest)
    return false;
  if (self->is_greatest) // a large value among nothing but zeros is a pulse
    return self->value - greatest > least_gap && (least != 0 || greatest != 0);
  if ((greatest == INT16_MAX || greatest == INT32_MAX) && fabs(self->value + greatest) <= 1)
    return false; // the signal is clipped at both ends
  return least - self->value > least_gap || (self->value < 0 && least >= 0);
}

// Returns whether it is new to the list, and fits.
static bool add(cd_no_data* list, double value) {
  for (int i = 0; i < list->count; i++)
    if (list->values[i] == value)
      return false;
  if (list->count == CDIFF_MAX_NO_DATA)
    return false;
  list->values[list->count++] = value;
  return true;
}

// One fill value may hide another, so the scan is repeated without them until no end of a range is
// one. Then each is compared with the range that remains.
static cdiff_status search_component(cd_job* job, int component, cd_no_data* found) {
  static const int ranges[] = {CD_MINUS_LEAST, CD_MINUS_LEAST_DIFFUSIVITY, CD_MINUS_LEAST_SOURCE,
                               CD_MINUS_LEAST_CAPACITY};
  enum { ENDS = 2 * sizeof ranges / sizeof *ranges };
  const int first_end = job->problem->input.role == CD_LABELS ? 2 : 0; // past the labels
  cd_field_source without = cd_plain_source(job, CD_INPUT_VALUES, component);
  cd_extrema rest = job->stats.extrema[component];
  suspect suspects[ENDS * (CDIFF_MAX_NO_DATA + 1)];
  int count = 0;
  for (;;) {
    bool is_new = false;
    for (int end = first_end; end < ENDS; end++) {
      suspects[count] = look_at(job, &rest, ranges[end / 2], end % 2);
      if (suspects[count].fill_value != 0)
        is_new |= add(&without.conversion.no_data, suspects[count++].fill_value);
    }
    if (!is_new)
      break;
    CD_TRY(cd_scan_box(job, without, 1, cd_image_box(job->problem), &rest));
  }
  for (int i = 0; i < count; i++)
    if (is_far(&suspects[i], &rest))
      add(found, suspects[i].fill_value);
  return CDIFF_OK;
}

cdiff_status cd_find_fill_values(cd_job* job, cd_no_data* found) {
  for (int component = 0; component < job->problem->components; component++)
    CD_TRY(search_component(job, component, found));
  return CDIFF_OK;
}

void cd_report_fill_values(const cd_no_data* found, cdiff_report* report) {
  if (report->no_data_count > 0) // they were reported by the solve along an earlier axis
    return;
  report->no_data_count = found->count;
  memcpy(report->no_data_values, found->values, sizeof found->values);
  for (int i = 0; i < found->count; i++)
    cd_warn(report, "%.10g lies far from the other values, and was taken as no data.",
            found->values[i]);
  cd_warn(report, "To choose for yourself, set No Data Values; NaN there chooses none.");
}
