//===- Convert.td - Conversion and quantisation ---------------------------===//

include "pto/Dialect/Record.td"

def TCvtOp : VectorOp<"tcvt", "Converts each element to another type.",
                      "($dst, $src, $tmp, $rmode, $satmode)"> {
  let slots = [In<"src">, TmpOnA3, Out<>];
  let settings = [Choice<"rmode", RoundMode, "RINT">, Choice<"satmode", SaturationMode, "OFF">];
  let apart = ["src"];
}

def TQuantOp : VectorOp<"tquant", "Quantises floats to 8-bit integers.",
                        "<$quant_type>($dst, $src, $fp, $tmp)"> {
  let slots = [In<"src">, In<"fp">, Maybe<In<"offset">>, Out<>,
               Maybe<Out<"tmp", Tile, "a3 ? Scratch : None">>];
  let settings = [Required<Choice<"quant_type", QuantMode>>];
  let apart = ["src", "fp", "offset"];
  let callWhen = [When<"offset", "TQUANT<$quant_type>($dst, $src, $fp, $tmp, &$offset)">];
}

def TDequantOp : VectorOp<"tdequant", "Computes (src - offset) * scale, with one of each per row.",
                          "($dst, $src, $scale, $offset)"> {
  let slots = [In<"src">, In<"scale">, In<"offset">, Out<>];
  let apart = ["src", "scale", "offset"];
  let ownFlags = [ScalarDetour<>];
}

class MxCall<code condition, string algorithm>
    : When<condition, "TQUANT<$grpAxis:always, MxQuantAlg::" # algorithm #
                      ", $interleave>($dst, $src, &$exp, &$max, &$scaling)">;

def TQuantMxOp : PTO_Op<"tquant.mx", "Quantises to an MX format, with one exponent per 32 elements."> {
  // The library zeroes the padding of a 16-bit source in place.
  let slots = [In<"src", Tile, "src->elementBytes() == 2 && src->validCols != src->cols ? ReadWrite : Read">,
               Out<>, Out<"exp">, Out<"max">, Out<"scaling">, Maybe<Out<"exp_zz">>];
  let settings = [Required<Choice<"quant_type", QuantMode>>,
                  Choice<"quantScaleAlg", ScaleAlgorithmMode, "ocp">,
                  Choice<"grpAxis", GroupAxisMode, "axis1">, Switch<"interleave">,
                  Choice<"storeMode", VecStoreMode>];
  let typed = "src";
  let a3 = [];
  let pipes = "V";
  let apart = ["src", "dst", "exp", "max", "scaling", "exp_zz"];
  let callWhen = [
      When<"exp_zz", "TQUANT<$quant_type, $storeMode>($dst, $src, &$exp, &$max, &$scaling, &$exp_zz)">,
      MxCall<"quant_type == \"MXFP8\" && quantScaleAlg", "NvMxFp8E4M3">,
      MxCall<"quant_type == \"MXFP8\"", "OcpMxFp8E4M3">,
      MxCall<"quantScaleAlg", "NvMxFp4E2M1">];
  let call = MxCall<"", "OcpMxFp4E2M1">.result;
}
