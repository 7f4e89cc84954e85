#include "addon/values.h"

#include <algorithm>

namespace det::addon {
namespace {

constexpr int64_t kMaxOffset = int64_t(1) << 46;

double toNumber(Napi::Value value) { return value.As<Napi::Number>().DoubleValue(); }

DType toDType(Napi::Value value) {
  const std::string name = value.As<Napi::String>();
  const auto found = std::ranges::find(kDTypeNames, name);
  require(found != std::end(kDTypeNames), "dtype must be f32, i32, u8, bf16 or f16");
  return DType(found - kDTypeNames);
}

Place toPlace(Napi::Object place) {
  if (place.Has("buffer")) return {Place::Kind::buffer, 0, fromHandle<Storage>(place.Get("buffer"))};
  if (place.Has("offset"))
    return {Place::Kind::arena, toInteger(place.Get("offset"), 0, kMaxOffset, "offset"), {}};
  return {Place::Kind::argument,
          toInteger(place.Get("argument"), 0, INT32_MAX, "argument"),
          {},
          place.Get("ragged").ToBoolean()};
}

}  // namespace

int64_t toInteger(Napi::Value value, int64_t low, int64_t high, const char* what) {
  return checkedInteger(toNumber(value), low, high, what);
}

Bytes toBytes(Napi::Value value) {
  require(value.IsTypedArray(), "a typed array was expected");
  void* data = nullptr;
  napi_get_typedarray_info(value.Env(), value, nullptr, nullptr, &data, nullptr, nullptr);
  return {static_cast<std::byte*>(data), value.As<Napi::TypedArray>().ByteLength()};
}

Attributes toAttributes(Napi::Value value) {
  const auto object = value.As<Napi::Object>();
  const Napi::Array names = object.GetPropertyNames();
  Attributes attributes;
  for (uint32_t index = 0; index < names.Length(); ++index) {
    const Napi::Value name = names.Get(index), entry = object.Get(name);
    attributes.set(name.ToString(), entry.IsArray() ? toList(entry, toNumber) : std::vector{toNumber(entry)});
  }
  return attributes;
}

PlacedOperand toOperand(Napi::Value value) {
  if (value.IsUndefined()) return {{DType::f32, {}, nullptr, false}, {}};
  const auto object = value.As<Napi::Object>();
  const auto toExtent = [](Napi::Value extent) { return toInteger(extent, 0, INT32_MAX, "an extent"); };
  // GCC 12 destroys a nested aggregate twice when a later initialiser throws.
  const Operand operand{toDType(object.Get("dtype")), toList(object.Get("shape"), toExtent)};
  return {operand, toPlace(object.Get("place").As<Napi::Object>())};
}

}  // namespace det::addon
