// The keys are the filters of the first product, and the values' channels those of the second.
#include "cpu/planar/attention.h"

#include "cpu/planar/product.h"
#include "cpu/planar/transposition.h"

namespace det::planar {
namespace {

constexpr float kLog2E = 1.442695041f;

struct Attention : attention::Forward {
  int64_t keyDepth;
  FilterLayout ofKeys{1, keyDepth, keys.length}, ofValues{1, keys.length, depth};
  int64_t tokenStride = heads * depth;

  int64_t packedFloats() const { return (ofKeys.bytes() + ofValues.bytes()) / int64_t(sizeof(float)); }
  /// The floats of one vector of queries' scores, or of any of its other values.
  int64_t stride() const {
    return roundUp(maximum<int64_t>(keys.length, attention::kMaxDepth) + 1, kLanes) * kLanes;
  }

  /// Where a token starts. `head` counts through the batch.
  int64_t offset(const attention::Tokens& tokens, int64_t head, int64_t token) const {
    return (head / heads * tokens.length + token) * tokenStride + head % heads * depth;
  }

  void pack(int64_t head, float* packed, float* spare) const {
    for (int64_t first = 0; first < keys.length; first += kLanes) {
      const Range some = convolution::piece(first / kLanes, kLanes, keys.length);
      rowsToLanes(k + offset(keys, head, first), tokenStride, some.size(), keyDepth, spare);
      ofKeys.pack(spare, some, nullptr, packed);
    }
    for (int64_t first = 0; first < depth; first += kLanes) {
      const Range some = convolution::piece(first / kLanes, kLanes, depth);
      const float* from = v + offset(keys, head, 0) + first;
      for (int64_t key = 0; key < keys.length; ++key)
        store(spare + key * kLanes, load(from + key * tokenStride, some.size()));
      store(spare + keys.length * kLanes, Floats{});
      ofValues.pack(spare, some, nullptr, packed + ofKeys.bytes() / sizeof(float));
    }
  }

  void hideOtherGroups(int64_t image, Range own, float* scores) const {
    const Ints groups =
        queries.groups ? load(queries.groups + image * queries.length + own.begin, own.size()) : Ints{};
    for (int64_t key = 0; key < keys.length; ++key, scores += kLanes) {
      if (const int32_t group = keys.groups[image * keys.length + key])
        store(scores, groups == group ? load(scores) : splat(-kInfinity));
    }
  }

  /// Turns scores, in powers of two, into the words of their softmax, and gives its norms.
  Floats weigh(float* scores) const {
    const int64_t size = keys.length * kLanes;
    Floats highest[2] = {splat(-1e30f), splat(-1e30f)}, sum{};
    for (int64_t at = 0; at < size; at += 2 * kLanes) {
      highest[0] = maximum(highest[0], load(scores + at));
      highest[1] = maximum(highest[1], load(scores + minimum(at + kLanes, size - kLanes)));
    }
    const Floats top = maximum(highest[0], highest[1]);
    DET_UNROLL_BY_4
    for (int64_t at = 0; at < size; at += kLanes) {
      const Floats weight = powerOfTwo(load(scores + at) - top);
      store(scores + at, weight);
      sum += weight;
    }
    // A query that sees no key gives zeros.
    const Floats norms = encode(scores, keys.length, scores);
    return sum == 0 ? Floats{} : norms / sum;
  }

  /// Up to kVectors vectors of queries.
  void attend(int64_t head, Range vectors, const float* packed, float* memory) const {
    const int64_t stride = this->stride(), count = vectors.size();
    float *values = memory, *scores = memory + kVectors * stride;
    const auto queriesOf = [&](int64_t at) {
      return convolution::piece(vectors.begin + at, kLanes, queries.length);
    };
    Floats norms[kVectors];
    const auto multiply = [&](const FilterLayout& layout, const float* filter, const float* from, float* to) {
      Upcoming nothing(1);
      Product{layout, filter, Activation::none}.compute(
          {{from, kLanes, stride}, reinterpret_cast<const float*>(norms), kLanes}, count, {0, layout.panels},
          {to, kLanes, stride}, nothing);
    };
    for (int64_t at = 0; at < count; ++at) {
      float* own = values + at * stride;
      rowsToLanes(q + offset(queries, head, queriesOf(at).begin), tokenStride, queriesOf(at).size(), keyDepth,
                  own);
      norms[at] = encode(own, keyDepth, own) * (scale * kLog2E);
    }
    multiply(ofKeys, packed, values, scores);
    for (int64_t at = 0; at < count; ++at) {
      if (keys.groups) hideOtherGroups(head / heads, queriesOf(at), scores + at * stride);
      norms[at] = weigh(scores + at * stride);
    }
    multiply(ofValues, packed + ofKeys.bytes() / sizeof(float), scores, values);
    for (int64_t at = 0; at < count; ++at) {
      lanesToRows(values + at * stride, queriesOf(at).size(), depth,
                  y + offset(queries, head, queriesOf(at).begin), tokenStride);
    }
  }
};

}  // namespace

bool attentionPays(const attention::Forward& operands) {
  // Fewer queries would not repay the packing of the keys and the values.
  constexpr int64_t kLeastTokens = 64;
  return kPays && operands.reduced && operands.queries.length >= kLeastTokens &&
         operands.keys.length >= kLeastTokens && operands.keys.length <= kMaxDepth;
}

void attend(Device& device, const attention::Forward& operands, int keyDepth) {
  const Attention task{operands, keyDepth};
  const int64_t heads = task.batch * task.heads, size = task.packedFloats();
  float* packed = device.workspace<float>(heads * size);
  const auto memoryOf = [&](int thread) {
    return device.scratch<float>(thread, 2 * kVectors * task.stride());
  };
  device.parallelFor(
      heads, [&](int64_t head, int thread) { task.pack(head, packed + head * size, memoryOf(thread)); });
  const convolution::Cut tiles(divideUp(task.queries.length, kLanes), 1, kVectors);
  device.parallelFor(heads * tiles.blocks, [&](int64_t index, int thread) {
    const int64_t head = index / tiles.blocks;
    task.attend(head, tiles.block(index % tiles.blocks), packed + head * size, memoryOf(thread));
  });
}

}  // namespace det::planar
