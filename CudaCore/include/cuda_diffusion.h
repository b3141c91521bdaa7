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
 * over the image (automatic contrast, the ITK models, the steady solver), which may differ between
 * two cuts; and a memory limit too small for the fastest method runs another, which the report
 * names.
 *
 * One thread at a time may use a context. Each struct starts with its own size, so that a program
 * that was compiled against another release's header gets an error.
 */
#ifndef CUDA_DIFFUSION_H
#define CUDA_DIFFUSION_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(CDIFF_EXPORTS)
#define CDIFF_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define CDIFF_API __attribute__((visibility("default")))
#else
#define CDIFF_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Limits: a request past one of these is refused ------------------------------------------ */

#define CDIFF_MAX_ITERATIONS 10000000
#define CDIFF_MAX_SUBSTEPS 10000     /* in one iteration, where every step is taken */
#define CDIFF_MAX_NO_DATA 8          /* values */
#define CDIFF_MAX_PHASES 64          /* of tortuosity */
#define CDIFF_MAX_RANGES 1           /* of values that conduct */
#define CDIFF_MAX_LABELS 128         /* that a report of tortuosity lists */
#define CDIFF_MAX_MATERIALS 64       /* rows of that table */
#define CDIFF_MAX_CONTACTS 128       /* rows of contact resistances */
#define CDIFF_MAX_CURVE 1024         /* rows of a curve */
#define CDIFF_MAX_FRAMES 100000      /* of a time series */
#define CDIFF_MAX_SETTING 2048       /* values of one setting */
#define CDIFF_MAX_SCALE 40           /* noise_scale and feature_scale */
#define CDIFF_MAX_REACH 255          /* samples along an axis, of the links of a tensor */
#define CDIFF_MAX_STRENGTH 100       /* of denoising */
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

/* Unless the image says otherwise, dense host memory: components vary fastest, then x, y and z. */
typedef struct cdiff_array {
  const void* data; /* the first component of the first sample */
  cdiff_type type;
} cdiff_array;

/* For each array of an image, NULL if it is dense, or else four distances in values, of any sign:
 * to the next sample along x, y and z, and to the next component. */
typedef struct cdiff_strides {
  const int64_t *input, *output, *valid, *flags, *flux, *filled;
  /* Generated from Schema/: strides */
  const int64_t* mask;
  const int64_t* diffusivity;
  const int64_t* held;
  const int64_t* source;
  const int64_t* capacity;
  const int64_t* holes;
  const int64_t* material;
  const int64_t* reaction;
  /* End of generated */
} cdiff_strides;

typedef struct cdiff_solution {
  void *output, *flux;
} cdiff_solution;

typedef enum cdiff_memory { CDIFF_HOST_MEMORY, CDIFF_DEVICE_MEMORY } cdiff_memory;

typedef enum cdiff_reduction { CDIFF_SUM, CDIFF_MAX } cdiff_reduction;

/* Makes an image one chunk of a larger one, which is never in memory whole. The image's `start`
 * places it, and its `ghosts` are its overlap with other chunks, where the result is of no use.
 * What cannot be done in chunks is refused. */
typedef struct cdiff_chunk {
  int64_t whole_size[3];
  /* Gets the chunk's share of each measurement in turn, such as the range or the noise. If the
   * caller has reduced the shares of all chunks for this `number`, it puts that in their place.
   * Otherwise it keeps the share, and returns 1 to cancel. Measuring needs an overlap of 1. */
  int (*measure)(void* user, int number, double* values, size_t count, cdiff_reduction reduction);
  void* user;
  int64_t overlap[3]; /* set by a run that succeeds: what its result needs to be right */
} cdiff_chunk;

/* A wall is a sample that keeps its value and exchanges nothing with its neighbours. Besides the
 * optional arrays below, a value that is no data makes one, in the input or in a coefficient:
 * NaN, a magnitude from 1e36 in a float array or from 1e300 in a double one, and any of the
 * settings' no_data_values or, if there are none, the fill values that the report lists. */
typedef struct cdiff_image { /* NOLINT(clang-analyzer-optin.performance.Padding): by meaning */
  size_t struct_size;
  int64_t size[3]; /* samples; an image with a 0 here is empty, which is no error */
  double spacing[3];
  /* For an axis of uneven spacing, or else NULL: the places of its samples, in host memory, rising
   * or falling. A sample's box reaches halfway to its neighbours, and as far outwards at an end.
   * With has_edges they are the size + 1 edges of the boxes instead, as for cells. Only the filters
   * of the steady solver and linear diffusion take them. */
  const double* coordinates[3];
  int has_edges;
  /* For tensors and the flux: a matrix, row by row, whose columns are the image's axes in the
   * world. All 0 stands for the identity. A negative spacing reverses its axis. */
  double direction[9];
  int components; /* each diffuses by itself, unless they share their edges */
  cdiff_array input;
  void* output;           /* apart from all that the others span; unspecified after a failure */
  cdiff_type output_type; /* integers are rounded and clamped once, at the end */

  /* Optional inputs, with one value a sample. */
  /* Generated from Schema/: arrays */
  /* Where it is 0 or NaN, a sample is a wall: it keeps its value and exchanges nothing. */
  cdiff_array mask;
  /* k, which multiplies D sample by sample. 0 makes a wall, and a negative value is an error. */
  cdiff_array diffusivity;
  /* Where it is neither 0 nor NaN, a sample keeps its value, and its neighbours feel it. */
  cdiff_array held;
  /* S in C du/dt = div(D k grad u) + S: what a sample gains in a unit of time and of volume, such
   * as heat. Negative values are sinks. In Cuda Diffusion it needs Linear with no tensors. */
  cdiff_array source;
  /* C: what it takes to raise a unit of volume by 1, such as its heat capacity. 0 makes a wall, and
   * a negative value is an error. */
  cdiff_array capacity;
  /* Where it is neither 0 nor NaN, a sample is a hole, whatever it holds. */
  cdiff_array holes;
  /* The labels of materials. An unlisted 0 is a wall, and any other unlisted label an error. */
  cdiff_array material;
  /* It multiplies reaction_rate sample by sample. A negative value is an error. */
  cdiff_array reaction;
  /* End of generated */
  cdiff_array valid;    /* a second mask, for the validity of resampled data */
  const uint8_t* flags; /* a sample with any of hidden_flags set is a wall */
  uint8_t hidden_flags;
  /* Of the diffusivity: 0 or 1, or, for the linear model, a symmetric tensor in world axes, of 6
   * (XX YY ZZ XY YZ XZ) or 9. A tensor of zeros is a wall, and so is one with a component that is
   * no data. */
  int diffusivity_components;
  /* Messages place a sample by (x, y, z) or, if this is from 1 to 3, by its index in a C array with
   * so many axes, such as (y, x). */
  int index_axes;

  /* Optional results. */
  void* flux; /* steady states and tortuosity: -D k grad u in world axes, three for a component */
  cdiff_type flux_type;
  /* Tortuosity along all axes: the output and the flux above are for x, and these, which are laid
   * out as those are, for y and z. */
  cdiff_solution further[2];
  uint8_t* filled; /* filling: 1 where a sample was filled, and else 0 */
  /* The output's least and greatest value for each component in turn, or NaNs where the run did not
   * learn them (an image with walls, or nothing to do). */
  double* range;

  cdiff_strides strides;
  /* Works with z fastest and x slowest, which is quicker for strides that lie so. It changes the
   * result as transposing the image would. Among pieces, the first decides. */
  int is_reversed;
  /* Where all of the arrays lie. An image in device memory is not a piece, runs on the GPU that
   * holds it, and must fit there with its working copies. The run starts after the work that is
   * queued on `stream`, a cudaStream_t, and is complete when the call returns. */
  cdiff_memory memory;
  void* stream;
  /* Not 0: the context may keep the input on the GPU, and the caller promises that a later image
   * with this version has the same input and optional arrays. */
  uint64_t version;

  int64_t start[3]; /* for a piece: the index of its first sample */
  /* For a piece: the layers at the low and the high end of each axis that are copies of another
   * piece's samples, and may be out of date. Their values count only where no piece owns them. */
  int64_t ghosts[3][2];
  cdiff_chunk* chunk; /* or NULL; a chunk is the only piece, in host memory, and has no team */
} cdiff_image;

/* ---- Settings -------------------------------------------------------------------------------- */

/* The choices of the settings below. */
/* Generated from Schema/: choices */
typedef enum cdiff_filter {
  CDIFF_FILTER_DIFFUSION,
  CDIFF_FILTER_DENOISE,
  CDIFF_FILTER_STEADY_STATE,
  CDIFF_FILTER_TORTUOSITY,
  CDIFF_FILTER_FILL_HOLES,
  CDIFF_FILTER_TRANSIENT,
  CDIFF_FILTER_SMOOTH_LABELS,
} cdiff_filter;

typedef enum cdiff_model {
  CDIFF_LINEAR,
  CDIFF_PERONA_MALIK,
  CDIFF_ITK_GRADIENT,
  CDIFF_ITK_CURVATURE,
  CDIFF_EDGE_ENHANCING,
  CDIFF_COHERENCE_ENHANCING,
  CDIFF_VTK_THRESHOLD,
} cdiff_model;

typedef enum cdiff_edge_function {
  CDIFF_RATIONAL,
  CDIFF_EXPONENTIAL,
  CDIFF_TUKEY,
  CDIFF_HUBER,
} cdiff_edge_function;

typedef enum cdiff_method {
  CDIFF_METHOD_AUTOMATIC,
  CDIFF_METHOD_STEPS,
} cdiff_method;

typedef enum cdiff_transfer {
  CDIFF_PINNED,
  CDIFF_UNIFIED,
  CDIFF_PAGEABLE,
} cdiff_transfer;

typedef enum cdiff_quality {
  CDIFF_QUALITY_BEST,
  CDIFF_QUALITY_FAST,
} cdiff_quality;

typedef enum cdiff_noise {
  CDIFF_UNIFORM_NOISE,
  CDIFF_PHOTON_COUNTS,
  CDIFF_AUTOMATIC_NOISE,
  CDIFF_MAGNITUDE_NOISE,
} cdiff_noise;

typedef enum cdiff_axis {
  CDIFF_AXIS_X,
  CDIFF_AXIS_Y,
  CDIFF_AXIS_Z,
  CDIFF_ALL_AXES,
} cdiff_axis;

typedef enum cdiff_sample_boundary {
  CDIFF_INSULATED_SIDES,
  CDIFF_PERIODIC_SIDES,
  CDIFF_PERIODIC_CELL,
} cdiff_sample_boundary;

typedef enum cdiff_fill_boundary {
  CDIFF_FILL_INSULATED,
  CDIFF_FILL_PERIODIC,
} cdiff_fill_boundary;

typedef enum cdiff_boundary {
  CDIFF_INSULATED,
  CDIFF_FIXED,
  CDIFF_PERIODIC,
  CDIFF_VALUE,
  CDIFF_FLUX,
  CDIFF_CONVECTION,
  CDIFF_BY_FACE,
} cdiff_boundary;

typedef enum cdiff_face {
  CDIFF_FACE_INSULATED,
  CDIFF_FACE_VALUE,
  CDIFF_FACE_FLUX,
  CDIFF_FACE_CONVECTION,
} cdiff_face;

typedef enum cdiff_surface_area {
  CDIFF_AREA_SMOOTH,
  CDIFF_AREA_VOXELS,
} cdiff_surface_area;

typedef enum cdiff_result {
  CDIFF_RESULT_AUTOMATIC,
  CDIFF_RESULT_FLOAT,
  CDIFF_RESULT_DOUBLE,
  CDIFF_RESULT_SAME_AS_INPUT,
} cdiff_result;

typedef enum cdiff_precision {
  CDIFF_PRECISION_AUTOMATIC,
  CDIFF_PRECISION_FLOAT,
  CDIFF_PRECISION_DOUBLE,
} cdiff_precision;

typedef enum cdiff_backend {
  CDIFF_BACKEND_AUTOMATIC,
  CDIFF_BACKEND_CUDA,
  CDIFF_BACKEND_CPU,
} cdiff_backend;
/* End of generated */

/* Called on the job's thread, with a fraction from 0 to 1. Return non-zero to cancel. */
typedef int (*cdiff_progress)(void* user, double fraction);

/* Defaults are in brackets; all others are 0. */
typedef struct cdiff_settings { /* NOLINT(clang-analyzer-optin.performance.Padding): by meaning */
  size_t struct_size;
  /* What the functions that run do to an image. Each filter ignores the others' settings. The input
   * of tortuosity is a segmented sample, and its output a concentration. */
  cdiff_filter filter;
  cdiff_progress progress;
  void* progress_user;
  /* Generated from Schema/: settings */

  /* -- Cuda Diffusion -- */
  /* Linear blurs everything alike. Perona-Malik smooths regions and keeps the edges between them.
   * Edge Enhancing also smooths along the edges, and Coherence Enhancing only along lines, which it
   * joins. ITK Gradient, ITK Curvature and VTK Threshold give the results of ITK's and VTK's
   * anisotropic diffusion filters. */
  cdiff_model model;
  /* [10] The number of time steps. Four times as many blur twice as far. From 0 to 10,000,000. */
  int64_t iterations;
  /* dt, the time that one iteration covers. 0 takes half the stability limit for D = 1, or 0.2 in
   * the enhancing models. A dt past the limit is split into stable sub-steps. Not with VTK
   * Threshold. */
  double time_step;
  /* Above 0, this sets the time step so that the blur has this standard deviation, in world units.
   * From a few samples on, its kernel is close to a Gaussian. Only with Linear. */
  double gaussian_width;
  /* How diffusion falls off at a slope above contrast. Rational is the usual choice. Exponential
   * and Tukey keep edges sharper. Huber never sharpens an edge. Only with Perona-Malik. */
  cdiff_edge_function edge_function;
  /* The slope that counts as an edge, in the array's units over world units. Raise it to smooth
   * across stronger edges. 0 takes it from each component of the input; the report shows the value.
   * Only with Perona-Malik. */
  double contrast;
  /* [1] ITK's conductance parameter. Lower values keep more edges. Above 0. Only with ITK Gradient
   * or ITK Curvature. */
  double conductance;
  /* All components have one map of edges, so that colours do not fringe. In the enhancing models
   * they always do. Only with Perona-Malik or ITK Gradient. */
  int share_edges;
  /* [0.05] The strength of structure that counts as an edge or a line, as a share of the structure
   * tensor's largest trace. Raise it to smooth across stronger edges, or to follow only the clearer
   * lines. Above 0. Only with Edge Enhancing or Coherence Enhancing. */
  double lambda;
  /* [0.5] The blur under which slopes are measured, in units of the smallest spacing. Raise it if
   * noise passes for edges. From 0 to 40. Only with Edge Enhancing or Coherence Enhancing. */
  double noise_scale;
  /* [2] The blur of the structure tensor, in units of the smallest spacing. Raise it to bridge
   * wider gaps in an edge or a line. From 0 to 40. Only with Edge Enhancing or Coherence
   * Enhancing. */
  double feature_scale;
  /* [1] Keeps corners and crossings, as ITK's cEED and cCED do. Off gives its EED and CED. Only
   * with Edge Enhancing or Coherence Enhancing. */
  int conservative;
  /* [0.01] The diffusivity that is left across an edge. From 0.001 to 1. Only with Edge Enhancing
   * or Coherence Enhancing. */
  double alpha;
  /* [2] How abruptly diffusion changes around lambda. Raise it for a sharper change. Above 0. Only
   * with Edge Enhancing or Coherence Enhancing. */
  double exponent;
  /* Makes lambda a squared slope, in the array's units over the smallest spacing, so that it does
   * not depend on the strongest edge in the image. Only with Edge Enhancing or Coherence
   * Enhancing. */
  int absolute_lambda;
  /* [5] The slope from which a neighbour no longer counts, in the array's units over world units.
   * Raise it to smooth across stronger edges. Only with VTK Threshold. */
  double threshold;
  /* [1 1 1] Whether the neighbours across faces, edges and corners count. A pixel has only edges
   * and corners. Only with VTK Threshold. */
  int neighbors[3];
  /* A sample moves toward all of its neighbours, unless twice its gradient is above threshold. The
   * sum of the image is then not kept. Only with VTK Threshold. */
  int gradient_threshold;
  /* [0 -1] For an animation: the iterations that the input has behind it. From 0 to 10,000,000.
   * Those that the output is to have, or -1 for all. From -1 to 10,000,000. */
  int64_t frames[2];
  /* Past 100 steps of the Linear model, Automatic reaches the same result by a convolution or a
   * series, so that a wide blur costs little more than a narrow one. Steps takes every step. */
  cdiff_method method;
  /* How data reaches the GPU. Pinned is the fastest. Unified uses managed memory, and needs the
   * whole job to fit. Pageable is for hosts that limit pinned memory. */
  cdiff_transfer transfer;
  /* Threads in a CUDA block, rounded up to a multiple of 32. 0 takes the fastest. It does not
   * change the result. From 0 to 1,024. */
  int block_size;
  /* Slabs in flight between the host and the GPU, of which at most 16 are used. 1 turns overlap
   * off, and 0 is automatic. */
  int streams;

  /* -- Cuda Denoise -- */
  /* [1] Raise it for a smoother image, and lower it to keep more detail. It multiplies the noise's
   * variance, or for Fast the time of diffusion. Changing it does not measure the noise again. From
   * 0 to 100. */
  double strength;
  /* Best filters groups of similar patches. Fast is edge-enhancing diffusion alone, for the same
   * noise, and takes each component by itself. */
  cdiff_quality quality;
  /* The noise's standard deviation, in the array's units; for Photon Counts, that of the square
   * root. 0 measures it. With any other value, Automatic noise is uniform. */
  double noise_level;
  /* [CDIFF_AUTOMATIC_NOISE] Automatic finds how the noise's size depends on brightness and
   * position. Uniform imposes one size throughout, and Photon Counts a variance that rises in a
   * line with the brightness. Magnitude is for MRI, and also removes the bias of its Rician noise,
   * so that air becomes 0. */
  cdiff_noise noise_type;
  /* [1] Replaces lone samples that are too bright or too dark for the noise to explain. A spot of
   * two or more samples side by side is signal. The report counts them. */
  int remove_hot_pixels;

  /* -- Cuda Steady State -- */
  /* [0.0001] The error that is allowed, as a share of the solution's range. From 1e-13 to 1. */
  double tolerance;

  /* -- Cuda Tortuosity -- */
  /* The direction of the flow: X, Y, Z or All. With All, the names of the arrays end in their axis,
   * as FluxX does, and a flat axis is not solved. */
  cdiff_axis axis;
  /* The first two hold the faces at the ends of the axis, and differ in the other four. With
   * Periodic the image is one cell of a lattice under a mean gradient, and All axes then give the
   * effective tensor. */
  cdiff_sample_boundary sample_boundary;
  /* For a scan that is not segmented, in place of phases: the values from a low one to a high one,
   * both included, conduct with 1. At most 1 row. */
  double conducting_range[2 * CDIFF_MAX_RANGES];
  int range_count; /* of values */
  /* Pairs of a label and its diffusivity; other labels are solid. With none, an integer array must
   * hold 0 and at most one other value, which conducts with 1, and a real one holds the
   * diffusivities. At most 64 rows. */
  double phases[2 * CDIFF_MAX_PHASES];
  int phase_count; /* of values */

  /* -- Cuda Fill Holes -- */
  /* Periodic fills across the ends of an axis, such as a longitude that goes all the way round. */
  cdiff_fill_boundary fill_boundary[3];

  /* -- Cuda Transient -- */
  /* [1] The time of the last frame. Above 0. */
  double duration;
  /* [20] The number of equal intervals. It does not change the answer by more than tolerance. From
   * 1 to 100,000. */
  int frame_count;
  /* [-1] The time of the output, or -1 for the duration. If the image has a version, the context
   * keeps the state in working memory, and a later time goes on from there. */
  double time;
  /* [0.001] The error that is allowed in each frame, as a share of the range that the solution has
   * had. From 1e-08 to 1. */
  double frame_tolerance;
  /* Rows of a time and a factor on all sources. They are joined by lines and are level past the
   * ends, and a repeated time is a jump. No pulse is stepped over. At most 1024 rows. */
  double source_curve[2 * CDIFF_MAX_CURVE];
  int source_point_count; /* of values */
  /* The same, for a factor on face_values and surface_value. At most 1024 rows. */
  double value_curve[2 * CDIFF_MAX_CURVE];
  int value_point_count; /* of values */

  /* -- Cuda Smooth Labels -- */
  /* The standard deviation of the blur, in world units, and at most 20 samples. Bumps and dents of
   * about this size go. 0 takes the smallest spacing. */
  double label_width;
  /* [1] Keeps the volume of each label within 2%, so that thin and small ones do not vanish. */
  int keep_volumes;
  /* [1 1 1] Multiply the blur's variance along x, y and z. 1 1 0 keeps slices apart. */
  double label_weights[3];

  /* -- Cuda Diffusion and Cuda Steady State and Cuda Transient -- */
  /* [1] D, the rate of diffusion. */
  double diffusivity;
  /* The ends along an axis. Insulated lets nothing out, Fixed holds the outermost samples at their
   * values, and Periodic makes n samples one period. Value holds the two faces at face_values; in
   * Cuda Diffusion it needs Linear. */
  cdiff_boundary boundary[3];
  /* For x low, x high, y low and so on: the value that holds the face, half a sample beyond the
   * outermost ones. With Flux it is the inflow through a unit of area, and with Convection the
   * fluid's value. NaN, or a magnitude from 1e36 such as 1e300, leaves a face insulated. Not with
   * Insulated or Fixed or Periodic. */
  double face_values[6];
  /* [1 1 1] Multiply D along x, y and z, and are at least 0. 1 1 0 keeps slices apart. */
  double axis_weights[3];

  /* -- Cuda Steady State and Cuda Transient -- */
  /* The condition on one end of an axis. Only with By Face. */
  cdiff_face face[6];
  /* h, the coefficient of convection on each face, in the order of face_values. Only with
   * Convection or By Face. */
  double face_coefficients[6];
  /* h, the coefficient of convection or of a surface reaction, wherever a sample meets a wall. The
   * image's own faces have their boundary instead. */
  double surface_coefficient;
  /* The value that the surface is drawn towards, such as the air's temperature. */
  double surface_value;
  /* Smooth takes the area of the body that the samples stand for. Voxels counts every face in full,
   * which is half as much again for a ball. */
  cdiff_surface_area surface_area;
  /* A row for each label. Its diffusivities and its capacity multiply the arrays of those names,
   * and its source and its rate of reaction add to theirs. Give all three diffusivities, such as
   * thermal conductivities, even if they are equal: 0 lets nothing through along its axis. At most
   * 64 rows. */
  double materials[7 * CDIFF_MAX_MATERIALS];
  int material_count; /* of values */
  /* Rows of two labels, and the resistance of a unit of area between them. Rows for one pair add
   * up. At most 128 rows. */
  double contact_resistances[3 * CDIFF_MAX_CONTACTS];
  int contact_count; /* of values */
  /* R, for perfusion, decay or a catalyst: a unit of volume loses R (u - reaction_value). */
  double reaction_rate;
  /* The value that reactions draw towards, such as the blood's temperature. */
  double reaction_value;
  /* [1] For blocks; an image has a place for the flux or not. */
  int compute_flux;

  /* -- All filters -- */
  /* Values that mark missing data, in the image or in any array of coefficients. A sample that
   * holds one is a wall. With none, a usual fill value such as -9999 counts if it lies far from the
   * other values; any value here, even NaN, turns that off. At most 8 rows. */
  double no_data_values[CDIFF_MAX_NO_DATA];
  int no_data_count; /* of values */
  /* Automatic is float for float and for integers of up to 16 bits, and double for the rest; 8-bit
   * colour (3 or 4 components) stays 8-bit. Float and Double also set the precision of the
   * arithmetic. Same As Input computes as Automatic, then rounds and clamps once. */
  cdiff_result result;
  /* Of the arithmetic. Automatic follows the result's type, or else cdiff_working_type. */
  cdiff_precision precision;
  /* Automatic takes the faster one: the GPU for a job of over about a millisecond. It takes the CPU
   * with no usable GPU, and, with a warning, after the GPU fails. CUDA and CPU never fall back. */
  cdiff_backend backend;
  /* [-1] The GPU's index. -1 spreads the MPI ranks of a node over its GPUs, and passes over one
   * that is full or busy. */
  int device;
  /* On the host. 0 follows OMP_NUM_THREADS, or shares out the cores. From 0 to 1,024. */
  int threads;
  /* Bytes of working memory. 0 is what is free, less a margin. */
  uint64_t memory_limit;
  /* End of generated */
} cdiff_settings;

/* Owns the streams, pinned buffers and device memory that are kept between runs. */
typedef struct cdiff_context cdiff_context;

CDIFF_API void cdiff_default_settings(cdiff_settings* settings, size_t struct_size);

/* Settings by the names and in the units of ParaView's properties: "GaussianWidth", or
 * "MemoryLimit" in MiB. A value that the field can hold is stored, and is checked by the run. Set
 * "Filter" first, since some filters have their own "Tolerance" or "BoundaryX". */
CDIFF_API cdiff_status cdiff_set(cdiff_context* context, cdiff_settings* settings, const char* name,
                                 const double* values, int count);

/* Returns the count of values, at most CDIFF_MAX_SETTING, or -1 if there is no such setting. */
CDIFF_API int cdiff_get(const cdiff_settings* settings, const char* name, double* values);

/* Lists the names, from index 0 until it returns NULL. */
CDIFF_API const char* cdiff_setting_name(int index);

/* The type of the arithmetic. Automatic is float for float and for integers of up to 16 bits. */
CDIFF_API cdiff_type cdiff_working_type(cdiff_type input, cdiff_precision precision);

/* Whether a run looks into a value that lies at an end of an image's range, as it does for -9999.
 */
CDIFF_API int cdiff_is_usual_fill_value(double value);

/* The output type that the settings' `result` asks for. */
CDIFF_API cdiff_type cdiff_result_type(const cdiff_settings* settings, cdiff_type input,
                                       int components);

/* ---- Running --------------------------------------------------------------------------------- */

/* What flows into the free samples in a unit of time, such as watts. In a steady state the terms
 * sum to 0, and in a transient to the rate at which the samples store it. */
typedef struct cdiff_balance {
  double faces[6]; /* x low, x high, y low and so on */
  double surface, held, source, reaction;
} cdiff_balance;

/* What ran. Set struct_size before the call. */
typedef struct cdiff_report { /* NOLINT(clang-analyzer-optin.performance.Padding): by meaning */
  size_t struct_size;
  cdiff_filter filter;
  int64_t images;    /* that the call diffused on this rank; the rest describes the first */
  char warning[768]; /* empty if there is none */

  /* How it ran. */
  cdiff_backend backend;
  char device[256]; /* the GPU's name, or a text that starts with "CPU" */
  char method[32];  /* "Steps", "Convolution", "Series", "Patches", "Multigrid", or empty */
  int block_size;   /* 0 on the CPU */
  int64_t passes;   /* trips of each component through the working memory */
  uint64_t working_bytes;
  int input_reused; /* the input was still on the GPU */
  double milliseconds;

  /* Diffusion. */
  double time_step; /* of an iteration */
  int64_t substeps; /* in an iteration */
  int64_t steps;    /* in all, whether or not the method took each; at most INT64_MAX */
  double diffusion_time;
  double gaussian_width; /* linear: the sigma of an equal blur, at the peak diffusivity */
  double contrast[2];    /* Perona-Malik: the least and the greatest among the components */
  int reach;             /* with tensors: of the longest link, in samples along an axis */
  /* A later frame may start from this output, with the contrast above if that is not 0. */
  int can_continue;

  /* Denoising. With CDIFF_QUALITY_FAST, edge enhancing runs for diffusion_time with this lambda. */
  cdiff_noise noise_type;
  int has_noise;   /* 0 if it found none, or next to none */
  double noise[2]; /* the usual sigma: the least and the greatest among the components */
  /* Of the first component whose variance is gain * (brightness - offset); 0 if there is none. */
  double gain, offset;
  double correlation_length; /* in samples; the greatest, and 0 for white noise */
  int64_t hot_pixels;        /* that were replaced */
  double lambda;
  int tuning_reused; /* the context had measured this image's noise */

  /* Smoothing labels. */
  int64_t labels_found, relabelled; /* labels, and samples that took another */
  int64_t labels_lost;              /* that no sample has any more */
  double volume_change;             /* the greatest, as a share of its label's volume */

  /* The steady solver. */
  int64_t solver_iterations; /* of all components and axes */
  double residual;           /* the estimated error, as a share of the range; the greatest */
  int64_t solved, cut_off;   /* samples; those that are cut off are joined to nothing held */
  double porosity;           /* the share of the samples that conduct */
  double effective_diffusivity[3], tortuosity[3]; /* NaN along an axis that was not solved */
  /* Of a periodic cell along all axes, or else NaN: row by row, in world axes as the flux is. */
  double effective_tensor[9];

  /* Steady states and transients, of the first component. A transient's time is diffusion_time. */
  cdiff_balance balance;
  double least, greatest; /* among the samples that are solved for or held */

  /* Tortuosity: the labels in ascending order, and the share of the sample that each has. None if
   * the values were read as diffusivities, and only those of the phases if there are too many. */
  int label_count;
  double labels[CDIFF_MAX_LABELS], label_shares[CDIFF_MAX_LABELS];
  double label_diffusivities[CDIFF_MAX_LABELS];
  double conducting_range[2]; /* in their place, if the settings have one; or else NaN */

  /* If the settings list no no_data_values: the fill values that were found, and taken as those. */
  int no_data_count;
  double no_data_values[CDIFF_MAX_NO_DATA];
} cdiff_report;

/* A figure of a report that the filters add to their output's field data. */
typedef struct cdiff_field {
  const char* name;
  int count; /* of `reals`, or 0 if it is `whole` */
  double reals[9];
  int64_t whole;
} cdiff_field;

/* Lists them, from index 0 until it returns 0. */
CDIFF_API int cdiff_report_field(const cdiff_report* report, int index, cdiff_field* field);

/* Puts a report into words. Returns the length of the whole text, as snprintf does. */
CDIFF_API size_t cdiff_report_text(const cdiff_report* report, char* text, size_t capacity);

/* The release, such as "2.0.0". */
CDIFF_API const char* cdiff_version(void);

/* Returns NULL if memory is short. It does not start CUDA. */
CDIFF_API cdiff_context* cdiff_create(void);
CDIFF_API void cdiff_destroy(cdiff_context* context);

/* Gives up all that the context keeps. It stays usable. */
CDIFF_API void cdiff_release_memory(cdiff_context* context);

/* The bytes that the host and this process's control groups have free, as for sizing chunks. */
CDIFF_API double cdiff_available_memory(void);

/* The cause and the remedy of the last run's failure; empty after a success. */
CDIFF_API const char* cdiff_message(const cdiff_context* context);

/* Diffuses image->input into image->output. The report may be NULL. */
CDIFF_API cdiff_status cdiff_run(cdiff_context* context, const cdiff_settings* settings,
                                 const cdiff_image* image, cdiff_report* report);

/* cdiff_run with a filter of CDIFF_FILTER_DENOISE. The settings may be NULL, for the defaults. */
CDIFF_API cdiff_status cdiff_denoise(cdiff_context* context, const cdiff_settings* settings,
                                     const cdiff_image* image, cdiff_report* report);

/* The time of an iteration, for an image of this size and spacing. 0 if the settings are bad, or if
 * that time is automatic and nothing diffuses. */
CDIFF_API double cdiff_time_step(const cdiff_settings* settings, const int64_t size[3],
                                 const double spacing[3]);

/* The state of cdiff_time_left. Start each run with one that is all zeros. */
typedef struct cdiff_timer {
  int is_running;
  double first_time, first_fraction;
  char text[64];
} cdiff_timer;

/* For each call of a progress callback: a text such as "2 min 5 s left", which lies in the timer,
 * or NULL while it is too early to tell. */
CDIFF_API const char* cdiff_time_left(cdiff_timer* timer, double fraction);

/* Lends memory for an output, or returns NULL if there is none. The context reuses what is given
 * back, and from the second run on pins up to two such buffers, so that the GPU writes straight
 * into them. Any thread may give one back, before or after the context is destroyed. */
CDIFF_API void* cdiff_take_result(cdiff_context* context, size_t bytes);
CDIFF_API void cdiff_give_back(void* result);

/* ---- Images in pieces ------------------------------------------------------------------------ */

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

/* Diffuses pieces as one image, which is their bounding box. They have one spacing. Where they
 * overlap, the first that holds a sample as more than a ghost gives its value, in the order of the
 * ranks. Samples that no piece holds are walls.
 *
 * With a team (it may be NULL), every rank calls this with the same settings and its own pieces, if
 * any, and every rank gets the same status and message. */
CDIFF_API cdiff_status cdiff_run_pieces(cdiff_context* context, const cdiff_settings* settings,
                                        const cdiff_image* pieces, int count,
                                        const cdiff_team* team, cdiff_report* report);

/* ---- Blocks, which may or may not be pieces of one image ------------------------------------- */

typedef enum cdiff_role {
  CDIFF_WHOLE,     /* a rank's share of a data set that is not composite */
  CDIFF_PARTITION, /* one of the partitions of a data set */
  CDIFF_BLOCK      /* any other leaf of a composite data set */
} cdiff_role;

/* One of a block's point or cell arrays. */
typedef struct cdiff_entry {
  const char* name;    /* may be NULL */
  const char* content; /* NULL if it holds numbers, or else what it does hold, such as "string" */
  int on_cells;
  int is_active; /* it is diffused if the collection names no scalars */
  cdiff_type type;
  int components;
  int64_t tuples;
} cdiff_entry;

/* An image with its arrays, and its place in the world and in a hierarchy, as VTK has them. Arrays
 * named vtkValidPointMask and vtkGhostType mean what they do there. */
typedef struct cdiff_block {
  size_t struct_size;
  const cdiff_entry* entries;
  int count;
  int extent[6]; /* the first and the last point along x, y and z */
  double origin[3], spacing[3], direction[9];
  /* Of a rectilinear grid's points, or else NULL. Its origin is 0, and its spacing 1. */
  const double* coordinates[3];
  cdiff_role role;
  int place;        /* counts the hierarchy's nodes; the partitions of a data set share one */
  int partition;    /* its index among those */
  uint64_t version; /* as in an image, for all of the entries */
  /* Optional: what ran on this block. One with no points or no such scalars is passed over. */
  cdiff_report* report;
} cdiff_block;

/* One rank's blocks, and which of their arrays to take. */
typedef struct cdiff_collection {
  size_t struct_size;
  const cdiff_block* blocks;
  int count;
  int places;          /* in this rank's hierarchy */
  int has_points;      /* in a block, or in a leaf that is no image */
  const char* refusal; /* optional: this rank cannot take part, so every rank fails with this */

  /* Both return at once if memory is short: `read` with NULL, and `create` with no output.
   * `read` gives the dense values of an entry. `create` makes the result for the entry that is
   * diffused: it sets image->output to `bytes` of image->output_type, and may set image->range. */
  const void* (*read)(void* user, int block, int entry);
  void (*create)(void* user, int block, int entry, size_t bytes, cdiff_image* image);
  /* For the filters of the steady solver: adds an array to a block's output, beside an entry and
   * with as many tuples, in place of any with its name. Returns its memory, or NULL if that is
   * short. */
  void* (*add)(void* user, int block, int entry, const char* name, cdiff_type type, int components);
  void* user;

  int prefers_cells;   /* where a point and a cell array would both do as the scalars */
  int ignores_spacing; /* lengths are in samples */
  /* Names of arrays, each NULL or empty for none. The result's must not be another entry's. */
  const char *scalars, *result;
  /* Generated from Schema/: names */
  const char* mask;
  const char* diffusivity;
  const char* held;
  const char* source;
  const char* capacity;
  const char* holes;
  const char* material;
  const char* reaction;
  /* End of generated */
} cdiff_collection;

/* The entry that would be diffused, or -1: the named one, or else the active one, or else the only
 * one that holds data. */
CDIFF_API int cdiff_find_scalars(const cdiff_block* block, const char* name, int prefers_cells);

/* Finds the blocks that are pieces of one image, as docs/large-data.md describes, and diffuses each
 * image. It is collective as cdiff_run_pieces is, and every rank also gets the same warning. */
CDIFF_API cdiff_status cdiff_run_blocks(cdiff_context* context, const cdiff_settings* settings,
                                        const cdiff_collection* collection, const cdiff_team* team,
                                        cdiff_report* report);

/* ---- Blocks as a time series, with a frame for each iteration or interval -------------------- */

typedef struct cdiff_animation {
  int64_t frames;      /* at the times 0, interval, and so on; 0 if there is a refusal */
  double interval;     /* above 0 */
  const char* refusal; /* why this cannot be animated, or NULL */
  /* The frame that was last kept, the contrast that it used, and whether a later frame may start
   * from its output. */
  int64_t kept_frame;
  double contrast;
  int can_continue;
} cdiff_animation;

/* Starts anew, as is needed whenever the input or a setting has changed. `extent` and `spacing` are
 * as in a block, of the whole image, or NULL if unknown. `input_times` counts the input's own. */
CDIFF_API void cdiff_plan_animation(cdiff_animation* animation, const cdiff_settings* settings,
                                    const cdiff_collection* collection, const int* extent,
                                    const double* spacing, int input_times);

/* Narrows a run to the frame nearest to a time, in fresh copies of the planned settings and
 * collection. Returns 1 if its blocks must be the kept frame's output, and 0 for the input. */
CDIFF_API int cdiff_seek_frame(cdiff_animation* animation, double time, cdiff_settings* settings,
                               cdiff_collection* collection);

/* After that run has succeeded. Returns the frame's time. Keep the output too if can_continue. */
CDIFF_API double cdiff_keep_frame(cdiff_animation* animation, const cdiff_settings* settings,
                                  const cdiff_report* report);

#ifdef __cplusplus
}
#endif

#endif
