// From the samples to the first coarse level. Each block of samples is split into aggregates that
// hang together by strong faces, so no node joins two pores, or two good conductors, that are
// apart.
//
// The launch's array has a node's number for each block. On the way to the parents, a sample's
// number lies in the field `to`, whose halos can be exchanged.
#pragma once

#include "kernels/level.h"

enum { CD_BLOCK_SAMPLES = CD_BLOCK_SIDE * CD_BLOCK_SIDE * CD_BLOCK_SIDE };

CD_FORMULA cd_node_id cd_load_number(const cd_level_params* params, cd_index at) {
  cd_node_id number;
  memcpy(&number, cd_own(params, params->on.to, at), sizeof number);
  return number;
}

CD_FORMULA void cd_store_number(const cd_level_params* params, cd_index at, cd_node_id number) {
  memcpy(cd_own(params, params->on.to, at), &number, sizeof number);
}

CD_FORMULA cd_node_id* cd_number_of_block(const cd_level_params* params, cd_index block) {
  const cd_array* array = &params->on.array;
  return (cd_node_id*)array->data +
         (block.x + block.y * array->stride[1] + block.z * array->stride[2]);
}

// From one of a block's samples to the next along an axis.
CD_FORMULA int cd_stride_in_block(int axis) {
  return axis == 0 ? 1 : axis == 1 ? CD_BLOCK_SIDE : CD_BLOCK_SIDE * CD_BLOCK_SIDE;
}

// Finds one of a block's samples. False if the block ends before it.
CD_FORMULA bool cd_find_in_block(const cd_level_params* params, cd_index block, int number,
                                 cd_index* at) {
  const cd_box* samples = &params->on.samples;
  int64_t place[3];
  bool is_inside = true;
  CD_FOR_AXES(axis, false) {
    place[axis] = samples->low[axis] + cd_along(block, axis) * CD_BLOCK_SIDE +
                  number / cd_stride_in_block(axis) % CD_BLOCK_SIDE;
    is_inside &= place[axis] < samples->high[axis];
  }
  at->x = place[0], at->y = place[1], at->z = place[2];
  return is_inside;
}

// ---- The aggregates -----------------------------------------------------------------------------

typedef struct cd_block {
  float behind[CD_BLOCK_SAMPLES][3]; // the conductances, or 0 at the block's edge
  float matrix_diagonals[CD_BLOCK_SAMPLES];
  cd_aggregate aggregates[CD_BLOCK_SAMPLES]; // at their roots
  uint8_t links[CD_BLOCK_SAMPLES];           // to an earlier sample of the aggregate, or to itself
} cd_block;

CD_FORMULA int cd_root_of(const cd_block* self, int sample) {
  while (self->links[sample] != sample)
    sample = self->links[sample];
  return sample;
}

// Joins aggregates across the faces that have this share of the matrix's diagonal on both sides.
CD_FORMULA void cd_join_in_block(cd_block* self, float least_share) {
  const float greatest_cost = 8; // a sample of a uniform medium costs less than 6
  for (int sample = 0; sample < CD_BLOCK_SAMPLES; sample++)
    CD_FOR_AXES(axis, false) {
      const float conductance = self->behind[sample][axis];
      if (!(conductance > 0))
        continue;
      const int other = sample - cd_stride_in_block(axis);
      if (!(self->matrix_diagonals[other] > 0)) // it lies beyond a face of the domain
        continue;
      const int one = cd_root_of(self, sample), two = cd_root_of(self, other);
      if (one != two && conductance >= least_share * self->matrix_diagonals[sample] &&
          conductance >= least_share * self->matrix_diagonals[other] &&
          cd_cost_of_joining(self->aggregates[one], self->aggregates[two], conductance) <=
              greatest_cost) {
        const int root = one < two ? one : two;
        self->aggregates[root] = cd_join(self->aggregates[one], self->aggregates[two]);
        self->links[one + two - root] = (uint8_t)root;
      }
    }
}

// Numbers a block's aggregates from 1, and counts them. Strong faces come first, so that a poor
// conductor stays whole beside a good one.
CD_FORMULA void cd_aggregate_block(const cd_level_params* params, cd_index block) {
  const float strong_share = 0.1F;
  cd_block self;
  cd_index at;
  for (int sample = 0; sample < CD_BLOCK_SAMPLES; sample++) {
    cd_row row = {{0}, 0};
    if (cd_find_in_block(params, block, sample, &at))
      row = cd_row_at(params, at);
    CD_FOR_AXES(axis, false)
    self.behind[sample][axis] = sample / cd_stride_in_block(axis) % CD_BLOCK_SIDE > 0
                                    ? (float)row.faces[2 * (size_t)axis]
                                    : 0;
    const cd_aggregate alone = {(float)cd_matrix_diagonal(&row), (float)row.diagonal};
    self.aggregates[sample] = alone;
    self.matrix_diagonals[sample] = alone.matrix_diagonal;
    self.links[sample] = (uint8_t)sample;
  }
  cd_join_in_block(&self, strong_share);
  cd_join_in_block(&self, 0);

  uint8_t numbers[CD_BLOCK_SAMPLES], count = 0;
  for (int sample = 0; sample < CD_BLOCK_SAMPLES; sample++) {
    const int link = self.links[sample];
    numbers[sample] = link != sample                      ? numbers[link]
                      : self.matrix_diagonals[sample] > 0 ? ++count
                                                          : 0;
    if (cd_find_in_block(params, block, sample, &at))
      cd_store_number(params, at, numbers[sample]);
  }
  *cd_number_of_block(params, block) = count;
}

// From here on, the array has each block's first node.
CD_FORMULA void cd_number_parent(const cd_level_params* params, cd_index at) {
  const int64_t* low = params->on.samples.low;
  const cd_index block = {(int)(at.x - low[0]) / CD_BLOCK_SIDE,
                          (int)(at.y - low[1]) / CD_BLOCK_SIDE,
                          (int)(at.z - low[2]) / CD_BLOCK_SIDE};
  const cd_node_id in_block = cd_load_number(params, at),
                   first = *cd_number_of_block(params, block);
  cd_store_number(params, at, in_block ? first + in_block - 1 : 0);
}

CD_FORMULA void cd_store_parent(const cd_level_params* params, cd_index at) {
  *cd_parent(params, at) = cd_load_number(params, at);
}

// ---- Their equations ----------------------------------------------------------------------------

enum { CD_MOST_NEIGHBOURS = 6 * CD_BLOCK_SIDE * CD_BLOCK_SIDE + CD_BLOCK_SAMPLES };

// A node's row. Its sums are in double, so that both ends of an edge round to the same float.
typedef struct cd_node_sums {
  cd_node_id neighbours[CD_MOST_NEIGHBOURS];
  double conductances[CD_MOST_NEIGHBOURS], diagonal;
  int count, marks;
} cd_node_sums;

CD_FORMULA void cd_add_sample(const cd_level_params* params, cd_index at, cd_node_sums* sums) {
  const cd_row row = cd_row_at(params, at);
  const cd_node_id* const parent = cd_parent(params, at);
  sums->diagonal += row.diagonal;
  CD_FOR_FACES(face) {
    const cd_node_id other = parent[cd_step_across(params, face)];
    sums->marks |= cd_is_at_face(params, at, face) << face;
    if (other == *parent || !(row.faces[face] > 0))
      continue;
    if (other == 0) {
      sums->diagonal += row.faces[face];
      continue;
    }
    int edge = sums->count - 1;
    while (edge >= 0 && sums->neighbours[edge] != other)
      edge--;
    if (edge < 0) {
      edge = sums->count++;
      sums->neighbours[edge] = other;
      sums->conductances[edge] = 0;
    }
    sums->conductances[edge] += row.faces[face];
  }
}

// Sums the rows of a block's nodes. While the graph has no edges, `first_edge` gets their counts.
CD_FORMULA void cd_find_edges(const cd_level_params* params, cd_index block) {
  const cd_graph* graph = &params->on.coarser.graph;
  const cd_node_id* const first = cd_number_of_block(params, block);
  for (cd_node_id node = first[0]; node < first[1]; node++) {
    cd_node_sums sums;
    sums.diagonal = sums.count = sums.marks = 0;
    cd_index at;
    for (int sample = 0; sample < CD_BLOCK_SAMPLES; sample++)
      if (cd_find_in_block(params, block, sample, &at) && *cd_parent(params, at) == node)
        cd_add_sample(params, at, &sums);
    if (!graph->edges) {
      graph->first_edge[node] = sums.count;
      continue;
    }
    graph->diagonal[node] = (float)sums.diagonal;
    graph->marks[node] = (uint8_t)(sums.marks | (graph->diagonal[node] > 0 ? CD_ANCHORED : 0));
    for (int i = 0; i < sums.count; i++) {
      const cd_edge edge = {sums.neighbours[i], (float)sums.conductances[i]};
      graph->edges[graph->first_edge[node] + i] = edge;
    }
  }
}

// By now each node has the marks of all that is joined to it.
CD_FORMULA void cd_drop_cut_off(const cd_level_params* params, cd_index at) {
  cd_node_id* const parent = cd_parent(params, at);
  *parent = params->on.coarser.graph.marks[*parent] & CD_ANCHORED ? *parent : 0;
}
