//===- Webs.cpp - Tiles that see each other's bytes -----------------------===//

#include "Webs.h"

#include "Reaching.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

/// Operands that overlap stay so, unless the op works alike in place and apart.
/// Returns the tiles whose distance then matters.
static SmallVector<unsigned> joinOperands(const Accesses &all,
                                          llvm::IntEqClasses &classes) {
  SmallVector<unsigned> rigid;
  for (unsigned step = 0; step < all.steps.size(); ++step) {
    for (const TileAccess &written : all.getAccesses(step)) {
      for (const TileAccess &other : all.getAccesses(step)) {
        const Tile &a = all.tiles[written.tile], &b = all.tiles[other.tile];
        ByteRange first = {a.address + written.bytes.begin,
                           a.address + written.bytes.end},
                  second = {b.address + other.bytes.begin,
                            b.address + other.bytes.end};
        if (!written.writes || a.memory != b.memory ||
            !first.overlaps(second) ||
            (other.mayCoincideWith == &written - all.accesses.data() &&
             first.begin == second.begin))
          continue;
        classes.join(written.tile, other.tile);
        if (a.address != b.address)
          rigid.push_back(written.tile);
      }
    }
  }
  return rigid;
}

int Webs::getLoopWithin(int outer, unsigned step) const {
  int found = -1;
  for (int loop = steps[step].loop; loop != outer; loop = getOuterLoop(loop))
    found = loop;
  return found;
}

Webs::Webs(func::FuncOp function, MemorySet open, const Addresses &addresses)
    : Accesses(function, open, addresses) {
  DataFlow flow = findDataFlow(*this);
  SmallVector<unsigned> rigid = joinOperands(*this, flow.classes);
  flow.classes.compress();
  webs.resize(flow.classes.getNumClasses(), {{}, {INT64_MAX, INT64_MIN}});
  for (auto [index, tile] : llvm::enumerate(tiles)) {
    Web &web = webs[tile.web = flow.classes[index]];
    web.memory = tile.memory;
    web.tiles.push_back(index);
    web.bytes.begin = std::min<int64_t>(
        web.bytes.begin,
        llvm::alignDown(tile.address, chip[tile.memory].alignment));
    web.bytes.end = std::max(web.bytes.end, tile.address + tile.bytes);
  }
  for (auto [index, access] : llvm::enumerate(accesses))
    getWeb(access).accesses.push_back(index);
  for (unsigned tile : flow.undefined)
    webs[tiles[tile].web].isDefined = false;
  for (unsigned tile : rigid)
    webs[tiles[tile].web].isRigid = true;
  DenseSet<std::pair<unsigned, int>> carried;
  for (auto [tile, loop] : flow.carried)
    carried.insert({tiles[tile].web, loop});

  for (auto [index, web] : llvm::enumerate(webs)) {
    unsigned last = accesses[web.accesses.back()].step;
    web.home = steps[accesses[web.accesses.front()].step].loop;
    while (!contains(web.home, last) || carried.contains({index, web.home}))
      web.home = getOuterLoop(web.home);
    for (unsigned each : web.accesses) {
      const TileAccess &access = accesses[each];
      web.bytes.end = std::max(web.bytes.end,
                               tiles[access.tile].address + access.bytes.end);
      // A result may begin where a source that it replaces has just ended.
      Span span = {2 * access.step + (!access.reads && !access.isScratch),
                   2 * access.step + (access.mayCoincideWith < 0)};
      if (int loop = getLoopWithin(web.home, access.step); loop >= 0)
        span = loops[loop].span;
      web.live = {std::min(web.live.begin, span.begin),
                  std::max(web.live.end, span.end)};
    }
  }
}
