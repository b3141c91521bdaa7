#include "api/structs.h"

#include <string.h>

// An earlier release's struct ends where the first field that it lacks begins.
static const struct {
  const char* name;
  size_t size, size_in_1_0;
} structs[] = {
    [CD_SETTINGS_STRUCT] = {"cdiff_settings", sizeof(cdiff_settings),
                            offsetof(cdiff_settings, method)},
    [CD_IMAGE_STRUCT] = {"cdiff_image", sizeof(cdiff_image), offsetof(cdiff_image, ghosts)},
    [CD_REPORT_STRUCT] = {"cdiff_report", sizeof(cdiff_report), offsetof(cdiff_report, method)},
    [CD_TEAM_STRUCT] = {"cdiff_team", sizeof(cdiff_team), sizeof(cdiff_team)},
    [CD_BLOCK_STRUCT] = {"cdiff_block", sizeof(cdiff_block), sizeof(cdiff_block)},
    [CD_COLLECTION_STRUCT] = {"cdiff_collection", sizeof(cdiff_collection),
                              sizeof(cdiff_collection)}};

static size_t size_of(const void* given) {
  return *(const size_t*)given;
}

static void copy_fields(void* to, const void* from, size_t size) {
  memcpy((size_t*)to + 1, (const size_t*)from + 1, size - sizeof(size_t));
}

cdiff_status cd_check_struct(cd_struct kind, const void* given, cd_message* message) {
  const char* const name = structs[kind].name;
  if (!given)
    return cd_fail(message, CDIFF_INVALID, "A pointer to a %s is NULL.", name);
  if (size_of(given) == structs[kind].size || size_of(given) == structs[kind].size_in_1_0)
    return CDIFF_OK;
  return cd_fail(message, CDIFF_INVALID, "%s.struct_size is %zu; set it to sizeof(%s), %zu.", name,
                 size_of(given), name, structs[kind].size);
}

cdiff_status cd_read_struct(cd_struct kind, const void* given, void* current, cd_message* message) {
  CD_TRY(cd_check_struct(kind, given, message));
  copy_fields(current, given, size_of(given));
  return CDIFF_OK;
}

void cd_write_struct(const void* current, void* given) {
  copy_fields(given, current, size_of(given));
}
