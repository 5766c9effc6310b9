//===- Families.td - Classes that several families of ops share -----------===//

#ifndef PTO_DIALECT_FAMILIES_TD
#define PTO_DIALECT_FAMILIES_TD

include "pto/Dialect/Record.td"

// An op of the vector pipe that calls the intrinsic named like itself.
class VectorOp<string mnemonic, string text, string parameters> : PTO_Op<mnemonic, text> {
  let pipes = "V";
  let typed = "dst";
  let kindRules = [InMemory<!foreach(s, !filter(s, operands, !eq(s.kind, Tile)), s.name), ["Vec"]>];
  let call = !toupper(mnemonic) # parameters;
}

// Raises to a power. Only A3's floats use the scratch.
class PowerOp<string mnemonic, string text, list<OperandField> sources, list<string> tiles>
    : VectorOp<mnemonic, text, "<$precisionType>($dst, $" # sources[0].name # ", $" #
                                   sources[1].name # ", $tmp)"> {
  defvar usesScratch = "a3 && !dst.elementType().isInteger()";
  let operands = sources # [Out<>, TmpOnA3];
  let formerOrder = [sources[0].name, sources[1].name, "tmp", "dst"];
  let attrs = [Choice<"precisionType", PowPrecision, "default">];
  let a3 = Integers # Floats;
  let a5 = Numbers;
  let rules = [
      Alike<tiles>,
      OnA3<[Holding<"dst", Floats, [ScratchLikeDst, Disjoint<"dst", tiles # ["tmp"]>]>,
            Unimplemented<[eF16]>]>,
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
// simulator, so they take two calls. If dst is the carry, the first call uses it.
class CarryOp<string mnemonic, string text, string callee, string term, string carry,
              list<string> tiles, list<When> moreCalls = []> : VectorOp<mnemonic, text, ""> {
  defvar inPlace = "sharesAddress(dst, " # carry # ")";
  let a3 = Basic;
  let a5 = Numbers # Longs;
  let familyRules = [Alike<tiles>,
                     Expect<inPlace # " || !overlap(dst, " # carry # ")", "dst to be " # carry # " or apart from it">];
  let apart = [carry];
  let walksInOrder = true;
  defvar usual = TwoCalls<"", callee # "($dst, $src0, $" # term # ")",
                          "TADD($dst, $dst, $" # carry # ")">.calls;
  let callWhen = moreCalls # TwoCalls<inPlace, "TADD($dst, $" # carry # ", $src0)",
                                      callee # "($dst, $dst, $" # term # ")">.calls # [usual[0]];
  let call = usual[1].result;
}

// The library waits for the vector pipe, works on the scalar pipe, and resumes.
class ScalarDetour<code condition = "a3"> : When<condition, "bothWays(V, S)">;

#endif // PTO_DIALECT_FAMILIES_TD
