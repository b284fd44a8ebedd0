using System;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Vulkan's handles and functions are plain pointers, so that any Vulkan binding will do.</summary>
    public sealed class VkSessionOptions
    {
        public IntPtr Instance { get; set; }

        public IntPtr PhysicalDevice { get; set; }

        public IntPtr Device { get; set; }

        public IntPtr GetInstanceProcAddr { get; set; }

        /// <summary>Default: found through <see cref="GetInstanceProcAddr"/>.</summary>
        public IntPtr GetDeviceProcAddr { get; set; }

        /// <summary>Points to a VkAllocationCallbacks, which is copied.</summary>
        public IntPtr Allocator { get; set; }

        /// <summary>The session uses nothing else.</summary>
        public VkFeatures EnabledFeatures { get; set; }

        /// <summary>A selection. Default: "gpu.duration".</summary>
        public string? Metrics { get; set; }

        /// <summary>Recorded and not yet finished. Default: 1,048,576.</summary>
        public int MaxScopes { get; set; }

        public PassMode PassMode { get; set; }
    }

    /// <summary>A session on a Vulkan device. Dispose it before that device.</summary>
    public sealed unsafe class VkSession : Session
    {
        public VkSession(Context context, VkSessionOptions options)
            : base(Create(context, options), context, usesDriver: true) { }

        /// <summary>Lists what the session can measure on one queue family, and why not the rest.</summary>
        public Source CreateSource(uint queueFamily)
        {
            gpum_source source;
            Check(Api.gpum_vk_session_create_source(Raw, queueFamily, &source));
            return new Source(source, this);
        }

        public void NameQueue(IntPtr queue, uint queueFamily, string name)
        {
            using var arena = new Arena();
            Check(Api.gpum_vk_queue_set_name(Raw, queue, queueFamily, arena.Text(name)));
        }

        /// <summary>Call it straight after vkBeginCommandBuffer. `viewMask` is of the pass that a secondary
        /// continues.</summary>
        public Recorder BeginRecorder(IntPtr commandBuffer, VkRecorderFlags flags = VkRecorderFlags.None,
            uint queueFamily = 0, uint viewMask = 0)
        {
            gpum_vk_recorder_desc desc = gpum_vk_recorder_desc.Empty;
            (desc.flags, desc.queue_family, desc.view_mask) = ((uint)flags, queueFamily, viewMask);
            gpum_recorder recorder;
            Check(Api.gpum_vk_recorder_begin(Raw, commandBuffer, &desc, &recorder));
            return new Recorder(this, recorder);
        }

        /// <summary>vkQueueSubmit, with the library's batches before and after yours.</summary>
        public void QueueSubmit(IntPtr queue, int submitCount, IntPtr submits, ulong fence, VkWork work)
        {
            using var arena = new Arena();
            gpum_vk_submit_desc desc = work.Describe(arena.Array<ulong>(work.IdCount));
            uint count = Unsigned.Of(submitCount, nameof(submitCount));
            Check(Api.gpum_vk_queue_submit(Raw, queue, count, (void*)submits, fence, &desc));
        }

        /// <summary>vkQueueSubmit2, with the library's batches before and after yours.</summary>
        public void QueueSubmit2(IntPtr queue, int submitCount, IntPtr submits, ulong fence, VkWork work)
        {
            using var arena = new Arena();
            gpum_vk_submit_desc desc = work.Describe(arena.Array<ulong>(work.IdCount));
            uint count = Unsigned.Of(submitCount, nameof(submitCount));
            Check(Api.gpum_vk_queue_submit2(Raw, queue, count, (void*)submits, fence, &desc));
        }

        /// <summary>For an engine that keeps its own submit: prepare, submit, then commit.</summary>
        public VkPreparedSubmit PrepareSubmit(IntPtr queue, VkWork work)
        {
            using var arena = new Arena();
            gpum_vk_submit_desc desc = work.Describe(arena.Array<ulong>(work.IdCount));
            gpum_vk_submit submit;
            Check(Api.gpum_vk_submit_prepare(Raw, queue, &desc, &submit));
            return new VkPreparedSubmit(submit);
        }

        private static ulong Create(Context context, VkSessionOptions options)
        {
            using var arena = new Arena();
            var desc = new gpum_vk_session_desc
            {
                struct_size = gpum_vk_session_desc.Size,
                enabled_features = options.EnabledFeatures,
                instance = options.Instance,
                physical_device = options.PhysicalDevice,
                device = options.Device,
                get_instance_proc_addr = options.GetInstanceProcAddr,
                get_device_proc_addr = options.GetDeviceProcAddr,
                allocator = (void*)options.Allocator,
                metrics = arena.Text(options.Metrics),
                max_scopes = Unsigned.Of(options.MaxScopes, nameof(options.MaxScopes)),
                pass_mode = options.PassMode,
            };
            gpum_session session;
            context.Check(Api.gpum_vk_session_create(context.Raw, &desc, &session));
            return session.id;
        }
    }
}
