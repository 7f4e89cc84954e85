#include "runtime/call.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace det {
namespace {

std::string describe(DType dtype, std::span<const int64_t> shape) {
  std::string text = kDTypeNames[int(dtype)] + std::string("[");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis > 0) text += ", ";
    text += shape[axis] == kAny ? "*" : std::to_string(shape[axis]);
  }
  return text + "]";
}

}  // namespace

void fail(std::string_view message) { throw std::invalid_argument(std::string(message)); }

int64_t checkedInteger(double value, int64_t low, int64_t high, std::string_view what) {
  if (!(value >= double(low) && value <= double(high) && value == std::floor(value))) {
    fail(std::string(what) + " must be a whole number from " + std::to_string(low) + " to " +
         std::to_string(high) + ", but is " + std::to_string(value));
  }
  return int64_t(value);
}

int64_t Operand::size() const {
  int64_t size = 1;
  for (int64_t extent : shape) size *= extent;
  return size;
}

int64_t Operand::bytes() const { return size() * bytesOf(dtype); }

void Attributes::set(std::string name, std::vector<double> values) {
  entries_.emplace_back(std::move(name), std::move(values));
}

std::span<const double> Attributes::list(std::string_view name, int64_t length) const {
  for (const auto& [key, values] : entries_) {
    if (key != name) continue;
    if (length != kAny && int64_t(values.size()) != length) {
      fail("attribute " + key + " must hold " + std::to_string(length) + " numbers");
    }
    return values;
  }
  fail("attribute " + std::string(name) + " is missing");
}

float Attributes::number(std::string_view name) const { return float(list(name, 1)[0]); }

int64_t Attributes::integer(std::string_view name, int64_t low, int64_t high) const {
  return checkedInteger(list(name, 1)[0], low, high, name);
}

int64_t Attributes::integer(std::string_view name, int64_t low, int64_t high, int64_t fallback) const {
  const bool isGiven = std::ranges::any_of(entries_, [&](const auto& entry) { return entry.first == name; });
  return isGiven ? integer(name, low, high) : fallback;
}

const Operand& Call::checked(bool isOutput, size_t index, DType dtype,
                             std::initializer_list<int64_t> shape) const {
  const auto& operands = isOutput ? outputs : inputs;
  const auto name = [&] { return (isOutput ? "output " : "input ") + std::to_string(index); };
  if (index >= operands.size() || !operands[index].present) fail(name() + " is missing");
  const Operand& operand = operands[index];
  const auto fits = [](int64_t expected, int64_t actual) { return expected == kAny || expected == actual; };
  const bool shapeFits = shape.size() == 0 ? operand.shape.size() <= Array<float>::kMaxRank
                                           : std::ranges::equal(shape, operand.shape, fits);
  if (operand.dtype != dtype || !shapeFits) {
    fail(name() + " must be " + describe(dtype, shape) + ", but is " +
         describe(operand.dtype, operand.shape));
  }
  return operand;
}

}  // namespace det
