"""Requires the estimates of random loops to be the same with and without extrapolation."""

import pathlib
import random
import re
import sys

sys.path.append(str(pathlib.Path(__file__).parents[2] / "Inputs"))

import seeds  # noqa: E402

TILE = "!pto.tile_buf<vec, 16x64xf32, valid=?x?>"
WINDOW = "!pto.partition_tensor_view<16x64xf32>"
ACC = "!pto.tile_buf<acc, 16x64xf32, blayout=col_major, slayout=row_major, fractal=1024>"
HALF = "!pto.tile_buf<vec, 8x64xf32>"


class Writer:
    def __init__(self, rng):
        self.rng, self.lines, self.count = rng, [], 0

    def let(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def number(self, value):
        return self.let(f"arith.constant {value} : index")

    def expression(self, counters):
        value = self.rng.choice(counters)
        for _ in range(self.rng.randrange(3)):
            op = self.rng.choice(
                ["addi", "subi", "muli", "remsi", "divsi", "minsi", "andi", "trunci"])
            if op == "trunci":
                narrow = self.rng.choice(["i8", "i16", "i32"])
                value = self.let(f"arith.index_cast {value} : index to {narrow}")
                value = self.let(f"arith.index_cast {value} : {narrow} to index")
                continue
            other = self.number(self.rng.choice([1, 2, 3, 7, 100]))
            if op in ("addi", "subi") and self.rng.random() < 0.5:
                other = self.rng.choice(counters)
            value = self.let(f"arith.{op} {value}, {other} : index")
        return value

    def loop(self, trips, write_body):
        """`trips` is a value. Its body is given the counter and a value that it carries."""
        zero, one, stride, ring = (self.number(each) for each in (
            0, 1, self.rng.choice([1, 3]), self.rng.choice([2, 5, 32, 10**9])))
        self.count += 1
        counter, carried = f"%i{self.count}", f"%s{self.count}"
        is_counted = self.rng.random() < 0.7
        if is_counted:
            self.lines.append(f"scf.for {counter} = {zero} to {trips} step {one} "
                              f"iter_args({carried} = {zero}) -> index {{")
        else:
            self.lines.append(f"scf.while ({counter} = {zero}, {carried} = {zero}) "
                              ": (index, index) -> (index, index) {")
            goes = self.let(f"arith.cmpi slt, {counter}, {trips} : index")
            self.lines += [f"scf.condition({goes}) {counter}, {carried} : index, index", "} do {",
                           f"^bb0({counter}: index, {carried}: index):"]
        write_body([counter, carried])
        following = self.let(f"arith.addi {carried}, {stride} : index")
        results = [self.let(f"arith.remsi {following}, {ring} : index")]
        if not is_counted:
            results.insert(0, self.let(f"arith.addi {counter}, {one} : index"))
        self.lines += [f"scf.yield {', '.join(results)} : {', '.join(['index'] * len(results))}",
                       "}"]

    def body(self, counters, room):
        for _ in range(self.rng.randint(1, 4)):
            kind = self.rng.randrange(7)
            a, b = (f"%t{self.rng.randrange(3)}" for _ in range(2))
            if kind == 0 and room > 4:
                trips = self.rng.randint(2, min(room, 60))
                end = self.number(trips)
                if self.rng.random() < 0.4:
                    end = self.let(f"arith.minsi {self.expression(counters)}, {end} : index")
                self.loop(end, lambda own: self.body(counters + own, room // trips))
            elif kind == 1 and room:
                limit = self.number(self.rng.choice([0, 1, 50, 400]))
                predicate = self.rng.choice(["eq", "ne", "slt", "uge"])
                value = self.expression(counters)
                holds = self.let(f"arith.cmpi {predicate}, {value}, {limit} : index")
                self.lines.append(f"scf.if {holds} {{")
                self.body(counters, room // 4)
                self.lines.append("}")
            elif kind == 2:
                rows = self.let(f"arith.minsi {self.expression(counters)}, %c16 : index")
                self.lines.append(f"pto.set_validshape {a}, {rows}, %c64 : {TILE}")
            else:
                self.lines.append(self.rng.choice([
                    f"pto.tload ins(%in : {WINDOW}) outs({a} : {TILE})",
                    f"pto.texp ins({a} : {TILE}) outs({b} : {TILE})",
                    f"pto.tstore ins({a} : {TILE}) outs(%out : {WINDOW})"]))


def write_kernel(rng):
    writer = Writer(rng)
    trips, is_mixed = rng.choice([40, 301, 1000]), rng.random() < 0.4
    pipe = ("{dir_mask = 1, slot_size = 4096, slot_num = 2} "
            "(gm_slot_buffer = %ring : !pto.ptr<f32>, c2v_consumer_buf = %slots : i32)")
    writer.lines += [
        f"func.func @k_aiv(%in: {WINDOW}, %out: {WINDOW}, %ring: !pto.ptr<f32>) "
        "attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {",
        "%c16 = arith.constant 16 : index", "%c64 = arith.constant 64 : index"]
    writer.lines += [f"%t{index} = pto.alloc_tile valid_row = %c16 valid_col = %c64 : {TILE}"
                     for index in range(3)]
    if is_mixed:
        writer.lines += ['%slots = pto.reserve_buffer {name = "ring", size = 8192, '
                         'location = <vec>, auto = true} -> i32', f"pto.aiv_initialize_pipe {pipe}"]

    def consume(counters):
        if is_mixed:
            writer.let(f"pto.tpop_from_aic {{split = 1}} -> {HALF}")
        writer.body(counters, 20_000 // trips)
        if is_mixed:
            writer.lines.append("pto.tfree_from_aic {split = 1}")

    writer.loop(writer.number(trips), consume)
    writer.lines += ["return", "}"]
    if is_mixed:
        writer.lines += [
            f"func.func @k_aic(%sum: {ACC}, %ring: !pto.ptr<f32>) "
            "attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {",
            '%slots = pto.import_reserved_buffer {name = "ring", peer_func = @k_aiv} -> i32',
            f"pto.aic_initialize_pipe {pipe}"]
        writer.loop(writer.number(trips), lambda _: writer.lines.append(
            f"pto.tpush_to_aiv(%sum : {ACC}) {{split = 1}}"))
        writer.lines += ["return", "}"]
    return "\n".join(writer.lines) + "\n"


def check(seed, counts):
    text = write_kernel(random.Random(seed))
    flags = ["--estimate", "--enable-insert-sync", "-o", "/dev/null",
             "--pto-arch", ("a3", "a5")[seed % 2]]
    results = []
    for more in ([], ["--extrapolate=false"]):
        done = seeds.ptoas(text, flags + more)
        if done.returncode or "total:" not in done.stdout:
            raise seeds.Failure(done.stderr, text, flags + more)
        results.append(re.sub(r"advice: .*\n", "", done.stdout))
    if "does not settle" in results[0]:
        counts["sampled"] += 1
    elif results[0] != results[1]:
        raise seeds.Failure("\n".join(results), text, flags)
    else:
        counts["equal"] += 1


if __name__ == "__main__":
    seeds.run(check, seeds.make_parser(__doc__).parse_args(), {"equal": 0.8})
