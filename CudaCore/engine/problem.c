#include "engine/problem.h"

#include "api/check.h"
#include "backends/staging/convert.h"
#include "backends/sweep.h"
#include "engine/team.h"
#include "platform/host.h"

#include <math.h>
#include <stdlib.h>

// What the ranks tell each other of a piece. Each fills its own rows, and the tables are summed.
enum { START = 0, SIZE = 3, SPACING = 6, COMPONENTS = 9, TYPE, VARYING, COLUMNS };
typedef double piece_row[COLUMNS];

static void describe_piece(const cdiff_image* image, piece_row row) {
  for (int axis = 0; axis < 3; axis++) {
    row[START + axis] = (double)image->start[axis];
    row[SIZE + axis] = (double)image->size[axis];
    row[SPACING + axis] = fabs(image->spacing[axis]);
  }
  row[COMPONENTS] = image->components;
  row[TYPE] = image->input.type;
  row[VARYING] = image->diffusivity.data != NULL;
}

static cdiff_status agree_on_memory(const cd_problem* problem, bool allocated,
                                    cd_message* message) {
  return cd_agree(&problem->team,
                  allocated ? CDIFF_OK : cd_fail_host_memory(message, "the list of pieces"),
                  message);
}

// Finds how many pieces each rank has, and which ranks share this machine.
static cdiff_status take_roll(cd_problem* problem, cd_message* message) {
  const cdiff_team* team = &problem->team;
  double(*roll)[2] = calloc(team->ranks, sizeof *roll);
  problem->first_piece = calloc(team->ranks + 1, sizeof *problem->first_piece);
  const cdiff_status status = agree_on_memory(problem, roll && problem->first_piece, message);
  if (status == CDIFF_OK && roll && problem->first_piece) {
    roll[team->rank][0] = problem->local_count;
    roll[team->rank][1] = cd_host_identity();
    cd_reduce(team, roll[0], 2 * (size_t)team->ranks, CDIFF_SUM);
    for (int rank = 0; rank < team->ranks; rank++) {
      problem->count += (int)roll[rank][0];
      problem->first_piece[rank + 1] = problem->count;
      const bool neighbour = roll[rank][1] == roll[team->rank][1];
      problem->node_ranks += neighbour;
      problem->node_rank += neighbour && rank < team->rank;
    }
  }
  free(roll);
  return status;
}

// Orders the image's axes as sweep.h does.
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

static void place_pieces(cd_problem* problem, piece_row* table, int order[3]) {
  int64_t corner[3], size[3];
  for (int axis = 0; axis < 3; axis++) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < problem->count; i++) {
      low = fmin(low, table[i][START + axis]);
      high = fmax(high, table[i][START + axis] + table[i][SIZE + axis]);
    }
    corner[axis] = (int64_t)low;
    size[axis] = (int64_t)(high - low);
  }
  order_axes(size, order);
  for (int axis = 0; axis < 3; axis++) {
    problem->size[axis] = size[order[axis]];
    for (int i = 0; i < problem->count; i++) {
      cd_box* box = &problem->pieces[i].box;
      box->low[axis] = (int64_t)table[i][START + order[axis]] - corner[order[axis]];
      box->high[axis] = box->low[axis] + (int64_t)table[i][SIZE + order[axis]];
    }
  }
}

static cdiff_status check_pieces(const cd_problem* problem, piece_row* table, cd_message* message) {
  for (int i = 0; i < problem->count; i++) {
    for (int column = COMPONENTS; column < COLUMNS; column++)
      if (table[i][column] != table[0][column])
        return cd_fail(message, CDIFF_INVALID,
                       "The pieces of one image must have the same arrays, types and components.");
    const cd_box* box = &problem->pieces[i].box;
    const int64_t padding = 2 * CD_PIECE_HALO + CD_ROW_ALIGNMENT;
    const int64_t plane = (cd_box_size(box, 0) + padding) * (cd_box_size(box, 1) + padding);
    if (!cd_is_planar(problem) && plane > CDIFF_MAX_PLANE)
      return cd_fail(message, CDIFF_INVALID,
                     "An xy plane of the volume has %g samples, padding included; the limit is %g.",
                     (double)plane, (double)CDIFF_MAX_PLANE);
  }
  return CDIFF_OK;
}

static cdiff_status measure_axes(cd_problem* problem, const cdiff_settings* settings,
                                 const double spacing[3], const int order[3], cd_message* message) {
  cd_metric* metric = &problem->metric;
  for (int axis = 0; axis < 3; axis++) {
    const int given = order[axis];
    if (problem->size[axis] == 1 || settings->axis_weights[given] == 0)
      continue;
    if (!(spacing[given] > 0 && isfinite(spacing[given])))
      return cd_fail(message, CDIFF_INVALID,
                     "The spacing along %c is %g. Correct it, turn Use Image Spacing off, or give "
                     "that axis a weight of 0.",
                     "xyz"[given], spacing[given]);
    problem->boundary[axis] = settings->boundary[given];
    metric->weight[axis] = settings->axis_weights[given];
    metric->finest = fmin(metric->finest, spacing[given]);
  }
  for (int axis = 0; axis < 3; axis++)
    if (metric->weight[axis] > 0)
      metric->closeness[axis] = metric->finest / spacing[order[axis]];
  return CDIFF_OK;
}

static bool share_out_overlaps(cd_problem* problem) {
  for (int i = 0; i < problem->count; i++) {
    cd_piece* piece = &problem->pieces[i];
    if (!cd_region_add(&piece->owned, piece->box))
      return false;
    for (int earlier = 0; earlier < i; earlier++)
      if (!cd_region_subtract(&piece->owned, problem->pieces[earlier].box))
        return false;
  }
  return true;
}

// All ranks hold the same table, so they fail alike here, memory aside.
static cdiff_status read_table(cd_problem* problem, const cdiff_settings* settings,
                               piece_row* table, cd_message* message) {
  int order[3];
  place_pieces(problem, table, order);
  problem->components = (int)table[0][COMPONENTS];
  problem->real_type = cdiff_working_type((cdiff_type)table[0][TYPE], settings->precision);
  problem->varying = table[0][VARYING] != 0;
  CD_TRY(check_pieces(problem, table, message));
  CD_TRY(measure_axes(problem, settings, &table[0][SPACING], order, message));
  return agree_on_memory(problem, share_out_overlaps(problem), message);
}

static cdiff_status list_pieces(cd_problem* problem, const cdiff_settings* settings,
                                const cdiff_image* images, int count, cd_message* message) {
  piece_row* table = calloc(problem->count, sizeof *table);
  problem->pieces = calloc(problem->count, sizeof *problem->pieces);
  cdiff_status status = agree_on_memory(problem, table && problem->pieces, message);
  if (status == CDIFF_OK && table && problem->pieces) {
    int next = problem->first_piece[problem->team.rank];
    problem->local = &problem->pieces[next];
    for (int i = 0; i < count; i++)
      if (!cd_is_empty(&images[i])) {
        describe_piece(&images[i], table[next]);
        problem->pieces[next++].image = &images[i];
      }
    cd_reduce(&problem->team, table[0], (size_t)problem->count * COLUMNS, CDIFF_SUM);
    status = read_table(problem, settings, table, message);
  }
  free(table);
  return status;
}

static cdiff_status find_peak(cd_problem* problem, cd_message* message) {
  double least = 0, greatest = 0;
  for (int i = 0; i < problem->local_count; i++) {
    const cd_piece* piece = &problem->local[i];
    double range[2];
    cd_finite_range(piece->image->diffusivity, cd_box_samples(&piece->box), problem->threads,
                    range);
    least = fmin(least, range[0]);
    greatest = fmax(greatest, range[1]);
  }
  least = -cd_team_max(&problem->team, -least);
  problem->peak = cd_team_max(&problem->team, greatest);
  if (least < 0)
    return cd_fail(
        message, CDIFF_INVALID,
        "The Diffusivity Array has negative values, down to %g; they must be at least 0.", least);
  return CDIFF_OK;
}

cdiff_status cd_pose_problem(cd_problem* problem, const cdiff_settings* settings,
                             const cdiff_image* images, int count, const cdiff_team* team,
                             cd_message* message) {
  *problem = (cd_problem){.team = *team, .metric.finest = INFINITY, .peak = 1};
  for (int i = 0; i < count; i++)
    problem->local_count += !cd_is_empty(&images[i]);
  CD_TRY(take_roll(problem, message));
  problem->threads =
      settings->threads > 0 ? settings->threads : cd_host_threads(problem->node_ranks);
  if (problem->count == 0)
    return CDIFF_OK;
  CD_TRY(list_pieces(problem, settings, images, count, message));
  return problem->varying ? find_peak(problem, message) : CDIFF_OK;
}

void cd_release_problem(cd_problem* problem) {
  for (int i = 0; problem->pieces && i < problem->count; i++)
    cd_region_free(&problem->pieces[i].owned);
  free(problem->pieces);
  free(problem->first_piece);
}
