#pragma once

#include "core/platform/platform.hpp"

#include <mutex>
#include <utility>

namespace gpum {

// For what a driver allows a process one of. It lives while anything holds it, and is gone before the next is made.
template <class T> class ProcessWide {
public:
    // The arguments are for T's constructor, if there is none with that key yet.
    template <class... Arguments> static std::shared_ptr<T> get(uint64_t key, Arguments&&... arguments) {
        std::unique_lock lock(mutex);
        Node* node = first;
        // Those that a child of fork inherits are its parent's.
        while (node != nullptr && (node->key != key || node->process != platform::process_id())) node = node->next;
        if (node == nullptr) node = first = new Node{T(std::forward<Arguments>(arguments)...), key, first};
        ++node->holders;
        lock.unlock();
        return {&node->value, [node](T* /*value*/) { release(node); }};
    }

private:
    struct Node {
        T value;
        uint64_t key;
        Node* next;
        uint32_t process = platform::process_id();
        size_t holders = 0;
    };

    static void release(Node* node) {
        const std::scoped_lock lock(mutex);
        if (--node->holders > 0) return;
        Node** link = &first;
        while (*link != node) link = &(*link)->next;
        *link = node->next;
        delete node;
    }

    static constinit inline std::mutex mutex;
    static constinit inline Node* first = nullptr;
};

} // namespace gpum
