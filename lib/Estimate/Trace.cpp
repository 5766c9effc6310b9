//===- Trace.cpp - A run as Trace Event JSON ------------------------------===//
//
// A core is a process, and a pipe is one of its threads. Times are
// microseconds.
//
//===----------------------------------------------------------------------===//

#include "pto/Estimate/Estimate.h"

#include "pto/Analysis/Hazards.h"
#include "pto/Dialect/Locations.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::pto;
namespace json = llvm::json;

static std::string toText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

namespace {
struct TraceWriter {
  void write(const KernelEstimate &kernel);
  /// The fields that all events have, and then those that `rest` adds.
  void writeEvent(StringRef phase, StringRef name, KernelEstimate::Track track,
                  function_ref<void()> rest);
  /// Whole nanoseconds, so that a slice ends exactly where the next begins.
  void writeTime(StringRef key, const KernelEstimate &kernel, int64_t cycles,
                 int64_t since = 0);

  json::OStream &out;
  unsigned firstProcess = 1, firstFlow = 1;
};
} // namespace

void TraceWriter::writeEvent(StringRef phase, StringRef name,
                             KernelEstimate::Track track,
                             function_ref<void()> rest) {
  out.object([&] {
    out.attribute("ph", phase);
    out.attribute("name", name);
    out.attribute("pid", firstProcess + track.core);
    out.attribute("tid",
                  (firstProcess + track.core) * 10 + unsigned(track.pipe) + 1);
    rest();
  });
}

void TraceWriter::writeTime(StringRef key, const KernelEstimate &kernel,
                            int64_t cycles, int64_t since) {
  auto round = [&](int64_t at) {
    return std::round(kernel.toMicroseconds(at) * 1e3);
  };
  out.attributeBegin(key);
  out.rawValue(
      llvm::formatv("{0:F3}", (round(cycles) - round(since)) / 1e3).str());
  out.attributeEnd();
}

void TraceWriter::write(const KernelEstimate &kernel) {
  auto name = [&](StringRef kind, KernelEstimate::Track track,
                  const Twine &text) {
    writeEvent("M", kind, track, [&] {
      out.attribute("args", json::Object{{"name", text.str()}});
    });
  };
  for (auto [index, core] : llvm::enumerate(kernel.cores))
    name("process_name", {unsigned(index), Pipe::S}, kernel.name + ": " + core);
  for (const KernelEstimate::Load &load : kernel.loads)
    name("thread_name", load.track, getName(load.track.pipe));
  for (const KernelEstimate::Event &event : kernel.events) {
    const KernelEstimate::Site &site = kernel.sites[event.site];
    writeEvent("X", toText(site.name), event.track, [&] {
      writeTime("ts", kernel, event.start);
      writeTime("dur", kernel, event.end, event.start);
      out.attributeObject("args", [&] {
        if (std::string source = citeFrontend(site.loc); !source.empty())
          out.attribute("source", toText(source));
        TextPosition position = getTextPosition(site.loc);
        out.attribute(
            "pto", toText((position.file + ":" + Twine(position.line)).str()));
        out.attribute("cycles", event.end - event.start);
        out.attribute("latency", event.done - event.end);
        out.attribute("critical", event.isCritical);
      });
    });
  }
  // Each end of a flow belongs to the slice that encloses it.
  for (auto [from, to] : kernel.flows) {
    for (unsigned end : {from, to}) {
      const KernelEstimate::Event &event = kernel.events[end];
      writeEvent(end == from ? "s" : "f", "flag", event.track, [&] {
        out.attribute("cat", "flag");
        out.attribute("id", firstFlow);
        out.attribute("bp", "e");
        writeTime("ts", kernel, (event.start + event.end) / 2);
      });
    }
    ++firstFlow;
  }
  if (kernel.isCut && !kernel.events.empty())
    writeEvent("i",
               "cut after " + std::to_string(kernel.events.size()) + " calls",
               kernel.events.back().track, [&] {
                 out.attribute("s", "g");
                 writeTime("ts", kernel, kernel.events.back().end);
               });
  firstProcess += kernel.cores.size();
}

std::string pto::formatTrace(ArrayRef<KernelEstimate> kernels) {
  std::string text;
  llvm::raw_string_ostream os(text);
  json::OStream out(os);
  out.object([&] {
    out.attribute("displayTimeUnit", "ns");
    out.attributeArray("traceEvents", [&] {
      TraceWriter writer{out};
      for (const KernelEstimate &kernel : kernels)
        writer.write(kernel);
    });
    out.attributeObject("otherData", [&] {
      for (const KernelEstimate &kernel : kernels)
        out.attributeObject(kernel.name, [&] {
          out.attribute("cycles", kernel.getCycles());
          out.attribute("block", kernel.slowestBlock);
          out.attribute("calls", kernel.events.size());
          out.attribute("cut", kernel.isCut);
          out.attribute("assumed", json::Array(llvm::map_range(
                                       kernel.assumptions, toText)));
        });
    });
  });
  return text + "\n";
}
