// A list of kernel calls whose operands have fixed places.
#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "runtime/backend.h"
#include "runtime/buffer.h"

namespace det {

/// Where an operand's data lies when a program runs.
struct Place {
  enum class Kind { absent, arena, buffer, argument };
  Kind kind = Kind::absent;
  /// The offset in the arena, or the argument's position.
  int64_t index = 0;
  std::shared_ptr<Buffer> buffer;
  /// A one-axis argument whose length is that of the array passed, and may change from run to run.
  bool ragged = false;
};

struct PlacedOperand {
  Operand operand;
  Place place;
};

using Bytes = std::span<std::byte>;

/// What changes from one run to the next.
struct Run {
  std::vector<Bytes> arguments;
  std::vector<Bytes> results;
  /// Receives each call's milliseconds, when it has room for them.
  std::span<double> timings;
};

class Program {
 public:
  /// These throw when an operand does not fit its place.
  void addCall(const Backend& backend, std::string kernel, const std::vector<PlacedOperand>& inputs,
               const std::vector<PlacedOperand>& outputs, Attributes attributes);
  void addResult(const PlacedOperand& result);

  /// Grows the arena as needed. One thread at a time may run a program. It stops early once `cancelled`.
  void run(const Run& run, Buffer& arena, Device& device, const std::atomic<bool>& cancelled);

 private:
  struct Instruction {
    std::string name;
    Kernel kernel;
    Call call;
    std::vector<Place> inputs, outputs;
  };

  void admit(const PlacedOperand& placed);

  std::vector<Instruction> instructions_;
  std::vector<PlacedOperand> results_;
  int64_t arenaBytes_ = 0;
};

}  // namespace det
