//===- Enums.td - Enumerations and element types --------------------------===//
//
// Each enumeration with its spelling in .pto text and in pto-isa.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_ENUMS_TD
#define PTO_DIALECT_ENUMS_TD

// Written `#pto.KEYWORD<CASE>` or `#pto<KEYWORD CASE>`. A case is
// "SPELLING=CPP", or one word that serves as both.
class Enum<string name, string scope, list<string> words> {
  string keyword = name;
  string cppScope = scope;
  list<string> cases = words;
  // Cases with one C++ name share a value: its position among the names of
  // this one, or of the one given here.
  Enum numberedLike = ?;
  // Whether a case may also be given as its value, or as a string.
  bit plain = false;
  // Whether it prints as `#pto.KEYWORD<CASE>`.
  bit dotted = false;
  // The enumerators of our own C++ that have the same values, if there are any.
  list<string> mirror = [];
}
class Mirrors<string type, list<string> names> {
  list<string> mirror = !foreach(name, names, type # "::" # name);
}

let dotted = true in {
def PipeMode : Enum<"pipe", "", ["PIPE_S", "PIPE_V", "PIPE_M", "PIPE_MTE1",
    "PIPE_MTE2", "PIPE_MTE3", "PIPE_FIX", "PIPE_ALL"]>,
    Mirrors<"Pipe", ["S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "All"]>;
def MemoryMode : Enum<"address_space", "TileType::", ["zero", "gm", "mat=Mat",
    "left=Left", "right=Right", "acc=Acc", "vec=Vec", "bias=Bias",
    "scaling=Scaling", "ub=Vec", "l1=Mat", "l0a=Left", "l0b=Right", "l0c=Acc", "bt=Bias",
    "fb=Scaling"]>,
    Mirrors<"Memory", ["Zero", "GM", "Mat", "Left", "Right", "Acc", "Vec", "Bias", "Scaling"]>;
def CoreMode : Enum<"kernel_kind", "", ["cube=__DAV_CUBE__", "vector=__DAV_VEC__"]>,
    Mirrors<"Core", ["Cube", "Vector"]>;
def BLayoutMode : Enum<"blayout", "BLayout::", ["row_major=RowMajor", "col_major=ColMajor"]>,
    Mirrors<"BLayout", ["RowMajor", "ColMajor"]>;
def SLayoutMode : Enum<"slayout", "SLayout::", ["none_box=NoneBox",
    "row_major=RowMajor", "col_major=ColMajor"]>,
    Mirrors<"SLayout", ["NoneBox", "RowMajor", "ColMajor"]>;
def PadMode : Enum<"pad_value", "PadValue::", ["null=Null", "zero=Zero", "max=Max", "min=Min"]>,
    Mirrors<"Pad", ["Null", "Zero", "Max", "Min"]>;
def CompactMode : Enum<"compact_mode", "CompactMode::", ["null=Null",
    "normal=Normal", "row_plus_one=RowPlusOne"]>,
    Mirrors<"Compact", ["Null", "Normal", "RowPlusOne"]>;
def LayoutMode : Enum<"layout", "Layout::", ["nd=ND", "dn=DN", "nz=NZ",
    "mx_a_zz=MX_A_ZZ", "mx_b_nn=MX_B_NN", "mx_a_nd=MX_A_ND"]>,
    Mirrors<"Layout", ["ND", "DN", "NZ", "MxAZZ", "MxBNN", "MxAND"]>;
}

// Synchronisation.
class Endpoint<string keyword> : Enum<keyword, "", [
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
def EventMode : Enum<"event", "", !foreach(id, !range(8), "EVENT_ID" # id)>;
def FenceScopeMode : Enum<"fence_scope", "", ["gm", "all"]>;
def SyncAllMode : Enum<"sync_all_mode", "SyncAllMode::", ["hard=Hard", "soft=Soft"]>;
def SyncCoreMode : Enum<"sync_core_type", "SyncCoreType::", ["aiv_only=AIVOnly",
    "aic_only=AICOnly", "mix=Mix"]>;
}

// Arithmetic.
def CmpMode : Enum<"cmp", "CmpMode::", ["eq=EQ", "ne=NE", "lt=LT", "le=LE", "gt=GT",
    "ge=GE", "equal=EQ", "not_equal=NE", "less_than=LT", "less_equal=LE",
    "greater_than=GT", "greater_equal=GE"]>;
def RoundMode : Enum<"round_mode", "RoundMode::CAST_", ["NONE", "RINT", "ROUND",
    "FLOOR", "CEIL", "TRUNC", "ODD", "CAST_RINT=RINT"]>;
// To nearest even, nearest away, floor, ceiling, zero, odd, and hybrid.
def ScalarRoundMode : Enum<"scalar_round_mode", "", ["r", "a", "f", "c", "z", "o", "h"]>;
def SaturationMode : Enum<"saturation_mode", "SaturationMode::", ["ON", "OFF"]>;
def AccPhaseMode : Enum<"acc_phase", "AccPhase::", ["unspecified=Unspecified",
    "partial=Partial", "final=Final"]>;
foreach op = ["Div", "Exp", "Fmod", "Log", "Pow", "Recip", "Rem", "Rsqrt", "Sqrt"] in
  def op # Precision : Enum<!tolower(op) # "_precision", op # "Algorithm::",
                            ["default=DEFAULT", "high_precision=HIGH_PRECISION"] #
                            !if(!eq(op, "Div"), ["intrinsic=DEFAULT", "diff_compensation=HIGH_PRECISION"], [])>;
def TF32Mode : Enum<"tf32_mode", "RoundMode::CAST_", ["round_even=RINT", "round_away=ROUND"]>;

// Data movement.
defvar cacheHints = ["normal_first_victim=NormalFirstVictim", "normal_last_victim=NormalLastVictim",
                     "normal_persistent=NormalPersistent", "not_alloc_clean=NotAllocClean"];
let dotted = true in {
def LoadHintMode : Enum<"load_l2_hint", "TLoadL2Hint::",
                        cacheHints # ["not_alloc_keep=NotAllocKeep", "not_alloc_drop=NotAllocDrop"]>;
def StoreHintMode : Enum<"store_l2_hint", "TStoreL2Hint::", cacheHints>;
def CachePolicyMode : Enum<"load_cache_policy", "", ["default", "l2_bypass"]>;
def LoadPadMode : Enum<"padmode", "", ["PadNull", "PadFirstElem", "PadValue"]>;
}
def StorePhaseMode : Enum<"st_phase", "STPhase::", AccPhaseMode.cases>;
def AtomicMode : Enum<"atomic_type", "AtomicType::", ["atomic_none=AtomicNone",
    "atomic_add=AtomicAdd"]>;
def ReluMode : Enum<"relu_pre_mode", "ReluPreMode::", ["no_relu=NoRelu",
    "normal_relu=NormalRelu"]>;
let dotted = true in {
def AccToVecMode : Enum<"acc_to_vec_mode", "AccToVecMode::", [
    "single_mode_vec0=SingleModeVec0", "single_mode_vec1=SingleModeVec1",
    "dual_mode_split_m=DualModeSplitM", "dual_mode_split_n=DualModeSplitN"]>;
def InsertMode : Enum<"tinsert_mode", "TInsertMode::", ["split2=SPLIT2", "split4=SPLIT4"]>;
def MaskMode : Enum<"mask_pattern", "MaskPattern::", ["P0101", "P1010", "P0001",
    "P0010", "P0100", "P1000", "P1111"]>;
}
def CoalesceMode : Enum<"coalesce", "Coalesce::", ["row=Row", "elem=Elem"]>;
def GatherBoundsMode : Enum<"gather_oob", "GatherOOB::", ["undefined=Undefined",
    "clamp=Clamp", "wrap=Wrap", "zero=Zero"]>;
def ScatterAtomicMode : Enum<"scatter_atomic_op", "ScatterAtomicOp::", ["none=None",
    "add=Add", "max=Max", "min=Min"]>;
def ScatterBoundsMode : Enum<"scatter_oob", "ScatterOOB::", ["undefined=Undefined",
    "skip=Skip", "clamp=Clamp", "wrap=Wrap"]>;
def ScatterConflictMode : Enum<"scatter_conflict", "ScatterConflict::", ["last=Last",
    "default=Default"]>;
let plain = true in {
def GatherAxisMode : Enum<"gather_axis", "GatherAxis::GATHER_", ["row=ROW", "col=COL"]>;
def ScatterAxisMode : Enum<"scatter_axis", "ScatterAxis::SCATTER_", GatherAxisMode.cases>;
def HistogramByteMode : Enum<"histogram_byte", "HistByte::BYTE_", ["0", "1", "2", "3"]>;
def PrintFormatMode : Enum<"print_format", "PrintFormat::", [
    "width8_precision4=Width8_Precision4", "width8_precision2=Width8_Precision2",
    "width10_precision6=Width10_Precision6"]>;
def SplitMode : Enum<"split", "TileSplitAxis::TILE_", ["0=NO_SPLIT", "1=UP_DOWN",
    "2=LEFT_RIGHT", "3=UP_DOWN_ODD", "4=LEFT_RIGHT_ODD"]>;
}

// Quantisation.
def QuantMode : Enum<"quant_type", "QuantType::", ["INT8_SYM", "INT8_ASYM", "MXFP8",
    "MXFP4_E2M1"]>;
def ScaleAlgorithmMode : Enum<"quant_scale_alg", "QuantScaleAlg::", ["ocp=OCP", "nv=NV"]>;
def GroupAxisMode : Enum<"mx_group_axis", "", ["axis0=0", "axis1=1"]>;
def VecStoreMode : Enum<"vec_store_mode", "VecStoreMode::", ["nd=ND", "nz=NZ"]>;
def PushLayoutMode : Enum<"acc_push_layout", "LayoutMode_t::", ["nz2nd=NZ2ND",
    "nz2dn=NZ2DN", "nz2nz=NZ2NZ"]>;
def PushQuantMode : Enum<"acc_push_quant", "QuantMode_t::", ["no_convert=NoQuant",
    "f32_f16=F322F16", "f32_bf16=F322BF16", "req8_scalar=REQ8", "req8_vec=VREQ8",
    "deqf16_scalar=DEQF16", "deqf16_vec=VDEQF16", "qf322b8_pre_scalar=QF322B8_PRE",
    "qf322b8_pre_vec=VQF322B8_PRE", "qf322f16_pre_scalar=QF322F16_PRE",
    "qf322bf16_pre_scalar=QF322BF16_PRE", "qs322bf16_pre_scalar=QS322BF16_PRE",
    "qs322bf16_pre_vec=VQS322BF16_PRE", "qf322hif8_pre_scalar=QF322HIF8_PRE",
    "qf322fp8_pre_scalar=QF322FP8_PRE"]>;

// Communication.
def NotifyMode : Enum<"notify_op", "comm::NotifyOp::", ["atomic_add=AtomicAdd", "set=Set"]>;
def WaitCmpMode : Enum<"wait_cmp", "comm::WaitCmp::", ["eq=EQ", "ne=NE", "gt=GT",
    "ge=GE", "lt=LT", "le=LE"]>;
def ReduceMode : Enum<"reduce_op", "comm::ReduceOp::", ["sum=Sum", "max=Max", "min=Min"]>;

// The element types that pto-isa knows; `eF32` is `Element::F32` in C++.
class Element<string text, string cppName, int size> {
  string spelling = text;
  string cpp = cppName;
  int bytes = size;
}
def eI1 : Element<"i1", "bool", 1>;
foreach width = [8, 16, 32, 64] in {
  def eI # width : Element<"i" # width, "int" # width # "_t", !div(width, 8)>;
  def eU # width : Element<"ui" # width, "uint" # width # "_t", !div(width, 8)>;
}
def eF16 : Element<"f16", "half", 2>;
def eBF16 : Element<"bf16", "bfloat16_t", 2>;
def eF32 : Element<"f32", "float", 4>;
def eF64 : Element<"f64", "double", 8>;
def eF8E4M3 : Element<"f8E4M3FN", "float8_e4m3_t", 1>;
def eF8E5M2 : Element<"f8E5M2", "float8_e5m2_t", 1>;
def eF8E8M0 : Element<"!pto.f8E8M0", "float8_e8m0_t", 1>;
def eHiF8 : Element<"!pto.hif8", "hifloat8_t", 1>;
def eF4E1M2 : Element<"!pto.f4E1M2x2", "float4_e1m2x2_t", 1>;
def eF4E2M1 : Element<"!pto.f4E2M1x2", "float4_e2m1x2_t", 1>;
defvar AnyElement = !instances<Element>();

#endif // PTO_DIALECT_ENUMS_TD
