//===- Printing.cpp - The printed form of each analysis -------------------===//

#include "pto/Analysis/Printing.h"

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "pto/Analysis/Hazards.h"
#include "pto/Analysis/Liveness.h"
#include "pto/Analysis/Ranges.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Scalars.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pto;

static unsigned getLine(Location loc) { return getTextPosition(loc).line; }

static std::string spell(std::optional<int64_t> number) {
  return number && *number > -Interval::unbounded &&
                 *number < Interval::unbounded
             ? llvm::itostr(*number)
             : "?";
}

static std::string spell(Interval range) {
  return range.isPoint()
             ? spell(range.low)
             : "[" + spell(range.low) + ", " + spell(range.high) + "]";
}

static std::string spell(const Choices &choices) {
  auto values = llvm::map_range(choices.values,
                                [](Interval value) { return spell(value); });
  return llvm::join(values, choices.selector ? " then " : " or ");
}

static std::string spell(const Access &access) {
  return (getName(access.pipe) + (access.writes ? " writes " : " reads ") +
          enums::MemoryMode[access.bytes->memory].spelling)
      .str();
}

/// Visits results and block arguments in program order.
static void forEachValue(ModuleOp module, function_ref<void(Value)> visit) {
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    llvm::for_each(op->getResults(), visit);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::for_each(block.getArguments(), visit);
  });
}

void pto::printHandles(ModuleOp module) {
  Handles handles(getChip(module));
  forEachValue(module, [&](Value tile) {
    if (!isa<TileBufType>(tile.getType()))
      return;
    Placement placement = handles.getPlacement(tile);
    TileBufType storage = handles.getStorageType(tile);
    auto [rows, cols] = handles.getValidShape(tile);
    emitRemark(tile.getLoc())
        << "address " << spell(handles.getFixedAddress(tile)) << ", offset "
        << spell(placement.offset) << ", storage " << storage->rows << "x"
        << storage->cols << ", valid " << spell(rows) << "x" << spell(cols)
        << (handles.canMove(tile) ? ", moves" : "")
        << (handles.canResize(tile) ? ", resized" : "");
  });
}

void pto::printRanges(ModuleOp module) {
  Ranges ranges(module);
  LinearForms forms(/*optimistic=*/false);
  Handles handles(getChip(module));
  forEachValue(module, [&](Value value) {
    if (!value.getType().isIntOrIndex() || getConstant(value))
      return;
    Linear form = forms.get(value);
    InFlightDiagnostic remark = emitRemark(value.getLoc());
    remark << "range " << spell(ranges[value]) << ", form " << form.constant;
    for (auto [unknown, factor] : form.terms)
      remark << " + " << factor << "*u" << unknown;
    remark << " in " << spell(form.range);
    if (auto table = findRotation(value, forms, handles);
        table && table->selector)
      remark << ", takes " << spell(*table);
  });
}

static SmallVector<const Access *> getAccesses(func::FuncOp function,
                                               const Hazards &hazards) {
  SmallVector<const Access *> accesses;
  function.walk([&](Operation *op) {
    if (const Effects *effects = hazards.getEffects(op))
      llvm::append_range(accesses, llvm::make_pointer_range(effects->accesses));
  });
  return accesses;
}

void pto::printFootprints(ModuleOp module) {
  Hazards hazards(module);
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    for (const Access *access : getAccesses(facts->function, hazards)) {
      const Footprint &bytes = *access->bytes;
      InFlightDiagnostic remark = emitRemark(access->op->getLoc());
      remark << spell(*access);
      if (bytes.memory != Memory::GM)
        remark << ", " << bytes.bytes << " bytes at " << spell(bytes.starts);
      else if (bytes.roots == ~ArgumentSet(0))
        remark << " anywhere";
      else
        for (ArgumentSet rest = bytes.roots; rest; rest &= rest - 1)
          remark << ", argument " << llvm::countr_zero(rest);
    }
  }
}

void pto::printDistances(ModuleOp module) {
  Hazards hazards(module);
  auto print = [&](const Access &earlier, const Access &later,
                   Operation *loop) {
    Distance distance = hazards.findDistance(earlier, later, loop);
    InFlightDiagnostic remark = emitRemark(later.op->getLoc());
    remark << spell(later) << " after " << spell(earlier) << " at line "
           << getLine(earlier.op->getLoc());
    if (loop)
      remark << ", round the loop at line " << getLine(loop->getLoc());
    remark << ": "
           << (distance.iterations ? "distance " + spell(*distance.iterations)
                                   : "apart")
           << (distance.assumed ? " unless an argument is negative" : "");
  };
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    SmallVector<const Access *> all = getAccesses(facts->function, hazards);
    for (auto [second, later] : llvm::enumerate(all)) {
      for (auto [first, earlier] : llvm::enumerate(all)) {
        if (!(earlier->writes || later->writes) ||
            !Hazards::mayConflict(*earlier, *later))
          continue;
        if (first < second && earlier->op != later->op)
          print(*earlier, *later, nullptr);
        for (Operation *loop = later->op; (loop = loop->getParentOp());)
          if (isa<LoopLikeOpInterface>(loop) && loop->isAncestor(earlier->op))
            print(*earlier, *later, loop);
      }
    }
  }
}

void pto::printLiveness(ModuleOp module) {
  Handles handles(getChip(module));
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    Liveness liveness(function, handles);
    std::vector<unsigned> lines = liveness.getStepLines();
    for (const Buffer &buffer : liveness.buffers) {
      InFlightDiagnostic remark = emitRemark(buffer.op->getLoc());
      remark << buffer.bytes << " bytes, "
             << (buffer.live.empty() ? "never live" : "live at lines ");
      llvm::interleaveComma(buffer.live, remark, [&](Span span) {
        remark << lines[span.begin / 2] << "-" << lines[span.end / 2];
      });
    }
  }
}
