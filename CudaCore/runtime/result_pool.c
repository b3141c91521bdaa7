#include "runtime/result_pool.h"

#include "platform/memory.h"
#include "platform/quota.h"

#include <stdatomic.h>

enum { LENT, IDLE, ORPHANED }; // an orphan is lent, and is freed when it comes back

// A result's header, which lies just before it in memory.
typedef struct cd_buffer {
  _Alignas(64) void* block;
  size_t bytes;
  atomic_int state;
  bool is_scarce; // a large share of the free memory: never pinned, and offered back when idle
  bool is_pinned;
  struct cd_buffer* next_pinned;
} buffer;

static buffer* first_pinned; // of all contexts

static const size_t least_kept_bytes = CD_MIB;

static void* result_of(buffer* self) {
  return self + 1;
}

static size_t whole_pages(size_t bytes) {
  return cd_round_up((int64_t)bytes, CD_PAGE_BYTES);
}

static bool is_scarce(size_t bytes, double free_bytes) {
  const double ample = 8;
  return ample * (double)bytes > free_bytes;
}

// A kept result has its pages to itself, since pages are what is pinned.
static buffer* create(size_t bytes, bool kept) {
  char* const block =
      cd_host_allocate(sizeof(buffer) + (kept ? whole_pages(bytes) + CD_PAGE_BYTES : bytes));
  if (!block)
    return NULL;
  const size_t lead = kept ? -(uintptr_t)(block + sizeof(buffer)) % CD_PAGE_BYTES : 0;
  buffer* const self = (buffer*)(block + lead);
  *self = (buffer){.block = block, .bytes = bytes, .state = kept ? LENT : ORPHANED};
  if (kept) {
    cd_quota quotas[CD_QUOTAS];
    cd_read_quotas("", quotas);
    self->is_scarce =
        is_scarce(bytes, fmin(quotas[CD_MACHINE_BYTES].amount, quotas[CD_GROUP_BYTES].amount));
  }
  return self;
}

static void record_pinned(buffer* self, bool is_pinned) {
  self->is_pinned = is_pinned;
#pragma omp critical(cd_pinned_results)
  {
    buffer** link = &first_pinned;
    while (*link && *link != self)
      link = &(*link)->next_pinned;
    *link = is_pinned ? self : self->next_pinned;
  }
}

void cd_wait_for_copies_of(const void* memory) {
  bool is_pinned = false;
#pragma omp critical(cd_pinned_results)
  for (buffer* self = first_pinned; self; self = self->next_pinned)
    is_pinned |= (uintptr_t)memory - (uintptr_t)result_of(self) < self->bytes;
  if (is_pinned)
    cd_wait_for_gpus();
}

static void drop(buffer** kept, const cd_backend* cuda) {
  buffer* const self = *kept;
  *kept = NULL;
  if (self->is_pinned) {
    cd_wait_for_gpus();
    record_pinned(self, false);
    cd_set_pinned(cuda, result_of(self), 0);
  }
  if (atomic_exchange(&self->state, ORPHANED) == IDLE)
    cd_host_free(self->block);
}

void* cd_take_result(cd_result_pool* results, const cd_backend* cuda, size_t bytes) {
  if (bytes > 8 * (size_t)CDIFF_MAX_VALUES)
    return NULL;
  buffer **vacancy = NULL, **other_size = NULL;
  for (int i = 0; bytes >= least_kept_bytes && i < CD_KEPT_RESULTS; i++) {
    buffer** kept = &results->kept[i];
    if (!*kept) {
      vacancy = kept;
    } else if ((*kept)->bytes != bytes) { // such as a flux beside its values
      other_size = other_size && (*other_size)->state == IDLE ? other_size : kept;
    } else if ((*kept)->state == IDLE) {
      (*kept)->state = LENT;
      cd_wait_for_copies_of(result_of(*kept));
      return result_of(*kept);
    }
  }
  if (other_size && (!vacancy || (*other_size)->state == IDLE)) {
    drop(vacancy = other_size, cuda);
    results->ran = false;
  }
  buffer* const self = create(bytes, vacancy != NULL);
  if (vacancy)
    *vacancy = self;
  return self ? result_of(self) : NULL;
}

void cd_give_back(void* result) {
  if (!result)
    return;
  buffer* const self = (buffer*)result - 1;
  if (self->is_scarce)
    cd_offer_pages(result, self->bytes);
  int expected = LENT;
  if (!atomic_compare_exchange_strong(&self->state, &expected, IDLE))
    cd_host_free(self->block);
}

void cd_pin_results(cd_result_pool* results, const cd_backend* cuda, int64_t free_bytes) {
  if (!results->ran) {
    results->ran = true;
    return;
  }
  for (int i = 0; i < CD_KEPT_RESULTS; i++) {
    buffer* const self = results->kept[i];
    if (!self || self->is_pinned || self->is_scarce || is_scarce(self->bytes, (double)free_bytes))
      continue;
    if (cd_set_pinned(cuda, result_of(self), whole_pages(self->bytes)))
      record_pinned(self, true);
    cd_keep_pages_on_fork(result_of(self), whole_pages(self->bytes));
  }
}

void cd_release_results(cd_result_pool* results, const cd_backend* cuda) {
  for (int i = 0; i < CD_KEPT_RESULTS; i++)
    if (results->kept[i])
      drop(&results->kept[i], cuda);
  results->ran = false;
}
