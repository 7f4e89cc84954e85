// Shuffles, ldmatrix and mma, element by element as the PTX manual's "Warp Level Matrix Multiply-Accumulate
// Instructions" gives their fragments, and in its terms.
#include "cuda/emulation/observer.h"
#include "cuda/half.h"
#include "cuda/instructions.h"

namespace det::gpu {
namespace {

using emulation::kWarpSize;
using Lanes = void* const (&)[kWarpSize];

struct Shuffle {
  uint32_t word;
  int source;
  uint32_t received;
};

void shuffle(Lanes lanes) {
  for (int lane = 0; lane < kWarpSize; ++lane) {
    Shuffle& own = *static_cast<Shuffle*>(lanes[lane]);
    own.received = static_cast<Shuffle*>(lanes[own.source & (kWarpSize - 1)])->word;
  }
}

/// Each lane's word is its vote, and then all the votes.
void ballot(Lanes lanes) {
  uint32_t votes = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) votes |= *static_cast<uint32_t*>(lanes[lane]) << lane;
  for (void* lane : lanes) *static_cast<uint32_t*>(lane) = votes;
}

struct Load {
  uint32_t* registers;
  const void* row;
};

template <bool kTransposed>
void load(Lanes lanes) {
  uint16_t matrices[4][8][8];
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const auto* row = static_cast<const std::byte*>(static_cast<Load*>(lanes[lane])->row);
    if (uintptr_t(row) % 16 != 0 || size_t(row - emulation::sharedMemory()) >= emulation::sharedBytes()) {
      emulation::fault("ldmatrix needs aligned rows in shared memory");
    }
    std::memcpy(matrices[lane / 8][lane % 8], row, 16);
  }
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const int row = lane / 4, column = lane % 4 * 2;
    for (int index = 0; index < 4; ++index) {
      const auto& m = matrices[index];
      static_cast<Load*>(lanes[lane])->registers[index] =
          kTransposed ? m[column][row] | uint32_t(m[column + 1][row]) << 16
                      : m[row][column] | uint32_t(m[row][column + 1]) << 16;
    }
  }
}

struct Multiply {
  float* c;
  const uint32_t* a;
  uint32_t b[2];
};

float halfAt(DType dtype, const uint32_t* registers, int i) {
  float pair[2];
  unpackPair(dtype, registers[i / 2], pair[0], pair[1]);
  return pair[i % 2];
}

float tf32At(const uint32_t* registers, int i) { return __uint_as_float(registers[i] & 0xffffe000u); }

/// m16n8k16 for the 16-bit types, and m16n8k8 for TF32.
template <DType kType>
void multiply(Lanes lanes) {
  constexpr int kDepth = isHalf(kType) ? 16 : 8;
  using Row = float __attribute__((vector_size(32)));
  float a[16][kDepth];
  Row b[kDepth], d[16] = {};
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const Multiply& own = *static_cast<Multiply*>(lanes[lane]);
    const int groupID = lane >> 2, threadID = lane % 4;
    if constexpr (kDepth == 16) {
      for (int i = 0; i < 8; ++i) {
        const int row = i < 2 || (4 <= i && i < 6) ? groupID : groupID + 8;
        a[row][threadID * 2 + (i & 1) + (i < 4 ? 0 : 8)] = halfAt(kType, own.a, i);
      }
      for (int i = 0; i < 4; ++i)
        b[threadID * 2 + (i & 1) + (i < 2 ? 0 : 8)][groupID] = halfAt(kType, own.b, i);
    } else {
      for (int i = 0; i < 4; ++i) {
        a[i == 0 || i == 2 ? groupID : groupID + 8][i < 2 ? threadID : threadID + 4] = tf32At(own.a, i);
      }
      for (int i = 0; i < 2; ++i) b[i == 0 ? threadID : threadID + 4][groupID] = tf32At(own.b, i);
    }
  }
  for (int row = 0; row < 16; ++row) {
    for (int k = 0; k < kDepth; ++k) d[row] += a[row][k] * b[k];
  }
  for (int lane = 0; lane < kWarpSize; ++lane) {
    for (int i = 0; i < 4; ++i) {
      static_cast<Multiply*>(lanes[lane])->c[i] += d[(lane >> 2) + (i < 2 ? 0 : 8)][lane % 4 * 2 + (i & 1)];
    }
  }
}

template <class Operands>
Operands execute(emulation::WarpInstruction instruction, Operands operands) {
  emulation::meetWarp(instruction, &operands);
  return operands;
}

void executeLoad(emulation::WarpInstruction instruction, Load operands) {
  if (emulation::observer)
    emulation::observer->access(reinterpret_cast<void*>(instruction), operands.row, 16);
  execute(instruction, operands);
}

}  // namespace

void loadMatrices(uint32_t (&words)[4], const void* row) { executeLoad(load<false>, {words, row}); }
void loadTransposedMatrices(uint32_t (&words)[4], const void* row) { executeLoad(load<true>, {words, row}); }

void multiplyBfloat16(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  execute(multiply<DType::bf16>, Multiply{sums, a, {b0, b1}});
}

void multiplyFloat16(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  execute(multiply<DType::f16>, Multiply{sums, a, {b0, b1}});
}

void multiplyTf32(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  execute(multiply<DType::f32>, Multiply{sums, a, {b0, b1}});
}

}  // namespace det::gpu

uint32_t __shfl_sync(unsigned lanes, uint32_t word, int source) {
  if (lanes != 0xffffffff) det::emulation::fault("only whole warps can shuffle here");
  return execute(det::gpu::shuffle, det::gpu::Shuffle{word, source, 0}).received;
}

unsigned __ballot_sync(unsigned lanes, int vote) {
  if (lanes != 0xffffffff) det::emulation::fault("only whole warps can vote here");
  return det::gpu::execute(det::gpu::ballot, uint32_t(vote != 0));
}
