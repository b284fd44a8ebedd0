#include "doubles/kernel_files.hpp"

#include <cstdlib>
#include <fstream>

namespace fs = std::filesystem;

KernelFiles::KernelFiles() {
    std::string folder = fs::temp_directory_path() / "gpumetrics-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("Cannot make " + folder);
    root = folder;
    fs::create_directories(procfs = root / "proc");
    fs::create_directories(sysfs = root / "sys");
}

KernelFiles::~KernelFiles() {
    std::error_code ignored;
    fs::remove_all(root, ignored);
}

void KernelFiles::write(const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    const fs::path draft = path.parent_path().parent_path() / "draft";
    std::ofstream(draft) << text;
    fs::rename(draft, path);
}

void KernelFiles::set_sensor(int card, const std::string& file, const std::string& text) const {
    write(fs::path(sysfs) / "class/drm" / ("card" + std::to_string(card)) / "device" / file, text + "\n");
}

void KernelFiles::add_card(int number, const std::string& driver, const std::string& address) const {
    set_sensor(number, "uevent", "DRIVER=" + driver + (address.empty() ? "" : "\nPCI_SLOT_NAME=" + address));
    set_sensor(number, "drm/renderD" + std::to_string(128 + number) + "/dev", "226:" + std::to_string(128 + number));
    fs::create_directories(fs::path(sysfs) / "class/drm" / ("card" + std::to_string(number) + "-DP-1"));
}

void KernelFiles::add_process(int pid) const {
    const fs::path folder = fs::path(procfs) / std::to_string(pid);
    fs::create_directories(folder / "fd");
    fs::create_directories(folder / "fdinfo");
}

void KernelFiles::open_file(int pid, int descriptor, const std::string& target, const std::string& fdinfo) const {
    const fs::path folder = fs::path(procfs) / std::to_string(pid);
    const fs::path link = folder / "fd" / std::to_string(descriptor);
    add_process(pid);
    fs::remove(link);
    fs::create_symlink(target, link);
    write(folder / "fdinfo" / std::to_string(descriptor),
          "pos:\t0\nflags:\t02100002\nmnt_id:\t26\nino:\t685\n" + fdinfo);
}

void KernelFiles::close_file(int pid, int descriptor) const {
    for (const char* folder : {"fd", "fdinfo"})
        fs::remove(fs::path(procfs) / std::to_string(pid) / folder / std::to_string(descriptor));
}
