//===- PathExplorer.cpp - Follows every path of a kernel ------------------===//
//
// Loops run until the state at their head stops changing, which covers every
// trip count. Only a loop whose counter controls flags is run with numbers.
//
//===----------------------------------------------------------------------===//

#include "RaceChecker.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

/// Beyond these, paths are given up with a warning.
static constexpr size_t maxPaths = 512;
static constexpr int64_t baseEffort = 4'000'000, effortPerNode = 200;
static constexpr unsigned maxCallDepth = 200;

namespace {
class PathExplorer {
public:
  PathExplorer(const Slice &slice, Hazards &hazards, RaceChecker &checker,
               std::optional<Core> core)
      : slice(slice), hazards(hazards), checker(checker), core(core) {}

  void verify(func::FuncOp kernel);

private:
  void run(const SliceBlock &body, Paths &paths);
  void run(const Node &node, Paths &paths);
  /// Runs a region; its last ops hand their operands to `results`.
  void runRegion(const Node &node, unsigned region, Paths &paths,
                 ValueRange results);
  void runBlocks(const Node &node, ArrayRef<SliceBlock> bodies, Paths &paths,
                 ValueRange results);
  void runBranch(const Node &node, Paths &paths);
  void runLoop(const Node &node, Paths &paths);
  void runCountedLoop(const Node &node, Paths &paths);
  void runCall(const Node &node, func::FuncOp callee, Paths &paths);
  void compute(Operation *op, Paths &paths);

  /// Splits the paths on which `value` has no number, if it has samples.
  void sample(Value value, Paths &paths);
  /// Splits `paths` by `condition`, and returns those on which it is false.
  Paths split(Value condition, Paths &paths);
  /// Returns the paths on which `loop` may not run, and keeps those on which it
  /// may.
  Paths splitOffEmptyRuns(scf::ForOp loop, Paths &paths);
  void assign(ValueRange targets, ValueRange sources, Paths &paths);
  void forget(ValueRange values, Paths &paths);
  /// Joins `paths` into `seen`, and keeps those that brought something new.
  void keepNew(Paths &seen, Paths &paths);

  /// What a loop has seen at its head, and what came of it.
  struct LoopCache {
    unsigned context = 0;
    Paths heads, exits;
  };

  const Slice &slice;
  Hazards &hazards;
  RaceChecker &checker;
  std::optional<Core> core;
  DenseMap<const Node *, LoopCache> loopCaches;
  /// Stands for the calls and counted iterations that are in progress.
  unsigned context = 1, numContexts = 1, callDepth = 0;
  int64_t effort = 0;
  bool gaveUp = false;
};
} // namespace

//===----------------------------------------------------------------------===//
// Control values
//===----------------------------------------------------------------------===//

void PathExplorer::sample(Value value, Paths &paths) {
  ArrayRef<int64_t> samples = slice.getSamples(value);
  if (samples.empty())
    return;
  for (Path &path : std::exchange(paths, {})) {
    if (path.lookup(value)) {
      paths.push_back(std::move(path));
      continue;
    }
    for (int64_t number : samples)
      paths.emplace_back(path).bind(value, number);
  }
}

Paths PathExplorer::split(Value condition, Paths &paths) {
  Paths otherwise;
  Value key = slice.getRepresentative(condition);
  ArgumentSet nonNegative = slice.getNonNegative(condition);
  for (Path &path : std::exchange(paths, {})) {
    std::optional<int64_t> outcome = path.lookup(condition);
    if (!outcome)
      outcome = path.lookup(key);
    bool remembers = !outcome && slice.controlsFlags(condition);
    if (!outcome || *outcome == 0) {
      Path &copy = otherwise.emplace_back(path);
      if (remembers) {
        copy.bind(key, 0);
        copy.nonNegative |= nonNegative;
      }
    }
    if (remembers)
      path.bind(key, -1);
    if (!outcome || *outcome != 0)
      paths.push_back(std::move(path));
  }
  return otherwise;
}

Paths PathExplorer::splitOffEmptyRuns(scf::ForOp loop, Paths &paths) {
  // Numbers count only if a flag depends on a test of the bound.
  if (!slice.isTested(loop.getUpperBound()))
    return paths;
  sample(loop.getUpperBound(), paths);
  Paths empty;
  llvm::erase_if(paths, [&](const Path &path) {
    std::optional<int64_t> first = path.lookup(loop.getLowerBound()),
                           end = path.lookup(loop.getUpperBound());
    if (!first || !end || *first >= *end)
      empty.push_back(path);
    return first && end && *first >= *end;
  });
  return empty;
}

void PathExplorer::assign(ValueRange targets, ValueRange sources,
                          Paths &paths) {
  SmallVector<std::pair<Value, Value>> moves;
  for (auto [target, source] : llvm::zip(targets, sources))
    if (slice.controlsFlags(target) && target.getType().isIntOrIndex()) {
      sample(source, paths);
      moves.emplace_back(target, source);
    }
  if (moves.empty())
    return;
  for (Path &path : paths) {
    auto numbers = llvm::map_to_vector(
        moves, [&](auto move) { return path.lookup(move.second); });
    for (auto [move, number] : llvm::zip(moves, numbers))
      path.bind(move.first, number);
  }
}

void PathExplorer::forget(ValueRange values, Paths &paths) {
  for (Value value : values)
    if (slice.controlsFlags(value))
      for (Path &path : paths)
        path.forget(value);
  if (paths.size() > 1)
    join(paths, std::exchange(paths, {}));
}

void PathExplorer::compute(Operation *op, Paths &paths) {
  for (Value operand : op->getOperands())
    sample(operand, paths);
  Value result = op->getNumResults() == 1 ? op->getResult(0) : Value();
  Value array = op->getNumOperands() ? op->getOperand(0) : Value();
  if (array && !isa<EventIdArrayType, LocalArrayType>(array.getType()))
    array = nullptr;
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    Paths otherwise = split(select.getCondition(), paths);
    assign(result, select.getTrueValue(), paths);
    assign(result, select.getFalseValue(), otherwise);
    return join(paths, std::move(otherwise));
  }

  for (Path &path : paths) {
    SmallVector<int64_t, 4> inputs;
    OperandRange operands =
        op->getOperands().drop_front(bool(array)).drop_back(array && !result);
    for (Value operand : operands)
      if (std::optional<int64_t> number = path.lookup(operand))
        inputs.push_back(*number);
    bool isKnown = inputs.size() == operands.size();
    if (!array) {
      std::optional<int64_t> number = isKnown && !inputs.empty()
                                          ? evaluateArithmetic(op, inputs)
                                          : std::nullopt;
      for (Value each : op->getResults())
        if (!slice.isLiveToEnd(each))
          path.forget(each);
      if (number)
        path.bind(result, number);
      continue;
    }
    uint64_t position = 0;
    for (int64_t index : inputs)
      position = position << 16 | uint16_t(index);
    if (result)
      path.bind(result,
                isKnown ? path.lookup(array, int64_t(position)) : std::nullopt);
    else if (isKnown)
      path.bind(array, path.lookup(op->getOperands().back()),
                int64_t(position));
    else
      path.forget(array);
  }
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void PathExplorer::keepNew(Paths &seen, Paths &paths) {
  for (Path &path : std::exchange(paths, {})) {
    // A counter that controls a `while` never repeats, so only its start is
    // tried.
    if (const Path *changed = join(seen, std::move(path));
        changed && changed < seen.begin() + maxPaths)
      join(paths, *changed);
    seen.truncate(std::min(seen.size(), maxPaths));
  }
}

void PathExplorer::runBlocks(const Node &node, ArrayRef<SliceBlock> bodies,
                             Paths &paths, ValueRange results) {
  DenseMap<Block *, unsigned> indices;
  for (auto [index, body] : llvm::enumerate(bodies))
    indices[body.block] = index;
  SmallVector<Paths> seen(bodies.size());
  std::map<unsigned, Paths> waiting;
  waiting[0] = std::exchange(paths, {});
  while (!waiting.empty()) {
    auto next = waiting.extract(waiting.begin());
    Paths &current = next.mapped();
    keepNew(seen[next.key()], current);
    run(bodies[next.key()], current);
    Operation *exit = bodies[next.key()].block->getTerminator();
    if (exit->getNumSuccessors() == 0) {
      assign(results, exit->getOperands(), current);
      join(paths, std::move(current));
      continue;
    }
    Paths otherwise = isa<cf::CondBranchOp>(exit)
                          ? split(exit->getOperand(0), current)
                          : current;
    for (auto [edge, target] : llvm::enumerate(exit->getSuccessors())) {
      Paths taken = edge == 0 ? current : otherwise;
      assign(target->getArguments(),
             cast<BranchOpInterface>(exit)
                 .getSuccessorOperands(edge)
                 .getForwardedOperands(),
             taken);
      for (Path &path : taken) {
        if (indices[target] <= next.key())
          RaceChecker::leave(node, path, /*comparable=*/false);
        join(waiting[indices[target]], std::move(path));
      }
    }
  }
}

void PathExplorer::runRegion(const Node &node, unsigned region, Paths &paths,
                             ValueRange results) {
  ArrayRef<SliceBlock> bodies = node.regions[region];
  if (bodies.size() > 1)
    return runBlocks(node, bodies, paths, results);
  if (bodies.empty())
    return;
  run(bodies[0], paths);
  if (bodies[0].block->mightHaveTerminator()) {
    Operation *exit = bodies[0].block->getTerminator();
    assign(results, exit->getOperands().take_back(results.size()), paths);
  }
  if (!isa<scf::WhileOp>(node.op) || region == 1)
    forget(bodies[0].leftovers, paths);
}

void PathExplorer::runBranch(const Node &node, Paths &paths) {
  SmallVector<Paths, 2> arms(node.regions.size());
  if (auto branch = dyn_cast<scf::IfOp>(node.op)) {
    arms[1] = split(branch.getCondition(), paths);
    arms[0] = std::exchange(paths, {});
  } else if (auto choice = dyn_cast<scf::IndexSwitchOp>(node.op)) {
    sample(choice.getArg(), paths);
    for (const Path &path : std::exchange(paths, {})) {
      // The default region comes first.
      std::optional<int64_t> number = path.lookup(choice.getArg());
      ArrayRef<int64_t> cases = choice.getCases();
      for (unsigned arm = 0; arm < arms.size(); ++arm)
        if (!number || (arm ? cases[arm - 1] == *number
                            : !llvm::is_contained(cases, *number)))
          arms[arm].push_back(path);
    }
  } else {
    arms[0] = std::exchange(paths, {});
  }
  for (auto [region, arm] : llvm::enumerate(arms)) {
    runRegion(node, region, arm, node.op->getResults());
    join(paths, std::move(arm));
  }
}

void PathExplorer::runLoop(const Node &node, Paths &paths) {
  auto loop = cast<LoopLikeOpInterface>(node.op);
  SmallVector<Value> carried(loop.getRegionIterArgs());
  Interval trips = hazards.getTrips(node.op);
  LoopCache cache = std::move(loopCaches[&node]);
  if (cache.context != context)
    cache = {context, {}, {}};
  auto leave = [&](Paths leaving, ValueRange results, Paths &into) {
    assign(node.op->getResults(), results, leaving);
    forget(carried, leaving);
    for (Path &path : leaving) {
      RaceChecker::leave(node, path, /*comparable=*/true);
      join(into, std::move(path));
    }
  };

  assign(carried, loop.getInits(), paths);
  Paths current = std::exchange(paths, {});
  auto whileLoop = dyn_cast<scf::WhileOp>(node.op);
  if (!whileLoop && trips.low == 0)
    leave(splitOffEmptyRuns(cast<scf::ForOp>(node.op), current), carried,
          paths);
  for (keepNew(cache.heads, current); !current.empty() && trips.high > 0;
       keepNew(cache.heads, current)) {
    if (whileLoop) {
      runRegion(node, 0, current, whileLoop.getAfterArguments());
      Paths leaving = split(whileLoop.getConditionOp().getCondition(), current);
      forget(node.regions[0][0].leftovers, leaving);
      assign(node.op->getResults(), whileLoop.getAfterArguments(), leaving);
      forget(whileLoop.getAfterArguments(), leaving);
      leave(std::move(leaving), {}, cache.exits);
      runRegion(node, 1, current, carried);
      forget(node.regions[0][0].leftovers, current);
      forget(whileLoop.getAfterArguments(), current);
    } else {
      runRegion(node, 0, current, carried);
      leave(current, carried, cache.exits);
    }
    if (trips.high == 1)
      break;
    for (Path &path : current)
      checker.repeat(node, path);
  }
  join(paths, cache.exits);
  // Only a loop around this one can come back to it.
  if (callDepth == 0 && hazards.getDepth(node.op->getBlock()) == 0)
    loopCaches.shrink_and_clear();
  else
    loopCaches[&node] = std::move(cache);
}

void PathExplorer::runCountedLoop(const Node &node, Paths &paths) {
  auto loop = cast<scf::ForOp>(node.op);
  for (Value bound : loop->getOperands().take_front(3))
    sample(bound, paths);
  SmallVector<Value> carried(loop.getRegionIterArgs());
  assign(carried, loop.getInitArgs(), paths);
  Interval possible = hazards.getTrips(loop);
  int64_t period = slice.getPeriod();

  // The counter's second position holds the iterations to come.
  Value counter = loop.getInductionVar();
  for (Path &path : paths) {
    int64_t first = *path.lookup(loop.getLowerBound()),
            step = std::max<int64_t>(*path.lookup(loop.getStep()), 1);
    __int128 trips =
        (__int128(*path.lookup(loop.getUpperBound())) - first + step - 1) /
        step;
    path.bind(counter, first);
    path.bind(counter,
              int64_t(std::clamp<__int128>(trips, possible.low, possible.high)),
              1);
  }
  unsigned outer = context;
  Paths current = std::exchange(paths, {});
  for (int64_t done = 0; !current.empty(); ++done) {
    for (Path &path : std::exchange(current, {})) {
      int64_t left = *path.lookup(counter, 1);
      if (left == 0) {
        RaceChecker::leave(node, path, /*comparable=*/true);
        path.forget(counter);
        paths.push_back(std::move(path));
        continue;
      }
      // The middle of a long loop only repeats its start.
      int64_t skipped = done > 2 * period && left > 2 * period + 2
                            ? (left - period - 2) / period * period
                            : 0;
      auto steps = uint64_t(skipped + (done > 0));
      path.bind(counter,
                int64_t(*path.lookup(counter) +
                        steps * path.lookup(loop.getStep()).value_or(1)));
      path.bind(counter, left - skipped - 1, 1);
      if (done > 0)
        checker.repeat(node, path);
      current.push_back(std::move(path));
    }
    context = ++numContexts;
    runRegion(node, 0, current, carried);
  }
  context = outer;
  assign(loop.getResults(), carried, paths);
  forget(carried, paths);
}

void PathExplorer::runCall(const Node &node, func::FuncOp callee,
                           Paths &paths) {
  const Node &body = slice.getNode(callee);
  unsigned outer = context;
  ++callDepth;
  for (Path &path : std::exchange(paths, {})) {
    context = ++numContexts;
    ArgumentSet nonNegative = std::exchange(path.nonNegative, 0);
    Paths inner = {std::move(path)};
    assign(callee.getArguments(), node.op->getOperands(), inner);
    runRegion(body, 0, inner, node.op->getResults());
    for (Path &returned : inner) {
      llvm::erase_if(returned.numbers, [&](const auto &entry) {
        return callee->isAncestor(
            Value(entry.first.first).getParentBlock()->getParentOp());
      });
      returned.nonNegative = nonNegative;
      RaceChecker::leave(body, returned, /*comparable=*/false);
      join(paths, std::move(returned));
    }
  }
  --callDepth;
  context = outer;
}

void PathExplorer::run(const Node &node, Paths &paths) {
  Operation *op = node.op;
  if (auto loop = dyn_cast<scf::ForOp>(op);
      loop && slice.controlsFlags(loop.getInductionVar()))
    return runCountedLoop(node, paths);
  if (isa<scf::ForOp, scf::WhileOp>(op))
    return runLoop(node, paths);
  if (!node.regions.empty()) {
    if (std::optional<Core> owner = getSectionCore(op); !owner || owner == core)
      runBranch(node, paths);
    return;
  }
  if (func::FuncOp callee = hazards.getCallee(op);
      callee && !callee.isExternal())
    return runCall(node, callee, paths);

  if (node.controlsFlags &&
      !(op->getNumResults() && slice.getNonNegative(op->getResult(0))))
    compute(op, paths);
  if (node.sync != SyncKind::None && op->getNumOperands() != 0)
    sample(op->getOperand(0), paths);
  for (Path &path : paths) {
    if (node.sync != SyncKind::None)
      checker.synchronise(node, path);
    else if (node.effects && !hazards.getCallee(op))
      checker.access(node, path);
  }
}

void PathExplorer::run(const SliceBlock &body, Paths &paths) {
  for (const Node &node : body.nodes) {
    effort -= int64_t(paths.size());
    size_t limit = effort < 0 || callDepth > maxCallDepth ? 0 : maxPaths;
    if (paths.size() > limit) {
      paths.truncate(limit);
      if (!std::exchange(gaveUp, true))
        emitWarning(
            node.op->getLoc(),
            "too many paths lead here, and only some of them are verified");
    }
    if (paths.empty())
      return;
    run(node, paths);
    if (!node.expiring.empty())
      forget(node.expiring, paths);
  }
}

void PathExplorer::verify(func::FuncOp kernel) {
  const Node &node = slice.getNode(kernel);
  effort = baseEffort + effortPerNode * (node.end - node.number);
  Paths paths(1);
  runRegion(node, 0, paths, {});
  checker.finish(paths);
}

LogicalResult pto::verifySync(ModuleOp module, SyncRecord *record) {
  Hazards hazards(module);
  Slice slice(module, hazards);
  RaceChecker checker(hazards, getChip(module));
  DenseMap<Operation *, const FunctionFacts *> functions;
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    functions[facts->function] = facts;
    if (facts->isCalled)
      continue;
    llvm::SmallSetVector<const FunctionFacts *, 4> reached;
    reached.insert(facts);
    for (unsigned next = 0; next < reached.size(); ++next)
      for (func::FuncOp callee : reached[next]->callees)
        reached.insert(functions[callee]);
    bool hasSections = llvm::any_of(
        reached, [](const FunctionFacts *each) { return each->hasSections; });
    for (Core core : {Core::Cube, Core::Vector}) {
      if (core == Core::Vector && !hasSections)
        break;
      for (const FunctionFacts *each : reached)
        checker.survey(slice.getNode(each->function));
      PathExplorer(slice, hazards, checker, core).verify(facts->function);
    }
  }
  return checker.report(record);
}
