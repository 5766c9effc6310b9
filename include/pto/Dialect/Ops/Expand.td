//===- Expand.td - Broadcasts along rows and columns ----------------------===//

include "pto/Dialect/Record.td"

let slots = [In<"src">, Out<>], apart = ["src"] in {
def TRowExpandOp : VectorOp<"trowexpand", "Repeats the first element of each row.", "($dst, $src)"> {
  let ownFlags = [ScalarDetour<>];
}
def TColExpandOp : VectorOp<"tcolexpand", "Repeats the first row.", "($dst, $src)">;
}

class RowExpandOp<string name, string verb>
    : VectorOp<name, verb # " one value per row.", "($dst, $src0, $src1, $tmp)"> {
  let slots = [In<"src0">, In<"src1">, TmpOnA3, Out<>];
  let apart = ["src1"];
}
def TRowExpandAddOp : RowExpandOp<"trowexpandadd", "Adds">;
def TRowExpandSubOp : RowExpandOp<"trowexpandsub", "Subtracts">;
def TRowExpandMulOp : RowExpandOp<"trowexpandmul", "Multiplies by">;
def TRowExpandMaxOp : RowExpandOp<"trowexpandmax", "Takes the maximum with">;
def TRowExpandMinOp : RowExpandOp<"trowexpandmin", "Takes the minimum with">;
def TRowExpandExpDifOp : RowExpandOp<"trowexpandexpdif", "Raises e to the difference from">;
def TRowExpandDivOp : RowExpandOp<"trowexpanddiv", "Divides by"> {
  let settings = [Choice<"precisionType", DivPrecision, "default">];
  let call = "TROWEXPANDDIV<$precisionType>($dst, $src0, $src1, $tmp)";
}

class ColumnExpandOp<string name, string verb>
    : VectorOp<name, verb # " one value per column.", "($dst, $src0, $src1)"> {
  let slots = [In<"src0">, In<"src1">, Out<>];
  let apart = ["src1"];
}
def TColExpandAddOp : ColumnExpandOp<"tcolexpandadd", "Adds">;
def TColExpandSubOp : ColumnExpandOp<"tcolexpandsub", "Subtracts">;
def TColExpandMulOp : ColumnExpandOp<"tcolexpandmul", "Multiplies by">;
def TColExpandMaxOp : ColumnExpandOp<"tcolexpandmax", "Takes the maximum with">;
def TColExpandMinOp : ColumnExpandOp<"tcolexpandmin", "Takes the minimum with">;
def TColExpandExpDifOp : ColumnExpandOp<"tcolexpandexpdif", "Raises e to the difference from">;
def TColExpandDivOp : ColumnExpandOp<"tcolexpanddiv", "Divides by"> {
  let settings = [Choice<"precisionType", DivPrecision, "default">];
  let call = "TCOLEXPANDDIV<$precisionType>($dst, $src0, $src1)";
}
