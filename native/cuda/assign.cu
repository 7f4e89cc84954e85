// The Hungarian matching, with a block for each image and, at the usual sizes, a thread for each column.
//
// Shared memory holds the warps' candidates, then the solver's arrays if they fit, then the costs if they fit
// too. What does not fit lies in the workspace.
#include "cuda/half.h"
#include "cuda/instructions.h"
#include "cuda/launch.h"
#include "kernels/assignment.h"
#include "kernels/kernels.h"
#include "kernels/unroll.h"

namespace det::gpu {
namespace {

using namespace assignment;

constexpr unsigned kAllLanes = 0xffffffff;
constexpr int kMaxThreads = 512;
/// The most shared memory that every supported card gives a block.
constexpr int64_t kSharedBytes = 99 << 10;
/// A thread copies one query's costs for this many objects at once. Transposed, they fill a memory sector.
constexpr int kObjectsAtOnce = 8;

/// A Candidate whose distance is an integer of the same order, since warps can only reduce integers.
struct alignas(8) Ranked {
  int32_t order, column;
};

/// Each step of a search uses the other of two lists, so one barrier keeps writers and readers apart.
constexpr int kListFloats = 2 * kWarp * sizeof(Ranked) / sizeof(float);

class BlockTeam {
 public:
  __device__ explicit BlockTeam(int threads) : threads_(threads) {}

  __device__ int rank() const { return threadIdx.x; }
  __device__ int size() const { return threads_; }
  __device__ void meet() const { __syncthreads(); }

  __device__ Candidate nearest(Candidate own) {
    const int lane = threadIdx.x % kWarp;
    Ranked* list = sharedMemory<Ranked>() + list_;
    list_ ^= kWarp;
    // Adding zero turns −0 into 0, with which it must tie.
    const Ranked ofWarp = firstOfWarp({flipNegative(bitCast<int32_t>(own.distance + 0.f)), own.column});
    if (lane == 0) list[threadIdx.x / kWarp] = ofWarp;
    __syncthreads();
    const Ranked first = firstOfWarp(list[minimum(lane, threads_ / kWarp - 1)]);
    return {bitCast<float>(flipNegative(first.order)), first.column};
  }

 private:
  /// Turns a float's bits into an integer of the same order, and back.
  __device__ static int32_t flipNegative(int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; }

  __device__ static Ranked firstOfWarp(Ranked own) {
    const int32_t order = __reduce_min_sync(kAllLanes, own.order);
    return {order, __reduce_min_sync(kAllLanes, own.order == order ? own.column : INT32_MAX)};
  }

  int threads_, list_ = 0;
};

/// Lists the objects that take part, and counts them. Every warp counts for itself, and the first one writes.
__device__ int listObjects(const Operands& in, int64_t image, int32_t* objects) {
  const int lane = threadIdx.x % kWarp;
  int count = 0;
  for (int first = 0; first < in.capacity; first += kWarp) {
    const bool takesPart = first + lane < in.capacity && in.takesPart(image, first + lane);
    const unsigned votes = __ballot_sync(kAllLanes, takesPart);
    if (takesPart && threadIdx.x < kWarp) objects[count + __popc(votes & ((1u << lane) - 1))] = first + lane;
    count += __popc(votes);
  }
  __syncthreads();
  return count;
}

/// Copies one query's costs for the objects from `first` on. Neighbouring threads take neighbouring queries.
__device__ void copyCosts(const Operands& in, int64_t image, const Solver& solver, int first, int query) {
  float costs[kObjectsAtOnce];
  DET_UNROLL
  for (int at = 0; at < kObjectsAtOnce; ++at) {
    const int object = solver.objects[minimum(first + at, solver.objectCount - 1)];
    costs[at] = clampCost(in.costsOf(image, object)[query]);
  }
  if (solver.objectsAreRows()) {
    DET_UNROLL
    for (int at = 0; at < kObjectsAtOnce; ++at) {
      if (first + at < solver.objectCount) solver.costs[(first + at) * solver.stride + query] = costs[at];
    }
    return;
  }
  Packet<kObjectsAtOnce> sector;
  DET_UNROLL
  for (int at = 0; at < kObjectsAtOnce; ++at) sector.words[at] = bitCast<uint32_t>(costs[at]);
  *reinterpret_cast<Packet<kObjectsAtOnce>*>(solver.costs + query * solver.stride + first) = sector;
}

struct Plan {
  int threads, stride;
  /// The rows of costs that shared memory has room for.
  int sharedRows;
  /// Each image has `room` floats of the workspace: the arrays, then the costs.
  float* workspace;
  int64_t room;
};

template <bool kSharesArrays>
__global__ void __launch_bounds__(kMaxThreads, 1) assignImage(const Operands in, const Plan plan) {
  awaitEarlierKernels();
  const int64_t image = blockIdx.x;
  float *shared = sharedMemory<float>() + kListFloats, *global = plan.workspace + image * plan.room;
  const Arrays arrays = Arrays::in(kSharesArrays ? shared : global, plan.stride);
  const int count = listObjects(in, image, arrays.objects);
  const bool sharesCosts = kSharesArrays && minimum(count, in.queries) <= plan.sharedRows;
  float* costs = (sharesCosts ? shared : global) + Arrays::kCount * plan.stride;
  const Solver solver{arrays, count, in.queries, costs, plan.stride};
  for (int first = 0; first < count; first += kObjectsAtOnce) {
    for (int query = threadIdx.x; query < in.queries; query += plan.threads) {
      copyCosts(in, image, solver, first, query);
    }
  }
  BlockTeam team(plan.threads);
  solver.solve(team, in.matches + image * in.queries);
}

}  // namespace
}  // namespace det::gpu

/// kernels/assignment.h documents the operands.
void det::kernels::assign(const Call& call) {
  using namespace gpu;
  const Operands in = readOperands(call);
  if (in.queries == 0) return;
  const int threads = int(minimum<int64_t>(roundUp(in.longerSide(), kWarp), kMaxThreads));
  const int stride = int(roundUp(in.longerSide(), kObjectsAtOnce));
  const int sharedRows = int(kSharedBytes / sizeof(float) - kListFloats) / stride - Arrays::kCount;
  const int64_t room = int64_t(Arrays::kCount + in.shorterSide()) * stride;
  const Plan plan{threads, stride, sharedRows, workspace<float>(call, in.batch * room), room};
  if (sharedRows < 0) {
    return launchGrid(call, {in.batch, threads, kListFloats * sizeof(float)}, assignImage<false>, in, plan);
  }
  const Grid grid{in.batch, threads, minimum<size_t>((kListFloats + room) * sizeof(float), kSharedBytes)};
  launchGrid(call, grid, assignImage<true>, in, plan);
}
