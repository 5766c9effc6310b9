//===- Gather.td - Gathers, scatters, sorts and sequences -----------------===//

include "pto/Dialect/Record.td"

def TGatherOp : VectorOp<"tgather", "Picks elements by index, by a pattern, or by comparison.",
                         "($dst, $src, $indices, $tmp)"> {
  let slots = [In<"src">, Out<>, Maybe<Out<"cdst">>, Maybe<In<"indices">>,
               Maybe<Val<"kValue">>, TmpOnA3];
  let settings = [Choice<"maskPattern", MaskMode>, Choice<"axis", GatherAxisMode, "row">,
                  Choice<"cmpMode", CmpMode, "eq">, Number<"offset", "0">];
  let typed = "src";
  let apart = ["src", "indices"];
  let ownFlags = [ScalarDetour<"a3 && kValue">];
  let callWhen = [
      When<"maskPattern", "TGATHER<$dst:type, $src:type, $maskPattern, $axis>($dst, $src)">,
      When<"kValue", "TGATHER<$dst:type, $src:type, $kValue:type, $cdst:type, $tmp:type, "
                     "$cmpMode:always>($dst, $src, $kValue, $cdst, $tmp, $offset)">];
}

def TGatherBOp : VectorOp<"tgatherb", "Picks 32-byte blocks by byte offset.",
                          "($dst, $src, $offsets)"> {
  let slots = [In<"src">, In<"offsets">, Out<>];
  let apart = ["src", "offsets"];
}

def TScatterOp : VectorOp<"tscatter", "Spreads elements by index or by a pattern.",
                          "($dst, $src, $indexes)"> {
  let slots = [In<"src">, Maybe<In<"indexes">>, Out<"dst", Tile, "PartialWrite">];
  let settings = [Choice<"maskPattern", MaskMode>, Choice<"axis", ScatterAxisMode, "row">];
  let apart = ["src", "indexes"];
  let pipesWhen = [When<"a3 && indexes", "V, S">];
  let ownFlags = [ScalarDetour<>];
  let callWhen = [When<"maskPattern", "TSCATTER<$maskPattern, $axis:always>($dst, $src)">];
}

defvar scalarWithAll = "bothWays(S, V) | bothWays(S, MTE2) | bothWays(S, MTE3)";

def MGatherOp : PTO_Op<"mgather", "Gathers rows or elements of global memory into a tile."> {
  let slots = [In<"mem", View>, In<"idx", TileOrView>, Maybe<In<"workspace", View, "Scratch">>,
               Out<>];
  let settings = [Required<Choice<"coalesce", CoalesceMode>>,
                  Choice<"gatherOob", GatherBoundsMode, "undefined">];
  let typed = "dst";
  let apart = ["idx"];
  let pipesWhen = [When<"dst.in(Mat) || (a3 && coalesce == \"row\")", "S, MTE2">,
                   When<"a3", "S">, When<"dst.mayBeOneElement()", "V, S">];
  let pipes = "V";
  let ownFlags = [When<"dst.in(Mat)", "flag(S, MTE2)">, ScalarDetour<"a5">,
                  When<"a3", scalarWithAll # " | flag(MTE2, V) | flag(MTE2, MTE3)">];
  let call = "MGATHER<$coalesce, $gatherOob>($dst, $mem, $idx, $workspace)";
}

def MScatterOp : PTO_Op<"mscatter", "Scatters rows or elements of a tile to global memory."> {
  let slots = [In<"src">, In<"idx">, Out<"mem", View, "ReadWrite">];
  let settings = [Choice<"coalesce", CoalesceMode>,
                  Choice<"scatterAtomicOp", ScatterAtomicMode, "none">,
                  Choice<"scatterOob", ScatterBoundsMode, "undefined">,
                  Choice<"scatterConflict", ScatterConflictMode>];
  let typed = "src";
  let rules = [Expect<"coalesce || !(scatterAtomicOp || scatterOob || scatterConflict)",
                      "expects a coalesce mode beside its other modes">];
  let pipesWhen = [When<"a3", "S, MTE3">, When<"src.mayBeOneElement()", "V, S">];
  let pipes = "V";
  let ownFlags = [ScalarDetour<"a5">,
                  When<"a3", scalarWithAll # " | flag(MTE3, V) | flag(MTE3, MTE2)">];
  let call = "MSCATTER<$coalesce, $scatterAtomicOp, $scatterOob, $scatterConflict>($mem, $src, $idx)";
}

def TSort32Op : VectorOp<"tsort32", "Sorts each run of 32 elements with its indices.",
                         "($dst, $src, $idx, $tmp)"> {
  let slots = [In<"src">, In<"idx">, Tmp, Out<>];
  let apart = ["src", "idx"];
}

def Counts : KindOf<"VectorType", "vector<4xi16>">;
def TMrgSortOp : VectorOp<"tmrgsort", "Merges sorted runs of one tile, or two to four tiles.",
                          "<$dst:type, $tmp:type, $srcs:type, $exhausted:always>"
                          "($dst, $executed, $tmp, $srcs)"> {
  let slots = [Many<In<"srcs">>, Maybe<Val<"blockLen", Integer>>, Out<>, Tmp,
               Maybe<Out<"executed", Counts, "None">>];
  let settings = [Switch<"exhausted">];
  let apart = ["srcs"];
  let ownFlags = [ScalarDetour<"exhausted">];
  let callWhen = [When<"blockLen", "TMRGSORT($dst, $srcs, $blockLen)">];
}

def TCIOp : VectorOp<"tci", "Fills a row with consecutive integers.",
                     "<$dst:type, $tmp:type, $dst:element, $descending:int>($dst, $start, $tmp)"> {
  let slots = [Val<"start", Integer>, TmpOnA3, Out<>];
  let settings = [Switch<"descending">];
  let pipesWhen = [When<"!tmp", "S">, When<"a3", "S, V">];
}

def TTriOp : VectorOp<"ttri", "Fills a triangle with ones and the rest with zeros.",
                      "<$dst:type, $upperOrLower:always>($dst, $diagonal)"> {
  let slots = [Val<"diagonal", Integer>, Out<>];
  let settings = [Number<"upperOrLower", "0">];
}

def TRandomOp : VectorOp<"trandom", "Fills a tile from a counter-based generator.", ""> {
  let slots = !foreach(word, ["key0", "key1", "counter0", "counter1", "counter2", "counter3"],
                       !cast<Slot>(Val<word, Int32>)) # [Out<>];
  let settings = [Number<"rounds", "10">];
  let a3 = [];
  let call = "TRandomKey $#key = {uint32_t($key0), uint32_t($key1)};"
             "TRandomCounter $#counter = {uint32_t($counter0), uint32_t($counter1), "
             "uint32_t($counter2), uint32_t($counter3)};"
             "TRANDOM<$rounds:always>($dst, $#key, $#counter)";
}
