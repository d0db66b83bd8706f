// A minimal test runner, so that the tests need no more than the library does: a compiler.
#pragma once

#include <functional>
#include <random>
#include <stdexcept>
#include <string>

#include "fercore/fercore.hpp"
#include "photo.hpp"
#include "simd/kernels.hpp"

namespace fercore::testing {

bool add_test(const char* name, void (*body)());

#define TEST(name)                                        \
  static void name();                                     \
  static const bool name##_added = add_test(#name, name); \
  static void name()

#define CHECK(...) \
  ((__VA_ARGS__)   \
       ? void()    \
       : throw std::logic_error(__FILE__ ":" + std::to_string(__LINE__) + ": " #__VA_ARGS__))

#define CHECK_THROWS(Error, ...) CHECK(throws<Error>([&] { __VA_ARGS__; }))

template <class Error, class Work>
bool throws(const Work& work) {
  try {
    work();
  } catch (const Error&) {
    return true;
  }
  return false;
}

// Seeded anew for each test, and the same with every standard library.
int random_between(int least, int most);
std::vector<u8> random_bytes(std::size_t count, int most = 255);

// Runs `work` on each instruction set of this CPU, and on a stand-in for AVX-512's shapes.
void on_every_instruction_set(const std::function<void()>& work);

// The face named on the command line, at half size.
const Photo& portrait();

// Calls of operator new so far, and the largest request since the last call of largest_allocation.
long allocation_count();
std::size_t largest_allocation();

bool identical(const std::vector<Face>& a, const std::vector<Face>& b);

// A copy of some bytes that touches an unreadable page at its start or at its end.
class Guarded {
 public:
  Guarded(const std::vector<u8>& bytes, bool at_end);
  Guarded(const Guarded&) = delete;
  ~Guarded();
  u8* data() const { return data_; }

 private:
  std::size_t size_;
  u8 *pages_, *data_;
};

}  // namespace fercore::testing
