//===- Pipe.td - Rings of slots between the cube and vector cores ---------===//

include "pto/Dialect/PipeExamples.td"
include "pto/Dialect/Families.td"

class PipeOp<string name, string text> : PTO_Op<name, text> { let isFifoOp = true; }

def Fifo : TypeOf<"PipeType", "a pipe">;
def SubBlock : Labelled<"aiv_subblockid(", Maybe<OperandField<"subblock", Int64, "None", "after">>>;
def Split : Required<Choice<"split", SplitMode>>;
def PipeId : Indirect<Number<"id", "0">>;
def Epilogue : AttrField<"acc_push_epilogue", EpilogueAttr>;
defvar fifoAttrs = [Required<Number<"dir_mask">>, Required<Number<"slot_size">>,
                       Number<"slot_num">, Number<"local_slot_num">, Switch<"nosplit", "">, Epilogue];

//===----------------------------------------------------------------------===//
// Buffers that hold the slots
//===----------------------------------------------------------------------===//

def AutoSwitch : Switch<"autoAlloc"> { let key = "auto"; }

let results = (outs I32:$addr), example = ScalarScaledPipe.text in {
def ReserveBufferOp : PipeOp<"reserve_buffer", "Sets memory aside for a pipe's slots."> {
  let attrs = [Required<AttrField<"name", StrAttr>>, Required<Number<"size">>,
                  Required<Choice<"location", MemoryMode>>, Required<AutoSwitch>,
                  Number<"base">];
}
def ImportReservedBufferOp
    : PipeOp<"import_reserved_buffer", "Gives the address of a peer's reserved buffer."> {
  let attrs = [Required<AttrField<"name", StrAttr>>, Required<AttrField<"peer_func", SymbolRefAttr>>];
}
}

//===----------------------------------------------------------------------===//
// Ops that name their pipe by value
//===----------------------------------------------------------------------===//

// A two-way pipe has its cube-to-vector buffer first.
class InitializePipeOp<string name, string text> : PipeOp<name, text> {
  let attrs = fifoAttrs # [Number<"flag_base">];
  let results = (outs Fifo:$pipe);
  let isMadeByPasses = true;
}
def PeerBuffer : Maybe<Param<"peer_local_addr", Int32>>;
def InitializeL2G2LPipeOp
    : InitializePipeOp<"initialize_l2g2l_pipe", "Makes a pipe through global memory."> {
  let operands = [Param<"gm_addr", PointerOrView>, Maybe<Param<"local_addr", Int32>>, PeerBuffer];
  let example = PipeByValue.text;
}
def InitializeL2LPipeOp
    : InitializePipeOp<"initialize_l2l_pipe", "Makes a pipe between on-chip memories."> {
  let operands = [Param<"local_addr", Int32>, PeerBuffer];
  let a3 = [];
  let example = LocalPipe.text;
}

class TransferOp<string name, string text, string kind> : PipeOp<name, text> {
  let attrs = [Indirect<Split>];
  let isMadeByPasses = true;
  let sync = kind;
  let call = !toupper(name) # "<$pipe:type, $entry:type, $split>($pipe, $entry)";
  // pto-isa would take an int64_t for an event to wait for.
  list<When> subblockCall = [When<"subblock", !toupper(name) #
      "<$pipe:type, $entry:type, $split>($pipe, $entry, int32_t($subblock))">];
  let example = PipeByValue.text;
}
def TAllocOp : TransferOp<"talloc", "Points a view at the next free slot.", "Await"> {
  let operands = [Param<"entry", View>, Param<"pipe", Fifo>];
  let bound = "entry";
  let binding = "FifoSlot";
}
def TPushOp : TransferOp<"tpush", "Sends a tile, or announces a filled slot.", "Push"> {
  let operands = [Param<"entry", TileOrView, "entry.isTile() ? Read : None">, Param<"pipe", Fifo>, SubBlock];
  let pipesWhen = [When<"entry.isTile()", "getMovePipe(entry.memory(), GM)">];
  let callWhen = [When<"getFifo(op, pipe).epilogue",
                       "TPUSH<$pipe:type, $entry:type, $pipe:epilogue>($pipe, $entry)">] # subblockCall;
}
// A pop also binds its entry to the next slot. Only through global memory does
// it move data.
def TPopOp : TransferOp<"tpop", "Receives the next tile or slot.", "Pop"> {
  let operands = [Param<"entry", TileOrView, "entry.isTile() ? Write : None">, Param<"pipe", Fifo>, SubBlock];
  let bound = "entry";
  let binding = "FifoSlot";
  let pipesWhen = [When<"entry.isView()", "">,
                   When<"getFifo(op, pipe).global", "MTE2">,
                   When<"entry.in(Vec)", "V">];
  let pipes = "MTE1";
  let callWhen = subblockCall;
}
def TFreeOp : TransferOp<"tfree", "Returns the oldest received slot.", "Free"> {
  let operands = [Maybe<Param<"entry", TileOrView>>, Param<"pipe", Fifo>];
  let callWhen = [When<"entry.isView()", "TFREE<$pipe:type, $entry:type, $split>($pipe, $entry)">];
  let call = "TFREE<$pipe:type, $split>($pipe)";
}

def SetQuantScalarOp : PipeOp<"set_quant_scalar", "Sets the scale of a pipe's next pushes."> {
  let operands = [Param<"scale", Scalar>];
  let attrs = [PipeId, AttrField<"out_type", TypeAttr>];
  let call = "SET_QUANT_SCALAR<$out_type>($scale)";
  let example = ScalarScaledPipe.text;
}
def SetQuantVectorOp : PipeOp<"set_quant_vector", "Sets the scales of a pipe's next pushes."> {
  let operands = [Param<"scales", Tile, "Read">];
  let attrs = [PipeId];
  let pipes = "FIX";
  let holdsAddresses = true;
  let call = "SET_QUANT_VECTOR($scales)";
  let example = VectorScaledPipe.text;
  let typed = "scales";
  let a3 = Longs;
  let a5 = AllFloats;
  let rules = [InMemory<["scales"], ["Scaling"]>];
}

//===----------------------------------------------------------------------===//
// Ops that name their pipe by `id`; normalisation turns them into those above
//===----------------------------------------------------------------------===//

class Named<string name, TypeSet kind> : Labelled<name # " = ", Maybe<Param<name, kind>>>;

let example = PipesById.text in
foreach side = [["Aic", "Aiv", "cube", "vector"], ["Aiv", "Aic", "vector", "cube"]] in {
  defvar self = side[0];
  defvar peer = side[1];
  defvar other = side[3] # " side";

  def self # InitializePipeOp
      : PipeOp<!tolower(self) # "_initialize_pipe", "Opens the " # side[2] # " end of a pipe."> {
    let operands = [Named<"gm_slot_buffer", Pointer>, Named<"gm_slot_tensor", View>,
                 Named<"c2v_consumer_buf", Int32>, Named<"v2c_consumer_buf", Int32>];
    let attrs = [PipeId] # fifoAttrs;
  }

  let attrs = [PipeId, Split] in {
  def TAllocTo # peer # Op
      : PipeOp<"talloc_to_" # !tolower(peer), "Takes a free slot towards the " # other # "."> {
    let results = (outs View:$entry);
  }
  def TPushTo # peer # Op : PipeOp<"tpush_to_" # !tolower(peer), "Sends to the " # other # "."> {
    let operands = [Param<"entry", TileOrView>, SubBlock];
  }
  def TPopFrom # peer # Op
      : PipeOp<"tpop_from_" # !tolower(peer), "Receives from the " # other # "."> {
    let operands = [Maybe<Param<"valid_row", Idx>>, Maybe<Param<"valid_col", Idx>>, SubBlock];
    let results = (outs TileOrView:$entry);
  }
  def TFreeFrom # peer # Op
      : PipeOp<"tfree_from_" # !tolower(peer), "Returns a slot to the " # other # "."> {
    let operands = [Maybe<Param<"entry", TileOrView>>];
  }
  }
}
