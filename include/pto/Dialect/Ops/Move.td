//===- Move.td - Loads, stores and on-chip copies -------------------------===//

include "pto/Dialect/Record.td"

class LoadOp<string name, string text> : PTO_Op<name, text> {
  let slots = [In<"src", View>, Out<>];
  let settings = [Choice<"layout", LayoutMode>];
  let typed = "dst";
  let pipes = "MTE2";
  let call = !toupper(name) # "($dst, $src)";
}
def TLoadOp : LoadOp<"tload", "Copies global memory into a tile.">;
def TPrefetchOp : LoadOp<"tprefetch", "Loads into a tile to warm the cache.">;

def Relu : Choice<"reluPreMode", ReluMode, "no_relu">;
def AccToVec : Choice<"accToVecMode", AccToVecMode>;
def ScaleTile : Labelled<"fp ", Maybe<In<"fp">>>;
def ScaleScalar : Maybe<Val<"preQuantScalar", Int64>>;

def TStoreOp : PTO_Op<"tstore", "Copies a tile to global memory."> {
  let slots = [In<"src">, Out<"dst", View, "atomicType ? ReadWrite : Write">, ScaleTile,
               ScaleScalar];
  let settings = [Choice<"stPhase", StorePhaseMode>, Choice<"atomicType", AtomicMode, "atomic_none">,
                  Relu, Choice<"layout", LayoutMode>];
  let typed = "src";
  let pipes = "getMovePipe(src.memory(), GM)";
  let callWhen = [When<"fp",
      "TSTORE_FP<$src:type, $dst:type, $fp:type, $atomicType, $reluPreMode>($dst, $src, $fp)">];
  let call = "TSTORE<$stPhase, $src:type, $dst:type, $atomicType, $reluPreMode>"
             "($dst, $src, $preQuantScalar)";
}

// A copy between tiles. From an accumulator it may convert on the way.
class CopyOp<string name, string text, string position> : PTO_Op<name, text> {
  defvar callee = !toupper(name);
  list<When> scaledCalls = [
      When<"fp && accToVecMode", callee # "<$dst:type, $src:type, $fp:type, $accToVecMode, "
                                          "$reluPreMode>($dst, $src, $fp" # position # ")">,
      When<"fp", callee # "_FP<$dst:type, $src:type, $fp:type, $reluPreMode>($dst, $src, $fp" #
                     position # ")">];
  let settings = [AccToVec, Relu];
  let typed = "src";
  let apart = ["src"];
  let pipes = "getMovePipe(src.memory(), dst.memory())";
  // MX scales travel with their operands, not through the fixpipe.
  let pipesWhen = [When<"dst.isMxScale()", "MTE1">];
  let callWhen = scaledCalls;
  let call = callee # "<$dst:type, $src:type, $accToVecMode, $reluPreMode>"
                      "($dst, $src, $preQuantScalar" # position # ")";
}

def TMovOp : CopyOp<"tmov", "Copies a tile, or packs MX exponents into ZZ order.", ""> {
  let slots = [In<"src", Tile, "fp && !fp.in(Scaling) && !grpAxis ? ReadWrite : Read">, Out<>,
               Maybe<In<"fp", Tile, "fp.in(Scaling) ? Read : Scratch">>, ScaleScalar];
  let settings = [AccToVec, Relu, Choice<"grpAxis", GroupAxisMode, "axis1">];
  let callWhen = [When<"fp && !fp.in(Scaling)", "TMOV<$grpAxis>($dst, $src, $fp)">] # scaledCalls;
}

class WindowOp<string name, string text, code role>
    : CopyOp<name, text, ", $indexRow, $indexCol"> {
  let slots = [In<"src">, Val<"indexRow", Integer>, Val<"indexCol", Integer>,
               Out<"dst", Tile, role>, ScaleTile, ScaleScalar];
  let ownFlags = [ScalarDetour<"src.in(Vec) && dst.in(Vec)">];
}
def TExtractOp : WindowOp<"textract", "Copies a window out of a tile.", "Write">;
def TInsertOp : WindowOp<"tinsert", "Copies a tile into a window of another.", "PartialWrite"> {
  let settings = [AccToVec, Relu, Choice<"tinsertMode", InsertMode>];
  let callWhen = [When<"tinsertMode", "TINSERT<$tinsertMode>($dst, $src, $indexRow, $indexCol)">] #
                 scaledCalls;
}

class FillPadOp<string name, string text> : VectorOp<name, text, "($dst, $src)"> {
  let slots = [In<"src">, Out<>];
  let pipesWhen = [When<"dst.in(Mat)", "MTE2">];
  let ownFlags = [ScalarDetour<>];
}
def TFillPadOp : FillPadOp<"tfillpad", "Copies a tile and pads what is not valid."> {
  let settings = [Choice<"padValue", PadMode>];
  let callWhen = [
      When<"dst.in(Mat)", "TFILLPAD<$dst:type, $padValue>($dst, $src)">,
      When<"dst->rows != src->rows || dst->cols != src->cols", "TFILLPAD_EXPAND($dst, $src)">,
      When<"sharesAddress(dst, src)", "TFILLPAD_INPLACE($dst, $src)">];
}
def TFillPadExpandOp : FillPadOp<"tfillpad_expand", "Copies a tile into a larger one and pads it."> {
  let apart = ["src"];
}
def TFillPadInPlaceOp : FillPadOp<"tfillpad_inplace", "Pads a tile where it lies."> {
  let tied = "src";
}

def TTransOp : VectorOp<"ttrans", "Transposes a tile.", "($dst, $src, $tmp)"> {
  let slots = [In<"src">, Tmp, Out<>];
  let apart = ["src"];
  let ownFlags = [ScalarDetour<>];
}

let apart = ["src0", "src1"],
    ownFlags = [When<"a3", "bothWays(V, S) | flag(MTE2, S) | flag(S, MTE3)">] in {
def TConcatOp : VectorOp<"tconcat", "Joins two tiles side by side.", "($dst, $src0, $src1)"> {
  let slots = [In<"src0">, In<"src1">, Out<>];
}
def TConcatIdxOp : PTO_Op<"tconcatidx", "Joins a given number of columns of each row."> {
  let slots = [In<"src0">, In<"src1">, In<"src0Idx">, In<"src1Idx">, Out<>];
  let typed = "dst";
  let pipes = "V";
  let call = "TCONCAT($dst, $src0, $src1, $src0Idx, $src1Idx)";
}
}
