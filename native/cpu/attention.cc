// Scaled dot-product attention, without the matrix of weights ever being in memory.
//
// A body owns a few tokens of one head, a token to a lane, and the other side's tokens pass it in blocks. So
// the softmax needs no sum across lanes, and the passing tokens are read where they lie.
#include "kernels/attention.h"

#include "cpu/launch.h"
#include "cpu/planar/attention.h"
#include "kernels/kernels.h"
#include "kernels/math.h"
#include "kernels/unroll.h"

namespace det::kernels {
namespace {

using det::attention::kMaxDepth;
using det::attention::QuerySummary;

/// The sums of a product that stay in registers are kTileRows lines of kVectors.
constexpr int kTileRows = 4;
constexpr int kVectors = kLanes == 16 ? 4 : 3;
constexpr int kOwned = kVectors * kLanes;
/// So many passing tokens' lines stay in the first-level cache.
constexpr int kBlock = 32;

constexpr float kLog2E = 1.442695041f;

/// One value for each owned token.
struct Line {
  Floats vectors[kVectors];

  DET_INLINE Floats& operator[](int vector) { return vectors[vector]; }
  DET_INLINE const Floats& operator[](int vector) const { return vectors[vector]; }
  DET_INLINE float* lanes() { return reinterpret_cast<float*>(vectors); }
};

#define DET_EACH_VECTOR(v) DET_UNROLL for (int v = 0; v < kVectors; ++v)

/// A matrix with any steps between its rows and its columns.
struct Matrix {
  const float* data;
  int64_t rowStep, columnStep;
  int rows, columns;

  DET_INLINE Matrix transposed() const { return {data, columnStep, rowStep, columns, rows}; }
};

template <int kRows, bool kAdds>
DET_INLINE void multiplyTile(const Matrix& matrix, int first, const Line* lines, Line* results) {
  Line sums[kRows];
  DET_UNROLL
  for (int row = 0; row < kRows; ++row) {
    DET_EACH_VECTOR(v) sums[row][v] = kAdds ? results[first + row][v] : Floats{};
  }
  const float* values = matrix.data + first * matrix.rowStep;
  for (int column = 0; column < matrix.columns; ++column, values += matrix.columnStep) {
    DET_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const float value = values[row * matrix.rowStep];
      DET_EACH_VECTOR(v) sums[row][v] += value * lines[column][v];
    }
  }
  DET_UNROLL
  for (int row = 0; row < kRows; ++row) {
    DET_EACH_VECTOR(v) results[first + row][v] = sums[row][v];
  }
}

/// Writes `matrix` times `lines` to `results`, or adds it to them.
template <bool kAdds>
void multiply(const Matrix matrix, const Line* lines, Line* results) {
  int row = 0;
  for (; row + kTileRows <= matrix.rows; row += kTileRows)
    multiplyTile<kTileRows, kAdds>(matrix, row, lines, results);
  for (; row < matrix.rows; ++row) multiplyTile<1, kAdds>(matrix, row, lines, results);
}

/// Writes a line for each channel of the owned `tokens`. Spare lanes are zero.
DET_INLINE void toLines(const Matrix& tokens, float factor, Line* lines) {
  for (int channel = 0; channel < tokens.columns; ++channel) {
    lines[channel] = {};
    for (int token = 0; token < tokens.rows; ++token)
      lines[channel].lanes()[token] = factor * tokens.data[token * tokens.rowStep + channel];
  }
}

/// The reverse of `toLines`, into an array laid out like `tokens`, with a factor for each token.
DET_INLINE void fromLines(Line* lines, const Line& factors, const Matrix& tokens, float* to) {
  for (int channel = 0; channel < tokens.columns; ++channel) {
    DET_EACH_VECTOR(v) lines[channel][v] *= factors[v];
  }
  for (int token = 0; token < tokens.rows; ++token) {
    for (int channel = 0; channel < tokens.columns; ++channel)
      to[token * tokens.rowStep + channel] = lines[channel].lanes()[token];
  }
}

DET_INLINE Line lineOf(float value) {
  Line line;
  DET_EACH_VECTOR(v) line[v] = splat(value);
  return line;
}

/// The softmax over the blocks so far, as each owned query's highest score and its sum of e^(score −
/// highest).
struct RunningSoftmax {
  Line highest = lineOf(-1e30f), total = {};

  /// Turns a block's scores into weights, and rescales the `sums` that earlier weights went into.
  DET_INLINE void takeIn(Line* scores, int count, Line* sums, int depth) {
    Line top = highest, kept, added = {};
    for (int key = 0; key < count; ++key) {
      DET_EACH_VECTOR(v) top[v] = maximum(top[v], scores[key][v]);
    }
    for (int key = 0; key < count; ++key) {
      DET_EACH_VECTOR(v) added[v] += scores[key][v] = powerOfTwo((scores[key][v] - top[v]) * kLog2E);
    }
    DET_EACH_VECTOR(v) {
      kept[v] = powerOfTwo((highest[v] - top[v]) * kLog2E);
      total[v] = total[v] * kept[v] + added[v];
    }
    for (int channel = 0; channel < depth; ++channel) {
      DET_EACH_VECTOR(v) sums[channel][v] *= kept[v];
    }
    highest = top;
  }

  /// `factor` over the total, or 0 for a query that sees no key.
  DET_INLINE Line shares(float factor) const {
    Line line;
    DET_EACH_VECTOR(v) line[v] = total[v] > 0.f ? factor / total[v] : Floats{};
    return line;
  }
};

/// Some consecutive tokens of one head of one image.
struct Span {
  int64_t image, head, first;
  int count;
};

/// The queries or the keys: what is common to the arrays [N, length, heads, depth] of one side.
struct Side {
  int64_t length, heads;
  int depth;
  /// [N, length], or null where every group is 0.
  const int32_t* groups;

  DET_INLINE int64_t spans() const { return divideUp(length, kOwned); }

  DET_INLINE Span owned(int64_t index) const {
    const int64_t first = index % spans() * kOwned, head = index / spans();
    return {head / heads, head % heads, first, int(minimum<int64_t>(kOwned, length - first))};
  }

  DET_INLINE Span block(const Span& owner, int64_t first) const {
    return {owner.image, owner.head, first, int(minimum<int64_t>(kBlock, length - first))};
  }

  /// Where a span starts, if an image has `tokens` tokens.
  DET_INLINE int64_t offset(const Span& span, int64_t tokens) const {
    return ((span.image * tokens + span.first) * heads + span.head) * depth;
  }

  DET_INLINE Matrix of(const float* array, const Span& span) const {
    return {array + offset(span, length), heads * depth, 1, span.count, depth};
  }

  DET_INLINE int32_t group(const Span& span, int token) const {
    return groups ? groups[span.image * length + span.first + token] : 0;
  }

  DET_INLINE void loadGroups(const Span& span, Ints (&lanes)[kVectors]) const {
    int32_t values[kOwned] = {};
    for (int token = 0; token < span.count; ++token) values[token] = group(span, token);
    DET_EACH_VECTOR(v) lanes[v] = load(values + v * kLanes);
  }
};

struct Attention {
  const float *q, *k, *v;
  int64_t batch;
  Side queries, keys;
  float scale;
  /// The queries' and the keys' channels from here on are zero.
  int keyDepth;

  static Attention of(const det::attention::Operands& in) {
    const auto side = [&](const det::attention::Tokens& tokens) {
      return Side{tokens.length, in.heads, in.depth, tokens.groups};
    };
    return {in.q, in.k, in.v, in.batch, side(in.queries), side(in.keys), in.scale, in.depth};
  }

  /// Calls `add(block, weights)` for each block of keys. It is to add the weights' share to `sums`.
  template <class Add>
  DET_INLINE RunningSoftmax weighKeys(const Span& own, Line* sums, const Add& add) const {
    Line lines[kMaxDepth], weights[kBlock];
    Ints groups[kVectors];
    toLines(queries.of(q, own), scale, lines);
    queries.loadGroups(own, groups);
    for (int channel = 0; channel < keys.depth; ++channel) sums[channel] = {};
    RunningSoftmax softmax;
    for (int64_t first = 0; first < keys.length; first += kBlock) {
      const Span block = keys.block(own, first);
      Matrix passing = keys.of(k, block);
      passing.columns = keyDepth;
      multiply<false>(passing, lines, weights);
      for (int key = 0; key < block.count; ++key) {
        const int32_t group = keys.group(block, key);
        if (group == 0) continue;
        DET_EACH_VECTOR(at) weights[key][at] = groups[at] == group ? weights[key][at] : splat(-kInfinity);
      }
      softmax.takeIn(weights, block.count, sums, keys.depth);
      add(block, weights);
    }
    return softmax;
  }

  DET_INLINE void attend(const Span& own, float* y) const {
    Line sums[kMaxDepth];
    const RunningSoftmax softmax = weighKeys(own, sums, [&](const Span& block, const Line* weights) {
      multiply<true>(keys.of(v, block).transposed(), weights, sums);
    });
    fromLines(sums, softmax.shares(1), queries.of(q, own), y + queries.offset(own, queries.length));
  }
};

struct AttentionGradient {
  Attention forward;
  const float *y, *dy;
  /// [N, heads, queries]
  QuerySummary* summaries;
  float* gradients;
  int64_t tokens;

  DET_INLINE QuerySummary* summariesOf(const Span& span) const {
    const Side& queries = forward.queries;
    return summaries + (span.image * queries.heads + span.head) * queries.length + span.first;
  }

  DET_INLINE void ofQueries(const Span& own) const {
    const Side &queries = forward.queries, &keys = forward.keys;
    Line sums[kMaxDepth], slopes[kMaxDepth], ofWeights[kBlock], mean = {};
    toLines(queries.of(dy, own), 1, slopes);
    toLines(queries.of(y, own), 1, sums);
    for (int channel = 0; channel < keys.depth; ++channel) {
      DET_EACH_VECTOR(v) mean[v] += sums[channel][v] * slopes[channel][v];
    }
    RunningSoftmax softmax = forward.weighKeys(own, sums, [&](const Span& block, Line* weights) {
      multiply<false>(keys.of(forward.v, block), slopes, ofWeights);
      for (int key = 0; key < block.count; ++key) {
        DET_EACH_VECTOR(v) weights[key][v] *= ofWeights[key][v] - mean[v];
      }
      multiply<true>(keys.of(forward.k, block).transposed(), weights, sums);
    });
    fromLines(sums, softmax.shares(forward.scale), queries.of(dy, own),
              gradients + queries.offset(own, tokens));
    Line logTotal;
    DET_EACH_VECTOR(v) logTotal[v] = softmax.highest[v] + logarithm(softmax.total[v]);
    for (int query = 0; query < own.count; ++query)
      summariesOf(own)[query] = {logTotal.lanes()[query], mean.lanes()[query]};
  }

  DET_INLINE void ofKeysAndValues(const Span& own) const {
    const Side &queries = forward.queries, &keys = forward.keys;
    Line k[kMaxDepth], v[kMaxDepth], dk[kMaxDepth], dv[kMaxDepth], weights[kBlock], ofScores[kBlock];
    Ints groups[kVectors];
    toLines(keys.of(forward.k, own), forward.scale, k);
    toLines(keys.of(forward.v, own), 1, v);
    keys.loadGroups(own, groups);
    for (int channel = 0; channel < keys.depth; ++channel) dk[channel] = dv[channel] = {};
    for (int64_t first = 0; first < queries.length; first += kBlock) {
      const Span block = queries.block(own, first);
      multiply<false>(queries.of(forward.q, block), k, weights);
      multiply<false>(queries.of(dy, block), v, ofScores);
      for (int query = 0; query < block.count; ++query) {
        const QuerySummary summary = summariesOf(block)[query];
        const int32_t group = queries.group(block, query);
        DET_EACH_VECTOR(at) {
          const Floats weight = exponential(weights[query][at] - summary.logTotal);
          weights[query][at] = (groups[at] == 0 ? splat(group) : groups[at]) == group ? weight : Floats{};
          ofScores[query][at] = weights[query][at] * (ofScores[query][at] - summary.meanSlope);
        }
      }
      multiply<true>(queries.of(dy, block).transposed(), weights, dv);
      multiply<true>(queries.of(forward.q, block).transposed(), ofScores, dk);
    }
    const Matrix layout = keys.of(forward.k, own);
    float* to = gradients + keys.offset(own, tokens) + queries.length * layout.rowStep;
    fromLines(dk, lineOf(forward.scale), layout, to);
    fromLines(dv, lineOf(1), layout, to + keys.length * layout.rowStep);
  }
};

/// Calls `body(span)` for spans that cover one side. Each meets all of the `other`.
template <class Body>
void launchSpans(const Call& call, int64_t batch, const Side& side, const Side& other, const Body& body) {
  launch(call, batch * side.heads * side.spans(), kOwned * other.length, body);
}

}  // namespace

/// kernels/attention.h documents the operands of both kernels. The optional attribute `keyDepth` spares the
/// products of zeros.
void attention(const Call& call) {
  const auto operands = det::attention::readForward(call);
  Attention task = Attention::of(operands);
  task.keyDepth = int(call.attributes.integer("keyDepth", 0, operands.depth, operands.depth));
  if (task.keyDepth > 0 && planar::attentionPays(operands))
    return planar::attend(*call.device, operands, task.keyDepth);
  launchSpans(call, task.batch, task.queries, task.keys,
              [task, y = operands.y](int64_t index) { task.attend(task.queries.owned(index), y); });
}

void attentionGradient(const Call& call) {
  const auto operands = det::attention::readGradient(call);
  const Attention forward = Attention::of(operands);
  const Side &queries = forward.queries, &keys = forward.keys;
  QuerySummary* summaries = workspace<QuerySummary>(call, forward.batch * queries.heads * queries.length);
  const AttentionGradient task{forward,   operands.y,         operands.dy,
                               summaries, operands.gradients, operands.tokens};
  launchSpans(call, forward.batch, queries, keys,
              [task](int64_t index) { task.ofQueries(task.forward.queries.owned(index)); });
  launchSpans(call, forward.batch, keys, queries,
              [task](int64_t index) { task.ofKeysAndValues(task.forward.keys.owned(index)); });
}

}  // namespace det::kernels
