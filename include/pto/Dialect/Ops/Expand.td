//===- Expand.td - Broadcasts along rows and columns ----------------------===//

include "pto/Dialect/Families.td"

let operands = [In<"src">, Out<>], apart = ["src"], a3 = Numbers, a5 = Numbers # Longs,
    familyRules = [SameElement<"dst", ["src"]>, LaidOut<["dst"], ["ND"]>, LongLimit<"dst">] in {
def TRowExpandOp : VectorOp<"trowexpand", "Repeats the first element of each row.", "($dst, $src)"> {
  let fills = "Fill::Always";
  let work = "Copy";
  let ownFlags = [ScalarDetour<>];
  let rules = [Unboxed<["src"]>, UnlessIdle<[
      NotEmpty<["src", "dst"]>, NoRow<["src"], "use tcolexpand to repeat the row {0}">, SameRows<"dst", ["src"]>,
      OnA5<[Warn<[ValidCols<["src"], "1", "one valid column">]>]>]>];
  let sample = ["src: vec, 32x1x$T, blayout=col_major"];
}
def TColExpandOp : VectorOp<"tcolexpand", "Repeats the first row.", "($dst, $src)"> {
  let fills = "stored(src)->validRows > 0 ? Fill::Always : Fill::Unknown";
  let work = "Copy";
  let rules = [NoColumn<["src"], "use trowexpand to repeat the column {0}">, LaidOut<["src"], ["ND"]>, SameCols<"dst", ["src"]>];
  let sample = ["src: vec, 1x64x$T"];
}
}

// Either source may be the one that is broadcast. Without a tmp, A3 works in
// the part of vec memory that is never planned.
class RowExpandOp<string name, string verb>
    : VectorOp<name, verb # " one value per row.", "($dst, $src0, $src1, $tmp)"> {
  let fills = "Fill::FromSources";
  let operands = [In<"src0">, In<"src1">, TmpOnA3, Out<>];
  let apart = ["src1"];
  let usesLibraryScratch = "a3 && !tmp";
  let adaptations = !foreach(tile, ["src0", "src1"], Adapt<
      tile, "Copy", "isND(" # tile # ") && " # tile # "->cols == perBlock(dst) && dst->cols > perBlock(dst) && stored(" #
                        tile # ").hasGaps && mostRows(dst) > 1",
      "takes the rows of a broadcast block to be 32 bytes apart">) # [
      Adapt<"dst", "DynamicValid",
            "a5 && dst->validCols == stored(dst)->cols && dst->cols < perRepeat(dst) && mostRows(dst) > 1 && "
            "(stored(src0).hasGaps || stored(src1).hasGaps || (isND(src0) && isND(src1) ? "
            "std::max(src0->cols, src1->cols) : (isND(src0) ? src0 : src1)->cols) != dst->cols)",
            "on a5 reads a source with the pitch of a narrow dst">];
  let a3 = Basic;
  let a5 = Numbers;
  let familyRules = [
      SameElement<"dst", ["src0", "src1"]>, RowMajor<["dst"]>,
      Where<"hasStaticValid(dst) && hasStaticValid(src0) && hasStaticValid(src1)", "", [UnlessIdle<[
          NoRow<["src0", "src1"], "use " # !subst("trow", "tcol", name) # " to broadcast the row {0}">,
          AdviseOn<"dst", "give one source the valid shape of {0}, and the other its rows, one column and blayout=col_major", [
              Expect<"broadcastsRows(src1, src0, dst) || broadcastsRows(src0, src1, dst)",
                     "one row-major source with the valid shape of dst, and one with a column-major "
                     "element or a row-major block for each row">]>]>]>,
      Where<"isND(src0) && isND(src1) && stored(dst)->validRows > 1 && stored(dst)->validCols > perBlock(dst)", "", [
          Limit<"copy it to such a tile", [Expect<"std::min(src0->cols, src1->cols) == perBlock(dst)",
                                                  "a row-major broadcast source to have rows of 32 bytes">]>]>,
      OnA3<[Where<"isDN(src0) || isDN(src1)", "", [Limit<"split the rows", [
          Expect<"stored(dst)->validRows < 256 || stored(dst)->validRows % 240 < 233",
                 "256 or more valid rows not to end within 7 before a multiple of 240">]>]>]>,
      OnA3<[Where<"tmp", "with a tmp", [
          Advise<"omit the tmp", [Expect<"!src0->isRowMajor() || !src1->isRowMajor()", "the broadcast source to be column-major">]>,
          Where<"dst->validRows > 0", "", [Capacity<"rowBroadcastScratchBytes(dst)", "a block per row">]>]>]>];
  let sample = ["src1: vec, 32x1x$T, blayout=col_major"];
}
def TRowExpandAddOp : RowExpandOp<"trowexpandadd", "Adds"> { let work = "Add"; }
def TRowExpandSubOp : RowExpandOp<"trowexpandsub", "Subtracts"> { let work = "Add"; }
def TRowExpandMulOp : RowExpandOp<"trowexpandmul", "Multiplies by"> { let work = "Multiply"; }
def TRowExpandMaxOp : RowExpandOp<"trowexpandmax", "Takes the maximum with"> { let work = "Add"; }
def TRowExpandMinOp : RowExpandOp<"trowexpandmin", "Takes the minimum with"> { let work = "Add"; }
def TRowExpandExpDifOp : RowExpandOp<"trowexpandexpdif", "Raises e to the difference from"> {
  let work = "Add, Exp";
  let a3 = Floats;
  let a5 = Floats;
}
def TRowExpandDivOp : RowExpandOp<"trowexpanddiv", "Divides by"> {
  let work = "Divide";
  let attrs = [Choice<"precisionType", DivPrecision, "default">];
  let call = "TROWEXPANDDIV<$precisionType>($dst, $src0, $src1, $tmp)";
  let a3 = Floats;
  let rules = [Form<"!precisionType || tmp", "a tmp for high precision">];
}

class ColumnExpandOp<string name, string verb>
    : VectorOp<name, verb # " one value per column.", "($dst, $src0, $src1)"> {
  let fills = "Fill::FromSources";
  let operands = [In<"src0">, In<"src1">, Out<>];
  let apart = ["src1"];
  let a3 = Basic;
  let a5 = Numbers;
  let familyRules = [SameElement<"dst", ["src0", "src1"]>,
                     NoColumn<["src0", "src1"], "use " # !subst("tcol", "trow", name) # " to broadcast the column {0}">,
                     NoRow<["src0"], "pass the row {0} as the second source, or repeat it with tcolexpand first">,
                     RowMajor<["src0", "src1", "dst"]>, SameValid<"dst", ["src0"]>, SameCols<"dst", ["src1"]>];
  let adaptations = [Adapt<
      "dst", "DynamicValid",
      "a3 && dst->validCols == stored(dst)->cols && mostRows(dst) > 1 && (mostRows(dst) > 255 || "
      "std::max(stored(dst)->cols, stored(src0)->cols) * width(dst) >= 8192)",
      "on a3 counts the rows and the pitch of a statically valid tile in 8 bits">];
  let sample = ["src1: vec, 1x64x$T"];
}
def TColExpandAddOp : ColumnExpandOp<"tcolexpandadd", "Adds"> { let work = "Add"; }
def TColExpandSubOp : ColumnExpandOp<"tcolexpandsub", "Subtracts"> { let work = "Add"; }
def TColExpandMulOp : ColumnExpandOp<"tcolexpandmul", "Multiplies by"> { let work = "Multiply"; }
def TColExpandMaxOp : ColumnExpandOp<"tcolexpandmax", "Takes the maximum with"> { let work = "Add"; }
def TColExpandMinOp : ColumnExpandOp<"tcolexpandmin", "Takes the minimum with"> { let work = "Add"; }
def TColExpandExpDifOp : ColumnExpandOp<"tcolexpandexpdif", "Raises e to the difference from"> {
  let work = "Add, Exp";
  let a3 = Floats;
  let a5 = Floats;
}
def TColExpandDivOp : ColumnExpandOp<"tcolexpanddiv", "Divides by"> {
  let work = "Divide";
  let attrs = [Choice<"precisionType", DivPrecision, "default">];
  let call = "TCOLEXPANDDIV<$precisionType>($dst, $src0, $src1)";
  let a3 = Floats;
}
