// The spacing and the weight of each axis.
#pragma once

// Axes that do not diffuse have a weight, a closeness and a spacing of 0.
typedef struct cd_metric {
  double finest;       // the least spacing of an axis that diffuses, or infinite if none does
  double closeness[3]; // finest / spacing
  double weight[3];
  double spacing[3];
} cd_metric;

// How well a face along an axis conducts, beside one of the finest spacing and a weight of 1.
static inline double cd_face_weight(const cd_metric* metric, int axis) {
  return metric->weight[axis] * metric->closeness[axis] * metric->closeness[axis];
}
