#include "api/settings.h"

#include "api/check.h"
#include "platform/numbers.h"

#include <math.h>
#include <string.h>

typedef enum kind {
  INT,       // also an enumeration
  INT64,     // these two lie in a range
  REAL,      // finite, and at least 0
  POSITIVE,  // finite, and above 0
  BOUNDED,   // a real in a range
  MEBIBYTES, // kept as bytes
  ANY,       // double
  LIST       // of any doubles
} kind;

typedef struct setting {
  const char *name, *label;
  size_t offset;
  kind kind;
  double initial;
  double least, greatest;
  unsigned models;      // one bit for each that it applies to, and for each other filter; 0 for all
  int count;            // of its values, if that is not 1
  size_t length_offset; // of a list
} setting;

#define AT(field) offsetof(cdiff_settings, field)
#define SWITCH INT, .greatest = 1

enum {
  ITK = 1 << CDIFF_ITK_GRADIENT | 1 << CDIFF_ITK_CURVATURE,
  SHARING = 1 << CDIFF_PERONA_MALIK | 1 << CDIFF_ITK_GRADIENT,
  ENHANCING = 1 << CDIFF_EDGE_ENHANCING | 1 << CDIFF_COHERENCE_ENHANCING,
  THRESHOLD = 1 << CDIFF_VTK_THRESHOLD,
  FILTER_BIT = 16,
  DIFFUSING = (1 << FILTER_BIT) - 1,
  DENOISING = 1 << (FILTER_BIT + CDIFF_FILTER_DENOISE),
  STEADY = 1 << (FILTER_BIT + CDIFF_FILTER_STEADY_STATE),
  TORTUOSITY = 1 << (FILTER_BIT + CDIFF_FILTER_TORTUOSITY)
};

// The filter and the model come before the settings that depend on them.
static const setting table[] = {
    {"Filter", "The filter", AT(filter), INT, .greatest = CDIFF_FILTER_FILL_HOLES},
    {"Model", "Model", AT(model), INT, .greatest = CDIFF_VTK_THRESHOLD, .models = DIFFUSING},
    {"Iterations", "Iterations", AT(iterations), INT64, 10, .greatest = CDIFF_MAX_ITERATIONS,
     .models = DIFFUSING},
    {"Diffusivity", "Diffusivity", AT(diffusivity), REAL, 1, .models = DIFFUSING | STEADY},
    {"TimeStep", "Time Step", AT(time_step), REAL, .models = DIFFUSING & ~THRESHOLD},
    {"GaussianWidth", "Gaussian Width", AT(gaussian_width), REAL, .models = 1 << CDIFF_LINEAR},
    {"EdgeFunction", "Edge Function", AT(edge_function), INT, .greatest = CDIFF_HUBER,
     .models = 1 << CDIFF_PERONA_MALIK},
    {"Contrast", "Contrast", AT(contrast), REAL, .models = 1 << CDIFF_PERONA_MALIK},
    {"Conductance", "Conductance", AT(conductance), POSITIVE, 1, .models = ITK},
    {"ShareEdges", "Share Edges", AT(share_edges), SWITCH, .models = SHARING},
    {"Lambda", "Lambda", AT(lambda), POSITIVE, 0.05, .models = ENHANCING},
    {"NoiseScale", "Noise Scale", AT(noise_scale), BOUNDED, 0.5, 0, CDIFF_MAX_SCALE,
     .models = ENHANCING},
    {"FeatureScale", "Feature Scale", AT(feature_scale), BOUNDED, 2, 0, CDIFF_MAX_SCALE,
     .models = ENHANCING},
    {"Conservative", "Conservative", AT(conservative), SWITCH, .initial = 1, .models = ENHANCING},
    {"Alpha", "Alpha", AT(alpha), BOUNDED, 0.01, 0.001, 1, .models = ENHANCING},
    {"Exponent", "Exponent", AT(exponent), POSITIVE, 2, .models = ENHANCING},
    {"AbsoluteLambda", "Absolute Lambda", AT(absolute_lambda), SWITCH, .models = ENHANCING},
    {"Threshold", "Threshold", AT(threshold), REAL, 5, .models = THRESHOLD},
    {"Neighbors", "One of the Neighbors", AT(neighbors), SWITCH, .initial = 1, .models = THRESHOLD,
     .count = 3},
    {"GradientThreshold", "Gradient Threshold", AT(gradient_threshold), SWITCH,
     .models = THRESHOLD},
    {"Strength", "Strength", AT(strength), BOUNDED, 1, 0, CDIFF_MAX_STRENGTH, .models = DENOISING},
    {"NoiseLevel", "Noise Level", AT(noise_level), REAL, .models = DENOISING},
    {"NoiseType", "Noise Type", AT(noise_type), INT, .greatest = CDIFF_PHOTON_COUNTS,
     .models = DENOISING},
    {"BoundaryX", "Boundary X", AT(boundary[0]), INT, .greatest = CDIFF_VALUE,
     .models = DIFFUSING | STEADY},
    {"BoundaryY", "Boundary Y", AT(boundary[1]), INT, .greatest = CDIFF_VALUE,
     .models = DIFFUSING | STEADY},
    {"BoundaryZ", "Boundary Z", AT(boundary[2]), INT, .greatest = CDIFF_VALUE,
     .models = DIFFUSING | STEADY},
    {"AxisWeights", "One of the Axis Weights", AT(axis_weights), REAL, 1,
     .models = DIFFUSING | STEADY, .count = 3},
    {"NoDataValues", "No Data Values", AT(no_data_values), LIST, .count = CDIFF_MAX_NO_DATA,
     .length_offset = AT(no_data_count)},
    {"FaceValues", "One of the Face Values", AT(face_values), ANY,
     .models = 1 << CDIFF_LINEAR | STEADY, .count = 6},
    {"FirstFrame", "The first frame", AT(frames[0]), INT64, .greatest = CDIFF_MAX_ITERATIONS,
     .models = DIFFUSING},
    {"LastFrame", "The last frame", AT(frames[1]), INT64, -1, -1, CDIFF_MAX_ITERATIONS,
     .models = DIFFUSING},
    {"Tolerance", "Tolerance", AT(tolerance), BOUNDED, 1e-4, 1e-13, 1, .models = STEADY},
    {"ComputeFlux", "Compute Flux", AT(compute_flux), SWITCH, .initial = 1, .models = STEADY},
    {"Axis", "Axis", AT(axis), INT, .greatest = CDIFF_ALL_AXES, .models = TORTUOSITY},
    {"Phases", "Phases", AT(phases), LIST, .models = TORTUOSITY, .count = 2 * CDIFF_MAX_PHASES,
     .length_offset = AT(phase_count)},
    {"Method", "Method", AT(method), INT, .greatest = CDIFF_METHOD_STEPS},
    {"OutputType", "Output Type", AT(result), INT, .greatest = CDIFF_RESULT_SAME_AS_INPUT},
    {"Precision", "The precision", AT(precision), INT, .greatest = CDIFF_PRECISION_DOUBLE},
    {"Backend", "Backend", AT(backend), INT, .greatest = CDIFF_BACKEND_CPU},
    {"Device", "Device", AT(device), INT, -1, .least = -1, .greatest = INT32_MAX},
    {"Transfer", "Transfer", AT(transfer), INT, .greatest = CDIFF_PAGEABLE},
    {"BlockSize", "Block Size", AT(block_size), INT, .greatest = CDIFF_MAX_BLOCK_SIZE},
    {"Streams", "Streams", AT(streams), INT, .greatest = INT32_MAX},
    {"Threads", "The thread count", AT(threads), INT, .greatest = CDIFF_MAX_THREADS},
    {"MemoryLimit", "Memory Limit", AT(memory_limit), .kind = MEBIBYTES}};

enum { SETTINGS = sizeof table / sizeof *table };

// ---- Fields -------------------------------------------------------------------------------------

static int count_of(const setting* self, const cdiff_settings* settings) {
  return self->kind == LIST ? *(const int*)((const char*)settings + self->length_offset)
                            : (int)cd_max(self->count, 1);
}

static void set_count(const setting* self, cdiff_settings* settings, int count) {
  if (self->kind == LIST)
    *(int*)((char*)settings + self->length_offset) = count;
}

typedef union field {
  int as_int;
  int64_t as_int64;
  uint64_t as_bytes;
  double as_real;
} field;

static size_t size_of(const setting* self) {
  return self->kind == INT ? sizeof(int) : sizeof(field);
}

static double load(const setting* self, const cdiff_settings* settings, int index) {
  field value;
  memcpy(&value, (const char*)settings + self->offset + index * size_of(self), size_of(self));
  switch (self->kind) {
  case INT: return value.as_int;
  case INT64: return (double)value.as_int64;
  case MEBIBYTES: return (double)value.as_bytes / (double)CD_MIB;
  default: return value.as_real;
  }
}

static void store(const setting* self, cdiff_settings* settings, int index, double number) {
  field value;
  switch (self->kind) {
  case INT: value.as_int = (int)number; break;
  case INT64: value.as_int64 = (int64_t)number; break;
  case MEBIBYTES: value.as_bytes = (uint64_t)ceil(number * (double)CD_MIB); break;
  default: value.as_real = number;
  }
  memcpy((char*)settings + self->offset + index * size_of(self), &value, size_of(self));
}

cdiff_settings cd_default_settings(void) {
  cdiff_settings settings = {.struct_size = sizeof settings};
  for (const setting* self = table; self < table + SETTINGS; self++)
    for (int i = 0; i < count_of(self, &settings); i++)
      store(self, &settings, i, self->initial);
  return settings;
}

// ---- Checks -------------------------------------------------------------------------------------

static cdiff_status check_value(const setting* self, double value, cd_message* message) {
  switch (self->kind) {
  case INT:
  case INT64: return cd_check_whole(self->label, value, self->least, self->greatest, message);
  case BOUNDED:
    if (value >= self->least && value <= self->greatest)
      return CDIFF_OK;
    return cd_fail(message, CDIFF_INVALID, "%s is %g; it must be from %g to %g.", self->label,
                   value, self->least, self->greatest);
  case ANY:
  case MEBIBYTES:
  case LIST: return CDIFF_OK;
  default:
    if (isfinite(value) && (value > 0 || (value == 0 && self->kind == REAL)))
      return CDIFF_OK;
    return cd_fail(message, CDIFF_INVALID, "%s is %g; it must be finite and %s 0.", self->label,
                   value, self->kind == REAL ? "at least" : "above");
  }
}

static cdiff_status check_count(const setting* self, int count, cd_message* message) {
  const int most = (int)cd_max(self->count, 1);
  if (self->kind == LIST ? count >= 0 && count <= most : count == most)
    return CDIFF_OK;
  return cd_fail(message, CDIFF_INVALID, "%s has %d values; it takes %s%d.",
                 self->kind == LIST ? self->label : self->name, count,
                 self->kind == LIST ? "at most " : "", most);
}

static bool applies(const setting* self, const cdiff_settings* settings) {
  if (self->models == 0)
    return true;
  if (settings->filter != CDIFF_FILTER_DIFFUSION)
    return self->models >> (FILTER_BIT + settings->filter) & 1;
  return (self->models & DIFFUSING) == DIFFUSING || self->models >> settings->model & 1;
}

static cdiff_status check_phases(const cdiff_settings* settings, cd_message* message) {
  const double* phases = settings->phases;
  if (settings->phase_count % 2 != 0)
    return cd_fail(message, CDIFF_INVALID,
                   "Phases has %d values; it takes pairs of a label and its diffusivity.",
                   settings->phase_count);
  for (int i = 0; i < settings->phase_count; i += 2) {
    if (!isfinite(phases[i]) || !isfinite(phases[i + 1]) || phases[i + 1] < 0)
      return cd_fail(message, CDIFF_INVALID,
                     "Phases gives the label %g a diffusivity of %g; both must be finite, and the "
                     "second not negative.",
                     phases[i], phases[i + 1]);
    for (int earlier = 0; earlier < i; earlier += 2)
      if (phases[earlier] == phases[i])
        return cd_fail(message, CDIFF_INVALID, "Phases lists the label %g twice. Keep one of them.",
                       phases[i]);
  }
  return CDIFF_OK;
}

// A width is that of all iterations, so some of them have less of it.
static void keep_to_frames(cdiff_settings* settings) {
  const int64_t all = settings->iterations, last = settings->frames[1];
  settings->iterations = cd_max((last < 0 ? all : cd_min(last, all)) - settings->frames[0], 0);
  if (settings->iterations < all)
    settings->gaussian_width *= sqrt((double)settings->iterations / (double)all);
}

// A setting that does not apply is hidden from the user, and so cannot be at fault.
cdiff_status cd_admit_settings(cdiff_settings* settings, cd_message* message) {
  for (const setting* self = table; self < table + SETTINGS; self++) {
    if (!applies(self, settings))
      set_count(self, settings, 0);
    CD_TRY(check_count(self, count_of(self, settings), message));
    for (int i = 0; i < count_of(self, settings); i++) {
      if (!applies(self, settings))
        store(self, settings, i, self->initial);
      CD_TRY(check_value(self, load(self, settings, i), message));
    }
  }
  keep_to_frames(settings);
  return check_phases(settings, message);
}

// ---- By name ------------------------------------------------------------------------------------

static const setting* find(const char* name) {
  for (const setting* self = table; name && self < table + SETTINGS; self++)
    if (strcmp(self->name, name) == 0)
      return self;
  return NULL;
}

static cdiff_status check_fit(const setting* self, double value, cd_message* message) {
  if (self->kind == MEBIBYTES)
    return cd_check_whole(self->label, value < 0 ? floor(value) : ceil(value), 0, INT32_MAX,
                          message);
  const bool fits = self->kind > INT64 || (value == rint(value) && fabs(value) <= INT32_MAX);
  return fits ? CDIFF_OK : check_value(self, value, message);
}

cdiff_status cd_set_setting(cdiff_settings* settings, const char* name, const double* values,
                            int count, cd_message* message) {
  const setting* self = find(name);
  if (!self)
    return cd_fail(message, CDIFF_INVALID, "There is no setting named \"%s\".", name ? name : "");
  CD_TRY(check_count(self, count, message));
  if (count > 0 && !values)
    return cd_fail(message, CDIFF_INVALID, "The values of %s are NULL.", name);
  for (int i = 0; i < count; i++)
    CD_TRY(check_fit(self, values[i], message));
  for (int i = 0; i < count; i++)
    store(self, settings, i, values[i]);
  set_count(self, settings, count);
  return CDIFF_OK;
}

int cdiff_get(const cdiff_settings* settings, const char* name, double* values) {
  const setting* self = find(name);
  cd_message unread;
  if (!self || CD_CHECK_STRUCT(cdiff_settings, settings, &unread) != CDIFF_OK)
    return -1;
  const int count = (int)cd_clamp(count_of(self, settings), 0, cd_max(self->count, 1));
  for (int i = 0; i < count; i++)
    values[i] = load(self, settings, i);
  return count;
}

const char* cdiff_setting_name(int index) {
  return index >= 0 && index < SETTINGS ? table[index].name : NULL;
}
