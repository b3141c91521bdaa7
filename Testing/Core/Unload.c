// Loads the library that it is given, runs it on several threads, and unloads it, a few times.
#include "cuda_diffusion.h"

#include <dlfcn.h>
#include <string.h>
#include <threads.h>

#define LOAD(library, function)                                                                    \
  __typeof__(function)* loaded_##function;                                                         \
  memcpy(&loaded_##function, &(void*){dlsym(library, #function)}, sizeof loaded_##function)

static int run_once(void* path) {
  enum { SIDE = 64 };
  static float values[SIDE * SIDE * SIDE], result[SIDE * SIDE * SIDE];
  void* const library = dlopen(path, RTLD_NOW);
  if (!library)
    return 1;
  LOAD(library, cdiff_create);
  LOAD(library, cdiff_default_settings);
  LOAD(library, cdiff_run);
  LOAD(library, cdiff_destroy);
  cdiff_settings settings;
  loaded_cdiff_default_settings(&settings, sizeof settings);
  settings.threads = 4;
  const cdiff_image image = {.struct_size = sizeof image,
                             .size = {SIDE, SIDE, SIDE},
                             .spacing = {1, 1, 1},
                             .components = 1,
                             .input = {values, CDIFF_FLOAT32},
                             .output = result,
                             .output_type = CDIFF_FLOAT32};
  cdiff_context* const context = loaded_cdiff_create();
  const cdiff_status status = loaded_cdiff_run(context, &settings, &image, NULL);
  loaded_cdiff_destroy(context);
  dlclose(library);
  return status != CDIFF_OK;
}

// OpenMP ends its helpers with the thread that started them, which is after the library has gone.
int main(int count, char** arguments) {
  int failed = count != 2;
  for (int i = 0; i < 3 && !failed; i++) {
    thrd_t thread;
    if (thrd_create(&thread, run_once, arguments[1]) != thrd_success ||
        thrd_join(thread, &failed) != thrd_success)
      return 1;
  }
  return failed;
}
