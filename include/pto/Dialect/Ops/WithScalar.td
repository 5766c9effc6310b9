//===- WithScalar.td - Arithmetic on a tile and a scalar ------------------===//

include "pto/Dialect/Record.td"

class TileScalarOp<string name, string text> : VectorOp<name, text, "($dst, $src, $scalar)"> {
  let slots = [In<"src">, Val<"scalar">, Out<>];
}
def TAddSOp : TileScalarOp<"tadds", "Adds a scalar to each element.">;
def TSubSOp : TileScalarOp<"tsubs", "Subtracts a scalar from each element.">;
def TMulSOp : TileScalarOp<"tmuls", "Multiplies each element by a scalar.">;
def TMaxSOp : TileScalarOp<"tmaxs", "Raises each element to at least a scalar.">;
def TMinSOp : TileScalarOp<"tmins", "Lowers each element to at most a scalar.">;
def TShlSOp : TileScalarOp<"tshls", "Shifts each element left.">;
def TShrSOp : TileScalarOp<"tshrs", "Shifts each element right.">;
def TLReluOp : TileScalarOp<"tlrelu", "Scales negative elements by a scalar.">;
let apart = ["src"] in {
def TAndSOp : TileScalarOp<"tands", "Takes the bitwise and with a scalar.">;
def TOrSOp : TileScalarOp<"tors", "Takes the bitwise or with a scalar.">;
def TFmodSOp : TileScalarOp<"tfmods", "Takes remainders with the dividend's sign.">;
}
def TAxpyOp : TileScalarOp<"taxpy", "Adds a multiple of a tile onto dst."> {
  let slots = [In<"src">, Val<"scalar">, Out<"dst", Tile, "ReadWrite">];
}

def TileOrScalar : Kind<"isa<TileBufType>(type) || type.isIntOrFloat()", "a tile or a scalar">;
def TDivSOp : VectorOp<"tdivs", "Divides a tile by a scalar, or a scalar by a tile.",
                       "<$precisionType>($dst, $lhs, $rhs)"> {
  let slots = [In<"lhs", TileOrScalar>, In<"rhs", TileOrScalar>, Out<>];
  let settings = [Choice<"precisionType", DivPrecision, "default">];
  let rules = [Expect<"lhs.isTile() != rhs.isTile()", "expects one tile and one scalar">];
  let ownFlags = [ScalarDetour<"dst.elementType().isInteger()">];
}

class TileScalarScratchOp<string name, string text>
    : VectorOp<name, text, "($dst, $src, $scalar, $tmp)"> {
  let slots = [In<"src">, Val<"scalar">, TmpOnA3, Out<>];
  let apart = ["src"];
}
def TXorSOp : TileScalarScratchOp<"txors", "Takes the bitwise exclusive or with a scalar.">;
def TRemSOp : TileScalarScratchOp<"trems", "Takes remainders with the divisor's sign.">;
def TPowSOp : TileScalarScratchOp<"tpows", "Raises each element to a scalar."> {
  let settings = [Choice<"precisionType", PowPrecision, "default">];
  let ownFlags = [ScalarDetour<>];
  let call = "TPOWS<$precisionType>($dst, $src, $scalar, $tmp)";
}

class CarryOp<string name, string text>
    : VectorOp<name, text, "($dst, $src0, $scalar, $src1)"> {
  let slots = [In<"src0">, Val<"scalar">, In<"src1">, Out<>];
  let apart = ["src1"];
}
def TAddSCOp : CarryOp<"taddsc", "Computes src0 + scalar + src1.">;
def TSubSCOp : CarryOp<"tsubsc", "Computes src0 - scalar + src1.">;

def TExpandSOp : VectorOp<"texpands", "Fills a tile with a scalar.", "($dst, $scalar)"> {
  let slots = [Val<"scalar">, Out<>];
  let pipesWhen = [When<"dst.in(Mat)", "MTE2">];
}

let settings = [Choice<"cmpMode", CmpMode, "eq">] in {
def TCmpOp : VectorOp<"tcmp", "Compares two tiles into a bit mask.",
                      "($dst, $src0, $src1, $cmpMode)"> {
  let slots = [In<"src0">, In<"src1">, Out<>];
  let typed = "src0";
  let apart = ["src0", "src1"];
}
def TCmpSOp : VectorOp<"tcmps", "Compares a tile with a scalar into a bit mask.",
                       "($dst, $src, $scalar, $cmpMode)"> {
  let slots = [In<"src">, In<"scalar", TileOrScalar>, Out<>];
  let typed = "src";
  let apart = ["src"];
  let ownFlags = [When<"a3 && scalar.isTile()", "flag(V, S) | flag(MTE1, S) | flag(MTE2, S)">];
}
}

let apart = ["mask"] in {
def TSelOp : VectorOp<"tsel", "Picks from two tiles by a bit mask.",
                      "($dst, $mask, $src0, $src1, $tmp)"> {
  let slots = [In<"mask">, In<"src0">, In<"src1">, TmpOnA3, Out<>];
}
def TSelSOp : VectorOp<"tsels", "Picks from a tile or a scalar by a bit mask.",
                       "($dst, $mask, $src, $tmp, $scalar)"> {
  let slots = [In<"mask">, In<"src">, TmpOnA3, Val<"scalar">, Out<>];
  let ownFlags = [ScalarDetour<>];
}
}
