// Every tuning constant, each with its reason. The Python model reads this file with a regular
// expression, so keep each on one line: its value is either N or TYPE{N} << M.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tidesort::tuning {

// With `levels = auto`, levels are added until a rank sends to at most this many parts per level.
constexpr std::uint64_t kFanOut = 32;
// A larger fan-out is allowed if messages stay this long, since bandwidth then sets their cost.
constexpr std::uint64_t kLongMessageBytes = std::uint64_t{256} << 10;

// A round of the splitter search divides a splitter's window by about its number of candidates. The
// budget, which all windows share, keeps a round's messages at a few kilobytes. The bounds per
// window keep the rounds few and the binary searches cheap.
constexpr std::size_t kCandidateBudget = 512;
constexpr std::size_t kFewestCandidates = 8;
constexpr std::size_t kMostCandidates = 48;

// Merging r runs takes log2(r) passes over the items, while sorting them again takes a fixed few.
// So runs are merged if the passes move at most this many bytes per item, and there are at most
// kMostRuns of them.
constexpr std::size_t kMergeBytesPerItem = 128;
constexpr std::size_t kMostRuns = 64;
// A single merge stalls on its own loads. Interleaving this many keeps the core busy.
constexpr std::size_t kMergeChains = 4;
// Below this many items, splitting a merge costs more than it gains.
constexpr std::size_t kShortMerge = 1024;

// From this many words on, the copy into scratch also distributes them into buckets, which spares
// vqsort its passes through main memory.
constexpr std::size_t kDistributeFrom = std::size_t{1} << 17;
// Buckets aim at this size, which fits the L1 cache. Their number is capped so that the cache line
// being filled in each of them stays cached.
constexpr std::size_t kBucketWords = 1024;
constexpr std::size_t kMostBuckets = 4096;
// This many samples are enough to estimate the range and the skew of the words.
constexpr std::size_t kBucketSamples = 1024;
// A bucket of up to this many words gets a counting sort, which with AVX2 takes about half of
// vqsort's time.
constexpr std::size_t kMostCountingSortWords = 8192;
// Up to this many words, a call to vqsort costs more than std::sort.
constexpr std::size_t kShortSort = 24;

// How many items ahead a gather prefetches: about the memory latency over the time of one copy.
constexpr std::size_t kPrefetchItems = 48;
// This many bytes of work are worth waking a thread for.
constexpr std::size_t kBytesPerThreadChunk = std::size_t{128} << 10;
// Even a small thread pool may cut its work into this many chunks, so that one slow core does not
// hold up the others.
constexpr std::size_t kFewestThreadChunks = 16;
// How many times a thread fetches more buckets: often enough that all threads finish together.
constexpr std::size_t kTurnsPerThread = 64;
// Page faults cost as much as a copy, so larger scratch blocks ask for pages of this size.
constexpr std::size_t kHugePage = std::size_t{2} << 20;

// The most pieces that a rank may have in flight in each direction: enough to hide latency, and few
// enough to keep the NIC's queues short.
constexpr std::size_t kWindow = 8;
// A payload of up to this size is sent together with its header, as one eager message.
constexpr std::size_t kInlineBytes = 2048;
// MPI counts are `int`, so a longer piece is split into several.
constexpr std::uint64_t kLongestMessage = std::uint64_t{1} << 30;
// The header that describes a piece on the wire. transport.hpp asserts that this is its size.
constexpr std::size_t kPieceHeaderBytes = 32;

// The merge baseline streams items in chunks of this size. The rank that merges holds three chunks,
// however many ranks it serves.
constexpr std::size_t kMergeChunkBytes = std::size_t{1} << 20;

}  // namespace tidesort::tuning
