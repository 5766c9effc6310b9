//===- Occupancy.h - How many bytes are live at each moment -----*- C++ -*-===//

#ifndef PTO_OPTIMISE_OCCUPANCY_H
#define PTO_OPTIMISE_OCCUPANCY_H

#include "pto/Analysis/Liveness.h"

namespace mlir::pto::optimise {

/// For one memory. A segment tree, so both operations take logarithmic time.
class Occupancy {
public:
  explicit Occupancy(unsigned moments)
      : all{0, unsigned(llvm::PowerOf2Ceil(moments + 1) - 1)},
        nodes(2 * (size_t(all.end) + 1)) {}

  void add(Span span, int64_t bytes) { add(1, all, span, bytes); }
  int64_t getPeak(Span span) const { return getPeak(1, all, span); }

private:
  struct Node {
    /// What was added to all its moments, and the most with that below it.
    int64_t own = 0, peak = 0;
  };

  static std::array<Span, 2> halve(Span span) {
    unsigned middle = span.begin + (span.end - span.begin) / 2;
    return {Span{span.begin, middle}, Span{middle + 1, span.end}};
  }

  void add(size_t node, Span own, Span span, int64_t bytes) {
    if (span.end < own.begin || own.end < span.begin)
      return;
    if (span.begin <= own.begin && own.end <= span.end) {
      nodes[node].own += bytes;
      nodes[node].peak += bytes;
      return;
    }
    auto [left, right] = halve(own);
    add(2 * node, left, span, bytes);
    add(2 * node + 1, right, span, bytes);
    nodes[node].peak = nodes[node].own +
                       std::max(nodes[2 * node].peak, nodes[2 * node + 1].peak);
  }

  int64_t getPeak(size_t node, Span own, Span span) const {
    if (span.end < own.begin || own.end < span.begin)
      return INT64_MIN / 2;
    if (span.begin <= own.begin && own.end <= span.end)
      return nodes[node].peak;
    auto [left, right] = halve(own);
    return nodes[node].own + std::max(getPeak(2 * node, left, span),
                                      getPeak(2 * node + 1, right, span));
  }

  Span all;
  std::vector<Node> nodes;
};

} // namespace mlir::pto::optimise

#endif // PTO_OPTIMISE_OCCUPANCY_H
