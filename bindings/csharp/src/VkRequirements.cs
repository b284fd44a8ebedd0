using System;
using System.Collections.Generic;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>What to enable in vkCreateDevice for a selection.</summary>
    public sealed unsafe class VkRequirements
    {
        /// <summary>`apiVersion` is the instance's.</summary>
        public VkRequirements(Context context, IntPtr instance, IntPtr physicalDevice, IntPtr getInstanceProcAddr,
            uint apiVersion, string? metrics = null)
        {
            using var arena = new Arena();
            var desc = new gpum_vk_requirements_desc
            {
                struct_size = gpum_vk_requirements_desc.Size,
                api_version = apiVersion,
                instance = instance,
                physical_device = physicalDevice,
                get_instance_proc_addr = getInstanceProcAddr,
                metrics = arena.Text(metrics),
            };
            gpum_vk_requirements raw = gpum_vk_requirements.Empty;
            context.Check(Api.gpum_vk_get_requirements(context.Raw, &desc, &raw));
            (Required, Optional, Missing) = (raw.required, raw.optional, raw.missing);
            var names = (byte**)&raw.extensions;
            Extensions = Indices.Map((int)raw.extension_count, index => Utf8.Decode(names[index]));
        }

        /// <summary>The selection needs these, and the GPU has them.</summary>
        public VkFeatures Required { get; }

        /// <summary>The GPU has these, and they give exact start times or cheaper submits.</summary>
        public VkFeatures Optional { get; }

        /// <summary>Named metrics need these, but the GPU lacks them.</summary>
        public VkFeatures Missing { get; }

        /// <summary>Device extensions for the required and the optional features.</summary>
        public IReadOnlyList<string> Extensions { get; }

        /// <summary>Reads a session's features from a pointer to the VkDeviceCreateInfo that made its device.</summary>
        public static VkFeatures EnabledBy(IntPtr deviceCreateInfo)
        {
            VkFeatures features;
            Api.gpum_vk_get_enabled_features((void*)deviceCreateInfo, &features).OrThrow();
            return features;
        }
    }
}
