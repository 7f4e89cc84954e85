#include "runtime/driver.h"

#include <cstdlib>

#include "runtime/system.h"

namespace det {
namespace {

/// The driver's codes for a machine that has cards, but whose driver is only half installed: its services are
/// not ready, or its library does not suit its kernel module or the card.
constexpr int kFirstInstallationError = 802, kLastInstallationError = 804;

}  // namespace

bool driverSeesCard() {
  // Never unloaded: the driver has threads and exit handlers of its own.
  const system::Library library("libcuda.so.1");
  if (!library.handle) return false;
  const auto initialise = library.find<int(unsigned)>("cuInit");
  const auto countCards = library.find<int(int*)>("cuDeviceGetCount");
  if (!initialise || !countCards) return false;
  const int status = initialise(0);
  // Such a driver fails before it reads the variable.
  if (status >= kFirstInstallationError && status <= kLastInstallationError)
    return !std::getenv("CUDA_VISIBLE_DEVICES");
  int cards = 0;
  return status == 0 && countCards(&cards) == 0 && cards > 0;
}

}  // namespace det
