//===- Accesses.cpp - What each op touches, and on which pipe -------------===//

#include "pto/Analysis/CallGraph.h"
#include "pto/Analysis/Hazards.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/SyncInfo.h"

using namespace mlir;
using namespace mlir::pto;

static bool isHandle(Type type) {
  return isa<TileBufType, MultiTileBufType, ViewType>(type) || isPointer(type);
}

/// Whether the effects that a helper declares can be all that `op` in its body
/// does.
static bool staysOnPipe(const Instruction &op, Pipe own, Handles &handles) {
  if (op->getNumResults() && handles.getAllocation(op->getResult(0)))
    return false;
  return (op.sync() == SyncKind::None || op.sync() == SyncKind::Barrier) &&
         !op.ownFlags() &&
         llvm::all_of(op.pipes(), [&](Pipe pipe) { return pipe == own; });
}

Hazards::Hazards(ModuleOp module)
    : chip(getChip(module)), footprints(chip, strict.forms, handles) {
  SymbolTableCollection symbols;
  SmallVector<std::pair<Operation *, Value>> bindings;
  for (func::FuncOp function : getCalleesFirst(module)) {
    Body &body = *(bodies[function] = std::make_unique<Body>(Body{{function}}));
    std::optional<Pipe> helperPipe = getHelperPipe(function);
    bool &isOneOp = body.facts.isOneOp = helperPipe.has_value();
    function.walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op)) {
        auto callee =
            symbols.lookupSymbolIn<func::FuncOp>(module, call.getCalleeAttr());
        auto *known = bodies.find(callee);
        // A recursive call, which `checkProgram` refuses, may find none.
        if (known == bodies.end())
          return;
        FunctionFacts &facts = known->second->facts;
        (facts.isOneOp ? helpers : callees)[op] = callee;
        facts.isCalled = !facts.isOneOp;
        isOneOp &= facts.isOneOp ? getHelperPipe(callee) == helperPipe
                                 : callee.isExternal();
        footprints.noteCall(call, callee);
        body.ops.push_back(op);
      } else if (op->getNumRegions() != 0) {
        body.facts.hasSections |= getSectionCore(op).has_value();
      } else if (Instruction instruction(op, chip, &handles); instruction) {
        if (!instruction.spec().onlyComputes || !instruction.pipes().empty())
          body.ops.push_back(op);
        if (Value handle = instruction.getBound())
          bindings.emplace_back(op, handle);
        isOneOp = isOneOp && staysOnPipe(instruction, *helperPipe, handles);
      }
    });
  }
  for (auto [op, handle] : bindings)
    footprints.noteBinding(op, handle);
  for (auto &[function, body] : bodies)
    describe(*body);
}

/// Widens `summary` so that it covers `access`.
static void addToSummary(SmallVectorImpl<Access> &summary, Access access,
                         Footprints &footprints) {
  Footprint hull = *access.bytes;
  auto *same = llvm::find_if(summary, [&](const Access &other) {
    return other.pipe == access.pipe && other.writes == access.writes &&
           other.bytes->memory == hull.memory;
  });
  if (same == summary.end()) {
    same = &summary.emplace_back(
        Access{nullptr, nullptr, nullptr, access.pipe, access.writes});
  } else {
    hull.roots |= same->bytes->roots;
    for (Interval start : same->bytes->starts.values)
      hull.starts.values.push_back(
          start + Interval{0, same->bytes->bytes - hull.bytes});
  }
  Interval all = {Interval::unbounded, -Interval::unbounded};
  for (Interval start : hull.starts.values)
    all = all.hull(start);
  if (hull.memory != Memory::GM)
    hull.starts = {{all}};
  same->bytes = &footprints.keep(std::move(hull));
}

static void noteFlag(const Instruction &instruction, FunctionFacts &facts) {
  if (instruction.sync() != SyncKind::SetFlag &&
      instruction.sync() != SyncKind::WaitFlag)
    return;
  facts.hasFlags = true;
  FlagInfo flag(instruction);
  if (flag.from != Pipe::All && flag.to != Pipe::All)
    facts.ownIds[getPairIndex(flag.from, flag.to)] |=
        flag.id ? 1U << *flag.id : ~0U;
}

void Hazards::describe(Body &body) {
  if (body.facts.function.isExternal())
    return;
  order.push_back(&body.facts);
  size_t first = storage.size();
  ArgumentSet written = 0;
  for (Operation *op : body.ops) {
    Effects &result = storage.emplace_back();
    if (Instruction instruction(op, chip, &handles); instruction) {
      describeData(instruction, result);
      describeSignal(instruction, result);
      noteFlag(instruction, body.facts);
      for (FlagSet pairs = instruction.ownFlags(); pairs; pairs &= pairs - 1)
        body.facts.ownIds[llvm::countr_zero(pairs)] |=
            instruction.spec().getOwnEventIds(instruction);
    } else if (func::FuncOp helper = helpers.lookup(op)) {
      describeHelper(op, helper, op->getOperands(), result);
    } else if (func::FuncOp self = body.facts.function; body.facts.isOneOp) {
      // External code may do all that the helper around it declares.
      describeHelper(op, self, self.getArguments(), result);
      callees.erase(op);
    } else {
      describeCall(op, body, result);
    }
    for (const Access &access : result.accesses) {
      body.facts.pipes |= access.pipe;
      if (access.writes && access.bytes->memory == Memory::GM)
        written |= access.bytes->roots;
      if (body.facts.isCalled)
        addToSummary(body.summary, access, footprints);
    }
  }

  for (auto [index, op] : llvm::enumerate(body.ops)) {
    Effects &result = storage[first + index];
    // Reads of global memory that nothing writes are most of a kernel's loads.
    llvm::erase_if(result.accesses, [&](const Access &access) {
      return access.bytes->memory == Memory::GM &&
             !(access.bytes->roots & written) && !body.facts.isCalled;
    });
    for (const Access &access : result.accesses)
      (access.writes ? writers : readers)[unsigned(access.bytes->memory)] |=
          access.pipe;
    if (!result.accesses.empty() || !result.barriers.empty() ||
        result.needsIdle)
      effects[op] = &result;
  }
  activePipes |= body.facts.pipes;
}

void Hazards::describeCall(Operation *call, Body &caller, Effects &result) {
  const Body &callee = *bodies[callees[call]];
  func::FuncOp function = callee.facts.function;
  for (const Access &access : callee.summary)
    result.accesses.emplace_back(access).op = call;
  if (function.isExternal()) {
    result.needsIdle = result.isOpaque =
        llvm::any_of(call->getOperandTypes(), isHandle);
  } else if (callee.facts.hasSections || callee.facts.hasFlags ||
             callee.facts.hasOpaqueCalls) {
    result.needsIdle = result.isOpaque = true;
  } else if (!callee.facts.pipes.without(Pipe::S).empty()) {
    // A function that starts work on other pipes ends with a barrier.
    result.barriers = Pipe::All;
  }
  caller.facts.hasOpaqueCalls |= result.isOpaque;
  if (!function.isExternal())
    caller.facts.callees.push_back(function);
}

void Hazards::describeHelper(Operation *call, func::FuncOp helper,
                             ValueRange arguments, Effects &result) {
  for (auto [index, handle] : llvm::enumerate(arguments)) {
    Role role = getDeclaredEffect(helper, index).value_or(Role::ReadWrite);
    if (role == Role::None || !isHandle(handle.getType()))
      continue;
    const Footprint &bytes = footprints.get(handle);
    result.accesses.push_back(
        {call, handle, &bytes, *getHelperPipe(helper), writes(role),
         Access::Plain,
         /*isComputed=*/isa<TileBufType>(handle.getType()) &&
             !bytes.isFixed()});
  }
}

/// The bytes of `tile` that are valid, if they are known and contiguous.
static int64_t getValidBytes(Value tile, Handles &handles) {
  auto type = cast<TileBufType>(tile.getType());
  if (type->bytes() < vectorPipelineBytes || type->isBoxed() ||
      !type->isRowMajor() || handles.getPlacement(tile).isWindow)
    return 0;
  auto [rows, cols] = handles.getValidShape(tile);
  return cols == type->cols && handles.getStorageType(tile) == type
             ? rows.value_or(0) * type->cols * type->elementBytes()
             : 0;
}

/// The valid bytes of an accumulator that is long enough for the cube to add to
/// it right behind its last write; 0 for any other tile.
static int64_t getLongSumBytes(Value tile, Handles &handles) {
  constexpr int64_t boxSide = 16, pipelineBoxes = 10;
  auto type = cast<TileBufType>(tile.getType());
  auto [rows, cols] = handles.getValidShape(tile);
  int64_t boxes = rows.value_or(0) / boxSide * (cols.value_or(0) / boxSide);
  return type->memory == Memory::Acc && boxes >= pipelineBoxes &&
                 !handles.getPlacement(tile).isWindow
             ? *rows * *cols * type->elementBytes()
             : 0;
}

static bool isSamePlace(const Access &a, const Access &b) {
  return a.handle == b.handle ||
         (!a.isComputed && !b.isComputed && a.bytes->isSameAs(*b.bytes));
}

static bool isWindow(Value handle, Handles &handles) {
  std::optional<Derivation> step = handles.getDerivation(handle);
  return step && !step->terms.empty() && !step->isSlot;
}

void Hazards::narrowToWindow(Access &access, const Instruction &instruction) {
  std::optional<Window> part =
      findReadWindow(instruction, access.handle, strict.forms, handles);
  if (!part)
    return;
  access.isComputed = true;
  if (!part->start.terms.empty())
    return;
  Footprint bytes = *access.bytes;
  for (Interval &start : bytes.starts.values)
    start = start + Interval::of(part->start.constant);
  bytes.bytes = part->getWidth();
  access.bytes = &footprints.keep(std::move(bytes));
}

void Hazards::describeData(const Instruction &instruction, Effects &result) {
  Operation *op = instruction.getOperation();
  if (int64_t bytes = instruction.spec().fixedScratchBytes)
    result.accesses.push_back({op, nullptr,
                               &footprints.keep({.memory = Memory::Vec,
                                                 .starts = {{Interval::of(0)}},
                                                 .bytes = bytes}),
                               Pipe::S, /*writes=*/true});
  Pipes pipes = instruction.pipes();
  if (pipes.empty())
    return;
  unsigned onScalarPipe = instruction.spec().getOnScalarPipe(instruction);
  bool isSimple = pipes.size() == 1 && !instruction.ownFlags();
  // A pop that loads nothing only holds its pipe until the data has come.
  bool onlyWaits =
      instruction.sync() == SyncKind::Pop && pipes[0] != Pipe::MTE2;
  bool streams = isSimple && (pipes[0] == Pipe::V || pipes[0] == Pipe::M) &&
                 !chip.keepsOrder(pipes[0]) &&
                 instruction.spec().walksInOrder(instruction);
  TileBufType output;
  for (unsigned index = 0; index < instruction.numOperands(); ++index) {
    Operand operand = instruction.operand(index);
    Role role = operand && isHandle(operand.type()) ? instruction.role(index)
                                                    : Role::None;
    if (!reads(role) && !writes(role))
      continue;
    streams &= role != Role::Scratch && role != Role::PartialWrite;
    if (writes(role) && operand.isTile())
      output = cast<TileBufType>(operand.type());
    for (Value handle : operand.values()) {
      const Footprint &bytes = footprints.get(handle);
      Access access = {op, handle, &bytes, pipes[0], writes(role)};
      if (onlyWaits)
        access.style = Access::Signal;
      else if (operand.isView() && writes(role) &&
               instruction.spec().isAtomic(instruction))
        access.style = Access::Atomic;
      access.isComputed = bytes.memory == Memory::GM
                              ? isSimple && pipes[0] != Pipe::V
                              : !bytes.isFixed() || isWindow(handle, handles);
      // The offsets of a view that counts single 4-bit floats are not bytes.
      if (operand.isView() && isFp4(operand.elementType()))
        access.isComputed &=
            instruction.spec().keepsLayout &&
            handles.findFp4Unit(handle, instruction) != Fp4Unit::Singles;
      if (int(index) == instruction.spec().window[0])
        narrowToWindow(access, instruction);
      access.reads = reads(role);
      for (Pipe pipe : pipes)
        result.accesses.emplace_back(access).pipe = pipe;
      if (onScalarPipe >> index & 1)
        result.accesses.emplace_back(access).pipe = Pipe::S;
    }
  }

  for (Access &access : result.accesses) {
    auto type = dyn_cast<TileBufType>(access.handle.getType());
    if (!streams || !type || !output ||
        !llvm::all_of(access.bytes->starts.values,
                      [](Interval start) { return start.isPoint(); }) ||
        type->rows != output->rows || type->cols != output->cols)
      continue;
    if (int64_t bytes = pipes[0] == Pipe::M
                            ? getLongSumBytes(access.handle, handles)
                            : getValidBytes(access.handle, handles);
        bytes >= vectorPipelineBytes)
      access.streamedBytes = int32_t(bytes);
  }

  // In place, whatever is ordered with the write is ordered with the read.
  for (size_t index = result.accesses.size(); index-- > 0;) {
    const Access &read = result.accesses[index];
    if (read.writes)
      continue;
    Access *same = llvm::find_if(result.accesses, [&](const Access &other) {
      return (other.writes || &other < &read) && other.pipe == read.pipe &&
             other.streamedBytes == read.streamedBytes &&
             isSamePlace(other, read);
    });
    if (same != result.accesses.end()) {
      same->reads = true;
      result.accesses.erase(result.accesses.begin() + index);
    }
  }

  if (instruction.spec().usesLibraryScratch(instruction)) {
    const MemoryInfo &vec = chip[Memory::Vec];
    Footprint hidden = {.memory = Memory::Vec,
                        .starts = {{Interval::of(vec.plannableBytes)}},
                        .bytes = vec.bytes - vec.plannableBytes};
    // The library orders its own uses of it.
    result.accesses.push_back({op, nullptr, &footprints.keep(hidden), Pipe::V,
                               /*writes=*/true, Access::Atomic});
  }
}

void Hazards::describeSignal(const Instruction &instruction, Effects &result) {
  Operation *op = instruction.getOperation();
  auto addSignal = [&](Value handle, const Footprint &bytes, Pipe pipe,
                       bool writes) {
    result.accesses.push_back(
        {op, handle, &bytes, pipe, writes, Access::Signal});
  };
  auto getEntry = [&] { return instruction.operand("entry"); };
  auto getFifo = [&] {
    return FifoInfo::get(instruction.operand("pipe").value(), chip);
  };
  auto getStorePipe = [&] {
    return getMovePipe(getCore(op) == Core::Cube ? Memory::Acc : Memory::Vec,
                       Memory::GM);
  };
  switch (instruction.sync()) {
  case SyncKind::Barrier:
    result.barriers = FlagInfo(instruction).from;
    break;
  case SyncKind::Publish:
    if (instruction.spec().startsWithBarrier(instruction))
      result.barriers = Pipe::All;
    else
      result.needsIdle = true;
    break;
  case SyncKind::Signal:
    if (Pipe pipe = instruction.pipes()[0]; pipe == Pipe::All)
      result.needsIdle = true;
    else
      addSignal(nullptr, footprints.keep({}), pipe, /*writes=*/false);
    break;
  case SyncKind::Await:
    if (chip.waitsStopCore || !result.accesses.empty())
      break;
    if (Pipes pipes = instruction.pipes();
        !pipes.empty() && pipes[0] != Pipe::All)
      addSignal(nullptr, footprints.keep({}), pipes[0], /*writes=*/true);
    else if (instruction.getBound())
      addSignal(getEntry().value(), footprints.get(getEntry().value()),
                getStorePipe(), /*writes=*/true);
    break;
  case SyncKind::Push:
    if (getEntry().isView())
      addSignal(getEntry().value(), footprints.get(getEntry().value()),
                getStorePipe(), /*writes=*/false);
    else if (getEntry().in(Memory::Acc) && (!getFifo() || getFifo()->epilogue))
      // The epilogue reads the scales that were set last.
      result.accesses.push_back(
          {op, nullptr,
           &footprints.keep(
               {Memory::Scaling, Footprint::fixpipeBank, {{Interval()}}}),
           Pipe::FIX, /*writes=*/false});
    break;
  case SyncKind::Pop:
  case SyncKind::Free:
    if (getEntry().isView()) {
      addSignal(getEntry().value(), footprints.get(getEntry().value()),
                Pipe::MTE2, /*writes=*/true);
    } else if (Value pipe = instruction.operand("pipe").value();
               instruction.sync() == SyncKind::Free && chip.hasDirectFifos &&
               !(getFifo() && getFifo()->global)) {
      // The other core may write the slot as soon as it is free.
      bool isCube =
          getEntry() ? getEntry().in(Memory::Mat) : getCore(op) == Core::Cube;
      addSignal(getEntry().value(),
                footprints.getFifo(pipe, isCube ? Memory::Mat : Memory::Vec),
                isCube ? Pipe::MTE1 : Pipe::V, /*writes=*/true);
    }
    break;
  default:
    break;
  }
}
