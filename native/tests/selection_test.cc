// Rows for top-k, non-maximum suppression and matching.
#include <cfloat>
#include <numeric>

#include "tests/kernel_table.h"

namespace det::test {
namespace {

void appendPadded(Expected& picks, std::vector<int> indices) {
  indices.resize(picks.shape[1], -1);
  picks.values.insert(picks.values.end(), indices.begin(), indices.end());
}

Row topKRow(std::string name, const Tensor& scores, int64_t k, float threshold = -INFINITY) {
  const int64_t batch = scores.shape()[0], count = scores.shape()[1];
  Expected picks{{batch, k}, {}, DType::i32};
  for (int64_t n = 0; n < batch; ++n) {
    const float* row = scores.values().data() + n * count;
    std::multimap<float, int, std::greater<>> ranked;
    for (int index = 0; index < count; ++index) {
      if (row[index] > threshold) ranked.emplace(row[index], index);
    }
    std::vector<int> indices;
    for (const auto& [score, index] : ranked) indices.push_back(index);
    appendPadded(picks, indices);
  }
  return {name, {scores, Tensor::of<float>({1}, {threshold})}, {}, {picks}};
}

/// Rows that a GPU shortlists before it orders them, in one segment or in several.
Rows longTopKRows() {
  const Tensor oneSegment = Tensor::random({2, 9001}, 3), segments = Tensor::random({2, 40'003}, 4);
  Tensor equal({1, 40'003}), rising({1, 40'003}), special = oneSegment;
  std::ranges::fill(equal.values(), 0.25f);
  std::iota(rising.values().begin(), rising.values().end(), -20'000.f);
  const float values[] = {NAN, -0.f, INFINITY, 0, -INFINITY, -FLT_MAX, -1};
  for (int64_t at = 0; at < special.size(); ++at) special.values()[at] = values[at % std::size(values)];
  return {topKRow("one segment", oneSegment, 300),
          topKRow("one segment, few pass", oneSegment, 300, 2.5),
          topKRow("segments, few pass", segments, 100, 3.5),
          topKRow("segments, more than k pass in all", segments, 100, 2.6),
          topKRow("segments, none passes", segments, 10, 9),
          topKRow("segments, one pick", segments, 1),
          topKRow("equal segments", equal, 70),
          topKRow("rising segments", rising, 500),
          topKRow("more picks than a segment has scores", rising, 14'000, 19'000),
          topKRow("special values in a segment", special, 1500)};
}

DET_KERNEL_ROWS(topK) {
  Tensor tied = Tensor::random({3, 1003}, 2), rising({1, 500});
  for (float& score : tied.values()) score = std::round(score);
  for (int index = 0; index < 500; ++index) rising.values()[index] = index - 600;
  const Tensor special = Tensor::of<float>({1, 8}, {NAN, -0.f, INFINITY, 0, -INFINITY, -1, NAN, -0.f});
  Rows rows{topKRow("few", Tensor::random({2, 37}, 1), 5),
            topKRow("many", Tensor::random({2, 30001}, 1), 2000),
            topKRow("more than there are", Tensor::random({2, 9}, 1), 20),
            topKRow("threshold", Tensor::random({2, 301}, 1), 50, 1.5),
            topKRow("ties", tied, 400),
            topKRow("ties at the threshold", tied, 400, 1),
            topKRow("rising", rising, 1),
            topKRow("special values", special, 8),
            topKRow("NaN threshold", tied, 3, NAN),
            topKRow("no scores", Tensor({2, 0}), 3),
            topKRow("no picks", tied, 0)};
  std::ranges::move(longTopKRows(), std::back_inserter(rows));
  return rows;
}

// These round as float32 does, since overlaps on a grid fall right on the thresholds.
float areaOf(const float* box) { return (box[2] - box[0]) * (box[3] - box[1]); }

float sharedArea(const float* a, const float* b) {
  const float width = std::fmin(a[2], b[2]) - std::fmax(a[0], b[0]);
  const float height = std::fmin(a[3], b[3]) - std::fmax(a[1], b[1]);
  return width > 0 && height > 0 && !std::isnan(areaOf(a) + areaOf(b)) ? width * height : 0;
}

float iouOf(const float* a, const float* b) {
  const float shared = sharedArea(a, b);
  return shared > 0 ? shared / (areaOf(a) + areaOf(b) - shared) : 0;
}

Row nmsRow(std::string name, const Tensor& boxes, const Tensor& groups, float iou, int64_t limit) {
  const int64_t batch = boxes.shape()[0], count = boxes.shape()[1];
  Expected picks{{batch, limit}, {}, DType::i32};
  for (int64_t n = 0; n < batch; ++n) {
    const float* box = boxes.values().data() + n * count * 4;
    const int32_t* group = groups.values<int32_t>().data() + n * count;
    std::vector<int> kept;
    for (int index = 0; index < count; ++index) {
      const auto suppresses = [&](int other) {
        return group[other] == group[index] && iouOf(box + 4 * other, box + 4 * index) > iou;
      };
      if (group[index] >= 0 && std::ranges::none_of(kept, suppresses)) kept.push_back(index);
    }
    appendPadded(picks, kept);
  }
  return {name, {boxes, groups}, {{"iou", {iou}}}, {picks}};
}

/// Each box overlaps only its neighbours, so whether it is kept depends on all the boxes before it.
Row chainRow(int count) {
  Tensor boxes({1, count, 4});
  for (int at = 0; at < count; ++at)
    std::ranges::copy(std::vector{2 * at, 0, 2 * at + 3, 1}, &boxes.values()[4 * at]);
  return nmsRow("chain", boxes, randomIntegers({1, count}, 0, 0, 1), 0.1, count);
}

DET_KERNEL_ROWS(nms) {
  const auto row = [](std::string name, Shape shape, int extent, int groups, float iou, int64_t limit) {
    return nmsRow(name, randomBoxes(shape[0], shape[1], extent, 1), randomIntegers(shape, -1, groups - 1, 2),
                  iou, limit);
  };
  return {row("few", {2, 37}, 8, 2, 0.5, 40), row("many", {3, 1501}, 40, 3, 0.5, 1501),
          row("cut at the limit", {2, 700}, 30, 1, 0.7, 33),
          // A GPU takes these in stages. Few of the first one's boxes are kept, so it needs them all.
          row("stages", {9, 2100}, 9, 2, 0.5, 900),
          row("limit in the first stage", {9, 1100}, 40, 2, 0.5, 50), chainRow(1100),
          row("many groups", {1, 900}, 6, 200, 0.3, 900), row("any overlap", {1, 200}, 30, 1, 0, 200),
          row("equal boxes stay at 1", {1, 99}, 2, 1, 1, 99), row("only padding", {2, 9}, 8, 0, 0.5, 4),
          row("no boxes", {2, 0}, 8, 1, 0.5, 4), row("no picks", {2, 9}, 8, 1, 0.5, 0),
          nmsRow("large groups", randomBoxes(1, 90, 6, 1),
                 randomIntegers({1, 90}, INT32_MAX - 2, INT32_MAX, 2), 0.3, 90),
          nmsRow("wild boxes", withWildBoxes(randomBoxes(1, 30, 9, 1)), randomIntegers({1, 30}, 0, 0, 2), 0.5,
                 30)};
}

Row matchRow(std::string name, const Tensor& truth, const Tensor& boxes, int keepBest, int leastLabel = -2) {
  constexpr float kPositive = 0.5, kNegative = 0.25;
  const int64_t batch = truth.shape()[0], objects = truth.shape()[1], count = boxes.shape()[1];
  const Tensor labels = randomIntegers({batch, objects}, leastLabel, 4, 3);
  Tensor planes({boxes.shape()[0], 4, count});
  for (int64_t at = 0; at < boxes.size(); ++at) {
    planes.values()[(at / 4 / count * 4 + at % 4) * count + at / 4 % count] = boxes.values()[at];
  }
  Expected matches{{batch, count}, {}, DType::i32};
  for (int64_t n = 0; n < batch; ++n) {
    const float* targets = truth.values().data() + n * objects * 4;
    const float* own = boxes.values().data() + n % boxes.shape()[0] * count * 4;
    std::vector<float> highest(objects);
    for (int64_t pair = 0; pair < objects * count; ++pair) {
      highest[pair / count] =
          std::fmax(highest[pair / count], iouOf(targets + pair / count * 4, own + pair % count * 4));
    }
    for (const float* box = own; box < own + count * 4; box += 4) {
      float best = 0;
      int index = -1;
      bool isBest = false, inCrowd = false;
      for (int object = 0; object < objects; ++object) {
        const int label = labels.values<int32_t>()[n * objects + object];
        if (label == -2 && sharedArea(targets + object * 4, box) > std::fmax(areaOf(box) / 2, 0))
          inCrowd = true;
        const float iou = label < 0 ? 0 : iouOf(targets + object * 4, box);
        if (keepBest == 1 && iou > 0 && iou == highest[object]) isBest = true;
        if (iou > best) best = iou, index = object;
      }
      matches.values.push_back(best >= kPositive || isBest ? index : best < kNegative && !inCrowd ? -1 : -2);
    }
    for (int64_t object = 0; keepBest == 2 && object < objects; ++object) {
      if (labels.values<int32_t>()[n * objects + object] < 0 || !(highest[object] > 0)) continue;
      int64_t at = 0;
      while (iouOf(targets + object * 4, own + at * 4) != highest[object]) ++at;
      matches.values[n * count + at] = object;
    }
  }
  const Settings settings{
      {"positive", {kPositive}}, {"negative", {kNegative}}, {"keepBest", {double(keepBest)}}};
  return {name, {truth, labels, planes}, settings, {matches}};
}

DET_KERNEL_ROWS(match) {
  Rows rows;
  for (const int keepBest : {0, 1, 2}) {
    rows.push_back(matchRow("proposals", randomBoxes(2, 9, 12, 1), randomBoxes(2, 101, 12, 2), keepBest));
    rows.push_back(matchRow("anchors", randomBoxes(2, 21, 60, 1), randomBoxes(1, 9003, 60, 2), keepBest));
    rows.push_back(matchRow("few boxes", randomBoxes(1, 30, 20, 1), randomBoxes(1, 11, 20, 2), keepBest));
    rows.push_back(matchRow("wild boxes", withWildBoxes(randomBoxes(1, 12, 9, 1)),
                            withWildBoxes(randomBoxes(1, 40, 9, 2)), keepBest, 0));
    rows.push_back(matchRow("no objects", randomBoxes(2, 0, 9, 1), randomBoxes(1, 19, 9, 2), keepBest));
    rows.push_back(matchRow("no boxes", randomBoxes(2, 3, 9, 1), randomBoxes(2, 0, 9, 2), keepBest));
  }
  return rows;
}

}  // namespace
}  // namespace det::test
