"""Runs each .pto and .test file under test/ as a lit test."""

import os
import sys

import lit.formats

config = globals()["config"]
root = os.path.dirname(os.path.dirname(__file__))

config.name = "ptoas"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".pto", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(root, "test")
config.test_exec_root = os.path.join(config.build_dir, "test")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.build_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.substitutions += [
    (
        "%records",
        f"pto-tblgen -I{root}/include -I{config.llvm_tools_dir}/../include"
        f" {root}/include/pto/Dialect/AllOps.td",
    ),
    ("%python", sys.executable),
    ("%root", root),
    ("%build", config.build_dir),
    ("%cmake", config.cmake),
    ("%compiler", config.cxx),
    ("%llvm", os.path.dirname(config.llvm_tools_dir)),
    # Builds a host file.
    ("%library", "%cxx -D__CPU_SIM -shared -fPIC -pthread"),
    # Compiles emitted code against test/Inputs/pto/pto-inst.hpp.
    ("%cxx", f"{config.cxx} -std=c++20 -Wall -Wextra -Werror -I{root}/test/Inputs"),
]
if os.path.exists(os.path.join(config.build_dir, "bin", "pto-fuzzer")):
    config.available_features.add("fuzzer")
if config.self_contained:
    config.available_features.add("self-contained")
