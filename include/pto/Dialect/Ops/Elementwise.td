//===- Elementwise.td - Arithmetic on tiles -------------------------------===//

include "pto/Dialect/Record.td"

class Precision<Mode mode> : Choice<"precisionType", mode, "default">;

class UnaryOp<string name, string text> : VectorOp<name, text, "($dst, $src)"> {
  let slots = [In<"src">, Out<>];
}
class PreciseUnaryOp<string name, string text, Mode mode> : UnaryOp<name, text> {
  let settings = [Precision<mode>];
  let call = !toupper(name) # "<$precisionType>($dst, $src)";
}
def TAbsOp : UnaryOp<"tabs", "Takes the absolute value of each element.">;
def TNegOp : UnaryOp<"tneg", "Negates each element.">;
def TNotOp : UnaryOp<"tnot", "Inverts the bits of each element.">;
def TReluOp : UnaryOp<"trelu", "Replaces negative elements by zero.">;
def TExpOp : PreciseUnaryOp<"texp", "Raises e to each element.", ExpPrecision>;
def TLogOp : PreciseUnaryOp<"tlog", "Takes natural logarithms.", LogPrecision>;
def TSqrtOp : PreciseUnaryOp<"tsqrt", "Takes square roots.", SqrtPrecision>;
def TRecipOp : PreciseUnaryOp<"trecip", "Takes reciprocals.", RecipPrecision> {
  let apart = ["src"];
}
def TRsqrtOp : PreciseUnaryOp<"trsqrt", "Takes reciprocal square roots.", RsqrtPrecision> {
  let slots = [In<"src">, Tmp, Out<>];
  let apart = ["src"];
  let call = "TRSQRT<$precisionType>($dst, $src, $tmp)";
}

class BinaryOp<string name, string text> : VectorOp<name, text, "($dst, $src0, $src1)"> {
  let slots = [In<"src0">, In<"src1">, Out<>];
  let rules = [SameElement<"dst, src0, src1">];
}
def TAddOp : BinaryOp<"tadd", "Adds two tiles.">;
def TSubOp : BinaryOp<"tsub", "Subtracts one tile from another.">;
def TMulOp : BinaryOp<"tmul", "Multiplies two tiles element by element.">;
def TMaxOp : BinaryOp<"tmax", "Takes the greater of two tiles' elements.">;
def TMinOp : BinaryOp<"tmin", "Takes the lesser of two tiles' elements.">;
def TAndOp : BinaryOp<"tand", "Takes the bitwise and of two tiles.">;
def TOrOp : BinaryOp<"tor", "Takes the bitwise or of two tiles.">;
let ownFlags = [ScalarDetour<>] in {
def TShlOp : BinaryOp<"tshl", "Shifts each element left by its counterpart.">;
def TShrOp : BinaryOp<"tshr", "Shifts each element right by its counterpart.">;
}
def TPartAddOp : BinaryOp<"tpartadd", "Adds where both tiles are valid, and copies elsewhere.">;
def TPartMulOp : BinaryOp<"tpartmul", "Multiplies where both tiles are valid, and copies elsewhere.">;
def TPartMaxOp : BinaryOp<"tpartmax", "Takes maxima where both tiles are valid, and copies elsewhere.">;
def TPartMinOp : BinaryOp<"tpartmin", "Takes minima where both tiles are valid, and copies elsewhere.">;
def TDivOp : BinaryOp<"tdiv", "Divides one tile by another."> {
  let settings = [Precision<DivPrecision>];
  let call = "TDIV<$precisionType>($dst, $src0, $src1)";
}
def TFmodOp : BinaryOp<"tfmod", "Takes remainders with the dividend's sign."> {
  let settings = [Precision<FmodPrecision>];
  let apart = ["src0", "src1"];
  let call = "TFMOD<$precisionType>($dst, $src0, $src1)";
}

class BinaryScratchOp<string name, string text>
    : VectorOp<name, text, "($dst, $src0, $src1, $tmp)"> {
  let slots = [In<"src0">, In<"src1">, TmpOnA3, Out<>];
  let apart = ["src0", "src1"];
}
def TXorOp : BinaryScratchOp<"txor", "Takes the bitwise exclusive or of two tiles.">;
def TPReluOp : BinaryScratchOp<"tprelu", "Scales negative elements by a tile of slopes.">;
def TRemOp : BinaryScratchOp<"trem", "Takes remainders with the divisor's sign."> {
  let settings = [Precision<RemPrecision>];
  let call = "TREM<$precisionType>($dst, $src0, $src1, $tmp)";
}
def TPowOp : BinaryScratchOp<"tpow", "Raises each element to its counterpart."> {
  let settings = [Precision<PowPrecision>];
  let ownFlags = [ScalarDetour<>];
  let call = "TPOW<$precisionType>($dst, $src0, $src1, $tmp)";
}

class TernaryOp<string name, string text>
    : VectorOp<name, text, "($dst, $src0, $src1, $src2)"> {
  let slots = [In<"src0">, In<"src1">, In<"src2">, Out<>];
  let apart = ["src2"];
}
def TAddCOp : TernaryOp<"taddc", "Computes src0 + src1 + src2.">;
def TSubCOp : TernaryOp<"tsubc", "Computes src0 - src1 + src2.">;
