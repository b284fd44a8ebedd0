using System;
using System.Runtime.InteropServices;

namespace GpuMetrics.Tests
{
    /// <summary>The `gpu` of native/vulkan_device.c.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal sealed class Vulkan : IDisposable
    {
        public const uint Version = (1 << 22) | (3 << 12);
        private const string Helper = "vulkan_device", Loader = "libvulkan.so.1";
        public readonly IntPtr Instance, PhysicalDevice, GetInstanceProcAddr, Device, DeviceCreateInfo, Queue;

        public Vulkan()
        {
            open_instance(this);
            open_device(this);
        }

        /// <summary>With a pipeline bound whose groups have one thread.</summary>
        public IntPtr BeginCommands(bool isSecondary = false) => begin_commands(this, isSecondary);

        public void Dispose() => close_gpu(this);

        [DllImport(Helper, EntryPoint = "submit_info")]
        public static extern IntPtr SubmitInfo(IntPtr commands);

        [DllImport(Helper, EntryPoint = "submit_info2")]
        public static extern IntPtr SubmitInfo2(IntPtr commands);

        [DllImport(Loader)]
        public static extern void vkCmdDispatch(IntPtr commands, uint x, uint y, uint z);

        [DllImport(Loader)]
        public static extern void vkCmdExecuteCommands(IntPtr commands, uint count, in IntPtr secondary);

        [DllImport(Loader)]
        public static extern void vkEndCommandBuffer(IntPtr commands);

        [DllImport(Loader)]
        public static extern int vkQueueSubmit(IntPtr queue, uint count, IntPtr submits, ulong fence);

        [DllImport(Helper)]
        private static extern void open_instance([In, Out] Vulkan gpu);

        [DllImport(Helper)]
        private static extern void open_device([In, Out] Vulkan gpu);

        [DllImport(Helper)]
        private static extern IntPtr begin_commands(Vulkan gpu, bool isSecondary);

        [DllImport(Helper)]
        private static extern void close_gpu(Vulkan gpu);
    }
}
