#pragma once

#include "support/events.hpp"

// Names that have broken other tools' exports, and how each is to come out.
inline const std::vector<std::pair<std::string, std::string>> awkward_names{
    {"a,b", "a,b"},
    {"say \"hi\" \\", "say \"hi\" \\"},
    {"two\r\nlines\t\x01", "two\r\nlines\t\x01"},
    {"=cmd|' /C calc'!A0", "=cmd|' /C calc'!A0"},
    {"bad \xF8 byte", "bad \uFFFD byte"},
    {"cut \xE2\x82", "cut \uFFFD\uFFFD"},
    {"</script> 影", "</script> 影"},
};

// A small capture with every kind of row and event, each in a chunk of its own. The events are at fixed times.
std::string make_specimen(gpum_codec codec = GPUM_CODEC_FAST);
