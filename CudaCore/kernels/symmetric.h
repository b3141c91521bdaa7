// Symmetric tensors of two or three dimensions, and their eigenvalues without a loop or a branch.
#pragma once

#include "kernels/real.h"
#include "kernels/tile_launch.h"

// The diagonal, then the rest, as VTK has them: 00 11 22 01 12 02, or in a plane 00 11 01.
typedef struct cd_tensor {
  real at[6];
} cd_tensor;

CD_FORMULA int cd_row_of(bool planar, int entry) {
  return entry < cd_dimensions(planar) ? entry : entry == 4;
}

CD_FORMULA int cd_column_of(bool planar, int entry) {
  return entry < cd_dimensions(planar) ? entry : entry <= 3 ? 1 : 2;
}

CD_FORMULA int cd_entry_at(bool planar, int row, int column) {
  return row == column ? row : planar ? 2 : row + column == 1 ? 3 : row + column == 3 ? 4 : 5;
}

// The grid's axis of a tensor's row.
CD_FORMULA int cd_axis_of(bool planar, int row) {
  return planar ? 2 * row : row;
}

CD_FORMULA real cd_trace(bool planar, const cd_tensor* t) {
  return planar ? t->at[0] + t->at[1] : t->at[0] + t->at[1] + t->at[2];
}

CD_FORMULA real cd_dot(const real a[3], const real b[3]) {
  return real_fma(a[0], b[0], real_fma(a[1], b[1], a[2] * b[2]));
}

CD_FORMULA void cd_apply(const cd_tensor* t, const real v[3], real result[3]) {
  CD_UNROLL
  for (int row = 0; row < 3; row++) {
    const real entries[3] = {t->at[cd_entry_at(false, row, 0)], t->at[cd_entry_at(false, row, 1)],
                             t->at[cd_entry_at(false, row, 2)]};
    result[row] = cd_dot(entries, v);
  }
}

// Two eigenvalues lie in a plane, at twice the angle whose cosine and sine are given. In three
// dimensions the third is the one that lies furthest from the others, so its vector is sound even
// when they nearly meet.
typedef struct cd_spectrum {
  real values[3]; // the greater in the plane, the lesser, and the third
  real cosine, sine;
  real plane[2][3]; // two unit vectors
} cd_spectrum;

// The eigenvector of the eigenvalue that lies apart, for a tensor with entries of at most 1.
CD_FORMULA void cd_find_lone_vector(const cd_tensor* t, real v[3]) {
  // Without its mean and at a fixed size, its eigenvalues are the roots of x^3 - 3 x = determinant.
  const real mean = cd_trace(false, t) * (real)(1.0 / 3);
  const real diagonal[3] = {t->at[0] - mean, t->at[1] - mean, t->at[2] - mean};
  const real squares = real_fma(2, cd_dot(&t->at[3], &t->at[3]), cd_dot(diagonal, diagonal));
  const real unit = real_reciprocal_sqrt(real_fma(squares, (real)(1.0 / 6), REAL_LIMIT(MIN)));
  real xx = diagonal[0] * unit, yy = diagonal[1] * unit, zz = diagonal[2] * unit;
  const real xy = t->at[3] * unit, yz = t->at[4] * unit, xz = t->at[5] * unit;
  const real determinant =
      xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz);
  const real size = real_min(real_abs(determinant), 2), root_of_3 = (real)1.7320508075688772;
  real root = real_fma(size, 1 - root_of_3 / 2, root_of_3); // within 0.012
  CD_UNROLL
  for (int newton = 0; newton < (CD_REAL_BITS == 32 ? 2 : 3); newton++)
    root = real_fma(2 * root * root, root, size) * real_reciprocal(real_fma(3 * root, root, -3));
  root = determinant < 0 ? -root : root;

  // Each column of the adjugate is a multiple of the vector. The longest has the greatest diagonal.
  xx -= root, yy -= root, zz -= root;
  const real axx = yy * zz - yz * yz, ayy = xx * zz - xz * xz, azz = xx * yy - xy * xy;
  const real axy = yz * xz - xy * zz, ayz = xy * xz - yz * xx, axz = xy * yz - xz * yy;
  const real longer = real_max(axx, ayy);
  v[0] = azz > longer ? axz : ayy > axx ? axy : axx;
  v[1] = azz > longer ? ayz : ayy > axx ? ayy : axy;
  // Rounding can leave nothing of a multiple of the identity, for which any vector will do.
  v[2] = azz > longer ? azz : ayy > axx ? ayz : axz;
  v[2] = cd_dot(v, v) > 1 ? v[2] : 1;
  const real scale = real_reciprocal_sqrt(cd_dot(v, v));
  CD_UNROLL
  for (int axis = 0; axis < 3; axis++)
    v[axis] *= scale;
}

// Two unit vectors at right angles to a third and to each other (Duff and others, 2017).
CD_FORMULA void cd_span_plane(const real normal[3], real plane[2][3]) {
  const real x = normal[0], y = normal[1], sign = normal[2] < 0 ? -1 : 1;
  const real a = -real_reciprocal(sign + normal[2]), b = x * y * a;
  plane[0][0] = real_fma(sign * x * x, a, 1), plane[0][1] = sign * b, plane[0][2] = -sign * x;
  plane[1][0] = b, plane[1][1] = real_fma(y * y, a, sign), plane[1][2] = -y;
}

CD_FORMULA cd_spectrum cd_spectrum_of(bool planar, cd_tensor t) {
  real size = REAL_LIMIT(MIN);
  CD_UNROLL
  for (int n = 0; n < cd_link_count(planar); n++)
    size = real_max(real_abs(t.at[n]), size);
  const real unit = real_reciprocal(size);
  CD_UNROLL
  for (int n = 0; n < cd_link_count(planar); n++)
    t.at[n] *= unit;

  cd_spectrum spectrum = {{0}, 0, 0, {{0}}};
  real first = t.at[0], second = t.at[1], mixed = t.at[2]; // the tensor in the plane
  if (!planar) {
    real normal[3], image[3];
    cd_find_lone_vector(&t, normal);
    cd_span_plane(normal, spectrum.plane);
    cd_apply(&t, spectrum.plane[0], image);
    first = cd_dot(spectrum.plane[0], image);
    mixed = cd_dot(spectrum.plane[1], image);
    cd_apply(&t, spectrum.plane[1], image);
    second = cd_dot(spectrum.plane[1], image);
    cd_apply(&t, normal, image);
    spectrum.values[2] = cd_dot(normal, image) * size;
  }
  const real mean = (first + second) / 2, half = (first - second) / 2;
  const real square = real_fma(half, half, real_fma(mixed, mixed, REAL_LIMIT(MIN)));
  const real inverse = real_reciprocal_sqrt(square), gap = square * inverse;
  spectrum.values[0] = (mean + gap) * size;
  spectrum.values[1] = (mean - gap) * size;
  spectrum.cosine = half * inverse;
  spectrum.sine = mixed * inverse;
  return spectrum;
}

CD_FORMULA real cd_least_value(bool planar, const cd_spectrum* spectrum) {
  return planar ? spectrum->values[1] : real_min(spectrum->values[1], spectrum->values[2]);
}

CD_FORMULA real cd_greatest_value(bool planar, const cd_spectrum* spectrum) {
  return planar ? spectrum->values[0] : real_max(spectrum->values[0], spectrum->values[2]);
}

// The tensor of a spectrum. Equal values give an exact multiple of the identity.
CD_FORMULA cd_tensor cd_tensor_of(bool planar, const cd_spectrum* spectrum) {
  const real* values = spectrum->values;
  const real base = planar ? 0 : values[2];
  const real mean = (values[0] + values[1]) / 2 - base, gap = (values[0] - values[1]) / 2;
  const real first = real_fma(gap, spectrum->cosine, mean), mixed = gap * spectrum->sine;
  const real second = real_fma(-gap, spectrum->cosine, mean);
  cd_tensor t = {{first, second, mixed, 0, 0, 0}};
  if (planar)
    return t;
  const real *a = spectrum->plane[0], *b = spectrum->plane[1];
  CD_UNROLL
  for (int n = 0; n < 6; n++) {
    const int row = cd_row_of(false, n), column = cd_column_of(false, n);
    t.at[n] = real_fma(
        real_fma(first, a[row], mixed * b[row]), a[column],
        real_fma(real_fma(mixed, a[row], second * b[row]), b[column], row == column ? base : 0));
  }
  return t;
}
