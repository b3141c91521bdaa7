// One term of a series, one column a thread. It is bound by memory: a sample's value and change are
// read and written in each term, and its sum in every second one. column.cuh has the sketch.
#include "backends/cuda/column.cuh"
#include "kernels/chebyshev.h"

namespace {

struct Term {
  bool first, adds, last;
  real shares[2];
};

template <cd_medium MEDIUM, bool PLANAR>
__global__ void __launch_bounds__(CDIFF_MAX_BLOCK_SIZE)
    add_term(const __grid_constant__ ColumnArguments arguments, const Term term) {
  real* __restrict const changes = (real*)arguments.slab.sides[CD_CHANGE];
  real* __restrict const sums = (real*)arguments.slab.sides[CD_SUM];
  walk_column<ThinColumn, MEDIUM, PLANAR, 2>(arguments, [&](const cd_sample* window, uint64_t at,
                                                            bool held) {
    const real change = term.first ? 0 : __ldcs(changes + at);
    const real sum = term.first || !term.adds ? 0 : __ldcs(sums + at);
    const cd_series_sample next = cd_add_term(MEDIUM, PLANAR, &arguments.coefficients, term.first,
                                              term.shares, window, held, change, sum);
    changes[at] = next.change;
    if (term.adds)
      sums[at] = next.sum;
    return term.last ? next.sum : next.value;
  });
}

template <cd_medium MEDIUM, bool PLANAR>
void launch_term(const cd_stage* stage, const cd_slab* slab, const cd_launch_config* launch,
                 cudaStream_t stream) {
  const cd_term& term = stage->term;
  add_term<MEDIUM, PLANAR>
      <<<dim3(launch->blocks[0], launch->blocks[1]), launch->threads, 0, stream>>>(
          column_arguments(stage->coefficients, slab, launch),
          {term.first, term.adds, term.last, {(real)term.shares[0], (real)term.shares[1]}});
}

template <cd_medium MEDIUM, bool PLANAR> cd_kernel describe() {
  return {(const void*)add_term<MEDIUM, PLANAR>, column_shape<ThinColumn>(PLANAR),
          launch_term<MEDIUM, PLANAR>};
}

} // namespace

extern "C" cd_kernel CD_REAL_NAME(cd_find_term)(cd_stencil, cd_medium medium, bool planar) {
  if (medium == CD_VARYING)
    return planar ? describe<CD_VARYING, true>() : describe<CD_VARYING, false>();
  return planar ? describe<CD_WALLED, true>() : describe<CD_WALLED, false>();
}
