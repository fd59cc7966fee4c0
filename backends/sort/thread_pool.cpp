#include "sort/thread_pool.hpp"

#include <algorithm>
#include <exception>

#include "tuning.hpp"

namespace tidesort {

Crew::~Crew() {
  {
    const std::scoped_lock lock(mutex_);
    dismissed_ = true;
  }
  posted_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void Crew::run(std::size_t tasks, const std::function<void(std::size_t)>& task) {
  if (tasks <= 1 || threads_ == 1) {
    for (std::size_t index = 0; index < tasks; ++index) task(index);
    return;
  }
  hire(std::min(threads_, tasks) - 1);
  std::unique_lock lock(mutex_);
  task_ = &task;
  untaken_ = unfinished_ = tasks;
  posted_.notify_all();
  take_tasks(lock);
  finished_.wait(lock, [&] { return unfinished_ == 0; });
}

void Crew::hire(std::size_t helpers) {
  const auto serve = [this] {
    std::unique_lock lock(mutex_);
    while (!dismissed_) {
      take_tasks(lock);
      posted_.wait(lock, [&] { return untaken_ > 0 || dismissed_; });
    }
  };
  try {
    while (helpers_.size() < helpers) helpers_.emplace_back(serve);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The threads that did start share the tasks.
  }
}

void Crew::take_tasks(std::unique_lock<std::mutex>& lock) {
  while (untaken_ > 0) {
    const std::size_t index = --untaken_;
    const auto& task = *task_;
    lock.unlock();
    task(index);
    lock.lock();
    if (--unfinished_ == 0) finished_.notify_one();
  }
}

Shares::Shares(Crew& crew, std::size_t count, std::size_t item_bytes, bool parallel)
    : crew_(crew), count_(count) {
  if (!parallel || crew.threads() == 1) return;
  shares_ = std::clamp<std::size_t>(count * item_bytes / tuning::kBytesPerShare, 1,
                                    std::max(crew.threads(), tuning::kFewestShares));
}

void copy_items(Crew& crew, Items items, std::byte* to) {
  Shares(crew, items.count, items.size).each([&](auto, std::size_t begin, std::size_t end) {
    std::copy(items[begin], items[end], to + begin * items.size);
  });
}

}  // namespace tidesort
