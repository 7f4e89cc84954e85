// Rows for attention, deformable sampling and Hungarian matching.
#include <bit>
#include <numeric>

#include "cpu/device.h"
#include "cpu/paths.h"
#include "tests/convolution_case.h"
#include "tests/kernel_table.h"

namespace det::test {
namespace {

/// One attention, with its gradients by way of the whole matrix of weights.
struct AttentionCase {
  std::vector<Tensor> operands, groups;
  Tensor dy;
  Expected y, gradients;

  AttentionCase(int64_t batch, int64_t queries, int64_t keys, int64_t heads, int64_t depth, bool grouped)
      : dy(Tensor::random({batch, queries, heads, depth}, 4)),
        y(zeros(dy.shape())),
        gradients(zeros({batch, queries + 2 * keys, heads, depth})) {
    for (uint32_t seed = 1; seed <= 3; ++seed)
      operands.push_back(Tensor::random({batch, seed == 1 ? queries : keys, heads, depth}, seed));
    if (grouped)
      groups = {randomIntegers({batch, queries}, 0, 3, 5), randomIntegers({batch, keys}, -1, 2, 6)};
    for (int64_t row = 0; row < batch * queries * heads; ++row)
      addQuery(row / heads / queries, row / heads % queries, row % heads);
  }

  void addQuery(int64_t n, int64_t query, int64_t head) {
    const auto q = operands[0].values(), k = operands[1].values(), v = operands[2].values(), g = dy.values();
    const int64_t queries = y.shape[1], keys = operands[1].shape()[1], heads = y.shape[2], depth = y.shape[3];
    const auto at = [&](int64_t length, int64_t token) {
      return ((n * length + token) * heads + head) * depth;
    };
    const auto dot = [&](const float* a, const float* b) { return std::inner_product(a, a + depth, b, 0.); };
    const int64_t own = at(queries, query), all = gradients.shape[1];
    std::vector<double> weights(keys), slopes(keys);
    double total = 0, mean = 0;
    for (int64_t key = 0; key < keys; ++key) {
      const int group = groups.empty() ? 0 : groups[1].values<int32_t>()[n * keys + key];
      if (group != 0 && group != groups[0].values<int32_t>()[n * queries + query]) continue;
      total += weights[key] = std::exp(dot(&q[own], &k[at(keys, key)]) / std::sqrt(depth));
      mean += weights[key] * (slopes[key] = dot(&g[own], &v[at(keys, key)]));
    }
    for (int64_t key = 0; key < keys && total > 0; ++key) {
      const double weight = weights[key] / total;
      const double ofProduct = weight * (slopes[key] - mean / total) / std::sqrt(depth);
      for (int64_t c = 0; c < depth; ++c) {
        y.values[own + c] += weight * v[at(keys, key) + c];
        gradients.values[at(all, query) + c] += ofProduct * k[at(keys, key) + c];
        gradients.values[at(all, queries + key) + c] += ofProduct * q[own + c];
        gradients.values[at(all, queries + keys + key) + c] += weight * g[own + c];
      }
    }
  }

  Row row(bool backward, bool reduced = false) const {
    std::vector<Tensor> inputs = operands;
    if (backward) {
      inputs.push_back(Tensor::of(y.shape, std::vector<float>(y.values.begin(), y.values.end())));
      inputs.push_back(dy);
    }
    inputs.insert(inputs.end(), groups.begin(), groups.end());
    const Settings settings = reduced ? Settings{{"reduced", {1}}} : Settings{};
    return {nameOf(gradients.shape), inputs, settings, {backward ? gradients : y}, 2e-5};
  }
};

/// On CUDA, a warp owns 16 tokens and a block up to 64. The other side passes in tiles of 16 or 32 tokens,
/// two or four tiles a round. Depths are padded to 32 or 64, and move in fours where they can.
const std::vector<AttentionCase>& filledAttentions() {
  static const std::vector<AttentionCase> cases{{2, 5, 7, 2, 6, false},
                                                {1, 70, 67, 2, 32, false},
                                                {2, 67, 70, 1, 5, true},
                                                {1, 3, 2, 1, 64, true},
                                                {9, 4, 1, 1, 3, true},
                                                // Whole strips, tiles and rounds, and one token more or less.
                                                {1, 16, 128, 1, 32, false},
                                                {1, 17, 129, 1, 32, false},
                                                {1, 64, 31, 3, 28, false},
                                                {2, 33, 32, 1, 36, false},
                                                {1, 15, 65, 1, 64, false},
                                                // Enough rounds to use a stage again.
                                                {1, 20, 290, 2, 32, true},
                                                {1, 140, 135, 1, 64, true},
                                                {1, 131, 18, 1, 33, false},
                                                {1, 18, 131, 2, 63, true},
                                                // So many strips that each gets only two warps.
                                                {1, 49, 66, 96, 4, true},
                                                {1, 33, 35, 128, 36, false}};
  return cases;
}

Rows attentionCases(bool backward) {
  Rows rows;
  for (const AttentionCase& one : filledAttentions()) rows.push_back(one.row(backward));
  const AttentionCase empty[] = {{1, 3, 0, 2, 4, false}, {1, 0, 3, 2, 4, false}, {1, 3, 2, 2, 0, false}};
  for (const AttentionCase& one : empty) rows.push_back(one.row(backward));
  return rows;
}

DET_KERNEL_ROWS(attention) { return attentionCases(false); }
DET_KERNEL_ROWS(attentionGradient) { return attentionCases(true); }

/// The one output of a row.
Tensor resultOf(std::string_view kernel, const Row& row) {
  std::vector<const Tensor*> inputs;
  for (const Tensor& input : row.inputs) inputs.push_back(&input);
  Tensor output(row.outputs[0].shape, row.outputs[0].dtype);
  KernelTest::run(kernel, inputs, {&output}, row.settings);
  return output;
}

Tensor attend(bool backward, const Row& row) {
  return resultOf(backward ? "attentionGradient" : "attention", row);
}

bool usesPlanarProducts() {
  return ConvolutionCase({1, {16, 16}, 8, 8}).plan(kForward, true).planarLanes > 0;
}

DET_KERNEL_SUITE(Attention);

TEST_P(Attention, RoundsOnlyWhereItMayAndGains) {
  for (const AttentionCase& one : filledAttentions()) {
    for (const bool backward : {false, true}) {
      const Row row = one.row(backward, true);
      const double error = relativeError(attend(backward, row), row.outputs[0].values);
      // A GPU rounds to TF32, and some CPUs round a long forward pass to int16.
      const bool isLong = std::min(one.operands[0].shape()[1], one.operands[1].shape()[1]) >= 64;
      const bool rounds = backend().isGpu || (!backward && isLong && usesPlanarProducts());
      EXPECT_LT(error, rounds ? 1e-3 : 2e-6) << row.name;
      EXPECT_EQ(error > 2e-5, rounds) << row.name;
    }
  }
}

TEST_P(Attention, KeepsFloat32OverManyTokens) {
  for (const AttentionCase& one :
       {AttentionCase(1, 9, 2000, 1, 32, false), AttentionCase(1, 2000, 9, 1, 32, false)}) {
    for (const bool backward : {false, true}) {
      Row row = one.row(backward);
      row.settings["reduced"] = {0};
      EXPECT_LT(relativeError(attend(backward, row), row.outputs[0].values), 2e-6) << row.name;
    }
  }
}

TEST_P(Attention, RefusesOtherValuesOfReduced) {
  for (const bool backward : {false, true}) {
    Row row = filledAttentions()[0].row(backward);
    row.settings["reduced"] = {2};
    EXPECT_THROW(attend(backward, row), std::invalid_argument);
  }
}

TEST_P(Attention, FollowsAScoreFarAboveTheOthers) {
  for (const int winner : {0, 40, 199}) {
    Tensor k = Tensor::random({1, 200, 1, 1}, 1), y({1, 1, 1, 1});
    const Tensor q = Tensor::of<float>({1, 1, 1, 1}, {1e4}), v = Tensor::random(k.shape(), 2);
    k.values()[winner] = 1e4;
    run("attention", {&q, &k, &v}, {&y});
    EXPECT_NEAR(y.values()[0], v.values()[winner], 2e-6);
  }
}

TEST_P(Attention, PassesNanOn) {
  for (const bool reduced : {false, true}) {
    for (const int operand : {0, 1, 2}) {
      for (const int index : {0, 1}) {
        Row row = filledAttentions()[index].row(false, reduced);
        row.inputs[operand].values()[0] = std::bit_cast<float>(INT32_MAX);
        EXPECT_TRUE(std::isnan(attend(false, row).values()[0])) << operand;
      }
    }
  }
}

/// A batch of `count` copies of a tensor's only image.
Tensor repeated(const Tensor& image, int64_t count) {
  Shape shape = image.shape();
  shape[0] = count;
  Tensor batch(shape, image.operand().dtype);
  for (int64_t n = 0; n < count; ++n)
    std::ranges::copy(image.values<int32_t>(), batch.values<int32_t>().begin() + n * image.size());
  return batch;
}

// One image leaves multiprocessors idle and the batch does not, so CUDA gives their blocks different sizes.
TEST_P(Attention, GivesAnImageTheSameBitsInAnyBatch) {
  constexpr int64_t kBatch = 150;
  for (const AttentionCase& one :
       {AttentionCase(1, 20, 40, 1, 32, true), AttentionCase(1, 40, 20, 1, 8, false)}) {
    for (const bool backward : {false, true}) {
      Row row = one.row(backward, one.groups.empty());
      const Tensor alone = attend(backward, row);
      for (Tensor& input : row.inputs) input = repeated(input, kBatch);
      row.outputs[0].shape[0] = kBatch;
      EXPECT_TRUE(attend(backward, row) == repeated(alone, kBatch)) << row.name;
    }
  }
}

/// The rows of deformableSum and its two gradients. Every cell counts by the tent function of its distance.
Rows deformableCase(int64_t batch, int64_t queries, int64_t heads, int64_t depth, bool wild) {
  const std::vector<double> sides{5, 4, 2, 3, 1, 1};
  const int64_t levels = 3, cells = 27, perLevel = 2;
  const Tensor values = Tensor::random({batch, cells, heads, depth}, 1);
  const Tensor weights = Tensor::random({batch, queries, heads, levels, perLevel}, 2);
  const Tensor dy = Tensor::random({batch, queries, heads, depth}, 3);
  Tensor points = Tensor::random({batch, queries, heads, levels, perLevel, 2}, 4);
  for (float& share : points.values()) share = 0.5f + 0.4f * share;
  if (wild) std::ranges::copy(std::vector<float>{NAN, 0, 0, INFINITY, -1e30, 0.5}, points.values().begin());
  Expected y = zeros(dy.shape()), ofValues = zeros(values.shape());
  Expected ofPoints = zeros({batch, queries, heads, levels, perLevel, 3});
  for (int64_t point = 0; point < weights.size(); ++point) {
    const int64_t level = point / perLevel % levels, row = point / perLevel / levels;
    const int64_t height = sides[2 * level], width = sides[2 * level + 1], start = level ? 14 + 6 * level : 0;
    const double weight = weights.values()[point];
    for (int64_t cell = 0; cell < height * width; ++cell) {
      const double dx = points.values()[2 * point] * double(width) - 0.5 - cell % width;
      const double dz = points.values()[2 * point + 1] * double(height) - 0.5 - cell / width;
      if (!(std::abs(dx) < 1 && std::abs(dz) < 1)) continue;
      const double across = 1 - std::abs(dx), down = 1 - std::abs(dz);
      for (int64_t c = 0; c < depth; ++c) {
        const int64_t source =
            ((row / heads / queries * cells + start + cell) * heads + row % heads) * depth + c;
        const double value = values.values()[source], slope = dy.values()[row * depth + c];
        y.values[row * depth + c] += weight * across * down * value;
        ofValues.values[source] += weight * across * down * slope;
        ofPoints.values[3 * point] -= weight * std::copysign(width, dx) * down * value * slope;
        ofPoints.values[3 * point + 1] -= weight * std::copysign(height, dz) * across * value * slope;
        ofPoints.values[3 * point + 2] += across * down * value * slope;
      }
    }
  }
  const std::string name = nameOf(dy.shape());
  const Settings settings{{"levels", sides}};
  return {{name, {values, points, weights}, settings, {y}, 1e-5},
          {name, {values, points, weights, dy}, settings, {ofValues}, 1e-5},
          {name, {values, points, weights, dy}, settings, {ofPoints}, 5e-5}};
}

Rows deformableCases(int kernel) {
  return {deformableCase(2, 3, 2, 5, false)[kernel], deformableCase(1, 9, 1, 32, true)[kernel],
          deformableCase(2, 4, 3, 53, false)[kernel], deformableCase(1, 0, 2, 4, false)[kernel]};
}

DET_KERNEL_ROWS(deformableSum) { return deformableCases(0); }
DET_KERNEL_ROWS(deformableValueGradient) { return deformableCases(1); }
DET_KERNEL_ROWS(deformablePointGradient) { return deformableCases(2); }

/// The cheapest matching, by dynamic programming over the sets of the shorter side. Gives each one's partner.
template <class Cost>
std::vector<int> cheapestMatching(int shorter, int longer, const Cost& cost) {
  std::vector<std::pair<double, std::vector<int>>> best(1 << shorter, {INFINITY, std::vector<int>(shorter)});
  best[0].first = 0;
  for (int other = 0; other < longer; ++other) {
    for (int set = (1 << shorter) - 1; set > 0; --set) {
      for (int one = 0; one < shorter; ++one) {
        const auto& [before, partners] = best[set & ~(1 << one)];
        if (!(set >> one & 1 && before + cost(one, other) < best[set].first)) continue;
        best[set] = {before + cost(one, other), partners};
        best[set].second[one] = other;
      }
    }
  }
  return best.back().second;
}

Row assignRow(int batch, int objects, int queries) {
  Tensor costs = Tensor::random({batch, objects, queries}, 1);
  const Tensor labels = randomIntegers({batch, objects}, -2, 9, 2);
  // Everyone wants the same few partners, which makes the augmenting paths long.
  for (int at = 0; at < costs.size(); ++at)
    costs.values()[at] += 0.5f * (at % queries + at / queries % objects);
  Expected matches = zeros({batch, queries}, DType::i32);
  std::ranges::fill(matches.values, -1);
  for (int n = 0; n < batch; ++n) {
    std::vector<int> real;
    for (int object = 0; object < objects; ++object) {
      if (labels.values<int32_t>()[n * objects + object] >= 0) real.push_back(object);
    }
    const int count = int(real.size());
    const auto cost = [&](int object, int query) {
      return costs.values()[(n * objects + real[object]) * queries + query];
    };
    double* found = matches.values.data() + n * queries;
    if (count <= queries) {
      const auto partners = cheapestMatching(count, queries, cost);
      for (int object = 0; object < count; ++object) found[partners[object]] = real[object];
    } else {
      const auto partners = cheapestMatching(queries, count, [&](int a, int b) { return cost(b, a); });
      for (int query = 0; query < queries; ++query) found[query] = real[partners[query]];
    }
  }
  return {nameOf(costs.shape()), {costs, labels}, {}, {matches}};
}

/// A problem with a known answer. Each cost is a price of its object, plus one of its query, plus a surcharge
/// that only the planted pairs do not pay. Whoever stays unmatched has the highest price, so no other
/// matching is as cheap.
Row plantedAssignRow(int objects, int queries) {
  Tensor costs({1, objects, queries});
  const auto surcharges = numbersOf(randomIntegers(costs.shape(), 1, 40, 1));
  const auto discounts = numbersOf(randomIntegers({objects + queries}, 0, 20, 2));
  Expected matches = zeros({1, queries}, DType::i32);
  std::ranges::fill(matches.values, -1);
  std::vector<double> objectPrices(objects), queryPrices(queries);
  for (int pair = 0; pair < std::min(objects, queries); ++pair) {
    // The primes divide no size in use, so no one is paired twice.
    const int object = (objects - 1 + pair * 101) % objects, query = (queries - 1 + pair * 211) % queries;
    matches.values[query] = object;
    objectPrices[object] = -discounts[object];
    queryPrices[query] = -discounts[objects + query];
  }
  for (int at = 0; at < costs.size(); ++at) {
    const int object = at / queries, query = at % queries;
    costs.values()[at] =
        objectPrices[object] + queryPrices[query] + (matches.values[query] == object ? 0 : surcharges[at]);
  }
  return {nameOf(costs.shape()), {costs, randomIntegers({1, objects}, 0, 9, 3)}, {}, {matches}};
}

DET_KERNEL_ROWS(assign) {
  const Row wild{"costs that are not finite",
                 {Tensor::of<float>({2, 2, 3}, {NAN, 1, INFINITY, NAN, NAN, 2, NAN, NAN, NAN, NAN, NAN, NAN}),
                  Tensor::of<int32_t>({2, 2}, {0, 0, 0, 0})},
                 {},
                 {{{2, 3}, {-1, 0, 1, 0, 1, -1}, DType::i32}}};
  return {assignRow(2, 4, 6), assignRow(6, 8, 37), assignRow(6, 41, 7), assignRow(9, 8, 7),
          assignRow(2, 0, 3), assignRow(2, 3, 0), wild,
          // On CUDA, the costs lie in shared memory up to 99 KiB, and the arrays up to 3,152 columns. A
          // thread has several columns from 513 on.
          plantedAssignRow(64, 64), plantedAssignRow(74, 300), plantedAssignRow(76, 300),
          plantedAssignRow(65, 33), plantedAssignRow(299, 100), plantedAssignRow(9, 513),
          plantedAssignRow(3, 3152), plantedAssignRow(9, 3153), plantedAssignRow(3153, 9)};
}

DET_KERNEL_SUITE(Assign);

TEST_P(Assign, BreaksTiesAsTheCpuDoes) {
  Device device(1);
  for (const Shape& shape : {Shape{3, 40, 100}, Shape{2, 100, 37}, Shape{2, 44, 36}, Shape{1, 12, 1100}}) {
    Tensor costs(shape), expected({shape[0], shape[2]}, DType::i32), matches = expected;
    const Tensor labels = randomIntegers({shape[0], shape[1]}, -1, 4, 1);
    // Few values make ties, and tenths make sums that round. Some zeros are negative.
    const auto draws = numbersOf(randomIntegers(shape, -1, 30, 2));
    for (int at = 0; at < costs.size(); ++at)
      costs.values()[at] = draws[at] < 0 ? -0.f : 0.1f * float(int(draws[at]) / 4 + at % shape[2] % 3);
    cpuPath("").find("assign")({{costs.operand(), labels.operand()}, {expected.operand()}, {}, &device});
    run("assign", {&costs, &labels}, {&matches});
    EXPECT_TRUE(matches == expected) << nameOf(shape);
  }
}

}  // namespace
}  // namespace det::test
