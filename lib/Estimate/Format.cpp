//===- Format.cpp - Estimates as text -------------------------------------===//

#include "pto/Estimate/Estimate.h"

#include "pto/Analysis/Hazards.h"
#include "pto/Dialect/Locations.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using Wait = KernelEstimate::Wait;

std::string KernelEstimate::getName(Track track) const {
  StringRef pipe =
      track.pipe == Pipe::All ? "all pipes" : pto::getName(track.pipe);
  return cores.size() == 1 ? pipe.str()
                           : (cores[track.core] + " " + pipe).str();
}

std::string KernelEstimate::describe(int site) const {
  if (site < 0)
    return "scalar code";
  std::string place = cite(sites[site].loc);
  return sites[site].name + (place.empty() ? "" : " (" + place + ")");
}

const KernelEstimate::Load &KernelEstimate::getBusiest() const {
  return *llvm::max_element(loads,
                            [](Load a, Load b) { return a.cycles < b.cycles; });
}

std::string KernelEstimate::describe(const Wait &wait) const {
  std::string text;
  llvm::raw_string_ostream os(text);
  std::string tile = wait.tile.empty() ? "" : " " + wait.tile;
  os << llvm::formatv("{0} cycles in {1} on {2}: {3} ", wait.cycles,
                      wait.count == 1 ? "1 wait"
                                      : std::to_string(wait.count) + " waits",
                      getName(wait.track), describe(wait.waiter));
  std::string other = describe(wait.awaited);
  if (wait.kind == Wait::Data)
    os << "needs" << tile << " from " << other;
  else if (wait.kind == Wait::Reuse)
    os << "overwrites" << tile << " only after " << other;
  else
    os << (wait.kind == Wait::Barrier ? "waits at a barrier for "
                                      : "waits for ")
       << other << (wait.kind == Wait::OtherCore ? " on another core" : "")
       << (tile.empty() ? "" : ", because of") << tile;
  return text;
}

static void print(const KernelEstimate &kernel, raw_ostream &os) {
  auto getShare = [&](int64_t cycles) {
    return double(cycles) / double(std::max<int64_t>(kernel.blockCycles, 1));
  };
  os << "estimate of @" << kernel.name << " on " << kernel.chip->name;
  if (kernel.blocks == 1)
    os << ", for 1 block";
  else
    os << ", for " << kernel.blocks << " blocks"
       << (kernel.rounds > 1
               ? " in " + std::to_string(kernel.rounds) + " rounds"
               : "")
       << "; block " << kernel.slowestBlock << " is the slowest";
  os << '\n';
  for (const std::string &assumption : kernel.assumptions)
    os << "assumed: " << assumption << '\n';
  os << llvm::formatv("total: {0} cycles, {1:F2} us\n", kernel.getCycles(),
                      kernel.toMicroseconds(kernel.getCycles()));
  for (auto [index, load] : llvm::enumerate(kernel.loads)) {
    bool opens =
        !index || kernel.loads[index - 1].track.core != load.track.core;
    os << (!opens  ? ", "
           : index ? "\nbusy: "
                   : "busy: ")
       << (opens ? kernel.getName(load.track) : getName(load.track.pipe).str())
       << llvm::formatv(" {0:P0}", getShare(load.cycles));
  }
  const KernelEstimate::Load &busiest = kernel.getBusiest();
  os << llvm::formatv("\nbound: {0} cycles, set by {1}\n",
                      busiest.cycles * kernel.rounds,
                      kernel.getName(busiest.track));
  constexpr size_t maxWaits = 5;
  size_t shown = 0;
  for (const Wait &wait : kernel.waits)
    if (!wait.isAtEnd && shown < maxWaits)
      os << (shown++ ? "  " : "costliest waits:\n  ") << kernel.describe(wait)
         << '\n';
  for (const std::string &advice : kernel.advice)
    os << "advice: " << advice << '\n';
}

std::string pto::formatEstimates(ArrayRef<KernelEstimate> kernels) {
  if (kernels.empty())
    return "no kernel to estimate: each function is private, or has no body\n";
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleave(
      kernels, os, [&](const KernelEstimate &kernel) { print(kernel, os); },
      "\n");
  return text;
}
