// Division by a multiplication: a GPU has no instruction that divides integers.
#pragma once

#include "kernels/lanes.h"

namespace det::gpu {

struct Division {
  int quotient, remainder;
};

/// A positive divisor, for dividends from 0 up to 2³¹.
class Divisor {
 public:
  DET_INLINE explicit Divisor(int value) : value_(value) {
    while (uint32_t(1) << shift_ < uint32_t(value)) ++shift_;
    multiplier_ = uint32_t(((uint64_t(1) << (31 + shift_)) + value - 1) / value);
  }

  DET_INLINE int value() const { return value_; }

  DET_INLINE Division divide(int dividend) const {
    const int quotient = int(uint32_t(uint64_t(2 * uint32_t(dividend)) * multiplier_ >> 32) >> shift_);
    return {quotient, dividend - quotient * value_};
  }

 private:
  int value_, shift_ = 0;
  uint32_t multiplier_;
};

}  // namespace det::gpu
