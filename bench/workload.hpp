#pragma once

#include <array>
#include <random>
#include <string>
#include <vector>

// Frames for one thread: random walks over a tree of call sites, with names like an engine's. There are enough of them
// that the processor cannot learn their branches.
struct Workload {
    static constexpr size_t site_count = 169;
    static constexpr size_t max_depth = 5;
    static constexpr uint32_t end_scope = UINT32_MAX;

    Workload(size_t scope_count, uint32_t seed) : scopes(scope_count) {
        constexpr std::array words{"Shadow", "GBuffer", "Light",   "Cull",    "Bloom", "SSAO",
                                   "Decals", "UI",      "Resolve", "Cascade", "Opaque"};
        std::mt19937 random(seed);
        std::vector<std::vector<uint32_t>> children(site_count + 1);
        std::vector<size_t> depths(site_count + 1);
        for (uint32_t site = 0; site < site_count; ++site) {
            std::string name = std::to_string(site);
            for (size_t count = 1 + (random() % 3); count > 0; --count) name.insert(0, words[random() % words.size()]);
            names.push_back(name);
            size_t parent = site < 8 ? site_count : random() % site;
            while (depths[parent] == max_depth) parent = random() % site;
            depths[site] = depths[parent] + 1;
            children[parent].push_back(site);
        }

        size_t left = 0;
        const auto walk = [&](const auto& self, size_t parent) -> void {
            std::vector<uint32_t>& steps = frames.back();
            for (const uint32_t site : children[parent]) {
                for (size_t repeats = random() % 3; repeats > 0 && left > 0; --repeats) {
                    --left;
                    steps.push_back(site);
                    self(self, site);
                    steps.push_back(end_scope);
                }
            }
        };
        while (frames.size() * scope_count < 200'000) {
            frames.emplace_back();
            left = scope_count;
            while (left > 0) walk(walk, site_count);
        }
    }

    // Calls begin(site, depth) and end(depth) for each scope.
    template <class Begin, class End> void replay(Begin begin, End end) const {
        size_t depth = 0;
        for (const uint32_t step : frames[frame % frames.size()])
            step != end_scope ? begin(step, depth++) : end(--depth);
    }

    size_t scopes;
    std::vector<std::string> names;
    std::vector<std::vector<uint32_t>> frames;
    size_t frame = 0; // The one that is replayed.
};
