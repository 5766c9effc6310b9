//===- Chip.cpp - Facts about each chip -----------------------------------===//

#include "pto/Target/Chip.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr MemoryInfo memory(int64_t kib, int64_t alignment,
                                   int64_t reservedKib = 0) {
  return {kib * 1024, (kib - reservedKib) * 1024, alignment};
}

static constexpr llvm::StringLiteral namesOfA3[] = {"a2", "a2a3"};
static constexpr llvm::StringLiteral devicesOfA5[] = {"Ascend950",
                                                      "Ascend910_95"};

static constexpr Timing::Path pathsOfA3[] = {
    {Memory::GM, Memory::Vec, 58.6},   {Memory::Vec, Memory::GM, 109.4},
    {Memory::GM, Memory::Mat, 78.4},   {Memory::Mat, Memory::Left, 256},
    {Memory::Mat, Memory::Right, 128}, {Memory::Acc, Memory::GM, 40.6},
    {Memory::Acc, Memory::Mat, 74.3},  {Memory::Acc, Memory::Vec, 74.3},
    {Memory::Vec, Memory::Mat, 109.4}};

static constexpr Timing timingOfA3 = {
    .cyclesPerMicrosecond = 1850,
    .cubeCores = 24,
    .vector = {{/*Add=*/{2, 24},     /*Multiply=*/{2, 25},
                /*Logic=*/{2, 20},
                /*Divide=*/{4, 30},  /*Exp=*/{2, 31},
                /*Log=*/{2, 33},
                /*Sqrt=*/{2, 39},    /*Rsqrt=*/{1, 24},
                /*Clamp=*/{1, 23},
                /*Scale=*/{1, 26},   /*AddScalar=*/{1, 31},
                /*Abs=*/{1, 29},
                /*Copy=*/{1, 24},    /*Convert=*/{2, 32},
                /*Select=*/{2, 27},
                /*Compare=*/{2, 36}, /*Reduce=*/{7, 46},
                /*Merge=*/{78, 20},
                /*Gather=*/{47, 0},  /*Other=*/{2, 6}}},
    .productLatency = 6,
    .paths = pathsOfA3,
    .otherBytesPerCycle = 18.6,
    .sharedBytesPerCycle = 1840,
    .globalLatency = 300,
    .scalarGlobalAccess = 20,
    .scalarLocalAccess = 4};

/// Only a few vector instructions have figures of their own.
static constexpr Timing timingOfA5 = [] {
  using enum VectorInstruction;
  Timing timing = timingOfA3;
  timing.cubeCores = 36;
  timing.sharedBytesPerCycle *= 36.0 / timingOfA3.cubeCores;
  for (Timing::Vector &each : timing.vector)
    each.latency = 55;
  for (auto [kind, cost] :
       {std::pair<VectorInstruction, Timing::Vector>(Add, {1.25, 55}),
        {Multiply, {1.19, 56}},
        {Exp, {1.97, 63}},
        {Divide, {1.91, 65}},
        {Rsqrt, {4.03, 76}},
        {Select, {1.93, 59}}})
    timing.vector[unsigned(kind)] = cost;
  return timing;
}();

double Timing::getRate(Memory from, Memory to) const {
  for (const Path &path : paths)
    if (path.from == from && path.to == to)
      return path.bytesPerCycle;
  return otherBytesPerCycle;
}

// The top 8 KiB of vec is library scratch on A3 and reserved on A5. The matrix
// buffers are addressed in whole fractals, and quantised stores drop the low
// seven bits of a scaling address.
static constexpr Chip chips[] = {
    {.name = "a3",
     .aliases = namesOfA3,
     .devices = {},
     .library = Library::A3,
     .memories = {{/*Zero=*/{}, /*GM=*/{}, /*Mat=*/memory(512, 32),
                   /*Left=*/memory(64, 512), /*Right=*/memory(64, 512),
                   /*Acc=*/memory(128, 1024), /*Vec=*/memory(192, 32, 8),
                   /*Bias=*/memory(1, 64), /*Scaling=*/memory(2, 128)}},
     .ordersVectorPipe = false,
     .waitsStopCore = true,
     .hasDirectFifos = false,
     .hasLibraryScratch = true,
     .simtVecBytes = {},
     .hasRowMajorLeft = true,
     .copiesOnlyRows = false,
     .loadsColumnsIntoBoxes = false,
     .hasNarrowFixpipeModes = false,
     .timing = timingOfA3},
    {.name = "a5",
     .aliases = {},
     .devices = devicesOfA5,
     .library = Library::A5,
     .memories = {{/*Zero=*/{}, /*GM=*/{}, /*Mat=*/memory(512, 32),
                   /*Left=*/memory(64, 512), /*Right=*/memory(64, 512),
                   /*Acc=*/memory(256, 1024), /*Vec=*/memory(256, 32, 8),
                   /*Bias=*/memory(4, 64), /*Scaling=*/memory(4, 128)}},
     .ordersVectorPipe = true,
     .waitsStopCore = false,
     .hasDirectFifos = true,
     .hasLibraryScratch = false,
     .simtVecBytes = {128 << 10, 216 << 10},
     .hasRowMajorLeft = false,
     .copiesOnlyRows = true,
     .loadsColumnsIntoBoxes = true,
     .hasNarrowFixpipeModes = true,
     .timing = timingOfA5},
};

ArrayRef<Chip> Chip::all() { return chips; }

const Chip *Chip::find(StringRef name) {
  auto matches = [&](StringRef own) { return name.equals_insensitive(own); };
  for (const Chip &chip : chips)
    if (matches(chip.name) || llvm::any_of(chip.aliases, matches))
      return &chip;
  return nullptr;
}

const Chip *Chip::findByDevice(StringRef device) {
  for (const Chip &chip : chips)
    for (StringRef prefix : chip.devices)
      if (device.starts_with(prefix))
        return &chip;
  return nullptr;
}

std::string Chip::listNames() {
  SmallVector<StringRef> names;
  for (const Chip &chip : chips) {
    llvm::append_range(names, chip.aliases);
    names.push_back(chip.name);
  }
  StringRef last = names.pop_back_val();
  return llvm::join(names, ", ") + " or " + last.str();
}

Pipe pto::getMovePipe(Memory from, Memory to) {
  if (from == Memory::GM)
    return Pipe::MTE2;
  if (from == Memory::Acc || to == Memory::Scaling)
    return Pipe::FIX;
  if (from == Memory::Mat && to != Memory::GM)
    return Pipe::MTE1;
  return to == Memory::Vec ? Pipe::V : Pipe::MTE3;
}

Core pto::getOwner(Memory memory) {
  return memory == Memory::Vec ? Core::Vector : Core::Cube;
}
