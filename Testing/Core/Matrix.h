// 3 x 3 matrices, for the tests of tensors and for their reference.
#pragma once

#include <array>
#include <cmath>

using Vector = std::array<double, 3>;
using Matrix = std::array<Vector, 3>; // row by row

inline constexpr Matrix identity{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

inline Matrix diagonal(const Vector& entries) {
  return {{{entries[0], 0, 0}, {0, entries[1], 0}, {0, 0, entries[2]}}};
}

inline Matrix product(const Matrix& left, const Matrix& right) {
  Matrix result{};
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++)
      for (int k = 0; k < 3; k++)
        result[a][b] += left[a][k] * right[k][b];
  return result;
}

inline Matrix transposed(const Matrix& m) {
  return {{{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}};
}

// A T Aᵀ: the tensor in the world, if the columns of A are the axes that it was given in.
inline Matrix transformed(const Matrix& tensor, const Matrix& axes) {
  return product(product(axes, tensor), transposed(axes));
}

// Turns axis a toward axis b.
inline Matrix rotation(int a, int b, double angle) {
  Matrix result = identity;
  result[a][a] = result[b][b] = std::cos(angle);
  result[b][a] = std::sin(angle);
  result[a][b] = -result[b][a];
  return result;
}
