#include <cuda_diffusion.h>
#include <stdio.h>

int main(void) {
  const float input[5] = {0, 0, 1, 0, 0};
  float output[5];
  const cdiff_image image = {.struct_size = sizeof image,
                             .size = {5, 1, 1},
                             .spacing = {1, 1, 1},
                             .components = 1,
                             .input = {input, CDIFF_FLOAT32},
                             .output = output,
                             .output_type = CDIFF_FLOAT32};
  cdiff_settings settings;
  cdiff_default_settings(&settings, sizeof settings);
  settings.iterations = 1;

  cdiff_context* context = cdiff_create();
  const cdiff_status status = cdiff_run(context, &settings, &image, NULL);
  if (status == CDIFF_OK)
    printf("%.3f %.3f %.3f %.3f %.3f\n", output[0], output[1], output[2], output[3], output[4]);
  else
    fprintf(stderr, "%s\n", cdiff_message(context));
  cdiff_destroy(context);
  return status != CDIFF_OK;
}
