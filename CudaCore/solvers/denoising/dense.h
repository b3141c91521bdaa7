// Order statistics and small dense matrices, on the host. A matrix is its rows, one after another.
#pragma once

// The value below which this share of them lies. It reorders them, and there is at least one.
double cd_quantile(double* values, int count, double share);

// Solves a x = b in the place of b, from the lower triangle of a positive definite matrix, which is
// lost.
void cd_solve_definite(double* a, double* b, int size);

// Makes a symmetric matrix diagonal, and writes its eigenvectors as rows. An index that no entry
// joins to another keeps its own unit vector.
void cd_diagonalize(double* a, double* vectors, int size);
