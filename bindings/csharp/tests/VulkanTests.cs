using System;
using System.Linq;
using static GpuMetrics.Tests.Helpers;
using static GpuMetrics.Tests.Vulkan;

namespace GpuMetrics.Tests
{
    internal static class VulkanTests
    {
        private const string Invocations = "pipeline.compute_invocations";

        public static void RequirementsNameTheFeaturesAndExtensions()
        {
            using var gpu = new Vulkan();
            using var context = new Context();
            var needs = new VkRequirements(context, gpu.Instance, gpu.PhysicalDevice, gpu.GetInstanceProcAddr,
                Vulkan.Version, Invocations);
            Expect.Equal((VkFeatures.PipelineStatistics, VkFeatures.None), (needs.Required, needs.Missing));
            Expect.True(needs.Extensions.Any(name =>
                name.EndsWith("_calibrated_timestamps", StringComparison.Ordinal)));
        }

        public static void ADispatchIsCounted()
        {
            using var gpu = new Vulkan();
            using var context = new Context();
            using var session = new VkSession(context, new VkSessionOptions
            {
                Instance = gpu.Instance,
                PhysicalDevice = gpu.PhysicalDevice,
                Device = gpu.Device,
                GetInstanceProcAddr = gpu.GetInstanceProcAddr,
                EnabledFeatures = VkRequirements.EnabledBy(gpu.DeviceCreateInfo),
                Metrics = "gpu.duration, pipeline.compute_invocations",
            });
            using Reader reader = session.CreateReader();

            IntPtr commands = gpu.BeginCommands();
            Recorder recorder = session.BeginRecorder(commands, VkRecorderFlags.Count);
            using (recorder.Scope("particles")) vkCmdDispatch(commands, 5, 1, 1);
            recorder.End();
            vkEndCommandBuffer(commands);

            session.QueueSubmit(gpu.Queue, 1, SubmitInfo(commands), fence: 0, new VkWork(new[] { recorder }));
            session.EndFrame(0);

            Expect.True(session.Wait(Patience));
            Expect.Items("particles/True/5 frame/True/5", reader.Rows(row => $"{row.Name}/{row[0].IsValid}/{row[1]}"));
        }

        public static void SecondariesAndPartsGoThroughEachKindOfSubmit()
        {
            using var gpu = new Vulkan();
            using var context = new Context();
            using VkSession session = SessionOn(gpu, context);
            using Reader reader = session.CreateReader();
            session.NameQueue(gpu.Queue, 0, "compute");
            using Source source = session.CreateSource(0);
            Expect.Equal("", source.Select(Invocations).Single().UnsupportedReason);

            IntPtr inner = gpu.BeginCommands(isSecondary: true), outer = gpu.BeginCommands();
            Recorder secondary = session.BeginRecorder(inner,
                VkRecorderFlags.Count | VkRecorderFlags.Secondary | VkRecorderFlags.Reusable);
            using (secondary.Scope("inner")) vkCmdDispatch(inner, 3, 1, 1);
            secondary.End();
            vkEndCommandBuffer(inner);
            Recorder[] primary = { session.BeginRecorder(outer, VkRecorderFlags.Count | VkRecorderFlags.Reusable) };
            Scope part = primary[0].Scope("part");
            part.Hide();
            primary[0].Cut();
            vkCmdExecuteCommands(outer, 1, inner);
            primary[0].Executed(new[] { secondary });
            part.End();
            Expect.Fails(Result.ErrorInvalidOperation, () => primary[0].LeavePass());
            primary[0].End();
            vkEndCommandBuffer(outer);

            session.QueueSubmit2(gpu.Queue, 1, SubmitInfo2(outer), 0,
                new VkWork(primary, 0, new[] { (part.Id, session.ReserveScope("whole")) }));
            session.EndFrame(0);
            Expect.True(session.Wait(Patience));
            Expect.Items("inner/3 whole/3 frame/3", reader.Rows(row => $"{row.Name}/{row[0]}"));

            VkPreparedSubmit prepared = session.PrepareSubmit(gpu.Queue, new VkWork(primary, 1));
            Expect.Equal(null, prepared.GetCounterPass());
            Expect.Fails(Result.ErrorBusy, () => session.Finish(TimeSpan.Zero));
            prepared.Commit(vkQueueSubmit(gpu.Queue, 1, SubmitInfo(outer), 0));
            session.Finish(Patience);
            Expect.Equal("inner/compute/3", reader.Rows(row => $"{row.Name}/{row.Queue}/{row[0]}")[0]);
        }

        public static void AFinaliserLeavesADestroyedDeviceAlone()
        {
            (WeakReference session, ulong id) = OnOtherThread(() =>
            {
                using var gpu = new Vulkan();
                VkSession forgotten = SessionOn(gpu, new Context());
                forgotten.BeginRecorder(gpu.BeginCommands()).Scope("scope").End();
                return (new WeakReference(forgotten, trackResurrection: true), forgotten.Id);
            });
            Collect();
            Expect.Equal((false, 1u), (session.IsAlive, Native.Api.gpum_handle_is_alive(id)));
        }

        private static VkSession SessionOn(Vulkan gpu, Context context) => new(context, new VkSessionOptions
        {
            Metrics = Invocations,
            EnabledFeatures = VkFeatures.PipelineStatistics,
            GetInstanceProcAddr = gpu.GetInstanceProcAddr,
            Instance = gpu.Instance,
            PhysicalDevice = gpu.PhysicalDevice,
            Device = gpu.Device,
        });
    }
}
