//===- Matrix.td - Matrix products ----------------------------------------===//

include "pto/Dialect/Families.td"

defvar FloatPairs = [eF8E4M3, eF8E5M2];

def Product : All<[
    InMemory<["lhs"], ["Left"]>, InMemory<["rhs"], ["Right"]>, InMemory<["dst"], ["Acc"]>,
    Pairs<"lhs", FloatPairs, "rhs", FloatPairs>, Pairs<"lhs", Fp4, "rhs", Fp4>,
    Holding<"lhs", [eI8, eHiF8] # AllFloats, [SameElement<"lhs", ["rhs"]>]>,
    Each<["dst"], "holds(dst, {holds(lhs, {I8}) ? I32 : F32})", "to hold i32 for integers and f32 for floats",
         "adviseElement(op, dst, {holds(lhs, {I8}) ? I32 : F32})">,
    // A left tile takes the chip's blayout.
    OnA5<[Expect<"lhs->slayout == SLayout::RowMajor", "lhs to have slayout=row_major">,
          LaidOut<["dst"], ["NZ"]>, LaidOut<["rhs"], ["ZN"]>]>,
    ValidRows<["rhs"], "lhs->validCols", "a valid row per valid column of lhs">,
    SameRows<"lhs", ["dst"]>, SameCols<"rhs", ["dst"]>,
    Expect<"!tf32_mode || (a5 && holds(lhs, {F32}))", "a tf32_mode only for f32 on a5">,
    // The chip lays boxes out for the valid shape, and the library for the whole type.
    Limit<"give it compact=1, or fewer rows", [
        Expect<"dst->compact != Compact::Null || stored(dst)->validCols <= 16 || stored(dst)->rows < 16 || "
               "roundUp(std::max<int64_t>(stored(lhs)->validRows, 1), 16) == roundUp(stored(dst)->rows, 16)",
               "the valid rows of lhs to reach into the last box of dst">]>,
    Each<["lhs", "rhs"], "$_->validRows <= 4095 && $_->validCols <= 4095",
         "to have at most 4095 valid rows and columns", Say<"multiply {0} in parts">.text>]>;

def Accumulating : All<[InMemory<["acc"], ["Acc"]>, SameElement<"dst", ["acc"]>, SameValid<"dst", ["acc"]>]>;
def Biased : All<[InMemory<["bias"], ["Bias"]>, SameElement<"dst", ["bias"]>, OneRow<["bias"]>,
                  OnA5<[RowMajor<["bias"]>]>]>;
def Scaled : All<[
    Each<["lhs", "rhs"], "!isa<Float8E4M3Type>($_.elementType())", "to hold f8E4M3FN, the E4M3 of MX">,
    Advise<"pad it with zeros", [Expect<"lhs->cols % 64 == 0", "the columns of lhs to be a multiple of 64">]>,
    InMemory<["lhsScale", "rhsScale"], ["Scaling"]>,
    SameRows<"lhs", ["lhsScale"]>, SameCols<"rhs", ["rhsScale"]>,
    ValidCols<["lhsScale"], "ceilDiv(lhs->validCols, 32)", "a valid column per 32 of lhs">,
    ValidRows<["rhsScale"], "ceilDiv(rhs->validRows, 32)", "a valid row per 32 of rhs">,
    Warn<[Each<["lhsScale", "rhsScale"], "$_.isMxScale()", "to hold f8E8M0 in boxes">,
          LaidOut<["lhsScale"], ["ZZ"]>, LaidOut<["rhsScale"], ["NN"]>]>]>;

class MatrixOp<string name, string text, string callee, list<string> inputs>
    : PTO_Op<name, text> {
  let fills = "Fill::FromSources";
  let operands = !foreach(input, inputs, !cast<OperandField>(In<input>)) # [Out<>];
  let attrs = [Choice<"accPhase", AccPhaseMode, "unspecified">, Choice<"tf32_mode", TF32Mode>];
  let typed = "lhs";
  let pipes = "M";
  // The chip adds onto dst and ignores the address of acc.
  let tied = !if(!eq(inputs[0], "acc"), ["acc", "dst"], []);
  let call = callee # "<$accPhase>($dst, $" # !interleave(inputs, ", $") # ")";
  // The mode stays in the core until it is reset.
  defvar setMode = "$lhs.SetMadTF32Mode($tf32_mode);";
  defvar resetMode = ";$lhs.ResetMadMode()";
  // The library takes both accumulators in one C++ type.
  defvar differ = "passed(acc) != passed(dst)";
  defvar ontoDst = callee # "<$accPhase>($dst, $dst, $" # !interleave(!tail(inputs), ", $") # ")";
  let callWhen = !if(!eq(inputs[0], "acc"), [When<"tf32_mode && " # differ, setMode # ontoDst # resetMode>,
                                             When<differ, ontoDst>], []) #
                 [When<"tf32_mode", setMode # call # resetMode>];
  defvar scaled = !gt(!size(inputs), 3);
  let walksInOrder = !if(scaled, "false", "true");
  let a3 = !if(scaled, [], [eI8] # AllFloats);
  let a5 = !if(scaled, FloatPairs # Fp4, [eI8] # AllFloats # Fp8);
  let familyRules = [Product] # !if(!empty(tied), [], [Accumulating]) # !if(scaled, [Scaled], []) #
                    !if(!eq(inputs[!sub(!size(inputs), 1)], "bias"), [Biased], []);
  defvar isGemv = !eq(!find(name, "tgemv"), 0);
  let rules = !if(isGemv, [ValidRows<["lhs"], "1", "one valid row">], []);
  let adaptations = !if(isGemv, [], !foreach(tile, !if(!empty(tied), ["dst"], tied),
      Adapt<tile, "WholeBoxes", tile # "->rows == 1", "computes 16 rows where one is asked for">));
  let onSimulator = !if(scaled, [], [Overload<
      callee, "passed(lhs)->rows != passed(dst)->rows || passed(lhs)->cols != passed(rhs)->rows || "
              "passed(rhs)->cols != passed(dst)->cols", "wants whole shapes that agree, not just valid ones">]) #
      !if(!or(scaled, isGemv, !eq(!size(inputs), 2)), [], [Overload<callee, "accPhase", "takes no accPhase">]);

  defvar rows = !if(isGemv, "1", "32");
  defvar element = !if(scaled, "f8E4M3FN", "f16");
  defvar sum = "acc, " # rows # "x32xf32, blayout=col_major, slayout=row_major, fractal=1024";
  let sample = !filter(entry, [
      "acc: " # sum, "dst: " # sum, "bias: bias, 1x32xf32",
      "lhs: left, " # rows # "x512x" # element # ", blayout=col_major, slayout=row_major",
      "rhs: right, 512x32x" # element # ", slayout=col_major",
      "lhsScale: scaling, " # rows # "x16x!pto.f8E8M0, slayout=row_major, fractal=32",
      "rhsScale: scaling, 16x32x!pto.f8E8M0, blayout=col_major, slayout=col_major, fractal=32"],
      !not(!empty(!filter(s, operands, !eq(!find(entry, s.name # ":"), 0)))));
}

foreach family = [["TMatmul", "two matrices"], ["TGemv", "a row by a matrix"]] in {
  defvar name = !tolower(family[0]);
  defvar callee = !toupper(name);
  defvar text = "Multiplies " # family[1];
  defvar plain = ["lhs", "rhs"];
  defvar scaled = ["lhs", "lhsScale", "rhs", "rhsScale"];
  defvar mx = text # " with MX block scales";

  def family[0] # Op : MatrixOp<name, text # ".", callee, plain>;
  def family[0] # AccOp
      : MatrixOp<name # ".acc", text # " onto an accumulator.", callee # "_ACC", ["acc"] # plain>;
  def family[0] # BiasOp
      : MatrixOp<name # ".bias", text # " and adds a bias.", callee # "_BIAS", plain # ["bias"]>;
  def family[0] # MxOp : MatrixOp<name # ".mx", mx # ".", callee # "_MX", scaled>;
  def family[0] # MxAccOp
      : MatrixOp<name # ".mx.acc", mx # " onto an accumulator.", callee # "_MX", ["acc"] # scaled>;
  def family[0] # MxBiasOp
      : MatrixOp<name # ".mx.bias", mx # " and adds a bias.", callee # "_MX", scaled # ["bias"]>;
}

def TGetScaleAddrOp : PTO_Op<"tget_scale_addr", "Places a scale tile beside its operand."> {
  let operands = [In<"src", Tile, "None">, Out<"dst", Tile, "None">];
  let bound = "dst";
  let binding = "Scales";
  let a3 = [];
  let call = "TASSIGN($dst, GetScaleAddr($src.data()))";
  let rules = [InMemory<["src"], ["Left", "Right"]>, InMemory<["dst"], ["Scaling"]>];
  let sample = ["src: left, 32x64xf8E4M3FN, blayout=col_major, slayout=row_major",
                "dst: scaling, 32x2x!pto.f8E8M0, slayout=row_major, fractal=32"];
}
