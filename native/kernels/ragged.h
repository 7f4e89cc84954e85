// A list of bytes whose length may change from run to run.
#pragma once

#include "cuda/table.h"
#include "kernels/lanes.h"
#include "runtime/call.h"

namespace det {

/// A CUDA graph's addresses and shapes are fixed. So there a ragged input has the extent kAny, and holds a
/// DetRagged that says where this run's bytes are. Only a kernel's body can read that.
class RaggedInput {
 public:
  RaggedInput() = default;
  RaggedInput(const Call& call, size_t index) {
    const auto bytes = call.input<uint8_t>(index, {kAny});
    operand_ = {bytes.data, bytes.size};
  }

  DET_INLINE const uint8_t* data() const { return resolve().data; }
  DET_INLINE int64_t size() const { return resolve().size; }

 private:
  DET_INLINE DetRagged resolve() const {
    return operand_.size == kAny ? *reinterpret_cast<const DetRagged*>(operand_.data) : operand_;
  }

  DetRagged operand_{};
};

}  // namespace det
