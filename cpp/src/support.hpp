// Small tools that the whole library uses.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace fercore {

inline void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

constexpr int round_up(int value, int step) { return (value + step - 1) / step * step; }

// The enumerator whose position `name` has among `names`.
template <class Enum>
Enum choose(std::string_view what, std::string_view name,
            std::initializer_list<std::string_view> names) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  std::string message = std::string(what) + " must be one of";
  for (std::string_view choice : names) message += " '" + std::string(choice) + "',";
  throw std::invalid_argument(message + " not '" + std::string(name) + "'");
}

template <class T>
struct CacheAligned {
  using value_type = T;
  static constexpr std::align_val_t kLine{64};

  CacheAligned() = default;
  template <class U>
  CacheAligned(const CacheAligned<U>&) {}
  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), kLine));
  }
  void deallocate(T* memory, std::size_t) { ::operator delete(memory, kLine); }
  bool operator==(const CacheAligned&) const { return true; }
  bool operator!=(const CacheAligned&) const { return false; }
};

template <class T>
using AlignedVector = std::vector<T, CacheAligned<T>>;

// Working memory that only grows, and is not initialised.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Buffer() { CacheAligned<T>().deallocate(data_, capacity_); }

  // Earlier contents are lost if it has to grow.
  T* take(std::size_t count) {
    if (count > capacity_) {
      Buffer grown;
      grown.data_ = CacheAligned<T>().allocate(count);
      grown.capacity_ = count;
      *this = std::move(grown);
    }
    return data_;
  }

 private:
  T* data_ = nullptr;
  std::size_t capacity_ = 0;
};

}  // namespace fercore
