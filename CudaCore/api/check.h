// What one rank can check of a request by itself.
#pragma once

#include "platform/status.h"

cdiff_status cd_check_whole(const char* name, double value, double least, double greatest,
                            cd_message* message);

// Fails unless the caller's struct is there, and starts with the size of its type.
#define CD_CHECK_STRUCT(type, given, message) cd_check_struct(#type, sizeof(type), given, message)
cdiff_status cd_check_struct(const char* name, size_t size, const void* given, cd_message* message);

// Checks an image, and drops the arrays that the filter has no use for.
cdiff_status cd_admit_image(cdiff_image* image, const cdiff_settings* settings,
                            cd_message* message);

// The image, with the outputs of one of its filter's solves in the place of the first one's.
cdiff_image cd_image_of_solve(const cdiff_image* image, int solve);

cdiff_status cd_check_collection(const cdiff_collection* collection, cd_message* message);
cdiff_status cd_check_comm(const cdiff_team* comm, cd_message* message);

// The input of tortuosity has one component.
cdiff_status cd_check_labels(int components, cd_message* message);
