#pragma once

#include <filesystem>
#include <string>

// A procfs and a sysfs of ordinary files, removed at the end.
class KernelFiles {
public:
    KernelFiles();
    ~KernelFiles();
    KernelFiles(const KernelFiles&) = delete;
    KernelFiles& operator=(const KernelFiles&) = delete;

    // `address` is empty for a GPU that is not on PCI.
    void add_card(int number, const std::string& driver, const std::string& address) const;
    // Under that card's device.
    void set_sensor(int card, const std::string& file, const std::string& text) const;
    // With the keys that the kernel puts first.
    void open_file(int pid, int descriptor, const std::string& target, const std::string& fdinfo = "") const;
    void close_file(int pid, int descriptor) const;
    void add_process(int pid) const;

    // Whole or not at all, for a sampler that is running.
    static void write(const std::filesystem::path& path, const std::string& text);

    std::filesystem::path root;
    std::string procfs;
    std::string sysfs;
};
