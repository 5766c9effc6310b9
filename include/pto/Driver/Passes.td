//===- Passes.td - The stages, as passes ----------------------------------===//

include "mlir/Pass/PassBase.td"

class Stage<string name, string text> : Pass<"pto-" # name, "::mlir::ModuleOp"> {
  let summary = text;
  let dependentDialects = ["::mlir::pto::PTODialect", "::mlir::arith::ArithDialect"];
}

def Level : Option<"level", "level", "unsigned", "2", "1 or 2 if addresses are planned, and 3 if they are given">;
def EventIds : Option<"eventIds", "event-ids", "unsigned", "8", "Use only event ids below this">;
def Explain : Option<"explain", "explain", "bool", "false", "Comment on what each flag and barrier protects">;

def LegaliseScalarsPass : Stage<"legalise-scalars", "Rewrite scalar ops that MLIR's verifier refuses">;
def InferNamesPass : Stage<"infer-names", "Recover the author's names from PyPTO's">;
def CheckAttributesPass : Stage<"check-attributes", "Warn of attributes that nothing acts on">;
def SelectChipPass : Stage<"select-chip", "Flatten modules and fix the chip"> {
  let options = [Option<"arch", "arch", "std::string", "", "The chip; by default the module's">];
}
def InferEntryPass : Stage<"infer-entry", "Decide whether a lone function is the entry"> {
  let options = [Option<"isWanted", "entry", "bool", "true", "Whether it is">];
}
def FoldConstantsPass : Stage<"fold-constants", "Fold scalar ops on constants">;
def CheckOpsPass : Stage<"verify-ops", "Check each op against its record">;
def CheckProgramPass : Stage<"check-program", "Check functions and loops">;
def CheckWindowsPass : Stage<"check-windows", "Check that windows stay within their tensors">;
def CheckAddressesPass : Stage<"check-addresses", "Check addresses against the level and the chip"> {
  let options = [Level, Option<"automaticSync", "automatic-sync", "bool", "false", "Flags will be inserted">];
}
def NormalisePipesPass : Stage<"normalise-pipes", "Expand and pair cross-core pipes"> {
  let options = [Option<"strict", "strict", "bool", "false", "Fail on traffic that does not add up">];
}
def CheckReadsPass : Stage<"check-reads", "Warn of reads of tiles that nothing has written"> { let options = [Level]; }
def InferLayoutsPass : Stage<"infer-layouts", "Give views their layouts"> {
  let options = [Option<"fromStrides", "from-strides", "bool", "true", "Tell a missing layout by the strides">];
}
def CheckLayoutsPass : Stage<"check-layouts", "Warn of layouts that pto-isa refuses">;
def NormaliseMovesPass : Stage<"normalise-moves", "Drop or rewrite copies">;
def InferSectionsPass : Stage<"infer-sections", "Choose a core for each op">;
def AdaptOperandsPass : Stage<"adapt-operands", "Work round the library with spare tiles"> { let options = [Level]; }
def AddScratchPass : Stage<"add-scratch", "Add missing scratch tiles"> { let options = [Level]; }
def DescribeKernelsPass : Stage<"describe-kernels", "Check and note what a host needs to launch the kernels">;
def OutlineReportPass : Stage<"outline-report", "Note the ops that a report draws">;
def PlanMemoryPass : Stage<"plan-memory", "Give each tile an address"> {
  let options = [Level, Option<"doubleBuffer", "double-buffer", "bool", "false", "Give tiles in loops a second slot">];
}
def OptimisePass : Stage<"optimise", "Move tiles, give them slots, and drop needless work"> {
  let options = [Level, EventIds];
  let dependentDialects = ["::mlir::pto::PTODialect", "::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}
def ResolveBuffersPass : Stage<"resolve-buffers", "Replace reserved buffers by addresses">;
def InsertSyncPass : Stage<"insert-sync", "Order the pipes by flags and barriers"> {
  let options = [EventIds, Explain];
  let dependentDialects = ["::mlir::pto::PTODialect", "::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}
def InsertBarriersPass : Stage<"insert-barriers", "Order the pipes by full barriers alone"> { let options = [Explain]; }
def FlushScalarStoresPass : Stage<"flush-scalar-stores", "Write the data cache back before each return">;
def VerifySyncPass : Stage<"verify-sync", "Look for races and misused flags">;
def SimplifyScalarsPass : Stage<"simplify-scalars", "Fold, hoist and merge scalar ops">;
def SinkTilesPass : Stage<"sink-tiles", "Make each tile near its first use">;
def EstimatePass : Stage<"estimate", "Estimate the time of each kernel">;
def LowerToEmitCPass : Stage<"lower-to-emitc", "Lower to EmitC, with markers"> {
  let options = [Option<"markAllLines", "mark-all-lines", "bool", "false", "Mark lines that get no comment, too">,
                 Option<"flush", "flush", "bool", "true", "Run pto-flush-scalar-stores first">];
  let dependentDialects = ["::mlir::pto::PTODialect", "::mlir::emitc::EmitCDialect"];
}
def EmitCppPass : Stage<"emit-cpp", "Print and post-process the C++"> {
  let options = [Option<"nameHints", "name-hints", "bool", "true", "Name variables as the source does">,
                 Option<"provenance", "provenance", "bool", "true", "Cite the source in comments">,
                 Option<"lineDirectives", "line-directives", "bool", "false", "Write #line">,
                 Option<"sourceComments", "source-comments", "bool", "false", "Quote the front end's lines">];
}

// Not in the pipeline.
def CopyHandlesPass : Stage<"copy-handles", "Make merges of handles safe for MLIR's own passes">;
def PrintHandlesPass : Stage<"print-handles", "Remark on each tile's address and shape">;
def PrintRangesPass : Stage<"print-ranges", "Remark on each integer's range and linear form">;
def PrintFootprintsPass : Stage<"print-footprints", "Remark on the bytes of each access">;
def PrintDistancesPass : Stage<"print-distances", "Remark on the distance of each dependence">;
def PrintLivenessPass : Stage<"print-liveness", "Remark on where each buffer is live">;
