#include "runtime/comm.h"

#include <stdlib.h>
#include <string.h>

cdiff_team cd_lone_team(void) {
  return (cdiff_team){.struct_size = sizeof(cdiff_team), .ranks = 1};
}

void cd_reduce(const cdiff_team* team, double* values, size_t count, cdiff_reduction reduction) {
  if (team->ranks > 1 && count > 0)
    team->reduce(team->user, values, count, reduction);
}

double cd_team_max(const cdiff_team* team, double value) {
  cd_reduce(team, &value, 1, CDIFF_MAX);
  return value;
}

// Gives every rank the number and the text of the first that offers them, if any does.
static void broadcast(const cdiff_team* team, bool offers, int* number, cd_message* text) {
  const int first = (int)-cd_team_max(team, offers ? -team->rank : -team->ranks);
  if (first == team->ranks || team->ranks == 1)
    return;

  // A sum to which one rank alone adds is a broadcast, and needs no memory that could run out.
  enum { LETTERS = sizeof text->text };
  double values[LETTERS + 1] = {0};
  if (first == team->rank) {
    for (size_t i = 0; i < strlen(text->text); i++)
      values[i] = (unsigned char)text->text[i];
    values[LETTERS] = *number;
  }
  cd_reduce(team, values, LETTERS + 1, CDIFF_SUM);
  for (int i = 0; i < LETTERS; i++)
    text->text[i] = (char)(unsigned char)values[i];
  *number = (int)values[LETTERS];
}

cdiff_status cd_agree(const cdiff_team* team, cdiff_status status, cd_message* message) {
  int agreed = status;
  broadcast(team, status != CDIFF_OK, &agreed, message);
  return agreed == CDIFF_OK ? status : (cdiff_status)agreed;
}

cdiff_status cd_agree_on_memory(const cdiff_team* team, bool allocated, const char* purpose,
                                cd_message* message) {
  return cd_agree(team, allocated ? CDIFF_OK : cd_fail_host_memory(message, purpose), message);
}

void cd_share_text(const cdiff_team* team, cd_message* text) {
  int unused = 0;
  broadcast(team, text->text[0] != '\0', &unused, text);
}

cdiff_status cd_start_table(cd_table* table, const cdiff_team* team, int count, size_t row_bytes,
                            cd_message* message) {
  *table = (cd_table){0};
  enum { AT_ONCE = 512 }; // ranks
  for (int start = 0; start < team->ranks; start += AT_ONCE) {
    double counts[AT_ONCE] = {0};
    const int ranks = team->ranks - start < AT_ONCE ? team->ranks - start : AT_ONCE;
    if (team->rank >= start && team->rank < start + ranks)
      counts[team->rank - start] = count;
    cd_reduce(team, counts, ranks, CDIFF_SUM);
    for (int i = 0; i < ranks; i++) {
      table->first = start + i == team->rank ? table->count : table->first;
      table->count += (int)counts[i];
    }
  }
  table->rows = calloc(table->count + 1, row_bytes);
  return cd_agree_on_memory(team, table->rows, "a list of the pieces and the ranks", message);
}

void cd_complete_table(const cd_table* table, const cdiff_team* team, size_t row_bytes) {
  cd_reduce(team, table->rows, table->count * row_bytes / sizeof(double), CDIFF_SUM);
}
