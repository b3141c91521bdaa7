#include "runtime/problem.h"

#include "grid/block_geometry.h"
#include "runtime/coordinates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// What the ranks tell each other of a piece.
typedef struct row {
  double rank, start[3], size[3], ghosts[3][2], spacing[3], direction[3][3];
  double type, material_type, on_device, has_coordinates[3], has_edges, is_reversed;
  double components[CD_ARRAY_COUNT]; // of each array, or 0 if it has none
} row;

cdiff_type cd_working_type(cdiff_type input, cdiff_precision precision) {
  const bool is_float = precision == CDIFF_PRECISION_AUTOMATIC
                            ? input == CDIFF_FLOAT32 || cd_type_bytes(input) <= 2
                            : precision == CDIFF_PRECISION_FLOAT;
  return is_float ? CDIFF_FLOAT32 : CDIFF_FLOAT64;
}

static row describe_piece(const cdiff_image* image, int rank) {
  row self = {
      .rank = rank, .type = image->input.type, .on_device = image->memory == CDIFF_DEVICE_MEMORY};
  self.material_type = image->material.type;
  self.has_edges = image->has_edges != 0;
  self.is_reversed = image->is_reversed != 0;
  for (int id = 0; id < CD_ARRAY_COUNT; id++)
    self.components[id] = cd_array_of(image, id).data ? cd_components_of(id, image) : 0;
  bool has_direction = false;
  for (int i = 0; i < 9; i++)
    has_direction |= image->direction[i] != 0;
  for (int axis = 0; axis < 3; axis++) {
    for (int world = 0; world < 3; world++)
      self.direction[world][axis] =
          (image->spacing[axis] < 0 ? -1 : 1) *
          (has_direction ? image->direction[3 * world + axis] : world == axis);
    self.has_coordinates[axis] = image->coordinates[axis] != NULL;
    self.start[axis] = (double)image->start[axis];
    self.size[axis] = (double)image->size[axis];
    self.spacing[axis] = fabs(image->spacing[axis]);
    for (int end = 0; end < 2; end++)
      self.ghosts[axis][end] = (double)image->ghosts[axis][end];
  }
  return self;
}

// Orders the image's axes as grid.h does.
static void order_axes(const int64_t size[3], bool is_reversed, int order[3]) {
  int thick[3], flat[3], thick_count = 0, flat_count = 0;
  for (int n = 0; n < 3; n++) {
    const int axis = is_reversed ? 2 - n : n;
    if (size[axis] > 1)
      thick[thick_count++] = axis;
    if (size[n] <= 1)
      flat[flat_count++] = n;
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
  order_axes(size, rows->is_reversed != 0, problem->order);
  for (int axis = 0; axis < 3; axis++) {
    const int given = problem->order[axis];
    problem->size[axis] = size[given];
    for (int i = 0; i < problem->count; i++) {
      cd_piece* piece = &problem->pieces[i];
      piece->rank = (int)rows[i].rank;
      piece->box.low[axis] = (int64_t)rows[i].start[given] - corner[given];
      piece->box.high[axis] = piece->box.low[axis] + (int64_t)rows[i].size[given];
      piece->interior.low[axis] = piece->box.low[axis] + (int64_t)rows[i].ghosts[given][0];
      piece->interior.high[axis] = piece->box.high[axis] - (int64_t)rows[i].ghosts[given][1];
    }
  }
}

static cdiff_status place_chunk(cd_problem* problem, cd_message* message) {
  problem->whole = problem->measured = cd_image_box(problem);
  if (!problem->chunk)
    return CDIFF_OK;
  if (problem->count > 1 || problem->comm.ranks > 1 || problem->on_device ||
      !problem->chunk->measure)
    return cd_fail(message, CDIFF_INVALID,
                   "A chunk must be one piece in host memory, with its callback and no team.");
  problem->measured = problem->pieces->interior;
  for (int axis = 0; axis < 3; axis++) {
    const int given = problem->order[axis];
    const int64_t size = problem->chunk->whole_size[given];
    problem->whole.low[axis] = -problem->corner[given];
    problem->whole.high[axis] = problem->whole.low[axis] + cd_clamp(size, 0, CDIFF_MAX_AXIS);
    if (problem->measured.low[axis] < problem->whole.low[axis] ||
        problem->measured.high[axis] > problem->whole.high[axis] || size > CDIFF_MAX_AXIS ||
        (size > 1) != (problem->size[axis] > 1))
      return cd_fail(message, CDIFF_INVALID,
                     "Along %c, a chunk must lie in its whole, of at most %d samples, and overlap "
                     "its neighbours.",
                     cd_axis_name(given), CDIFF_MAX_AXIS);
    problem->chunk->overlap[given] = 0;
  }
  return CDIFF_OK;
}

static void attach_arrays(cd_piece* piece, const int order[3]) {
  piece->hidden_flags = piece->image->hidden_flags;
  piece->diffusivity_components = cd_components_of(CD_DIFFUSIVITY, piece->image);
  for (int id = 0; id < CD_ARRAY_COUNT; id++) {
    const cd_array given = cd_array_of(piece->image, id);
    piece->arrays[id] = given;
    for (int axis = 0; axis < 3; axis++)
      piece->arrays[id].stride[axis] = given.stride[order[axis]];
  }
}

static cdiff_status measure_axes(cd_problem* problem, const cd_problem_spec* spec,
                                 const double spacing[3], cd_message* message) {
  cd_metric* metric = &problem->metric;
  for (int axis = 0; axis < 3; axis++) {
    const int given = problem->order[axis];
    const bool diffuses = problem->size[axis] > 1 && spec->axis_weights[given] > 0;
    const bool has_spacing = spacing[given] > 0 && isfinite(spacing[given]);
    const bool has_faces = diffuses || spec->boundary[2 * (size_t)given].acts_on_flat_axis;
    if (has_faces && !has_spacing)
      return cd_fail(message, CDIFF_INVALID,
                     "The spacing along %c is %g. Correct it, or turn Use Image Spacing off%s.",
                     cd_axis_name(given), spacing[given],
                     spec->offers_axis_weights ? ", or give that axis a weight of 0" : "");
    problem->thickness[axis] = has_spacing ? spacing[given] : 1;
    problem->axis_weights[axis] = has_faces ? spec->axis_weights[given] : 0;
    for (int end = 0; has_faces && end < 2; end++)
      problem->boundary[2 * axis + end] = spec->boundary[2 * given + end];
    if (!diffuses)
      continue;
    metric->weight[axis] = spec->axis_weights[given];
    metric->spacing[axis] = spacing[given];
    metric->finest = fmin(metric->finest, spacing[given]);
  }
  for (int axis = 0; axis < 3; axis++)
    if (metric->weight[axis] > 0)
      metric->closeness[axis] = metric->finest / metric->spacing[axis];
  return CDIFF_OK;
}

// An axis with coordinates takes its spacing and its sense from them.
static cdiff_status join_coordinates(cd_problem* problem, row* rows, cd_message* message) {
  for (int axis = 0; axis < 3; axis++) {
    const int given = problem->order[axis];
    for (const row* piece = rows; piece < rows + problem->count; piece++)
      if (piece->has_coordinates[given] != rows->has_coordinates[given] ||
          (rows->has_coordinates[given] != 0 && piece->has_edges != rows->has_edges))
        return cd_fail(message, CDIFF_INVALID,
                       "All pieces of an image must have coordinates, or none.");
    if (rows->has_coordinates[given] == 0)
      continue;
    double spacing = rows->spacing[given];
    CD_TRY(cd_join_coordinates(problem, axis, rows->has_edges != 0, &spacing, message));
    for (row* piece = rows; piece < rows + problem->count; piece++)
      piece->spacing[given] = fabs(spacing);
    for (int world = 0; world < 3 && spacing < 0; world++)
      problem->direction[world][given] *= -1;
  }
  return CDIFF_OK;
}

static cdiff_status check_pieces(const cd_problem* problem, const row* rows, cd_message* message) {
  const int* order = problem->order;
  for (const row* piece = rows; piece < rows + problem->count; piece++) {
    bool is_alike = piece->type == rows->type;
    for (int id = 0; id < CD_ARRAY_COUNT; id++)
      is_alike &= piece->components[id] == rows->components[id] || cd_may_differ_among_pieces(id);
    if (!is_alike)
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
    problem->own_subdomains = (cd_range){i, problem->own_subdomains.count + 1};
    problem->own_parts =
        (cd_range){subdomain->first_part,
                   problem->own_parts.count + subdomain->last_part - subdomain->first_part};
  }
}

// All ranks hold the same rows, so they fail alike here, memory aside.
static cdiff_status read_rows(cd_problem* problem, const cd_problem_spec* spec, row* rows,
                              cd_message* message) {
  place_pieces(problem, rows);
  memcpy(problem->direction, rows->direction, sizeof problem->direction);
  for (int i = 0; i < problem->count; i++) {
    if (problem->pieces[i].image)
      attach_arrays(&problem->pieces[i], problem->order);
    for (int id = 0; id < CD_ARRAY_COUNT; id++)
      problem->has[id] |= rows[i].components[id] > 0;
  }
  problem->components = (int)rows->components[CD_INPUT];
  problem->diffusivity_components = (int)rows->components[CD_DIFFUSIVITY];
  problem->on_device = rows->on_device != 0;
  problem->input_type = (cdiff_type)rows->type;
  problem->real_type = cd_working_type(problem->input_type, spec->precision);
  problem->material_type = (cdiff_type)rows->material_type;
  CD_TRY(cd_agree(&problem->comm, place_chunk(problem, message), message));
  CD_TRY(join_coordinates(problem, rows, message));
  CD_TRY(measure_axes(problem, spec, rows->spacing, message));
  CD_TRY(check_pieces(problem, rows, message));

  const bool laid_out =
      cd_decompose(&problem->decomposition, problem->pieces, problem->count, cd_image_box(problem));
  find_own_subdomains(problem);
  return cd_agree_on_memory(&problem->comm, laid_out, "the list of pieces", message);
}

static cdiff_status list_pieces(cd_problem* problem, const cd_problem_spec* spec,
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
      problem->chunk = images[i].chunk ? images[i].chunk : problem->chunk;
    }
  cd_complete_table(table, &problem->comm, sizeof *rows);
  return read_rows(problem, spec, rows, message);
}

cdiff_status cd_pose_problem(cd_problem* problem, const cd_problem_spec* spec,
                             const cdiff_image* images, int count, const cdiff_team* comm,
                             cd_message* message) {
  *problem = (cd_problem){.comm = *comm,
                          .diffusivity = spec->diffusivity,
                          .metric.finest = INFINITY,
                          .thickness = {1, 1, 1},
                          .stretch = 1,
                          .input = spec->input,
                          .precision = spec->precision};
  for (int face = 0; face < 6; face++)
    problem->boundary[face] = (cd_boundary_condition){CD_NEUMANN, .value = NAN};
  problem->index_axes = count > 0 ? images->index_axes : 0;
  for (int i = 0; i < count; i++)
    problem->own_pieces.count += !cd_is_empty(&images[i]);
  cd_table table;
  cdiff_status status =
      cd_start_table(&table, comm, problem->own_pieces.count, sizeof(row), message);
  if (status == CDIFF_OK && table.count > 0)
    status = list_pieces(problem, spec, images, count, &table, message);
  free(table.rows);
  return status;
}

void cd_release_problem(cd_problem* problem) {
  cd_release_decomposition(&problem->decomposition);
  free(problem->pieces);
  for (int axis = 0; axis < 3; axis++)
    free(problem->half_widths[axis]);
}
