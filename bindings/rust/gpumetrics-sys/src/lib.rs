//! Raw declarations of the gpumetrics C ABI. The C headers document them, and the `gpumetrics` crate wraps them.
#![no_std]
#![allow(non_camel_case_types, non_snake_case)]

use core::ffi::{c_char, c_void};

// Vulkan's types are opaque, so that any Vulkan crate's can be cast to them.
pub type VkInstance = *mut c_void;
pub type VkPhysicalDevice = *mut c_void;
pub type VkDevice = *mut c_void;
pub type VkQueue = *mut c_void;
pub type VkCommandBuffer = *mut c_void;
pub type VkFence = u64;
pub type VkAllocationCallbacks = c_void;
pub type VkDeviceCreateInfo = c_void;
pub type VkSubmitInfo = c_void;
pub type VkSubmitInfo2 = c_void;
pub type PFN_vkGetInstanceProcAddr = *const c_void;
pub type PFN_vkGetDeviceProcAddr = *const c_void;

include!("generated.rs");
