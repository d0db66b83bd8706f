// The threads that are kept between calls.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "harness.hpp"
#include "parallel.hpp"

namespace fercore::testing {
namespace {

// Returns only if that many workers really run at once, each under its own number.
bool all_meet(int threads) {
  std::atomic<int> present{0}, numbers{0};
  parallel_for(threads, threads, [&](std::size_t, int worker) {
    numbers |= 1 << worker, ++present;
    while (present < threads) std::this_thread::yield();
  });
  return numbers == (1 << threads) - 1;
}

}  // namespace

TEST(kept_threads_serve_many_callers_at_once) {
  std::atomic<int> met{0};
  parallel_for(3, 3, [&](std::size_t, int) {
    for (int round = 0; round < 10; ++round) met += all_meet(3);
  });
  CHECK(met == 30);
  const long allocations = allocation_count();
  CHECK(all_meet(3) && allocation_count() == allocations);
}

TEST(a_helpers_exception_reaches_the_caller) {
  std::atomic<bool> thrown{false};
  CHECK_THROWS(std::range_error, parallel_for(2, 2, [&](std::size_t, int worker) {
                 if (worker == 1) thrown = true, throw std::range_error("from a helper");
                 while (!thrown) std::this_thread::yield();
               }));
  CHECK(all_meet(2));
}

// Neither ThreadSanitizer nor qemu can start threads in the child of a threaded process.
#if !defined(FERCORE_THREAD_SANITIZER)
TEST(a_forked_child_starts_threads_of_its_own) {
  if (std::getenv("FERCORE_EMULATED")) return;
  // More than any test keeps, so that none is still starting. One that is may hold a lock of
  // AddressSanitizer's allocator, which the child would wait for without end.
  CHECK(all_meet(16));
  const pid_t child = fork();
  if (child == 0) alarm(60), _exit(!all_meet(2));
  int status = 1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}
#endif

}  // namespace fercore::testing
