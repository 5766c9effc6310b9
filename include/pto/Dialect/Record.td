//===- Record.td - What the record of an op holds -------------------------===//
//
// mlir-tblgen makes the op class from a record, and pto-tblgen its OpSpec.
// Fields of type `code` are C++ expressions in which each operand and attribute
// is a variable (see Instruction.h), beside `op`, `chip`, `a3` and `a5`.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_RECORD_TD
#define PTO_DIALECT_RECORD_TD

include "mlir/Interfaces/SideEffectInterfaces.td"
include "pto/Dialect/Dialect.td"
include "pto/Dialect/Interface.td"
include "pto/Dialect/Enums.td"
include "pto/Dialect/Rules.td"

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

// A set of types; `check` is a C++ expression of `type`.
class TypeSet<code check, string text>
    : Type<CPred<"[](::mlir::Type type) { return " # check # "; }($_self)">, text> {
  code test = check;
  // One of them, for examples.
  string sample = "";
}
class TypeOf<string classes, string text> : TypeSet<"isa<" # classes # ">(type)", text>;

def Tile : TypeOf<"TileBufType", "a tile"> { let sample = "vec, 32x64x$T"; }
def MultiTile : TypeOf<"MultiTileBufType", "a multi-buffer">;
def View : TypeOf<"ViewType", "a tensor view"> { let sample = "32x64x$T"; }
def TileOrView : TypeOf<"TileBufType, ViewType", "a tile or a tensor view"> {
  let sample = "vec, 32x64x$T";
}
def Pointer : TypeSet<"isPointer(type)", "a pointer"> { let sample = "!pto.ptr<$T>"; }
def PointerOrView : TypeSet<"isPointer(type) || isa<ViewType>(type)", "a pointer or a tensor view">;
def Scalar : TypeSet<"type.isIntOrIndexOrFloat()", "an integer or a float"> { let sample = "$T"; }
def Integer : TypeSet<"type.isIntOrIndex()", "an integer"> { let sample = "i32"; }
def Offset : TypeSet<"type.isIntOrIndex() && !type.isInteger(1)", "an integer of several bits"> {
  let sample = "index";
}
def Anything : TypeSet<"bool(type)", "any type">;
def Idx : TypeSet<"type.isIndex()", "index">, BuildableType<"$_builder.getIndexType()"> {
  let sample = "index";
}
def Int32 : TypeSet<"type.isInteger(32)", "i32">, BuildableType<"$_builder.getI32Type()"> {
  let sample = "i32";
}
def Int64 : TypeSet<"type.isInteger(64)", "i64">, BuildableType<"$_builder.getI64Type()"> {
  let sample = "i64";
}

class OperandField<string operandName, TypeSet operandKind, code operandRole, string operandClause = "ins",
           string operandArity = "One", string operandLabel = ""> {
  string name = operandName;
  TypeSet kind = operandKind;
  // What the op does to the bytes behind the operand: a `Role`.
  code role = operandRole;
  // The list that holds it: `ins(...)`, `outs(...)`, "" for bare `(...)`, or
  // "after" for a labelled operand that follows the attributes.
  string clause = operandClause;
  string arity = operandArity;
  // Text before it, as in `fp %x`, `name = %x` or `buf(%x)`.
  string label = operandLabel;
  // Whether the text has it at the end of its list, wherever generic form has it.
  bit comesLast = false;
}
class In<string name, TypeSet kind = Tile, code role = "Read"> : OperandField<name, kind, role>;
class Out<string name = "dst", TypeSet kind = Tile, code role = "Write">
    : OperandField<name, kind, role, "outs">;
class Val<string name, TypeSet kind = Scalar> : OperandField<name, kind, "None">;
class Param<string name, TypeSet kind, code role = "None"> : OperandField<name, kind, role, "">;
class Maybe<OperandField s> : OperandField<s.name, s.kind, s.role, s.clause, "Optional", s.label>;
class Many<OperandField s> : OperandField<s.name, s.kind, s.role, s.clause, "Variadic", s.label>;
class Labelled<string label, OperandField s>
    : OperandField<s.name, s.kind, s.role, s.clause, s.arity, label>;
class Last<OperandField s> : OperandField<s.name, s.kind, s.role, s.clause, s.arity, s.label> { let comesLast = true; }
// Written `name = %x : type` after the attributes.
class Trailing<string name, TypeSet kind> : OperandField<name, kind, "None", "after", "Optional", name # " = ">;

// Scratch on both chips, and scratch that A5 ignores.
def Tmp : Maybe<In<"tmp", Tile, "Scratch">>;
def TmpOnA3 : Maybe<In<"tmp", Tile, "a3 ? Scratch : None">>;
// A source that A3 converts in place, and then restores.
defvar BorrowedOnA3 = "a3 && holds(dst, {I32}) ? ReadWrite : Read";

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

// `default` spells the value of an absent attribute; "" for none.
class AttrField<string attrName, Attr attrType, string attrDefault = ""> {
  string name = attrName;
  // Its key in the custom syntax, where the name cannot be.
  string key = attrName;
  Attr attr = attrType;
  string default = attrDefault;
  string enumName = "";
  bit required = false;
  // An attribute that the call does not hold is reported as ignored, unless it acts
  // in some other way.
  bit actsElsewhere = false;
}
class AttrOf<code check, string text> : Attr<CPred<check>, text> {
  let storageType = "::mlir::Attribute";
  let returnType = "::mlir::Attribute";
  let convertFromStorage = "$_self";
}
class Choice<string name, Enum enumeration, string default = "">
    : AttrField<name, AttrOf<"findCase(enums::" # !cast<string>(enumeration) # ", $_self)",
                           "a " # enumeration.keyword # " case">, default> {
  let enumName = !cast<string>(enumeration);
}
class Number<string name, string default = "">
    : AttrField<name, AttrOf<"isa<IntegerAttr>($_self)", "an integer">, default>;
class Switch<string name, string default = "false">
    : AttrField<name, AttrOf<"isa<BoolAttr>($_self)", "true or false">, default>;
class Required<AttrField s> : AttrField<s.name, s.attr> {
  let enumName = s.enumName;
  let key = s.key;
  let required = true;
}
class Indirect<AttrField s> : AttrField<s.name, s.attr, s.default> {
  let enumName = s.enumName;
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

// Where `test` holds, the library needs the tile `name` in another form: an `Adaptation`.
// `words` say what it would do otherwise.
class Adapt<string name, string form, code test, string words> {
  string operand = name;
  string kind = form;
  code condition = test;
  string cause = words;
  // For the form `Like`: the operand whose C++ type it takes.
  string model = "";
}
class AdaptEach<list<string> names, string form, code test, string words> {
  list<Adapt> all = !foreach(name, names, Adapt<name, form, test, words>);
}
// The library takes `name` and `other` in one C++ type. An alias serves if their elements lie alike.
class AdaptLike<string name, string other, code test = "true">
    : Adapt<name, "Like", test # " && liesLike(stored(" # name # "), stored(" # other # "))",
            "wants " # name # " in the C++ type of " # other> {
  let model = other;
}

// Where `test` holds, pto-isa's simulator needs the overload of `name` in lib/Conversion/Simulator.cpp.
// `words` say what it would do otherwise.
class Overload<string name, code test, string words> : When<test, name> {
  string cause = words;
}

class PTO_Op<string mnemonic, string text, list<Trait> ownTraits = []>
    : Op<PTO_Dialect, mnemonic> {
  let summary = text;

  // In the order of MLIR's generic form.
  list<OperandField> operands = [];
  list<AttrField> attrs = [];
  // The order that generic form had in release 0.1.0, where it differs.
  list<string> formerOrder = [];
  // An ODS assembly format; by default, the lists that the operands name.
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
  // Operands that the scalar pipe touches too, where their condition holds.
  list<When> onScalarPipe = [];
  // Flags that the library sets and awaits inside the call, and a bit for each id that
  // they take. Every alternative that holds counts.
  list<When> ownFlags = [];
  code ownEventIds = "1";
  // Whether its pipe passes through its tiles from front to back, so that it may
  // read a long tile close behind the op that writes it.
  code walksInOrder = "false";
  // Its part in synchronisation: a `SyncKind`.
  string sync = "None";
  // Whom its signal reaches: an `Audience`.
  code audience = "Audience::None";

  // What it costs on the vector pipe: a list of `VectorInstruction`s for each repeat of its
  // largest tile, and one for each row. Transfers and products go by their sizes alone.
  code work = "Other";
  code workPerRow = "";
  // How many elements it touches on the scalar pipe: a `Grain`.
  code scalarWork = "Grain::One";

  // Whether it begins with a barrier on all pipes of its own.
  code startsWithBarrier = "false";
  // Whether it sets up, uses or serves a cross-core pipe.
  bit isFifoOp = false;

  // Whether it does nothing but read its operands and give its results, so that
  // it may go if they are unused. An op that neither does this nor writes, moves
  // or resizes an operand is taken to touch everything.
  bit onlyComputes = false;
  // The handle that it moves, and where to: a `Binding`.
  string bound = "";
  string binding = "None";
  // Whether it changes the valid shape of its tile.
  bit resizes = false;
  // The operand that says which one element it touches behind its pointer.
  string elementOffset = "";
  // Whether its write to a view commutes with others of its like.
  code atomic = "false";
  // Whether later ops may touch its tiles without naming them.
  bit holdsAddresses = false;
  // Whether the vector pipe reaches global memory, which takes vec for a cache.
  code usesSimt = "false";
  // Whether it may work in the part of vec that the library keeps.
  code usesLibraryScratch = "false";
  // The bytes from address 0 of vec that it overwrites.
  int fixedScratchBytes = 0;
  // The first that holds for an operand counts.
  list<Adapt> adaptations = [];
  // Whether the library wants the valid shapes of its vec tiles in their types.
  code needsStaticValidShapes = "false";

  // Operands that no written operand may overlap. Others may, exactly in place.
  list<string> apart = [];
  list<When> apartWhen = [];
  // None, or an operand and the written one whose address it must share.
  list<string> tied = [];
  // Whether it does nothing but tie its first two operands, and goes once they have one address.
  code onlyTies = "false";
  // The type of the operand `tmp` to add if the input has none; null if none is
  // needed.
  code scratch = "";
  // Whether pto-isa also does the work without it.
  code scratchIsOptional = "false";

  // The C++ to emit; lib/Conversion/Calls.cpp explains the `$` forms. Empty for
  // ops that the lowering builds itself.
  string call = "";
  list<When> callWhen = [];
  // The first that holds counts.
  list<Overload> onSimulator = [];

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
      !dag(ins, !foreach(s, operands, !cond(
               !eq(s.arity, "One"): !cast<TypeConstraint>(s.kind),
               !eq(s.arity, "Optional"): !cast<TypeConstraint>(Optional<s.kind>),
               true: !cast<TypeConstraint>(Variadic<s.kind>))),
           !foreach(s, operands, s.name)),
      !dag(ins, !foreach(s, attrs, !if(s.required, s.attr, OptionalAttr<s.attr>)),
           !foreach(s, attrs, s.name)));
  defvar hasRegions = !not(!empty(regions));
  let hasVerifier = true;
  let traits = !listconcat(
      ownTraits, [SpecOpInterface],
      !if(hasRegions, [RecursiveMemoryEffects], [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]),
      !if(!gt(!size(!filter(s, operands, !ne(s.arity, "One"))), 1),
          [AttrSizedOperandSegments], []<Trait>));
  let assemblyFormat = !if(!empty(syntax), ?, syntax);
  let hasCustomAssemblyFormat = !empty(syntax);

  // An op that passes create is registered even if the input does not hold it,
  // and has all of MLIR's builders, which take long to compile. Any other has one:
  // `create(builder, loc, result types..., operands..., attributes...)`, where null
  // stands for an optional operand, and attributes may be left out.
  bit isMadeByPasses = false;
  let skipDefaultBuilders = !not(isMadeByPasses);
  defvar resultNames = !foreach(i, !range(!size(results)), "type" # i);
  let builders = !if(isMadeByPasses, []<OpBuilder>, [OpBuilder<
      !con(!dag(ins, !foreach(name, resultNames, CArg<"::mlir::Type">), resultNames),
           !dag(ins, !foreach(s, operands, CArg<!if(!eq(s.arity, "Variadic"), "::llvm::ArrayRef<::mlir::Value>",
                                                    "::mlir::Value")>),
                !foreach(s, operands, s.name)),
           !dag(ins, !foreach(s, attrs, CArg<"::mlir::Attribute", "{}">), !foreach(s, attrs, s.name))),
      "buildBySpec($_state, getSpec(), {" # !interleave(resultNames, ", ") # "}, {" #
          !interleave(!foreach(s, operands, s.name), ", ") # "}, {" #
          !interleave(!foreach(s, attrs, s.name), ", ") # "});">]);

  code members = "";
  let extraClassDeclaration = members # [{
    static const OpSpec &getSpec() {
      extern const OpSpec specOf}] # NAME # [{;
      return specOf}] # NAME # [{;
    }
  }];
  let extraClassDefinition = [{
    LogicalResult $cppClass::verify() { return verifyBySpec(*this); }
  }] # !if(hasRegions, "", [{
    void $cppClass::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      getEffectsBySpec(*this, effects);
    }
  }]) # !if(!empty(syntax), [{
    ParseResult $cppClass::parse(OpAsmParser &parser, OperationState &state) {
      return parseBySpec(parser, state, getSpec());
    }
    void $cppClass::print(OpAsmPrinter &printer) { printBySpec(printer, *this); }
  }], "");
}

#endif // PTO_DIALECT_RECORD_TD
