// A chain of elementwise steps in the form that the GPU interprets.
//
// Registers cannot be indexed at run time, and an array of them would go to local memory. So a thread holds
// only the latest result in registers. Its inputs, and the results that later steps need, wait in slots of
// shared memory.
#pragma once

#include "cuda/divisor.h"
#include "kernels/chain.h"

namespace det::elementwise {

using kernels::Operation;

/// A thread computes this many quads of adjacent values, which lie a block's width apart.
constexpr int kQuads = 2, kQuad = 4, kValues = kQuads * kQuad;

/// How an input's quads lie in memory.
enum class Access : uint8_t {
  /// Adjacent and aligned.
  whole,
  /// One 32-bit value stands for the quad.
  repeated,
  scattered
};

struct Input {
  const std::byte* data;
  bool isHalf;
  Access access;
  uint8_t slot, innerAxes;
  /// The innermost axis comes first, and the outermost needs no extent.
  struct Axis {
    gpu::Divisor extent{1};
    uint32_t stride;
  } axes[kMaxViewRank - 1];
  uint32_t outerStride;
};

/// Where an instruction finds an argument. The last four are slots.
enum class Origin : uint8_t { latest, likeFirst, constant, f32, bf16, f16, repeated };

struct Argument {
  Origin origin;
  /// Of the slot, or of the constant.
  uint8_t index;
};

constexpr uint8_t kNone = 0xff;

struct alignas(16) Instruction {
  Operation operation;
  /// The slot and the output that take the result. Each may be kNone.
  uint8_t slot, output;
  Argument a, b, c;
};

struct Program {
  int size, inputCount, instructionCount, slots;
  Instruction instructions[kMaxSteps + kMaxResults];
  Input inputs[kMaxViews];
  StoredOutput outputs[kMaxResults];
  float constants[kMaxSteps];
};

Program translate(const kernels::Chain& chain);

}  // namespace det::elementwise
