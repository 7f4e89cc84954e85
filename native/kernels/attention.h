// The attention kernels' attributes and operands, read and checked in the same way for every device.
//
// q is [N, Q, heads, depth], and k and v are [N, K, heads, depth]. The groups of the queries, i32 [N, Q], and
// of the keys, i32 [N, K], are optional. A query sees the keys of group 0 and of its own group, and gives
// zeros if there are none.
#pragma once

#include <algorithm>

#include "kernels/lanes.h"
#include "runtime/call.h"

namespace det::attention {

/// The most channels of one head.
constexpr int kMaxDepth = 64;

/// The queries or the keys.
struct Tokens {
  int64_t length;
  /// [N, length], or null where every group is 0.
  const int32_t* groups;
};

/// What the forward pass and the gradient both read.
struct Operands {
  const float *q, *k, *v;
  int64_t batch, heads;
  int depth;
  Tokens queries, keys;
  /// The factor between a product of q and k and its score.
  float scale;
  /// The optional attribute `reduced`: whether a GPU may round the factors of its products to TF32.
  bool reduced;
};

inline bool readReduced(const Attributes& attributes) {
  const auto isReduced = [](const auto& entry) { return entry.first == "reduced"; };
  return std::ranges::any_of(attributes.entries(), isReduced) && attributes.integer("reduced", 0, 1);
}

/// Reads q, k and v from the first inputs, and the groups from the two at `groups`.
inline Operands readOperands(const Call& call, size_t groups) {
  const auto q = call.input<float>(0, {kAny, kAny, kAny, kAny});
  const int64_t batch = q.shape[0], heads = q.shape[2], depth = q.shape[3];
  require(depth <= kMaxDepth, "a head may have at most 64 channels");
  const auto k = call.input<float>(1, {batch, kAny, heads, depth});
  const auto v = call.input<float>(2, {batch, k.shape[1], heads, depth});
  const auto tokens = [&](int64_t length, size_t index) {
    return Tokens{length, call.optional<int32_t>(index, {batch, length}).data};
  };
  return {.q = q.data,
          .k = k.data,
          .v = v.data,
          .batch = batch,
          .heads = heads,
          .depth = int(depth),
          .queries = tokens(q.shape[1], groups),
          .keys = tokens(k.shape[1], groups + 1),
          .scale = 1 / std::sqrt(float(maximum<int64_t>(depth, 1))),
          .reduced = readReduced(call.attributes)};
}

struct Forward : Operands {
  float* y;
};

/// q, k, v, the two lists of groups? → y, like q.
inline Forward readForward(const Call& call) {
  const Operands in = readOperands(call, 3);
  return {in, call.output<float>(0, {in.batch, in.queries.length, in.heads, in.depth}).data};
}

struct Gradient : Operands {
  const float *y, *dy;
  /// An image has `tokens` tokens: the queries', then the keys', then the values'.
  float* gradients;
  int64_t tokens;
};

/// q, k, v, y, dy, the two lists of groups? → [N, Q + 2 K, heads, depth]: the gradients of q, k and v.
inline Gradient readGradient(const Call& call) {
  const Operands in = readOperands(call, 5);
  const int64_t tokens = in.queries.length + 2 * in.keys.length;
  const auto likeQueries = [&](size_t index) {
    return call.input<float>(index, {in.batch, in.queries.length, in.heads, in.depth}).data;
  };
  return {in, likeQueries(3), likeQueries(4),
          call.output<float>(0, {in.batch, tokens, in.heads, in.depth}).data, tokens};
}

/// What the keys' gradients need to know of a query.
struct QuerySummary {
  /// The logarithm of the softmax's denominator.
  float logTotal;
  /// The weighted mean of the weights' gradients, which is y · dy.
  float meanSlope;
};

}  // namespace det::attention
