//===- VectorClocks.h - What each pipe knows to be finished -----*- C++ -*-===//

#ifndef PTO_SYNC_INSERT_VECTORCLOCKS_H
#define PTO_SYNC_INSERT_VECTORCLOCKS_H

#include "pto/Analysis/Hazards.h"

namespace mlir::pto::sync {

/// For each pipe, the last gap of a scope before which its work is finished.
class Clock {
public:
  /// Whether all that `pipe` did before `gap` is finished.
  bool reaches(Pipe pipe, unsigned gap) const {
    return gaps[unsigned(pipe)] > int32_t(gap);
  }
  /// The pipes that it reaches at `gap`.
  PipeSet getReached(unsigned gap) const {
    PipeSet pipes;
    for (Pipe pipe : PipeSet::all())
      if (reaches(pipe, gap))
        pipes |= pipe;
    return pipes;
  }

  void advance(Pipe pipe, unsigned gap) {
    gaps[unsigned(pipe)] = std::max(gaps[unsigned(pipe)], int32_t(gap + 1));
  }
  void merge(const Clock &other) {
    std::array<int32_t, numPipes + 1> theirs = other.gaps;
    for (unsigned pipe = 0; pipe <= numPipes; ++pipe)
      gaps[pipe] = std::max(gaps[pipe], theirs[pipe]);
  }
  void forget(Pipe pipe) { gaps[unsigned(pipe)] = 0; }

private:
  /// One more than the gap; 0 if nothing is known. Padded for vector code.
  std::array<int32_t, numPipes + 1> gaps = {};
};

/// The clock of each pipe at one point.
class VectorClocks {
public:
  const Clock &operator[](Pipe pipe) const { return clocks[unsigned(pipe)]; }

  /// What a flag that `pipe` sets at `gap` tells.
  Clock getSignal(Pipe pipe, unsigned gap) const {
    Clock signal = (*this)[pipe];
    signal.advance(pipe, gap);
    return signal;
  }

  /// The same without the scalar pipe's entry. When the scalar pipe waits, all
  /// pipes learn what it waited for, but not that its own accesses are done.
  Clock getTransitiveClock(Pipe pipe, unsigned gap) const {
    Clock signal = getSignal(pipe, gap);
    if (pipe != Pipe::S)
      signal.forget(Pipe::S);
    return signal;
  }

  /// The scalar pipe issues all work, so its waits hold for every pipe.
  void wait(Pipe pipe, Clock signal) {
    clocks[unsigned(pipe)].merge(signal);
    if (pipe != Pipe::S)
      return;
    signal.forget(Pipe::S);
    for (Clock &clock : clocks)
      clock.merge(signal);
  }

  void barrier(Pipe pipe, unsigned gap) {
    if (pipe != Pipe::All)
      return clocks[unsigned(pipe)].advance(pipe, gap);
    for (Pipe each : PipeSet::all())
      clocks[0].advance(each, gap);
    clocks.fill(Clock(clocks[0]));
  }

private:
  std::array<Clock, numPipes> clocks;
};

} // namespace mlir::pto::sync

#endif // PTO_SYNC_INSERT_VECTORCLOCKS_H
