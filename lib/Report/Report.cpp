//===- Report.cpp - Puts the data of a translation into the page ----------===//

#include "pto/Report/Report.h"

#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;
namespace json = llvm::json;

/// The HTML with its style and scripts, and `$DATA` where the JSON goes.
static constexpr llvm::StringLiteral page =
#include "Page.inc"
    ;

/// JSON holds valid UTF-8 alone.
static std::string toText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

template <typename Range, typename Function>
static json::Array toArray(Range &&range, Function convert) {
  json::Array array;
  for (const auto &element : range)
    array.push_back(convert(element));
  return array;
}

static json::Value toPosition(LocationAttr loc) {
  if (!loc)
    return nullptr;
  TextPosition position = getTextPosition(loc);
  return {position.line, position.column};
}

static json::Value toJSON(const Diagnostic &diagnostic) {
  return json::Object{
      {"error", diagnostic.getSeverity() == DiagnosticSeverity::Error},
      {"line", getTextPosition(diagnostic.getLocation()).line},
      {"text", toText(diagnostic.str())},
      {"notes", toArray(diagnostic.getNotes(), toJSON)}};
}

void Report::addDiagnostic(const Diagnostic &diagnostic) {
  diagnostics.push_back(::toJSON(diagnostic));
}

static json::Object describe(const PlannedTile &tile) {
  return json::Object{{"name", tile.name},
                      {"line", tile.line},
                      {"memory", enums::MemoryMode[tile.memory].spelling},
                      {"address", tile.address},
                      {"bytes", tile.bytes},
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
  return json::Object{{"function", ordering.function},
                      {"from", int(ordering.from)},
                      {"to", int(ordering.to)},
                      {"ids", json::Array(ordering.ids)},
                      {"distance", ordering.distance},
                      {"earlier", toPosition(ordering.earlier)},
                      {"later", toPosition(ordering.later)},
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
  auto describePlan = [&](const FunctionPlan &function) {
    return json::Object{{"function", function.name},
                        {"stepLines", function.stepLines},
                        {"tiles", describeAll(function.tiles)},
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
  data["diagnostics"] = std::move(diagnostics);
  data["lines"] = describeAll(map.lines);
  data["names"] = describeAll(map.identifiers);
  data["plans"] = toArray(plan, describePlan);
  data["orderings"] = describeAll(sync.orderings);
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
