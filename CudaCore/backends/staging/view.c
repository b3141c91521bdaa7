#include "backends/staging/view.h"

#include "platform/variants.h"

#include <math.h>

cd_findings cd_no_findings(void) {
  return (cd_findings){.range = {INFINITY, -INFINITY}};
}

void cd_merge_findings(cd_findings* into, const cd_findings* from) {
  into->walls |= from->walls;
  into->too_large |= from->too_large;
  into->range[0] = fmin(into->range[0], from->range[0]);
  into->range[1] = fmax(into->range[1], from->range[1]);
}

#define DECLARE(variant) extern const cd_staging variant;
CD_VARIANTS(DECLARE, cd_staging)

const cd_staging* cd_staging_for(cdiff_type real_type) {
  static const cd_staging* const variants[] = {CD_VARIANTS(CD_ADDRESS_OF, cd_staging)};
  return variants[cd_best_variant(real_type)];
}
