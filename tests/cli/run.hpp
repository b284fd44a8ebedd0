#pragma once

#include "support/catch.hpp"

#include <nlohmann/json_fwd.hpp>

struct Outcome {
    int status = 0;
    std::string out;
    std::string err;
};

Outcome run_shell(const std::string& line);
// The command, through a shell.
Outcome run(const std::string& arguments, const std::string& environment = "");
// Fails the test unless it succeeds.
nlohmann::json run_json(const std::string& arguments, const std::string& environment = "");

std::vector<std::string> field_of(const nlohmann::json& rows, const char* field);
