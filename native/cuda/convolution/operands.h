// How the products' operands lie in memory: as rows of 16-byte chunks, the unit of asynchronous copies.
#pragma once

#include "kernels/convolution.h"

namespace det::convolution {

/// The first three are implicit matrix products in that precision. Depthwise filters run in float32.
enum class Algorithm { f32, f16, bf16, depthwise };

DET_INLINE constexpr DType typeOf(Algorithm algorithm) {
  return algorithm == Algorithm::f16 ? DType::f16 : algorithm == Algorithm::bf16 ? DType::bf16 : DType::f32;
}

using Chunk = gpu::Packet<4>;

DET_INLINE constexpr int chunkValues(Algorithm algorithm) {
  return sizeof(Chunk) / bytesOf(typeOf(algorithm));
}

/// Each group's channels are padded with zeros to whole chunks.
inline int64_t chunksFor(Algorithm algorithm, int64_t channels) {
  return divideUp(channels, chunkValues(algorithm));
}

/// The kernels count chunks, pixels and coordinates in 32 bits.
inline int narrow(int64_t value) {
  require(value < int64_t(1) << 30, "the convolution is too large for the GPU. Use a smaller batch or image");
  return int(value);
}

/// A batch of maps as [pixels, groups, groupChunks].
struct Activations {
  Algorithm algorithm;
  StoredInput values;
  int64_t pixels, groups, groupChannels;

  int groupChunks() const { return narrow(chunksFor(algorithm, groupChannels)); }
  /// The room that `stage` needs: none when the values are in this form already.
  int64_t stagedChunks() const {
    const int chunks = narrow(pixels * groups * groupChunks());
    return values.dtype == typeOf(algorithm) && groupChannels % chunkValues(algorithm) == 0 ? 0 : chunks;
  }
  const Chunk* stage(const Call& call, Chunk* room) const;
};

/// A packed filter is [groups, columns, taps, chunks]. A column is one of a group's target channels, and the
/// chunks hold its source channels.
struct PackedShape {
  int64_t columns, channels, chunks, totalChunks;

  PackedShape(Algorithm algorithm, const Geometry& geometry, Direction direction)
      : columns(direction == Direction::forward ? geometry.groupFilters() : geometry.groupChannels()),
        channels(direction == Direction::forward ? geometry.groupChannels() : geometry.groupFilters()),
        chunks(chunksFor(algorithm, channels)),
        totalChunks(narrow(geometry.groups * columns * geometry.taps() * chunks)) {}
};

void packForProduct(const Call& call, Algorithm algorithm, const Packing& packing);

}  // namespace det::convolution
