// The host floods each subdomain as a bit mask, a word at a time. Halos carry the flood onwards.
#include "operators/flood_fill.h"

#include <stdlib.h>

enum { BAND = 8 }; // planes that one thread floods, while the bands beside it rest

typedef struct bits {
  int64_t words, rows, planes; // of a row, of a plane, and in all
  bool joins[3];               // along each axis
  uint64_t *open, *reached;
  bool* is_stale; // for each row: one beside it has changed since it was flooded
} bits;

// Spreads bits within the runs of open ones that they lie in, over twice the distance each time.
static uint64_t fill_word(uint64_t reached, uint64_t open) {
  uint64_t up = reached & open, down = up, open_up = open, open_down = open;
  for (int distance = 1; distance < CD_WORD_BITS; distance *= 2) {
    up |= open_up & up << distance;
    down |= open_down & down >> distance;
    open_up &= open_up << distance;
    open_down &= open_down >> distance;
  }
  return up | down;
}

// Floods a row from itself and from the four rows `beside` it. Returns whether it changed.
static bool flood_row(const bits* self, int64_t row, const int64_t beside[4]) {
  const uint64_t* const open = self->open + row * self->words;
  uint64_t* const reached = self->reached + row * self->words;
  uint64_t changes = 0, carry = 0;
  for (int64_t i = 0; i < self->words; i++) {
    uint64_t brought = reached[i] | carry;
    for (int n = 0; n < 4; n++)
      brought |= self->reached[beside[n] * self->words + i];
    brought = self->joins[0] ? fill_word(brought, open[i]) : brought & open[i];
    carry = self->joins[0] ? brought >> (CD_WORD_BITS - 1) : 0;
    changes |= brought ^ reached[i];
    reached[i] = brought;
  }
  for (int64_t i = self->words - 2; self->joins[0] && i >= 0; i--) {
    const uint64_t brought = reached[i + 1] << (CD_WORD_BITS - 1) & open[i] & ~reached[i];
    changes |= brought;
    reached[i] |= brought ? fill_word(brought, open[i]) : 0;
  }
  return changes != 0;
}

// Floods a band's rows forwards and then backwards. Returns whether anything changed.
static bool flood_band(const bits* self, int64_t first_plane) {
  const int64_t first = first_plane * self->rows;
  const int64_t count = cd_min(BAND, self->planes - first_plane) * self->rows;
  bool changed = false;
  for (int64_t turn = 0; turn < 2 * count; turn++) {
    const int64_t row = first + (turn < count ? turn : 2 * count - 1 - turn);
    if (!self->is_stale[row])
      continue;
    const int64_t y = row % self->rows, z = row / self->rows;
    const int64_t beside[4] = {row - (self->joins[1] && y > 0),
                               row + (self->joins[1] && y + 1 < self->rows),
                               row - (self->joins[2] && z > 0) * self->rows,
                               row + (self->joins[2] && z + 1 < self->planes) * self->rows};
    if (flood_row(self, row, beside)) {
      changed = true;
      for (int n = 0; n < 4; n++)
        self->is_stale[beside[n]] = true;
    }
    self->is_stale[row] = false;
  }
  return changed;
}

static int count_threads(const cd_levels* levels, const bits* self) {
  const int64_t words_a_thread = 4096, words = self->words * self->rows * self->planes;
  return (int)cd_clamp(words / words_a_thread, 1, levels->job->node->threads);
}

// Returns whether anything changed.
static bool flood_bits(cd_levels* levels, const bits* self) {
  const int64_t bands = cd_divide_up(self->planes, BAND);
  memset(self->is_stale, true, self->rows * self->planes);
  bool ever = false;
  for (bool changed = true; changed && levels->status == CDIFF_OK; ever |= changed) {
    changed = false;
    for (int parity = 0; parity < 2; parity++) {
#pragma omp parallel for num_threads(count_threads(levels, self)) schedule(dynamic)                \
    reduction(||                                                                                   \
              : changed)
      for (int64_t band = parity; band < bands; band += 2)
        while (flood_band(self, band * BAND))
          changed = true;
    }
    levels->status = cd_report_progress(levels->job);
  }
  return ever;
}

// Returns whether anything changed.
static bool flood_subdomain(cd_levels* levels, int subdomain) {
  const cd_level_data* data = cd_finest_data(levels, subdomain);
  const cd_box* box = &data->box;
  const int64_t count = cd_count_words(box), bytes = count * (int64_t)sizeof(uint64_t);
  bits self = {cd_words_a_row(box), cd_box_size(box, 1), cd_box_size(box, 2),
               .joins = {data->step[0] != 0, data->step[1] != 0, data->step[2] != 0}};
  self.open = malloc(2 * bytes + self.rows * self.planes + 1);
  if (!self.open) {
    levels->status = cd_fail_host_memory(levels->job->message, "finding what is joined");
    return false;
  }
  self.reached = self.open + count;
  self.is_stale = (bool*)(self.reached + count);
  // The bits pass through the spare field, which must hold numbers again afterwards.
  cd_level_launch pack = {.on = {CD_PACK, .box = *box}};
  pack.on.box.low[0] = 0;
  pack.on.box.high[0] = self.words;
  cd_launch_on_subdomain(levels, subdomain, pack);
  cd_copy_bytes(levels, subdomain, CD_SPARE, CD_DOWNLOAD, self.open, 0, 2 * bytes);
  const bool changed = levels->status == CDIFF_OK && flood_bits(levels, &self);
  if (changed) {
    cd_copy_bytes(levels, subdomain, CD_SPARE, CD_UPLOAD, self.open, bytes, bytes);
    cd_launch_on_subdomain(levels, subdomain, (cd_level_launch){.on = {CD_UNPACK, .box = *box}});
  }
  cd_launch_on_subdomain(levels, subdomain,
                         (cd_level_launch){.on = {CD_ZERO, .to = CD_SPARE, .box = *box}});
  free(self.open);
  return changed;
}

void cd_flood_fill(cd_levels* levels) {
  const cd_problem* problem = levels->job->problem;
  for (bool changed = true; changed && cd_agree_on_levels(levels);) {
    cd_exchange(levels, 0, CD_STATE);
    changed = false;
    for (int i = 0; i < problem->own_subdomains.count && levels->status == CDIFF_OK; i++)
      changed |= flood_subdomain(levels, i);
    changed = levels->hierarchy.has_halos && cd_allreduce_max(&problem->comm, changed) != 0;
  }
}
