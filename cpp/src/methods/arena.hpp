// Lets the methods keep their many small vectors, and still run without allocating.
#pragma once

#include <cstdint>
#include <utility>

#include "support.hpp"

namespace fercore {

// While one lives, its thread's ArenaVectors are cut from `memory`, and must not outlive it. At
// other times, or once `size` bytes are spent, they come from the heap.
class Arena {
 public:
  Arena(Buffer<std::byte>& memory, std::size_t size)
      : first_(memory.take(size)), size_(size), outer_(std::exchange(innermost_, this)) {}
  Arena(const Arena&) = delete;
  ~Arena() { innermost_ = outer_; }

  static void* allocate(std::size_t bytes) {
    Arena* arena = innermost_;
    bytes = (bytes / kAlignment + 1) * kAlignment;
    if (!arena || bytes > arena->size_ - arena->used_) return ::operator new(bytes);
    return arena->first_ + std::exchange(arena->used_, arena->used_ + bytes);
  }

  static void release(void* memory) {
    for (const Arena* arena = innermost_; arena; arena = arena->outer_)
      if (std::uintptr_t(memory) - std::uintptr_t(arena->first_) < arena->size_) return;
    ::operator delete(memory);
  }

 private:
  static constexpr std::size_t kAlignment = alignof(std::max_align_t);
  static inline thread_local Arena* innermost_ = nullptr;

  std::byte* const first_;
  const std::size_t size_;
  std::size_t used_ = 0;
  Arena* const outer_;
};

template <class T>
struct FromArena {
  using value_type = T;

  FromArena() = default;
  template <class U>
  FromArena(const FromArena<U>&) {}
  T* allocate(std::size_t count) { return static_cast<T*>(Arena::allocate(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t) { Arena::release(memory); }
  bool operator==(const FromArena&) const { return true; }
  bool operator!=(const FromArena&) const { return false; }
};

template <class T>
using ArenaVector = std::vector<T, FromArena<T>>;

}  // namespace fercore
