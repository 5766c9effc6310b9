//===- PathExplorer.cpp - Follows every path of a kernel ------------------===//
//
// Loops run until the state at their head stops changing, which covers every
// trip count. What is not known of a condition or an id splits the path, so a
// kernel without faults here has none for any arguments.
//
//===----------------------------------------------------------------------===//

#include "PathExplorer.h"

#include "Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/SyncInfo.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

/// Beyond these, paths are given up with a warning.
static constexpr size_t maxPaths = 1024, maxHeads = 8 * maxPaths;
static constexpr int64_t baseEffort = 4'000'000, effortPerNode = 200;
static constexpr unsigned maxCallDepth = 200;

namespace {
class PathExplorer {
public:
  PathExplorer(const Slice &slice, Hazards &hazards, Solver &solver,
               RaceChecker &checker, Core core, int64_t &allowance)
      : slice(slice), hazards(hazards), solver(solver), checker(checker),
        core(core), allowance(allowance) {}

  /// Returns whether it has followed every path.
  bool verify(func::FuncOp kernel);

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
  void runCall(const Node &node, func::FuncOp callee, Paths &paths);
  void runSync(const Node &node, Paths &paths);
  void runAccess(const Node &node, Paths &paths);

  /// Runs `step` on each way through each path, and hands the path to `take`.
  void explore(Paths paths, function_ref<void(Evaluator &)> step,
               function_ref<void(Path &&)> take);
  void apply(Paths &paths, function_ref<void(Evaluator &)> step);
  /// Splits `paths` by `test`, and returns those on which it is false.
  Paths split(Paths &paths, function_ref<bool(Evaluator &)> test);
  Paths split(Value condition, Paths &paths);
  /// Begins a trip of a loop whose counter is followed, and returns the paths
  /// on which there is none.
  Paths beginTrip(scf::ForOp loop, Paths &paths);
  /// Prepares the head of a loop: for its first trip, or else for the next.
  void carry(Operation *loop, ValueRange carried, bool isFirst, Paths &paths);
  void assign(ValueRange targets, ValueRange sources, Paths &paths);
  void forget(function_ref<bool(Variable)> isDead, Paths &paths);
  void forget(ValueRange values, Paths &paths);
  /// Joins `paths` into `seen`, and keeps those that brought something new.
  void keepNew(const Node &node, Paths &seen, Paths &paths);
  void limit(const Node &node, Paths &paths, size_t most);

  /// What a loop has seen at its head, and what came of it.
  struct LoopCache {
    unsigned context = 0;
    Paths heads, exits;
  };

  const Slice &slice;
  Hazards &hazards;
  Solver &solver;
  RaceChecker &checker;
  Core core;
  int64_t &allowance;
  DenseMap<const Node *, LoopCache> loopCaches;
  /// Stands for the calls that are in progress.
  unsigned context = 1, numContexts = 1, callDepth = 0;
  int64_t effort = 0;
  bool gaveUp = false;
};
} // namespace

//===----------------------------------------------------------------------===//
// Control values
//===----------------------------------------------------------------------===//

void PathExplorer::explore(Paths paths, function_ref<void(Evaluator &)> step,
                           function_ref<void(Path &&)> take) {
  for (Path &path : paths)
    Evaluator::explore(solver, hazards, std::exchange(path.numbers, {}), step,
                       [&](Numbers &&numbers) {
                         Path way = path;
                         way.numbers = std::move(numbers);
                         effort -= 4 + int64_t(way.numbers.values.size() / 2);
                         take(std::move(way));
                       });
}

void PathExplorer::apply(Paths &paths, function_ref<void(Evaluator &)> step) {
  explore(std::exchange(paths, {}), step,
          [&](Path &&path) { paths.push_back(std::move(path)); });
}

Paths PathExplorer::split(Paths &paths, function_ref<bool(Evaluator &)> test) {
  Paths otherwise;
  bool holds = false;
  explore(
      std::exchange(paths, {}), [&](Evaluator &way) { holds = test(way); },
      [&](Path &&path) {
        (holds ? paths : otherwise).push_back(std::move(path));
      });
  return otherwise;
}

Paths PathExplorer::split(Value condition, Paths &paths) {
  if (!slice.controlsFlags(condition) && !hazards.getConstant(condition))
    return paths;
  Paths otherwise =
      split(paths, [&](Evaluator &way) { return way.isTrue(condition); });
  for (Path &path : otherwise)
    path.nonNegative |= slice.getNonNegative(condition);
  return otherwise;
}

void PathExplorer::assign(ValueRange targets, ValueRange sources,
                          Paths &paths) {
  SmallVector<std::pair<Value, Value>> moves;
  for (auto [target, source] : llvm::zip(targets, sources))
    if (slice.controlsFlags(target) && !isArray(target))
      moves.emplace_back(target, source);
  if (moves.empty())
    return;
  apply(paths, [&](Evaluator &way) {
    // Reading a value that is not bound can unbind others, so all are read
    // twice.
    for (auto [target, source] : moves)
      way.get(source);
    auto numbers = llvm::map_to_vector(
        moves, [&](auto move) { return way.get(move.second); });
    for (auto [move, number] : llvm::zip(moves, numbers))
      way.numbers.bind({move.first, 0}, number);
    for (auto [target, source] : moves)
      if (Handles::isHandle(target.getType()) &&
          hazards.getHandles().canMove(target))
        way.renew(target);
  });
}

void PathExplorer::forget(function_ref<bool(Variable)> isDead, Paths &paths) {
  for (Path &path : paths) {
    llvm::erase_if(path.numbers.values,
                   [&](const auto &entry) { return isDead(entry.first); });
    solver.prune(path.numbers);
  }
  effort -= int64_t(paths.size() * paths.size() / 16);
  if (paths.size() > 1)
    join(paths, std::exchange(paths, {}));
}

void PathExplorer::forget(ValueRange values, Paths &paths) {
  if (!values.empty())
    forget(
        [&](Variable each) {
          return each.second >= 0 && llvm::is_contained(values, each.first);
        },
        paths);
}

void PathExplorer::carry(Operation *loop, ValueRange carried, bool isFirst,
                         Paths &paths) {
  SmallVector<Variable> variables;
  for (Value value : carried)
    if (slice.controlsFlags(value))
      variables.emplace_back(value, 0);
  auto counted = dyn_cast_if_present<scf::ForOp>(loop);
  if (counted && slice.controlsFlags(counted.getInductionVar())) {
    Value counter = counted.getInductionVar();
    variables.emplace_back(counter, Evaluator::trips);
    if (!hazards.getConstant(counted.getStep()))
      variables.emplace_back(counter, Evaluator::progress);
    solver.noteTest(
        Expr::of(solver.getSymbol({counter, Evaluator::trips}, {})));
    apply(paths, [&](Evaluator &way) {
      Expr step = way.get(counted.getStep());
      way.assume(step, {1, Interval::unbounded});
      llvm::erase_if(way.numbers.values, [&](const auto &entry) {
        return entry.first == Variable(counter, 0);
      });
      for (Variable each : variables)
        if (each.second < 0)
          way.numbers.bind(
              each, isFirst ? Expr()
                            : way.add(Expr::of(solver.getSymbol(each, {})),
                                      each.second == Evaluator::trips ? Expr{1}
                                                                      : step));
    });
  }
  if (variables.empty())
    return;
  for (Path &path : paths) {
    solver.carry(path.numbers, variables);
    solver.prune(path.numbers);
  }
}

Paths PathExplorer::beginTrip(scf::ForOp loop, Paths &paths) {
  Value counter = loop.getInductionVar();
  std::optional<int64_t> step = hazards.getConstant(loop.getStep());
  Symbol done = solver.getSymbol(
      {counter, step ? Evaluator::trips : Evaluator::progress}, {});
  return split(paths, [&](Evaluator &way) {
    Expr value = way.add(way.get(loop.getLowerBound()), Expr::of(done),
                         step.value_or(1));
    Expr end = way.get(loop.getUpperBound());
    // The counter stops within one step of its end.
    if (step)
      solver.noteTest(way.add(way.add(value, end, -1), {*step}, -1));
    bool runs = way.isLess(value, end, loop.getUnsignedCmp());
    if (runs)
      way.numbers.bind({counter, 0}, value);
    return runs;
  });
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void PathExplorer::limit(const Node &node, Paths &paths, size_t most) {
  for (const Path &path : paths)
    allowance -=
        int64_t(4 + path.pending.size() + 2 * path.numbers.bounds.size() +
                (node.controlsFlags ? 8 + 2 * path.numbers.values.size() : 0));
  if (effort < 0 || allowance < 0 || callDepth > maxCallDepth)
    most = 0;
  if (paths.size() <= most)
    return;
  paths.truncate(most);
  if (!std::exchange(gaveUp, true))
    checker.skip(
        node, "too many paths lead here, and only some of them are verified");
}

void PathExplorer::keepNew(const Node &node, Paths &seen, Paths &paths) {
  effort -= int64_t(paths.size() * (1 + seen.size() / 16));
  limit(node, paths, maxHeads - std::min(maxHeads, seen.size()));
  for (Path &path : std::exchange(paths, {}))
    if (const Path *changed = join(seen, std::move(path)))
      join(paths, *changed);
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
    keepNew(node, seen[next.key()], current);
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
      carry(nullptr, target->getArguments(), /*isFirst=*/false, taken);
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
    // The default region comes first.
    bool isKnown = slice.controlsFlags(choice.getArg()) ||
                   hazards.getConstant(choice.getArg());
    for (auto [index, number] : llvm::enumerate(choice.getCases())) {
      arms[index + 1] = paths;
      if (isKnown)
        paths = split(arms[index + 1], [&](Evaluator &way) {
          return way.isEqual(way.get(choice.getArg()), {number});
        });
    }
    arms[0] = std::exchange(paths, {});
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
  auto whileLoop = dyn_cast<scf::WhileOp>(node.op);
  auto forLoop = dyn_cast<scf::ForOp>(node.op);
  bool isCounted = forLoop && slice.controlsFlags(forLoop.getInductionVar());
  auto leave = [&](Paths leaving, ValueRange results) {
    assign(node.op->getResults(), results, leaving);
    forget(
        [&](Variable each) {
          return node.op->isAncestor(
              each.first.getParentBlock()->getParentOp());
        },
        leaving);
    for (Path &path : leaving)
      RaceChecker::leave(node, path, /*comparable=*/true);
    join(paths, std::move(leaving));
  };

  const Rings *rings = checker.getRings();
  if (rings)
    rings->blur(node.op, paths);
  assign(carried, loop.getInits(), paths);
  Paths current = std::exchange(paths, {});
  carry(node.op, carried, /*isFirst=*/true, current);
  if (forLoop && !isCounted && trips.low == 0)
    leave(current, carried);
  for (keepNew(node, cache.heads, current); !current.empty();
       keepNew(node, cache.heads, current)) {
    if (whileLoop) {
      runRegion(node, 0, current, whileLoop.getAfterArguments());
      leave(split(whileLoop.getConditionOp().getCondition(), current),
            whileLoop.getAfterArguments());
      forget(node.regions[0][0].leftovers, current);
      runRegion(node, 1, current, carried);
      forget(whileLoop.getAfterArguments(), current);
    } else if (isCounted) {
      leave(beginTrip(forLoop, current), carried);
      runRegion(node, 0, current, carried);
    } else if (trips.high > 0) {
      runRegion(node, 0, current, carried);
      leave(current, carried);
    }
    if (!isCounted && trips.high <= 1)
      break;
    carry(node.op, carried, /*isFirst=*/false, current);
    // A path that ends here must not forget the accesses of its last trips.
    if (isCounted) {
      leave(beginTrip(forLoop, current), carried);
      forget(forLoop.getInductionVar(), current);
    }
    for (Path &path : current)
      checker.repeat(node, path);
  }
  if (rings)
    rings->blur(node.op, paths);
  // What has left the loop before has been followed from there already.
  keepNew(node, cache.exits, paths);
  // Only a loop around this one can come back to it.
  if (callDepth == 0 && hazards.getDepth(node.op->getBlock()) == 0)
    loopCaches.shrink_and_clear();
  else
    loopCaches[&node] = std::move(cache);
}

void PathExplorer::runCall(const Node &node, func::FuncOp callee,
                           Paths &paths) {
  if (std::optional<Core> owner = getCore(callee); owner && owner != core)
    return;
  const Node &body = slice.getNode(callee);
  unsigned outer = context;
  ++callDepth;
  for (Path &path : std::exchange(paths, {})) {
    context = ++numContexts;
    ArgumentSet nonNegative = std::exchange(path.nonNegative, 0);
    Paths inner = {std::move(path)};
    assign(callee.getArguments(), node.op->getOperands(), inner);
    runRegion(body, 0, inner, node.op->getResults());
    forget(
        [&](Variable each) {
          return callee->isAncestor(each.first.getParentBlock()->getParentOp());
        },
        inner);
    for (Path &returned : inner) {
      returned.nonNegative = nonNegative;
      RaceChecker::leave(body, returned, /*comparable=*/false);
      join(paths, std::move(returned));
    }
  }
  --callDepth;
  context = outer;
}

void PathExplorer::runSync(const Node &node, Paths &paths) {
  FlagInfo named({node.op, getChip(node.op)});
  if (named.dynamicId && checker.getRings())
    named.id = checker.getRings()->getId(node.op);
  if (named.id || !named.dynamicId) {
    for (Path &path : paths)
      checker.synchronise(node, path, named.id.value_or(0));
    return;
  }
  int64_t count =
      node.sync >= SyncKind::GetToken ? numBufferTokens : numEventIds;
  std::optional<int64_t> id;
  auto choose = [&](Evaluator &way) {
    Expr expr = way.get(named.dynamicId);
    id = way.enumerate(expr, 1);
    if (!id && !way.isLess(expr, {0}) && way.isLess(expr, {count}))
      id = way.enumerate(expr, count);
  };
  explore(std::exchange(paths, {}), choose, [&](Path &&path) {
    if (!id)
      return checker.skip(node, "cannot tell that this id is from 0 to " +
                                    Twine(count - 1) +
                                    "; runs with other ids are not verified");
    checker.synchronise(node, path, *id);
    paths.push_back(std::move(path));
  });
}

void PathExplorer::runAccess(const Node &node, Paths &paths) {
  for (Path &path : paths) {
    auto places = llvm::map_to_vector(
        node.effects->accesses,
        [&](const Access &access) -> std::optional<int64_t> {
          const Expr *place =
              access.handle ? path.numbers.find({access.handle, 0}) : nullptr;
          Interval range =
              place ? solver.getRange(path.numbers, *place) : Interval();
          return range.isPoint() ? std::optional(range.low) : std::nullopt;
        });
    effort -= int64_t(path.pending.size() / 2);
    checker.access(node, path, places);
  }
}

void PathExplorer::run(const Node &node, Paths &paths) {
  Operation *op = node.op;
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

  if (node.controlsFlags)
    apply(paths, [&](Evaluator &way) {
      if (op->getNumResults() && slice.getNonNegative(op->getResult(0)))
        return way.renew(op->getResult(0));
      way.run(op);
    });
  if (node.sync != SyncKind::None)
    return runSync(node, paths);
  if (node.effects && !hazards.getCallee(op))
    return runAccess(node, paths);
  if (node.effects && llvm::any_of(paths, [](const Path &path) {
        return !path.pending.empty();
      }))
    checker.skip(node,
                 "what this external function touches is not verified against "
                 "the work that may still be running; put a barrier on all "
                 "pipes before it");
}

void PathExplorer::run(const SliceBlock &body, Paths &paths) {
  for (const Node &node : body.nodes) {
    effort -= int64_t(paths.size());
    limit(node, paths, maxPaths);
    if (paths.empty())
      return;
    run(node, paths);
    forget(node.expiring, paths);
  }
}

bool PathExplorer::verify(func::FuncOp kernel) {
  const Node &node = slice.getNode(kernel);
  effort = baseEffort + effortPerNode * (node.end - node.number);
  Paths paths(1);
  runRegion(node, 0, paths, {});
  checker.finish(paths);
  return !gaveUp;
}

bool sync::explorePaths(func::FuncOp kernel, Core core, const Slice &slice,
                        Hazards &hazards, Solver &solver, RaceChecker &checker,
                        int64_t &allowance) {
  return PathExplorer(slice, hazards, solver, checker, core, allowance)
      .verify(kernel);
}
