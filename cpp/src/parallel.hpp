#pragma once

#include <atomic>
#include <future>
#include <vector>

#include "support.hpp"

namespace fercore {

inline void check_threads(int threads) {
  require(threads >= 1 && threads <= 1024, "threads must be between 1 and 1024");
}

// Calls work(item, worker) for each item, with worker < threads. There is no pool, so nothing is
// left to break across a fork, and one thread costs no allocation or lock.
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
  std::vector<std::future<void>> helpers;
  for (int worker = 1; worker < threads && std::size_t(worker) < items; ++worker)
    helpers.push_back(std::async(std::launch::async, drain, worker));
  drain(0);
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace fercore
