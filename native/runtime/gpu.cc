#include "runtime/gpu.h"

#include <algorithm>
#include <bit>

#include "runtime/ranks.h"

namespace det {

/// A program as a graph with fixed addresses. Its arguments lie in the arena, after its intermediate values.
struct GpuPlacement {
  std::shared_ptr<DetGraph> graph;
  int64_t generation;
  /// A graph's shapes are fixed too, so kernels see every ragged argument as this long.
  int64_t raggedBytes;
  std::map<int64_t, std::byte*> arguments;
  std::vector<DetCopy> downloads;
  std::set<Storage*> used, changed;
};

namespace {

constexpr int64_t kAlignment = 256;
/// Enough for most images that have been shrunk on loading, so that few programs are captured twice.
constexpr int64_t kLeastRaggedBytes = 1 << 20;

int64_t aligned(int64_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

}  // namespace

std::shared_ptr<GpuPlacement> Gpu::place(const Program& program, int64_t raggedBytes) {
  std::map<int64_t, int64_t> offsets;
  int64_t bytes = aligned(program.arenaBytes());
  for (const auto& [index, argument] : program.arguments()) {
    offsets[index] = bytes;
    bytes += aligned(argument.bytes == kAny ? raggedBytes : argument.bytes);
  }
  if (bytes > arenaBytes_) {
    ++generation_;
    arena_.reset();
    arenaBytes_ = -1;
    arena_ = allocateOnGpu(bytes);
    arenaBytes_ = bytes;
  }

  auto placement = std::make_shared<GpuPlacement>();
  placement->generation = generation_;
  placement->raggedBytes = raggedBytes;
  for (const auto& [index, offset] : offsets) placement->arguments[index] = arena_.get() + offset;
  const auto locate = [&](const Operand& operand, const Place& place) -> DetOperand {
    if (!operand.present) return {-1, nullptr, 0, nullptr};
    if (place.buffer) placement->used.insert(place.buffer.get());
    return {int(operand.dtype), place.ragged ? &raggedBytes : operand.shape.data(), operand.shape.size(),
            place.kind == Place::Kind::buffer  ? place.buffer->addressOnGpu(session_)
            : place.kind == Place::Kind::arena ? arena_.get() + place.index
                                               : placement->arguments.at(place.index)};
  };

  std::vector<std::vector<DetOperand>> operands;
  std::vector<std::vector<DetAttribute>> attributes;
  std::vector<DetCall> calls;
  for (const auto& [name, kernel, call, inputs, outputs] : program.instructions()) {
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
    placement->downloads.push_back({nullptr, locate(operand, place).data, size_t(operand.bytes())});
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
  int64_t raggedBytes = placement ? placement->raggedBytes : kLeastRaggedBytes;
  for (const auto& [index, argument] : program.arguments()) {
    if (argument.bytes == kAny)
      raggedBytes = std::max<int64_t>(raggedBytes, std::bit_ceil(run.arguments[index].size()));
  }
  if (!placement || placement->generation != generation_ || placement->raggedBytes != raggedBytes) {
    placement = place(program, raggedBytes);
  }
  Storage::upload(placement->used, session_);

  std::vector<DetCopy> copies;
  for (const auto& [index, address] : placement->arguments) {
    copies.push_back({run.arguments[index].data(), address, run.arguments[index].size()});
  }
  for (size_t index = 0; index < run.results.size(); ++index) {
    copies.emplace_back(placement->downloads[index]).host = run.results[index].data();
  }
  if (program.sums() > 0) {
    connectGpus();
    Ranks::joined().countSums(program.sums());
  }
  const bool timed = !run.timings.empty() && run.timings.size() >= program.instructions().size();
  check(loadedPlugin().table.start(session_.get(), placement->graph.get(),
                                   {copies.data(), placement->arguments.size(), run.results.size(),
                                    timed ? run.timings.data() : nullptr}));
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
