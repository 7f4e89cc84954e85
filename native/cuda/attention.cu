// Attention on tensor cores, as FlashAttention (Dao et al., 2022): the matrix of weights is never in memory.
#include "cuda/attention/scores.h"
#include "kernels/kernels.h"

namespace det::gpu::flash {
namespace {

using det::attention::Forward;

/// A longer tile spreads the cost of rescaling the sums over more keys.
constexpr int kLongTile = 32;

/// A block owns queries, and the keys and values pass.
template <class T>
__global__ void __launch_bounds__(kMaxThreads, T::kBlocks) attend(const Forward in, const Plan plan) {
  awaitEarlierKernels();
  const Sweep<T> sweep(plan, in.k, in.v);
  const float* q = sweep.own(0, in.q);
  sweep.await();
  const Scorer<T, Owner::queries> scorer(sweep, q);
  OnlineSoftmax<T> softmax(in.scale);
  typename T::Sums y = {};
  sweep.pass([&](const Tile& tile) {
    typename T::Pairs weights = {};
    scorer.score(weights, tile);
    softmax.takeIn(weights, y);
    addWeighted<T>(y, weights, tile.arrays[1]);
  });
  float shares[kLaneRows];
  softmax.join(sweep, 1, shares);
  sweep.write(y, shares, in.y, in.queries.length);
}

}  // namespace
}  // namespace det::gpu::flash

/// kernels/attention.h documents the operands.
void det::kernels::attention(const Call& call) {
  using namespace gpu::flash;
  const Forward in = det::attention::readForward(call);
  withTiling<kLongTile>(in, [&]<class T>(T) {
    const Plan plan = planSweep(call, in, in.queries, in.keys);
    launchGrid(call, gridOf<T, 1>(plan, in.batch), attend<T>, in, plan);
  });
}
