// Every tuning constant of the sort, each with its reason.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tidesort::tuning {

// `auto` adds levels until a rank sends to at most this many groups in each...
constexpr std::uint64_t kFanOut = 32;
// ...unless its messages would be this long anyway, and so paid for by the byte.
constexpr std::uint64_t kLongMessageBytes = std::uint64_t{256} << 10;

// A round shrinks a splitter's window about as many times as it has candidates. The budget keeps
// a round's messages at a few kilobytes; the bounds keep the rounds few and the searches cheap.
constexpr std::size_t kCandidateBudget = 512;
constexpr std::size_t kFewestCandidates = 8;
constexpr std::size_t kMostCandidates = 48;

// Merging r runs takes log2(r) passes over the items, and sorting them again a fixed few. So
// merge while the passes move at most this many bytes an item, and never more runs than the list
// of runs holds.
constexpr std::size_t kMergeBytesPerItem = 128;
constexpr std::size_t kMostRuns = 64;
// One merge waits on its own loads; this many interleaved keep the core busy.
constexpr std::size_t kMergeChains = 4;
// Below this many items, splitting a merge costs more than it gains.
constexpr std::size_t kShortMerge = 1024;

// From this many words on, the copy into scratch also deals them into buckets, which spares
// vqsort its passes through main memory.
constexpr std::size_t kDistributeFrom = std::size_t{1} << 17;
// Buckets aim at this size, which fits the first-level cache, but stay few enough that the line
// being filled in each of them stays cached.
constexpr std::size_t kBucketWords = 1024;
constexpr std::size_t kMostBuckets = 4096;
// Enough to see the range and the skew of the words.
constexpr std::size_t kBucketSamples = 1024;
// A bucket of up to this many words is counted into bins, which with AVX2 takes about half of
// vqsort's time.
constexpr std::size_t kMostCountingSortWords = 8192;
// Below this, a call to vqsort costs more than a plain sort.
constexpr std::size_t kShortSort = 24;

// How many items ahead a gather asks for memory: about its latency over the cost of one copy.
constexpr std::size_t kPrefetchItems = 48;
// This many bytes of work are worth waking a thread for.
constexpr std::size_t kBytesPerThreadChunk = std::size_t{128} << 10;
// A small crew gets more shares than it has threads, so that a slow core holds up no other.
constexpr std::size_t kFewestThreadChunks = 16;
// How often a thread comes back for more buckets: enough that all end at about the same time.
constexpr std::size_t kTurnsPerThread = 64;
// Page faults cost as much as a copy, so larger scratch blocks ask for pages of this size.
constexpr std::size_t kHugePage = std::size_t{2} << 20;

// Parcels that one rank may have in flight, each way: enough to hide latency, and few enough
// that a network card's queues stay short.
constexpr std::size_t kWindow = 8;
// A parcel of up to this size travels inside its announcement, as one eager message.
constexpr std::size_t kInlineBytes = 2048;
// MPI counts are `int`.
constexpr std::uint64_t kLongestMessage = std::uint64_t{1} << 30;
// The header that describes a piece on the wire. transport.hpp asserts that this is its size.
constexpr std::size_t kPieceHeaderBytes = 32;

// The merge baseline streams items in chunks of this size. The rank that merges holds three chunks,
// however many ranks it serves.
constexpr std::size_t kMergeChunkBytes = std::size_t{1} << 20;

}  // namespace tidesort::tuning
