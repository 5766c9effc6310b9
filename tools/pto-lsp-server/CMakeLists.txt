add_executable(pto-lsp-server Main.cpp)
target_precompile_headers(pto-lsp-server REUSE_FROM PTOPrecompiled)
target_link_libraries(pto-lsp-server PRIVATE PTODriver MLIRLspServerLib LLVMSupportLSP)
target_link_options(pto-lsp-server PRIVATE ${PTO_SELF_CONTAINED})
