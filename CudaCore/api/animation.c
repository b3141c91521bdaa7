// A time series with a frame for each iteration or interval: its times, and where each frame starts
// from.
#include "api/check.h"
#include "api/entries.h"
#include "grid/box.h"

#include <math.h>

static const char* find_refusal(const cdiff_settings* settings, const cdiff_collection* collection,
                                int input_times) {
  cd_message unread;
  if (CD_CHECK_STRUCT(cdiff_settings, settings, &unread) != CDIFF_OK ||
      CD_CHECK_STRUCT(cdiff_collection, collection, &unread) != CDIFF_OK)
    return "An animation needs settings and a collection, each with this release's struct_size.";
  if (input_times > 1)
    return settings->filter == CDIFF_FILTER_TRANSIENT
               ? "The input has time steps of its own. Choose the one to start from with Force "
                 "Time."
               : "The input has time steps of its own. Turn Animate off, or choose one with Force "
                 "Time.";
  if (settings->filter == CDIFF_FILTER_TRANSIENT)
    return settings->frame_count >= 1 && settings->frame_count <= CDIFF_MAX_FRAMES &&
                   settings->duration > 0 && isfinite(settings->duration)
               ? NULL
               : "Duration must be finite and above 0, and Frames from 1 to 100000.";
  if (settings->iterations > 100000)
    return "Animate takes at most 100000 Iterations. Use fewer, of a longer Time Step.";
  return NULL;
}

void cdiff_plan_animation(cdiff_animation* animation, const cdiff_settings* settings,
                          const cdiff_collection* collection, const int* extent,
                          const double* spacing, int input_times) {
  const char* const refusal = find_refusal(settings, collection, input_times);
  *animation = (cdiff_animation){.interval = 1, .refusal = refusal};
  if (refusal)
    return;
  if (settings->filter == CDIFF_FILTER_TRANSIENT) {
    animation->interval = settings->duration / settings->frame_count;
    animation->frames = settings->frame_count + 1;
    return;
  }
  int64_t size[3] = {1, 1, 1};
  double steps[3] = {1, 1, 1};
  for (size_t axis = 0; extent && spacing && axis < 3; axis++) {
    const int64_t cells = (int64_t)extent[2 * axis + 1] - extent[2 * axis];
    size[axis] = cd_max(cells + !collection->prefers_cells, 1);
    steps[axis] = collection->ignores_spacing ? 1 : spacing[axis];
  }
  const double time_step = cdiff_time_step(settings, size, steps);
  animation->interval = time_step > 0 ? time_step : 1;
  animation->frames = cd_max(settings->iterations, 0) + 1;
}

int cdiff_seek_frame(cdiff_animation* animation, double time, cdiff_settings* settings,
                     cdiff_collection* collection) {
  if (animation->refusal) {
    collection->refusal = animation->refusal;
    return 0;
  }
  const double asked = fmin(time / animation->interval, (double)animation->frames - 1);
  settings->frames[1] = llround(fmax(0, asked));
  settings->time = (double)settings->frames[1] * animation->interval;
  if (settings->frames[1] <= animation->kept_frame)
    animation->can_continue = 0;
  if (!animation->can_continue)
    return 0;
  settings->frames[0] = animation->kept_frame;
  if (animation->contrast > 0)
    settings->contrast = animation->contrast;
  if (cd_is_given(collection->result))
    collection->scalars = collection->result;
  return 1;
}

double cdiff_keep_frame(cdiff_animation* animation, const cdiff_settings* settings,
                        const cdiff_report* report) {
  animation->kept_frame = settings->frames[1];
  animation->contrast = report->contrast[0];
  animation->can_continue = report->can_continue;
  return (double)animation->kept_frame * animation->interval;
}
