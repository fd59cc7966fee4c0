// The tuning constants of the sort's communication, in the form of tuning.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tidesort::tuning {

// What `auto` assumes of a NIC unless the caller knows better: a million messages a second, with
// their matching and acknowledgements, and 200 Gbit/s.
constexpr std::uint64_t kMessageNanoseconds = 1000;
constexpr std::uint64_t kBytePicoseconds = 40;
// The time of a byte that a rank copies while all cores of its node are busy. Forwarding a byte
// takes that long, and so does partitioning it for one more level.
constexpr std::uint64_t kCopyPicoseconds = 600;
// A level's reductions wait for about this many messages in a row, for each doubling of its nodes.
// More parts need more rounds, which add a message for every so many of them.
constexpr std::uint64_t kTreeMessages = 20;
constexpr std::uint64_t kPartsPerTreeMessage = 4;
// For each doubling of its ranks they also copy about this many bytes, and more for each part.
constexpr std::uint64_t kTreeBytes = std::uint64_t{64} << 10;
constexpr std::uint64_t kTreeBytesPerPart = 2048;
// Unless there is one level, `auto` takes no more parts between nodes than a rank has items, which
// keeps the tables small, but within these bounds. With more, pieces of equal length would be tiny.
constexpr std::uint64_t kFewestAutoParts = 32;
constexpr std::uint64_t kMostAutoParts = 128;

// A rank that sends two messages starts the second one later, so a tree over nodes gives this many
// hundredths of them to the subtree that it serves first. That is the golden section.
constexpr std::uint64_t kFirstSubtreePercent = 62;

// The header that describes a piece on the wire. transport.hpp asserts that this is its size.
constexpr std::size_t kHeaderBytes = 48;
// A payload of up to this size is sent together with its headers, which most MPIs do eagerly.
constexpr std::size_t kPackedBytes = 8192;
// The most pieces in one bundle, and so the most ranks in a team: the cores of a large node.
constexpr std::size_t kMostBundled = 128;
// A team takes more forwarders once each would handle this many bytes. Fewer forwarders mean fewer
// messages inside the node, and this much is copied in the time of a few dozen of those.
constexpr std::uint64_t kForwarderBytes = std::uint64_t{64} << 10;
// The cap on a forwarder's buffer, and on its table of headers. Ranks that hold more than this have
// pieces long enough to send directly.
constexpr std::uint64_t kMostForwardedBytes = std::uint64_t{8} << 20;

// A piece is tiny if more than this many of its length fit on a rank, and a wave carries at most
// this many tiny pieces to a part. So about twice as many messages can wait at a rank, which is far
// below the thousands of match entries that a NIC has.
constexpr std::uint64_t kWavePieces = 256;

}  // namespace tidesort::tuning
