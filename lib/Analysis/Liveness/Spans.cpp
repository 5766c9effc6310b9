//===- Spans.cpp - Joins spans, and spreads them from merged values -------===//

#include "pto/Analysis/Liveness.h"

#include "pto/Dialect/Locations.h"

using namespace mlir;
using namespace mlir::pto;

void pto::joinSpans(SmallVectorImpl<Span> &spans) {
  llvm::sort(spans, [](Span a, Span b) { return a.begin < b.begin; });
  unsigned count = 0;
  for (Span span : spans) {
    if (count && span.begin <= spans[count - 1].end + 1)
      spans[count - 1].end = std::max(spans[count - 1].end, span.end);
    else
      spans[count++] = span;
  }
  spans.truncate(count);
}

std::vector<unsigned> Liveness::getStepLines() const {
  std::vector<unsigned> lines;
  unsigned latest = 0;
  for (const Step &step : steps) {
    // An implicit terminator has the position of the op around it.
    unsigned own = getTextPosition(step.op->getLoc()).line;
    latest = std::max(latest, own);
    lines.push_back(!own || step.op->hasTrait<OpTrait::IsTerminator>() ? latest
                                                                       : own);
  }
  return lines;
}

void Liveness::propagateLiveRanges() {
  SmallVector<unsigned> merges;
  for (unsigned root = 0; root < roots.size(); ++root)
    if (!roots[root].sources.empty() && !roots[root].live.empty())
      merges.push_back(root);
  // Each root takes the value of the first merge in `merges` that reaches it.
  auto spread = [&](auto getValue) {
    std::vector<unsigned> values(roots.size(), never);
    for (unsigned merge : merges) {
      for (SmallVector<unsigned> pending = {merge}; !pending.empty();)
        for (auto [source, offset] : roots[pending.pop_back_val()].sources)
          if (values[source] == never) {
            values[source] = getValue(merge);
            pending.push_back(source);
          }
    }
    return values;
  };
  auto sortBy = [&](auto getKey) {
    llvm::sort(merges,
               [&](unsigned a, unsigned b) { return getKey(a) < getKey(b); });
  };
  auto getBegin = [&](unsigned root) { return roots[root].live.front().begin; };
  auto getEnd = [&](unsigned root) { return roots[root].live.back().end; };
  sortBy(getBegin);
  std::vector<unsigned> begins = spread(getBegin);
  sortBy([&](unsigned root) { return never - getEnd(root); });
  std::vector<unsigned> ends = spread(getEnd);
  llvm::erase_if(merges,
                 [&](unsigned root) { return !roots[root].isReturned; });
  std::vector<unsigned> returned = spread([](unsigned) { return 0; });

  for (auto [index, root] : llvm::enumerate(roots)) {
    if (root.buffer < 0)
      continue;
    Buffer &buffer = buffers[root.buffer];
    buffer.live = root.live;

    buffer.isReturned = root.isReturned || returned[index] != never;
    if (begins[index] != never) {
      buffer.live.push_back({begins[index], ends[index]});
      joinSpans(buffer.live);
    }
  }
}
