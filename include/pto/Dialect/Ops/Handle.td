//===- Handle.td - Tiles, views and pointers as values --------------------===//

include "pto/Dialect/Record.td"

include "mlir/Interfaces/ViewLikeInterface.td"

// A new handle on the bytes of `source`.
class DerivedOp<string name, string text, Kind result, list<Trait> traits = [Pure]>
    : PTO_Op<name, text, traits # [ViewLikeOpInterface]> {
  let results = (outs result:$result);
  let hasBuilders = true;
  let members = "Value getViewSource() { return getSource(); }";
}

defvar castSyntax = "$source attr-dict `:` type($source) `->` type($result)";
def ValidRow : Maybe<Val<"valid_row", Idx>>;
def ValidCol : Maybe<Val<"valid_col", Idx>>;

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

class AllocOp<string name, string text, Kind result> : PTO_Op<name, text> {
  let slots = [Maybe<Val<"addr", Int64>>, ValidRow, ValidCol];
  let results = (outs result:$result);
  let hasBuilders = true;
  let syntax = [{
    (`addr` `=` $addr^)? (`valid_row` `=` $valid_row^)? (`valid_col` `=` $valid_col^)?
    attr-dict `:` type($result)
  }];
}
def AllocTileOp : AllocOp<"alloc_tile", "Makes a tile, at a given or a planned address.", Tile>;
def AllocMultiTileOp
    : AllocOp<"alloc_multi_tile", "Makes consecutive tiles of one type.", MultiTile>;

class DeclareOp<string name, string text, Kind result> : PTO_Op<name, text> {
  let results = (outs result:$result);
  let hasBuilders = true;
  let syntax = "attr-dict `->` type($result)";
}
def DeclareTileOp : DeclareOp<"declare_tile", "Makes a tile that a pop will place.", Tile>;
def DeclareGlobalOp : DeclareOp<"declare_global", "Makes a view that a pipe will place.", View> {
  let settings = [Setting<"strides", DenseI64ArrayAttr>, Choice<"layout", LayoutMode>];
}

def MultiTileGetOp : DerivedOp<"multi_tile_get", "Selects one slot of a multi-buffer.", Tile> {
  let slots = [Val<"source", MultiTile>, Val<"slot", Idx>];
  let syntax = "$source `[` $slot `]` attr-dict `:` type($source) `->` type($result)";
}

def SubViewOp : DerivedOp<"subview", "Names a window of a tile.", Tile> {
  let slots = [Val<"source", Tile>, Many<Val<"offsets", Idx>>, ValidRow, ValidCol];
  let settings = [Required<Setting<"sizes", I64ArrayAttr>>];
  let rules = [Form<"offsets.values().size() == 2", "a row and a column offset">];
  let syntax = [{
    $source `[` $offsets `]` `sizes` $sizes (`valid` `[` $valid_row^ `,` $valid_col `]`)?
    attr-dict `:` type($source) `->` type($result)
  }];
}

let slots = [Val<"source", Tile>], syntax = castSyntax in {
def TReshapeOp : DerivedOp<"treshape", "Names a tile's bytes with another shape.", Tile>;
def BitcastOp : DerivedOp<"bitcast", "Names a tile's bytes with another element type.", Tile>;
def TileBufAddrOp : DerivedOp<"tile_buf_addr", "Points at a tile's first element.", Pointer> {
  let call = "($result:type) $source.data()";
}
}

def TAssignOp : DerivedOp<"tassign", "Moves a tile to another address.", Tile,
                          [AllTypesMatch<["source", "result"]>]> {
  let slots = [In<"source", Tile, "Bind">, Val<"addr", Int64>];
  let syntax = "$source `,` $addr attr-dict `:` type($source) `->` type($result)";
}

def SetValidShapeOp : PTO_Op<"set_validshape", "Changes how much of a tile is valid."> {
  let slots = [Val<"source", Tile>, Val<"valid_row", Idx>, Val<"valid_col", Idx>];
  let syntax = "$source `,` $valid_row `,` $valid_col attr-dict `:` type($source)";
  let hasBuilders = true;
  let call = "$source.SetValidShape($valid_row, $valid_col)";
}

def GetValidShapeOp : PTO_Op<"get_validshape", "Reads how much of a tile is valid."> {
  let slots = [Val<"source", Tile>];
  let results = (outs Index:$valid_row, Index:$valid_col);
  let syntax = "$source attr-dict `:` type($source)";
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

def MakeTensorViewOp : DerivedOp<"make_tensor_view", "Gives a pointer a shape and strides.", View> {
  let slots = [Val<"source", Pointer>, Many<Val<"shape", Idx>>, Many<Val<"strides", Idx>>];
  let settings = [Choice<"layout", LayoutMode>];
  let syntax = [{
    $source `,` `shape` `=` `[` $shape `]` `,` `strides` `=` `[` $strides `]` attr-dict
    `:` custom<ViewOfPointer>(ref($source), type($source), type($result))
  }];
}

def PartitionViewOp : DerivedOp<"partition_view", "Names a window of a view.", View> {
  let slots = [Val<"source", View>, Many<Val<"offsets", Idx>>, Many<Val<"sizes", Idx>>];
  let settings = [Choice<"layout", LayoutMode>];
  let syntax = [{
    $source `,` `offsets` `=` `[` $offsets `]` `,` `sizes` `=` `[` $sizes `]` attr-dict
    `:` type($source) custom<WindowType>(ref(type($source)), ref($sizes), type($result))
  }];
}

class ViewQueryOp<string name, string text> : PTO_Op<name, text, [Pure]> {
  let slots = [Val<"source", View>, Val<"dim", Idx>];
  let results = (outs Index:$result);
  let syntax = "$source `,` $dim attr-dict `:` type($source) `->` type($result)";
}
def GetViewDimOp : ViewQueryOp<"get_tensor_view_dim", "Reads one extent of a view.">;
def GetViewStrideOp : ViewQueryOp<"get_tensor_view_stride", "Reads one stride of a view.">;

//===----------------------------------------------------------------------===//
// Pointers
//===----------------------------------------------------------------------===//

def AddPtrOp : DerivedOp<"addptr", "Advances a pointer by a number of elements.", Pointer,
                         [Pure, AllTypesMatch<["source", "result"]>]> {
  let slots = [Val<"source", Pointer>, Val<"offset", Idx>];
  let syntax = [{
    $source `,` $offset attr-dict `:` custom<Pointer>(type($source)) `->`
    custom<Pointer>(type($result))
  }];
  let call = "$source + $offset";
}

class PointerCastOp<string name, string text, Kind from, Kind to> : PTO_Op<name, text, [Pure]> {
  let slots = [Val<"source", from>];
  let results = (outs to:$result);
  let syntax = castSyntax;
  let call = "($result:type) $source";
}
def PointerOrInt : Kind<"isPointer(type) || type.isInteger(64)", "a pointer or i64">;
def PtrToIntOp : PointerCastOp<"ptrtoint", "Reads a pointer as a byte address.", Pointer, Int64>;
def IntToPtrOp : PointerCastOp<"inttoptr", "Reads a byte address as a pointer.", Int64, Pointer>;
def CastPtrOp : PointerCastOp<"castptr", "Casts between pointers and byte addresses.",
                              PointerOrInt, PointerOrInt>;

//===----------------------------------------------------------------------===//
// Sections
//===----------------------------------------------------------------------===//

class SectionOp<string core>
    : PTO_Op<"section." # core, "Holds code for the " # core # " core alone.",
             [SingleBlock, NoTerminator, NoRegionArguments]> {
  let hasBuilders = true;
  let regions = (region SizedRegion<1>:$body);
  let syntax = "custom<Section>($body) attr-dict";
}
def CubeSectionOp : SectionOp<"cube">;
def VectorSectionOp : SectionOp<"vector">;
