// Checked conversions between JavaScript values and the runtime's types.
#pragma once

#include <napi.h>

#include "runtime/program.h"

namespace det::addon {

int64_t toInteger(Napi::Value value, int64_t low, int64_t high, const char* what);
Bytes toBytes(Napi::Value value);
Attributes toAttributes(Napi::Value value);
PlacedOperand toOperand(Napi::Value value);

template <class Convert>
auto toList(Napi::Value value, Convert convert) {
  require(value.IsArray(), "an array was expected");
  const auto array = value.As<Napi::Array>();
  std::vector<decltype(convert(value))> list;
  for (uint32_t index = 0, length = array.Length(); index < length; ++index)
    list.push_back(convert(array.Get(index)));
  return list;
}

template <class T>
constexpr napi_type_tag kTag{0x6465742d6e617469, std::is_same_v<T, Storage> ? 1 : 2};

/// An opaque value that shares in owning `object`. Its `bytes` tell the garbage collector what it holds.
template <class T>
Napi::Value toHandle(Napi::Env env, std::shared_ptr<T> object, int64_t bytes) {
  using Shared = std::shared_ptr<T>;
  const auto handle =
      Napi::External<Shared>::New(env, new Shared(std::move(object)), [bytes](Napi::Env env, Shared* shared) {
        int64_t total;
        napi_adjust_external_memory(env, -bytes, &total);
        delete shared;
      });
  handle.TypeTag(&kTag<T>);
  Napi::MemoryManagement::AdjustExternalMemory(env, bytes);
  return handle;
}

template <class T>
std::shared_ptr<T>& shareOf(Napi::Value value) {
  const auto handle = value.As<Napi::External<std::shared_ptr<T>>>();
  require(value.IsExternal() && handle.CheckTypeTag(&kTag<T>), "a handle of another kind was expected");
  return *handle.Data();
}

template <class T>
std::shared_ptr<T> fromHandle(Napi::Value value) {
  const std::shared_ptr<T>& share = shareOf<T>(value);
  require(share != nullptr, "the handle has been released");
  return share;
}

}  // namespace det::addon
