// What the runtime needs of a back end. The runtime owns the plan, the slabs and the halos; a back
// end only holds memory, copies boxes and runs kernels.
#pragma once

#include "backends/stage.h"
#include "backends/staging/copy_batch.h"
#include "generated/setting_groups.h"
#include "platform/status.h"

enum { CD_MAX_STREAMS = 16 };

// What this process may use of its machine, which it may share with other ranks.
typedef struct cd_node {
  int rank, ranks;
  int threads;
  int64_t free_bytes;
  int gpu_sharers; // ranks that start with the same GPU
} cd_node;

// Fixed for one run.
typedef struct cd_setup {
  const cd_execution_settings* settings;
  const cd_node* node;
  const cd_piece* on_device; // the image, if its arrays lie in device memory
  int64_t wanted_bytes;      // roughly what the whole job needs at once
  cd_message* message;       // for the failures of every operation
} cd_setup;

// The kernels that a solver will use.
typedef struct cd_kernel_set {
  cdiff_type real_type;
  cd_stencil stencil;
  bool varying, planar;
  bool operations[CD_OPERATIONS];
  bool uses_box_kernels;
  bool steps_conduction; // among those
} cd_kernel_set;

// What the planner needs to know of a back end.
typedef struct cd_traits {
  int64_t free_bytes;
  int streams;          // slabs in flight that serve it best
  int64_t slab_bytes;   // and their size
  double transfer_cost; // of a sample's trip up and down, in linear steps
  bool is_host;         // working memory is the host's, so less of it is better
  bool must_fit;        // the image cannot be streamed through it
  bool has_kept_memory; // all that the last run had, as it left it

  // These depend on the kernels.
  int depth;         // the most steps in a sweep, or in a launch of CD_STEP_CONDUCTION
  double batch_work; // the work between two chances to cancel, in linear steps of a sample
} cd_traits;

typedef struct cd_backend cd_backend;

// A device copy holds the arrays of an image in one piece, in their own types. While there is one,
// copies and scans of that piece work on it, and results go on to the host.
typedef struct cd_device_copy_operations {
  // The bytes that it would take, or 0 if the piece cannot have one.
  int64_t (*measure)(cd_backend* self, const cd_piece* piece);
  // `filled` tells that it still holds this input from an earlier run.
  cdiff_status (*open)(cd_backend* self, const cd_piece* piece, bool* filled);
  // Uploads the planes before `last` that it lacks. `copy` does so too, so that they can arrive
  // while stages run.
  cdiff_status (*fill)(cd_backend* self, int64_t last);
  void (*close)(cd_backend* self);
} cd_device_copy_operations;

typedef struct cd_backend_operations {
  // Starts a run, and fills in the traits and the report's device.
  cdiff_status (*begin)(cd_backend* self, const cd_setup* setup, cd_traits* traits,
                        cdiff_report* report);
  // Fills in the traits that depend on the kernels, and the report's block size.
  cdiff_status (*load)(cd_backend* self, const cd_kernel_set* kernels, cd_traits* traits,
                       cdiff_report* report);
  // Gives the run its working memory, whose first `constant_bytes` kernels only read. It takes
  // the place of any that the run had.
  cdiff_status (*reserve)(cd_backend* self, int64_t bytes, int64_t constant_bytes, void** memory);
  // Gives it another block, which lasts as long as that memory does. These are numbered from 0, and
  // a new one takes the place of any from its number on.
  cdiff_status (*reserve_more)(cd_backend* self, int number, int64_t bytes, void** memory);
  // Merges the extrema of a box of the input into `extrema`.
  cdiff_status (*scan)(cd_backend* self, const cd_view* input, cd_box box, cd_extrema* extrema);
  // There is at least one copy, and either all or none are of arrays on the device. Later stages
  // wait for the copies, but the copies do not wait for earlier stages. Those of arrays on the
  // device may still be running when this returns.
  cdiff_status (*copy)(cd_backend* self, const cd_copy_batch* batch);
  // Returns when all downloads are complete, and have merged their ranges.
  cdiff_status (*finish)(cd_backend* self);
  // Stages run in order, and may still be running when this returns.
  cdiff_status (*compute)(cd_backend* self, const cd_stage* stage, const cd_slab* slab);
  // Adds to the sums, after the stages before it.
  cdiff_status (*sum)(cd_backend* self, const cd_sum_launch* sum, double sums[2]);
  // Tile kernels run in order with the stages, and may still be running when this returns.
  cdiff_status (*launch_on_tile)(cd_backend* self, const cd_tile_launch* params);
  // Merges the maxima that tile kernels have found since the last call, or since `load`.
  cdiff_status (*collect)(cd_backend* self, double found[CD_MAXIMA]);
  // Level kernels run in order too. Given a reduction to merge into, this waits for the kernel.
  cdiff_status (*launch_on_level)(cd_backend* self, const cd_level_launch* params,
                                  cd_reduction* reduction);
  // `wait` returns when the stages before the `mark` of the same number are done. The numbers run
  // from 0 to CD_MAX_STREAMS.
  cdiff_status (*mark)(cd_backend* self, int number);
  cdiff_status (*wait)(cd_backend* self, int number);
  // Follows every `begin`, even one that failed. It may be told to keep all of the working memory.
  void (*end)(cd_backend* self, bool succeeded, bool keeps_memory);
  // Gives up what it keeps between runs.
  void (*release)(cd_backend* self);
  const cd_device_copy_operations* device_copy; // NULL if it makes none
} cd_backend_operations;

struct cd_backend {
  const cd_backend_operations* operations;
};

// Both return NULL if memory is short. To destroy a back end, release it and free it.
cd_backend* cd_create_cpu_backend(void);
cd_backend* cd_create_cuda_backend(void);

// ---- The GPUs, outside a run --------------------------------------------------------------------

// A fingerprint of the GPU that a rank starts with, or 0. It makes no CUDA context.
double cd_gpu_identity(const cd_execution_settings* settings, int node_rank);

// The rate of that GPU in a real type, over an H100's in float, or 0. It makes no context either.
double cd_gpu_speed(const cd_execution_settings* settings, int node_rank, cdiff_type real_type);

// Returns when all the work that this process has queued on its GPUs is done.
void cd_wait_for_gpus(void);

// Whether a run has paid for starting CUDA.
bool cd_is_gpu_started(void);

// Pins whole pages of host memory, which the GPU of the last run can then write straight into. With
// 0 bytes it unpins them. Returns whether it succeeded.
bool cd_set_pinned(const cd_backend* cuda, void* memory, size_t bytes);
