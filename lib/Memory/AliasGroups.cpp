//===- AliasGroups.cpp - Buffers that ops need at one address -------------===//

#include "AliasGroups.h"

#include "Clashes.h"
#include "pto/Analysis/Linear.h"
#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
/// Roots at known distances from each other.
struct Group {
  Operation *cause;
  /// Each root, and its address relative to the first.
  SmallVector<std::pair<unsigned, int64_t>> members;
};
} // namespace

static bool isMove(Operation *op) {
  Instruction instruction(op, getChip(op));
  return instruction && instruction.onlyTies();
}

static LogicalResult refuse(Operation *op, const Twine &found) {
  InFlightDiagnostic error = emitError(op->getLoc(), "'") << op->getName();
  if (isMove(op))
    error << "' op expects " << describeValue(op->getOperand(0)) << " and "
          << describeValue(op->getOperand(1))
          << " to be one buffer, since the chip cannot copy within their "
             "memory";
  else
    error << "' expects its result at the address of the tile that it updates";
  return error << ", found " << found << "; "
               << (isMove(op) ? "fill " + getSourceName(op->getOperand(1)) +
                                    " directly, in place of this move"
                              : "pass one tile as both source and result");
}

/// Whether the two windows that `op` ties are computed to the same offset.
static bool haveOneOffset(Operation *op, Handles &handles) {
  Instruction instruction(op, getChip(op));
  if (!instruction)
    return false;
  LinearForms forms(/*optimistic=*/false);
  Linear distance = forms.constant(0);
  std::array<Value, 2> tiles;
  for (auto [tile, index, sign] :
       llvm::zip(tiles, instruction.getTied(), std::array{1, -1})) {
    tile = instruction.operand(index).value();
    while (std::optional<Derivation> step = handles.getDerivation(tile)) {
      distance = forms.addOffset(distance, *step, sign);
      tile = step->source;
    }
  }
  return tiles[0] == tiles[1] && distance.terms.empty() && !distance.constant;
}

static FailureOr<std::vector<Group>> findGroups(const Liveness &liveness,
                                                Handles &handles) {
  // The second root lies that many bytes above the first.
  struct Edge {
    unsigned to;
    int64_t distance;
    Operation *op;
  };
  std::vector<SmallVector<Edge, 0>> edges(liveness.roots.size());
  std::vector<bool> expanded(liveness.roots.size());
  // A merged value has one address only if all that it merges have.
  for (auto pending = liveness.mustAliases; !pending.empty();) {
    auto [op, roots, offsets] = pending.pop_back_val();
    if (!offsets[0] || !offsets[1]) {
      if (roots[0] != roots[1])
        return refuse(op, "another tile at an offset that is not constant");
      if (haveOneOffset(op, handles))
        continue;
      if (isMove(op))
        return refuse(op, "windows of one tile whose offsets may differ");
      emitWarning(op->getLoc(), "'")
          << op->getName()
          << "' updates its result in place, and its source is a window whose "
             "offset may differ; pass one window as both";
      continue;
    }
    edges[roots[0]].push_back({roots[1], *offsets[0] - *offsets[1], op});
    edges[roots[1]].push_back({roots[0], *offsets[1] - *offsets[0], op});
    for (unsigned root : roots)
      if (roots[0] != roots[1] && !expanded[root]) {
        expanded[root] = true;
        for (auto [source, offset] : liveness.roots[root].sources)
          pending.push_back({op, {root, source}, {0, offset}});
      }
  }

  std::vector<Group> groups;
  std::vector<std::optional<int64_t>> addresses(liveness.roots.size());
  for (const MustAlias &tie : liveness.mustAliases) {
    if (addresses[tie.roots[0]])
      continue;
    addresses[tie.roots[0]] = 0;
    auto &members =
        groups.emplace_back(Group{tie.op, {{tie.roots[0], 0}}}).members;
    for (unsigned next = 0; next < members.size(); ++next) {
      auto [root, address] = members[next];
      for (auto [to, distance, op] : edges[root]) {
        if (!addresses[to])
          members.push_back({to, *(addresses[to] = address + distance)});
        else if (addresses[to] != address + distance)
          return refuse(op, "two different windows of one tile");
      }
    }
  }
  return groups;
}

/// Warns if the tiles of a group hold different data in the same bytes.
static void checkContents(const Group &group, const Liveness &liveness) {
  std::vector<std::tuple<int64_t, unsigned, unsigned, unsigned>> spans;
  for (auto [root, address] : group.members)
    if (liveness.roots[root].buffer >= 0)
      for (Span span : liveness.roots[root].live)
        spans.push_back({address, span.begin, span.end, root});
  llvm::sort(spans);
  for (size_t next = 1; next < spans.size(); ++next) {
    auto [address, begin, end, root] = spans[next - 1];
    auto [nextAddress, nextBegin, nextEnd, nextRoot] = spans[next];
    if (address != nextAddress || nextBegin > end)
      continue;
    emitWarning(group.cause->getLoc(), "'")
        << group.cause->getName() << "' needs "
        << getSpelling(liveness.roots[root].value) << " and "
        << getSpelling(liveness.roots[nextRoot].value)
        << " at one address, so writing one changes the other while it may "
           "still be read";
    return;
  }
}

/// What is written under one name may be read under another, so each buffer of
/// the group is live from the first use of any to the last.
static void join(const Group &group, Liveness &liveness) {
  Span hull = {never, 0};
  SmallVector<Buffer *> buffers;
  for (auto [root, address] : group.members)
    if (int buffer = liveness.roots[root].buffer; buffer >= 0)
      buffers.push_back(&liveness.buffers[buffer]);
  for (Buffer *buffer : buffers)
    for (Span span : buffer->live)
      hull = {std::min(hull.begin, span.begin), std::max(hull.end, span.end)};
  for (Buffer *buffer : buffers)
    buffer->live = {hull};
}

FailureOr<std::vector<Membership>>
pto::groupBuffers(func::FuncOp function, Liveness &liveness, Handles &handles,
                  TiedParameters &tiedParameters) {
  std::vector<Membership> memberships;
  for (unsigned buffer = 0; buffer < liveness.buffers.size(); ++buffer)
    memberships.push_back({buffer, 0});
  if (liveness.mustAliases.empty())
    return memberships;
  FailureOr<std::vector<Group>> groups = findGroups(liveness, handles);
  if (failed(groups))
    return failure();

  DenseMap<unsigned, Operation *> moves;
  for (const MustAlias &tie : liveness.mustAliases)
    if (isMove(tie.op))
      for (unsigned root : tie.roots)
        moves.try_emplace(root, tie.op);
  SmallVector<JoinedTile> joined;
  for (const Group &group : *groups) {
    Operation *move = nullptr;
    unsigned first = ~0U;
    int64_t lowest = INT64_MAX;
    Value foreign;
    for (auto [index, address] : group.members) {
      const Root &root = liveness.roots[index];
      move = move ? move : moves.lookup(index);
      if (root.buffer >= 0) {
        first = std::min<unsigned>(first, root.buffer);
        lowest = std::min(lowest, address);
      } else if (root.sources.empty()) {
        auto a = dyn_cast_if_present<BlockArgument>(foreign),
             b = dyn_cast<BlockArgument>(root.value);
        if (a && b)
          tiedParameters[function.getSymNameAttr()].push_back(
              {a.getArgNumber(), b.getArgNumber()});
        foreign = root.value;
      }
    }
    if (foreign && (first != ~0U || move))
      return refuse(move ? move : group.cause,
                    describeValue(foreign) +
                        ", whose address is chosen elsewhere");
    for (auto [index, address] : group.members) {
      const Root &root = liveness.roots[index];
      if (root.buffer < 0)
        continue;
      memberships[root.buffer] = {first, address - lowest};
      if (move)
        joined.push_back({root.value, moves.lookup_or(index, move), first,
                          address - lowest});
    }
    if (move)
      join(group, liveness);
    else
      checkContents(group, liveness);
  }
  if (!joined.empty() &&
      failed(checkClashes(function, joined, handles, tiedParameters)))
    return failure();
  return memberships;
}
