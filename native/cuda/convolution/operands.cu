#include "cuda/convolution/operands.h"
#include "cuda/divisor.h"
#include "cuda/launch.h"

namespace det::convolution {
namespace {

using gpu::Divisor;

/// Writes a chunk of the values that lie `stride` apart from `from[at]` on, with zeros from the `count`th on.
template <int kValues>
DET_INLINE void encode(StoredInput from, int64_t at, int stride, int count, StoredOutput to) {
  float values[kValues];
  if (stride == 1 && count >= kValues && at % kValues == 0) {
    from.read(at, values);
  } else {
    DET_UNROLL
    for (int index = 0; index < kValues; ++index) {
      float value[1] = {};
      if (index < count) from.read(at + int64_t(index) * stride, value);
      values[index] = value[0];
    }
  }
  to.write(0, values);
}

DET_INLINE void encode(Algorithm algorithm, StoredInput from, int64_t at, int stride, int count, Chunk* to) {
  const StoredOutput chunk{reinterpret_cast<std::byte*>(to), typeOf(algorithm)};
  algorithm == Algorithm::f32 ? encode<4>(from, at, stride, count, chunk)
                              : encode<8>(from, at, stride, count, chunk);
}

/// Turns `rows` rows of `channels` values into rows of chunks. A thread takes one wide load of float32.
void encodeRows(const Call& call, Algorithm algorithm, StoredInput from, int64_t rows, int channels,
                Chunk* to) {
  const Divisor quads(int(chunksFor(algorithm, channels)) * chunkValues(algorithm) / 4);
  const StoredOutput encoded{reinterpret_cast<std::byte*>(to), typeOf(algorithm)};
  launch(call, rows * quads.value(), 1, [=] DET_BODY(int64_t index) {
    const auto [row, quad] = quads.divide(int(index));
    encode<4>(from, int64_t(row) * channels + 4 * quad, 1, channels - 4 * quad, encoded + 4 * index);
  });
}

}  // namespace

const Chunk* Activations::stage(const Call& call, Chunk* room) const {
  if (stagedChunks() == 0) return values.as<Chunk>();
  encodeRows(call, algorithm, values, pixels * groups, int(groupChannels), room);
  return room;
}

void packForProduct(const Call& call, Algorithm algorithm, const Packing& packing) {
  const Geometry& geometry = packing.geometry;
  const PackedShape shape(algorithm, geometry, packing.direction);
  const int taps = int(geometry.taps()), channels = int(shape.channels);
  const StoredInput filter{reinterpret_cast<const std::byte*>(packing.filter)};
  Chunk* packed = reinterpret_cast<Chunk*>(packing.packed.data);
  if (packing.direction == Direction::forward) {
    return encodeRows(call, algorithm, filter, geometry.filters * taps, channels, packed);
  }
  // This is a transposition. Two neighbouring threads write one sector, and such pairs follow the filter's
  // order.
  const Divisor columns(int(shape.columns)), size(int(geometry.filterSize()));
  const int chunks = int(shape.chunks);
  const Divisor pairs(int(divideUp(chunks, 2)));
  launch(call, 2 * geometry.groups * pairs.value() * size.value(), 1, [=] DET_BODY(int64_t index) {
    const auto [row, at] = size.divide(int(index / 2));
    const auto [group, pair] = pairs.divide(row);
    const auto [tap, column] = columns.divide(at);
    const int chunk = 2 * pair + int(index % 2), first = chunk * chunkValues(algorithm);
    if (chunk >= chunks) return;
    encode(algorithm, filter, (int64_t(group) * channels + first) * size.value() + at, size.value(),
           channels - first, packed + ((group * columns.value() + column) * taps + tap) * chunks + chunk);
  });
}

}  // namespace det::convolution
