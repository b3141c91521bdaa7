#include "grid/block_geometry.h"

#include "grid/metric.h"

#include <math.h>
#include <string.h>

static const double rounding = 1e-6;

static bool is_all_ghosts(const uint8_t* flags, const int64_t size[3], const cd_box* box) {
  for (int64_t z = box->low[2]; z < box->high[2]; z++)
    for (int64_t y = box->low[1]; y < box->high[1]; y++)
      for (int64_t x = box->low[0]; x < box->high[0]; x++)
        if (!(flags[(z * size[1] + y) * size[0] + x] & 1))
          return false;
  return true;
}

// Counts the layers at each end that are ghosts throughout. It reads little more than those.
static void peel(const uint8_t* flags, const int64_t size[3], int64_t layers[3][2]) {
  cd_box rest = {.high = {size[0], size[1], size[2]}};
  for (int axis = 0; axis < 3; axis++)
    for (int end = 0; end < 2; end++)
      for (layers[axis][end] = 0; flags && cd_box_samples(&rest) > 0; layers[axis][end]++) {
        cd_box layer = rest;
        layer.low[axis] = end ? rest.high[axis] - 1 : rest.low[axis];
        layer.high[axis] = layer.low[axis] + 1;
        if (!is_all_ghosts(flags, size, &layer))
          break;
        rest.low[axis] += !end;
        rest.high[axis] -= end;
      }
}

cd_block_geometry cd_find_block_geometry(const cd_block* block, cdiff_image* image, int rank) {
  const cdiff_block* given = block->given;
  int64_t(*const ghosts)[2] = image->ghosts;
  cd_block_geometry geometry = {.rank = rank,
                                .role = given->role,
                                .place = given->place,
                                .partition = given->partition,
                                .on_cells = block->on_cells};
  memcpy(geometry.origin, given->origin, sizeof geometry.origin);
  memcpy(geometry.spacing, given->spacing, sizeof geometry.spacing);
  memcpy(geometry.direction, given->direction, sizeof geometry.direction);

  int64_t cells[3], of_cells[3][2];
  for (int axis = 0; axis < 3; axis++)
    cells[axis] = block->on_cells ? image->size[axis] : cd_max(image->size[axis] - 1, 1);
  peel(block->cell_ghosts, cells, of_cells);
  peel(block->on_cells ? NULL : block->point_ghosts, image->size, ghosts);
  for (int axis = 0; axis < 3; axis++) {
    const int64_t last = image->start[axis] + image->size[axis] - !block->on_cells;
    geometry.low[axis] = (double)(image->start[axis] + of_cells[axis][0]);
    geometry.high[axis] = (double)(last - of_cells[axis][1]);
    for (int end = 0; end < 2; end++) {
      ghosts[axis][end] = cd_max(ghosts[axis][end], of_cells[axis][end]);
      geometry.ghost_points[axis][end] = (double)(ghosts[axis][end] - of_cells[axis][end]);
    }
  }
  return geometry;
}

bool cd_is_same_spacing(double a, double b) {
  return !(fabs(a - b) > rounding * fabs(b));
}

bool cd_offset_on_grid(const cd_block_geometry* block, const cd_block_geometry* grid,
                       int64_t offset[3]) {
  const double off_grid = 1e-3; // samples; files keep an origin to as few as 6 digits
  bool same = block->on_cells == grid->on_cells;
  double adjugate[3][3];
  const double determinant = cd_find_adjugate(grid->direction, adjugate);
  for (int i = 0; i < 9; i++)
    same &= !(fabs(block->direction[i] - grid->direction[i]) > rounding);
  for (int axis = 0; axis < 3; axis++) {
    double scaled = 0;
    for (int world = 0; world < 3; world++)
      scaled += adjugate[axis][world] * (block->origin[world] - grid->origin[world]);
    const double samples = scaled == 0 ? 0 : scaled / determinant / grid->spacing[axis];
    same &= cd_is_same_spacing(block->spacing[axis], grid->spacing[axis]) &&
            fabs(samples - round(samples)) < off_grid && fabs(samples) < INT32_MAX;
    offset[axis] = same ? llround(samples) : 0;
  }
  return same;
}
