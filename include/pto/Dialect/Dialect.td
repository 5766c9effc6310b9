//===- Dialect.td - The pto dialect, its types and attributes -------------===//

#ifndef PTO_DIALECT_DIALECT_TD
#define PTO_DIALECT_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def PTO_Dialect : Dialect {
  let name = "pto";
  let cppNamespace = "::mlir::pto";
  let summary = "Tile operations for Ascend NPUs.";
  let extraClassDeclaration = [{
    Type parseType(DialectAsmParser &parser) const override;
    void printType(Type type, DialectAsmPrinter &printer) const override;
    Attribute parseAttribute(DialectAsmParser &parser, Type type) const override;
    void printAttribute(Attribute attr, DialectAsmPrinter &printer) const override;

    std::optional<ParseOpHook> getParseOperationHook(StringRef name) const override;

    /// Loads the dialect with only the ops that `text` may hold and those that
    /// passes make, or adds them. Registering all takes as long as parsing a
    /// kernel does.
    static PTODialect *loadFor(StringRef text, MLIRContext *context);
    /// Adds ops that a pass seldom makes, if `loadFor` left them out.
    template <typename... Ops> static void require(MLIRContext *context) {
      if ((!RegisteredOperationName::lookup(Ops::getOperationName(), context) || ...))
        context->getLoadedDialect<PTODialect>()->addOps(
            [](StringRef name, const OpSpec &) { return ((name == Ops::getOperationName()) || ...); });
    }
    /// Adds all the ops that `loadFor` left out.
    void addAllOps();

    /// Whether MLIR's verifier checks the rules of the records. A pipeline that
    /// runs `checkOps`, which reports more, need not do so twice.
    bool verifiesRules = true;

  private:
    struct WithoutOps {};
    PTODialect(MLIRContext *context, WithoutOps);
    void addTypesAndAttributes();
    void addOpsFor(StringRef text);

    using OpFilter = function_ref<bool(StringRef name, const OpSpec &)>;
    void addOps(OpFilter wanted);
    /// Each family of ops defines its own.
    template <typename Family> void addFamily(OpFilter wanted);
    template <typename... Ops> void addEach(OpFilter wanted) {
      ((wanted(Ops::getOperationName(), Ops::getSpec()) ? addOperations<CheckedOp<Ops>>() : void()), ...);
    }
    /// Front ends repeat a few long types on every line.
    mutable llvm::StringMap<Type> typesBySpelling;
  }];
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

class PTO_Type<string name, string keyword, string text>
    : TypeDef<PTO_Dialect, name> {
  let mnemonic = keyword;
  let summary = text;
}

class ShapedPTOType<string name, string keyword, string text>
    : PTO_Type<name, keyword, text> {
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, "Type":$elementType);
  let assemblyFormat = "`<` custom<Shaped>($shape, $elementType) `>`";
  let genVerifyDecl = 1;
}

// The layout is null where the type leaves it open.
class ViewPTOType<string name, string keyword, string text>
    : ShapedPTOType<name, keyword, text> {
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, "Type":$elementType,
                        OptionalParameter<"Attribute">:$layout);
  let assemblyFormat = "`<` custom<Shaped>($shape, $elementType) (`,` $layout^)? `>`";
}

def HiF8Type : PTO_Type<"HiF8", "hif8", "HiFloat8">;
def F8E8M0Type : PTO_Type<"F8E8M0", "f8E8M0", "MX block exponent">;
def F4E1M2x2Type : PTO_Type<"F4E1M2x2", "f4E1M2x2", "two E1M2 floats in a byte">;
def F4E2M1x2Type : PTO_Type<"F4E2M1x2", "f4E2M1x2", "two E2M1 floats in a byte">;

def PtrType : PTO_Type<"Ptr", "ptr", "pointer"> {
  let parameters = (ins "Type":$elementType, "Memory":$memory);
  let hasCustomAssemblyFormat = 1;
}

def TensorViewType
    : ViewPTOType<"TensorView", "tensor_view", "strided global memory">;
def PartitionViewType : ViewPTOType<"PartitionView", "partition_tensor_view",
                                    "window of a tensor view">;

def TileBufType : PTO_Type<"TileBuf", "tile_buf", "on-chip tile"> {
  let parameters = (ins "TileInfo":$info);
  let hasCustomAssemblyFormat = 1;
  let genAccessors = 0;
  let extraClassDeclaration = [{
    const TileInfo &getInfo() const;
    const TileInfo *operator->() const { return &getInfo(); }
  }];
}

def MultiTileBufType
    : PTO_Type<"MultiTileBuf", "multi_tile_buf", "equal tiles used in turn"> {
  let parameters = (ins "TileBufType":$slotType, "unsigned":$count);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// Bytes from one slot to the next.
    int64_t getSlotStride(const Chip &chip) const;
  }];
}

def LocalArrayType
    : ShapedPTOType<"LocalArray", "local_array", "scalars on the stack">;

def StructType : PTO_Type<"Struct", "struct", "fields on the stack"> {
  let parameters = (ins ArrayRefParameter<"Type">:$fields);
  let assemblyFormat = "`<` $fields `>`";
  let genVerifyDecl = 1;
}

def EventIdArrayType
    : PTO_Type<"EventIdArray", "eventid_array", "event ids on the stack"> {
  let parameters = (ins "unsigned":$size);
  let assemblyFormat = "`<` $size `>`";
  let genVerifyDecl = 1;
}

def PipeType : PTO_Type<"Pipe", "pipe", "ring of slots between cores">;
def AsyncEventType : PTO_Type<"AsyncEvent", "async_event", "pending transfer">;
def AsyncSessionType : PTO_Type<"AsyncSession", "async_session", "DMA session">;
def PrefetchContextType
    : PTO_Type<"PrefetchContext", "prefetch_async_context", "prefetch state">;

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

def EnumAttr : AttrDef<PTO_Dialect, "Enum"> {
  let attrName = "pto.enum";
  let summary = "One case of an enumeration from Enums.td.";
  let parameters = (ins "const EnumKind *":$kind, "const EnumCase *":$choice);
  let extraClassDeclaration = [{
    /// The first case of `kind` that has this value.
    static EnumAttr get(MLIRContext *context, const EnumKind &kind, int value);
  }];
}

def EpilogueAttr : AttrDef<PTO_Dialect, "Epilogue"> {
  let mnemonic = "acc_push_epilogue";
  let summary = "How the fixpipe converts an accumulator that is pushed.";
  let parameters = (ins "EnumAttr":$layout, "EnumAttr":$quant, "EnumAttr":$relu);
  let hasCustomAssemblyFormat = 1;
}

def TileConfigAttr : AttrDef<PTO_Dialect, "TileConfig"> {
  let mnemonic = "tile_buf_config";
  let summary = "The layout fields of a tile, as front ends annotate them.";
  let parameters = (ins "EnumAttr":$blayout, "EnumAttr":$slayout,
                        "unsigned":$fractal, "EnumAttr":$pad);
  let hasCustomAssemblyFormat = 1;
}

def OriginLoc : LocationAttrDef<PTO_Dialect, "Origin"> {
  let cppClassName = "OriginLoc";
  let mnemonic = "origin";
  let summary = "Where the .pto text defines an op or a block argument.";
  let description = [{
    `names` holds the spelling of each value defined there, separated by
    spaces; `%x__tile=x:tile` adds an inferred name and role. `given` is the `loc(...)` that the text carries, if any. `label`
    stands for the file in it where its base name would not tell it apart.
  }];
  let parameters = (ins StringRefParameter<>:$names, "StringAttr":$file,
                        "unsigned":$line, "unsigned":$column,
                        OptionalParameter<"LocationAttr">:$given,
                        OptionalParameter<"StringAttr">:$label);
  let assemblyFormat = "`<` $names `,` $file `,` $line `,` $column (`,` $given^)? (`as` $label^)? `>`";
}

#endif // PTO_DIALECT_DIALECT_TD
