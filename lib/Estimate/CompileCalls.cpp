//===- CompileCalls.cpp - Handles, calls to the library, and flags --------===//

#include "Compiler.h"

#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/ScalarOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Naming/Hints.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

/// The extents of a view, if an op of its function gives them.
static std::optional<OperandRange> getExtents(Value view) {
  if (auto window = view.getDefiningOp<PartitionViewOp>())
    return window.getSizes();
  if (auto tensor = view.getDefiningOp<MakeTensorViewOp>())
    return tensor.getShape();
  return std::nullopt;
}

/// Follows valid shapes, and notes what views are made of.
bool Compiler::compileHandle(const Instruction &op) {
  Operation *operation = op.getOperation();
  auto move = [&](Register to, Register from) {
    emit({.code = Step::Move, .result = to, .a = from});
  };
  auto note = [&](SmallVectorImpl<Register> &list, ValueRange values) {
    for (Value value : values)
      list.push_back(get(value));
  };
  if (auto window = dyn_cast<PartitionViewOp>(operation)) {
    note(offsets, window.getOffsets());
  } else if (auto tensor = dyn_cast<MakeTensorViewOp>(operation)) {
    note(extents, tensor.getShape());
  } else if (isa<GetViewDimOp>(operation)) {
    std::optional<OperandRange> given = getExtents(op->getOperand(0));
    std::optional<int64_t> dim = getConstant(op->getOperand(1));
    if (!given || !dim)
      return false;
    assign(op->getResults(), (*given)[*dim]);
  } else if (op.spec().resizes) {
    move(get(op->getOperand(0)), get(op->getOperand(1)));
    move(get(op->getOperand(0)) + 1, get(op->getOperand(2)));
  } else if (isa<GetValidShapeOp, TileValidRowsOp, TileValidColsOp>(
                 operation)) {
    for (OpResult extent : op->getResults())
      move(get(extent), get(op->getOperand(0)) + extent.getResultNumber() +
                            isa<TileValidColsOp>(operation));
  } else if (isa<TAssignOp>(operation)) {
    registers[op->getResult(0)] = get(op->getOperand(0));
  } else if (isa<CopyHandleOp>(operation)) {
    assign(op->getResults(), op->getOperands());
  } else if (op->getNumResults() &&
             isa<TileBufType>(op->getResult(0).getType())) {
    Value tile = op->getResult(0);
    auto type = cast<TileBufType>(tile.getType());
    auto source = dyn_cast_if_present<TileBufType>(
        op->getNumOperands() ? op->getOperand(0).getType() : Type());
    // A reshape keeps the valid shape if it only turns or retypes the tile.
    bool isKept =
        source && source->rows == type->rows && source->cols == type->cols;
    bool isTurned =
        source && source->rows == type->cols && source->cols == type->rows;
    for (auto [axis, extent] :
         llvm::enumerate(Handles::getInitialValidShape(tile)))
      move(get(tile) + axis, extent.constant ? constant(*extent.constant)
                             : extent.value  ? get(extent.value)
                             : isKept ? get(op->getOperand(0)) + Register(axis)
                             : isTurned
                                 ? get(op->getOperand(0)) + Register(1 - axis)
                                 : constant(axis ? type->cols : type->rows));
  } else {
    return false;
  }
  return true;
}

std::optional<Size> Compiler::getSize(Value handle, bool byRows) {
  if (auto tile = dyn_cast<TileBufType>(handle.getType())) {
    Size size = {{{get(handle), tile->rows}, {get(handle) + 1, tile->cols}},
                 tile->elementBits()};
    TileBufType stored = handles.getStorageType(handle);
    byRows |= tile->getContiguousAxis() == 1;
    size.pitch = byRows ? stored->cols : stored->rows;
    if (!byRows)
      std::swap(size.extents[0], size.extents[1]);
    return size;
  }
  auto view = dyn_cast<ViewType>(handle.getType());
  if (!view || view.getShape().empty())
    return std::nullopt;
  std::optional<OperandRange> given = getExtents(handle);
  Size size;
  for (auto [dim, extent] : llvm::enumerate(view.getShape())) {
    if (ShapedType::isDynamic(extent) && !given)
      return std::nullopt;
    size.extents.push_back(
        {ShapedType::isStatic(extent) ? constant(extent) : get((*given)[dim]),
         int64_t(1) << 24});
  }
  if (size.extents.size() > 1 && handles.getLayout(handle) == Layout::DN)
    std::swap(size.extents.back(), size.extents.end()[-2]);
  size.elementBits =
      8 *
      getInfo(getElement(view.getElementType()).value_or(Element::I64)).bytes;
  return size;
}

void Compiler::noteTouches(const Instruction &op) {
  SmallVector<Touch, 0> &touches = program.touches[sites.at(current)];
  for (unsigned index = 0; index < op.numOperands(); ++index) {
    Role role = op.role(index);
    for (Value handle : op.operand(index).values()) {
      if (role == Role::None)
        continue;
      Touch &touch = touches.emplace_back();
      touch.reads = reads(role);
      touch.writes = writes(role);
      Value named = handle, root = handle;
      if (auto tile = dyn_cast<TileBufType>(handle.getType())) {
        touch.memory = tile->memory;
        root = handles.getPlacement(handle).root;
        if (std::optional<int64_t> address = handles.getFixedAddress(handle))
          touch.bytes = {*address,
                         *address + handles.getStorageType(handle)->bytes()};
      } else {
        touch.memory = Memory::GM;
        while (auto derived = root.getDefiningOp<ViewLikeOpInterface>())
          named = root = derived.getViewSource();
      }
      touch.root = root.getAsOpaquePointer();
      touch.buffer =
          buffers
              .try_emplace({touch.memory, touch.bytes ? touch.bytes->first : 0,
                            touch.bytes ? nullptr : touch.root},
                           buffers.size())
              .first->second;
      program.numBuffers = buffers.size();
      touch.name =
          isAnonymous(named) ? getSpelling(named).str() : getNameHint(named);
    }
  }
}

void Compiler::compileWork(const Instruction &op) {
  SmallVector<Value, 4> sources, targets, scratch;
  for (unsigned index = 0; index < op.numOperands(); ++index) {
    Role role = op.role(index);
    for (Value value : op.operand(index).values())
      if (role != Role::None &&
          (Handles::isHandle(value.getType()) || isPointer(value.getType())))
        (role == Role::Scratch ? scratch
         : writes(role)        ? targets
                               : sources)
            .push_back(value);
  }
  auto getMemory = [](Value value) {
    auto tile = dyn_cast<TileBufType>(value.getType());
    return tile ? tile->memory : Memory::GM;
  };
  bool follows = false;
  for (Pipe pipe : op.pipes()) {
    Task task = {.pipe = pipe,
                 .work = op.spec().getWork(op),
                 .follows = std::exchange(follows, true)};
    SmallVector<Value, 4> sized = sources;
    sized.append(targets);
    task.from = sources.empty() ? Memory::Zero : getMemory(sources.front());
    task.to = targets.empty() ? Memory::GM : getMemory(targets.front());
    if (pipe == Pipe::M) {
      llvm::erase_if(
          sized, [&](Value each) { return getMemory(each) != Memory::Left; });
      sized.push_back(targets.front());
    } else if (pipe == Pipe::V || pipe == Pipe::S) {
      task.to = targets.empty() ? task.from : task.to;
      if (llvm::any_of(
              sized, [&](Value each) { return getMemory(each) != Memory::GM; }))
        llvm::erase_if(
            sized, [&](Value each) { return getMemory(each) == Memory::GM; });
    } else {
      // Indices and scales beside the first source are small.
      sized = {};
      if (!sources.empty())
        sized.push_back(sources.front());
      if (!targets.empty())
        sized.push_back(targets.front());
      if (op.sync() == SyncKind::Pop)
        task.from = Memory::GM;
      // From one tensor to another, the data goes through a tile.
      if (task.from == Memory::GM && task.to == Memory::GM)
        (pipe == Pipe::MTE2 ? task.to : task.from) = Memory::Vec;
    }
    for (Value handle : sized)
      if (std::optional<Size> size =
              getSize(handle, /*byRows=*/pipe == Pipe::M))
        task.sizes.push_back(std::move(*size));
    emit({.code = Step::Work,
          .pipe = pipe,
          .index = unsigned(program.tasks.size())});
    program.tasks.push_back(std::move(task));
  }
  if (follows)
    noteTouches(op);
}

void Compiler::compileLocalSync(const Instruction &op) {
  FlagInfo flag(op);
  if (op.sync() == SyncKind::Barrier) {
    emit({.code = Step::Barrier, .pipe = flag.from});
    return;
  }
  Register id = flag.id ? constant(*flag.id) : get(flag.dynamicId);
  if (op.sync() >= SyncKind::GetToken) {
    emit({.code = op.sync() == SyncKind::GetToken ? Step::GetToken
                                                  : Step::ReleaseToken,
          .pipe = flag.from,
          .a = id});
    return;
  }
  auto [pair, isNew] = flags.try_emplace(unsigned(flag.from) * (numPipes + 1) +
                                             unsigned(flag.to),
                                         program.numFlags);
  program.numFlags += isNew ? numEventIds : 0;
  bool sets = op.sync() == SyncKind::SetFlag;
  emit({.code = sets ? Step::SetFlag : Step::WaitFlag,
        .pipe = sets ? flag.from : flag.to,
        .a = id,
        .index = pair->second});
}

/// A push, a pop, or what goes with them.
void Compiler::compileTransfer(const Instruction &op) {
  std::optional<FifoInfo> info =
      FifoInfo::get(op.operand("pipe").value(), chip);
  if (!info)
    return;
  bool isOnCube = getCore(op.getOperation()) == Core::Cube;
  bool produces = op.sync() == SyncKind::Push || op.sync() == SyncKind::Await;
  Fifo fifo = {info->firstFlag, info->slots, produces != isOnCube};
  unsigned index =
      llvm::find_if(
          program.fifos,
          [&](const Fifo &other) {
            return std::tie(other.firstFlag, other.slots, other.isToCube) ==
                   std::tie(fifo.firstFlag, fifo.slots, fifo.isToCube);
          }) -
      program.fifos.begin();
  if (index == program.fifos.size())
    program.fifos.push_back(fifo);
  auto add = [&](Step::Code code, Pipe pipe) {
    emit({.code = code, .pipe = pipe, .index = index});
  };
  // The pipe that fills a slot, and the one that empties it.
  Pipe writer = isOnCube ? Pipe::FIX : Pipe::MTE3;
  Pipe reader = info->global ? Pipe::MTE2 : isOnCube ? Pipe::MTE1 : Pipe::V;
  auto stalled = [&](Pipe pipe) { return chip.waitsStopCore ? Pipe::S : pipe; };
  bool isTile = op.operand("entry").isTile();
  // A tile that a pop loads has left its slot.
  bool freesItself = isTile && !chip.hasDirectFifos;
  if (op.sync() == SyncKind::Await || (op.sync() == SyncKind::Push && isTile))
    add(Step::Acquire, stalled(writer));
  if (op.sync() == SyncKind::Push) {
    compileWork(op);
    if (isTile && !info->global) {
      program.tasks.back().to = isOnCube ? Memory::Vec : Memory::Mat;
    }
    add(Step::Send, writer);
  } else if (op.sync() == SyncKind::Pop) {
    add(Step::Receive, stalled(reader));
    if (info->global)
      compileWork(op);
    else
      noteTouches(op);
    if (freesItself)
      add(Step::Release, reader);
  } else if (op.sync() == SyncKind::Free &&
             (chip.hasDirectFifos || op.operand("entry").isView())) {
    add(Step::Release, reader);
  }
}

void Compiler::compileInstruction(const Instruction &op) {
  if (isa<NegIOp>(op.getOperation()))
    return compileScalar(op.getOperation());
  if (compileHandle(op))
    return;
  ++ticks;
  if (compileQuery(op) || compileAggregate(op))
    return;
  if (isLocalSync(op.sync()))
    return compileLocalSync(op);
  if (op.sync() != SyncKind::None && op.spec().isFifoOp)
    return compileTransfer(op);
  if (op.sync() != SyncKind::None && op.spec().findAttr("event_id")) {
    Value id = op.operand("event_id_dyn").value();
    bool sends = op.sync() == SyncKind::Signal;
    emit({.code = sends ? Step::Signal : Step::Await,
          .pipe = sends || !chip.waitsStopCore ? op.pipes().front() : Pipe::S,
          .a = id ? get(id) : constant(op.attr("event_id").value()),
          .index = unsigned(op.spec().getAudience(op))});
    return;
  }
  if (op.sync() == SyncKind::Publish)
    emit({.code = Step::Barrier, .pipe = Pipe::All});
  else if (op.sync() == SyncKind::Await)
    assume(getCallName(current) + " (" + cite(op->getLoc()) +
           ") never waits, since what it awaits is outside the block");
  compileWork(op);
  for (Value result : op->getResults())
    addInput(result);
}
