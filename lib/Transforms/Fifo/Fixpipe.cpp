//===- Fixpipe.cpp - Pipes that convert accumulators as they push ---------===//

#include "Ends.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
/// What the quantisation modes with a given prefix take and give.
struct Conversion {
  llvm::StringLiteral prefix;
  Element from, to;
  /// Whether every chip has them.
  bool isBasic;
};
} // namespace

static const Conversion *findConversion(StringRef mode) {
  using enum Element;
  static constexpr Conversion conversions[] = {
      {"f32_f16", F32, F16, true},     {"f32_bf16", F32, BF16, true},
      {"req8", I32, I8, true},         {"deqf16", I32, F16, true},
      {"qf322b8", F32, I8, true},      {"qf322f16", F32, F16, true},
      {"qf322bf16", F32, BF16, true},  {"qs322bf16", I32, BF16, false},
      {"qf322hif8", F32, HiF8, false}, {"qf322fp8", F32, F8E4M3, false}};
  for (const Conversion &conversion : conversions)
    if (mode.starts_with(conversion.prefix))
      return &conversion;
  return nullptr;
}

static SmallVector<Instruction> getAll(ArrayRef<const FifoEnd *> ends,
                                       SyncKind kind) {
  SmallVector<Instruction> ops;
  for (const FifoEnd *end : ends)
    for (const Instruction &op : end->getTransfers())
      if (op.sync() == kind)
        ops.push_back(op);
  return ops;
}

/// The element type that the consumer receives.
static FailureOr<Type> checkTiles(ArrayRef<const FifoEnd *> ends,
                                  EpilogueAttr epilogue) {
  Operation *init = ends.front()->init.getOperation();
  StringRef mode = epilogue.getQuant().getChoice()->spelling;
  StringRef layout = epilogue.getLayout().getChoice()->spelling;
  const Conversion *conversion = findConversion(mode);
  const Chip &chip = ends.front()->init.chip();
  if (conversion && !conversion->isBasic && !chip.hasNarrowFixpipeModes)
    return init->emitError("quantisation mode ")
           << mode << " is not available on " << chip.name;
  SmallVector<Instruction> pops = getAll(ends, SyncKind::Pop);
  if (pops.empty())
    return init->emitError(
        "expected a pop from this pipe, whose tile says what "
        "its epilogue gives");
  Type received = pops.front().operand("entry").elementType();
  for (const Instruction &pop : pops) {
    Operand tile = pop.operand("entry");
    if (tile.elementType() != received)
      return pop->emitOpError("expects every pop from its pipe to give ")
             << received;
    if (!tile.isTile() || tile->isRowMajor() != (layout == "nz2nd") ||
        tile->isBoxed() != (layout == "nz2nz"))
      return pop->emitOpError("expects a tile laid out as ")
             << layout << " gives, found " << tile.type();
  }
  // The sign of an 8-bit result is part of a scalar scale; a vector of scales
  // always gives signed ones.
  if (conversion && conversion->to == Element::I8
          ? !received.isSignedInteger(8) &&
                !(received.isUnsignedInteger(8) && mode.ends_with("_scalar"))
          : conversion && getElement(received) != conversion->to)
    return pops.front()->emitOpError("expects the ")
           << (conversion->to == Element::I8 ? "explicitly signed " : "")
           << getInfo(conversion->to).spelling << " that " << mode
           << " gives, found " << received;
  if (!conversion && getElement(received) != Element::F32 &&
      getElement(received) != Element::I32)
    return pops.front()->emitOpError("expects the f32 or i32 of an accumulator "
                                     "without a conversion, found ")
           << received;
  Element sent = conversion ? conversion->from
                            : getElement(received).value_or(Element::F32);
  for (const Instruction &push : getAll(ends, SyncKind::Push))
    if (Operand tile = push.operand("entry");
        !tile.in(Memory::Acc) || getElement(tile.elementType()) != sent)
      return push->emitOpError("expects an acc tile of ")
             << getInfo(sent).spelling << " for " << mode << ", found "
             << tile.type();
  return received;
}

static LogicalResult checkScale(const Instruction &op, StringRef mode) {
  bool isScalar = isa<SetQuantScalarOp>(op.getOperation());
  if (!mode.ends_with(isScalar ? "_scalar" : "_vec"))
    return op->emitOpError("expects a pipe that is quantised by a ")
           << (isScalar ? "scalar" : "vector") << ", found " << mode;
  Operand scale = op.operand(0U);
  Type element = scale.elementType();
  if (isScalar && !element.isF32())
    return op->emitOpError("expects an f32 scale, found ") << element;
  return success();
}

/// All pipes share one scale register, so each push sets it again.
static LogicalResult repeatScales(const FifoEnd &end, Type received) {
  for (const Instruction &push : getAll(&end, SyncKind::Push)) {
    Operation *latest = nullptr;
    for (Operation *scale : end.scales)
      if (scale->getBlock() == push->getBlock() &&
          scale->isBeforeInBlock(push.getOperation()))
        latest = scale;
    if (!latest)
      return push->emitOpError(
          "expects its pipe's scale to be set before it, in the same block");
    Operation *copy = OpBuilder(push.getOperation()).clone(*latest);
    copy->setInherentAttr(StringAttr::get(copy->getContext(), "id"), {});
    if (auto scalar = dyn_cast<SetQuantScalarOp>(copy))
      scalar.setOutType(received);
  }
  for (Operation *scale : end.scales)
    scale->erase();
  return success();
}

LogicalResult pto::prepareFixpipe(ArrayRef<const FifoEnd *> ends) {
  EpilogueAttr epilogue = ends.front()->getEpilogue();
  StringRef mode =
      epilogue ? epilogue.getQuant().getChoice()->spelling : "no epilogue";
  for (const FifoEnd *end : ends) {
    if (end->getEpilogue() != epilogue)
      return end->init->emitError(
          "expected both ends of a pipe to have the same acc_push_epilogue");
    for (Operation *scale : end->scales)
      if (failed(checkScale({scale, end->init.chip()}, mode)))
        return failure();
  }
  if (!epilogue)
    return success();
  const FifoEnd &first = *ends.front();
  if (first["dir_mask"] != FifoInfo::cubeToVector || !first["nosplit"])
    return first.init->emitError(
        "expected a pipe with an epilogue to be unsplit, with dir_mask = 1");
  FailureOr<Type> received = checkTiles(ends, epilogue);
  if (failed(received))
    return failure();
  if (mode.ends_with("_scalar") || mode.ends_with("_vec"))
    for (const FifoEnd *end : ends)
      if (end->id && failed(repeatScales(*end, *received)))
        return failure();
  return success();
}
