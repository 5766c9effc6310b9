//===- Sync.td - Flags, barriers, signals and caches ----------------------===//

include "pto/Dialect/Families.td"

class Bare<string name, Enum enumeration> {
  string syntax = "custom<Enum>($" # name # ", \"enums::" # !cast<string>(enumeration) # "\")";
}

// `FlagInfo` reads flags, barriers and tokens by position: first come their pipes,
// and then their id, unless that is the operand.
class FlagOp<string name, string text, string kind, string from, string to, Enum enumeration>
    : PTO_Op<name, text> {
  list<AttrField> ends = [Required<Choice<from, enumeration>>, Required<Choice<to, enumeration>>];
  string pair = "`[` " # Bare<from, enumeration>.syntax # " `,` " # Bare<to, enumeration>.syntax # " `,` ";
  string callee = !if(!eq(kind, "SetFlag"), "set_flag", "wait_flag") # "($" # from # ", $" # to;
  let attrs = ends # [Required<Choice<"event_id", EventMode>>];
  let syntax = pair # Bare<"event_id", EventMode>.syntax # " `]` attr-dict";
  let sync = kind;
  let call = callee # ", $event_id)";
  let example = "$op [<TLOAD>, <TVEC>, <EVENT_ID0>]";
}
class PipeFlagOp<string name, string text, string kind>
    : FlagOp<name, text, kind, "src_pipe", "dst_pipe", PipeMode> {
  let isMadeByPasses = true;
  let example = "$op [<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]";
}
class DynamicFlagOp<string name, string text, string kind> : PipeFlagOp<name, text, kind> {
  let operands = [Val<"event_id", Idx>];
  let attrs = ends;
  let syntax = pair # "$event_id `]` attr-dict";
  let call = callee # ", event_t($event_id))";
  let example = "$op [<PIPE_MTE2>, <PIPE_V>, %event_id]";
}

def SetFlagOp : PipeFlagOp<"set_flag", "Signals once a pipe's earlier work is done.", "SetFlag">;
def WaitFlagOp : PipeFlagOp<"wait_flag", "Stalls a pipe until a flag is set.", "WaitFlag">;
def SetFlagDynOp : DynamicFlagOp<"set_flag_dyn", "Sets a flag chosen at run time.", "SetFlag">;
def WaitFlagDynOp : DynamicFlagOp<"wait_flag_dyn", "Awaits a flag chosen at run time.", "WaitFlag">;
def RecordEventOp : FlagOp<"record_event", "Sets the flag between two kinds of op.", "SetFlag",
                           "src_op", "dst_op", SyncOpMode>;
def WaitEventOp : FlagOp<"wait_event", "Awaits the flag between two kinds of op.", "WaitFlag",
                         "src_op", "dst_op", SyncOpMode>;

// A5 has no vector barrier.
class PipeBarrierOp<string name, string text, string pipe, Enum enumeration> : PTO_Op<name, text> {
  let attrs = [Required<Choice<pipe, enumeration>>];
  let sync = "Barrier";
  let callWhen = [When<"chip.ordersVectorPipe && " # pipe # ".as<Pipe>() == V", "">];
  let call = "pipe_barrier($" # pipe # ")";
}
let isMadeByPasses = true in
def BarrierOp : PipeBarrierOp<"barrier", "Finishes a pipe's earlier work first.", "pipe", PipeMode> {
  let syntax = Bare<"pipe", PipeMode>.syntax # " attr-dict";
  let example = "$op <PIPE_ALL>";
}
def BarrierSyncOp : PipeBarrierOp<"barrier_sync", "Finishes earlier ops of one kind first.",
                                  "op_type", SyncOpMode> {
  let syntax = "`[` " # Bare<"op_type", SyncOpMode>.syntax # " `]` attr-dict";
  let example = "$op [<TLOAD>]";
}

def TSyncOp : PTO_Op<"tsync", "Awaits the events of earlier library calls."> {
  let operands = [Many<In<"events", Anything, "None">>];
  let call = "WaitAllEvents($events)";
  let sample = ["events: vec, 32x64xf32"];
  let rules = [Warn<[Expect<"!events.isTile()", "events, which tiles are not">]>];
}

class TokenOp<string callee, string text, string kind, bit isDynamic>
    : PTO_Op<callee # !if(isDynamic, "_dyn", ""), text # !if(isDynamic, ", chosen at run time.", ".")> {
  let operands = !if(isDynamic, [Val<"buf_id", Idx>], []);
  let attrs = [Required<Choice<"op_type", SyncOpMode>>] #
                 !if(isDynamic, [], [Required<AttrField<"buf_id", I32Attr>>]) # [Number<"mode", "0">];
  let syntax = "custom<BufferToken>($op_type, $buf_id, $mode) attr-dict";
  let a3 = [];
  let sync = kind;
  let call = callee # "($op_type, $buf_id, $mode)";
  let rules = [Expect<"op_type.as<Pipe>() != All", "one pipe">,
               Expect<"uint64_t(" # !if(isDynamic, "staticValue(buf_id)", "buf_id.value()") # ") < numBufferTokens",
                      "an id from 0 to 31">];
  let example = "$op [<TLOAD>, " # !if(isDynamic, "%buf_id]", "0]");
}
foreach isDynamic = [0, 1] in {
  defvar suffix = !if(isDynamic, "DynOp", "Op");
  def GetBuf # suffix : TokenOp<"get_buf", "Takes a buffer token for a pipe", "GetToken", isDynamic>;
  def RlsBuf # suffix : TokenOp<"rls_buf", "Returns a buffer token", "ReleaseToken", isDynamic>;
}

//===----------------------------------------------------------------------===//
// Between cores
//===----------------------------------------------------------------------===//

// A call keeps only as many bits of an id as the flags need.
class IdBelow<int count> : All<[
    Expect<"uint64_t(event_id.value()) < " # count, "an id from 0 to " # !sub(count, 1)>,
    Expect<"uint64_t(staticValue(event_id_dyn)) < " # count, "an id from 0 to " # !sub(count, 1)>]>;
// On A5, the flags of the second vector core follow those of the first.
def IntraBlockId : All<[OnA3<[IdBelow<16>]>, OnA5<[IdBelow<32>]>]>;

class SignalOp<string name, string text, string kind> : PTO_Op<name, text> {
  let operands = [Maybe<Val<"event_id_dyn", Offset>>];
  let attrs = [Indirect<Required<Choice<"pipe", PipeMode>>>, Number<"event_id">, Number<"ffts_mode", "2">];
  let syntax = Bare<"pipe", PipeMode>.syntax #
               " `,` custom<EventId>($event_id, $event_id_dyn, type($event_id_dyn)) attr-dict";
  let familyRules = [Form<"bool(event_id) != bool(event_id_dyn)", "one event id">];
  let rules = [IdBelow<16>];
  let pipes = "pipe.as<Pipe>()";
  let sync = kind;
  let example = "$op <PIPE_MTE3>, 0";
}

// The message holds the mode in bits 4 and 5, and the flag in bits 8 to 11.
class SendOp<string name, string text, string mode> : SignalOp<name, text, "Signal"> {
  defvar number = !subst("$ffts_mode", "ffts_mode.value()", mode);
  code byMode = "Audience(std::clamp<int64_t>(" # number # ", 0, 2))";
  let audience = byMode;
  let call = "ffts_cross_core_sync($pipe, 1 | " # mode # " << 4 | ($event_id$event_id_dyn & 15) << 8)";
}
class ReceiveOp<string name, string text> : SignalOp<name, text, "Await"> {
  let call = "wait_flag_dev($event_id$event_id_dyn)";
}
def SyncSetOp : SendOp<"sync.set", "Signals other cores.", "$ffts_mode">;
def SyncWaitOp : ReceiveOp<"sync.wait", "Awaits a signal from other cores.">;
def SetCrossBlockOp : SendOp<"set_cross_block", "Signals the other blocks.", "0">;
def WaitCrossBlockOp : ReceiveOp<"wait_cross_block", "Awaits a signal from the other blocks.">;
def SetIntraBlockOp : SendOp<"set_intra_block", "Signals the other cores of this block.", "2"> {
  let callWhen = [When<"a5", "set_intra_block($pipe, $event_id$event_id_dyn)">];
  let audience = "a5 ? Audience::OneCore : " # byMode;
  let rules = [IntraBlockId];
}
def WaitIntraBlockOp : ReceiveOp<"wait_intra_block", "Awaits a signal from within this block."> {
  let callWhen = [When<"a5", "wait_intra_block($pipe, $event_id$event_id_dyn)">];
  let rules = [IntraBlockId];
}

def SetFFTsOp : PTO_Op<"set_ffts", "Gives the address of the cross-core signal area."> {
  let operands = [Val<"ffts", Pointer>];
  let syntax = "$ffts attr-dict `:` custom<Pointer>(type($ffts))";
  let call = "set_ffts_base_addr((uint64_t) $ffts)";
  let sample = ["ffts: !pto.ptr<i64>"];
  let example = "$op %ffts : $ffts";
}

def SyncAllOp : PTO_Op<"syncall", "Waits until all cores of a kind arrive."> {
  let operands = [Maybe<Param<"gm_workspace", PointerOrView>>, Maybe<Param<"used_cores", Int32>>];
  let attrs = [Indirect<Required<Choice<"mode", SyncAllMode>>>, Required<Choice<"core_type", SyncCoreMode>>];
  let syntax = [{
    `(` custom<TypedOperands>($gm_workspace, type($gm_workspace), $used_cores, type($used_cores)) `)`
    `mode` `=` }] # Bare<"mode", SyncAllMode>.syntax # " `,` `core_type` `=` " #
    Bare<"core_type", SyncCoreMode>.syntax # " attr-dict";
  let sync = "Publish";
  let callWhen = [
      When<"mode == \"hard\"", "SYNCALL<$core_type>()">,
      When<"!gm_workspace.isView()",
           "auto $#view = GlobalTensor<int32_t, pto::Shape<1, 1, 1, 1, 16>, "
           "pto::Stride<16, 16, 16, 16, 1>>($gm_workspace);SYNCALL<$mode, $core_type>($#view, $used_cores:or0)">];
  let call = "SYNCALL<$mode, $core_type>($gm_workspace, $used_cores:or0)";
  let rules = [
      Form<[{mode == "hard" ? !gm_workspace && !used_cores : bool(gm_workspace)}],
           "a workspace in soft mode, and no operands in hard mode">,
      InGlobal<"gm_workspace">, OneOf<["gm_workspace"], [eI32]>,
      Expect<"!isa<MemRefType>(gm_workspace.type())", "gm_workspace to be a !pto.ptr or a view">,
      Expect<"staticElements(gm_workspace) >= 16", "gm_workspace to fill a cache line of 16 elements">];
  let example = "$op() mode = <hard>, core_type = <aiv_only>";
}

def FenceOp : PTO_Op<"fence.barrier_all", "Makes earlier writes visible in global memory."> {
  // Global memory is all that other cores see, so the scopes are one.
  let attrs = [Indirect<Required<Choice<"scope", FenceScopeMode>>>];
  let syntax = Bare<"scope", FenceScopeMode>.syntax # " attr-dict";
  let sync = "Publish";
  // A vector core has no fixpipe to name.
  let startsWithBarrier = "getDeclaredCore(op.getOperation()) == Core::Vector";
  let callWhen = [When<startsWithBarrier, "pipe_barrier(PIPE_ALL);dsb(DSB_DDR)">];
  let call = "pipe_barrier(PIPE_MTE2);pipe_barrier(PIPE_MTE3);pipe_barrier(PIPE_FIX);dsb(DSB_DDR)";
  let example = "$op <gm>";
}

def FlushScalarsOp : PTO_Op<"flush_scalar_stores", "Writes the data cache back, and waits until that is done."> {
  let syntax = "attr-dict";
  let isMadeByPasses = true;
  let call = "dcci((__gm__ void*) 0, cache_line_t::ENTIRE_DATA_CACHE);dsb(DSB_ALL)";
}

def CacheInvalidOp : PTO_Op<"cmo.cacheinvalid", "Writes back and drops one cache line, or all."> {
  let operands = [Maybe<Val<"addr", PointerOrView>>];
  let attrs = [Choice<"space", MemoryMode, "gm">];
  let syntax = [{
    ($addr^ `single_cache_line` `:` type($addr)) :
    (`all` }] # Bare<"space", MemoryMode>.syntax # ")? attr-dict";
  let callWhen = [When<"addr", "dcci((__gm__ void*) $addr:pointer, cache_line_t::SINGLE_CACHE_LINE)">];
  let call = "dcci((__gm__ void*) 0, cache_line_t::ENTIRE_DATA_CACHE)";
  let rules = [InGlobal<"addr">];
  let sample = ["addr: !pto.ptr<f32>"];
  let example = "$op %addr single_cache_line : $addr";
}
