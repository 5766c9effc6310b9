//===- Families.td - Classes that several families of ops share -----------===//

#ifndef PTO_DIALECT_FAMILIES_TD
#define PTO_DIALECT_FAMILIES_TD

include "pto/Dialect/Record.td"

// An op of the vector pipe that calls the intrinsic named like itself.
class VectorOp<string mnemonic, string text, string parameters> : PTO_Op<mnemonic, text> {
  let pipes = "V";
  let isPure = true;
  let typed = "dst";
  let kindRules = [InMemory<!foreach(s, !filter(s, operands, !eq(s.kind, Tile)), s.name), ["Vec"]>];
  let call = !toupper(mnemonic) # parameters;
}

// The library takes `a` and `b` in one C++ type, which windows of different pitches cannot have.
class OnePitch<string a, string b, string form> {
  list<Adapt> all = !foreach(tile, [a, b], Adapt<
      tile, form, b # " && stored(" # tile # ").hasGaps && !liesLike(stored(" # b # "), stored(" # a # "))",
      "wants one pitch for " # a # " and " # b>);
}

// The simulator takes these tiles in the C++ type of dst only.
class OneType<string callee, list<string> tiles, code given = "true">
    : Overload<callee, given # " && (" # !interleave(!foreach(t, tiles, "passed(" # t # ") != passed(dst)"), " || ") # ")",
               "wants one C++ type for " # !interleave(tiles, ", ") # " and dst">;
class WithoutScratch<string callee, code test = "tmp"> : Overload<callee, test, "has no call with a tmp">;
class ClearsParent<string callee>
    : Overload<callee, "stored(dst).coversOthers", "would clear the neighbours of a window">;

// With column-major tiles, most calls step from row to row by one element. They are right only
// if the types say that all is valid.
class ByColumns<list<string> tiles, code isMistaken = "", code given = "true"> {
  defvar all = !interleave(!foreach(t, tiles, "isDN(" # t # ")"), " && ");
  defvar whole = !interleave(!foreach(t, tiles, t # "->validCols == " # t # "->cols && (" # t # "->cols == 1 || " #
                                                    t # "->validRows == stored(" # t # ")->rows)"), " && ");
  list<Adapt> adaptations = AdaptEach<
      tiles, "Transposed", given # " && " # all # " && " # !if(!empty(isMistaken), "!(" # whole # ")", isMistaken),
      "takes column-major tiles for row-major ones">.all;
  Rule rule = Limit<"reshape them", [Expect<
      !interleave(!foreach(t, tiles, t # "->isRowMajor()"), " && ") # " || " # all # " || mostRows(dst) == 1",
      !interleave(tiles, " and ") # " to have one layout, without boxes">]>;
}

// A3 counts the blocks from one row to the next in 8 bits, and then skips whole repeats.
class WidePitch<string src> : Adapt<
    src, "Copy", "a3 && isND(" # src # ") && stored(" # src # ").hasGaps && mostCols(stored(dst)) > perRepeat(dst) && "
                 "(stored(" # src # ")->cols * width(dst) >= 8192 || stored(" # src # ")->rows > 255) && "
                 "stored(dst)->rows <= perRepeat(dst) && mostRows(stored(dst)) > 1",
    "on a3 computes only 256 bytes of each row of a window into a very wide or tall tile">;

// Unless its types say that whole rows are valid, A3 may take a tile and a scalar down strips.
defvar scalarOpWalks = "dst->validCols == dst->cols || dst->rows == 1 || dst->cols <= perRepeat(dst) || "
                       "dst->cols / perRepeat(dst) >= dst->rows";

class LongLimit<string tile>
    : OnA5<[Holding<tile, Longs, [Limit<"work on windows of 64 columns", [
          Expect<"stored(" # tile # ")->validCols <= 64", tile # " to have at most 64 valid columns">]>]>]>;

// Raises to a power. Only A3's floats use the scratch.
class PowerOp<string mnemonic, string text, list<OperandField> sources, list<string> tiles>
    : VectorOp<mnemonic, text, "<$precisionType>($dst, $" # sources[0].name # ", $" #
                                   sources[1].name # ", $tmp)"> {
  let fills = "Fill::FromSources";
  defvar usesScratch = "a3 && !dst.elementType().isInteger()";
  let operands = sources # [Out<>, TmpOnA3];
  let formerOrder = [sources[0].name, sources[1].name, "tmp", "dst"];
  let attrs = [Choice<"precisionType", PowPrecision, "default">];
  let a3 = Integers # Floats;
  let a5 = Numbers;
  let rules = [
      Alike<tiles>,
      OnA3<[Holding<"dst", Floats, [!if(!eq(!size(tiles), 2), ScratchAsWideAsDst, ScratchLikeDst),
                                    Disjoint<"dst", tiles # ["tmp"]>]>,
            Unimplemented<[eF16]>, Warn<[Expect<"!precisionType", "default precision">]>]>,
      OnA5<[Where<"precisionType", "with high precision", [OneOf<["dst"], AllFloats>]>,
            Where<"!precisionType", "with default precision", [Unimplemented<[eBF16]>]>]>];
  let apart = tiles;
  let ownFlags = [When<"a3", "bothWays(V, S)">];
  let scratch = usesScratch # " ? scratchLike(dst) : scratchBlock(dst)";
}

// Two calls, with a barrier between them where the chip needs one.
class TwoCalls<code condition, string first, string second> {
  list<When> calls = [When<!if(!empty(condition), "a3", "a3 && " # condition), first # ";pipe_barrier(PIPE_V);" # second>,
                      When<condition, first # ";" # second>];
}

// Adds or subtracts `term`, and adds `carry`. pto-isa has these ops only on its
// simulator, so they take two calls. If dst may be the carry, the first call uses it.
class CarryOp<string mnemonic, string text, string callee, string term, string carry,
              list<string> tiles, list<When> moreCalls = []> : VectorOp<mnemonic, text, ""> {
  let fills = "Fill::FromSources";
  defvar inPlace = "mayOverlap(dst, " # carry # ")";
  let a3 = Basic;
  let a5 = Numbers # Longs;
  let familyRules = [Alike<tiles>,
                     Expect<"sharesAddress(dst, " # carry # ") || !overlap(dst, " # carry # ")", "dst to be " # carry # " or apart from it">];
  let apart = [carry];
  let apartWhen = !foreach(tile, tiles, When<inPlace, tile>);
  let walksInOrder = !if(!eq(term, "scalar"), scalarOpWalks, "true");
  defvar usual = TwoCalls<"", callee # "($dst, $src0, $" # term # ")",
                          "TADD($dst, $dst, $" # carry # ")">.calls;
  let callWhen = moreCalls # TwoCalls<inPlace, "TADD($dst, $" # carry # ", $src0)",
                                      callee # "($dst, $dst, $" # term # ")">.calls # [usual[0]];
  let call = usual[1].result;
  let onSimulator = !if(!eq(callee, "TADD"), [OneType<"TADD", tiles>],
                        [OneType<"TADD", [carry]>, OneType<"TADD", ["src0"], inPlace>]);
}

// The library waits for the vector pipe, works on the scalar pipe, and resumes.
class ScalarDetour<code condition = "a3"> : When<condition, "bothWays(V, S)">;

#endif // PTO_DIALECT_FAMILIES_TD
