#include "runtime/comm.h"

#include <stdlib.h>
#include <string.h>

cdiff_team cd_comm_self(void) {
  return (cdiff_team){.struct_size = sizeof(cdiff_team), .ranks = 1};
}

void cd_allreduce(const cdiff_team* comm, double* values, size_t count, cdiff_reduction reduction) {
  if (comm->ranks > 1 && count > 0)
    comm->reduce(comm->user, values, count, reduction);
}

double cd_allreduce_max(const cdiff_team* comm, double value) {
  cd_allreduce(comm, &value, 1, CDIFF_MAX);
  return value;
}

// Gives every rank the number and the text of the first that offers them, if any does.
static void broadcast(const cdiff_team* comm, bool offers, int* number, cd_message* text) {
  const int first = (int)-cd_allreduce_max(comm, offers ? -comm->rank : -comm->ranks);
  if (first == comm->ranks || comm->ranks == 1)
    return;

  // A sum to which one rank alone adds is a broadcast, and needs no memory that could run out.
  enum { LETTERS = sizeof text->text };
  double values[LETTERS + 1] = {0};
  if (first == comm->rank) {
    for (size_t i = 0; i < strlen(text->text); i++)
      values[i] = (unsigned char)text->text[i];
    values[LETTERS] = *number;
  }
  cd_allreduce(comm, values, LETTERS + 1, CDIFF_SUM);
  for (int i = 0; i < LETTERS; i++)
    text->text[i] = (char)(unsigned char)values[i];
  *number = (int)values[LETTERS];
}

cdiff_status cd_agree(const cdiff_team* comm, cdiff_status status, cd_message* message) {
  int agreed = status;
  broadcast(comm, status != CDIFF_OK, &agreed, message);
  return agreed == CDIFF_OK ? status : (cdiff_status)agreed;
}

cdiff_status cd_agree_on_memory(const cdiff_team* comm, bool allocated, const char* purpose,
                                cd_message* message) {
  return cd_agree(comm, allocated ? CDIFF_OK : cd_fail_host_memory(message, purpose), message);
}

void cd_share_text(const cdiff_team* comm, cd_message* text) {
  int unused = 0;
  broadcast(comm, text->text[0] != '\0', &unused, text);
}

cdiff_status cd_start_table(cd_table* table, const cdiff_team* comm, int count, size_t row_bytes,
                            cd_message* message) {
  *table = (cd_table){0};
  enum { AT_ONCE = 512 }; // ranks
  for (int start = 0; start < comm->ranks; start += AT_ONCE) {
    double counts[AT_ONCE] = {0};
    const int ranks = comm->ranks - start < AT_ONCE ? comm->ranks - start : AT_ONCE;
    if (comm->rank >= start && comm->rank < start + ranks)
      counts[comm->rank - start] = count;
    cd_allreduce(comm, counts, ranks, CDIFF_SUM);
    for (int i = 0; i < ranks; i++) {
      table->first = start + i == comm->rank ? table->count : table->first;
      table->count += (int)counts[i];
    }
  }
  table->rows = calloc(table->count + 1, row_bytes);
  return cd_agree_on_memory(comm, table->rows, "a list of the pieces and the ranks", message);
}

void cd_complete_table(const cd_table* table, const cdiff_team* comm, size_t row_bytes) {
  cd_allreduce(comm, table->rows, table->count * row_bytes / sizeof(double), CDIFF_SUM);
}
