// Local work on several threads.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "sort/items.hpp"

namespace tidesort {

// The caller's thread and its worker threads. Workers sleep between loops: a sleeping thread wakes
// in microseconds, but a new one may wait for the kernel's next tick.
class ThreadPool {
 public:
  explicit ThreadPool(int threads) : allowed_(threads > 0 ? threads : 1) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Starts as many of the allowed threads as loops over `bytes` bytes can keep busy. A thread that
  // cannot start is no error. No other call allocates.
  void start(std::size_t bytes);

  // The threads that are running, including the caller's.
  [[nodiscard]] std::size_t threads() const { return workers_.size() + 1; }

  // Runs task(0) to task(tasks - 1) in any order, and waits for them. A single task runs on the
  // caller's thread. Tasks must not throw.
  template <class Body>
  void run(std::size_t tasks, const Body& task) {
    run_tasks(tasks, {&task, [](const void* body, std::size_t index) {
                        (*static_cast<const Body*>(body))(index);
                      }});
  }

 private:
  struct Task {
    const void* body;
    void (*call)(const void*, std::size_t);
  };

  void run_tasks(std::size_t tasks, Task task);
  void take_tasks(std::unique_lock<std::mutex>& lock);

  std::size_t allowed_;
  std::vector<std::thread> workers_;
  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable posted_, finished_;
  Task task_{};
  std::size_t untaken_ = 0;
  std::size_t unfinished_ = 0;
  bool stopping_ = false;
};

// Divides `count` items into even chunks, for the threads of a pool to work on.
class Chunks {
 public:
  // There are at most `most` chunks. A single chunk runs on the caller's thread.
  Chunks(ThreadPool& pool, std::size_t count, std::size_t item_bytes, std::size_t most = SIZE_MAX);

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
