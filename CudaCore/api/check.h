// What one rank can check of a request by itself.
#pragma once

#include "platform/status.h"

cdiff_status cd_check_whole(const char* name, double value, double least, double greatest,
                            cd_message* message);

cdiff_status cd_check_image(const cdiff_image* image, cd_message* message);
cdiff_status cd_check_collection(const cdiff_collection* collection, cd_message* message);
cdiff_status cd_check_team(const cdiff_team* team, cd_message* message);
