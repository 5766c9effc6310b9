//===- Record.td - What the record of an op holds -------------------------===//
//
// mlir-tblgen makes the op class from a record, and pto-tblgen its OpSpec.
// Fields of type `code` are C++ expressions in which each operand and setting
// is a variable (see Instruction.h), beside `op`, `chip`, `a3` and `a5`.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_RECORD_TD
#define PTO_DIALECT_RECORD_TD

include "mlir/Interfaces/SideEffectInterfaces.td"
include "pto/Dialect/Dialect.td"
include "pto/Dialect/Interface.td"
include "pto/Dialect/Modes.td"
include "pto/Dialect/Rules.td"

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

// A set of types; `check` is a C++ expression of `type`.
class Kind<code check, string text>
    : Type<CPred<"[](::mlir::Type type) { return " # check # "; }($_self)">, text> {
  code test = check;
  // One of them, for examples.
  string sample = "";
}
class KindOf<string classes, string text> : Kind<"isa<" # classes # ">(type)", text>;

def Tile : KindOf<"TileBufType", "a tile"> { let sample = "vec, 32x64x$T"; }
def MultiTile : KindOf<"MultiTileBufType", "a multi-buffer">;
def View : KindOf<"ViewType", "a tensor view"> { let sample = "32x64x$T"; }
def TileOrView : KindOf<"TileBufType, ViewType", "a tile or a tensor view"> {
  let sample = "vec, 32x64x$T";
}
def Pointer : Kind<"isPointer(type)", "a pointer"> { let sample = "!pto.ptr<$T>"; }
def PointerOrView : Kind<"isPointer(type) || isa<ViewType>(type)", "a pointer or a tensor view">;
def Scalar : Kind<"type.isIntOrIndexOrFloat()", "an integer or a float"> { let sample = "$T"; }
def Integer : Kind<"type.isIntOrIndex()", "an integer"> { let sample = "i32"; }
def Offset : Kind<"type.isIntOrIndex() && !type.isInteger(1)", "an integer of several bits"> {
  let sample = "index";
}
def Anything : Kind<"bool(type)", "any type">;
def Idx : Kind<"type.isIndex()", "index">, BuildableType<"$_builder.getIndexType()"> {
  let sample = "index";
}
def Int32 : Kind<"type.isInteger(32)", "i32">, BuildableType<"$_builder.getI32Type()"> {
  let sample = "i32";
}
def Int64 : Kind<"type.isInteger(64)", "i64">, BuildableType<"$_builder.getI64Type()"> {
  let sample = "i64";
}

class Slot<string slotName, Kind slotKind, code slotRole, string slotClause = "ins",
           string slotArity = "One", string slotLabel = ""> {
  string name = slotName;
  Kind kind = slotKind;
  // What the op does to the bytes behind the operand: a `Role`.
  code role = slotRole;
  // The list that holds it: `ins(...)`, `outs(...)`, "" for bare `(...)`, or
  // "after" for a labelled operand that follows the settings.
  string clause = slotClause;
  string arity = slotArity;
  // Text before it, as in `fp %x`, `name = %x` or `buf(%x)`.
  string label = slotLabel;
  // Whether the text has it at the end of its list, wherever generic form has it.
  bit comesLast = false;
}
class In<string name, Kind kind = Tile, code role = "Read"> : Slot<name, kind, role>;
class Out<string name = "dst", Kind kind = Tile, code role = "Write">
    : Slot<name, kind, role, "outs">;
class Val<string name, Kind kind = Scalar> : Slot<name, kind, "None">;
class Param<string name, Kind kind, code role = "None"> : Slot<name, kind, role, "">;
class Maybe<Slot s> : Slot<s.name, s.kind, s.role, s.clause, "Optional", s.label>;
class Many<Slot s> : Slot<s.name, s.kind, s.role, s.clause, "Variadic", s.label>;
class Labelled<string label, Slot s>
    : Slot<s.name, s.kind, s.role, s.clause, s.arity, label>;
class Last<Slot s> : Slot<s.name, s.kind, s.role, s.clause, s.arity, s.label> { let comesLast = true; }
// Written `name = %x : type` after the settings.
class Trailing<string name, Kind kind> : Slot<name, kind, "None", "after", "Optional", name # " = ">;

// Scratch on both chips, and scratch that A5 ignores.
def Tmp : Maybe<In<"tmp", Tile, "Scratch">>;
def TmpOnA3 : Maybe<In<"tmp", Tile, "a3 ? Scratch : None">>;
// A source that A3 converts in place, and then restores.
defvar BorrowedOnA3 = "a3 && holds(dst, {I32}) ? ReadWrite : Read";

//===----------------------------------------------------------------------===//
// Settings: the attributes of an op
//===----------------------------------------------------------------------===//

// `default` spells the value of an absent setting; "" for none.
class Setting<string settingName, Attr settingAttr, string settingDefault = ""> {
  string name = settingName;
  // Its key in the custom syntax, where the name cannot be.
  string key = settingName;
  Attr attr = settingAttr;
  string default = settingDefault;
  string modeName = "";
  bit required = false;
  // A setting that the call does not hold is reported as ignored, unless it acts
  // in some other way.
  bit actsElsewhere = false;
}
class AttrOf<code check, string text> : Attr<CPred<check>, text> {
  let storageType = "::mlir::Attribute";
  let returnType = "::mlir::Attribute";
  let convertFromStorage = "$_self";
}
class Choice<string name, Mode mode, string default = "">
    : Setting<name, AttrOf<"findCase(modes::" # !cast<string>(mode) # ", $_self)",
                           "a " # mode.keyword # " case">, default> {
  let modeName = !cast<string>(mode);
}
class Number<string name, string default = "">
    : Setting<name, AttrOf<"isa<IntegerAttr>($_self)", "an integer">, default>;
class Switch<string name, string default = "false">
    : Setting<name, AttrOf<"isa<BoolAttr>($_self)", "true or false">, default>;
class Required<Setting s> : Setting<s.name, s.attr> {
  let modeName = s.modeName;
  let key = s.key;
  let required = true;
}
class Indirect<Setting s> : Setting<s.name, s.attr, s.default> {
  let modeName = s.modeName;
  let required = s.required;
  let actsElsewhere = true;
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

// One alternative; the first whose condition holds is taken.
class When<code test, code value> {
  code condition = test;
  code result = value;
}

defvar AnyElement = [eI1, eI8, eU8, eI16, eU16, eI32, eU32, eI64, eU64, eF16, eBF16,
                     eF32, eF64, eF8E4M3, eF8E5M2, eF8E8M0, eHiF8, eF4E1M2, eF4E2M1];

class PTO_Op<string mnemonic, string text, list<Trait> ownTraits = []>
    : Op<PTO_Dialect, mnemonic> {
  let summary = text;

  // In the order of MLIR's generic form.
  list<Slot> slots = [];
  list<Setting> settings = [];
  // Whether an unknown attribute is an error, and not only a warning.
  bit refusesOtherAttributes = false;
  // The order that generic form had in release 0.1.0, where it differs.
  list<string> formerOrder = [];
  // An ODS assembly format; by default, the lists that the slots name.
  string syntax = "";

  // The element types of the operand `typed` on each chip; none if the chip
  // lacks the op.
  string typed = "";
  list<Element> a3 = AnyElement;
  list<Element> a5 = AnyElement;
  // Checked in this order: those of the base class, the family and the op.
  list<Rule> kindRules = [];
  list<Rule> familyRules = [];
  list<Rule> rules = [];
  // Whether the layout of each view must suit the first tile.
  bit keepsLayout = false;

  // The pipes that run it, in order; "" if it touches no data.
  code pipes = "";
  list<When> pipesWhen = [];
  // Flags that the library sets and awaits inside the call, on the lowest
  // `ownEventIds` ids. Every alternative that holds counts.
  list<When> ownFlags = [];
  int ownEventIds = 1;
  // Whether the vector pipe passes through its tiles from front to back, so that
  // it may read a long tile close behind the op that writes it.
  bit walksInOrder = false;
  // Its part in synchronisation: a `SyncKind`.
  string sync = "None";

  // Operands that no written operand may overlap. Others may, exactly in place.
  list<string> apart = [];
  // An operand that must share the address of `dst`.
  string tied = "";
  // The type of the `tmp` to add if the input has none; null if none is needed.
  code scratch = "";
  // Whether pto-isa also does the work without it.
  code scratchIsOptional = "false";

  // The C++ to emit; lib/Conversion/Calls.cpp explains the `$` forms. Empty for
  // ops that the lowering builds itself.
  string call = "";
  list<When> callWhen = [];

  // For the op reference and its test: the arguments of a function, and its
  // body. Required operands are arguments anyway, of the type that their kind
  // gives. An entry is "name: type"; a tile or a window may be given as the
  // text in its `<...>`, and `$T` is each element type in turn. In the body,
  // `$op` is the op's name, `$lists` its operands and `$x` the type of `x`. A
  // body that starts with `func.func @$name` stands alone.
  list<string> sample = [];
  code example = "$op$lists";
  int exampleLevel = 2;

  let arguments = !con(
      !dag(ins, !foreach(s, slots, !cond(
               !eq(s.arity, "One"): !cast<TypeConstraint>(s.kind),
               !eq(s.arity, "Optional"): !cast<TypeConstraint>(Optional<s.kind>),
               true: !cast<TypeConstraint>(Variadic<s.kind>))),
           !foreach(s, slots, s.name)),
      !dag(ins, !foreach(s, settings, !if(s.required, s.attr, OptionalAttr<s.attr>)),
           !foreach(s, settings, s.name)));
  let traits = !listconcat(
      ownTraits, [SpecOpInterface],
      !if(!gt(!size(!filter(s, slots, !ne(s.arity, "One"))), 1),
          [AttrSizedOperandSegments], []<Trait>));
  let assemblyFormat = !if(!empty(syntax), ?, syntax);
  let hasCustomAssemblyFormat = !empty(syntax);

  // Only an op that passes create has builders, which take long to compile, and
  // is registered even if the input does not hold it.
  bit isMadeByPasses = false;
  let skipDefaultBuilders = !not(isMadeByPasses);
  let builders = !if(isMadeByPasses, []<OpBuilder>, [OpBuilder<(ins), "return;">]);

  code members = "";
  let extraClassDeclaration = members # [{
    static const OpSpec &getSpec() {
      extern const OpSpec specOf}] # NAME # [{;
      return specOf}] # NAME # [{;
    }
  }];
  let extraClassDefinition = !if(!empty(syntax), [{
    ParseResult $cppClass::parse(OpAsmParser &parser, OperationState &state) {
      return parseBySpec(parser, state, getSpec());
    }
    void $cppClass::print(OpAsmPrinter &printer) { printBySpec(printer, *this); }
  }], "");
}

// An op of the vector pipe that calls the intrinsic named like itself.
class VectorOp<string mnemonic, string text, string parameters> : PTO_Op<mnemonic, text> {
  let pipes = "V";
  let typed = "dst";
  let kindRules = [InMemory<!foreach(s, !filter(s, slots, !eq(s.kind, Tile)), s.name), ["Vec"]>];
  let call = !toupper(mnemonic) # parameters;
}

// Raises to a power. Only A3's floats use the scratch.
class PowerOp<string mnemonic, string text, list<Slot> sources, list<string> tiles>
    : VectorOp<mnemonic, text, "<$precisionType>($dst, $" # sources[0].name # ", $" #
                                   sources[1].name # ", $tmp)"> {
  defvar usesScratch = "a3 && !dst.elementType().isInteger()";
  let slots = sources # [Out<>, TmpOnA3];
  let formerOrder = [sources[0].name, sources[1].name, "tmp", "dst"];
  let settings = [Choice<"precisionType", PowPrecision, "default">];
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

#endif // PTO_DIALECT_RECORD_TD
