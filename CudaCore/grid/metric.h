// The spacing and the weight of each axis.
#pragma once

// Axes that do not diffuse have a weight, a closeness and a spacing of 0.
typedef struct cd_metric {
  double finest;       // the least spacing of an axis that diffuses, or infinite if none does
  double closeness[3]; // finest / spacing
  double weight[3];
  double spacing[3];
} cd_metric;

// The conductance of a face along an axis, relative to one of the finest spacing and weight 1.
static inline double cd_face_weight(const cd_metric* metric, int axis) {
  return metric->weight[axis] * metric->closeness[axis] * metric->closeness[axis];
}

// Finds a matrix's inverse times its determinant, and returns the determinant. Both are by rows.
static inline double cd_find_adjugate(const double m[9], double adjugate[3][3]) {
  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 3; column++) {
      const int i = (column + 1) % 3, j = (column + 2) % 3, k = (row + 1) % 3, l = (row + 2) % 3;
      adjugate[row][column] = m[3 * i + k] * m[3 * j + l] - m[3 * i + l] * m[3 * j + k];
    }
  return adjugate[0][0] * m[0] + adjugate[0][1] * m[3] + adjugate[0][2] * m[6];
}
