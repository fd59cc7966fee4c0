#include "bench/checks.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <stdexcept>
#include <utility>

#include "world/events.hpp"

namespace tidesort::bench {
namespace {

using Sum = std::uint64_t;

// It is one-to-one, so a change to one word always changes a sum.
Sum stir(Sum bits) {
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 29);
}

// The verifier's digest would do, but it takes several times as long, and each level needs three.
Sum checksum(Items items) {
  Sum sum = 0;
  with_size(items.size, [&](auto size) {
    Sum all = 0;
    for (std::size_t index = 0; index < items.count; ++index) {
      const std::byte* item = items.data + index * size;
      Sum words = 0;
      Sum salt = 0;
      std::size_t at = 0;
      for (; at + sizeof(Sum) <= size; at += sizeof(Sum)) {
        words += stir(load<Sum>(item + at) + (salt += 0x9e3779b97f4a7c15));
      }
      if (at < size) {
        Sum rest = 0;
        std::memcpy(&rest, item + at, size - at);
        words += stir(rest);
      }
      all += size > sizeof(Sum) ? stir(words) : words;
    }
    sum = all;
  });
  return sum;
}

Sum checksum(std::span<const std::byte> message) {
  return checksum(Items{message.data(), 1, message.size()});
}

// It follows a piece, in a header of its own, and has the checksums as the sender saw them.
struct Receipt {
  Sum header = 0;
  Sum payload = 0;

  static Sum of_header(const Piece& piece) {
    const std::array fields{piece.source, piece.target, piece.length, piece.far_offset,
                            static_cast<Sum>(piece.far_peer)};
    return checksum(std::as_bytes(std::span(fields)));
  }
  void add(const Receipt& more) { *this = {header + more.header, payload + more.payload}; }
};

// Each channel's receipts have a channel that the sort does not use, and that has no payloads.
Channel receipts_of(Channel channel) {
  return static_cast<Channel>(static_cast<int>(channel) + 64);
}

}  // namespace

CheckedTransport::CheckedTransport(Transport& inner, const World& world, const SortArgs& args,
                                   std::uint64_t seed)
    : TransportWrapper(inner),
      world_(world),
      output_(args.output()),
      seed_(seed),
      held_(checksum(args.in)),
      heap_{[](std::size_t bytes, void* arg) {
              auto& self = *static_cast<CheckedTransport*>(arg);
              const tidesort_allocator& heap = *self.TransportWrapper::symmetric_heap();
              return self.block_ = heap.allocate(bytes, heap.arg);
            },
            [](void* /*block*/, std::size_t bytes, void* arg) {
              auto& self = *static_cast<CheckedTransport*>(arg);
              const tidesort_allocator& heap = *self.TransportWrapper::symmetric_heap();
              heap.release(std::exchange(self.block_, nullptr), bytes, heap.arg);
            },
            this} {}

const tidesort_allocator* CheckedTransport::symmetric_heap() const {
  return TransportWrapper::symmetric_heap() != nullptr ? &heap_ : nullptr;
}

SortResult CheckedTransport::watch(Context& context, const std::function<SortResult()>& sort) {
  pool_ = &context.pool;
  context.on_phase_end = [this, &context, inner = context.on_phase_end](const PhaseEnd& phase_end) {
    if (inner) inner(phase_end);
    if (phase_end.phase != Phase::exchange) return;
    if (std::exchange(exchanged_, false) && sum_after_exchange(context.kept) != held_) {
      note(Check::memory, {rank()});
    }
    stop_at_mismatch();
  };
  try {
    return sort();
  } catch (const Failure&) {
    if (block_ != nullptr) heap_.release(block_, 0, this);
    throw;
  }
}

void CheckedTransport::conclude(const RankOutput& output, const VerifyResult& verified) {
  if (verified.status == TIDESORT_OK) return stop_at_mismatch();
  // As a world of one rank, the verifier checks the count and the order of this rank's items.
  tidesort_expectation own = *output.expected;
  own.before = digest_of(output.items, output.count, output.item_bytes);
  RankOutput alone = output;
  alone.expected = &own;
  if (verify([](auto /*value*/, const Append& /*append*/) {}, alone).status != TIDESORT_OK ||
      sum_of(output.items, output.count * output.item_bytes) != held_) {
    note(Check::memory, {rank()});
  }
  stop_at_mismatch(verified.reason);
}

// Ranks cannot stop in the middle of a tree, and wrong counts would crash or hang the sort. So a
// message holds two copies, each with its checksum, and a sound one carries the sort on until all
// ranks next agree.
void CheckedTransport::send(int peer, std::span<const std::byte> message) {
  const Sum sum = checksum(message);
  const std::span sum_bytes = std::as_bytes(std::span(&sum, 1));
  copies_.clear();
  for (int copy = 0; copy < 2; ++copy) {
    copies_.insert(copies_.end(), message.begin(), message.end());
    copies_.insert(copies_.end(), sum_bytes.begin(), sum_bytes.end());
  }
  TransportWrapper::send(peer, copies_);
}

void CheckedTransport::receive(int peer, std::span<std::byte> message) {
  const std::size_t each = message.size() + sizeof(Sum);
  copies_.resize(2 * each);
  TransportWrapper::receive(peer, copies_);
  bool sound = false;
  for (const std::byte* copy : {copies_.data(), copies_.data() + each}) {
    if (checksum(std::span(copy, message.size())) == load<Sum>(copy + message.size())) {
      std::copy_n(copy, message.size(), message.begin());
      sound = true;
    } else {
      note(Check::control, {peer, rank()});
    }
  }
  if (sound) return;
  throw std::runtime_error("error: data changed beyond repair in a transfer from rank " +
                           std::to_string(peer) + " to rank " + std::to_string(rank()) + " on " +
                           node_name(world_));
}

// The tables have an entry for each piece or sender of this exchange, which the waves bound.
void CheckedTransport::exchange(const Exchange& exchange) {
  std::vector<Piece> pieces;
  Exchange recorded = exchange;
  recorded.on_header = [&](const Piece& piece) {
    pieces.push_back(piece);
    exchange.on_header(piece);
  };
  TransportWrapper::exchange(recorded);
  exchanged_ = exchanged_ || exchange.channel == Channel::items;

  const bool payloads = exchange.has_payload();
  std::map<std::int64_t, Receipt> arrived;
  for (const Piece& piece : pieces) {
    const Sum payload = payloads ? sum_of(exchange.to + piece.target, piece.length) : 0;
    arrived[piece.peer].add({Receipt::of_header(piece), payload});
    held_ += payload;
  }
  pieces.clear();
  for (const Piece& piece : exchange.pieces) {
    const Sum payload = payloads ? sum_of(exchange.source_of(piece), piece.length) : 0;
    pieces.push_back({Receipt::of_header(piece), payload, piece.length, piece.peer});
    held_ -= payload;
  }
  std::map<std::int64_t, Receipt> sent;
  const auto keep = [&](const Piece& header) {
    sent[header.peer].add({header.source, header.target});
  };
  TransportWrapper::exchange({receipts_of(exchange.channel), pieces, exchange.expected, keep});

  for (const auto& [peer, receipt] : sent) {
    if (peer < 0 || peer >= size()) continue;  // The receipt itself was spoiled.
    const Place transfer{static_cast<int>(peer), rank()};
    if (receipt.header != arrived[peer].header) note(Check::control, transfer);
    if (receipt.payload != arrived[peer].payload) note(Check::payload, transfer);
  }
}

std::uint64_t CheckedTransport::sum_of(const std::byte* items, std::size_t bytes) const {
  const Items all{items, bytes / output_.size, output_.size};
  std::atomic<Sum> sum = 0;
  Chunks(*pool_, all.count, all.size).each([&](auto, std::size_t begin, std::size_t end) {
    sum += checksum(all.slice(begin, end));
  });
  return sum;
}

std::uint64_t CheckedTransport::sum_after_exchange(const Kept& kept) const {
  Sum sum = 0;
  for (const Items part :
       {output_.slice(0, kept.target), kept.items, output_.slice(kept.end(), output_.count)}) {
    sum += sum_of(part.data, part.bytes());
  }
  return sum;
}

void CheckedTransport::note(Check check, Place place) {
  if (check < failed_) places_.clear();
  failed_ = std::min(failed_, check);
  if (check == failed_) places_.push_back(place);
}

void CheckedTransport::stop_at_mismatch(const std::string& reason) {
  Check first = failed_;
  fold_value(world_.fold, first,
             [](Check& lower, Check higher) { lower = std::min(lower, higher); });
  if (first == Check::none) return;
  if (first != failed_) places_.clear();
  fail_at(world_, places_, seed_, reason);
}

}  // namespace tidesort::bench
