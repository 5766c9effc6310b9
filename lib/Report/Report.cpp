//===- Report.cpp - Puts the data of a translation into the page ----------===//

#include "pto/Report/Report.h"

#include "Json.h"

#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;
namespace json = llvm::json;

/// The HTML with its style and scripts, and `$DATA` where the JSON goes.
static constexpr llvm::StringLiteral page =
#include "Page.inc"
    ;

void Report::addMessage(DiagnosticSeverity severity, unsigned line,
                        StringRef text) {
  json::Object message{{"line", line}, {"text", toText(text)}};
  if (severity == DiagnosticSeverity::Note && !diagnostics.empty())
    return diagnostics.back().getAsObject()->getArray("notes")->push_back(
        std::move(message));
  message["kind"] = severity == DiagnosticSeverity::Error     ? "error"
                    : severity == DiagnosticSeverity::Warning ? "warning"
                                                              : "remark";
  message["notes"] = json::Array();
  diagnostics.push_back(std::move(message));
}

void Report::addDiagnostic(const Diagnostic &diagnostic) {
  addMessage(diagnostic.getSeverity(),
             getTextPosition(diagnostic.getLocation()).line, diagnostic.str());
  for (const Diagnostic &note : diagnostic.getNotes())
    addDiagnostic(note);
}

static json::Object describe(const PlannedTile &tile) {
  return json::Object{{"name", toText(tile.name)},
                      {"line", tile.line},
                      {"memory", enums::MemoryMode[tile.memory].spelling},
                      {"address", tile.address},
                      {"bytes", tile.bytes},
                      {"slots", tile.slots},
                      {"slotStride", tile.slotStride},
                      {"live", toArray(tile.live, [](Span span) {
                         return json::Array{span.begin, span.end};
                       })}};
}

static json::Object describe(const MemoryUse &use) {
  return json::Object{{"name", enums::MemoryMode[use.memory].spelling},
                      {"capacity", use.capacity},
                      {"extent", use.extent},
                      {"peak", use.peak},
                      {"peakMoment", use.peakMoment}};
}

static json::Object describe(const SyncRecord::Ordering &ordering) {
  return json::Object{{"function", toText(ordering.function)},
                      {"from", int(ordering.from)},
                      {"to", int(ordering.to)},
                      {"ids", json::Array(ordering.ids)},
                      {"distance", ordering.distance},
                      {"earlier", toPosition(ordering.earlier)},
                      {"later", toPosition(ordering.later)},
                      {"afterSet", toPosition(ordering.afterSet)},
                      {"afterWait", toPosition(ordering.afterWait)},
                      {"subject", toText(ordering.subject)},
                      {"text", toText(ordering.explanation)}};
}

static json::Object describe(const SyncRecord::Finding &finding) {
  return json::Object{{"earlier", toPosition(finding.other)},
                      {"later", toPosition(finding.at)},
                      {"text", toText(finding.message)}};
}

static json::Array describe(const SourceMap::Line &line) {
  return json::Array{line.line, getTextPosition(line.loc).line};
}

static json::Object describe(const SourceMap::Identifier &identifier) {
  return json::Object{{"name", identifier.name},
                      {"ssa", toText(identifier.spelling)},
                      {"cppLine", identifier.line},
                      {"line", getTextPosition(identifier.loc).line}};
}

std::string Report::render(StringRef inputName, StringRef source,
                           StringRef code, const SourceMap &map,
                           const MemoryPlan &plan, const SyncRecord &sync) && {
  auto describeAll = [](const auto &range) {
    return toArray(range,
                   [](const auto &element) { return describe(element); });
  };
  auto describeWithId = [&](const auto &declared) {
    json::Object entry = describe(declared);
    if (auto id = tileIds.find(Location(declared.loc)); id != tileIds.end())
      entry["tileId"] = id->second;
    return entry;
  };
  DenseMap<Location, SmallVector<unsigned, 1>> siteLines;
  for (const SourceMap::Line &line : map.lines)
    if (isa<OpaqueLoc>(line.loc))
      siteLines[line.loc].push_back(line.line);
  auto describeOrdering = [&](const SyncRecord::Ordering &ordering) {
    json::Array lines;
    for (Location site : ordering.sites)
      llvm::copy(siteLines.lookup(site), std::back_inserter(lines));
    json::Object entry = describe(ordering);
    entry["cppLines"] = std::move(lines);
    return entry;
  };
  auto describePlan = [&](const FunctionPlan &function) {
    return json::Object{{"function", toText(function.name)},
                        {"stepLines", function.stepLines},
                        {"tiles", toArray(function.tiles, describeWithId)},
                        {"memories", describeAll(function.memories)}};
  };
  json::Array pipes;
  for (unsigned pipe = 0; pipe <= numPipes; ++pipe)
    pipes.push_back(enums::PipeMode[pipe].spelling.substr(strlen("PIPE_")));

  json::Object data{{"input", toText(inputName)},
                    {"chip", chip},
                    {"source", toText(source)},
                    {"code", toText(code)}};
  // An initialiser list would copy these.
  data["pipes"] = std::move(pipes);
  data["functions"] = std::move(functions);
  data["origins"] = std::move(origins);
  data["files"] = std::move(files);
  data["diagnostics"] = std::move(diagnostics);
  data["timelines"] = std::move(timelines);
  data["excuses"] = std::move(excuses);
  data["lines"] = describeAll(map.lines);
  data["names"] = toArray(map.identifiers, describeWithId);
  data["plans"] = toArray(plan, describePlan);
  data["orderings"] = toArray(sync.orderings, describeOrdering);
  data["findings"] = describeAll(sync.findings);
  std::string text;
  llvm::raw_string_ostream(text) << json::Value(std::move(data));

  // Without a `<`, no text of the user's can end the script element.
  auto [head, tail] = page.split("$DATA");
  std::string html = head.str();
  for (char letter : text) {
    if (letter == '<')
      html += "\\u003c";
    else
      html += letter;
  }
  return html + tail.str();
}
