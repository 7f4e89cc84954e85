// Runs a chain of elementwise steps. A thread starts the copies of all its inputs at once, and then
// interprets.
#include "cuda/elementwise/program.h"
#include "cuda/grid.h"
#include "cuda/typed.h"
#include "kernels/kernels.h"

namespace det::elementwise {
namespace {

using namespace kernels;
using Cell = gpu::Packet<kQuad>;
using Values = float[kValues];

constexpr int kMostThreads = 128;
/// Few enough registers for this many blocks on a multiprocessor.
constexpr int kBlocksEach = 8;

/// A slot has a cell for each quad of each thread. Values of 16 bits, and repeated ones, all lie in the
/// first. No thread touches another's cells, so there is no barrier.
struct Thread {
  const Program& program;
  const int threads;
  Cell* const cells = gpu::sharedMemory<Cell>() + threadIdx.x;
  const int first = (blockIdx.x * threads * kQuads + threadIdx.x) * kQuad;

  __device__ __forceinline__ Cell& cell(int slot, int quad) const {
    return cells[(slot * kQuads + quad) * threads];
  }
  __device__ __forceinline__ int startOf(int quad) const { return first + quad * threads * kQuad; }

  /// Turns positions in the result into offsets in an input.
  template <int kCount>
  __device__ __forceinline__ static void locate(const Input& input, int (&positions)[kCount],
                                                uint32_t (&offsets)[kCount]) {
    DET_UNROLL
    for (uint32_t& offset : offsets) offset = 0;
    _Pragma("unroll 1") for (int axis = 0; axis < input.innerAxes; ++axis) {
      const Input::Axis own = input.axes[axis];
      DET_UNROLL
      for (int at = 0; at < kCount; ++at) {
        const auto [rest, index] = own.extent.divide(positions[at]);
        offsets[at] += index * own.stride;
        positions[at] = rest;
      }
    }
    DET_UNROLL
    for (int at = 0; at < kCount; ++at) offsets[at] += positions[at] * input.outerStride;
  }

  __device__ __forceinline__ void fetchQuads(const Input& input) const {
    int positions[kQuads];
    uint32_t offsets[kQuads];
    DET_UNROLL
    for (int quad = 0; quad < kQuads; ++quad)
      positions[quad] = startOf(quad) < program.size ? startOf(quad) : 0;
    locate(input, positions, offsets);
    DET_UNROLL
    for (int quad = 0; quad < kQuads; ++quad) {
      const std::byte* from = input.data + size_t(offsets[quad]) * (input.isHalf ? 2 : 4);
      if (input.access == Access::repeated) {
        gpu::copyCachedAsync<4>(cell(input.slot, 0).words + quad, from);
      } else if (input.isHalf) {
        gpu::copyCachedAsync<8>(cell(input.slot, 0).words + 2 * quad, from);
      } else {
        gpu::copyCachedAsync<16>(&cell(input.slot, quad), from);
      }
    }
  }

  __device__ __forceinline__ void fetchScattered(const Input& input) const {
    int positions[kValues];
    uint32_t offsets[kValues];
    DET_UNROLL
    for (int at = 0; at < kValues; ++at)
      positions[at] = minimum(startOf(at / kQuad) + at % kQuad, program.size - 1);
    locate(input, positions, offsets);
    if (!input.isHalf) {
      DET_UNROLL
      for (int at = 0; at < kValues; ++at) {
        gpu::copyCachedAsync<4>(cell(input.slot, at / kQuad).words + at % kQuad,
                                input.data + size_t(offsets[at]) * 4);
      }
      return;
    }
    // No asynchronous copy is as small as 16 bits.
    const auto* from = reinterpret_cast<const uint16_t*>(input.data);
    Cell pairs;
    DET_UNROLL
    for (int at = 0; at < kValues; at += 2)
      pairs.words[at / 2] = from[offsets[at]] | uint32_t(from[offsets[at + 1]]) << 16;
    cell(input.slot, 0) = pairs;
  }

  /// Leaves `values` alone if the argument is the latest result.
  __device__ __forceinline__ void read(Argument argument, Values& values) const {
    const auto each = [&](const auto& valueAt) {
      DET_UNROLL
      for (int at = 0; at < kValues; ++at) values[at] = valueAt(at);
    };
    if (argument.origin == Origin::latest) return;
    if (argument.origin == Origin::constant)
      return each([&](int) { return program.constants[argument.index]; });
    const Cell early = cell(argument.index, 0);
    const StoredInput packed{reinterpret_cast<const std::byte*>(&early)};
    if (argument.origin == Origin::f32) {
      const Cell late = cell(argument.index, 1);
      each([&](int at) { return bitCast<float>((at < kQuad ? early : late).words[at % kQuad]); });
    } else if (argument.origin == Origin::bf16) {
      StoredInput{packed.data, DType::bf16}.read(0, values);
    } else if (argument.origin == Origin::f16) {
      StoredInput{packed.data, DType::f16}.read(0, values);
    } else {
      each([&](int at) { return bitCast<float>(early.words[at / kQuad]); });
    }
  }

  __device__ __forceinline__ void execute(const Instruction& instruction, Values& x) const {
    Values y;
    const auto assign = [](Values& to, const Values& from) {
      DET_UNROLL
      for (int at = 0; at < kValues; ++at) to[at] = from[at];
    };
    if (instruction.operation == Operation::where) {
      Values z;
      assign(y, x), assign(z, x);
      read(instruction.b.origin == Origin::likeFirst ? instruction.a : instruction.b, y);
      read(instruction.c, z);
      read(instruction.a, x);
      return compute(Operation::where, x, y, z);
    }
    if (instruction.b.origin == Origin::latest) assign(y, x);
    read(instruction.a, x);
    instruction.b.origin == Origin::likeFirst ? assign(y, x) : read(instruction.b, y);
    compute(instruction.operation, x, y, y);
  }

  __device__ __forceinline__ static void compute(Operation operation, Values& x, const Values& y,
                                                 const Values& z) {
    switch (operation) {
#define DET_FLOAT_CASE(name, result)                                \
  case Operation::name:                                             \
    DET_UNROLL for (int at = 0; at < kValues; ++at) {               \
      [[maybe_unused]] const float a = x[at], b = y[at], c = z[at]; \
      x[at] = result;                                               \
    }                                                               \
    break;
#define DET_INTEGER_CASE(name, result)                                  \
  case Operation::name:                                                 \
    DET_UNROLL for (int at = 0; at < kValues; ++at) {                   \
      const Words a = bitCast<Words>(x[at]), b = bitCast<Words>(y[at]); \
      x[at] = bitCast<float>(result);                                   \
    }                                                                   \
    break;
      DET_FLOAT_OPERATIONS(DET_FLOAT_CASE)
      DET_INTEGER_OPERATIONS(DET_INTEGER_CASE)
      default:
        break;
    }
  }

  __device__ __forceinline__ static void write(StoredOutput to, int at, const Values& values, int quad) {
    const float own[kQuad] = {values[quad * kQuad], values[quad * kQuad + 1], values[quad * kQuad + 2],
                              values[quad * kQuad + 3]};
    to.write(at, own);
  }

  __device__ __forceinline__ void store(StoredOutput output, const Values& values) const {
    withType(output, [&](StoredOutput typed) {
      DET_UNROLL
      for (int quad = 0; quad < kQuads; ++quad) {
        if (startOf(quad) + kQuad <= program.size) write(typed, startOf(quad), values, quad);
      }
    });
    if (!isCut()) return;
    DET_UNROLL
    for (int at = 0; at < kValues; ++at) {
      const float value[1] = {values[at]};
      const int position = startOf(at / kQuad) + at % kQuad;
      if (position >= program.size / kQuad * kQuad && position < program.size) output.write(position, value);
    }
  }

  /// Whether the thread may have a quad that the end of the result cuts short.
  __device__ __forceinline__ bool isCut() const {
    return program.size % kQuad != 0 && startOf(kQuads - 1) + kQuad > program.size;
  }
};

__global__ void __launch_bounds__(kMostThreads, kBlocksEach)
    interpret(const __grid_constant__ Program program, int threads) {
  const Thread thread{program, threads};
  gpu::awaitEarlierKernels();
  if (thread.first >= program.size) return;
  _Pragma("unroll 1") for (int index = 0; index < program.inputCount; ++index) {
    const Input& input = program.inputs[index];
    const bool isScattered =
        input.access == Access::scattered || (input.access == Access::whole && thread.isCut());
    isScattered ? thread.fetchScattered(input) : thread.fetchQuads(input);
  }
  gpu::commitCopies();
  gpu::awaitCopies<0>();
  Values latest = {};
  _Pragma("unroll 1") for (int index = 0; index < program.instructionCount; ++index) {
    const Instruction instruction = program.instructions[index];
    thread.execute(instruction, latest);
    if (instruction.slot != kNone) {
      DET_UNROLL
      for (int quad = 0; quad < kQuads; ++quad) {
        Thread::write({reinterpret_cast<std::byte*>(&thread.cell(instruction.slot, quad))}, 0, latest, quad);
      }
    }
    if (instruction.output != kNone) thread.store(program.outputs[instruction.output], latest);
  }
}

}  // namespace
}  // namespace det::elementwise

/// kernels/chain.h documents the operands.
void det::kernels::elementwise(const Call& call) {
  using namespace det::elementwise;
  const Chain chain = readChain(call);
  if (chain.size == 0) return;
  const Program program = translate(chain);
  const size_t threadBytes = program.slots * kQuads * sizeof(Cell);
  int threads = kMostThreads;
  while (threads > gpu::kWarp && threads * threadBytes > gpu::kDefaultSharedBytes) threads /= 2;
  gpu::launchGrid(call, {divideUp(chain.size, threads * kValues), threads, threads * threadBytes}, interpret,
                  program, threads);
}
