using System;
using System.Collections.Generic;
using System.Linq;
using static GpuMetrics.Tests.Helpers;

namespace GpuMetrics.Tests
{
    internal static class CatalogTests
    {
        public static void DevicesAndProvidersAreListed()
        {
            using var context = new Context(new ContextOptions { DisabledSources = "drm" });
            DeviceInfo device = context.GetDevices().First(each => each.Type == DeviceType.Software);
            Dictionary<string, ProviderInfo> providers =
                context.ProbeProviders(device.Id).ToDictionary(each => each.Name);
            Expect.Equal(Availability.Available, providers["vulkan"].Availability);
            Expect.Equal(Availability.UnavailableDisabled, providers["drm"].Availability);
            using var source = new Source(context,
                new SourceOptions { Name = "vulkan", Device = new DeviceId(device.Id.GetUuid()) });
            Expect.Items(string.Join(" ", device.Id.GetUuid()), source.GetInfo().Device.GetUuid());
            Expect.Equal((1u, 2u, 3u, 4u), new DeviceId(default, (1, 2, 3, 4)).PciAddress);
        }

        public static void MetricsAreFoundEveryWay()
        {
            using var context = new Context();
            using var source = new Source(context, "simulated");
            int index = source.FindMetric(Triangles);
            MetricInfo metric = source.GetMetric(index);
            Expect.Equal(index, source.FindMetric(metric.Group!.Value, metric.Id));
            Expect.Items($"{index}", source.MatchMetrics("*:triangle*"));
            Expect.Items("", source.MatchMetrics("nothing*"));
            Expect.Equal(source.GetPrototypes().Count, source.MatchPrototypes("*").Count);
            Expect.Equal(null, source.GetPrototype(0).Group);
            Expect.Equal((null, null), (metric.Child, metric.ChildIndex));
            Expect.Equal(source.GetMetrics().Count, source.GetGroups().Sum(group => group.MetricCount));
            Expect.Items("twice Frame",
                source.Select($"twice={Triangles}*2@frame").Select(column => $"{column.Name} {column.Boundaries}"));
            Expect.Equal(("gpu.duration", "device.power"),
                context.SplitSelection("gpu.duration,device.power", GraphicsApi.Vulkan));
            Expect.Fails(Result.ErrorInvalidParameter, () => source.GetMetric(-1));
        }

        public static void ACompositeOutlivesItsChildren()
        {
            using var context = new Context();
            Source[] children = { new(context, "simulated"), new(context, "process") };
            using Source both = Source.Combine(children);
            foreach (Source each in children) each.Dispose();
            using Source child = both.GetChild(1);
            Expect.Equal("process", child.GetInfo().Name);
            Expect.True(both.Read("process.resident_memory").AsUInt64 > 1 << 20);
        }

        public static void APendingInstanceCanBeRemoved()
        {
            using var context = new Context();
            using var source = new Source(context, "simulated");
            int prototype = source.FindPrototype("simulated:shader.active_cycles");
            InstanceInfo instance = source.Instantiate(prototype, new[] { new OptionValue(OptionType.NormalizeRate) },
                unit: "µ");
            Expect.Equal(("µ", null), (instance.Unit, instance.Metric));
            source.RemoveInstance(instance.Uri);
            Expect.Equal(0, source.GetInstances().Count);
        }

        public static void AnUnmeasuredValueIsNeverZero()
        {
            foreach (Value value in new[] { default, new Value(0, Storage.U64, Status.Partial) })
                Expect.Equal((false, null, null, double.NaN),
                    (value.IsValid, value.AsUInt64, value.AsInt64, value.AsDouble));
            var largest = new Value(ulong.MaxValue - 1, Storage.U64, Status.Valid);
            var negative = new Value(ulong.MaxValue - 1, Storage.I64, Status.Valid);
            Expect.Equal((ulong.MaxValue - 1, null, null, -2),
                (largest.AsUInt64, largest.AsInt64, negative.AsUInt64, negative.AsInt64));
        }

        public static void AnErrorReachesTheExceptionTheContextAndTheLog()
        {
            var log = new List<string>();
            using var context = new Context(new ContextOptions
            {
                Log = (level, message) =>
                {
                    log.Add($"{level} {message}");
                    throw new FormatException();
                },
            });
            using var source = new Source(context, "simulated");
            Collect();
            string message = Expect.Fails(Result.ErrorNotFound, () => source.FindMetric("größe")).Message;
            Expect.Contains("größe", message);
            Expect.Equal(message, OnOtherThread(() => context.LastErrorMessage));
            Expect.Items($"Error {message}", log);
            Expect.Equal(null, OnOtherThread(() => Library.LastError));
        }

        public static void TextThatCCannotHoldIsRefused()
        {
            using var context = new Context();
            Expect.Throws<ArgumentException>(() => _ = new CaptureReader(context, "a\0b"));
            Expect.Throws<ArgumentException>(() => Events.Mark("a\0b"));
            Expect.Throws<ArgumentNullException>(() => Events.Mark((string)null!));
            Expect.Fails(Result.ErrorInvalidParameter, () => context.InternName(null!));
        }
    }
}
