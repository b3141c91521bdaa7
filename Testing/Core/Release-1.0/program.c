/* A program written and compiled against the header of release 1.0, which lies beside it and never
 * changes. Its structs are shorter than today's, and what follows each must stay untouched. */
#include "cuda_diffusion.h"

#include <stdio.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
  if (!(condition))                                                                                \
  return printf("Not so: %s\n%s\n", #condition, cdiff_message(context))

int main(void) {
  struct {
    cdiff_settings settings;
    unsigned char after_settings[512];
    cdiff_image pieces[2];
    unsigned char after_pieces[512];
    cdiff_report report;
    unsigned char after_report[512];
  } all;
  memset(&all, 0xAB, sizeof all);
  cdiff_context* context = cdiff_create();
  cdiff_default_settings(&all.settings, sizeof all.settings);
  REQUIRE(all.settings.iterations == 10 && all.settings.device == -1);
  all.settings.iterations = 1;
  all.settings.time_step = 0.25;

  const short values[6] = {0, 0, 8, 0, 0, 0};
  float result[6];
  for (int64_t i = 0; i < 2; i++)
    all.pieces[i] =
        (cdiff_image){.struct_size = sizeof(cdiff_image),
                      .size = {3, 1, 1},
                      .spacing = {1, 1, 1},
                      .components = 1,
                      .input = {values + 3 * i, CDIFF_INT16},
                      .output = result + 3 * i,
                      .output_type = cdiff_working_type(CDIFF_INT16, all.settings.precision),
                      .start = {3 * i}};
  all.report.struct_size = sizeof all.report;
  REQUIRE(cdiff_run_pieces(context, &all.settings, all.pieces, 2, NULL, &all.report) == CDIFF_OK);
  REQUIRE(result[0] == 0 && result[1] == 2 && result[2] == 4 && result[3] == 2 && result[4] == 0);
  REQUIRE(all.report.struct_size == sizeof all.report && all.report.steps == 1);
  REQUIRE(all.report.diffusion_time == 0.25 && all.report.warning[0] == '\0');
  REQUIRE(cdiff_run(context, &all.settings, all.pieces, &all.report) == CDIFF_OK && result[2] == 6);
  for (size_t i = 0; i < sizeof all.after_report; i++)
    REQUIRE(all.after_settings[i] == 0xAB && all.after_pieces[i] == 0xAB &&
            all.after_report[i] == 0xAB);
  cdiff_release_memory(context);
  cdiff_destroy(context);
  return 0;
}
