// Arrays of floats that a GPU may keep in 16 bits. Kernels compute in float32 whatever the storage.
#pragma once

#include "kernels/lanes.h"
#include "kernels/unroll.h"
#include "runtime/call.h"
#if DET_LANES == 1
#include "cuda/half.h"
#endif

namespace det {

/// Where floats lie, and in which type. `Byte` is const for an input.
template <class Byte>
struct Stored {
  Byte* data = nullptr;
  DType dtype = DType::f32;

  DET_INLINE explicit operator bool() const { return data != nullptr; }
  DET_INLINE Stored operator+(int64_t values) const { return {data + values * valueBytes(), dtype}; }
  DET_INLINE int valueBytes() const { return kLanes == 1 && isHalf(dtype) ? 2 : 4; }
  /// The values in a GPU's widest access. If a thread takes more, each of its warp's accesses leaves gaps.
  int widest() const { return 16 / valueBytes(); }

  /// Reads kGroups lane groups from the value `at` on. A lone group may hold just `count` values. On a GPU
  /// they are one or two wide loads, so kGroups is 1, 2, 4 or 8, and divides the position within the operand.
  template <int kGroups>
  DET_INLINE void read(int64_t at, Floats (&groups)[kGroups], [[maybe_unused]] int64_t count = kLanes) const {
#if DET_LANES == 1
    if (!isHalf(dtype)) {
      constexpr int kWords = kGroups < 4 ? kGroups : 4;
      DET_UNROLL
      for (int first = 0; first < kGroups; first += kWords) {
        const auto packet = *as<gpu::Packet<kWords>>(4 * (at + first));
        DET_UNROLL
        for (int word = 0; word < kWords; ++word) groups[first + word] = bitCast<float>(packet.words[word]);
      }
    } else if constexpr (kGroups == 1) {
      float unused;
      gpu::unpackPair(dtype, *as<uint16_t>(2 * at), groups[0], unused);
    } else {
      const auto packet = *as<gpu::Packet<kGroups / 2>>(2 * at);
      DET_UNROLL
      for (int g = 0; g < kGroups; g += 2)
        gpu::unpackPair(dtype, packet.words[g / 2], groups[g], groups[g + 1]);
    }
#else
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) groups[g] = load(as<float>(4 * at) + g * kLanes, count);
#endif
  }

  /// The reverse of `read`.
  template <int kGroups>
  DET_INLINE void write(int64_t at, const Floats (&groups)[kGroups],
                        [[maybe_unused]] int64_t count = kLanes) const {
#if DET_LANES == 1
    if (!isHalf(dtype)) {
      constexpr int kWords = kGroups < 4 ? kGroups : 4;
      DET_UNROLL
      for (int first = 0; first < kGroups; first += kWords) {
        gpu::Packet<kWords> packet;
        DET_UNROLL
        for (int word = 0; word < kWords; ++word)
          packet.words[word] = bitCast<uint32_t>(groups[first + word]);
        *as<gpu::Packet<kWords>>(4 * (at + first)) = packet;
      }
    } else if constexpr (kGroups == 1) {
      *as<uint16_t>(2 * at) = uint16_t(gpu::packPair(dtype, groups[0], 0));
    } else {
      gpu::Packet<kGroups / 2> packet;
      DET_UNROLL
      for (int g = 0; g < kGroups; g += 2)
        packet.words[g / 2] = gpu::packPair(dtype, groups[g], groups[g + 1]);
      *as<gpu::Packet<kGroups / 2>>(2 * at) = packet;
    }
#else
    DET_UNROLL
    for (int g = 0; g < kGroups; ++g) store(as<float>(4 * at) + g * kLanes, groups[g], count);
#endif
  }

  /// The memory from a byte on, as another type.
  template <class T>
  DET_INLINE auto* as(int64_t byte = 0) const {
    return reinterpret_cast<std::conditional_t<std::is_const_v<Byte>, const T, T>*>(data + byte);
  }
};

using StoredInput = Stored<const std::byte>;
using StoredOutput = Stored<std::byte>;

/// Float32 values, for their wide accesses.
DET_INLINE StoredInput stored(const float* values) { return {reinterpret_cast<const std::byte*>(values)}; }
DET_INLINE StoredOutput stored(float* values) { return {reinterpret_cast<std::byte*>(values)}; }

/// Calls `visit(input)`, which is compiled once for each type. Its reads then have no branches between them,
/// so a GPU can start several before it waits for the first.
template <class Visit>
DET_INLINE void withKnownType(StoredInput input, const Visit& visit) {
  if (kLanes > 1 || input.dtype == DType::f32) return visit(StoredInput{input.data, DType::f32});
  if (input.dtype == DType::f16) return visit(StoredInput{input.data, DType::f16});
  visit(StoredInput{input.data, DType::bf16});
}

/// An operand of floats whose shape has been checked.
template <class Byte>
struct StoredArray : Stored<Byte> {
  int64_t shape[Array<float>::kMaxRank] = {};
  int64_t size = 0;

  static StoredArray of(const Call& call, size_t index, std::initializer_list<int64_t> shape) {
    constexpr bool kIsOutput = !std::is_const_v<Byte>;
    const auto& operands = kIsOutput ? call.outputs : call.inputs;
    const bool isNarrow = kLanes == 1 && index < operands.size() && isHalf(operands[index].dtype);
    const Operand& operand =
        call.checked(kIsOutput, index, isNarrow ? operands[index].dtype : DType::f32, shape);
    StoredArray array{{static_cast<Byte*>(operand.data), operand.dtype}, {}, operand.size()};
    for (size_t axis = 0; axis < operand.shape.size(); ++axis) array.shape[axis] = operand.shape[axis];
    return array;
  }
};

/// These three are like `Call`'s `input`, `optional` and `output` of floats. On a GPU they take 16-bit ones
/// too.
inline auto storedInput(const Call& call, size_t index, std::initializer_list<int64_t> shape = {}) {
  return StoredArray<const std::byte>::of(call, index, shape);
}

inline auto storedOptional(const Call& call, size_t index, std::initializer_list<int64_t> shape = {}) {
  return call.has(index) ? storedInput(call, index, shape) : StoredArray<const std::byte>{};
}

inline auto storedOutput(const Call& call, size_t index, std::initializer_list<int64_t> shape = {}) {
  return StoredArray<std::byte>::of(call, index, shape);
}

}  // namespace det
