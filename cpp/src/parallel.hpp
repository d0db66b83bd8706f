// Work shared among threads that are kept between calls.
#pragma once

#include <atomic>

#include "support.hpp"

namespace fercore {

inline void check_threads(int threads) {
  require(threads >= 1 && threads <= 1024, "threads must be between 1 and 1024");
}

// Calls work(context, 0), and meanwhile work(context, 1) to work(context, helpers) on whichever
// kept threads wake in time. Returns when all calls have, and passes on an exception from any.
// Allocates only to start threads. A forked child starts its own.
void run_with_helpers(int helpers, void (*work)(const void* context, int worker),
                      const void* context);

// Calls work(item, worker) for each item, with worker < threads. One thread takes no lock.
template <class Work>
void parallel_for(std::size_t items, int threads, const Work& work) {
  check_threads(threads);
  if (threads == 1 || items < 2) {
    for (std::size_t item = 0; item < items; ++item) work(item, 0);
    return;
  }
  std::atomic<std::size_t> next{0};
  const auto drain = [&](int worker) {
    for (std::size_t item; (item = next++) < items;) work(item, worker);
  };
  run_with_helpers(
      int(std::min<std::size_t>(threads, items)) - 1,
      [](const void* context, int worker) { (*static_cast<decltype(&drain)>(context))(worker); },
      &drain);
}

}  // namespace fercore
