//===- Allocator.cpp - Quick allocation for a short-lived process ---------===//
//
// A translation makes thousands of small allocations and then exits, so the C
// library's allocator would take a fifth of its time. The linker sends them
// here (--wrap). A thread with a share of the arena carves small blocks from it
// and reuses them by size; everything else goes to the C library.
//
//===----------------------------------------------------------------------===//

#include "Allocator.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void *__real_malloc(size_t);
void *__real_realloc(void *, size_t);
void *__real_aligned_alloc(size_t, size_t);
void __real_free(void *);
}

/// A block is a whole number of units, and begins with that number. What
/// follows is aligned to a unit.
static constexpr size_t unit = 16, header = sizeof(size_t), maxUnits = 64;

static constexpr size_t shareBytes = 4 << 20, shares = 8;
alignas(unit) static char arena[shares * shareBytes];
static thread_local char *next, *end;
static thread_local void *freeBlocks[maxUnits + 1];

[[gnu::constructor(101)]] void mlir::pto::claimArenaShare() {
  static std::atomic<size_t> claimed;
  if (size_t share = claimed++; share < shares) {
    next = arena + share * shareBytes + unit - header;
    end = arena + (share + 1) * shareBytes;
  }
}

static bool isInArena(void *block) {
  return uintptr_t(block) - uintptr_t(arena) < sizeof arena;
}

static size_t &getUnits(void *block) {
  return static_cast<size_t *>(block)[-1];
}

extern "C" void *__wrap_malloc(size_t bytes) {
  if (bytes > maxUnits * unit - header)
    return __real_malloc(bytes);
  size_t units = (bytes + header + unit - 1) / unit;
  if (void *block = freeBlocks[units])
    return freeBlocks[units] = *static_cast<void **>(block), block;
  if (size_t(end - next) < units * unit)
    return __real_malloc(bytes);
  void *block = std::exchange(next, next + units * unit) + header;
  getUnits(block) = units;
  return block;
}

extern "C" void __wrap_free(void *block) {
  if (!isInArena(block))
    return __real_free(block);
  *static_cast<void **>(block) =
      std::exchange(freeBlocks[getUnits(block)], block);
}

extern "C" void *__wrap_realloc(void *block, size_t bytes) {
  if (!isInArena(block))
    return __real_realloc(block, bytes);
  void *moved = __wrap_malloc(bytes);
  if (moved) {
    memcpy(moved, block, std::min(bytes, getUnits(block) * unit - header));
    __wrap_free(block);
  }
  return moved;
}

extern "C" void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return alignment <= unit ? __wrap_malloc(bytes)
                           : __real_aligned_alloc(alignment, bytes);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
