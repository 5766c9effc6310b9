//===- PipeExamples.td - Whole kernels that show the ops of a pipe --------===//

class Kernels<code source> {
  code text = !subst("$cube", "attributes {pto.kernel_kind = #pto.kernel_kind<cube>}",
              !subst("$vector", "attributes {pto.kernel_kind = #pto.kernel_kind<vector>}",
              !subst("$slot", "!pto.tensor_view<16x16xf32>",
              !subst("$acc", "!pto.tile_buf<acc, 16x16xi32, blayout=col_major, slayout=row_major, fractal=1024>",
                     source))));
}

def PipeByValue : Kernels<[{
func.func @$name(%slots: $slot) $vector {
  %pipe = pto.initialize_l2g2l_pipe {dir_mask = 3, slot_size = 1024, slot_num = 4, flag_base = 0} (%slots : $slot) -> !pto.pipe
  %entry = pto.declare_global -> $slot
  pto.talloc(%entry, %pipe : $slot, !pto.pipe) {split = 0}
  pto.tpush(%entry, %pipe : $slot, !pto.pipe) {split = 0}
  pto.tpop(%entry, %pipe : $slot, !pto.pipe) {split = 0}
  pto.tfree(%entry, %pipe : $slot, !pto.pipe) {split = 0}
  return
}
}]>;

def LocalPipe : Kernels<[{
func.func @$name(%buffer: i32) $vector {
  %pipe = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 8, flag_base = 0} (%buffer : i32) -> !pto.pipe
  return
}
}]>;

class End<string self, string peer, string core> {
  code text = !subst("$self", self, !subst("$peer", peer, !subst("$core", core, [{
func.func @$name_$self(%slots: $slot) $core {
  pto.$self_initialize_pipe {id = 0, dir_mask = 3, slot_size = 1024} (gm_slot_tensor = %slots : $slot)
  %sent = pto.talloc_to_$peer {id = 0, split = 0} -> $slot
  pto.tpush_to_$peer(%sent : $slot) {id = 0, split = 0}
  %received = pto.tpop_from_$peer {id = 0, split = 0} -> $slot
  pto.tfree_from_$peer(%received : $slot) {id = 0, split = 0}
  return
}
}])));
}
def PipesById : Kernels<End<"aic", "aiv", "$cube">.text # End<"aiv", "aic", "$vector">.text>;

class ScaledPipe<string quant, string setter, string scale> : Kernels<
    !subst("$settings", "{id = 0, dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue = "
                        "#pto.acc_push_epilogue<layout = nz2nd, quant = " # quant # ", relu = no_relu>}",
    !subst("$setter", setter, !subst("$scale", scale, [{
func.func @$name(%gm: !pto.ptr<f16>, %sum: $acc, %scale: $scale) $cube {
  %buffer = pto.import_reserved_buffer {name = "ring", peer_func = @$name_aiv} -> i32
  pto.aic_initialize_pipe $settings (gm_slot_buffer = %gm : !pto.ptr<f16>, c2v_consumer_buf = %buffer : i32)
  pto.$setter(%scale : $scale) {id = 0}
  pto.tpush_to_aiv(%sum : $acc) {id = 0, split = 0}
  return
}
func.func @$name_aiv(%gm: !pto.ptr<f16>) $vector {
  %buffer = pto.reserve_buffer {name = "ring", size = 4096, location = #pto.address_space<vec>, auto = true} -> i32
  pto.aiv_initialize_pipe $settings (gm_slot_buffer = %gm : !pto.ptr<f16>, c2v_consumer_buf = %buffer : i32)
  %tile = pto.tpop_from_aic {id = 0, split = 0} -> !pto.tile_buf<vec, 16x16xf16>
  pto.tfree_from_aic {id = 0, split = 0}
  return
}
}])))>;
def ScalarScaledPipe : ScaledPipe<"deqf16_scalar", "set_quant_scalar", "f32">;
def VectorScaledPipe : ScaledPipe<"deqf16_vec", "set_quant_vector", "!pto.tile_buf<scaling, 1x16x$T>">;
