// The gradient of attention on tensor cores. One launch owns the queries and a second the keys, and each
// computes the weights again. So every result has one owner, and no sum needs atomics.
#include "cuda/attention/scores.h"
#include "cuda/launch.h"
#include "kernels/kernels.h"

namespace det::gpu::flash {
namespace {

using det::attention::Gradient;
using det::attention::QuerySummary;

/// The summaries of the two neighbouring queries that a lane meets in each step of a tile.
struct alignas(16) SummaryPair {
  QuerySummary queries[2];
};

/// The summaries are [N, heads, queries], padded to whole strips. Their `logTotal` is in units of q · k.
DET_INLINE int64_t summariesOfHead(const Gradient& in) { return roundUp(in.queries.length, kStrip); }

template <class T>
__device__ __forceinline__ int64_t firstSummary(const Gradient& in, const Sweep<T>& sweep) {
  return (sweep.image() * in.heads + sweep.head()) * summariesOfHead(in);
}

/// The dot products of two strips' rows, in float32.
template <class T>
__device__ __forceinline__ void dotRows(float (&dots)[kLaneRows], const float* first, const float* second) {
  dots[0] = dots[1] = 0;
  DET_UNROLL
  for (int step = 0; step < T::kDepth / kStep; ++step) {
    const Quad a = loadStep<T>(first, step), b = loadStep<T>(second, step);
    DET_UNROLL
    for (int at = 0; at < 4; ++at) dots[at % kLaneRows] += a.values[at] * b.values[at];
  }
  DET_UNROLL
  for (int row = 0; row < kLaneRows; ++row) dots[row] = sumOfMembers(dots[row]);
}

/// A block owns q, dy and y, and the keys and values pass. It writes dq and the summaries.
template <class T>
__global__ void __launch_bounds__(kMaxThreads, T::kBlocks)
    ofQueries(const Gradient in, const Plan plan, QuerySummary* summaries) {
  awaitEarlierKernels();
  const Sweep<T> sweep(plan, in.k, in.v);
  const float *q = sweep.own(0, in.q), *dy = sweep.own(1, in.dy), *y = sweep.own(2, in.y);
  sweep.await();
  float meanSlopes[kLaneRows];
  dotRows<T>(meanSlopes, y, dy);
  const Scorer<T, Owner::queries> scorer(sweep, q);
  const StripFactors<T> dyFactors(dy);
  OnlineSoftmax<T> softmax(in.scale);
  typename T::Sums dq = {};
  sweep.pass([&](const Tile& tile) {
    typename T::Pairs weights = {}, slopes = {};
    scorer.score(weights, tile);
    addDotProducts<T>(slopes, dyFactors, tile.arrays[1]);
    softmax.takeIn(weights, dq);
    forEachValue(slopes, [&](float& slope, int row, int step, int i) {
      slope = weights[step][2 * row + i] * (slope - meanSlopes[row]);
    });
    addWeighted<T>(dq, slopes, tile.arrays[0]);
  });
  float shares[kLaneRows];
  softmax.join(sweep, in.scale, shares);
  if (sweep.ownsTokens() && sweep.split() == 0 && member() == 0) {
    QuerySummary* ofStrip = summaries + firstSummary(in, sweep) + sweep.firstOwned();
    DET_UNROLL
    for (int row = 0; row < kLaneRows; ++row)
      ofStrip[stripRow(row)] = {softmax.logTotal(row), meanSlopes[row]};
  }
  sweep.write(dq, shares, in.gradients, in.tokens);
}

/// A block owns k and v, and the queries and dy pass. It writes dk and dv. In float32, its two sums leave no
/// registers for a second block.
template <class T>
__global__ void __launch_bounds__(kMaxThreads, T::kReduced ? T::kBlocks : 1)
    ofKeysAndValues(const Gradient in, const Plan plan, const QuerySummary* summaries) {
  awaitEarlierKernels();
  static_assert(T::kTile == kStrip, "a tile must not reach past the summaries' padding");
  const Sweep<T> sweep(plan, in.q, in.dy);
  const float *k = sweep.own(0, in.k), *v = sweep.own(1, in.v);
  sweep.await();
  const Scorer<T, Owner::keys> scorer(sweep, k);
  // The two sums leave no registers to hold a second strip in.
  const StripFactors<T, false> vFactors(v);
  const Exponential exponential(in.scale);
  const auto* pairs = reinterpret_cast<const SummaryPair*>(summaries + firstSummary(in, sweep));
  typename T::Sums dk = {}, dv = {};
  sweep.pass([&](const Tile& tile) {
    const SummaryPair* ofLane = pairs + (unsigned(tile.first) / 2 + member());
    const SummaryPair met[] = {ofLane[0], ofLane[kStep / 2]};
    typename T::Pairs weights = {}, slopes = {};
    scorer.score(weights, tile);
    addDotProducts<T>(slopes, vFactors, tile.arrays[1]);
    forEachValue(weights, [&](float& weight, int row, int step, int i) {
      const QuerySummary& query = met[step].queries[i];
      float& slope = slopes[step][2 * row + i];
      weight = exponential(weight - query.logTotal);
      slope = weight * (slope - query.meanSlope);
    });
    addWeighted<T>(dv, weights, tile.arrays[1]);
    addWeighted<T>(dk, slopes, tile.arrays[0]);
  });
  sweep.write(dk, {in.scale, in.scale}, in.gradients + in.queries.length * plan.tokenStep, in.tokens);
  sweep.write(dv, {1, 1}, in.gradients + (in.queries.length + in.keys.length) * plan.tokenStep, in.tokens);
}

}  // namespace
}  // namespace det::gpu::flash

/// kernels/attention.h documents the operands.
void det::kernels::attentionGradient(const Call& call) {
  using namespace gpu::flash;
  const Gradient in = det::attention::readGradient(call);
  withTiling<kShortTile>(in, [&]<class T>(T) {
    const Plan byQueries = planSweep(call, in, in.queries, in.keys);
    const Plan byKeys = planSweep(call, in, in.keys, in.queries);
    QuerySummary* summaries = workspace<QuerySummary>(call, in.batch * in.heads * summariesOfHead(in));
    launchGrid(call, gridOf<T, 3>(byQueries, in.batch), ofQueries<T>, in, byQueries, summaries);
    launchGrid(call, gridOf<T, 2>(byKeys, in.batch), ofKeysAndValues<T>, in, byKeys, summaries);
  });
}
