//===- Handle.td - Tiles, views and pointers as values --------------------===//

include "pto/Dialect/Families.td"

include "mlir/Interfaces/ViewLikeInterface.td"

// A new handle on the bytes of `source`.
class DerivedOp<string name, string text, TypeSet result, list<Trait> traits = [AlwaysSpeculatable]>
    : PTO_Op<name, text, traits # [ViewLikeOpInterface]> {
  let onlyComputes = true;
  let results = (outs result:$result);
  let members = "Value getViewSource() { return getSource(); }";
}

defvar castSyntax = "$source attr-dict `:` type($source) `->` type($result)";
def ValidRow : Maybe<Val<"valid_row", Idx>>;
def ValidCol : Maybe<Val<"valid_col", Idx>>;

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

def shapeRule : Expect<"isWellShaped(resultTile(op))",
                       "each row or column to fill whole 32-byte blocks, or the tile whole boxes"> {
  let remedy = "adviseShape(resultTile(op))";
}
class Extent<string operand, string extent, string limit, string words>
    : Expect<"staticValue(" # operand # ") >= 0 && staticValue(" # operand # ") <= " # limit # "->" # extent,
             operand # " to be from 0 to the " # words> {
  let remedy = "\"keep " # operand # " in that range, or enlarge the tile\"";
}
class ValidWithin<string tile> : All<[Extent<"valid_row", "rows", tile, "rows of the tile">,
                                      Extent<"valid_col", "cols", tile, "columns of the tile">]>;
// The operand gives the extent that the type leaves open, or repeats it.
class ValidGiven<string operand, string extent, code given = "staticValue(" # operand # ")"> : All<[
    Advise<"pass " # operand # ", or put a number for the ? in the type", [
        Form<operand # " || !hasDynamic" # extent # "(resultTile(op))", "a " # operand # " where the type has none">]>,
    Advise<"drop " # operand # ", or put a ? for that extent in the type", [
        Expect<given # " == resultTile(op)->valid" # extent, operand # " to agree with the type">]>]>;
def ValidShapeGiven
    : All<[ValidGiven<"valid_row", "Rows">, ValidGiven<"valid_col", "Cols">, ValidWithin<"resultTile(op)">]>;
// The type of a window may cap the operand at its size.
class ValidCapped<string operand, string extent, string words> : All<[
    ValidGiven<operand, extent, "std::min(staticValue(" # operand # "), resultTile(op)->" # !tolower(extent) # ")">,
    Where<"hasDynamic" # extent # "(resultTile(op))", "", [Extent<operand, !tolower(extent), "resultTile(op)", words>]>]>;
def SameMemory : Expect<"resultTile(op)->memory == source.memory()", "the result in the memory of source">;
defvar tileType = "!pto.tile_buf<vec, 32x64xf32>";

class AllocOp<string name, string text, TypeSet result> : PTO_Op<name, text> {
  let operands = [Maybe<Val<"addr", Int64>>, ValidRow, ValidCol];
  let results = (outs result:$result);
  let syntax = [{
    (`addr` `=` $addr^)? (`valid_row` `=` $valid_row^)? (`valid_col` `=` $valid_col^)?
    attr-dict `:` type($result)
  }];
  let onlyComputes = true;
  let familyRules = [shapeRule, ValidShapeGiven];
}
let isMadeByPasses = true in
def AllocTileOp : AllocOp<"alloc_tile", "Makes a tile, at a given or a planned address.", Tile> {
  let example = !strconcat("%tile = $op : ", tileType);
}
def AllocMultiTileOp
    : AllocOp<"alloc_multi_tile", "Makes consecutive tiles of one type.", MultiTile> {
  let isMadeByPasses = true;
  let rules = [Expect<"resultTile(op)->compact != Compact::RowPlusOne", "slots without compact=row_plus_one">];
  let example = "%slots = $op : !pto.multi_tile_buf<vec, 32x64xf32, count=2>";
}

class DeclareOp<string name, string text, TypeSet result> : PTO_Op<name, text> {
  let results = (outs result:$result);
  let isMadeByPasses = true;
  let onlyComputes = true;
  let syntax = "attr-dict `->` type($result)";
}
def DeclareTileOp : DeclareOp<"declare_tile", "Makes a tile that a pop will place.", Tile> {
  let rules = [Warn<[shapeRule]>];
  let example = !strconcat("%tile = $op -> ", tileType);
}
def DeclareGlobalOp : DeclareOp<"declare_global", "Makes a view that a pipe will place.", View> {
  let attrs = [AttrField<"strides", DenseI64ArrayAttr>, Choice<"layout", LayoutMode>];
  let example = "%entry = $op -> !pto.tensor_view<32x64xf32>";
}

def MultiTileGetOp : DerivedOp<"multi_tile_get", "Selects one slot of a multi-buffer.", Tile> {
  let isMadeByPasses = true;
  let operands = [Val<"source", MultiTile>, Val<"slot", Idx>];
  let syntax = "$source `[` $slot `]` attr-dict `:` type($source) `->` type($result)";
  defvar whole = "cast<MultiTileBufType>(source.type())";
  let rules = [Expect<whole # ".getSlotType() == resultTile(op)", "the result to be a slot of source">,
               Expect<whole # ".getCount() > uint64_t(staticValue(slot))", "slot to be one of those in source">];
  let example = [{%slots = pto.alloc_multi_tile : !pto.multi_tile_buf<vec, 32x64xf32, count=2>
  %tile = $op %slots[%slot] : !pto.multi_tile_buf<vec, 32x64xf32, count=2> -> !pto.tile_buf<vec, 32x64xf32>}];
}

def SubViewOp : DerivedOp<"subview", "Names a window of a tile.", Tile> {
  let operands = [Val<"source", Tile>, Many<Val<"offsets", Idx>>, ValidRow, ValidCol];
  let attrs = [Required<AttrField<"sizes", I64ArrayAttr>>];
  let rules = [Form<"offsets.values().size() == 2", "a row and a column offset">, SameMemory,
               Advise<"bitcast it afterwards", [
                   Expect<"resultTile(op)->element == source->element", "the result to keep the element type">]>,
               Advise<"give the result those rows and columns", [
                   Expect<"sizesAgree(getAsOpFoldResult(cast<ArrayAttr>(sizes.get())), {resultTile(op)->rows, resultTile(op)->cols}) || "
                          "sizesAgree(getAsOpFoldResult(cast<ArrayAttr>(sizes.get())), {resultTile(op)->validRows, resultTile(op)->validCols})",
                          "sizes to agree with the type">]>,
               AdviseOn<"source", "cut the sizes to {0}, or enlarge it", [
                   Expect<"sizesFit(sizes, source)", "the window to be no larger than source, and no size to be negative">]>,
               Limit<"lower the offsets, or the valid shape", [
                   Expect<"mayFit(op, source, offsets)", "the valid part of the window to end within source">]>,
               Expect<"startsOnByte(source, offsets)", "the window to start on a byte; use textract">,
               ValidCapped<"valid_row", "Rows", "rows of the tile">,
               ValidCapped<"valid_col", "Cols", "columns of the tile">];
  let syntax = [{
    $source `[` $offsets `]` `sizes` $sizes (`valid` `[` $valid_row^ `,` $valid_col `]`)?
    attr-dict `:` type($source)
    custom<SubviewType>(ref(type($source)), ref($sizes), ref($valid_row), ref($valid_col), type($result))
  }];
  let example = "%part = $op %source[%offsets, %offsets] sizes [8, 64] : $source -> !pto.tile_buf<vec, 8x64xf32>";
}

def FitsSource : AtLeast<"source", "source->bytes()", "resultTile(op)->bytes()", "the bytes of source to cover the result"> {
  let remedy = Say<"make the result no larger than {0}", "source">.text;
}

let operands = [Val<"source", Tile>], syntax = castSyntax in {
let isMadeByPasses = true in
def TReshapeOp : DerivedOp<"treshape", "Names a tile's bytes with another shape.", Tile> {
  let rules = [SameMemory, FitsSource, Warn<[shapeRule]>,
               AdviseOn<"source", "keep the size of {0}, or reshape a subview of it", [
                   Expect<"denseBits(&resultTile(op).getInfo()) == denseBits(source.operator->())",
                          "the result to have the bytes of source">]>,
               Advise<"change the layout with a tmov", [
                   Expect<"resultTile(op)->isBoxed() == source->isBoxed()", "boxes in both tiles or in neither">]>];
  let example = "%flat = $op %source : $source -> !pto.tile_buf<vec, 1x2048xf32>";
}
def BitcastOp : DerivedOp<"bitcast", "Names a tile's bytes with another element type.", Tile> {
  let rules = [SameMemory, FitsSource, Warn<[shapeRule]>];
  let example = "%bits = $op %source : $source -> !pto.tile_buf<vec, 32x64xi32>";
}
def TileBufAddrOp : DerivedOp<"tile_buf_addr", "Points at a tile's first element.", Pointer> {
  let call = "($result:type) $source.data()";
  let holdsAddresses = true;
  let example = "%first = $op %source : $source -> !pto.ptr<f32, vec>";
}
}

def TAssignOp : DerivedOp<"tassign", "Moves a tile to another address.", Tile,
                          [AllTypesMatch<["source", "result"]>]> {
  let operands = [Val<"source", Tile>, Val<"addr", Int64>];
  let onlyComputes = false;
  let bound = "source";
  let binding = "Address";
  let syntax = "$source `,` $addr attr-dict `:` type($source) `->` type($result)";
  let example = "%moved = $op %source, %addr : $source -> $source";
  let exampleLevel = 3;
}

def CopyHandleOp : PTO_Op<"copy_handle", "Makes a handle with the address and valid shape that another has now.",
                          [AllTypesMatch<["source", "result"]>]> {
  let operands = [Val<"source", TileOrView>];
  let results = (outs TileOrView:$result);
  let syntax = "$source attr-dict `:` type($source)";
  let onlyComputes = true;
  let example = "%copy = $op %source : $source";
}

def SetValidShapeOp : PTO_Op<"set_validshape", "Changes how much of a tile is valid."> {
  let resizes = true;
  let operands = [Val<"source", Tile>, Val<"valid_row", Idx>, Val<"valid_col", Idx>];
  let syntax = "$source `,` $valid_row `,` $valid_col attr-dict `:` type($source)";
  let isMadeByPasses = true;
  let rules = [Advise<"declare it so, and give its first valid shape as operands", [
                   Form<"hasDynamicRows(source) && hasDynamicCols(source)", "source to have valid=?x?">]>,
               ValidWithin<"source">];
  let sample = ["source: vec, 32x64xf32, valid=?x?"];
  let example = "$op %source, %valid_row, %valid_col : $source";
}

def GetValidShapeOp : PTO_Op<"get_validshape", "Reads how much of a tile is valid."> {
  let operands = [Val<"source", Tile>];
  let results = (outs Index:$valid_row, Index:$valid_col);
  let onlyComputes = true;
  let syntax = "$source attr-dict `:` type($source)";
  let example = "%rows, %cols = $op %source : $source";
}

class ValidExtentOp<string extent>
    : PTO_Op<"tile_valid_" # extent, "Reads how many " # !subst("cols", "columns", extent) # " of a tile are valid."> {
  let operands = [Val<"source", Tile>];
  let results = (outs Index:$result);
  let syntax = castSyntax;
  let onlyComputes = true;
  let example = "%extent = $op %source : $source -> index";
}
def TileValidRowsOp : ValidExtentOp<"rows">;
def TileValidColsOp : ValidExtentOp<"cols">;

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

class PerDimension<string first, string second, string type> : Form<
    first # ".values().size() == getRank(" # type # ") && " # second # ".values().size() == getRank(" # type # ")",
    "one of " # first # " and one of " # second # " for each dimension">;
class SizesAgree<string sizes> : Expect<
    "sizesAgree(getAsOpFoldResult(" # sizes # ".values()), cast<ViewType>(resultType(op)).getShape())",
    sizes # " to agree with the type">;
def KeepsElement : Expect<"getElement(getElementType(resultType(op))) == getElement(source.elementType())",
                          "the result to keep the element type">;
def LayoutAgrees : Expect<"!layout || !cast<ViewType>(resultType(op)).getLayout() || "
                          "cast<ViewType>(resultType(op)).getLayout() == layout.get()",
                          "layout to agree with the type">;

def MakeTensorViewOp : DerivedOp<"make_tensor_view", "Gives a pointer a shape and strides.", View> {
  let operands = [Val<"source", Pointer>, Many<Val<"shape", Idx>>, Many<Val<"strides", Idx>>];
  let attrs = [Choice<"layout", LayoutMode>];
  let syntax = [{
    $source `,` `shape` `=` `[` $shape `]` `,` `strides` `=` `[` $strides `]` attr-dict
    `:` custom<ViewOfPointer>(ref($source), type($source), type($result))
  }];
  let rules = [PerDimension<"shape", "strides", "resultType(op)">, KeepsElement, LayoutAgrees, SizesAgree<"shape">];
  let example = "%view = $op %source, shape = [%shape], strides = [%strides] : !pto.tensor_view<?xf32>";
}

def PartitionViewOp : DerivedOp<"partition_view", "Names a window of a view.", View> {
  let operands = [Val<"source", View>, Many<Val<"offsets", Idx>>, Many<Val<"sizes", Idx>>];
  let attrs = [Choice<"layout", LayoutMode>];
  let syntax = [{
    $source `,` `offsets` `=` `[` $offsets `]` `,` `sizes` `=` `[` $sizes `]` attr-dict
    `:` type($source) custom<WindowType>(ref(type($source)), ref($sizes), type($result))
  }];
  let rules = [PerDimension<"offsets", "sizes", "source.type()">, KeepsElement, LayoutAgrees, SizesAgree<"sizes">];
  let sample = ["source: !pto.tensor_view<?xf32>"];
  let example = "%window = $op %source, offsets = [%offsets], sizes = [%sizes] : $source";
}

class ViewQueryOp<string name, string text> : PTO_Op<name, text, [AlwaysSpeculatable]> {
  let operands = [Val<"source", View>, Val<"dim", Idx>];
  let results = (outs Index:$result);
  let onlyComputes = true;
  let syntax = "$source `,` $dim attr-dict `:` type($source) `->` type($result)";
  let rules = [Expect<"uint64_t(staticValue(dim)) < getRank(source.type())", "dim to be a dimension of source">];
  let sample = ["dim: "];
  let example = [{%dim = arith.constant 1 : index
  %number = $op %source, %dim : $source -> index}];
}
def GetViewDimOp : ViewQueryOp<"get_tensor_view_dim", "Reads one extent of a view.">;
def GetViewStrideOp : ViewQueryOp<"get_tensor_view_stride", "Reads one stride of a view.">;

//===----------------------------------------------------------------------===//
// Pointers
//===----------------------------------------------------------------------===//

def AddPtrOp : DerivedOp<"addptr", "Advances a pointer by a number of elements.", Pointer,
                         [AlwaysSpeculatable, AllTypesMatch<["source", "result"]>]> {
  let operands = [Val<"source", Pointer>, Val<"offset", Offset>];
  let syntax = [{
    $source `,` $offset attr-dict `:` custom<Pointer>(type($source)) ``
    custom<OffsetType>(type($offset)) `->` custom<Pointer>(type($result))
  }];
  let call = "$source + $offset";
  let example = "%next = $op %source, %offset : $source -> $source";
}

class PointerCastOp<string name, string text, TypeSet from, TypeSet to> : PTO_Op<name, text, [AlwaysSpeculatable]> {
  let operands = [Val<"source", from>];
  let results = (outs to:$result);
  let onlyComputes = true;
  let syntax = "$source attr-dict `:` custom<Pointer>(type($source)) `->` custom<Pointer>(type($result))";
  let call = "($result:type) $source";
  let example = "%cast = $op %source : $source -> " # to.sample;
}
def PointerOrInt : TypeSet<"isPointer(type) || type.isIntOrIndex()", "a pointer or an integer"> {
  let sample = "!pto.ptr<f32>";
}
def PtrToIntOp : PointerCastOp<"ptrtoint", "Reads a pointer as a byte address.", Pointer, Int64>;
def IntToPtrOp : PointerCastOp<"inttoptr", "Reads a byte address as a pointer.", Int64, Pointer>;
def CastPtrOp : PointerCastOp<"castptr", "Casts between pointers and byte addresses.",
                              PointerOrInt, PointerOrInt> {
  let callWhen = [When<"isNarrowInteger(source.type())", "($result:type) $&ptoas_unsigned<$source:bits>($source)">,
                  When<"resultType(op).isInteger(1)", "(uint64_t) $source & 1">,
                  When<"isNarrowInteger(resultType(op))", "$&ptoas_wrap<$result:bits>((uint64_t) $source)">];
  let rules = [Expect<"isPointer(source.type()) || isPointer(resultType(op))", "a pointer on one side">,
               Expect<"!isPointer(source.type()) || !isPointer(resultType(op)) || "
                      "asPointer(source.type()).getMemory() == asPointer(resultType(op)).getMemory()",
                      "two pointers to be into one memory">];
}

//===----------------------------------------------------------------------===//
// Sections
//===----------------------------------------------------------------------===//

class SectionOp<string core>
    : PTO_Op<"section." # core, "Holds code for the " # core # " core alone.",
             [SingleBlock, NoTerminator, NoRegionArguments]> {
  let isMadeByPasses = true;
  let regions = (region SizedRegion<1>:$body);
  let syntax = "custom<Section>($body) attr-dict";
  let example = "$op { pto.barrier <PIPE_ALL> }";
}
def CubeSectionOp : SectionOp<"cube">;
def VectorSectionOp : SectionOp<"vector">;
