#include "solvers/curve.h"

#include <math.h>
#include <stddef.h>

cdiff_status cd_check_curve(cd_curve self, const char* name, cd_message* message) {
  const double* points = self.points;
  if (self.count % 2 != 0)
    return cd_fail(message, CDIFF_INVALID,
                   "The %s has %d values; it takes pairs of a time and a factor.", name,
                   self.count);
  for (int i = 0; i < self.count; i += 2) {
    if (!isfinite(points[i]) || !isfinite(points[i + 1]))
      return cd_fail(message, CDIFF_INVALID, "The %s has the row %g, %g; both must be finite.",
                     name, points[i], points[i + 1]);
    if (i > 0 && points[i] < points[i - 2])
      return cd_fail(message, CDIFF_INVALID,
                     "The %s runs backwards, from the time %g to %g. Sort its rows by time.", name,
                     points[i - 2], points[i]);
  }
  return CDIFF_OK;
}

// The index of the first point after a time, or at it too unless `after` is set.
static int first_past(cd_curve self, double time, bool after) {
  int next = 0;
  for (int end = self.count / 2; next < end;) {
    const int middle = (next + end) / 2;
    const double there = self.points[2 * (ptrdiff_t)middle];
    const bool is_past = after ? there > time : there >= time;
    next = is_past ? next : middle + 1;
    end = is_past ? middle : end;
  }
  return 2 * next;
}

// Of the line that ends at a point.
static double slope_before(cd_curve self, int next) {
  const double* const point = self.points + next;
  return next == 0 || next == self.count ? 0 : (point[1] - point[-1]) / (point[0] - point[-2]);
}

double cd_curve_at(cd_curve self, double time, bool after) {
  if (self.count == 0)
    return 1;
  const int next = first_past(self, time, after);
  const double* const known = self.points + (next == self.count ? next - 2 : next);
  return known[1] + slope_before(self, next) * (time - known[0]);
}

double cd_next_point(cd_curve self, double time) {
  const int next = first_past(self, time, true);
  return next < self.count ? self.points[next] : INFINITY;
}

double cd_curve_roughness(cd_curve self, double now, double end) {
  const int first = first_past(self, 0, true);
  double least = cd_curve_at(self, 0, true), greatest = least, sum = 0;
  for (int i = first; i < self.count && (i == first || self.points[i - 2] < end); i += 2) {
    const double factor = self.points[i] < end ? self.points[i + 1] : cd_curve_at(self, end, false);
    least = fmin(least, factor), greatest = fmax(greatest, factor);
  }
  for (int i = first, next; greatest > least && i < self.count && self.points[i] <= now; i = next) {
    next = first_past(self, self.points[i], true);
    const double age = end - self.points[i], jump = self.points[next - 1] - self.points[i + 1];
    const double kink = slope_before(self, next) - slope_before(self, i);
    sum += fmin((fabs(jump) + fabs(kink) * age) / (greatest - least), 1) / (age * age);
  }
  return sum;
}
