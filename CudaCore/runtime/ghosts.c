#include "runtime/ghosts.h"

#include "backends/staging/copy_batch.h"

#include <stdlib.h>

// A box of a piece with ghosts that another piece owns.
typedef struct ghost_box {
  const cd_piece *owner, *receiver;
  cd_box box;
} ghost_box;

typedef CD_LIST(ghost_box) ghost_boxes;

// Pieces may differ in the type of their outputs, so there is room for the widest.
typedef struct packet {
  cdiff_type type;
  double values[];
} packet;

static size_t packet_bytes(const cd_problem* problem, const ghost_box* item) {
  return sizeof(packet) + cd_box_samples(&item->box) * problem->components * sizeof(double);
}

// Lists the boxes that this rank sends or receives. All ranks use one order, so none deadlocks.
static bool list_ghost_boxes(const cd_problem* problem, ghost_boxes* list) {
  cd_numbers found = {0};
  bool listed = true;
  for (const cd_piece* piece = problem->pieces; piece < problem->pieces + problem->count; piece++) {
    if (cd_box_samples(&piece->interior) == cd_box_samples(&piece->box))
      continue;
    listed = listed && cd_find_boxes(&problem->decomposition.tree, &piece->box, &found);
    for (int i = 0; listed && i < found.count; i++) {
      const cd_part* part = &problem->decomposition.parts.items[found.items[i]];
      const ghost_box item = {&problem->pieces[part->piece], piece,
                              cd_box_intersect(part->box, piece->box)};
      if (item.owner != piece &&
          (item.owner->rank == problem->comm.rank || piece->rank == problem->comm.rank))
        listed = CD_APPEND(list, item);
    }
  }
  free(found.items);
  return listed;
}

static void copy_box(const cd_problem* problem, cd_box box, cd_array from, cd_array to) {
  const cd_piece ends = {.box = box, .arrays = {[CD_INPUT] = from, [CD_OUTPUT] = to}};
  for (int component = 0; component < problem->components; component++) {
    const cd_conversion conversion = {.component = component, .walls = true, .scale = 1};
    cd_copier_for(CDIFF_FLOAT64)
        ->scatter(&(cd_view){CD_UNCHANGED, box, &ends, .conversion = &conversion}, &box,
                  &(cd_array){.type = CDIFF_FLOAT64});
  }
}

static cd_array output_at(const cd_piece* piece, const cd_box* box) {
  return cd_array_at(piece->arrays[CD_OUTPUT], piece->box.low, box->low, 0);
}

static void update_box(const cd_problem* problem, const ghost_box* item, packet* sent) {
  const cdiff_team* comm = &problem->comm;
  const bool sends = item->owner->rank == comm->rank, receives = item->receiver->rank == comm->rank;
  const size_t bytes = packet_bytes(problem, item);
  cd_array packed = cd_dense_array(sent->values, CDIFF_FLOAT64, &item->box, problem->components);
  if (sends) {
    packed.type = sent->type = item->owner->arrays[CD_OUTPUT].type;
    copy_box(problem, item->box, output_at(item->owner, &item->box), packed);
  }
  if (sends != receives)
    comm->swap(comm->user, sends ? item->receiver->rank : item->owner->rank, sent,
               sends ? bytes : 0, sent, receives ? bytes : 0);
  if (receives) {
    packed.type = sent->type;
    copy_box(problem, item->box, packed, output_at(item->receiver, &item->box));
  }
}

cdiff_status cd_update_ghosts(const cd_job* job) {
  const cd_problem* problem = job->problem;
  if (problem->count < 2)
    return CDIFF_OK;
  ghost_boxes list = {0};
  const bool listed = list_ghost_boxes(problem, &list);
  size_t bytes = sizeof(packet);
  for (int i = 0; i < list.count; i++)
    bytes = cd_max((int64_t)bytes, (int64_t)packet_bytes(problem, &list.items[i]));
  packet* const sent = calloc(1, bytes);
  const cdiff_status status =
      cd_agree_on_memory(&problem->comm, listed && sent, "the ghosts", job->message);
  for (int i = 0; status == CDIFF_OK && sent && i < list.count; i++)
    update_box(problem, &list.items[i], sent);
  free(sent);
  free(list.items);
  return status;
}
