// Local work on several threads.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "sort/items.hpp"

namespace tidesort {

// The caller's thread and its worker threads. Workers start when first needed, and sleep between
// steps: a sleeping thread wakes in microseconds, but a new one may wait for the kernel's next
// tick.
class ThreadPool {
 public:
  explicit ThreadPool(int threads) : threads_(threads > 0 ? threads : 1) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] std::size_t threads() const { return threads_; }

  // Runs task(0) to task(tasks - 1) in any order, and waits for them. A single task runs on the
  // caller's thread. Tasks must not throw.
  void run(std::size_t tasks, const std::function<void(std::size_t)>& task);

 private:
  void start_workers(std::size_t workers);
  void take_tasks(std::unique_lock<std::mutex>& lock);

  std::size_t threads_;
  std::vector<std::thread> workers_;
  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable posted_, finished_;
  const std::function<void(std::size_t)>* task_ = nullptr;
  std::size_t untaken_ = 0;
  std::size_t unfinished_ = 0;
  bool stopping_ = false;
};

// Divides `count` items into even chunks, for the threads of a pool to work on.
class Chunks {
 public:
  // If `parallel` is false there is one chunk, which runs on the caller's thread.
  Chunks(ThreadPool& pool, std::size_t count, std::size_t item_bytes, bool parallel = true);

  [[nodiscard]] std::size_t size() const { return chunks_; }
  [[nodiscard]] std::size_t start(std::size_t chunk) const { return count_ * chunk / chunks_; }

  // Calls body(chunk, begin, end) for each chunk, in parallel.
  template <class Body>
  void each(Body body) const {
    pool_.run(chunks_, [&](std::size_t chunk) { body(chunk, start(chunk), start(chunk + 1)); });
  }

 private:
  ThreadPool& pool_;
  std::size_t count_;
  std::size_t chunks_ = 1;
};

// Copies in parallel. The source and the destination must not overlap.
void copy_items(ThreadPool& pool, Items items, std::byte* to);

}  // namespace tidesort
