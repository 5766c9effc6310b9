//===- Module.cpp - Lowers signatures and what surrounds functions --------===//

#include "Lowering.h"

#include "pto/Analysis/CallGraph.h"
#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;

ModuleState::ModuleState(ModuleOp module, bool markAllLines)
    : chip(getChip(module)), markAllLines(markAllLines),
      types(module.getContext()) {
  for (auto function : module.getOps<func::FuncOp>()) {
    functions[function.getSymNameAttr()] = function;
    types.reserveName(function.getName());
  }
}

const CppType *ModuleState::getType(Type type, Layout layout, Location loc) {
  const CppType *result = nullptr;
  if (auto view = dyn_cast<ViewType>(type)) {
    StaticExtents shape, strides;
    shape.fill(1);
    strides.fill(ShapedType::kDynamic);
    llvm::copy(view.getShape(), shape.end() - view.getShape().size());
    if (const EnumCase *own = findCase(enums::LayoutMode, view.getLayout()))
      layout = Layout(own->value);
    if (layout <= Layout::NZ)
      result = &types.getTensor(view.getElementType(), shape, strides, layout);
  } else {
    result = types.get(type);
  }
  if (!result)
    emitError(loc, "a value of type ")
        << type << " cannot be passed, returned or merged here";
  return result;
}

const CppType *ModuleState::getType(Value value) {
  if (isa<TileBufType>(value.getType()))
    return types.get(handles.getStorageType(value));
  return getType(value.getType(),
                 isa<ViewType>(value.getType()) ? handles.getLayout(value)
                                                : Layout::ND,
                 value.getLoc());
}

/// Tiles and arrays go by reference and structs by pointer, so that a callee
/// changes its caller's. Aliases are local, so types are spelled in full.
static std::string spellParameter(Type source, const CppType &type) {
  if (isa<StructType>(source))
    return type.name + "*";
  if (!type.extents.empty())
    return "std::remove_reference_t<" + type.name + "(&)" + type.extents + ">&";
  bool byReference =
      isa<TileBufType, AsyncSessionType, PrefetchContextType>(source);
  return (type.getFullName() + (byReference ? "&" : "")).str();
}

/// Several results are returned as a struct.
static FailureOr<const CppType *> getResultType(func::FuncOp function,
                                                ModuleState &module) {
  SmallVector<std::string> fields;
  const CppType *type = nullptr;
  for (Type result : function.getResultTypes()) {
    if (!(type = module.getType(result, Layout::ND, function.getLoc())))
      return failure();
    fields.emplace_back(type->getFullName());
  }
  if (fields.size() > 1)
    return &module.types.getStruct(function.getName() + "_results", fields);
  return type && !type->definition.empty()
             ? &module.types.getPlain(type->definition)
             : type;
}

/// PyPTO makes every `AICORE void` static and takes it for a kernel, so a
/// helper has `inline` between those words.
static SmallVector<StringRef> getSpecifiers(func::FuncOp function) {
  auto visibility = function->getAttrOfType<StringAttr>(visibilityAttrName);
  if (isEntry(function))
    return {"extern \"C\"", "__global__", "AICORE"};
  if (function.isDeclaration() || (visibility && visibility == "external"))
    return {"extern \"C\"", "AICORE"};
  if (function.isPrivate())
    return {"AICORE", "inline"};
  return {"AICORE"};
}

static LogicalResult lowerFunction(func::FuncOp source, ModuleState &module,
                                   OpBuilder &builder) {
  SmallVector<Type> parameters;
  SmallVector<std::string> spellings;
  for (auto [index, type] : llvm::enumerate(source.getArgumentTypes())) {
    const CppType *held = module.getParameterType(source, index);
    if (!held)
      return failure();
    StringRef text = spellings.emplace_back(spellParameter(type, *held));
    if (text == held->name)
      parameters.push_back(held->type);
    else if (isa<StructType>(type))
      parameters.push_back(emitc::PointerType::get(held->type));
    else
      parameters.push_back(module.types.getPlain(text).type);
  }
  FailureOr<const CppType *> result = getResultType(source, module);
  if (failed(result))
    return failure();
  module.resultTypes[source.getSymNameAttr()] = *result;

  auto target = emitc::FuncOp::create(
      builder, source.getLoc(), source.getName(),
      builder.getFunctionType(parameters, *result ? TypeRange((*result)->type)
                                                  : TypeRange()));
  target.setSpecifiersAttr(builder.getStrArrayAttr(getSpecifiers(source)));
  if (!source.isDeclaration()) {
    target.addEntryBlock();
    return Lowering(module, source, target).run();
  }
  // `emitc.declare_func` prints no parameters for a function without a body.
  target.setPrivate();
  std::string text = getWarningComments(source);
  text += (text.empty() ? "" : "\n") + llvm::join(getSpecifiers(source), " ");
  text += (" " + (*result ? (*result)->name : "void") + " " + source.getName() +
           "(" + llvm::join(spellings, ", ") + ");")
              .str();
  emitc::VerbatimOp::create(builder, source.getLoc(), text, ValueRange());
  return success();
}

const CppType *ModuleState::getParameterType(func::FuncOp function,
                                             unsigned index) {
  const EnumCase *layout =
      findCase(enums::LayoutMode, function.getArgAttr(index, layoutAttrName));
  return getType(function.getArgumentTypes()[index],
                 layout ? Layout(layout->value) : Layout::ND,
                 function.getLoc());
}

void pto::eraseNested(Operation *op) {
  op->dropAllReferences();
  op->walk([](Operation *nested) { nested->erase(); });
}

LogicalResult pto::lowerToEmitC(ModuleOp module, bool markAllLines,
                                Block *discarded) {
  for (auto nested : module.getOps<ModuleOp>())
    return nested.emitOpError(
        "must be flattened by --pto-select-chip before it is lowered");
  ModuleState state(module, markAllLines);
  // The module stays as it is until all is lowered.
  Block lowered;
  auto builder = OpBuilder(module.getContext());
  builder.setInsertionPointToEnd(&lowered);
  SmallVector<func::FuncOp> functions = getCalleesFirst(module);
  for (func::FuncOp function : functions)
    if (failed(lowerFunction(function, state, builder)))
      return failure();
  for (func::FuncOp function : functions)
    discarded ? function->moveBefore(discarded, discarded->end())
              : eraseNested(function);
  module.getBody()->getOperations().splice(module.end(),
                                           lowered.getOperations());

  builder.setInsertionPointToStart(module.getBody());
  Location loc = module.getLoc();
  // pto-isa uses its types before it includes it.
  emitc::IncludeOp::create(builder, loc, "cstdint",
                           /*is_standard_include=*/true);
  emitc::IncludeOp::create(builder, loc, "pto/pto-inst.hpp");
  emitc::VerbatimOp::create(builder, loc, "using namespace pto;", ValueRange());
  if (std::string text = getWarningComments(module); !text.empty())
    emitc::VerbatimOp::create(builder, loc, text, ValueRange());
  // Helpers call the overloads too.
  if (!state.overloads.empty())
    emitc::VerbatimOp::create(builder, loc, spellOverloads(state.overloads),
                              ValueRange());
  for (const std::string &text : state.types.getPrelude())
    emitc::VerbatimOp::create(builder, loc, text, ValueRange());
  return success();
}
