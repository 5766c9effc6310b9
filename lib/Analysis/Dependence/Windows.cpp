//===- Windows.cpp - Proves strided accesses disjoint ---------------------===//
//
// The proofs are about byte addresses, so they hold even for a window that runs
// past the end of a row.
//
//===----------------------------------------------------------------------===//

#include "pto/Analysis/Footprints.h"
#include "pto/Dialect/HandleOps.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr int64_t unbounded = Interval::unbounded;

static Linear literal(int64_t value) { return {value, {}, {value, value}}; }

Window Window::of(Value tile, Handles &handles, LinearForms *forms) {
  auto type = cast<TileBufType>(tile.getType());
  TileBufType storage = handles.getStorageType(tile);
  std::array<int64_t, 2> sizes = {type->rows, type->cols};
  ArgumentSet assumed = 0;
  if (auto window = tile.getDefiningOp<SubViewOp>()) {
    for (unsigned axis : {0, 1}) {
      sizes[axis] =
          cast<IntegerAttr>(cast<ArrayAttr>(window.getSizes())[axis]).getInt();
      Value valid = axis ? window.getValidCol() : window.getValidRow();
      if (!forms || !valid || handles.canResize(tile))
        continue;
      if (Linear extent = forms->get(valid); extent.range.high < sizes[axis]) {
        sizes[axis] = std::max<int64_t>(extent.range.high, 1);
        assumed |= extent.assumed;
      }
    }
  }
  Window window = of(storage, sizes, /*isTransfer=*/forms);
  window.start.assumed = assumed;
  return window;
}

Window Window::of(TileBufType storage, std::array<int64_t, 2> sizes,
                  bool isTransfer) {
  if (sizes[0] == storage->rows && sizes[1] == storage->cols)
    return {{}, storage->bytes()};

  // The pipes move whole blocks, and whole boxes except for the rows of a
  // transfer.
  auto box = storage->getBoxShape(), strides = storage->getByteStrides();
  bool hasRowsInBoxes =
      !storage->isRowMajor() && storage->slayout == SLayout::RowMajor;
  if (isTransfer && hasRowsInBoxes && storage->memory == Memory::Mat)
    box[0] = 1;
  unsigned along = storage->isRowMajor(), across = !along;
  auto countBoxes = [&](unsigned axis) {
    return llvm::divideCeilSigned(sizes[axis], box[axis]);
  };
  Window window = {
      {},
      int64_t(llvm::alignTo(countBoxes(along) * box[along] * strides[along],
                            blockBytes)),
      {{literal(strides[across] * box[across]), countBoxes(across)}}};
  if (storage->isBoxed() && !hasRowsInBoxes)
    return {window.start, window.getWidth()};
  return window;
}

int64_t Window::getWidth(int64_t period) const {
  Interval width = Interval::of(unit);
  for (const auto &[stride, count] : dimensions) {
    if (count <= 1)
      continue;
    if (!stride.terms.empty() || stride.constant < 0)
      return unbounded;
    if (period == 0 || stride.constant % period != 0)
      width = width + Interval{0, count >= unbounded ? unbounded : count - 1} *
                          stride.constant;
  }
  return width.high;
}

namespace {
struct WindowFinder {
  LinearForms &forms;
  Handles &handles;
  Footprints &footprints;
  unsigned budget = 32;

  Linear findStart(Value handle);
  std::optional<Window> findView(Value view);
};
} // namespace

static int64_t getElementBytes(Value handle) {
  std::optional<Element> element = getElement(getElementType(handle.getType()));
  return element ? getInfo(*element).bytes : 8;
}

/// The address of a pointer or a tile.
Linear WindowFinder::findStart(Value handle) {
  if (isa<TileBufType>(handle.getType())) {
    const Footprint &footprint = footprints.get(handle);
    if (footprint.isFixed())
      return forms.constant(footprint.starts.values[0].low);
    if (handles.canMove(handle))
      return forms.unknown(Lag::sameIteration().depth);
  }
  if (budget == 0)
    return forms.get(handle);
  --budget;
  if (auto moved = handle.getDefiningOp<AddPtrOp>())
    return forms.add(findStart(moved.getSource()), forms.get(moved.getOffset()),
                     getElementBytes(handle));
  if (auto made = handles.getAllocation(handle); made && made->address)
    return forms.get(made->address);
  std::optional<Derivation> step = handles.getDerivation(handle);
  if (!step)
    return forms.get(handle);
  return forms.addOffset(findStart(step->source), *step);
}

std::optional<Window> WindowFinder::findView(Value view) {
  auto setCounts = [&](Window &window, ValueRange sizes) {
    for (auto [dimension, size] : llvm::zip(window.dimensions, sizes)) {
      Linear count = forms.get(size);
      dimension.count = count.range.high;
      if (count.range.high < unbounded)
        window.start.assumed |= count.assumed;
    }
  };
  if (auto whole = view.getDefiningOp<MakeTensorViewOp>()) {
    Window window = {findStart(whole.getSource()), getElementBytes(view)};
    for (Value stride : whole.getStrides())
      window.dimensions.push_back(
          {forms.add({}, forms.get(stride), window.unit), 1});
    setCounts(window, whole.getShape());
    return window;
  }
  auto part = view.getDefiningOp<PartitionViewOp>();
  if (!part || budget == 0)
    return std::nullopt;
  --budget;
  std::optional<Window> window = findView(part.getSource());
  if (!window || window->dimensions.size() != part.getOffsets().size() ||
      window->dimensions.size() != part.getSizes().size())
    return std::nullopt;
  for (auto [dimension, offset] :
       llvm::zip(window->dimensions, part.getOffsets()))
    window->start = forms.add(
        window->start, forms.multiply(forms.get(offset), dimension.stride));
  setCounts(*window, part.getSizes());
  return window;
}

std::optional<Window> pto::findWindow(Value handle, Value element,
                                      bool isTransfer, LinearForms &forms,
                                      Handles &handles,
                                      Footprints &footprints) {
  WindowFinder finder = {forms, handles, footprints};
  if (isa<TileBufType>(handle.getType())) {
    Window window = Window::of(handle, handles, isTransfer ? &forms : nullptr);
    window.start = forms.add(window.start, finder.findStart(handle));
    return window;
  }
  if (isa<ViewType>(handle.getType())) {
    // The library walks other layouts by strides of its own.
    Layout layout = handles.getLayout(handle);
    return layout == Layout::ND || layout == Layout::DN
               ? finder.findView(handle)
               : std::nullopt;
  }
  if (!element)
    return std::nullopt;
  int64_t size = getElementBytes(handle);
  return Window{forms.add(finder.findStart(handle), forms.get(element), size),
                size};
}

std::optional<Window> pto::findReadWindow(const Instruction &op, Value tile,
                                          LinearForms &forms,
                                          Handles &handles) {
  auto [source, row, col] = op.spec().window;
  if (source < 0 || op.operand(source).value() != tile)
    return std::nullopt;
  TileBufType storage = handles.getStorageType(tile);
  auto result = cast<TileBufType>(op.getDestination().getType());
  // A product lays its result out by the valid rows, as a compact tile is.
  if (storage->compact != Compact::Null || isFp4(storage->element) ||
      storage->isMxScale() ||
      (storage->memory == Memory::Acc &&
       handles.getValidShape(tile)[0] != storage->rows))
    return std::nullopt;
  std::array sizes = {std::min(result->rows, storage->rows),
                      std::min(result->cols, storage->cols)};
  if (sizes[0] == storage->rows && sizes[1] == storage->cols)
    return std::nullopt;
  Window window = Window::of(storage, sizes, /*isTransfer=*/false);
  std::array grain = storage->getBoxShape();
  if (!storage->isBoxed())
    grain[storage->getContiguousAxis()] = blockBytes / storage->elementBytes();
  for (auto [index, step, stride] :
       llvm::zip(std::array{row, col}, grain, storage->getByteStrides())) {
    Linear offset = forms.get(op.operand(index).value());
    Interval rest =
        forms.subtract(offset, forms.constant(0), Lag::sameIteration(), step);
    if (!rest.isPoint() || rest.low % step != 0)
      return std::nullopt;
    window.start = forms.add(window.start, offset, stride);
  }
  return window;
}

bool pto::areDisjoint(const Window &earlier, const Window &later, Lag lag,
                      const LinearForms &forms) {
  Interval distance = forms.subtract(later.start, earlier.start, lag);
  int64_t first = earlier.getWidth(), second = later.getWidth();
  if (first < unbounded && second < unbounded &&
      (distance.low >= first || distance.high <= -second))
    return true;

  // They may also take different parts of every row, or of some other period.
  auto interleave = [&](int64_t period) {
    if (period < earlier.unit + later.unit)
      return false;
    int64_t left = earlier.getWidth(period), right = later.getWidth(period);
    if (left + right > period)
      return false;
    Interval shift = forms.subtract(later.start, earlier.start, lag, period);
    int64_t low = llvm::mod(shift.low, period);
    return shift.low > -unbounded && shift.high < unbounded && low >= left &&
           low + (shift.high - shift.low) <= period - right;
  };
  return llvm::any_of(earlier.dimensions,
                      [&](const Window::Dimension &dimension) {
                        return dimension.stride.terms.empty() &&
                               interleave(dimension.stride.constant);
                      }) ||
         llvm::any_of(earlier.start.terms, [&](Linear::Term term) {
           return interleave(std::abs(term.factor));
         });
}
