#include "parallel.hpp"

#include <pthread.h>

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

namespace fercore {
namespace {

struct Job {
  void (*work)(const void*, int);
  const void* context;
  int places;  // for helpers, still open; each helper's worker number is the place that it took
  int running = 0;
  std::exception_ptr error = nullptr;
  Job* next = nullptr;

  std::exception_ptr attempt(int worker) const noexcept try {
    work(context, worker);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
};

// Has a thread for every place that is open or taken, so callers never wait for each other.
class Pool {
 public:
  void run(Job& job) {
    const int helpers = job.places;
    std::unique_lock lock(mutex_);
    while (!stopping_ && int(threads_.size()) < promised_ + helpers)
      threads_.emplace_back([this] { serve(); });
    promised_ += helpers;
    job.next = jobs_, jobs_ = &job;
    lock.unlock();
    for (int i = 0; i < helpers; ++i) offered_.notify_one();

    const std::exception_ptr error = job.attempt(0);

    lock.lock();
    Job** link = &jobs_;
    while (*link != &job) link = &(*link)->next;
    *link = job.next;
    finished_.wait(lock, [&] { return job.running == 0; });
    promised_ -= helpers;
    if (error || job.error) std::rethrow_exception(error ? error : job.error);
  }

  // Later jobs are left to their callers.
  void stop() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    lock.unlock();
    offered_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      Job* job = jobs_;
      while (job && job->places == 0) job = job->next;
      if (!job) {
        offered_.wait(lock);
        continue;
      }
      const int worker = job->places--;
      ++job->running;
      lock.unlock();
      std::exception_ptr error = job->attempt(worker);
      lock.lock();
      if (error) job->error = std::move(error);
      if (--job->running == 0) finished_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable offered_, finished_;
  std::vector<std::thread> threads_;
  Job* jobs_ = nullptr;
  int promised_ = 0;
  bool stopping_ = false;
};

// Never deleted: another thread may be using it while the program ends.
std::atomic<Pool*> kept{nullptr};

// A child of fork has none of the threads, and may have the mutex locked, so it abandons the pool.
// The threads must end before the library is unloaded.
const struct Lifetime {
  Lifetime() {
    pthread_atfork(nullptr, nullptr, [] { kept = nullptr; });
  }
  ~Lifetime() {
    if (Pool* pool = kept) pool->stop();
  }
} lifetime;

}  // namespace

void run_with_helpers(int helpers, void (*work)(const void*, int), const void* context) {
  Pool* pool = kept;
  if (!pool) {
    auto made = std::make_unique<Pool>();
    if (kept.compare_exchange_strong(pool, made.get())) pool = made.release();
  }
  Job job{work, context, helpers};
  pool->run(job);
}

}  // namespace fercore
