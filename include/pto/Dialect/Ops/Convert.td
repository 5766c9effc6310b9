//===- Convert.td - Conversion and quantisation ---------------------------===//

include "pto/Dialect/Families.td"

class Converts<list<Element> from, list<Element> to>
    : Advise<"convert in two steps, through one of those types", [Pairs<"src", from, "dst", to>]>;

def Saturation : Choice<"sat_mode", SaturationMode, "OFF"> { let key = "satmode"; }

def TCvtOp : VectorOp<"tcvt", "Converts each element to another type.",
                      "($dst, $src, $tmp, $rmode, $sat_mode)"> {
  let work = "Convert";
  // With a tmp, A3 wraps these around as C does; without, as its hardware does.
  defvar wraps = "a3 && !sat_mode && ((holds(src, {F16, F32}) && holds(dst, {I16})) || "
                 "(holds(src, {F16}) && holds(dst, {I8})))";
  let operands = [In<"src">, TmpOnA3, Out<>];
  let attrs = [Choice<"rmode", RoundMode, "RINT">, Saturation];
  // A3 converts the whole repeats of all rows, and then their tails.
  let walksInOrder = "dst->rows == 1 || dst->cols % std::min(perRepeat(src), perRepeat(dst)) == 0 || "
                     "dst->cols < std::min(perRepeat(src), perRepeat(dst))";
  let adaptations = [Adapt<"dst", "Compact", "isFp4(dst.elementType()) && stored(dst).hasGaps",
                           "clears 4-bit results in one run, whatever their pitch">] #
                    AdaptEach<["src", "dst"], "Transposed",
                              "isDN(src) && isDN(dst) && mostRows(dst) > 1 && packing(src) == packing(dst) && (a3 || !hasStaticValid(dst))",
                              "takes column-major tiles for row-major ones">.all;
  // Between types of one size, no element is read after its place is written.
  let apartWhen = [When<"width(src) != width(dst) || packing(src) != packing(dst)", "src">];
  let onSimulator = [WithoutScratch<"TCVT">];
  let typed = "src";
  let a3 = Bytes # [eI16, eI32, eI64] # AllFloats;
  let a5 = Bytes # [eI16] # Words # [eI64] # AllFloats # Fp8 # Fp4;
  let rules = [
      OnA3<[Converts<Bytes, [eF16]>, Converts<[eI16], Floats>,
            Converts<[eI32], [eI16, eI64] # Floats>, Converts<[eI64, eBF16], [eI32, eF32]>,
            Converts<[eF16], Bytes # [eI16, eI32, eF32]>,
            Converts<[eF32], [eI16, eI32, eI64] # AllFloats>]>,
      OnA5<[Converts<[eI8], [eI16, eI32, eF16]>, Converts<[eU8], [eU16, eF16]>,
            Converts<[eI16], [eU8] # Words # Floats>, Converts<[eI32], [eU8] # Shorts # [eI64, eF32]>,
            Converts<[eU32], [eU8] # Shorts>, Converts<[eI64], [eI32, eF32]>,
            Converts<[eF16], Bytes # [eI16, eI32, eF32, eHiF8]>,
            Converts<[eBF16], [eI32] # Floats # Fp4>,
            Converts<[eF32], [eI16, eI32, eI64] # AllFloats # Fp8>,
            Converts<Fp8, [eF32]>, Converts<[eF4E1M2], [eBF16]>,
            Converts<[eF4E2M1], [eBF16, eF8E4M3]>]>,
      SameRows<"src", ["dst"]>, ByColumns<["src", "dst"]>.rule,
      Expect<"src->validCols * packing(src) == dst->validCols * packing(dst)",
             "src and dst to have as many valid values in a row">,
      Where<wraps # " && hasStaticValid(src)", "to wrap around on a3",
            [Capacity<"wrappingScratchBytes(src)", "the 32-bit integers">]>];
  let scratch = wraps # " ? scratchTile(src, 1, wrappingScratchBytes(src) / 4, getUnsigned(op, 32)) : nullptr";
  let scratchIsOptional = "true";
  let sample = ["src: vec, 32x64xf32", "dst: vec, 32x64xf16"];
  let example = "$op$lists {rmode = #pto<round_mode ROUND>}";
}

def TQuantOp : VectorOp<"tquant", "Quantises floats to 8-bit integers.",
                        "<$quant_type>($dst, $src, $fp, $tmp)"> {
  let work = "Multiply, Convert, Convert";
  // A3 scales the source where it lies.
  let operands = [In<"src", Tile, "a3 ? ReadWrite : Read">, In<"fp">, Maybe<In<"offset">>,
               Last<Maybe<Out<"tmp", Tile, "a3 ? Scratch : None">>>, Out<>];
  let formerOrder = ["src", "fp", "offset", "dst", "tmp"];
  let attrs = [Required<Choice<"quant_type", QuantMode>>];
  let apart = ["src", "fp", "offset"];
  let adaptations = [Adapt<"src", "Copy", "a3 && stored(src).hasGaps", "on a3 overwrites the neighbours of a window that it reads">,
                     Adapt<"src", "CopyIfLive", "a3", "on a3 destroys src">,
                     AdaptLike<"offset", "fp">];
  let onSimulator = [WithoutScratch<"TQUANT">];
  let callWhen = [When<"offset", "TQUANT<$quant_type>($dst, $src, $fp, $tmp, &$offset)">];
  let a3 = Bytes;
  let a5 = Bytes;
  let rules = [
      Form<[{quant_type == (offset ? "INT8_ASYM" : "INT8_SYM")}],
           "INT8_ASYM with an offset, or INT8_SYM without">,
      OneOf<["src", "fp"], [eF32]>, SameValid<"dst", ["src"]>, SameElement<"fp", ["offset"]>,
      OnA3<[RowMajor<["src", "dst"]>, LaidOut<["fp", "offset"], ["DN"]>,
            SameRows<"dst", ["fp", "offset"]>, ValidCols<["fp", "offset"], "1", "one valid column">,
            Capacity<"src->validRows * src->cols * 4", "src">,
            Limit<"give it 8 rows", [Capacity<"roundUp(stored(src)->validRows, 8) * blockBytes", "a block per row, in eights">]>]>,
      OnA5<[Limit<"reshape them", [RowMajor<["src", "dst"]>,
            Each<["fp", "offset"], "!$_->isRowMajor() || $_->rows == 1", "to be a column-major column, or one row">]>]>,
      Warn<[LiesLike<"fp", ["offset"]>,
            Form<"holds(dst, {U8}) == bool(offset)", "dst to hold ui8 with an offset, and i8 without">]>];
  // It first holds the scales, spread over a block each.
  let scratch = "a5 ? nullptr : src->bytes() >= rowBroadcastScratchBytes(dst) ? scratchLike(src) "
                ": scratchTile(src, roundUp(src->rows, 8), src->cols)";
  let sample = ["src: vec, 32x64xf32", "fp: vec, 32x1xf32, blayout=col_major", "dst: vec, 32x64xi8"];
  let example = "$op$lists {quant_type = #pto<quant_type INT8_SYM>}";
}

def TDequantOp : VectorOp<"tdequant", "Computes (src - offset) * scale, with one of each per row.",
                          "($dst, $src, $scale, $offset)"> {
  let work = "Convert, AddScalar, Scale";
  let operands = [In<"src">, In<"scale">, In<"offset">, Out<>];
  let apart = ["src", "scale", "offset"];
  let adaptations = [AdaptLike<"offset", "scale">] # OnePitch<"scale", "offset", "Copy">.all;
  let ownFlags = [ScalarDetour<>];
  let typed = "src";
  let a3 = [eI8, eI16];
  let a5 = a3;
  let rules = [OneOf<["scale", "offset", "dst"], [eF32]>, RowMajor<["src", "dst"]>, SameValid<"dst", ["src"]>,
               SameRows<"dst", ["scale", "offset"]>, Warn<[LiesLike<"scale", ["offset"]>]>,
               OnA5<[Where<"stored(dst)->validCols > 64", "above 64 valid columns", [Limit<"pad the rows of dst", [
                   Expect<"dst->cols >= roundUp(stored(dst)->validCols, 64)", "each row of dst to have room for a multiple of 64">]>]>]>];
  let sample = ["scale: vec, 32x8xf32", "offset: vec, 32x8xf32", "dst: vec, 32x64xf32"];
}

class MxCall<code condition, string algorithm>
    : When<condition, "TQUANT<$grpAxis:always, MxQuantAlg::" # algorithm #
                      ", $interleave>($dst, $src, &$exp, &$max, &$scaling)">;

class Groups<list<string> operands, code rows, code cols, string words> : Each<
    operands, "$_->validRows == " # rows # " && $_->validCols == " # cols, "to have " # words>;
class Missing<code condition, string words>
    : Expect<"!(" # condition # ")", "no " # words # ", which pto-isa does not implement">;
defvar perGroup = ["exp", "max", "scaling"];
defvar groupCount = "src->validRows * src->validCols / 32";

// The library addresses several results with the row pitch of the source.
class SamePitch<list<string> operands> : Each<
    operands, "$_->cols * packing($_) == src->cols", "to have as many values in a row as src">;

def GroupsDownColumns : Where<"grpAxis", "along axis0", [
    Form<"!exp_zz", "no exp_zz">,
    Expect<"src->validRows % 32 == 0", "the valid rows of src to be a multiple of 32">,
    Groups<["max", "scaling"], "src->validRows / 32", "src->validCols", "a valid row per 32 of src">,
    SamePitch<["max", "scaling"]>,
    Holding<"dst", Fp4, [SamePitch<["dst"]>,
        Missing<"holds(src, {F16}) && dst->cols % blockBytes != 0", "f16 source unless dst has whole blocks">]>,
    Where<"!interleave", "without interleave", [
        Groups<["exp"], "src->validRows / 32", "src->validCols", "a valid row per 32 of src">,
        SamePitch<["exp"]>]>,
    Where<"interleave", "with interleave", [
        Missing<"holds(src, {F32})", "f32 source">,
        Expect<"src->rows % 64 == 0 && src->validRows % 64 == 0", "the rows of src to be a multiple of 64">,
        Groups<["exp"], "src->validRows / 64", "2 * src->validCols", "a valid row of pairs per 64 of src">,
        Expect<"exp->rows == src->rows / 64 && exp->cols == roundUp(2 * src->cols, 32)",
               "exp to have a row per 64 of src, and twice its columns in whole blocks">]>]>;

def GroupsAlongRows : Where<"!grpAxis", "along axis1", [
    Expect<"!interleave", "no interleave">,
    Expect<"src->validCols % 32 == 0", "the valid columns of src to be a multiple of 32">,
    SamePitch<["dst"]>,
    Where<"exp->rows > 1", "with several rows of exp", [
        Groups<perGroup, "src->validRows", "src->validCols / 32", "a valid column per 32 of src">,
        Each<["max", "scaling"], "$_->validRows == 1 || $_->validCols == $_->cols", "to have no gaps">,
        Missing<"!holds(src, {F32})", "16-bit source">]>,
    Where<"exp->rows == 1", "with one row of exp", [
        Groups<perGroup, "1", groupCount, "one valid row with an element per 32 of src">,
        Expect<"src->validCols == src->cols", "src to have no gaps">,
        Limit<"quantise a few rows at a time", [Expect<"width(src) == 4 || src->validRows * src->cols % 4096 != 0",
                                                       "a 16-bit source not to have a multiple of 4096 elements">]>,
        Missing<"quantScaleAlg && !holds(src, {F32})", "16-bit source for the nv algorithm">,
        AtLeast<"scaling", "scaling->cols", "mxScalingCols(src)", "the columns of scaling to cover whole vectors">]>]>;

def TQuantMxOp : PTO_Op<"tquant.mx", "Quantises to an MX format, with one exponent per 32 elements."> {
  // The library zeroes the padding of a 16-bit source in place.
  let operands = [In<"src", Tile, "src->elementBytes() == 2 && src->validCols != src->cols ? ReadWrite : Read">,
               Out<>, Out<"exp">, Out<"max">, Out<"scaling">, Maybe<Out<"exp_zz">>];
  let attrs = [Indirect<Required<Choice<"quant_type", QuantMode>>>,
                  Indirect<Choice<"quantScaleAlg", ScaleAlgorithmMode, "ocp">>,
                  Choice<"grpAxis", GroupAxisMode, "axis1">, Switch<"interleave">,
                  Choice<"storeMode", VecStoreMode>];
  let typed = "src";
  let a3 = [];
  let pipes = "V";
  let apart = ["src", "dst", "exp", "max", "scaling", "exp_zz"];
  let adaptations = [Adapt<"src", "Copy", "width(src) == 2 && stored(src).hasGaps", "clears the neighbours of a 16-bit window that it reads">];
  let callWhen = [
      When<"exp_zz", "TQUANT<$quant_type, $storeMode>($dst, $src, &$exp, &$max, &$scaling, &$exp_zz)">,
      MxCall<"quant_type == \"MXFP8\" && quantScaleAlg", "NvMxFp8E4M3">,
      MxCall<"quant_type == \"MXFP8\"", "OcpMxFp8E4M3">,
      MxCall<"quantScaleAlg", "NvMxFp4E2M1">];
  let call = MxCall<"", "OcpMxFp4E2M1">.result;
  let a5 = AllFloats;
  defvar outputs = ["dst"] # perGroup # ["exp_zz"];
  let rules = [
      InMemory<["src"] # outputs, ["Vec"]>,
      Each<["src", "dst"] # perGroup, "hasStaticValid($_)", "to have a static valid shape">,
      Expect<[{quant_type == "MXFP8" || quant_type == "MXFP4_E2M1"}], "MXFP8 or MXFP4_E2M1">,
      Where<[{quant_type == "MXFP8"}], "for MXFP8", [OneOf<["dst"], Bytes # [eF8E4M3]>]>,
      Where<[{quant_type == "MXFP4_E2M1"}], "for MXFP4", [OneOf<["dst"], [eF4E2M1]>, NoneOf<["src"], [eF32]>]>,
      OneOf<["exp", "exp_zz"], Bytes # [eF8E8M0]>, SameElement<"src", ["max", "scaling"]>,
      Form<"bool(exp_zz) == bool(storeMode)", "exp_zz and storeMode together">,
      Warn<[Form<"!exp_zz", "a tmov to pack the exponents, in place of exp_zz">]>,
      Groups<["dst"], "src->validRows", "src->validCols / packing(dst)", "the valid values of src">,
      GroupsDownColumns, GroupsAlongRows,
      Missing<"width(src) == 2 && src->validCols < src->cols && 128 % src->cols == 0 && "
              "src->validRows * src->cols % 128 != 0", "padded 16-bit source that ends within a vector">] #
      !foreach(i, !range(5), !cast<Rule>(Disjoint<outputs[i], ["src"] # !foreach(j, !range(i), outputs[j])>));
  let sample = ["dst: vec, 32x64xui8",
                "exp: vec, 1x64xui8",
                "max: vec, 1x64x$T",
                "scaling: vec, 1x128x$T, valid=1x64"];
  let example = "$op$lists {quant_type = #pto<quant_type MXFP8>}";
}
