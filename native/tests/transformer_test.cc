// Rows for attention, deformable sampling and Hungarian matching.
#include <numeric>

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

  Row row(bool backward) const {
    std::vector<Tensor> inputs = operands;
    if (backward) {
      inputs.push_back(Tensor::of(y.shape, std::vector<float>(y.values.begin(), y.values.end())));
      inputs.push_back(dy);
    }
    inputs.insert(inputs.end(), groups.begin(), groups.end());
    return {nameOf(gradients.shape), inputs, {}, {backward ? gradients : y}, 2e-5};
  }
};

Rows attentionCases(bool backward) {
  const AttentionCase cases[] = {{2, 5, 7, 2, 6, false}, {1, 70, 67, 2, 32, false}, {2, 67, 70, 1, 5, true},
                                 {1, 3, 2, 1, 64, true}, {9, 4, 1, 1, 3, true},     {1, 3, 0, 2, 4, false},
                                 {1, 0, 3, 2, 4, false}};
  Rows rows;
  for (const AttentionCase& one : cases) rows.push_back(one.row(backward));
  return rows;
}

DET_KERNEL_ROWS(attention) { return attentionCases(false); }
DET_KERNEL_ROWS(attentionGradient) { return attentionCases(true); }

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

DET_KERNEL_ROWS(assign) {
  const Row wild{"costs that are not finite",
                 {Tensor::of<float>({2, 2, 3}, {NAN, 1, INFINITY, NAN, NAN, 2, NAN, NAN, NAN, NAN, NAN, NAN}),
                  Tensor::of<int32_t>({2, 2}, {0, 0, 0, 0})},
                 {},
                 {{{2, 3}, {-1, 0, 1, 0, 1, -1}, DType::i32}}};
  return {assignRow(2, 4, 6),
          assignRow(6, 8, 37),
          assignRow(6, 41, 7),
          assignRow(9, 8, 7),
          assignRow(2, 0, 3),
          assignRow(2, 3, 0),
          wild};
}

}  // namespace
}  // namespace det::test
