//===- Reduce.td - Reductions along rows and columns ----------------------===//

include "pto/Dialect/Record.td"

class ReduceOp<string name, string text> : VectorOp<name, text, "($dst, $src, $tmp)"> {
  let slots = [In<"src">, TmpOnA3, Out<>];
  let typed = "src";
  let apart = ["src"];
}
let ownFlags = [ScalarDetour<"a3 && src.elementType().isInteger()">] in {
def TRowSumOp : ReduceOp<"trowsum", "Sums each row.">;
def TRowMaxOp : ReduceOp<"trowmax", "Finds the maximum of each row.">;
def TRowMinOp : ReduceOp<"trowmin", "Finds the minimum of each row.">;
}
let ownFlags = [ScalarDetour<>] in {
def TRowProdOp : ReduceOp<"trowprod", "Multiplies the elements of each row.">;
def TRowArgMaxOp : ReduceOp<"trowargmax", "Finds the column of each row's maximum.">;
def TRowArgMinOp : ReduceOp<"trowargmin", "Finds the column of each row's minimum.">;
}
def TColArgMaxOp : ReduceOp<"tcolargmax", "Finds the row of each column's maximum.">;
def TColArgMinOp : ReduceOp<"tcolargmin", "Finds the row of each column's minimum.">;

class ColumnReduceOp<string name, string text> : VectorOp<name, text, "($dst, $src)"> {
  let slots = [In<"src">, Out<>];
  let apart = ["src"];
}
def TColMaxOp : ColumnReduceOp<"tcolmax", "Finds the maximum of each column.">;
def TColMinOp : ColumnReduceOp<"tcolmin", "Finds the minimum of each column.">;
def TColProdOp : ColumnReduceOp<"tcolprod", "Multiplies the elements of each column.">;
def TColSumOp : ColumnReduceOp<"tcolsum", "Sums each column, in turn or as a tree."> {
  let slots = [In<"src">, Tmp, Out<>];
  let settings = [Switch<"isBinary">];
  let callWhen = [When<"tmp", "TCOLSUM($dst, $src, $tmp, $isBinary)">];
}

class PartArgOp<string name, string text>
    : VectorOp<name, text, "($dst, $src0, $src1, $dstIdx, $src0Idx, $src1Idx)"> {
  let slots = [In<"src0">, In<"src1">, In<"src0Idx">, In<"src1Idx">, Out<>, Out<"dstIdx">];
  let apart = ["src0", "src1", "src0Idx", "src1Idx"];
}
def TPartArgMaxOp : PartArgOp<"tpartargmax", "Merges two partial maxima and their indices.">;
def TPartArgMinOp : PartArgOp<"tpartargmin", "Merges two partial minima and their indices.">;

def THistogramOp : VectorOp<"thistogram", "Counts one byte of each element, row by row.",
                            "<$byte:always>($dst, $src, $idx)"> {
  let slots = [In<"src">, In<"idx">, Out<>];
  let settings = [Choice<"byte", HistogramByteMode, "1">, Switch<"isMSB", "">];
  let typed = "src";
  let a3 = [];
  let apart = ["src", "idx"];
  let callWhen = [When<"isMSB && !isMSB.value()", "THISTOGRAM<HistByte::BYTE_0>($dst, $src, $idx)">];
}
