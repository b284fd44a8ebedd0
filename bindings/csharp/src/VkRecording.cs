using System;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Declares render passes and secondaries. Cut before the Vulkan command, and make one of the other calls
    /// after it.</summary>
    public static unsafe class VkRecording
    {
        public static void Cut(this Recorder recorder) => recorder.Check(Api.gpum_vk_recorder_cut(recorder.Raw));

        public static void EnterPass(this Recorder recorder, uint viewMask = 0, VkPassFlags flags = VkPassFlags.None) =>
            recorder.Check(Api.gpum_vk_recorder_enter_pass(recorder.Raw, viewMask, (uint)flags));

        public static void LeavePass(this Recorder recorder) =>
            recorder.Check(Api.gpum_vk_recorder_leave_pass(recorder.Raw));

        /// <summary>One entry for each command buffer: the default value for one that has no recorder.</summary>
        public static void Executed(this Recorder recorder, ReadOnlySpan<Recorder> secondaries)
        {
            using var arena = new Arena();
            recorder.Check(Api.gpum_vk_recorder_executed(recorder.Raw, arena.Recorders(secondaries),
                (uint)secondaries.Length));
        }
    }
}
