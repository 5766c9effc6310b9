//===- Scalar.td - Single elements, stack objects and debugging -----------===//

include "pto/Dialect/Families.td"

class Gives<string operand>
    : Expect<"resultType(op) == " # operand # ".elementType()", "the result to be an element of " # operand>;
class Takes<string operand>
    : Expect<"value.type() == " # operand # ".elementType()", "value to be an element of " # operand>;

class ElementLoadOp<string name, string text> : PTO_Op<name, text> {
  let operands = [In<"ptr", Pointer>, Val<"offset", Offset>];
  let results = (outs AnyType:$result);
  let syntax = [{
    $ptr `[` $offset `]` attr-dict `:` custom<Pointer>(type($ptr)) `` custom<OffsetType>(type($offset))
    `->` type($result)
  }];
  let pipes = "S";
  let elementOffset = "offset";
  let onlyComputes = true;
  let call = "$ptr[$offset]";
  let rules = [Gives<"ptr">];
  let example = "%value = $op %ptr[%offset] : $ptr -> f32";
}
def LoadElementOp : ElementLoadOp<"load", "Reads one element through a pointer.">;
def LoadScalarOp : ElementLoadOp<"load_scalar", "An older spelling of load.">;

class ElementStoreOp<string name, string text> : PTO_Op<name, text> {
  let operands = [Out<"ptr", Pointer, "PartialWrite">, Val<"offset", Offset>, Val<"value", Anything>];
  let syntax = [{
    $value `,` $ptr `[` $offset `]` attr-dict `:` custom<Pointer>(type($ptr)) `,`
    custom<StoredTypes>(type($offset), type($value))
  }];
  let pipes = "S";
  let elementOffset = "offset";
  let call = "$ptr[$offset] = $value";
  let rules = [Takes<"ptr">];
  let sample = ["value: f32"];
  let example = "$op %value, %ptr[%offset] : $ptr, f32";
}
def StoreElementOp : ElementStoreOp<"store", "Writes one element through a pointer.">;
def StoreScalarOp : ElementStoreOp<"store_scalar", "An older spelling of store.">;

def TGetValOp : PTO_Op<"tgetval", "Reads one element of a tile."> {
  let operands = [In<"src">, Val<"offset", Idx>];
  let results = (outs Scalar:$result);
  let syntax = [{
    `ins` `(` $src `,` $offset `:` type($src) `,` type($offset) `)` `outs` `:` type($result) attr-dict
  }];
  let pipes = "S";
  let onlyComputes = true;
  let call = "$src.GetValue($offset)";
  let rules = [InMemory<["src"], ["Vec"]>, Gives<"src">];
  let example = "%value = $op$lists outs : f32";
}

def TSetValOp : PTO_Op<"tsetval", "Writes one element of a tile."> {
  let operands = [Out<"dst", Tile, "PartialWrite">, Val<"offset", Idx>, Val<"value">];
  let pipes = "S";
  let call = "$dst.SetValue($offset, $value)";
  let rules = [InMemory<["dst"], ["Vec"]>, Takes<"dst">];
}

class CoreQueryOp<string name, string text, string builtin> : PTO_Op<name, text, [AlwaysSpeculatable]> {
  let results = (outs I64:$result);
  let syntax = "attr-dict";
  let onlyComputes = true;
  let call = builtin # "()";
  let example = "%number = $op";
}
def GetBlockIdxOp : CoreQueryOp<"get_block_idx", "Gives the index of this block.", "get_block_idx">;
def GetBlockNumOp : CoreQueryOp<"get_block_num", "Gives the number of blocks.", "get_block_num">;
def GetSubBlockIdxOp
    : CoreQueryOp<"get_subblock_idx", "Gives the index of this vector core.", "get_subblockid">;
def GetSubBlockNumOp
    : CoreQueryOp<"get_subblock_num", "Gives the number of vector cores.", "get_subblockdim">;
// Unlike the others it may have any value, so it is not one of the core queries.
def GetL2CacheOffsetOp
    : PTO_Op<"get_l2_cache_offset", "Gives the bytes from an address to its uncached alias."> {
  let results = (outs I64:$result);
  let syntax = "attr-dict";
  let onlyComputes = true;
  let call = "get_l2_cache_offset()";
  let example = "%bytes = $op";
}

//===----------------------------------------------------------------------===//
// Arithmetic that no one `arith` op expresses; ScalarSpellings.cpp has the rest
//===----------------------------------------------------------------------===//

def NegIOp : PTO_Op<"negi", "Negates an integer, and wraps.", [AlwaysSpeculatable, AllTypesMatch<["value", "result"]>]> {
  let operands = [Val<"value", Integer>];
  let results = (outs Integer:$result);
  let onlyComputes = true;
  let syntax = "$value `` custom<Licence>(ref($value)) attr-dict `:` type($value)";
  let example = "%negative = $op %value : $value";
}

def Float : TypeSet<"isa<FloatType>(type)", "a float"> { let sample = "f32"; }
def FToFOp : PTO_Op<"ftof", "Converts a float to another type.", [AlwaysSpeculatable]> {
  let operands = [Val<"value", Float>];
  let attrs = [Choice<"rounding", ScalarRoundMode, "r">];
  let results = (outs Float:$result);
  let onlyComputes = true;
  let syntax = [{
    $value custom<Rounding>($rounding) `` custom<Licence>(ref($value)) attr-dict
    `:` type($value) `->` type($result)
  }];
  let rules = [Expect<[{rounding != "h"}], "a rounding other than h, which is for hif8">];
  let example = "%narrow = $op %value round(z) : $value -> f16";
}

//===----------------------------------------------------------------------===//
// Objects on the stack
//===----------------------------------------------------------------------===//

def LocalArray : TypeOf<"LocalArrayType", "a local array"> {
  let sample = "!pto.local_array<4xi32>";
}
def Struct : TypeOf<"StructType", "a struct"> {
  let sample = "!pto.struct<i32, f32>";
}
def EventIds : TypeOf<"EventIdArrayType", "an array of event ids"> {
  let sample = "!pto.eventid_array<4>";
}

class StackObjectOp<string name, string text, TypeSet kind> : PTO_Op<"declare_" # name, text> {
  let results = (outs kind:$result);
  let syntax = "attr-dict `->` type($result)";
  let onlyComputes = true;
  let call = "{}";
  let example = "%object = $op -> " # kind.sample;
}
def DeclareLocalArrayOp : StackObjectOp<"local_array", "Makes an array of zeros.", LocalArray>;
def DeclareStructOp : StackObjectOp<"struct", "Makes a struct of zeros.", Struct>;
def DeclareEventIdArrayOp : StackObjectOp<"eventid_array", "Makes an array of event ids.", EventIds>;

def FullyIndexed : Form<"indices.values().size() == getRank(array.type())", "an index per dimension of array">;
class OnStack<string name, TypeSet kind, code use> {
  code text = "%object = pto.declare_" # name # " -> " # kind.sample # "\n  " # !subst("$type", kind.sample, use);
}

def LocalArrayGetOp : PTO_Op<"local_array_get", "Reads one element of a local array."> {
  let operands = [In<"array", LocalArray>, Many<Val<"indices", Idx>>];
  let onlyComputes = true;
  let results = (outs Scalar:$result);
  let syntax = "$array `[` $indices `]` attr-dict `:` type($array) `->` type($result)";
  let call = "$array$indices:subscripts";
  let rules = [FullyIndexed, Gives<"array">];
  let sample = ["array: "];
  let example = OnStack<"local_array", LocalArray, "%value = $op %object[%indices] : $type -> i32">.text;
}
def LocalArraySetOp : PTO_Op<"local_array_set", "Writes one element of a local array."> {
  let operands = [In<"array", LocalArray, "PartialWrite">, Many<Val<"indices", Idx>>, Val<"value">];
  let syntax = "$array `[` $indices `]` `,` $value attr-dict `:` type($array) `,` type($value)";
  let call = "$array$indices:subscripts = $value";
  let rules = [FullyIndexed, Takes<"array">];
  let sample = ["array: ", "value: i32"];
  let example = OnStack<"local_array", LocalArray, "$op %object[%indices], %value : $type, i32">.text;
}

let attrs = [Required<AttrField<"path", DenseI64ArrayAttr>>] in {
def StructGetOp : PTO_Op<"struct_get", "Reads one field of a struct."> {
  let operands = [In<"object", Struct>];
  let onlyComputes = true;
  let results = (outs Scalar:$result);
  let syntax = "$object `` $path attr-dict `:` type($object) `->` type($result)";
  let callWhen = [When<"isa<BlockArgument>(object.value())", "$object->$path">];
  let call = "$object.$path";
  let sample = ["object: "];
  let example = OnStack<"struct", Struct, "%value = $op %object[1] : $type -> f32">.text;
  let rules = [Expect<"getField(object, path) == resultType(op)", "path to lead to a field of the result's type">];
}
def StructSetOp : PTO_Op<"struct_set", "Writes one field of a struct."> {
  let operands = [In<"object", Struct, "PartialWrite">, Val<"value">];
  let syntax = "$object `` $path `,` $value attr-dict `:` type($object) `,` type($value)";
  let callWhen = [When<"isa<BlockArgument>(object.value())", "$object->$path = $value">];
  let call = "$object.$path = $value";
  let sample = ["object: "];
  let example = OnStack<"struct", Struct, "$op %object[1], %value : $type, f32">.text;
  let rules = [Expect<"getField(object, path) == value.type()", "path to lead to a field of the type of value">];
}
}

def EventIdArrayGetOp : PTO_Op<"eventid_array_get", "Reads one event id."> {
  let operands = [In<"array", EventIds>, Val<"index", Idx>];
  let onlyComputes = true;
  let results = (outs Index:$result);
  let syntax = "$array `[` $index `]` attr-dict `:` type($array)";
  let call = "$array[$index]";
  let sample = ["array: "];
  let example = OnStack<"eventid_array", EventIds, "%id = $op %object[%index] : $type">.text;
}
def EventIdArraySetOp : PTO_Op<"eventid_array_set", "Writes one event id."> {
  let operands = [In<"array", EventIds, "PartialWrite">, Val<"index", Idx>, Val<"value", Idx>];
  let syntax = "$array `[` $index `]` `,` $value attr-dict `:` type($array)";
  let call = "$array[$index] = $value";
  let sample = ["array: "];
  let example = OnStack<"eventid_array", EventIds, "$op %object[%index], %value : $type">.text;
}

//===----------------------------------------------------------------------===//
// Debugging
//===----------------------------------------------------------------------===//

def TPrintOp : PTO_Op<"tprint", "Prints a tile or a view."> {
  let operands = [In<"src", TileOrView>, Maybe<In<"workspace", View, "Scratch">>];
  let attrs = [Choice<"printFormat", PrintFormatMode, "width8_precision4">];
  let typed = "src";
  let pipes = "S";
  let call = "TPRINT<$printFormat>($src, $workspace)";
  let a3 = Integers # Floats;
  let a5 = a3;
  // Tiles of the cube core go through the workspace.
  let rules = [Form<"workspace ? src.isTile() : src.isView() || src.in(Vec)",
                    "a tile and a workspace, or else a vec tile or a view">];
}

def PrintOp : PTO_Op<"print", "Prints a scalar with a printf format."> {
  let operands = [Val<"scalar">];
  let attrs = [Required<AttrField<"format", StrAttr>>];
  let syntax = "`ins` `(` $format `,` $scalar `:` type($scalar) `)` attr-dict";
  let call = "cce::printf($format, $scalar)";
  let example = [{$op ins("%f", %scalar : f32)}];
  defvar letters = [{StringRef(isa<FloatType>(scalar.type()) ? "aAeEfFgG" : "cdiouxX")}];
  let rules = [
      Expect<[{StringRef("aAeEfFgGcdiouxX").contains(getConversions(format)) && getConversions(format).size() < 2}],
             "a format with at most one conversion, of a number">,
      Warn<[Expect<letters # ".contains(getConversions(format))", "the conversion to suit the scalar">]>];
}

def Condition : TypeSet<"type.isInteger(1)", "i1"> { let sample = "i1"; }
def AssertOp : PTO_Op<"assert", "Prints a message and stops the kernel, unless a condition holds."> {
  let operands = [Val<"condition", Condition>];
  let attrs = [AttrField<"message", StrAttr>];
  let syntax = "$condition attr-dict `:` type($condition)";
  let callWhen = [When<"message", "DEBUG_CHECK($condition, $message)">];
  let call = [{DEBUG_CHECK($condition, \"assertion failed\")}];
  let example = [{$op %condition {message = "too many rows"} : i1}];
}

def TrapOp : PTO_Op<"trap", "Stops the kernel."> {
  let syntax = "attr-dict";
  let call = "trap()";
}
