#include "cuda/convolution/operands.h"
#include "cuda/launch.h"

namespace det::convolution {
namespace {

/// Rounds to the nearest, and ties to even. Rounding a NaN's bits could make them a number.
DET_INLINE uint32_t toBfloat16(uint32_t bits) {
  return (bits & 0x7fffffffu) > 0x7f800000u ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1)) >> 16;
}

/// Four values that lie `stride` apart from `from[first * stride]` on, and zeros from `count` on.
DET_INLINE Chunk readFour(const float* from, int64_t stride, int first, int64_t count) {
  if (stride == 1 && first + 4 <= count && uintptr_t(from) % sizeof(Chunk) == 0) {
    return *reinterpret_cast<const Chunk*>(from + first);
  }
  Chunk chunk;
  DET_UNROLL
  for (int at = 0; at < 4; ++at) {
    chunk.words[at] = first + at < count ? bitCast<uint32_t>(from[(first + at) * stride]) : 0;
  }
  return chunk;
}

/// The chunk that starts at `from`, when `count` channels are left.
DET_INLINE Chunk encode(Algorithm algorithm, const float* from, int64_t stride, int64_t count) {
  const Chunk early = readFour(from, stride, 0, count);
  if (algorithm != Algorithm::bf16) return early;
  const Chunk late = readFour(from, stride, 4, count);
  Chunk pairs;
  DET_UNROLL
  for (int at = 0; at < 4; ++at) {
    const uint32_t* pair = (at < 2 ? early : late).words + at % 2 * 2;
    pairs.words[at] = toBfloat16(pair[0]) | toBfloat16(pair[1]) << 16;
  }
  return pairs;
}

}  // namespace

const Chunk* Activations::stage(const Call& call, Chunk* room) const {
  if (stagedChunks() == 0) return reinterpret_cast<const Chunk*>(values);
  const Activations a = *this;
  const int64_t chunks = groupChunks();
  launchRows(call, pixels * groups, chunks, 1, [=] DET_BODY(int64_t row, int64_t chunk, int64_t) {
    const int64_t channel = chunk * chunkValues(a.algorithm);
    room[row * chunks + chunk] =
        encode(a.algorithm, a.values + row * a.groupChannels + channel, 1, a.groupChannels - channel);
  });
  return room;
}

void packForProduct(const Call& call, Algorithm algorithm, const Packing& packing) {
  const Geometry geometry = packing.geometry;
  const PackedShape shape(algorithm, geometry, packing.direction);
  const int64_t taps = geometry.taps(), size = geometry.filterSize();
  const float* filter = packing.filter;
  Chunk* packed = reinterpret_cast<Chunk*>(packing.packed.data);
  if (packing.direction == Direction::forward) {
    launchRows(call, geometry.filters * taps, shape.chunks, 1,
               [=] DET_BODY(int64_t row, int64_t chunk, int64_t) {
                 const int64_t channel = chunk * chunkValues(algorithm);
                 packed[row * shape.chunks + chunk] =
                     encode(algorithm, filter + row * shape.channels + channel, 1, shape.channels - channel);
               });
    return;
  }
  // This is a transposition. Threads follow the filter's own order, since they read more than they write.
  launchRows(call, geometry.groups * shape.chunks, size, 1, [=] DET_BODY(int64_t row, int64_t at, int64_t) {
    const int64_t group = row / shape.chunks, chunk = row % shape.chunks,
                  first = chunk * chunkValues(algorithm);
    const int64_t tap = at / shape.columns, column = at % shape.columns;
    packed[((group * shape.columns + column) * taps + tap) * shape.chunks + chunk] = encode(
        algorithm, filter + (group * shape.channels + first) * size + at, size, shape.channels - first);
  });
}

}  // namespace det::convolution
