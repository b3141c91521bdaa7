// The caller's structs, which may come from the header of an earlier release.
#pragma once

#include "platform/status.h"

typedef enum cd_struct {
  CD_SETTINGS_STRUCT,
  CD_IMAGE_STRUCT,
  CD_REPORT_STRUCT,
  CD_TEAM_STRUCT,
  CD_BLOCK_STRUCT,
  CD_COLLECTION_STRUCT
} cd_struct;

// Fails unless the struct has the size that some release gave it.
cdiff_status cd_check_struct(cd_struct kind, const void* given, cd_message* message);

// Copies the fields that the caller's struct has over those of one of this release.
cdiff_status cd_read_struct(cd_struct kind, const void* given, void* current, cd_message* message);

// The other way, for a struct that was checked.
void cd_write_struct(const void* current, void* given);
