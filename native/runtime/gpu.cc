#include "runtime/gpu.h"

#include <algorithm>

#include "runtime/ranks.h"

namespace det {

/// A program as a graph with fixed addresses. Its arguments lie in the arena, after its intermediate values.
struct GpuPlacement {
  std::shared_ptr<DetGraph> graph;
  int64_t generation;
  std::byte* argumentBlock;
  size_t argumentBytes;
  /// Each argument's offset in that block, by its position.
  std::map<int64_t, size_t> offsets;
  std::vector<DetCopy> results;
  std::set<Storage*> used, changed;
};

namespace {

/// The one kernel that reads its inputs through kernels/ragged.h.
constexpr std::string_view kRaggedReader = "prepareImages";

}  // namespace

std::shared_ptr<GpuPlacement> Gpu::place(const Program& program) {
  auto placement = std::make_shared<GpuPlacement>();
  for (const auto& [index, argument] : program.arguments()) {
    placement->offsets[index] = placement->argumentBytes;
    placement->argumentBytes += detAligned(argument.bytes == kAny ? sizeof(DetRagged) : argument.bytes);
  }
  const size_t argumentStart = detAligned(program.arenaBytes());
  const int64_t bytes = argumentStart + placement->argumentBytes;
  if (bytes > arenaBytes_) {
    ++generation_;
    arena_.reset();
    arenaBytes_ = -1;
    arena_ = allocateOnGpu(bytes);
    arenaBytes_ = bytes;
  }

  placement->generation = generation_;
  placement->argumentBlock = arena_.get() + argumentStart;
  const auto locate = [&](const Operand& operand, const Place& place) -> DetOperand {
    if (!operand.present) return {-1, nullptr, 0, nullptr};
    if (place.buffer) placement->used.insert(place.buffer.get());
    return {int(operand.dtype), place.ragged ? &kAny : operand.shape.data(), operand.shape.size(),
            place.kind == Place::Kind::buffer ? place.buffer->addressOnGpu(session_)
            : place.kind == Place::Kind::arena
                ? arena_.get() + place.index
                : placement->argumentBlock + placement->offsets.at(place.index)};
  };

  std::vector<std::vector<DetOperand>> operands;
  std::vector<std::vector<DetAttribute>> attributes;
  std::vector<DetCall> calls;
  for (const auto& [name, kernel, call, inputs, outputs] : program.instructions()) {
    require(name == kRaggedReader || std::ranges::none_of(inputs, &Place::ragged),
            name + ": an input is ragged");
    auto& own = operands.emplace_back();
    for (size_t i = 0; i < inputs.size(); ++i) own.push_back(locate(call.inputs[i], inputs[i]));
    for (size_t i = 0; i < outputs.size(); ++i) {
      own.push_back(locate(call.outputs[i], outputs[i]));
      if (outputs[i].buffer) placement->changed.insert(outputs[i].buffer.get());
    }
    const auto& named = attributes.emplace_back(listAttributes(call.attributes));
    calls.push_back({name.c_str(), own.data(), inputs.size(), outputs.size(), named.data(), named.size()});
  }
  for (const auto& [operand, place] : program.results()) {
    placement->results.push_back({nullptr, locate(operand, place).data, size_t(operand.bytes())});
  }
  const DetPlugin& table = loadedPlugin().table;
  DetGraph* graph = nullptr;
  check(table.createGraph(calls.data(), calls.size(), &graph));
  placement->graph = {graph, table.destroyGraph};
  return placement;
}

void Gpu::start(Program& program, const Run& run) {
  program.check(run);
  std::shared_ptr<GpuPlacement>& placement = program.placement;
  if (!placement || placement->generation != generation_) placement = place(program);
  Storage::upload(placement->used, session_);

  std::vector<DetArgument> arguments;
  for (const auto& [index, argument] : program.arguments()) {
    const Bytes bytes = run.arguments[index];
    arguments.push_back({bytes.data(), bytes.size(), placement->offsets.at(index), argument.bytes == kAny});
  }
  std::vector<DetCopy> results = placement->results;
  for (size_t index = 0; index < results.size(); ++index) results[index].host = run.results[index].data();
  if (program.sums() > 0) {
    connectGpus();
    Ranks::joined().countSums(program.sums());
  }
  const bool timed = !run.timings.empty() && run.timings.size() >= program.instructions().size();
  check(loadedPlugin().table.start(
      session_.get(), placement->graph.get(),
      {arguments.data(), arguments.size(), placement->argumentBlock, placement->argumentBytes, results.data(),
       results.size(), timed ? run.timings.data() : nullptr}));
  for (Storage* storage : placement->changed) storage->changedOnGpu();
  hasSums_.push(program.sums() > 0);
}

bool Gpu::canFinish() const { return loadedPlugin().table.canFinish(session_.get()); }

void Gpu::finish() {
  require(!hasSums_.empty(), "no run is unfinished");
  const bool hadSums = hasSums_.front();
  hasSums_.pop();
  check(loadedPlugin().table.finish(session_.get()));
  // Sums that were aborted end like any other.
  if (hadSums) Ranks::joined().throwIfFailed();
}

}  // namespace det
