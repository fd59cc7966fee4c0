// Every tuning constant, each with its reason. The Python model reads this file with a regular
// expression, so keep each on one line: its value is either N or TYPE{N} << M.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tidesort::tuning {

// A round of the splitter search divides a splitter's window by about its number of candidates. The
// budget, which all windows share, keeps a round's messages at a few kilobytes. The bounds per
// window keep the rounds few and the binary searches cheap.
constexpr std::size_t kCandidateBudget = 512;
constexpr std::size_t kFewestCandidates = 8;
constexpr std::size_t kMostCandidates = 48;

// A sort reads this many of each rank's items before it checks whether all are in order. If one key
// in a hundred is new, they nearly always show it, and the pass over all items is saved.
constexpr std::size_t kPreviewItems = 1024;

// One scan sums the counts at up to this many edges of buckets: 4 KiB going up the tree.
constexpr std::size_t kEdgeBudget = 512;

// Ranks with fewer items than this, on average, use one bucket, since sorting it costs less than
// agreeing on more. Above that they have at least kFewestBucketItems for each bucket.
constexpr std::size_t kPartitionFrom = 512;
constexpr std::size_t kFewestBucketItems = 8;
// A level has this many buckets for each part, so that about one item in so many is sorted early.
constexpr std::size_t kBucketsPerPart = 64;
// The last level's buckets aim at this many items from all ranks, which fit the L1 cache.
constexpr std::size_t kBucketItems = 1024;
// Scattering slows down once the cache line being filled in each bucket no longer stays cached. So
// there are more than kManyBuckets only to keep a bucket within kLongBucketItems.
constexpr std::size_t kManyBuckets = 2048;
constexpr std::size_t kLongBucketItems = 4096;
constexpr std::size_t kMostBuckets = 8192;
// The most keys that are sampled to choose the buckets, which is enough to show range and skew.
constexpr std::size_t kBucketSamples = 1024;
// Skewed keys are first placed among this many quantiles of the sample, by a binary search.
constexpr std::size_t kQuantiles = 32;
// So many of those searches take turns, which is about as many as there are registers for.
constexpr std::size_t kKeysSearchedTogether = 8;
// A value of a key word is common if more than one sampled key in so many has it. Rarer ones cost
// less to scatter a second time than to look for in every key.
constexpr std::size_t kCommonValueShare = 16;
// The most of those that are kept, for all words together: two for each word of the longest key.
constexpr std::size_t kMostCommonValues = 64;
// How many items ahead a scatter prefetches: the block after the one that it has classified.
constexpr std::size_t kPrefetchItems = 128;
// The most that it prefetches of a bucket's next slot. The processor takes over from there.
constexpr std::size_t kPrefetchSlotBytes = 512;
constexpr std::size_t kCacheLine = 64;
// Keys are classified this many at a time, in arrays on the stack.
constexpr std::size_t kBlockItems = 128;
// Fewer keys than this are classified one by one, which costs about eight times as much for each.
constexpr std::size_t kFewestBlockItems = 16;

// A bucket of up to this many items is sorted in a thread's own tables, which take 16 bytes per
// item and 2 per bin: 112 KiB.
constexpr std::size_t kCacheSortItems = 6144;
// This many bytes of bare keys fit in the L2 cache, where vqsort alone is faster than buckets.
constexpr std::size_t kVectorSortBytes = std::size_t{1} << 20;
// A longer bucket is scattered again, into at most this many, which a sample of the same size
// chooses.
constexpr std::size_t kMostInnerBuckets = 256;
// If that sample misleads, one item in so many of each sorted chunk is kept for a better one. A
// longer step would be less exact, and a shorter one would leave more to sort again.
constexpr std::size_t kRegularSampleStep = 16;
// Buckets note where this many quantiles of their sample lie, and so know each one's share of it to
// within a percent.
constexpr std::size_t kSampleMarks = 128;
// Up to this many words, an insertion sort costs less than a counting sort or a call to vqsort.
constexpr std::size_t kShortSort = 16;
// A bucket's sort packs key words until they have this many bits more than the items' positions.
// About one item in 2^kSpareKeyBits then ties with another.
constexpr std::size_t kSpareKeyBits = 6;

// A receiver collects each bucket from the pieces if there are at most kMostPieces, and a piece has
// kFewestRunItems for each bucket on average. Otherwise the searches cost more than a new scatter.
constexpr std::size_t kMostPieces = 256;
constexpr std::size_t kFewestRunItems = 16;
// The most that it prefetches of a piece's next bucket. The processor takes over from there.
constexpr std::size_t kPrefetchRunBytes = 8192;

// What a simulation charges for local work, in percent of a kind of Work. Both were timed on
// one core, on 1M uniform 8-byte keys, in turns with the loops that define those kinds: a merge of
// two runs (2.0 ms), a copy (0.6 ms), and a whole sort of the keys (11.1 ms, for 19.9M units).
// A scatter took 4.0 ms, and is charged as one copy and this much of a merge.
constexpr std::size_t kPartitionPercentOfMerge = 170;
// Sorting the buckets took 5.6 ms, for 10.0M units. Items that are not bare keys add one copy.
constexpr std::size_t kBucketSortPercentOfVectorSort = 100;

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
// MPI counts are `int`, so a longer piece is split into several.
constexpr std::uint64_t kLongestMessage = std::uint64_t{1} << 30;

// What `auto` assumes of a NIC unless the caller knows better: a million messages per second, with
// their matching and acknowledgements, and 200 Gbit/s.
constexpr std::uint64_t kMessageNanoseconds = 1000;
constexpr std::uint64_t kBytePicoseconds = 40;
// The time of a byte that a rank copies while all cores of its node are busy. Forwarding a byte
// takes that long, and so does partitioning it for one more level.
constexpr std::uint64_t kCopyPicoseconds = 600;
// The time to find an item's bucket, and to sort an item in its bucket, which a level does where
// its splitters lie. `auto` is told nothing of the cores, so both are about halfway between those
// of LUMI (2.4 and 7 ns) and of Blue Waters (8 and 50 ns).
constexpr std::uint64_t kScatterPicoseconds = 5000;
constexpr std::uint64_t kSortPicoseconds = 30000;
// A level's reductions wait for about this many messages in a row, for each doubling of its nodes.
// More parts need more rounds, which add a message for every so many of them. A round has its
// fewest candidates from 64 parts on, and then the rounds hardly grow.
constexpr std::uint64_t kTreeMessages = 20;
constexpr std::uint64_t kPartsPerTreeMessage = 4;
constexpr std::uint64_t kMostTreeMessages = 100;
// For each doubling of its ranks they also pass on about this many bytes. They add more for each
// part, every time that the search halves the items among which a splitter lies.
constexpr std::uint64_t kTreeBytes = std::uint64_t{96} << 10;
constexpr std::uint64_t kTreeBytesPerPart = 192;
// Unless there is one level, `auto` takes no more parts between nodes than a rank has items, which
// keeps the tables small, but within these bounds. At the upper one the tables take about 6 MiB.
constexpr std::uint64_t kFewestAutoParts = 32;
constexpr std::uint64_t kMostAutoParts = 8192;

// A rank that sends two messages starts the second one later, so a tree over nodes gives this many
// hundredths of them to the subtree that it serves first. That is the golden section.
constexpr std::uint64_t kFirstSubtreePercent = 62;

// The header that describes a piece on the wire. transport.hpp asserts that this is its size.
constexpr std::size_t kPieceHeaderBytes = 48;
// A payload of up to this size is sent together with its headers, which most MPIs do eagerly.
constexpr std::size_t kPackedBytes = 8192;
// So is one of up to this size, in a level whose messages would take the NIC longer than its bytes.
// That costs a copy at each end, and buffers of this size for a window of messages.
constexpr std::size_t kMostPackedBytes = std::size_t{128} << 10;
// The most pieces in one bundle, and so the most ranks in a team: the cores of a large node.
constexpr std::size_t kMostBundled = 128;
// A team takes more forwarders once each would handle this many bytes. Fewer forwarders mean fewer
// messages inside the node, and this much is copied in the time of a few dozen of those.
constexpr std::uint64_t kForwarderBytes = std::uint64_t{64} << 10;
// The cap on a forwarder's buffer, and on its table of headers. Each wave fills the buffer anew.
constexpr std::uint64_t kMostForwardedBytes = std::uint64_t{8} << 20;

// A piece is tiny if more than this many of its length fit on a rank, and a wave carries at most
// this many tiny pieces to a part. So about twice as many messages can wait at a rank, which is far
// below the thousands of match entries that a NIC has.
constexpr std::uint64_t kWavePieces = 256;

// An order packs this many keys at a time, in arrays on the stack that fit the L1 cache.
constexpr std::size_t kPackItems = 512;
// How many items ahead it prefetches as it permutes an array: enough to cover a miss of all caches.
constexpr std::size_t kPermuteAhead = 32;

// A selection keeps at most one in so many of a rank's items, as long as its brackets can be
// narrowed. That is above the 3% that a median's bracket holds after one full sample.
constexpr std::size_t kItemsPerKeptItem = 16;
// Up to this many items are sorted in less time than the ranks need to agree on brackets.
constexpr std::size_t kFewestKeptItems = 4096;
// Its sample has a key for every so many items of the fullest rank, since every rank sorts it.
constexpr std::size_t kItemsPerSample = 16;
// The longest message of its sample or its results: 8,192 keys of 8 bytes with their indices.
constexpr std::size_t kSharedBytes = std::size_t{128} << 10;
// A bracket reaches this many standard deviations to each side of its place. So it
// misses the place, which costs another round, about once in 500 times.
constexpr std::size_t kBracketDeviations = 3;
// A pass compares every item with every bracket. With more of them, or with brackets that hold more
// of the sample than this, it is faster to sort all the items that are left.
constexpr std::size_t kMostBrackets = 12;
constexpr std::size_t kMostBracketPercent = 75;
// A round narrows a bracket about 30-fold. So this many are enough even for sorted items on a
// million ranks, and they bound the time that keys built against the samples can take.
constexpr std::size_t kMostBracketRounds = 6;
// One splitter search finds this many places, which bounds its tables at about 3 MiB.
constexpr std::size_t kPlacesPerSearch = 4096;

// Under `max_scratch`, each thread is charged this much for what no meter sees: its stack, vqsort's
// buffer, and the heap's own bookkeeping.
constexpr std::size_t kUnmeteredThreadBytes = std::size_t{64} << 10;
// A large call also touches pages of code, and of MPI's shared memory, for the first time. It is
// charged a byte for every so many of its scratch, up to four times what five ranks showed.
constexpr std::size_t kScratchPerUnmeteredByte = 32;
constexpr std::size_t kMostUnmeteredBytes = std::size_t{512} << 10;
// Each slice of a move costs a few reductions, so the fullest rank moves at least this much in one.
constexpr std::size_t kFewestSliceBytes = std::size_t{16} << 10;
// Slices that are wider than they must be leave this part of the limit to MPI's own buffers.
constexpr std::size_t kSparePercentOfLimit = 4;
// One slice is stored and the next is loaded for this many items in turn, which stay in the cache.
constexpr std::size_t kSliceTurnItems = 64;

// The merge baseline streams items in chunks of this size. The rank that merges holds three chunks,
// however many ranks it serves.
constexpr std::size_t kMergeChunkBytes = std::size_t{1} << 20;

}  // namespace tidesort::tuning
