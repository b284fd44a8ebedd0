#pragma once

#include "support/catch.hpp"

#include <functional>
#include <memory>

// A kind of session, and some work for it to measure.
class Rig {
public:
    virtual ~Rig() = default;

    virtual gpumetrics::Session open(gpum_context context, const std::string& selection) = 0;
    // Records and submits one scope, "work".
    virtual void work(gpum_session session) = 0;
};

// One for each kind of session that the source works in.
std::vector<std::unique_ptr<Rig>> rigs_for(const std::string& source);

// With the plugin's sources, if there is one.
gpumetrics::Context make_context();

// The words of GPUM_CONFORMANCE_SOURCES.
std::vector<std::string> sources_under_test();
