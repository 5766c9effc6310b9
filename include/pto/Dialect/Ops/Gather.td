//===- Gather.td - Gathers, scatters, sorts and sequences -----------------===//

include "pto/Dialect/Families.td"

// The call takes a key per row in a tile. A3 reads the keys before it writes the counts, and works
// behind the tile of bits that it is given. A5 has no use for tmp.
class GatherByKey<string size, bit onA3> {
  defvar mask = !if(onA3, "$#bits", "$tmp");
  string call =
      "auto $#keys = Tile<TileType::Vec, uint" # size # "_t, 1, ($src:rows + 15) / 16 * 16, BLayout::RowMajor, 1, -1>"
      "($src.GetValidRow());"
      "TASSIGN($#keys, (uint64_t) $" # !if(onA3, "cdst", "tmp") # ".data());"
      "TEXPANDS($#keys, uint" # size # "_t(int32_t($kValue)));" #
      !if(onA3, "set_flag(PIPE_V, PIPE_S, EVENT_ID0);wait_flag(PIPE_V, PIPE_S, EVENT_ID0);pipe_barrier(PIPE_V);"
                "Tile<TileType::Vec, uint8_t, $src:rows, ($src:cols + 255) / 256 * 32> $#bits;"
                "TASSIGN($#bits, (uint64_t) $tmp.data());", "") #
      "TGATHER<$dst:type, $src:type, decltype($#keys), $cdst:type, decltype(" # mask # "), $cmpMode:always>"
      "($dst, $src, $#keys, $cdst, " # mask # ", $offset)";
}

def TGatherOp : VectorOp<"tgather", "Picks elements by index, by a pattern, or by comparison.",
                         "($dst, $src, $indices, $tmp)"> {
  let operands = [In<"src">, Out<>, Maybe<Out<"cdst">>, Maybe<In<"indices">>,
               Last<Maybe<In<"tmp", Tile, "a3 || kValue ? Scratch : None">>>, Maybe<Val<"kValue">>];
  let formerOrder = ["src", "dst", "cdst", "indices", "kValue", "tmp"];
  let attrs = [Choice<"maskPattern", MaskMode>, Choice<"axis", GatherAxisMode, "row">,
                  Choice<"cmpMode", CmpMode, "eq">, Number<"offset", "0">];
  let typed = "src";
  let apart = ["src", "indices"];
  let pipesWhen = [When<"a3 && kValue", "V, S">];
  let workPerRow = "indices ? Gather : Other";
  let scalarWork = "Grain::Row";
  let ownFlags = [ScalarDetour<"a3 && kValue">];
  let callWhen = [
      When<"maskPattern", "TGATHER<$dst:type, $src:type, $maskPattern, $axis>($dst, $src)">,
      When<"kValue && a3 && width(src) == 4", GatherByKey<"32", true>.call>,
      When<"kValue && a3", GatherByKey<"16", true>.call>,
      When<"kValue && width(src) == 4", GatherByKey<"32", false>.call>,
      When<"kValue", GatherByKey<"16", false>.call>];
  defvar packs = [{maskPattern && !axis && mostRows(src) > 1}];
  let adaptations = [
      Adapt<"tmp", "Enlarged", "kValue && tmp->bytes() < (a3 ? compareScratchBytes(stored(src)) : 4 * src->rows)",
            "needs more scratch to compare: on a3 a bit and 4 bytes per element of src, and on a5 4 bytes per row">,
      Adapt<"dst", "Compact", packs # " && stored(dst).hasGaps", "packs the rows that a pattern picks, whatever the pitch">];
  let a3 = Shorts # Words # AllFloats;
  let a5 = Numbers # Longs # Fp8;
  let rules = [
      Form<"bool(indices) + bool(kValue) + bool(maskPattern) == 1", "exactly one of indices, kValue and maskPattern">,
      Form<"bool(kValue) == bool(cdst)", "kValue and cdst together">,
      Form<"maskPattern ? !tmp : tmp || (a5 && indices)", "a tmp to compare, and with indices on a3, but none with maskPattern">,
      Where<"indices", "with indices", [
          SameElement<"src", ["dst"]>, OneOf<["indices"], Shorts # Words>, Pairs<"src", Longs, "indices", Words>,
          OnA3<[OneOf<["indices"], Words>, SameElement<"indices", ["tmp"]>,
                Where<"width(src) == 2 && hasStaticValid(tmp)", "of 16-bit elements if tmp has a static valid shape",
                      [Capacity<"4 * indices->validRows * indices->validCols", "the indices">]>]>]>,
      Where<"maskPattern", "with maskPattern", [SameWidth<"src", ["dst"]>, RowMajor<["src", "dst"]>]>,
      Where<"kValue", "to compare", [
          OneOf<["dst"], Words>, RowMajor<["src", "dst", "cdst"]>, OneOf<["src"], Integers # Floats>,
          Expect<[{cmpMode == "eq" || cmpMode == "gt"}], "cmpMode to be eq or gt">,
          OnA3<[Expect<[{holds(src, {F16, F32}) || (holds(src, {I32}) && cmpMode == "eq")}],
                       "src to hold f16 or f32, or i32 for eq">]>,
          OnA5<[Limit<"use tcmps", [
              Expect<"!holds(src, {F32})", "no f32 in src, which is rounded to integers">,
              Expect<[{cmpMode == "eq" || holds(src, {F16, F32, U32})}], "src to hold f16 or ui32 for gt">]>]>,
          Limit<"use tcmps for a fraction", [
              Expect<"kValue.type().isIntOrIndex() || isSmallInteger(kValue)", "kValue to be an integer">]>]>,
      LongLimit<"dst">,
      Where<"indices", "with indices", [
          OnA3<[Where<"width(src) == 2", "of 16-bit elements", [Limit<"give it the rows and columns of dst", [
              Capacity<"4 * ((stored(dst)->validRows - 1) * stored(dst)->cols + stored(dst)->validCols)",
                       "an index for each place of dst">]>]>]>,
          OnA5<[Limit<"convert the indices", [
              Expect<"width(src) == 2 || width(indices) == (width(src) == 1 ? 2 : 4)",
                     "16-bit indices for 8-bit elements, and 32-bit ones for 32">]>]>]>,
      Where<packs, "along rows", [Limit<"gather into such a tile", [
          Expect<"stored(src)->validRows == 1 || dst->cols * spread(maskPattern) == stored(src)->validCols",
                 "dst to have just the columns that are picked">]>]>,
      Where<"maskPattern && axis && spread(maskPattern) > 1", "along columns", [Limit<"give src the valid rows of dst", [
          Expect<"stored(src)->validRows <= dst->rows", "dst to have a row for each valid row of src">]>]>];
  let scratch = "indices ? scratchBlock(indices) : kValue ? scratchTile(src, 1, compareScratchBytes(stored(src)), getUnsigned(op, 8)) "
                ": nullptr";
  let sample = ["indices: vec, 32x64xi32", "tmp: vec, 32x64xi32"];
}

def TGatherBOp : VectorOp<"tgatherb", "Picks 32-byte blocks by byte offset.",
                          "($dst, $src, $offsets)"> {
  let operands = [In<"src">, In<"offsets">, Out<>];
  let apart = ["src", "offsets"];
  let a3 = Numbers;
  let a5 = Numbers # Fp8;
  let rules = [OneOf<["offsets"], Words>, OnA3<[RowMajor<["dst"]>, Limit<"pad the rows of dst", [
      Expect<"mostCols(stored(dst)) % perRepeat(dst) == 0", "the valid part of each row of dst to be a multiple of 256 bytes">]>]>];
  let sample = ["offsets: vec, 32x8xui32"];
}

def TScatterOp : VectorOp<"tscatter", "Spreads elements by index or by a pattern.",
                          "($dst, $src, $indexes)"> {
  let operands = [In<"src">, Out<"dst", Tile, "PartialWrite">, Maybe<In<"indexes">>];
  let formerOrder = ["src", "indexes", "dst"];
  let attrs = [Choice<"maskPattern", MaskMode>, Choice<"axis", ScatterAxisMode, "row">];
  let apart = ["src", "indexes"];
  let pipesWhen = [When<"a3 && indexes", "V, S">];
  let scalarWork = "Grain::Element";
  let adaptations = [Adapt<"dst", "CompactWhole", "stored(dst).hasGaps && (indexes || spread(maskPattern) > 1)",
                           "clears all rows and columns of a window's parent">];
  let ownFlags = [ScalarDetour<>];
  let callWhen = [When<"maskPattern", "TSCATTER<$maskPattern, $axis:always>($dst, $src)">];
  let a3 = Numbers;
  let a5 = Numbers # Longs;
  let rules = [
      Form<"bool(indexes) != bool(maskPattern)", "exactly one of indexes and maskPattern">,
      SameElement<"dst", ["src"]>,
      Where<"indexes", "with indexes", [
          Expect<"!axis.get()", "no axis">, OneOf<["indexes"], Shorts # Words>,
          Expect<"width(indexes) == (width(dst) > 2 ? 4 : 2)",
                 "16-bit indexes for elements of up to 16 bits, and 32-bit indexes for wider ones">]>,
      Where<"maskPattern", "with maskPattern", [
          RowMajor<["src", "dst"]>,
          Expect<"dst->validRows == src->validRows * (axis ? spread(maskPattern) : 1) && "
                 "dst->validCols == src->validCols * (axis ? 1 : spread(maskPattern))",
                 "the valid shape of dst to be that of src, spread along the axis">,
          Where<"axis", "along columns", [Limit<"split the rows, or widen the elements", [
              Expect<"dst->rows * stored(dst)->cols <= 65536 && (a5 || width(dst) > 1)",
                     "dst to have at most 65536 elements, which on a3 have 16 bits or more">]>]>]>,
      LongLimit<"src">];
  let sample = ["dst: vec, 32x128x$T"];
  let example = "$op$lists {maskPattern = #pto.mask_pattern<P0101>}";
}

defvar scalarWithAll = "bothWays(S, V) | bothWays(S, MTE2) | bothWays(S, MTE3)";

// A5's library does so as it compiles, and takes a dynamic extent for a huge one.
defvar comparesRowCounts = [{a5 && coalesce != "elem"}];

// idx names a row of mem for each row of the tile, or an element for each element.
class Indexed<string tile> : All<[
    SameElement<tile, ["mem"]>, OneOf<["idx"], Words>,
    Where<tile # ".in(Vec)", "with " # tile # " in vec memory", [
        InMemory<["idx"], ["Vec"]>, Unboxed<["idx"]>, LaidOut<[tile], ["ND", "NZ"]>,
        OnA3<[Warn<[RowMajor<["idx"]>]>]>, OnA5<[Limit<"go through a row-major tile", [Unboxed<[tile]>]>]>,
        Where<[{coalesce == "elem"}], "for elements", [
            SameValid<tile, ["idx"]>,
            Limit<"index the whole tensor", [Expect<"staticRows(mem) == 1 || staticRowStep(mem) == staticCols(mem)",
                                                    "mem to have no gaps between its rows">]>]>,
        Where<[{coalesce == "row"}], "for rows", [
            Expect<"idx->validRows * idx->validCols == " # tile # "->validRows && "
                   "(idx->validRows == 1 || idx->validCols == 1)",
                   "idx to be one row or column with an element per valid row of " # tile>,
            Limit<"reshape it", [Expect<"!idx->isRowMajor() || stored(idx)->validRows == 1", "a row-major idx to be one row">]>,
            OnA5<[Warn<[ValidCols<[tile], "staticCols(mem)", "a valid column for each column of mem">,
                        Expect<"staticRows(mem) == 1 || staticRowStep(mem) == staticCols(mem)",
                               "mem to have no gaps between its rows">]>]>]>]>]>;

def MGatherOp : PTO_Op<"mgather", "Gathers rows or elements of global memory into a tile."> {
  let operands = [In<"mem", View>, In<"idx", TileOrView>, Out<>,
               Maybe<In<"workspace", View, "Scratch">>];
  let formerOrder = ["mem", "idx", "workspace", "dst"];
  let attrs = [Required<Choice<"coalesce", CoalesceMode>>,
                  Choice<"gatherOob", GatherBoundsMode, "undefined">];
  let typed = "dst";
  let apart = ["idx"];
  let pipesWhen = [When<"dst.in(Mat) || (a3 && coalesce == \"row\")", "S, MTE2">,
                   When<"a3", "S">, When<"dst.mayBeOneElement()", "V, S">];
  let pipes = "V";
  let ownFlags = [When<"dst.in(Mat)", "flag(S, MTE2)">, ScalarDetour<"a5">,
                  When<"a3", scalarWithAll # " | flag(MTE2, V) | flag(MTE2, MTE3)">];
  let scalarWork = [{coalesce == "elem" ? Grain::Element : Grain::Row}];
  let usesSimt = "a5 && dst.in(Vec)";
  let needsStaticValidShapes = comparesRowCounts;
  let call = "MGATHER<$coalesce, $gatherOob>($dst, $mem, $idx, $workspace)";
  let a3 = Numbers;
  let a5 = Numbers # Fp8;
  let rules = [
      InMemory<["dst"], ["Vec", "Mat"]>, Indexed<"dst">,
      Form<[{bool(workspace) == (dst.in(Mat) && coalesce == "elem")}],
           "a workspace exactly when elements are gathered into mat">,
      Where<"dst.in(Mat)", "into mat", [Expect<"idx.isView()", "idx to be a view">, LaidOut<["dst"], ["NZ"]>,
                                        SameElement<"dst", ["workspace"]>,
                                        Limit<"enlarge it", [Expect<"staticElements(workspace) >= dst->rows * dst->cols",
                                                                    "workspace to have room for all of dst">]>]>];
  let sample = ["idx: vec, 1x32xi32"];
  let example = "$op$lists {coalesce = #pto<coalesce row>}";
}

def MScatterOp : PTO_Op<"mscatter", "Scatters rows or elements of a tile to global memory."> {
  let operands = [In<"src">, In<"idx">, Out<"mem", View, "ReadWrite">];
  let attrs = [Choice<"coalesce", CoalesceMode>,
                  Choice<"scatterAtomicOp", ScatterAtomicMode, "none">,
                  Choice<"scatterOob", ScatterBoundsMode, "undefined">,
                  Choice<"scatterConflict", ScatterConflictMode>];
  let typed = "src";
  let a3 = Numbers;
  let a5 = Numbers # Fp8;
  defvar namesRows = "mostRows(idx) == 1 || (a5 && mostCols(idx) == 1)";
  let rules = [
      Form<"coalesce || !(scatterAtomicOp || scatterOob || scatterConflict)",
           "a coalesce mode beside its other modes">,
      InMemory<["src"], ["Vec"]>, Indexed<"src">,
      Where<[{scatterAtomicOp == "add"}], "to add", [
          OnA3<[OneOf<["src"], [eI8, eI16, eI32] # AllFloats>]>, OnA5<[OneOf<["src"], Words # AllFloats>]>]>,
      Where<[{scatterAtomicOp == "max" || scatterAtomicOp == "min"}], "for max and min", [
          OneOf<["src"], Words # [eF32]>, Warn<[Expect<"a5", "a5">]>]>,
      // pto-isa takes the indices for rows unless it is told otherwise.
      Where<"!coalesce", "without a coalesce mode", [Warn<[
          Expect<namesRows, "idx to name rows">]>]>,
      OnA3<[Warn<[Form<"!scatterConflict", "no scatterConflict">]>]>];
  let pipesWhen = [When<"a3", "S, MTE3">, When<"src.mayBeOneElement()", "V, S">];
  let pipes = "V";
  let ownFlags = [ScalarDetour<"a5">,
                  When<"a3", scalarWithAll # " | flag(MTE3, V) | flag(MTE3, MTE2)">];
  let scalarWork = [{coalesce == "elem" ? Grain::Element : Grain::Row}];
  let usesSimt = "a5";
  let needsStaticValidShapes = comparesRowCounts;
  let call = "MSCATTER<$coalesce, $scatterAtomicOp, $scatterOob, $scatterConflict>($mem, $src, $idx)";
  // Rows are the device's default, but not the simulator's.
  let callWhen = [When<"!coalesce && (" # namesRows # ")", "MSCATTER<Coalesce::Row>($mem, $src, $idx)">];
  let sample = ["idx: vec, 1x32xi32"];
  let example = "$op$lists {coalesce = #pto<coalesce row>}";
}

def TSort32Op : VectorOp<"tsort32", "Sorts each run of 32 elements with its indices.",
                         "($dst, $src, $idx, $tmp)"> {
  let operands = [In<"src">, In<"idx">, Tmp, Out<>];
  let apart = ["src", "idx"];
  let a3 = Floats;
  let a5 = Floats;
  let rules = [SameElement<"dst", ["src"]>, OneOf<["idx"], Words>, RowMajor<["src", "idx", "dst"]>,
               Warn<[OneOf<["idx"], [eU32]>, Where<"src->validCols % 32 != 0", "", [
                   Capacity<"sortScratchCols(src, chip) * width(src)", "the padded row">]>]>,
               Limit<"pad the rows of dst", [AtLeast<"dst", "dst->cols * width(dst)", "8 * roundUp(mostCols(stored(src)), 32)",
                                                     "the bytes in a row of dst to cover whole runs of 32">]>];
  let onSimulator = [Overload<
      "TSORT32", "passed(idx)->cols != passed(src)->cols || mostRows(stored(idx)) != mostRows(stored(src)) || "
                 "mostCols(stored(idx)) != mostCols(stored(src))", "wants idx to have the pitch and the valid shape of src">];
  // Only a last run of fewer than 32 elements needs it.
  let scratch = "src->validCols < 0 || src->validCols % 32 ? "
                "scratchTile(src, 1, sortScratchCols(src, chip)) : nullptr";
  let scratchIsOptional = "src->validCols < 0";
  let sample = ["idx: vec, 32x64xui32", "dst: vec, 32x256x$T"];
}

def Counts : TypeOf<"VectorType", "vector<4xi16>">;
def TMrgSortOp : VectorOp<"tmrgsort", "Merges sorted runs of one tile, or two to four tiles.",
                          "<$dst:type, $tmp:type, $srcs:type, $exhausted:always>"
                          "($dst, $executed, $tmp, $srcs)"> {
  let work = "Merge";
  let operands = [Many<In<"srcs">>, Maybe<Val<"blockLen", Integer>>, Out<>, Tmp,
               Maybe<Out<"executed", Counts, "None">>];
  let attrs = [Switch<"exhausted">];
  let apart = ["srcs"];
  let ownFlags = [ScalarDetour<"exhausted">];
  let callWhen = [When<"blockLen", "TMRGSORT($dst, $srcs, $blockLen)">];
  let a3 = Floats;
  let a5 = Floats;
  let rules = [
      Form<"blockLen ? srcs.values().size() == 1 && !tmp && !executed "
           ": srcs.values().size() >= 2 && srcs.values().size() <= 4 && executed",
           "one source and a block length, or two to four sources and executed">,
      OneRow<["dst", "tmp"]>, RowMajor<["dst", "tmp"]>, SameElement<"dst", ["tmp"]>,
      Expect<"areRowsLike(srcs, dst)", "each source to be one row in vec memory with the element type of dst">,
      Expect<"staticValue(blockLen) > 0 && staticValue(blockLen) % 64 == 0", "blockLen to be a multiple of 64">,
      Expect<"executed.type() == VectorType::get(4, IntegerType::get(op->getContext(), 16))",
             "executed to be a vector<4xi16>">,
      AtLeast<"tmp", "tmp->cols", "std::min(totalCols(srcs), dst->cols)", "the columns of tmp to cover the result">,
      Warn<[AtLeast<"tmp", "tmp->cols", "totalCols(srcs)", "the columns of tmp to cover all sources">]>,
      Where<"blockLen", "with blockLen", [Limit<"merge the rest apart", [
          Expect<"stored(srcs)->validCols % (4 * staticValue(blockLen)) == 0 && "
                 "stored(srcs)->validCols / (4 * staticValue(blockLen)) <= 255 && dst->cols >= stored(srcs)->validCols",
                 "up to 255 whole groups of four runs, and room for them in dst">]>]>];
  let scratch = "blockLen ? nullptr : scratchTile(dst, 1, std::max(totalCols(srcs), dst->cols))";
  let sample = ["srcs: vec, 1x256x$T", "blockLen: i32", "dst: vec, 1x256x$T"];
}

def TCIOp : VectorOp<"tci", "Fills a row with consecutive integers.",
                     "<$dst:type, $tmp:type, $dst:element, $descending:int>($dst, $start, $tmp)"> {
  // With a tmp, A3 counts down wrongly, and leaves the vector mask changed.
  defvar usesScratch = "a3 && !descending";
  let operands = [Val<"start", Integer>, Maybe<In<"tmp", Tile, usesScratch # " ? Scratch : None">>, Out<>];
  let attrs = [Switch<"descending">];
  let scalarWork = "!tmp || (a3 && descending) ? Grain::Element : Grain::One";
  let pipesWhen = [When<"!tmp || (a3 && descending)", "S">, When<"a3", "S, V">];
  let callWhen = [When<"a3 && descending", "TCI<$dst:type, $dst:element, $descending:int>($dst, $start)">,
                  When<"a3 && tmp", call # ";set_mask_norm();set_vector_mask(-1, -1)">];
  let onSimulator = [WithoutScratch<"TCI", "tmp && !(a3 && descending)">];
  let a3 = Shorts # Words;
  let a5 = a3;
  let rules = [SameWidth<"dst", ["start"]>, Expect<"dst->cols > 1", "dst to have several columns">,
               OnA3<[OneOf<["tmp"], Words # [eF32]>, Capacity<"(width(dst) == 2 ? 1792 : 768)", "the partial sequences">,
                     Where<usesScratch # " && mostCols(stored(dst)) >= perRepeat(dst)", "for 256 bytes or more", [
                         Limit<"enlarge it, or give none", [Capacity<"sequenceScratchBytes(dst)", "eight repeats of partial sums">]>]>,
                     Warn<[OneOf<["tmp"], [eF32]>, Where<"tmp", "with a tmp", [OneOf<["dst"], [eI16, eI32]>]>]>]>,
               Warn<[OneRow<["dst"]>]>];
  // Without it, A3 writes one element at a time.
  let scratch = usesScratch # " && holds(dst, {I16, I32}) ? "
                "scratchTile(dst, 1, sequenceScratchBytes(dst) / 4, Float32Type::get(op->getContext())) : nullptr";
  let scratchIsOptional = "true";
  let sample = ["start: $T", "dst: vec, 1x64x$T"];
}

def TTriOp : VectorOp<"ttri", "Fills a triangle with ones and the rest with zeros.",
                      "<$dst:type, $upperOrLower:always>($dst, $diagonal)"> {
  let operands = [Val<"diagonal", Integer>, Out<>];
  let attrs = [Number<"upperOrLower", "0">];
  let a3 = Shorts # Words # Floats;
  let a5 = Numbers # Longs;
  let rules = [RowMajor<["dst"]>, Expect<"uint64_t(upperOrLower.value()) < 2", "upperOrLower to be 0 or 1">,
               LongLimit<"dst">,
               OnA5<[Where<"width(dst) < 8 && stored(dst)->validCols > 0 && stored(dst)->validRows > 0 && "
                           "(stored(dst).hasGaps || dst->cols < roundUp(stored(dst)->validCols, perRepeat(dst)))",
                           "unless its rows are padded to 256 bytes", [Limit<"pad them", [
                   Expect<"stored(dst)->validCols % perRepeat(dst) == 0 || (ShapedType::isStatic(staticValue (diagonal)) && "
                          "stored(dst)->validRows - upperOrLower.value() + staticValue (diagonal) <= stored(dst)->validCols)",
                          "a constant diagonal that ends within the valid columns of dst">]>]>]>];
}

def TRandomOp : VectorOp<"trandom", "Fills a tile from a counter-based generator.", ""> {
  let operands = !foreach(word, ["key0", "key1", "counter0", "counter1", "counter2", "counter3"],
                       !cast<OperandField>(Val<word, Int32>)) # [Out<>];
  let attrs = [Number<"rounds", "10">];
  let a3 = [];
  let call = "TRandomKey $#key = {uint32_t($key0), uint32_t($key1)};"
             "TRandomCounter $#counter = {uint32_t($counter0), uint32_t($counter1), "
             "uint32_t($counter2), uint32_t($counter3)};"
             "TRANDOM<$rounds:always>($dst, $#key, $#counter)";
  let a5 = Words;
  let rules = [RowMajor<["dst"]>, Expect<"rounds.value() == 7 || rounds.value() == 10", "7 or 10 rounds">];
}
