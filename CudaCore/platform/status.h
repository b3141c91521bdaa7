// A failure is a status, passed up by CD_TRY, and a message, written once where it happens.
#pragma once

#include "cuda_diffusion.h"

// MinGW's plain `printf` is Microsoft's, which knows no %zu.
#ifdef __MINGW32__
#define CD_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define CD_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

typedef struct cd_message {
  char text[768];
} cd_message;

// Writes the message and returns the status.
cdiff_status cd_fail(cd_message* message, cdiff_status status, const char* format, ...)
    CD_PRINTF(3, 4);

cdiff_status cd_fail_host_memory(cd_message* message, const char* purpose);

// Adds a sentence or two to the report's warning.
void cd_warn(cdiff_report* report, const char* format, ...) CD_PRINTF(2, 3);

void cd_set_method(cdiff_report* report, const char* name);

#define CD_TRY(call)                                                                               \
  do {                                                                                             \
    const cdiff_status cd_tried = (call);                                                          \
    if (cd_tried != CDIFF_OK)                                                                      \
      return cd_tried;                                                                             \
  } while (0)
