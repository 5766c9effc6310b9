//===- Move.td - Loads, stores and on-chip copies -------------------------===//

include "pto/Dialect/Families.td"

class FillsWindow<string tile, string view> : All<[
    ValidRows<[tile], "staticRows(" # view # ")", "a valid row for each row of " # view>,
    Expect<tile # "->validCols == staticCols(" # view # ") || " # tile # "->validCols * packing(" # tile #
               ") == staticCols(" # view # ")",
           tile # " to have a valid value for each column of " # view>]>;

// A line of an unboxed tile is moved as one run.
class MovedInRuns<string tile, string view> : All<[
    Where<"isDN(" # tile # ") && staticRows(" # view # ") > 1", "for a column-major tile", [
        Limit<"go through a row-major tile", [Expect<"staticRowStep(" # view # ") == 1", "the rows of " # view # " to be consecutive">]>]>,
    Where<"isND(" # tile # ") && staticCols(" # view # ") > 1", "for a row-major tile", [
        Limit<"move whole rows, and pick from them", [
            Expect<"staticColStep(" # view # ") == 1", "the columns of " # view # " to be consecutive">]>]>,
    Where<tile # ".in(Vec) && isND(" # tile # ") && staticRows(" # view # ") > 1 && packing(" # tile # ") == 1 && stored(" #
              tile # ")->validRows > 1 && stored(" # tile # ")->validCols > 0",
          "for several rows", [Limit<"cut the window to the valid shape", [
        Expect<"stored(" # tile # ")->validCols == staticCols(" # view # ") && staticRows(" # view # ") <= " # tile # "->rows",
               view # " to have the valid columns of " # tile # ", and at most its rows">]>]>]>;

def ViewLayout : Indirect<Choice<"layout", LayoutMode>>;

class LoadOp<string name, string text> : PTO_Op<name, text> {
  let operands = [In<"src", View>, Out<>];
  let attrs = [ViewLayout];
  let typed = "dst";
  let pipes = "MTE2";
  let call = !toupper(name) # "($dst, $src)";
  let a3 = Numbers # Longs;
  let a5 = Numbers # Longs # Narrow;
  let familyRules = [SameWidth<"dst", ["src"]>, OnA3<[NoneOf<["src"], Narrow>]>,
                     Expect<"staticElements(src) > 0", "src to have elements">];
}
def TLoadOp : LoadOp<"tload", "Copies global memory into a tile."> {
  let operands = [In<"src", View>, Out<>, Trailing<"pad_value", Scalar>, Trailing<"left_padding_num", Idx>,
               Trailing<"right_padding_num", Integer>, Trailing<"init_condition", Integer>,
               Trailing<"offset", Offset>];
  let attrs = [ViewLayout, Choice<"l2_hint", LoadHintMode>,
                  Indirect<Choice<"cache_policy", CachePolicyMode, "default">>,
                  Choice<"pad_mode", LoadPadMode, "PadNull">, Switch<"init_out_buffer">];
  // On A3, the same data lies `offset` bytes further on, where the cache is bypassed.
  let callWhen = [
      When<"offset", "auto $#uncached = $src;"
                     "TASSIGN($#uncached, (__gm__ $src:element*) ((__gm__ uint8_t*) $src.data() + $offset));"
                     "TLOAD($dst, $#uncached)">,
      When<"a5", "TLOAD<$l2_hint:hint>($dst, $src)">];
  let onSimulator = [ClearsParent<"TLOAD">];
  let rules = [
      Form<"!offset || (a3 && cache_policy)", "an offset only with cache_policy = l2_bypass on a3">,
      Expect<"!pad_mode && !init_out_buffer", "no padding, which TLOAD lacks; give dst a pad and use tfillpad">,
      Warn<[Expect<"isZero(init_condition)", "no init_condition, which TLOAD ignores">]>,
      Each<["left_padding_num", "right_padding_num"], "isZero($_)", "to be 0, since TLOAD does not pad">,
      Where<"!dst.isMxScale()", "", [MovedInRuns<"dst", "src">]>,
      OnA3<[Where<"dst.in(Mat) && dst->isBoxed() && staticRows(src) > 1 && staticCols(src) > 1", "into boxes", [
          Limit<"load a row at a time", [Expect<"std::max(staticRowStep(src), staticColStep(src)) <= 65535",
                                                "the lines of src to be at most 65535 elements apart">]>]>]>,
      InMemory<["dst"], ["Vec", "Mat", "Scaling"]>, Warn<[InMemory<["dst"], ["Vec", "Mat"]>]>,
      Where<"dst.in(Vec)", "in vec memory", [LaidOut<["dst"], ["ND", "DN", "NZ"]>]>,
      Where<"dst.in(Mat) && dst->fractal != 32", "in mat memory", [LaidOut<["dst"], ["ND", "DN", "NZ", "ZN"]>]>,
      Where<"dst.in(Mat) && dst->fractal == 512 && dst->isBoxed()", "into boxes",
            [Warn<[SameElement<"dst", ["src"]>]>]>,
      Holding<"dst", Longs, [Unboxed<["dst"]>, OnA5<[Expect<"dst->pad <= Pad::Zero", "a pad of null or zero">]>]>,
      OnA3<[Where<"dst.in(Vec) && isND(dst)", "if row-major in vec memory", [
          Each<["dst"], "dst->rows < 4096", "to have fewer than 4096 rows", Say<"load {0} in parts">.text>]>]>,
      OnA5<[Where<"dst.in(Vec) && isND(dst) && !isEmpty(dst)", "if row-major in vec memory", [Warn<[FillsWindow<"dst", "src">]>]>]>];
  let keepsLayout = true;
}
def TPrefetchOp : LoadOp<"tprefetch", "Loads into a tile to warm the cache."> {
  let rules = [InMemory<["dst"], ["Vec", "Mat"]>,
               Limit<"give it a vec tile of its own", [Expect<"dst.in(Vec) && !stored(dst).hasGaps", "dst to be in vec memory, without gaps">]>];
}

def Relu : Choice<"reluPreMode", ReluMode, "no_relu">;
def AccToVec : Choice<"accToVecMode", AccToVecMode>;
def ScaleTile : Labelled<"fp ", Maybe<In<"fp">>>;
def ScaleScalar : Maybe<Val<"preQuantScalar", Int64>> {
  // pto-isa would take an int64_t for an event to wait for.
  string argument = ", uint64_t($preQuantScalar)";
}

// The fixpipe, which empties accumulators, can scale, convert and rectify.
defvar unscaled = "(!fp.in(Scaling) && !preQuantScalar)";
def FixpipeForms : All<[
    Form<"!fp || !preQuantScalar", "at most one of fp and preQuantScalar">,
    Form<"src.in(Acc) || !(fp.in(Scaling) || preQuantScalar || reluPreMode)", "src in acc memory to quantise or rectify">,
    Where<"src.in(Acc)", "from acc", [OneOf<["src"], [eI32, eF32]>]>]>;
class Yields<Element from, list<Element> to> : Pairs<"src", [from], "dst", to>;
def QuantisesOnA5 : OnA5<[Yields<eI32, Bytes # [eF16, eBF16]>,
                          Yields<eF32, Bytes # AllFloats # [eF8E4M3, eHiF8]>]>;
// The language leaves the types free beside a scaling tile.
class Quantises<list<Rule> rules> : All<[Where<"preQuantScalar", "with preQuantScalar", rules>,
                                         Where<"fp.in(Scaling)", "with fp", [Warn<rules>]>]>;

class StoreOp<string name, string text> : PTO_Op<name, text> {
  let operands = [In<"src">, Out<"dst", View, "atomicType ? ReadWrite : Write">, ScaleTile,
               ScaleScalar];
  let attrs = [Choice<"stPhase", StorePhaseMode>, Choice<"atomicType", AtomicMode, "atomic_none">,
                  Relu, ViewLayout, Choice<"l2_hint", StoreHintMode>];
  let typed = "src";
  let pipes = "getMovePipe(src.memory(), GM)";
  let atomic = "atomicType";
  defvar plain = "$stPhase, $src:type, $dst:type, $atomicType, $reluPreMode>($dst, $src";
  let callWhen = [
      When<"fp && a5 && l2_hint",
           "TSTORE<$l2_hint:hint, $src:type, $dst:type, $fp:type, $atomicType, $reluPreMode>($dst, $src, $fp)">,
      When<"fp", "TSTORE_FP<$src:type, $dst:type, $fp:type, $atomicType, $reluPreMode>($dst, $src, $fp)">,
      When<"a5 && preQuantScalar", !strconcat("TSTORE<$l2_hint:hint, ", plain, ScaleScalar.argument, ")")>,
      When<"a5", !strconcat("TSTORE<$l2_hint:hint, ", plain, ")")>,
      When<"preQuantScalar", !strconcat("TSTORE<", plain, ScaleScalar.argument, ")")>];
  let call = !strconcat("TSTORE<", plain, ")");
  let a3 = Numbers # Longs;
  let a5 = Numbers # Longs # Narrow;
  let rules = [
      OnA3<[InMemory<["src"], ["Vec", "Mat", "Acc"]>, NoneOf<["dst"], Narrow>]>,
      OnA5<[InMemory<["src"], ["Vec", "Acc"]>]>,
      Expect<"staticElements(dst) > 0", "dst to have elements">,
      InMemory<["fp"], ["Scaling"]>, FixpipeForms, MovedInRuns<"src", "dst">,
      Form<[{!stPhase || stPhase == "unspecified" || !fp}], "no stPhase beside fp">,
      Where<"atomicType", "for an atomic add", [OneOf<["dst"], [eI8, eI16, eI32] # AllFloats>]>,
      Where<"!src.in(Acc)", "from vec or mat", [
          SameWidth<"src", ["dst"]>,
          Where<"src->rows > 1 && src->cols > 1", "if it is 2-D", [LaidOut<["src"], ["ND", "DN", "NZ"]>]>,
          Where<"src.in(Vec) && !src->isBoxed() && !isEmpty(src)", "if it is an unboxed vec tile", [
              Advise<"cut the window to the valid shape", [
                  AtLeast<"src", "src->validRows * src->validCols * packing(src)", "staticElements(dst)",
                          "src to have a valid element for each element of dst">]>]>]>,
      Where<"src.in(Acc)", "from acc", [
          Each<["src"], "src->cols <= 4095", "to have at most 4095 columns", Say<"compute {0} in parts">.text>,
          Where<unscaled, "without quantisation", [
              OneOf<["dst"], [eI32] # AllFloats>,
              Limit<"give it a scale", [Expect<"holds(src, {I32}) == holds(dst, {I32})", "integers in both src and dst, or in neither">]>]>,
          Quantises<[OnA3<[Yields<eI32, Bytes # [eF16]>, Yields<eF32, Bytes>]>, QuantisesOnA5]>]>];
  let keepsLayout = true;
}
defvar accumulator = "src: acc, 32x64xf32, blayout=col_major, slayout=row_major, fractal=1024";
def TStoreOp : StoreOp<"tstore", "Copies a tile to global memory.">;
def TStoreFpOp : StoreOp<"tstore.fp", "An older spelling of a tstore with a scaling tile."> {
  let sample = [accumulator, "fp: scaling, 1x64xui64", "dst: 32x64xi8"];
}

class Route<string from, list<string> to>
    : Where<"src.in(" # from # ")", "from " # !tolower(from), [InMemory<["dst"], to>]>;
class Between<string from, list<string> to, list<Rule> rules>
    : Where<"src.in(" # from # ") && (dst.in(" # !interleave(to, ") || dst.in(") # "))",
            "from " # !tolower(from # " to " # Either<to>.text), rules>;

def FromAccumulator : All<[
    Form<"!accToVecMode || (src.in(Acc) && dst.in(Vec))", "accToVecMode only from acc to vec">,
    Form<unscaled # " || accToVecMode.value() < 2", "a single-core accToVecMode to quantise">,
    Where<"src.in(Acc)", "from acc", [
        LaidOut<["src"], ["NZ"]>,
        OnA3<[Warn<[InMemory<["dst"], ["Mat"]>]>, Where<"dst.in(Mat)", "into mat", [
            LaidOut<["dst"], ["NZ"]>, Expect<"dst->fractal == 512", "dst to have fractal=512">,
            Where<unscaled, "without quantisation", [OneOf<["src"], [eF32]>, OneOf<["dst"], [eF16, eBF16]>]>,
            Quantises<[Yields<eI32, Bytes # [eI16, eF16]>, Yields<eF32, [eI8]>]>]>]>,
        OnA5<[LaidOut<["dst"], ["ND", "DN", "NZ"]>,
              Where<unscaled, "without quantisation", [Yields<eI32, [eI32]>, Yields<eF32, AllFloats>]>,
              Warn<[Where<"accToVecMode.value() >= 2", "for two cores", [
                  SameElement<"src", ["dst"]>, LaidOut<["dst"], ["ND", "NZ"]>]>]>]>,
        Quantises<[QuantisesOnA5]>]>]>;

def OperandElements : OneOf<["dst"], [eI8] # AllFloats # Narrow>;
def IntoOperand : Between<"Mat", ["Left", "Right"], [
    SameElement<"src", ["dst"]>, OnA3<[OneOf<["dst"], [eI8] # AllFloats>]>,
    OperandElements,
    Warn<[Expect<"isNZ(src) || isZN(src) || (src->rows == 1 && src->isRowMajor() && dst.in(Left))",
                 "src to be col_major/row_major, row_major/col_major, or one row for left">,
          Expect<"dst.in(Left) ? dst->slayout == SLayout::RowMajor : isZN(dst)",
                 "a left tile to have slayout=row_major, and a right tile row_major/col_major">,
          Expect<"src->rows > 1 || (src->isRowMajor() && src->bytes() % 512 == 0 && dst->bytes() % 512 == 0)",
                 "a single row to be row-major and a multiple of 512 bytes">]>]>;

// A copy between tiles. From an accumulator it may convert on the way.
// After a scale, any other type than `narrowPosition` has would pass for an event.
class CopyOp<string name, string text, string position, string narrowPosition, string callee = !toupper(name)>
    : PTO_Op<name, text> {
  defvar plain = callee # "<$dst:type, $src:type, $accToVecMode, $reluPreMode>($dst, $src";
  list<When> scaledCalls = [
      When<"preQuantScalar", !strconcat(plain, ScaleScalar.argument, narrowPosition, ")")>,
      When<"fp && accToVecMode", callee # "<$dst:type, $src:type, $fp:type, $accToVecMode, "
                                          "$reluPreMode>($dst, $src, $fp" # position # ")">,
      When<"fp", callee # "_FP<$dst:type, $src:type, $fp:type, $reluPreMode>($dst, $src, $fp" #
                     position # ")">];
  let attrs = [AccToVec, Relu];
  let work = "Copy";
  let typed = "src";
  let apart = ["src"];
  let pipes = "getMovePipe(src.memory(), dst.memory())";
  // MX scales travel with their operands, not through the fixpipe.
  let pipesWhen = [When<"dst.isMxScale()", "MTE1">];
  let callWhen = scaledCalls;
  let call = plain # position # ")";
  let a3 = Numbers # Longs;
  let a5 = Numbers # Longs # Narrow;
  list<Rule> routeRules = [InMemory<["src"], ["Vec", "Mat", "Acc"]>, Route<"Acc", ["Mat", "Vec"]>,
                           OnA3<[Route<"Vec", ["Vec"]>]>, Route<"Vec", ["Vec", "Mat"]>,
                           FixpipeForms, FromAccumulator];
  let kindRules = routeRules;
}

// A third tile outside scaling memory makes a move pack MX exponents.
def PacksExponents : Where<"fp && !fp.in(Scaling)", "to pack exponents", [
    Expect<"a5", "a5">, InMemory<["src", "dst", "fp"], ["Vec"]>,
    OneOf<["src"], [eU8, eHiF8, eF8E8M0]>, SameElement<"src", ["dst", "fp"]>,
    LaidOut<["src"], ["ND"]>, LaidOut<["dst"], ["ZZ"]>,
    Each<["src", "dst"], "hasStaticValid($_)", "to have a static valid shape">,
    Expect<"src->validRows * src->validCols == dst->validRows * dst->validCols",
           "src and dst to have as many valid elements">,
    Expect<"src->validRows == 1 || src->validCols == src->cols", "src to have no gaps">,
    Disjoint<"dst", ["src"]>,
    Where<"grpAxis", "along axis0", [
        Expect<"src->validRows % 2 == 0 && src->validCols % 16 == 0",
               "src to have valid rows in pairs and valid columns in sixteens">]>,
    Where<"!grpAxis", "along axis1", [
        Expect<"dst->validCols % 2 == 0", "dst to have valid columns in pairs">,
        Each<["src", "dst"], "$_->bytes() >= roundUp(dst->validRows, 16) * dst->validCols",
             "to have room for whole boxes of 16 rows">,
        AtLeast<"fp", "fp->bytes()", "64 + ceilDiv(dst->validRows, 16) * dst->validCols",
                "the bytes of fp to cover the gather indices">,
        Disjoint<"fp", ["src", "dst"]>]>]>;

def RowsStayRows : Where<"isND(src) && src->rows > 1 && src->cols > perBlock(src)", "from rows", [
    Limit<"move src into a col_major/row_major vec tile first", [Unboxed<["dst"]>]>]>;

// No chip copies within acc or mat memory. Front ends mean one buffer under two names.
defvar staysPut = "(src.memory() == dst.memory() && (src.in(Acc) || src.in(Mat)))";
def OneBuffer : Where<staysPut, "within acc or mat memory, where both are one buffer", [
    Form<"!fp && !preQuantScalar && !reluPreMode && !accToVecMode", "no scale and no mode">,
    Advise<"fill dst as src was filled", [
        SameElement<"src", ["dst"]>, SameShape<"src", ["dst"]>,
        Expect<"isLaidOut(dst, src->blayout, src->slayout) && dst->fractal == src->fractal", "src and dst to have one layout">,
        Each<["src", "dst"], "!stored($_).hasGaps || sharesAddress(dst, src)", "to have no gaps">]>,
    Advise<"give both one compact mode", [
        Expect<"compactsAlike(stored(src), stored(dst))", "compact to leave the boxes of src and dst in the same places">]>]>;

class MoveOp<string name, string text> : CopyOp<name, text, "", "", "TMOV"> {
  let onlyTies = staysPut;
  let operands = [In<"src", Tile, "fp && !fp.in(Scaling) && !grpAxis ? ReadWrite : Read">, Out<>,
               Maybe<In<"fp", Tile, "fp.in(Scaling) ? Read : Scratch">>, ScaleScalar];
  let attrs = [AccToVec, Relu, Choice<"grpAxis", GroupAxisMode, "axis1">];
  // Here TMOV wants one C++ shape, which a window and another tile need not have.
  defvar needsOneShape = "((a3 && src.in(Vec)) || src.in(Mat)) && !fp";
  defvar differ = needsOneShape # " && (stored(src)->rows != stored(dst)->rows || stored(src)->cols != stored(dst)->cols)";
  defvar pitchesDiffer = needsOneShape # " && (src->rows > 1 || src->isBoxed()) && stored(src).pitch() ";
  defvar byWindow = pitchesDiffer # "!= stored(dst).pitch() && src.in(Vec)";
  let ownFlags = [ScalarDetour<byWindow>];
  let callWhen = [When<"fp && !fp.in(Scaling)", "TMOV<$grpAxis>($dst, $src, $fp)">,
                  When<byWindow # " && !src->isBoxed() && width(src) == 1 && (src->validCols % 2 || dst->validCols % 2 || "
                       "!hasStaticValid(src) || !hasStaticValid(dst) || !narrowerIsSmaller(stored(src), stored(dst)))",
                       "$&ptoas_move_rows($dst, $src)">,
                  When<byWindow # " && !src->isBoxed() && !narrowerIsSmaller(stored(src), stored(dst))", "$&ptoas_move_window($dst, $src)">,
                  When<pitchesDiffer # "< stored(dst).pitch() && src.in(Vec)", "TINSERT($dst, $src, 0, 0)">,
                  When<byWindow, "TEXTRACT($dst, $src, 0, 0)">,
                  When<differ # " && src.in(Mat) && src->isBoxed() && stored(src).hasGaps", "TEXTRACT($dst, $src, 0, 0)">] #
                 scaledCalls;
  let adaptations =
      AdaptEach<["src", "dst"], "Transposed",
                "src.in(Vec) && dst.in(Vec) && isDN(src) && isDN(dst) && (stored(src).hasGaps || stored(dst).hasGaps || "
                "(dst->cols > 1 && (dst->validRows != dst->rows || dst->validCols != dst->cols)))",
                "takes column-major tiles for row-major ones">.all #
      !foreach(tile, ["src", "dst"], Adapt<tile, "Trimmed", differ # " && isND(" # tile # ")", "wants one shape for both tiles">);
  let onSimulator = [Overload<"TMOV", "preQuantScalar", "would drop preQuantScalar">,
                     Overload<"TASSIGN", byWindow # " && (mayBePopped(op, src) || mayBePopped(op, dst))",
                              "would lose the address of a popped tile">];
  let walksInOrder = "true";
  let kindRules = [OneBuffer, Where<!strconcat("!", staysPut), "", routeRules>];
  let rules = [Where<!strconcat("!", staysPut), "", [
      PacksExponents, Form<"!grpAxis.get() || (fp && !fp.in(Scaling))", "grpAxis only to pack exponents">,
      Route<"Mat", ["Left", "Right", "Bias", "Scaling"]>,
      Where<"src.in(Mat)", "from mat", [Limit<"move into a whole tile", [Expect<"!stored(dst).hasGaps || dst->rows == 1", "dst to have no gaps">]>]>,
      Between<"Vec", ["Vec"], [Where<"!fp && mostRows(dst) > 1 && mostCols(dst) > 1", "", [Limit<"use textract or ttrans", [
          Expect<"isLaidOut(dst, src->blayout, src->slayout) || (a5 && isND(src) && dst->isBoxed())",
                 "src and dst to have one layout, or on a5 src rows and dst boxes">]>,
          OnA5<[Where<"isND(src) && isNZ(dst) && stored(dst)->validCols > perBlock(dst)", "into boxes", [
              Limit<"give dst all its rows as valid", [
                  Expect<"roundUp(stored(dst)->validRows, 16) + 1 >= stored(dst)->rows", "the valid rows of dst to reach into its last box">]>]>]>]>]>,
      Between<"Vec", ["Mat"], [RowsStayRows]>,
      Expect<"packing(src) <= packing(dst) || src->validCols * src->getPacking()[1] <= dst->cols",
             "dst, which counts 4-bit floats singly, to have room for the pairs of src">,
      Where<"(a3 || src.in(Mat)) && !(!fp && areColumnAndRow(src.type(), dst.type()))",
            "on a3 or from mat, unless they are a column and a row of one length", [SameShape<"src", ["dst"]>]>,
      Where<"src.in(Vec)", "from vec", [SameWidth<"src", ["dst"]>, OnA5<[Warn<[NoneOf<["src"], Longs>]>]>]>,
      Between<"Vec", ["Mat"], [Warn<[
          SameElement<"src", ["dst"]>, OperandElements,
          Expect<"src->isRowMajor() || isNZ(src)", "src to be row-major or col_major/row_major">]>]>,
      Between<"Vec", ["Vec"], [OnA5<[Where<"isND(src) && (isNZ(dst) || isZN(dst))", "into boxes", [
          Warn<[OneOf<["src"], Bytes # [eI32] # AllFloats # Fp8 # Fp4>]>]>]>]>,
      IntoOperand,
      Between<"Mat", ["Bias"], [
          OneRow<["src"]>, OneOf<["src"], [eI32] # AllFloats>, Yields<eI32, [eI32]>,
          Pairs<"src", AllFloats, "dst", [eF32]>,
          Warn<[Expect<"(a3 ? src : dst)->bytes() % 64 == 0", "a multiple of 64 bytes">]>]>,
      Between<"Mat", ["Scaling"], [Where<"!dst.isMxScale()", "for fixpipe scales", [Warn<[
          OneOf<["src", "dst"], Longs>, OneRow<["src"]>,
          Expect<"dst->bytes() % 128 == 0", "a multiple of 128 bytes">]>]>]>]>];
}
def TMovOp : MoveOp<"tmov", "Copies a tile, or packs MX exponents into ZZ order.">;
def TMovFpOp : MoveOp<"tmov.fp", "An older spelling of a tmov with a scaling tile."> {
  let sample = [accumulator, "fp: scaling, 1x64xui64",
                "dst: mat, 32x64xi8, blayout=col_major, slayout=row_major"];
}

def SameLayout : Expect<"isLaidOut(dst, src->blayout, src->slayout)", "src and dst to have one layout">;

// `part` is copied to or from a window of `whole`.
class WindowOp<string name, string text, string part, string whole>
    : CopyOp<name, text, ", $indexRow, $indexCol", ", uint16_t($indexRow), uint16_t($indexCol)"> {
  let operands = [In<"src">, Val<"indexRow", Integer>, Val<"indexCol", Integer>,
               Out<"dst", Tile, !if(!eq(part, "dst"), "Write", "PartialWrite")>, ScaleTile,
               Labelled<"pre_quant ", ScaleScalar>];
  // pto-isa counts the 4-bit floats before the window singly, except between plain rows.
  defvar byColumns = "src.in(Vec) && dst.in(Vec) && isDN(src) && isDN(dst)";
  let adaptations = AdaptEach<["src", "dst"], "Transposed", byColumns, "does nothing with column-major vec tiles">.all;
  list<When> windowCalls = [
      When<byColumns, !toupper(name) # "($dst, $src, $indexCol, $indexRow)">,
      When<"packing(" # whole # ") == 2 && !(isND(src) && isND(dst) && dst.in(Vec))",
           !toupper(name) # "($dst, $src, $indexRow, 2 * $indexCol)">] # scaledCalls;
  let callWhen = windowCalls;
  let ownFlags = [ScalarDetour<"src.in(Vec) && dst.in(Vec)">];
  let familyRules = [
      InMemory<["fp"], ["Scaling"]>,
      Warn<[Expect<"!isFp4(src.elementType()) || !isND(src) || !isND(dst) || !dst.in(Vec)",
                   "no 4-bit floats between row-major vec tiles; bitcast both to ui8">,
            Expect<part # "->rows <= " # whole # "->rows && " # part # "->cols * packing(" # part # ") <= " #
                       whole # "->cols * packing(" # whole # ")",
                   part # " to have at most the rows and columns of " # whole>]>,
      Each<["indexRow", "indexCol"], "staticValue($_) >= 0", "not to be negative">,
      Expect<"staticValue(indexRow) <= " # whole # "->rows - " # part # "->validRows",
             "the window to end within the rows of " # whole>,
      Each<["src", "dst"], "$_->getPacking()[0] == 1", "to have its pairs of 4-bit floats along rows">,
      Expect<"staticValue(indexCol) <= " # whole # "->cols - ceilDiv(" # part # "->validCols * packing(" # part #
                 "), packing(" # whole # "))",
             "the window to end within the columns of " # whole>,
      Where<"!src.in(Acc)", "from vec or mat", [SameElement<"src", ["dst"]>]>,
      Where<"a5 && src.in(Vec)", "from vec on a5", [Warn<[OneOf<["src"], [eI8, eI32] # AllFloats # Narrow>]>]>,
      Between<"Vec", ["Vec"], [
          OnA5<[SameLayout]>, OnA3<[Warn<[
              SameLayout,
              Expect<"(isDN(src) ? staticValue(indexRow) : staticValue(indexCol)) % perBlock(src) == 0 || (" # part # ".mayBeOneElement() && hasStaticValid(" #
                         part # "))", "the window to start at a 32-byte block">,
              Where<"width(src) == 1 && !" # part # ".mayBeOneElement()", "with 8-bit elements", [
                  Expect<"mostCols(" # part # ") % 2 == 0", part # " to have valid columns in pairs">]>]>]>]>,
      Between<"Vec", ["Mat"], [RowsStayRows]>];
  let sample = [part # ": vec, 16x32x$T", "indexRow: index", "indexCol: index"];
  let a3 = Numbers;
  let a5 = Numbers # Narrow;
}
def TExtractOp : WindowOp<"textract", "Copies a window out of a tile.", "dst", "src"> {
  // Only the overload with a mode applies the relu.
  let callWhen = [When<"a5 && src.in(Acc) && dst.in(Vec) && reluPreMode && !accToVecMode && !fp && !preQuantScalar",
      "TEXTRACT<$dst:type, $src:type, AccToVecMode::SingleModeVec0, $reluPreMode>($dst, $src, $indexRow, $indexCol)">] #
      windowCalls;
  let rules = [OnA3<[Route<"Mat", ["Left", "Right"]>]>, Route<"Mat", ["Left", "Right", "Scaling"]>, IntoOperand,
               Between<"Mat", ["Left", "Right"], [Where<"src->isBoxed() && src->rows > 1", "", [Limit<"load the window into a tile of its own", [
                   Expect<"staticValue(indexRow) % std::min<int64_t>(src->getBoxShape()[0], 16) == 0", "the window to start at a row of boxes">,
                   Expect<"staticValue(indexCol) % std::min<int64_t>(src->getBoxShape()[1], 16) == 0", "the window to start at a column of boxes">]>]>]>,
               Between<"Vec", ["Mat"], [Warn<[OperandElements]>]>,
               Between<"Acc", ["Mat", "Vec"], [Warn<[LaidOut<["dst"], ["ND", "NZ"]>]>]>,
               Between<"Mat", ["Scaling"], [Warn<[Expect<"dst.isMxScale()", "dst to hold f8E8M0 in boxes">]>]>];
}
def TInsertOp : WindowOp<"tinsert", "Copies a tile into a window of another.", "src", "dst"> {
  let attrs = [AccToVec, Relu, Choice<"tinsertMode", InsertMode>];
  let callWhen = [When<"tinsertMode", "TINSERT<$tinsertMode>($dst, $src, $indexRow, $indexCol)">] #
                 windowCalls;
  let rules = [
      InMemory<["src"], ["Vec", "Acc"]>, Between<"Acc", ["Mat"], [
          LaidOut<["dst"], ["NZ"]>,
          Limit<"give src just its valid rows", [Expect<"roundUp(stored(src)->validRows, 16) >= src->rows",
                                                        "the valid rows of src to reach into its last box">]>]>,
      Between<"Vec", ["Mat"], [Expect<"!isZN(src) || isZN(dst)", "a row_major/col_major src only with such a dst">]>,
      Form<"!tinsertMode || (a5 && src.in(Vec) && isNZ(src) && dst.in(Mat))",
           "tinsertMode only from a col_major/row_major vec tile to mat on a5">];
}

class FillPadOp<string name, string text> : VectorOp<name, text, "($dst, $src)"> {
  let operands = [In<"src">, Out<>];
  let pipesWhen = [When<"dst.in(Mat)", "MTE2">];
  let work = "Copy";
  let ownFlags = [ScalarDetour<>];
  let adaptations = [
      Adapt<"src", "Copy", "src.in(Vec) && stored(src).hasGaps && (src->rows > 1 || stored(dst).hasGaps)",
            "reads and pads all columns of a window's parent">,
      Adapt<"dst", "CompactWhole", "dst.in(Vec) && stored(dst).hasGaps", "reads and pads all columns of a window's parent">,
      Adapt<"src", "Unpadded", "a3 && src.in(Vec) && src->pad == dst->pad && stored(src)->validCols % perBlock(src) != 0",
            "on a3 takes the last block of a source with dst's pad to be padded already">,
      AdaptLike<"src", "dst", "dst.in(Mat)">];
  let a3 = Numbers;
  let a5 = Numbers # Narrow;
  let familyRules = [
      SameWidth<"dst", ["src"]>,
      Expect<"dst->rows >= src->rows && dst->cols >= src->cols", "dst to have at least the rows and columns of src">,
      Where<"dst.in(Vec)", "in vec memory", [
          Each<["dst"], "dst->pad != Pad::Null", "to have a pad value", Say<"declare {0} with pad=1, 2 or 3 for zero, max or min">.text>,
          Limit<"reshape them", [Expect<"dst->isRowMajor() || dst->cols == 1", "dst to be row-major">]>,
          OnA5<[Limit<"give dst all its rows as valid", [
              Expect<"stored(dst)->validRows >= stored(src)->validRows", "dst to have at least the valid rows of src">]>]>]>];
  let sample = ["src: vec, 32x64x$T, valid=20x50", "dst: vec, 32x64x$T, pad=1"];
}
def TFillPadOp : FillPadOp<"tfillpad", "Copies a tile and pads what is not valid."> {
  let attrs = [Indirect<Choice<"padValue", PadMode>>];
  let callWhen = [
      When<"dst.in(Mat)", "TFILLPAD<$dst:type, $padValue>($dst, $src)">,
      When<"dst->rows != src->rows || dst->cols != src->cols", "TFILLPAD_EXPAND($dst, $src)">,
      When<"sharesAddress(dst, src)", "TFILLPAD_INPLACE($dst, $src)">];
  let kindRules = [InMemory<["dst"], ["Vec", "Mat"]>, Expect<"src.memory() == dst.memory()", "one memory">];
  let rules = [
      Form<"!padValue || (dst.in(Mat) && padValue.as<Pad>() == dst->pad)",
           "padValue only for a mat tile with that pad">,
      Where<"dst.in(Mat)", "in mat memory", [SameType<"dst", ["src"]>,
          Limit<"pad the tile where it lies", [Expect<"mayOverlap(dst, src)", "dst to be src, since nothing is copied">]>, Warn<[
          LaidOut<["dst"], ["NZ"]>, Expect<"dst->pad <= Pad::Zero", "a pad of null or zero">]>]>];
}
def TFillPadExpandOp : FillPadOp<"tfillpad_expand", "Copies a tile into a larger one and pads it."> {
  let apart = ["src"];
}
def TFillPadInPlaceOp : FillPadOp<"tfillpad_inplace", "Pads a tile where it lies."> {
  let tied = ["src", "dst"];
  let rules = [SameShape<"src", ["dst"]>];
}

def TTransOp : VectorOp<"ttrans", "Transposes a tile.", "($dst, $src, $tmp)"> {
  // Where the rows of dst do not suit the vector unit, A3 copies scalars.
  defvar usesScratch = "a3 && dst->cols % transposeStep(src) == 0";
  let operands = [In<"src">, TmpOnA3, Out<>];
  let apart = ["src"];
  let ownFlags = [ScalarDetour<>];
  let a3 = Numbers;
  let a5 = Numbers # Fp8 # [eF8E8M0];
  let rules = [
      SameElement<"dst", ["src"]>, RowMajor<["src"]>,
      OnA5<[Each<["src", "dst"], "$_->cols % perBlock($_) == 0", "to have rows of whole 32-byte blocks">]>,
      Where<usesScratch, "on a3", [
          Capacity<"src->validCols * roundUp(src->validRows, transposeStep(src)) * width(src)", "the result">,
          Limit<"round it up", [Capacity<"roundUp(stored(src)->validCols, perBlock(src)) * "
                                         "roundUp(stored(src)->validRows, transposeStep(src)) * width(src)", "whole blocks of it">]>]>,
      Limit<"reshape it", [Expect<"dst->isRowMajor() || mostRows(src) == 1", "dst to be row-major">]>,
      OnA5<[Limit<"transpose it in parts", [Expect<"width(src) > 2 || src->rows * src->cols <= 65536",
                                                   "at most 65536 elements of up to 16 bits">]>]>,
      Warn<[Expect<"dst->rows >= src->validCols && dst->cols >= src->validRows", "dst to have room for the result">]>];
  let scratch = usesScratch # " ? scratchTile(src, roundUp(mostCols(src), perBlock(src)), "
                "roundUp(mostRows(src), transposeStep(src))) : scratchBlock(src)";
  let onSimulator = [Overload<
      "TTRANS", "passed(src)->validRows != passed(dst)->validCols || passed(src)->validCols != passed(dst)->validRows",
      "wants mirrored valid shapes in the types of src and dst">];
  let sample = ["dst: vec, 64x32x$T"];
}

let apart = ["src0", "src1"], a3 = Numbers, a5 = Numbers,
    familyRules = [SameElement<"dst", ["src0", "src1"]>, SameRows<"dst", ["src0", "src1"]>,
                   OnA5<[RowMajor<["src0", "src1", "dst"]>]>],
    ownFlags = [When<"a3", "bothWays(V, S) | flag(MTE2, S) | flag(S, MTE3)">] in {
def TConcatOp : VectorOp<"tconcat", "Joins two tiles side by side.", "($dst, $src0, $src1)"> {
  let work = "Copy";
  let operands = [In<"src0">, In<"src1">, Out<>];
  let rules = [AtLeast<"dst", "dst->cols", "src0->validCols + src1->validCols", "the columns of dst to cover both sources">,
               OnA5<[Limit<"use two tinserts", [Expect<"width(dst) > 2 || (mostRows(dst) - 1) * stored(dst)->cols + mostCols(dst) <= "
                                                       "(width(dst) == 1 ? 256 : 65536)",
                                                       "dst to span at most 256 elements of 8 bits, or 65536 of 16">]>]>];
  let scalarWork = "Grain::Element";
  // Off a block, the scalar pipe copies the right part, and does not hand back.
  let pipesWhen = [When<"a3 && (stored(src0)->validCols < 0 || stored(src0)->validCols % perBlock(src0) != 0)", "V, S">];
  let sample = ["dst: vec, 32x128x$T"];
}
def TConcatIdxOp : PTO_Op<"tconcatidx", "Joins a given number of columns of each row."> {
  let operands = [In<"src0">, In<"src1">, In<"src0Idx">, In<"src1Idx">, Out<>];
  let typed = "dst";
  let pipes = "V";
  let onScalarPipe = [When<"a3", "src0Idx">, When<"a3", "src1Idx">];
  let call = "TCONCAT($dst, $src0, $src1, $src0Idx, $src1Idx)";
  let rules = [InMemory<["src0", "src1", "src0Idx", "src1Idx", "dst"], ["Vec"]>, OneOf<["src0Idx"], Integers>,
               SameElement<"src0Idx", ["src1Idx"]>, SameRows<"dst", ["src0Idx", "src1Idx"]>];
  let sample = ["src0Idx: vec, 32x8xi32", "src1Idx: vec, 32x8xi32"];
}
}

// pto-isa takes the second of each pair first.
class WeaveOp<string name, string text> : VectorOp<name, text, "($dst1, $dst0, $src1, $src0)"> {
  let operands = [In<"src0">, Maybe<In<"src1">>, Out<"dst0">, Out<"dst1">];
  let typed = "dst0";
  let a3 = [];
  let a5 = Numbers;
  let familyRules = [SameType<"dst0", ["dst1"]>, SameType<"src0", ["src1"]>, SameElement<"dst0", ["src0"]>,
                     RowMajor<["src0", "dst0"]>, SameRows<"dst0", ["src0"]>, SameCols<"dst0", ["src1"]>];
  let apart = ["src0", "src1", "dst0", "dst1"];
  let adaptations = [AdaptLike<"src1", "src0">, AdaptLike<"dst1", "dst0">] #
                    OnePitch<"src0", "src1", "Copy">.all # OnePitch<"dst0", "dst1", "Compact">.all;
  let sample = ["src1: vec, 32x64x$T"];
}
def TInterleaveOp : WeaveOp<"tinterleave", "Alternates the elements of two rows, over two tiles."> {
  let rules = [Form<"src1", "two sources">, Expect<"src0->validCols % 2 == 0", "valid columns in pairs">];
}
def TDeInterleaveOp : WeaveOp<"tdeinterleave", "Parts the even elements of a row from the odd."> {
  // Generic form may count the sources and the results, which are always two.
  let attrs = [Indirect<AttrField<"operandSegmentSizes", DenseI32ArrayAttr>>];
  let rules = [Where<"!src1", "without src1",
                     [ValidCols<["src0"], "2 * dst0->validCols", "twice the valid columns of dst0">]>];
}
