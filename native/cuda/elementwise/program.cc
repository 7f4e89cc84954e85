#include "cuda/elementwise/program.h"

#include <algorithm>
#include <array>
#include <vector>

namespace det::elementwise {
namespace {

Input describeInput(const kernels::View& view, int slot) {
  const int last = view.rank - 1, bytes = view.values.valueBytes();
  Input input{view.values.data, bytes == 2, Access::scattered,        uint8_t(slot),
              uint8_t(last),    {},         uint32_t(view.strides[0])};
  int64_t reach = 0;
  bool isAligned = uintptr_t(view.values.data) % (kQuad * bytes) == 0;
  for (int axis = 0; axis <= last; ++axis) {
    reach += (view.shape[axis] - 1) * view.strides[axis];
    if (axis > 0)
      input.axes[last - axis] = {gpu::Divisor(int(view.shape[axis])), uint32_t(view.strides[axis])};
    if (axis < last) isAligned &= view.strides[axis] % kQuad == 0;
  }
  require(reach <= UINT32_MAX, "an input is too large for the GPU. Use a smaller batch or image");
  if (last > 0 && view.shape[last] % kQuad != 0) return input;
  if (view.strides[last] == 1 && isAligned) input.access = Access::whole;
  if (view.strides[last] == 0 && !input.isHalf) input.access = Access::repeated;
  return input;
}

Origin originOf(const Input& input, DType dtype) {
  if (input.access == Access::repeated) return Origin::repeated;
  return dtype == DType::bf16 ? Origin::bf16 : dtype == DType::f16 ? Origin::f16 : Origin::f32;
}

/// A step's result. Unlike a register of the chain, it is written once.
struct Value {
  /// Where it is found, unless it is the latest result.
  Argument place{Origin::latest, kNone};
  /// The position of the last computation that reads it there.
  int lastRead = -1;
};

struct Computation {
  Operation operation;
  int result;
  std::array<int, 3> arguments;
  uint8_t output = kNone;
};

/// Puts the inputs and the constants into the program, and gives the other steps in terms of `values`.
std::vector<Computation> listComputations(const kernels::Chain& chain, Program& program,
                                          std::vector<Value>& values) {
  std::vector<Computation> computations;
  int valueIn[kMaxSteps] = {};
  uint8_t constants = 0;
  for (int view = 0; view < chain.viewCount; ++view)
    program.inputs[view] = describeInput(chain.views[view], view);
  values.resize(chain.viewCount);
  for (const kernels::Step& step : std::span(chain.steps, chain.stepCount)) {
    if (step.operation == Operation::read) {
      values[step.a].place = {originOf(program.inputs[step.a], chain.views[step.a].values.dtype), step.a};
      valueIn[step.target] = step.a;
      continue;
    }
    const int result = int(values.size());
    values.emplace_back();
    if (step.operation <= Operation::integer) {
      program.constants[constants] = step.value;
      values[result].place = {Origin::constant, constants++};
    } else {
      computations.push_back({step.operation, result, {valueIn[step.a], valueIn[step.b], valueIn[step.c]}});
    }
    valueIn[step.target] = result;
  }
  for (uint8_t output = 0; output < chain.resultCount; ++output) {
    const int value = valueIn[chain.results[output]];
    const auto producer = std::ranges::find(computations, value, &Computation::result);
    if (producer != computations.end() && producer->output == kNone) {
      producer->output = output;
    } else {
      computations.push_back({Operation::copy, int(values.size()), {value, value, value}, output});
      values.emplace_back();
    }
  }
  return computations;
}

}  // namespace

Program translate(const kernels::Chain& chain) {
  require(chain.size <= INT32_MAX - (1 << 16),
          "the tensor is too large for the GPU. Use a smaller batch or image");
  Program program{int(chain.size), chain.viewCount, 0, chain.viewCount, {}, {}, {}, {}};
  std::ranges::copy(chain.outputs, program.outputs);
  std::vector<Value> values;
  const std::vector<Computation> computations = listComputations(chain, program, values);
  const auto isLatest = [&](int value, int at) { return at > 0 && computations[at - 1].result == value; };
  for (int at = 0; at < std::ssize(computations); ++at) {
    for (const int value : computations[at].arguments) {
      if (!isLatest(value, at)) values[value].lastRead = at;
    }
  }
  std::vector<uint8_t> freeSlots;
  for (int at = 0; at < std::ssize(computations); ++at) {
    const auto& [operation, result, arguments, output] = computations[at];
    const auto find = [&](int value) {
      return isLatest(value, at) ? Argument{Origin::latest, 0} : values[value].place;
    };
    const auto [a, b, c] = arguments;
    Instruction& instruction = program.instructions[program.instructionCount++];
    instruction = {operation, kNone, output, find(a), b == a ? Argument{Origin::likeFirst, 0} : find(b),
                   find(c)};
    for (const int argument : arguments) {
      Value& value = values[argument];
      if (value.lastRead != at || value.place.origin == Origin::constant) continue;
      freeSlots.push_back(value.place.index);
      value.lastRead = -1;
    }
    if (values[result].lastRead < 0) continue;
    if (freeSlots.empty()) freeSlots.push_back(uint8_t(program.slots++));
    instruction.slot = freeSlots.back();
    freeSlots.pop_back();
    values[result].place = {Origin::f32, instruction.slot};
  }
  return program;
}

}  // namespace det::elementwise
