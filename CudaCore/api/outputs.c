// The arrays that a front makes for a block's results.
#include "api/check.h"
#include "api/entries.h"
#include "filters/filter.h"

cdiff_status cd_refuse_output(const cd_reader* self, size_t bytes) {
  return cd_fail(self->message, CDIFF_OUT_OF_MEMORY,
                 "The host has no memory left for a result of %zu MiB. Free some, or choose a "
                 "smaller Output Type.",
                 bytes / CD_MIB);
}

cdiff_status cd_add_output(const cd_reader* self, int beside, const char* name, cdiff_type type,
                           int components, void** memory) {
  const cdiff_collection* collection = self->collection;
  if (!collection->add)
    return cd_fail(self->message, CDIFF_INVALID,
                   "This filter needs the collection's callback `add`.");
  *memory = collection->add(collection->user, self->number, beside, name, type, components);
  return *memory ? CDIFF_OK
                 : cd_refuse_output(self, self->block->entries[beside].tuples * components *
                                              cd_type_bytes(type));
}

static cdiff_status add_concentrations(const cd_reader* self, const cdiff_settings* settings,
                                       cdiff_image* image) {
  static const char* const names[][2] = {{"Concentration", "Flux"},
                                         {"ConcentrationX", "FluxX"},
                                         {"ConcentrationY", "FluxY"},
                                         {"ConcentrationZ", "FluxZ"}};
  const int solves = cd_count_solves(settings);
  for (int axis = 0; axis < solves; axis++) {
    const char* const* its = names[solves > 1 ? axis + 1 : 0];
    CD_TRY(cd_add_output(self, self->scalars, its[0], image->output_type, 1,
                         axis > 0 ? &image->further[axis - 1].output : &image->output));
    CD_TRY(cd_add_output(self, self->scalars, its[1], image->flux_type, 3,
                         axis > 0 ? &image->further[axis - 1].flux : &image->flux));
  }
  return CDIFF_OK;
}

cdiff_status cd_create_outputs(const cd_reader* self, const cdiff_settings* settings,
                               cdiff_image* image) {
  const char* const name = self->collection->result;
  const int namesake = cd_is_given(name) ? cd_find_entry(self->block, self->on_cells, name) : -1;
  if (namesake >= 0 && namesake != self->scalars)
    return cd_fail(self->message, CDIFF_INVALID,
                   "The input already has an array named \"%s\". Choose another Result Array Name.",
                   name);
  const cdiff_entry* entry = &self->block->entries[self->scalars];
  CD_TRY(
      cd_check_whole("The number of components", entry->components, 1, INT32_MAX, self->message));
  image->components = entry->components;
  image->output_type = cdiff_result_type(settings, entry->type, entry->components);
  image->flux_type = image->output_type >= CDIFF_FLOAT32 ? image->output_type : CDIFF_FLOAT32;
  if (cd_filter_of(settings)->role == CD_LABELS) {
    CD_TRY(cd_check_labels(entry->components, self->message));
    return add_concentrations(self, settings, image);
  }
  const size_t bytes = cd_entry_bytes(entry, image->output_type);
  self->collection->create(self->collection->user, self->number, self->scalars, bytes, image);
  if (!image->output)
    return cd_refuse_output(self, bytes);
  if (!cd_filter_of(settings)->has_flux || !settings->compute_flux)
    return CDIFF_OK;
  const char* const taken = cd_is_given(name) ? name : entry->name;
  if (taken && strcmp(taken, "Flux") == 0)
    return cd_fail(
        self->message, CDIFF_INVALID,
        "The result would be named \"Flux\", as its flux is. Choose another Result Array Name.");
  return cd_add_output(self, self->scalars, "Flux", image->flux_type, 3 * entry->components,
                       &image->flux);
}
