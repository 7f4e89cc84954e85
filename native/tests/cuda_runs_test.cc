// How the CUDA plug-in carries a run's data, frees memory and talks to NCCL.
#include <future>
#include <numeric>
#include <thread>

#include "runtime/collectives.h"
#include "runtime/gpu.h"
#include "tests/harness.h"

namespace det::test {
namespace {

using namespace std::chrono_literals;

class CudaRuns : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!backendsUnderTest().front()->isGpu) GTEST_SKIP() << "DET_CUDA_PLUGIN is not set";
  }

  static const DetPlugin& table() { return loadedPlugin().table; }
  static bool isEmulated() { return std::string_view(loadedPlugin().card.name) == "CUDA emulation"; }
};

template <class T>
Bytes bytesIn(std::vector<T>& values) {
  return std::as_writable_bytes(std::span(values));
}

PlacedOperand argument(DType dtype, Shape shape, int64_t position, bool ragged = false) {
  return {{dtype, std::move(shape)}, {Place::Kind::argument, position, {}, ragged}};
}

/// Images of which only the top left pixel is shown, each filled with its own value.
struct Batch {
  static constexpr int kImages = 128;

  Batch(int large, int largeSide) {
    for (int index = 0; index < kImages; ++index) {
      const int side = index == large ? largeSide : 1 + index % 5;
      images.emplace_back(3 * side * side, uint8_t(index + large));
      placements.insert(placements.end(), {side, side, side, side, 0});
    }
    run = {{bytesIn(placements)}, {bytesIn(pixels)}, {}};
    for (auto& image : images) run.arguments.push_back(bytesIn(image));
  }

  static void build(Program& program) {
    std::vector inputs{argument(DType::i32, {kImages, 5}, 0)};
    for (int index = 1; index <= kImages; ++index) inputs.push_back(argument(DType::u8, {0}, index, true));
    const PlacedOperand pixels{{DType::f32, {kImages, 1, 1, 3}}, {Place::Kind::arena, 0, {}}};
    program.addCall("prepareImages", inputs, {pixels},
                    attributesOf({{"mean", {0, 0, 0}}, {"deviation", {1, 1, 1}}, {"antialias", {0}}}));
    program.addResult(pixels);
  }

  void expectPixels() const {
    for (size_t at = 0; at < pixels.size(); ++at) ASSERT_NEAR(pixels[at], images[at / 3][0], 1e-3) << at;
  }

  std::vector<std::vector<uint8_t>> images;
  std::vector<int32_t> placements;
  std::vector<float> pixels = std::vector<float>(3 * kImages);
  Run run;
};

// With a slot of the photo's size for each image, this would need 8 GiB. The emulated card has 1.
TEST_F(CudaRuns, ALargePhotoInAnySlotNeedsOnlyItsOwnBytesAndNoNewGraph) {
  Gpu gpu;
  Program program(loadedPlugin().backend);
  Batch::build(program);
  Batch small(0, 2), first(7, 3500), second(100, 3600);
  gpu.start(program, small.run);
  const auto placement = program.placement;
  gpu.start(program, first.run);
  gpu.finish();
  gpu.start(program, second.run);
  gpu.finish();
  gpu.finish();
  EXPECT_EQ(program.placement, placement);
  for (const Batch* batch : {&small, &first, &second}) batch->expectPixels();
}

TEST_F(CudaRuns, OnlyPrepareImagesTakesARaggedInput) {
  Program program(loadedPlugin().backend);
  program.addCall("elementwise", {argument(DType::u8, {0}, 0, true)}, {}, {});
  EXPECT_THROW(Gpu().start(program, {{Bytes()}, {}, {}}), std::invalid_argument);
}

TEST_F(CudaRuns, ArgumentsOfEverySizeComeBackAsResults) {
  std::vector<int64_t> sizes{0, 1, 7, 32 << 10, (32 << 10) + 4, 3 << 20};
  for (int words = 1; words <= 70; ++words) sizes.push_back(4 * words * words);
  Program program(loadedPlugin().backend);
  std::vector<std::vector<uint8_t>> sent, returned;
  det::Run run;
  for (const int64_t size : sizes) {
    program.addResult(argument(DType::u8, {size}, sent.size()));
    auto& bytes = sent.emplace_back(size);
    std::iota(bytes.begin(), bytes.end(), uint8_t(sent.size()));
    run.arguments.push_back(bytesIn(bytes));
    run.results.push_back(bytesIn(returned.emplace_back(size)));
  }
  Gpu gpu;
  gpu.start(program, run);
  gpu.finish();
  EXPECT_TRUE(returned == sent);
}

TEST_F(CudaRuns, ReleasedMemoryServesTheNextAllocation) {
  if (!isEmulated()) GTEST_SKIP() << "it is sized for the emulated card";
  constexpr size_t kOverHalf = 520 << 20;
  GpuMemory block = allocateOnGpu(kOverHalf);
  EXPECT_THROW(allocateOnGpu(kOverHalf), std::runtime_error);
  block.reset();
  EXPECT_NO_THROW(allocateOnGpu(kOverHalf));
}

class CudaNccl : public CudaRuns {
 protected:
  void SetUp() override {
    CudaRuns::SetUp();
    if (IsSkipped()) return;
    const DetError error = table().prepareNccl(&id);
    if (error && std::string_view(error).find("did not load") != std::string_view::npos)
      GTEST_SKIP() << error;
    check(error);
  }

  DetNcclId id{};
};

/// A graph that sums its argument over the ranks. It needs no MPI, as a Program's sums would.
class Sum {
 public:
  static constexpr int64_t kCount = 1024;

  Sum() {
    const DetOperand x{int(DType::f32), &kCount, 1, block_.get()};
    const DetOperand y{int(DType::f32), &kCount, 1, block_.get() + kBytes};
    const DetOperand operands[] = {x, y};
    const DetCall calls[] = {{kAllReduceStart, operands, 1, 1, nullptr, 0},
                             {kAllReduceWait, &y, 1, 0, nullptr, 0}};
    DetGraph* graph = nullptr;
    check(table_.createGraph(calls, std::size(calls), &graph));
    graph_ = {graph, table_.destroyGraph};
  }

  std::vector<float> operator()(const std::vector<float>& values) {
    std::vector<float> sums(kCount);
    const DetArgument argument{values.data(), kBytes, 0, false};
    const DetCopy result{sums.data(), block_.get() + kBytes, kBytes};
    check(table_.start(session_.get(), graph_.get(),
                       {&argument, 1, block_.get(), kBytes, &result, 1, nullptr}));
    check(table_.finish(session_.get()));
    return sums;
  }

 private:
  static constexpr size_t kBytes = kCount * sizeof(float);

  const DetPlugin& table_ = loadedPlugin().table;
  GpuSession session_ = openGpuSession();
  GpuMemory block_ = allocateOnGpu(2 * kBytes);
  std::shared_ptr<DetGraph> graph_;
};

/// Repeats `work`, which must fail because another thread aborts the communicator meanwhile.
void expectAbortToEnd(const std::function<void()>& work) {
  const auto aborting = std::async(std::launch::async, [] {
    std::this_thread::sleep_for(50ms);
    loadedPlugin().table.abortNccl();
  });
  try {
    for (const auto end = std::chrono::steady_clock::now() + 20s; std::chrono::steady_clock::now() < end;)
      work();
    ADD_FAILURE() << "the abort ended nothing";
  } catch (const std::runtime_error& error) {
    EXPECT_NE(std::string_view(error.what()).find("were aborted"), std::string_view::npos) << error.what();
  }
}

TEST_F(CudaNccl, OneRankJoinsSumsAndIsAbortedByAnotherThread) {
  check(table().joinNccl(&id, 0, 1));
  Sum sum;
  std::vector<float> values(Sum::kCount);
  for (const float first : {1, 5000}) {
    std::iota(values.begin(), values.end(), first);
    EXPECT_EQ(sum(values), values);
  }
  expectAbortToEnd([&] { sum(values); });
  // The emulation faults if this one reaches NCCL too.
  table().abortNccl();
}

TEST_F(CudaNccl, AnAbortEndsTheWaitForARankThatNeverJoins) {
  if (!isEmulated()) GTEST_SKIP() << "NCCL would listen for the missing rank until the process ends";
  expectAbortToEnd([&] { check(table().joinNccl(&id, 0, 2)); });
}

}  // namespace
}  // namespace det::test
