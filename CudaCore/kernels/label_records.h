// What the kernels of labels and the host tell each other. A tile's second field holds a list: its
// count, and then its records in no fixed order.
#pragma once

#include <stdint.h>

enum { CD_LABELS_FIELD, CD_RECORDS_FIELD, CD_LABEL_FIELDS };
enum { CD_RECORDS_START = 16 }; // bytes

// Equal labels along x.
typedef struct cd_label_run {
  double label;
  int64_t length;
} cd_label_run;

enum { CD_RIVALS = 2 };

// A sample that might take another label.
typedef struct cd_rivalry {
  double label, rivals[CD_RIVALS];
  float leads[CD_RIVALS]; // the logarithm of each rival's strength over the label's, or -FLT_MAX
  int64_t place;          // in the field
} cd_rivalry;

typedef struct cd_label_change {
  double label;
  int64_t place;
} cd_label_change;
