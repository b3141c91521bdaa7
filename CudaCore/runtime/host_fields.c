#include "runtime/host_fields.h"

#include "platform/memory.h"

#include <stdlib.h>

static bool create_views(cd_host_fields* stock, const cd_problem* problem, int fields) {
  stock->views = calloc((size_t)fields * problem->own_parts.count + 1, sizeof *stock->views);
  return stock->views;
}

bool cd_stock_feeds(cd_host_fields* stock, const cd_problem* problem,
                    const cd_field_source* sources, int fields) {
  if (!create_views(stock, problem, fields))
    return false;
  cd_view* view = stock->views;
  for (const cd_field_source* source = sources; source < sources + fields; source++)
    for (int i = 0; i < problem->own_parts.count; i++)
      *view++ =
          cd_view_of_part(problem, cd_own_part(problem, i), source->content, &source->conversion);
  return true;
}

bool cd_stock_room(cd_host_fields* stock, const cd_problem* problem, cdiff_type real_type,
                   int fields) {
  int64_t samples = 1;
  for (int i = 0; i < problem->own_subdomains.count; i++)
    samples += fields * cd_own_subdomain(problem, i)->owned;
  char* next = stock->memory = cd_host_allocate(samples * cd_type_bytes(real_type));
  if (!next || !create_views(stock, problem, fields))
    return false;
  cd_view* view = stock->views;
  for (int field = 0; field < fields; field++)
    for (int i = 0; i < problem->own_parts.count; i++) {
      const cd_box box = cd_own_part(problem, i)->box;
      *view++ = cd_plain_view(box, cd_dense_array(next, real_type, &box, 1));
      next += cd_box_samples(&box) * cd_type_bytes(real_type);
    }
  return true;
}

void cd_release_stock(cd_host_fields* stock) {
  free(stock->views);
  cd_host_free(stock->memory);
}

bool cd_fit_supply(cd_supply* supply, const cd_problem* problem, const cd_plan* plan,
                   cdiff_type real_type, double filler) {
  cd_release_halos(supply);
  supply->halos = calloc(supply->fields + (size_t)1, sizeof *supply->halos);
  bool created = supply->halos;
  for (int field = 0; created && field < supply->fields; field++)
    created = cd_create_halo(&supply->halos[field], problem, plan, real_type, filler);
  return created;
}

void cd_lend_supply(cd_supply* supply, const cd_job* job) {
  const cd_problem* problem = job->problem;
  for (int field = 0; !supply->is_lent && field < supply->fields; field++) {
    const cd_view* parts = supply->stock->views + (size_t)field * problem->own_parts.count;
    for (int i = 0; i < problem->own_subdomains.count; i++)
      cd_lend_from_host(&supply->halos[field], i, parts, job->node->threads);
    cd_swap_halos(&supply->halos[field], &problem->comm);
  }
  supply->is_lent = true;
}

void cd_release_halos(cd_supply* supply) {
  for (int field = 0; supply->halos && field < supply->fields; field++)
    cd_release_halo(&supply->halos[field]);
  free(supply->halos);
  supply->halos = NULL;
  supply->is_lent = false;
}
