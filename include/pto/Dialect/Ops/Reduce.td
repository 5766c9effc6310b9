//===- Reduce.td - Reductions along rows and columns ----------------------===//

include "pto/Dialect/Families.td"

class ReduceOp<string name, string text> : VectorOp<name, text, "($dst, $src, $tmp)"> {
  let operands = [In<"src">, TmpOnA3, Out<>];
  let typed = "src";
  let apart = ["src"];
  let work = "Add";
  let workPerRow = !if(!eq(!find(name, "trow"), 0), "Reduce", "");
}

def IntoColumn : All<[
    LaidOut<["src"], ["ND"]>,
    Each<["dst"], "isND(dst) || (isDN(dst) && dst->cols == 1)", "to be row-major or a single column, without boxes",
         Say<"declare {0} with one column, and blayout=col_major">.text>]>;
def OnePerRow : All<[NotEmpty<["src"]>, SameRows<"src", ["dst"]>, ValidCols<["dst"], "1", "one valid column">]>;

class RowReduceOp<string name, string text> : ReduceOp<name, text> {
  let a3 = Basic;
  let a5 = Basic;
  let familyRules = [SameElement<"src", ["dst"]>, IntoColumn, UnlessIdle<[OnePerRow]>];
  let sample = ["dst: vec, 32x1x$T, blayout=col_major"];
}
// The library takes the columns of tmp for a pitch in the elements of src, of which a row needs `cols`.
class RowScratch<code cols> : OnA3<[Holding<"src", Floats, [
    Where<"width(tmp) != width(src) && mostCols(stored(src)) > perRepeat(src)",
          "for rows above 256 bytes and a tmp of another element size", [Advise<"give tmp the element type of src", [
        Expect<"stored(tmp)->cols % perBlock(src) == 0", "the columns of tmp to make whole blocks of src's elements">,
        AtLeast<"tmp", "tmp->cols", cols, "the columns of tmp to cover the partial results">,
        Capacity<"rowReduceScratchBytes(stored(src), stored(tmp)->cols, " # cols # ")",
                 "that many elements of src for each row">]>]>]>]>;
let ownFlags = [ScalarDetour<"a3 && src.elementType().isInteger()">],
    scratch = "a3 && rowReduceScratchCols(src) ? "
              "scratchTile(src, mostRows(src), rowReduceScratchCols(src)) : scratchBlock(src)",
    rules = [OnA3<[Warn<[Where<"src->validCols > perRepeat(src)", "for rows above 256 bytes", [
        Holding<"src", Floats, [Expect<"tmp->rows >= src->validRows && tmp->cols >= perRepeat(src)",
                                       "256 bytes of tmp for each valid row">]>]>]>]>] in {
def TRowSumOp : RowReduceOp<"trowsum", "Sums each row."> {
  let onSimulator = [Overload<"TROWSUM", "passed(src)->rows != passed(dst)->rows", "wants as many rows in dst as in src">];
  let kindRules = [InMemory<["src", "tmp", "dst"], ["Vec"]>, RowScratch<"rowReduceScratchCols(src)">, OnA3<[Holding<"src", Floats, [
      Where<"stored(src)->validCols >= 4 * perRepeat(src) && src->validCols != src->cols && tmp->rows > 1", "for long rows", [
          Limit<"give it the shape of src", [AtLeast<
              "tmp", "(stored(src)->validRows > 1 ? tmp->cols : tmp->rows * tmp->cols)",
              "stored(src)->validCols / (2 * perRepeat(src)) * perRepeat(src)",
              "the columns of tmp to cover half a row">]>]>]>]>];
}
let a5 = Bytes # Basic, kindRules = [InMemory<["src", "tmp", "dst"], ["Vec"]>, RowScratch<"perRepeat(src)">] in {
def TRowMaxOp : RowReduceOp<"trowmax", "Finds the maximum of each row.">;
def TRowMinOp : RowReduceOp<"trowmin", "Finds the minimum of each row.">;
}
}
def TRowProdOp : RowReduceOp<"trowprod", "Multiplies the elements of each row."> {
  let work = "Multiply";
  let ownFlags = [ScalarDetour<>];
  let scratch = "scratchBlock(src)";
}

let a3 = Basic, a5 = Basic, ownFlags = [ScalarDetour<>],
    sample = ["dst: vec, 32x1xui32, blayout=col_major"],
    scratch = "a3 && rowArgScratchCols(src) ? "
              "scratchTile(src, mostRows(src), rowArgScratchCols(src)) : scratchBlock(src)",
    rules = [OneOf<["dst"], Words>, IntoColumn, OnePerRow, OnA3<[
        SameElement<"src", ["tmp"]>,
        Where<"src->validCols > perRepeat(src)", "for rows above 256 bytes", [
            Expect<"tmp->rows >= src->validRows", "a row of tmp for each valid row of src">,
            AtLeast<"tmp", "tmp->cols", "rowArgScratchCols(src)",
                    "the columns of tmp to cover the partial results">]>]>] in {
def TRowArgMaxOp : ReduceOp<"trowargmax", "Finds the column of each row's maximum.">;
def TRowArgMinOp : ReduceOp<"trowargmin", "Finds the column of each row's minimum.">;
}

let a3 = [eU16, eU32] # Floats, a5 = Integers # Floats, sample = ["dst: vec, 1x64xui32"],
    scratch = "a3 ? scratchTile(src, 1, colArgScratchCols(src)) : scratchBlock(src)",
    rules = [OneOf<["dst"], Words>, LaidOut<["src", "dst"], ["ND"]>, NotEmpty<["src"]>,
             ValidRows<["dst"], "1", "one valid row">, SameCols<"src", ["dst"]>,
             OnA3<[SameElement<"src", ["tmp"]>, Where<"src->validCols > 0", "", [
                 Capacity<"colArgScratchCols(src) * width(src) / (width(src) == 4 ? 2 : 1)", "the row counter">]>,
                 Limit<"give it two rows of src", [Capacity<
                     "std::min(roundUp(mostCols(stored(src)) * width(src), blockBytes), repeatBytes) * (width(src) == 2 ? 3 : 2)",
                     "the running results">]>,
                 Where<"width(src) == 2", "with 16-bit elements", [Limit<"split the rows", [
                     Expect<"stored(src)->validRows <= 2049", "src to have at most 2049 valid rows">]>]>]>] in {
def TColArgMaxOp : ReduceOp<"tcolargmax", "Finds the row of each column's maximum.">;
def TColArgMinOp : ReduceOp<"tcolargmin", "Finds the row of each column's minimum.">;
}

class ColumnReduceOp<string name, string text> : VectorOp<name, text, "($dst, $src)"> {
  let operands = [In<"src">, Out<>];
  let apart = ["src"];
  let a3 = Basic;
  let a5 = Numbers # Longs;
  let familyRules = [SameElement<"dst", ["src"]>, LaidOut<["src", "dst"], ["ND"]>, SameCols<"src", ["dst"]>,
                     LongLimit<"src">];
  let sample = ["dst: vec, 1x64x$T"];
}
class OneWidth<string callee>
    : Overload<callee, "passed(src)->cols != passed(dst)->cols", "wants as many columns in dst as in src">;
def TColMaxOp : ColumnReduceOp<"tcolmax", "Finds the maximum of each column."> {
  let work = "Add";
  let onSimulator = [OneWidth<"TCOLMAX">];
}
def TColMinOp : ColumnReduceOp<"tcolmin", "Finds the minimum of each column."> { let work = "Add"; }
def TColProdOp : ColumnReduceOp<"tcolprod", "Multiplies the elements of each column."> {
  let work = "Multiply";
  let a5 = Shorts # Words # AllFloats;
}
def TColSumOp : ColumnReduceOp<"tcolsum", "Sums each column, in turn or as a tree."> {
  let work = "Add";
  let operands = [In<"src">, Tmp, Out<>];
  let attrs = [Indirect<Switch<"isBinary">>];
  let callWhen = [When<"tmp", "TCOLSUM($dst, $src, $tmp, $isBinary)">];
  let onSimulator = [OneWidth<"TCOLSUM">];
  let rules = [Where<"a3 || isBinary", "on a3 or for a tree", [LaidOut<["tmp"], ["ND"]>]>, Where<"isBinary", "for a tree", [
      AtLeast<"tmp", "tmp->cols * width(tmp)", "src->validCols * width(src)", "the bytes in a row of tmp to cover those valid in src">,
      Where<"width(tmp) < width(src)", "with narrower elements in tmp", [Limit<"widen it", [
          AtLeast<"tmp", "tmp->cols * width(tmp)", "mostCols(stored(src)) * width(src)",
                  "the bytes in a row of tmp to cover the longest row of src">]>]>,
      Warn<[AtLeast<"tmp", "tmp->rows", "src->validRows / 2", "a row of tmp per pair of valid rows">]>]>];
  let scratch = "isBinary ? scratchTile(src, ceilDiv(mostRows(src), 2), src->cols) : nullptr";
}

class PartArgOp<string name, string text>
    : VectorOp<name, text, "($dst, $src0, $src1, $dstIdx, $src0Idx, $src1Idx)"> {
  let operands = [In<"src0">, In<"src1">, In<"src0Idx">, In<"src1Idx">, Out<>, Out<"dstIdx">];
  let apart = ["src0", "src1", "src0Idx", "src1Idx"];
  let a3 = Basic;
  let a5 = Numbers;
  let rules = [SameElement<"dst", ["src0", "src1"]>, SameElement<"dstIdx", ["src0Idx", "src1Idx"]>,
               OneOf<["dstIdx"], Shorts # Words>, Pairs<"dst", [eF32], "dstIdx", Words>,
               SameValid<"src0", ["src0Idx"]>, SameValid<"src1", ["src1Idx"]>,
               SameValid<"dst", ["dstIdx"]>, CoversParts, Warn<[OneOf<["dst"], Floats>]>,
               OnA3<[Where<"width(dst) < width(dstIdx)", "with indices wider than the values", [
                   Limit<"use 16-bit indices", [Expect<"stored(dst)->validCols <= 64", "at most 64 valid columns">]>]>]>];
  let adaptations = !foreach(tile, ["dst", "dstIdx"], Adapt<tile, "Compact", "a3 && stored(" # tile # ").hasGaps",
                                                            "on a3 copies whole rows between windows of one pitch">);
  let onSimulator = [Overload<
      !toupper(name), !interleave(!foreach(t, ["src0", "src1", "dst"], "passed(" # t # "Idx)->cols != passed(" # t # ")->cols"), " || "),
      "would take the pitch of the values for their indices">];
  let sample = !foreach(operand, ["src0Idx", "src1Idx", "dstIdx"], operand # ": vec, 32x64xui32");
}
def TPartArgMaxOp : PartArgOp<"tpartargmax", "Merges two partial maxima and their indices.">;
def TPartArgMinOp : PartArgOp<"tpartargmin", "Merges two partial minima and their indices.">;

def THistogramOp : VectorOp<"thistogram", "Counts one byte of each element, row by row.",
                            "<$byte:always>($dst, $src, $idx)"> {
  let operands = [In<"src">, In<"idx">, Out<>];
  let attrs = [Indirect<Choice<"byte", HistogramByteMode, "1">>, Indirect<Switch<"isMSB", "">>];
  let typed = "src";
  let a3 = [];
  let apart = ["src", "idx"];
  let callWhen = [When<"isMSB && !isMSB.value()", "THISTOGRAM<HistByte::BYTE_0>($dst, $src, $idx)">];
  let a5 = [eU16, eU32];
  // idx holds the bytes above the counted one that an element must match.
  let rules = [
      OneOf<["idx"], [eU8]>, OneOf<["dst"], [eU32]>, LaidOut<["src", "dst"], ["ND"]>, SameRows<"src", ["dst"]>,
      Expect<"dst->cols >= 256", "dst to have a column for each of 256 values">,
      Limit<"count into such a tile", [Expect<"stored(dst)->cols == 256 || mostRows(dst) == 1", "dst to have rows of just 256">]>,
      Expect<"!isMSB || !byte.get() || byte.value() == isMSB.value()", "byte and isMSB to agree">,
      Holding<"src", [eU16], [
          Expect<"byte.value() < 2", "byte to be 0 or 1">, SameRows<"src", ["idx"]>,
          Expect<"isDN(idx) && idx->cols == 1", "idx to be one column-major column">]>,
      Holding<"src", [eU32], [Where<"byte.value() < 3", "below byte 3", [
          LaidOut<["idx"], ["ND"]>,
          Expect<"idx->rows == 3 - byte.value() && idx->cols == src->cols",
                 "idx to have a row per higher byte, and the columns of src">]>]>];
  let sample = ["src: vec, 32x64xui16",
                "idx: vec, 32x1xui8, blayout=col_major",
                "dst: vec, 32x256xui32"];
}
