// Makes the views, and opens the page at the first error or else at the work.

function start() {
  views.push(new HeaderView(), new DetailsView());
  if (runs.length || data.excuses.length) views.push(new TimelineView());
  if (functions.length) views.push(new ChartView());
  views.push(new SourceView(), new CppView());
  const files = data.files.filter((file) => file.text);
  if (files.length) views.push(new PythonView(files));
  new Search();
  document.addEventListener("keydown", ({ key }) => key === "Escape" && select({}));

  selection.owner = functions.reduce((most, each) => (each.ops.length > most.ops.length ? each : most), functions[0]);
  const error = data.diagnostics.find((each) => each.kind === "error");
  const [first] = selection.owner?.ops ?? [];
  // Selecting the first op scrolls each view past the constants and the declarations.
  if (first && !error) select({ op: first });
  select({ line: error?.line });
}

start();
