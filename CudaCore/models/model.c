#include "models/model.h"

#include "models/enhancing.h"
#include "models/table.h"
#include "models/threshold.h"

#include <math.h>

#define DESCRIBER(MODEL, describe) [MODEL] = (describe),
static cd_model (*const describers[])(const cdiff_settings*) = {CD_MODELS(DESCRIBER)};

int cd_model_count(void) {
  return sizeof describers / sizeof *describers;
}

cd_model cd_model_for(const cdiff_settings* settings) {
  return describers[settings->model](settings);
}

bool cd_is_face_law(cd_law law) {
#define OR_IS(LAW, conductance) || law == (LAW)
  return false CD_FACE_LAWS(OR_IS);
}

// A checkerboard is the first pattern to grow.
double cd_flux_stiffness(const cd_model* model, const cd_metric* metric) {
  double sum = 0;
  for (int axis = 0; axis < 3; axis++)
    sum += metric->weight[axis] * pow(metric->closeness[axis], model->weight_power);
  return 2 * sum;
}

void cd_scale_slopes(const cd_metric* metric, double unit, cd_coefficients* coefficients) {
  for (int axis = 0; axis < 3; axis++)
    coefficients->slope_scale[axis] =
        metric->closeness[axis] > 0 ? metric->closeness[axis] / unit : 0;
}
