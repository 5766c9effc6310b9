//===- SanitizerOptions.cpp - Defaults for every sanitized program --------===//

/// LLVM's allocators are inline, so our instrumented copies poison memory that
/// the uninstrumented copies in MLIR's libraries hand out without unpoisoning.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:handle_abort=2:handle_segv=2";
}

extern "C" const char *__ubsan_default_options() {
  return "print_stacktrace=1";
}
