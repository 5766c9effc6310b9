// Links the statements to their ops, values, C++ lines and front-end positions.

const allPipes = data.pipes.length - 1;
const cppLines = splitLines(data.code);

const functions = data.functions.sort((a, b) => a.line - b.line);
const functionAt = (line) => functions[bisect(functions, (each) => each.line > line) - 1];

/** Returns what `items` holds for a statement, given the source line of each. */
function indexByStatement(items, getLine) {
  const groups = Map.groupBy(items, (item) => statements[getLine(item)]);
  return (statement) => (statement && groups.get(statement)) || [];
}

// An op has a column in its function, in program order.
for (const owner of functions)
  owner.ops.forEach((op, column) => Object.assign(op, { owner, column, line: op.at[0] }));
const allOps = functions.flatMap((owner) => owner.ops);
const opsOf = indexByStatement(allOps, (op) => op.line);

const sourceLineOf = new Map(data.lines);
const cppLinesOf = indexByStatement(sourceLineOf.keys(), (line) => sourceLineOf.get(line));
const problemsOf = indexByStatement(data.diagnostics, (problem) => problem.line);

const origins = data.origins.map(([line, file, fileLine, column]) =>
  ({ line, file: data.files[file], fileLine, column }));
const originsOf = indexByStatement(origins, (origin) => origin.line);
for (const file of data.files) file.origins = new Map();
for (const [file, own] of Map.groupBy(origins, (origin) => origin.file))
  file.origins = Map.groupBy(own, (origin) => origin.fileLine);

// A value gains the author's `names` for it, its `tileIds` and its C++ `variables`.
const withoutResult = (ssa) => ssa.split("#")[0];
for (const { ssa, line, name, hint, tileIds } of functions.flatMap((owner) => owner.values)) {
  const value = findValue(withoutResult(ssa), line);
  if (!value) continue;
  value.names = unique([...value.names, name, hint]).filter((each) => each !== ssa && `%${each}` !== ssa);
  value.tileIds.push(...tileIds);
}

/** A C++ variable may hold several `values`, or none if it is a tile that a stage made. */
const allVariables = [...Map.groupBy(data.names, (each) => `${each.cppLine} ${each.name}`).values()].map((entries) => {
  const { name, cppLine, line } = entries[0];
  const values = unique(entries.map((each) => findValue(withoutResult(each.ssa), each.line)));
  const variable = { name, cppLine, line, values, tileIds: entries.flatMap((each) => each.tileId ?? []) };
  for (const value of values) value.variables.push(variable);
  return variable;
});
const variablesNamed = Map.groupBy(allVariables, (variable) => variable.name);

const describeOp = (op) => `${op.name}, line ${op.line}`;
const describeOrigin = ({ file, fileLine, column }) => `${file.path}:${fileLine}:${column}`;
