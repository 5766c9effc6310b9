//===- Matrix.td - Matrix products ----------------------------------------===//

include "pto/Dialect/Record.td"

class MatrixOp<string name, string text, string callee, list<string> inputs>
    : PTO_Op<name, text> {
  let slots = !foreach(input, inputs, !cast<Slot>(In<input>)) # [Out<>];
  let settings = [Choice<"accPhase", AccPhaseMode, "unspecified">];
  let typed = "lhs";
  let pipes = "M";
  // The chip adds onto dst and ignores the address of acc.
  let tied = !if(!eq(inputs[0], "acc"), "acc", "");
  let call = callee # "<$accPhase>($dst, $" # !interleave(inputs, ", $") # ")";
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
  let a3 = []<Element> in {
  def family[0] # MxOp : MatrixOp<name # ".mx", mx # ".", callee # "_MX", scaled>;
  def family[0] # MxAccOp
      : MatrixOp<name # ".mx.acc", mx # " onto an accumulator.", callee # "_MX", ["acc"] # scaled>;
  def family[0] # MxBiasOp
      : MatrixOp<name # ".mx.bias", mx # " and adds a bias.", callee # "_MX", scaled # ["bias"]>;
  }
}

def TGetScaleAddrOp : PTO_Op<"tget_scale_addr", "Places a scale tile beside its operand."> {
  let slots = [In<"src", Tile, "None">, Out<"dst", Tile, "Bind">];
  let a3 = [];
  let call = "TGET_SCALE_ADDR($dst, $src)";
}
