// The elementwise kernel's operands and steps, read and checked in the same way for every device, and the
// functions that its operations use.
#pragma once

#include "kernels/activations.h"
#include "kernels/math.h"
#include "kernels/operations.h"
#include "kernels/stored.h"

namespace det::kernels {

#define DET_NAME(name, result) name,
enum class Operation : uint8_t { DET_OPERATIONS(DET_NAME) end };
#undef DET_NAME

struct Step {
  Operation operation;
  uint8_t target, a, b, c;
  float value;
};

DET_INLINE Ints saturateToIntegers(Floats x) {
  return convert<Ints>(x == x ? clamp(x, splat(-2147483648.f), splat(2147483520.f)) : Floats{});
}

template <class Mask>
DET_INLINE Floats oneWhere(Mask holds) {
  return holds ? splat(1.f) : Floats{};
}

/// Division that rounds toward −∞. A divisor under 1 counts as 1.
DET_INLINE Words divideDown(Words dividend, Words divisor) {
  const Ints a = bitCast<Ints>(dividend), b = maximum(bitCast<Ints>(divisor), splat(1));
  return bitCast<Words>(a < 0 ? ~(~a / b) : a / b);
}

/// Reads an input as if it were sliced, transposed or broadcast, in row-major order of `shape`.
struct View {
  StoredInput values;
  int rank;
  int64_t shape[kMaxViewRank];
  int64_t strides[kMaxViewRank];
  /// On the CPU, if it is one row again and again, as a bias is: a copy of it that goes on for a tile past
  /// its end.
  const float* cycle;
};

/// Takes one view off the front of `fields`, and checks that it stays inside `input`.
inline View parseView(std::span<const double>& fields, const StoredArray<const std::byte>& input,
                      int64_t size) {
  require(fields.size() >= 2, "a view is missing");
  View view{};
  view.rank = int(checkedInteger(fields[0], 1, kMaxViewRank, "a view's rank"));
  require(int(fields.size()) >= 2 + 2 * view.rank, "a view is cut short");
  view.values = input + checkedInteger(fields[1], 0, input.size, "a view's offset");
  double last = fields[1], values = 1;
  for (int axis = 0; axis < view.rank; ++axis) {
    view.shape[axis] = checkedInteger(fields[2 + axis], 1, size, "a view's extent");
    view.strides[axis] = checkedInteger(fields[2 + view.rank + axis], 0, input.size, "a view's stride");
    last += double(view.shape[axis] - 1) * double(view.strides[axis]);
    values *= double(view.shape[axis]);
  }
  require(values == double(size) && last < double(input.size), "a view does not fit its input or the output");
  fields = fields.subspan(2 + 2 * view.rank);
  return view;
}

inline uint8_t writtenRegister(double field, uint64_t written) {
  const int64_t index = checkedInteger(field, 0, kMaxSteps - 1, "a register");
  require(written >> index & 1, "a register is read before it is written");
  return uint8_t(index);
}

inline Step parseStep(std::span<const double> fields, int64_t inputs, uint64_t written) {
  Step step{};
  step.operation = Operation(checkedInteger(fields[0], 0, int(Operation::end) - 1, "an operation"));
  step.target = uint8_t(checkedInteger(fields[1], 0, kMaxSteps - 1, "a register"));
  if (step.operation == Operation::read) {
    step.a = uint8_t(checkedInteger(fields[2], 0, inputs - 1, "an input"));
  } else if (step.operation == Operation::number) {
    step.value = float(fields[2]);
  } else if (step.operation == Operation::integer) {
    step.value = bitCast<float>(int32_t(checkedInteger(fields[2], INT32_MIN, INT32_MAX, "an integer")));
  } else {
    const uint64_t readable = written & ~(uint64_t(1) << step.target);
    step.a = writtenRegister(fields[2], readable);
    step.b = writtenRegister(fields[3], readable);
    step.c = writtenRegister(fields[4], readable);
  }
  return step;
}

/// An operand of floats, or one of integers whose bits are seen as floats.
template <class Byte>
StoredArray<Byte> storedBits(const Call& call, size_t index) {
  const auto& operands = std::is_const_v<Byte> ? call.inputs : call.outputs;
  if (index >= operands.size() || operands[index].dtype != DType::i32)
    return StoredArray<Byte>::of(call, index, {});
  const Operand& operand = call.checked(!std::is_const_v<Byte>, index, DType::i32, {});
  return {{static_cast<Byte*>(operand.data)}, {}, operand.size()};
}

struct Chain {
  int64_t size;
  int viewCount, stepCount, resultCount;
  Step steps[kMaxSteps];
  View views[kMaxViews];
  StoredOutput outputs[kMaxResults];
  uint8_t results[kMaxResults];
};

/// Inputs and outputs are floats or i32, and the outputs have equal sizes. An output may share its memory
/// with an input whose values are as wide, if that is read densely and is not itself a result.
///   views:   for each input: rank, offset, shape, strides
///   steps:   for each step: operation, target register, three arguments (registers, an input or a number)
///   results: for each output, its register
inline Chain readChain(const Call& call) {
  constexpr int kStepFields = 5;
  const auto steps = call.attributes.list("steps");
  const auto results = call.attributes.list("results", int64_t(call.outputs.size()));
  require(call.inputs.size() <= kMaxViews && results.size() <= kMaxResults &&
              steps.size() <= kMaxSteps * kStepFields && steps.size() % kStepFields == 0,
          "the chain is too long");
  Chain chain{};
  chain.size = storedBits<std::byte>(call, 0).size;
  for (const Operand& output : call.outputs)
    require(output.size() == chain.size, "the outputs differ in size");
  if (chain.size == 0) return chain;

  auto views = call.attributes.list("views");
  for (size_t index = 0; index < call.inputs.size(); ++index) {
    chain.views[chain.viewCount++] = parseView(views, storedBits<const std::byte>(call, index), chain.size);
  }
  uint64_t written = 0;
  for (size_t at = 0; at < steps.size(); at += kStepFields) {
    const Step step = parseStep(steps.subspan(at, kStepFields), chain.viewCount, written);
    written |= uint64_t(1) << step.target;
    chain.steps[chain.stepCount++] = step;
  }
  for (size_t index = 0; index < results.size(); ++index) {
    chain.outputs[index] = storedBits<std::byte>(call, index);
    chain.results[chain.resultCount++] = writtenRegister(results[index], written);
  }
  return chain;
}

}  // namespace det::kernels
