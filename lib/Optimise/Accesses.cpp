//===- Accesses.cpp - What each op does to the bytes of tiles -------------===//

#include "Accesses.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/Footprints.h"
#include "pto/Analysis/Overwrites.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/ValueFlow.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

namespace {
class Lister {
public:
  Lister(Accesses &result, MemorySet open, const Addresses &addresses)
      : result(result), open(open), addresses(addresses),
        handles(result.handles), forms(result.forms),
        footprints(result.chip, forms, handles) {}

  void visit(Operation *op);

private:
  StepFacts &addStep(Operation *op);
  /// Returns whether it is certainly one of `tiles`.
  bool addAccess(Operation *op, Value handle, Role role);
  ArrayRef<unsigned> findTiles(Value root);
  Linear getOffset(Value handle);
  void visitInstruction(const Instruction &op);
  void allowInPlace(const Instruction &op, ArrayRef<unsigned> operands);

  Accesses &result;
  MemorySet open;
  const Addresses &addresses;
  Handles &handles;
  LinearForms &forms;
  Footprints footprints;
  /// By allocation or merged value.
  DenseMap<Value, SmallVector<unsigned, 1>> tilesOf;
  int loop = -1;
};
} // namespace

StepFacts &Lister::addStep(Operation *op) {
  result.stepOf.try_emplace(op, result.steps.size());
  result.steps.push_back({op, loop});
  auto first = unsigned(result.accesses.size());
  return result.facts.emplace_back(StepFacts{first, first});
}

/// A merged value may come round a loop from an allocation further on.
ArrayRef<unsigned> Lister::findTiles(Value root) {
  if (auto known = tilesOf.find(root); known != tilesOf.end())
    return known->second;
  SmallVector<unsigned, 1> found;
  if (std::optional<Allocation> made = handles.getAllocation(root)) {
    if (Memory memory = made->tile->memory; open[unsigned(memory)]) {
      found = {unsigned(result.tiles.size())};
      result.tiles.push_back(
          {root, memory, addresses.lookup_or(root, *getConstant(made->address)),
           made->bytes});
    }
    return tilesOf[root] = found;
  }
  llvm::SmallSetVector<Value, 4> roots;
  roots.insert(root);
  for (unsigned next = 0; next < roots.size(); ++next) {
    Value each = roots[next];
    if (handles.getAllocation(each) || tilesOf.contains(each))
      llvm::append_range(found, findTiles(each));
    else
      for (Value source : getIncomingValues(each))
        roots.insert(handles.getPlacement(source).root);
  }
  llvm::sort(found);
  found.erase(llvm::unique(found), found.end());
  for (unsigned tile : found)
    result.tiles[tile].escapes = true;
  return tilesOf[root] = found;
}

Linear Lister::getOffset(Value handle) {
  Linear offset = forms.constant(0);
  while (std::optional<Derivation> step = handles.getDerivation(handle)) {
    offset = forms.addOffset(offset, *step);
    handle = step->source;
  }
  return offset;
}

bool Lister::addAccess(Operation *op, Value handle, Role role) {
  Value root = handles.getPlacement(handle).root;
  bool isDirect = handles.getAllocation(root).has_value();
  ArrayRef<unsigned> tiles = findTiles(root);
  for (unsigned tile : tiles) {
    TileAccess access = {.step = unsigned(result.steps.size() - 1),
                         .tile = tile,
                         .handle = handle,
                         .reads = reads(role),
                         .writes = writes(role),
                         .isScratch = role == Role::Scratch,
                         .bytes = {0, result.tiles[tile].bytes},
                         .offset = {},
                         .valid = {}};
    if (isDirect && isa<TileBufType>(handle.getType())) {
      access.offset = getOffset(handle);
      access.valid = result.shapes.get(handle, op);
    }
    // The valid part of a window lies within its parent, whatever its type.
    if (std::optional<int64_t> offset = access.getFixedOffset();
        offset && handle != root)
      access.bytes = {*offset,
                      *offset + Window::of(handle, handles).getWidth()};
    result.accesses.push_back(std::move(access));
    ++result.facts.back().end;
  }
  return isDirect && !tiles.empty();
}

/// `operands` gives the index in the record of each access of `op`.
void Lister::allowInPlace(const Instruction &op, ArrayRef<unsigned> operands) {
  Value target = getElementwiseResult(op);
  auto accesses = MutableArrayRef(result.accesses).take_back(operands.size());
  auto isSolid = [&](const TileAccess &access) {
    return access.getFixedOffset() &&
           handles.getStorageType(access.handle) == access.handle.getType();
  };
  TileAccess *written = llvm::find_if(accesses, [&](const TileAccess &access) {
    return access.writes && access.handle == target;
  });
  if (written == accesses.end() || !isSolid(*written) ||
      op.spec().asksAddresses || op.getTied()[0] >= 0)
    return;
  for (auto [access, index] : llvm::zip(accesses, operands))
    if (!access.writes && !op.keepsApart(index) && isSolid(access) &&
        haveSameElements(access.handle, target) &&
        result.shapes.areEqual(access.valid, written->valid))
      access.mayCoincideWith = int(written - result.accesses.data());
}

void Lister::visitInstruction(const Instruction &op) {
  const OpSpec &spec = op.spec();
  if (spec.resizes)
    return result.shapes.noteResize(op.getOperation());
  if (spec.onlyComputes &&
      (op.pipes().empty() ||
       llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TileBufType>)))
    return;
  StepFacts &step = addStep(op.getOperation());
  if (Pipes pipes = op.pipes(); pipes.size() == 1)
    step.pipe = pipes[0];
  bool isDescribed = spec.onlyComputes, followsAll = true;
  SmallVector<unsigned, 4> operands;
  for (unsigned index = 0; index < op.numOperands(); ++index) {
    Operand operand = op.operand(index);
    Role role = operand ? op.role(index) : Role::None;
    if (role == Role::None)
      continue;
    isDescribed |= writes(role);
    for (Value handle : operand.values()) {
      if (operand.isView() || isPointer(handle.getType()))
        (writes(role) ? step.stores : step.loads) |=
            footprints.get(handle).roots;
      if (!operand.isTile())
        continue;
      // The library overwrites a source of which it wants a copy, and updates
      // a tied result where it lies.
      if (op.adaptation(index).kind == Adaptation::CopyIfLive ||
          int(index) == op.getTied()[1])
        role = Role::ReadWrite;
      bool isFollowed = addAccess(op.getOperation(), handle, role);
      followsAll &= isFollowed;
      operands.resize(step.end - step.begin, index);
      if (!isFollowed || role == Role::Scratch)
        continue;
      TileAccess &access = result.accesses.back();
      access.readsOnlyValid =
          access.reads && result.shapes.readsOnlyValid(op, handle);
      access.writesAllValid =
          role == Role::Write && result.shapes.writesAllValid(op, handle);
    }
  }
  // On A3, an op that reads a popped tile may not write over a loaded one.
  if (followsAll)
    allowInPlace(op, operands);
  step.isPure = spec.isPure && followsAll && !step.stores &&
                op->getNumResults() == 0 &&
                llvm::all_of(op->getOperandTypes(), [](Type type) {
                  return Handles::isHandle(type) || type.isIntOrIndexOrFloat();
                });
  // Only plain transfers and scalar accesses say exactly which tensors they
  // use.
  if (op.sync() != SyncKind::None || (step.loads && !spec.isPure) ||
      (step.stores && !spec.keepsLayout && spec.elementOffset < 0))
    step.fence = Fence::Loads;
  else if (!isDescribed)
    step.fence = Fence::Everything;
}

void Lister::visit(Operation *op) {
  if (op->getNumRegions() == 0) {
    if (Instruction instruction{op, result.chip, &handles})
      return visitInstruction(instruction);
    if (isScalarOp(op) || op->hasTrait<OpTrait::IsTerminator>())
      return;
    addStep(op).fence = Fence::Everything;
    for (Value handle : op->getOperands())
      if (isa<TileBufType, MultiTileBufType>(handle.getType()) &&
          addAccess(op, handle, Role::ReadWrite))
        result.tiles[result.accesses.back().tile].escapes = true;
    return;
  }
  bool repeats = isa<LoopLikeOpInterface>(op) && forms.getTrips(op).high > 1;
  int outer = loop;
  result.stepsBefore[op] = result.steps.size();
  if (repeats) {
    addStep(op);
    unsigned begin = 2 * (result.steps.size() - 1);
    result.loops.push_back(
        {{begin, begin}, outer < 0 ? 1 : result.loops[outer].depth + 1});
    loop = int(result.loops.size()) - 1;
  }
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      visit(&inner);
  if (!repeats)
    return;
  // A while loop may be waiting for another core to write memory.
  addStep(op).fence = isa<scf::ForOp>(op) ? Fence::Nothing : Fence::Loads;
  result.loops[loop].span.end = 2 * result.steps.size() - 1;
  loop = outer;
}

Accesses::Accesses(func::FuncOp function, MemorySet open,
                   const Addresses &addresses)
    : function(function), chip(getChip(function)), handles(chip) {
  // Nothing can move before the first step.
  steps.push_back({function, -1});
  facts.push_back({0, 0});
  Lister(*this, open, addresses).visit(function);
}
