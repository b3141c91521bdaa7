#include "api/settings.h"

#include "api/call.h"
#include "api/check.h"
#include "platform/numbers.h"

#include <float.h>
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
  TABLE      // rows of any doubles
} kind;

typedef struct setting {
  const char *name, *label;
  size_t offset;
  kind kind;
  int count;            // of its values, if that is not 1
  size_t length_offset; // of a table
  double initial;
  double least, greatest;
  unsigned filters; // one bit for each that it applies to
  unsigned models;  // likewise, among those of diffusion; 0 for all
} setting;

#define AT(field) offsetof(cdiff_settings, field)

// The filter and the model come before the settings that depend on them.
static const setting table[] = {
#include "generated/settings.def"
};

enum { SETTINGS = sizeof table / sizeof *table };

// ---- Fields -------------------------------------------------------------------------------------

static int count_of(const setting* self, const cdiff_settings* settings) {
  return self->kind == TABLE ? *(const int*)((const char*)settings + self->length_offset)
                             : (int)cd_max(self->count, 1);
}

static void set_count(const setting* self, cdiff_settings* settings, int count) {
  if (self->kind == TABLE)
    *(int*)((char*)settings + self->length_offset) = count;
}

static double load(const setting* self, const cdiff_settings* settings, int index) {
  const void* const field = (const char*)settings + self->offset;
  switch (self->kind) {
  case INT: return ((const int*)field)[index];
  case INT64: return (double)((const int64_t*)field)[index];
  case MEBIBYTES: return (double)((const uint64_t*)field)[index] / (double)CD_MIB;
  default: return ((const double*)field)[index];
  }
}

static void store(const setting* self, cdiff_settings* settings, int index, double number) {
  void* const field = (char*)settings + self->offset;
  switch (self->kind) {
  case INT: ((int*)field)[index] = (int)number; break;
  case INT64: ((int64_t*)field)[index] = (int64_t)number; break;
  case MEBIBYTES: ((uint64_t*)field)[index] = (uint64_t)ceil(number * (double)CD_MIB); break;
  default: ((double*)field)[index] = number;
  }
}

cdiff_settings cd_default_settings(void) {
  cdiff_settings settings = {.struct_size = sizeof settings};
  for (const setting* self = table; self < table + SETTINGS; self++)
    for (int i = 0; i < count_of(self, &settings); i++)
      store(self, &settings, i, self->initial);
  return settings;
}

void cdiff_default_settings(cdiff_settings* settings, size_t struct_size) {
  cdiff_settings defaults = cd_default_settings();
  defaults.struct_size = struct_size;
  memcpy(settings, &defaults, struct_size < sizeof defaults ? struct_size : sizeof defaults);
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
  case TABLE: return CDIFF_OK;
  default:
    if (isfinite(value) && (value > 0 || (value == 0 && self->kind == REAL)))
      return CDIFF_OK;
    return cd_fail(message, CDIFF_INVALID, "%s is %g; it must be finite and %s 0.", self->label,
                   value, self->kind == REAL ? "at least" : "above");
  }
}

static cdiff_status check_count(const setting* self, int count, cd_message* message) {
  const int most = (int)cd_max(self->count, 1);
  if (self->kind == TABLE ? count >= 0 && count <= most : count == most)
    return CDIFF_OK;
  return cd_fail(message, CDIFF_INVALID, "%s has %d values; it takes %s%d.",
                 self->kind == TABLE ? self->label : self->name, count,
                 self->kind == TABLE ? "at most " : "", most);
}

static bool applies(const setting* self, const cdiff_settings* settings) {
  const bool has_models = self->models != 0 && settings->filter == CDIFF_FILTER_DIFFUSION;
  return (self->filters == ~0U || self->filters >> settings->filter & 1) &&
         (!has_models || self->models >> settings->model & 1);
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

// Narrows the run to the chosen frames. A Gaussian width is of all iterations, and shrinks too.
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

uint64_t cd_key_of_settings(const cdiff_settings* settings) {
  uint64_t key = 1;
  for (const setting* self = table; self < table + SETTINGS; self++) {
    key = cd_hash(key, self->name, 1);
    for (int i = 0; self->offset != AT(time) && i < count_of(self, settings); i++)
      key = cd_hash(key, &(double){load(self, settings, i)}, sizeof(double));
  }
  return key;
}

// Two filters may each have a setting of one name. The settings' own filter then decides.
static const setting* find(const cdiff_settings* settings, const char* name) {
  const setting* found = NULL;
  const unsigned filter = 1U << ((unsigned)settings->filter % 32);
  for (const setting* self = table; name && self < table + SETTINGS; self++)
    if (strcmp(self->name, name) == 0) {
      if (self->filters & filter)
        return self;
      found = found ? found : self;
    }
  return found;
}

static cdiff_status check_fit(const setting* self, double value, cd_message* message) {
  if (self->kind == MEBIBYTES)
    return cd_check_whole(self->label, value < 0 ? floor(value) : ceil(value), 0, INT32_MAX,
                          message);
  const bool fits = self->kind > INT64 || (value == rint(value) && fabs(value) <= INT32_MAX);
  return fits ? CDIFF_OK : check_value(self, value, message);
}

cdiff_status cdiff_set(cdiff_context* context, cdiff_settings* settings, const char* name,
                       const double* values, int count) {
  cd_message unread;
  cd_message* message = context ? &context->message : &unread;
  CD_TRY(CD_CHECK_STRUCT(cdiff_settings, settings, message));
  const setting* self = find(settings, name);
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
  cd_message unread;
  const bool is_sound = CD_CHECK_STRUCT(cdiff_settings, settings, &unread) == CDIFF_OK;
  const setting* self = is_sound ? find(settings, name) : NULL;
  if (!self)
    return -1;
  const int count = (int)cd_clamp(count_of(self, settings), 0, cd_max(self->count, 1));
  for (int i = 0; i < count; i++)
    values[i] = load(self, settings, i);
  return count;
}

const char* cdiff_setting_name(int index) {
  const cdiff_settings defaults = cd_default_settings();
  for (const setting* self = table; self < table + SETTINGS; self++)
    if (find(&defaults, self->name) == self && index-- == 0)
      return self->name;
  return NULL;
}
