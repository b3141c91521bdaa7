#include "platform/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

void cd_warn(cdiff_report* report, const char* format, ...) {
  size_t used = strlen(report->warning);
  if (used > 0 && used + 1 < sizeof report->warning)
    report->warning[used++] = ' ';
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(report->warning + used, sizeof report->warning - used, format, arguments);
  va_end(arguments);
}

void cd_set_method(cdiff_report* report, const char* name) {
  snprintf(report->method, sizeof report->method, "%s", name);
}
