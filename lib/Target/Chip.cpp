//===- Chip.cpp - Facts about each chip -----------------------------------===//

#include "pto/Target/Chip.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr MemoryInfo memory(int64_t kib, int64_t alignment,
                                   int64_t reservedKib = 0) {
  return {kib * 1024, (kib - reservedKib) * 1024, alignment};
}

// The top 8 KiB of vec is library scratch on A3 and reserved on A5. The matrix
// buffers are addressed in whole fractals, and quantised stores drop the low
// seven bits of a scaling address.
static constexpr Chip chips[] = {
    {Arch::A3,
     "a3",
     {{/*Zero=*/{}, /*GM=*/{}, /*Mat=*/memory(512, 32),
       /*Left=*/memory(64, 512), /*Right=*/memory(64, 512),
       /*Acc=*/memory(128, 1024), /*Vec=*/memory(192, 32, 8),
       /*Bias=*/memory(1, 64), /*Scaling=*/memory(2, 128)}}},
    {Arch::A5,
     "a5",
     {{/*Zero=*/{}, /*GM=*/{}, /*Mat=*/memory(512, 32),
       /*Left=*/memory(64, 512), /*Right=*/memory(64, 512),
       /*Acc=*/memory(256, 1024), /*Vec=*/memory(256, 32, 8),
       /*Bias=*/memory(4, 64), /*Scaling=*/memory(4, 128)}}},
};

ArrayRef<Chip> Chip::all() { return chips; }

const Chip &Chip::get(Arch arch) { return chips[static_cast<unsigned>(arch)]; }

std::optional<Arch> pto::parseArch(StringRef name) {
  return llvm::StringSwitch<std::optional<Arch>>(name)
      .CasesLower({"a2", "a2a3", "a3"}, Arch::A3)
      .CaseLower("a5", Arch::A5)
      .Default(std::nullopt);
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
