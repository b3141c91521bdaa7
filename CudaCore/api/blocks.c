// The ranks exchange the geometry of their blocks, all find the same images, and each image runs.
#include "api/call.h"
#include "api/entries.h"
#include "grid/grouping.h"
#include "platform/list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A block's number among those of all ranks. Its key is the number of its image's first block.
typedef cd_keyed member;

typedef struct block_run {
  cd_call* call;
  const cdiff_collection* collection;
  const cd_local_images* own;
  cd_table geometries;
  cd_membership* groups;
  member* order;       // by image
  cdiff_image* chosen; // room for the pieces of one
  cdiff_report* report;
} block_run;

// The number of a block among this rank's, or -1.
static int own_number(const block_run* self, const member* item) {
  const int number = item->number - self->geometries.first;
  return number >= 0 && number < self->own->count ? number : -1;
}

static bool is_shared(const block_run* self, const member* first, const member* last) {
  const cd_block_geometry* geometries = self->geometries.rows;
  return geometries[first->number].rank != geometries[last[-1].number].rank ||
         (geometries[first->number].role == CDIFF_WHOLE &&
          self->groups[first->number].group != CD_ALONE);
}

static void merge_report(cdiff_report* of_call, const cdiff_report* of_image) {
  if (of_call->images == 0) {
    *of_call = *of_image;
    return;
  }
  of_call->images++;
  of_call->can_continue &= of_image->can_continue && of_image->contrast[1] == of_call->contrast[1];
  if (!of_call->warning[0])
    memcpy(of_call->warning, of_image->warning, sizeof of_call->warning);
}

// VTK leaves hidden samples and ghosts out of a range, so the run's is not the one to show.
static void finish_block(const cd_block* block, const cdiff_image* image,
                         const cdiff_report* report) {
  if (image->filled)
    cd_show_filled(block, image);
  if (block->given->report)
    cd_copy_report(report, block->given->report);
  for (int component = 0; image->flags && component < image->components; component++)
    cd_forget_range(image, component);
}

static cdiff_status run_image(const block_run* self, const member* first, const member* last,
                              const cdiff_team* comm) {
  int count = 0;
  for (const member* item = first; item < last; item++)
    if (own_number(self, item) >= 0) {
      cdiff_image* piece = &self->chosen[count++];
      *piece = self->own->images[own_number(self, item)];
      for (int axis = 0; axis < 3; axis++)
        piece->start[axis] += self->groups[item->number].shift[axis];
    }
  if (count == 0 && comm->ranks == 1)
    return CDIFF_OK;
  cdiff_report report;
  CD_TRY(cd_run_image(self->call, self->chosen, count, comm, &report));
  for (const member* item = first; item < last; item++) {
    const int number = own_number(self, item);
    if (number >= 0)
      finish_block(&self->own->blocks[number], &self->own->images[number], &report);
  }
  merge_report(self->report, &report);
  return CDIFF_OK;
}

static const member* end_of_image(const block_run* self, const member* first) {
  return self->order +
         cd_end_of_run(self->order, (int)(first - self->order), self->geometries.count);
}

// Images that ranks share run first, since a rank may fail alone in the others.
static cdiff_status run_images(const block_run* self) {
  const member* const end = self->order + self->geometries.count;
  const cdiff_team alone = cd_comm_self(), *comm = &self->call->comm;
  double images = 0;
  for (const member *first = self->order, *last; first < end; first = last) {
    last = end_of_image(self, first);
    images += is_shared(self, first, last) || own_number(self, first) >= 0;
  }
  self->call->observer.share = 1 / fmax(images, 1);
  cdiff_status status = CDIFF_OK;
  for (int shared = 1; shared >= 0; shared--)
    for (const member *first = self->order, *last; status == CDIFF_OK && first < end;
         first = last) {
      last = end_of_image(self, first);
      if (is_shared(self, first, last) == shared)
        status = run_image(self, first, last, shared ? comm : &alone);
    }
  if (status == CDIFF_OK && self->report->images == 0)
    status = cd_run_image(self->call, NULL, 0, &alone, self->report);
  return cd_agree(comm, status, &self->call->context->message);
}

static cdiff_status sort_and_run(block_run* self) {
  const cdiff_team* comm = &self->call->comm;
  cd_message* message = &self->call->context->message;
  const int count = self->geometries.count;
  if (count == 0 && cd_allreduce_max(comm, self->collection->has_points != 0) != 0)
    return cd_refuse_absent_scalars(self->collection,
                                    cd_allreduce_max(comm, self->collection->count) != 0, message);
  const double places = self->collection->places;
  const double most_places = cd_allreduce_max(comm, places),
               least_places = -cd_allreduce_max(comm, -places);
  self->groups = calloc(count + 1, sizeof *self->groups);
  self->order = calloc(count + 1, sizeof *self->order);
  self->chosen = calloc(self->own->count + 1, sizeof *self->chosen);
  const bool grouped =
      self->groups && self->order && self->chosen &&
      cd_form_groups(self->geometries.rows, count, most_places == least_places, self->groups);
  const cdiff_status status = cd_agree_on_memory(comm, grouped, "the list of blocks", message);
  if (status != CDIFF_OK || !grouped)
    return status;
  for (int i = 0; i < count; i++)
    self->order[i] = (member){self->groups[i].group == CD_ALONE ? i : self->groups[i].group, i};
  qsort(self->order, count, sizeof *self->order, cd_compare_keyed);
  return run_images(self);
}

cdiff_status cd_run_blocks(cd_call* call, const cdiff_collection* collection,
                           const cd_local_images* local, cdiff_report* report) {
  call->needs_right_angles = !collection->ignores_spacing;
  const cdiff_team* comm = &call->comm;
  block_run self = {.call = call, .collection = collection, .own = local, .report = report};
  cdiff_status status = cd_start_table(&self.geometries, comm, local->count,
                                       sizeof(cd_block_geometry), &call->context->message);
  if (status == CDIFF_OK) {
    cd_block_geometry* const own = (cd_block_geometry*)self.geometries.rows + self.geometries.first;
    for (int i = 0; i < local->count; i++)
      own[i] = cd_find_block_geometry(&local->blocks[i], &local->images[i], comm->rank);
    cd_complete_table(&self.geometries, comm, sizeof *own);
    status = sort_and_run(&self);
  }
  free(self.geometries.rows);
  free(self.groups);
  free(self.order);
  free(self.chosen);
  if (status == CDIFF_OK) {
    report->can_continue = cd_allreduce_max(comm, !report->can_continue) == 0;
    cd_message warning;
    memcpy(warning.text, report->warning, sizeof warning.text);
    cd_share_text(comm, &warning);
    memcpy(report->warning, warning.text, sizeof report->warning);
  }
  return status;
}
