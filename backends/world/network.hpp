// The operations that the probes time, over MPI or OpenSHMEM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace tidesort {

// Memory on another rank: an offset into its window.
struct Remote {
  int rank;
  std::size_t offset;
};

// `count` blocks of `bytes`, one every `stride` bytes, on both sides. All are multiples of 8.
struct Strides {
  std::size_t count, bytes, stride;
};

// Every rank has a window of memory that the others can access. Construction and destruction are
// collective, so a window is not freed while an exception unwinds. Puts and gets are nonblocking:
// `complete` waits until they are done on both sides.
class Network {
 public:
  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  // Why no window could be made, and the fix; otherwise empty. It is the same on every rank. If it
  // is set, `window` is private memory, which serves only for messages and `alltoall`.
  [[nodiscard]] virtual std::string window_fault() const { return {}; }
  [[nodiscard]] virtual std::span<std::byte> window() const = 0;
  virtual void put(std::span<const std::byte> from, Remote to) = 0;
  virtual void get(std::span<std::byte> to, Remote from) = 0;
  virtual void put_strided(const std::byte* from, Remote to, Strides strides) = 0;
  virtual void get_strided(std::byte* to, Remote from, Strides strides) = 0;
  virtual void complete(int rank) = 0;
  virtual void complete_all() = 0;
  // Blocking. Returns the counter's previous value.
  virtual std::uint64_t fetch_and_increment(Remote counter) = 0;
  // Collective. Afterwards every rank sees all that was written to its window, by anyone.
  virtual void synchronise() = 0;
  // Collective. Block r of the window's second half goes to rank r's first half.
  virtual void alltoall(std::size_t bytes) = 0;

  // OpenSHMEM has none of the operations below, so check has_messages() before using them.
  [[nodiscard]] virtual bool has_messages() const { return false; }
  virtual void send(std::span<const std::byte> /*from*/, int /*rank*/) {}
  virtual void receive(std::span<std::byte> /*to*/, int /*rank*/) {}
  virtual void start_send(std::span<const std::byte> /*from*/, int /*rank*/) {}
  virtual void start_receive(std::span<std::byte> /*to*/, int /*rank*/) {}
  virtual void complete_messages() {}
  // Collective. If rank 0 wants it, a rank whose messages or `synchronise` take very long prints
  // from now on which ranks it cannot reach. `host` is this rank's.
  virtual void watch_links(const std::string& /*host*/, bool /*wanted*/) {}
  virtual void accumulate(std::span<const std::uint64_t> /*from*/, Remote /*to*/) {}
};

}  // namespace tidesort
