// What the system lets this process use: the machine, its CPU set, and the limits of its control
// groups, which is how Slurm, systemd and containers confine a job.
#pragma once

// Processes of one machine with the same `holder` draw on the same amount.
typedef struct cd_quota {
  double amount; // infinite if there is no such limit
  double holder;
} cd_quota;

enum {
  CD_MACHINE_CORES,
  CD_SET_CORES,
  CD_QUOTA_CORES,
  CD_MACHINE_BYTES, // that can be allocated without swapping
  CD_GROUP_BYTES,   // that can be allocated without being killed
  CD_QUOTAS
};

// `root` comes before /proc and /sys in paths, and is "" on a real machine.
void cd_read_quotas(const char* root, cd_quota quotas[CD_QUOTAS]);
