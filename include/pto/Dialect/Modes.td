//===- Modes.td - Enumerations and element types --------------------------===//
//
// Each enumeration with its spelling in .pto text and in pto-isa.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_MODES_TD
#define PTO_DIALECT_MODES_TD

// Written `#pto.KEYWORD<CASE>` or `#pto<KEYWORD CASE>`. A case is
// "SPELLING=CPP", or one word that serves as both.
class Mode<string name, string scope, list<string> words> {
  string keyword = name;
  string cppScope = scope;
  list<string> cases = words;
  // Cases with one C++ name share a value: its position among the names of
  // this mode, or of the mode given here.
  Mode numberedLike = ?;
  // Whether a case may also be given as its value, or as a string.
  bit plain = false;
  // Whether it prints as `#pto.KEYWORD<CASE>`.
  bit dotted = false;
}

// These follow the order of the C++ enums in Chip.h and Dialect.h.
let dotted = true in {
def PipeMode : Mode<"pipe", "", ["PIPE_S", "PIPE_V", "PIPE_M", "PIPE_MTE1",
    "PIPE_MTE2", "PIPE_MTE3", "PIPE_FIX", "PIPE_ALL"]>;
def MemoryMode : Mode<"address_space", "TileType::", ["zero", "gm", "mat=Mat",
    "left=Left", "right=Right", "acc=Acc", "vec=Vec", "bias=Bias",
    "scaling=Scaling", "ub=Vec", "l1=Mat", "l0a=Left", "l0b=Right", "l0c=Acc", "bt=Bias",
    "fb=Scaling"]>;
def CoreMode : Mode<"kernel_kind", "", ["cube=__DAV_CUBE__", "vector=__DAV_VEC__"]>;
def BLayoutMode : Mode<"blayout", "BLayout::", ["row_major=RowMajor", "col_major=ColMajor"]>;
def SLayoutMode : Mode<"slayout", "SLayout::", ["none_box=NoneBox",
    "row_major=RowMajor", "col_major=ColMajor"]>;
def PadMode : Mode<"pad_value", "PadValue::", ["null=Null", "zero=Zero", "max=Max", "min=Min"]>;
def CompactMode : Mode<"compact_mode", "CompactMode::", ["null=Null",
    "normal=Normal", "row_plus_one=RowPlusOne"]>;
def LayoutMode : Mode<"layout", "Layout::", ["nd=ND", "dn=DN", "nz=NZ",
    "mx_a_zz=MX_A_ZZ", "mx_b_nn=MX_B_NN", "mx_a_nd=MX_A_ND"]>;
}

// Synchronisation.
class Endpoint<string keyword> : Mode<keyword, "", [
    "TLOAD=PIPE_MTE2", "TSTORE_ACC=PIPE_FIX", "TSTORE_VEC=PIPE_MTE3",
    "TMOV_M2L=PIPE_MTE1", "TMOV_M2S=PIPE_FIX", "TMOV_M2B=PIPE_MTE1",
    "TMOV_M2V=PIPE_V", "TMOV_V2M=PIPE_MTE3", "TMATMUL=PIPE_M", "TVEC=PIPE_V",
    "TVECWAIT_EVENT=PIPE_V", "EVENT_LOAD_FROM_GM=PIPE_MTE2",
    "EVENT_STORE_FROM_ACC=PIPE_FIX", "EVENT_STORE_FROM_VEC=PIPE_MTE3",
    "EVENT_MOVE_MAT_TO_LEFT=PIPE_MTE1", "EVENT_MOVE_MAT_TO_SCALAR=PIPE_FIX",
    "EVENT_MOVE_MAT_TO_BIAS=PIPE_MTE1", "EVENT_MOVE_MAT_TO_VEC=PIPE_V",
    "EVENT_MOVE_VEC_TO_MAT=PIPE_MTE3", "EVENT_COMPUTE_MATMUL=PIPE_M",
    "EVENT_COMPUTE_VEC=PIPE_V", "EVENT_VEC_WAITPOINT=PIPE_V"]> {
  let numberedLike = PipeMode;
}
let dotted = true in {
def SyncOpMode : Endpoint<"sync_op_type">;
def PipeEventMode : Endpoint<"pipe_event_type">;
def EventMode : Mode<"event", "", !foreach(id, !range(8), "EVENT_ID" # id)>;
def FenceScopeMode : Mode<"fence_scope", "", ["gm", "all"]>;
def SyncAllMode : Mode<"sync_all_mode", "SyncAllMode::", ["hard=Hard", "soft=Soft"]>;
def SyncCoreMode : Mode<"sync_core_type", "SyncCoreType::", ["aiv_only=AIVOnly",
    "aic_only=AICOnly", "mix=Mix"]>;
}

// Arithmetic.
def CmpMode : Mode<"cmp", "CmpMode::", ["eq=EQ", "ne=NE", "lt=LT", "le=LE", "gt=GT",
    "ge=GE", "equal=EQ", "not_equal=NE", "less_than=LT", "less_equal=LE",
    "greater_than=GT", "greater_equal=GE"]>;
def RoundMode : Mode<"round_mode", "RoundMode::CAST_", ["NONE", "RINT", "ROUND",
    "FLOOR", "CEIL", "TRUNC", "ODD", "CAST_RINT=RINT"]>;
// To nearest even, nearest away, floor, ceiling, zero, odd, and hybrid.
def ScalarRoundMode : Mode<"scalar_round_mode", "", ["r", "a", "f", "c", "z", "o", "h"]>;
def SaturationMode : Mode<"saturation_mode", "SaturationMode::", ["ON", "OFF"]>;
def AccPhaseMode : Mode<"acc_phase", "AccPhase::", ["unspecified=Unspecified",
    "partial=Partial", "final=Final"]>;
foreach op = ["Div", "Exp", "Fmod", "Log", "Pow", "Recip", "Rem", "Rsqrt", "Sqrt"] in
  def op # Precision : Mode<!tolower(op) # "_precision", op # "Algorithm::",
                            ["default=DEFAULT", "high_precision=HIGH_PRECISION"] #
                            !if(!eq(op, "Div"), ["intrinsic=DEFAULT", "diff_compensation=HIGH_PRECISION"], [])>;
def TF32Mode : Mode<"tf32_mode", "RoundMode::CAST_", ["round_even=RINT", "round_away=ROUND"]>;

// Data movement.
defvar cacheHints = ["normal_first_victim=NormalFirstVictim", "normal_last_victim=NormalLastVictim",
                     "normal_persistent=NormalPersistent", "not_alloc_clean=NotAllocClean"];
let dotted = true in {
def LoadHintMode : Mode<"load_l2_hint", "TLoadL2Hint::",
                        cacheHints # ["not_alloc_keep=NotAllocKeep", "not_alloc_drop=NotAllocDrop"]>;
def StoreHintMode : Mode<"store_l2_hint", "TStoreL2Hint::", cacheHints>;
def CachePolicyMode : Mode<"load_cache_policy", "", ["default", "l2_bypass"]>;
def LoadPadMode : Mode<"padmode", "", ["PadNull", "PadFirstElem", "PadValue"]>;
}
def StorePhaseMode : Mode<"st_phase", "STPhase::", AccPhaseMode.cases>;
def AtomicMode : Mode<"atomic_type", "AtomicType::", ["atomic_none=AtomicNone",
    "atomic_add=AtomicAdd"]>;
def ReluMode : Mode<"relu_pre_mode", "ReluPreMode::", ["no_relu=NoRelu",
    "normal_relu=NormalRelu"]>;
let dotted = true in {
def AccToVecMode : Mode<"acc_to_vec_mode", "AccToVecMode::", [
    "single_mode_vec0=SingleModeVec0", "single_mode_vec1=SingleModeVec1",
    "dual_mode_split_m=DualModeSplitM", "dual_mode_split_n=DualModeSplitN"]>;
def InsertMode : Mode<"tinsert_mode", "TInsertMode::", ["split2=SPLIT2", "split4=SPLIT4"]>;
def MaskMode : Mode<"mask_pattern", "MaskPattern::", ["P0101", "P1010", "P0001",
    "P0010", "P0100", "P1000", "P1111"]>;
}
def CoalesceMode : Mode<"coalesce", "Coalesce::", ["row=Row", "elem=Elem"]>;
def GatherBoundsMode : Mode<"gather_oob", "GatherOOB::", ["undefined=Undefined",
    "clamp=Clamp", "wrap=Wrap", "zero=Zero"]>;
def ScatterAtomicMode : Mode<"scatter_atomic_op", "ScatterAtomicOp::", ["none=None",
    "add=Add", "max=Max", "min=Min"]>;
def ScatterBoundsMode : Mode<"scatter_oob", "ScatterOOB::", ["undefined=Undefined",
    "skip=Skip", "clamp=Clamp", "wrap=Wrap"]>;
def ScatterConflictMode : Mode<"scatter_conflict", "ScatterConflict::", ["last=Last",
    "default=Default"]>;
let plain = true in {
def GatherAxisMode : Mode<"gather_axis", "GatherAxis::GATHER_", ["row=ROW", "col=COL"]>;
def ScatterAxisMode : Mode<"scatter_axis", "ScatterAxis::SCATTER_", GatherAxisMode.cases>;
def HistogramByteMode : Mode<"histogram_byte", "HistByte::BYTE_", ["0", "1", "2", "3"]>;
def PrintFormatMode : Mode<"print_format", "PrintFormat::", [
    "width8_precision4=Width8_Precision4", "width8_precision2=Width8_Precision2",
    "width10_precision6=Width10_Precision6"]>;
def SplitMode : Mode<"split", "TileSplitAxis::TILE_", ["0=NO_SPLIT", "1=UP_DOWN",
    "2=LEFT_RIGHT", "3=UP_DOWN_ODD", "4=LEFT_RIGHT_ODD"]>;
}

// Quantisation.
def QuantMode : Mode<"quant_type", "QuantType::", ["INT8_SYM", "INT8_ASYM", "MXFP8",
    "MXFP4_E2M1"]>;
def ScaleAlgorithmMode : Mode<"quant_scale_alg", "QuantScaleAlg::", ["ocp=OCP", "nv=NV"]>;
def GroupAxisMode : Mode<"mx_group_axis", "", ["axis0=0", "axis1=1"]>;
def VecStoreMode : Mode<"vec_store_mode", "VecStoreMode::", ["nd=ND", "nz=NZ"]>;
def PushLayoutMode : Mode<"acc_push_layout", "LayoutMode_t::", ["nz2nd=NZ2ND",
    "nz2dn=NZ2DN", "nz2nz=NZ2NZ"]>;
def PushQuantMode : Mode<"acc_push_quant", "QuantMode_t::", ["no_convert=NoQuant",
    "f32_f16=F322F16", "f32_bf16=F322BF16", "req8_scalar=REQ8", "req8_vec=VREQ8",
    "deqf16_scalar=DEQF16", "deqf16_vec=VDEQF16", "qf322b8_pre_scalar=QF322B8_PRE",
    "qf322b8_pre_vec=VQF322B8_PRE", "qf322f16_pre_scalar=QF322F16_PRE",
    "qf322bf16_pre_scalar=QF322BF16_PRE", "qs322bf16_pre_scalar=QS322BF16_PRE",
    "qs322bf16_pre_vec=VQS322BF16_PRE", "qf322hif8_pre_scalar=QF322HIF8_PRE",
    "qf322fp8_pre_scalar=QF322FP8_PRE"]>;

// Communication.
def NotifyMode : Mode<"notify_op", "comm::NotifyOp::", ["atomic_add=AtomicAdd", "set=Set"]>;
def WaitCmpMode : Mode<"wait_cmp", "comm::WaitCmp::", ["eq=EQ", "ne=NE", "gt=GT",
    "ge=GE", "lt=LT", "le=LE"]>;
def ReduceMode : Mode<"reduce_op", "comm::ReduceOp::", ["sum=Sum", "max=Max", "min=Min"]>;

// The cases of `Element` in Dialect.h.
class Element<string text> { string spelling = text; }
def eI1 : Element<"i1">;
foreach size = ["8", "16", "32", "64"] in {
  def eI # size : Element<"i" # size>;
  def eU # size : Element<"ui" # size>;
}
foreach names = [["F16", "f16"], ["BF16", "bf16"], ["F32", "f32"], ["F64", "f64"],
                 ["F8E4M3", "f8E4M3FN"], ["F8E5M2", "f8E5M2"], ["F8E8M0", "!pto.f8E8M0"],
                 ["HiF8", "!pto.hif8"], ["F4E1M2", "!pto.f4E1M2x2"], ["F4E2M1", "!pto.f4E2M1x2"]] in
  def e # names[0] : Element<names[1]>;

#endif // PTO_DIALECT_MODES_TD
