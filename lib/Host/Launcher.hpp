#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace ptoas_host {

// The state of the running block's cross-core pipes, which starts as zeros.
inline std::map<uint64_t, std::vector<std::max_align_t>> pipes;
inline std::mutex pipesLock, launchLock;
inline thread_local uint32_t subBlocks = 1;

inline void *findPipe(uint64_t key, size_t bytes) {
  std::scoped_lock lock(pipesLock);
  return pipes.try_emplace(key, bytes / sizeof(std::max_align_t) + 1)
      .first->second.data();
}

struct Block {
  pto::NPUArch chip;
  uint32_t cubeCores, vectorCores;
  // How many vector cores take part in a pipe that is not split.
  uint32_t unsplitCores;
};

// Runs one block after another. Each core of a block is a thread, since the
// simulator gives each thread its own on-chip memory.
inline void launch(uint32_t blocks, Block shape, std::function<void()> cube,
                   std::function<void()> vector) {
  namespace sim = pto::cpu_sim;
  std::scoped_lock lock(launchLock);
  sim::EnsureRuntimeInitialized();
  auto oldCount = std::exchange(sim::runtime_config().num_cores, blocks);
  auto oldHook = std::exchange(sim::injected_pipe_shared_state_hook, findPipe);
  for (uint32_t block = 0; block < blocks; ++block) {
    std::vector<std::thread> cores;
    auto start = [&](std::function<void()> &body, uint32_t count) {
      for (uint32_t index = 0; index < count; ++index)
        cores.emplace_back([&, index, count] {
          subBlocks = count;
          sim::set_execution_context(block, index,
                                     count > 1 ? shape.unsplitCores : count);
          pto::NPUMemoryModel::Instance().Initialize(shape.chip);
          body();
        });
    };
    start(cube, shape.cubeCores);
    start(vector, shape.vectorCores);
    for (std::thread &core : cores)
      core.join();
    pipes.clear();
  }
  sim::injected_pipe_shared_state_hook = oldHook;
  sim::runtime_config().num_cores = oldCount;
}

} // namespace ptoas_host

// The simulator's own count tells its pipes how many cores to wait for.
#define get_subblockdim() (+ptoas_host::subBlocks)
// The simulator's pipes need no signal area.
#define set_ffts_base_addr(address) ((void)(address))
