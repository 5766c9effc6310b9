//===- Expand.cpp - Expands and checks each end of a cross-core pipe ------===//

#include "Ends.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/CallGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Transforms/Transforms.h"

#include <map>

using namespace mlir;
using namespace mlir::pto;

SmallVector<Instruction> FifoEnd::getTransfers() const {
  return llvm::map_to_vector(init->getUsers(), [&](Operation *user) {
    return Instruction(user, init.chip());
  });
}

//===----------------------------------------------------------------------===//
// Expansion
//===----------------------------------------------------------------------===//

/// The core that runs a front end's pipe op; none for any other op.
static std::optional<Core> getSide(Operation *op) {
  if (isa<AicInitializePipeOp, TAllocToAivOp, TPushToAivOp, TPopFromAivOp,
          TFreeFromAivOp, SetQuantScalarOp, SetQuantVectorOp>(op))
    return Core::Cube;
  if (isa<AivInitializePipeOp, TAllocToAicOp, TPushToAicOp, TPopFromAicOp,
          TFreeFromAicOp>(op))
    return Core::Vector;
  return std::nullopt;
}

static FailureOr<Operation *> expandInit(const Instruction &op) {
  int64_t direction = op.attr("dir_mask").value();
  Value tensor = op.operand("gm_slot_tensor").value();
  Value global = tensor ? tensor : op.operand("gm_slot_buffer").value();
  bool throughGlobal = tensor || !op.chip().hasDirectFifos;
  if (throughGlobal && !global)
    return op->emitOpError("expects a gm_slot_buffer or a gm_slot_tensor on ")
           << op.chip().name;
  SmallVector<Value, 2> buffers;
  for (auto [bit, name] :
       {std::pair(FifoInfo::cubeToVector, "c2v_consumer_buf"),
        std::pair(FifoInfo::vectorToCube, "v2c_consumer_buf")}) {
    if (direction & bit && !tensor && !op.operand(name))
      return op->emitOpError("expects a ")
             << name << " for dir_mask = " << direction;
    if (direction & bit)
      buffers.push_back(op.operand(name).value());
  }
  buffers.resize(2);

  OpBuilder builder(op.getOperation());
  OperationState state(op->getLoc(),
                       throughGlobal ? InitializeL2G2LPipeOp::getOperationName()
                                     : InitializeL2LPipeOp::getOperationName());
  if (throughGlobal) {
    state.addOperands(global);
    state.addAttribute(
        "operandSegmentSizes",
        builder.getDenseI32ArrayAttr({1, bool(buffers[0]), bool(buffers[1])}));
  }
  llvm::copy_if(buffers, std::back_inserter(state.operands), llvm::identity());
  for (const AttrSpec &spec : op.spec().attrs.drop_front())
    if (Attribute attr = op.attr(spec.name).get())
      state.addAttribute(spec.name, attr);
  state.addTypes(builder.getType<PipeType>());
  return builder.create(state);
}

/// The handle that a pop or an allocation will bind. A view has the strides of
/// the pipe's slot if that has its shape, and is dense otherwise.
static FailureOr<Value> declareEntry(const Instruction &op, const FifoEnd &end,
                                     OpBuilder &builder) {
  Type type = op->getResult(0).getType();
  if (isa<TileBufType>(type))
    return DeclareTileOp::create(builder, op->getLoc(), type).getResult();
  auto entry =
      DeclareGlobalOp::create(builder, op->getLoc(), type, ValueRange());
  auto slot = end.init->getOperand(0).getDefiningOp<MakeTensorViewOp>();
  if (!slot)
    return entry.getResult();
  SmallVector<int64_t> strides;
  for (Value stride : slot.getStrides()) {
    if (!getConstant(stride))
      return op->emitOpError("expects a gm_slot_tensor with constant strides");
    strides.push_back(*getConstant(stride));
  }
  entry.setStrides(strides);
  entry.setLayoutAttr(slot.getLayoutAttr());
  return entry.getResult();
}

static LogicalResult expandTransfer(const Instruction &op, const FifoEnd &end,
                                    Core side) {
  Operation *from = op.getOperation();
  bool receives =
      isa<TPopFromAicOp, TPopFromAivOp, TFreeFromAicOp, TFreeFromAivOp>(from);
  if (!(end["dir_mask"] &
        (receives == (side == Core::Vector) ? FifoInfo::cubeToVector
                                            : FifoInfo::vectorToCube)))
    return op->emitOpError(
               "goes against the direction of its pipe, which has dir_mask = ")
           << end["dir_mask"];
  auto get = [&](StringRef name) {
    return op.spec().findOperand(name) ? op.operand(name).value() : Value();
  };
  OpBuilder builder(from);
  Location loc = op->getLoc();
  Value pipe = end.init->getResult(0), entry = get("entry");
  Attribute split = op.attr("split").get();
  if (from->getNumResults() == 0) {
    if (receives)
      TFreeOp::create(builder, loc, entry, pipe, split);
    else
      TPushOp::create(builder, loc, entry, pipe, get("subblock"), split);
    return success();
  }

  FailureOr<Value> declared = declareEntry(op, end, builder);
  if (failed(declared))
    return failure();
  Value rows = get("valid_row"), cols = get("valid_col");
  if (!rows && receives && op.attr("split").value() > 2)
    return op->emitOpError(
        "expects a valid shape for each half of an odd split");
  if (rows) {
    auto tile = dyn_cast<TileBufType>(declared->getType());
    if (!cols || !tile || ShapedType::isStatic(tile->validRows) ||
        ShapedType::isStatic(tile->validCols))
      return op->emitOpError(
          "expects two valid extents, and a tile with v_row=? "
          "and v_col=? to take them");
    SetValidShapeOp::create(builder, loc, *declared, rows, cols);
  }
  if (receives)
    TPopOp::create(builder, loc, *declared, pipe, get("subblock"), split);
  else
    TAllocOp::create(builder, loc, *declared, pipe, split);
  from->getResult(0).replaceAllUsesWith(*declared);
  return success();
}

static LogicalResult expand(func::FuncOp function, const Chip &chip,
                            SmallVectorImpl<FifoEnd> &ends) {
  std::map<std::pair<Core, int64_t>, size_t> endsById;
  auto expandOp = [&](Operation *operation) -> LogicalResult {
    if (isa<InitializeL2G2LPipeOp, InitializeL2LPipeOp>(operation))
      ends.push_back({{operation, chip}});
    std::optional<Core> side = getSide(operation);
    if (!side)
      return success();
    Instruction op(operation, chip);
    // Already expanded.
    if (op.spec().findAttr("id") && !op.attr("id").get() && endsById.empty() &&
        isa<SetQuantScalarOp, SetQuantVectorOp>(operation))
      return success();
    if (getDeclaredCore(operation) != side)
      return op->emitOpError("expects to be in a ")
             << enums::CoreMode[*side].spelling << " function or section";
    int64_t id = op.attr("id").value();
    if (isa<AicInitializePipeOp, AivInitializePipeOp>(operation)) {
      if (!endsById.try_emplace({*side, id}, ends.size()).second)
        return op->emitOpError("expects an id of its own, found ")
               << id << " again";
      FailureOr<Operation *> init = expandInit(op);
      if (failed(init))
        return failure();
      ends.push_back({{*init, chip}, id});
      operation->erase();
      return success();
    }
    auto found = endsById.find({*side, id});
    FifoEnd *end = found == endsById.end() ? nullptr : &ends[found->second];
    if (!end || !end->init->getBlock()->findAncestorOpInBlock(*operation))
      return op->emitOpError("expects a pipe with id ")
             << id
             << " to be initialised before it, in its block or one around it";
    if (isa<SetQuantScalarOp, SetQuantVectorOp>(operation)) {
      end->scales.push_back(operation);
      return success();
    }
    if (failed(expandTransfer(op, *end, *side)))
      return failure();
    operation->erase();
    return success();
  };
  return failure(
      function.walk([&](Operation *op) -> WalkResult { return expandOp(op); })
          .wasInterrupted());
}

//===----------------------------------------------------------------------===//
// Checks on one end
//===----------------------------------------------------------------------===//

/// A view must be one that only the pipe places, with the shape of a slot.
static LogicalResult checkViewEntry(const Instruction &op, const FifoEnd &end) {
  Value entry = op.operand("entry").value();
  auto slot = dyn_cast<ViewType>(end.init->getOperand(0).getType());
  auto type = cast<ViewType>(entry.getType());
  if (!isa<InitializeL2G2LPipeOp>(end.init.getOperation()) ||
      (slot &&
       (slot.getElementType() != type.getElementType() ||
        failed(verifyCompatibleShape(slot.getShape(), type.getShape())))))
    return op->emitOpError(
               "expects an entry like the pipe's slot in global memory, ")
           << end.init->getOperand(0).getType() << ", found " << type;
  if (op.getBound() && !entry.getDefiningOp<DeclareGlobalOp>())
    return op->emitOpError("expects an entry from pto.declare_global");
  return success();
}

static LogicalResult checkTransfer(const Instruction &op, const FifoEnd &end) {
  Operand entry = op.operand("entry");
  int64_t split = op.attr("split").value();
  if (op.spec().findOperand("subblock") && op.operand("subblock") &&
      (split == 0 || !entry.in(Memory::Vec)))
    return op->emitOpError(
        "takes aiv_subblockid only for a vec tile that is split");
  if (entry.isView() && failed(checkViewEntry(op, end)))
    return failure();
  if (split <= 2)
    return success();
  if (end["dir_mask"] != FifoInfo::cubeToVector || entry.isView() ||
      !isa<InitializeL2G2LPipeOp>(end.init.getOperation()))
    return op->emitOpError("takes an odd split only for tiles that go from the "
                           "cube to the vector cores through global memory");
  int64_t extent = split == 3 ? entry->validRows : entry->validCols;
  if (op.sync() == SyncKind::Push && extent >= 0 && extent % 2 == 0)
    return op->emitOpError("expects an odd extent for an odd split, found ")
           << extent;
  return success();
}

static LogicalResult checkEnd(const FifoEnd &end) {
  Operation *init = end.init.getOperation();
  int64_t direction = end["dir_mask"];
  if (direction < 1 || direction > 3)
    return init->emitError("expected a pipe with dir_mask 1, 2 or 3, found ")
           << direction;
  if (!end.init.attr("slot_num"))
    init->setAttr("slot_num",
                  Builder(init).getI32IntegerAttr(direction == 3 ? 4 : 8));
  for (StringRef name : {"slot_size", "slot_num"})
    if (end[name] < 1 || end[name] > INT32_MAX)
      return init->emitError("expected a pipe with a positive ")
             << name << ", found " << end[name];
  if (end.init.attr("local_slot_num")) {
    if (isa<InitializeL2LPipeOp>(init))
      return init->emitError("expected no local_slot_num on a pipe whose slots "
                             "all lie on chip");
    if (end["local_slot_num"] < 1 || end["local_slot_num"] > end["slot_num"])
      return init->emitError("expected a local_slot_num from 1 to ")
             << end["slot_num"] << ", found " << end["local_slot_num"];
  }
  return success(llvm::all_of(end.getTransfers(), [&](const Instruction &op) {
    return op ? succeeded(checkTransfer(op, end)) : true;
  }));
}

LogicalResult pto::normalisePipes(ModuleOp module, bool isStrict) {
  SmallVector<FifoEnd, 0> ends;
  for (auto function : getCalleesFirst(module))
    if (failed(expand(function, getChip(module), ends)))
      return failure();
  for (const FifoEnd &end : ends)
    if (failed(checkEnd(end)))
      return failure();
  return ends.empty() ? success() : pairFifos(module, ends, isStrict);
}
