// What a kernel receives: operands, attributes and the device that it runs on.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace det {

/// Only a GPU's kernels take the 16-bit floats.
enum class DType : uint8_t { f32, i32, u8, bf16, f16 };
constexpr const char* kDTypeNames[] = {"f32", "i32", "u8", "bf16", "f16"};

constexpr bool isHalf(DType dtype) { return dtype == DType::bf16 || dtype == DType::f16; }
constexpr int bytesOf(DType dtype) { return dtype == DType::u8 ? 1 : isHalf(dtype) ? 2 : 4; }

template <class T>
constexpr DType dtypeOf = sizeof(T) == 1                ? DType::u8
                          : std::is_floating_point_v<T> ? DType::f32
                                                        : DType::i32;

using Shape = std::vector<int64_t>;

/// Matches any extent in an expected shape.
constexpr int64_t kAny = -1;

/// A dense, row-major array. Its data is aligned to 4 bytes or more.
struct Operand {
  DType dtype = DType::f32;
  Shape shape;
  void* data = nullptr;
  /// False in the place of an optional input that was left out.
  bool present = true;

  int64_t size() const;
  int64_t bytes() const;
};

/// An operand whose type and rank have been checked. Device code may copy it.
template <class T>
struct Array {
  static constexpr int kMaxRank = 6;
  T* data = nullptr;
  int64_t shape[kMaxRank] = {};
  int64_t size = 0;
};

/// Named lists of numbers. A single number is a list of one.
class Attributes {
 public:
  void set(std::string name, std::vector<double> values);
  /// Throws unless the attribute exists and, when `length` is given, is that long.
  std::span<const double> list(std::string_view name, int64_t length = kAny) const;
  float number(std::string_view name) const;
  /// Throws unless the attribute is a whole number from `low` to `high`.
  int64_t integer(std::string_view name, int64_t low, int64_t high) const;
  /// The same, for an attribute that may be left out.
  int64_t integer(std::string_view name, int64_t low, int64_t high, int64_t fallback) const;
  const auto& entries() const { return entries_; }

 private:
  std::vector<std::pair<std::string, std::vector<double>>> entries_;
};

/// `value` as an integer. Throws, naming `what`, unless it is whole and from `low` to `high`.
int64_t checkedInteger(double value, int64_t low, int64_t high, std::string_view what);

[[noreturn]] void fail(std::string_view message);

inline void require(bool condition, std::string_view message) {
  if (!condition) fail(message);
}

/// Each back end defines its own: the thread pool on the CPU, a stream on CUDA.
class Device;

/// One kernel invocation. Kernels reach their operands through `input` and `output`, which throw on a wrong
/// type or shape, so that no program can make a kernel step outside its arrays.
struct Call {
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  Attributes attributes;
  Device* device = nullptr;

  bool has(size_t index) const { return index < inputs.size() && inputs[index].present; }

  /// An empty `shape` accepts any shape.
  template <class T>
  Array<const T> input(size_t index, std::initializer_list<int64_t> shape = {}) const {
    return view<const T>(checked(false, index, dtypeOf<T>, shape));
  }

  /// Like `input`, but `data` is null when the input was left out.
  template <class T>
  Array<const T> optional(size_t index, std::initializer_list<int64_t> shape = {}) const {
    return has(index) ? input<T>(index, shape) : Array<const T>{};
  }

  template <class T>
  Array<T> output(size_t index, std::initializer_list<int64_t> shape = {}) const {
    return view<T>(checked(true, index, dtypeOf<T>, shape));
  }

  /// For kernels that move f32 and i32 values alike: the operand's bits, seen as floats.
  Array<const float> inputBits(size_t index, std::initializer_list<int64_t> shape = {}) const {
    return view<const float>(checked(false, index, wordType(inputs, index), shape));
  }

  Array<float> outputBits(size_t index, std::initializer_list<int64_t> shape = {}) const {
    return view<float>(checked(true, index, wordType(outputs, index), shape));
  }

  /// The operand, if it has this type and shape.
  const Operand& checked(bool isOutput, size_t index, DType dtype,
                         std::initializer_list<int64_t> shape) const;

 private:
  static DType wordType(const std::vector<Operand>& operands, size_t index) {
    return index < operands.size() && operands[index].dtype == DType::i32 ? DType::i32 : DType::f32;
  }

  template <class T>
  static Array<T> view(const Operand& operand) {
    Array<T> array{static_cast<T*>(operand.data), {}, operand.size()};
    for (size_t axis = 0; axis < operand.shape.size(); ++axis) array.shape[axis] = operand.shape[axis];
    return array;
  }
};

}  // namespace det
