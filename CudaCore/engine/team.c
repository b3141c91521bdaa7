#include "engine/team.h"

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

cdiff_status cd_agree(const cdiff_team* team, cdiff_status status, cd_message* message) {
  const int first = (int)-cd_team_max(team, status == CDIFF_OK ? -team->ranks : -team->rank);
  if (first == team->ranks || team->ranks == 1)
    return status;

  // A sum to which one rank alone adds is a broadcast, and needs no memory that could run out.
  enum { LETTERS = sizeof message->text };
  double values[LETTERS + 1] = {0};
  if (first == team->rank) {
    for (size_t i = 0; i < strlen(message->text); i++)
      values[i] = (unsigned char)message->text[i];
    values[LETTERS] = status;
  }
  cd_reduce(team, values, LETTERS + 1, CDIFF_SUM);
  for (int i = 0; i < LETTERS; i++)
    message->text[i] = (char)(unsigned char)values[i];
  return (cdiff_status)values[LETTERS];
}
