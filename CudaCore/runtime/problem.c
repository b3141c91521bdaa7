#include "runtime/problem.h"

#include "grid/block_geometry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// What the ranks tell each other of a piece.
typedef struct row {
  double rank, start[3], size[3], ghosts[3][2], spacing[3], direction[3][3];
  double components, type, diffusivity_components, on_device;
  double has_held, has_source, has_capacity;
} row;

cdiff_type cd_working_type(cdiff_type input, cdiff_precision precision, cdiff_result result) {
  bool is_float = input == CDIFF_FLOAT32 || cd_type_bytes(input) <= 2;
  if (precision != CDIFF_PRECISION_AUTOMATIC)
    is_float = precision == CDIFF_PRECISION_FLOAT;
  else if (result == CDIFF_RESULT_FLOAT || result == CDIFF_RESULT_DOUBLE)
    is_float = result == CDIFF_RESULT_FLOAT;
  return is_float ? CDIFF_FLOAT32 : CDIFF_FLOAT64;
}

static row describe_piece(const cdiff_image* image, int rank) {
  row self = {.rank = rank,
              .components = image->components,
              .type = image->input.type,
              .diffusivity_components =
                  image->diffusivity.data ? cd_components_of(CD_DIFFUSIVITY, image) : 0,
              .on_device = image->memory == CDIFF_DEVICE_MEMORY,
              .has_held = image->held.data != NULL,
              .has_source = image->source.data != NULL,
              .has_capacity = image->capacity.data != NULL};
  bool has_direction = false;
  for (int i = 0; i < 9; i++)
    has_direction |= image->direction[i] != 0;
  for (int axis = 0; axis < 3; axis++) {
    for (int world = 0; world < 3; world++)
      self.direction[world][axis] =
          (image->spacing[axis] < 0 ? -1 : 1) *
          (has_direction ? image->direction[3 * world + axis] : world == axis);
    self.start[axis] = (double)image->start[axis];
    self.size[axis] = (double)image->size[axis];
    self.spacing[axis] = fabs(image->spacing[axis]);
    for (int end = 0; end < 2; end++)
      self.ghosts[axis][end] = (double)image->ghosts[axis][end];
  }
  return self;
}

// Orders the image's axes as grid.h does.
static void order_axes(const int64_t size[3], int order[3]) {
  int thick[3], flat[3], thick_count = 0, flat_count = 0;
  for (int axis = 0; axis < 3; axis++) {
    if (size[axis] > 1)
      thick[thick_count++] = axis;
    else
      flat[flat_count++] = axis;
  }
  order[0] = thick_count > 0 ? thick[0] : flat[2];
  order[1] = thick_count == 3 ? thick[1] : flat[0];
  order[2] = thick_count > 1 ? thick[thick_count - 1] : flat[1];
}

static void place_pieces(cd_problem* problem, const row* rows) {
  int64_t *const corner = problem->corner, size[3];
  for (int axis = 0; axis < 3; axis++) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < problem->count; i++) {
      low = fmin(low, rows[i].start[axis]);
      high = fmax(high, rows[i].start[axis] + rows[i].size[axis]);
    }
    corner[axis] = (int64_t)low;
    size[axis] = (int64_t)(high - low);
  }
  order_axes(size, problem->order);
  for (int axis = 0; axis < 3; axis++) {
    const int given = problem->order[axis];
    problem->size[axis] = size[given];
    for (int i = 0; i < problem->count; i++) {
      cd_piece* piece = &problem->pieces[i];
      piece->rank = (int)rows[i].rank;
      piece->box.low[axis] = (int64_t)rows[i].start[given] - corner[given];
      piece->box.high[axis] = piece->box.low[axis] + (int64_t)rows[i].size[given];
      piece->trusted.low[axis] = piece->box.low[axis] + (int64_t)rows[i].ghosts[given][0];
      piece->trusted.high[axis] = piece->box.high[axis] - (int64_t)rows[i].ghosts[given][1];
    }
  }
}

static void attach_arrays(cd_piece* piece, const int order[3]) {
  piece->hidden_flags = piece->image->hidden_flags;
  piece->diffusivity_components = cd_components_of(CD_DIFFUSIVITY, piece->image);
  for (int use = 0; use < CD_USES; use++) {
    const cd_array given = cd_array_of(piece->image, use);
    piece->arrays[use] = given;
    for (int axis = 0; axis < 3; axis++)
      piece->arrays[use].stride[axis] = given.stride[order[axis]];
  }
}

static cdiff_status measure_axes(cd_problem* problem, const cdiff_settings* settings,
                                 const double spacing[3], cd_message* message) {
  cd_metric* metric = &problem->metric;
  for (int axis = 0; axis < 3; axis++) {
    const int given = problem->order[axis];
    double* const faces = problem->faces[axis];
    faces[0] = faces[1] = NAN;
    if (problem->size[axis] == 1 || settings->axis_weights[given] == 0)
      continue;
    if (!(spacing[given] > 0 && isfinite(spacing[given])))
      return cd_fail(
          message, CDIFF_INVALID,
          "The spacing along %c is %g. Correct it, or turn Use Image Spacing off%s.",
          cd_axis_name(given), spacing[given],
          settings->filter == CDIFF_FILTER_DIFFUSION ? ", or give that axis a weight of 0" : "");
    problem->boundary[axis] = settings->boundary[given];
    if (problem->boundary[axis] == CDIFF_VALUE) {
      for (int end = 0; end < 2; end++) {
        const double value = settings->face_values[2 * given + end];
        faces[end] = fabs(value) < cd_no_data_size(CDIFF_FLOAT32) ? value : NAN;
      }
      problem->boundary[axis] = isnan(faces[0]) && isnan(faces[1]) ? CDIFF_INSULATED : CDIFF_VALUE;
    }
    metric->weight[axis] = settings->axis_weights[given];
    metric->spacing[axis] = spacing[given];
    metric->finest = fmin(metric->finest, spacing[given]);
  }
  for (int axis = 0; axis < 3; axis++)
    if (metric->weight[axis] > 0)
      metric->closeness[axis] = metric->finest / metric->spacing[axis];
  return CDIFF_OK;
}

static cdiff_status check_pieces(const cd_problem* problem, const row* rows, cd_message* message) {
  const int* order = problem->order;
  for (const row* piece = rows; piece < rows + problem->count; piece++) {
    if (piece->components != rows->components || piece->type != rows->type ||
        piece->diffusivity_components != rows->diffusivity_components ||
        piece->has_held != rows->has_held || piece->has_source != rows->has_source ||
        piece->has_capacity != rows->has_capacity)
      return cd_fail(message, CDIFF_INVALID,
                     "The pieces of one image must have the same arrays, types and components.");
    if (piece->on_device != 0 && (problem->count > 1 || problem->comm.ranks > 1))
      return cd_fail(message, CDIFF_INVALID,
                     "An image in device memory must be whole, and have no team.");
    for (int axis = 0; axis < 3; axis++) {
      const double spacing = piece->spacing[order[axis]], first = rows->spacing[order[axis]];
      if (problem->metric.weight[axis] > 0 &&
          (isnan(spacing) || !cd_is_same_spacing(spacing, first)))
        return cd_fail(
            message, CDIFF_INVALID,
            "The pieces of one image must have one spacing, but along %c one has %.9g and "
            "another %.9g. Resample them, or run them one by one.",
            cd_axis_name(order[axis]), first, spacing);
    }
  }
  return CDIFF_OK;
}

static void find_own_subdomains(cd_problem* problem) {
  const cd_decomposition* decomposition = &problem->decomposition;
  for (int i = decomposition->subdomains.count - 1; i >= 0; i--) {
    const cd_subdomain* subdomain = &decomposition->subdomains.items[i];
    if (subdomain->rank != problem->comm.rank)
      continue;
    problem->own_subdomains = (cd_stretch){i, problem->own_subdomains.count + 1};
    problem->own_parts =
        (cd_stretch){subdomain->first_part,
                     problem->own_parts.count + subdomain->last_part - subdomain->first_part};
  }
}

// All ranks hold the same rows, so they fail alike here, memory aside.
static cdiff_status read_rows(cd_problem* problem, const cdiff_settings* settings, const row* rows,
                              cd_message* message) {
  place_pieces(problem, rows);
  memcpy(problem->direction, rows->direction, sizeof problem->direction);
  for (int i = 0; i < problem->count; i++) {
    if (problem->pieces[i].image)
      attach_arrays(&problem->pieces[i], problem->order);
  }
  problem->components = (int)rows->components;
  problem->input_type = (cdiff_type)rows->type;
  problem->real_type = cd_working_type(problem->input_type, settings->precision, settings->result);
  problem->diffusivity_components = (int)rows->diffusivity_components;
  problem->varying = problem->diffusivity_components > 0;
  problem->on_device = rows->on_device != 0;
  problem->has_held = rows->has_held != 0;
  problem->has_source = rows->has_source != 0;
  problem->has_capacity = rows->has_capacity != 0;
  CD_TRY(measure_axes(problem, settings, rows->spacing, message));
  CD_TRY(check_pieces(problem, rows, message));

  const bool laid_out =
      cd_decompose(&problem->decomposition, problem->pieces, problem->count, cd_image_box(problem));
  find_own_subdomains(problem);
  return cd_agree_on_memory(&problem->comm, laid_out, "the list of pieces", message);
}

static cdiff_status list_pieces(cd_problem* problem, const cdiff_settings* settings,
                                const cdiff_image* images, int count, const cd_table* table,
                                cd_message* message) {
  problem->pieces = calloc(table->count, sizeof *problem->pieces);
  CD_TRY(cd_agree_on_memory(&problem->comm, problem->pieces, "the list of pieces", message));
  problem->count = table->count;
  problem->own_pieces.first = table->first;
  row* const rows = table->rows;
  for (int i = 0, next = table->first; i < count; i++)
    if (!cd_is_empty(&images[i])) {
      rows[next] = describe_piece(&images[i], problem->comm.rank);
      problem->pieces[next++].image = &images[i];
    }
  cd_complete_table(table, &problem->comm, sizeof *rows);
  return read_rows(problem, settings, rows, message);
}

cdiff_status cd_pose_problem(cd_problem* problem, const cdiff_settings* settings,
                             const cdiff_image* images, int count, const cdiff_team* comm,
                             cd_message* message) {
  *problem = (cd_problem){.comm = *comm, .metric.finest = INFINITY};
  problem->index_axes = count > 0 ? images->index_axes : 0;
  for (int i = 0; i < count; i++)
    problem->own_pieces.count += !cd_is_empty(&images[i]);
  cd_table table;
  cdiff_status status =
      cd_start_table(&table, comm, problem->own_pieces.count, sizeof(row), message);
  if (status == CDIFF_OK && table.count > 0)
    status = list_pieces(problem, settings, images, count, &table, message);
  free(table.rows);
  return status;
}

void cd_release_problem(cd_problem* problem) {
  cd_release_decomposition(&problem->decomposition);
  free(problem->pieces);
}
