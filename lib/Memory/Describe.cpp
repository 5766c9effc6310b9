//===- Describe.cpp - Buffers as plain data and as text -------------------===//

#include "Describe.h"

#include "Packing.h"
#include "pto/Analysis/CallGraph.h"
#include "pto/Dialect/Attributes.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;

static unsigned getLine(Operation *op) {
  return getTextPosition(op->getLoc()).line;
}

std::string pto::describe(const Buffer &buffer) {
  return buffer.op->getNumResults() && !isa<func::CallOp>(buffer.op) &&
                 !getSpelling(buffer.op->getResult(0)).empty()
             ? describeValue(buffer.op->getResult(0))
             : getName(buffer);
}

std::string pto::getName(const Buffer &buffer) {
  if (auto call = dyn_cast<func::CallOp>(buffer.op))
    return ("@" + call.getCallee()).str();
  if (isa<func::FuncOp>(buffer.op))
    return "(other functions)";
  StringRef name = getSpelling(buffer.op->getResult(0));
  if (!name.empty())
    return name.str();
  if (!isa<TileBufType>(buffer.op->getResult(0).getType()))
    return "(buffer)";
  return "(scratch)";
}

/// Null unless `buffer` is a multi-buffer, or is about to become one.
static MultiTileBufType getSlots(const Buffer &buffer) {
  if (!buffer.op->getNumResults() || isa<func::CallOp>(buffer.op))
    return {};
  Type type = buffer.op->getResult(0).getType();
  return buffer.alternatesIn ? MultiTileBufType::get(type.getContext(),
                                                     cast<TileBufType>(type), 2)
                             : dyn_cast<MultiTileBufType>(type);
}

FunctionPlan pto::describeTiles(func::FuncOp function, const Liveness &liveness,
                                ArrayRef<Buffer> buffers) {
  FunctionPlan plan;
  plan.name = function.getName();
  plan.stepLines = liveness.getStepLines();
  for (const Liveness::Step &step : liveness.steps) {
    std::string source = citeFrontend(step.op->getLoc());
    // The end of a region lies at its last op.
    plan.stepSources.push_back(
        source.empty() && step.op->hasTrait<OpTrait::IsTerminator>()
            ? plan.stepSources.back()
            : source);
  }
  for (const Buffer &buffer : buffers) {
    plan.tiles.push_back({getName(buffer), getLine(buffer.op), buffer.memory,
                          buffer.address, buffer.bytes, buffer.live,
                          buffer.op->getLoc()});
    if (MultiTileBufType type = getSlots(buffer)) {
      plan.tiles.back().slots = type.getCount();
      plan.tiles.back().slotStride = type.getSlotStride(getChip(function));
    }
  }
  return plan;
}

MemoryPlan pto::describeMemory(ModuleOp module) {
  MemoryPlan plan;
  const Chip &chip = getChip(module);
  Handles handles(chip);
  for (auto function : getCalleesFirst(module)) {
    if (function.isExternal())
      continue;
    Liveness liveness(function, handles);
    plan.push_back(describeTiles(function, liveness, liveness.buffers));
    std::array<std::vector<Item>, numMemories> items;
    for (const Buffer &buffer : liveness.buffers) {
      Item &item = items[unsigned(buffer.memory)].emplace_back();
      item.bytes = buffer.bytes;
      item.address = buffer.address.value_or(0);
      item.isFixed = buffer.address.has_value();
      item.live = buffer.live;
    }
    for (auto [index, used] : llvm::enumerate(items))
      if (!used.empty()) {
        Pressure peak = getPeakPressure(used);
        plan.back().memories.push_back(
            {Memory(index), chip[Memory(index)].bytes, getExtent(used),
             peak.bytes, peak.moment});
      }
  }
  return plan;
}

/// ` (gate.py:250-253)`, or as much of it as is known.
static std::string citeSpan(StringRef first, StringRef last) {
  if (first.empty() || last.empty() || first == last)
    return first.empty() && last.empty()
               ? ""
               : (" (" + (first.empty() ? last : first) + ")").str();
  auto [file, line] = last.rsplit(':');
  return (" (" + first + "-" + (first.rsplit(':').first == file ? line : last) +
          ")")
      .str();
}

static void print(const FunctionPlan &plan, raw_ostream &os) {
  auto spell = [](Memory memory) { return enums::MemoryMode[memory].spelling; };
  os << "memory plan of @" << plan.name << "\n";
  for (const MemoryUse &use : plan.memories)
    os << llvm::formatv(
        "  {0}: {1} of {2} bytes; at most {3} live, at line {4}{5}\n",
        spell(use.memory), use.extent, use.capacity, use.peak,
        plan.stepLines[use.peakMoment / 2],
        citeSpan(plan.stepSources[use.peakMoment / 2], ""));
  size_t width = 4;
  for (const PlannedTile &tile : plan.tiles)
    width = std::max(width, tile.name.size());
  auto printRow = [&](StringRef name, StringRef memory, auto address,
                      auto bytes) {
    os << "  " << llvm::left_justify(name, width)
       << llvm::formatv("  {0,-7} {1,7} {2,7}  ", memory, address, bytes);
  };
  printRow("tile", "memory", "address", "bytes");
  os << "live at lines\n";
  for (const PlannedTile &tile : plan.tiles) {
    printRow(tile.name, spell(tile.memory),
             tile.address ? std::to_string(*tile.address) : "?", tile.bytes);
    llvm::interleaveComma(tile.live, os, [&](Span span) {
      os << plan.stepLines[span.begin / 2] << "-"
         << plan.stepLines[span.end / 2]
         << citeSpan(plan.stepSources[span.begin / 2],
                     plan.stepSources[span.end / 2]);
    });
    os << (tile.live.empty() ? "never\n" : "\n");
  }
}

std::string pto::formatMemoryPlan(const MemoryPlan &plan) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (const FunctionPlan &function : plan)
    if (!function.tiles.empty())
      print(function, os);
  return text;
}
