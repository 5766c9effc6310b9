//===- Comm.td - Communication between devices ----------------------------===//

include "pto/Dialect/Families.td"

class Staging<string label, string name> : Labelled<label # "(", Param<name, Tile, "Scratch">>;
def Source : Param<"src", View, "Read">;
def Target : Param<"dst", View, "Write">;

class StaticShape<list<string> views> : Each<views, "hasStaticShape($_)", "to have a static shape">;
class HasElements<list<string> views> : Each<views, "staticElements($_) > 0", "to have elements">;
def SameExtents : All<[SameElement<"dst", ["src"]>, Expect<"sameShape(dst, src)", "dst and src to have one shape">]>;
class Stages<string data, list<string> tiles> : All<[
    InMemory<tiles, ["Vec"]>, SameElement<data, tiles>, NotEmpty<tiles>, SameType<"ping", ["pong"]>,
    // Each row that is moved has the valid columns of the tile.
    Where<"isND(ping) && stored(ping)->validCols > 0", "", [Limit<"give it the columns of " # data, [
        Expect<"staticCols(" # data # ") % stored(ping)->validCols == 0 || (hasDynamicCols(ping) && (staticCols(" # data #
                   ") > stored(ping)->validCols || staticRows(" # data # ") > mostRows(stored(ping))))",
               "the valid columns of ping to divide those of " # data>]>]>]>;
class Flat<string view> : All<[StaticShape<[view]>, HasElements<[view]>,
                               Expect<"staticRows(" # view # ") == 1", view # " to be one row">]>;
def IsSignal : All<[OneOf<["signal"], [eI32]>, StaticShape<["signal"]>, HasElements<["signal"]>]>;

// Moves data through one or two staging tiles.
class StagedOp<string name, string text> : PTO_Op<"comm." # name, text> {
  let pipes = "MTE2, MTE3";
  let ownFlags = [When<"true", "bothWays(MTE2, MTE3)">];
  let ownEventIds = "0b11";
  let keepsLayout = true;
}

let operands = [Target, Source, Staging<"buf", "ping">, Maybe<Staging<"buf", "pong">>],
    rules = [SameExtents, HasElements<["dst"]>, Stages<"src", ["ping", "pong"]>,
             Each<["dst", "src"], "hasStaticShape($_) || isa<PartitionViewType>($_.type())",
                  "to be a window, or to have a static shape">] in {
def TPutOp : StagedOp<"tput", "Writes to another device."> {
  let attrs = [Choice<"atomicType", AtomicMode, "atomic_none">];
  let call = "comm::TPUT<$atomicType>($dst, $src, $ping, $pong)";
}
def TGetOp : StagedOp<"tget", "Reads from another device."> {
  let call = "comm::TGET($dst, $src, $ping, $pong)";
}
}

class CollectiveOp<string name, string text, list<OperandField> own, code groupRole, string passed>
    : StagedOp<name, text> {
  let operands = own # [Staging<"recv", "ping">, Maybe<Staging<"recv", "pong">>,
                     Labelled<"group(", Many<Param<"group", View, groupRole>>>];
  let attrs = [Required<Number<"root">>];
  let call = "$group:common $#members[] = {$group};"
             "auto $#group = comm::ParallelGroup<$group:common>::Create($#members, $group:size, $root);"
             "comm::" # !toupper(name) # "($#group, " # passed # ")";
  defvar data = own[0].name;
  let familyRules = [
      Form<"root.value() >= 0 && root.value() < int64_t(group.values().size())", "root to be a position in group">,
      Expect<"haveOneType(group)", "the members of group to have one type">,
      StaticShape<[data, "group"]>, HasElements<[data, "group"]>, SameElement<data, ["group"]>,
      Stages<data, ["ping", "pong"]>];
  let example = "$op$lists {root = 0}";
}
def TBroadcastOp : CollectiveOp<"tbroadcast", "Copies the root's data to every member.",
                                [Source], "Write", "$src, $ping, $pong"> {
  let rules = [Expect<"sameShape(src, group)", "src to have the shape of the members">];
}
def CommScatterOp : CollectiveOp<"tscatter", "Deals the root's data out to the members.",
                                 [Source], "Write", "$src, $ping, $pong">;
def CommGatherOp : CollectiveOp<"tgather", "Collects the members' data at the root.",
                                [Target], "Read", "$dst, $ping, $pong">;
def TReduceOp : CollectiveOp<"treduce", "Reduces the members' data at the root.",
                             [Target, Param<"acc", Tile, "Scratch">], "Read",
                             "$dst, $acc, $ping, $pong, $reduceOp"> {
  let attrs = [Required<Number<"root">>, Required<Choice<"reduceOp", ReduceMode>>];
  let pipes = "MTE2, V, MTE3";
  let ownFlags = [When<"true", "bothWays(MTE2, MTE3) | bothWays(MTE2, V) | flag(V, MTE3)">];
  let ownEventIds = "pong ? 0b111 : 0b11";
  let rules = [Stages<"dst", ["acc"]>, Warn<[SameType<"ping", ["acc"]>, OneOf<["dst"], Basic>]>];
  let example = "$op$lists {root = 0, reduceOp = #pto<reduce_op sum>}";
}

//===----------------------------------------------------------------------===//
// Signals
//===----------------------------------------------------------------------===//

def TNotifyOp : PTO_Op<"comm.tnotify", "Sets or adds to a signal on another device."> {
  let operands = [Param<"signal", View, "ReadWrite">, Param<"value", Int32>];
  let attrs = [Required<Choice<"notifyOp", NotifyMode>>];
  let pipes = "S";
  let sync = "Publish";
  let call = "comm::TNOTIFY($signal, $value, $notifyOp)";
  let rules = [IsSignal];
  let sample = ["signal: 1xi32"];
  let example = "$op$lists {notifyOp = #pto<notify_op set>}";
}

class PollOp<string name, string text> : PTO_Op<"comm." # name, text> {
  let operands = [Param<"signal", View, "Read">, Param<"value", Int32>];
  let attrs = [Required<Choice<"cmp", WaitCmpMode>>];
  let pipes = "S";
  let sync = "Await";
  let call = "comm::" # !toupper(name) # "($signal, $value, $cmp)";
  let rules = [IsSignal];
  let sample = ["signal: 1xi32"];
  let example = "$op$lists {cmp = #pto<wait_cmp ge>}";
}
def TWaitOp : PollOp<"twait", "Waits until a signal compares true.">;
def TTestOp : PollOp<"ttest", "Tells whether a signal compares true."> {
  let results = (outs I1:$result);
  let example = "%done = $op$lists {cmp = #pto<wait_cmp ge>} -> i1";
}

//===----------------------------------------------------------------------===//
// Asynchronous transfers
//===----------------------------------------------------------------------===//

def Session : TypeOf<"AsyncSessionType", "a session"> { let sample = "!pto.async_session"; }
def Event : TypeOf<"AsyncEventType", "an event"> { let sample = "!pto.async_event"; }
def Context : TypeOf<"PrefetchContextType", "a prefetch context"> { let sample = "!pto.prefetch_async_context"; }

// A request goes to the DMA engine through a staging tile.
def PostsRequest : When<"true", "flag(MTE3, MTE2)">;

def BuildAsyncSessionOp : PTO_Op<"comm.build_async_session", "Opens a DMA session."> {
  let operands = [Param<"staging", Tile, "Scratch">, Param<"workspace", Pointer>];
  let attrs = [Number<"sync_id", "0">, Number<"block_bytes", "1048576">,
                  Number<"comm_block_offset", "0">, Number<"queue_num", "1">,
                  Number<"channel_group_idx", "4294967295">];
  let results = (outs Session:$result);
  let pipes = "S";
  let holdsAddresses = true;
  let ownFlags = [PostsRequest];
  let ownEventIds = "1U << (sync_id.value() & 7)";
  let call = "{};comm::BuildAsyncSession<comm::DmaEngine::SDMA>($staging, "
             "(__gm__ uint8_t*) $workspace, $result, $sync_id, "
             "comm::sdma::SdmaBaseConfig{$block_bytes, $comm_block_offset, $queue_num}, "
             "$channel_group_idx)";
  let rules = [InMemory<["staging"], ["Vec"]>, InGlobal<"workspace">];
  let sample = ["staging: vec, 1x256xi8", "workspace: !pto.ptr<i8>"];
  let example = "%session = $op$lists -> !pto.async_session";
}

// The DMA engine is outside the pipes, so earlier work must be done first.
class AsyncCopyOp<string name, string text> : PTO_Op<"comm." # name, text> {
  let operands = [Target, Source, Param<"session", Session>];
  let results = (outs Event:$result);
  let pipes = "S";
  let sync = "Publish";
  let ownFlags = [PostsRequest];
  let ownEventIds = "getSessionIds(op, session)";
  let call = "comm::" # !toupper(name) # "<comm::DmaEngine::SDMA>($dst, $src, $session)";
  let rules = [SameExtents, Flat<"src">];
  let sample = ["dst: 256xf32", "src: 256xf32"];
  let example = "%event = $op$lists -> !pto.async_event";
}
def TPutAsyncOp : AsyncCopyOp<"tput_async", "Starts a write to another device."> {
  // A5 has no engine for this, and copies through the staging tile.
  let pipesWhen = [When<"a5", "S, MTE2, MTE3">];
  let ownFlags = [PostsRequest, When<"a5", "flag(MTE2, MTE3)">];
}
def TGetAsyncOp : AsyncCopyOp<"tget_async", "Starts a read from another device.">;

class EventOp<string method, string text> : PTO_Op<"comm." # !tolower(method) # "_async_event", text> {
  let operands = [Param<"event", Event>, Param<"session", Session>];
  let results = (outs I1:$result);
  let sync = "Await";
  let call = "$event." # method # "($session)";
  let example = "%done = $op$lists -> i1";
}
def WaitAsyncEventOp : EventOp<"Wait", "Waits until a transfer is done.">;
def TestAsyncEventOp : EventOp<"Test", "Tells whether a transfer is done.">;

def MakePrefetchContextOp : PTO_Op<"make_prefetch_async_context", "Prepares for prefetches."> {
  let operands = [Param<"workspace", Pointer>];
  let results = (outs Context:$result);
  let onlyComputes = true;
  let call = "PrefetchAsyncContext((__gm__ uint8_t*) $workspace)";
  let rules = [InGlobal<"workspace">];
  let sample = ["workspace: !pto.ptr<i8>"];
  let example = "%state = $op$lists -> !pto.prefetch_async_context";
}
def GetPrefetchSessionOp
    : PTO_Op<"get_prefetch_async_session", "Names the session of a prefetch context.", [AlwaysSpeculatable]> {
  let operands = [Param<"source", Context>];
  let results = (outs Session:$result);
  let syntax = "$source attr-dict `:` type($source) `->` type($result)";
  let onlyComputes = true;
  let call = "&$source.session";
  let example = "%session = $op %source : $source -> !pto.async_session";
}
def TPrefetchAsyncOp : PTO_Op<"tprefetch_async", "Starts to bring global memory into the cache."> {
  let operands = [Param<"src", View>, Param<"state", Context>];
  let results = (outs Event:$result);
  let call = "TPREFETCH_ASYNC($src, $state)";
  let ownFlags = [PostsRequest];
  let fixedScratchBytes = 256;
  let rules = [Flat<"src">];
  let sample = ["src: 256xf32"];
  let example = "%event = $op$lists -> !pto.async_event";
}
