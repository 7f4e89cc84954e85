#include "cpu/planar/source.h"

#include "cpu/planar/transposition.h"

namespace det::planar {

Part::Part(const Call& call, size_t index, int64_t batch, const Map& reader, std::span<const double> range)
    : isEncoded_(call.has(index) && call.inputs[index].dtype == DType::i32),
      doublings_(int(checkedInteger(range[2], 0, 8, "a part's doublings"))),
      map_{reader.height >> doublings_, reader.width >> doublings_, 0} {
  require(map_.pixels() << 2 * doublings_ == reader.pixels(), "a part's size does not divide the input's");
  if (isEncoded_) {
    const auto array = call.input<int32_t>(index, {batch, vectorsOf(map_), kAny, kLanes});
    data_ = reinterpret_cast<const float*>(array.data);
    map_.channels = 2 * (array.shape[2] - 1);
  } else {
    const auto array = call.input<float>(index, {batch, map_.height, map_.width, kAny});
    data_ = array.data;
    map_.channels = array.shape[3];
  }
  first_ = checkedInteger(range[0], 0, map_.channels - 1, "a part's first channel");
  channels_ = checkedInteger(range[1], 1, map_.channels - first_, "a part's channels");
  require(!isEncoded_ || first_ % 2 == 0, "a part starts within a word");
}

Encoded Part::inPlace(int64_t image) const {
  Encoded map = Encoded::of(data_, map_.channels) + image * vectorsOf(map_);
  map.words += first_ / 2 * kLanes;
  return map;
}

std::optional<Colours> Part::colours(int64_t image) const {
  if (isEncoded_ || doublings_ > 0 || channels_ != map_.channels || !Colours::suits(map_))
    return std::nullopt;
  return Colours{data_ + image * map_.size(), map_};
}

void Part::foresee(int64_t image, Range pixels, Upcoming& upcoming) const {
  const auto at = [&](int64_t pixel) {
    pixel = minimum(pixel >> 2 * doublings_, map_.pixels());
    return isEncoded_ ? data_ + (image * vectorsOf(map_) + divideUp(pixel, kLanes)) * strideOf(map_.channels)
                      : data_ + image * map_.size() + pixel * map_.channels;
  };
  upcoming.add(at(pixels.begin), at(pixels.end));
}

// Each turn takes the lanes that lie in two neighbouring vectors. Pixels do not decrease along the lanes.
Floats Part::gatherWords(int64_t image, Ints pixels, float* words) const {
  const Encoded map = inPlace(image);
  const int64_t count = wordsOf(channels_) * kLanes, last = vectorsOf(map_) - 1;
  Floats norms{};
  int32_t next = maximum(firstNonNegative(pixels), 0);
  for (bool isFirst = true; next >= 0; isFirst = false, next = firstNonNegative(pixels)) {
    const int64_t vector = next / kLanes;
    const Encoded a = map + vector, b = map + minimum(vector + 1, last);
    const Ints indices = pixels - int32_t(vector * kLanes), isHere = Words(indices) < 2 * kLanes;
    const auto picked = [&](int64_t at) { return pick(load(a.words + at), load(b.words + at), indices); };
    if (isFirst) {
      for (int64_t at = 0; at < count; at += kLanes) store(words + at, picked(at));
    } else {
      for (int64_t at = 0; at < count; at += kLanes)
        store(words + at, isHere ? picked(at) : load(words + at));
    }
    norms = isHere ? pick(load(a.norms), load(b.norms), indices) : norms;
    pixels |= isHere;
  }
  return norms;
}

void Part::gatherFloats(int64_t image, Ints pixels, float* values) const {
  const float* first = data_ + image * map_.size() + first_;
  rowsToLanes([&](int lane) { return first + maximum(pixels[lane], 0) * map_.channels; }, channels_, values);
}

Floats Part::gather(int64_t image, Ints pixels, float* words, float* spare) const {
  if (isEncoded_) return gatherWords(image, pixels, words);
  gatherFloats(image, pixels, spare);
  const Floats norms = encode(spare, channels_, words);
  return pixels < 0 ? Floats{} : norms;
}

void Part::addTo(int64_t image, int64_t vector, float* values, float* spare) const {
  const int64_t count = channels_ * kLanes;
  const auto pixels = [&] {
    const Places places(vector, int32_t(map_.width << doublings_));
    return pixelsAt(places.y, places.x) | (places.y >= int32_t(map_.height << doublings_));
  };
  if (!isEncoded_) {
    gatherFloats(image, pixels(), spare);
    for (int64_t at = 0; at < count; at += kLanes) store(values + at, load(values + at) + load(spare + at));
    return;
  }
  const float* from = isInPlace() ? (inPlace(image) + vector).words : spare;
  const Floats unit =
      unitOf(isInPlace() ? load((inPlace(image) + vector).norms) : gatherWords(image, pixels(), spare));
  for (int64_t at = 0; at < count; at += 2 * kLanes) {
    const Floats words = load(from + at / 2);
    store(values + at, load(values + at) + firstOfPair(words) * unit);
    store(values + at + kLanes, load(values + at + kLanes) + secondOfPair(words) * unit);
  }
}

Source::Source(const Map& input, std::vector<Part> parts) : input_(input), parts_(std::move(parts)) {
  int64_t channels = 0;
  for (const Part& part : parts_) {
    require(channels % 2 == 0, "a part starts within a word");
    channels += part.channels();
  }
  require(channels == input.channels, "the parts do not add up to the input's channels");
}

bool Source::split(int64_t image, Range vectors, float* memory, int64_t phaseStride) const {
  if (parts_.size() > 1 || !parts_[0].isInPlace() || !hasWholePairs(input_)) return false;
  const Encoded map = parts_[0].inPlace(image);
  const int64_t size = wordsOf(input_.channels) * kLanes;
  forEachPair(input_, vectors, [&](int64_t index, int phaseY, int64_t pixel) {
    float *even = memory + 2 * phaseY * phaseStride + index * (size + kLanes), *odd = even + phaseStride;
    const Encoded pair = map + maximum<int64_t>(pixel, 0) / kLanes;
    const auto deal = [&](const float* from, int64_t at) {
      const Floats a = load(from), b = load(from + pair.stride);
      store(even + at, pick(a, b, 2 * laneIndices()));
      store(odd + at, pick(a, b, 2 * laneIndices() + 1));
    };
    for (int64_t at = 0; at < size; at += kLanes) deal(pair.words + at, at);
    deal(pair.norms, size);
    if (pixel < 0) store(even + size, Floats{}), store(odd + size, Floats{});
  });
  return true;
}

Encoded Source::read(int64_t image, const Phase& phase, Range vectors, float* memory, float* spare) const {
  const auto isInPlace = [&](const Part& part) { return phase.stride == 1 && part.isInPlace(); };
  if (parts_.size() == 1 && isInPlace(parts_[0])) return parts_[0].inPlace(image) + vectors.begin;
  const int64_t stride = strideOf(input_.channels);
  float* to = memory;
  for (int64_t vector = vectors.begin; vector < vectors.end; ++vector, to += stride) {
    const Places places(vector, phase.width);
    const Ints y = places.y * phase.stride + phase.y, x = places.x * phase.stride + phase.x;
    const Ints isOutside = (y >= int32_t(input_.height)) | (x >= int32_t(input_.width));
    const auto gather = [&](const Part& part, float* words) {
      return part.gather(image, part.pixelsAt(y, x) | isOutside, words, spare + parts_.size() * kLanes);
    };
    if (parts_.size() == 1) {
      store(to + stride - kLanes, gather(parts_[0], to));
      continue;
    }
    Floats squares{};
    float *words = to, *norms = spare;
    for (const Part& part : parts_) {
      const Floats own = isInPlace(part) ? load((part.inPlace(image) + vector).norms) : gather(part, words);
      store(norms, own);
      squares += own * own;
      norms += kLanes, words += wordsOf(part.channels()) * kLanes;
    }
    const Floats joint = squareRoot(squares) * kHeadroom, inverse = 1 / joint;
    store(words, joint);
    words = to, norms = spare;
    for (const Part& part : parts_) {
      rescale(isInPlace(part) ? (part.inPlace(image) + vector).words : words, wordsOf(part.channels()),
              load(norms) * inverse, words, kLanes);
      norms += kLanes, words += wordsOf(part.channels()) * kLanes;
    }
  }
  return Encoded::of(memory, input_.channels);
}

}  // namespace det::planar
