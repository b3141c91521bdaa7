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
  MEBIBYTES, // kept as bytes
  LIST       // of any doubles
} kind;

typedef struct setting {
  const char *name, *label;
  size_t offset;
  kind kind;
  double initial;
  int least, greatest;
  unsigned models; // one bit for each that it applies to; 0 for all
  int count;       // of its values, if that is not 1
} setting;

#define AT(field) offsetof(cdiff_settings, field)
#define ITK (1 << CDIFF_ITK_GRADIENT | 1 << CDIFF_ITK_CURVATURE)

// The model comes before the settings that depend on it.
static const setting table[] = {
    {"Iterations", "Iterations", AT(iterations), INT64, 10, .greatest = CDIFF_MAX_ITERATIONS},
    {"Diffusivity", "Diffusivity", AT(diffusivity), REAL, .initial = 1},
    {"TimeStep", "Time Step", AT(time_step), .kind = REAL},
    {"Model", "Model", AT(model), INT, .greatest = CDIFF_ITK_CURVATURE},
    {"GaussianWidth", "Gaussian Width", AT(gaussian_width), REAL, .models = 1 << CDIFF_LINEAR},
    {"EdgeFunction", "Edge Function", AT(edge_function), INT, .greatest = CDIFF_HUBER,
     .models = 1 << CDIFF_PERONA_MALIK},
    {"Contrast", "Contrast", AT(contrast), REAL, .models = 1 << CDIFF_PERONA_MALIK},
    {"Conductance", "Conductance", AT(conductance), POSITIVE, 1, .models = ITK},
    {"BoundaryX", "Boundary X", AT(boundary[0]), INT, .greatest = CDIFF_PERIODIC},
    {"BoundaryY", "Boundary Y", AT(boundary[1]), INT, .greatest = CDIFF_PERIODIC},
    {"BoundaryZ", "Boundary Z", AT(boundary[2]), INT, .greatest = CDIFF_PERIODIC},
    {"AxisWeights", "One of the Axis Weights", AT(axis_weights), REAL, 1, .count = 3},
    {"NoDataValues", "No Data Values", AT(no_data_values), LIST, .count = CDIFF_MAX_NO_DATA},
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
  return self->kind == LIST ? settings->no_data_count : (int)cd_max(self->count, 1);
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

// A setting that the model ignores is hidden from the user, and so cannot be at fault.
cdiff_status cd_check_settings(const cdiff_settings* settings, cd_message* message) {
  for (const setting* self = table; self < table + SETTINGS; self++) {
    if (self->models != 0 && !(self->models >> settings->model & 1))
      continue;
    CD_TRY(check_count(self, count_of(self, settings), message));
    for (int i = 0; i < count_of(self, settings); i++)
      CD_TRY(check_value(self, load(self, settings, i), message));
  }
  return CDIFF_OK;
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
  if (self->kind == LIST)
    settings->no_data_count = count;
  return CDIFF_OK;
}

int cd_get_setting(const cdiff_settings* settings, const char* name, double* values) {
  const setting* self = find(name);
  if (!self)
    return -1;
  const int count = (int)cd_clamp(count_of(self, settings), 0, CDIFF_MAX_NO_DATA);
  for (int i = 0; i < count; i++)
    values[i] = load(self, settings, i);
  return count;
}

const char* cd_setting_name(int index) {
  return index >= 0 && index < SETTINGS ? table[index].name : NULL;
}
