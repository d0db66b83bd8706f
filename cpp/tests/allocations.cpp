// Replaces operator new, to count its calls and to spoil the memory that it gives.
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

#include "harness.hpp"

namespace {

constexpr std::size_t kMostSpoiledBytes = 1 << 20;

std::atomic<long> calls{0};
std::atomic<std::size_t> largest{0};

[[maybe_unused]] void* allocate(std::size_t size, std::size_t alignment) {
  ++calls;
  if (size > largest) largest = size;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, size) != 0) throw std::bad_alloc();
  // A block that was just freed often comes back, still holding the right answer of an earlier run.
  return std::memset(memory, int(calls % 100) + 1, std::min(size, kMostSpoiledBytes));
}

}  // namespace

long fercore::testing::allocation_count() { return calls; }
std::size_t fercore::testing::largest_allocation() { return largest.exchange(0); }

// ThreadSanitizer's runtime has its own, which cannot be replaced.
#if !defined(FERCORE_THREAD_SANITIZER)
void* operator new(std::size_t size) { return allocate(size, 16); }
void* operator new(std::size_t size, std::align_val_t line) {
  return allocate(size, std::size_t(line));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }
#endif
