#include "sort/thread_pool.hpp"

#include <algorithm>
#include <exception>

#include "sort/affinity.hpp"
#include "tuning.hpp"

namespace tidesort {

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run_tasks(std::size_t tasks, Task task) {
  if (tasks <= 1 || workers_.empty()) {
    for (std::size_t index = 0; index < tasks; ++index) task.call(task.body, index);
    return;
  }
  std::unique_lock lock(mutex_);
  task_ = task;
  untaken_ = unfinished_ = tasks;
  posted_.notify_all();
  take_tasks(lock);
  finished_.wait(lock, [&] { return unfinished_ == 0; });
}

void ThreadPool::start(std::size_t bytes) {
  const auto serve = [this] {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      take_tasks(lock);
      posted_.wait(lock, [&] { return untaken_ > 0 || stopping_; });
    }
  };
  try {
    const std::size_t wanted = std::min(allowed_, bytes / tuning::kBytesPerThreadChunk);
    while (threads() < wanted) workers_.emplace_back(serve);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The threads that did start share the tasks.
  }
  widen_affinity(workers_);
}

void ThreadPool::take_tasks(std::unique_lock<std::mutex>& lock) {
  while (untaken_ > 0) {
    const std::size_t index = --untaken_;
    const Task task = task_;
    lock.unlock();
    task.call(task.body, index);
    lock.lock();
    if (--unfinished_ == 0) finished_.notify_one();
  }
}

Chunks::Chunks(ThreadPool& pool, std::size_t count, std::size_t item_bytes, std::size_t most)
    : pool_(pool), count_(count) {
  if (pool.threads() == 1) return;
  chunks_ = std::clamp<std::size_t>(
      count * item_bytes / tuning::kBytesPerThreadChunk, 1,
      std::min(most, std::max(pool.threads(), tuning::kFewestThreadChunks)));
}

void copy_items(ThreadPool& pool, Items items, std::byte* to) {
  Chunks(pool, items.count, items.size).each([&](auto, std::size_t begin, std::size_t end) {
    std::copy(items[begin], items[end], to + begin * items.size);
  });
}

}  // namespace tidesort
