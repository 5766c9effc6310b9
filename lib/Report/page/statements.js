// Splits the .pto text into statements, and finds what each SSA name means. It reads the text
// rather than the IR, which knows neither where an op ends nor the ops that were folded away, and
// it must bear any syntax error.

const sourceLines = splitLines(data.source);

/**
 * By line. A statement has its `lines`, which leave out those of its regions, and a `scope`.
 * A value has its `ssa` name, the `line` that defines it and all `lines` that spell it.
 */
const statements = [];
const allValues = [];

/** The value that `ssa` stands for in `line`. */
function findValue(ssa, line) {
  let scope = statements[line]?.scope;
  while (scope && !scope.values.has(ssa)) scope = scope.parent;
  return scope?.values.get(ssa);
}

function scanStatements() {
  const tokens = /\/\/.*|"(?:[^"\\]|\\.)*"|%[\w.$-]+|[()[\]{}]/g;
  const results = /^\s*%[\w.$-]+(?::\d+)?(?:\s*,\s*%[\w.$-]+(?::\d+)?)*\s*=/;
  const opening = /^\s*(?:\^|[!#][\w.$-]+\s*=|"\w+\.[\w.]+"\s*\(|(?:\w+\.[\w.]+|return|call|module)(?![\w.]|\s*=))/;
  const assigned = /^(?:\s*,\s*%[\w.$-]+)*\)?\s*=/;
  const dictionary = /^\s*(?!return\b)(?:[\w.$]+|"[^"]*")\s*[=,}]/;
  const makeScope = (parent) => ({ parent, values: new Map() });
  // The open brackets. Only those of a region have a scope, and hold statements.
  const brackets = [{ scope: makeScope() }];
  const uses = [];
  let current, awaitsOp;

  sourceLines.forEach((text, index) => {
    const line = index + 1;
    if (/^\s*(?:\/\/|$)/.test(text)) return void (statements[line] = { lines: [line] });
    const region = brackets.at(-1).scope;
    const resultsEnd = (region && results.exec(text)?.[0].length) || 0;
    if (!current || (region && !awaitsOp && (resultsEnd || opening.test(text)))) {
      const isLabel = /^\s*\^/.test(text);
      current = { lines: [], scope: isLabel ? region : makeScope(region), hasParameters: isLabel };
    }
    awaitsOp = resultsEnd && /^\s*(?:\/\/|$)/.test(text.slice(resultsEnd));
    current.hasParameters ||= /^[^"]*\bfunc\.func\b/.test(text);
    // A line that begins by closing a region belongs to the op that opened it.
    statements[line] = (/^\s*\}/.test(text) && brackets.at(-1).opener) || current;
    statements[line].lines.push(line);

    for (const { 0: token, index: start } of text.matchAll(tokens)) {
      const rest = text.slice(start + token.length);
      if (token[0] === "%") {
        const isParameter = current.hasParameters && !brackets.at(-1).scope && /^\s*:/.test(rest);
        const scope = start < resultsEnd ? region : (isParameter || assigned.test(rest)) && current.scope;
        if (scope && !scope.values.has(token)) {
          allValues.push({ ssa: token, line, lines: [], names: [], variables: [], tileIds: [] });
          scope.values.set(token, allValues.at(-1));
        }
        uses.push([token, line]);
      } else if ("([{".includes(token)) {
        const isRegion = token === "{" && !dictionary.test(rest.trim() ? rest : sourceLines[line] ?? "");
        brackets.push({ opener: current, scope: isRegion && makeScope(current.scope) });
      } else if (")]}".includes(token) && brackets.length > 1) {
        current = brackets.pop().opener;
      }
    }
  });
  for (const [ssa, line] of uses) {
    const lines = findValue(ssa, line)?.lines;
    if (lines && lines.at(-1) !== line) lines.push(line);
  }
}

scanStatements();
