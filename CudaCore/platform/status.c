#include "platform/status.h"

#include <stdarg.h>
#include <stdio.h>

cdiff_status cd_fail(cd_message* message, cdiff_status status, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message->text, sizeof message->text, format, arguments);
  va_end(arguments);
  return status;
}

cdiff_status cd_fail_host_memory(cd_message* message, const char* purpose) {
  return cd_fail(message, CDIFF_OUT_OF_MEMORY,
                 "The host has no memory left for %s. Free some, or set a Memory Limit.", purpose);
}
