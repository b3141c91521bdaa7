// Listing labels, and changing some.
#pragma once

#include "kernels/label_records.h"
#include "kernels/strip.h"

CD_FORMULA real* cd_field_of_labels(const cd_tile_args* on, int field) {
  return (real*)on->fields + field * on->field_samples;
}

CD_FORMULA void* cd_records(const cd_tile_args* on) {
  return (char*)cd_field_of_labels(on, CD_RECORDS_FIELD) + CD_RECORDS_START;
}

// Makes room in the list, and returns the number of the first new record.
CD_FORMULA unsigned cd_add_records(const cd_tile_args* on, unsigned count) {
  unsigned* const total = (unsigned*)cd_field_of_labels(on, CD_RECORDS_FIELD);
#ifdef __CUDACC__
  return atomicAdd(total, count);
#else
  return __atomic_fetch_add(total, count, __ATOMIC_RELAXED);
#endif
}

// Lists the runs that start in the strip. One thread follows each, so a long one is cut.
CD_FORMULA void cd_list_runs(const cd_strip* strip) {
  enum { LONGEST = 1024 };
  const cd_tile_args* on = &strip->params->on;
  const real* const labels = cd_reals(strip, CD_LABELS_FIELD);
  const int before = strip->at[0] - (int)on->box.low[0],
            after = (int)on->box.high[0] - strip->at[0];
  const real first = before > 0 ? labels[-1] : NAN;
  unsigned starts[CD_STRIP], count = 0;
  starts[0] = labels[0] != first;
  CD_VECTOR_LOOP(, i, strip->count - 1, CD_STRIP - 1)
  starts[i + 1] = labels[CD_AT(i + 1)] != labels[CD_AT(i + 1) - 1];
  CD_EACH_REDUCING(reduction(+ : count), i, strip) {
    starts[i] = (starts[i] | ((before + CD_AT(i)) % LONGEST == 0)) & !isnan(labels[CD_AT(i)]);
    count += starts[i];
  }
  if (count == 0)
    return;
  cd_label_run* run = (cd_label_run*)cd_records(on) + cd_add_records(on, count);
  for (int i = 0; i < strip->count; i++) {
    if (!starts[i])
      continue;
    const int start = CD_AT(i),
              last = (int)cd_min(after, start + LONGEST - (before + start) % LONGEST);
    int end = start + 1;
    while (end < last && labels[end] == labels[start])
      end++;
    run->label = labels[start];
    run++->length = end - start;
  }
}

// Here x counts the records.
CD_FORMULA void cd_relabel(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  const cd_label_change* const changes = (const cd_label_change*)cd_records(on) + strip->at[0];
  CD_EACH(i, strip)
  cd_field_of_labels(on, CD_LABELS_FIELD)[changes[CD_AT(i)].place] = (real)changes[CD_AT(i)].label;
}
