#include "support/catch.hpp"

#include <random>

using gpumetrics::Context;
using gpumetrics::Selection;
using gpumetrics::Source;
using Names = std::vector<std::string>;

namespace {

struct Selecting {
    [[nodiscard]] Names names(const std::string& text) const {
        const Selection selection(source, text.c_str());
        const gpum_selection_info info = selection.info();
        Names found;
        for (uint32_t i = 0; i < info.column_count; ++i) found.emplace_back(gpumetrics::column_of(info, i).name);
        return found;
    }

    Context context;
    Source source{context, {.name = "simulated"}};
};

} // namespace

TEST_CASE_METHOD(Selecting, "columns keep the order and the form in which they were selected") {
    CHECK(names("simulated:pixels,device.power") == Names{"simulated:pixels", "device.power"});
    CHECK(names("device.*clock") == Names{"device.clock", "device.memory_clock"});
    CHECK(names("simulated:*clock") == Names{"simulated:device.clock", "simulated:device.memory_clock"});
    CHECK(names("device.memory_clock,device.*clock,device.clock") == Names{"device.memory_clock", "device.clock"});
}

TEST_CASE_METHOD(Selecting, "a selection works as people type and save it") {
    const std::string text = GENERATE(
        " device.power , simulated:pixels ", "DEVICE.Power,Simulated:Pixels", "device.power,,simulated:pixels,",
        "# watts, and (more\ndevice.power, # next\r\nsimulated:pixels\n#", "device.power\r\n\r\nsimulated:pixels\r\n",
        "\xEF\xBB\xBF"
        "device.power\rsimulated:pixels",
        "\tdevice.power @ FRAME,\nsimulated:pixels");
    CHECK(names(text) == Names{"device.power", "simulated:pixels"});
}

TEST_CASE_METHOD(Selecting, "boundaries add up") {
    const Selection selection(source, "device.power@frame, device.power@draw@call, device.clock");
    const gpum_selection_info info = selection.info();
    CHECK(gpumetrics::column_of(info, 0).boundaries == (GPUM_BOUNDARY_FRAME | GPUM_BOUNDARY_DRAW | GPUM_BOUNDARY_CALL));
    CHECK(gpumetrics::column_of(info, 1).boundaries == 15);
    CHECK(gpumetrics::find_column(info, "device.clock") == 1);
}

TEST_CASE_METHOD(Selecting, "selecting a prototype's URI prepares it once, and no other instance") {
    source.instantiate(source.find_prototype("simulated:memory.reads"), {});
    const Names canonical{"simulated:cache.hits?normalize=rate&level=l1"};
    CHECK(names("simulated:cache.hits? Level = L1 & normalize=rate @draw") == canonical);
    CHECK(names(canonical[0] + "," + canonical[0]) == canonical);
    const std::vector<gpum_instance_info> instances = source.instances();
    REQUIRE(instances.size() == 2);
    CHECK(instances[0].metric == GPUM_NO_INDEX);
    CHECK(source.read(instances[1].metric) == Approx(18e6));
}

TEST_CASE_METHOD(Selecting, "a bad selection names the cause, and changes nothing") {
    CHECK_FAILS(NOT_FOUND, "Did you mean 'device.power'", names("simulated:cache.hits, device.powr"));
    CHECK_FAILS(NOT_FOUND, "Did you mean 'simulated:pixels'", names("pixels"));
    CHECK_FAILS(NOT_FOUND, "no metric like 'nothing.*'", names("nothing.*"));
    CHECK_FAILS(NOT_FOUND, "only prototypes", names("*cache*"));
    CHECK_FAILS(NOT_FOUND, "has no options", names("device.power?normalize=rate"));
    CHECK_FAILS(NO_METRICS, "empty", names(" ,\n"));
    CHECK_FAILS(INVALID_PARAMETER, "Separate metrics with commas", names("device.power device.clock"));
    CHECK_FAILS(INVALID_PARAMETER, "Separate metrics with commas", names("device.power;device.clock"));
    CHECK_FAILS(INVALID_PARAMETER, "Use frame, region, draw, call or exclusive", names("device.power@pass"));
    CHECK_FAILS(INVALID_PARAMETER, "names no metric", names("@frame"));
    CHECK_FAILS(INVALID_PARAMETER, "no exclusive value", names("device.power@exclusive"));
    CHECK_FAILS(INVALID_PARAMETER, "cannot take options", names("simulated:cache.*?level=l1"));
    for (const char* options : {"level", "level=", "level=1", "disaggregation=-1", "disaggregation=1x",
                                "address=99999999999999999999999", "colour=red"}) {
        CHECK_FAILS(INVALID_PARAMETER, "It takes disaggregation=0..7",
                    names(std::string("simulated:cache.hits?") + options));
    }
    CHECK(source.instances().empty());
}

TEST_CASE_METHOD(Selecting, "a selection past its limits is refused") {
    CHECK_FAILS(INVALID_PARAMETER, "longer than 1024 bytes", names(std::string(1025, '*')));
    CHECK_FAILS(INVALID_PARAMETER, "longer than 1048576 bytes", names(std::string((1U << 20U) + 1, ' ')));
    std::string many;
    for (int i = 0; i < 16'384; ++i) many += "simulated:cache.hits?address=" + std::to_string(i) + ",";
    CHECK(names(many).size() == 16'384);
    CHECK_FAILS(INVALID_PARAMETER, "more than 16384 entries", names(many + "device.power"));
}

TEST_CASE_METHOD(Selecting, "any text resolves to names that select themselves, or to a user's error") {
    const std::array pieces{"simulated:", "cache.hits", "device.", "power", "*", "?", "&",    "=",
                            "level",      "l1",         "@",       "frame", ",", " ", "\xF8", "/"};
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the same texts on every run
    int resolved = 0;
    for (int round = 0; round < 3000; ++round) {
        std::string text;
        for (size_t count = 1 + (random() % 5); count > 0; --count) text += pieces[random() % pieces.size()];
        INFO(text);
        const gpum_result result = result_of([&] { return names(text); });
        REQUIRE(result != GPUM_ERROR_FAILED);
        if (result != GPUM_SUCCESS) continue;
        ++resolved;
        const std::string first = names(text).front();
        const bool is_formula = text.find('=') < text.find('?');
        if (!is_formula) REQUIRE(names(first) == Names{first});
    }
    CHECK(resolved > 20);
}
