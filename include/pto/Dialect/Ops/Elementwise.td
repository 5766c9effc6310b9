//===- Elementwise.td - Arithmetic on tiles -------------------------------===//

include "pto/Dialect/Families.td"

class Precision<Enum enumeration> : Choice<"precisionType", enumeration, "default">;

class UnaryOp<string name, string text> : VectorOp<name, text, "($dst, $src)"> {
  let fills = "Fill::FromSources";
  let operands = [In<"src">, Out<>];
  let familyRules = [Alike<["src"]>];
  let walksInOrder = "true";
  let adaptations = [WidePitch<"src">];
  let a3 = Floats;
  let a5 = Floats;
}
class PreciseUnaryOp<string name, string text, Enum enumeration> : UnaryOp<name, text> {
  let attrs = [Precision<enumeration>];
  let call = !toupper(name) # "<$precisionType>($dst, $src)";
}
def TAbsOp : UnaryOp<"tabs", "Takes the absolute value of each element."> {
  let work = "Abs";
  let a5 = [eI8] # Basic;
  let onSimulator = [OneType<"TABS", ["src"]>];
}
def TNegOp : UnaryOp<"tneg", "Negates each element."> {
  let work = "Scale";
  let a3 = Basic;
  let a5 = Numbers # Longs;
  let familyRules = [SameElement<"dst", ["src"]>, SameValid<"dst", ["src"]>, Unimplemented<Bytes>,
                     ByColumns<["src", "dst"]>.rule, LongLimit<"dst">];
  let adaptations = [WidePitch<"src">] # ByColumns<["src", "dst"]>.adaptations;
  let walksInOrder = scalarOpWalks;
}
def TNotOp : UnaryOp<"tnot", "Inverts the bits of each element."> {
  let work = "Logic";
  let a3 = Integers;
  let a5 = Integers;
}
def TReluOp : UnaryOp<"trelu", "Replaces negative elements by zero."> {
  let work = "Clamp";
  let a3 = [eI32] # Floats;
  let a5 = a3;
}
def TExpOp : PreciseUnaryOp<"texp", "Raises e to each element.", ExpPrecision> { let work = "Exp"; }
def TLogOp : PreciseUnaryOp<"tlog", "Takes natural logarithms.", LogPrecision> { let work = "Log"; }
class OneValidShape<string callee>
    : Overload<callee, "passed(src)->validRows != passed(dst)->validRows || passed(src)->validCols != passed(dst)->validCols",
               "wants one valid shape in the types of src and dst">;
def TSqrtOp : PreciseUnaryOp<"tsqrt", "Takes square roots.", SqrtPrecision> {
  let work = "Sqrt";
  let onSimulator = [OneValidShape<"TSQRT">];
}
def TRecipOp : PreciseUnaryOp<"trecip", "Takes reciprocals.", RecipPrecision> {
  let work = "Copy, Divide";
  let apart = ["src"];
  let adaptations = [Adapt<"src", "Copy", "a3 && mayOverlap(dst, src)", "on a3 fills dst before it reads src">,
                     WidePitch<"src">];
  let walksInOrder = scalarOpWalks;
}
def TRsqrtOp : PreciseUnaryOp<"trsqrt", "Takes reciprocal square roots.", RsqrtPrecision> {
  let work = "Rsqrt";
  // A5 ignores tmp at present, but its interface does not promise that.
  let operands = [In<"src">, Out<>, Tmp];
  let formerOrder = ["src", "tmp", "dst"];
  let apart = ["src"];
  let call = "TRSQRT<$precisionType>($dst, $src, $tmp)";
  let onSimulator = [OneValidShape<"TRSQRT">];
  let rules = [Form<"!precisionType || tmp", "a tmp for high precision">,
               OnA3<[Capacity<"blockBytes", "one block">, Disjoint<"tmp", ["src", "dst"]>]>];
}

class BinaryOp<string name, string text, string verb = ""> : VectorOp<name, text, "($dst, $src0, $src1)"> {
  let fills = "Fill::FromSources";
  let operands = [In<"src0">, In<"src1">, Out<>];
  let familyRules = [Alike<["src0", "src1"], verb>, OnA5<[Holding<"dst", Longs, [Limit<"give dst room for 32 more", [
      Expect<"stored(dst)->validCols <= 32 || stored(dst)->validCols % 32 == 0",
             "dst to have at most 32 valid columns, or a multiple of 32">]>]>]>];
  let walksInOrder = "true";
  let a3 = Basic;
  let a5 = Numbers # Longs;
}
def TAddOp : BinaryOp<"tadd", "Adds two tiles.", "add"> {
  let work = "Add";
  let onSimulator = [OneType<"TADD", ["src0", "src1"]>];
}
def TSubOp : BinaryOp<"tsub", "Subtracts one tile from another.", "sub"> { let work = "Add"; }
def TMulOp : BinaryOp<"tmul", "Multiplies two tiles element by element.", "mul"> {
  let work = "Multiply";
  let a5 = Shorts # Words # Longs # AllFloats;
}
def TMaxOp : BinaryOp<"tmax", "Takes the greater of two tiles' elements.", "max"> { let work = "Add"; }
def TMinOp : BinaryOp<"tmin", "Takes the lesser of two tiles' elements.", "min"> { let work = "Add"; }
let a3 = Integers, a5 = Integers in {
def TAndOp : BinaryOp<"tand", "Takes the bitwise and of two tiles."> { let work = "Logic"; }
def TOrOp : BinaryOp<"tor", "Takes the bitwise or of two tiles."> { let work = "Logic"; }
}
let a3 = Integers, a5 = Integers # Longs, ownFlags = [ScalarDetour<>] in {
def TShlOp : BinaryOp<"tshl", "Shifts each element left by its counterpart.">;
def TShrOp : BinaryOp<"tshr", "Shifts each element right by its counterpart.">;
}

class Narrower<string tile, string other> {
  code test = "a3 && (stored(" # tile # ")->validCols < 0 || stored(" # tile # ")->validCols < mostCols(stored(" #
              other # ")))";
  // Without constants to go by, a source at dst's address is taken to be the wider one.
  code isKnown = "(stored(" # other # ")->validCols >= 0 && (stored(" # tile # ")->validCols >= 0 || stored(" # other #
                 ")->validCols >= mostCols(stored(dst))))";
  Adapt copy = Adapt<tile, "Copy", test # " && (" # isKnown # " || !sharesAddress(dst, " # tile # ")) && mayOverlap(dst, " # tile # ")",
                     "on a3 copies the wider source to dst before it reads the other">;
}
class PartialOp<string name, string verb>
    : BinaryOp<name, verb # " where both tiles are valid, and copies elsewhere."> {
  let familyRules = [SameElement<"dst", ["src0", "src1"]>, OnA3<[RowMajor<["src0", "src1", "dst"]>]>,
                     CoversParts, LongLimit<"dst">];
  let walksInOrder = "false";
  let apartWhen = [When<Narrower<"src0", "src1">.test, "src0">, When<Narrower<"src1", "src0">.test, "src1">];
  let adaptations = [
      Narrower<"src0", "src1">.copy, Narrower<"src1", "src0">.copy,
      Adapt<"dst", "Compact", "a3 && stored(dst).hasNeighbours && "
                              "(stored(src0)->cols == stored(dst)->cols || stored(src1)->cols == stored(dst)->cols)",
            "on a3 copies whole rows between windows of one pitch">] #
      ByColumns<["src0", "src1", "dst"], "true">.adaptations;
}
def TPartAddOp : PartialOp<"tpartadd", "Adds"> { let work = "Add"; }
def TPartMulOp : PartialOp<"tpartmul", "Multiplies"> {
  let work = "Multiply";
  let a5 = Numbers;
}
def TPartMaxOp : PartialOp<"tpartmax", "Takes maxima"> { let work = "Add"; }
def TPartMinOp : PartialOp<"tpartmin", "Takes minima"> { let work = "Add"; }

def TDivOp : BinaryOp<"tdiv", "Divides one tile by another.", "div"> {
  let work = "Divide";
  let attrs = [Precision<DivPrecision>];
  let call = "TDIV<$precisionType>($dst, $src0, $src1)";
  let a3 = Floats;
  let a5 = Shorts # Words # Longs # Floats;
  let rules = [LongLimit<"dst">];
}
def TFmodOp : BinaryOp<"tfmod", "Takes remainders with the dividend's sign."> {
  let work = "Divide, Convert, Multiply, Add";
  let attrs = [Precision<FmodPrecision>];
  let apart = ["src0", "src1"];
  let call = "TFMOD<$precisionType>($dst, $src0, $src1)";
  let a3 = Floats;
  let a5 = Shorts # Words # Floats;
  let rules = [OnA3<[Disjoint<"dst", ["src0", "src1"]>, Unimplemented<[eF16]>]>];
}

class BinaryScratchOp<string name, string text>
    : VectorOp<name, text, "($dst, $src0, $src1, $tmp)"> {
  let fills = "Fill::FromSources";
  let operands = [In<"src0">, In<"src1">, TmpOnA3, Out<>];
  let apart = ["src0", "src1"];
  let familyRules = [Alike<["src0", "src1"]>];
}
def TXorOp : BinaryScratchOp<"txor", "Takes the bitwise exclusive or of two tiles."> {
  let work = "Logic, Logic, Logic, Logic";
  let a3 = Integers;
  let a5 = Integers;
  let rules = [OnA3<[ScratchLikeDst, Warn<[Disjoint<"tmp", ["src0", "src1", "dst"]>]>]>];
  let scratch = "a3 ? scratchLike(dst) : scratchBlock(dst)";
}
def TPReluOp : BinaryScratchOp<"tprelu", "Scales negative elements by a tile of slopes."> {
  let work = "Compare, Multiply, Select";
  let a3 = Floats;
  let a5 = Floats;
  // A3 keeps a bit per element in tmp, and selects through the row after them.
  let rules = [OnA3<[
      OneOf<["tmp"], Bytes>, RowMajor<["tmp"]>,
      Expect<"tmp->rows > dst->validRows", "tmp to have a row more than is valid in dst">,
      AtLeast<"tmp", "tmp->validCols", "ceilDiv(dst->validCols, 8)", "a valid column of tmp per 8 of dst">,
      Disjoint<"dst", ["src0", "tmp"]>, Warn<[OneOf<["tmp"], [eU8]>]>]>];
  let scratch = "a3 ? scratchTile(dst, mostRows(dst) + 1, ceilDiv(mostCols(dst), 8), "
                "getUnsigned(op, 8)) : scratchBlock(dst)";
}
def TRemOp : BinaryScratchOp<"trem", "Takes remainders with the divisor's sign."> {
  let work = "Divide, Convert, Multiply, Add";
  let attrs = [Precision<RemPrecision>];
  let call = "TREM<$precisionType>($dst, $src0, $src1, $tmp)";
  // A3 turns integer sources into floats where they lie, and only the dividend back.
  let adaptations = [
      Adapt<"src1", "Copy", "a3 && holds(dst, {I32}) && mayOverlap(src0, src1)", "on a3 converts i32 sources twice if they are one tile">,
      Adapt<"src1", "CopyIfLive", "a3 && holds(dst, {I32})", "on a3 leaves an i32 divisor as floats">];
  let operands = [In<"src0", Tile, BorrowedOnA3>, In<"src1", Tile, BorrowedOnA3>, TmpOnA3, Out<>];
  let a3 = [eI32, eF32];
  let a5 = Shorts # Words # Longs # Floats;
  let rules = [OnA3<[
      Capacity<"dst->cols * 4 + ceilDiv(dst->cols, 64) * 8", "a row of dst and its bit mask">,
      Limit<"give it two rows of dst, in whole repeats", [Capacity<
          "4 * stored(dst)->cols + (holds(dst, {I32}) ? 4 * mostCols(stored(dst)) : repeatBytes)",
          "a row of dst and what follows it">]>,
      Warn<[Disjoint<"dst", ["src0", "src1", "tmp"]>]>]>, LongLimit<"dst">];
  let scratch = "a3 ? scratchTile(dst, 2, roundUp(stored(dst)->cols, perRepeat(dst))) : scratchBlock(dst)";
}
def TPowOp : PowerOp<"tpow", "Raises each element to its counterpart.",
                     [In<"src0">, In<"src1">], ["src0", "src1"]> {
  let work = "Log, Multiply, Exp";
  let onSimulator = [Overload<"TPOW", "passed(src0)->cols != passed(dst)->cols || passed(src1)->cols != passed(dst)->cols",
                              "would read the sources with the pitch of dst">];
}

class TernaryOp<string name, string text, string callee>
    : CarryOp<name, text, callee, "src1", "src2", ["src0", "src1", "src2"],
              TwoCalls<"mayOverlap(dst, src2) && mayOverlap(dst, src1)",
                       callee # "($dst, $src2, $src1)", "TADD($dst, $dst, $src0)">.calls> {
  let operands = [In<"src0">, In<"src1">, In<"src2">, Out<>];
  let rules = [Expect<"!overlap(dst, src0) || !overlap(dst, src1) || !overlap(dst, src2)",
                      "one source apart from dst">];
  let adaptations = [Adapt<"src2", "Copy", "mayOverlap(dst, src0) && mayOverlap(dst, src1) && mayOverlap(dst, src2)",
                           "takes two calls, of which the second needs a source apart from dst">];
}
def TAddCOp : TernaryOp<"taddc", "Computes src0 + src1 + src2.", "TADD"> { let work = "Add, Add"; }
def TSubCOp : TernaryOp<"tsubc", "Computes src0 - src1 + src2.", "TSUB"> { let work = "Add, Add"; }

class FusedOp<string name, string text, code role = "ReadWrite"> : BinaryOp<name, text> {
  let operands = [In<"src0">, In<"src1">, Out<"dst", Tile, role>];
  let a3 = Floats;
  let a5 = Floats;
  let adaptations = !if(!eq(role, "Write"), [], [Adapt<
      "dst", "TwoRows", "a5 && (dst->validCols == stored(dst)->cols || stored(dst)->rows == 1)",
      "on a5 skips every other vector of tiles that are one run">]);
}
def TFusedMulAddOp : FusedOp<"tfusedmuladd", "Computes src0 * dst + src1."> {
  let work = "Multiply";
  let call = "$&TMADD($dst, $src0, $src1)";
}
def TMulAddDstOp : FusedOp<"tmuladddst", "Computes src0 * src1 + dst."> {
  let work = "Multiply";
  let call = "$&TMULA($dst, $src0, $src1)";
}
class RectifiedOp<string name, string text, string callee, code role> : FusedOp<name, text, role> {
  defvar calls = TwoCalls<"", callee # "($dst, $src0, $src1)", "TRELU($dst, $dst)">.calls;
  let callWhen = [calls[0]];
  let call = calls[1].result;
}
def TFusedMulAddReluOp
    : RectifiedOp<"tfusedmuladdrelu", "Computes max(src0 * dst + src1, 0).", "$&TMADD", "ReadWrite"> { let work = "Multiply, Clamp"; }
def TAddReluOp : RectifiedOp<"taddrelu", "Computes max(src0 + src1, 0).", "TADD", "Write"> {
  let work = "Add, Clamp";
  let a5 = [];
  let onSimulator = [OneType<"TADD", ["src0", "src1"]>];
}
def TSubReluOp : RectifiedOp<"tsubrelu", "Computes max(src0 - src1, 0).", "TSUB", "Write"> { let work = "Add, Clamp"; }
