//===- WithScalar.td - Arithmetic on a tile and a scalar ------------------===//

include "pto/Dialect/Families.td"

// A3 fills such a tile in one run, whatever its pitch.
class FilledInOneRun<string tile> : Adapt<
    tile, "DynamicValid",
    "a3 && " # tile # ".in(Vec) && (" # tile # "->isRowMajor() ? " #
        tile # "->validCols >= 0 && " # tile # "->validCols < stored(" # tile # ")->cols && mostRows(" # tile # ") > 1 : " #
        tile # "->validRows >= 0 && " # tile # "->validRows < stored(" # tile # ")->rows && mostCols(" # tile # ") > 1)",
    "on a3 ignores the pitch of a tile with a static valid shape">;

// A3 negates the scalar as a float.
defvar hasLongScalar = "holds(dst, {I32}) && !isSmallInteger(scalar)";

class TileScalarOp<string name, string text> : VectorOp<name, text, "($dst, $src, $scalar)"> {
  let operands = [In<"src">, Val<"scalar">, Out<>];
  let familyRules = [SameElement<"dst", ["src"]>, SameValid<"dst", ["src"]>, ByColumns<["src", "dst"]>.rule,
                     LongLimit<"dst">];
  let walksInOrder = scalarOpWalks;
  // The simulator refuses even whole column-major tiles.
  let adaptations = [WidePitch<"src">] # ByColumns<["src", "dst"], "true">.adaptations;
  let a3 = Basic;
  let a5 = Numbers # Longs;
}
def TAddSOp : TileScalarOp<"tadds", "Adds a scalar to each element."> { let work = "AddScalar"; }
def TSubSOp : TileScalarOp<"tsubs", "Subtracts a scalar from each element."> {
  let work = "AddScalar";
  let callWhen = [When<!strconcat("a3 && ", hasLongScalar), "$&ptoas_subtract($dst, $src, $scalar)">];
}
def TMulSOp : TileScalarOp<"tmuls", "Multiplies each element by a scalar."> {
  let work = "Scale";
  let rules = [Unimplemented<Bytes>];
}
def TMaxSOp : TileScalarOp<"tmaxs", "Raises each element to at least a scalar."> { let work = "Clamp"; }
def TMinSOp : TileScalarOp<"tmins", "Lowers each element to at most a scalar."> { let work = "Clamp"; }
let a3 = Shorts # Words, a5 = Integers # Longs in {
def TShlSOp : TileScalarOp<"tshls", "Shifts each element left.">;
def TShrSOp : TileScalarOp<"tshrs", "Shifts each element right.">;
}
def TLReluOp : TileScalarOp<"tlrelu", "Scales negative elements by a scalar."> {
  let work = "Scale";
  let a3 = Floats;
  let a5 = Floats;
}
let apart = ["src"], rules = [RowMajor<["src", "dst"]>, OnA3<[Disjoint<"dst", ["src"]>]>] in {
let a3 = Integers, a5 = Integers, adaptations = [FilledInOneRun<"dst">] in {
def TAndSOp : TileScalarOp<"tands", "Takes the bitwise and with a scalar."> { let work = "Copy, Logic"; }
def TOrSOp : TileScalarOp<"tors", "Takes the bitwise or with a scalar."> { let work = "Copy, Logic"; }
}
def TFmodSOp : TileScalarOp<"tfmods", "Takes remainders with the dividend's sign."> {
  let work = "Divide, Convert, Multiply, Add";
  let a3 = Floats;
  let a5 = Shorts # Words # Floats;
  let familyRules = [Alike<["src"]>, OnA3<[Unimplemented<[eF16]>]>];
}
}
def TAxpyOp : TileScalarOp<"taxpy", "Adds a multiple of a tile onto dst."> {
  let work = "Multiply";
  let operands = [In<"src">, Val<"scalar">, Out<"dst", Tile, "ReadWrite">];
  let walksInOrder = "false";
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
  let work = "Copy, Divide";
  let operands = [In<"lhs", TileOrScalar>, In<"rhs", TileOrScalar>, Out<>];
  let attrs = [Choice<"precisionType", DivPrecision, "default">];
  let walksInOrder = scalarOpWalks;
  // In place, A3 multiplies by the rounded reciprocal of a scalar divisor.
  defvar isFloatOnA3 = "a3 && !dst.elementType().isInteger()";
  let apartWhen = [When<isFloatOnA3, "lhs">, When<isFloatOnA3, "rhs">];
  let adaptations = [Adapt<"rhs", "Copy", isFloatOnA3 # " && mayOverlap(dst, rhs)", "on a3 fills dst before it reads a divisor">,
                     WidePitch<"lhs">, WidePitch<"rhs">] #
                    ByColumns<["lhs", "dst"], "true">.adaptations # ByColumns<["rhs", "dst"], "true">.adaptations;
  let scalarWork = "Grain::Element";
  // A5 divides these on the scalar pipe, and does not hand back.
  let pipesWhen = [When<"a5 && holds(dst, {I16, U16, I32, U32})", "V, S">];
  let a3 = Basic;
  let a5 = Integers # Longs # Floats;
  let rules = [Expect<"lhs.isTile() != rhs.isTile()", "one tile and one scalar">,
               IfTile<"lhs", "dst", [SameValid<"dst", ["lhs"]>]>,
               IfTile<"rhs", "dst", [SameValid<"dst", ["rhs"]>]>, Unimplemented<Bytes>, LongLimit<"dst">];
  let ownFlags = [ScalarDetour<"dst.elementType().isInteger()">];
  let sample = ["lhs: vec, 32x64x$T", "rhs: $T"];
}

class TileScalarScratchOp<string name, string text>
    : VectorOp<name, text, "($dst, $src, $scalar, $tmp)"> {
  let operands = [In<"src">, Val<"scalar">, TmpOnA3, Out<>];
  let apart = ["src"];
  let familyRules = [Alike<["src"]>, LongLimit<"dst">];
  let onSimulator = [OneType<!toupper(name), ["tmp"], "tmp">];
}
def TXorSOp : TileScalarScratchOp<"txors", "Takes the bitwise exclusive or with a scalar."> {
  let a3 = Integers;
  let a5 = Integers;
  let rules = [OnA3<[ScratchLikeDst, Disjoint<"dst", ["src", "tmp"]>, Disjoint<"tmp", ["src"]>]>];
  let scratch = "a3 ? scratchLike(dst) : scratchBlock(dst)";
  let adaptations = [FilledInOneRun<"dst">, FilledInOneRun<"tmp">];
}
def TRemSOp : TileScalarScratchOp<"trems", "Takes remainders with the divisor's sign."> {
  let work = "Divide, Convert, Multiply, Add";
  let operands = [In<"src", Tile, BorrowedOnA3>, Val<"scalar">, TmpOnA3, Out<>];
  let a3 = [eI32, eF32];
  let a5 = Shorts # Words # Longs # Floats;
  let rules = [SameWidth<"dst", ["scalar"]>, OnA3<[
      NotEmpty<["tmp"]>,
      Where<"hasStaticValid(tmp)", "if tmp has a static valid shape", [Capacity<"4 * dst->validCols", "a row of dst">]>,
      Limit<"enlarge it", [Capacity<"4 * mostCols(stored(dst))", "the longest row of dst">]>,
      Warn<[Disjoint<"dst", ["src", "tmp"]>]>]>];
  let scratch = "a3 ? scratchTile(dst, 1, mostCols(dst)) : scratchBlock(dst)";
}
def TPowSOp : PowerOp<"tpows", "Raises each element to a scalar.",
                      [In<"src">, Val<"scalar">], ["src"]> { let work = "Log, Multiply, Exp"; }

class ScalarCarryOp<string name, string text, string callee, list<When> more = []>
    : CarryOp<name, text, callee, "scalar", "src1", ["src0", "src1"], more> {
  let operands = [In<"src0">, Val<"scalar">, In<"src1">, Out<>];
}
def TAddSCOp : ScalarCarryOp<"taddsc", "Computes src0 + scalar + src1.", "TADDS"> { let work = "AddScalar, Add"; }
def TSubSCOp : ScalarCarryOp<"tsubsc", "Computes src0 - scalar + src1.", "TSUBS", [
    TwoCalls<hasLongScalar # " && mayOverlap(dst, src1)", "TADD($dst, $src1, $src0)",
             "$&ptoas_subtract($dst, $dst, $scalar)">.calls[0],
    TwoCalls<hasLongScalar, "$&ptoas_subtract($dst, $src0, $scalar)", "TADD($dst, $dst, $src1)">.calls[0]]> { let work = "AddScalar, Add"; }

def TExpandSOp : VectorOp<"texpands", "Fills a tile with a scalar.", "($dst, $scalar)"> {
  let work = "Copy";
  let operands = [Val<"scalar">, Out<>];
  let pipesWhen = [When<"dst.in(Mat)", "MTE2">];
  let walksInOrder = "true";
  let adaptations = [FilledInOneRun<"dst">];
  let rules = [LongLimit<"dst">, Where<"dst.in(Mat)", "in mat memory", [
      Limit<"fill a whole tile", [Expect<"!stored(dst).hasGaps", "dst to be no window with gaps">]>,
      Holding<"dst", [eI8], [Limit<"bitcast dst to ui8", [Expect<"staticValue(scalar) >= -1", "a scalar of at least -1">]>]>]>];
  let a3 = Numbers;
  let a5 = Numbers # Longs;
  let kindRules = [InMemory<["dst"], ["Vec", "Mat"]>, Holding<"dst", Longs, [RowMajor<["dst"]>]>];
}

class MaskFits<string mask, string tile>
    : AtLeast<mask, mask # "->cols * width(" # mask # ") * 8", tile # "->validCols",
              "a bit in each row of " # mask # " per valid column of " # tile>;
class MaskOf<string src> : All<[
    OnA3<[OneOf<["dst"], Bytes>]>, RowMajor<["dst"]>, SameRows<src, ["dst"]>, Warn<[MaskFits<"dst", src>]>,
    LongLimit<src>, Limit<"reshape it", [Expect<src # "->isRowMajor() || mostRows(" # src # ") == 1", src # " to be row-major">]>,
    OnA3<[Limit<"convert to f32 first, or compare a tmax with its operand", [
        Holding<src, [eI32], [Expect<[{cmpMode == "eq" || cmpMode == "ne"}], "cmpMode to be eq or ne">]>,
        Holding<src, Shorts, [Expect<"false", "another element type, since these are compared as the bits of f16,">]>]>]>]>;
def InvertsOneRun : Adapt<"dst", "Compact", [{a3 && cmpMode == "ne" && stored(dst).hasGaps}],
                          "on a3 inverts a mask in one run, whatever its pitch">;

let attrs = [Choice<"cmpMode", CmpMode, "eq">], a5 = Numbers # Longs in {
def TCmpOp : VectorOp<"tcmp", "Compares two tiles into a bit mask.",
                      "($dst, $src0, $src1, $cmpMode)"> {
  let work = "Compare";
  let operands = [In<"src0">, In<"src1">, Out<>];
  let typed = "src0";
  let apart = ["src0", "src1"];
  let a3 = [eI32] # Floats;
  let onSimulator = [ClearsParent<"TCMP">];
  let adaptations = [InvertsOneRun] # !foreach(tile, ["src0", "src1"], Adapt<
      tile, "Copy", "a5 && width(src0) == 4 && stored(src0)->cols != stored(src1)->cols && mostRows(src0) > 1 && stored(" #
                        tile # ").hasGaps",
      "on a5 mixes up the pitches of 32-bit sources">);
  let rules = [SameElement<"src0", ["src1"]>, SameValid<"src0", ["src1"]>,
               OnA5<[RowMajor<["src0", "src1"]>]>, MaskOf<"src0">];
  let sample = ["dst: vec, 32x32xui8"];
  let example = "$op$lists {cmpMode = #pto<cmp gt>}";
}
def TCmpSOp : VectorOp<"tcmps", "Compares a tile with a scalar into a bit mask.",
                       "($dst, $src, $scalar, $cmpMode)"> {
  let work = "Compare";
  let operands = [In<"src">, In<"scalar", TileOrScalar>, Out<>];
  let typed = "src";
  let apart = ["src"];
  let ownFlags = [When<"a3 && scalar.isTile()", "flag(V, S) | flag(MTE1, S) | flag(MTE2, S)">];
  let a3 = [eU16] # Basic;
  let adaptations = [InvertsOneRun];
  let onSimulator = [ClearsParent<"TCMPS">];
  let rules = [IfTile<"scalar", "src">, MaskOf<"src">];
  let sample = ["scalar: $T", "dst: vec, 32x32xui8"];
  let example = "$op$lists {cmpMode = #pto<cmp gt>}";
}
}

let apart = ["mask"], a3 = Shorts # Words # AllFloats, a5 = Numbers # Longs,
    scratch = "scratchBlock(dst)", sample = ["mask: vec, 32x32xui8"] in {
foreach form = [["TSel", "two tiles"], ["TPartSel", "two tiles of any shapes"]] in
def form[0] # Op : VectorOp<!tolower(form[0]), "Picks from " # form[1] # " by a bit mask.", ""> {
  // TSEL takes one C++ type, and so one pitch.
  defvar isWhole = !eq(form[0], "TSel");
  defvar onePitch = "liesLike(stored(src0), stored(dst)) && liesLike(stored(src1), stored(dst))";
  defvar parameters = "($dst, $mask, $src0, $src1, $tmp)";
  let call = !if(isWhole, "TSEL", "$&TPARTSEL") # parameters;
  let callWhen = !if(isWhole, [When<"!(" # onePitch # ")", "$&TPARTSEL" # parameters>], []);
  let onSimulator = [OneType<"TPARTSEL", ["src0", "src1"]>];
  let operands = [In<"mask">, In<"src0">, In<"src1">, TmpOnA3, Out<>];
  let work = "Select";
  let rules = [SameElement<"dst", ["src0", "src1"]>, RowMajor<["src0", "src1", "dst"]>,
               Warn<[MaskFits<"mask", "dst">]>, LongLimit<"dst">,
               OnA5<[Holding<"dst", Bytes, [Limit<"work on windows of 256 columns", [
                   Expect<"stored(dst)->validCols <= 256", "dst to have at most 256 valid columns">]>]>]>];
  let adaptations = [Adapt<"mask", "AsBytes", "a5 && width(mask) > 1 && width(dst) < 8 && isND(mask) && mostRows(dst) > 1",
                           "on a5 takes the pitch of a mask in elements for bytes">] #
                    !if(isWhole, !foreach(tile, ["src0", "src1"], !cast<Adapt>(AdaptLike<tile, "dst", onePitch>)), []);
}
def TSelSOp : VectorOp<"tsels", "Picks from a tile or a scalar by a bit mask.",
                       "($dst, $mask, $src, $tmp, $scalar)"> {
  let work = "Select";
  let operands = [In<"mask">, In<"src">, TmpOnA3, Val<"scalar">, Out<>];
  let ownFlags = [ScalarDetour<>];
  let onScalarPipe = [When<"a3", "tmp">];
  let rules = [Alike<["src"]>, LongLimit<"dst">,
               OnA5<[RowMajor<["mask"]>]>, Warn<[MaskFits<"mask", "dst">]>];
  let a5 = Integers # Longs # Floats;
}
}
