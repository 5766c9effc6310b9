//===- Timelines.cpp - The estimated runs that a report draws -------------===//

#include "Json.h"

#include "pto/Estimate/Estimate.h"
#include "pto/Report/Report.h"

#include <map>

using namespace mlir;
using namespace mlir::pto;
namespace json = llvm::json;

namespace {
/// Keeps only the sites and the tracks that the page refers to.
struct Timeline {
  json::Object describe();
  /// An index of `sites`, or null for scalar code.
  json::Value addSite(int site);
  unsigned addTrack(KernelEstimate::Track track);

  const KernelEstimate &kernel;
  std::map<int, unsigned> siteIndices = {};
  std::map<std::pair<unsigned, Pipe>, unsigned> trackIndices = {};
  json::Array sites = {}, tracks = {};
};
} // namespace

json::Value Timeline::addSite(int site) {
  if (site < 0)
    return nullptr;
  auto [entry, isNew] = siteIndices.try_emplace(site, sites.size());
  if (isNew)
    sites.push_back(
        json::Object{{"name", toText(kernel.sites[site].name)},
                     {"line", getTextPosition(kernel.sites[site].loc).line}});
  return entry->second;
}

unsigned Timeline::addTrack(KernelEstimate::Track track) {
  auto [entry, isNew] =
      trackIndices.try_emplace({track.core, track.pipe}, tracks.size());
  if (isNew)
    tracks.push_back(json::Object{{"name", kernel.getName(track)},
                                  {"core", track.core},
                                  {"pipe", int(track.pipe)},
                                  {"busy", 0}});
  return entry->second;
}

json::Object Timeline::describe() {
  for (const KernelEstimate::Load &load : kernel.loads) {
    unsigned index = addTrack(load.track);
    (*tracks[index].getAsObject())["busy"] = load.cycles;
  }
  // A trace may have asked for more.
  ArrayRef kept = ArrayRef(kernel.events).take_front(Report::maxEvents);
  json::Array flows, waits;
  for (auto [from, to] : kernel.flows)
    if (std::max(from, to) < kept.size())
      flows.push_back(json::Array{from, to});
  for (const KernelEstimate::Wait &wait : kernel.waits)
    if (!wait.isAtEnd)
      waits.push_back(json::Object{{"waiter", addSite(wait.waiter)},
                                   {"awaited", addSite(wait.awaited)},
                                   {"text", toText(kernel.describe(wait))}});

  json::Object entry{
      {"name", toText(kernel.name)},
      {"functions", toArray(kernel.functions, toText)},
      {"cycles", kernel.blockCycles},
      {"cyclesPerMicrosecond", kernel.chip->timing.cyclesPerMicrosecond},
      {"blocks", kernel.blocks},
      {"block", kernel.slowestBlock},
      {"rounds", kernel.rounds},
      {"isCut", kernel.isCut || kept.size() < kernel.events.size()},
      {"assumptions", toArray(kernel.assumptions, toText)},
      {"advice", toArray(kernel.advice, toText)}};
  entry["events"] = toArray(kept, [&](const KernelEstimate::Event &event) {
    return json::Array{addTrack(event.track),
                       addSite(int(event.site)),
                       event.start,
                       event.end - event.start,
                       event.done - event.end,
                       int(event.isCritical)};
  });
  entry["shares"] = toArray(kernel.shares, [&](KernelEstimate::Share share) {
    return json::Array{addSite(share.site), share.cycles};
  });
  entry["flows"] = std::move(flows);
  entry["waits"] = std::move(waits);
  entry["sites"] = std::move(sites);
  entry["tracks"] = std::move(tracks);
  return entry;
}

void Report::addTimeline(const KernelEstimate &kernel) {
  timelines.push_back(Timeline{kernel}.describe());
}

void Report::excuseTimeline(ArrayRef<std::string> reached, Location loc,
                            StringRef reason) {
  excuses.push_back(json::Object{{"functions", toArray(reached, toText)},
                                 {"line", getTextPosition(loc).line},
                                 {"text", toText(reason)}});
}
