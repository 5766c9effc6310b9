//===- WithScalar.td - Arithmetic on a tile and a scalar ------------------===//

include "pto/Dialect/Families.td"

class TileScalarOp<string name, string text> : VectorOp<name, text, "($dst, $src, $scalar)"> {
  let operands = [In<"src">, Val<"scalar">, Out<>];
  let familyRules = [SameElement<"dst", ["src"]>, SameValid<"dst", ["src"]>];
  let walksInOrder = true;
  let a3 = Basic;
  let a5 = Numbers # Longs;
}
def TAddSOp : TileScalarOp<"tadds", "Adds a scalar to each element.">;
def TSubSOp : TileScalarOp<"tsubs", "Subtracts a scalar from each element.">;
def TMulSOp : TileScalarOp<"tmuls", "Multiplies each element by a scalar."> {
  let rules = [Unimplemented<Bytes>];
}
def TMaxSOp : TileScalarOp<"tmaxs", "Raises each element to at least a scalar.">;
def TMinSOp : TileScalarOp<"tmins", "Lowers each element to at most a scalar.">;
let a3 = Shorts # Words, a5 = Integers # Longs in {
def TShlSOp : TileScalarOp<"tshls", "Shifts each element left.">;
def TShrSOp : TileScalarOp<"tshrs", "Shifts each element right.">;
}
def TLReluOp : TileScalarOp<"tlrelu", "Scales negative elements by a scalar."> {
  let a3 = Floats;
  let a5 = Floats;
}
let apart = ["src"], rules = [RowMajor<["src", "dst"]>, OnA3<[Disjoint<"dst", ["src"]>]>] in {
let a3 = Integers, a5 = Integers in {
def TAndSOp : TileScalarOp<"tands", "Takes the bitwise and with a scalar.">;
def TOrSOp : TileScalarOp<"tors", "Takes the bitwise or with a scalar.">;
}
def TFmodSOp : TileScalarOp<"tfmods", "Takes remainders with the dividend's sign."> {
  let a3 = Floats;
  let a5 = Shorts # Words # Floats;
  let familyRules = [Alike<["src"]>, OnA3<[Unimplemented<[eF16]>]>];
}
}
def TAxpyOp : TileScalarOp<"taxpy", "Adds a multiple of a tile onto dst."> {
  let operands = [In<"src">, Val<"scalar">, Out<"dst", Tile, "ReadWrite">];
  let walksInOrder = false;
  let a3 = Floats;
  let a5 = AllFloats;
  let familyRules = [
      Expect<"sameElement(src, dst) || (holds(src, {F16}) && holds(dst, {F32}))",
             "src and dst to have one element type, or to be f16 and f32">,
      SameElement<"src", ["scalar"]>, SameValid<"dst", ["src"]>, Unimplemented<[eBF16]>];
}

def TileOrScalar : TypeSet<"isa<TileBufType>(type) || type.isIntOrFloat()", "a tile or a scalar">;
class IfTile<string operand, string model, list<Rule> more = []>
    : Where<operand # ".isTile()", "if it is a tile", [InMemory<[operand], ["Vec"]>, SameElement<model, [operand]>] # more>;
def TDivSOp : VectorOp<"tdivs", "Divides a tile by a scalar, or a scalar by a tile.",
                       "<$precisionType>($dst, $lhs, $rhs)"> {
  let operands = [In<"lhs", TileOrScalar>, In<"rhs", TileOrScalar>, Out<>];
  let attrs = [Choice<"precisionType", DivPrecision, "default">];
  let walksInOrder = true;
  let a3 = Basic;
  let a5 = Integers # Longs # Floats;
  let rules = [Expect<"lhs.isTile() != rhs.isTile()", "one tile and one scalar">,
               IfTile<"lhs", "dst", [SameValid<"dst", ["lhs"]>]>,
               IfTile<"rhs", "dst", [SameValid<"dst", ["rhs"]>]>, Unimplemented<Bytes>];
  let ownFlags = [ScalarDetour<"dst.elementType().isInteger()">];
  let sample = ["lhs: vec, 32x64x$T", "rhs: $T"];
}

class TileScalarScratchOp<string name, string text>
    : VectorOp<name, text, "($dst, $src, $scalar, $tmp)"> {
  let operands = [In<"src">, Val<"scalar">, TmpOnA3, Out<>];
  let apart = ["src"];
  let familyRules = [Alike<["src"]>];
}
def TXorSOp : TileScalarScratchOp<"txors", "Takes the bitwise exclusive or with a scalar."> {
  let a3 = Integers;
  let a5 = Integers;
  let rules = [OnA3<[ScratchLikeDst, Disjoint<"dst", ["src", "tmp"]>, Disjoint<"tmp", ["src"]>]>];
  let scratch = "a3 ? scratchLike(dst) : scratchBlock(dst)";
}
def TRemSOp : TileScalarScratchOp<"trems", "Takes remainders with the divisor's sign."> {
  let operands = [In<"src", Tile, BorrowedOnA3>, Val<"scalar">, TmpOnA3, Out<>];
  let a3 = [eI32, eF32];
  let a5 = Shorts # Words # Longs # Floats;
  let rules = [SameWidth<"dst", ["scalar"]>, OnA3<[
      SameElement<"dst", ["tmp"]>, NotEmpty<["tmp"]>,
      AtLeast<"tmp->validCols", "dst->validCols", "tmp to have at least the valid columns of dst">,
      Warn<[Disjoint<"dst", ["src", "tmp"]>]>]>];
  let scratch = "a3 ? scratchTile(dst, 1, mostCols(dst)) : scratchBlock(dst)";
}
def TPowSOp : PowerOp<"tpows", "Raises each element to a scalar.",
                      [In<"src">, Val<"scalar">], ["src"]>;

class ScalarCarryOp<string name, string text, string callee>
    : CarryOp<name, text, callee, "scalar", "src1", ["src0", "src1"]> {
  let operands = [In<"src0">, Val<"scalar">, In<"src1">, Out<>];
}
def TAddSCOp : ScalarCarryOp<"taddsc", "Computes src0 + scalar + src1.", "TADDS">;
def TSubSCOp : ScalarCarryOp<"tsubsc", "Computes src0 - scalar + src1.", "TSUBS">;

def TExpandSOp : VectorOp<"texpands", "Fills a tile with a scalar.", "($dst, $scalar)"> {
  let operands = [Val<"scalar">, Out<>];
  let pipesWhen = [When<"dst.in(Mat)", "MTE2">];
  let walksInOrder = true;
  let a3 = Numbers;
  let a5 = Numbers # Longs;
  let kindRules = [InMemory<["dst"], ["Vec", "Mat"]>, Holding<"dst", Longs, [RowMajor<["dst"]>]>];
}

class MaskFits<string mask, string tile>
    : Expect<mask # "->cols * width(" # mask # ") * 8 >= " # tile # "->validCols",
             "a bit in each row of " # mask # " per valid column of " # tile>;
class MaskOf<string src> : All<[
    OnA3<[OneOf<["dst"], Bytes>]>, RowMajor<["dst"]>, SameRows<src, ["dst"]>, Warn<[MaskFits<"dst", src>]>]>;

let attrs = [Choice<"cmpMode", CmpMode, "eq">], a5 = Numbers # Longs in {
def TCmpOp : VectorOp<"tcmp", "Compares two tiles into a bit mask.",
                      "($dst, $src0, $src1, $cmpMode)"> {
  let operands = [In<"src0">, In<"src1">, Out<>];
  let typed = "src0";
  let apart = ["src0", "src1"];
  let a3 = [eI32] # Floats;
  let rules = [SameElement<"src0", ["src1"]>, SameValid<"src0", ["src1"]>,
               OnA5<[RowMajor<["src0", "src1"]>]>, MaskOf<"src0">];
  let sample = ["dst: vec, 32x32xui8"];
  let example = "$op$lists {cmpMode = #pto<cmp gt>}";
}
def TCmpSOp : VectorOp<"tcmps", "Compares a tile with a scalar into a bit mask.",
                       "($dst, $src, $scalar, $cmpMode)"> {
  let operands = [In<"src">, In<"scalar", TileOrScalar>, Out<>];
  let typed = "src";
  let apart = ["src"];
  let ownFlags = [When<"a3 && scalar.isTile()", "flag(V, S) | flag(MTE1, S) | flag(MTE2, S)">];
  let a3 = [eU16] # Basic;
  let rules = [IfTile<"scalar", "src">, MaskOf<"src">];
  let sample = ["scalar: $T", "dst: vec, 32x32xui8"];
  let example = "$op$lists {cmpMode = #pto<cmp gt>}";
}
}

let apart = ["mask"], a3 = Shorts # Words # AllFloats, a5 = Numbers # Longs,
    scratch = "scratchBlock(dst)", sample = ["mask: vec, 32x32xui8"] in {
foreach form = [["TSel", "two tiles"], ["TPartSel", "two tiles of any shapes"]] in
def form[0] # Op : VectorOp<!tolower(form[0]), "Picks from " # form[1] # " by a bit mask.", ""> {
  let call = !if(!eq(form[0], "TSel"), "TSEL", "$&TPARTSEL") # "($dst, $mask, $src0, $src1, $tmp)";
  let operands = [In<"mask">, In<"src0">, In<"src1">, TmpOnA3, Out<>];
  let rules = [SameElement<"dst", ["src0", "src1"]>, RowMajor<["src0", "src1", "dst"]>,
               Warn<[MaskFits<"mask", "dst">]>];
}
def TSelSOp : VectorOp<"tsels", "Picks from a tile or a scalar by a bit mask.",
                       "($dst, $mask, $src, $tmp, $scalar)"> {
  let operands = [In<"mask">, In<"src">, TmpOnA3, Val<"scalar">, Out<>];
  let ownFlags = [ScalarDetour<>];
  let rules = [Alike<["src"]>, OnA3<[SameElement<"src", ["tmp"]>]>,
               OnA5<[RowMajor<["mask"]>]>, Warn<[MaskFits<"mask", "dst">]>];
  let a5 = Integers # Longs # Floats;
}
}
