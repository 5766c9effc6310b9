//===- Rules.td - Rules that op records share -----------------------------===//
//
// A rule is a C++ condition and the words that follow "expects" when it is
// false. Its message and its line in the op reference both come from here.
// lib/Dialect/Rules/Rules.h declares the functions that conditions may call.
//
// `stored(x)` is the tile as C++ sees it: a window has the rows and columns of its parent, and a
// valid extent that never changes is a number.
//
// A rule is skipped if it names an absent operand, or a valid extent or a
// `staticValue`, `staticRows`, `staticCols` or `staticElements` that only the
// running kernel knows.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_RULES_TD
#define PTO_DIALECT_RULES_TD

include "pto/Dialect/Enums.td"

//===----------------------------------------------------------------------===//
// Kinds of rule
//===----------------------------------------------------------------------===//

class Rule;

class Expect<code holds, string words> : Rule {
  code condition = holds;
  string text = words;
  // The rule holds for each of these operands, which `$_` stands for.
  list<string> subjects = [];
  // Without subjects, the operand at fault, if one is.
  string blamed = "";
  // The expected number and the one found, to show beside the text.
  code figures = "";
  // What to do about a breach: a C++ expression, which the advice of a group overrides.
  code remedy = "";
  bit seesAbsence = false;
}

// A rule about which operands are there.
class Form<code holds, string words> : Expect<holds, words> { let seesAbsence = true; }

class Each<list<string> operands, code holds, string words, code wayOut = ""> : Expect<holds, "$_ " # words> {
  let subjects = operands;
  let remedy = wayOut;
}

// In `words`, `{0}` is the source name of the operand.
class Say<string words, string operand = "$_"> {
  code text = "advise(op, \"" # words # "\", " # operand # ")";
}

// A number of each operand compares with `needed` as `relation` says.
class Measure<list<string> operands, code found, string relation, code needed, string words, string wayOut>
    : Each<operands, found # " " # relation # " " # needed, words, Say<wayOut>.text> {
  let figures = needed # ", " # found;
}

class AtLeast<string operand, code found, code needed, string words> : Expect<found # " >= " # needed, words> {
  let blamed = operand;
  let figures = needed # ", " # found;
  let remedy = !if(!eq(operand, "tmp"), "adviseScratch(op, tmp)", Say<"enlarge {0}", operand>.text);
}

// Rules that apply only where `applies` is true, which `words` describe.
class Where<code applies, string words, list<Rule> rules> : Rule {
  code condition = applies;
  string text = words;
  list<Rule> members = rules;
  bit warns = false;
  string advice = "";
  // The operand whose source name stands for `{0}` in the advice.
  string subject = "";
  // Whether the op reference lists them.
  bit isListed = true;
}
class All<list<Rule> rules> : Where<"true", "", rules>;
class OnA3<list<Rule> rules> : Where<"a3", "on a3", rules>;
class OnA5<list<Rule> rules> : Where<"a5", "on a5", rules>;

// What pto-isa refuses or gets wrong although the language allows it. Other
// releases of the library may differ, so a breach is only a warning.
class Warn<list<Rule> rules> : All<rules> { let warns = true; }

// A limit of the library's device code, beyond which it computes wrongly or does not compile.
class Limit<string wayRound, list<Rule> rules> : Warn<rules> { let advice = wayRound; }
// Rules with one way out.
class Advise<string wayOut, list<Rule> rules> : All<rules> { let advice = wayOut; }
class AdviseOn<string operand, string wayOut, list<Rule> rules> : Advise<wayOut, rules> { let subject = operand; }
class Unlisted<list<Rule> rules> : All<rules> { let isListed = false; }

class Either<list<string> words> {
  defvar last = !sub(!size(words), 1);
  string text = !if(!eq(last, 0), words[0],
                    !interleave(!foreach(i, !range(last), words[i]), ", ") # " or " # words[last]);
}

//===----------------------------------------------------------------------===//
// Element types
//===----------------------------------------------------------------------===//

defvar Floats = [eF16, eF32];
defvar AllFloats = [eF16, eBF16, eF32];
defvar Bytes = [eI8, eU8];
defvar Shorts = [eI16, eU16];
defvar Words = [eI32, eU32];
defvar Longs = [eI64, eU64];
defvar Integers = Bytes # Shorts # Words;
defvar Numbers = Integers # AllFloats;
// What most arithmetic of the A3 vector unit takes.
defvar Basic = [eI16, eI32, eF16, eF32];
defvar Fp8 = [eF8E4M3, eF8E5M2, eHiF8];
defvar Fp4 = [eF4E1M2, eF4E2M1];
defvar Narrow = Fp8 # [eF8E8M0] # Fp4;

class Among<string operand, list<Element> elements> {
  code set = "{" # !interleave(!foreach(e, elements, !substr(!cast<string>(e), 1)), ", ") # "}";
  code test = "holds(" # operand # ", " # set # ")";
  string text = Either<!foreach(e, elements, e.spelling)>.text;
}
class OneOf<list<string> operands, list<Element> elements>
    : Each<operands, Among<"$_", elements>.test, "to hold " # Among<"", elements>.text,
           "adviseElement(op, $_, " # Among<"", elements>.set # ")">;
class NoneOf<list<string> operands, list<Element> elements>
    : Each<operands, "!" # Among<"$_", elements>.test, "not to hold " # Among<"", elements>.text>;
class Holding<string operand, list<Element> elements, list<Rule> rules>
    : Where<Among<operand, elements>.test, "with " # Among<"", elements>.text # " in " # operand, rules>;

// `to` holds one of `targets` if `from` holds one of `sources`.
class Pairs<string from, list<Element> sources, string to, list<Element> targets>
    : Holding<from, sources, [OneOf<[to], targets>]>;

class SameElement<string model, list<string> operands>
    : Each<operands, "sameElement($_, " # model # ")", "to have the element type of " # model,
           "adviseElementOf(op, $_, " # model # ")"> {
  string like = model;
}
class SameWidth<string model, list<string> operands>
    : Each<operands, "width($_) == width(" # model # ")", "to have the element size of " # model,
           "adviseElementOf(op, $_, " # model # ")"> {
  let figures = "width(" # model # "), width($_)";
}
class LiesLike<string model, list<string> operands>
    : Each<operands, "liesLike($_, " # model # ")", "to have the elements, layout and pitch of " # model>;
class SameType<string model, list<string> operands>
    : Each<operands, "$_.type() == " # model # ".type()", "to have the type of " # model>;

//===----------------------------------------------------------------------===//
// Memories and layouts
//===----------------------------------------------------------------------===//

class InMemory<list<string> operands, list<string> memories>
    : Each<operands, !interleave(!foreach(m, memories, "$_.in(" # m # ")"), " || "),
           "in " # !tolower(Either<memories>.text) # " memory",
           "adviseMemory(op, $_, {" # !interleave(memories, ", ") # "})">;
// Where a copy of src can go.
class Reaches<list<string> memories> : InMemory<["dst"], memories> { let remedy = "adviseRoute(op, src, dst)"; }

class InGlobal<string operand> : Each<[operand], "isGlobal($_)", "to point into global memory">;

class Layouts<list<string> names> {
  string text = Either<!foreach(name, names, !cond(
      !eq(name, "ND"): "row_major/none_box", !eq(name, "DN"): "col_major/none_box",
      !eq(name, "NZ"): "col_major/row_major", !eq(name, "ZN"): "row_major/col_major",
      !eq(name, "ZZ"): "row_major/row_major", !eq(name, "NN"): "col_major/col_major"))>.text;
}
class LaidOut<list<string> operands, list<string> layouts>
    : Each<operands, !interleave(!foreach(l, layouts, "is" # l # "($_)"), " || "),
           "to have the layout " # Layouts<layouts>.text,
           Say<"declare {0} with blayout=" # !subst("/", ", slayout=", Layouts<[layouts[0]]>.text)>.text>;
class RowMajor<list<string> operands> : Each<operands, "$_->isRowMajor()", "to be row-major", "adviseRowMajor(op, $_)">;
class Unboxed<list<string> operands> : Each<operands, "!$_->isBoxed()", "to have slayout=none_box">;

class Disjoint<string written, list<string> operands>
    : All<[Each<operands, "!overlap($_, " # written # ")", "not to overlap " # written,
                Say<"give {0} bytes of its own", written>.text>,
           Unlisted<[Limit<"pass a copy", [
               Each<operands, "overlap($_, " # written # ") || !mayOverlap($_, " # written # ")",
                    "not to overlap " # written # " on any way here">]>]>]>;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

class ValidRows<list<string> operands, code count, string words>
    : Measure<operands, "$_->validRows", "==", count, "to have " # words, "change the valid rows of {0}">;
class ValidCols<list<string> operands, code count, string words>
    : Measure<operands, "$_->validCols", "==", count, "to have " # words, "change the valid columns of {0}">;
class SameRows<string model, list<string> operands>
    : ValidRows<operands, model # "->validRows", "the valid rows of " # model>;
class SameCols<string model, list<string> operands>
    : ValidCols<operands, model # "->validCols", "the valid columns of " # model>;
class SameValid<string model, list<string> operands>
    : All<[SameRows<model, operands>, SameCols<model, operands>]>;
class Within<string outer, list<string> operands> : All<[
    Measure<operands, "$_->validRows", "<=", outer # "->validRows", "to have at most the valid rows of " # outer,
            "give {0} fewer valid rows">,
    Measure<operands, "$_->validCols", "<=", outer # "->validCols", "to have at most the valid columns of " # outer,
            "give {0} fewer valid columns">]>;
class SameShape<string model, list<string> operands>
    : Each<operands, "$_->rows == " # model # "->rows && $_->cols == " # model # "->cols",
           "to have the rows and columns of " # model,
           Say<"give {0} that shape, and leave any difference to the valid shapes">.text>;
class OneRow<list<string> operands> : Each<operands, "$_->rows == 1", "to have one row", Say<"reshape {0} to one row">.text>;
class NotEmpty<list<string> operands> : Each<operands, "!isEmpty($_)", "to have valid elements">;
// An op on a tile that is valid 0x0 does nothing, whatever its shapes.
class UnlessIdle<list<Rule> rules> : Where<"!isIdle(dst)", "", rules>;

// A column or a row where a whole tile belongs. Later rules refuse it too, with less apt advice.
class NoColumn<list<string> operands, string wayOut>
    : Unlisted<[Each<operands, "!isColumnOf($_, dst)", "to have the columns of dst", Say<wayOut>.text>]>;
class NoRow<list<string> operands, string wayOut>
    : Unlisted<[Each<operands, "!isRowOf($_, dst)", "to have the rows of dst", Say<wayOut>.text>]>;

// The operands of an op that works element by element. `verb` ends the names of its broadcasting forms.
class Alike<list<string> sources, string verb = "">
    : All<[SameElement<"dst", sources>,
           NoColumn<sources, !if(!empty(verb), "repeat the column {0} with trowexpand first",
                                 "use trowexpand" # verb # " to broadcast the column {0}")>,
           NoRow<sources, !if(!empty(verb), "repeat the row {0} with tcolexpand first",
                              "use tcolexpand" # verb # " to broadcast the row {0}, as its second source")>,
           RowMajor<sources # ["dst"]>, SameValid<"dst", sources>]>;

def OnePartIsWhole
    : Expect<"(src0->validRows == dst->validRows && src0->validCols == dst->validCols) || "
             "(src1->validRows == dst->validRows && src1->validCols == dst->validCols)",
             "src0 or src1 to have the valid shape of dst">;
// Two sources, of which one is as valid as dst and the other no more.
def CoversParts : All<[
    Within<"dst", ["src0", "src1"]>,
    OnA3<[OnePartIsWhole]>, OnA5<[Warn<[OnePartIsWhole]>]>]>;

// Types that the language lists for an op, and pto-isa does not implement.
class Unimplemented<list<Element> elements> : Limit<"convert to a wider type first", [NoneOf<["dst"], elements>]>;

//===----------------------------------------------------------------------===//
// Scratch
//===----------------------------------------------------------------------===//

class Capacity<code bytes, string words>
    : AtLeast<"tmp", "tmp->bytes()", bytes, "the bytes of tmp to cover " # words>;
def ScratchAsWideAsDst : All<[SameWidth<"dst", ["tmp"]>, RowMajor<["tmp"]>, Within<"tmp", ["dst"]>]>;
def ScratchLikeDst : All<[SameElement<"dst", ["tmp"]>, RowMajor<["tmp"]>, Within<"tmp", ["dst"]>]>;

#endif // PTO_DIALECT_RULES_TD
