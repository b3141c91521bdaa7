/* CudaDiffusion: explicit diffusion of images and volumes, on a CUDA device or on the CPU.
 *
 *   cdiff_context* context = cdiff_create();
 *   cdiff_settings settings;
 *   cdiff_default_settings(&settings, sizeof settings);
 *   cdiff_image image = {.struct_size = sizeof image, .size = {nx, ny, nz}, .spacing = {1, 1, 1},
 *                        .components = 1, .input = {values, CDIFF_INT16},
 *                        .output = result, .output_type = CDIFF_FLOAT32};
 *   if (cdiff_run(context, &settings, &image, NULL) != CDIFF_OK)
 *     puts(cdiff_message(context));
 *   cdiff_destroy(context);
 *
 * On one back end the bits of a result do not depend on block size, streams, transfer, memory
 * limit, threads, or how the image is cut into pieces. The one exception is the rounding of sums
 * over the image (automatic contrast, the ITK models), which may differ between two cuts.
 *
 * The library has no global state. One thread at a time may use a context. Each struct starts with
 * its own size, so that later releases can add fields.
 */
#ifndef CUDA_DIFFUSION_H
#define CUDA_DIFFUSION_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define CDIFF_API __attribute__((visibility("default")))
#else
#define CDIFF_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Limits: a request past one of these is refused ------------------------------------------ */

#define CDIFF_MAX_ITERATIONS 10000000
#define CDIFF_MAX_SUBSTEPS 10000     /* in one iteration */
#define CDIFF_MAX_BLOCK_SIZE 1024    /* threads */
#define CDIFF_MAX_THREADS 1024       /* on the host */
#define CDIFF_MAX_VALUES (1LL << 48) /* in an image or a piece */
#define CDIFF_MAX_AXIS 250000000     /* samples along one axis */
#define CDIFF_MAX_PLANE 2000000000LL /* samples in an xy plane of a volume, padding included */

typedef enum cdiff_status {
  CDIFF_OK,
  CDIFF_INVALID,       /* a setting or an image that makes no sense, or is past a limit */
  CDIFF_OUT_OF_MEMORY, /* of the host, or of memory_limit */
  CDIFF_NO_DEVICE,     /* CUDA was asked for and there is no usable GPU */
  CDIFF_DEVICE_FAILED, /* the GPU failed, or has too little free memory */
  CDIFF_CANCELLED      /* by the progress callback */
} cdiff_status;

/* ---- Images ---------------------------------------------------------------------------------- */

typedef enum cdiff_type {
  CDIFF_INT8,
  CDIFF_UINT8,
  CDIFF_INT16,
  CDIFF_UINT16,
  CDIFF_INT32,
  CDIFF_UINT32,
  CDIFF_INT64,
  CDIFF_UINT64,
  CDIFF_FLOAT32,
  CDIFF_FLOAT64
} cdiff_type;

/* Dense host memory: components vary fastest, then x, y and z. */
typedef struct cdiff_array {
  const void* data;
  cdiff_type type;
} cdiff_array;

/* A wall is a sample that keeps its value and exchanges nothing with its neighbours. Besides the
 * optional arrays below, these input values make one: NaN, infinity, and no-data markers, which are
 * magnitudes from 1e36 in a float array and from 1e300 in a double one. */
typedef struct cdiff_image {
  size_t struct_size;
  int64_t size[3]; /* samples; an image with a 0 here is empty, which is no error */
  double spacing[3];
  int components; /* each diffuses by itself */
  cdiff_array input;
  void* output;           /* must not overlap the input; unspecified after a failure */
  cdiff_type output_type; /* integers are rounded and clamped once, at the end */

  /* Optional, with one value a sample. */
  cdiff_array mask;        /* 0 or NaN is a wall */
  cdiff_array valid;       /* a second mask, for the validity of resampled data */
  cdiff_array diffusivity; /* multiplies D; 0 or not finite is a wall, negative is an error */
  const uint8_t* flags;    /* a sample with any of hidden_flags set is a wall */
  uint8_t hidden_flags;

  /* Optional: receives the output's least and greatest value for each component in turn, or NaNs
   * where the run did not learn them (an image with walls, or nothing to do). */
  double* range;

  /* Not 0: the context may keep the input on the GPU, and the caller promises that a later image
   * with this version has the same input and optional arrays. */
  uint64_t version;

  int64_t start[3]; /* cdiff_run_pieces: the index of this piece's first sample */
} cdiff_image;

/* ---- Settings -------------------------------------------------------------------------------- */

typedef enum cdiff_model {
  CDIFF_LINEAR,
  CDIFF_PERONA_MALIK,
  CDIFF_ITK_GRADIENT,
  CDIFF_ITK_CURVATURE
} cdiff_model;

typedef enum cdiff_edge_function {
  CDIFF_RATIONAL,
  CDIFF_EXPONENTIAL,
  CDIFF_TUKEY,
  CDIFF_HUBER
} cdiff_edge_function;

typedef enum cdiff_boundary {
  CDIFF_INSULATED, /* nothing crosses the ends */
  CDIFF_FIXED,     /* the outermost samples keep their values */
  CDIFF_PERIODIC   /* n samples are one period */
} cdiff_boundary;

typedef enum cdiff_precision {
  CDIFF_PRECISION_AUTOMATIC, /* as cdiff_working_type says */
  CDIFF_PRECISION_FLOAT,
  CDIFF_PRECISION_DOUBLE
} cdiff_precision;

typedef enum cdiff_backend {
  /* The CPU for a small job or with no usable GPU, and, with a warning, after the GPU fails. */
  CDIFF_BACKEND_AUTOMATIC,
  CDIFF_BACKEND_CUDA,
  CDIFF_BACKEND_CPU
} cdiff_backend;

typedef enum cdiff_transfer {
  CDIFF_PINNED,  /* through a ring of pinned buffers */
  CDIFF_UNIFIED, /* managed memory; refused unless the whole job fits the device */
  CDIFF_PAGEABLE /* with no pinned memory */
} cdiff_transfer;

/* Called on the job's thread, with a fraction from 0 to 1. Return non-zero to cancel. */
typedef int (*cdiff_progress)(void* user, double fraction);

/* Defaults are in brackets; all others are 0. */
typedef struct cdiff_settings {
  size_t struct_size;
  cdiff_model model;
  int64_t iterations; /* [10] */
  double diffusivity; /* [1] D */
  /* dt. One past the stability limit is split into equal sub-steps. 0 takes half the limit for
   * D = 1. */
  double time_step;
  double gaussian_width;             /* linear: above 0, sets dt to blur by this sigma */
  cdiff_edge_function edge_function; /* Perona-Malik */
  double contrast;                   /* Perona-Malik: the slope of an edge; 0 measures it */
  double conductance;                /* [1] the ITK models */
  cdiff_boundary boundary[3];
  double axis_weights[3]; /* [1 1 1] multiply D along x, y and z */
  cdiff_precision precision;

  cdiff_backend backend;
  int device; /* [-1] GPU index; -1 spreads the ranks of a node over its GPUs */
  cdiff_transfer transfer;
  int block_size;        /* CUDA threads a block, rounded up to whole warps; 0 is automatic */
  int streams;           /* slabs in flight; 1 turns overlap off, 0 is automatic */
  int threads;           /* on the host; 0 follows OMP_NUM_THREADS, or shares out the node */
  uint64_t memory_limit; /* bytes of working memory; 0 is what is free, less a margin */

  cdiff_progress progress;
  void* progress_user;
} cdiff_settings;

CDIFF_API void cdiff_default_settings(cdiff_settings* settings, size_t struct_size);

/* The type of the arithmetic. Automatic is float for float and for integers of up to 16 bits. */
CDIFF_API cdiff_type cdiff_working_type(cdiff_type input, cdiff_precision precision);

/* ---- Running --------------------------------------------------------------------------------- */

/* What ran. Set struct_size before the call. */
typedef struct cdiff_report {
  size_t struct_size;
  cdiff_backend backend;
  char device[256]; /* the GPU's name, or a text that starts with "CPU" */
  double time_step; /* of an iteration */
  int64_t substeps; /* in an iteration */
  int64_t steps;    /* in all */
  double diffusion_time;
  double gaussian_width; /* linear: the sigma of an equal blur, at the peak diffusivity */
  double contrast[2];    /* Perona-Malik: the least and the greatest among the components */
  int block_size;        /* 0 on the CPU */
  int64_t passes;        /* trips of each component through the working memory */
  uint64_t working_bytes;
  int input_reused; /* the input was still on the GPU */
  double milliseconds;
  char warning[768]; /* empty if there is none */
} cdiff_report;

/* Owns the streams, pinned buffers and device memory that are kept between runs. */
typedef struct cdiff_context cdiff_context;

/* Returns NULL if memory is short. It does not start CUDA. */
CDIFF_API cdiff_context* cdiff_create(void);
CDIFF_API void cdiff_destroy(cdiff_context* context);

/* Gives up all that the context keeps. It stays usable. */
CDIFF_API void cdiff_release_memory(cdiff_context* context);

/* The cause and the remedy of the last run's failure; empty after a success. */
CDIFF_API const char* cdiff_message(const cdiff_context* context);

/* Diffuses image->input into image->output. The report may be NULL. */
CDIFF_API cdiff_status cdiff_run(cdiff_context* context, const cdiff_settings* settings,
                                 const cdiff_image* image, cdiff_report* report);

/* ---- Images in pieces ------------------------------------------------------------------------ */

typedef enum cdiff_reduction { CDIFF_SUM, CDIFF_MAX } cdiff_reduction;

/* The processes that share an image. Callbacks come on the thread that runs the job. */
typedef struct cdiff_team {
  size_t struct_size;
  int rank;
  int ranks;
  /* Combines the values of all ranks in place, as MPI_Allreduce does. */
  void (*reduce)(void* user, double* values, size_t count, cdiff_reduction reduction);
  /* Trades bytes with a peer that makes the matching call, as MPI_Sendrecv does. */
  void (*swap)(void* user, int peer, const void* send, size_t send_bytes, void* receive,
               size_t receive_bytes);
  void* user;
} cdiff_team;

/* Diffuses pieces as one image, which is their bounding box. Pieces may overlap where they hold the
 * same values; samples that no piece holds are walls.
 *
 * With a team (it may be NULL), every rank calls this with the same settings and its own pieces, if
 * any, and every rank gets the same status and message. */
CDIFF_API cdiff_status cdiff_run_pieces(cdiff_context* context, const cdiff_settings* settings,
                                        const cdiff_image* pieces, int count,
                                        const cdiff_team* team, cdiff_report* report);

#ifdef __cplusplus
}
#endif

#endif
